"""The basic changes to a draft's tree, each of which is recorded as effects."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import (
    ABSENT,
    Added,
    Effect,
    FieldName,
    FieldSet,
    Moved,
    Position,
    Removed,
    TextChanged,
)
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, height, same_fields
from barkup.patch.draft.working_tree import END, Key, WorkingTree
from barkup.text.sequences import differing
from barkup.text.values import same_value
from barkup.text.wording import quote


class Placement(NamedTuple):
    """Where a node goes: before or after the node `anchor`, or at the end of its children."""

    how: str
    """The field of the operation that named the anchor: `before`, `after` or `parentId`."""
    anchor: str


class RecordingTree(WorkingTree):
    """The basic ways to change a tree: update, insert, move and remove. All record effects."""

    watcher: Callable[[Effect], None] | None = None
    """A function that is told of each effect just before it happens."""

    def __init__(self, original: Document) -> None:
        super().__init__(original)
        self.op_index = 0
        self.effects: list[Effect] = []

    def parent_for(self, placement: Placement) -> str:
        self.node(placement.anchor)
        if placement.how == "parentId":
            return placement.anchor
        parent_id = self.parent_id(placement.anchor)
        if parent_id is None:
            raise Refusal(
                "root-anchor",
                f"Nothing can go {placement.how} {quote(placement.anchor)}, which is the root.",
                node_id=placement.anchor,
                hint='Use "before" or "after" with the id of a sibling, or "parentId" to append.',
            )
        return parent_id

    def position(self, node_id: str) -> Position:
        parent_id = self.parent_id(node_id) or ""
        return Position(parent_id, self._siblings(parent_id).element_before(node_id))

    def update(self, node: Node) -> None:
        """Store a changed copy of what `node` gave. To change its runs, start from `subtree`."""
        old = self.node(node.id)
        for field, key, before, after in field_changes(old, node):
            self._record(FieldSet(self.op_index, node.id, field, key, before, after))
        if node.children is not old.children:
            self._reordered.add(node.id)
            self._record_text(node.id, old.children, node.children)
        self._nodes[node.id] = node
        self._changed(node.id)
        if node.type != old.type:
            # Its parent may not take the new type.
            self.touched.add(self.parent_id(node.id) or node.id)

    def set_attribute(self, node_id: str, key: str, value: object) -> None:
        """Set one attribute, or remove it if `value` is `ABSENT`. The value must be frozen."""
        before = self.attributes(node_id).get(key, ABSENT)
        if not same_value(before, value):
            self._record(FieldSet(self.op_index, node_id, "attribute", key, before, value))
        if node_id not in self._open_attributes:
            self._open_attributes[node_id] = dict(self.node(node_id).attributes)
        attributes = self._open_attributes[node_id]
        if value is ABSENT:
            attributes.pop(key, None)
        else:
            attributes[key] = value
        self._changed(node_id)

    def insert(self, node: Node, placement: Placement) -> None:
        parent_id = self.parent_for(placement)
        self._add(node, parent_id, self._key_before(parent_id, placement))

    def move(self, node_id: str, placement: Placement) -> None:
        parent_id = self.parent_for(placement)
        self._move(node_id, parent_id, self._key_before(parent_id, placement))

    def remove(self, node_id: str) -> Node:
        node = self.subtree(node_id)
        # The effects keep what is removed, so it may be no deeper than a document.
        if self.deepened and height(node) > limits.DEPTH:
            raise too_deep(node_id)
        self._record(Removed(self.op_index, node_id, self.parent_id(node_id) or "", node))
        self._unlink(node_id)
        self._forget(node)
        return node

    def _record(self, effect: Effect) -> None:
        if self.watcher:
            self.watcher(effect)
        self.effects.append(effect)

    def _record_text(self, node_id: str, before: Sequence[Node], after: Sequence[Node]) -> None:
        """Record a change of text, unless only elements came, went or changed places."""
        start, old_end, end = differing(before, after)
        olds, news = before[start:old_end], after[start:end]
        kept = {each.id for each in olds} & {each.id for each in news} - {""}
        old, new = ([n.id or n for n in side if not n.id or n.id in kept] for side in (olds, news))
        if old != new and not all(isinstance(each, str) for each in (*old, *new)):
            self._record(TextChanged(self.op_index, node_id, before, after))

    def _key_before(self, parent_id: str, placement: Placement) -> Key:
        how, anchor = placement
        if how == "after":
            return anchor
        return self._siblings(parent_id).before(anchor if how == "before" else END)

    def _add(self, node: Node, parent_id: str, previous: Key) -> None:
        self._record(Added(self.op_index, node.id, parent_id, node))
        self._register(node, parent_id)
        self._siblings(parent_id).add_after(previous, node.id)
        self._stale[parent_id].add(node.id)

    def _move(self, node_id: str, parent_id: str, previous: Key) -> None:
        lineage, destination = list(self.lineage(node_id)), list(self.lineage(parent_id))
        if node_id in destination:
            message = f"The node {quote(node_id)} cannot be placed inside itself."
            raise Refusal("move-into-self", message, node_id=node_id)
        self._record(Moved(self.op_index, node_id, parent_id, lineage[1]))
        if len(destination) >= len(lineage) or not self.deepened.isdisjoint(lineage):
            self.deepened.add(node_id)
        if previous != node_id:
            self._unlink(node_id)
            self._parents[node_id] = parent_id
            self._siblings(parent_id).add_after(previous, node_id)
            self._stale[parent_id].add(node_id)


def too_deep(node_id: str | None = None) -> Refusal:
    message = f"The document would be deeper than the limit of {limits.DEPTH} levels."
    return Refusal("too-deep", message, node_id=node_id)


def field_changes(old: Node, new: Node) -> Iterable[tuple[FieldName, str | None, object, object]]:
    """Yield the field, attribute key, old value and new value of each difference in own fields."""
    if old.type != new.type:
        yield "type", None, old.type, new.type
    if old.name != new.name:
        yield "name", None, old.name, new.name
    if old.saved_id != new.saved_id:
        yield "saved_id", None, old.saved_id, new.saved_id
    if old.marks != new.marks or not all(map(same_fields, old.marks, new.marks)):
        yield "marks", None, old.marks, new.marks
    before, after = old.attributes, new.attributes
    if before is not after:
        for key in before | after:
            was, now = before.get(key, ABSENT), after.get(key, ABSENT)
            if was is not now and not same_value(was, now):
                yield "attribute", key, was, now
    if old.source is not new.source and old.source != new.source:
        yield "source", None, old.source, new.source
