"""A patch's JSON Schema: in full, and as a tool that providers' strict modes accept."""

from collections.abc import Iterator
from typing import Any

from barkup.errors import BarkupError
from barkup.formats.registry import format_named
from barkup.grammar.declarations import Attribute
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.model.document import Document
from barkup.model.format import Format
from barkup.patch.operations.base import PLACEMENTS, Operation
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.text.values import copy_value
from barkup.text.wording import quote

Schema = dict[str, Any]

TOOL_NAME = "apply_patch"
_DESCRIPTION = "Edit the document with operations that name nodes by id. All apply, or none."
_STRING = {"type": "string"}
_OPTIONAL_STRING = {"type": ["string", "null"]}
_TOOL_LEVELS = 3
"""Anthropic takes no recursive schema, so a tool's new node nests only this deep."""
_LONGEST_ENUM = 100
"""OpenAI allows 1,000 enum values in all, and a list of keys appears several times."""


def patch_schema(subject: Document | Grammar) -> Schema:
    """The shape of a patch for a document, or for any of a grammar. The applier checks more."""
    grammar, format = _terms(subject)
    kinds = {
        "id": _STRING,
        "string": _STRING,
        "value": {},
        "node": {"$ref": "#/$defs/node"},
        "attributes": {"type": "object"},
    }
    variants = [
        _object(
            {"op": {"const": operation.name}}
            | {field: kinds[kind] for field, kind in operation.fields.items()}
            | dict.fromkeys(placement, _STRING),
            required=["op", *operation.required, *placement],
            description=operation.summary,
        )
        for operation in FIRST_RELEASE.offered(format)
        for placement in ([(how,) for how in PLACEMENTS] if operation.placed else [()])
    ]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Anchored patch",
        "type": "array",
        "items": {"anyOf": variants},
        "$defs": {"node": {"anyOf": list(_node_variants(grammar, format))}},
    }
    return _unshared(schema)


def tool_definition(provider: str, subject: Document | Grammar) -> Schema:
    """Every field is required, and null stands for one left out."""
    grammar, format = _terms(subject)
    variants = [
        each
        for operation in FIRST_RELEASE.offered(format)
        for each in _Tool(grammar, format)(operation)
    ]
    parameters = _object({"operations": {"type": "array", "items": {"anyOf": variants}}})
    tool = {"name": TOOL_NAME, "description": _DESCRIPTION, "strict": True}
    if provider == "openai":
        return _unshared({"type": "function", "function": tool | {"parameters": parameters}})
    if provider == "openai-responses":
        return _unshared({"type": "function"} | tool | {"parameters": parameters})
    if provider == "anthropic":
        return _unshared(tool | {"input_schema": parameters})
    known = '"openai", "openai-responses" or "anthropic"'
    raise BarkupError(f"A tool is for {known}, not {quote(provider)}.")


def _terms(subject: Document | Grammar) -> tuple[Grammar, Format]:
    if isinstance(subject, Document):
        return subject.grammar, subject.format
    return given_grammar(subject), format_named(getattr(subject, "format_name", None) or "json")


def _object(properties: Schema, required: list[str] | None = None, **notes: str) -> Schema:
    return notes | {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def _unshared(schema: Schema) -> Schema:
    return {key: copy_value(value) for key, value in schema.items()}


def _node_variants(grammar: Grammar, format: Format) -> Iterator[Schema]:
    """Required attributes and children's types are left open: a later operation may mend them."""
    common = {
        "id": {"type": "string", "minLength": 1},
        "text" if format.has_text else "name": _STRING,
        "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    }
    if not grammar.types:
        yield _object({"type": _STRING, "attributes": {"type": "object"}} | common, ["type"])
    for name, kind in grammar.types.items():
        values = {key: _value(rule, f"{name}/{key}") for key, rule in kind.attributes.items()}
        attributes = _object(values, [])
        if grammar.unknown_attributes == "string":
            attributes["additionalProperties"] = _STRING
        yield _object({"type": {"const": name}, "attributes": attributes} | common, ["type"])


def _value(rule: Attribute, place: str) -> Schema:
    from urllib.parse import quote as escaped

    schema: Schema = {} if rule.type == "json" else {"type": rule.type}
    if rule.rule is None:
        return schema
    own = rule.rule.schema
    # With an id of its own, the rule's "#/..." references still start from the rule.
    if "$ref" in repr(own):
        own = {"$id": f"urn:barkup:{escaped(place)}"} | own
    return schema | {"allOf": [own]}


class _Tool:
    """Anthropic allows 16 union types in a request, which is why so few fields are nullable."""

    def __init__(self, grammar: Grammar, format: Format) -> None:
        self._native = format.has_text
        rules = [pair for kind in grammar.types.values() for pair in kind.attributes.items()]
        closed = not format.has_text and grammar.unknown_attributes == "error"
        self._key = _choice([key for key, _ in rules] if closed else [])
        self._type = _choice([name for name in grammar.types if name != "text" or not self._native])
        self._only_strings = format.string_values
        self._any_json = not grammar.types or any(rule.type == "json" for _, rule in rules)

    def __call__(self, operation: type[Operation]) -> Iterator[Schema]:
        head = {"op": {"type": "string", "enum": [operation.name]}}
        head |= {field: self._field(field, kind) for field, kind in operation.fields.items()}
        if "value" in operation.fields:
            del head["value"]
            tails = self._values()
        elif "node" in operation.fields:
            tails = [dict.fromkeys(PLACEMENTS, _OPTIONAL_STRING)]
        else:
            tails = [{how: _STRING} for how in PLACEMENTS] if operation.placed else [{}]
        advice = ', by exactly one of "before", "after" and "parentId"' * ("node" in head)
        return (_object(head | tail, description=operation.summary + advice) for tail in tails)

    def _field(self, field: str, kind: str) -> Schema:
        if kind == "node":
            return self._node(1)
        return self._pairs() if kind == "attributes" else self._key if field == "key" else _STRING

    def _values(self) -> list[Schema]:
        if self._only_strings:
            return [{"value": _STRING}]
        scalar = {"value": {"type": ["string", "number", "boolean"]}}
        nested = {"valueJson": _STRING | {"description": "An array, object or null, as JSON text."}}
        return [scalar, nested] if self._any_json else [scalar]

    def _pairs(self) -> Schema:
        pairs = [_object({"key": self._key} | value) for value in self._values()]
        return {"type": "array", "items": pairs[0] if len(pairs) == 1 else {"anyOf": pairs}}

    def _node(self, level: int) -> Schema:
        fields: Schema = {"type": self._type}
        if self._native:
            fields["text"] = _STRING | {"description": "Empty if it has none."}
        else:
            fields |= dict.fromkeys(["id", "name"] if level == 1 else ["name"], _OPTIONAL_STRING)
        fields["attributes"] = self._pairs()
        if level < _TOOL_LEVELS:
            fields["children"] = {"type": "array", "items": self._node(level + 1)}
        return _object(fields)


def _choice(names: list[str]) -> Schema:
    names = list(dict.fromkeys(names))
    return _STRING | {"enum": names} if 0 < len(names) <= _LONGEST_ENUM else _STRING
