"""The text of a subtree, with the run that each character is in."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from barkup.document.format import Format
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.draft import Draft


class TextEdit(NamedTuple):
    """New words that take the place of the old text from `start` to `end`."""

    start: int
    end: int
    words: str


class Leaf(NamedTuple):
    """A run that has words, with its place in a passage."""

    run: Node
    start: int
    """Where the run's words start in the passage's text."""
    place: int
    """The run's index among the children of its holder, the element that it is directly in."""
    lineage: tuple[Node, ...]
    """The elements from the passage's root down to the holder."""
    block: Node
    """The innermost element of the lineage that is not inline."""
    line: int
    """A count that grows with each line break. Two leaves that differ in it have one between."""

    @property
    def end(self) -> int:
        return self.start + len(self.run.text or "")

    @property
    def formatting(self) -> tuple[Node, ...]:
        """The elements and marks that the run is in."""
        return (*self.lineage[1:], *self.run.marks)


class Passage:
    """The words in a node of a draft, and the runs that hold them.

    A long paragraph has many runs, so at first only the children around the words `near` are
    read. The rest is read if a place outside them is asked for, which makes all leaves anew.
    """

    def __init__(self, root: Node, draft: Draft, near: str = "") -> None:
        self.root, self._format = root, draft.format
        self._text = draft.text(root.id)
        self.text = self._text.words
        first, last = self.text.find(near), self.text.rfind(near)
        if first < 0 or not near:
            self._read_children(range(len(root.children)))
        else:
            self._read_children(self._text.children_around(first, last + len(near)))

    def read(self, start: int, end: int) -> None:
        """Make sure that the runs of this part of the text have been read."""
        if start < self._start or end > self._end:
            self._read_children(range(len(self.root.children)))

    def leaf_at(self, place: int) -> Leaf:
        return self.leaves_in(place, place + 1)[0]

    def leaves_in(self, start: int, end: int) -> list[Leaf]:
        if start >= end:
            return []
        self.read(start, end)
        first, last = (bisect_right(self._starts, place) for place in (start, end - 1))
        return self.leaves[first - 1 : last]

    def joins(self, start: int, end: int) -> bool:
        """Tell whether some text only seems unbroken: it spans blocks, or a word spans lines."""
        return any(
            left.block is not right.block
            or (left.line != right.line and self.text[left.end - 1 : left.end + 1].isalnum())
            for left, right in pairwise(self.leaves_in(start, end))
        )

    def _read_children(self, places: range) -> None:
        self.places = places
        """The places of the root's children that have been read."""
        self.leaves: list[Leaf] = []
        self._start = self._end = self._text.starts[places.start]
        self._line = 0
        self._read((self.root,), self.root, places)
        self._starts = [leaf.start for leaf in self.leaves]

    def _read(self, lineage: tuple[Node, ...], block: Node, places: range) -> None:
        holder = lineage[-1]
        among_words = any(text_of(run).strip() for run in holder.children if run.text)
        for place in places:
            child = holder.children[place]
            if child.text is None:
                inline = is_inline(child.type, self._format, among_words)
                if child.type.lower() in _BREAKS:
                    self._line += 1
                inside = range(len(child.children))
                self._read((*lineage, child), block if inline else child, inside)
            elif child.text and child.type in (TEXT, ENTITY):
                self.leaves.append(Leaf(child, self._end, place, lineage, block, self._line))
                self._end += len(child.text)


def new_runs(
    draft: Draft, text: str, replaced: Sequence[Node], like: Node | None
) -> Iterator[Node]:
    """Make the runs for new words, styled `like` an old run.

    A view shows an entity as `&name;`, so new words that repeat one of the `replaced` mean it.
    """
    entities = {run.text: run for run in replaced if run.type == ENTITY}
    parts = re.split(r"(&[^\s&;]+;)", text) if entities else [text]
    for part in parts:
        if part:
            yield entities.get(part) or draft.format.new_run(part, like)


def is_inline(type_name: str, format: Format, among_words: bool) -> bool:
    """Tell whether an element is part of a line. `among_words` says that its parent has words."""
    return type_name in format.inline_types or (
        among_words and type_name not in format.paragraph_types and type_name not in _BLOCKS
    )


_BREAKS = frozenset({"br", "hard_break", "hardbreak", "linebreak", "sbr"})
_BLOCKS = frozenset({"blockquote", "div", "dl", "ol", "pre", "table", "ul"})
"""Types that are blocks even among words, as they may be in a list item."""
