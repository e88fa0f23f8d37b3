"""Reads blocks: paragraphs, headings, quotes, lists, definitions, code, HTML and tables."""

import re
from typing import Any

import pyromark

from barkup.document.issues import unreadable
from barkup.document.nodes import Node
from barkup.formats.markdown.reading.builder import Frame
from barkup.formats.markdown.reading.inlines import COMMENT_TAG, InlineReader
from barkup.formats.markdown.source import NEWLINE, inner_prefix, margin_after, spelling, written
from barkup.formats.markdown.vocabulary import (
    COMMENT,
    CONTAINERS,
    DEFINITION,
    FOOTNOTE,
    FRONT_MATTER,
    RAW_HTML,
)

PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
# The groups are a link definition's label, address and title.
_DEFINITION = re.compile(
    rb"""(?xs) \[ ((?:[^\[\]\\]|\\.)++) \]: [ \t]*+ (?:\n[ \t>]*+)? (<(?:[^>\\]|\\.)*+>|\S++)
    (?: [ \t]*+ (?:\n[ \t>]*+)?
        ("(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | \((?:[^)\\]|\\.)*+\)) (?=[ \t]*+(?:[\r\n]|\Z))
    )? [ \t]*+""".replace(rb"\n[ \t>]", rb"\r?\n[ \t>]")
)
_PREFIX, _SPACES = re.compile(rb"[ \t>\r\n]*"), re.compile(rb"[ \t]*")
_WRAP = re.compile(r"\r?\n[ \t>]*")
_LINE, _LINE_END = re.compile(rb"[^\r\n]*"), re.compile(rb"\r\n?|\n")
_ITEM = re.compile(rb"(?:[-+*]|[0-9]{1,9}[.)])(?:[ \t]{1,4}(?![ \t\r\n])|[ \t]*(?=[\r\n])|[ \t]?)")
_QUOTE, _HASHES = re.compile(rb"> ?"), re.compile(rb"#+[ \t]*")
_FOOTNOTE = re.compile(rb"\[\^(?:[^\]\\]|\\.)*\]:[ \t]*")
# Front matter is TOML between `+++` lines, or YAML between `---` lines. YAML must start with a
# `key: value` line, or else the dashes are a rule. Group 1 is the first line, and 4 the content.
_FRONT_MATTER = re.compile(
    rb"""(?x) ((?: (---) (?= [ \t]*\r?\n (?:[ \t]*(?:\#.*)?\r?\n)*+ [^\s\#].*?:\s ) | (\+\+\+) )
    [ \t]*\r?\n) (?s:(.*?)) (\r?\n (?(2)(?:---|\.\.\.)|\+\+\+) [ \t]*) (?=\r?\n|\Z)"""
)
_FENCE_END = re.compile(rb"(?:\r\n?|\n)[ \t>]*(?:```+|~~~+)[ \t]*")
_MOST_FILLED = 2**18
"""The parser gives up on a table once it has added this many cells to short rows."""
_ROW_START = re.compile(rb"\|?")


