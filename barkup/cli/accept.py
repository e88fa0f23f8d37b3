"""`barkup accept`: accepts tracked changes."""

import typer

from barkup.cli import options
from barkup.cli.settling import settle
from barkup.patch.tracking import settling

app = typer.Typer()


@app.command()
def accept(
    context: typer.Context,
    doc: options.DocumentPath,
    author: options.Author = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    output: options.Output = None,
    in_place: options.InPlace = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Accept every tracked change, or those of one author.

    \b
    Examples:
      barkup accept contract.docx --in-place
      barkup accept page.html --author Ana -o settled.html
    """
    settle(settling.accept, context.params)
