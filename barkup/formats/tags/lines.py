"""An element's content without words, seen as items and the white space between them."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from barkup.document.nodes import ENTITY, TEXT, Node
from barkup.formats.tags.runs import is_space, plain_newlines, text_run
from barkup.text.sequences import staying

LAST_LINE = re.compile(r"(\r\n?|\n)([ \t]*)\Z")


class Lines(NamedTuple):
    """Content without words: its elements and comments, and the space before each and after all."""

    items: list[Node]
    gaps: list[str]

    @classmethod
    def of(cls, children: Sequence[Node]) -> "Lines | None":
        lines = cls([], [""])
        for child in children:
            if is_space(child):
                lines.gaps[-1] += child.source or child.text or ""
            elif child.type in (TEXT, ENTITY):
                return None
            else:
                lines.items.append(child)
                lines.gaps.append("")
        return lines

    def between(self, left: int, right: int) -> "Lines":
        return Lines(self.items[left + 1 : right], self.gaps[left + 1 : right + 1])

    def children(self) -> tuple[Node, ...]:
        runs = {gap: text_run(plain_newlines(gap), gap) for gap in set(self.gaps) if gap}
        pairs = zip(self.gaps, [*self.items, None], strict=True)
        return tuple(each for gap, item in pairs for each in (runs.get(gap), item) if each)


class Difference(NamedTuple):
    """What differs between two items that stayed. At an edge of the parent, there is no item."""

    left: Node | None
    right: Node | None
    old: Lines
    new: Lines
    step: str
    """The space that a new item takes before it."""
    line: str
    """The same, where it starts a line."""


def stayed(old: Lines, new: Lines, placed: Container[str]) -> Iterator[tuple[int, int]]:
    """The old and new places of the items that kept their order, between those of the edges."""
    olds, news = (
        {_key(item): at for at, item in enumerate(side.items) if item.id not in placed}
        for side in (old, new)
    )
    yield -1, -1
    in_order = (sorted(side, key=side.__getitem__) for side in (olds, news))
    yield from sorted((olds[key], news[key]) for key in staying(*in_order))
    yield len(old.items), len(new.items)


def splits_a_remark(change: Difference, after: list[str]) -> bool:
    """A comment at the end of a line stays with the element on that line."""
    left, right, old, new, *_ = change
    is_remark = left and right and not right.id and not old.items and not breaks(old.gaps[0])
    return bool(is_remark and new.items and breaks("".join(after)))


def closed_up(change: Difference, *, inline: bool) -> str:
    """Of the gaps around what has gone, the widest remains, or the one at the parent's edge."""
    left, right, old, new, *_ = change
    remaining = [gap for gap in old.gaps if gap in new.gaps[0]]
    widest = max(reversed(remaining), key=lambda gap: (breaks(gap), bool(gap)), default="")
    kept = widest if left and right else old.gaps[0 if right else -1]
    return kept or (widest or new.gaps[0] if inline or (left and right) else "")


def with_old_runs(children: tuple[Node, ...], old: tuple[Node, ...]) -> tuple[Node, ...]:
    """What is equal at either end stays the same object, so that the edit stays small."""
    most = min(len(children), len(old))
    start = next((at for at in range(most) if not _same(children[at], old[at])), most)
    rest = range(most - start)
    shared = next((at for at in rest if not _same(children[~at], old[~at])), len(rest))
    return old[:start] + children[start : len(children) - shared] + old[len(old) - shared :]


def _same(one: Node, other: Node) -> bool:
    return one is other or (one.type == TEXT and one == other)


def breaks(gap: str) -> int:
    return max(gap.count("\n"), gap.count("\r"))


def last_line(gap: str) -> str:
    found = LAST_LINE.search(gap)
    return found[0] if found else gap


def indentation(text: str) -> str | None:
    return text.rpartition("\n")[2] if "\n" in text and not text.strip(" \t\n") else None


def _key(node: Node) -> str | int:
    return node.id or id(node)


def keys(nodes: Sequence[Node]) -> list[str | int]:
    return [_key(node) for node in nodes if node.type != TEXT]
