"""Hands each of the parser's events to the part of the reader that knows it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from barkup.document.issues import unreadable
from barkup.document.nodes import Node
from barkup.formats.markdown.reading.blocks import BlockReader
from barkup.formats.markdown.reading.containers import PARSER
from barkup.formats.markdown.reading.inlines import EMPHASIS_TYPES
from barkup.formats.markdown.vocabulary import (
    LITERAL,
    ROOT,
)


class Reading(NamedTuple):
    root: Node
    habits: dict[tuple[str, str], int]


def parse(text: str, ids: Iterator[str], context: str = "", *, is_start: bool = True) -> Reading:
    """The parser sees the blocks of `context` before the text, but they make no nodes."""
    try:
        return _Reader(text.encode(), ids).read(context, is_start)
    except BaseException as error:
        # A panic in the parser's Rust code arrives as a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise unreadable("syntax-error", f"The Markdown parser failed: {error}.") from None


class _Reader(BlockReader):
    def read(self, context: str, is_start: bool) -> Reading:
        self.push(ROOT, "", "")
        first = self.front_matter() if is_start else 0
        stack, take, offset = self.stack, self.take, first - len(context.encode())
        events: Iterator[tuple[object, object]]
        events = PARSER.events_with_range(context + self.data[first:].decode())
        value: Any
        for event, span in events:
            start, end = span["start"] + offset, span["end"] + offset
            if start < first:
                continue
            ((name, value),) = ((event, None),) if isinstance(event, str) else event.items()
            if name == "Start" or name == "End":
                ((tag, value),) = ((value, None),) if isinstance(value, str) else value.items()
                if name == "Start":
                    self._start(tag, value, start, end)
                else:
                    self._end(tag, start, end)
            elif stack[-1].type in LITERAL:
                self.literal_lines.append(value)
            elif name == "Text":
                self.in_paragraph(start)
                self.add_text(value, take(end))
            else:
                if name not in ("Rule", "TaskListMarker"):
                    self.in_paragraph(start)
                _LEAVES[name](self, value, start, end)
        self.end_container(len(self.data))
        return Reading(self.pop(take(len(self.data))), self.habits)

    def _start(self, tag: str, value: Any, start: int, end: int) -> None:
        if tag in EMPHASIS_TYPES:
            self.in_paragraph(start)
            self.start_emphasis(EMPHASIS_TYPES[tag], start)
        elif tag in ("Link", "Image"):
            self.in_paragraph(start)
            self.start_link("a" if tag == "Link" else "img", value, start)
        elif tag == "Paragraph":
            self.end_paragraph()
        else:
            _STARTS[tag](self, value, start, end)

    def _end(self, tag: str, start: int, end: int) -> None:
        if tag in EMPHASIS_TYPES:
            self.pop(self.take(end))
        elif tag in ("Link", "Image"):
            self.end_link(end)
        elif tag == "Paragraph":
            self.end_paragraph()
        else:
            _ENDS[tag](self, start, end)


_Handler = Callable[[_Reader, Any, int, int], None]
_LEAVES: dict[str, _Handler] = {
    "SoftBreak": _Reader.soft_break,
    "HardBreak": _Reader.hard_break,
    "Code": _Reader.code,
    "InlineHtml": _Reader.inline_html,
    "FootnoteReference": _Reader.footnote_reference,
    "TaskListMarker": _Reader.task,
    "Rule": _Reader.rule,
}
_BLOCKS: dict[str, tuple[_Handler, Callable[[_Reader, int, int], None]]] = {
    "Heading": (_Reader.start_heading, _Reader.end_line),
    "BlockQuote": (_Reader.start_quote, _Reader.end_quote),
    "FootnoteDefinition": (_Reader.start_footnote, _Reader.end_footnote),
    "List": (_Reader.start_list, _Reader.end_list),
    "Item": (_Reader.start_item, _Reader.end_item),
    "CodeBlock": (_Reader.start_code, _Reader.end_code),
    "HtmlBlock": (_Reader.start_html, _Reader.end_html),
    "Table": (_Reader.start_table, _Reader.end_table),
    "TableHead": (_Reader.start_row, _Reader.end_row),
    "TableRow": (_Reader.start_row, _Reader.end_row),
    "TableCell": (_Reader.start_cell, _Reader.end_cell),
}
_STARTS = {tag: start for tag, (start, _) in _BLOCKS.items()}
_ENDS = {tag: end for tag, (_, end) in _BLOCKS.items()}
