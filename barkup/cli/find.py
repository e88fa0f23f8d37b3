"""`barkup find`: searches a document for words, or selects nodes by exact criteria."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, show, show_json, tell
from barkup.document.document import Document
from barkup.document.nodes import Node
from barkup.editing.search import DEFAULT_LIMIT, Ranking, match_of, row_of, select
from barkup.errors import BarkupError
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.values import same_value
from barkup.text.wording import quote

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
    nodes = _selected(document, type, name, attribute or (), within)
    if query is None:
        matches: list[Any] = [match_of(document, node) for node in nodes[:limit]]
    else:
        most = DEFAULT_LIMIT if limit is None else limit
        hits = Ranking(document).found(query, most, {node.id for node in nodes})
        matches = [match_of(document, hit.node) | {"score": hit.words} for hit in hits]
    if as_json:
        show_json({"matches": matches})
    elif matches:
        show(*map(row_of, matches))
    else:
        tell("No node matches.")


def _selected(
    document: Document,
    type: str | None,
    name: str | None,
    attributes: Sequence[str],
    within: str | None,
) -> list[Node]:
    wanted = [_criterion(each) for each in attributes]
    return [
        node
        for node in select(document, type=type, name=name, within=within)
        if all(
            key in node.attributes and any(same_value(node.attributes[key], v) for v in readings)
            for key, readings in wanted
        )
    ]


def _criterion(text: str) -> tuple[str, list[object]]:
    """Read KEY=VALUE. A shell cannot tell 2 from "2", so either value matches."""
    key, equals, value = text.partition("=")
    if not equals:
        raise BarkupError(f"An attribute is given as KEY=VALUE, not {quote(text)}.")
    try:
        return key, [value, parse_json(value)]
    except JsonError:
        return key, [value]
