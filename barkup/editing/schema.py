"""The JSON Schema of a patch, made from the declarations of the operations.

`patch_schema` describes every valid shape. `tool_definition` and `reply_schema` keep to what the
strict modes of providers take: no recursion, and every field required. Anthropic allows 16 union
types in a request, so an unused field is empty rather than null where it can be. The reply reader
turns what such a schema makes a model send back into a patch.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote as escaped

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.editing.messages import ReplySchema
from barkup.errors import BarkupError
from barkup.formats.json.tree import TREE_JSON
from barkup.formats.table import format_named
from barkup.grammar.declarations import Attribute
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.patch.operations.base import PLACEMENTS, Fields, Kind, Operation
from barkup.patch.operations.table import offered
from barkup.text.values import copy_value
from barkup.text.wording import listing, quote

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}


def terms_of(subject: Document | Grammar) -> tuple[Grammar, Format]:
    if isinstance(subject, Document):
        return subject.grammar, subject.format
    grammar = given_grammar(subject)
    return grammar, format_named(grammar.format_name or TREE_JSON)


def _object_of(properties: Schema, required: list[str] | None = None, **notes: str) -> Schema:
    return notes | {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def _unshared(schema: Schema) -> Schema:
    return {key: copy_value(value) for key, value in schema.items()}


_KINDS: dict[Kind, Schema] = {
    "id": STRING,
    "string": STRING,
    "markup": STRING,
    "value": {},
    "node": {"$ref": "#/$defs/node"},
    "attributes": {"type": "object"},
    "flag": {"type": "boolean"},
    "count": {"type": "integer", "minimum": 1},
    "array": {"type": "array"},
}


def patch_schema(subject: Document | Grammar) -> Schema:
    """Describe a patch for a document, or for any document of a grammar."""
    grammar, format = terms_of(subject)
    variants = [
        _object_of(
            {"op": {"const": operation.name}}
            | {field: _KINDS[kind] for field, kind in operation.fields.items()}
            | dict.fromkeys(placement, STRING),
            required=["op", *operation.required, *placement],
            description=operation.summary,
        )
        | _one_content(operation)
        for operation in offered(format)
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


def _one_content(operation: type[Operation]) -> Schema:
    """Require new content to come either as markup or as a node."""
    ways = [key for key, kind in operation.fields.items() if kind in ("markup", "node")]
    return {"oneOf": [{"required": [key]} for key in ways]} if len(ways) > 1 else {}


def _node_variants(grammar: Grammar, format: Format) -> Iterator[Schema]:
    """Describe each type of node, leaving open what a later operation may still mend."""
    common = {
        "id": {"type": "string", "minLength": 1},
        "text" if format.has_text else "name": STRING,
        "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    }
    if not grammar.types:
        yield _object_of({"type": STRING, "attributes": {"type": "object"}} | common, ["type"])
    for name, kind in grammar.types.items():
        values = {key: _value(rule, f"{name}/{key}") for key, rule in kind.attributes.items()}
        attributes = _object_of(values, [])
        if grammar.unknown_attributes == "string":
            attributes["additionalProperties"] = STRING
        yield _object_of({"type": {"const": name}, "attributes": attributes} | common, ["type"])


def _value(rule: Attribute, place: str) -> Schema:
    schema: Schema = {} if rule.type == "json" else {"type": rule.type}
    if rule.rule is None:
        return schema
    own = rule.rule.schema
    # With an id of its own, the rule's "#/..." references still start from the rule.
    if "$ref" in repr(own):
        own = {"$id": f"urn:barkup:{escaped(place)}"} | own
    return schema | {"allOf": [own]}


_DESCRIPTION = "Edit the document with operations that name nodes by id. All apply, or none."
_NULLABLE = {"type": ["string", "null"]}
_UNUSED = {"description": "Empty if unused."}
_NODE_LEVELS = 3
_MOST_KEYS, _MOST_TYPES, _MOST_IDS = 60, 60, 240
"""OpenAI takes 1,000 enum values in all. Keys are listed up to 5 times, types 3 and ids 2."""
_LONGEST_NAME = 60


def tool_definition(provider: str, subject: Document | Grammar) -> Schema:
    parameters = _object_of(_Strict(*terms_of(subject)).operations())
    tool: Schema = {"name": ReplySchema.name, "description": _DESCRIPTION, "strict": True}
    shapes: dict[str, Schema] = {
        "openai": {"type": "function", "function": tool | {"parameters": parameters}},
        "openai-responses": {"type": "function"} | tool | {"parameters": parameters},
        "anthropic": tool | {"input_schema": parameters},
    }
    if not isinstance(provider, str) or provider not in shapes:
        raise BarkupError(f"A tool is for {listing(map(quote, shapes))}, not {quote(provider)}.")
    return _unshared(shapes[provider])


def reply_schema(
    document: Document, told: Collection[str] | None, ids: Collection[str], whole: bool
) -> Schema:
    """Describe a whole reply in the loop: operations on the `ids` shown, or else a request."""
    listed = _choice(ids, _MOST_IDS)
    strict = _Strict(document.grammar, document.format, lists_ids="enum" in listed)
    fields = strict.operations(told)
    if not whole:
        fields["show"] = STRING | {"description": "Ids or words to see first. Usually empty."}
    fields["question"] = STRING | {"description": "Only if a fact is missing. Usually empty."}
    if "enum" not in listed:
        return _object_of(fields)
    names = {"id": listed, "optionalId": STRING | {"enum": ["", *ids]}}
    return _object_of(fields) | {"$defs": names}


def without_ids(schema: Mapping[str, object]) -> Mapping[str, object]:
    """Give a `reply_schema` as it is when it lists no ids, and any other schema unchanged."""
    definitions = schema.get("$defs")
    if not isinstance(definitions, dict) or definitions.keys() != {"id", "optionalId"}:
        return schema

    def unlisted(part: Schema) -> Schema:
        match part:
            case {"$ref": "#/$defs/id"}:
                return STRING
            case {"$ref": "#/$defs/optionalId"}:
                return STRING | _UNUSED
        return part

    return _rewritten({key: schema[key] for key in schema if key != "$defs"}, unlisted)


def with_fixed_order(schema: Mapping[str, object]) -> Schema:
    """Rewrite a strict schema so that each object's first field stays first if keys are sorted.

    Some versions of Ollama sort them, and a model writes fields in the schema's order. With `op`
    last, it would have to write an operation's fields before it could choose the operation. The
    order of an `allOf` is kept.
    """

    def fixed(part: Schema) -> Schema:
        fields = part.get("properties", {})
        names = list(fields)
        is_strict = part.get("additionalProperties") is False and part.get("required") == names
        if not (is_strict and names) or names[0] == min(names):
            return part
        notes = {
            key: part[key] for key in part if key not in ("properties", "additionalProperties")
        }
        in_order = [{"properties": {name: fields[name]}, "required": [name]} for name in names]
        return notes | {"allOf": in_order, "maxProperties": len(names)}

    return _rewritten(dict(schema), fixed)


def _rewritten(schema: Schema, rewrite: Callable[[Schema], Schema]) -> Schema:
    """Rewrite each part of a strict schema, from the inside out."""

    def inner(part: Any) -> Any:
        return _rewritten(part, rewrite) if isinstance(part, dict) else part

    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: inner(part) for name, part in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = inner(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [inner(part) for part in schema["anyOf"]]
    return rewrite(schema)


def filled_in(example: Fields, operation: type[Operation], document: Document) -> Fields:
    """Add the unused fields to an example, empty. Otherwise a small model fills them in."""
    fields = _Strict(document.grammar, document.format).variant(operation)["properties"]
    kinds = {key: str(each.get("type")) for key, each in fields.items()}
    blanks = {"string": "", "boolean": False, "array": []}
    return {key: example.get(key, blanks.get(kind)) for key, kind in kinds.items()}


class _Strict:
    """Writes the parts of a schema that a provider's strict mode takes."""

    def __init__(self, grammar: Grammar, format: Format, lists_ids: bool = False) -> None:
        self._format, self._lists_ids = format, lists_ids
        rules = [pair for kind in grammar.types.values() for pair in kind.attributes.items()]
        closed = not format.has_text and grammar.unknown_attributes == "error"
        self._key = _choice([key for key, _ in rules] if closed else [], _MOST_KEYS)
        self._type = _choice(grammar.types, _MOST_TYPES)
        self._any_json = not grammar.types or any(rule.type == "json" for _, rule in rules)

    def operations(self, told: Collection[str] | None = None) -> Schema:
        variants = [self.variant(each) for each in offered(self._format, told)]
        return {"operations": {"type": "array", "items": {"anyOf": variants}}}

    def variant(self, operation: type[Operation]) -> Schema:
        fields: Schema = {"op": STRING | {"enum": [operation.name]}}
        in_markup = self._format.has_text and "markup" in operation.fields.values()
        for key, kind in operation.fields.items():
            needed = key in operation.required
            if key == "value":
                fields |= self._value()
            elif needed or kind != "node" or not in_markup:
                fields[key] = self._key if key == "key" else self._field(kind, needed)
        if not operation.placed:
            return _object_of(fields, description=operation.summary)
        # Not forced: made to choose one, a small model gives wrong edits in place of rejections.
        advice = f". Fill exactly one of {listing(map(quote, PLACEMENTS), 'and')}"
        fields |= dict.fromkeys(PLACEMENTS, self._field("id", needed=False))
        return _object_of(fields, description=operation.summary + advice)

    def _field(self, kind: Kind, needed: bool) -> Schema:
        match kind:
            case "id" if self._lists_ids:
                return {"$ref": "#/$defs/id" if needed else "#/$defs/optionalId"}
            case "node":
                return self._node(1) if needed else {"anyOf": [self._node(1), {"type": "null"}]}
            case "attributes":
                return self._pairs()
            case "flag":
                return {"type": "boolean"}
            case "count":
                return {"type": "integer" if needed else ["integer", "null"]}
            case "array":
                return {"type": "array", "items": STRING}
        return STRING if needed else STRING | _UNUSED

    def _value(self) -> Schema:
        if self._format.string_values:
            return {"value": STRING}
        if not self._any_json:
            return {"value": {"type": ["string", "number", "boolean"]}}
        nested = "An array or object as JSON text, with null in `value`. Otherwise empty."
        scalar = {"type": ["string", "number", "boolean", "null"]}
        return {"value": scalar, "valueJson": STRING | {"description": nested}}

    def _pairs(self) -> Schema:
        return {"type": "array", "items": _object_of({"key": self._key} | self._value())}

    def _node(self, level: int) -> Schema:
        fields: Schema = {"type": self._type}
        if self._format.has_text:
            fields["text"] = STRING | _UNUSED
        else:
            fields |= dict.fromkeys(["id", "name"] if level == 1 else ["name"], _NULLABLE)
        fields["attributes"] = self._pairs()
        if level < _NODE_LEVELS:
            fields["children"] = {"type": "array", "items": self._node(level + 1)}
        return _object_of(fields)


def _choice(names: Iterable[str], most: int) -> Schema:
    """Describe a string as one of these names, if strict modes can list them, or else as any."""
    values = list(dict.fromkeys(names))
    plain = all(len(each) <= _LONGEST_NAME and quote(each) == f'"{each}"' for each in values)
    return STRING | {"enum": values} if plain and 0 < len(values) <= most else STRING
