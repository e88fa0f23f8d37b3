"""Shows an agent the text that it can quote: numbered lines in pages, and where each one stands."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import Node, elements
from barkup.document.sections import title_of
from barkup.document.syntax import Span
from barkup.errors import BarkupError
from barkup.patch.operations.targets import INSIDE, PATH, SECTION, escaped
from barkup.patch.quoting.view import Quotable
from barkup.text.wording import clip, plural, quote

PAGE_BYTES = 32_000
"""The most that one answer shows. Clients refuse an answer of more than 25,000 tokens."""
_FIRST_PAGE_BYTES, _LONGEST_LINE, _OUTLINE_ROWS, _LONGEST_TITLE = 2_000, 4_000, 100, 80
_RANGE = re.compile(r"(?P<first>\d{1,9})(?::(?P<column>\d{1,9}))? *(?P<on>- *(?P<last>\d{1,9})?)?")


class Lines:
    """A text with the places of its lines, which are numbered from 1."""

    def __init__(self, text: str) -> None:
        self.text = text
        ends = (found.end() for found in re.finditer("\n", text))
        self._starts = [int(text.startswith("\ufeff")), *(end for end in ends if end < len(text))]

    def __len__(self) -> int:
        return len(self._starts)

    def number_at(self, place: int) -> int:
        return max(1, bisect_right(self._starts, place))

    def numbers(self, span: Span) -> range:
        """Give the numbers of the lines on which a stretch stands."""
        return range(self.number_at(span.start), self.number_at(max(span.start, span.end - 1)) + 1)

    def span(self, number: int) -> Span:
        """Give the stretch of a line, with its line end."""
        end = self._starts[number] if number < len(self) else len(self.text)
        return Span(self._starts[number - 1], end)

    def words(self, span: Span) -> str:
        """Give a stretch of one line, without a line end."""
        return self.text[span.start : span.end].removesuffix("\n").removesuffix("\r")

    def named(self, wanted: str) -> Span:
        """Give the stretch that `40`, `40-80` or `40-` names. `40:500` starts at a column."""
        if not (found := _RANGE.fullmatch(wanted.strip())):
            raise BarkupError(f'Give lines like "40-80", or "40-" to read on, not {quote(wanted)}.')
        first = max(1, int(found["first"]))
        last = int(found["last"] or len(self)) if found["on"] else first
        if first > min(last, len(self)):
            raise BarkupError(f"There are no lines {wanted}. The file has {len(self):,}.")
        start, end = self.span(first)
        column = max(1, int(found["column"] or 1))
        return Span(min(start + column - 1, end), self.span(min(last, len(self))).end)

    def around(self, span: Span, reach: int) -> Span:
        """Widen a stretch to whole lines, but by no more than `reach` characters on each side."""
        numbers = self.numbers(span)
        start, end = self.span(numbers[0]).start, self.span(numbers[-1]).end
        return Span(max(start, span.start - reach), min(end, span.end + reach))

    def row(self, span: Span) -> str:
        """Write a stretch of one line after its number, and mark what it leaves out of the line."""
        number = self.number_at(span.start)
        start, end = self.span(number)
        head = "[…]" if span.start > start else ""
        rest = self.words(Span(span.end, end))
        tail = f'[… {len(rest):,} more: lines="{number}:{span.end - start + 1}"]' if rest else ""
        return f"{number}\t{head}{self.words(span)}{tail}"


class Page(NamedTuple):
    """An answer to `view`, with the stretches of the text that it shows."""

    text: str
    shown: Sequence[Span]


def page(lines: Lines, stretches: Sequence[Span], room: int = PAGE_BYTES) -> Page:
    """Show stretches of a text for as long as there is room, and then say how to go on."""
    rows: list[str] = []
    shown: list[Span] = []
    for stretch in stretches:
        numbers = lines.numbers(stretch)
        if shown and shown[-1].end < stretch.start:
            rows.append("[…]")
        for number in numbers:
            start, end = lines.span(number)
            start, end = max(start, stretch.start), min(end, stretch.end)
            # A line that is asked for alone may take all the room.
            longest = _LONGEST_LINE if shown or len(numbers) > 1 else room
            kept = _fitting(lines.text[start : min(end, start + longest)], room)
            if shown and kept < min(end - start, longest):
                last = "" if numbers[-1] == len(lines) else numbers[-1]
                more = f'[The file has {len(lines):,} lines. Read on with lines="{number}-{last}".]'
                return Page("\n".join([*rows, more]), shown)
            shown.append(Span(start, start + kept))
            rows.append(lines.row(shown[-1]))
            room -= size(rows[-1]) + 1
    return Page("\n".join(rows), shown)


def size(text: str) -> int:
    """Measure text in bytes, which follow its tokens more closely than characters do."""
    return len(text.encode(errors="backslashreplace"))


def _fitting(text: str, room: int) -> int:
    """Count the characters at the start of a text that fit in `room` bytes."""
    return len(text.encode(errors="replace")[: max(0, room)].decode(errors="ignore"))


class _Heading(NamedTuple):
    reach: Span
    """The stretch from the heading to where it can no longer be the nearest one above."""
    level: int
    words: str
    target: str


class Landmarks:
    """The headings or keys of a document, by which an agent can tell where a line is."""

    def __init__(self, document: Document, quotable: Quotable, lines: Lines) -> None:
        self._document, self._spans, self._lines = document, quotable.spans, lines
        self._elements: dict[str, list[Node]] = {}

    def opening(self) -> Page:
        """Show a whole file, or else its outline and its first lines."""
        lines, whole = self._lines, Span(0, len(self._lines.text))
        if size(lines.text) + 6 * len(lines) <= PAGE_BYTES or not (outline := self._outline()):
            return page(lines, [whole])
        first = page(lines, [whole], _FIRST_PAGE_BYTES)
        lead = "This file is long. Read a part of it by focus or lines, or use find. Its outline:"
        return first._replace(text="\n".join([lead, *outline, "", "It starts:", first.text]))

    def target_at(self, place: int) -> str:
        """Give the target of the section or value in which a place lies, if there is one."""
        if self._document.format.has_any_key:
            return self._path(self.holder(place))
        above = self._headings[: bisect_right(self._headings, place, key=lambda n: n.reach.start)]
        return next((each.target for each in reversed(above) if place < each.reach.end), "")

    def holder(self, place: int) -> Node:
        """Give the innermost node in which a place lies."""
        node = self._document.root
        while True:
            if node.id not in self._elements:
                self._elements[node.id] = elements(node)
            children = self._elements[node.id]
            before = bisect_right(children, place, key=lambda each: self._spans[each.id].start)
            if not before or self._spans[children[before - 1].id].end <= place:
                return node
            node = children[before - 1]

    def _path(self, node: Node) -> str:
        document, steps = self._document, []
        for child, parent in pairwise(document.lineage(node.id)):
            index = document.order(parent).ordinals[child.id]
            steps.append(str(index) if child.name is None else escaped(child.name))
        return f"{PATH}/{'/'.join(reversed(steps))}" if steps else ""

    @cached_property
    def _headings(self) -> list[_Heading]:
        document, found = self._document, []
        titles = [(node, title) for node in document if (title := title_of(node)) and title.words]
        counts, above = Counter(title.words for _, title in titles), list[_Heading]()
        for node, (level, words) in titles:
            # A title without a level is that of its parent, and holds only inside that.
            owner = document.root if level else document.parent(node.id) or node
            level = level or len(list(document.lineage(owner.id)))
            above = [each for each in above if each.level < level]
            trail = [above[-1].words, words] if above and counts[words] > 1 else [words]
            reach = Span(self._spans[node.id].start, self._spans[owner.id].end)
            target = SECTION + INSIDE.join(clip(each, _LONGEST_TITLE) for each in trail)
            above.append(_Heading(reach, level, words, target))
            found.append(above[-1])
        return found

    def _outline(self) -> list[str]:
        """List as many levels of headings or keys as fit."""
        is_data = self._document.format.has_any_key
        entries = list(self._keys() if is_data else self._titles())
        counts, deepest, total = Counter(level for level, _, _ in entries), 0, 0
        for level in sorted(counts):
            total += counts[level]
            if total <= _OUTLINE_ROWS or total - counts[level] <= 1:
                deepest = level
        chosen = [(place, words) for level, place, words in entries if level <= deepest]
        rows = [f"{self._lines.number_at(at)}\t{words}" for at, words in chosen[:_OUTLINE_ROWS]]
        if rest := len(entries) - len(rows):
            rows.append(f"[… and {plural(rest, 'lower or later part')}]")
        return rows

    def _titles(self) -> Iterator[tuple[int, int, str]]:
        for each in self._headings:
            yield each.level, each.reach.start, f"{'#' * each.level} {clip(each.words)}"

    def _keys(self, node: Node | None = None, level: int = 1) -> Iterator[tuple[int, int, str]]:
        node = node or self._document.root
        if node.type == "array" or level > 3:
            return
        for child in elements(node):
            items = f" ({plural(len(child.children), 'item')})" if child.type == "array" else ""
            yield level, self._spans[child.id].start, clip(self._path(child), 120) + items
            yield from self._keys(child, level + 1)
