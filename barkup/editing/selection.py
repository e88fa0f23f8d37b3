"""What a user has selected, and the rule that an edit changes nothing else.

A document is flattened to one line of characters, each with its formatting, in which a sign stands
for the start or end of a block. An edit must leave that line as it was on both sides of the
selection. So the rule is the same for every format and operation.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from barkup.document.arguments import require
from barkup.document.document import Document, given_document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue
from barkup.document.nodes import ENTITY, TEXT, Node, elements, fields_key, own_text, text_of
from barkup.document.sections import siblings_from
from barkup.document.suggestions import Suggestions
from barkup.errors import BarkupError
from barkup.patch.inline.passage import is_inline
from barkup.patch.operations.base import Operation
from barkup.patch.operations.replace import Replace
from barkup.patch.result import Result
from barkup.patch.tracking.settling import as_accepted
from barkup.text.wording import plural, quote

MARKS = "⟦", "⟧"
"""The signs between which a model is shown the selection."""
_OPENS, _CLOSES, _WORDLESS = "\ud800", "\ud801", "\ud802"
"""The signs for a block's ends, and for an image or the like. No text has a lone surrogate."""
_SIGNS = re.compile(f"[{_OPENS}{_CLOSES}]+")
_AROUND, _LONGEST = 80, 600


@dataclass(frozen=True)
class Selection:
    """A stretch of a node's text, or a caret if `start` and `end` are equal.

    Both count characters, as a Python slice does, in the node's words without markup. With
    `end_id`, the selection goes on to that node, and `end` counts there. No `end` means the end.
    """

    id: str
    start: int = 0
    end: int | None = None
    end_id: str | None = None

    def __post_init__(self) -> None:
        require(self.id, str, "A selection names a node by its id")
        require(self.end_id, str | None, "A selection names its last node by its id")
        for place in (self.start, 0 if self.end is None else self.end):
            if type(place) is not int or place < 0:
                raise BarkupError(f"A selection counts characters from 0, not {quote(place)}.")

    @classmethod
    def from_prosemirror(cls, document: Document, start: int, end: int) -> Self:
        """Make a selection from the `from` and `to` of a ProseMirror or Tiptap editor."""
        from barkup.formats.prosemirror.positions import Positions

        positions = Positions(given_document(document))
        first, last = positions.point(start), positions.point(end)
        if start > end:
            raise BarkupError(f"The selection ends at {end}, before its start at {start}.")

        def edges(node_id: str) -> Iterator[tuple[Node, tuple[int, int]]]:
            """Yield each element in a node, with the positions before and after it."""
            place = 0
            for node, parent in pairwise(document.lineage(node_id)):
                place += 1 + positions.size(parent.children[: parent.children.index(node)])
            children = document.node(node_id).children
            places = accumulate((positions.size([each]) for each in children), initial=place)
            pairs = zip(children, pairwise(places), strict=True)
            return ((child, ends) for child, ends in pairs if child.id)

        if start == end:
            return cls(first.node_id, first.offset, first.offset)
        # An image has no words, so only its id can say that it is selected.
        opening = next((n for n, (before, _) in edges(first.node_id) if before == start), None)
        closing = next((n for n, (_, after) in edges(last.node_id) if after == end), None)
        node_id, offset = (opening.id, 0) if opening else first
        end_id, end_offset = (closing.id, None) if closing else last
        return cls(node_id, offset, end_offset, None if end_id == node_id else end_id)


