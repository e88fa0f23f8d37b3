from typing import Annotated, Any

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, show, show_json, tell
from barkup.cli.selection import selected
from barkup.editing.search import DEFAULT_LIMIT, ranked
from barkup.errors import BarkupError
from barkup.serving.matches import match_of, row_of

app = typer.Typer()


@app.command()
def find(
    doc: options.DocumentPath,
    query: Annotated[str | None, typer.Argument(metavar="QUERY", help="Words to look for.")] = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    type: Annotated[str | None, typer.Option("--type", help="Only nodes of this type.")] = None,
    name: Annotated[str | None, typer.Option("--name", help="Only nodes of this name.")] = None,
    attribute: Annotated[
        list[str] | None,
        typer.Option("--attribute", metavar="KEY=VALUE", help="Only nodes with it. Repeatable."),
    ] = None,
    within: Annotated[
        str | None, typer.Option("--within", metavar="ID", help="Only nodes inside this one.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="By default 5 with a QUERY, and all without."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find nodes by their words, or select them exactly. Prints id, path and text.

    \b
    Examples:
      barkup find topic.dita "drain valve"
      barkup find brochure.json --type image-atom --within gallery
    """
    if query is None and not attribute and (type, name, within) == (None, None, None):
        raise BarkupError("find needs a QUERY, or one of --type, --name, --attribute and --within.")
    with rejecting(doc, as_json=as_json):
        document = inputs.read_document(doc, inputs.grammar_named(grammar), format)
    nodes = selected(document, type, name, attribute or (), within)
    if query is None:
        matches: list[Any] = [match_of(document, node) for node in nodes[:limit]]
    else:
        best = ranked(nodes, query, DEFAULT_LIMIT if limit is None else limit)
        matches = [match_of(document, node) | {"score": score} for node, score in best]
    if as_json:
        show_json({"matches": matches})
    elif matches:
        show(*map(row_of, matches))
    else:
        tell("No node matches.")
