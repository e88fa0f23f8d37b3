"""One file that an agent works on: a session, kept in step with the disk."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.html_names import shown_as_html
from barkup.document.issues import Issue, Refusal
from barkup.document.syntax import Span
from barkup.editing import gate
from barkup.editing.prompts.guide import grammar_lines, operations_guide
from barkup.editing.session.agent import AgentSession, PlacedNames
from barkup.editing.settings import BUDGET
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.broken import BrokenText
from barkup.formats.files import read_bytes
from barkup.formats.registry import dump_bytes, dumps
from barkup.patch.diff import diff
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.targets import Place, is_target, places
from barkup.patch.policy import Policy
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.result import Result
from barkup.patch.tracking.view import readable
from barkup.serving.differences import ShortDiff
from barkup.serving.pages import Landmarks, Lines, page
from barkup.serving.policies import for_file
from barkup.text.wording import clip, quote

_PARTIAL = 'This is part of the file. To read more, give ids as "focus", or use find.'
_HOW_TO_SEE = 'View it first, with "{}" as the focus, or quote it in a replace.'
_AS_HTML = "This {} file is shown as HTML. Quote what is shown, and write new content likewise."
_RESTORING = Policy(allow_scripts=True, tolerate_existing=True)
_AROUND_FOCUS, _LONGEST_ROW, _MOST_ROWS = 200, 160, 60
_UNNAMED = re.compile(rf' \(id "{HANDLE.pattern}"\)$', re.MULTILINE)

Reader = Callable[[bytes, Path], Document]


class Revision(NamedTuple):
    """One file's part in an edit, with all that is needed to take it back."""

    name: str
    before: bytes
    after: bytes
    names: PlacedNames


class Attempt(NamedTuple):
    """An agent's patch, judged for one file."""

    result: Result
    operations: Sequence[Operation]
    unmatched: Collection[int] = ()
    """The indices of the operations with `all` that were left out, for want of a match."""
    is_merged: bool = False


