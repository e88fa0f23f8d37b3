"""Strategies for grammars, and for trees and attribute values that obey them."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

import hypothesis
from hypothesis import strategies as st

from barkup.errors import BarkupError
from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar
from barkup.grammar.patterns import compiled
from barkup.patch.operations.base import Fields
from barkup.text.values import FORBIDDEN, copy_value

_CHARACTERS = st.characters(codec="utf-8", min_codepoint=1)
TEXT = st.text(_CHARACTERS, max_size=8) | st.text("ab 1.&<>\"'\\\r\n\t;#é😀", max_size=8)
_NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    st.none() | st.booleans() | _NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)
PLAIN: dict[str, st.SearchStrategy[object]] = {
    "string": TEXT,
    "number": _NUMBERS,
    "boolean": st.booleans(),
    "json": JSON,
}
_TYPE_NAMES = ("page", "block", "text-atom", "Figure", "liste à puces")
_KEYS = ("title", "maxLength", "aspectRatio2", "isURL", "x")
_DECLARATIONS: Sequence[Fields] = (
    *({"type": kind} for kind in PLAIN),
    {"type": "string", "ref": True},
    {"type": "string", "readOnly": True},
    {"type": "string", "schema": {"enum": ["draft", "live"]}},
    {"type": "string", "schema": {"pattern": r"^[a-z]{1,3}-\d$"}},
    {"type": "number", "schema": {"type": "integer", "minimum": 1, "maximum": 9}},
    {"type": "json", "schema": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2}},
)


@st.composite
def grammars(draw: st.DrawFn) -> Grammar:
    """Draw small grammars that between them use every kind of rule. All have valid trees."""
    names = _TYPE_NAMES[: draw(st.integers(1, len(_TYPE_NAMES)))]
    some_types = st.lists(st.sampled_from(names), max_size=3, unique=True)
    nodes: dict[str, Fields] = {}
    for place, name in enumerate(names):
        children = draw(st.just(["*"]) | some_types)
        node = nodes[name] = {"tag": draw(st.sampled_from(["div", "p", "li", "x-card"]))}
        node |= {"children": children, "attributes": {}}
        # Only later types can be demanded, so that every demand comes to an end.
        if not set(children).isdisjoint(names[place + 1 :]) and draw(st.booleans()):
            node["minChildren"] = draw(st.integers(1, 2))
        if len(children) > 0 and draw(st.booleans()):
            node["maxChildren"] = draw(st.integers(2, 4))
        for key in draw(st.lists(st.sampled_from(_KEYS), max_size=3, unique=True)):
            rule = draw(st.sampled_from(_DECLARATIONS)) | {"required": rarely(draw)}
            if "ref" in rule and not rule["required"]:
                rule["ref"] = draw(some_types)
            node["attributes"][key] = rule
    unknown = draw(st.sampled_from(["error", "string"]))
    roots = [names[0], *draw(some_types)]
    return Grammar.from_dict({"nodes": nodes, "roots": roots, "unknownAttributes": unknown})


@st.composite
def trees(draw: st.DrawFn, grammar: Grammar, *, size: int = 12) -> Fields:
    """Draw valid trees as plain dicts: up to `size` nodes, plus any that the grammar demands."""
    grower = Grower(draw, grammar, "n")
    roots = [name for name in grammar.roots if name in grower.fewest]
    if not roots:
        raise BarkupError("This grammar has no valid tree: no root type can be completed.")
    tree = grower.grow(draw(st.sampled_from(roots)), draw(st.integers(0, max(size - 1, 0))))
    hypothesis.assume(grower.link({}))
    return tree


class Grower:
    """Builds one subtree that keeps a grammar's rules."""

    def __init__(self, draw: st.DrawFn, grammar: Grammar, prefix: str) -> None:
        self._draw, self._grammar, self._prefix = draw, grammar, prefix
        self._nodes: list[Fields] = []
        self.fewest = _fewest_levels(grammar)

    def grow(self, type_name: str, extra: int) -> Fields:
        root = self._new(type_name)
        for _ in range(extra):
            if places := [(node, name) for node in self._nodes for name in self._takes(node)]:
                self._add(*self._draw(st.sampled_from(places)))
        return root

    def link(self, outside: Mapping[str, str]) -> bool:
        """Point each `ref` at a node here or `outside`. False if a required one finds none."""
        for node in self._nodes:
            for key, rule in self._grammar.attributes_of(node["type"]).items():
                if rule.ref is None or not (rule.required or self._draw(st.booleans())):
                    continue
                known = {**outside, **{each["id"]: each["type"] for each in self._nodes}}
                if found := targets(rule, known) or self._sprout(rule.ref):
                    node.setdefault("attributes", {})[key] = self._draw(st.sampled_from(found))
                    if rule.breach(node["attributes"][key]):
                        return False
                elif rule.required:
                    return False
        return True

    def _sprout(self, wanted: Sequence[str]) -> list[str]:
        """Add a node of a wanted type by the shortest way that has room, and list its id."""
        ways = [(node, [name]) for node in self._nodes for name in self._takes(node)]
        seen = set()
        for node, names in ways:
            if names[-1] in wanted:
                for name in names:
                    there = [child for child in node.get("children", ()) if child["type"] == name]
                    node = (
                        self._add(node, name)
                        if name in self._takes(node) or not there
                        else there[0]
                    )
                return [node["id"]] if len(self._nodes) < 1000 else []
            if names[-1] not in seen:
                seen.add(names[-1])
                ways += [(node, [*names, name]) for name in self._takes({"type": names[-1]}, 1)]
        return []

    def _takes(self, node: Fields, coming: int = 0) -> list[str]:
        """List the types of child that a node has room for."""
        kind = self._grammar.types.get(node["type"], NodeType())
        count = len(node.get("children", ())) + coming * kind.min_children
        full = kind.max_children is not None and count >= kind.max_children
        return [] if full else [name for name in kind.children if name in self.fewest]

    def _add(self, parent: Fields, type_name: str) -> Fields:
        child = self._new(type_name)
        parent.setdefault("children", []).append(child)
        return child

    def _new(self, type_name: str) -> Fields:
        draw, kind = self._draw, self._grammar.types.get(type_name, NodeType())
        node: Fields = {"type": type_name, "id": f"{self._prefix}{len(self._nodes)}"}
        self._nodes.append(node)
        if rarely(draw):
            node |= {"name": draw(TEXT), "id": f"{node['id']}:{draw(TEXT)}"}
        attributes = {
            key: draw(values_for(rule))
            for key, rule in kind.attributes.items()
            if rule.ref is None and (rule.required or draw(st.booleans()))
        }
        free = self._grammar.unknown_attributes == "string" and "sideNote" not in kind.attributes
        if free and rarely(draw):
            attributes["sideNote"] = draw(TEXT)
        if attributes:
            node["attributes"] = attributes
        levels = self.fewest.get(type_name, 0)
        lower = [name for name in kind.children if self.fewest.get(name, levels) < levels]
        for _ in range(kind.min_children if lower else 0):
            self._add(node, draw(st.sampled_from(lower)))
        return node


