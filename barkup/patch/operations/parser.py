"""Turns the JSON of a patch into typed operations. This is the one place that reads it."""

from collections.abc import Collection, Sequence
from typing import NoReturn, Self

from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.document.reasons import Reason
from barkup.patch.draft import Draft
from barkup.patch.operations.base import PLACEMENTS, Fields, Kind, Operation, Rename
from barkup.patch.operations.table import offered, operation_of
from barkup.patch.operations.targeted import Targeted
from barkup.patch.operations.targets import TARGETS
from barkup.text.values import kind_of
from barkup.text.wording import listing, nearest, quote, similar_id

_PYTHON_TYPES: dict[Kind, type] = {
    "id": str,
    "string": str,
    "markup": str,
    "value": object,
    "node": dict,
    "attributes": dict,
    "flag": bool,
    "count": int,
    "array": list,
}


class Malformed(Operation):
    """An item that is no operation. It fails in its turn, so that later failures are listed too."""

    name = "(malformed)"

    def __init__(self, item: object, refusal: Refusal) -> None:
        super().__init__(item if isinstance(item, dict) else {})
        self.refusal = refusal
        meant = operation_of(item)
        self.in_place = meant is not None and meant.in_place

    def renamed(self, rename: Rename) -> Self:
        """Rename the one id that a later operation's failure may be traced to."""
        if self.subject_id is None:
            return self
        return type(self)(self.json | {"id": rename(self.subject_id, "id")}, self.refusal)

    def apply(self, draft: Draft) -> NoReturn:
        raise self.refusal


def parse_patch(
    patch: object, format: Format, *, from_model: bool = False, told: Collection[str] | None = None
) -> list[Operation]:
    """Make an operation of each item, or raise a `Refusal` if the whole is no patch.

    A patch `from_model` cannot use the operations of inverses and diffs, which write a file's raw
    spelling. `told` names the operations that its author was told of, and hints name only those.
    """
    if not isinstance(patch, list | tuple):
        message = f"A patch must be an array of operations, not {kind_of(patch)}."
        hint = "Put even a single operation in square brackets."
        raise Refusal("not-an-array", message, hint=hint)
    operations: list[Operation] = []
    for item in patch:
        try:
            operation = operation_of(item)
            if not isinstance(item, dict):
                message = f"An operation must be an object, not {kind_of(item)}."
                raise Refusal("malformed-op", message)
            if operation is None or (from_model and not operation.summary):
                raise _unknown_operation(item, offered(format, told))
            if format.takes_only_quotes and operation.name not in ("replace", "revert"):
                message = 'This file can be edited only with "replace".'
                hint = 'Send {"op":"replace","old":"the text as it stands","new":"the new text"}.'
                raise Refusal("foreign-syntax", message, hint=hint)
            if "path" in item and "id" not in item:
                raise _unknown_operation(item, offered(format, told))
            operations.append(_parsed(item, operation))
        except Refusal as refusal:
            operations.append(Malformed(item, refusal))
    return operations


def _parsed(fields: Fields, operation: type[Operation]) -> Operation:
    if "path" in fields:
        raise _unknown_field(operation, fields, "path")
    name, placements = operation.name, 0
    for key, value in fields.items():
        if key in operation.fields:
            _check_kind(fields, key, value, operation.fields[key])
        elif operation.placed and key in PLACEMENTS:
            _check_kind(fields, key, value, "id")
            placements += 1
        elif key == "drops":
            _check_kind(fields, key, value, "flag")
        elif key != "op":
            raise _unknown_field(operation, fields, key)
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
    for key in operation.id_fields:
        if key in fields and fields[key].startswith(TARGETS):
            return Targeted(operation(fields))
    return operation(fields)


def _unknown_operation(fields: Fields, known: Sequence[type[Operation]]) -> Refusal:
    choices = f"The operations are {listing((quote(each.name) for each in known), 'and', 30)}."
    if "path" in fields:
        message = 'This is JSON Patch. An anchored patch names a node by "id", never by "path".'
        return _refusal("json-patch", message, fields, choices)
    if "op" not in fields:
        return _refusal("missing-field", 'An operation needs the field "op".', fields, choices)
    name = fields["op"]
    if operation_of(fields):
        hint = f"{choices} A program's own patch takes --strict."
        return _refusal("unknown-op", f"A reply cannot use {quote(name)}.", fields, hint)
    word = name if isinstance(name, str) else ""
    # A guess must not lead a model to an operation that removes more than it meant to.
    harmless = [each for each in known if not each.destructive]
    meant = (
        _surely_meant(word, known)
        or nearest(word, [each.name for each in harmless], 0.7)
        or _fitting(fields, harmless)
    )
    hint = f"Did you mean {quote(meant)}?" if meant else choices
    return _refusal("unknown-op", f"There is no operation {quote(name)}.", fields, hint)


def _surely_meant(word: str, known: Sequence[type[Operation]]) -> str | None:
    """Find the operation of which a word is a synonym, a shortening or a misspelling."""
    plain = word.lower().replace("_", "-")
    for operation in known:
        shortened = "-" in plain[:-2] and operation.name.startswith(plain)
        if shortened or plain in operation.synonyms:
            return operation.name
    return similar_id(plain, [each.name for each in known])


def _fitting(fields: Fields, known: Sequence[type[Operation]]) -> str | None:
    """Find the operation that takes just these fields. A guess is never one that removes."""
    given = fields.keys() - {"op", *PLACEMENTS}
    placed = not fields.keys().isdisjoint(PLACEMENTS)
    for operation in known:
        if set(operation.required) == given and operation.placed == placed:
            return None if operation.name.startswith("remove") else operation.name
    return None


def _check_kind(fields: Fields, key: str, value: object, kind: Kind) -> None:
    wanted = _PYTHON_TYPES[kind]
    if not isinstance(value, wanted) or (wanted is int and (value is True or value < 1)):  # type: ignore[operator]
        noun = "a whole number from 1" if wanted is int else kind_of(wanted())
        raise _refusal(
            "malformed-field", f"{quote(key)} must be {noun}, not {quote(value)}.", fields
        )


def _unknown_field(operation: type[Operation], fields: Fields, key: object) -> Refusal:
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


def _shape(operation: type[Operation]) -> str:
    fields = [quote(key) for key in operation.required]
    if operation.placed:
        fields.append("a placement")
    return f"{quote(operation.name)} takes {listing(fields, 'and')}."


def _refusal(reason: Reason, message: str, fields: Fields, hint: str | None = None) -> Refusal:
    node_id = fields.get("id")
    return Refusal(
        reason, message, node_id=node_id if isinstance(node_id, str) else None, hint=hint
    )
