"""Runs a patch against a draft, and accepts the outcome whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import TIDYING, Outcome
from barkup.document.issues import Issue, Refusal, Violation, as_issues
from barkup.errors import BarkupError
from barkup.grammar.validation import newly, read_only_changes
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.policy import Guard, Policy, validated
from barkup.patch.result import Check, Result
from barkup.patch.running import Causes, at_operation, run
from barkup.patch.size import check_bytes, check_shape
from barkup.patch.stored_ids import duplicate_ids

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
    from_model = model_rules is not None
    rebase = None
    if base is not None:
        from barkup.patch.rebase import Rebase

        seen = Draft(base, from_model)
        run(seen, operations)
        rebase = Rebase(seen, document)
        operations, policy = rebase.operations(operations), rebase.policy(policy)
        if rebase.issues:
            return Result.rejected(rebase.issues)
    draft = Draft(document, from_model)
    guarded = policy.within or policy.locked or policy.max_removals is not None
    guard = Guard(policy, draft) if guarded else None
    failures = run(draft, operations, guard)
    if rebase and (stale := rebase.conflicts(draft)):
        return Result.rejected(stale)
    try:
        outcome = _checked_outcome(draft, guard, policy, failures)
    except Refusal as refusal:
        return Result((refusal.issue,))
    if not isinstance(outcome, Outcome):
        return Result.rejected(outcome)
    replay = partial(apply_operations, policy=policy, model_rules=model_rules)
    result = Result.accepted(outcome, operations, draft.remarks, replay, from_model)
    objections = list(model_rules(result)) if model_rules else []
    return Result.rejected(objections) if objections else result


def _checked_outcome(
    draft: Draft, guard: Guard | None, policy: Policy, failures: Sequence[Issue]
) -> Outcome | Sequence[Issue]:
    """Finish a draft whose operations have run, or else give the issues that stand in the way."""
    if failures:
        return failures
    check_shape(draft)
    if failures := _settle(draft, guard):
        return failures
    outcome = draft.outcome()
    if issues := _check_grammar(outcome, draft.touched, policy):
        return issues
    for objections in _later_checks(outcome, policy):
        if found := list(objections):
            return found
    check_bytes(outcome)
    return outcome


def _settle(draft: Draft, guard: Guard | None) -> list[Issue]:
    """Let the format tidy up. That obeys the policy too, and a fault counts as the last op's."""
    last, deepened, draft.op_index = draft.op_index, len(draft.deepened), TIDYING
    try:
        draft.format.settle(draft)
        if len(draft.deepened) > deepened:
            check_shape(draft)
        if guard:
            guard.check(draft.original.root.id)
    except Refusal as refusal:
        return [at_operation(refusal.issue, last)]
    return []


def _check_grammar(outcome: Outcome, touched: set[str], policy: Policy) -> tuple[Issue, ...]:
    before, after = outcome.before, outcome.after
    after.validate_after(before, touched)
    violations = after.validation.violations()
    if after.grammar.has_read_only:
        violations += read_only_changes(before, after, sorted(touched))
    if not violations:
        return ()
    fresh = newly(violations, before.validation.violations())
    causes, caused = Causes(outcome.effects), set(fresh)

    def cause(violation: Violation) -> int | None:
        return causes(violation) if violation in caused else None

    return as_issues(after, fresh if policy.tolerate_existing else violations, cause)


def _later_checks(outcome: Outcome, policy: Policy) -> Iterator[Iterable[Issue]]:
    """Yield each check's issues. The caller stops at the first, so validators see sound input."""
    after = outcome.after
    found = list(after.format.check(outcome, policy))
    if after.format.id_keys:
        found += duplicate_ids(outcome)
    if found:
        violations = [each for each in found if isinstance(each, Violation)]
        issues = as_issues(after, violations, Causes(outcome.effects))
        yield [*(each for each in found if isinstance(each, Issue)), *issues]
    if policy.refuse_elisions or policy.refuse_losses:
        from barkup.patch.warnings import elisions, losses

        refused = [*elisions(outcome)] if policy.refuse_elisions else []
        if policy.refuse_losses:
            refused += losses(outcome)
        yield (replace(issue, code="policy-violation") for issue in refused)
    if policy.validators:
        yield validated(policy, after, tuple(outcome.changes))