class Selected:
    """A selection in one version of a document."""

    def __init__(self, document: Document, selection: Selection) -> None:
        require(selection, Selection, "`selection` is a barkup.Selection")
        # A model reads and edits the text as if every suggestion in it were accepted.
        self.document, self._styles = as_accepted(document), dict[Hashable, str]()
        self._line = line = _Line(self.document, self._styles)
        first, start = self._as_read(document, selection.id, selection.start)
        end_id = selection.end_id or selection.id
        last, end = self._as_read(document, end_id, selection.end)
        self._start = line.place(first, start, is_start=True)
        self._end = line.place(last, end, is_start=False)
        if first is last and start == end:
            self._start = self._end
        if self._start > self._end:
            raise BarkupError("The selection ends before it starts.")
        self.words = _plain(line.text[self._start : self._end])
        self.is_caret = self._start == self._end
        self.blocks = line.blocks_between(self._start, self._end) or [first.id]
        """The ids of the innermost blocks that the selection is in."""

    def _as_read(
        self, document: Document, node_id: str, offset: int | None
    ) -> tuple[Node, int | None]:
        """Check a place in a node's words, and find it again with the suggestions accepted."""
        node, storage = document.node(node_id), document.format.suggestions()
        length = len(text_of(node))
        if offset is not None and offset > length:
            raise BarkupError(
                f"The selection is out of range: the node {quote(node.id)} has "
                f"{plural(length, 'character')}, so it has no place {offset:,}."
            )
        if storage is None or self.document is document:
            return node, offset
        for child, parent in pairwise(document.lineage(node_id)):
            if child.id in self.document:
                break
            before = parent.children[: parent.children.index(child)]
            offset = sum(len(text_of(each)) for each in before) + (
                length if offset is None else offset
            )
            node = parent
        accepted = self.document.node(node.id)
        if offset is None:
            return accepted, None
        return accepted, min(_kept_before(node, offset, storage), len(text_of(accepted)))

    def surroundings(self) -> list[str]:
        """List the ids of the selected blocks, and then of their nearest neighbours."""
        document = self.document
        before, _ = siblings_from(document, document.node(self.blocks[0]), 2)
        _, after = siblings_from(document, document.node(self.blocks[-1]), 2)
        return [*self.blocks, *(node.id for node in (*before, *after))]

    def marked(self) -> str:
        """Write the selected words between the `MARKS`, with some of their passage around them."""
        text, words = self._line.text, self.words
        before = _SIGNS.split(text[max(0, self._start - _AROUND) : self._start])[-1]
        after = _SIGNS.split(text[self._end : self._end + _AROUND])[0]
        if len(before) == _AROUND:
            before = f"…{before.partition(' ')[2] or before}"
        if len(after) == _AROUND:
            after = f"{after.rpartition(' ')[0] or after}…"
        if len(words) > _LONGEST:
            words = f"{words[: _LONGEST // 2]} […] {words[-_LONGEST // 2 :]}"
        return _plain(before) + words.join(MARKS) + _plain(after)

    def unmarked(self, reply: str) -> str:
        """Take the `MARKS` out of a reply that copies them, unless the document has such signs."""
        for mark in MARKS:
            reply = reply if mark in self._line.text else reply.replace(mark, "")
        return reply

    def placed(self, operation: Operation) -> Operation:
        """Narrow a quote of selected words to the selection, if the words also occur elsewhere."""
        words, fields = operation.quote, operation.json
        if not words or len(self.blocks) > 1 or fields.get("all") or fields.get("occurrence"):
            return operation
        block, text = self.blocks[0], self._line.text
        start, end = self._line.extents[block].start, self._line.extents[block].end
        if block != (operation.subject_id or block) or words not in text[start:end]:
            return operation
        if isinstance(operation, Replace) and text.count(words) > 1:
            fields = fields | {"id": block}
        matches = [each.span() for each in re.compile(re.escape(words)).finditer(text, start, end)]
        touching = [
            number
            for number, (left, right) in enumerate(matches, 1)
            if left <= self._end and self._start <= right
        ]
        if len(matches) > 1 and len(touching) == 1 and "occurrence" in operation.fields:
            fields = fields | {"occurrence": touching[0]}
        return operation if fields is operation.json else type(operation)(fields)

    def objections(self, result: Result) -> Iterator[Issue]:
        """Refuse an edit that changes anything outside the selection."""
        assert result.outcome is not None, "Only an accepted patch has a document."
        if not (self._keeps_nodes(result.document) and self._keeps_spelling(result.outcome)):
            message = "This edit changes something outside the selection."
            hint = f"Keep all but the marked part exactly as it is: {self.marked()}"
            yield Issue("policy-violation", "outside-scope", message, hint=hint)

    def _keeps_nodes(self, edited: Document) -> bool:
        old, new = self._line, _Line(as_accepted(edited), self._styles)
        # The space beside a word may go with it, and a new block may come beside a selected one.
        head = len(old.text[: self._start].rstrip().rstrip(_OPENS))
        tail = len(old.text[self._end :].lstrip().lstrip(_CLOSES))
        end, new_end = len(old.text) - tail, len(new.text) - tail
        partly_selected = (
            old.styles[extent.start]
            for extent in old.extents.values()
            if head <= extent.start < self._start and extent.end > end
            if old.text[extent.start] == _OPENS
        )
        return (
            head <= new_end
            and all(
                ours[:head] == theirs[:head] and ours[end:] == theirs[new_end:]
                for ours, theirs in ((old.text, new.text), (old.styles, new.styles))
            )
            and all(style in new.styles[head:new_end] for style in partly_selected)
        )

    def _keeps_spelling(self, outcome: Outcome) -> bool:
        """Compare the file around the selected top-level nodes. A comment in data is no node."""
        document = self.document
        if not outcome.edits_text or (spans := document.spans) is None:
            return True
        first, last = (
            list(document.lineage(each))[-2:][0] for each in (self.blocks[0], self.blocks[-1])
        )
        old, new = (each.format.file_text(each) for each in (document, as_accepted(outcome.after)))
        # A node's key or bullet, and the comma after it, stand on its lines but not in its span.
        before = old[: spans[first.id].start].rpartition("\n")[0]
        after = old[spans[last.id].end :].partition("\n")[2]
        return new.startswith(before.rstrip(", \t\r\n")) and new.endswith(after.lstrip())


