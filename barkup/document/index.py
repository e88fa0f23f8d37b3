"""The tables by which a document finds a node, its parent and its position from an id."""

from collections.abc import Iterable, Iterator, Mapping
from math import isqrt
from typing import Generic, NamedTuple, TypeVar

from barkup import limits
from barkup.document.issues import DocumentError, unreadable
from barkup.document.nodes import Node

V = TypeVar("V")


class Overlay(Generic[V]):
    """An immutable map whose next version is cheap: a small copied dict over a shared one."""

    __slots__ = ("_base", "_top", "size")

    def __init__(self, base: dict[str, V]) -> None:
        self._base = base
        self._top: dict[str, V | None] = {}
        self.size = len(base)

    def get(self, key: str) -> V | None:
        return self._top[key] if key in self._top else self._base.get(key)

    def __iter__(self) -> Iterator[str]:
        yield from (key for key in self._base if key not in self._top)
        yield from (key for key, value in self._top.items() if value is not None)

    def values(self) -> Iterable[V]:
        if not self._top:
            return self._base.values()
        return [value for value in (self._base | self._top).values() if value is not None]

    def updated(self, changes: Mapping[str, V | None]) -> "Overlay[V]":
        """Give a version with these entries set. A value of None deletes its entry."""
        if not changes:
            return self
        base, top, size = self._base, self._top, self.size
        for key, value in changes.items():
            size += (value is not None) - (top[key] is not None if key in top else key in base)
        successor = Overlay(base)
        successor._top, successor.size = top.copy(), size
        successor._top.update(changes)
        # Each version copies the top, and folding copies the base. The two costs balance when the
        # top is about the square root of the base.
        if len(successor._top) > 32 + 2 * isqrt(len(base)):
            successor._fold()
        return successor

    def _fold(self) -> None:
        self._base = self._base.copy()
        for key, value in self._top.items():
            if value is None:
                self._base.pop(key, None)
            else:
                self._base[key] = value
        self._top = {}


WIDE = 48
"""The number of children from which a parent is wide, and its `Order` is worth caching."""


class Index(NamedTuple):
    """Maps from an id to its node, and to its parent's id. The root has no entry in `parents`."""

    nodes: Overlay[Node]
    parents: Overlay[str]
    unsure: frozenset[str] | None = None
    """The only nodes that may break the grammar, if the loader vouches for the others."""


class Order(NamedTuple):
    """Where each element stands among one parent's children."""

    ordinals: dict[str, int]
    """For each element's id, how many elements come before it."""
    places: list[int]
    """For each element in order, its index in `children`, where runs count too."""

    @classmethod
    def of(cls, parent: Node) -> "Order":
        children = parent.children
        places = [place for place, child in enumerate(children) if child.id]
        return cls({children[place].id: count for count, place in enumerate(places)}, places)


def indexed(root: Node) -> Index:
    """Build the index of a tree, or refuse a tree that is past the limits."""
    nodes, level = {root.id: root}, [root]
    parents: dict[str, str] = {}
    for _ in range(limits.DEPTH):
        parents |= {child.id: node.id for node in level for child in node.children if child.id}
        level = [child for node in level for child in node.children if child.id]
        nodes |= {node.id: node for node in level}
        if not level or len(nodes) > limits.NODES:
            break
    if level or len(nodes) > limits.NODES:
        raise too_large(len(nodes))
    return Index(Overlay(nodes), Overlay(parents))


def too_large(count: int) -> DocumentError:
    """Make the error for a document with `count` nodes: too many, or else too deep."""
    if count > limits.NODES:
        return unreadable("too-many-nodes", f"A document may have {limits.NODES:,} nodes at most.")
    return unreadable("too-deep", f"A document may be {limits.DEPTH} levels deep at most.")
