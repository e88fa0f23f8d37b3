"""Checks, copies and compares attribute values, which are plain JSON.

A value is copied whenever it enters or leaves barkup, so that no caller shares a list with it.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from barkup import limits
from barkup.text.jsontext import Spelled, parse_json, write_json
from barkup.text.wording import quote

_IMMUTABLE = frozenset({str, int, bool, type(None)})
FORBIDDEN = re.compile("[\x00\ud800-\udfff]")
"""The characters that new text may not hold: NUL and lone surrogates."""
_NUMBER_OR_BOOLEAN = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_MOST_EXAMPLES = 100
_TOO_LONG = 10**4300  # Python refuses to print more than 4,300 digits.


class BadValue(Exception):
    """Raised for a value that cannot be stored. The message completes "The value ..."."""


def check_text(text: str) -> str:
    if found := FORBIDDEN.search(text):
        name = "NUL" if found[0] == "\x00" else "a lone surrogate"
        raise BadValue(f"holds {name} (U+{ord(found[0]):04X}), which a document cannot store")
    return text


def copy_value(value: object, *, stored: bool = True, depth: int = 0) -> Any:
    """Copy a JSON value deeply, or raise `BadValue`.

    A value that is already `stored` in a document may hold any text. A new one may hold no NUL,
    lone surrogate or infinite number.
    """
    if isinstance(value, str):
        return value if stored else check_text(value)
    if isinstance(value, float):
        if not math.isfinite(value) and not (stored and isinstance(value, Spelled)):
            raise BadValue("holds a number that is not finite")
        return value
    if isinstance(value, int) and abs(value) >= _TOO_LONG:
        raise BadValue("holds an integer with too many digits")
    if value is None or isinstance(value, int):
        return value
    if depth >= limits.DEPTH:
        raise BadValue(f"is nested deeper than the limit of {limits.DEPTH}")
    # Loops, because a comprehension is a second frame for each level of a deep value.
    if isinstance(value, list):
        items = []
        for item in value:
            items.append(copy_value(item, stored=stored, depth=depth + 1))
        return items
    if not isinstance(value, dict):
        raise BadValue(f"holds a Python {type(value).__name__}, which is not JSON")
    fields = {}
    for key, item in value.items():
        if not isinstance(key, str):
            raise BadValue(f"has the key {quote(key)}, which is not a string")
        fields[key if stored else check_text(key)] = copy_value(
            item, stored=stored, depth=depth + 1
        )
    return fields


def copy_attributes(attributes: dict[str, object], depth: int = 0) -> dict[str, object]:
    copy = attributes.copy()
    for key, value in attributes.items():
        if type(value) not in _IMMUTABLE:
            copy[key] = copy_value(value, depth=depth)
    return copy


def new_value(value: object) -> object:
    """Give a patch's value as it is stored. JSON does not tell 2.0 from 2, and apps expect 2.

    A `Spelled` number keeps its digits.
    """
    value = copy_value(value, stored=False)
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value) if same_value(value, int(value)) else value
    return value


def typed_like(olds: Sequence[object], new: object) -> object:
    """Read strings such as "false" and "81" as the type of the old values in their place.

    A view shows every value in quotes, and models copy that. A string becomes a number only if that
    number is written the same way, since "3.10" may be a version.
    """
    if isinstance(new, dict):
        objects = [old for old in olds if isinstance(old, dict)]
        return {
            key: typed_like([old[key] for old in objects if key in old], item)
            for key, item in new.items()
        }
    if isinstance(new, list):
        items = [item for old in olds if isinstance(old, list) for item in old]
        return [typed_like(items[:_MOST_EXAMPLES], item) for item in new]
    if isinstance(new, str) and _NUMBER_OR_BOOLEAN.fullmatch(new):
        value = parse_json(new)
        if not isinstance(value, Spelled) and set(map(kind_of, olds)) == {kind_of(value)}:
            return value
    return new


def same_digits(old: object, new: object) -> bool:
    """Tell whether the digits of an old value can stand for a new value.

    An old `2` cannot stand for a new 2.0. An old `2.0` can stand for a new 2, since most programs
    drop such zeros from what they restate.
    """
    adds_digits = isinstance(new, Spelled) or (isinstance(new, float) and isinstance(old, int))
    return same_value(old, new) and not (adds_digits and write_json(old) != write_json(new))


def same_value(left: object, right: object) -> bool:
    """Whether two values are equal as JSON, unlike `==`, which takes `True` for 1 and rounds."""
    if left is right:
        return True
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(same_value(item, right[key]) for key, item in left.items())
        )
    if isinstance(left, list):
        return (
            isinstance(right, list)
            and len(left) == len(right)
            and all(map(same_value, left, right))
        )
    if isinstance(left, bool) or isinstance(right, bool):
        return False
    if isinstance(left, float) or isinstance(right, float):
        if not isinstance(left, int | float) or not isinstance(right, int | float):
            return False
        return left == right if type(left) is type(right) is float else exact(left) == exact(right)
    return bool(left == right)


def exact(number: float) -> Any:
    """Give a number as the `Decimal` that it spells, or as text if its exponent is too long."""
    from decimal import Decimal, InvalidOperation

    if isinstance(number, int):
        return Decimal(number)
    spelling = number.spelling if isinstance(number, Spelled) else float.__repr__(number)
    try:
        return Decimal(spelling)
    except InvalidOperation:
        return spelling


def kind_of(value: object) -> str:
    """Name the JSON type of a value with its article, as in "an array"."""
    kinds = (
        (bool, "a boolean"),
        (int | float, "a number"),
        (str, "a string"),
        (list, "an array"),
        (dict, "an object"),
        (type(None), "null"),
    )
    named = (name for kind, name in kinds if isinstance(value, kind))
    return next(named, f"a Python {type(value).__name__}")
