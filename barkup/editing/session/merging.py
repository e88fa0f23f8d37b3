"""Merges groups of a proposal into a document that has moved on since the model saw it.

The groups that were accepted earlier are not taken for other people's changes, with which a group
could clash. They are applied to the document that the model saw, and the merge starts from there.
So with nobody else typing, the groups give the whole edit in any order.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from barkup.document.arguments import several
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue
from barkup.document.nodes import first_difference
from barkup.editing.gate import judge_operations
from barkup.editing.session.presence import Presence
from barkup.editing.session.proposal import Group, Proposal
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.patch.applier import apply_patch
from barkup.patch.diff import diff
from barkup.patch.inverse import inverse_of
from barkup.patch.operations.base import Fields, Operation
from barkup.patch.policy import Policy
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.result import Result
from barkup.patch.tracking.settling import as_accepted
from barkup.patch.tracking.view import readable
from barkup.text.wording import plural


class Suggestion(NamedTuple):
    """A group of a proposal, as it stands against the present document."""

    number: int
    description: str
    status: Literal["pending", "accepted", "stale"]
    result: Result
    """What accepting the group would do now. If it is stale, this has the issues."""

    def to_dict(self) -> dict[str, Any]:
        issues = [issue.to_dict() for issue in self.result.issues]
        facts = {"number": self.number, "description": self.description, "status": self.status}
        return facts | {"issues": issues}


class Merged(NamedTuple):
    """The outcome of merging some groups."""

    result: Result
    numbers: list[int]
    """The groups that the result applies."""
    stale: dict[int, tuple[Issue, ...]]


class Merger:
    """One proposal, and the present version of its document."""

    def __init__(
        self, proposal: Proposal, document: Document, policy: Policy, recorded: Collection[int]
    ) -> None:
        """Prepare to merge. `recorded` holds the groups that the session knows to be accepted."""
        self._source, self._groups = proposal.source(document), proposal.groups
        self._document, self._policy, self._recorded = document, policy, recorded
        # Limits and tracking are for the present document, not for the steps on the way to it.
        self._unlimited = replace(
            policy,
            within=(),
            locked=(),
            max_removals=None,
            validators=(),
            tolerate_existing=True,
            track=None,
        )
        self._on_seen: dict[frozenset[int], Result] = {}

    def chosen(self, numbers: Iterable[int] | None) -> list[int]:
        """Check the numbers of groups that a caller gave. None means all."""
        if numbers is None:
            return list(range(len(self._groups)))
        chosen = sorted(set(several(numbers, int, "Groups are given as a list of numbers")))
        for number in chosen:
            if isinstance(number, bool) or not 0 <= number < len(self._groups):
                count = plural(len(self._groups), "group")
                message = f"There is no group {number}. The proposal has {count}, counted from 0."
                raise BarkupError(message)
        return chosen

    def suggestion(self, number: int) -> Suggestion:
        description = self._groups[number].description
        if number in self._accepted:
            return Suggestion(number, description, "accepted", self._result([]))
        result = self._result([number])
        return Suggestion(number, description, "pending" if result.ok else "stale", result)

    def merged(self, numbers: Iterable[int], *, all_or_none: bool) -> Merged:
        """Merge those of the groups that are not in the document yet."""
        wanted = [each for each in numbers if each not in self._accepted]
        whole = self._result(wanted)
        if whole.ok:
            return Merged(whole, wanted, {})
        alone = {number: self._result([number]) for number in wanted}
        stale = {number: result.issues for number, result in alone.items() if not result.ok}
        sound = [each for each in wanted if each not in stale]
        if all_or_none or not sound:
            return Merged(whole, [], stale)
        if (result := self._result(sound)).ok:
            return Merged(result, sound, stale)
        # The groups break a limit only together, so as many are taken as it allows.
        taken, result = sound[:1], alone[sound[0]]
        for number in sound[1:]:
            if (attempt := self._result([*taken, number])).ok:
                taken, result = [*taken, number], attempt
            else:
                stale[number] = attempt.issues
        return Merged(result, taken, stale)

    def _result(self, numbers: Sequence[int]) -> Result:
        """Apply some groups to the present document, together."""
        seen, document, policy = self._source.document, self._document, self._policy
        if not numbers:
            return Result.joined(document, ())
        if self._source.restored is not None:
            return restoring(document, seen, self._source.restored, policy)
        operations = self._operations(numbers)
        if self._accepted:
            start, goal = map(self._applied, (self._accepted, {*self._accepted, *numbers}))
            if start.ok and goal.ok:
                seen = start.document
                again = judge_operations(seen, operations, policy=self._unlimited)
                if not (again.ok and _are_alike(again.document, goal.document)):
                    # An accepted group has changed what these quote, or where they would land.
                    patch = _written_again(as_accepted(seen), as_accepted(goal.document))
                    return apply_patch(document, patch, _literal(policy), seen)
        base = None if seen is document else seen
        return judge_operations(document, operations, policy=policy, base=base)

    def _operations(self, numbers: Iterable[int]) -> list[Operation]:
        places = sorted(place for each in numbers for place in self._groups[each].operations)
        return [self._source.operations[place] for place in places]

    def _applied(self, numbers: Iterable[int]) -> Result:
        """Apply some groups to the document that the model saw."""
        if (key := frozenset(numbers)) not in self._on_seen:
            seen, operations = self._source.document, self._operations(key)
            self._on_seen[key] = judge_operations(seen, operations, policy=self._unlimited)
        return self._on_seen[key]

    @cached_property
    def _accepted(self) -> set[int]:
        """The groups that are in the document, whether this session put them there or not."""
        accepted = set(self._recorded)
        if self._source.document is self._document:
            return accepted
        presence = Presence(readable(self._source.document).text, readable(self._document).text)
        for group in self._groups:
            if group.number not in accepted and presence.differs_near(group.lines):
                edited = self._with_only(group)
                if edited is not None and presence.holds(readable(edited).text):
                    accepted.add(group.number)
        return accepted

    def _with_only(self, group: Group) -> Document | None:
        if self._source.restored is not None:
            return self._source.restored
        result = self._applied([group.number])
        return result.document if result.ok else None


def restoring(document: Document, edited: Document, earlier: Document, policy: Policy) -> Result:
    """Make in a document the change that turns `edited` back into `earlier`.

    `within` and `locked` still hold. The other guards do not, since the document was once so.
    """
    lenient = Policy(
        within=policy.within,
        locked=policy.locked,
        allow_scripts=True,
        tolerate_existing=True,
        refuse_losses=False,
    )
    base = None if edited is document else edited
    result = apply_patch(document, _way_back(edited, earlier), lenient, base)
    if base is not None and any(each.code == "stale-patch" for each in result.issues):
        for patch in _other_ways_back(edited, earlier, lenient):
            if (merged := apply_patch(document, patch, lenient, base)).ok:
                return merged
    if result.ok and not edited.format.is_edited_as_text:
        return _exact_undo(document, edited, earlier, lenient, result)
    return result


def _exact_undo(
    document: Document, edited: Document, earlier: Document, policy: Policy, undo: Result
) -> Result:
    """Give an undo that restores the earlier bytes, if nobody has changed the document since.

    A diff may put a key back in another place, or leave a Word file compressed anew. The inverse
    of the edit does neither, so the edit is made once more to get its inverse.
    """
    wanted = dump_bytes(earlier)
    if dump_bytes(undo.document) == wanted or dump_bytes(document) != dump_bytes(edited):
        return undo
    try:
        edit = diff(earlier, edited)
    except BarkupError:  # The edit gave the root an id, which no diff can do.
        return undo
    redone = apply_patch(earlier, edit, replace(policy, within=(), locked=()))
    exact = apply_patch(document, redone.inverse, policy) if redone.ok else redone
    return exact if exact.ok and dump_bytes(exact.document) == wanted else undo


def _way_back(edited: Document, earlier: Document) -> list[Fields]:
    """Write the patch to an earlier version, with what a text format has outside its nodes."""
    if not edited.format.is_edited_as_text:
        return diff(edited, earlier)
    return inverse_of(Outcome(earlier, edited, (), (), set(), set(), edits_text=True))


def _other_ways_back(edited: Document, earlier: Document, policy: Policy) -> Iterator[list[Fields]]:
    """Yield patches for when the text around an edit has changed, so that an inverse is stale.

    Quotes need only their own lines to be as they were, and ids can follow a node that has moved.
    """
    if not edited.format.is_edited_as_text:
        return
    yield _written_again(edited, earlier)
    if not edited.format.takes_only_quotes:
        patch = diff(edited, earlier)
        # Ids cannot reach what lies outside the nodes, such as a comment, and half an undo is none.
        trial = apply_patch(edited, patch, replace(policy, within=(), locked=()))
        if trial.ok and _without_spaces(trial.document) == _without_spaces(earlier):
            yield patch


def _without_spaces(document: Document) -> str:
    return "".join(document.format.file_text(document).split())


def _written_again(old: Document, new: Document) -> list[Fields]:
    """Write the patch from one version to another, in operations that can be merged and tracked."""
    if not old.format.is_edited_as_text:
        return diff(old, new)
    text = old.format.file_text(old)
    return list(quotes_for(text, changes_between(text, new.format.file_text(new))))


def _literal(policy: Policy) -> Policy:
    """Give the policy for a patch that barkup wrote from an edit which has passed the gate."""
    return replace(policy, refuse_losses=False, refuse_elisions=False)


def _are_alike(left: Document, right: Document) -> bool:
    if left.format.is_edited_as_text:
        return left.format.file_text(left) == right.format.file_text(right)
    return first_difference(left.root, right.root) is None
