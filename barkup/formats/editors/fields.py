"""Helpers for reading and writing the JSON object of one node of an editor's document."""

from collections.abc import Sequence
from typing import Any

from barkup.document.nodes import Node
from barkup.text.jsonsource import JsonSource
from barkup.text.values import kind_of
from barkup.text.wording import quote

ROOT = "document"
"""The type given to a root that is a bare array, and so has no type of its own."""

Fields = dict[str, Any]
Parts = tuple[Any, Any, tuple[Node, ...], Sequence[JsonSource] | str]
"""What an editor reads from one JSON object, in this order:

1. the words of a run, or the type of an element;
2. the attributes;
3. the marks;
4. the sources of the children, or a plain text that is all the content.

It is a plain tuple because one is made for every node that is loaded.
"""


class Misshapen(Exception):
    """JSON is not in the shape that the editor stores. The message is a sentence on why."""


def listed(source: JsonSource, key: str) -> list[JsonSource]:
    """Give the sources of the items of the array under a key, which may be absent or null."""
    items = source.value.get(key)
    if type(items) is list:
        return JsonSource(items, source, key).items()
    if items is not None:
        raise Misshapen(f"{quote(key)} must be an array, not {kind_of(items)}.")
    return []


def stray_words(fields: object) -> str:
    """Give the words of a run whose type is misspelt, which is read as an element."""
    words = fields.get("text") if isinstance(fields, dict) and "content" not in fields else None
    return words if isinstance(words, str) else ""


def put(fields: Fields, key: str, value: object) -> Fields:
    """Give the fields with one more set. An empty value is set only to clear a full one."""
    return {**fields, key: value} if value or fields.get(key) else fields


def without_nodes(value: object) -> Any:
    """Copy what `stored` gave, with a 0 in place of each child or list of children."""
    if isinstance(value, dict):
        return {key: without_nodes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [0] if value and isinstance(value[0], Node) else value
    return 0 if isinstance(value, Node) else value


def string(value: object) -> str:
    """Give a field that must be a string, or raise an error that the loader takes for bad JSON."""
    if not isinstance(value, str):
        raise TypeError
    return value


def names(words: str) -> Sequence[str]:
    """Split a string of names, so that a long list of them stays easy to read."""
    return tuple(words.split())
