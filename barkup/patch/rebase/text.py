"""Carries an edit of a file's text from the version that its author saw to the present one.

The patch is applied to the version that was seen, where its quotes were written. What it changed
there is then merged with what other people have changed since, and written as new quotes.
"""

from collections.abc import Iterator
from itertools import accumulate

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue, Rejection
from barkup.document.syntax import Span
from barkup.patch.operations.base import Operation
from barkup.patch.operations.replace import Replace
from barkup.patch.quoting.hunks import quotes_for
from barkup.patch.quoting.matching import Replacement
from barkup.patch.quoting.splicing import Splice, Stretches, differences, line_at
from barkup.text.sequences import gaps, matching
from barkup.text.words import tokens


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
    theirs = list(_by_words(base, text))
    in_base, in_current = (Stretches([getattr(n, side) for n in theirs]) for side in ("old", "new"))
    edits = []
    for change in _by_words(base, edited):
        start = in_base.carried(change.old.start, in_current)
        if start is None or in_base.touching(change.old):
            line = line_at(base, change.old.start)
            message = f"Since the patch was written, someone has changed the text on line {line}."
            hint = "Look at the current document and write the patch again."
            raise Rejection([Issue("stale-patch", "node-changed", message, hint=hint, line=line)])
        end = start + change.old.end - change.old.start
        edits.append(Replacement(start, end, edited[change.new.start : change.new.end]))
    return [Replace(fields) for fields in quotes_for(text, edits)]


def _by_words(old: str, new: str) -> Iterator[Splice]:
    """Find where two texts differ, word by word, so that two edits of one line can merge."""
    for lines in differences(old, new):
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
