"""Turns one request into one edit for each of several nodes. All are kept, or none."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from barkup.document.document import Document
from barkup.document.effects import TIDYING, Added, Effect, TextChanged
from barkup.document.issues import Issue
from barkup.document.nodes import first_difference, text_of
from barkup.editing.conversation import Conversation
from barkup.editing.gate import judge_operations
from barkup.editing.loop import Edit, Steps, ended, finishing
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.editing.streaming import Previews
from barkup.errors import BarkupError
from barkup.patch.policy import Policy
from barkup.patch.result import Check, Result
from barkup.text.wording import quote

NodeOpener = Callable[[ShortIds, str, Policy, Check], Conversation]
"""Opens the conversation about one node of the document that the ids belong to."""


def fan_out(
    ids: ShortIds,
    targets: Sequence[str],
    open_for: NodeOpener,
    policy: Policy,
    settings: Settings,
    previews: Previews | None,
) -> Steps[Edit]:
    """Ask about the targets in batches. A batch sees one version, and its patches apply in turn."""
    original = ids.document
    conversations: list[Conversation] = []
    results: list[Result] = []

    def asking(batch: Sequence[str]) -> Steps[Result | None]:
        """Ask about each node of a batch. If one edit fails, give its result."""
        limits = narrowed(policy, original, ids.document)
        opened = [open_for(ids, each, limits, partial(_outside, each)) for each in batch]
        conversations.extend(opened)
        yield from finishing(opened)
        return next((each.result for each in opened if each.status in ("asked", "gave-up")), None)

    for planned in _batches(original, targets, settings.parallel):
        # An earlier edit may have removed a node along with its ancestor.
        if not (batch := [each for each in planned if each in ids.document]):
            continue
        if (failure := (yield from asking(batch))) is not None:
            return ended(original, failure, conversations)
        for place, (target, conversation) in enumerate(
            zip(batch, conversations[-len(batch) :], strict=True)
        ):
            result = conversation.result
            if place:
                limits = narrowed(policy, original, ids.document)
                again = judge_operations(ids.document, result.operations, policy=limits)
                result = replace(again, notes=result.notes)
            if not result.ok or any(_outside(target, result)):
                # It does not go with the edits beside it, so the model is asked with those in view.
                if (failure := (yield from asking([target]))) is not None:
                    return ended(original, failure, conversations)
                result = conversations[-1].result
            results.append(result)
            ids = ids.after(result)
            if previews:
                previews.show(Result.joined(original, results))
    return ended(original, as_one(original, results, policy), conversations)


def as_one(original: Document, results: Sequence[Result], policy: Policy) -> Result:
    """Make one result of several in a row, whose groups are tried under the request's policy."""
    joined = Result.joined(original, results)
    if not joined.operations:
        return joined
    again = judge_operations(original, joined.operations, policy=policy)
    is_same = again.ok and first_difference(again.document.root, joined.document.root) is None
    return replace(again, notes=joined.notes) if is_same else joined


def _batches(document: Document, targets: Sequence[str], most: int) -> Iterator[list[str]]:
    """Split the targets, in order, so that no node is in a batch with one of its ancestors."""
    batch: dict[str, set[str]] = {}
    for target in targets:
        lineage = {node.id for node in document.lineage(target)}
        if len(batch) == most or any(
            each in lineage or target in above for each, above in batch.items()
        ):
            yield list(batch)
            batch = {}
        batch[target] = lineage
    yield list(batch)


def narrowed(policy: Policy, original: Document, document: Document) -> Policy:
    """Narrow a policy to what the edits so far have left of its subtrees and its cap."""
    within = [each for each in policy.within if each in document]
    if policy.within and not within:
        raise BarkupError(
            "The nodes that are left lie outside the subtrees that the policy allows."
        )
    cap = policy.max_removals
    left = cap and max(0, cap - sum(node.id not in document for node in original))
    return replace(policy, within=within, max_removals=left)


def _outside(target: str, result: Result) -> Iterator[Issue]:
    """Refuse an edit that does more than change its own node, move it, or add nodes beside it."""
    outcome = result.outcome
    assert outcome is not None, "Only an accepted patch has effects."
    before = outcome.before
    parent = before.parent(target)

    def is_own(node_id: str) -> bool:
        return node_id not in before or any(node.id == target for node in before.lineage(node_id))

    def place_of(effect: Effect) -> str | None:
        if isinstance(effect, Added):
            return None if parent and effect.parent_id == parent.id else effect.parent_id
        if isinstance(effect, TextChanged) and _keeps_other_words(effect, target):
            return None
        return effect.node_id

    places = (place_of(effect) for effect in outcome.effects if effect.op_index != TIDYING)
    for place in dict.fromkeys(each for each in places if each and not is_own(each)):
        message = f"This edit is for {quote(target)}, and may not change {quote(place)}."
        yield Issue("policy-violation", "outside-scope", message, node_id=place)


def _keeps_other_words(effect: TextChanged, target: str) -> bool:
    """Tell whether a change of text keeps the words that stand around the target.

    If the target was among those words, new ones may take its place.
    """
    old, new = (
        Counter(
            (letter, *(mark.type for mark in run.marks))
            for run in side
            if not run.id
            for letter in "".join(text_of(run).split())
        )
        for side in (effect.before, effect.after)
    )
    return old <= new if any(each.id == target for each in effect.before) else old == new
