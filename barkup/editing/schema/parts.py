"""What both kinds of schema are made of."""

from typing import Any

from barkup.formats.json.tree import TREE_JSON
from barkup.formats.registry import format_named
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.model.document import Document
from barkup.model.format import Format
from barkup.text.values import copy_value

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}


def terms_of(subject: Document | Grammar) -> tuple[Grammar, Format]:
    if isinstance(subject, Document):
        return subject.grammar, subject.format
    grammar = given_grammar(subject)
    return grammar, format_named(grammar.format_name or TREE_JSON)


def object_of(properties: Schema, required: list[str] | None = None, **notes: str) -> Schema:
    return notes | {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def unshared(schema: Schema) -> Schema:
    return {key: copy_value(value) for key, value in schema.items()}
