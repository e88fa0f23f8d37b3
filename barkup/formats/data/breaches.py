"""A JSON Schema validator's errors, in barkup's words and with hints."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from barkup.document.reasons import Reason
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.values import kind_of
from barkup.text.wording import clip, listing, nearest, plural, printable, quote, suggest

_VALUE = "invalid-attribute-value"
_COUNTS: dict[str, tuple[Reason, str]] = {
    "minItems": ("too-few-children", "least"),
    "maxItems": ("too-many-children", "most"),
}
_LIMITS = {
    "minimum": "is below the minimum of {}",
    "maximum": "is above the maximum of {}",
    "exclusiveMinimum": "is not above {}",
    "exclusiveMaximum": "is not below {}",
    "multipleOf": "is not a multiple of {}",
    "minLength": "is shorter than {} characters",
    "maxLength": "is longer than {} characters",
    "pattern": "does not match the pattern {}",
}


class Breach(NamedTuple):
    code: str
    reason: Reason
    message: str
    path: Sequence[str | int]
    key: str | None = None
    """One that the object at `path` lacks, or must not have."""
    hint: str | None = None
    rule: str = ""
    """With the value at fault, so that an old breach is told from a new one."""
    severity: int = 0


def breaches(errors: Iterable[ValidationError], schema: dict[str, object]) -> Iterator[Breach]:
    for error in errors:
        value = error.instance
        rule = f"{error.schema_path} {'' if isinstance(value, dict | list) else repr(value)}"
        for breach in _worded(error, schema):
            yield breach if breach.rule else breach._replace(rule=rule)


def _worded(error: ValidationError, schema: dict[str, object]) -> Iterator[Breach]:
    path, kind = error.instance_path, error.kind.name
    value: Any = error.instance
    detail: Any = error.kind.value
    declared = _part(schema, error.schema_path[:-1]).get("properties", {})
    code: Reason
    if kind == "required":
        wanted = _described(declared.get(detail), schema)
        message, code = f"{_name(path)} needs the key {quote(detail)}.", "missing-attribute"
        yield Breach(code, code, message, path, detail, f"Give it {quote(detail)}{wanted}.")
    elif kind in ("additionalProperties", "unevaluatedProperties"):
        for key in detail:
            message, code = f"{_name(path)} takes no key {quote(key)}.", "unknown-attribute"
            free = [name for name in declared if name not in value]
            free = [meant] if (meant := nearest(key, declared)) else free
            yield Breach(
                code, code, message, path, key, suggest(key, free) if free else "Remove it."
            )
    elif kind in _COUNTS:
        reason, bound = _COUNTS[kind]
        message = (
            f"{_name(path)} must have at {bound} {plural(detail, 'item')}, and has {len(value)}."
        )
        yield Breach(
            "invalid-child-count", reason, message, path, severity=abs(len(value) - detail)
        )
    elif kind in ("anyOf", "oneOf") and detail and all(detail):
        yield from _of_choice(error, detail, schema)
    elif kind == "type":
        yield _wrong_type(error, detail)
    elif kind in ("enum", "const"):
        yield _not_among(error, _options(error))
    elif kind in _LIMITS:
        message = f"{_name(path)} is {quote(value)}, which {_LIMITS[kind].format(quote(detail))}."
        bounded = kind in ("minimum", "maximum")
        hint = f"The nearest allowed value is {quote(detail)}." if bounded else None
        yield Breach(_VALUE, "schema-violation", message, path, hint=hint)
    else:
        said = error.message
        said = said if len(said) <= 200 else f"{said[:60]}…{said[-130:]}"
        message = f"{_name(path)} breaks the schema: {printable(said)}."
        yield Breach(_VALUE, "schema-violation", message, path)


def _of_choice(
    error: ValidationError, branches: list[list[ValidationError]], schema: dict[str, object]
) -> Iterator[Breach]:
    """The faults by the alternative that was most likely meant: its type, and then its tag, fit."""
    depth = len(error.instance_path)

    def misfits(branch: list[ValidationError], kinds: Sequence[str], below: int) -> list[Any]:
        return [n for n in branch if n.kind.name in kinds and len(n.instance_path) == depth + below]

    typed = [branch for branch in branches if not misfits(branch, ["type"], 0)]
    if not typed:
        types = [name for each in branches for name in misfits(each, ["type"], 0)[0].kind.value]
        yield _wrong_type(error, list(dict.fromkeys(types)))
        return
    for below in (0, 1):
        tags = [misfits(branch, ["const", "enum"], below) for branch in typed]
        if len(typed) > 1 and all(tags) and len({str(n[0].instance_path) for n in tags}) == 1:
            yield _not_among(tags[0][0], [option for n in tags for option in _options(n[0])])
            return
    best = min(typed, key=lambda branch: (len(misfits(branch, ["const"], 1)), len(branch)))
    yield from breaches(best, schema)


def _wrong_type(error: ValidationError, types: Sequence[str]) -> Breach:
    value: Any = error.instance
    hint = f"Send a value of type {listing(types)}."
    if "string" in types and isinstance(value, int | float):
        hint = f'Send "{quote(value)}", in quotes.'
    with suppress(JsonError):
        meant = kind_of(parse_json(value)).split()[-1] if isinstance(value, str) else None
        if meant in types or (meant == "number" and "integer" in types and "." not in value):
            hint = f"Send {clip(value.strip())}, without quotes."
    message = (
        f"{_name(error.instance_path)} must be of type {listing(types)}, "
        f"not {kind_of(value)} ({quote(value)})."
    )
    return Breach(_VALUE, "wrong-type", message, error.instance_path, hint=hint)


def _not_among(error: ValidationError, options: list[object]) -> Breach:
    value, choices = error.instance, listing(map(quote, options))
    names = [option for option in options if isinstance(option, str)]
    meant = nearest(value, names) if isinstance(value, str) else None
    message = f"{_name(error.instance_path)} must be {choices}, not {quote(value)}."
    hint = f"Did you mean {quote(meant)}?" if meant else f"Use {choices}."
    return Breach(_VALUE, "schema-violation", message, error.instance_path, hint=hint)


def _options(error: ValidationError) -> list[object]:
    detail: Any = error.kind.value
    return list(detail) if error.kind.name == "enum" else [detail]


def _name(path: Sequence[str | int]) -> str:
    if not path:
        return "The document"
    if isinstance(path[-1], str):
        return quote(path[-1])
    return f"An item of {quote(path[-2])}" if path[1:] and isinstance(path[-2], str) else "An item"


def _part(schema: Any, path: Iterable[str | int]) -> dict[str, Any]:
    try:
        for step in path:
            schema = schema[str(step) if isinstance(schema, dict) else int(step)]
    except (LookupError, TypeError, ValueError):
        return {}
    return (
        schema
        if isinstance(schema, dict) and isinstance(schema.get("properties", {}), dict)
        else {}
    )


def _described(rule: object, schema: dict[str, object]) -> str:
    if isinstance(rule, dict) and isinstance(rule.get("$ref"), str):
        rule = _part(schema, rule["$ref"].split("/")[1:])
    match rule:
        case {"enum": list(options)}:
            return f": {listing(map(quote, options))}"
        case {"type": str(name)}:
            return f", of type {name}"
    return ""