class OpenFile:
    def __init__(self, path: Path, name: str, read: Reader, issued: set[str]) -> None:
        self.path, self.name, self._read = path, name, read
        self.data = read_bytes(path)
        """The bytes that the session's document has."""
        self.session = AgentSession(read(self.data, path), _HOW_TO_SEE, issued)
        self._by_id = not self.session.document.format.has_text
        """Whether the agent works by ids, as it does in an app's own tree."""
        self._told: set[str] = set()
        self._lines: tuple[Document, Lines, Landmarks] | None = None

    def catch_up(self) -> bool:
        """Take in what someone else has saved, and tell whether there was anything."""
        data = read_bytes(self.path)
        if data == self.data:
            return False
        self.session.update(self._read(data, self.path), by_others=True)
        self.data = data
        return True

    # Showing.

    @property
    def lines(self) -> Lines:
        return self._laid_out()[0]

    def view(self, focus: Sequence[str], lines: str | None, ids: bool | None) -> str:
        if lines is not None and (focus or ids):
            raise BarkupError("Give lines without focus and without ids.")
        session = self.session
        found = [place for name in focus for place in self._places(name)]
        self._by_id = not (session.document.format.has_text or lines) if ids is None else ids
        if self._by_id:
            context = session.context()
            view = context.view(focus=[node.id for each in found for node in each.nodes])
            notes = self.introduction() if context.is_whole else [_PARTIAL, *self.introduction()]
            return "\n\n".join([view.rstrip("\n"), *notes])
        text, landmarks = self._laid_out()
        if lines is not None:
            shown = page(text, [text.named(lines)])
        elif found:
            shown = page(text, self._stretches(found))
        else:
            shown = landmarks.opening()
        session.add_shown(shown.shown)
        return "\n\n".join([shown.text if text.text else "[Empty.]", *self.introduction()])

    def where(self, place: int) -> str:
        """Say where a place in the text is, in words that an operation takes as its id."""
        landmarks = self._laid_out()[1]
        if not self._by_id:
            return landmarks.target_at(place)
        node = landmarks.holder(place)
        return f"id={self.session.ids.name(node.id)} ({self.session.document.path(node.id)})"

    def introduction(self) -> list[str]:
        """Say, once, what a tool's description cannot know of this file."""
        document, notes = self.session.document, []
        format = document.format
        if isinstance(format, BrokenText):
            notes.append(format.guide)
        elif self._by_id:
            notes.append(f"Operations for this file:\n{operations_guide(document)}")
            if types := "\n".join(grammar_lines(document.grammar, True)):
                notes.append(f"Node types:\n{clip(types, BUDGET // 2)}")
        elif not format.is_edited_as_text:
            notes.append(f"{_AS_HTML.format(format.name)} {shown_as_html(format).guide}".strip())
        fresh = [each for each in notes if each not in self._told]
        self._told.update(fresh)
        return fresh

    def _laid_out(self) -> tuple[Lines, Landmarks]:
        document = self.session.document
        if self._lines is None or self._lines[0] is not document:
            lines = Lines(self.session.quotable.text)
            self._lines = document, lines, Landmarks(document, self.session.quotable, lines)
        _, lines, landmarks = self._lines
        return lines, landmarks

    def _places(self, name: str) -> list[Place]:
        ids, draft = self.session.ids, Draft(self.session.document)
        if ids.is_gone(name) or not (is_target(name, draft) or ids.node_id(name) in draft):
            hint = "A focus is an id, section=Title, path=/a/b or text=Some words."
            raise BarkupError(f"No node has the id {quote(name)}. {hint}")
        try:
            return places(ids.node_id(name), draft)
        except Refusal as refusal:
            raise BarkupError(f"{refusal.issue.message} {refusal.issue.hint or ''}") from None

    def _stretches(self, found: Sequence[Place]) -> list[Span]:
        spans, stretches = self.session.quotable.spans, list[Span]()
        whole = (Span(spans[n.nodes[0].id].start, spans[n.nodes[-1].id].end) for n in found)
        for start, end in sorted(self.lines.around(each, _AROUND_FOCUS) for each in whole):
            start = max(start, stretches[-1].end) if stretches else start
            if start < end:
                stretches.append(Span(start, end))
        return stretches

    # Editing.

    def attempt(self, reply: str, policy: Policy, *, skips: bool) -> Attempt:
        """Judge a patch, which was written for what the agent last saw.

        With `skips`, an operation that has `all` and no match is left out.
        """
        session, known = self.session, self.session.ids
        attempt = self._judged(reply, policy, skips)
        if not self.catch_up():
            return attempt
        result, now = attempt.result, session.document
        fits_only_now = attempt.unmatched or any(n.reason == "no-match" for n in result.issues)
        means_every = all(each.json.get("all") for each in attempt.operations)
        if fits_only_now or means_every or known.document.format.name != now.format.name:
            return self._judged(reply, policy, skips)._replace(is_merged=True)
        if result.ok:
            guards = for_file(policy, now)
            base = known.document
            result = gate.judge_operations(now, result.operations, policy=guards, base=base)
            result = replace(result, issues=tuple(map(known.issue, result.issues)))
            attempt = attempt._replace(result=self._in_short_ids(result, attempt.unmatched))
        return attempt._replace(is_merged=True)

    def _judged(self, reply: str, policy: Policy, skips: bool) -> Attempt:
        session = self.session
        verdict = gate.read(session.document, reply, ids=session.ids)
        if verdict.result.issues:
            return Attempt(verdict.result, ())
        operations, unmatched = verdict.operations, set[int]()
        try:
            guards, obstacle = for_file(policy, session.document), None
        except BarkupError as error:
            # A file that the policy puts out of bounds is still skipped if it has no match.
            guards, obstacle = Policy(), error
        while True:
            left = [each for index, each in enumerate(operations) if index not in unmatched]
            if unmatched and not left:
                return Attempt(Result.joined(session.document, ()), operations, unmatched)
            result = self._in_short_ids(session.consider(left, guards), unmatched)
            absent = {
                each.op_index
                for each in result.issues
                if each.reason == "no-match"
                and each.op_index is not None
                and operations[each.op_index].json.get("all")
            }
            if skips and absent:
                unmatched |= absent
            elif obstacle:
                raise obstacle
            else:
                return Attempt(result, operations, unmatched)

    def _in_short_ids(self, result: Result, left_out: Collection[int]) -> Result:
        """Give a result's issues the ids and the numbers of operations that the agent knows."""

        def known(issue: Issue) -> Issue:
            index = issue.caused_by if issue.op_index is None else issue.op_index
            for each in sorted(left_out):
                if index is not None and each <= index:
                    index += 1
            return replace(self.session.ids.issue(issue), op_index=index)

        return replace(result, issues=tuple(map(known, result.issues)))

    def told(self, result: Result, ids: ShortIds, short_diff: ShortDiff) -> list[str]:
        """Say what an accepted patch does to the file. A node that `ids` lack goes unnamed."""
        assert result.outcome is not None, "A rejected patch does nothing."
        before, after = self.session.quotable, readable(result.document)
        if self._by_id or before.text == after.text:
            described = _UNNAMED.sub("", ids.text(result.describe())).splitlines()
            rows = [clip(each, _LONGEST_ROW) for each in described[:_MOST_ROWS]]
            if len(described) > _MOST_ROWS:
                rows.append(f"[… and {len(described) - _MOST_ROWS:,} more lines]")
        else:
            rows = short_diff.rows(result.outcome, before, after)
        warnings = (f"Warning: {n.message} {n.hint or ''}".rstrip() for n in result.warnings)
        notes = (f"Note: {each}" for each in result.notes)
        return [*rows, *map(ids.text, (*warnings, *notes))]

    def revision(self, result: Result) -> Revision:
        return Revision(
            self.name, self.data, dump_bytes(result.document), self.session.placed_names()
        )

    def accept(self, result: Result, ids: ShortIds, revision: Revision) -> None:
        """Go on from a patch that has been saved."""
        self.session.accept(result, ids)
        self.data = revision.after
        if isinstance(result.document.format, BrokenText):
            self.session.update(self._read(self.data, self.path), by_others=False)

    def without(self, revision: Revision) -> bytes:
        """Give the file's bytes without an earlier edit, and with all that was changed since."""
        if self.data == revision.after:
            return revision.before
        before, after = (self._read(each, self.path) for each in (revision.before, revision.after))
        document = self.session.document
        if before.format.name == after.format.name == document.format.name:
            for patch in _ways_back(after, before):
                if (result := document.apply(patch, policy=_RESTORING, base=after)).ok:
                    return dump_bytes(result.document)
        cause = f"that part of {self.name} has been changed since"
        raise BarkupError(f"The edit is stale and cannot be undone: {cause}.")

    def accept_undo(self, revision: Revision, data: bytes) -> None:
        """Go on from an undo that has been saved."""
        document = self._read(data, self.path)
        before = document if data == revision.before else self._read(revision.before, self.path)
        earlier = self.session.named(before, revision.names)
        self.session.update(document, by_others=False, earlier=earlier)
        self.data = data


def _ways_back(after: Document, before: Document) -> Iterator[object]:
    """Yield patches that undo an edit. Quotes restore every byte, and ids can follow a move."""
    if after.format.is_edited_as_text:
        yield list(quotes_for(dumps(after), changes_between(dumps(after), dumps(before))))
    if not after.format.takes_only_quotes:
        yield diff(after, before)
