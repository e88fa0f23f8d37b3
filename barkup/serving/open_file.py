"""One file that an agent works on: a session's state, kept in step with the disk."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.html_names import shown_as_html
from barkup.document.issues import DocumentError, Issue, Refusal
from barkup.document.syntax import Span
from barkup.editing import gate
from barkup.editing.context import Context
from barkup.editing.prompts.guide import grammar_lines, operations_guide
from barkup.editing.seen import Seen
from barkup.editing.session.state import State
from barkup.editing.session.versions import Step, StoredVersion, Version
from barkup.editing.settings import BUDGET
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.broken import BrokenText
from barkup.formats.files import read_bytes
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.targets import Place, is_target, places
from barkup.patch.policy import Policy
from barkup.patch.quoting.view import Quotable
from barkup.patch.result import Result
from barkup.patch.review.sections import sections_of
from barkup.patch.tracking.view import readable
from barkup.serving.differences import ShortDiff
from barkup.serving.pages import Landmarks, Lines, page
from barkup.serving.policies import for_file
from barkup.text.wording import clip, quote

_PARTIAL = 'This is part of the file. To read more, give ids as "focus", or use find.'
_HOW_TO_SEE = 'View it first, with "{}" as the focus, or quote it in a replace.'
_AS_HTML = "This {} file is shown as HTML. Quote what is shown, and write new content likewise."
_AROUND_FOCUS, _LONGEST_ROW, _MOST_ROWS = 200, 160, 60

Reader = Callable[[bytes], Document]


class Revision(NamedTuple):
    """One file's part in an edit, with all that is needed to take it back."""

    name: str
    before: StoredVersion
    after: StoredVersion


class Attempt(NamedTuple):
    """An agent's patch, judged for one file."""

    result: Result
    operations: Sequence[Operation]
    unmatched: Collection[int] = ()
    """The indices of the operations with `all` that were left out, for want of a match."""
    is_merged: bool = False


