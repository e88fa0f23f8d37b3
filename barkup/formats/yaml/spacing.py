"""Mends what stands between the entries of a collection: line breaks, commas and comments.

Spacing belongs to a position, and a comment to the entry below it. A comment moves with its entry,
and is removed with it. One with a blank line below it is detached, and stays where it is.
"""

import re
from collections.abc import Sequence

from barkup.formats.yaml.reader import match_end
from barkup.formats.yaml.respelling import BRACKETS, if_comment, shifted_text, without_comma
from barkup.formats.yaml.spelling import TOP, EntryContext, EntrySpelling, Habits

_BREAKS = re.compile(r"\s*\n|")
_DETACHED = re.compile(r"(?s).*#[^\n]*\n(?:[ \t\r]*\n)*[ \t]*(?=\r?\n)|")
_ENDS_IN_COMMENT = re.compile(r"#[^\n]*\Z")
_BLANKS = re.compile(r"[ \t]+(?=\r?\n)")
_LAST_LINE = re.compile(r"\r?\n[ \t]*\Z")


class EntrySpacer:
    """Gives the entries of one edited collection their leads and commas."""

    def __init__(
        self, parent: EntrySpelling, olds: Sequence[EntrySpelling], habits: Habits, opened: bool
    ) -> None:
        """`olds` are the entries before the patch. `opened` means that the key or dash is new."""
        self._parent, self._olds, self._newline, self._opened = parent, olds, habits.newline, opened
        self._context = context = parent.inner or TOP
        within = max(context.indent, 0)
        if context.style == "flow":
            within += habits.step
        self._line = habits.newline + " " * within

    def mended(
        self, news: Sequence[EntrySpelling], places: Sequence[int | None]
    ) -> tuple[EntrySpelling, list[EntrySpelling]]:
        """Give the spellings of the collection and of its entries, with their spacing mended.

        `places` has each entry's old index, or None if the patch put it here.
        """
        mended, done = [], 0
        for at, (new, place) in enumerate(zip(news, places, strict=True)):
            lead = self._lead(new, at, place, done)
            if place is not None:
                if done < place and "#" in self._olds[place - 1].tail:
                    lead = self._without_run_on(lead)
                lead, done = self._after(self._left_behind(done, place), lead), place + 1
            mended.append(new if lead == new.lead else new._replace(lead=lead))
        parent, left = self._parent, self._left_behind(done, len(self._olds))
        if self._context.style == "flow":
            return self._in_flow(parent._replace(close=left + parent.close), mended)
        if self._context.style == "stream":
            mended[1:] = [each._replace(mark="---") for each in mended[1:]]
        elif not news and (self._olds or parent.mark):
            return self._emptied(left + parent.close), []
        return parent._replace(close=left + parent.close), mended

    def _lead(self, new: EntrySpelling, at: int, place: int | None, near: int) -> str:
        """Choose the lead of the entry at `at`. `near` is the index of an old entry close by."""
        style, olds = self._context.style, self._olds
        if style == "stream":
            kept = new.lead.strip()
            if place is not None and new.lead:
                return new.lead
            before = self._newline if at > 0 or new.mark else ""
            return before + kept + self._newline if kept else before
        stays = place is not None and olds[place].context.style == style and bool(new.lead)
        if stays and (place == 0) == (at == 0) and not (self._opened and at == 0):
            return new.lead
        usual = self._first() if at == 0 else self._later(near)
        lead = new.lead if place is not None else new.lead[match_end(_DETACHED, new.lead) :]
        if "#" not in lead:
            return usual
        breaks = usual[: match_end(_BREAKS, usual)] or self._newline
        comments = _LAST_LINE.sub("", lead[match_end(_BREAKS, lead) :])
        return breaks + comments + self._line_of(usual)

    def _first(self) -> str:
        """Give the usual lead of the collection's first entry."""
        parent, like = self._parent, self._like(0)
        if self._context.style == "flow":
            return like or ""
        follows_dash = parent.mark == "-" and not parent.props and not parent.gap
        if follows_dash and (self._opened or like is None):
            return " " * (self._context.indent - parent.context.indent - 1)
        return like if like and ("\n" in like or follows_dash) else self._line

    def _later(self, near: int) -> str:
        """Give the usual lead of an entry after the first, like that of the old entry at `near`."""
        if len(self._olds) > 1:
            like = self._like(max(1, min(near, len(self._olds) - 1)))
            if like is not None:
                return like
        if self._context.style == "block":
            return self._line
        return first if "\n" in (first := self._like(0) or "") else " "

    def _like(self, place: int) -> str | None:
        """Give the spacing before an old entry, without its comments."""
        if place >= len(self._olds) or self._olds[place].context.style != self._context.style:
            return None
        lead = _BLANKS.sub("", self._shifted(self._olds[place]))
        if "#" not in lead:
            return lead
        return (lead[: match_end(_BREAKS, lead)] or self._newline) + lead.rpartition("\n")[2]

    def _line_of(self, usual: str) -> str:
        return self._newline + usual.rpartition("\n")[2] if "\n" in usual else self._line

    def _shifted(self, old: EntrySpelling) -> str:
        return shifted_text(old.lead, self._context.indent - old.context.indent)

    def _left_behind(self, start: int, end: int) -> str:
        """Collect the comments that stay when the old entries from `start` to `end` have gone."""
        if self._context == TOP:
            return ""
        leads = map(self._shifted, self._olds[start:end])
        return "".join(lead[: match_end(_DETACHED, lead)] for lead in leads)

    def _without_run_on(self, lead: str) -> str:
        """Take from a lead the deeper lines that carry on the comment of the entry above it."""
        if self._context.style != "block":
            return lead
        return re.sub(rf"\A(?:\r?\n {{{self._context.indent + 1},}}#[^\r\n]*)+", "", lead)

    def with_opening_comment(
        self, documents: list[EntrySpelling], moved_to: int | None
    ) -> list[EntrySpelling]:
        """Keep the file's opening comment on top, when another document has become the first.

        `moved_to` is the index of the document that was the first, unless that has been removed.
        """
        old, newline = self._olds[0], self._newline
        is_bare_block = not old.mark and old.inner is not None and old.inner.style == "block"
        opening = old.gap + newline if is_bare_block else old.lead
        if "#" not in opening or "\n%" in opening:
            return documents
        first, *rest = documents
        if moved_to:
            moved = rest[moved_to - 1]
            rest[moved_to - 1] = (
                moved._replace(gap="") if is_bare_block else moved._replace(lead=newline)
            )
        return [first._replace(lead=opening + first.lead.lstrip(), mark="---"), *rest]

    def _after(self, text: str, following: str) -> str:
        return text + self._on_new_line(text, following)

    def _on_new_line(self, text: str, following: str) -> str:
        """Start `following` on a new line if `text` ends in a comment, which would swallow it."""
        starts_a_line = following.lstrip(" \t\r").startswith("\n")
        if not starts_a_line and _ENDS_IN_COMMENT.search(text):
            return self._line + following.lstrip(" ")
        return following

    def _in_flow(
        self, parent: EntrySpelling, news: list[EntrySpelling]
    ) -> tuple[EntrySpelling, list[EntrySpelling]]:
        """Put commas between the entries. The last gets one only if the old last entry had one."""
        last = self._olds[-1] if self._olds else None
        trails = last is not None and without_comma(last.tail) != last.tail
        before = parent.body
        for at, new in enumerate(news):
            bare = without_comma(new.tail)
            if at == len(news) - 1 and not trails:
                tail = bare
            else:
                tail = new.tail if bare != new.tail else f",{bare}"
            news[at] = new._replace(lead=self._on_new_line(before, new.lead), tail=tail)
            before = tail
        if not parent.body:
            return parent, news
        close = parent.close[:-1] if news or "#" in parent.close else ""
        close = self._on_new_line(before, close + self._on_new_line(close, parent.close[-1:]))
        return parent._replace(close=close), news

    def _emptied(self, comments: str) -> EntrySpelling:
        """Write a block that has lost all of its entries as `{}` or `[]`, with its comments."""
        parent = self._parent
        opening, closing = BRACKETS[parent.type]
        gap, tail = " ", if_comment(parent.gap) + comments + parent.tail
        if parent.context.style == "stream" and ("#" in parent.gap or not parent.mark):
            gap, tail = parent.gap + self._newline, comments + parent.tail
        inner = EntryContext("flow", self._context.keyed, parent.context.indent)
        return parent._replace(gap=gap, body=opening, close=closing, tail=tail, inner=inner)
