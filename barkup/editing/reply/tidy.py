"""Turns what a tool schema makes a model send into the operations that it stands for."""

from collections.abc import Callable
from typing import Any

from barkup.editing.reply.escapes import check_escapes
from barkup.model.issues import Refusal
from barkup.patch.operations.base import PLACEMENTS
from barkup.patch.operations.table import OPERATIONS
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import quote

# Given a node's type and an attribute's key: could null be its value?
Nullable = Callable[[Any, str], bool]

_PAIR_FIELDS = frozenset({"key", "value", "valueJson"})


class Tidier:
    """Works in place, on values fresh from the parser. What it cannot place, it leaves alone."""

    def __init__(self, nullable: Nullable) -> None:
        self.notes: dict[str, None] = {}
        self._nullable = nullable

    def tidy(self, operation: Any) -> None:
        if not isinstance(operation, dict) or "path" in operation:
            return
        name = operation.get("op")
        if not isinstance(name, str) or name not in OPERATIONS:
            return
        if name == "set-attribute":
            self._decode_value(operation)
        self._drop_nulls(operation, lambda key: key in OPERATIONS[name].required)
        for key in ("id", *PLACEMENTS):
            if type(operation.get(key)) is int:
                operation[key] = str(operation[key])
                self.notes["Read an integer id as a string."] = None
        if name == "insert":
            self._tidy_nodes(operation.get("node"))
        elif name == "wrap-text":
            self._tidy_attributes(operation)

    def _tidy_nodes(self, root: Any) -> None:
        pending = [root]
        while pending:
            if isinstance(node := pending.pop(), dict):
                self._drop_nulls(node, lambda _: False)
                self._tidy_attributes(node)
                if isinstance(children := node.get("children"), list):
                    pending += children

    def _tidy_attributes(self, owner: dict[str, Any]) -> None:
        attributes = owner.get("attributes")
        if isinstance(attributes, dict):
            self._drop_nulls(attributes, lambda key: self._nullable(owner.get("type"), key))
        elif isinstance(attributes, list) and all(map(_is_pair, attributes)):
            owner["attributes"] = self._from_pairs(attributes, owner.get("type"))
            self.notes["Read attributes from a list of pairs."] = None

    def _from_pairs(self, pairs: list[dict[str, Any]], node_type: Any) -> dict[str, Any]:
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

    def _decode_value(self, fields: dict[str, Any]) -> bool:
        if not _has_value_json(fields):
            return False
        source = fields.pop("valueJson")
        try:
            fields["value"] = parse_json(source)
        except JsonError as error:
            message = f'"valueJson" holds {quote(source)}, which is not JSON: {error}'
            hint = 'A string needs its own quotes there: "\\"text\\"".'
            reason = "duplicate-key" if "appears twice" in error.message else "syntax-error"
            raise Refusal(reason, message, hint=hint) from None
        check_escapes(source, 0, len(source))
        self.notes['Decoded "valueJson".'] = None
        return True

    def _drop_nulls(self, fields: dict[str, Any], is_value: Callable[[str], bool]) -> None:
        for key in [key for key, value in fields.items() if value is None and not is_value(key)]:
            del fields[key]
            self.notes["Read null fields as absent."] = None


def _has_value_json(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("valueJson"), str) and fields.get("value") is None


def _is_pair(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and isinstance(item.get("key"), str)
        and item.keys() <= _PAIR_FIELDS
        and (_has_value_json(item) or ("value" in item and item.get("valueJson") is None))
    )