class _Text:
    """One version of a file as the text that an agent reads and quotes."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.shown: list[Span] = []
        """The stretches that the agent has been shown, in order and apart."""

    @cached_property
    def quotable(self) -> Quotable:
        return readable(self.document)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.quotable.text)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.document, self.quotable, self.lines)

    def add_shown(self, stretches: Sequence[Span]) -> None:
        joined: list[Span] = []
        for start, end in sorted([*self.shown, *stretches]):
            if joined and start <= joined[-1].end:
                earlier = joined.pop()
                start, end = earlier.start, max(end, earlier.end)
            joined.append(Span(start, end))
        self.shown = joined


class OpenFile:
    """A file, with the session's state that has its short ids and what the agent was shown."""

    def __init__(self, path: Path, name: str, read: Reader, issued: set[str]) -> None:
        """Read a file. `issued` has all the short ids that were ever given out for it."""
        self.path, self.name, self._read, self._issued = path, name, read, issued
        self._states: dict[str, State] = {}
        """A state keeps to one format, so a file has a second one for while it is broken."""
        self._state = self._state_for(self._version(read_bytes(path)))
        self._last_text = _Text(self.document)
        self._by_id = not self.document.format.has_text
        """Whether the agent works by ids, as it does in an app's own tree."""
        self._told: set[str] = set()

    @property
    def document(self) -> Document:
        return self._state.document

    @property
    def ids(self) -> ShortIds:
        return self._state.current.ids

    @property
    def data(self) -> bytes:
        """The bytes that the file had when it was last read or saved."""
        return self._state.current.data

    def catch_up(self) -> bool:
        """Take in what someone else has saved, and tell whether there was anything."""
        data = read_bytes(self.path)
        if data == self.data:
            return False
        self.follow(self._version(data), by_others=True)
        return True

    def follow(self, version: Version, *, by_others: bool) -> None:
        """Go on from a version on the disk that no patch of the agent's has made."""
        state = self._state_for(version)
        state.follow(version, by_others=by_others)
        self._state = state

    def _version(self, data: bytes) -> Version:
        return Version(ShortIds(self._read(data), issued=self._issued), data)

    def _state_for(self, version: Version) -> State:
        fresh = State(version, seen=Seen(hint=_HOW_TO_SEE))
        return self._states.setdefault(version.ids.document.format.name, fresh)

    # Showing.

    @property
    def quotable(self) -> Quotable:
        return self._text.quotable

    @property
    def lines(self) -> Lines:
        return self._text.lines

    def add_shown(self, stretches: Sequence[Span]) -> None:
        """Note that the agent has been shown some stretches of the `quotable` text."""
        assert self._state.seen is not None, "An open file's state knows what was shown."
        self._text.add_shown(stretches)
        self._state.seen.add_lines(self.document, self.quotable, self._text.shown)

    def view(self, focus: Sequence[str], lines: str | None, ids: bool | None) -> str:
        if lines is not None and focus:
            raise BarkupError("Give lines or focus, and not both.")
        found = [place for name in focus for place in self._places(name)]
        self._by_id = not lines and (not self.document.format.has_text if ids is None else ids)
        if self._by_id:
            context = Context(self.document, self.ids, seen=self._state.seen)
            view = context.view(focus=[node.id for each in found for node in each.nodes])
            notes = self.introduction() if context.is_whole else [_PARTIAL, *self.introduction()]
            return "\n\n".join([view.rstrip("\n"), *notes])
        text = self.lines
        if lines is not None:
            shown = page(text, [text.named(lines)])
        elif found:
            shown = page(text, self._stretches(found))
        else:
            shown = self._text.landmarks.opening()
        self.add_shown(shown.shown)
        starts = [self._ids_starting_in(shown.shown)] if ids else []
        return "\n\n".join([shown.text if text.text else "[Empty.]", *starts, *self.introduction()])

    def _ids_starting_in(self, stretches: Sequence[Span]) -> str:
        """List the outermost node that starts on each line of some stretches, and its extent."""
        rows: dict[int, str] = {}
        for node in islice(self.document, 1, None):
            span = self.quotable.spans.get(node.id)
            if span and any(start <= span.start < end for start, end in stretches):
                first, last = map(self.lines.number_at, (span.start, span.end - 1))
                rows.setdefault(first, f"{first}-{last}\t{node.type} id={self.ids.name(node.id)}")
        return "\n".join(["The nodes that start there:", *rows.values()])

    def where(self, place: int) -> str:
        """Say where a place in the text is, in words that an operation takes as its id."""
        landmarks = self._text.landmarks
        if not self._by_id:
            return landmarks.target_at(place)
        node = landmarks.holder(place)
        return f"id={self.ids.name(node.id)} ({self.document.path(node.id)})"

    def introduction(self) -> list[str]:
        """Say, once, what a tool's description cannot know of this file."""
        document, notes = self.document, []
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

    @property
    def _text(self) -> _Text:
        if self._last_text.document is not self.document:
            self._last_text = _Text(self.document)
        return self._last_text

    def _places(self, name: str) -> list[Place]:
        ids, draft = self.ids, Draft(self.document)
        if ids.is_gone(name) or not (is_target(name, draft) or ids.node_id(name) in draft):
            hint = "A focus is an id, section=Title, path=/a/b or text=Some words."
            raise BarkupError(f"No node has the id {quote(name)}. {hint}")
        try:
            return places(ids.node_id(name), draft)
        except Refusal as refusal:
            raise BarkupError(f"{refusal.issue.message} {refusal.issue.hint or ''}") from None

    def _stretches(self, found: Sequence[Place]) -> list[Span]:
        spans, stretches = self.quotable.spans, list[Span]()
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
        known = self.ids
        attempt = self._judged(reply, policy, skips)
        if not self.catch_up():
            return attempt
        result, now = attempt.result, self.document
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
        verdict = gate.read(self.document, reply, ids=self.ids)
        if verdict.result.issues:
            return Attempt(verdict.result, ())
        operations, unmatched = verdict.operations, set[int]()
        try:
            guards, obstacle = for_file(policy, self.document), None
        except BarkupError as error:
            # A file that the policy puts out of bounds is still skipped if it has no match.
            guards, obstacle = Policy(), error
        while True:
            left = [each for index, each in enumerate(operations) if index not in unmatched]
            if unmatched and not left:
                return Attempt(Result.joined(self.document, ()), operations, unmatched)
            result = self._in_short_ids(self._state.judge(left, guards), unmatched)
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
            return replace(self.ids.issue(issue), op_index=index)

        return replace(result, issues=tuple(map(known, result.issues)))

    def told(self, result: Result, ids: ShortIds, short_diff: ShortDiff) -> list[str]:
        """Say what an accepted patch does to the file. A node that `ids` lack goes unnamed."""
        assert result.outcome is not None, "A rejected patch does nothing."
        before, after = self.quotable, readable(result.document)
        if self._by_id or before.text == after.text:
            described = list(_described(result, ids))
            rows = [clip(each, _LONGEST_ROW) for each in described[:_MOST_ROWS]]
            if len(described) > _MOST_ROWS:
                rows.append(f"[… and {len(described) - _MOST_ROWS:,} more lines]")
        else:
            rows = short_diff.rows(result.outcome, before, after)
        # A loss that was accepted was meant, so it needs no hint of how to avoid it.
        told = ((n.message, n.reason != "lost-content" and n.hint) for n in result.warnings)
        warnings = dict.fromkeys(f"Warning: {text} {hint or ''}".rstrip() for text, hint in told)
        notes = (f"Note: {each}" for each in result.notes)
        return [*rows, *map(ids.text, (*warnings, *notes))]

    def revision(self, edited: Version) -> Revision:
        """Give what an undo will need, if the file goes on from its present version to this."""
        # An undo takes its names from the earlier version, so the later one needs none.
        after = StoredVersion(edited.data, {}, "", self._read, self._issued, needs_names=False)
        return Revision(self.name, self._state.current.packed(self._read), after)

    def accept(self, result: Result, edited: Version) -> None:
        """Go on from a patch that has been saved."""
        self._state.advance(result, edited)
        if isinstance(result.document.format, BrokenText):
            self.follow(self._version(edited.data), by_others=False)

    def without(self, revision: Revision) -> Version:
        """Give the file without an earlier edit, and with all that was changed since."""
        try:
            return self._state.without(Step(Version(revision.before), Version(revision.after)))
        except DocumentError:
            cause = f"that part of {self.name} has been changed since"
            raise BarkupError(f"The edit is stale and cannot be undone: {cause}.") from None


def _described(result: Result, ids: ShortIds) -> Iterator[str]:
    """Describe an edit as for a person, and add the short ids of nodes that store no id."""
    edit = result.accepted_edit or result.outcome
    assert edit is not None, "A rejected patch does nothing."
    node_ids = (section.node_id for section in sections_of(edit))
    for line in ids.text(result.describe()).split("\n"):
        is_heading = not line.startswith(" ")
        node_id = next(node_ids, "") if is_heading else ""
        is_named = HANDLE.fullmatch(node_id) and ids.name(node_id) != node_id
        yield f"{line} (id {quote(ids.name(node_id))})" if is_named else line
