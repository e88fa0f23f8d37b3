"""Where a JSON text has each of its values. Places are found only when they are asked for."""

import json
import re
from typing import Any, NamedTuple

from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import parse_json

COMMENT = r"//[^\r\n\0]*+|/\*[^\0]*?\*/"

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_NEXT_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING})*+)(?:({COMMENT})|(.*))', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|,(?=\s*+[\]}}])")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_skip_value = json.JSONDecoder().raw_decode


class JsonText:
    """A whole file, or one node's part of a file as an inverse gave it back."""

    def __init__(self, text: str, *, comments: bool = False) -> None:
        self.text = text
        self.plain = _without_comments(text) if comments else text
        """Strict JSON of the same length."""
        self.style = JsonStyle.of(self.plain)
        self.holes: dict[str, int] | None = None
        """In a node's part, numbers stand for its children. This is the number of each, by id."""
        self._members: dict[int, dict[object, Location]] = {}

    def source(self, depth: int = 0) -> "Source":
        """Parses it. `depth` is how many containers it stood in."""
        source = Source(parse_json(self.plain))
        source.found = self.locate_top(source.value, depth)
        return source

    def locate_top(self, value: object, depth: int = 0) -> "Location":
        """Give the location of the outermost value, which the caller has parsed."""
        start = len(self.plain) - len(self.plain.lstrip())
        return Location(self, value, start, start, len(self.plain.rstrip()), depth)

    def members(self, container: "Location") -> "dict[Any, Location]":
        """By key or index."""
        if container.start not in self._members:
            self._members[container.start] = self._find_members(container)
        return self._members[container.start]

    def _find_members(self, container: "Location") -> "dict[Any, Location]":
        _, value, _, end, last_end, depth = container
        plain, keyed, members = self.plain, isinstance(value, dict), {}
        skip: Any = _PUNCTUATION.match
        end, last_end, left = end + 1, last_end - 1, len(value)
        while plain[last_end - 1].isspace():
            last_end -= 1
        for key, item in value.items() if keyed else enumerate(value):
            lead = start = skip(plain, end).end()
            if keyed:
                start = skip(plain, _skip_value(plain, lead)[1]).end()
            left -= 1
            # The last member is often nearly all of the container, and need not be read to its end.
            end = _skip_value(plain, start)[1] if left else last_end
            members[key] = tuple.__new__(Location, (self, item, lead, start, end, depth + 1))
        return members


class Location(NamedTuple):
    file: JsonText
    value: Any
    key_start: int
    """Where its key starts, if it has one."""
    start: int
    end: int
    depth: int


class Source:
    """A value that was read, and the way to its text. Neither is ever changed."""

    __slots__ = ("fields", "found", "key", "parent", "pinned", "value")

    def __init__(self, value: Any, parent: "Source | None" = None, key: Any = None) -> None:
        self.value, self.parent, self.key = value, parent, key
        self.fields = value
        """The value, or what a format has made of it since: more keys, or another order."""
        self.found: Location | None = None
        self.pinned = False
        """Whether it keeps its indentation wherever it goes."""

    def __eq__(self, other: object) -> bool:
        """Two readings of one text give equal nodes."""
        if not isinstance(other, Source) or self.pinned != other.pinned:
            return False
        as_read = self.fields is self.value and other.fields is other.value
        if not (as_read and self.locate()) and repr(self.fields) != repr(other.fields):
            return False
        return self._text() == other._text()

    def _text(self) -> str | None:
        location = self.locate()
        return location.file.text[location.start : location.end] if location else None

    def child(self, key: str | int) -> "Source":
        return Source(self.value[key], self, key)

    def items(self) -> "list[Source]":
        return [Source(item, self, place) for place, item in enumerate(self.value)]

    def changed(self, fields: object, *, pinned: bool = False) -> "Source":
        copy = Source(self.value, self.parent, self.key)
        copy.fields, copy.found, copy.pinned = fields, self.found, self.pinned or pinned
        return copy

    def locate(self) -> Location | None:
        """None for a value that no text has held."""
        below, top = [], self
        while top.found is None and top.parent is not None:
            below.append(top)
            top = top.parent
        if location := top.found:
            for source in reversed(below):
                location = source.found = location.file.members(location)[source.key]
        return location


def _without_comments(text: str) -> str:
    """Spaces in place of comments and trailing commas, so that every position stays."""

    def blank(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"[^\r\n]", " ", match[2] or "") + (match[3] or "")

    plain = _NEXT_COMMENT.sub(blank, text) if "/" in text else text
    if re.search(r",\s*+[\]}]", plain):
        plain = _STRING_OR_LAST_COMMA.sub(lambda match: " " if match[0] == "," else match[0], plain)
    return text if plain == text else plain
