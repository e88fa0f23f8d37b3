"""Reads an edit back at the cost of the edit.

The excerpt has each changed entry, its neighbours and the way down to it. Each run of other
entries is one short stand-in with the same spacing, so the rest reads as it will in the file.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.issues import DocumentError
from barkup.document.nodes import Node
from barkup.formats.data.values import ITEM, OBJECT
from barkup.formats.yaml.reader import Reader
from barkup.formats.yaml.spelling import (
    Entry,
    Spelling,
    entries,
    file_text,
    is_leaf,
    scalar_of,
    spelling_of,
)
from barkup.text.values import same_value


class Reading(NamedTuple):
    """An entry, and how it is spelled when read again. None if it is not read as such an entry."""

    node: Node
    scalar: int | None
    """If the entry is one of the node's scalars, which."""
    again: Spelling | None

    @property
    def spelling(self) -> Spelling:
        source: Spelling = self.node.source
        return source if self.scalar is None else source.scalars[self.scalar]

    @property
    def is_true(self) -> bool:
        node = self.node
        value = (
            scalar_of(node) if self.scalar is None else node.attributes[self.spelling.name or ""]
        )
        return self.again is not None and same_value(self.again.value, value)


class _Part(NamedTuple):
    node: Node
    scalar: int | None
    inside: list["_Part | None"]


class Excerpt:
    def __init__(self, before: Document, after: Document, touched: Set[str]) -> None:
        self._before, self._after, self._touched = before, after, touched
        self._ways: defaultdict[str, set[str]] = defaultdict(set)
        self._texts: list[str] = []
        for node_id in touched:
            while (parent_id := after.index.parents.get(node_id)) is not None:
                if node_id in self._ways[parent_id]:
                    break
                self._ways[parent_id].add(node_id)
                node_id = parent_id

    def readings(self, newline: str) -> Iterator[Reading]:
        part = self._written(self._after.root)
        try:
            again = Reader(file_text("".join(self._texts)), newline).read()
        except DocumentError:
            edited = filter(None, map(self._after.find, sorted(self._touched)))
            return iter([Reading(next(edited, self._after.root), None, None)])
        return self._compared(part, again)

    def _written(self, node: Node) -> _Part:
        source: Spelling = node.source
        self._texts += source[4:10]
        all_entries, done = entries(node), 0
        inside: list[_Part | None] = []
        for place in self._kept(node, all_entries):
            if done < place:
                first, last = spelling_of(all_entries[done]), spelling_of(all_entries[place - 1])
                self._texts.append(_stand_in(first, last, place))
                inside.append(None)
            entry, done = all_entries[place], place + 1
            if isinstance(entry, Node):
                inside.append(self._written(entry))
            else:
                self._texts += entry[4:12]
                inside.append(_Part(node, max(0, bisect_right(source.places, place) - 1), []))
        self._texts += source.close, source.tail
        return _Part(node, None, inside)

    def _kept(self, node: Node, all_entries: list[Entry]) -> list[int]:
        changed = self._changed(node, all_entries) if node.id in self._touched else set()
        places: tuple[int, ...] = node.source.places
        for child_id in self._ways.get(node.id, ()):
            ordinal = self._ordinal(node, child_id)
            scalars = bisect_right(range(len(places)), ordinal, key=lambda at: places[at] - at)
            changed.add(ordinal + scalars)
        near = {place + step for place in changed for step in (-1, 0, 1)} | {len(all_entries) - 1}
        return sorted(place for place in near if 0 <= place < len(all_entries))

    def _ordinal(self, node: Node, child_id: str) -> int:
        return self._after.order(node).ordinals[child_id]

    def _changed(self, node: Node, all_entries: list[Entry]) -> set[int]:
        """The places of the entries that are new, are spelled anew, or follow another one."""
        old = self._before.find(node.id)
        earlier = [*map(_identity, entries(old))] if old else []
        pairs = set(zip([None, *earlier], earlier, strict=False))
        now = [*map(_identity, all_entries)]
        following = enumerate(zip([None, *now], now, strict=False))
        return {0, len(now) - 1} | {place for place, pair in following if pair not in pairs}

    def _compared(self, part: _Part, again: Entry) -> Iterator[Reading]:
        node, spelling = part.node, spelling_of(again)
        if part.scalar is not None:
            fits = spelling[:2] == (ITEM, node.source.scalars[part.scalar].name)
            yield Reading(node, part.scalar, spelling if fits else None)
            return
        inside = entries(again) if isinstance(again, Node) else []
        fits = spelling[:2] == (node.type, node.name) and len(inside) == len(part.inside)
        if node.id in self._touched and not is_leaf(node):
            names = [scalar.name for scalar in node.source.scalars]
            fits &= len(names) == len(node.attributes) and (node.type == OBJECT or not names)
            fits &= node.attributes.keys() == set(names)
        yield Reading(node, None, spelling if fits else None)
        for each, twin in zip(part.inside if fits else (), inside, strict=False):
            if each is not None:
                yield from self._compared(each, twin)


def _identity(entry: Entry) -> object:
    return (
        (entry.id, entry.source[4:12])
        if isinstance(entry, Node)
        else (*entry[1:], type(entry.value))
    )


def _stand_in(first: Spelling, last: Spelling, place: int) -> str:
    style, keyed, _ = first.context
    head = f"\ue000{place}: " if keyed else {"block": "- ", "flow": "", "stream": "--- "}[style]
    return f"{first.lead}{head}0{last.tail * (style != 'block')}"
