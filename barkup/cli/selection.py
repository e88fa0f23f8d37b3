"""Exact criteria as they are typed on a command line."""

from collections.abc import Sequence

from barkup.editing.search import select
from barkup.errors import BarkupError
from barkup.model.document import Document
from barkup.model.nodes import Node
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.values import same_value
from barkup.text.wording import quote


def selected(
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
    """A shell cannot tell 2 from "2", so either matches."""
    key, equals, value = text.partition("=")
    if not equals:
        raise BarkupError(f"An attribute is given as KEY=VALUE, not {quote(text)}.")
    try:
        return key, [value, parse_json(value)]
    except JsonError:
        return key, [value]
