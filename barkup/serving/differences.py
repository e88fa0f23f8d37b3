"""Tells an agent what its edit did, as a short diff of the text that it quotes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barkup.document.effects import Moved, Outcome
from barkup.document.syntax import Span
from barkup.patch.quoting.splicing import differences
from barkup.patch.quoting.view import Quotable
from barkup.serving.pages import Lines
from barkup.text.sequences import gaps, matching
from barkup.text.wording import clip, listing, plural

_MOST_LINES, _MOST_ALIKE, _MOST_HUNKS, _MOST_NUMBERS = 6, 3, 20, 4
_LONGEST_LINE, _AROUND = 120, 30


class _Line(NamedTuple):
    number: int
    text: str


class _Hunk(NamedTuple):
    old: Sequence[_Line]
    new: Sequence[_Line]

    @property
    def number(self) -> int:
        return (self.new or self.old)[0].number


class ShortDiff:
    """Writes the diffs of one edit. A change that recurs, in any of its files, is only counted."""

    def __init__(self) -> None:
        self._shown: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For each change of words, the different lines in which it has been shown."""
        self._room = _MOST_HUNKS

    def rows(self, outcome: Outcome, before: Quotable, after: Quotable) -> list[str]:
        """Describe one file's edit. Lines that go have their old numbers, and new ones theirs."""
        old, new = Lines(before.text), Lines(after.text)
        moves = list(_moves(outcome, before, after))
        rows = [_moved(old, new, *each) for each in moves[:_MOST_LINES]]
        if len(moves) > _MOST_LINES:
            rows.append(f"[… and {plural(len(moves) - _MOST_LINES, 'more move')}]")
        # Blank lines would pair up by chance, so they count only if nothing else has changed.
        olds, news = (_numbered(each, blank=False) for each in (old, new))
        hunks: list[_Hunk] = []
        for was, now in moves:
            gone, olds = _parted(olds, old.numbers(was))
            come, news = _parted(news, new.numbers(now))
            hunks += _hunks(gone, come)
        hunks += _hunks(olds, news)
        if not hunks and not moves:
            hunks += _hunks(_numbered(old, blank=True), _numbered(new, blank=True))
        return rows + self._written(sorted(hunks, key=lambda each: each.number))

    def _written(self, hunks: Sequence[_Hunk]) -> list[str]:
        rows: list[str] = []
        repeats, others = [], []
        for hunk in hunks:
            old, new = ("\n".join(line.text for line in side) for side in hunk)
            change = _changed_words(old, new) if len(hunk.old) == len(hunk.new) == 1 else (old, new)
            alike = self._shown[change]
            if old.strip() in alike or len(alike) == _MOST_ALIKE:
                repeats.append(hunk.number)
            elif self._room:
                alike.add(old.strip())
                self._room -= 1
                rows += _hunk_rows(hunk)
            else:
                others.append(hunk.number)
        for lead, numbers in (("The same on", repeats), ("Other changes on", others)):
            if numbers:
                noun = "lines" if len(numbers) > 1 else "line"
                rows.append(f"{lead} {noun} {listing(map(str, numbers), 'and', _MOST_NUMBERS)}.")
        return rows


def _moves(outcome: Outcome, before: Quotable, after: Quotable) -> Iterator[tuple[Span, Span]]:
    """Yield where each run of moved nodes was, and where it is."""
    ids = {each.node_id for each in outcome.effects if isinstance(each, Moved)}
    kept = ids & before.spans.keys() & after.spans.keys()
    run: tuple[Span, Span] | None = None
    for was, now in sorted((before.spans[each], after.spans[each]) for each in kept):
        if run is None:
            run = was, now
            continue
        run_was, run_now = run
        if was.end <= run_was.end:
            continue
        between = before.text[run_was.end : was.start], after.text[run_now.end : now.start]
        if run_now.end <= now.start and len({each.strip() for each in between}) == 1:
            run = Span(run_was.start, was.end), Span(run_now.start, now.end)
        else:
            yield run
            run = was, now
    if run:
        yield run


def _moved(old: Lines, new: Lines, was: Span, now: Span) -> str:
    first = new.text[now.start : now.end].partition("\n")[0].strip()
    return f"Moved {_range(old.numbers(was))} to {_range(new.numbers(now))}: {clip(first)}"


def _range(numbers: Sequence[int]) -> str:
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])


def _numbered(lines: Lines, *, blank: bool) -> list[_Line]:
    texts = (lines.words(lines.span(number)) for number in range(1, len(lines) + 1))
    return [_Line(number, text) for number, text in enumerate(texts, 1) if blank or text.strip()]


def _parted(lines: list[_Line], numbers: range) -> tuple[list[_Line], list[_Line]]:
    """Split some lines into those with these numbers, and the rest."""
    start, end = (bisect_left(lines, (each,)) for each in (numbers.start, numbers.stop))
    return lines[start:end], lines[:start] + lines[end:]


def _hunks(olds: Sequence[_Line], news: Sequence[_Line]) -> Iterator[_Hunk]:
    pairs = matching([each.text for each in olds], [each.text for each in news])
    for start, end, new_start, new_end in gaps(pairs, len(olds), len(news)):
        gone, come = olds[start:end], news[new_start:new_end]
        if len(gone) == len(come):
            yield from (_Hunk([old], [new]) for old, new in zip(gone, come, strict=True))
        else:
            yield _Hunk(gone, come)


def _changed_words(old: str, new: str) -> tuple[str, str]:
    was, now = _changed_spans(old, new)
    return old[was.start : was.end], new[now.start : now.end]


def _changed_spans(old: str, new: str) -> tuple[Span, Span]:
    splice = next(differences(old, new), None)
    return (splice.old, splice.new) if splice else (Span(0, 0), Span(0, 0))


def _hunk_rows(hunk: _Hunk) -> Iterator[str]:
    if len(hunk.old) == len(hunk.new) == 1:
        (old,), (new,) = hunk
        was, now = _changed_spans(old.text, new.text)
        yield f"-{old.number}\t{_near(old.text, was)}"
        yield f"+{new.number}\t{_near(new.text, now)}"
        return
    for sign, lines in (("-", hunk.old), ("+", hunk.new)):
        if len(lines) > _MOST_LINES:
            first, last = (clip(each.text.strip()) for each in (lines[0], lines[-1]))
            yield f"{sign}{_range([each.number for each in lines])}\t{first} […] {last}"
        else:
            yield from (f"{sign}{each.number}\t{clip(each.text, _LONGEST_LINE)}" for each in lines)


def _near(line: str, changed: Span) -> str:
    """Cut a long line down to what has changed in it, with a little on each side."""
    if len(line) <= _LONGEST_LINE:
        return line
    start, end = max(0, changed.start - _AROUND), changed.end + _AROUND
    words = ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
    return clip(words, 2 * _LONGEST_LINE)
