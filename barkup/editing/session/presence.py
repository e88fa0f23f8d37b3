"""Tells from three texts whether an edit is already in a document.

A session remembers what it has accepted, but another process may have only the file. The edit is
there if its new words are, and if the shortest way from the old text to the present leads by it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from barkup.document.syntax import Span
from barkup.text.sequences import gaps, matching
from barkup.text.words import tokens

_LINE = re.compile(r"\S[^\r\n]*")
_TAG = re.compile(r"(</?\w[^<>]*>)")
_NEARBY_LINES = 2


class _Change(NamedTuple):
    """The words and signs that go, and those that come, at one place."""

    old: Span
    new: Span
    size: int


class Presence:
    """The text that an edit was written for, and the text as it is now."""

    def __init__(self, seen: str, present: str) -> None:
        self._seen, self._present = seen, present
        self._lines_gone = _lines_gone(seen, present)
        changes = list(_changes(seen, present))
        self._distance = sum(each.size for each in changes)
        self._changed_lines: set[int] = set()
        line, done = 1, 0
        for start, end in (each.old for each in changes):
            line, done = line + seen.count("\n", done, start), start
            last = line + seen.count("\n", start, end)
            self._changed_lines.update(range(line - _NEARBY_LINES, last + _NEARBY_LINES + 1))

    def differs_near(self, lines: range) -> bool:
        """Tell whether anything has changed at some lines. If not, no edit of them is there."""
        return not self._changed_lines.isdisjoint(lines)

    def holds(self, edited: str) -> bool:
        """Tell whether the present text has all of the edit that gives `edited`."""
        # A line that has only moved is not one that the edit has taken away.
        if not _lines_gone(self._seen, edited) <= self._lines_gone:
            return False
        own, rest = list(_changes(self._seen, edited)), list(_changes(edited, self._present))
        if not own or sum(each.size for each in (*own, *rest)) > self._distance:
            return False
        return not any(_spoils(later.old, each.new, edited) for each in own for later in rest)


def _lines_gone(old: str, new: str) -> Counter[str]:
    """Count the lines with words that an old text has more often than a new one."""
    gone = Counter(_LINE.findall(old)) - Counter(_LINE.findall(new))
    return Counter({line: count for line, count in gone.items() if _has_words(line)})


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, _TAG.sub("", text)))


def _spoils(lost: Span, written: Span, text: str) -> bool:
    """Tell whether a stretch that is gone had new words in it, or all that was around a cut."""
    if written.start == written.end:
        return lost.start < written.start < lost.end
    return _has_words(text[max(lost.start, written.start) : min(lost.end, written.end)])


def _changes(old: str, new: str) -> Iterator[_Change]:
    """Compare two texts line by line, and then word by word. White space does not count."""
    old_lines, new_lines = ([Span(*n.span()) for n in _LINE.finditer(each)] for each in (old, new))
    for lines in _unmatched(old, old_lines, Span(0, 0), new, new_lines, Span(0, 0)):
        olds, news = _words(old, lines.old), _words(new, lines.new)
        yield from _unmatched(old, olds, lines.old, new, news, lines.new)


def _unmatched(
    old: str, olds: Sequence[Span], old_whole: Span, new: str, news: Sequence[Span], new_whole: Span
) -> Iterator[_Change]:
    """Yield the runs of pieces, such as lines or words, that only one of two texts has."""
    pairs = matching([old[a:b] for a, b in olds], [new[a:b] for a, b in news])
    for start, end, new_start, new_end in gaps(pairs, len(olds), len(news)):
        yield _Change(
            _covering(olds, range(start, end), old_whole),
            _covering(news, range(new_start, new_end), new_whole),
            end - start + new_end - new_start,
        )


def _covering(pieces: Sequence[Span], places: range, whole: Span) -> Span:
    if places:
        return Span(pieces[places.start].start, pieces[places[-1]].end)
    place = pieces[places.start - 1].end if places.start else whole.start
    return Span(place, place)


def _words(text: str, within: Span) -> list[Span]:
    """Find the words and signs in a stretch. A tag is one sign."""
    parts = _TAG.split(text[within.start : within.end])
    words = [word for part in parts for word in ([part] if _TAG.fullmatch(part) else tokens(part))]
    starts = accumulate(map(len, words), initial=within.start)
    pairs = zip(words, starts, strict=False)
    return [Span(start, start + len(word)) for word, start in pairs if not word.isspace()]
