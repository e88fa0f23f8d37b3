"""Two records of what a patch did: changes for apps, and effects for barkup's own checks.

An operation gives one `Change`, in the terms of the patch. It also has any number of effects, in
terms of the tree, which are the same five kinds whatever the operation was.
"""

from collections.abc import Iterator, Sequence, Set
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from barkup.document.nodes import Node
from barkup.document.trees import to_tree
from barkup.text.values import copy_value

if TYPE_CHECKING:
    from barkup.document.document import Document


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""The mark for a missing value. None cannot serve, since it is JSON's `null`."""


class Position(NamedTuple):
    """Where an element stands in a document."""

    parent_id: str
    after: str | None
    """The id of the previous sibling element, if there is one."""


class Change(NamedTuple):
    """What one operation did, as an app is shown it.

    Depending on the operation, `before` and `after` are values, names, texts, positions, a node or
    a tuple of nodes.
    """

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


TIDYING = -1
"""The `op_index` of the effects that a format has while it tidies, after the last operation."""

FieldName = Literal["type", "name", "attribute", "marks", "saved_id", "source"]


class FieldSet(NamedTuple):
    """The effect of changing one of a node's own fields."""

    op_index: int
    node_id: str
    field: FieldName
    key: str | None
    """The attribute's key, if `field` is "attribute"."""
    before: object
    after: object


class TextChanged(NamedTuple):
    """The effect of changing a node's runs. It holds a stretch of children, before and after."""

    op_index: int
    node_id: str
    before: Sequence[Node]
    after: Sequence[Node]


class Added(NamedTuple):
    """The effect of adding a node, with everything inside it."""

    op_index: int
    node_id: str
    parent_id: str
    node: Node


class Removed(NamedTuple):
    """The effect of removing a node, with everything inside it."""

    op_index: int
    node_id: str
    parent_id: str
    node: Node


class Moved(NamedTuple):
    """The effect of moving a node, to another parent or among its siblings."""

    op_index: int
    node_id: str
    parent_id: str
    old_parent_id: str


Effect = FieldSet | TextChanged | Added | Removed | Moved


def holders(effect: Effect) -> tuple[str, ...]:
    """Give the ids of the nodes whose own fields or children an effect changes."""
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
    edits_text: bool = False
    """Whether the patch edited the file's own text, so that `after` is that text read again."""

    @classmethod
    def joined(cls, original: "Document", outcomes: Sequence["Outcome"]) -> "Outcome":
        """Join outcomes, each of which starts from the document that the one before it left."""
        return cls(
            original,
            outcomes[-1].after if outcomes else original,
            [effect for each in outcomes for effect in each.effects],
            [change for each in outcomes for change in each.changes],
            {node_id for each in outcomes for node_id in each.touched},
            {node_id for each in outcomes for node_id in each.verbatim},
            any(each.edits_text for each in outcomes),
        )

    def versions(self) -> Iterator[tuple[Node | None, Node | None]]:
        """Yield each touched node as it was and as it is, with None if it is new or gone."""
        for node_id in sorted(self.touched):
            old, new = self.before.find(node_id), self.after.find(node_id)
            if old is not new:
                yield old, new
