"""All that a session remembers, and the ways in which its document changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import DocumentError, Issue
from barkup.editing.gate import changes_anything, judge_operations
from barkup.editing.history import History, applied
from barkup.editing.seen import Seen
from barkup.editing.session.merging import restoring
from barkup.editing.session.versions import Step, Version
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Fields, Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.operations.targeted import Targeted
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Result

UNDO_DEPTH, _KEPT_ACCEPTANCES = 20, 2000


class Acceptance(NamedTuple):
    """Which groups of which proposal an edit applied. None is all of them."""

    proposal: str
    groups: Sequence[int] | None


@dataclass
class State:
    """One document as it changes, behind both `Session` and the MCP server."""

    current: Version
    policy: Policy = field(default_factory=Policy)
    """The policy, which names nodes by their short ids, since those outlast handles."""
    settings: Settings = field(default_factory=Settings)
    instructions: str | None = None
    history: History = field(default_factory=History)
    undo: list[Step] = field(default_factory=list)
    patch: list[Fields] | None = None
    """The last edit's patch, in short ids, while some of its changes may still be dropped."""
    acceptances: list[Acceptance] = field(default_factory=list)
    """The origin of each edit, oldest first. The list reaches further back than `undo` does."""
    seen: Seen | None = None
    """What an agent has been shown of the current version.

    A `Session` has none, since each of its requests starts from a fresh view.
    """

    @property
    def document(self) -> Document:
        return self.current.ids.document

    # From one version to the next.

    def judge(self, operations: Sequence[Operation], policy: Policy) -> Result:
        """Judge a model's patch by what it has been shown, and leave the state as it is."""
        return judge_operations(
            self.document, operations, policy=policy, seen=self.seen, check=self._stale_sections
        )

    def advance(self, result: Result, edited: Version) -> None:
        """Go on to the version that a model's accepted patch has made."""
        assert result.outcome is not None, "Only an accepted patch has a document."
        if self.seen:
            self.seen.add_written(result.outcome)
        self.current = edited

    def follow(self, version: Version, *, by_others: bool) -> None:
        """Go on to a version that an undo or someone else has made.

        A node keeps the short id that it has in that version, or else the one that it has now.
        """
        version.state = self.current.ids.follow(version.ids.document, version.ids)
        self._move_to(version, by_others=by_others)

    def without(self, step: Step) -> Version:
        """Give the version that lacks an earlier edit, and has all that was changed since.

        If nothing was, it has the very bytes from before the edit. A clash is a DocumentError.
        """
        if step.after is self.current or step.after.data == self.current.data:
            return step.before
        earlier, edited = step.before.ids, step.after.ids
        if len({each.document.format.name for each in (earlier, edited, self.current.ids)}) > 1:
            message = "The file was broken or mended, so an undo cannot keep what changed since."
            raise DocumentError(Issue("stale-patch", "node-changed", message))
        result = restoring(self.document, edited.document, earlier.document, Policy())
        if not result.ok:
            raise DocumentError(*result.issues)
        return Version(self.current.ids.after(result).follow(result.document, earlier))

    def _move_to(self, version: Version, *, by_others: bool) -> None:
        if self.seen:
            newer = version.ids.document
            self.seen = self.seen.carried_over(self.document, newer, by_others=by_others)
        self.current = version

    def _stale_sections(self, result: Result) -> Iterator[Issue]:
        """Refuse an edit of a whole section if it would overwrite what others have just written.

        A target such as `section=Title` counts as a quote, which `Seen` would otherwise let pass.
        """
        by_id = [n.operation if isinstance(n, Targeted) else n for n in result.operations]
        if self.seen and by_id != list(result.operations):
            told = list(self.seen.objections(result))
            issues = self.seen.objections(replace(result, operations=by_id))
            yield from (each for each in issues if each.code == "stale-patch" and each not in told)

    # Requests and their history.

    def record(self, request: str, result: Result, acceptance: Acceptance) -> None:
        """Go on from an accepted patch."""
        outcome, ids = result.outcome, self.current.ids.after(result)
        assert outcome is not None, "Only an accepted patch has a document."
        is_quoted = self.settings.for_document(ids.document).edits == "quoted"
        exchange = applied(request, outcome, ids, quoted=is_quoted)
        if self.edits_from(acceptance.proposal):
            self.history = self.history.extending(exchange)
        else:
            self.history = self.history.adding(exchange)
        self.patch = None
        if changes_anything(outcome):
            self.patch = self.current.ids.to_model(result.patch)
            edited = Version(ids)
            self.undo = [*self.undo, Step(self.current, edited)][-UNDO_DEPTH:]
            self.acceptances = [*self.acceptances, acceptance][-_KEPT_ACCEPTANCES:]
            self.advance(result, edited)

    @property
    def last_proposal(self) -> str:
        """The id of the proposal that the last edit came from, or "" if that is not known."""
        return self.acceptances[-1].proposal if self.acceptances else ""

    def edits_from(self, proposal: str) -> int:
        """Count how many of the latest edits, in a row, came from one proposal."""
        latest = takewhile(lambda each: each.proposal == proposal, reversed(self.acceptances))
        return len(list(latest))

    def before_last_request(self) -> Document:
        """Give the document without the last request's edits, and leave the state as it is."""
        trial = replace(self)
        for _ in range(self._last_steps):
            trial.undo_last()
        return trial.document

    def record_undo(self, result: Result) -> None:
        """Go on from a patch that takes back the last request's edits."""
        earlier = self.undo[-self._last_steps].before.ids
        restored = Version(self.current.ids.after(result).follow(result.document, earlier))
        self._move_to(restored, by_others=False)
        for _ in range(self._last_steps):
            self._forget_last()

    @property
    def _last_steps(self) -> int:
        return min(len(self.undo), self.edits_from(self.last_proposal) or 1)

    def _forget_last(self) -> None:
        is_request_undone = self.edits_from(self.last_proposal) <= 1
        self.undo, self.acceptances, self.patch = self.undo[:-1], self.acceptances[:-1], None
        self.history = self.history.undoing() if is_request_undone else self.history.without_echo()

    def keep(self, numbers: Iterable[int]) -> Result:
        """Replace the last edit with some of its groups."""
        if self.patch is None or not self.undo or self.undo[-1].after.data != self.current.data:
            raise BarkupError("Changes can be dropped only straight after an edit.")
        before = self.undo[-1].before.ids
        operations = before.to_document(parse_patch(self.patch, before.document.format))
        result = judge_operations(before.document, operations, policy=resolved(self.policy, before))
        if result.ok and (result := result.keep(numbers)).outcome:
            request, origin = self.history.exchanges[-1].request, self.last_proposal
            self.undo_last()
            if result.changes:
                if not self.edits_from(origin):
                    self.history = History(self.history.exchanges[:-1])
                self.record(request, result, Acceptance(origin, ()))
            # The groups keep their numbers only once.
            self.patch = None
        return result

    def undo_last(self) -> None:
        if not self.undo:
            raise BarkupError("There is no edit to undo.")
        self.follow(self.without(self.undo[-1]), by_others=False)
        self._forget_last()

    def update(self, newer: Document, policy: Policy | None) -> None:
        """Go on from a version that someone else has saved."""
        old = self.current.ids
        if newer.format.name != self.document.format.name:
            raise BarkupError(
                f"The session edits {self.document.format.name}, and this is {newer.format.name}."
            )
        before, after = self.undo[-1] if self.undo else (None, None)
        # An edit that never reached the file must not be echoed as if it had.
        dropped = before and after is self.current and before.data == dump_bytes(newer)
        ids = old.follow(newer, before.ids if before and dropped else None)
        if policy:
            self.policy = named(policy, ids)
        else:
            _check_locks(self.policy, old, ids)
        self._move_to(Version(ids), by_others=True)
        if dropped:
            self._forget_last()


