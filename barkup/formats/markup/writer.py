"""Nodes as markup."""

import re
from collections.abc import Iterable, Iterator, Mapping

from barkup.formats.markup.spelling import Spelling, kebab, value_text
from barkup.grammar.grammar import Grammar
from barkup.model.nodes import Node

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
_SPECIAL = re.compile('[&<>"\r]')
_PLAIN = Spelling(None, (), ())


def markup_lines(node: Node, grammar: Grammar, margin: str = "") -> Iterator[str]:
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


def tag_of(node: Node, grammar: Grammar) -> str:
    return grammar.types[node.type].tag if node.type in grammar.types else "div"


def attribute_text(node: Node, node_id: str | None, grammar: Grammar) -> str:
    """Everything between the tag's name and its `>`."""
    declared, attributes = grammar.attributes_of(node.type), node.attributes
    pairs = {"data-type": node.type, "data-name": node.name, "id": node_id}
    keys = [key for key in declared if key in attributes]
    for key in keys + sorted(attributes.keys() - declared.keys()):
        kind = declared[key].type if key in declared else "string"
        pairs[f"data-{kebab(key)}"] = value_text(attributes[key], kind)
    return written(pairs)


def written(pairs: Mapping[str, str | None]) -> str:
    return "".join(f' {key}="{escape(value)}"' for key, value in pairs.items() if value is not None)


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda special: _ESCAPES[special[0]], text)
