"""The one table of operations, from which the parser, the prompt and the tool schema all come."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from barkup.core import edits, textedits
from barkup.core.changes import Change
from barkup.core.draft import Draft
from barkup.core.edits import PLACEMENTS, Fields
from barkup.core.format import Format
from barkup.core.issues import Refusal
from barkup.core.values import kind_of
from barkup.core.wording import listing, nearest, quote

Kind = Literal["id", "string", "value", "node", "attributes"]
_PYTHON_TYPES = {"id": str, "string": str, "value": object, "node": dict, "attributes": dict}


class Operation(NamedTuple):
    name: str
    run: Callable[[Draft, Fields], Change]
    fields: Mapping[str, Kind]
    offered: Literal["always", "with names", "with text", "never"]
    """Where a model is told of it. What is never offered serves inverses and diffs."""
    summary: str = ""
    placed: bool = False
    """Whether it also takes exactly one of `PLACEMENTS`."""

    @property
    def required(self) -> list[str]:
        return [field for field, kind in self.fields.items() if kind != "attributes"]


_TABLE = (
    Operation(
        "set-attribute",
        edits.set_attribute,
        {"id": "id", "key": "string", "value": "value"},
        "always",
        "Set an attribute",
    ),
    Operation(
        "remove-attribute",
        edits.remove_attribute,
        {"id": "id", "key": "string"},
        "always",
        "Remove an attribute",
    ),
    Operation(
        "set-name", edits.set_name, {"id": "id", "name": "string"}, "with names", "Rename a node"
    ),
    Operation("remove", edits.remove, {"id": "id"}, "always", "Remove a node and all inside it"),
    Operation("insert", edits.insert, {"node": "node"}, "always", "Insert a new node", placed=True),
    Operation("move", edits.move, {"id": "id"}, "always", "Move a node", placed=True),
    Operation(
        "replace-text",
        textedits.replace_text,
        {"id": "id", "find": "string", "with": "string"},
        "with text",
        "Replace words that occur exactly once in a node",
    ),
    Operation(
        "set-text",
        textedits.set_text,
        {"id": "id", "text": "string"},
        "with text",
        "Replace all of a node's text, and its inline markup, with plain text",
    ),
    Operation(
        "wrap-text",
        textedits.wrap_text,
        {"id": "id", "find": "string", "type": "string", "attributes": "attributes"},
        "with text",
        "Put bold, a link or other inline markup around words",
    ),
    Operation(
        "set-type",
        edits.set_type,
        {"id": "id", "type": "string"},
        "with text",
        "Change a node's type",
    ),
    Operation("remove-name", edits.remove_name, {"id": "id"}, "never"),
    Operation("restore", edits.restore, {"node": "node"}, "never", placed=True),
    Operation("rewrite", edits.rewrite, {"id": "id", "node": "node"}, "never"),
)
OPERATIONS = {operation.name: operation for operation in _TABLE}


def offered(format: Format) -> list[Operation]:
    fitting = ("always", "with text" if format.native else "with names")
    return [operation for operation in _TABLE if operation.offered in fitting]


def parse_operation(fields: Any, format: Format) -> Operation:
    """The table's row for one item of a patch, once its fields are known to fit."""
    if not isinstance(fields, dict):
        raise Refusal("malformed-op", f"An operation must be an object, not {kind_of(fields)}.")
    name = fields.get("op")
    operation = OPERATIONS.get(name) if isinstance(name, str) else None
    if operation is None or "path" in fields:
        raise unknown_operation(fields, format)
    placements = 0
    for key, value in fields.items():
        if key in operation.fields:
            _check_kind(fields, key, value, operation.fields[key])
        elif operation.placed and key in PLACEMENTS:
            _check_kind(fields, key, value, "id")
            placements += 1
        elif key != "op":
            raise _unknown_field(operation, fields, key)
    if len(fields) - placements <= len(operation.fields):
        for key in operation.required:
            if key not in fields:
                message = f"{quote(name)} needs the field {quote(key)}."
                raise _refusal("missing-field", message, fields, _shape(operation))
    if operation.placed and placements != 1:
        raise _refusal(
            "several-placements" if placements else "missing-placement",
            f'{quote(name)} needs exactly one of "before", "after" and "parentId".',
            fields,
            '"before" and "after" name a sibling; "parentId" appends to a parent.',
        )
    return operation


def named_ids(fields: Any) -> Iterator[tuple[str, str]]:
    """The fields of an operation, well formed or not, that name a node, and those ids."""
    for key in ("id", *PLACEMENTS):
        if isinstance(fields, dict) and isinstance(fields.get(key), str):
            yield key, fields[key]


def unknown_operation(fields: Fields, format: Format) -> Refusal:
    names, name = [operation.name for operation in offered(format)], fields.get("op")
    choices = f"The operations are {listing(map(quote, names), 'and')}."
    if "path" in fields:
        if isinstance(name, str) and name in OPERATIONS and "id" in fields:
            return _unknown_field(OPERATIONS[name], fields, "path")
        message = 'This is JSON Patch. An anchored patch names a node by "id", never by "path".'
        return _refusal("json-patch", message, fields, choices)
    if "op" not in fields:
        return _refusal("missing-field", 'An operation needs the field "op".', fields, choices)
    meant = nearest(str(name), names, 0.7) if isinstance(name, str) else None
    meant = meant or _fitting(fields, format)
    hint = f"Did you mean {quote(meant)}?" if meant else choices
    return _refusal("unknown-op", f"There is no operation {quote(name)}.", fields, hint)


def _fitting(fields: Fields, format: Format) -> str | None:
    """The operation that takes just these fields. Never `remove`: a bare id could mean anything."""
    given = fields.keys() - {"op", *PLACEMENTS}
    placed = not fields.keys().isdisjoint(PLACEMENTS)
    for operation in offered(format):
        if set(operation.required) == given and operation.placed == placed:
            return None if operation.name.startswith("remove") else operation.name
    return None


def _check_kind(fields: Fields, key: str, value: Any, kind: Kind) -> None:
    wanted = _PYTHON_TYPES[kind]
    if not isinstance(value, wanted):
        message = f"{quote(key)} must be {kind_of(wanted())}, not {quote(value)}."
        raise _refusal("malformed-field", message, fields)


def _unknown_field(operation: Operation, fields: Fields, key: Any) -> Refusal:
    known = [*operation.fields, *(PLACEMENTS if operation.placed else ())]
    hint = _shape(operation)
    if operation.placed and key in ("index", "position", "at"):
        hint = 'Give the place by "before" or "after" and the id of a sibling.'
    elif (operation.name, key) == ("remove", "key"):
        hint = 'To remove an attribute, use "remove-attribute".'
    elif meant := nearest(str(key), (each for each in known if each not in fields)):
        hint = f"Did you mean {quote(meant)}?"
    message = f"{quote(operation.name)} has no field {quote(key)}."
    return _refusal("unknown-field", message, fields, hint)


def _shape(operation: Operation) -> str:
    fields = [*map(quote, operation.required), *["a placement"] * operation.placed]
    return f"{quote(operation.name)} takes {listing(fields, 'and')}."


def _refusal(reason: str, message: str, fields: Fields, hint: str | None = None) -> Refusal:
    return Refusal(reason, message, node_id=dict(named_ids(fields)).get("id"), hint=hint)
