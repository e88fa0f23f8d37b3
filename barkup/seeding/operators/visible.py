"""Operators for faults whose cause a model can see in its prompt.

Each function's docstring describes the corrupted patch that it returns.
"""

import re
from itertools import count, islice

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, text_of
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import shown_value, written
from barkup.patch.inline.finding import shared_ends
from barkup.patch.operations.base import Fields, placement_of
from barkup.patch.operations.table import OPERATIONS
from barkup.seeding.operators.fault import NotApplicable, first_operation, unplaced, with_first
from barkup.seeding.requests import as_reply, shown
from barkup.seeding.tasks import Patch, Task, id_fields

# The five classes of Study AJ in barkup-bench, by Kevin Peckham.


def dangling_id(task: Task) -> Patch:
    """The operation's target, or an insert's anchor, is an id that no node has."""
    operation = first_operation(task)
    fields = id_fields(operation)
    if not fields:
        raise NotApplicable("The operation names no node.")
    ids = (f"n{number}" for number in count(999_999))
    absent = next(each for each in ids if each not in task.document)
    return with_first(task, operation | {fields[0]: absent})


def missing_field(task: Task) -> Patch:
    """The placement is left out, or else the last field."""
    operation, row = first_operation(task), OPERATIONS[task.edit]
    if row.placed:
        return with_first(task, unplaced(operation))
    del operation[row.required[-1]]
    return with_first(task, operation)


def malformed_op(task: Task) -> Patch:
    """The operation is an invented one."""
    return with_first(task, first_operation(task) | {"op": "update-node"})


def bad_anchor(task: Task) -> Patch:
    """The node is placed before the root."""
    operation = unplaced(first_operation(task, "insert", "move", "copy"))
    return with_first(task, operation | {"before": task.document.root.id})


def unknown_attribute(task: Task) -> Patch:
    """The key is one that the grammar does not declare."""
    operation = first_operation(task, "set-attribute")
    grammar = task.document.grammar
    # Where any camelCase key is accepted, only a key of another shape is unknown.
    strict = grammar.types and grammar.unknown_attributes == "error"
    return with_first(task, operation | {"key": "unknownSetting" if strict else "unknown setting"})


# Mistakes that models make in real use.

_PARENTS_TRIED = 200
_VALUE_FIELDS = {
    "set-name": "name",
    "set-text": "text",
    "replace-text": "with",
    "replace-node": "with",
}


def cut_off(task: Task) -> str:
    """The reply stops two thirds of the way through."""
    reply = as_reply(task.patch)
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


# A `find` that does not have exactly one match.

_FILLERS = ("the", "a", "this", "also")


def paraphrased_find(task: Task) -> Patch:
    """The words are quoted from memory, with one more than the text has."""
    operation, text = _text_edit(task)
    words = operation["find"].split()
    for filler in _FILLERS:
        find = " ".join([*words[:-1], filler, *words[-1:]])
        if filler not in words and find not in text:
            return with_first(task, operation | {"find": find})
    raise NotApplicable("Every paraphrase that was tried is in the text too.")


def ambiguous_find(task: Task) -> Patch:
    """Only the words that change are quoted, and they occur more than once."""
    operation, _ = _text_edit(task)
    if "with" in operation:
        operation["find"], operation["with"] = _changed_words(operation["find"], operation["with"])
    if operation["find"]:
        # Failing the node itself, its parent: a model often names the section for the sentence.
        for node in list(task.document.lineage(operation["id"]))[:2]:
            if text_of(node).count(operation["find"]) > 1:
                return with_first(task, operation | {"id": node.id})
    raise NotApplicable("The words that change occur only once.")


def _text_edit(task: Task) -> tuple[Fields, str]:
    operation = first_operation(task, "replace-text", "wrap-text")
    return operation, text_of(task.document.node(operation["id"]))


def _changed_words(old: str, new: str) -> tuple[str, str]:
    head, tail = shared_ends(old, new)
    while head and old[head - 1].isalnum():
        head -= 1
    while tail and old[-tail].isalnum():
        tail -= 1
    return old[head : len(old) - tail], new[head : len(new) - tail]


# Mistakes in writing markup, and in naming several matches or siblings.

_MARKUP_FIELDS = {"replace-node": "with", "insert": "content"}


def unclosed_tag(task: Task) -> Patch:
    """The markup lacks the end tag that comes first."""
    field, markup = _markup(task)
    broken, count = re.subn(r"</[^<>]+>", "", markup, count=1)
    if not count:
        raise NotApplicable("The markup has no end tag.")
    return with_first(task, task.patch[0] | {field: broken})


def markup_as_node(task: Task) -> Patch:
    """The markup is sent in `node`, which takes an object."""
    field, markup = _markup(task)
    rest = {key: value for key, value in task.patch[0].items() if key != field}
    return with_first(task, rest | {"node": markup})


def tags_in_find(task: Task) -> Patch:
    """The words are quoted with the tags that the view shows around them."""
    operation = first_operation(task, "unwrap-text")
    kind, words = operation["type"], operation["find"]
    return with_first(task, operation | {"find": f"<{kind}>{words}</{kind}>"})


def tags_in_text(task: Task) -> Patch:
    """Formatting is added by writing its tags in the plain text of a `replace-text`."""
    operation = first_operation(task, "wrap-text")
    kind, words = operation["type"], operation["find"]
    given = {key: shown_value(value) for key, value in operation.get("attributes", {}).items()}
    tagged = f"<{kind}{written(given)}>{words}</{kind}>"
    edit = {"op": "replace-text", "id": operation["id"], "find": words, "with": tagged}
    return with_first(task, edit)


def wrong_formatting(task: Task) -> Patch:
    """The formatting to take off is one that the words do not have."""
    operation = first_operation(task, "unwrap-text")
    return with_first(task, operation | {"type": "u" if operation["type"] == "span" else "span"})


def missing_all(task: Task) -> Patch:
    """Words that occur several times are replaced without `all` or `occurrence`."""
    operation = first_operation(task, "replace-text")
    if not operation.pop("all", None) and not operation.pop("occurrence", None):
        raise NotApplicable("The words occur only once.")
    return with_first(task, operation)


def bad_occurrence(task: Task) -> Patch:
    """`occurrence` counts past the last match."""
    operation = first_operation(task, "replace-text")
    matches = text_of(task.document.node(operation["id"])).count(operation["find"])
    if operation.get("all") or not matches:
        raise NotApplicable("It needs a patch that replaces one match in a node's words.")
    return with_first(task, operation | {"occurrence": matches + 1})


def stray_through(task: Task) -> Patch:
    """`through` names a node inside the last sibling, or else their parent."""
    operation, document = first_operation(task), task.document
    if operation.get("through") not in document:
        raise NotApplicable('It needs an operation with "through".')
    last = document.node(operation["through"])
    stray = (elements(last) or [document.parent(last.id) or last])[-1]
    return with_first(task, operation | {"through": stray.id})


def _markup(task: Task) -> tuple[str, str]:
    operation = first_operation(task, *_MARKUP_FIELDS)
    if (field := _MARKUP_FIELDS[task.edit]) not in operation:
        raise NotApplicable("The operation holds no markup.")
    return field, operation[field]
