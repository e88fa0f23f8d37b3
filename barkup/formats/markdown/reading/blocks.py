"""Reads code, raw HTML, front matter and tables."""

import re
from typing import Any

from barkup.document.issues import unreadable
from barkup.document.nodes import Node
from barkup.formats.markdown.reading.containers import LINE, LINE_END, SPACES, ContainerReader
from barkup.formats.markdown.reading.inlines import COMMENT_TAG
from barkup.formats.markdown.source import NEWLINE, spelling, written
from barkup.formats.markdown.vocabulary import (
    COMMENT,
    FRONT_MATTER,
    RAW_HTML,
)

_FRONT_MATTER = re.compile(
    rb"""(?x) ((?: (---) (?= [ \t]*\r?\n (?:[ \t]*(?:\#.*)?\r?\n)*+ [^\s\#].*?:\s ) | (\+\+\+) )
    [ \t]*\r?\n) (?s:(.*?)) (\r?\n (?(2)(?:---|\.\.\.)|\+\+\+) [ \t]*) (?=\r?\n|\Z)"""
)
_FENCE_END = re.compile(rb"(?:\r\n?|\n)[ \t>]*(?:```+|~~~+)[ \t]*")
_MOST_FILLED = 2**18
"""Here the parser gives up on a table."""
_ROW_START = re.compile(rb"\|?")


class BlockReader(ContainerReader):
    literal_lines: list[str]
    _alignments: list[str]

    def front_matter(self) -> int:
        if found := _FRONT_MATTER.match(self.data):
            self.push(FRONT_MATTER, "", self.take(found.end(1)))
            self._take_lines(NEWLINE.sub("\n", found[4].decode()))
            self.pop(self.take(found.end()))
        return self.at

    def start_code(self, kind: Any, start: int, end: int) -> None:
        self.literal_lines = []
        frame = self._block("pre", start, None if kind == "Indented" else LINE)
        if frame.open:
            self.habits["pre", frame.open.lstrip()[:1]] += 1
            frame.attributes |= {"language": kind["Fenced"]} if kind["Fenced"] else {}

    def end_code(self, start: int, end: int) -> None:
        frame, text = self.stack[-1], NEWLINE.sub("\n", "".join(self.literal_lines))
        is_fenced = bool(frame.open)
        if is_fenced and text:
            frame.open += self.take_match(LINE_END)
        self._take_lines(text.removesuffix("\n"))
        self.pop(self.take_match(_FENCE_END) if is_fenced and self.at < end - 3 else "")

    def start_html(self, _: None, start: int, end: int) -> None:
        self.literal_lines = []
        self._block(RAW_HTML, self._marker_at(start))

    def end_html(self, start: int, end: int) -> None:
        text = NEWLINE.sub("\n", "".join(self.literal_lines)).removesuffix("\n").lstrip(" \t")
        self._take_lines(text)
        node = self.pop("")
        if comment := COMMENT_TAG.fullmatch(text):
            source = spelling(node)._replace(open=written(node.children))
            self.stack[-1].children[-1] = Node("", COMMENT, text=comment[1], source=source)

    def _take_lines(self, text: str) -> None:
        """Each line of a literal block is the end of a line of the file."""
        frame, encoded = self.stack[-1], text.encode()
        end = self.at + len(encoded)
        if text and not frame.inner and self.data[self.at : end + 1] == encoded + b"\n":
            self.add_text(text, self.take(end))
            return
        for number, line in enumerate(text.split("\n")):
            ending, raw = self.take_match(LINE_END) if number else "", self.take_match(LINE)
            # If part of a tab was indentation, the rest of it has become spaces.
            rest = line if raw.endswith(line) else line.lstrip(" ")
            start_text = "\n" * bool(number) + line.removesuffix(rest)
            if start_text:
                self.add_text(start_text, ending + raw.removesuffix(rest))
            else:
                frame.open += raw.removesuffix(rest)
            if rest:
                self.add_text(rest, raw[-len(rest) :])

    def start_table(self, alignments: tuple[str, ...], start: int, end: int) -> None:
        self._block("table", self._marker_at(start))
        self._filled = 0
        self._alignments = [each.lower() for each in reversed(alignments)]

    def start_row(self, _: None, start: int, end: int) -> None:
        self.push("tr", self.take(self._marker_at(start)), self.take_match(_ROW_START))

    def end_row(self, start: int, end: int) -> None:
        end_text = self.take_match(LINE)
        if not self.stack[-2].children:
            # The line of dashes belongs to the header.
            end_text += self.take_match(LINE_END) + self.take_match(LINE)
        self.pop(end_text)

    def start_cell(self, _: None, start: int, end: int) -> None:
        # The parser fills a short row up with cells that are not in the file.
        line = LINE_END.search(self.data, self.at, end)
        if line or (start == end and self.data[start : start + 1] != b"|"):
            self._filled += 1
            if self._filled >= _MOST_FILLED:
                message = f"A table's short rows may lack {_MOST_FILLED - 1:,} cells at most."
                raise unreadable("too-large", message)
            return
        frame = self.push("th" if self._alignments else "td", self.take(start), "")
        frame.open = self.take_match(SPACES)
        if self._alignments and (alignment := self._alignments.pop()) != "none":
            frame.attributes["align"] = alignment

    def end_cell(self, start: int, end: int) -> None:
        if self.stack[-1].type != "tr":
            self.pop(self.take(end) + self.take_match(SPACES))

    def end_table(self, start: int, end: int) -> None:
        self.pop("")
