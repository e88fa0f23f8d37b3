"""All that a session remembers, and the ways in which its document changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import DocumentError
from barkup.editing.gate import judge_operations
from barkup.editing.history import History, applied
from barkup.editing.seen import Seen
from barkup.editing.session.versions import Version
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.patch.applier import apply_patch
from barkup.patch.diff import diff
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Fields
from barkup.patch.operations.parser import parse_patch
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Result

UNDO_DEPTH = 20
_RESTORING = Policy(allow_scripts=True, tolerate_existing=True)


@dataclass
class State:
    current: Version
    policy: Policy
    """The policy, which names nodes by their short ids, since those outlast handles."""
    settings: Settings
    instructions: str | None
    history: History = field(default_factory=History)
    undo: list[tuple[Version, Version]] = field(default_factory=list)
    """The versions before and after each edit."""
    patch: list[Fields] | None = None
    """The last edit's patch, in short ids, while some of its changes may still be dropped."""
    seen: Seen | None = None
    """What an agent knows of the current version."""
    undo_depth: int = UNDO_DEPTH

    @property
    def document(self) -> Document:
        return self.current.ids.document

    def record(self, request: str, result: Result, ids: ShortIds) -> None:
        """Go on from an accepted patch, whose document `ids` belong to."""
        assert result.outcome is not None
        is_quoted = self.settings.for_document(ids.document).edits == "quoted"
        self.history = self.history.adding(applied(request, result.outcome, ids, quoted=is_quoted))
        self.patch = None
        if result.outcome.effects:
            self.patch = self.current.ids.to_model(result.patch)
            edited = Version(ids)
            self.undo = [*self.undo, (self.current, edited)][-self.undo_depth :]
            self.current = edited
            if self.seen:
                self.seen.add_written(result.outcome)

    def keep(self, numbers: Iterable[int]) -> Result:
        if self.patch is None or not self.undo or self.undo[-1][1].data != self.current.data:
            raise BarkupError("Changes can be dropped only straight after an edit.")
        before = self.undo[-1][0].ids
        operations = before.to_document(parse_patch(self.patch, before.document.format))
        result = judge_operations(before.document, operations, policy=resolved(self.policy, before))
        if result.ok and (result := result.keep(numbers)).outcome:
            request = self.history.exchanges[-1].request
            self.undo_last()
            if result.changes:
                self.history = History(self.history.exchanges[:-1])
                self.record(request, result, self.current.ids.after(result))
            # The groups keep their numbers only once.
            self.patch = None
        return result

    def undo_last(self) -> None:
        if not self.undo:
            raise BarkupError("There is no edit to undo.")
        (before, after), ids = self.undo[-1], self.current.ids
        if after is self.current or after.data == self.current.data:
            before.state = ids.follow(before.ids.document, before.ids)
            self.current = before
        else:
            edited = after.ids.document
            result = apply_patch(
                self.document, diff(edited, before.ids.document), _RESTORING, edited
            )
            if not result.ok:
                raise DocumentError(*result.issues)
            self.current = Version(ids.after(result).follow(result.document, before.ids))
        if self.seen:
            self.seen = self.seen.carried_over(ids.document, self.document, by_others=False)
        self.undo.pop()
        self.patch = None
        self.history = self.history.undoing()

    def update(self, newer: Document, policy: Policy | None) -> None:
        old = self.current.ids
        if newer.format.name != self.document.format.name:
            raise BarkupError(
                f"The session edits {self.document.format.name}, and this is {newer.format.name}."
            )
        before, after = self.undo[-1] if self.undo else (None, None)
        # An edit that never reached the file must not be echoed as if it had.
        dropped = before and after is self.current and before.data == dump_bytes(newer)
        ids = old.follow(newer, before.ids if before and dropped else None)
        for name in () if policy else sorted(self.policy.locked):
            # A node with no stored id may have been changed past knowing, rather than removed.
            if ids.is_gone(name) and HANDLE.fullmatch(old.node_id(name)):
                place = old.document.path(old.node_id(name))
                raise BarkupError(
                    f"The locked node at {place} is changed or gone. Give the policy again."
                )
        self.policy = named(policy, ids) if policy else self.policy
        self.current = Version(ids)
        if self.seen:
            self.seen = self.seen.carried_over(old.document, newer, by_others=True)
        if dropped:
            self.undo, self.history, self.patch = self.undo[:-1], self.history.undoing(), None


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
