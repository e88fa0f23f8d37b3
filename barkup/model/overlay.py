"""An immutable map whose next version costs little: a shared dict under a small copied one."""

from collections.abc import Iterable, Iterator, Mapping
from math import isqrt
from typing import Generic, TypeVar

V = TypeVar("V")


class Overlay(Generic[V]):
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
        """A version with these entries set. None deletes one."""
        if not changes:
            return self
        base, top, size = self._base, self._top, self.size
        for key, value in changes.items():
            size += (value is not None) - (top[key] is not None if key in top else key in base)
        successor = Overlay(base)
        successor._top, successor.size = top.copy(), size
        successor._top.update(changes)
        # Near the square root, copying the top for each version costs what folding it does.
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
