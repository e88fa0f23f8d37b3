"""Applies a patch to the accepted text of a document, and keeps its suggestions around the edit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from barkup.document.document import Document
from barkup.document.effects import TIDYING, Outcome, holders
from barkup.document.issues import Issue, Refusal, Rejection
from barkup.document.suggestions import Suggestions, not_trackable
from barkup.patch.blame import authors
from barkup.patch.damage import lost_suggestions
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.verbatim import Restore, Revert, Rewrite
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Result
from barkup.patch.running import at_operation
from barkup.patch.size import check_bytes
from barkup.patch.stages import check_format, check_grammar, settled
from barkup.patch.stored_ids import duplicate_ids
from barkup.patch.tracking.settling import as_accepted, store
from barkup.patch.tracking.weaving import Weaver

Apply = Callable[[Document, Policy, Document | None], Result]
"""Applies the patch, as it stands, to a document under a policy and with a base."""

_WRITES_WORDS = ("set-text", "replace-node")
_NAMES_A_SUGGESTION = ("no-match", "unknown-id", "not-wrapped", "not-trackable")
"""The reasons for which a patch that is about a suggestion itself fails on the accepted text."""


def apply_among_suggestions(
    document: Document,
    operations: Sequence[Operation],
    policy: Policy,
    base: Document | None,
    apply: Apply,
    *,
    from_model: bool,
) -> Result:
    """Apply a patch so that it is tracked if the policy says so, and others' suggestions stay."""
    storage = document.format.suggestions()
    if storage and policy.track is None and not _has_stored_nodes(operations):
        author = storage.default_author(document)
        policy = replace(policy, track=author) if author else policy
    if policy.track is not None and not all(isinstance(each, Revert) for each in operations):
        if storage is None:
            message = f"The {document.format.name} format has no tracked changes."
            return Result((not_trackable(message, hint="Edit it without tracking.").issue,))
        # The groups of the edit are applied again later, and must bear the same date.
        policy = replace(policy, track_date=policy.signature().date)
        return _woven(storage, document, policy, base, apply)
    if storage is None or storage.reads_as_accepted or _is_literal(operations, from_model):
        return apply(document, policy, base)
    if not _meets_suggestions(storage, base or document, operations, base):
        return apply(document, policy, base)
    result = _woven(storage, document, policy, base, apply)
    if any(issue.reason in _NAMES_A_SUGGESTION for issue in result.issues):
        return apply(document, policy, base) or result
    return result


def _has_stored_nodes(operations: Sequence[Operation]) -> bool:
    return any(isinstance(each, Revert | Restore | Rewrite) for each in operations)


def _is_literal(operations: Sequence[Operation], from_model: bool) -> bool:
    """Tell whether a patch is about the stored nodes, as an inverse or a diff is, and not words."""
    if _has_stored_nodes(operations):
        return True
    writes_words = any(n.quote is not None or n.name in _WRITES_WORDS for n in operations)
    return not (from_model or writes_words)


def _meets_suggestions(
    storage: Suggestions, document: Document, operations: Sequence[Operation], base: object
) -> bool:
    """Tell whether an untracked patch may come upon a suggestion. Only what it names is read."""
    subjects, anchors = set[str](), set[str]()
    for operation in operations:
        named = {each.node_id for each in operation.named_ids()}
        if base or not named or not all(each in document for each in named):
            return True
        anchors |= named
        subjects.update(filter(None, [operation.subject_id]))
    around = (node for each in anchors for node in document.lineage(each))
    inside = (storage.are_in(document.node(each)) for each in subjects)
    return any(map(storage.is_suggestion, around)) or any(inside)


