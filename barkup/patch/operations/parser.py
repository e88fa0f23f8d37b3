"""One item of a patch as an operation, or what is wrong with its shape."""

from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.document.reasons import Reason
from barkup.patch.operations.base import PLACEMENTS, Fields, Kind, Operation, named_ids
from barkup.patch.operations.table import STRICT, Dialect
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


def parse_operation(fields: object, format: Format, dialect: Dialect = STRICT) -> Operation:
    if not isinstance(fields, dict):
        raise Refusal("malformed-op", f"An operation must be an object, not {kind_of(fields)}.")
    operation = dialect.operation_of(fields)
    if operation is None or "path" in fields:
        raise unknown_operation(fields, format, dialect)
    name, placements = operation.name, 0
    for key, value in fields.items():
        if key in operation.fields:
            _check_kind(fields, key, value, operation.fields[key])
        elif operation.placed and key in PLACEMENTS:
            _check_kind(fields, key, value, "id")
            placements += 1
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
    return operation.of(fields)


def unknown_operation(fields: Fields, format: Format, dialect: Dialect) -> Refusal:
    offered, name = dialect.offered(format), fields.get("op")
    choices = f"The operations are {listing((quote(each.name) for each in offered), 'and', 30)}."
    if "path" in fields:
        if (operation := dialect.operation_of(fields)) and "id" in fields:
            return _unknown_field(operation, fields, "path")
        message = 'This is JSON Patch. An anchored patch names a node by "id", never by "path".'
        return _refusal("json-patch", message, fields, choices)
    if "op" not in fields:
        return _refusal("missing-field", 'An operation needs the field "op".', fields, choices)
    word, meant = name if isinstance(name, str) else "", None
    if dialect.cautious_hints:
        meant = _surely_meant(word, offered)
        offered = [each for each in offered if not each.destructive]
    meant = meant or nearest(word, [each.name for each in offered], 0.7)
    meant = meant or _fitting(fields, offered)
    hint = f"Did you mean {quote(meant)}?" if meant else choices
    return _refusal("unknown-op", f"There is no operation {quote(name)}.", fields, hint)


def _surely_meant(word: str, offered: list[type[Operation]]) -> str | None:
    """By a known synonym, a shortened name or a slip of the pen."""
    plain = word.lower().replace("_", "-")
    for operation in offered:
        shortened = "-" in plain[:-2] and operation.name.startswith(plain)
        if shortened or plain in operation.synonyms:
            return operation.name
    return similar_id(plain, [each.name for each in offered])


def _fitting(fields: Fields, offered: list[type[Operation]]) -> str | None:
    """The operation that takes just these fields. Never `remove`: a bare id could mean anything."""
    given = fields.keys() - {"op", *PLACEMENTS}
    placed = not fields.keys().isdisjoint(PLACEMENTS)
    for operation in offered:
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
    fields = [*map(quote, operation.required), *["a placement"] * operation.placed]
    return f"{quote(operation.name)} takes {listing(fields, 'and')}."


def _refusal(reason: Reason, message: str, fields: Fields, hint: str | None = None) -> Refusal:
    return Refusal(reason, message, node_id=dict(named_ids(fields)).get("id"), hint=hint)
