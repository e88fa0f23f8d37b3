"""An app's own limits on what an edit may do."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from barkup.document.arguments import node_ids, several
from barkup.document.document import Document
from barkup.document.effects import (
    TIDYING,
    Added,
    Change,
    Effect,
    FieldSet,
    Removed,
    TextChanged,
    holders,
)
from barkup.document.issues import Issue, Refusal
from barkup.document.reasons import Reason
from barkup.errors import BarkupError
from barkup.patch.draft import UNSIGNED, Draft, Signature
from barkup.text.wording import listing, plural, quote

Validator = Callable[[Document, Sequence[Change]], Iterable[Issue | str] | str | None]
_NOT_IN_A_NAME = r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]"


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The limits that an app sets on a patch.

    By default, a patch that adds a script is refused. A model's reply is also refused if it does
    damage that it does not mean. A program's own patch only gets a warning for such damage.
    """

    within: Collection[str] = ()
    """The roots of the only subtrees that may change. Such a root may be removed, but not moved."""
    locked: Collection[str] = ()
    """Nodes that must stay, with everything inside them, as they are."""
    max_removals: int | None = None
    """How many of the document's nodes may go, counting those inside a removed one."""
    validators: Sequence[Validator] = ()
    """Functions that get the new document and its changes, and object with issues or sentences."""
    tolerate_existing: bool = False
    """Report only the violations of the grammar that the document did not already have."""
    allow_scripts: bool = False
    refuse_elisions: bool | None = None
    """Reject "... (rest unchanged)" and the like. None means yes for a reply, no for a program."""
    refuse_losses: bool | None = None
    """Reject a loss that is not meant. None means yes for a reply, and no for a program."""
    track: str | None = None
    """The author of the suggestions that the edit is saved as. None saves the edit outright."""
    track_date: str | datetime | None = None
    """The date of tracked changes, in UTC unless it has a time zone. None means now."""

    def __post_init__(self) -> None:
        if self.track is not None and not _is_name(self.track):
            raise BarkupError(f"Tracking takes an author's name, not {quote(self.track)}.")
        if self.track_date is not None:
            object.__setattr__(self, "track_date", _in_utc(self.track_date))
        for field in ("within", "locked"):
            object.__setattr__(self, field, frozenset(node_ids(getattr(self, field), field)))
        validators = several(self.validators, Callable, "`validators` takes functions")
        object.__setattr__(self, "validators", validators)
        if self.max_removals is not None and type(self.max_removals) is not int:
            raise BarkupError(f"`max_removals` is a whole number, not {quote(self.max_removals)}.")
        if self.max_removals is not None and self.max_removals < 0:
            raise BarkupError("The cap on removals cannot be negative.")

    def signature(self) -> Signature:
        """Give the author and the date of an edit that is made now."""
        if self.track is None:
            return UNSIGNED
        return Signature(self.track, _in_utc(self.track_date or datetime.now(UTC)))


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and not re.search(_NOT_IN_A_NAME, name)


def _in_utc(date: str | datetime) -> str:
    try:
        time = date if isinstance(date, datetime) else datetime.fromisoformat(date)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (TypeError, ValueError, OverflowError):
        message = f'The date of suggestions is like "2030-01-31T09:00:00Z", not {quote(date)}.'
        raise BarkupError(message) from None
    return f"{time.replace(tzinfo=None).isoformat(timespec='seconds')}Z"


class Guard:
    """Enforces a policy by watching a draft's effects, including those of a format's tidying."""

    def __init__(self, policy: Policy, draft: Draft) -> None:
        # A mistyped id must not leave a node unprotected without a word.
        for node_id in sorted({*policy.within, *policy.locked}):
            if node_id not in draft:
                raise BarkupError(f"The policy names {quote(node_id)}, which is no node's id.")
        self._policy, self._draft = policy, draft
        self._within, self._locked = set(policy.within), set(policy.locked)
        self._refusal: Refusal | None = None
        self._over_cap = False
        self._removed_earlier: set[str] = set()
        self._original = draft.original
        draft.watcher = self._watch

    @classmethod
    def for_policy(cls, policy: Policy, draft: Draft) -> "Guard | None":
        """Guard a draft, unless the policy sets no limit that needs watching."""
        is_needed = policy.within or policy.locked or policy.max_removals is not None
        return cls(policy, draft) if is_needed else None

    def follow(self, draft: Draft) -> None:
        """Watch the next stage of the same patch, whose removals add to those so far."""
        self._removed_earlier |= {each for each in self._draft.removed if each in self._original}
        self._draft, draft.watcher = draft, self._watch

    def check(self, node_id: str) -> None:
        """Raise the first refusal since the last check. `node_id` is the operation's subject."""
        refusal, self._refusal = self._refusal, None
        gone = self._locked & self._draft.removed
        self._locked -= gone
        if refusal or gone:
            raise refusal or _locked(min(gone), node_id)
        cap = self._policy.max_removals
        count = len(self._draft.removed) + len(self._removed_earlier)
        if cap is not None and count > cap and not self._over_cap:
            self._over_cap = True
            message = f"The patch removes {plural(count, 'node')} by here, and the cap is {cap}."
            raise _refusal("too-many-removals", message, node_id)

    def _watch(self, effect: Effect) -> None:
        tidying, node_id = effect.op_index == TIDYING, effect.node_id
        if self._refusal or (tidying and isinstance(effect, FieldSet) and effect.field == "source"):
            return
        for holder in holders(effect):
            lineage = set(self._draft.lineage(holder))
            if locks := self._locked & {*lineage, node_id}:
                subject = min(locks) if isinstance(effect, Added) else node_id
                self._refusal = _locked(min(locks), subject)
                return
            if isinstance(effect, Removed):
                lineage.add(node_id)
            if self._within and self._within.isdisjoint(lineage) and not self._is_layout(effect):
                allowed = listing(map(quote, sorted(self._within)), "and")
                message = f"This edit may change only what is inside {allowed}."
                self._refusal = _refusal("outside-scope", message, node_id)
                return

    def _is_layout(self, effect: Effect) -> bool:
        """Tell whether an effect changes only white space, as when a removed node's line goes."""
        if not isinstance(effect, TextChanged):
            return False
        sides = (effect.before, effect.after)
        old, new = ("".join(run.text or "" for run in side).split() for side in sides)
        if self._draft.edits_text:
            old_ids, new_ids = ([node.id for node in side if node.id] for side in sides)
            return old == new and old_ids != new_ids
        removal = not effect.after and all(n.id in self._within for n in effect.before if n.id)
        return old == new and (effect.op_index == TIDYING or (removal and len(effect.before) > 1))


def validated(policy: Policy, document: Document, changes: Sequence[Change]) -> Iterator[Issue]:
    """Run the policy's validators, and yield their objections as issues."""
    for validator in policy.validators:
        found = validator(document, changes)
        if found is None or found == "":
            continue
        for each in several(found, str | Issue, "A validator gives its objections, or None"):
            yield each if isinstance(each, Issue) else Issue("policy-violation", "validator", each)


def _locked(lock: str, node_id: str) -> Refusal:
    message = f"The node {quote(lock)} is locked: neither it nor anything in it may change."
    return _refusal("locked-node", message, node_id)


def _refusal(reason: Reason, message: str, node_id: str) -> Refusal:
    return Refusal(reason, message, code="policy-violation", node_id=node_id)
