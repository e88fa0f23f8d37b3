"""Writes a JSON document, keeping the old text of whatever has not changed.

A node has a present value, in which its children stand, and a source that it was read from. Value
and source are compared member by member, and only what differs is spelled anew. So the text always
says what the value says, even if the source is wrong.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from barkup.text.jsonsource import COMMENT, JsonSource, JsonStyle, Location
from barkup.text.jsontext import write_json
from barkup.text.sequences import staying
from barkup.text.values import same_digits
from barkup.text.wording import shared_start

HOLE = object()
"""The value of a child that is left out of a template. It is written as NUL, which JSON lacks."""

_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)
_COMMENT = re.compile(COMMENT)
_BESIDE = re.compile(rf"(?:[ \t,]*+(?:{COMMENT}))++(?=[ \t,]*+(?:[\r\n]|\Z))")
_DETACHED = re.compile(rf"(?:(?>\s*+(?:{COMMENT}))+(?=[ \t]*+\r?\n[ \t]*+\r?\n))?")
_COMMA_OR_COMMENT = re.compile(rf",|({COMMENT})")

_OPENING = -1
"""The place of the opening bracket, which comes before that of the first member."""


class JsonNode(NamedTuple):
    """One node of a document, as the writer sees it."""

    value: object
    source: JsonSource | None
    id: str


Expand = Callable[[Any], JsonNode]
"""A function that gives the `JsonNode` for a child. Within a value, any tuple is a child."""
Pieces = Iterator["str | Pieces"]
"""Bits of text in the order of writing, nested as the containers are."""


class _Layout(NamedTuple):
    """How text is laid out at the place where a value is being written."""

    depth: int
    margin: str | None
    """The line break and indentation at this depth, or None if new values go on one line."""
    style: JsonStyle
    shift: Callable[[str], str] = str
    """A function that indents old text for its new depth."""


def spliced(node: JsonNode, expand: Expand, style: JsonStyle, depth: int = 0) -> str:
    """Write a node and all that it holds. `style` is for the values that have no old text."""
    start = None if style.indent is None else style.newline + style.indent * depth
    # This keeps a stack of its own, because the deepest documents exceed Python's recursion limit.
    stack: list[Pieces] = [iter([_Splicer(expand).write(node, None, _Layout(depth, start, style))])]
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


class _Gaps:
    """The text between the members of one old container: commas, white space and comments.

    A comment belongs to the member on whose line it stands, or else to the member below it. One
    with a blank line below it is detached, and stays where it is. Members are named by their old
    places, counted from 0, and a new member by None.
    """

    def __init__(self, container: Location) -> None:
        file, text = container.file, container.file.text
        members = file.members(container).values()
        ends = [container.start + 1, *[member.end for member in members]]
        starts = [*[member.key_start for member in members], container.end - 1]
        self.texts = [text[end:start] for end, start in zip(ends, starts, strict=True)]
        """The gap before each member, and then the gap before the closing bracket."""
        self._style = file.style

    @cached_property
    def usual(self) -> str:
        """The gap to write before a new member."""
        opening = _bare(self.texts[0])
        alone = "," + opening if "\n" in opening else self._style.comma
        return min(map(_bare, dict.fromkeys(self.texts[1:-1])), key=len, default=alone)

    def between(self, left: int | None, right: int | None, beside: str, above: str) -> str:
        """Give the gap between two members, with the comments that each brings along."""
        if left is not None and right == left + 1:
            has_comments = bool(above) or "/" in self.texts[right]
            if not has_comments or above == self.above(right):
                return self.texts[right]
        if left == _OPENING:
            gap = self.texts[0]
        elif right:
            gap = self.texts[right]
        else:
            gap = self.usual  # The gap before the first member has no comma, so it cannot serve.
        return self._joined(_bare(gap), beside, above)

    def last(self, left: int | None, beside: str, done: int) -> str:
        """Give the gap before the closing bracket. The gaps before `done` have been written."""
        closing = len(self.texts) - 1
        above = self.gathered(done, closing)
        if left == closing - 1 and above == self.above(closing):
            return self.texts[closing]
        bare = _bare(self.texts[closing])
        bare = bare.replace(",", "") if left == _OPENING else bare
        return self._joined(bare, beside, above)

    def _joined(self, bare: str, beside: str, above: str) -> str:
        """Put comments into a bare gap, and end the line after a `//` comment."""
        if not (beside or above):
            return bare
        space = above or bare.replace(",", "")
        if "//" in beside and not space.lstrip(" \t").startswith(("\r", "\n")):
            space = self._style.newline + space
        return _comma_in(bare) + beside + space

    def beside(self, place: int) -> str:
        """Give the comments that follow a member on its line."""
        found = _BESIDE.match(self.texts[place + 1])
        return _without_comma(found[0]) if found else ""

    def above(self, place: int) -> str:
        """Give the comments before a member, with the white space around them."""
        gap = self.texts[place]
        rest = gap[found.end() :] if (found := _BESIDE.match(gap)) else gap
        return _without_comma(rest) if "/" in rest else ""

    def attached(self, place: int) -> str:
        """Give the comments before a member that go wherever the member goes."""
        above = self.above(place)
        rest = above[len(_detached(above)) :]
        return rest if "/" in rest else ""

    def gathered(self, start: int, place: int) -> str:
        """Give the comments before a member, with the detached ones of the gaps from `start` on."""
        left = "".join(_detached(self.above(each)) for each in range(start, place))
        if not left:
            return self.above(place)
        rest = self.above(place) or _margin(self.texts[place]) or self._style.newline
        return left + self._style.newline + re.sub(r"\A\s*?(?=\r?\n[ \t]*(?:/|\Z))", "", rest)


def comments_before(location: Location) -> list[str]:
    """List the comments between a member and the one before it."""
    file, start = location.file, location.key_start
    while start and file.plain[start - 1] in " \t\r\n,":
        start -= 1
    return _COMMENT.findall(file.text, start, location.key_start)


def comments_after(location: Location) -> list[str]:
    """List the comments that follow a value on its line."""
    found = _BESIDE.match(location.file.text, location.end)
    return _COMMENT.findall(found[0]) if found else []


def _detached(above: str) -> str:
    found = _DETACHED.match(above)
    return found[0] if found else ""


def _margin(gap: str) -> str | None:
    """Give the line break and indentation that end a gap, or None if it stays on one line."""
    found = re.search(r"\r?\n[ \t]*(?=[^\n]*\Z)", gap)
    return found[0] if found else None


def shifted(text: str, unit: str, levels: int) -> str:
    """Indent every line but the first by `levels` more units, or by fewer if it is negative."""
    if levels < 0:
        return text.replace("\n" + unit * -levels, "\n")
    return re.sub(r"\n(?![\r\n])", "\n" + unit * levels, text) if levels and unit else text


def _bare(gap: str) -> str:
    """Give a gap without its comments."""
    if "/" not in gap:
        return gap
    rest = _COMMENT.sub("", gap)
    return _comma_in(rest) + (_margin(rest) or " ")


def _comma_in(gap: str) -> str:
    return "," if "," in gap else ""


def _without_comma(text: str) -> str:
    """Take the comma out of a gap, but leave any comma within a comment."""
    return _COMMA_OR_COMMENT.sub(r"\1", text)


class _Splicer:
    def __init__(self, expand: Expand) -> None:
        self._expand = expand
        self._gaps: dict[tuple[int, int], tuple[_Gaps, dict[object, int]]] = {}

    def write(self, value: object, old: Location | None, layout: _Layout) -> "str | Pieces":
        """Write a value in the place of `old`. A node brings an old location of its own."""
        if type(value) is JsonNode:
            value, source, _ = value
            if value is HOLE:
                return "\0"
            if old := source.locate() if source else None:
                style = old.file.style
                shift: Callable[[str], str] = str
                if layout.depth != old.depth and style.indent and source and not source.pinned:
                    shift = partial(shifted, unit=style.indent, levels=layout.depth - old.depth)
                if style is not layout.style or shift is not layout.shift:
                    layout = _Layout(layout.depth, layout.margin, style, shift)
        if old and (value is old.value or _same_scalar(old, value)):
            return layout.shift(old.file.text[old.start : old.end])
        if not isinstance(value, dict | list):
            return _scalar(value, old, layout.style)
        alike = old and isinstance(old.value, dict if isinstance(value, dict) else list)
        if old and alike and (bool(value) == bool(old.value) or _has_comments(old)):
            return self._revised(value, old, layout)
        return self._fresh(value, layout)

    def _entries(self, value: dict[str, object] | list[object]) -> list[object]:
        items, expand = value.values() if isinstance(value, dict) else value, self._expand
        return [expand(item) if isinstance(item, tuple) else item for item in items]

    def _fresh(self, value: dict[str, object] | list[object], layout: _Layout) -> Pieces:
        """Write a container that has no old text to follow."""
        style, keys = layout.style, list(value) if isinstance(value, dict) else None
        inner = layout.margin and layout.margin + (style.indent or "")
        inside = _Layout(layout.depth + 1, inner, style)
        separator = "," + inner if inner else style.comma
        yield "[" if keys is None else "{"
        for count, entry in enumerate(self._entries(value)):
            gap = separator if count else inner or ""
            yield gap + _label(keys[count], style) if keys else gap
            yield self.write(entry, None, inside)
        if value and layout.margin:
            yield layout.margin
        yield "]" if keys is None else "}"

    def _revised(
        self, value: dict[str, object] | list[object], old: Location, layout: _Layout
    ) -> Pieces:
        """Write a changed container, reusing the old gaps, keys and members where they fit."""
        file, text, shift = old.file, old.file.text, layout.shift
        members, entries = list(file.members(old).values()), self._entries(value)
        gaps, known = self._gaps_of(old)
        keys = list(value) if isinstance(value, dict) else None
        places = _partners(old, entries) if keys is None else [known.get(key) for key in keys]
        inside = _Layout(layout.depth + 1, _margin(shift(gaps.usual)), layout.style, shift)
        if layout.style.indent is None:
            inside = inside._replace(margin=None)
        commented = file.has_liberties
        left: int | None = _OPENING
        beside, above, done = gaps.beside(_OPENING), "", 0
        kept = [place for place in places if place is not None] if commented else []
        unmoved = staying(sorted(kept), kept)
        yield text[old.start]
        for count, (place, entry) in enumerate(zip(places, entries, strict=True)):
            home, index = (gaps, place) if place is not None or not commented else self._home(entry)
            if commented and place is not None and place in unmoved:
                above, done = gaps.gathered(done, place), place + 1
            elif commented:
                above = home.attached(index) if home and index is not None else ""
            yield shift(gaps.between(left, place, beside, above))
            member = None if place is None else members[place]
            if keys:
                label = member and shift(text[member.key_start : member.start])
                yield label or _label(keys[count], layout.style)
            yield self.write(entry, member, inside)
            if commented:
                beside = home.beside(index) if home and index is not None else ""
            left = place
        yield (
            shift(gaps.last(left, beside, done if commented else len(members))) + text[old.end - 1]
        )

    def _gaps_of(self, container: Location) -> tuple[_Gaps, dict[object, int]]:
        """Give the gaps of an old container, and the place of each of its keys."""
        key = id(container.file), container.start
        if key not in self._gaps:
            names = container.value if isinstance(container.value, dict) else ()
            self._gaps[key] = _Gaps(container), {name: place for place, name in enumerate(names)}
        return self._gaps[key]

    def _home(self, entry: Any) -> tuple[_Gaps | None, int | None]:
        """Give the gaps and the place that a node was moved from, where its comments are."""
        source = entry.source if type(entry) is JsonNode else None
        if not (source and source.parent and (container := source.parent.locate())):
            return None, None
        gaps, known = self._gaps_of(container)
        return gaps, known.get(source.key, source.key)


def _partners(old: Location, entries: Sequence[Any]) -> list[int | None]:
    """Give, for each item of an array, the place of the old item that it is, or is an edit of."""
    olds, holes = old.value, old.file.holes
    by_value: dict[str, deque[int]] = defaultdict(deque)
    if holes or not all(type(entry) is JsonNode for entry in entries):
        for index, item in enumerate(olds):
            by_value[repr(item)].append(index)
    free, places = set(range(len(olds))), []
    for entry in entries:
        if type(entry) is JsonNode and not holes:
            # A node's source says where in this array it stood, if it did.
            source = entry.source
            place = source.key if source and source.parent and source.parent.value is olds else None
        else:
            # A plain value is known by what it is, and a template's child by its number.
            value = holes.get(entry.id) if holes and type(entry) is JsonNode else entry
            alike = by_value[repr(value)]
            place = alike.popleft() if alike else None
        places.append(place if place in free else None)
        free.discard(place)
    if free and old.file.has_liberties and not any(map(_is_restored, entries)):
        # The place of a removed item would give its comments to the new one.
        gaps = _Gaps(old)
        free = {place for place in free if not (gaps.attached(place) or gaps.beside(place))}
    if free:
        _fill_free_places(places, free)
    return places


def _is_restored(entry: object) -> bool:
    """Tell whether an inverse has brought an item, whose source then knows no place."""
    source = entry.source if isinstance(entry, JsonNode) else None
    return source is not None and source.parent is None and source.found is not None


def _fill_free_places(places: list[int | None], free: set[int]) -> None:
    """Take a new item for an edit of the old item that stood next, if that one has gone."""
    following = 0
    for count, place in enumerate(places):
        if place is None and following in free:
            place = places[count] = following
            free.remove(place)
        if place is not None:
            following = place + 1


def _has_comments(location: Location) -> bool:
    file, start, end = location.file, location.start, location.end
    return file.text.count("/", start, end) > file.plain.count("/", start, end)


def _same_scalar(old: Location, new: object) -> bool:
    if isinstance(new, dict | list):
        return False
    # An inverse that passed through another JSON library has lost the digits beyond a float's.
    rounded = old.file.holes is not None and type(new) is float and isinstance(old.value, float)
    return bool(old.value == new) if rounded else same_digits(old.value, new)


def _label(key: str, style: JsonStyle) -> str:
    return write_json(key, ascii_only=style.ascii_only) + style.colon


def _scalar(value: object, old: Location | None, style: JsonStyle) -> str:
    """Write a scalar. A changed string keeps the escapes in its unchanged start and end."""
    spelling = old.file.text[old.start + 1 : old.end - 1] if old else ""
    if not (old and isinstance(value, str) and isinstance(old.value, str) and "\\" in spelling):
        return write_json(value, ascii_only=style.ascii_only)
    characters = _CHARACTER.findall(spelling)
    head = shared_start(old.value, value)
    tail = shared_start(old.value[head:][::-1], value[head:][::-1])
    middle = write_json(value[head : len(value) - tail], ascii_only=style.ascii_only)[1:-1]
    return "".join(['"', *characters[:head], middle, *characters[len(characters) - tail :], '"'])
