"""How an element of markup is spelled, and the writer that turns nodes back into text.

An element is written with the characters that it was read with. One that has none is written in the
usual layout: one element to a line, and two spaces to a level.
"""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import attribute_text, tag_of
from barkup.notation.values import ATTRIBUTE_NAME, TAG
from barkup.text.references import in_attribute

ATTRIBUTE = re.compile(
    rf"([ \t\n\r\f]+)({ATTRIBUTE_NAME})"
    r"""(?:([ \t\n\r\f]*=[ \t\n\r\f]*)("[^"]*"|'[^']*'|(?:[^\s"'<>=`/]|/(?!>))++))?"""
)
"""Matches an attribute, in four groups: space, name, equals sign and value as written."""
TAG_END = re.compile(r"[ \t\n\r\f]*(/?)>")
END_TAG = re.compile(rf"</({TAG.pattern})[ \t\n\r\f]*>")
STEP = "  "


class Written(NamedTuple):
    """An element's own characters, in a file that is not in the usual layout."""

    lead: str
    """The space and comments before the start tag."""
    start: str
    gap: str
    """The space and comments between the last child and the end tag."""
    end: str


class Spelling(NamedTuple):
    """The `source` of an element of markup: what it had that its node has no field for."""

    tag: str | None = None
    """The element's tag, if that is not the one that the grammar gives its type."""
    above: tuple[str, ...] = ()
    """The comments before the element."""
    within: tuple[str, ...] = ()
    """The comments after the element's last child."""
    written: Written | None = None


_PLAIN = Spelling()


def is_comment(text: str) -> bool:
    """Tell whether a browser, too, would take all of this text for the inside of one comment."""
    return not text.startswith((">", "->")) and "-->" not in text and "--!>" not in text


def value_of(written: str) -> str:
    """Give the text that an attribute's value stands for. It may be written with quotes or not."""
    inside = written[1:-1] if written.startswith(('"', "'")) else written
    return in_attribute(inside.replace("\r\n", "\n"))


def markup_text(root: Node, grammar: Grammar, newline: str) -> str:
    """Write the root element, with any comments before it."""
    return "".join(_parts(root, grammar, newline))


def markup_spans(root: Node, grammar: Grammar, newline: str) -> dict[str, Span]:
    """Give where each element stands in `markup_text`, from its start tag to its end tag."""
    part_ends = accumulate(map(len, _parts(root, grammar, newline)))
    spans: dict[str, Span] = {}

    def measure(node: Node) -> None:
        start = next(part_ends)
        next(part_ends)
        for child in node.children:
            measure(child)
        spans[node.id] = Span(start, next(part_ends))

    measure(root)
    return spans


def _parts(root: Node, grammar: Grammar, newline: str) -> list[str]:
    """Write three parts for each element: its lead, its start tag, and all after its children."""
    parts: list[str] = []

    def write(node: Node, line: str) -> None:
        own_tag, above, within, written = spelling_of(node)
        if written:
            lead, start, gap, end = written
        else:
            tag = own_tag or tag_of(node, grammar)
            lead = comment_lines(above, line) + line if above else line
            lead = lead[1:] if node is root else lead
            start, end = f"<{tag}{attribute_text(node, node.saved_id, grammar)}>", f"</{tag}>"
            gap = comment_lines(within, line + STEP) + line if node.children or within else ""
            if newline != "\n":
                lead, start, gap = (each.replace("\n", newline) for each in (lead, start, gap))
        parts.extend((lead, start))
        for child in node.children:
            write(child, line + STEP)
        parts.append(gap + end)

    write(root, "\n")
    return parts


def spelling_of(node: Node) -> Spelling:
    return node.source if isinstance(node.source, Spelling) else _PLAIN


def comment_lines(comments: Iterable[str], line: str) -> str:
    """Write each comment after `line`, which is a line break and its indentation."""
    return "".join([f"{line}<!--{comment}-->" for comment in comments])
