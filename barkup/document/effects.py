"""What each operation of an accepted patch did."""

from collections.abc import Iterator, Sequence, Set
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from barkup.document.nodes import Node
from barkup.document.trees import to_tree
from barkup.text.values import copy_value


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""No value, where None would be JSON's `null`."""


class Position(NamedTuple):
    parent_id: str
    after: str | None
    """The element before it, if any."""


class Change(NamedTuple):
    """`before` and `after` are values, names, texts, positions, a node or a tuple of nodes."""

    op: str
    node_id: str
    before: Any = ABSENT
    after: Any = ABSENT
    key: str | None = None
    parent_id: str | None = None
    placed_after: str | None = None
    op_index: int = 0

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, object] = {"op": self.op, "opIndex": self.op_index, "id": self.node_id}
        if self.key is not None:
            fields["key"] = self.key
        if self.parent_id is not None:
            fields["parentId"] = self.parent_id
        for side, value in (("before", self.before), ("after", self.after)):
            if value is not ABSENT:
                fields[side] = _plain(value)
        return fields


def _plain(value: object) -> object:
    if isinstance(value, Node):
        return to_tree(value, handles=True)
    if isinstance(value, Position):
        return {"parentId": value.parent_id, "after": value.after}
    return list(map(_plain, value)) if isinstance(value, tuple) else copy_value(value)


if TYPE_CHECKING:
    from barkup.document.document import Document

TIDYING = -1
"""The `op_index` of what a format did after the last operation."""

FieldName = Literal["type", "name", "attribute", "marks", "saved_id", "source"]


class FieldSet(NamedTuple):
    op_index: int
    node_id: str
    field: FieldName
    key: str | None
    """The attribute, if that is the field."""
    before: object
    after: object


class TextChanged(NamedTuple):
    """A stretch of a node's children in which the runs differ."""

    op_index: int
    node_id: str
    before: Sequence[Node]
    after: Sequence[Node]


class Added(NamedTuple):
    op_index: int
    node_id: str
    parent_id: str
    node: Node


class Removed(NamedTuple):
    op_index: int
    node_id: str
    parent_id: str
    node: Node


class Moved(NamedTuple):
    op_index: int
    node_id: str
    parent_id: str
    old_parent_id: str


Effect = FieldSet | TextChanged | Added | Removed | Moved


def holders(effect: Effect) -> tuple[str, ...]:
    """The nodes in which an effect takes place."""
    if isinstance(effect, Moved):
        return effect.old_parent_id, effect.parent_id
    return (effect.parent_id if isinstance(effect, Added | Removed) else effect.node_id,)


class Outcome(NamedTuple):
    """A patch that ran to its end, before or after it was accepted."""

    before: "Document"
    after: "Document"
    effects: Sequence[Effect]
    changes: Sequence[Change]
    touched: Set[str]
    """The nodes that are new, gone, or changed in their own fields or list of children."""
    verbatim: Set[str]
    """The nodes that an inverse or a diff put back as they were stored."""

    def versions(self) -> Iterator[tuple[Node | None, Node | None]]:
        """Each touched node as it was and as it is. None if it is new, or gone."""
        for node_id in sorted(self.touched):
            old, new = self.before.find(node_id), self.after.find(node_id)
            if old is not new:
                yield old, new
