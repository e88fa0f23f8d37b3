"""Seeded random choices, so that a seed always gives the same tasks."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """A source of random choices that gives the same results in every version of Python.

    It uses only `Random.random`, the one method whose results Python promises to keep.
    """

    def __init__(self, *seed: object) -> None:
        self._next = Random("/".join(map(str, seed)).encode(errors="replace")).random

    def chance(self, probability: float) -> bool:
        return self._next() < probability

    def between(self, low: int, high: int) -> int:
        """Draw a whole number from `low` to `high`, both included."""
        return low + int(self._next() * 2**53) * (high - low + 1) // 2**53

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda item: self._next())