class BlockReader(InlineReader):
    """Handles the parser's block events, and the front matter and definitions that have none."""

    literal_lines: list[str]
    """The text that the parser has given so far for the open block of code or HTML."""
    _alignments: list[str]
    """The alignments of the header's cells that are still to come, the next one last."""
    _filled: int
    """How many cells the parser has added to the short rows of the open table."""

    def in_paragraph(self, start: int) -> None:
        """Open a paragraph if none is open. The parser reports none in a tight list."""
        if self.stack[-1].type in CONTAINERS:
            # The parser's range for an escaped character starts after the backslash.
            is_escaped = self.data[start - 1 : start] == b"\\"
            self._block("p", start - 1 if is_escaped else start)

    def end_paragraph(self) -> None:
        if self.stack[-1].type == "p":
            self.pop(self.take_match(_SPACES))

    def _block(self, kind: str, start: int, opener: re.Pattern[bytes] | None = None) -> Frame:
        """Open a block that begins at `start`. `opener` matches its opening markup."""
        self.end_container(start)
        parent, lead = self.stack[-1], self.take(start)
        frame = self.push(kind, lead, self.take_match(opener) if opener else "")
        if kind in CONTAINERS or kind in ("ul", "ol"):
            margin = margin_after(parent.margin, lead)
            frame.inner = inner_prefix(kind, frame.open, margin, parent.inner)
            frame.margin = frame.inner if kind == FOOTNOTE else margin + frame.open
            if parent.type == "li" and parent.children and kind in ("ul", "ol"):
                self.habits["nesting", margin[len(parent.margin) - len(parent.open) :]] += 1
        return frame

    def end_container(self, end: int) -> None:
        """End any paragraph, and read the link definitions before `end`, which have no events."""
        self.end_paragraph()
        data = self.data
        while (start := data.find(b"[", self.at, end)) >= 0:
            found = _DEFINITION.match(data, start, end)
            if found is None or self.stack[-1].type not in CONTAINERS:
                return
            frame = self.push(DEFINITION, self.take(start), self.take(found.end()))
            label, address, title = (_WRAP.sub("\n", (x or b"").decode()) for x in found.groups())
            frame.attributes["label"] = " ".join(label.split())
            for link in PARSER.reference_definitions(f"[x]: {address} {title}").values():
                frame.attributes["href"] = link["dest"]
                frame.attributes |= {"title": link["title"]} if link["title"] else {}
            self.pop("")

    def _marker_at(self, start: int) -> int:
        """Find where a block's own text begins, after any line ends and prefixes."""
        found = _PREFIX.match(self.data, max(start, self.at))
        return found.end() if found else start

    def _take_to_line_end(self, end: int) -> str:
        return self.take(self.at + len(self.data[self.at : end].rstrip(b"\r\n")))

    def rule(self, _: None, start: int, end: int) -> None:
        self.habits["hr", self._block("hr", self._marker_at(start), _LINE).open.strip()] += 1
        self.pop("")

    def start_heading(self, heading: dict[str, str], start: int, end: int) -> None:
        is_underlined = _LINE_END.search(self.data[start:end].rstrip(b"\r\n"))
        frame = self._block(heading["level"].lower(), start, None if is_underlined else _HASHES)
        self.habits[frame.type, "underlined" if is_underlined else "#"] += 1

    def end_line(self, start: int, end: int) -> None:
        self.pop(self._take_to_line_end(end))

    def start_quote(self, _: None, start: int, end: int) -> None:
        self._block("blockquote", self.data.find(b">", max(start, self.at)), _QUOTE)

    def end_quote(self, start: int, end: int) -> None:
        self.end_container(end)
        self.pop(self._take_to_line_end(end))

    def start_footnote(self, label: str, start: int, end: int) -> None:
        self._block(FOOTNOTE, self._marker_at(start), _FOOTNOTE).attributes["label"] = label

    def end_footnote(self, start: int, end: int) -> None:
        self.end_container(end)
        self.pop("")

    def start_list(self, number: int | None, start: int, end: int) -> None:
        frame = self._block("ul" if number is None else "ol", self._marker_at(start))
        if number not in (None, 1):
            frame.attributes["start"] = str(number)

    def end_list(self, start: int, end: int) -> None:
        node = self.pop("")
        marker = re.sub(r"^[0-9]+|(?<=[ \t])[\[\r\n](?s:.*)", "", spelling(node.children[0]).open)
        if marker[1:].isspace() and "\n" not in marker:
            self.habits[node.type, marker] += 1

    def start_item(self, _: None, start: int, end: int) -> None:
        self._block("li", self._marker_at(start), _ITEM)

    def task(self, checked: bool, start: int, end: int) -> None:
        item = self.stack[-1]
        item.open += self.take(end) + self.take_match(_SPACES)
        item.attributes["checked"] = str(checked).lower()

    def end_item(self, start: int, end: int) -> None:
        """Close an item. If its only paragraph comes first, that becomes the item's own words."""
        self.end_container(end)
        item, end_text = self.stack[-1], ""
        kinds = [child.type for child in item.children]
        if kinds[:1] == ["p"] and kinds.count("p") == 1:
            source = spelling(item.children[0])
            item.open, end_text = item.open + source.lead, source.close
            item.children[:1] = item.children[0].children
        self.pop(end_text)

    def front_matter(self) -> int:
        """Read any front matter, and give the offset at which the Markdown starts."""
        if found := _FRONT_MATTER.match(self.data):
            self.push(FRONT_MATTER, "", self.take(found.end(1)))
            self._take_lines(NEWLINE.sub("\n", found[4].decode()))
            self.pop(self.take(found.end()))
        return self.at

    def start_code(self, kind: Any, start: int, end: int) -> None:
        self.literal_lines = []
        frame = self._block("pre", start, None if kind == "Indented" else _LINE)
        if frame.open:
            self.habits["pre", frame.open.lstrip()[:1]] += 1
            frame.attributes |= {"language": kind["Fenced"]} if kind["Fenced"] else {}

    def end_code(self, start: int, end: int) -> None:
        frame, text = self.stack[-1], NEWLINE.sub("\n", "".join(self.literal_lines))
        is_fenced = bool(frame.open)
        if is_fenced and text:
            frame.open += self.take_match(_LINE_END)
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
        """Take a literal block's text. Every line of it is the end of a line of the file."""
        frame, encoded = self.stack[-1], text.encode()
        end = self.at + len(encoded)
        if text and not frame.inner and self.data[self.at : end + 1] == encoded + b"\n":
            self.add_text(text, self.take(end))
            return
        for number, line in enumerate(text.split("\n")):
            ending, raw = self.take_match(_LINE_END) if number else "", self.take_match(_LINE)
            # If part of a tab was indentation, the rest of it has become spaces.
            rest = line if raw.endswith(line) else line.lstrip(" ")
            start_text = ("\n" if number else "") + line.removesuffix(rest)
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
        end_text = self.take_match(_LINE)
        if not self.stack[-2].children:
            # The line of dashes belongs to the header.
            end_text += self.take_match(_LINE_END) + self.take_match(_LINE)
        self.pop(end_text)

    def start_cell(self, _: None, start: int, end: int) -> None:
        # The parser fills a short row up with cells that are not in the file.
        line = _LINE_END.search(self.data, self.at, end)
        if line or (start == end and self.data[start : start + 1] != b"|"):
            self._filled += 1
            if self._filled >= _MOST_FILLED:
                message = f"A table's short rows may lack {_MOST_FILLED - 1:,} cells at most."
                raise unreadable("too-large", message)
            return
        frame = self.push("th" if self._alignments else "td", self.take(start), "")
        frame.open = self.take_match(_SPACES)
        if self._alignments and (alignment := self._alignments.pop()) != "none":
            frame.attributes["align"] = alignment

    def end_cell(self, start: int, end: int) -> None:
        if self.stack[-1].type != "tr":
            self.pop(self.take(end) + self.take_match(_SPACES))

    def end_table(self, start: int, end: int) -> None:
        self.pop("")
