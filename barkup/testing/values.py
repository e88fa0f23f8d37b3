"""Values that keep an attribute's rule."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from hypothesis import strategies as st

from barkup.grammar.declarations import Attribute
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


def rarely(draw: st.DrawFn, one_in: int = 5) -> bool:
    return draw(st.sampled_from([False] * (one_in - 1) + [True]))


@lru_cache(maxsize=1024)
def values_for(attribute: Attribute) -> st.SearchStrategy[object]:
    if attribute.rule is None:
        return PLAIN[attribute.type]
    schema = attribute.rule.schema
    likely = _likely(schema, schema, attribute.type, 4).map(copy_value)
    return likely.filter(lambda value: attribute.fits(value) and not attribute.breach(value))


def _likely(schema: object, root: object, kind: str, depth: int) -> st.SearchStrategy[object]:
    """Values that most often keep a schema. The schema itself has the last word."""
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
