"""A JSON Schema as a grammar, which judges the value that a program would read from the file.

The validator's errors are put into barkup's words, given hints, and traced to their nodes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.reasons import Reason
from barkup.errors import BarkupError
from barkup.formats.data.format import DataFormat
from barkup.formats.data.values import ITEM, OBJECT, VALUE
from barkup.formats.json.format import JsonFormat
from barkup.grammar.grammar import Grammar
from barkup.text.jsontext import JsonError, parse_json, write_json
from barkup.text.values import kind_of
from barkup.text.wording import clip, listing, nearest, plural, printable, quote, suggest

_LONGEST_DESCRIPTION = 8000
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_LITERALS = ("const", "enum", "default", "required")
_UNSAID = frozenset({"$schema", "$id", "$comment", "title", "examples"})
_SHAPE = frozenset(
    {*_NAMED_SCHEMAS, "$ref", "type", "items", "prefixItems", "required", "additionalProperties"}
    | {"allOf", "anyOf", "oneOf"}
)
_BAD_VALUE = "invalid-attribute-value"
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


class _SchemaError(NamedTuple):
    """One way in which a value breaks the schema, before it is traced to a node."""

    code: str
    reason: Reason
    message: str
    path: Sequence[str | int]
    key: str | None = None
    """The key that the object at `path` lacks, or must not have."""
    hint: str | None = None
    rule: str = ""
    """The broken rule and the value at fault, by which an old error is told from a new one."""
    severity: int = 0


class JsonSchemaGrammar(Grammar):
    """A grammar with no node types, which validates the whole document after each patch."""

    judges_values = True

    def __init__(self, schema: dict[str, object]) -> None:
        super().__init__()
        self.data, self._schema = schema, _plain(schema)
        try:
            # The standard makes the keyword `format` a mere note. No reference is ever fetched.
            self._validator = jsonschema_rs.validator_for(
                self._schema, validate_formats=False, offline=True
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise BarkupError(f"Bad grammar: as a JSON Schema, {_fault_of(error)}") from None

    def __reduce__(self) -> tuple[object, ...]:
        return JsonSchemaGrammar, (self.data,)

    def describe(self, show_rules: bool = True) -> str:
        """Give the schema for a prompt. A long one loses its notes, or is left out."""
        opening = "The document's value must stay valid against"
        for unsaid in (_UNSAID, _UNSAID | {"description", "default"}):
            text = write_json(_trimmed(self.data, unsaid, show_rules))
            if len(text) <= _LONGEST_DESCRIPTION:
                return f"{opening} this JSON Schema:\n{text}"
        return f"{opening} a JSON Schema. Give new values the shape of those beside them."

    def check_document(self, document: Document) -> Iterator[Violation]:
        format = document.format
        if not isinstance(format, DataFormat | JsonFormat) and format.name != "toml":
            message = f"A JSON Schema is for JSON, YAML or TOML, and this is {format.name}."
            yield Violation("parse-failed", "wrong-format", message, document.root.id)
            return
        finder = _NodeFinder(format)
        for top, value in finder.values(document):
            try:
                found = list(_explained(self._validator.iter_errors(_plain(value)), self._schema))
            except ValueError as error:
                message = f"The document cannot be checked against the schema: {_fault_of(error)}"
                found = [_SchemaError(_BAD_VALUE, "not-checked", message, [])]
            yield from (finder.placed(each, top) for each in found)


class _NodeFinder:
    """Finds the node that holds the value at a path."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._inside: dict[int, object] = {}
        """The result of `_stored` for each node, since many errors may share a path."""

    def values(self, document: Document) -> Iterator[tuple[Node, object]]:
        if isinstance(self._format, DataFormat):
            return self._format.values(document)
        if self._format.name == "toml":
            return iter([(document.root, document.note.value)])
        return iter([(document.root, parse_json(self._format.file_text(document)))])

    def placed(self, fault: _SchemaError, top: Node) -> Violation:
        node, rest = self._holder(top, fault.path)
        key = fault.key or next((step for step in rest if step in node.attributes), None)
        key = VALUE if node.type == ITEM and isinstance(self._format, DataFormat) else key
        return Violation(
            fault.code,
            fault.reason,
            fault.message,
            node.id,
            attribute=key and str(key),
            hint=fault.hint,
            subject=f"{rest} {fault.rule}",
            severity=fault.severity,
        )

    def _holder(self, node: Node, path: Sequence[str | int]) -> tuple[Node, Sequence[str | int]]:
        """Give the deepest element on a path, and the rest of the path from there."""
        value, taken = self._stored(node), 0
        for count, step in enumerate(path, 1):
            try:
                value = value[str(step) if isinstance(value, dict) else step]
            except (LookupError, TypeError):
                break
            if isinstance(value, Node):
                node, taken = (value, count) if value.id else (node, taken)
                value = self._stored(value)
        return node, path[taken:]

    def _stored(self, node: Node) -> Any:
        if id(node) not in self._inside:
            if isinstance(self._format, JsonFormat) and not isinstance(self._format, DataFormat):
                self._inside[id(node)] = self._format.stored(node)
            elif node.type == OBJECT or self._format.name == "toml":
                self._inside[id(node)] = {child.name: child for child in node.children}
            else:
                self._inside[id(node)] = node.children
        return self._inside[id(node)]


