"""How each node of a Markdown file is spelled. The file is those spellings, end to end.

Two words recur. A "prefix" is what begins every line inside a quote or a list item, such as `> `. A
"margin" is all that stands on one line before a given point, list markers included.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown.vocabulary import FOOTNOTE, words_and_blocks

NEWLINE = re.compile(r"\r\n?|\n")

_ITEM_START = re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])([ \t]*)([\r\n])?")
_TIGHT_QUOTE = re.compile(r">(?![ \t>])")
_NOT_PREFIX = re.compile(r"[^ \t>]")


class ElementSpelling(NamedTuple):
    """The source of an element, or of a comment that is a block."""

    lead: str = ""
    """The text since the previous sibling: line ends, blank lines, and this line's prefix."""
    open: str = ""
    """The markup before the children, such as `## ` or `[`."""
    close: str = ""
    """The markup after the children, such as `](/help)`."""
    prefix: str = ""
    """The line prefix that this text was written with. It is exchanged when the node moves."""
    label: str = ""
    """The label of the definition that gives a link or an image its address."""


class RawPiece(NamedTuple):
    """Some characters of a run that the file spells differently, as `raw`.

    A piece is an escape, an entity, or a line end with the next line's prefix.
    """

    start: int
    end: int
    raw: str


class RunSpelling(NamedTuple):
    """The source of a run of text."""

    pieces: tuple[RawPiece, ...] = ()
    prefix: str = ""


BLANK, PLAIN = ElementSpelling(), RunSpelling()


def spelling(node: Node) -> ElementSpelling:
    return node.source if isinstance(node.source, ElementSpelling) else BLANK


def respelled(node: Node, **parts: str) -> Node:
    """Give a node with some fields of its spelling changed."""
    return node._replace(source=spelling(node)._replace(**parts))


def pieces(run: Node) -> tuple[RawPiece, ...]:
    return run.source.pieces if isinstance(run.source, RunSpelling) else ()


def with_pieces(run: Node, spelled: Iterable[RawPiece], prefix: str) -> Node:
    return run._replace(source=RunSpelling(tuple(sorted(spelled)), prefix))


def sliced(run: Node, start: int, end: int) -> Node:
    """Give part of a run. A piece that the cut goes through is dropped, to be spelled anew."""
    part = Node("", TEXT, text=(run.text or "")[start:end])
    if not isinstance(run.source, RunSpelling):
        return part
    whole = run.source.pieces
    inside = whole[bisect_left(whole, (start,)) : bisect_left(whole, (end,))]
    kept = (RawPiece(a - start, b - start, raw) for a, b, raw in inside if b <= end)
    return with_pieces(part, kept, run.source.prefix)


def written(nodes: Iterable[Node]) -> str:
    """Write nodes as their sources spell them."""
    parts: list[str] = []
    for node in nodes:
        _write(node, parts.append)
    return "".join(parts)


def _write(node: Node, put: Callable[[str], None]) -> None:
    source = node.source
    if node.type == TEXT:
        text, done = node.text or "", 0
        for start, end, raw in pieces(node):
            put(text[done:start] + raw)
            done = end
        put(text[done:])
    elif isinstance(source, str):
        put(source)
    else:
        source = source or BLANK
        # An item's `close` is the spaces after its own words, so it comes before its blocks.
        inside, after = words_and_blocks(node) if node.type == "li" else (node.children, ())
        put(source.lead + source.open)
        for child in inside:
            _write(child, put)
        put(source.close)
        for child in after:
            _write(child, put)


def margin_after(margin: str, text: str) -> str:
    """Give all that is on the current line once `text` has been written after `margin`."""
    last = max(text.rfind("\n"), text.rfind("\r"))
    return margin + text if last < 0 else text[last + 1 :]


def blanked(margin: str) -> str:
    """Give the prefix that brings a later line to the margin's column, inside the same quotes."""
    return _NOT_PREFIX.sub(" ", _TIGHT_QUOTE.sub("> ", margin))


def inner_prefix(kind: str, start_text: str, margin: str, prefix: str) -> str:
    """Give the prefix of the lines inside a block whose own first line begins with `margin`."""
    if kind == "blockquote":
        return f"{blanked(margin)}> "
    if kind == FOOTNOTE:
        return f"{prefix}    "
    if kind == "li" and (found := _ITEM_START.match(start_text)):
        spaces = " " if found[3] else found[2] or " "
        return blanked(margin) + " " * found.start(2) + spaces
    return prefix


def with_prefix(text: str, old: str, new: str) -> str:
    """Exchange the prefix on each line of a text after the first."""
    if old == new:
        return text

    def line(found: re.Match[str]) -> str:
        margin, is_blank = found[2], found[3] is not None
        if margin.startswith(old) and not is_blank:
            return found[1] + new + margin[len(old) :]
        return found[1] + (new.rstrip() if is_blank else new)

    return re.sub(r"(\r\n?|\n)([ \t>]*)(?:(?=[\r\n])())?", line, text)


def moved(node: Node, prefix: str) -> Node:
    """Respell a node, but not its children, for a place where lines begin with `prefix`."""
    source = node.source
    if isinstance(source, RunSpelling) and source.prefix != prefix:
        text = node.text or ""
        breaks = {at: RawPiece(at, at + 1, "\n") for at in line_ends(text)}
        spelled = (breaks | {piece.start: piece for piece in source.pieces}).values()
        changed = (p._replace(raw=with_prefix(p.raw, source.prefix, prefix)) for p in spelled)
        return with_pieces(node, changed, prefix)
    if isinstance(source, ElementSpelling) and source.prefix != prefix:
        return respelled(
            node,
            lead=with_prefix(source.lead, source.prefix, prefix),
            open=with_prefix(source.open, source.prefix, prefix),
            close=with_prefix(source.close, source.prefix, prefix),
            prefix=prefix,
        )
    return node


def line_ends(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\n", text)]
