"""Tells a patch's independent failures from those that follow from an earlier one."""

from collections.abc import Iterator

from barkup import limits
from barkup.model.issues import Issue
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation, named_ids

_ABOUT_CONTENT = (
    "absent-attribute",
    "absent-name",
    "no-match",
    "several-matches",
    "crosses-markup",
)


class Cascades:
    """The nodes that might be otherwise, had the failed operations worked."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._content: set[str] = set()
        self._place: set[str] = set()

    def add(self, fields: object, operation: type[Operation] | None) -> None:
        if not isinstance(fields, dict):
            return
        ids = set(_new_ids(fields.get("node")))
        if isinstance(fields.get("id"), str) and fields["id"] in self._draft:
            ids.add(fields["id"])
        self._content |= ids
        if not (operation and operation.in_place):
            self._place |= ids

    def explain(self, issue: Issue, fields: object) -> bool:
        if issue.reason in _ABOUT_CONTENT:
            return issue.node_id in self._content
        if issue.reason == "move-into-self":
            return any(self._misplaced(node_id) for _, node_id in named_ids(fields))
        return issue.reason in ("unknown-id", "duplicate-id") and self._misplaced(issue.node_id)

    def _misplaced(self, node_id: str | None) -> bool:
        if node_id is not None and node_id in self._draft:
            return not self._place.isdisjoint(self._draft.lineage(node_id))
        return node_id in self._place


def _new_ids(root: object) -> Iterator[str]:
    """The ids in a node that may be malformed, or even contain itself."""
    level = [root]
    for _ in range(limits.DEPTH):
        nodes = {id(node): node for node in level if isinstance(node, dict)}.values()
        yield from (node["id"] for node in nodes if isinstance(node.get("id"), str))
        lists = [node["children"] for node in nodes if isinstance(node.get("children"), list)]
        if not (level := [child for children in lists for child in children]):
            return