def _plain(value: object) -> Any:
    """Copy a value with plain floats, since the validator takes no `Spelled` number."""
    if isinstance(value, dict):
        return dict(zip(value, map(_plain, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_plain, value))
    return float(value) if isinstance(value, float) else value


def _fault_of(error: Exception) -> str:
    """Word an error that the validator raised, as the end of a sentence."""
    message = printable(clip(str(getattr(error, "message", error)), 300))
    if isinstance(getattr(error, "kind", None), jsonschema_rs.ValidationErrorKind.Referencing):
        return f'{message}. No other file is read or fetched: put what it needs in "$defs".'
    path = "/".join(map(str, getattr(error, "instance_path", ())))
    return f"{message} (at {quote(path)})." if path else f"{message}."


def _trimmed(schema: object, unsaid: frozenset[str], show_rules: bool) -> Any:
    """Copy a schema without the `unsaid` keywords, or with only those that give its shape."""
    if isinstance(schema, list):
        return [_trimmed(each, unsaid, show_rules) for each in schema]
    if not isinstance(schema, dict):
        return schema
    trimmed = {}
    for key, value in schema.items():
        if key in unsaid or not (show_rules or key in _SHAPE):
            continue
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            trimmed[key] = {name: _trimmed(n, unsaid, show_rules) for name, n in value.items()}
        else:
            trimmed[key] = value if key in _LITERALS else _trimmed(value, unsaid, show_rules)
    return trimmed


def _explained(
    errors: Iterable[ValidationError], schema: dict[str, object]
) -> Iterator[_SchemaError]:
    """Word the validator's errors, and note the rule behind each."""
    for error in errors:
        value = error.instance
        rule = f"{error.schema_path} {'' if isinstance(value, dict | list) else repr(value)}"
        for fault in _worded(error, schema):
            yield fault if fault.rule else fault._replace(rule=rule)


def _worded(error: ValidationError, schema: dict[str, object]) -> Iterator[_SchemaError]:
    path, kind = error.instance_path, error.kind.name
    value: Any = error.instance
    detail: Any = error.kind.value
    declared = _subschema(schema, error.schema_path[:-1]).get("properties", {})
    code: Reason
    hint: str | None
    if kind == "required":
        wanted = _described(declared.get(detail), schema)
        message, code = f"{_name(path)} needs the key {quote(detail)}.", "missing-attribute"
        yield _SchemaError(code, code, message, path, detail, f"Give it {quote(detail)}{wanted}.")
    elif kind in ("additionalProperties", "unevaluatedProperties"):
        for key in detail:
            message, code = f"{_name(path)} takes no key {quote(key)}.", "unknown-attribute"
            free = [name for name in declared if name not in value]
            free = [meant] if (meant := nearest(key, declared)) else free
            hint = suggest(key, free) if free else "Remove it."
            yield _SchemaError(code, code, message, path, key, hint)
    elif kind in _COUNTS:
        reason, bound = _COUNTS[kind]
        items, miscount = plural(detail, "item"), abs(len(value) - detail)
        message = f"{_name(path)} must have at {bound} {items}, and has {len(value)}."
        yield _SchemaError("invalid-child-count", reason, message, path, severity=miscount)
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
        yield _SchemaError(_BAD_VALUE, "schema-violation", message, path, hint=hint)
    else:
        said = error.message
        said = said if len(said) <= 200 else f"{said[:60]}…{said[-130:]}"
        message = f"{_name(path)} breaks the schema: {printable(said)}."
        yield _SchemaError(_BAD_VALUE, "schema-violation", message, path)


def _of_choice(
    error: ValidationError, branches: list[list[ValidationError]], schema: dict[str, object]
) -> Iterator[_SchemaError]:
    """Explain a failed `anyOf` or `oneOf` by the alternative that was most likely meant.

    That is an alternative whose type fits the value, and then one whose tag fits too.
    """
    depth = len(error.instance_path)

    def misfits(branch: list[ValidationError], kinds: Sequence[str], below: int) -> list[Any]:
        """List the errors of these kinds that lie `below` levels under the value."""
        return [n for n in branch if n.kind.name in kinds and len(n.instance_path) == depth + below]

    typed = [branch for branch in branches if not misfits(branch, ["type"], 0)]
    if not typed:
        types = [name for each in branches for name in misfits(each, ["type"], 0)[0].kind.value]
        yield _wrong_type(error, list(dict.fromkeys(types)))
        return
    # A tag is a constant that the value itself, or one of its keys, must equal.
    for below in (0, 1):
        tags = [misfits(branch, ["const", "enum"], below) for branch in typed]
        if len(typed) > 1 and all(tags) and len({str(n[0].instance_path) for n in tags}) == 1:
            yield _not_among(tags[0][0], [option for n in tags for option in _options(n[0])])
            return
    best = min(typed, key=lambda branch: (len(misfits(branch, ["const"], 1)), len(branch)))
    yield from _explained(best, schema)


def _wrong_type(error: ValidationError, types: Sequence[str]) -> _SchemaError:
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
    return _SchemaError(_BAD_VALUE, "wrong-type", message, error.instance_path, hint=hint)


def _not_among(error: ValidationError, options: list[object]) -> _SchemaError:
    value, choices = error.instance, listing(map(quote, options))
    names = [option for option in options if isinstance(option, str)]
    meant = nearest(value, names) if isinstance(value, str) else None
    message = f"{_name(error.instance_path)} must be {choices}, not {quote(value)}."
    hint = f"Did you mean {quote(meant)}?" if meant else f"Use {choices}."
    return _SchemaError(_BAD_VALUE, "schema-violation", message, error.instance_path, hint=hint)


def _options(error: ValidationError) -> list[object]:
    detail: Any = error.kind.value
    return list(detail) if error.kind.name == "enum" else [detail]


def _name(path: Sequence[str | int]) -> str:
    """Name the value at a path, as the subject of a sentence."""
    if not path:
        return "The document"
    if isinstance(path[-1], str):
        return quote(path[-1])
    return f"An item of {quote(path[-2])}" if path[1:] and isinstance(path[-2], str) else "An item"


def _subschema(schema: Any, path: Iterable[str | int]) -> dict[str, Any]:
    """Give the part of a schema at a path, or an empty schema if there is no such part."""
    try:
        for step in path:
            schema = schema[str(step) if isinstance(schema, dict) else int(step)]
    except (LookupError, TypeError, ValueError):
        return {}
    is_usable = isinstance(schema, dict) and isinstance(schema.get("properties", {}), dict)
    return schema if is_usable else {}


def _described(rule: object, schema: dict[str, object]) -> str:
    """Say what a key's rule asks for, as the end of a hint."""
    if isinstance(rule, dict) and isinstance(rule.get("$ref"), str):
        rule = _subschema(schema, rule["$ref"].split("/")[1:])
    match rule:
        case {"enum": list(options)}:
            return f": {listing(map(quote, options))}"
        case {"type": str(name)}:
            return f", of type {name}"
    return ""
