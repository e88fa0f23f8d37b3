"""An app's own limits on what an edit may do."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from barkup.core.arguments import node_ids, several
from barkup.core.changes import Change, Position
from barkup.core.document import Document
from barkup.core.draft import Draft
from barkup.core.errors import BarkupError
from barkup.core.issues import Issue, Refusal
from barkup.core.wording import listing, plural, quote

Validator = Callable[[Document, Sequence[Change]], Iterable[Issue | str] | str | None]


@dataclass(frozen=True, kw_only=True)
class Policy:
    within: Collection[str] = ()
    """The roots of the only subtrees that may change. Such a root may be removed, but not moved."""
    locked: Collection[str] = ()
    """Nodes that must stay, with everything inside them, as they are."""
    max_removals: int | None = None
    """How many of the document's nodes may go, counting those inside a removed one."""
    validators: Sequence[Validator] = ()
    """Called with the patched document and its changes. Each issue or sentence is a rejection."""
    tolerate_existing: bool = False
    """Report only the violations of the grammar that the document did not already have."""
    allow_scripts: bool = False
    refuse_elisions: bool = False
    """Reject a value with "... (rest unchanged)" or the like in it, instead of warning."""

    def __post_init__(self) -> None:
        for field in ("within", "locked"):
            object.__setattr__(self, field, frozenset(node_ids(getattr(self, field), field)))
        validators = several(self.validators, Callable, "`validators` takes functions")
        object.__setattr__(self, "validators", validators)
        if self.max_removals is not None and type(self.max_removals) is not int:
            raise BarkupError(f"`max_removals` is a whole number, not {quote(self.max_removals)}.")
        if self.max_removals is not None and self.max_removals < 0:
            raise BarkupError("The cap on removals cannot be negative.")


class Guard:
    """Holds a patch to a policy, one operation at a time."""

    def __init__(self, policy: Policy, draft: Draft) -> None:
        # A mistyped id must not leave a node unprotected without a word.
        for node_id in sorted({*policy.within, *policy.locked}):
            if node_id not in draft:
                raise BarkupError(f"The policy names {quote(node_id)}, which is no node's id.")
        self._policy, self._draft = policy, draft
        self._within, self._locked = set(policy.within), set(policy.locked)
        self._over_cap = False

    def check(self, change: Change) -> None:
        holders = list(_holders(change))
        removal = change.op == "remove"
        for holder in holders:
            lineage = set(self._draft.lineage(holder))
            if locks := self._locked & {*lineage, change.node_id}:
                raise _locked(min(locks), change)
            if self._within and self._within.isdisjoint([*lineage, *[change.node_id] * removal]):
                allowed = listing(map(quote, sorted(self._within)), "and")
                message = f"This edit may change only what is inside {allowed}."
                raise _refusal("outside-scope", message, change.node_id)
        if gone := self._locked & self._draft.removed:
            self._locked -= gone
            raise _locked(min(gone), change)
        self._check_removals(change)

    def _check_removals(self, change: Change) -> None:
        cap, count = self._policy.max_removals, len(self._draft.removed)
        if cap is not None and count > cap and not self._over_cap:
            self._over_cap = True
            message = f"The patch removes {plural(count, 'node')} by here, and the cap is {cap}."
            raise _refusal("too-many-removals", message, change.node_id)


def validated(policy: Policy, document: Document, changes: Sequence[Change]) -> Iterator[Issue]:
    for validator in policy.validators:
        found = validator(document, changes)
        if found is None or found == "":
            continue
        for each in several(found, str | Issue, "A validator gives its objections, or None"):
            yield each if isinstance(each, Issue) else Issue("policy-violation", "validator", each)


def _holders(change: Change) -> Iterator[str]:
    """The nodes in which a change takes place."""
    if isinstance(change.before, Position):
        yield from (change.before.parent_id, change.after.parent_id)
    else:
        yield change.parent_id or change.node_id


def _locked(lock: str, change: Change) -> Refusal:
    message = f"The node {quote(lock)} is locked: neither it nor anything in it may change."
    return _refusal("locked-node", message, change.node_id if change.op != "insert" else lock)


def _refusal(reason: str, message: str, node_id: str) -> Refusal:
    return Refusal(reason, message, code="policy-violation", node_id=node_id)
