"""What each operation of an accepted patch did."""

from enum import Enum
from typing import Any, NamedTuple

from barkup.model.nodes import Node
from barkup.model.trees import to_tree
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
