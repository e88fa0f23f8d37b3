"""Hypothesis strategies for grammars, for the trees of a grammar, and for patches."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from barkup.errors import BarkupError, import_extra
from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar
from barkup.grammar.patterns import compiled
from barkup.model.document import Document
from barkup.model.nodes import Node, text_of, walk
from barkup.patch.applier import run
from barkup.patch.draft import Draft
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.patch.policy import Policy
from barkup.text.values import FORBIDDEN, copy_value

if TYPE_CHECKING:
    import hypothesis
    from hypothesis import strategies as st
else:
    hypothesis = import_extra("hypothesis", "testing")
    st = hypothesis.strategies

__all__ = ["grammars", "patches", "trees"]

_Dict = dict[str, Any]
_CHARACTERS = st.characters(codec="utf-8", min_codepoint=1)
_TEXT = st.text(_CHARACTERS, max_size=8) | st.text("ab 1.&<>\"'\\\r\n\t;#é😀", max_size=8)
_NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
_JSON = st.recursive(
    st.none() | st.booleans() | _NUMBERS | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=4,
)
_PLAIN: dict[str, st.SearchStrategy[Any]] = {
    "string": _TEXT,
    "number": _NUMBERS,
    "boolean": st.booleans(),
    "json": _JSON,
}
_TYPE_NAMES = ("page", "block", "text-atom", "Figure", "liste à puces")
_KEYS = ("title", "maxLength", "aspectRatio2", "isURL", "x")
_DECLARATIONS: Sequence[_Dict] = (
    *({"type": kind} for kind in _PLAIN),
    {"type": "string", "ref": True},
    {"type": "string", "readOnly": True},
    {"type": "string", "schema": {"enum": ["draft", "live"]}},
    {"type": "string", "schema": {"pattern": r"^[a-z]{1,3}-\d$"}},
    {"type": "number", "schema": {"type": "integer", "minimum": 1, "maximum": 9}},
    {"type": "json", "schema": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2}},
)


@st.composite
def grammars(draw: st.DrawFn) -> Grammar:
    """Small grammars that between them use every kind of rule. Each has valid trees."""
    names = _TYPE_NAMES[: draw(st.integers(1, len(_TYPE_NAMES)))]
    some_types = st.lists(st.sampled_from(names), max_size=3, unique=True)
    nodes: dict[str, _Dict] = {}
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
            rule = draw(st.sampled_from(_DECLARATIONS)) | {"required": _rarely(draw)}
            if "ref" in rule and not rule["required"]:
                rule["ref"] = draw(some_types)
            node["attributes"][key] = rule
    unknown = draw(st.sampled_from(["error", "string"]))
    roots = [names[0], *draw(some_types)]
    return Grammar.from_dict({"nodes": nodes, "roots": roots, "unknownAttributes": unknown})


@st.composite
def trees(draw: st.DrawFn, grammar: Grammar, *, size: int = 12) -> _Dict:
    """Valid trees as plain dicts: up to `size` nodes, and those that the grammar demands."""
    grower = _Grower(draw, grammar, "n")
    roots = [name for name in grammar.roots if name in grower.fewest]
    if not roots:
        raise BarkupError("This grammar has no valid tree: no root type can be completed.")
    tree = grower.grow(draw(st.sampled_from(roots)), draw(st.integers(0, max(size - 1, 0))))
    hypothesis.assume(grower.link({}))
    return tree


@st.composite
def patches(
    draw: st.DrawFn, document: Document, *, valid: bool = False, size: int = 5
) -> list[Any]:
    """Up to `size` operations, each aimed at what those before it left.

    Some fail, and some break the grammar. With `valid`, none fails or adds a violation.
    """
    patch: list[Any] = []
    for index in range(draw(st.integers(min(size, 1), size))):
        draft = Draft(document)
        run(draft, patch)
        operation = _Author(draw, draft.finish(), f"new{index}-", careful=valid).operation()
        if not valid:
            patch.append(_spoiled(draw, operation) if _rarely(draw, 12) else operation)
        elif document.apply([*patch, operation], policy=Policy(tolerate_existing=True)).ok:
            patch.append(operation)
    return patch


def _rarely(draw: st.DrawFn, one_in: int = 5) -> bool:
    return draw(st.sampled_from([False] * (one_in - 1) + [True]))


def _spoiled(draw: st.DrawFn, operation: _Dict) -> Any:
    key = draw(st.sampled_from([*operation, "extra", "after"]))
    without = {each: value for each, value in operation.items() if each != key}
    return draw(st.sampled_from([without, operation | {key: draw(_JSON)}, [operation]]))


class _Grower:
    """Builds one subtree that keeps a grammar's rules."""

    def __init__(self, draw: st.DrawFn, grammar: Grammar, prefix: str) -> None:
        self._draw, self._grammar, self._prefix = draw, grammar, prefix
        self._nodes: list[_Dict] = []
        self.fewest = _fewest_levels(grammar)

    def grow(self, type_name: str, extra: int) -> _Dict:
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
                if targets := _targets(rule, known) or self._sprout(rule.ref):
                    node.setdefault("attributes", {})[key] = self._draw(st.sampled_from(targets))
                    if rule.breach(node["attributes"][key]):
                        return False
                elif rule.required:
                    return False
        return True

    def _sprout(self, wanted: Sequence[str]) -> list[str]:
        """The id of a new node of a wanted type, by the shortest way down that has room."""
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

    def _takes(self, node: _Dict, coming: int = 0) -> list[str]:
        kind = self._grammar.types.get(node["type"], NodeType())
        count = len(node.get("children", ())) + coming * kind.min_children
        full = kind.max_children is not None and count >= kind.max_children
        return [] if full else [name for name in kind.children if name in self.fewest]

    def _add(self, parent: _Dict, type_name: str) -> _Dict:
        child = self._new(type_name)
        parent.setdefault("children", []).append(child)
        return child

    def _new(self, type_name: str) -> _Dict:
        draw, kind = self._draw, self._grammar.types.get(type_name, NodeType())
        node: _Dict = {"type": type_name, "id": f"{self._prefix}{len(self._nodes)}"}
        self._nodes.append(node)
        if _rarely(draw):
            node |= {"name": draw(_TEXT), "id": f"{node['id']}:{draw(_TEXT)}"}
        attributes = {
            key: draw(_values(rule))
            for key, rule in kind.attributes.items()
            if rule.ref is None and (rule.required or draw(st.booleans()))
        }
        free = self._grammar.unknown_attributes == "string" and "sideNote" not in kind.attributes
        if free and _rarely(draw):
            attributes["sideNote"] = draw(_TEXT)
        if attributes:
            node["attributes"] = attributes
        levels = self.fewest.get(type_name, 0)
        lower = [name for name in kind.children if self.fewest.get(name, levels) < levels]
        for _ in range(kind.min_children if lower else 0):
            self._add(node, draw(st.sampled_from(lower)))
        return node