class _Extent(NamedTuple):
    """Where an element stands in a `_Line`."""

    start: int
    end: int
    words_before: int
    """How many characters of the document's own words come before the element."""


class _Line:
    """A document as one line of `text`, and a line of `styles` with a code for each character."""

    def __init__(self, document: Document, codes: dict[Hashable, str]) -> None:
        """Flatten a document. Lines that are to be compared share `codes`, which this adds to."""
        self._format, self._codes = document.format, codes
        self.extents: dict[str, _Extent] = {}
        self._innermost: list[str] = []
        self._texts: list[str] = []
        self._styles: list[str] = []
        self._length = self._words = 0
        self._run_words: list[int] = []
        self._run_places: list[range] = []
        self._add_element(document.root, (), is_block=True)
        self.text, self.styles = "".join(self._texts), "".join(self._styles)

    def place(self, node: Node, offset: int | None, *, is_start: bool) -> int:
        """Find the place in the line of an offset into a node's words. None is the node's end."""
        extent, length = self.extents[node.id], len(text_of(node))
        if offset is None:
            return extent.end
        if offset == 0:
            return extent.start + (self.text[extent.start] == _OPENS)
        # Between two blocks, a start belongs to the later one, and an end to the earlier.
        behind = int(not is_start or offset == length)
        character = extent.words_before + offset - behind
        run = bisect_right(self._run_words, character) - 1
        places = self._run_places[run]
        return min(places.start + character - self._run_words[run] + behind, places.stop)

    def blocks_between(self, start: int, end: int) -> list[str]:
        extents = ((each, self.extents[each]) for each in self._innermost)
        return [each for each, extent in extents if extent.start < end and start < extent.end]

    def _add_element(self, node: Node, formatting: tuple[Hashable, ...], is_block: bool) -> None:
        start, words_before, known = self._length, self._words, len(self._innermost)
        among_words = bool(own_text(node).strip())
        inline = {
            child.id
            for child in elements(node)
            if self._format.has_text and is_inline(child.type, self._format, among_words)
        }
        is_layout = not among_words and len(inline) < len(elements(node))
        if is_block:
            self._add(_OPENS, fields_key(node))
            formatting = ()
        else:
            formatting = (*formatting, fields_key(node))
        for child in node.children:
            if child.id:
                self._add_element(child, formatting, is_block=child.id not in inline)
            elif child.type in (TEXT, ENTITY):
                words, place = text_of(child), self._length
                if not is_layout:
                    self._add(words, (*formatting, *map(fields_key, child.marks)))
                self._run_words.append(self._words)
                self._run_places.append(range(place, self._length))
                self._words += len(words)
            else:
                self._add(_WORDLESS, fields_key(child))
        if is_block:
            self._add(_CLOSES, None)
        elif self._length == start:
            self._add(_WORDLESS, formatting)
        self.extents[node.id] = _Extent(start, self._length, words_before)
        if is_block and len(self._innermost) == known:
            self._innermost.append(node.id)

    def _add(self, text: str, style: Hashable) -> None:
        self._texts.append(text)
        self._styles.append(self._codes.setdefault(style, chr(len(self._codes))) * len(text))
        self._length += len(text)


def _kept_before(node: Node, offset: int, storage: Suggestions) -> int:
    """Count the characters, among the first of a node's words, that are not suggested to go."""
    if node.text is not None:
        return min(offset, len(text_of(node)))
    kept = 0
    for child in storage.unfolded(node.children):
        if offset > 0 and not storage.is_unseen(child):
            kept += _kept_before(child, offset, storage)
        offset -= len(text_of(child))
    return kept


def _plain(stretch: str) -> str:
    """Give a stretch of a line as words, with a line break between blocks."""
    return _SIGNS.sub("\n", stretch.strip(_OPENS + _CLOSES)).replace(_WORDLESS, "")
