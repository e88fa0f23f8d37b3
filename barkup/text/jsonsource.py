"""Finds where each value stands in a JSON text, and how the text is laid out.

Python's own parser reads the text, and gives no positions. They are found later, one container at a
time, and only for the values that are asked about.
"""

import json
import re
from typing import Any, NamedTuple

from barkup.text.jsontext import parse_json

_FIRST_INDENT = re.compile(r"\s*[\[{](?:[ \t]*+(?P<newline>\r?\n))+(?P<indent>[ \t]{0,32})")
_FIRST_KEY = re.compile(r'(?:[^"]*+"(?:[^"\\]++|\\.)*+")+?(?P<colon> ?: ?)')
_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])")

COMMENT = r"//[^\r\n\0]*+|/\*[^\0]*?\*/"

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_NEXT_COMMENT = re.compile(
    rf'(?P<before>(?:[^"/]++|{_STRING})*+)(?:(?P<comment>{COMMENT})|(?P<rest>.*))', re.DOTALL
)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|,(?=\s*+[\]}}])")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_read_value = json.JSONDecoder().raw_decode


class JsonStyle(NamedTuple):
    """How a JSON file is laid out, so that new values can be written to match."""

    indent: str | None = "  "
    """One level of indentation, or None if the file is not indented."""
    colon: str = ": "
    newline: str = "\n"
    ascii_only: bool = False
    """Whether the file writes every character outside ASCII as an escape."""

    @classmethod
    def of(cls, text: str) -> "JsonStyle":
        indented, key = _FIRST_INDENT.match(text), _FIRST_KEY.match(text)
        return cls(
            indent=indented["indent"] if indented else None,
            colon=key["colon"] if key else ": ",
            newline="\r\n" if "\r\n" in (indented["newline"] if indented else text) else "\n",
            ascii_only=text.isascii() and "\\u" in text and bool(_ESCAPED_NON_ASCII.search(text)),
        )

    @property
    def comma(self) -> str:
        """The separator between two members on one line."""
        return ", " if self.colon.endswith(" ") else ","


class JsonText:
    """The text of a JSON file, or a template: one node's own text, as an inverse carries it."""

    def __init__(self, text: str, *, comments: bool = False) -> None:
        self.text = text
        self.plain = _without_comments(text) if comments else text
        """The text as strict JSON, with spaces for its comments so that offsets agree."""
        self.has_liberties = self.plain is not text
        """Whether the text has a comment or a trailing comma."""
        self.style = JsonStyle.of(self.plain)
        self.holes: dict[str, int] | None = None
        """In a template, the number that stands for each child, by the child's id."""
        self._members: dict[int, dict[object, Location]] = {}

    def source(self, depth: int = 0) -> "JsonSource":
        """Parse the text. For a template, `depth` is how many containers its node stood in."""
        source = JsonSource(parse_json(self.plain))
        source.found = self.locate_top(source.value, depth)
        return source

    def locate_top(self, value: object, depth: int = 0) -> "Location":
        """Give the location of the outermost value, which the caller has parsed."""
        start = len(self.plain) - len(self.plain.lstrip())
        return Location(self, value, start, start, len(self.plain.rstrip()), depth)

    def members(self, container: "Location") -> "dict[Any, Location]":
        """Locate the members of an object by key, or the items of an array by index."""
        if container.start not in self._members:
            self._members[container.start] = self._find_members(container)
        return self._members[container.start]

    def _find_members(self, container: "Location") -> "dict[Any, Location]":
        plain, value, depth = self.plain, container.value, container.depth
        keyed, members = isinstance(value, dict), {}
        skip: Any = _PUNCTUATION.match  # The pattern always matches.
        end, last_end, left = container.start + 1, container.end - 1, len(value)
        while plain[last_end - 1].isspace():
            last_end -= 1
        for key, item in value.items() if keyed else enumerate(value):
            key_start = start = skip(plain, end).end()
            if keyed:
                _, key_end = _read_value(plain, key_start)
                start = skip(plain, key_end).end()
            left -= 1
            if left:
                _, end = _read_value(plain, start)
            else:
                # The last member is often nearly all of the container, so it is not read again.
                end = last_end
            members[key] = tuple.__new__(Location, (self, item, key_start, start, end, depth + 1))
        return members


class Location(NamedTuple):
    """A value, and where it stands in a JSON text."""

    file: JsonText
    value: Any
    key_start: int
    """Where the value's key starts. Without a key, this is the same as `start`."""
    start: int
    end: int
    depth: int
    """How many objects and arrays are around the value."""


class JsonSource:
    """A value that was read, and the way to find its text. The value and text never change."""

    __slots__ = ("fields", "found", "key", "parent", "pinned", "value")

    def __init__(self, value: Any, parent: "JsonSource | None" = None, key: Any = None) -> None:
        self.value, self.parent, self.key = value, parent, key
        self.fields = value
        """The value as a format has since revised it, with more keys or in another order."""
        self.found: Location | None = None
        """The location, once it is known. `locate` finds it."""
        self.pinned = False
        """Whether the text keeps its indentation even when it is moved to another depth."""

    def __eq__(self, other: object) -> bool:
        """Compare by text, so that two readings of one file give equal nodes."""
        if not isinstance(other, JsonSource) or self.pinned != other.pinned:
            return False
        as_read = self.fields is self.value and other.fields is other.value
        if not (as_read and self.locate()) and repr(self.fields) != repr(other.fields):
            return False
        return self._text() == other._text()

    def _text(self) -> str | None:
        location = self.locate()
        return location.file.text[location.start : location.end] if location else None

    def child(self, key: str | int) -> "JsonSource":
        """Give the source of one member of this object or array."""
        return JsonSource(self.value[key], self, key)

    def items(self) -> "list[JsonSource]":
        """Give the source of each item of this array."""
        return [JsonSource(item, self, place) for place, item in enumerate(self.value)]

    def changed(self, fields: object, *, pinned: bool = False) -> "JsonSource":
        """Give a copy with other `fields`, which still leads to the same text."""
        copy = JsonSource(self.value, self.parent, self.key)
        copy.fields, copy.found, copy.pinned = fields, self.found, self.pinned or pinned
        return copy

    def locate(self) -> Location | None:
        """Find the value in its text, or give None if it is new and no text has held it."""
        below, top = [], self
        while top.found is None and top.parent is not None:
            below.append(top)
            top = top.parent
        if location := top.found:
            for source in reversed(below):
                location = source.found = location.file.members(location)[source.key]
        return location


def comments_in(text: str) -> list[str]:
    return [found["comment"] for found in _NEXT_COMMENT.finditer(text) if found["comment"]]


def liberties(text: str) -> set[str]:
    """Name what a text has that strict JSON forbids. The text need not be valid."""
    found = set()
    plain = _blank_comments(text)
    if plain != text:
        found.add("comment")
    if _blank_last_commas(plain) != plain:
        found.add("trailing comma")
    return found


def _without_comments(text: str) -> str:
    """Put spaces in place of comments and trailing commas, so that every offset stays."""
    plain = _blank_last_commas(_blank_comments(text))
    return text if plain == text else plain


def _blank_comments(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        spaces = re.sub(r"[^\r\n]", " ", match["comment"] or "")
        return match["before"] + spaces + (match["rest"] or "")

    return _NEXT_COMMENT.sub(blank, text) if "/" in text else text


def _blank_last_commas(text: str) -> str:
    if not re.search(r",\s*+[\]}]", text):
        return text
    return _STRING_OR_LAST_COMMA.sub(lambda match: " " if match[0] == "," else match[0], text)
