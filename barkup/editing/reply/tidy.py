"""Turns what a tool schema makes a model send into the operations that it stands for."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from barkup.document.document import Document
from barkup.document.issues import Refusal, op_path
from barkup.document.reasons import Reason
from barkup.editing.reply.faults import check_escapes
from barkup.editing.reply.shapes import is_encoded_operation
from barkup.notation.tags import shown_value
from barkup.patch.operations.base import PLACEMENTS, Fields, Kind, Operation
from barkup.patch.operations.table import operation_of
from barkup.text.jsontext import JsonError, parse_json, spelled
from barkup.text.wording import quote

_PAIR_FIELDS = frozenset({"key", "value", "valueJson"})
_LIKE_A_NUMBER = re.compile(r"""(?<=\s)([^\s=<>]++)=["'](-?\d+(?:\.\d+)?|true|false)["']""")
_UNUSED: dict[Kind, object] = {"id": "", "string": "", "markup": "", "flag": False}
"""What stands for an optional field that is left out, where a schema requires every field."""


def _may_be_null(document: Document | None, type_name: object, key: str) -> bool:
    """Tell whether null can be the value of an attribute, and so does not stand for its absence."""
    if document is None:
        return True
    if not (document.format.saves_ids and document.grammar.types):
        return not document.format.string_values
    node_type = document.grammar.types.get(type_name) if isinstance(type_name, str) else None
    attribute = node_type.attributes.get(key) if node_type else None
    return attribute is not None and attribute.type == "json"


class Tidier:
    """Tidies operations in place. It leaves alone what it cannot place."""

    def __init__(self, document: Document | None) -> None:
        self.notes: dict[str, None] = {}
        self._data = document if document and document.format.has_any_key else None
        """The document, if it is JSON or YAML data, where a value has any type."""
        self._nullable = partial(_may_be_null, document)

    def tidy_all(self, operations: list[Any]) -> None:
        for index, fields in enumerate(operations):
            try:
                if is_encoded_operation(fields):
                    operations[index] = _decoded(fields, "The operation")
                    self.notes["Decoded an operation from a string."] = None
                self._tidy(operations[index])
            except Refusal as refusal:
                refusal.issue = replace(refusal.issue, path=op_path(index), op_index=index)
                raise

    def _tidy(self, fields: Any) -> None:
        operation = operation_of(fields)
        if operation is None or "path" in fields:
            return
        kinds = dict.fromkeys(("id", *PLACEMENTS), "id") | dict(operation.fields)
        if kinds.get("value") == "value":
            self._drop_unused_value(fields)
            self._decode_value(fields)
        self._drop_nulls(fields, lambda key: key in operation.required)
        self._drop_unused(fields, operation)
        for key, kind in kinds.items():
            if kind == "id" and type(fields.get(key)) is int:
                fields[key] = str(fields[key])
                self.notes["Read an integer id as a string."] = None
            elif kind == "node" and operation.summary:
                self._tidy_nodes(fields.get(key))
            elif kind == "attributes" and operation.summary:
                self._tidy_attributes(fields, key)
            elif kind == "markup" and self._data and isinstance(fields.get(key), str):
                self._check_types(fields[key], self._data)

    def _check_types(self, markup: str, document: Document) -> None:
        """Note that types are guessed, since markup has every value in quotes, or refuse."""
        for key, text in _LIKE_A_NUMBER.findall(markup):
            if key == "id":
                continue
            olds = (node.attribute(key) for node in document)
            if text.endswith("0") and "." in text and text not in map(shown_value, olds):
                message = f"In markup, {key}={quote(text)} could be a number or a string."
                hint = 'Write it with "replace", or as the JSON value of a set-attribute.'
                raise Refusal("wrong-type", message, attribute=key, hint=hint)
            note = "Read numbers and booleans in markup as such, unless their keys hold strings."
            self.notes[note] = None

    def _drop_unused(self, fields: Fields, operation: type[Operation]) -> None:
        kinds: dict[str, Kind] = dict.fromkeys(PLACEMENTS, "id")
        for key, kind in (kinds | dict(operation.fields)).items():
            value, unused = fields.get(key), _UNUSED.get(kind, ...)
            if key not in operation.required and type(value) is type(unused) and value == unused:
                del fields[key]
                self.notes["Read empty fields as absent."] = None

    def _drop_unused_value(self, fields: Fields) -> None:
        """Drop whichever of `value` and `valueJson` is unused. A tool's schema requires both."""
        source = fields.get("valueJson")
        if not ("value" in fields and isinstance(source, str)):
            return
        value = fields["value"]
        if not source or source == value:
            del fields["valueJson"]
        elif value in (None, ""):
            del fields["value"]
        else:
            message = 'Both "value" and "valueJson" are given.'
            raise Refusal(
                "several-values", message, hint='Leave "valueJson" empty, or "value" null.'
            )

    def _tidy_nodes(self, root: object) -> None:
        pending = [root]
        while pending:
            if isinstance(node := pending.pop(), dict):
                self._drop_nulls(node, lambda _: False)
                self._tidy_attributes(node)
                if isinstance(children := node.get("children"), list):
                    pending += children

    def _tidy_attributes(self, owner: Fields, field: str = "attributes") -> None:
        attributes = owner.get(field)
        if isinstance(attributes, dict):
            self._drop_nulls(attributes, lambda key: self._nullable(owner.get("type"), key))
        elif isinstance(attributes, list):
            for pair in attributes:
                if isinstance(pair, dict):
                    self._drop_unused_value(pair)
            if all(map(_is_pair, attributes)):
                owner[field] = self._from_pairs(attributes, owner.get("type"))
                self.notes["Read attributes from a list of pairs."] = None
        if self._data and isinstance(tidied := owner.get(field), dict):
            # A plain 2.0 would be stored as 2.
            tidied |= {key: spelled(repr(n)) for key, n in tidied.items() if type(n) is float}

    def _from_pairs(self, pairs: list[Fields], node_type: object) -> Fields:
        attributes = {}
        for pair in pairs:
            key = pair["key"]
            if key in attributes:
                message = f"The attribute {quote(key)} appears twice in one list."
                raise Refusal("duplicate-key", message, attribute=key, hint="Give each key once.")
            spelled_out = self._decode_value(pair)
            if spelled_out or pair["value"] is not None or self._nullable(node_type, key):
                attributes[key] = pair["value"]
        return attributes

    def _decode_value(self, fields: Fields) -> bool:
        if not _has_value_json(fields):
            return False
        hint = 'A string needs its own quotes there: "\\"text\\"".'
        fields["value"] = _decoded(fields.pop("valueJson"), '"valueJson"', hint)
        self.notes['Decoded "valueJson".'] = None
        return True

    def _drop_nulls(self, fields: Fields, is_value: Callable[[str], bool]) -> None:
        for key in [key for key, value in fields.items() if value is None and not is_value(key)]:
            del fields[key]
            self.notes["Read null fields as absent."] = None


def _decoded(source: str, holder: str, hint: str | None = None) -> object:
    try:
        value = parse_json(source)
    except JsonError as error:
        message = f"{holder} holds {quote(source)}, which is not JSON: {error}"
        reason: Reason = "duplicate-key" if "appears twice" in error.message else "syntax-error"
        raise Refusal(reason, message, hint=hint) from None
    check_escapes(source, 0, len(source))
    return value


def _has_value_json(fields: Fields) -> bool:
    return isinstance(fields.get("valueJson"), str) and fields.get("value") is None


def _is_pair(item: object) -> bool:
    return (
        isinstance(item, dict)
        and isinstance(item.get("key"), str)
        and item.keys() <= _PAIR_FIELDS
        and (_has_value_json(item) or ("value" in item and item.get("valueJson") is None))
    )
