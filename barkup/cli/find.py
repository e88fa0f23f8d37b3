from typing import Annotated, Any

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, show, show_json, tell
from barkup.cli.selection import selected
from barkup.editing.search import DEFAULT_LIMIT, ranked
from barkup.editing.views import preview
from barkup.errors import BarkupError
from barkup.model.document import Document
from barkup.model.nodes import Node
from barkup.text.wording import clip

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
        matches = [_match(document, node) for node in nodes[:limit]]
    else:
        best = ranked(nodes, query, DEFAULT_LIMIT if limit is None else limit)
        matches = [_match(document, node) | {"score": score} for node, score in best]
    if as_json:
        show_json({"matches": matches})
    elif matches:
        cells = ([match[key] for key in ("id", "path", "text")] for match in matches)
        show(*("\t".join(" ".join(cell.split()) for cell in row).rstrip() for row in cells))
    else:
        tell("No node matches.")


def _match(document: Document, node: Node) -> dict[str, Any]:
    strings = (value for value in node.attributes.values() if isinstance(value, str))
    text = preview(node) or clip(max(strings, key=len, default=""))
    return {"id": node.id, "type": node.type, "path": document.path(node.id), "text": text}
