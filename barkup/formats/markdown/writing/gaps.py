"""Decides what stands between blocks: one line end or a blank line, and the next line's prefix."""

from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.formats.markdown.source import (
    NEWLINE,
    blanked,
    margin_after,
    moved,
    respelled,
    spelling,
)
from barkup.formats.markdown.vocabulary import (
    COMMENT,
    DEFINITION,
    FOOTNOTE,
    HEADINGS,
    LISTS,
    ROOT,
    words_and_blocks,
)
from barkup.formats.markdown.writing.literals import is_indented, with_fence

_WORDS = Node("", "p")
"""A paragraph that stands for an item's own words, as the sibling before its first block."""
_SAMPLED_GAPS = 8
"""How many of a list's gaps are looked at to tell whether it is loose."""
_ENDED_BY_ANY = HEADINGS | LISTS | {"p", "pre", "hr", COMMENT}
"""The blocks that another can follow with no blank line between them."""


class Inside(NamedTuple):
    """Where a block's children are written."""

    margin: str
    """All that stands on the line before the first child."""
    prefix: str
    is_shifted: bool
    """Whether the block starts in another column than it did."""
    is_loose: bool
    """Whether the block is an item of a list that has blank lines."""


def is_apart(node: Node) -> bool:
    """Tell whether a blank line comes before a block."""
    return len(NEWLINE.findall(spelling(node).lead)) > 1


def is_loose(node: Node, old: Node | None) -> bool:
    """Tell whether a list has blank lines between most of its items, or should have."""
    sample = (old or node).children[1 : _SAMPLED_GAPS + 1]
    gaps = [is_apart(item) for item in sample if item.source and item.type == "li"]
    if gaps and (old or node.source):
        return 2 * sum(gaps) >= len(gaps)
    return any(child.type == "p" for item in node.children for child in item.children)


def seams(parent: Node) -> list[tuple[str, str]]:
    """Pair each of a node's blocks with the one before it.

    A block is named by its id, and a comment by its text. A pair that the old version lacks shows
    where two blocks have newly met.
    """
    words, blocks = words_and_blocks(parent)
    names = ["words" if words else "", *(block.id or f"!{block.text}" for block in blocks)]
    return list(pairwise(names))


class BlockSpacer:
    """Gives the blocks of one parent their leads. `placed` has the ids that the patch put there."""

    def __init__(
        self,
        parent: Node,
        old: Node | None,
        inside: Inside,
        placed: Container[str],
        style: Mapping[str, str],
    ) -> None:
        self._parent, self._old, self._inside = parent, old, inside
        self._placed, self._style = placed, style
        self._is_rows = parent.type in LISTS or parent.type == "table"
        self._margin = blanked(inside.margin) if self._is_rows else inside.prefix
        if parent.type == "li":
            own = (block for block in parent.children if block.id not in placed)
            self._is_loose = inside.is_loose or any(map(is_apart, own))
        else:
            self._is_loose = is_loose(parent, old) if parent.type in LISTS else not self._is_rows

    def blocks(self) -> Iterator[tuple[Node, bool]]:
        """Yield each block with its new `lead`, and whether it now starts in another column."""
        parent, inside = self._parent, self._inside
        words, blocks = words_and_blocks(parent)
        # A copy has no old version, and its own spacing is right.
        known = set(seams(self._old or parent)) if parent.source else set()
        previous = _WORDS if words else None
        for block, seam in zip(blocks, seams(parent), strict=True):
            is_placed = block.source is None or block.id in self._placed
            is_shifted = is_placed or spelling(block).prefix != inside.prefix
            is_shifted |= self._is_rows and inside.is_shifted
            block = moved(block, inside.prefix)
            has_gap = bool(NEWLINE.search(spelling(block).lead))
            is_known = seam in known and not is_placed and (has_gap or not previous)
            if is_shifted or not is_known:
                block, is_shifted = self._spaced(previous, block, is_known, is_placed, is_shifted)
            yield block, is_shifted
            previous = block

    def _spaced(
        self, previous: Node | None, block: Node, is_known: bool, is_placed: bool, is_shifted: bool
    ) -> tuple[Node, bool]:
        """Write a block's lead. `is_known` means that it follows the same block as before."""
        lead = spelling(block).lead
        line = margin_after("", lead)
        gap = lead[: len(lead) - len(line)]
        indent = line.removeprefix(self._margin if gap else "")
        if not is_known:
            gap = self._gap(previous, block, gap, is_placed) if previous else self._first_gap(block)
        if is_shifted or (indent and not previous and self._parent.type != ROOT):
            block, indent = self._indented(previous, block)
            is_shifted = True
        elif gap and lead != line and not line.startswith(self._margin):
            return respelled(block, lead=gap + line), False
        lead = gap + self._margin + indent if gap else indent
        return respelled(block, lead=lead, prefix=self._inside.prefix), is_shifted

    def _first_gap(self, block: Node) -> str:
        if self._parent.type == FOOTNOTE and block.type != "p":
            # Parsers differ on the columns of a block that starts on a footnote's first line.
            return self._style["newline"]
        # The blank lines with which a file starts stay at its start.
        old = self._old
        lead = spelling(old.children[0]).lead if old and old.type == ROOT and old.children else ""
        return lead.rstrip(" \t")

    def _gap(self, previous: Node, block: Node, own: str, is_placed: bool) -> str:
        newline = self._style["newline"]
        if self._may_touch(previous, block):
            return own if own and not is_placed else newline
        return own if is_apart(block) else newline + self._inside.prefix.rstrip() + newline

    def _may_touch(self, previous: Node, block: Node) -> bool:
        """Tell whether a block goes straight under the previous one, as in a tight list."""
        if previous.type == block.type == DEFINITION or self._is_rows:
            return not (self._is_rows and self._is_loose)
        if self._parent.type != "li" or previous.type not in _ENDED_BY_ANY:
            return False
        if block.type in LISTS:
            starts_well = not block.attributes and bool(block.children[0].children)
            return starts_well and not (is_apart(block) and block.id not in self._placed)
        is_fenced = block.type == "pre" and not is_indented(block)
        return not self._is_loose and (
            is_fenced or block.type in HEADINGS | {"blockquote", COMMENT}
        )

    def _indented(self, previous: Node | None, block: Node) -> tuple[Node, str]:
        """Give a block, fenced if it must be, and the indent between its prefix and its start."""
        style, parent = self._style, self._parent
        if block.type == "pre" and not (is_indented(block) and self._keeps_indented(previous)):
            return with_fence(block, style), ""
        if block.type in LISTS and parent.type == "li" and previous:
            # A nested list is indented like the file's others, unless that would make it code.
            marker = len(spelling(parent).open.partition("[")[0])
            extra = len(style["nesting"].expandtabs(4)) - marker
            return block, " " * extra if extra < 4 else ""
        return block, "    " if block.type == "pre" else ""

    def _keeps_indented(self, previous: Node | None) -> bool:
        """Tell whether indented code would still be read as code of its own after `previous`."""
        if previous is None:
            return self._parent.type not in ("li", FOOTNOTE)
        return previous.type not in LISTS | {FOOTNOTE} and not is_indented(previous)