def _fewest_levels(grammar: Grammar) -> dict[str, int]:
    """Give the height of each type's lowest valid subtree. A type with none is left out."""
    levels: dict[str, int] = {}
    for level in range(len(grammar.types)):
        levels |= {
            name: level
            for name, kind in grammar.types.items()
            if name not in levels and (not kind.min_children or kind.allowed & levels.keys())
        }
    return levels


def targets(rule: Attribute, types: Mapping[str, str]) -> list[str]:
    """List the ids that a `ref` attribute may point at, given the type of each id."""
    return [node_id for node_id, name in types.items() if not rule.ref or name in rule.ref]


def rarely(draw: st.DrawFn, one_in: int = 5) -> bool:
    """Draw True about once in `one_in` times. A failing example shrinks towards False."""
    return draw(st.sampled_from(range(one_in))) == one_in - 1


@lru_cache(maxsize=1024)
def values_for(attribute: Attribute) -> st.SearchStrategy[object]:
    if attribute.rule is None:
        return PLAIN[attribute.type]
    schema = attribute.rule.schema
    likely = _likely(schema, schema, attribute.type, 4).map(copy_value)
    return likely.filter(lambda value: attribute.fits(value) and not attribute.breach(value))


def _likely(schema: object, root: object, kind: str, depth: int) -> st.SearchStrategy[object]:
    """Draw values that usually obey a schema. The caller filters out those that do not."""
    if not isinstance(schema, dict) or depth < 0:
        return PLAIN.get(kind, JSON)
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
    if parts := [*schema.get("allOf", ()), *_referred(schema.get("$ref", ""), root)]:
        for part in parts:
            rest |= part if isinstance(part, dict) else {}
        return _likely(rest, root, kind, depth - 1)
    if choices := rest.pop("anyOf", None) or rest.pop("oneOf", None):
        return st.one_of([_likely(rest | {"allOf": [each]}, root, kind, depth) for each in choices])
    if "const" in schema or schema.get("enum"):
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    implied = "object" if "properties" in schema else "array" if "items" in schema else kind
    kinds = schema.get("type", implied)
    made = [
        _of_type(name, schema, lambda part: _likely(part, root, "json", depth - 1))
        for name in ([kinds] if isinstance(kinds, str) else kinds)
    ]
    return st.one_of(*map(st.just, schema.get("examples", ())), *made)


