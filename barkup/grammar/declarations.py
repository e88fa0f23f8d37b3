"""The parts of a grammar, and how they are read from JSON."""

import math
import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.errors import grammar_error
from barkup.text.values import BadValue, check_text, kind_of
from barkup.text.wording import quote, suggest

if TYPE_CHECKING:
    from barkup.grammar.valuerules import BrokenRule, ValueRule

_KEY = re.compile(r"[a-z][a-zA-Z0-9]*")
RESERVED_KEYS = frozenset({"type", "name", "id"})
_PLAIN = {"string": str, "number": int, "boolean": bool}

_GRAMMAR_KEYS = {"nodes": dict, "roots": list, "unknownAttributes": str, "$schema": str}
_NODE_KEYS = {
    "label": str,
    "tag": str,
    "children": list,
    "attributes": dict,
    "minChildren": int,
    "maxChildren": int,
}
_ATTRIBUTE_KEYS = {"type": str, "required": bool, "readOnly": bool, "schema": None, "ref": None}


class Attribute(NamedTuple):
    """What a grammar declares about one attribute."""

    type: str
    required: bool = False
    read_only: bool = False
    ref: tuple[str, ...] | None = None
    """The types of node whose id the value may be.

    An empty tuple allows any type. None means that the value is not a reference.
    """
    rule: "ValueRule | None" = None

    def fits(self, value: object) -> bool:
        """Whether the value is of the declared type."""
        if self.type != "number":
            return self.type == "json" or isinstance(value, _PLAIN[self.type])
        if isinstance(value, float):
            return math.isfinite(value)
        return isinstance(value, int) and not isinstance(value, bool)

    def breach(self, value: object) -> "BrokenRule | None":
        """Say how a value breaks the attribute's `schema`, if it does."""
        return self.rule.breach(value) if self.rule else None


class NodeType:
    """What a grammar declares about one type of node."""

    def __init__(
        self,
        children: Collection[str] = (),
        attributes: Mapping[str, Attribute] | None = None,
        *,
        label: str | None = None,
        tag: str = "div",
        min_children: int = 0,
        max_children: int | None = None,
    ) -> None:
        self.children = tuple(children)
        self.attributes = dict(attributes or {})
        self.label, self.tag = label, tag
        self.min_children, self.max_children = min_children, max_children

        self.allowed = frozenset(children)
        self.counted = min_children > 0 or max_children is not None
        self.required = tuple(key for key, rule in self.attributes.items() if rule.required)
        self.plain = {
            key: _PLAIN.get(rule.type)
            for key, rule in self.attributes.items()
            if rule.rule is None and rule.ref is None
        }
        """For each key, the Python type that makes a value valid with no further check."""


def declared(data: Any) -> tuple[dict[str, NodeType], list[str], str]:
    """Read a grammar's JSON into its types, its roots and its treatment of unknown attributes."""
    check_keys(data, _GRAMMAR_KEYS, "top level")
    nodes = data.get("nodes")
    if not nodes:
        raise grammar_error("top level", 'It needs "nodes", with at least one type.')
    types = {name: _node_type(name, nodes) for name in nodes}
    roots = known_types(data.get("roots", list(nodes)), nodes, "roots")
    if not roots:
        raise grammar_error("roots", "With no root type, no document could be valid.")
    unknown = data.get("unknownAttributes", "error")
    if unknown not in ("error", "string"):
        raise grammar_error("unknownAttributes", 'It must be "error" or "string".')
    return types, roots, unknown


def check_keys(data: object, kinds: Mapping[str, type | None], place: str) -> None:
    """Refuse an object with a key that is not in `kinds`, or a value of another type than given."""
    if not isinstance(data, dict):
        raise grammar_error(place, f"It must be an object, not {kind_of(data)}.")
    for key, value in data.items():
        if key not in kinds:
            raise grammar_error(place, f"There is no key {quote(key)}. {suggest(str(key), kinds)}")
        kind = kinds[key]
        if kind is not None and type(value) is not kind:
            wanted = "a whole number" if kind is int else kind_of(kind())
            raise grammar_error(place, f"{quote(key)} must be {wanted}, not {quote(value)}.")


def known_types(names: list[Any], nodes: Collection[str], place: str) -> list[str]:
    """Check that each name is a type of the grammar, and expand "*" to all of them."""
    for name in names:
        if name != "*" and (not isinstance(name, str) or name not in nodes):
            raise grammar_error(
                place, f"There is no type {quote(name)}. {suggest(str(name), nodes)}"
            )
    return list(nodes if "*" in names else dict.fromkeys(names))


def _node_type(name: object, nodes: dict[str, Any]) -> NodeType:
    if not isinstance(name, str) or name in ("", "*") or name.startswith("#"):
        raise grammar_error("nodes", f"{quote(name)} cannot name a type.")
    try:
        place, data = f"nodes.{check_text(name)}", nodes[name]
    except BadValue as error:
        raise grammar_error("nodes", f"The type {quote(name)} {error}.") from None
    check_keys(data, _NODE_KEYS, place)
    children = known_types(data.get("children", []), nodes, f"{place}.children")
    fewest, most = data.get("minChildren", 0), data.get("maxChildren")
    if fewest < 0 or (most is not None and most < fewest) or (fewest and not children):
        raise grammar_error(place, "No number of children fits its minChildren and maxChildren.")
    tag = data.get("tag", "div")
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9-]*", tag):
        raise grammar_error(place, f"{quote(tag)} cannot be an HTML tag.")
    attributes = {
        key: _attribute(key, rule, nodes, f"{place}.attributes.{key}")
        for key, rule in data.get("attributes", {}).items()
    }
    return NodeType(
        children,
        attributes,
        label=data.get("label"),
        tag=tag,
        min_children=fewest,
        max_children=most,
    )


def is_usable_key(key: str) -> bool:
    """Tell whether a key can name an attribute: it is camelCase, and not reserved."""
    return key not in RESERVED_KEYS and _KEY.fullmatch(key) is not None


def _attribute(key: object, data: object, nodes: Collection[str], place: str) -> Attribute:
    if not isinstance(key, str) or not is_usable_key(key):
        raise grammar_error(place, 'A key is camelCase, and never "type", "name" or "id".')
    return read_attribute(data, nodes, place)


def read_attribute(data: Any, nodes: Collection[str], place: str) -> Attribute:
    """Read the JSON that declares one attribute. `nodes` names the grammar's types."""
    check_keys(data, _ATTRIBUTE_KEYS, place)
    kinds, kind = [*_PLAIN, "json"], data.get("type")
    if kind not in kinds:
        fault = f"There is no value type {quote(kind)}." if kind else 'It needs a "type".'
        raise grammar_error(place, f"{fault} {suggest(kind or '', kinds)}")
    ref = _ref(data.get("ref", False), nodes, f"{place}.ref")
    if ref is not None and kind != "string":
        raise grammar_error(place, 'A "ref" holds an id, so its type must be "string".')
    rule = None
    if "schema" in data:
        from barkup.grammar.valuerules import ValueRule

        rule = ValueRule(data["schema"], f"{place}.schema")
    return Attribute(kind, data.get("required", False), data.get("readOnly", False), ref, rule)


def _ref(ref: object, nodes: Collection[str], place: str) -> tuple[str, ...] | None:
    if isinstance(ref, bool):
        return () if ref else None
    if not isinstance(ref, str | list):
        raise grammar_error(place, "It must be true, a type, or an array of types.")
    return tuple(known_types([ref] if isinstance(ref, str) else ref, nodes, place))
