"""Runs operations on a draft, one after another, and lists the ones that fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from barkup import limits
from barkup.document.effects import (
    Added,
    Change,
    Moved,
    Removed,
)
from barkup.document.issues import Issue, Refusal, op_path
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.policy import Guard
from barkup.text.values import BadValue


def run(
    draft: Draft, operations: Sequence[Operation], guard: Guard | None = None, first: int = 0
) -> list[Issue]:
    """Run every operation, and list the failures that do not follow from an earlier one."""
    failures: list[Issue] = []
    cascades, order = None, WrittenOrder(draft)
    for index, operation in enumerate(operations, first):
        draft.op_index = index
        if draft.original.ambiguous:
            operation = _with_sole_owners(operation, draft)
        try:
            change = order.apply(operation) if draft.from_model else operation.apply(draft)
            draft.changes.append(change._replace(op_index=index) if index else change)
            if guard:
                guard.check(change.node_id)
            continue
        except Refusal as refusal:
            issue = refusal.issue
            if issue.reason in ("too-large", "too-many-nodes"):
                # Each later operation would measure the huge draft, only to fail in the same way.
                return [*failures, at_operation(issue, index)]
        except BadValue as fault:
            message = f"The operation {fault}."
            issue = Issue("invalid-patch", "bad-value", message, node_id=operation.subject_id)
        cascades = cascades or Cascades(draft)
        if not cascades.explain(issue, operation):
            failures.append(at_operation(issue, index))
        cascades.add(operation)
    return failures


class WrittenOrder:
    """Makes the nodes that a model places after one anchor stand in the order that it wrote."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._followers: dict[str, str] = {}
        """For each anchor, as it was written, the node that was last placed after it."""
        self._anchors: dict[str, str] = {}
        """For each of the nodes in `_followers`, the anchor that it was placed after."""

    def apply(self, operation: Operation) -> Change:
        draft, anchor = self._draft, operation.json.get("after")
        known = len(draft.effects)
        end = self._end_after(anchor) if isinstance(anchor, str) else anchor
        if end != anchor and end != operation.subject_id:
            chained = operation.renamed(lambda name, field: str(end) if field == "after" else name)
            change = chained.apply(draft)._replace(placed_after=None)
        else:
            change = operation.apply(draft)
        effects = draft.effects[known:]
        for each in effects:
            if isinstance(each, Moved | Removed):
                self._followers.pop(each.node_id, None)
                self._followers.pop(self._anchors.pop(each.node_id, ""), None)
        placed = [each for each in effects if isinstance(each, Added | Moved)]
        if placed and isinstance(anchor, str):
            last = [each for each in placed if each.parent_id == placed[0].parent_id][-1].node_id
            self._anchors.pop(self._followers.get(anchor, ""), None)
            self._followers[anchor], self._anchors[last] = last, anchor
        return change

    def _end_after(self, anchor: str) -> str:
        """Find the last of the nodes that were placed after an anchor, or after one of those."""
        while self._followers.get(anchor, "") in self._draft:
            anchor = self._followers[anchor]
        return anchor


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


_ABOUT_CONTENT = (
    "absent-attribute",
    "absent-name",
    "no-match",
    "several-matches",
    "crosses-markup",
)


class Cascades:
    """Tracks the nodes that failed operations would have changed, to skip follow-on failures."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._content: set[str] = set()
        self._place: set[str] = set()

    def add(self, failed: Operation) -> None:
        ids = set(_new_ids(failed.json.get("node")))
        if failed.subject_id is not None and failed.subject_id in self._draft:
            ids.add(failed.subject_id)
        self._content |= ids
        if not failed.in_place:
            self._place |= ids

    def explain(self, issue: Issue, operation: Operation) -> bool:
        """Tell whether an issue may only follow from an earlier failure."""
        if issue.reason in _ABOUT_CONTENT:
            return issue.node_id in self._content
        if issue.reason == "move-into-self":
            return any(self._misplaced(node_id) for _, node_id in operation.named_ids())
        return issue.reason in ("unknown-id", "duplicate-id") and self._misplaced(issue.node_id)

    def _misplaced(self, node_id: str | None) -> bool:
        if node_id is not None and node_id in self._draft:
            return not self._place.isdisjoint(self._draft.lineage(node_id))
        return node_id in self._place


def _new_ids(root: object) -> Iterator[str]:
    """Yield the ids in a new node's JSON, which may be malformed or even contain itself."""
    level = [root]
    for _ in range(limits.DEPTH):
        nodes = {id(node): node for node in level if isinstance(node, dict)}.values()
        yield from (node["id"] for node in nodes if isinstance(node.get("id"), str))
        lists = [node["children"] for node in nodes if isinstance(node.get("children"), list)]
        if not (level := [child for children in lists for child in children]):
            return
