"""Carries an edit of a file's text from the version that its author saw to the present one.

The patch is applied to the version that was seen, where its quotes were written. What it changed
there is then merged with what other people have changed since, and written as new quotes.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import WRITE_AGAIN, Issue, Rejection
from barkup.document.syntax import Span
from barkup.patch.operations.base import Operation
from barkup.patch.operations.replace import Replace
from barkup.patch.quoting.hunks import quotes_for
from barkup.patch.quoting.matching import Replacement
from barkup.patch.quoting.splicing import Splice, Stretches, differences, line_at
from barkup.text.sequences import gaps, matching
from barkup.text.words import tokens

_WHOLE_LINE = re.compile(r"\n[^\S\n]*+\S[^\n]*+\n")


def merged_operations(ours: Outcome, current: Document) -> list[Operation]:
    """Give the edits that make the same change in the current version, unless the changes meet."""
    base, edited, text = (
        each.format.file_text(each) for each in (ours.before, ours.after, current)
    )
    if ("\r\n" in base) != ("\r\n" in text):
        line_end = "\r\n" if "\r\n" in text else "\n"
        base, edited = (
            each.replace("\r\n", "\n").replace("\n", line_end) for each in (base, edited)
        )
    theirs = [_as_whole_lines(each, base, text) for each in _by_words(base, text)]
    in_base, in_current = (Stretches([getattr(n, side) for n in theirs]) for side in ("old", "new"))
    edits = []
    for change in _by_words(base, edited):
        start = in_base.carried(change.old.start, in_current)
        met = (theirs[number] for number in in_base.touching(change.old))
        if start is None or not all(_is_line_above(each, change, base, text) for each in met):
            line = line_at(base, change.old.start)
            message = f"Since the patch was written, someone has changed the text on line {line}."
            raise Rejection(
                [Issue("stale-patch", "node-changed", message, hint=WRITE_AGAIN, line=line)]
            )
        end = start + change.old.end - change.old.start
        edits.append(Replacement(start, end, edited[change.new.start : change.new.end]))
    return [Replace(fields) for fields in quotes_for(text, edits)]


def _as_whole_lines(change: Splice, old: str, new: str) -> Splice:
    """Move an insertion back to the start of its line, if it says the same there."""
    place = change.old.start
    before = old[old.rfind("\n", 0, place) + 1 : place]
    if change.old.end > place or not new.endswith(f"\n{before}", *change.new):
        return change
    back = len(before)
    return Splice(
        Span(place - back, place - back), Span(change.new.start - back, change.new.end - back)
    )


def _is_line_above(theirs: Splice, ours: Splice, base: str, text: str) -> bool:
    """Tell whether someone has only added whole lines, just before an edit's words."""
    place = theirs.old.start
    adds_lines = theirs.old.end == place and text.endswith("\n", *theirs.new)
    starts_line = base[place - 1 : place] in ("", "\n")
    if ours.new.start == ours.new.end and "\n" in base[slice(*ours.old)]:
        return False  # The new lines may be a comment on the ones that would go.
    return adds_lines and starts_line and place == ours.old.start < ours.old.end


def _passages(old: str, new: str) -> list[Splice]:
    """Find the stretches of lines that differ. A blank line is too common to tell them apart."""
    passages: list[Splice] = []
    for lines in differences(old, new):
        if passages and not _WHOLE_LINE.search(old, passages[-1].old.end, lines.old.start):
            earlier = passages.pop()
            lines = Splice(
                Span(earlier.old.start, lines.old.end), Span(earlier.new.start, lines.new.end)
            )
        passages.append(lines)
    return passages


def _by_words(old: str, new: str) -> Iterator[Splice]:
    """Find where two texts differ, word by word, so that two edits of one line can merge."""
    for lines in _passages(old, new):
        olds, news = (
            tokens(old[lines.old.start : lines.old.end]),
            tokens(new[lines.new.start : lines.new.end]),
        )
        old_starts = list(accumulate(map(len, olds), initial=lines.old.start))
        new_starts = list(accumulate(map(len, news), initial=lines.new.start))
        for start, end, new_start, new_end in gaps(matching(olds, news), len(olds), len(news)):
            yield Splice(
                Span(old_starts[start], old_starts[end]),
                Span(new_starts[new_start], new_starts[new_end]),
            )
