"""A text under a series of replacements, and which of its stretches they have changed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from barkup.document.syntax import Span
from barkup.patch.quoting.matching import Replacement
from barkup.text.sequences import gaps, matching
from barkup.text.wording import shared_start

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Splice(NamedTuple):
    """A stretch of an old text, and the stretch that takes its place in the new text."""

    old: Span
    new: Span
    op_indices: frozenset[int] = frozenset()
    """The indexes of the operations that made the splice."""


class EditedText:
    """A text that is edited in several steps, each of which sees what the earlier ones left.

    It is kept as a row of pieces, each with its old and its new length. A piece that no operation
    has quoted is the same in both texts.
    """

    def __init__(self, original: str) -> None:
        self.original = self.text = original
        self._old_lengths, self._new_lengths = [len(original)], [len(original)]
        self._op_indices: list[frozenset[int]] = [frozenset()]

    def apply(self, replacements: Sequence[Replacement], op_index: int) -> None:
        """Make one operation's replacements, which are in order and do not overlap."""
        starts, limit = [0, *accumulate(self._new_lengths)], len(self._new_lengths)
        # From the last to the first, so that the places of those still to come stay true.
        for start, end, text in reversed(replacements):
            first = bisect_right(starts, start, 0, limit) - 1
            last = bisect_left(starts, end, first + 1, limit) - 1
            head = 0 if self._op_indices[first] else start - starts[first]
            tail = 0 if self._op_indices[last] else starts[last] + self._new_lengths[last] - end
            covered = slice(first, last + 1)
            old = sum(self._old_lengths[covered]) - head - tail
            new = sum(self._new_lengths[covered]) - head - tail + len(text) - (end - start)
            authors = frozenset({op_index}.union(*self._op_indices[covered]))
            self._old_lengths[covered] = head, old, tail
            self._new_lengths[covered] = head, new, tail
            self._op_indices[covered] = frozenset(), authors, frozenset()
            # An earlier replacement may fall in the piece that this one has just become part of.
            limit = first + 2
            starts[first + 1] = starts[first] + head
        self.text = spliced(self.text, replacements)

    def quoted(self) -> list[Splice]:
        """List the stretches that operations have quoted, joining any that overlap."""
        splices, old, new = [], 0, 0
        pieces = zip(self._old_lengths, self._new_lengths, self._op_indices, strict=True)
        for old_length, new_length, authors in pieces:
            if authors:
                splices.append(
                    Splice(Span(old, old + old_length), Span(new, new + new_length), authors)
                )
            old, new = old + old_length, new + new_length
        return splices

    def present(self, span: Span) -> Span:
        """Give the stretch of the present text that a stretch of the original has become."""
        quoted = self.quoted()
        start, end = span
        for old, new, _ in quoted:
            if old.start < span.start or old.end <= span.start:
                start = new.end + span.start - old.end if old.end <= span.start else new.start
            if old.start < span.end:
                end = new.end + max(0, span.end - old.end)
        return Span(start, end)

    def original_place(self, place: int) -> int:
        """Give the place in the original text that a place in the present text comes from."""
        starts = [0, *accumulate(self._new_lengths)]
        piece = bisect_right(starts, place, 0, len(self._new_lengths)) - 1
        offset = min(place - starts[piece], self._old_lengths[piece])
        return sum(self._old_lengths[:piece]) + offset

    def original_line(self, place: int) -> int:
        return line_at(self.original, self.original_place(place))


def line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def spliced(text: str, replacements: Sequence[Replacement]) -> str:
    parts, done = [], 0
    for start, end, new in replacements:
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def differences(old_text: str, new_text: str, within: Splice | None = None) -> Iterator[Splice]:
    """Find the stretches in which two texts differ: line by line, and then trimmed to words."""
    old, new, authors = within or Splice(Span(0, len(old_text)), Span(0, len(new_text)))
    olds, news = _LINE.findall(old_text, *old), _LINE.findall(new_text, *new)
    old_starts = list(accumulate(map(len, olds), initial=old.start))
    new_starts = list(accumulate(map(len, news), initial=new.start))
    # The last line of a quote has no line end, and is still the same line when more follow it.
    keys = ([line.rstrip("\r\n") for line in lines] for lines in (olds, news))
    pairs = matching(*keys)
    stretches = [(a, a + 1, b, b + 1) for a, b in pairs if olds[a] != news[b]]
    for start, end, new_start, new_end in gaps(pairs, len(olds), len(news)):
        if end - start == new_end - new_start:
            lines = zip(range(start, end), range(new_start, new_end), strict=True)
            stretches += [(a, a + 1, b, b + 1) for a, b in lines]
        else:
            stretches.append((start, end, new_start, new_end))
    for start, end, new_start, new_end in sorted(stretches):
        old = Span(old_starts[start], old_starts[end])
        new = Span(new_starts[new_start], new_starts[new_end])
        head, tail = _shared_words(old_text[old.start : old.end], new_text[new.start : new.end])
        yield Splice(
            Span(old.start + head, old.end - tail), Span(new.start + head, new.end - tail), authors
        )


def _shared_words(old: str, new: str) -> tuple[int, int]:
    """Measure the whole words and signs that two texts share at their start, and at their end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: str, new: str) -> int:
    length = shared_start(old, new)
    if old[length : length + 1].isalnum() or new[length : length + 1].isalnum():
        while length and old[length - 1].isalnum():
            length -= 1
    return length


class Stretches:
    """Stretches of one text, in order, which can be asked about by bisection."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self._starts, self._ends = [each.start for each in spans], [each.end for each in spans]

    def touching(self, span: Span) -> range:
        """Give the numbers of the stretches that overlap a span, or that lie right beside it."""
        return range(bisect_left(self._ends, span.start), bisect_right(self._starts, span.end))

    def overlapping(self, span: Span) -> range:
        return range(bisect_right(self._ends, span.start), bisect_left(self._starts, span.end))

    def holds(self, place: int) -> bool:
        """Tell whether the character at a place lies in one of the stretches."""
        number = bisect_right(self._ends, place)
        return number < len(self.spans) and self._starts[number] <= place

    def carried(self, place: int, other: "Stretches") -> int | None:
        """Give a character's place in the other text, or None if it lies in a changed stretch."""
        if self.holds(place):
            return None
        number = bisect_right(self._ends, place)
        return place + other._ends[number - 1] - self._ends[number - 1] if number else place