def _fewest_levels(grammar: Grammar) -> dict[str, int]:
    """How high each type's lowest valid subtree is. One that demands itself for ever has none."""
    levels: dict[str, int] = {}
    for level in range(len(grammar.types)):
        levels |= {
            name: level
            for name, kind in grammar.types.items()
            if name not in levels and (not kind.min_children or kind.allowed & levels.keys())
        }
    return levels


def _targets(rule: Attribute, types: Mapping[str, str]) -> list[str]:
    return [node_id for node_id, name in types.items() if not rule.ref or name in rule.ref]


class _Author:
    """Writes one operation, most often a sensible one."""

    def __init__(self, draw: st.DrawFn, document: Document, prefix: str, *, careful: bool) -> None:
        self._draw, self._document, self._careful = draw, document, careful
        self._grammar, self._nodes = document.grammar, list(document)
        self._types = {node.id: node.type for node in self._nodes}
        while any(node_id.startswith(prefix) for node_id in self._types):
            prefix += "x"
        self._prefix = prefix

    def operation(self) -> _Dict:
        writers: dict[str, Callable[[], _Dict]] = {
            "insert": self._insert,
            "move": self._move,
            "set-attribute": self._set_attribute,
            "remove": lambda: {"id": self._node(self._nodes[1:]).id},
            "remove-attribute": self._remove_attribute,
            "set-name": lambda: {"id": self._node().id, "name": self._draw(_TEXT)},
            "set-text": lambda: {"id": self._node().id, "text": self._draw(_TEXT)},
            "replace-text": self._replace_text,
        }
        usable = {operation.name for operation in FIRST_RELEASE.offered(self._document.format)}
        name = self._draw(st.sampled_from([name for name in writers if name in usable]))
        return {"op": name, **writers[name]()}

    def _pick(self, sensible: Sequence[Any], others: Sequence[Any]) -> Any:
        slip = not sensible or (not self._careful and _rarely(self._draw, 12))
        return self._draw(st.sampled_from(others if slip else sensible))

    def _node(self, sensible: Sequence[Node] | None = None) -> Node:
        anything = [Node("no-such-id", "no-such-type"), self._nodes[0], self._nodes[-1]]
        node: Node = self._pick(self._nodes if sensible is None else sensible, anything)
        return node

    def _takes(self, parent: Node) -> Sequence[str]:
        kind = self._grammar.types.get(parent.type)
        return kind.children if kind else sorted(set(self._types.values()))

    def _placement(self, parent: Node) -> _Dict:
        beside = [child.id for child in parent.children if child.id]
        places = [{how: anchor} for anchor in beside for how in ("before", "after")]
        place: _Dict = self._pick([{"parentId": parent.id}, *places], [{"after": parent.id}])
        return place

    def _insert(self) -> _Dict:
        parent = self._node([node for node in self._nodes if self._takes(node)])
        name = self._pick(self._takes(parent), [*self._grammar.types, "no-such-type"])
        grower = _Grower(self._draw, self._grammar, self._prefix)
        node = grower.grow(name, self._draw(st.integers(0, 2)))
        grower.link(self._types)
        if self._document.format.has_text or _rarely(self._draw):
            node = {key: value for key, value in node.items() if key not in ("id", "name")}
        elif not self._careful and _rarely(self._draw, 12):
            node["id"] = self._node().id
        return {"node": node, **self._placement(parent)}

    def _move(self) -> _Dict:
        node = self._node(self._nodes[1:])
        inside = {each.id for each in walk(node)}
        outside = [each for each in self._nodes if each.id not in inside]
        parent = self._node([each for each in outside if node.type in self._takes(each)])
        return {"id": node.id, **self._placement(parent)}

    def _set_attribute(self) -> _Dict:
        declared = self._grammar.attributes_of
        node = self._node([each for each in self._nodes if declared(each.type) or each.attributes])
        key = self._pick([*declared(node.type)] or [*node.attributes], ["sideNote", "id", "a-b"])
        rule = declared(node.type).get(key, Attribute("string"))
        values = _values(rule)
        if rule.ref is not None:
            values = st.sampled_from(_targets(rule, self._types) or ["no-such-id"])
        return {"id": node.id, "key": key, "value": self._draw(self._pick([values], [_JSON]))}

    def _remove_attribute(self) -> _Dict:
        node = self._node([each for each in self._nodes if each.attributes])
        return {"id": node.id, "key": self._pick(list(node.attributes), ["absent"])}

    def _replace_text(self) -> _Dict:
        node = self._node([each for each in self._nodes if text_of(each).strip()])
        find = self._pick(text_of(node).split(), ["no such words"])
        return {"id": node.id, "find": find, "with": self._draw(_TEXT)}


