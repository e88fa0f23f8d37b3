"""A JSON Schema as a grammar. It judges the value that a program would read from the file."""

from collections.abc import Iterator, Sequence
from typing import Any

import jsonschema_rs

from barkup.document.document import Document
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.formats.data.breaches import Breach, breaches
from barkup.formats.data.format import DataFormat
from barkup.formats.data.values import ITEM, OBJECT, VALUE
from barkup.formats.json.format import JsonFormat
from barkup.grammar.grammar import Grammar
from barkup.text.jsontext import parse_json, write_json
from barkup.text.wording import clip, printable, quote

_LONGEST_DESCRIPTION = 8000
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_LITERALS = ("const", "enum", "default", "required")
_UNSAID = frozenset({"$schema", "$id", "$comment", "title", "examples"})
_SHAPE = frozenset(
    {*_NAMED_SCHEMAS, "$ref", "type", "items", "prefixItems", "required", "additionalProperties"}
    | {"allOf", "anyOf", "oneOf"}
)


class JsonSchemaGrammar(Grammar):
    """It declares no types of its own: the whole document is validated after every patch."""

    judges_values = True

    def __init__(self, schema: dict[str, object]) -> None:
        super().__init__()
        self.data, self._schema = schema, _plain(schema)
        try:
            # `format` is only a note, as the standard has it, and nothing is ever fetched.
            self._validator = jsonschema_rs.validator_for(
                self._schema, validate_formats=False, offline=True
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise BarkupError(f"Bad grammar: as a JSON Schema, {_fault_of(error)}") from None

    def __reduce__(self) -> tuple[object, ...]:
        return JsonSchemaGrammar, (self.data,)

    def describe(self, show_rules: bool = True) -> str:
        """For a prompt. A long schema is given without its notes, or left to the feedback."""
        opening = "The document's value must stay valid against"
        for unsaid in (_UNSAID, _UNSAID | {"description", "default"}):
            text = write_json(_trimmed(self.data, unsaid, show_rules))
            if len(text) <= _LONGEST_DESCRIPTION:
                return f"{opening} this JSON Schema:\n{text}"
        return f"{opening} a JSON Schema. Give new values the shape of those beside them."

    def check_document(self, document: Document) -> Iterator[Violation]:
        format = document.format
        if not isinstance(format, DataFormat | JsonFormat):
            message = f"A JSON Schema is for JSON or YAML, and this is {format.name}."
            yield Violation("parse-failed", "wrong-format", message, document.root.id)
            return
        finder = _Finder(format)
        for top, value in finder.values(document):
            try:
                found = list(breaches(self._validator.iter_errors(_plain(value)), self._schema))
            except ValueError as error:
                message = f"The document cannot be checked against the schema: {_fault_of(error)}"
                found = [Breach("invalid-attribute-value", "not-checked", message, [])]
            yield from (finder.placed(each, top) for each in found)


class _Finder:
    """Finds the node that holds the value at a path."""

    def __init__(self, format: DataFormat | JsonFormat) -> None:
        self._format = format
        self._inside: dict[int, object] = {}

    def values(self, document: Document) -> Iterator[tuple[Node, object]]:
        if isinstance(self._format, DataFormat):
            return self._format.values(document)
        return iter([(document.root, parse_json(self._format.file_text(document)))])

    def placed(self, breach: Breach, top: Node) -> Violation:
        node, rest = self._holder(top, breach.path)
        key = breach.key or next((step for step in rest if step in node.attributes), None)
        key = VALUE if node.type == ITEM and isinstance(self._format, DataFormat) else key
        code, reason, message, _, _, hint, rule, severity = breach
        subject = f"{rest} {rule}"
        return Violation(code, reason, message, node.id, key and str(key), hint, subject, severity)

    def _holder(self, node: Node, path: Sequence[str | int]) -> tuple[Node, Sequence[str | int]]:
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
            if not isinstance(self._format, DataFormat):
                self._inside[id(node)] = self._format.stored(node)
            elif node.type == OBJECT:
                self._inside[id(node)] = {child.name: child for child in node.children}
            else:
                self._inside[id(node)] = node.children
        return self._inside[id(node)]


def _plain(value: object) -> Any:
    """The validator takes no subclass of float, such as a number that keeps its spelling."""
    if isinstance(value, dict):
        return dict(zip(value, map(_plain, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_plain, value))
    return float(value) if isinstance(value, float) else value


def _fault_of(error: Exception) -> str:
    message = printable(clip(str(getattr(error, "message", error)), 300))
    if isinstance(getattr(error, "kind", None), jsonschema_rs.ValidationErrorKind.Referencing):
        return f'{message}. No other file is read or fetched: put what it needs in "$defs".'
    path = "/".join(map(str, getattr(error, "instance_path", ())))
    return f"{message} (at {quote(path)})." if path else f"{message}."


def _trimmed(schema: object, unsaid: frozenset[str], show_rules: bool) -> Any:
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
