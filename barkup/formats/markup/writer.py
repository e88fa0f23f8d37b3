"""Nodes as markup: as they were written, or else one to a line and two spaces to a level."""

from collections.abc import Iterable
from itertools import accumulate

from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.formats.markup.spelling import Spelling
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import attribute_text, tag_of

STEP = "  "
_PLAIN = Spelling()


def markup_text(root: Node, grammar: Grammar, newline: str) -> str:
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
    """`line` is a line break and the indentation after it."""
    return "".join([f"{line}<!--{comment}-->" for comment in comments])
