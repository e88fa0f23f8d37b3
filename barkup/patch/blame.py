"""Finds the operation of a patch that is behind a changed node or a broken rule."""

from collections.abc import Sequence

from barkup.document.effects import (
    TIDYING,
    Added,
    Effect,
    FieldSet,
    Moved,
    Outcome,
    Removed,
    TextChanged,
    holders,
)
from barkup.document.issues import Violation
from barkup.document.nodes import walk


def authors(outcome: Outcome) -> dict[str, int]:
    """Map each node that was added, changed or removed to the last operation that did so."""
    found: dict[str, int] = {}
    for effect in outcome.effects:
        index = effect.op_index
        if isinstance(effect, Moved):
            continue
        nodes = walk(effect.node) if isinstance(effect, Added | Removed) else ()
        if index != TIDYING:
            found[effect.node_id] = index
            found.update((node.id, index) for node in nodes)
        elif (holder := holders(effect)[0]) in outcome.after:
            # A format has made nodes of a value that an operation set, in place of the old ones.
            above = (found[each.id] for each in outcome.after.lineage(holder) if each.id in found)
            if (author := next(above, None)) is not None:
                for node_id in (effect.node_id, *(node.id for node in nodes)):
                    found.setdefault(node_id, author)
    return found


class Causes:
    """Finds the operation behind a violation: the last one to touch what it is about."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self._attribute: dict[tuple[str, str | None], int] = {}
        self._node: dict[str, int] = {}
        self._place: dict[str, int] = {}
        self._content: dict[str, int] = {}
        self._count: dict[tuple[str, str], int] = {}
        operations = {effect.op_index for effect in effects} - {TIDYING}
        self._only = operations.pop() if len(operations) == 1 else None
        for effect in effects:
            if effect.op_index != TIDYING:
                self._record(effect)
            elif isinstance(effect, Added) and effect.node.name is not None:
                # A format has made a node of a value that an operation set.
                parent_id, name = effect.parent_id, effect.node.name
                index = self._attribute.get((parent_id, name), self._node.get(parent_id))
                if index is not None:
                    self._record(effect._replace(op_index=index))

    def _record(self, effect: Effect) -> None:
        index = effect.op_index
        match effect:
            case FieldSet(key=str(key)):
                self._attribute[effect.node_id, key] = index
            case FieldSet(field="type" | "saved_id" | "source"):
                self._node[effect.node_id] = index
            case FieldSet(field="marks") | TextChanged():
                self._content[effect.node_id] = index
            case Added() | Removed():
                reason = "too-many-children" if isinstance(effect, Added) else "too-few-children"
                self._content[effect.parent_id] = self._count[effect.parent_id, reason] = index
                self._node.update((node.id, index) for node in walk(effect.node))
                if isinstance(effect, Removed) and effect.node.name is not None:
                    self._attribute.setdefault((effect.parent_id, effect.node.name), index)
            case Moved(node_id=node_id, parent_id=parent_id, old_parent_id=old_parent_id):
                self._place[node_id] = self._content[parent_id] = index
                self._content[old_parent_id] = index
                if parent_id != old_parent_id:
                    self._count[old_parent_id, "too-few-children"] = index
                    self._count[parent_id, "too-many-children"] = index

    def __call__(self, violation: Violation) -> int | None:
        node_id, subject = violation.node_id, violation.subject
        suspects = [self._node.get(node_id), self._attribute.get((node_id, violation.attribute))]
        if violation.code in ("invalid-child", "invalid-reference"):
            suspects.append(self._node.get(subject))
        if violation.code == "invalid-child":
            suspects.append(self._place.get(subject))
        direct = violation.attribute is not None or violation.code == "unknown-type"
        if (node_id, violation.reason) in self._count:
            suspects.append(self._count[node_id, violation.reason])
        elif not direct and (violation.code != "invalid-child" or set(suspects) == {None}):
            suspects += [self._content.get(node_id), self._place.get(node_id)]
        return max((index for index in suspects if index is not None), default=self._only)