def _referred(pointer: str, root: object) -> list[object]:
    for step in pointer.split("/")[1:]:
        root = root.get(step) if isinstance(root, dict) else None
    return [root] if pointer.startswith("#") else []


def _of_type(
    name: str, schema: Fields, inner: Callable[[object], st.SearchStrategy[object]]
) -> st.SearchStrategy[object]:
    if name == "string" and "pattern" in schema:
        matches = st.from_regex(str(compiled(schema["pattern"])))
        return matches.filter(lambda text: not FORBIDDEN.search(text))
    if name == "string":
        shortest = int(schema.get("minLength", 0))
        longest = min(int(schema.get("maxLength", shortest + 8)), shortest + 100)
        return st.text(_CHARACTERS, min_size=shortest, max_size=longest)
    if name in ("integer", "number"):
        return _within_bounds(schema, whole=name == "integer")
    if name == "array":
        first = [inner(part) for part in schema.get("prefixItems", ())]
        if "contains" in schema:
            first.append(inner(schema["contains"]))
        fewest = max(int(schema.get("minItems", 0)) - len(first), 0)
        most = max(min(int(schema.get("maxItems", 10**6)) - len(first), fewest + 3), fewest)
        unique = repr if schema.get("uniqueItems") else None
        more = st.lists(
            inner(schema.get("items")), min_size=fewest, max_size=most, unique_by=unique
        )
        return st.builds(lambda head, tail: [*head, *tail], st.tuples(*first), more)
    if name == "object":
        fields = {key: inner(part) for key, part in schema.get("properties", {}).items()}
        needed = {key: fields.pop(key, JSON) for key in schema.get("required", ())}
        return st.fixed_dictionaries(needed, optional=fields)
    return PLAIN.get(name, st.none())


def _within_bounds(schema: Fields, *, whole: bool) -> st.SearchStrategy[object]:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    if not whole and "multipleOf" not in schema:
        return st.floats(low, high, allow_nan=False, allow_infinity=False)
    step = Fraction(str(schema.get("multipleOf", 1)))
    counts = st.integers(
        None if low is None else math.ceil(Fraction(str(low)) / step),
        None if high is None else math.floor(Fraction(str(high)) / step),
    )
    return counts.map(lambda count: (int if step.denominator == 1 else float)(count * step))
