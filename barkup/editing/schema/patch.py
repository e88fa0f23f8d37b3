"""A patch's JSON Schema in full."""

from collections.abc import Iterator
from urllib.parse import quote as escaped

from barkup.editing.schema.parts import STRING, Schema, object_of, terms_of, unshared
from barkup.grammar.declarations import Attribute
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document
from barkup.model.format import Format
from barkup.patch.operations.base import PLACEMENTS, Kind, Operation
from barkup.patch.operations.table import STRICT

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
    """The shape of a patch for a document, or for any of a grammar. The applier checks more."""
    grammar, format = terms_of(subject)
    variants = [
        object_of(
            {"op": {"const": operation.name}}
            | {field: _KINDS[kind] for field, kind in operation.fields.items()}
            | dict.fromkeys(placement, STRING),
            required=["op", *operation.required, *placement],
            description=operation.summary,
        )
        | _one_content(operation)
        for operation in STRICT.offered(format)
        for placement in ([(how,) for how in PLACEMENTS] if operation.placed else [()])
    ]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Anchored patch",
        "type": "array",
        "items": {"anyOf": variants},
        "$defs": {"node": {"anyOf": list(_node_variants(grammar, format))}},
    }
    return unshared(schema)


def _one_content(operation: type[Operation]) -> Schema:
    """New content may come as markup or as a node, and must come as one of them."""
    ways = [key for key, kind in operation.fields.items() if kind in ("markup", "node")]
    return {"oneOf": [{"required": [key]} for key in ways]} if len(ways) > 1 else {}


def _node_variants(grammar: Grammar, format: Format) -> Iterator[Schema]:
    """Required attributes and children's types are left open: a later operation may mend them."""
    common = {
        "id": {"type": "string", "minLength": 1},
        "text" if format.has_text else "name": STRING,
        "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    }
    if not grammar.types:
        yield object_of({"type": STRING, "attributes": {"type": "object"}} | common, ["type"])
    for name, kind in grammar.types.items():
        values = {key: _value(rule, f"{name}/{key}") for key, rule in kind.attributes.items()}
        attributes = object_of(values, [])
        if grammar.unknown_attributes == "string":
            attributes["additionalProperties"] = STRING
        yield object_of({"type": {"const": name}, "attributes": attributes} | common, ["type"])


def _value(rule: Attribute, place: str) -> Schema:
    schema: Schema = {} if rule.type == "json" else {"type": rule.type}
    if rule.rule is None:
        return schema
    own = rule.rule.schema
    # With an id of its own, the rule's "#/..." references still start from the rule.
    if "$ref" in repr(own):
        own = {"$id": f"urn:barkup:{escaped(place)}"} | own
    return schema | {"allOf": [own]}
