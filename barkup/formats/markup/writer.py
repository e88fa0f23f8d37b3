"""Nodes as markup."""

from collections.abc import Iterable, Iterator

from barkup.formats.markup.spelling import Spelling
from barkup.grammar.grammar import Grammar
from barkup.model.nodes import Node
from barkup.notation.tags import attribute_text, tag_of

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
