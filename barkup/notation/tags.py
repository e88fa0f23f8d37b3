"""Writes a node's tag and attributes as a view shows them."""

import re
from collections.abc import Mapping

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.nodes import Node
from barkup.grammar.grammar import Grammar
from barkup.notation.values import ATTRIBUTE_NAME, kebab, value_text
from barkup.text.jsontext import write_json

STORED_ID = "data-stored-id"
"""In a view, `id` is always what a patch calls the node. Another stored id goes by this name."""
_OWN_NAME = re.compile(
    "(?:data-)+(?:name|stored-id|collapsed|child-count|preview|omitted-children)"
)
_PLAIN_NAME = re.compile(ATTRIBUTE_NAME)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
_SPECIAL = re.compile('[&<>"\r]')


def start_tag(node: Node, document: Document, shown_id: str | None) -> tuple[str, str]:
    """Give the name of a node's tag, and the text between that name and the `>`."""
    if not document.format.has_text:
        return tag_of(node, document.grammar), attribute_text(node, shown_id, document.grammar)
    name = {} if node.name is None else {"data-name": node.name}
    format = document.format
    shown = {key: value for key, value in node.attributes.items() if not format.hides(node, key)}
    pairs = shown_attributes(node.with_attributes(shown), format)
    return node.type, written({"id": shown_id} | name | pairs)


def shown_attributes(node: Node, format: Format | None = None) -> dict[str, str]:
    """Give the attributes of an element or mark as a view shows them, in a format with text.

    A null is left out, except in JSON or YAML data, where it is a value like any other.
    """
    if format and format.has_any_key:
        shown = {shown_key(key): shown_value(value) for key, value in node.attributes.items()}
        return {key: text for key, text in shown.items() if (key, text) != (STORED_ID, node.id)}
    return {
        STORED_ID if key == "id" and node.id else key: shown_value(value)
        for key, value in node.attributes.items()
        if value is not None and not (key in ("id", "xml:id") and value == node.id)
    }


def shown_key(key: str) -> str:
    """Give a key as a view shows it. One that clashes with the view's own gets one more `data-`."""
    if key == "id":
        return STORED_ID
    return f"data-{key}" if _OWN_NAME.fullmatch(key) else key


def shown_value(value: object) -> str:
    return value if isinstance(value, str) else write_json(value)


def tag_of(node: Node, grammar: Grammar) -> str:
    return grammar.types[node.type].tag if node.type in grammar.types else "div"


def attribute_text(node: Node, node_id: str | None, grammar: Grammar) -> str:
    """Write a node's type, name, id and attributes as they stand in a tag of barkup's markup."""
    declared, attributes = grammar.attributes_of(node.type), node.attributes
    pairs = {"data-type": node.type, "data-name": node.name, "id": node_id}
    keys = [key for key in declared if key in attributes]
    for key in keys + sorted(attributes.keys() - declared.keys()):
        kind = declared[key].type if key in declared else "string"
        pairs[f"data-{kebab(key)}"] = value_text(attributes[key], kind)
    return written(pairs)


def written(pairs: Mapping[str, str | None]) -> str:
    """Write attributes as they stand in a tag, leaving out those whose value is None."""
    return "".join(
        f' {attribute_name(key)}="{escape(value)}"'
        for key, value in pairs.items()
        if value is not None
    )


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda special: _ESCAPES[special[0]], text)


def attribute_name(key: str) -> str:
    """Write an attribute's name, in quotes if it needs them: a key of JSON may be any string."""
    return key if _PLAIN_NAME.fullmatch(key) else f'"{escape(key)}"'
