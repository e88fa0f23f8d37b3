"""Line breaks and indentation around the elements that a patch adds, moves and removes."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from barkup.formats.tags.file import TagFile
from barkup.formats.tags.runs import is_space, plain_newlines, text_run
from barkup.model.nodes import ENTITY, TEXT, Node, walk
from barkup.patch.draft import Draft
from barkup.text.sequences import staying

_LAST_LINE = re.compile(r"(\r\n?|\n)([ \t]*)\Z")
_MOST_EXAMPLES = 3000
"""How many elements are looked through to learn which types the file spreads over lines."""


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

    @property
    def broken(self) -> bool:
        return any(map(_breaks, self.gaps))

    def children(self) -> tuple[Node, ...]:
        runs = {gap: text_run(plain_newlines(gap), gap) for gap in set(self.gaps) if gap}
        pairs = zip(self.gaps, [*self.items, None], strict=True)
        return tuple(each for gap, item in pairs for each in (runs.get(gap), item) if each)


class Layout:
    """Call `tidy` for parents before their children."""

    def __init__(
        self,
        draft: Draft,
        keeps_space: Callable[[Node], bool | None],
        is_block: Callable[[Node], bool],
    ) -> None:
        self._draft, self._keeps_space, self._is_block = draft, keeps_space, is_block
        self._file: TagFile = draft.original.note
        self._margins: dict[str, str | None] = {draft.original.root.id: ""}

    def tidy(self, node: Node) -> Node:
        before = self._draft.original.find(node.id) or node.with_children(())
        if _keys(before.children) == _keys(node.children):
            return node
        old, new = Lines.of(before.children), Lines.of(node.children)
        if new is None or self._is_preserved(node.id):
            return node
        if old and old.items and old.broken and any(new.gaps):
            model = next((gap for gap in old.gaps[:-1] if _breaks(gap)), old.gaps[0])
            return node.with_children(_rearranged(old, new.items, model).children())
        if old and node.source and not node.source.start:
            # An element that HTML only implies starts where its first child does.
            indent = self._margin(node.id)
            model = "" if indent is None else self._file.newline + indent
            lines = old if old.items else Lines(new.items[:1], ["", ""])
            return node.with_children(_rearranged(lines, new.items, model).children())
        if not (old and old.items) and new.items and (margin := self._spread(node, new)):
            gaps = [margin + self._file.indent] * len(new.items)
            return node.with_children(Lines(new.items, [*gaps, margin]).children())
        return node

    def _is_preserved(self, node_id: str) -> bool:
        verdicts = (self._keeps_space(self._draft.node(id)) for id in self._draft.lineage(node_id))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _spread(self, node: Node, lines: Lines) -> str | None:
        """The line break before the end tag, if a first child should have a line of its own."""
        if found := _LAST_LINE.search(lines.gaps[0] + lines.gaps[-1]):
            return found[0]
        margin = self._margin(node.id)
        if margin is None or any(lines.gaps) or not self._spread_types:
            return None
        blocks = all(map(self._is_block, lines.items))
        spread = blocks or self._spread_types.get(node.type, False)
        return self._file.newline + margin if spread else None

    def _margin(self, node_id: str) -> str | None:
        """The indentation of an element that starts a line."""
        if node_id not in self._margins:
            margin = None
            for child in self._draft.subtree(self._draft.parent_id(node_id) or "").children:
                self._margins[child.id] = margin
                found = _LAST_LINE.search(child.text or "") if is_space(child) else None
                margin = found[2] if found else None
        return self._margins[node_id]

    @cached_property
    def _spread_types(self) -> dict[str, bool]:
        """Whether each type is always spread. Empty if the file has no layout at all."""
        types: dict[str, bool] = {}
        for node in islice(walk(self._draft.original.root), _MOST_EXAMPLES):
            lines = Lines.of(node.children[:20])
            if lines is None or lines.items:
                spread = lines is not None and _breaks(lines.gaps[0]) > 0
                types[node.type] = types.get(node.type, True) and spread
        return types if any(types.values()) else {}


def _rearranged(old: Lines, items: list[Node], model: str) -> Lines:
    """What stayed keeps the space before it. What is new takes after its neighbour."""
    stay = staying(_keys(old.items), _keys(items))
    kept = dict(_kept_gaps(old, stay))
    between = set(old.gaps[1:-1])
    usual = between.pop() if len(between) == 1 and all(item.id for item in old.items) else None
    lines = Lines([], [])
    for item in _after_remarks(items, kept):
        gap = kept.get(_key(item))
        if gap is not None and item.id:
            model = gap
        lines.items.append(item)
        lines.gaps.append((usual or _last_line(model)) if gap is None else gap)
    return Lines(lines.items, [old.gaps[0], *lines.gaps[1:]][: len(items)] + old.gaps[-1:])


def _kept_gaps(old: Lines, stay: set[Hashable]) -> Iterator[tuple[Hashable, str]]:
    """Of the gaps around what has gone, the one with the most line breaks remains."""
    widest = ""
    for place, (item, gap) in enumerate(zip(old.items, old.gaps, strict=False)):
        widest = gap if _breaks(gap) >= _breaks(widest) else widest
        if _key(item) in stay:
            if place:
                yield _key(item), widest
            widest = ""


def _after_remarks(items: list[Node], kept: dict[Hashable, str]) -> Iterator[Node]:
    """A comment at the end of a line stays with the element on that line."""
    waiting: list[Node] = []
    for place, item in enumerate(items):
        gap = kept.get(_key(item))
        if gap is None and place:
            waiting.append(item)
            continue
        if item.id or _breaks(gap or ""):
            yield from waiting
            waiting = []
        yield item
    yield from waiting


def _breaks(gap: str) -> int:
    return max(gap.count("\n"), gap.count("\r"))


def _last_line(gap: str) -> str:
    found = _LAST_LINE.search(gap)
    return found[0] if found else gap


def _key(node: Node) -> Hashable:
    return node.id or id(node)


def _keys(nodes: Sequence[Node]) -> list[Hashable]:
    return [_key(node) for node in nodes if node.type != TEXT]
