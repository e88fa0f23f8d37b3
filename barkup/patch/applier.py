"""Runs a patch against a draft, and accepts the outcome whole or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue, Refusal, Rejection
from barkup.errors import BarkupError
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.policy import Guard, Policy, validated
from barkup.patch.result import Check, Result
from barkup.patch.running import run
from barkup.patch.size import check_bytes
from barkup.patch.stages import Stages, check_format, check_grammar, settled

_DEFAULT_POLICY = Policy()


def apply_patch(
    document: Document, patch: object, policy: Policy | None = None, base: Document | None = None
) -> Result:
    """Apply a program's own patch, given as JSON data. It is taken literally."""
    try:
        operations = parse_patch(patch, document.format)
    except Refusal as refusal:
        return Result((refusal.issue,))
    return apply_operations(document, operations, policy, base)


def apply_operations(
    document: Document,
    operations: Sequence[Operation],
    policy: Policy | None = None,
    base: Document | None = None,
    model_rules: Check | None = None,
) -> Result:
    """Apply operations that were written for `base`, or else for the document itself.

    Only the gate for a model's replies passes `model_rules`, which may object to the result.
    """
    policy = _DEFAULT_POLICY if policy is None else policy
    if not isinstance(policy, Policy) or not (base is None or isinstance(base, Document)):
        raise BarkupError("`policy` must be a Policy, and `base` a Document.")
    if (count := len(operations)) > limits.OPERATIONS:
        message = f"The patch has {count:,} operations; {limits.OPERATIONS:,} is the most."
        return Result((Issue("invalid-patch", "too-many-operations", message),))
    apply = partial(_apply, operations, model_rules)
    if policy.track is None and document.format.suggestions() is None:
        return apply(document, policy, base)
    from barkup.patch.tracking.applying import apply_among_suggestions

    from_model = model_rules is not None
    return apply_among_suggestions(document, operations, policy, base, apply, from_model=from_model)


def _apply(
    operations: Sequence[Operation],
    model_rules: Check | None,
    document: Document,
    policy: Policy,
    base: Document | None,
) -> Result:
    try:
        if not any(each.edits_text(document.format) for each in operations):
            return _apply_to_nodes(document, operations, policy, base, model_rules)
        if base is None:
            return _apply_to_text(document, operations, policy, model_rules)
        return _merge_into_text(document, operations, policy, base, model_rules)
    except Refusal as refusal:
        return Result((refusal.issue,))
    except Rejection as rejection:
        return Result.rejected(rejection.issues)


def _apply_to_nodes(
    document: Document,
    operations: Sequence[Operation],
    policy: Policy,
    base: Document | None,
    model_rules: Check | None,
) -> Result:
    rebase, from_model = None, model_rules is not None
    if base is not None:
        from barkup.patch.rebase import Rebase

        seen = Draft(base, from_model, policy.signature())
        run(seen, operations)
        rebase = Rebase(seen, document)
        operations, policy = rebase.operations(operations), rebase.policy(policy)
        _reject(rebase.issues)
    draft = Draft(document, from_model, policy.signature())
    guard = Guard.for_policy(policy, draft)
    failures = run(draft, operations, guard)
    if rebase:
        _reject(rebase.conflicts(draft))
    _reject(failures)
    try:
        outcome = settled(draft, guard)
        if rebase:
            _reject(rebase.lost_comments(outcome))
        check_grammar(outcome, policy)
        check_format(outcome, policy)
        return _accepted(outcome, operations, draft.remarks, policy, model_rules)
    except Rejection as rejection:
        from barkup.patch.operations.view_steps import with_line

        return Result.rejected([with_line(issue, draft) for issue in rejection.issues])


def _apply_to_text(
    document: Document, operations: Sequence[Operation], policy: Policy, model_rules: Check | None
) -> Result:
    stages = Stages(document, operations, policy, model_rules is not None)
    try:
        outcome = stages.outcome()
        check_grammar(outcome, policy)
        return _accepted(outcome, operations, stages.remarks, policy, model_rules)
    except Rejection as rejection:
        raise Rejection(list(map(stages.with_line, rejection.issues))) from None


def _merge_into_text(
    document: Document,
    operations: Sequence[Operation],
    policy: Policy,
    base: Document,
    model_rules: Check | None,
) -> Result:
    """Apply quoted edits to the version that they quote, and merge the result into the document."""
    from barkup.patch.rebase import Rebase
    from barkup.patch.rebase.text import merged_operations

    rebase = Rebase(Draft(base), document)
    guards = rebase.policy(policy)
    if base.format.file_text(base) == document.format.file_text(document):
        return _apply_to_text(document, rebase.operations(operations), guards, model_rules)
    unguarded = replace(policy, within=(), locked=(), validators=(), tolerate_existing=True)
    ours = _apply_to_text(base, operations, unguarded, model_rules).outcome
    assert ours is not None, "A rejection is raised."
    _reject(rebase.text_conflicts(ours))
    # The rules for a model were met where it wrote the edit. What is merged is barkup's own patch.
    # Only a link that someone has added since can still lose its target.
    keeps_links = None if policy.refuse_losses is not False else False
    literal = replace(guards, refuse_losses=keeps_links, refuse_elisions=False)
    merged = _apply_to_text(document, merged_operations(ours, document), literal, None)
    assert merged.outcome is not None, "A rejection is raised."
    _reject(rebase.strays(ours, merged.outcome) or rebase.lost_comments(merged.outcome))
    return merged


def _accepted(
    outcome: Outcome,
    operations: Sequence[Operation],
    remarks: Sequence[Issue],
    policy: Policy,
    model_rules: Check | None,
) -> Result:
    """Make the result of a sound outcome, unless the policy or the rules for a model object."""
    from_model = model_rules is not None
    if from_model or policy.refuse_elisions or policy.refuse_losses or _quotes(operations):
        from barkup.patch.damage import refused_damage

        _reject(refused_damage(outcome, operations, remarks, policy, from_model))
    if policy.validators:
        _reject(list(validated(policy, outcome.after, tuple(outcome.changes))))
    check_bytes(outcome)
    replay = partial(apply_operations, policy=policy, model_rules=model_rules)
    result = Result.accepted(outcome, operations, remarks, replay, from_model)
    if model_rules:
        _reject(list(model_rules(result)))
    return result


def _quotes(operations: Sequence[Operation]) -> bool:
    return any(each.name == "replace" for each in operations)


def _reject(issues: Sequence[Issue]) -> None:
    if issues:
        raise Rejection(issues)