def _check_locks(policy: Policy, old: ShortIds, new: ShortIds) -> None:
    """Raise if a newer version has lost a locked node that stores no id.

    Such a node may have been changed past knowing rather than removed, and would then be unlocked.
    """
    for name in sorted(policy.locked):
        if new.is_gone(name) and HANDLE.fullmatch(old.node_id(name)):
            place = old.document.path(old.node_id(name))
            raise BarkupError(
                f"The locked node at {place} is changed or gone. Give the policy again."
            )


def named(policy: Policy, ids: ShortIds) -> Policy:
    """Give a policy short ids in place of the document's own, after checking that they exist."""
    Guard(policy, Draft(ids.document))
    within, locked = (
        [ids.name(each) for each in sorted(nodes)] for nodes in (policy.within, policy.locked)
    )
    return replace(policy, within=within, locked=locked)


def resolved(policy: Policy, ids: ShortIds) -> Policy:
    """Give a policy the document's own ids again, leaving out the nodes that are gone."""
    within, locked = (
        [
            ids.node_id(each)
            for each in names
            if not ids.is_gone(each) and ids.node_id(each) in ids.document
        ]
        for names in (policy.within, policy.locked)
    )
    if policy.within and not within:
        raise BarkupError("Every subtree that the policy allows is gone from the document.")
    return replace(policy, within=within, locked=locked)
