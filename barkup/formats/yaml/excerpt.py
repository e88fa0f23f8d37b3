"""Reads the edited parts of a YAML file back, without reading the whole file.

The excerpt has each changed entry, its neighbours and the way down to it. Each run of other
entries is one short stand-in with the same spacing, so the rest reads as it will in the file.
"""

from bisect import bisect_right
from collections.abc import Iterator, Set
from itertools import pairwise
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.issues import DocumentError
from barkup.document.nodes import Node
from barkup.formats.data.values import ITEM, OBJECT
from barkup.formats.readback import Paths, new_places, with_neighbours
from barkup.formats.yaml.reader import YamlReader
from barkup.formats.yaml.spelling import (
    Entry,
    EntrySpelling,
    entries,
    file_text,
    is_leaf,
    scalar_of,
    spelling_of,
    text_parts,
)
from barkup.text.values import same_value


class EntryReading(NamedTuple):
    """An entry of the excerpt, and what it was read back as."""

    node: Node
    scalar: int | None
    """The entry's index among the node's scalars, or None if the entry is the node itself."""
    again: EntrySpelling | None
    """The spelling that was read, or None if the entry came back with another shape or name."""

    @property
    def spelling(self) -> EntrySpelling:
        source: EntrySpelling = self.node.source
        return source if self.scalar is None else source.scalars[self.scalar]

    @property
    def is_true(self) -> bool:
        """Whether the entry reads back with the value that the tree gives it."""
        node = self.node
        value = (
            scalar_of(node) if self.scalar is None else node.attributes[self.spelling.name or ""]
        )
        return self.again is not None and same_value(self.again.value, value)


class _Part(NamedTuple):
    """An entry that was written into the excerpt. None among those `inside` is a stand-in."""

    node: Node
    scalar: int | None
    inside: list["_Part | None"]


class EntryExcerpt:
    """The entries of an edited file that must be read back."""

    def __init__(self, before: Document, after: Document, touched: Set[str]) -> None:
        self._before, self._after, self._touched = before, after, touched
        self._paths = Paths(after, touched)
        self._texts: list[str] = []

    def readings(self, newline: str) -> Iterator[EntryReading]:
        """Write the excerpt, read it again, and pair each entry with what it was read as."""
        part = self._written(self._after.root)
        try:
            again = YamlReader(file_text("".join(self._texts)), newline).read()
        except DocumentError:
            edited = filter(None, map(self._after.find, sorted(self._touched)))
            return iter([EntryReading(next(edited, self._after.root), None, None)])
        return self._compared(part, again)

    def _written(self, node: Node) -> _Part:
        source: EntrySpelling = node.source
        self._texts.append(source.opening)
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
                self._texts += text_parts(entry)
                inside.append(_Part(node, max(0, bisect_right(source.places, place) - 1), []))
        self._texts.append(source.ending)
        return _Part(node, None, inside)

    def _kept(self, node: Node, all_entries: list[Entry]) -> list[int]:
        """Give the indexes of the entries that the excerpt keeps. The last is always kept."""
        changed = self._changed(node, all_entries) if node.id in self._touched else set()
        places: tuple[int, ...] = node.source.places
        for child_id in self._paths.below(node):
            # A child's index among the entries counts the scalars before it too.
            ordinal = self._after.order(node).ordinals[child_id]
            scalars = bisect_right(range(len(places)), ordinal, key=lambda at: places[at] - at)
            changed.add(ordinal + scalars)
        return with_neighbours(changed, len(all_entries), also=[len(all_entries) - 1])

    def _changed(self, node: Node, all_entries: list[Entry]) -> set[int]:
        """Give the indexes of the two ends, and of entries with a new spelling or predecessor."""
        old = self._before.find(node.id)
        earlier = _with_predecessors(entries(old) if old else [])
        return {0, len(all_entries) - 1, *new_places(_with_predecessors(all_entries), earlier)}

    def _compared(self, part: _Part, again: Entry) -> Iterator[EntryReading]:
        node, spelling = part.node, spelling_of(again)
        read_as = spelling.type, spelling.name
        if part.scalar is not None:
            fits = read_as == (ITEM, node.source.scalars[part.scalar].name)
            yield EntryReading(node, part.scalar, spelling if fits else None)
            return
        inside = entries(again) if isinstance(again, Node) else []
        fits = read_as == (node.type, node.name) and len(inside) == len(part.inside)
        if node.id in self._touched and not is_leaf(node):
            names = [scalar.name for scalar in node.source.scalars]
            fits &= len(names) == len(node.attributes) and (node.type == OBJECT or not names)
            fits &= node.attributes.keys() == set(names)
        yield EntryReading(node, None, spelling if fits else None)
        if not fits:
            return
        for each, twin in zip(part.inside, inside, strict=True):
            if each is not None:
                yield from self._compared(each, twin)


def _with_predecessors(all_entries: list[Entry]) -> Iterator[tuple[object, object]]:
    return pairwise([None, *map(_identity, all_entries)])


def _identity(entry: Entry) -> object:
    """Give a key that changes when an entry is spelled otherwise. It tells 1 from 1.0 and true."""
    if isinstance(entry, Node):
        return entry.id, text_parts(entry.source)
    return entry, type(entry.value)


def _stand_in(first: EntrySpelling, last: EntrySpelling, place: int) -> str:
    """Spell one short entry that takes the place of all those from `first` to `last`."""
    style, keyed, _ = first.context
    head = f"\ue000{place}: " if keyed else {"block": "- ", "flow": "", "stream": "--- "}[style]
    tail = "" if style == "block" else last.tail
    return f"{first.lead}{head}0{tail}"
