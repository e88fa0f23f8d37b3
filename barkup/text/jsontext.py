"""Reads JSON strictly, and writes it back with every number as it was spelled."""

import json
import re
from collections import Counter
from collections.abc import Callable
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any, NoReturn

from barkup.errors import BarkupError
from barkup.text.wording import quote

_SURROGATE = re.compile("[\ud800-\udfff]")


class Spelled(float):
    """A float that keeps a spelling which would otherwise be lost, such as `1.10` or `1e3`."""

    __slots__ = ("spelling",)
    spelling: str


class JsonError(BarkupError):
    """A text is not valid JSON. The line and column are given where they are known."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message, line, column)
        self.message, self.line, self.column = message, line, column

    def __str__(self) -> str:
        place = "" if self.line is None else f" at line {self.line}, column {self.column}"
        return f"{self.message}{place}."


class TooDeep(JsonError):
    """A JSON text is nested deeper than Python can read, though it may be well formed."""


def read_float(spelling: str) -> float:
    """Read a number as a plain float, or as a `Spelled` one if Python would write it otherwise."""
    number = float(spelling)
    return number if repr(number) == spelling else spelled(spelling)


def spelled(spelling: str) -> Spelled:
    number = Spelled(spelling)
    number.spelling = spelling
    return number


def _read_int(spelling: str) -> float:
    """Read an integer. `-0` becomes a float, because an int would lose its sign."""
    return read_float(spelling) if spelling == "-0" else int(spelling)


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        uses = Counter(key for key, _ in pairs)
        key = max(uses, key=uses.__getitem__)
        raise JsonError(f"The key {quote(key)} appears twice in one object")
    return fields


def _constant(name: str) -> NoReturn:
    raise JsonError(f"{name} is not a JSON value")


def parse_json(text: str) -> Any:
    """Parse JSON, refusing the repeated keys, NaN and Infinity that `json.loads` lets through."""
    try:
        return json.loads(
            text,
            object_pairs_hook=_object,
            parse_float=read_float,
            parse_int=_read_int if "-0" in text else None,
            parse_constant=_constant,
        )
    except json.JSONDecodeError as error:
        raise JsonError(error.msg.removesuffix(" at"), error.lineno, error.colno) from None
    except RecursionError:
        raise TooDeep("The JSON is nested too deeply") from None
    except ValueError:
        raise JsonError("A number has too many digits") from None


def write_json(
    value: object,
    indent: str | int | None = None,
    *,
    separators: tuple[str, str] | None = None,
    ascii_only: bool = False,
    newline: str = "\n",
    number: Callable[[float], str] = float.__repr__,
) -> str:
    """Write JSON as `json.dumps` does, but keep the spelling of each `Spelled` number.

    Without `indent`, the text has no white space.
    """
    step = " " * indent if isinstance(indent, int) else indent or ""
    comma, colon = separators or (",", ":" if indent is None else ": ")
    string = encode_basestring_ascii if ascii_only else encode_basestring
    parts: list[str] = []
    add = parts.append

    def write(value: object, margin: str) -> None:
        if isinstance(value, str):
            add(string(value))
        elif isinstance(value, float):
            add(value.spelling if isinstance(value, Spelled) else number(value))
        elif not isinstance(value, dict | list | tuple) or not value:
            add(json.dumps(value))
        elif isinstance(value, dict):
            inner, lead = margin + step, "{"
            for key, item in value.items():
                add(f"{lead}{inner}{string(key)}{colon}")
                write(item, inner)
                lead = comma
            add(margin + "}")
        else:
            inner, lead = margin + step, "["
            for item in value:
                add(lead + inner)
                write(item, inner)
                lead = comma
            add(margin + "]")

    write(value, "" if indent is None else newline)
    text = "".join(parts)
    if text.isascii():
        return text
    # A stored file may hold a lone surrogate as an escape, and no encoding could write it raw.
    return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
