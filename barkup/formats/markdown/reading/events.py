"""Runs the parser, and hands each of its events to the method that handles it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from barkup.document.issues import unreadable
from barkup.document.nodes import Node
from barkup.formats.markdown.reading.blocks import PARSER, BlockReader
from barkup.formats.markdown.reading.inlines import EMPHASIS_TYPES
from barkup.formats.markdown.vocabulary import LITERAL, ROOT


class ParsedMarkdown(NamedTuple):
    """A parsed text's root, and how often the text makes each choice of style."""

    root: Node
    habits: dict[tuple[str, str], int]


def parse(
    text: str, ids: Iterator[str], context: str = "", *, is_start: bool = True
) -> ParsedMarkdown:
    """Read a text into nodes.

    The parser first sees the blocks of `context`, such as definitions, which make no nodes. Front
    matter is looked for only if the text `is_start` of its file.
    """
    try:
        return _EventReader(text.encode(), ids).read(context, is_start)
    except BaseException as error:
        # A panic in the parser's Rust code arrives as a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise unreadable("syntax-error", f"The Markdown parser failed: {error}.") from None


class _EventReader(BlockReader):
    """The whole reader, with the loop over the parser's events."""

    def read(self, context: str, is_start: bool) -> ParsedMarkdown:
        self.push(ROOT, "", "")
        first = self.front_matter() if is_start else 0
        stack, take, offset = self.stack, self.take, first - len(context.encode())
        events: Iterator[tuple[object, object]]
        events = PARSER.events_with_range(context + self.data[first:].decode())
        name: str
        value: Any
        for event, span in events:
            start, end = span["start"] + offset, span["end"] + offset
            if start < first:
                continue
            # An event or a tag is a bare name, or else a dict from its name to its details.
            if isinstance(event, str):
                name, value = event, None
            else:
                [(name, value)] = event.items()
            if name == "Start" or name == "End":
                if isinstance(value, str):
                    tag, value = value, None
                else:
                    [(tag, value)] = value.items()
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
        return ParsedMarkdown(self.pop(take(len(self.data))), self.habits)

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


_Handler = Callable[[_EventReader, Any, int, int], None]
_LEAVES: dict[str, _Handler] = {
    "SoftBreak": _EventReader.soft_break,
    "HardBreak": _EventReader.hard_break,
    "Code": _EventReader.code,
    "InlineHtml": _EventReader.inline_html,
    "FootnoteReference": _EventReader.footnote_reference,
    "TaskListMarker": _EventReader.task,
    "Rule": _EventReader.rule,
}
_BLOCKS: dict[str, tuple[_Handler, Callable[[_EventReader, int, int], None]]] = {
    "Heading": (_EventReader.start_heading, _EventReader.end_line),
    "BlockQuote": (_EventReader.start_quote, _EventReader.end_quote),
    "FootnoteDefinition": (_EventReader.start_footnote, _EventReader.end_footnote),
    "List": (_EventReader.start_list, _EventReader.end_list),
    "Item": (_EventReader.start_item, _EventReader.end_item),
    "CodeBlock": (_EventReader.start_code, _EventReader.end_code),
    "HtmlBlock": (_EventReader.start_html, _EventReader.end_html),
    "Table": (_EventReader.start_table, _EventReader.end_table),
    "TableHead": (_EventReader.start_row, _EventReader.end_row),
    "TableRow": (_EventReader.start_row, _EventReader.end_row),
    "TableCell": (_EventReader.start_cell, _EventReader.end_cell),
}
_STARTS = {tag: start for tag, (start, _) in _BLOCKS.items()}
_ENDS = {tag: end for tag, (_, end) in _BLOCKS.items()}
