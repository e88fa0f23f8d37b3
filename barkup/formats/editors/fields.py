"""Small steps between an editor's JSON objects and nodes."""

from collections.abc import Sequence
from typing import Any

from barkup.document.nodes import Node
from barkup.text.jsonsource import Source
from barkup.text.values import kind_of
from barkup.text.wording import quote

ROOT = "document"
"""The type of a root that has none of its own."""

Fields = dict[str, Any]
Parts = tuple[Any, Any, tuple[Node, ...], Sequence[Source] | str]
"""A run's words or an element's type; attributes; marks; and children, or else a plain text."""


class Misshapen(Exception):
    """Its text is a sentence that names the fault."""


def fields_of(node: Node) -> Any:
    """Its JSON as it was read. Its children there may be out of date, or mere numbers."""
    return node.source.fields if isinstance(node.source, Source) else {}


def with_fields(node: Node, fields: object) -> Node:
    return node._replace(source=node.source.changed(fields) if node.source else Source(fields))


def listed(source: Source, key: str) -> list[Source]:
    """The items of the array under a key, which may be absent or null."""
    items = source.value.get(key)
    if type(items) is list:
        return Source(items, source, key).items()
    if items is not None:
        raise Misshapen(f"{quote(key)} must be an array, not {kind_of(items)}.")
    return []


def put(fields: Fields, key: str, value: object) -> Fields:
    """With a field set. One that is empty is not added, and one that was empty stays as it was."""
    return {**fields, key: value} if value or fields.get(key) else fields


def without_nodes(value: object) -> Any:
    """What `stored` gave, without the nodes in it."""
    if isinstance(value, dict):
        return {key: without_nodes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [0] if value and isinstance(value[0], Node) else value
    return 0 if isinstance(value, Node) else value


def names(words: str) -> Sequence[str]:
    return tuple(words.split())
