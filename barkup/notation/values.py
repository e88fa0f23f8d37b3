"""Converts attribute names and values to and from the text that stands in a tag."""

import re

from barkup.text.jsontext import JsonError, Spelled, parse_json, write_json
from barkup.text.values import BadValue, copy_value, exact, kind_of, same_value

TAG = re.compile(r"[a-zA-Z][a-zA-Z0-9-]*")
ATTRIBUTE_NAME = r"""[^\s"'<>/=]+"""
NOT_JSON = object()
"""What `read_value` gives for a `json` attribute whose text does not parse."""


def kebab(key: str) -> str:
    return key if key.islower() else re.sub("[A-Z]", lambda upper: f"-{upper[0].lower()}", key)


def camel(name: str) -> str:
    return re.sub("-([a-z])", lambda part: part[1].upper(), name) if "-" in name else name


def read_value(text: str, kind: str) -> object:
    """Read an attribute's text as a value of its declared type.

    Text that should be a number or a boolean, but is not, stays text so that a patch can repair it.
    """
    if kind == "string":
        return text
    try:
        value = copy_value(parse_json(text))
    except (JsonError, BadValue):
        return NOT_JSON if kind == "json" else text
    return value if kind == "json" or kind_of(value) == f"a {kind}" else text


def value_text(value: object, kind: str) -> str:
    if isinstance(value, str) and kind != "json":
        return value
    return write_json(_respelled(value), number=_javascript_number)


def _respelled(value: object) -> object:
    """Forget how each number in a value was spelled, unless that would lose some of its digits."""
    if isinstance(value, Spelled):
        return float(value) if same_value(value, float(value)) else value
    if isinstance(value, list):
        return list(map(_respelled, value))
    if isinstance(value, dict):
        return dict(zip(value, map(_respelled, value.values()), strict=True))
    return value


def _javascript_number(number: float) -> str:
    """Write a number as JavaScript does: in the fewest digits, plainly from 1e-6 up to 1e21."""
    if number == 0:
        return "0"
    if 1e-6 <= abs(number) < 1e21:
        return f"{exact(number):f}".removesuffix(".0")
    return f"{exact(number):e}"
