"""Runs a patch against a draft, and accepts the outcome whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from barkup.core import limits
from barkup.core.changes import Change
from barkup.core.document import Document
from barkup.core.doubts import Doubts
from barkup.core.draft import Draft
from barkup.core.errors import BarkupError
from barkup.core.issues import Issue, Refusal, capped, op_path
from barkup.core.nodes import height
from barkup.core.operations import named_ids, parse_operation
from barkup.core.payload import too_deep
from barkup.core.policy import Guard, Policy, validated
from barkup.core.result import Result
from barkup.core.rules import Violation
from barkup.core.validation import Causes, as_issues, newly, read_only_changes
from barkup.core.values import BadValue, kind_of

_DEFAULT_POLICY = Policy()


def apply_patch(
    document: Document, operations: Any, policy: Policy | None, base: Document | None
) -> Result:
    policy = _DEFAULT_POLICY if policy is None else policy
    if not isinstance(policy, Policy) or not (base is None or isinstance(base, Document)):
        raise BarkupError("`policy` must be a Policy, and `base` a Document.")
    if issue := _check_whole(operations):
        return Result((issue,))
    if base is not None:
        from barkup.core.stale import rebased

        operations, policy, stale = rebased(operations, policy, base, document)
        if stale:
            return _rejected(stale)
    draft = Draft(document)
    if failures := run(draft, operations, policy) or _check_size(draft):
        return _rejected(failures)
    document.format.settle(draft)
    patched, changes = draft.finish(), tuple(draft.changes)
    if issues := _check_grammar(draft, patched, policy):
        return Result(issues)
    for objections in _later_checks(document, patched, changes, policy):
        if found := list(objections):
            return _rejected(found)
    return Result(changes=changes, versions=(document, patched))


def run(draft: Draft, operations: Sequence[Any], policy: Policy = _DEFAULT_POLICY) -> list[Issue]:
    """Run every operation, and list the failures that do not follow from an earlier one."""
    guarded = policy.within or policy.locked or policy.max_removals is not None
    guard = Guard(policy, draft) if guarded else None
    failures: list[Issue] = []
    doubts = Doubts(draft)
    for index, fields in enumerate(operations):
        if draft.original.ambiguous:
            fields = _with_sole_owners(fields, draft)
        try:
            change = parse_operation(fields, draft.format).run(draft, fields)
            draft.changes.append(Change(*change[:-1], index) if index else change)
            if guard:
                guard.check(change)
            continue
        except Refusal as refusal:
            issue = refusal.issue
        except BadValue as fault:
            node_id = dict(named_ids(fields)).get("id")
            issue = Issue("invalid-patch", "bad-value", f"The operation {fault}.", node_id=node_id)
        if not doubts.explain(issue, fields):
            failures.append(_placed(issue, index))
        doubts.add(fields)
    return failures


def _placed(issue: Issue, index: int) -> Issue:
    # The dialect counts a duplicate id as a fault of the tree, which has a cause but no opIndex.
    if issue.code == "duplicate-id":
        return replace(issue, path=op_path(index), caused_by=index)
    return replace(issue, path=op_path(index), op_index=index)


def _with_sole_owners(fields: Any, draft: Draft) -> Any:
    """An id that several nodes shared names the last of them, once the others are gone."""
    owners = {key: draft.owners(node_id) for key, node_id in named_ids(fields)}
    sole = {key: handles[0] for key, handles in owners.items() if len(handles) == 1}
    return fields | sole if sole else fields


def _check_whole(operations: Any) -> Issue | None:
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


def _check_size(draft: Draft) -> list[Issue]:
    for node_id in sorted(draft.deepened):
        if (
            node_id in draft
            and draft.depth(node_id) + height(draft.subtree(node_id)) - 1 > limits.DEPTH
        ):
            return [too_deep(node_id).issue]
    original = draft.original
    if len(original) + len(draft.touched) > limits.NODES:
        added = sum(node_id in draft and node_id not in original for node_id in draft.touched)
        if len(original) + added - len(draft.removed) > limits.NODES:
            message = f"The document would have more than the limit of {limits.NODES:,} nodes."
            return [Issue("invalid-patch", "too-many-nodes", message)]
    return []


def _check_grammar(draft: Draft, patched: Document, policy: Policy) -> tuple[Issue, ...]:
    original = draft.original
    patched._standing = original.standing.after(patched, draft.touched)
    violations = patched.standing.violations()
    if patched.grammar.has_read_only:
        violations += read_only_changes(original, patched, sorted(draft.touched))
    if not violations:
        return ()
    fresh = newly(violations, original.standing.violations())
    causes, caused = Causes(draft.changes), set(fresh)

    def cause(violation: Violation) -> int | None:
        return causes(violation) if violation in caused else None

    return as_issues(patched, fresh if policy.tolerate_existing else violations, cause)


def _later_checks(
    before: Document, after: Document, changes: Sequence[Change], policy: Policy
) -> Iterator[Iterable[Issue]]:
    """Each runs only if the ones before found nothing, so validators see sound documents."""
    yield after.format.review(before, after, changes, policy)
    if policy.refuse_elisions:
        from barkup.core.warnings import elisions

        yield (replace(issue, code="policy-violation") for issue in elisions(changes))
    if policy.validators:
        yield validated(policy, after, changes)


def _rejected(issues: Sequence[Issue]) -> Result:
    return Result(capped(issues, len(issues)))
