"""The text of a subtree, with the run that each character is in."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from barkup.document.format import Format
from barkup.document.nodes import ENTITY, TEXT, Node, own_text


class Leaf(NamedTuple):
    """A run that has words."""

    run: Node
    start: int
    place: int
    """Among its holder's children."""
    lineage: tuple[Node, ...]
    """From the subtree's root down to its holder."""
    block: Node
    """The nearest of those that is not inline."""
    line: int
    """How many line breaks come before it."""

    @property
    def end(self) -> int:
        return self.start + len(self.run.text or "")

    @property
    def formatting(self) -> tuple[Node, ...]:
        """The elements and marks that it is in."""
        return (*self.lineage[1:], *self.run.marks)


class Passage:
    def __init__(self, root: Node, format: Format) -> None:
        self.root, self._format = root, format
        self.leaves: list[Leaf] = []
        self._length = self._line = 0
        self._read((root,), root)
        self._starts = [leaf.start for leaf in self.leaves]
        self.text = "".join([leaf.run.text or "" for leaf in self.leaves])

    def leaf_at(self, place: int) -> Leaf:
        return self.leaves[bisect_right(self._starts, place) - 1]

    def leaves_in(self, start: int, end: int) -> Iterator[Leaf]:
        first, last = (bisect_right(self._starts, place) for place in (start, end - 1))
        return iter(self.leaves[first - 1 : last] if start < end else ())

    def joins(self, start: int, end: int) -> bool:
        """Whether a stretch only seems to be one: it has two blocks, or a word has two lines."""
        return any(
            left.block is not right.block
            or (left.line != right.line and self.text[left.end - 1 : left.end + 1].isalnum())
            for left, right in pairwise(self.leaves_in(start, end))
        )

    def _read(self, lineage: tuple[Node, ...], block: Node) -> None:
        holder = lineage[-1]
        among_words = bool(own_text(holder).strip())
        for place, child in enumerate(holder.children):
            if child.text is None:
                inline = is_inline(child.type, self._format, among_words)
                self._line += child.type.lower() in _BREAKS
                self._read((*lineage, child), block if inline else child)
            elif child.text and child.type in (TEXT, ENTITY):
                self.leaves.append(Leaf(child, self._length, place, lineage, block, self._line))
                self._length += len(child.text)


def is_inline(type_name: str, format: Format, among_words: bool) -> bool:
    return type_name in format.inline_types or (
        among_words and type_name not in format.paragraph_types and type_name not in _BLOCKS
    )


_BREAKS = frozenset({"br", "hard_break", "hardbreak", "linebreak", "sbr"})
_BLOCKS = frozenset({"blockquote", "div", "dl", "ol", "pre", "table", "ul"})
"""A list item may hold these beside words of its own."""
