"""Attribute values: plain JSON, copied at every border so that nobody's lists are shared."""

import math
import re
from typing import Any

from barkup.core import limits
from barkup.core.jsontext import Spelled
from barkup.core.wording import quote

IMMUTABLE = frozenset({str, int, bool, type(None)})
_FORBIDDEN = re.compile("[\x00\ud800-\udfff]")
_LONGEST_INTEGER_BITS = 14_000  # Python refuses to print more than 4,300 digits.


class BadValue(Exception):
    """Its text completes a sentence such as "The value ..."."""


def check_text(text: str) -> str:
    if found := _FORBIDDEN.search(text):
        name = "NUL" if found[0] == "\x00" else "a lone surrogate"
        raise BadValue(f"holds {name} (U+{ord(found[0]):04X}), which a document cannot store")
    return text


def copy_value(value: Any, *, stored: bool = True, depth: int = 0) -> Any:
    """A deep copy. What is `stored` already may hold any text; what is new is held to more."""
    if isinstance(value, str):
        return value if stored else check_text(value)
    if isinstance(value, float):
        if not math.isfinite(value) and not (stored and isinstance(value, Spelled)):
            raise BadValue("holds a number that is not finite")
        return value
    if isinstance(value, int) and value.bit_length() > _LONGEST_INTEGER_BITS:
        raise BadValue("holds an integer with too many digits")
    if value is None or isinstance(value, int):
        return value
    if depth >= limits.DEPTH:
        raise BadValue(f"is nested deeper than the limit of {limits.DEPTH}")
    if isinstance(value, list):
        return [copy_value(item, stored=stored, depth=depth + 1) for item in value]
    if not isinstance(value, dict):
        raise BadValue(f"holds a Python {type(value).__name__}, which is not JSON")
    for key in value:
        if not isinstance(key, str):
            raise BadValue(f"has the key {quote(key)}, which is not a string")
    return {
        copy_value(key, stored=stored): copy_value(item, stored=stored, depth=depth + 1)
        for key, item in value.items()
    }


def copy_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    copy = attributes.copy()
    for key, value in attributes.items():
        if type(value) not in IMMUTABLE:
            copy[key] = copy_value(value)
    return copy


def new_value(value: Any) -> Any:
    """A patch's value as it is stored. JSON does not tell 2.0 from 2, and apps expect 2."""
    value = copy_value(value, stored=False)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value) if same_value(value, int(value)) else value
    return value


def same_value(left: Any, right: Any) -> bool:
    """Equal as JSON. Python's own `==` takes `True` for 1, and rounds long decimals."""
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
    if left != right or isinstance(left, bool) != isinstance(right, bool):
        return False
    if isinstance(left, Spelled) or isinstance(right, Spelled):
        return _exact(left) == _exact(right)
    return True


def _exact(number: float) -> object:
    from decimal import Decimal, InvalidOperation

    spelling = number.spelling if isinstance(number, Spelled) else repr(number)
    try:
        return Decimal(spelling)
    except InvalidOperation:
        return spelling


def kind_of(value: Any) -> str:
    """The JSON type of a value, with its article."""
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
