"""Nodes as markup."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from barkup.core.jsontext import Spelled, write_json
from barkup.core.nodes import Node
from barkup.core.rules import Rules
from barkup.core.values import same_value
from barkup.formats.markup.spelling import Spelling, kebab

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
_SPECIAL = re.compile('[&<>"\r]')
_PLAIN = Spelling(None, (), ())


def markup_lines(node: Node, grammar: Rules, margin: str = "") -> Iterator[str]:
    own_tag, above, within = node.source if isinstance(node.source, Spelling) else _PLAIN
    tag = own_tag or tag_of(node, grammar)
    start = f"{margin}<{tag}{attribute_text(node, node.saved_id, grammar)}>"
    yield from comment_lines(above, margin)
    if not node.children and not within:
        yield f"{start}</{tag}>"
        return
    yield start
    for child in node.children:
        yield from markup_lines(child, grammar, margin + "  ")
    yield from comment_lines(within, margin + "  ")
    yield f"{margin}</{tag}>"


def comment_lines(comments: Iterable[str], margin: str) -> Iterator[str]:
    return (f"{margin}<!--{comment}-->" for comment in comments)


def tag_of(node: Node, grammar: Rules) -> str:
    return grammar.types[node.type].tag if node.type in grammar.types else "div"


def attribute_text(node: Node, node_id: str | None, grammar: Rules) -> str:
    """Everything between the tag's name and its `>`."""
    declared, attributes = grammar.attributes_of(node.type), node.attributes
    pairs = {"data-type": node.type, "data-name": node.name, "id": node_id}
    keys = [key for key in declared if key in attributes]
    for key in keys + sorted(attributes.keys() - declared.keys()):
        as_json = key in declared and declared[key].type == "json"
        value = attributes[key]
        pairs[f"data-{kebab(key)}"] = (
            value if isinstance(value, str) and not as_json else _json(value)
        )
    return written(pairs)


def written(pairs: Mapping[str, str | None]) -> str:
    return "".join(f' {key}="{escape(value)}"' for key, value in pairs.items() if value is not None)


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda special: _ESCAPES[special[0]], text)


def _json(value: Any) -> str:
    return write_json(_respelled(value), number=javascript_number)


def _respelled(value: Any) -> Any:
    """Without the spellings that JavaScript's would replace at no loss."""
    if isinstance(value, Spelled):
        return float(value) if same_value(value, float(value)) else value
    if isinstance(value, list):
        return [_respelled(item) for item in value]
    if isinstance(value, dict):
        return {key: _respelled(item) for key, item in value.items()}
    return value


def javascript_number(number: float) -> str:
    """As `String(number)`: the shortest digits, with an exponent outside 1e-6 to 1e21."""
    if number == 0:
        return "0"
    exact = Decimal(repr(number)).normalize()
    return f"{exact:f}" if -7 < exact.adjusted() < 21 else f"{exact:e}"
