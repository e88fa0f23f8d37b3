"""Carries a patch from the version that its author saw to the one that there is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from barkup.core.align import Alignment
from barkup.core.changes import ABSENT
from barkup.core.document import Document
from barkup.core.issues import Issue, op_path
from barkup.core.nodes import Node, elements, text_of, walk
from barkup.core.operations import named_ids
from barkup.core.policy import Policy
from barkup.core.sequences import staying
from barkup.core.values import same_value
from barkup.core.wording import quote


def rebased(
    operations: Sequence[Any], policy: Policy, base: Document, current: Document
) -> tuple[list[Any], Policy, list[Issue]]:
    """The patch and policy in the current version's handles, and the operations gone stale."""
    since = _Since(base, current)
    translated, issues = [], []
    own: set[str] = set()
    for index, fields in enumerate(operations):
        ids = {key: each for key, each in named_ids(fields) if each in base and each not in own}
        faults = ((each, since.fault(fields, key, each)) for key, each in ids.items())
        for node_id, fault in faults:
            if fault:
                issues.append(_stale(index, node_id, *fault))
                break
        renamed = {key: since.pairs[each] for key, each in ids.items() if each in since.pairs}
        translated.append(fields | renamed if renamed else fields)
        own.update(_inserted_id(fields))
    within, locked = ([*map(since.sure_id, ids)] for ids in (policy.within, policy.locked))
    return translated, replace(policy, within=within, locked=locked), issues


def _inserted_id(fields: Any) -> Iterator[str]:
    node = fields.get("node") if isinstance(fields, dict) and "id" not in fields else None
    if isinstance(node, dict) and isinstance(node.get("id"), str):
        yield node["id"]


def _stale(index: int, node_id: str, reason: str, what: str) -> Issue:
    return Issue(
        "stale-patch",
        reason,
        f"Since the patch was written, the node {quote(node_id)} {what}.",
        op_path(index),
        node_id,
        op_index=index,
        hint="Look at the current document and write the patch again.",
    )


class _Since:
    """What other people did between the base and the current version."""

    def __init__(self, base: Document, current: Document) -> None:
        self._base, self._current = base, current
        self._alignment = Alignment(base, current)
        self.pairs = self._alignment.pairs
        self._staying: dict[str, set[str]] = {}

    def sure_id(self, node_id: str) -> str:
        """What a node is called now. A guess must not decide what is locked, so it gives none."""
        sure = node_id in self.pairs and not self._is_guessed(node_id)
        return self.pairs[node_id] if sure else node_id

    def fault(self, fields: dict[str, Any], role: str, node_id: str) -> tuple[str, str] | None:
        if node_id not in self.pairs:
            return "node-removed", "was removed"
        if self._is_guessed(node_id):
            return "node-changed", "or its neighbours changed so much that it cannot be told again"
        old, new = self._base.node(node_id), self._current.node(self.pairs[node_id])
        if role in ("before", "after"):
            return None if self._same_parent(old, new) else ("node-moved", "was moved")
        if role == "parentId":
            return None
        if fields.get("op") == "move":
            return None if self._same_place(old, new) else ("node-moved", "was moved")
        changed = self._changed_part(fields, old, new)
        return ("node-changed", f"had its {changed} changed") if changed else None

    def _is_guessed(self, node_id: str) -> bool:
        return any(node.id in self._alignment.guessed for node in self._base.lineage(node_id))

    def _changed_part(self, fields: dict[str, Any], old: Node, new: Node) -> str | None:
        op, key, content = fields.get("op"), fields.get("key"), self._alignment.content
        if op in ("set-attribute", "remove-attribute") and isinstance(key, str):
            values = old.attributes.get(key, ABSENT), new.attributes.get(key, ABSENT)
            return None if same_value(*values) else f"attribute {quote(key)}"
        if op in ("set-name", "remove-name"):
            return None if old.name == new.name else "name"
        if op == "set-type":
            return None if old.type == new.type else "type"
        if op in ("replace-text", "wrap-text") and isinstance(fields.get("find"), str):
            return None if _match_survives(fields["find"], old, new) else "text"
        if op == "set-text":
            inside = self._alignment.inside
            return None if inside(old) == inside(new) else "text"
        if op in ("remove", "rewrite"):
            same = content(old) == content(new) and all(
                map(self._same_extras, walk(old), walk(new))
            )
            return None if same else "content"
        return None

    def _same_extras(self, old: Node, new: Node) -> bool:
        """Fields of the app's own are content too. A native node's note is only its spelling."""
        base, current = self._base.format, self._current.format
        if base.native or base.name != current.name:
            return True
        return same_value(base.pack_source(old), current.pack_source(new))

    def _same_parent(self, old: Node, new: Node) -> bool:
        before, after = self._base.parent(old.id), self._current.parent(new.id)
        return before is None or after is None or self.pairs.get(before.id) == after.id

    def _same_place(self, old: Node, new: Node) -> bool:
        before, after = self._base.parent(old.id), self._current.parent(new.id)
        if before is None or after is None or not self._same_parent(old, new):
            return before is None
        if before.id not in self._staying:
            olds = [self.pairs[node.id] for node in elements(before) if node.id in self.pairs]
            self._staying[before.id] = staying(olds, [node.id for node in elements(after)])
        return new.id in self._staying[before.id]


def _match_survives(find: str, old: Node, new: Node) -> bool:
    """Whether the words are still there, and not just written again somewhere else."""
    before, after = text_of(old), text_of(new)
    if find not in before:
        return True
    (old_head, _, old_tail), (head, _, tail) = before.partition(find), after.partition(find)
    neighbour_kept = old_head.split()[-1:] == head.split()[-1:] or (
        old_tail.split()[:1] == tail.split()[:1]
    )
    return neighbour_kept and after.count(find) == before.count(find)
