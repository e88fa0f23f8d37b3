"""Nodes as markup: as they were written, or else one to a line and two spaces to a level."""

from collections.abc import Iterable

from barkup.document.nodes import Node
from barkup.formats.markup.spelling import Spelling
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import attribute_text, tag_of

STEP = "  "
_PLAIN = Spelling()


def markup_text(root: Node, grammar: Grammar, newline: str) -> str:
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
        parts.append(lead + start)
        for child in node.children:
            write(child, line + STEP)
        parts.append(gap + end)

    write(root, "\n")
    return "".join(parts)


def spelling_of(node: Node) -> Spelling:
    return node.source if isinstance(node.source, Spelling) else _PLAIN


def comment_lines(comments: Iterable[str], line: str) -> str:
    """`line` is a line break and the indentation after it."""
    return "".join([f"{line}<!--{comment}-->" for comment in comments])
