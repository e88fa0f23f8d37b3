"""Spells blocks whose lines are taken as they are: code, raw HTML and front matter."""

import re
from collections.abc import Iterator, Mapping

from barkup.document.document import Document
from barkup.document.nodes import TEXT, Node, text_of
from barkup.formats.markdown.file import read_part
from barkup.formats.markdown.signs import escaped
from barkup.formats.markdown.source import (
    NEWLINE,
    RawPiece,
    line_ends,
    margin_after,
    pieces,
    respelled,
    spelling,
    with_pieces,
)
from barkup.formats.markdown.vocabulary import FRONT_MATTER

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[^\r\n]*")


def is_indented(node: Node) -> bool:
    """Tell whether a node is code that has no fence, and is not about to get one."""
    return node.type == "pre" and node.source is not None and not _FENCE.match(node.source.open)


def needs_fence(node: Node) -> bool:
    """Tell whether code cannot be indented: it has a language, or a blank first or last line."""
    lines = text_of(node).split("\n")
    return bool(node.attributes) or not lines[0].strip() or not lines[-1].strip()


def with_fence(node: Node, style: Mapping[str, str]) -> Node:
    is_fenced = _FENCE.match(spelling(node).open)
    return node if is_fenced else respelled(node, open=style["pre"] * 3, close="")


def spelled(node: Node, document: Document, margin: str, prefix: str, is_shifted: bool) -> Node:
    """Spell a literal block.

    New lines begin with `margin`. An old line keeps its start if that has at least `prefix` and the
    block is not shifted to another column.
    """
    old, newline, text = spelling(node), document.note.style["newline"], text_of(node)
    if node.type == FRONT_MATTER and not old.open:
        node = respelled(node, open=f"---{newline}", close=f"{newline}---")
    elif node.type == "pre" and not is_indented(node):
        fence, first_line = _fence(node, document)
        start = old.open.removeprefix(found[0]) if (found := _FENCE.match(old.open)) else ""
        if is_shifted or not start or not _is_margin(start, text[:1], margin, prefix):
            start = newline + (margin if text[:1].strip("\n") else margin.rstrip())
        is_closed = not is_shifted and fence in old.close and fence in old.open
        end = old.close if is_closed else newline + margin + fence
        node = respelled(node, open=first_line + start if text else first_line, close=end)
    kept = {} if is_shifted else {piece.start: piece for piece in _old_pieces(node)}
    least = margin if is_indented(node) else prefix
    for at in line_ends(text):
        following, piece = text[at + 1 : at + 2], kept.get(at)
        if not piece or (
            piece.end == at + 1 and not _is_margin(piece.raw, following, margin, least)
        ):
            kept[at] = RawPiece(
                at, at + 1, newline + (margin if following.strip("\n") else margin.rstrip())
            )
    differing = (piece for piece in kept.values() if piece.raw != "\n")
    run = with_pieces(Node("", TEXT, text=text), differing, prefix)
    return respelled(node, prefix=prefix).with_children((run,) if text else ())


def _old_pieces(node: Node) -> Iterator[RawPiece]:
    """Yield the old spellings of line ends, and of tabs that were partly indentation.

    Escapes and entities are left out, since they mean nothing in a literal block.
    """
    offset = 0
    for run in node.children:
        text = run.text or ""
        if run.source is not None:
            plain = {at: RawPiece(at, at + 1, "\n") for at in line_ends(text)}
            for start, end, raw in (plain | {piece.start: piece for piece in pieces(run)}).values():
                if NEWLINE.match(raw) or not raw.strip(" \t>"):
                    yield RawPiece(start + offset, end + offset, raw)
        offset += len(text)


def _is_margin(raw: str, following: str, margin: str, least: str) -> bool:
    """Tell whether the old start of a line would still leave the line's text as it is."""
    old = margin_after("", raw).expandtabs(4)
    margin, least = margin.expandtabs(4), least.expandtabs(4)
    if following in ("", "\n"):
        return margin.startswith(old) and old.count(">") == margin.count(">")
    return old == margin or (margin.startswith(old) and old.startswith(least) and following > " ")


def _fence(node: Node, document: Document) -> tuple[str, str]:
    """Give a fence that is long enough for the code inside it, and the block's whole first line."""
    old, language = _FENCE.match(spelling(node).open), node.attributes.get("language", "")
    fence = old[1] if old else document.note.style["pre"] * 3
    fence = "~~~" if "`" in language and "`" in fence else fence
    inside = re.findall(rf"(?m)^ {{0,3}}({fence}+)[ \t]*$", text_of(node))
    fence = fence[0] * max([len(fence), *(len(each) + 1 for each in inside)])
    if old and old[1] == fence:
        said = [block.attributes for block in read_part(old[0], document).children]
        if said == [node.attributes]:
            return fence, old[0]
    space = " " if language.startswith(fence[0]) else ""
    return fence, fence + space + escaped(language, "\\")
