"""Runs a patch against a draft, and accepts the outcome whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import TIDYING, Change, Outcome
from barkup.document.issues import Issue, Refusal, Violation, as_issues, capped, op_path
from barkup.errors import BarkupError
from barkup.grammar.validation import newly, read_only_changes
from barkup.patch.blame import Cascades, Causes
from barkup.patch.draft import Draft
from barkup.patch.operations.base import named_ids
from barkup.patch.operations.parser import parse_operation
from barkup.patch.operations.table import STRICT, Dialect
from barkup.patch.policy import Guard, Policy, validated
from barkup.patch.result import Result
from barkup.patch.size import check_bytes, check_shape
from barkup.patch.stored_ids import duplicate_ids
from barkup.text.values import BadValue, kind_of

_DEFAULT_POLICY = Policy()


def apply_patch(
    document: Document,
    operations: Any,
    policy: Policy | None = None,
    base: Document | None = None,
    dialect: Dialect = STRICT,
) -> Result:
    policy = _DEFAULT_POLICY if policy is None else policy
    if not isinstance(policy, Policy) or not (base is None or isinstance(base, Document)):
        raise BarkupError("`policy` must be a Policy, and `base` a Document.")
    if issue := _check_whole(operations):
        return Result((issue,))
    rebase = None
    if base is not None:
        from barkup.patch.rebase import Rebase

        seen = Draft(base)
        run(seen, operations, dialect)
        rebase = Rebase(seen, document)
        operations, policy = rebase.operations(operations, dialect), rebase.policy(policy)
        if rebase.issues:
            return _rejected(rebase.issues)
    draft = Draft(document)
    guarded = policy.within or policy.locked or policy.max_removals is not None
    guard = Guard(policy, draft) if guarded else None
    failures = run(draft, operations, dialect, guard)
    if rebase and (stale := rebase.conflicts(draft)):
        return _rejected(stale)
    if failures:
        return _rejected(failures)
    try:
        return _finished(draft, guard, policy, operations, dialect)
    except Refusal as refusal:
        return Result((refusal.issue,))


def _finished(
    draft: Draft, guard: Guard | None, policy: Policy, operations: Any, dialect: Dialect
) -> Result:
    check_shape(draft)
    if failures := _settle(draft, guard):
        return _rejected(failures)
    outcome = draft.outcome()
    if issues := _check_grammar(outcome, draft.touched, policy):
        return Result(issues)
    for objections in _later_checks(outcome, policy):
        if found := list(objections):
            return _rejected(found)
    check_bytes(outcome)
    return Result.accepted(outcome, operations, draft.remarks, policy, dialect)


def run(
    draft: Draft,
    operations: Sequence[object],
    dialect: Dialect = STRICT,
    guard: Guard | None = None,
) -> list[Issue]:
    """Run every operation, and list the failures that do not follow from an earlier one."""
    draft.forgiving, draft.refuses_tags = dialect.forgiving, dialect.refuses_tags
    failures: list[Issue] = []
    cascades = None
    for index, fields in enumerate(operations):
        draft.op_index = index
        if draft.original.ambiguous:
            fields = _with_sole_owners(fields, draft)
        try:
            change = parse_operation(fields, draft.format, dialect).apply(draft)
            draft.changes.append(Change(*change[:-1], index) if index else change)
            if guard:
                guard.check(change.node_id)
            continue
        except Refusal as refusal:
            issue = refusal.issue
        except BadValue as fault:
            node_id = dict(named_ids(fields)).get("id")
            issue = Issue("invalid-patch", "bad-value", f"The operation {fault}.", node_id=node_id)
        cascades = cascades or Cascades(draft)
        if not cascades.explain(issue, fields):
            failures.append(_placed(issue, index))
        cascades.add(fields, dialect.operation_of(fields))
    return failures


def _settle(draft: Draft, guard: Guard | None) -> list[Issue]:
    """What a format does to tidy up is held to the policy too, and laid to the last operation."""
    last, deepened, draft.op_index = draft.op_index, len(draft.deepened), TIDYING
    try:
        draft.format.settle(draft)
        if len(draft.deepened) > deepened:
            check_shape(draft)
        if guard:
            guard.check(draft.original.root.id)
    except Refusal as refusal:
        return [_placed(refusal.issue, last)]
    return []


def _placed(issue: Issue, index: int) -> Issue:
    # The dialect counts a duplicate id as a fault of the tree, which has a cause but no opIndex.
    if issue.code == "duplicate-id":
        return replace(issue, path=op_path(index), caused_by=index)
    return replace(issue, path=op_path(index), op_index=index)


def _with_sole_owners(fields: Any, draft: Draft) -> object:
    """An id that several nodes shared names the last of them, once the others are gone."""
    owners = {key: draft.owners(node_id) for key, node_id in named_ids(fields)}
    sole = {key: handles[0] for key, handles in owners.items() if len(handles) == 1}
    return fields | sole if sole else fields


def _check_whole(operations: object) -> Issue | None:
    if not isinstance(operations, list | tuple):
        message = f"A patch must be an array of operations, not {kind_of(operations)}."
        hint = "Put even a single operation in square brackets."
        return Issue("invalid-patch", "not-an-array", message, hint=hint)
    if len(operations) > limits.OPERATIONS:
        message = (
            f"The patch has {len(operations):,} operations; {limits.OPERATIONS:,} is the most."
        )
        return Issue("invalid-patch", "too-many-operations", message)
    return None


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
    """Each runs only if the ones before found nothing, so validators see sound documents."""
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
        refused += losses(outcome) if policy.refuse_losses else ()
        yield (replace(issue, code="policy-violation") for issue in refused)
    if policy.validators:
        yield validated(policy, after, tuple(outcome.changes))


def _rejected(issues: Sequence[Issue]) -> Result:
    return Result(capped(issues, len(issues)))