@lru_cache(maxsize=1024)
def _values(attribute: Attribute) -> st.SearchStrategy[Any]:
    if attribute.rule is None:
        return _PLAIN[attribute.type]
    schema = attribute.rule.schema
    likely = _likely(schema, schema, attribute.type, 4).map(copy_value)
    return likely.filter(lambda value: attribute.fits(value) and not attribute.breach(value))


def _likely(schema: Any, root: Any, kind: str, depth: int) -> st.SearchStrategy[Any]:
    """Values that most often keep a schema. The schema itself has the last word."""
    if not isinstance(schema, dict) or depth < 0:
        return _PLAIN.get(kind, _JSON)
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


def _referred(pointer: str, root: Any) -> list[Any]:
    for step in pointer.split("/")[1:]:
        root = root.get(step) if isinstance(root, dict) else None
    return [root] if pointer.startswith("#") else []


def _of_type(
    name: str, schema: _Dict, inner: Callable[[Any], st.SearchStrategy[Any]]
) -> st.SearchStrategy[Any]:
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
        first += [inner(schema["contains"])] if "contains" in schema else []
        fewest = max(int(schema.get("minItems", 0)) - len(first), 0)
        most = max(min(int(schema.get("maxItems", 10**6)) - len(first), fewest + 3), fewest)
        unique = repr if schema.get("uniqueItems") else None
        more = st.lists(
            inner(schema.get("items")), min_size=fewest, max_size=most, unique_by=unique
        )
        return st.builds(lambda head, tail: [*head, *tail], st.tuples(*first), more)
    if name == "object":
        fields = {key: inner(part) for key, part in schema.get("properties", {}).items()}
        needed = {key: fields.pop(key, _JSON) for key in schema.get("required", ())}
        return st.fixed_dictionaries(needed, optional=fields)
    return _PLAIN.get(name, st.none())


def _within_bounds(schema: _Dict, *, whole: bool) -> st.SearchStrategy[Any]:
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