def _woven(
    storage: Suggestions, document: Document, policy: Policy, base: Document | None, apply: Apply
) -> Result:
    accepted, seen = as_accepted(document), base and as_accepted(base)
    if policy.track is None and accepted is document and seen is base:
        return apply(document, policy, base)
    reading = _for_reading(policy, base or document, seen or accepted)
    result = apply(accepted, reading, seen)
    if (edit := result.outcome) is None:
        return result
    try:
        guards = Policy() if reading == policy else _guards_in(document, policy, base)
        outcome = _laid_over(storage, document, edit, policy, guards)
    except Refusal as refusal:
        return Result((_blamed(refusal.issue, edit),))
    except Rejection as rejection:
        return Result.rejected([_blamed(issue, edit) for issue in rejection.issues])
    if policy.track is None and (lost := lost_suggestions(outcome, result.operations)):
        if policy.refuse_losses or (result.from_model and policy.refuse_losses is None):
            return Result.rejected([replace(each, code="policy-violation") for each in lost])
        result = replace(result, remarks=[*result.remarks, *lost])
    return replace(result, outcome=outcome, accepted_edit=edit)


def _for_reading(policy: Policy, document: Document, accepted: Document) -> Policy:
    """Take out of a policy the ids of the nodes that the accepted text lacks.

    Those nodes are guarded later, when the edit is woven into the real document.
    """

    def stays(node_id: str) -> bool:
        return node_id in accepted or node_id not in document

    within = policy.within if all(map(stays, policy.within)) else ()
    return replace(policy, within=within, locked=list(filter(stays, policy.locked)))


def _guards_in(document: Document, policy: Policy, base: Document | None) -> Policy:
    """Give a policy's scope and locks, under the ids that their nodes have in the document."""
    guards = Policy(within=policy.within, locked=policy.locked)
    if base is None:
        return guards
    from barkup.patch.rebase import Rebase

    rebase = Rebase(Draft(base), document)
    guards = rebase.policy(guards)
    if rebase.issues:
        raise Rejection(rebase.issues)
    return guards


def _laid_over(
    storage: Suggestions, document: Document, edit: Outcome, policy: Policy, guards: Policy
) -> Outcome:
    """Make the outcome of an edit in the real document, and check that the file can hold it."""
    format, draft = document.format, Draft(document, signature=policy.signature())
    if format.envelope(edit.before) != format.envelope(edit.after):
        raise not_trackable("A change outside the document's elements cannot be tracked.")
    if not storage.reads_as_accepted and storage.are_in(edit.after.root):
        message = "The edit writes a suggestion of its own."
        raise not_trackable(message, hint="Write the text as it should read in the end.")
    if storage.reads_as_accepted:
        draft.file_note = edit.after.note  # The edit may have defined a list or a link there.
    root = Weaver(storage, draft, edit, tracks=policy.track is not None).root()
    guard = Guard.for_policy(guards, draft)
    store(storage, draft, root)
    outcome = _with_blame(settled(draft, guard), edit)
    # The edit has passed the script guard, and what it deletes may now seem to have moved.
    lenient = replace(policy, tolerate_existing=True, allow_scripts=True)
    try:
        if twice := next(duplicate_ids(outcome._replace(verbatim=set())), None):
            raise not_trackable(f"{twice.message} Its deleted bearer would keep it.", twice.node_id)
        check_grammar(outcome, lenient)
        check_format(outcome, lenient)
    except Rejection as rejection:
        cause = rejection.issues[0]
        message = f"This edit cannot be saved with its suggestions. {cause.message}"
        raise not_trackable(message, cause.node_id) from None
    check_bytes(outcome)
    return outcome


def _with_blame(outcome: Outcome, edit: Outcome) -> Outcome:
    """Blame each effect of the weaving on the operation that changed that place."""
    indices = authors(edit)

    def index_of(node_id: str) -> int:
        home = outcome.before if node_id in outcome.before else outcome.after
        lineage = home.lineage(node_id) if node_id in home else ()
        return next((indices[node.id] for node in lineage if node.id in indices), 0)

    effects = [
        each._replace(op_index=indices.get(each.node_id, index_of(holders(each)[0])))
        if each.op_index != TIDYING
        else each
        for each in outcome.effects
    ]
    return outcome._replace(effects=effects, changes=edit.changes)


def _blamed(issue: Issue, edit: Outcome) -> Issue:
    """Say in an issue which operation changed its node, if one did."""
    index = authors(edit).get(issue.node_id or "", 0 if len(edit.changes) == 1 else None)
    return issue if index is None else at_operation(issue, index)
