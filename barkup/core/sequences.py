"""Which items of a reordered list can stay where they are."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def staying(old: Sequence[T], new: Sequence[T]) -> set[T]:
    """The most items that are in the same order in both lists. No item may occur twice."""
    places = {item: place for place, item in enumerate(old)}
    common = [item for item in new if item in places]
    # Patience sorting: tails[n] is the lowest old place at which an increasing run of n + 1 ends.
    tails: list[int] = []
    previous: dict[int, int] = {}
    for item in common:
        place = places[item]
        length = bisect_left(tails, place)
        previous[place] = tails[length - 1] if length else -1
        tails[length : length + 1] = [place]
    kept, place = set(), tails[-1] if tails else -1
    while place >= 0:
        kept.add(old[place])
        place = previous[place]
    return kept
