"""How each node is spelled. A file is those spellings put end to end."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown.vocabulary import FOOTNOTE, words_and_blocks

NEWLINE = re.compile(r"\r\n?|\n")
ITEM_MARKER = re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])")
_ITEM_START = re.compile(rf"{ITEM_MARKER.pattern}([ \t]*)([\r\n])?")
_TIGHT_QUOTE = re.compile(r">(?![ \t>])")
_NOT_PREFIX = re.compile(r"[^ \t>]")


class Spelling(NamedTuple):
    """The source of an element, or of a comment that is a block."""

    lead: str = ""
    """All since the sibling before it: line ends, blank lines, and its own line's prefix."""
    open: str = ""
    close: str = ""
    prefix: str = ""
    """What began a line where it stood, such as `> `, to be exchanged if it is moved."""
    label: str = ""
    """That of the definition from which a link or image has its address."""


class Piece(NamedTuple):
    """Characters that the file spells otherwise: an escape, an entity, a line end and prefix."""

    start: int
    end: int
    raw: str


class Words(NamedTuple):
    """The source of a run of text."""

    pieces: tuple[Piece, ...] = ()
    prefix: str = ""


BLANK, PLAIN = Spelling(), Words()


def spelling(node: Node) -> Spelling:
    return node.source if isinstance(node.source, Spelling) else BLANK


def respelled(node: Node, **parts: str) -> Node:
    return node._replace(source=spelling(node)._replace(**parts))


def pieces(run: Node) -> tuple[Piece, ...]:
    return run.source.pieces if isinstance(run.source, Words) else ()


def with_pieces(run: Node, spelled: Iterable[Piece], prefix: str) -> Node:
    return run._replace(source=Words(tuple(sorted(spelled)), prefix))


def sliced(run: Node, start: int, end: int) -> Node:
    """Part of a run. A piece that is cut is dropped, to be spelled anew."""
    part = Node("", TEXT, text=(run.text or "")[start:end])
    if not isinstance(run.source, Words):
        return part
    whole = run.source.pieces
    inside = whole[bisect_left(whole, (start,)) : bisect_left(whole, (end,))]
    kept = (Piece(a - start, b - start, raw) for a, b, raw in inside if b <= end)
    return with_pieces(part, kept, run.source.prefix)


def written(nodes: Iterable[Node]) -> str:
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
        lead, start_text, end_text, _, _ = source or BLANK
        # An item's `close` is the spaces after its own words, so it comes before its blocks.
        inside, after = words_and_blocks(node) if node.type == "li" else (node.children, ())
        put(lead + start_text)
        for child in inside:
            _write(child, put)
        put(end_text)
        for child in after:
            _write(child, put)


def margin_after(margin: str, text: str) -> str:
    """All that is on the current line, once `text` is written after `margin`."""
    last = max(text.rfind("\n"), text.rfind("\r"))
    return margin + text if last < 0 else text[last + 1 :]


def blanked(margin: str) -> str:
    """What brings a later line to the same column, inside the same quotes."""
    return _NOT_PREFIX.sub(" ", _TIGHT_QUOTE.sub("> ", margin))


def inner_prefix(kind: str, start_text: str, margin: str, prefix: str) -> str:
    """What begins the lines inside a block, whose own first line begins with `margin`."""
    if kind == "blockquote":
        return f"{blanked(margin)}> "
    if kind == FOOTNOTE:
        return f"{prefix}    "
    if kind == "li" and (found := _ITEM_START.match(start_text)):
        spaces = " " if found[3] else found[2] or " "
        return blanked(margin) + " " * found.start(2) + spaces
    return prefix


def with_prefix(text: str, old: str, new: str) -> str:
    """Some spelling with another prefix on each line after its first."""
    if old == new:
        return text

    def line(found: re.Match[str]) -> str:
        margin, is_blank = found[2], found[3] is not None
        if margin.startswith(old) and not is_blank:
            return found[1] + new + margin[len(old) :]
        return found[1] + (new.rstrip() if is_blank else new)

    return re.sub(r"(\r\n?|\n)([ \t>]*)(?:(?=[\r\n])())?", line, text)


def moved(node: Node, prefix: str) -> Node:
    """The node alone, without its children, for a place where lines begin with `prefix`."""
    source = node.source
    if isinstance(source, Words) and source.prefix != prefix:
        text = node.text or ""
        breaks = {at: Piece(at, at + 1, "\n") for at in line_ends(text)}
        spelled = (breaks | {piece.start: piece for piece in source.pieces}).values()
        changed = (p._replace(raw=with_prefix(p.raw, source.prefix, prefix)) for p in spelled)
        return with_pieces(node, changed, prefix)
    if isinstance(source, Spelling) and source.prefix != prefix:
        lead, start, end = (with_prefix(part, source.prefix, prefix) for part in source[:3])
        return node._replace(source=Spelling(lead, start, end, prefix, source.label))
    return node


def line_ends(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\n", text)]
