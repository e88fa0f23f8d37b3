"""What a model that quotes is shown: the document's own text, whole or by lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from barkup.document.document import Document
from barkup.document.nodes import Node, elements
from barkup.document.syntax import Span
from barkup.editing.context import Context, Part
from barkup.editing.search import words_of
from barkup.editing.settings import BUDGET, Settings
from barkup.editing.short_ids import ShortIds
from barkup.editing.views import Shown
from barkup.patch.operations.base import Operation
from barkup.patch.operations.replace import Replace
from barkup.patch.tracking.view import readable
from barkup.text.wording import plural

_LONGEST_LINE = 300
"""A line is cut where it goes on for longer than this beyond what was chosen."""
_SMALL_GAP = 100
"""A stretch of this many characters is shown rather than marked as left out."""
_FIRST_WORDS, _HEAD = 100, 300
"""How many characters are shown of the start of a partly shown node, and of an object in data."""
_RARE = 3
"""A word of the request is shown wherever it stands, if it occurs no more often than this."""
_MOST_WORDS = 12


def context_for(document: Document, settings: Settings, ids: ShortIds | None = None) -> Context:
    """Make the context that suits the way in which a document is to be edited."""
    if settings.for_document(document).edits == "quoted":
        return LineContext(document, ids, settings.budget)
    return Context(document, ids, settings.budget, settings.view, settings.mode)


class LineContext(Context):
    """Chooses nodes as any context does, and then shows the lines on which they stand."""

    _first_room = 1.5

    def __init__(
        self, document: Document, ids: ShortIds | None = None, budget: int = BUDGET
    ) -> None:
        super().__init__(document, ids, budget)
        self._quotable = readable(document)
        self._text, self._spans = self._quotable
        self._shown: list[Span] = []
        self._query = ""

    @property
    def is_whole(self) -> bool:
        return not self._text or self._shown == [Span(0, len(self._text))]

    @property
    def coverage(self) -> float:
        shown = sum(end - start for start, end in self._shown)
        return 1.0 if self.is_whole else shown / len(self._text)

    def view_part(self, part: Part) -> str:
        assert part.text is not None, "A sweep parts the text for a model that quotes."
        return self._lines([part.text])

    def view(self, request: str = "", focus: Iterable[str] = (), recent: Iterable[str] = ()) -> str:
        self._query, focus = request, list(focus)
        if not focus and len(self._text) <= self._budget:
            return self._lines([Span(0, len(self._text))])
        return super().view(request, focus, recent)

    def more(self, wanted: str) -> str:
        """Show the lines that `wanted` numbers, as in "40-80", or else those with its words."""
        self._query = wanted
        if numbers := re.fullmatch(
            r"(?i)\s*(?:lines?\s*)?(\d{1,8})\s*(?:-|to)\s*(\d{1,8})\W*", wanted
        ):
            starts = [0, *(found.end() for found in re.finditer("\n", self._text)), len(self._text)]
            start, end = (
                starts[min(max(0, at), len(starts) - 1)]
                for at in (int(numbers[1]) - 1, int(numbers[2]))
            )
            return self._lines([Span(start, min(end, start + self._budget))]) if start < end else ""
        if view := super().more(wanted):
            return view
        found = self._joined(self._rare_words(Span(0, len(self._text))))
        return self._lines(found) if found else ""

    @property
    def length(self) -> int:
        return len(self._text)

    def text_of(self, node_id: str) -> str:
        """Give a node's text, as it is shown."""
        start, end = self._spans[node_id]
        return _plain(self._text[start:end])

    def placed(self, operation: Operation) -> Operation:
        """Limit a quote to the node where it was shown, if its other matches were not."""
        if not isinstance(operation, Replace) or self.is_whole or not operation.old.strip():
            return operation
        if operation.id or operation.every or operation.occurrence:
            return operation
        pattern = re.compile(r"\r?\n".join(map(re.escape, operation.old.split("\n"))))
        shown = [found for span in self._shown for found in pattern.finditer(self._text, *span)]
        if len(shown) != 1 or len(list(islice(pattern.finditer(self._text), 2))) == 1:
            return operation
        start, end = shown[0].span()
        holders = (
            node_id
            for node_id in self.seen.withheld
            if self._spans[node_id].start <= start and end <= self._spans[node_id].end
        )
        holder = max(holders, key=lambda each: self._spans[each].start, default=None)
        return operation if holder is None else Replace(operation.json | {"id": holder})

    def _length(self, shown: Shown) -> int:
        return len(_with_marks(self._text, self._stretches(shown)))

    def _written(self, shown: Shown) -> str:
        return self._lines(self._stretches(shown))

    def _lines(self, stretches: Sequence[Span]) -> str:
        self._shown = self._joined([*self._shown, *stretches])
        self.seen.add_lines(self.document, self._quotable, self._shown)
        return _with_marks(self._text, stretches)

    def _stretches(self, shown: Shown) -> list[Span]:
        # The search for nodes does not see comments, so a rare word is looked for in the text too.
        stretches = [*self._of_nodes(shown)]
        if len(self._text) > self._budget:
            stretches += self._rare_words(Span(0, len(self._text)))
        return self._joined(stretches)

    def _of_nodes(self, shown: Shown) -> Iterator[Span]:
        if not shown.node.id:
            return
        start, end = span = self._spans[shown.node.id]
        if _is_complete(shown):
            yield span
            return
        yield Span(start, min(end, start + _FIRST_WORDS, self._end_of_head(shown.node)))
        if shown.collapsed or shown.preview:
            yield from self._rare_words(span)
        elif self.document.format.has_any_key:
            # The values of an object, such as its name, say what the objects inside it belong to.
            yield Span(start, min(start + _HEAD, self._end_of_head(shown.node)))
        for child in shown.children:
            yield from self._of_nodes(child)

    def _end_of_head(self, node: Node) -> int:
        """Give the end of what a node says before its first block."""
        start, end = self._spans[node.id]
        first = next(iter(elements(node)), None)
        if first is None or first.type in self.document.format.inline_types:
            return end
        return start + len(self._text[start : self._spans[first.id].start].rstrip())

    def _rare_words(self, span: Span) -> Iterator[Span]:
        words = {word for word in words_of(self._query, in_query=True) if len(word) > 3}
        for word in sorted(words, key=lambda each: (-len(each), each))[:_MOST_WORDS]:
            pattern = re.compile(f"{re.escape(word)}|{re.escape(word.capitalize())}")
            found = list(islice(pattern.finditer(self._text, *span), _RARE + 1))
            if len(found) <= _RARE:
                yield from (Span(*each.span()) for each in found)

    def _joined(self, stretches: Iterable[Span]) -> list[Span]:
        """Widen stretches to whole lines, and join those that have little between them."""
        text = self._text
        joined: list[Span] = []
        for start, end in sorted(each for each in stretches if each.start < each.end):
            low, high = max(0, start - _LONGEST_LINE), min(len(text), end + _LONGEST_LINE)
            start = text.rfind("\n", low, start) + 1 or low
            end = text.find("\n", end - 1, high) + 1 or high
            start, end = (
                (0 if start < _SMALL_GAP else start),
                (len(text) if len(text) - end < _SMALL_GAP else end),
            )
            if joined and start <= joined[-1].end + _SMALL_GAP:
                earlier = joined.pop()
                start, end = min(start, earlier.start), max(end, earlier.end)
            joined.append(Span(start, end))
        return joined


def _is_complete(shown: Shown) -> bool:
    is_cut = shown.collapsed or shown.omitted or shown.preview or shown.withheld
    return not is_cut and all(map(_is_complete, shown.children))


def _with_marks(text: str, stretches: Sequence[Span]) -> str:
    """Write stretches of a text, with a mark for each part that is left out."""
    parts, done, line = [], 0, 1
    for start, end in (*stretches, Span(len(text), len(text))):
        if start > done:
            skipped = text.count("\n", done, start - 1)
            is_lines = text[done - 1 : done] in ("", "\n") and (
                start == len(text) or text[start - 1] == "\n"
            )
            if is_lines:
                lines = f"lines {line}-{line + skipped}" if skipped else f"line {line}"
                parts.append(f"[… {lines} not shown …]\n")
            else:
                parts.append(f"[… {plural(start - done, 'character')} not shown …]")
        parts.append(text[start:end])
        line, done = line + text.count("\n", done, end), end
    return _plain("".join(parts)).removesuffix("\n") + "\n"


def _plain(text: str) -> str:
    """Leave out a byte order mark and carriage returns, which a quote need not have."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
