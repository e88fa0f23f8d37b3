"""Mistakes that models make in real use."""

from itertools import islice

from barkup.document.document import Document
from barkup.document.nodes import Node, elements
from barkup.grammar.grammar import Grammar
from barkup.patch.operations.base import placement_of
from barkup.seeding.operators.fault import NotApplicable, first_operation, unplaced, with_first
from barkup.seeding.requests import fenced, shown
from barkup.seeding.tasks import Patch, Task

_PARENTS_TRIED = 200
_VALUE_FIELDS = {
    "set-name": "name",
    "set-text": "text",
    "replace-text": "with",
    "replace-node": "with",
}


def cut_off(task: Task) -> str:
    """The reply stops two thirds of the way through."""
    reply = fenced(task.patch)
    return reply[: len(reply) * 2 // 3]


def wrong_type(task: Task) -> Patch:
    """A number or a boolean is sent in quotes, or a string in an array."""
    operation = first_operation(task, "set-attribute", "insert", *_VALUE_FIELDS)
    if "node" not in operation:
        field = "content" if "content" in operation else _VALUE_FIELDS.get(task.edit, "value")
        return with_first(task, operation | {field: _retyped(operation[field])})
    node = operation["node"]
    for key, value in node.get("attributes", {}).items():
        attributes = node["attributes"] | {key: _retyped(value)}
        patch = with_first(task, operation | {"node": node | {"attributes": attributes}})
        if not task.apply(patch).ok:
            return patch
    raise NotApplicable("The new node has no attribute whose type is checked.")


def json_patch(task: Task) -> Patch:
    """The operation is written as JSON Patch (RFC 6902), with a path in place of an id."""
    operation, document = first_operation(task), task.document
    if new := "id" not in operation and (operation.get("node") or operation.get("content")):
        path = _destination(document, operation)
        return with_first(task, {"op": "add", "path": path, "value": new})
    if "id" not in operation or "through" in operation:
        raise NotApplicable("One operation of JSON Patch cannot say this.")
    path = _pointer(document, operation["id"])
    if task.edit in ("move", "copy"):
        moved = {"op": task.edit, "from": path, "path": _destination(document, operation)}
        return with_first(task, moved)
    if "key" in operation:
        path += "/attributes/" + operation["key"].replace("~", "~0").replace("/", "~1")
    elif task.edit not in ("remove", "replace-node"):
        path += "/" + task.edit.rpartition("-")[2]
    if task.edit.startswith("remove"):
        return with_first(task, {"op": "remove", "path": path})
    fields = ("value", "name", "with", "text", "type", "node")
    for field in filter(operation.__contains__, fields):
        return with_first(task, {"op": "replace", "path": path, "value": operation[field]})
    raise NotApplicable("One operation of JSON Patch cannot say this.")


def illegal_child(task: Task) -> Patch:
    """The node goes into a parent that does not take its type, as near the right one as can be."""
    operation, document = first_operation(task, "insert", "move", "copy"), task.document
    if type(document.grammar) is Grammar and not document.grammar.types:
        raise NotApplicable("Without a grammar, any parent takes any child.")
    anchor = document.node(placement_of(operation).anchor)
    nearby = [*document.lineage(anchor.id), *elements(anchor), *islice(document, _PARENTS_TRIED)]
    nearest_of_type: dict[str, Node] = {}
    for node in nearby:
        nearest_of_type.setdefault(node.type, node)
    for parent in nearest_of_type.values():
        patch = with_first(task, unplaced(operation) | {"parentId": parent.id})
        if any(issue.code == "invalid-child" for issue in task.apply(patch).issues):
            return patch
    raise NotApplicable("No parent was found that refuses this type of child.")


def move_into_self(task: Task) -> Patch:
    """The node is moved beside a child of its own, or into itself."""
    operation = unplaced(first_operation(task, "move"))
    children = elements(task.document.node(operation["id"]))
    place = {"after": children[-1].id} if children else {"parentId": operation["id"]}
    return with_first(task, operation | place)


def _retyped(value: object) -> object:
    return [value] if isinstance(value, str) else shown(value)


def _pointer(document: Document, node_id: str) -> str:
    parent = document.parent(node_id)
    if parent is None:
        return ""
    return f"{_pointer(document, parent.id)}/children/{_index(document, node_id)}"


def _index(document: Document, node_id: str) -> int:
    parent = document.parent(node_id)
    return [child.id for child in elements(parent)].index(node_id) if parent else 0


def _destination(document: Document, operation: dict[str, object]) -> str:
    how, anchor = placement_of(operation)
    if how == "parentId":
        return f"{_pointer(document, anchor)}/children/-"
    children = _pointer(document, anchor).rpartition("/")[0]
    return f"{children}/{_index(document, anchor) + (how == 'after')}"
