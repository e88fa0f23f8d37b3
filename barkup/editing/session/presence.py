"""Tells from three texts whether an edit is already in a document.

A session remembers what it has accepted, but another process may have only the file. The three
texts are the one that the model saw, that text with the edit, and the present one. The edit is in
the present text if its new words are, and if going there by way of the edit takes no more changes
than going there directly.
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
    """The lines or words that go, and those that come, at one place."""

    old: Span
    new: Span
    size: int


class _Pieces(NamedTuple):
    """The lines or the words of a text, in a stretch that begins at `start`."""

    text: str
    spans: Sequence[Span]
    start: int

    def texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def covering(self, first: int, stop: int) -> Span:
        if first < stop:
            return Span(self.spans[first].start, self.spans[stop - 1].end)
        place = self.spans[first - 1].end if first else self.start
        return Span(place, place)


class Presence:
    """The text that an edit was written for, and the text as it is now."""

    def __init__(self, seen: str, present: str) -> None:
        self._seen, self._present = seen, present
        self._lines_gone = _lines_gone(seen, present)
        self._since = _Comparison(seen, present)
        self._changed_lines: set[int] = set()
        line, done = 1, 0
        for start, end in (each.old for each in self._since.words):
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
        own, rest = _Comparison(self._seen, edited), _Comparison(edited, self._present)
        # By words, an edit is still found once someone has typed in its line. By lines, it is
        # still found where it shares words with a line that has gone from beside it.
        by_words = _size(own.words) + _size(rest.words) <= _size(self._since.words)
        by_lines = _size(own.lines) + _size(rest.lines) <= _size(self._since.lines)
        spoils = (_spoils(later.old, n.new, edited) for n in own.words for later in rest.words)
        return bool(own.words) and (by_words or by_lines) and not any(spoils)


class _Comparison:
    """The changes between two texts, by lines and by words. White space does not count."""

    def __init__(self, old: str, new: str) -> None:
        olds, news = ([Span(*n.span()) for n in _LINE.finditer(each)] for each in (old, new))
        self.lines = list(_unmatched(_Pieces(old, olds, 0), _Pieces(new, news, 0)))
        self.words = [
            change
            for lines in self.lines
            for change in _unmatched(_words(old, lines.old), _words(new, lines.new))
        ]


def _size(changes: Sequence[_Change]) -> int:
    return sum(each.size for each in changes)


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


def _unmatched(old: _Pieces, new: _Pieces) -> Iterator[_Change]:
    """Yield the runs of pieces that only one of two texts has."""
    pairs = matching(old.texts(), new.texts())
    for start, end, new_start, new_end in gaps(pairs, len(old.spans), len(new.spans)):
        size = end - start + new_end - new_start
        yield _Change(old.covering(start, end), new.covering(new_start, new_end), size)


def _words(text: str, within: Span) -> _Pieces:
    """Find the words and signs in a stretch. A tag is one sign."""
    parts = _TAG.split(text[within.start : within.end])
    words = [word for part in parts for word in ([part] if _TAG.fullmatch(part) else tokens(part))]
    starts = accumulate(map(len, words), initial=within.start)
    pairs = zip(words, starts, strict=False)
    spans = [Span(start, start + len(word)) for word, start in pairs if not word.isspace()]
    return _Pieces(text, spans, within.start)
