"""`barkup diff`: prints the patch that turns one document into another."""

from typing import Annotated

import typer

from barkup import limits
from barkup.cli import inputs, options
from barkup.cli.output import rejecting, show_json, tell, write_out
from barkup.patch.diff import beyond_patches
from barkup.patch.diff import diff as patch_between
from barkup.text.jsontext import write_json
from barkup.text.wording import listing

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The document to start from.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The document to arrive at.")],
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the anchored patch that turns OLD into NEW.

    \b
    Example:
      barkup diff before.json after.json --grammar page > patch.json
    """
    inputs.one_from_stdin(old, new)
    rules, documents = inputs.grammar_named(grammar), []
    for path in (old, new):
        with rejecting(path, as_json=as_json):
            documents.append(inputs.read_document(path, rules, format))
    patch = patch_between(*documents)
    if parts := beyond_patches(*documents):
        tell(f"note: The files also differ in {listing(parts, 'and')}, which no patch can change.")
    if len(patch) > limits.OPERATIONS:
        tell(
            f"note: apply takes at most {limits.OPERATIONS:,} operations; here are {len(patch):,}."
        )
    if as_json:
        show_json({"operations": patch})
    else:
        lines = ",".join(f"\n  {write_json(each, separators=(', ', ': '))}" for each in patch)
        write_out(f"[{lines}\n]\n" if patch else "[]\n")
