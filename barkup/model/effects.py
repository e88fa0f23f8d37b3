"""What a patch did to a document, in terms that every operation and format share."""

from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING, Literal, NamedTuple

from barkup.model.changes import Change
from barkup.model.nodes import Node

if TYPE_CHECKING:
    from barkup.model.document import Document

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
