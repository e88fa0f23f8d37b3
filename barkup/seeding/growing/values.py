"""A plausible value for an attribute: guessed from its schema, then checked against it."""

import math
import re
import string
from collections.abc import Callable
from importlib import import_module
from typing import Any

from barkup.document.effects import ABSENT
from barkup.grammar.declarations import Attribute
from barkup.seeding.dice import Dice
from barkup.seeding.growing import words
from barkup.text.values import BadValue, kind_of, new_value

Schema = dict[str, Any]

_ATTEMPTS = 60
_DEEPEST = 8
_LONGEST = 10_000
_IMPLIED = {
    "object": ("properties", "required", "minProperties"),
    "array": ("items", "prefixItems", "minItems", "contains"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "string": ("pattern", "minLength", "maxLength", "format"),
}


def value_for(key: str, rule: Attribute, dice: Dice) -> object:
    """Guess a value that meets the attribute's rule, or return `ABSENT` if no guess does."""
    schema = rule.rule.schema if rule.rule else {}
    for attempt in range(_ATTEMPTS):
        guesser = _Guesser(schema, key, dice, sparing=attempt % 2 == 1)
        try:
            value = new_value(guesser.guess(schema, None if rule.type == "json" else rule.type))
        except (BadValue, OverflowError):
            continue
        if rule.type in ("json", kind_of(value)[2:]) and not rule.breach(value):
            return value
    return ABSENT


class _Guesser:
    def __init__(self, root: object, key: str, dice: Dice, *, sparing: bool) -> None:
        self._root, self._key, self._dice = root, key, dice
        self._sparing = sparing
        """Whether to give only what is required, which is plainer but more often valid."""
        self._depth = 0

    def guess(self, schema: object, kind: str | None = None, key: str | None = None) -> object:
        flat, dice = self._flat(schema), self._dice
        if "const" in flat:
            return flat["const"]
        offered = [*flat.get("examples", ()), *([flat["default"]] if "default" in flat else ())]
        if choices := flat.get("enum") or (offered if dice.chance(0.5) else ()):
            return dice.pick(choices)
        if self._depth > _DEEPEST:
            return None
        makers: dict[str, Callable[[Schema, str], object]] = {
            "string": self._string,
            "number": self._number,
            "integer": self._number,
            "array": self._array,
            "object": self._object,
            "boolean": lambda *_: dice.chance(0.5),
            "null": lambda *_: None,
        }
        make = makers[kind or self._kind(flat)]
        self._depth += 1
        value = make(flat, key or self._key)
        self._depth -= 1
        return value

    def _kind(self, schema: Schema) -> str:
        stated = schema.get("type")
        if stated:
            return str(stated if isinstance(stated, str) else self._dice.pick(stated))
        implied = (kind for kind, keys in _IMPLIED.items() if not schema.keys().isdisjoint(keys))
        return next(implied, "string" if self._depth or self._sparing else "array")

    def _flat(self, schema: object, hops: int = 0) -> Schema:
        """Merge into a schema its `$ref`, all of its `allOf`, and one branch of each choice."""
        if not isinstance(schema, dict) or hops > _DEEPEST:
            return {}
        parts = [self._target(schema["$ref"])] if "$ref" in schema else []
        parts += schema.get("allOf", ())
        parts += [self._dice.pick(schema[key]) for key in ("anyOf", "oneOf") if key in schema]
        merged = dict(schema)
        for part in (self._flat(each, hops + 1) for each in parts):
            properties = merged.get("properties", {}) | part.get("properties", {})
            required = [*merged.get("required", ()), *part.get("required", ())]
            merged |= part
            if properties or required:
                merged |= {"properties": properties, "required": required}
        return merged

    def _target(self, reference: str) -> object:
        target = self._root
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            target = target.get(step) if isinstance(target, dict) else None
        return target

    def _string(self, schema: Schema, key: str) -> str:
        if "pattern" in schema:
            return matching(schema["pattern"], self._dice, int(schema.get("minLength", 0)))
        text = words.text_for(schema.get("format", key), self._dice)
        while len(text) < min(schema.get("minLength", 0), _LONGEST):
            text += f" {words.phrase(self._dice)}"
        return text[: int(schema["maxLength"])] if "maxLength" in schema else text

    def _number(self, schema: Schema, key: str) -> float:
        usual_low, usual_span = (40, 200) if key.startswith("max") else (1, 20)
        low = schema.get("minimum", schema.get("exclusiveMinimum"))
        high = schema.get("maximum", schema.get("exclusiveMaximum"))
        if low is None:
            low = usual_low if high is None or high > usual_low else high - 20
        high = low + usual_span if high is None else high
        narrow = high - low <= 1 and schema.get("type") != "integer"
        step = schema.get("multipleOf", (high - low) / 10 if narrow else 1)
        if step <= 0:
            return float(low)
        first = math.ceil(low / step)
        last = min(math.floor(high / step), first + 1000)
        return round(self._dice.between(first, max(first, last)) * step, 12)  # type: ignore[no-any-return]

    def _array(self, schema: Schema, key: str) -> list[object]:
        leading = list(schema.get("prefixItems", ()))
        if "contains" in schema:
            leading += [schema["contains"]] * int(schema.get("minContains", 1))
        rest = schema.get("items", {})
        spare = 0 if self._sparing or rest is False else self._dice.between(1, 2)
        length = max(schema.get("minItems", 0), len(leading) or spare)
        length = int(min(length, schema.get("maxItems", _LONGEST), _LONGEST))
        return [self.guess(each, None, key) for each in [*leading, *[rest] * length][:length]]

    def _object(self, schema: Schema, key: str) -> dict[str, object]:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        others = [name for name in properties if name not in required]
        fewest = int(min(schema.get("minProperties", 0), _LONGEST))
        others += [f"{words.word(self._dice)}{n + 1}" for n in range(fewest)]
        names = [*required, *others[: max(fewest - len(required), 0 if self._sparing else 2)]]
        rest = schema.get("additionalProperties", {})
        return {name: self.guess(properties.get(name, rest), None, name) for name in names}


# Python has no public parser of regular expressions. Hypothesis could write the strings, but they
# would change with its version, and a seed must always give the same ones.
_parse = import_module("re._parser").parse

_ALPHABETS = (string.ascii_letters + string.digits, string.punctuation + " ")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_LONGEST_MATCH = 1000


def matching(pattern: str, dice: Dice, shortest: int = 0) -> str:
    """Write a string that a regular expression is likely to match. The caller checks it."""
    try:
        return _PatternWriter(dice, shortest).write(_parse(pattern))
    except (re.error, RecursionError):
        return ""


class _PatternWriter:
    def __init__(self, dice: Dice, shortest: int) -> None:
        self._dice, self._shortest = dice, shortest
        self._groups: dict[int, str] = {}

    def write(self, items: Any) -> str:
        return "".join([self._item(str(code), argument) for code, argument in items])

    def _item(self, code: str, argument: Any) -> str:
        match code:
            case "LITERAL":
                return chr(argument)
            case "ANY" | "IN" | "NOT_LITERAL":
                return self._character(code, argument)
            case "BRANCH":
                _, branches = argument
                return self.write(self._dice.pick(branches))
            case "SUBPATTERN":
                group, _flags_on, _flags_off, items = argument
                self._groups[group] = self.write(items)
                return self._groups[group]
            case "ATOMIC_GROUP":
                return self.write(argument)
            case "GROUPREF":
                return self._groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._repeat(*argument)
        return ""

    def _repeat(self, fewest: int, most: int, items: Any) -> str:
        if self._shortest:
            fewest = max(fewest, min(most, self._dice.between(0, self._shortest)))
        text = words.word(self._dice)
        if len(items) == 1 and fewest <= len(text) <= most:
            code, argument = items[0]
            if all(_allows(str(code), argument, letter) for letter in text):
                return text
        times = self._dice.between(fewest, min(most, fewest + 3))
        return "".join([self.write(items) for _ in range(min(times, _LONGEST_MATCH))])[
            :_LONGEST_MATCH
        ]

    def _character(self, code: str, argument: Any) -> str:
        for alphabet in _ALPHABETS:
            if allowed := [each for each in alphabet if _allows(code, argument, each)]:
                return self._dice.pick(allowed)
        kind, value = argument[0]
        if str(kind) == "RANGE":
            return chr(self._dice.between(*value))
        return chr(value) if str(kind) == "LITERAL" else "é"


def _allows(code: str, argument: Any, character: str) -> bool:
    match code:
        case "LITERAL" | "NOT_LITERAL":
            return bool(ord(character) == argument) == (code == "LITERAL")
        case "RANGE":
            low, high = argument
            return bool(low <= ord(character) <= high)
        case "CATEGORY":
            pattern = _CATEGORIES[str(argument).rpartition("_")[2]]
            return bool(re.match(pattern, character)) != ("_NOT_" in str(argument))
        case "IN":
            listed = any(_allows(str(kind), value, character) for kind, value in argument)
            return listed != (str(argument[0][0]) == "NEGATE")
    return code == "ANY"
