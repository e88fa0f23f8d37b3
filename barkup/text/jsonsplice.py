"""The one writer of JSON documents. It keeps the old text of whatever has not changed.

A document is written as *parts*, which are its nodes. Each has a value, in which other parts may
stand, and a `Source`. The value is compared with the source's, member by member, and only what
differs is spelled anew. So the text always says what the value does, whatever the source says.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from barkup.text.jsongaps import OPENING, Gaps, margin, shifted
from barkup.text.jsonsource import Location, Source
from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import write_json
from barkup.text.values import same_value
from barkup.text.wording import shared_start

HOLE = object()
"""A value that is written as NUL, which no JSON text has."""

_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)


class Part(NamedTuple):
    value: object
    source: Source | None
    name: str


Expand = Callable[[Any], Part]
"""Gives the part that a tuple in a value stands for."""
Pieces = Iterator["str | Pieces"]


class _Place(NamedTuple):
    """Where a value is being written."""

    depth: int
    margin: str | None
    """What would start a line at its own level. None where new values go on one line."""
    style: JsonStyle
    shift: Callable[[str], str] = str
    """Indents old text for its new depth."""


def spliced(part: Part, expand: Expand, style: JsonStyle, depth: int = 0) -> str:
    start = None if style.indent is None else style.newline + style.indent * depth
    # A stack, since the deepest documents nest further than Python recurses.
    stack: list[Pieces] = [iter([_Splicer(expand).write(part, None, _Place(depth, start, style))])]
    texts: list[str] = []
    while stack:
        for piece in stack[-1]:
            if not isinstance(piece, str):
                stack.append(piece)
                break
            texts.append(piece)
        else:
            stack.pop()
    return "".join(texts)


class _Splicer:
    def __init__(self, expand: Expand) -> None:
        self._expand = expand
        self._gaps: dict[tuple[int, int], tuple[Gaps, dict[object, int]]] = {}

    def write(self, value: object, old: Location | None, at: _Place) -> "str | Pieces":
        if type(value) is Part:
            value, source, _ = value
            if value is HOLE:
                return "\0"
            if old := source.locate() if source else None:
                style, shift = old.file.style, str
                if at.depth != old.depth and style.indent and source and not source.pinned:
                    shift = partial(shifted, unit=style.indent, levels=at.depth - old.depth)  # type: ignore[assignment]
                if style is not at.style or shift is not at.shift:
                    at = _Place(at.depth, at.margin, style, shift)
        if old and (value is old.value or _same_scalar(old, value)):
            return at.shift(old.file.text[old.start : old.end])
        if not isinstance(value, dict | list):
            return _scalar(value, old, at.style)
        alike = old and isinstance(old.value, dict if isinstance(value, dict) else list)
        if old and alike and (bool(value) == bool(old.value) or _has_comments(old)):
            return self._revised(value, old, at)
        return self._fresh(value, at)

    def _entries(self, value: dict[str, object] | list[object]) -> list[object]:
        items, expand = value.values() if isinstance(value, dict) else value, self._expand
        return [expand(item) if isinstance(item, tuple) else item for item in items]

    def _fresh(self, value: dict[str, object] | list[object], at: _Place) -> Pieces:
        style, keys = at.style, list(value) if isinstance(value, dict) else None
        inner = at.margin and at.margin + (style.indent or "")
        inside = _Place(at.depth + 1, inner, style)
        yield "[" if keys is None else "{"
        for count, entry in enumerate(self._entries(value)):
            gap = (inner or "") if not count else "," + inner if inner else style.comma
            yield gap + _label(keys[count], style) if keys else gap
            yield self.write(entry, None, inside)
        yield (at.margin or "" if value else "") + ("]" if keys is None else "}")

    def _revised(
        self, value: dict[str, object] | list[object], old: Location, at: _Place
    ) -> Pieces:
        file, text, shift = old.file, old.file.text, at.shift
        members, entries = list(file.members(old).values()), self._entries(value)
        gaps, known = self._gaps_of(old)
        keys = list(value) if isinstance(value, dict) else None
        places = _partners(old, entries) if keys is None else [known.get(key) for key in keys]
        inside = _Place(at.depth + 1, margin(shift(gaps.usual)), at.style, shift)
        if at.style.indent is None:
            inside = inside._replace(margin=None)
        commented = file.plain is not text
        left: int | None = OPENING
        beside, above = gaps.beside(OPENING), ""
        yield text[old.start]
        for count, (place, entry) in enumerate(zip(places, entries, strict=True)):
            home, index = (gaps, place) if place is not None or not commented else self._home(entry)
            if commented:
                above = home.above(index) if home and index is not None else ""
            yield shift(gaps.between(left, place, beside, above))
            member = None if place is None else members[place]
            if keys:
                label = member and shift(text[member.key_start : member.start])
                yield label or _label(keys[count], at.style)
            yield self.write(entry, member, inside)
            if commented:
                beside = home.beside(index) if home and index is not None else ""
            left = place
        yield shift(gaps.last(left, beside)) + text[old.end - 1]

    def _gaps_of(self, container: Location) -> tuple[Gaps, dict[object, int]]:
        """With the place of each key."""
        key = id(container.file), container.start
        if key not in self._gaps:
            names = container.value if isinstance(container.value, dict) else ()
            self._gaps[key] = Gaps(container), {name: at for at, name in enumerate(names)}
        return self._gaps[key]

    def _home(self, entry: Any) -> tuple[Gaps | None, int | None]:
        """Where a part from another container has its comments."""
        source = entry.source if type(entry) is Part else None
        if not (source and source.parent and (container := source.parent.locate())):
            return None, None
        gaps, known = self._gaps_of(container)
        return gaps, known.get(source.key, source.key)


def _partners(old: Location, entries: Sequence[Any]) -> list[int | None]:
    """For each item of an array, the place of the old one that it is, or is an edit of."""
    olds, holes = old.value, old.file.holes
    waiting: dict[str, deque[int]] = defaultdict(deque)
    if holes or not all(type(entry) is Part for entry in entries):
        for index, item in enumerate(olds):
            waiting[repr(item)].append(index)
    free, places = set(range(len(olds))), []
    for entry in entries:
        if type(entry) is not Part or holes:
            alike = waiting[repr(holes.get(entry.name) if holes and type(entry) is Part else entry)]
            place = alike.popleft() if alike else None
        else:
            source = entry.source
            place = source.key if source and source.parent and source.parent.value is olds else None
        places.append(place if place in free else None)
        free.discard(place)
    following = 0
    for count, place in enumerate(places if free else ()):
        if place is None and following in free:
            place = places[count] = following
            free.remove(place)
        following = following if place is None else place + 1
    return places


def _has_comments(location: Location) -> bool:
    return location.file.text[location.start : location.end].count("/") > location.file.plain.count(
        "/", location.start, location.end
    )


def _same_scalar(old: Location, new: object) -> bool:
    if isinstance(new, dict | list):
        return False
    # An inverse that went through an ordinary JSON library has lost the digits that a float does.
    rounded = old.file.holes is not None and type(new) is float and isinstance(old.value, float)
    return bool(old.value == new) if rounded else same_value(old.value, new)


def _label(key: str, style: JsonStyle) -> str:
    return write_json(key, ascii_only=style.ascii_only) + style.separators[1]


def _scalar(value: object, old: Location | None, style: JsonStyle) -> str:
    """A changed string keeps the escapes of its unchanged start and end."""
    spelling = old.file.text[old.start + 1 : old.end - 1] if old else ""
    if not (old and isinstance(value, str) and isinstance(old.value, str) and "\\" in spelling):
        return write_json(value, ascii_only=style.ascii_only)
    characters = _CHARACTER.findall(spelling)
    head = shared_start(old.value, value)
    tail = shared_start(old.value[head:][::-1], value[head:][::-1])
    middle = write_json(value[head : len(value) - tail], ascii_only=style.ascii_only)[1:-1]
    return "".join(['"', *characters[:head], middle, *characters[len(characters) - tail :], '"'])
