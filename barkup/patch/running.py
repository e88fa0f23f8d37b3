"""Runs operations on a draft, one after another, and lists the ones that fail."""

from collections.abc import Sequence
from dataclasses import replace

from barkup.document.issues import Issue, Refusal, op_path
from barkup.patch.blame import Cascades
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.policy import Guard
from barkup.text.values import BadValue


def run(draft: Draft, operations: Sequence[Operation], guard: Guard | None = None) -> list[Issue]:
    """Run every operation, and list the failures that do not follow from an earlier one."""
    failures: list[Issue] = []
    cascades = None
    for index, operation in enumerate(operations):
        draft.op_index = index
        if draft.original.ambiguous:
            operation = _with_sole_owners(operation, draft)
        try:
            change = operation.apply(draft)
            draft.changes.append(change._replace(op_index=index) if index else change)
            if guard:
                guard.check(change.node_id)
            continue
        except Refusal as refusal:
            issue = refusal.issue
        except BadValue as fault:
            message = f"The operation {fault}."
            issue = Issue("invalid-patch", "bad-value", message, node_id=operation.subject_id)
        cascades = cascades or Cascades(draft)
        if not cascades.explain(issue, operation):
            failures.append(at_operation(issue, index))
        cascades.add(operation)
    return failures


def at_operation(issue: Issue, index: int) -> Issue:
    """Say in an issue which operation it is about."""
    # The dialect counts a duplicate id as a fault of the tree, which has a cause but no opIndex.
    if issue.code == "duplicate-id":
        return replace(issue, path=op_path(index), caused_by=index)
    return replace(issue, path=op_path(index), op_index=index)


def _with_sole_owners(operation: Operation, draft: Draft) -> Operation:
    """Let an id that several nodes shared name the last of them, once the others are gone."""

    def sole_owner(node_id: str, field: str) -> str:
        owners = draft.owners(node_id) if field in operation.id_fields else ()
        return owners[0] if len(owners) == 1 else node_id

    return operation.renamed(sole_owner)
