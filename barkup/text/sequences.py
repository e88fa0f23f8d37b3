"""Finds what two lists have in common, in near-linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress, count, islice
from operator import attrgetter, is_not
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)
Gap = tuple[int, int, int, int]
"""Where a stretch starts and ends in the old list, and then in the new."""

_SMALL = 10_000
"""Up to this product of their lengths, two stretches are compared by difflib, which is slow."""
_MOST_ROUNDS = 24
"""How often a stretch is split at its anchors before it is simply cut in half."""


class ChangedStretch(NamedTuple):
    """The part of a list that changed: `old[start:old_end]` became `new[start:new_end]`."""

    start: int
    old_end: int
    new_end: int


def differing(old: Sequence[object], new: Sequence[object]) -> ChangedStretch:
    """Find what is left of two lists once the identical objects at both ends are set aside."""
    most = min(len(old), len(new))
    if old is new:
        return ChangedStretch(most, most, most)
    # `compress(count(), flags)` yields the index of each true flag, without a loop in Python.
    start = next(compress(count(), map(is_not, old, new)), most)
    from_end = map(is_not, islice(reversed(old), most - start), reversed(new))
    shared = next(compress(count(), from_end), most - start)
    return ChangedStretch(start, len(old) - shared, len(new) - shared)


def staying(old: Sequence[T], new: Sequence[T]) -> set[T]:
    """Give the largest set of items that are in the same order in both lists.

    No item may occur twice in a list.
    """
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


def matching(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pair equal items that keep their order, and give the old and new index of each pair."""
    pairs: list[tuple[int, int]] = []
    pending = [(0, (0, len(old), 0, len(new)))]
    while pending:
        rounds, (start, end, new_start, new_end) = pending.pop()
        while start < end and new_start < new_end and old[start] == new[new_start]:
            pairs.append((start, new_start))
            start, new_start = start + 1, new_start + 1
        while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
            end, new_end = end - 1, new_end - 1
            pairs.append((end, new_end))
        olds, news = old[start:end], new[new_start:new_end]
        if set(olds).isdisjoint(news):
            continue
        if len(olds) * len(news) <= _SMALL:
            pairs += [(start + a, new_start + b) for a, b in _longest_runs(olds, news)]
        elif rounds < _MOST_ROUNDS and (anchors := _anchors(olds, news)):
            pairs += [(start + a, new_start + b) for a, b in anchors]
            pending += [
                (rounds + 1, (start + a, start + b, new_start + c, new_start + d))
                for a, b, c, d in gaps(anchors, len(olds), len(news))
            ]
        else:
            middle, new_middle = (start + end) // 2, (new_start + new_end) // 2
            pending.append((rounds, (start, middle, new_start, new_middle)))
            pending.append((rounds, (middle, end, new_middle, new_end)))
    return sorted(pairs)


def gaps(pairs: Sequence[tuple[int, int]], length: int, new_length: int) -> Iterator[Gap]:
    """Give the stretches that lie between the pairs that `matching` found."""
    start = new_start = 0
    for end, new_end in (*pairs, (length, new_length)):
        if start < end or new_start < new_end:
            yield start, end, new_start, new_end
        start, new_start = end + 1, new_end + 1


class _Replacement(NamedTuple, Generic[T]):
    start: int
    end: int
    items: Sequence[T]


def merged(base: Sequence[T], ours: Sequence[T], theirs: Sequence[T]) -> list[T] | None:
    """Apply both sides' changes to `base`, or give None if two changes overlap or touch."""
    edits = sorted(
        (
            _Replacement(start, end, side[new_start:new_end])
            for side in (ours, theirs)
            for start, end, new_start, new_end in gaps(matching(base, side), len(base), len(side))
        ),
        key=attrgetter("start", "end"),
    )
    result: list[T] = []
    done = -1
    for start, end, items in edits:
        if start <= done:
            return None
        result += [*base[max(done, 0) : start], *items]
        done = end
    return [*result, *base[max(done, 0) :]]


def _longest_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    from difflib import SequenceMatcher

    for start, new_start, length in SequenceMatcher(None, old, new, False).get_matching_blocks():
        yield from ((start + step, new_start + step) for step in range(length))


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pair the items that occur once in each list and keep their order, as patience diff does.

    Where few items are unique, phrases of 4 and then 16 items are tried in their place.
    """
    best: list[tuple[int, int]] = []
    for length in (1, 4, 16):
        phrases, new_phrases = _phrases(old, length), _phrases(new, length)
        counts, new_counts = Counter(phrases), Counter(new_phrases)
        places, new_places = (
            {each: at for at, each in enumerate(side) if counts[each] == new_counts[each] == 1}
            for side in (phrases, new_phrases)
        )
        in_order = staying(list(places), list(new_places))
        best = max(best, sorted((places[each], new_places[each]) for each in in_order), key=len)
        if len(best) * 50 >= min(len(old), len(new)):
            break
    return best


def _phrases(items: Sequence[Hashable], length: int) -> list[tuple[Hashable, ...]]:
    """Give the phrase of `length` items that starts at each place."""
    return list(zip(*(items[skipped:] for skipped in range(length)), strict=False))
