"""Reads the blocks that hold others, and the paragraphs and definitions in them."""

import re

import pyromark

from barkup.formats.markdown.reading.builder import Frame
from barkup.formats.markdown.reading.inlines import InlineReader
from barkup.formats.markdown.source import inner_prefix, margin_after, spelling
from barkup.formats.markdown.vocabulary import (
    CONTAINERS,
    DEFINITION,
    FOOTNOTE,
)

PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_DEFINITION = re.compile(
    rb"""(?xs) \[ ((?:[^\[\]\\]|\\.)++) \]: [ \t]*+ (?:\n[ \t>]*+)? (<(?:[^>\\]|\\.)*+>|\S++)
    (?: [ \t]*+ (?:\n[ \t>]*+)?
        ("(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | \((?:[^)\\]|\\.)*+\)) (?=[ \t]*+(?:[\r\n]|\Z))
    )? [ \t]*+""".replace(rb"\n[ \t>]", rb"\r?\n[ \t>]")
)
_PREFIX, SPACES = re.compile(rb"[ \t>\r\n]*"), re.compile(rb"[ \t]*")
_WRAP = re.compile(r"\r?\n[ \t>]*")
LINE, LINE_END = re.compile(rb"[^\r\n]*"), re.compile(rb"\r\n?|\n")
_ITEM = re.compile(rb"(?:[-+*]|[0-9]{1,9}[.)])(?:[ \t]{1,4}(?![ \t\r\n])|[ \t]*(?=[\r\n])|[ \t]?)")
_QUOTE, _HASHES = re.compile(rb"> ?"), re.compile(rb"#+[ \t]*")
_FOOTNOTE = re.compile(rb"\[\^(?:[^\]\\]|\\.)*\]:[ \t]*")


class ContainerReader(InlineReader):
    def in_paragraph(self, start: int) -> None:
        """The parser reports no paragraph in a tight list, so its first words open each one."""
        if self.stack[-1].type in CONTAINERS:
            self._block("p", start - (self.data[start - 1 : start] == b"\\"))

    def end_paragraph(self) -> None:
        if self.stack[-1].type == "p":
            self.pop(self.take_match(SPACES))

    def _block(self, kind: str, start: int, opener: re.Pattern[bytes] | None = None) -> Frame:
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
        """End any paragraph, and take the link definitions, which the parser passes in silence."""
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
        found = _PREFIX.match(self.data, max(start, self.at))
        return found.end() if found else start

    def _take_to_line_end(self, end: int) -> str:
        return self.take(self.at + len(self.data[self.at : end].rstrip(b"\r\n")))

    def rule(self, _: None, start: int, end: int) -> None:
        self.habits["hr", self._block("hr", self._marker_at(start), LINE).open.strip()] += 1
        self.pop("")

    def start_heading(self, heading: dict[str, str], start: int, end: int) -> None:
        is_underlined = LINE_END.search(self.data[start:end].rstrip(b"\r\n"))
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
        item.open += self.take(end) + self.take_match(SPACES)
        item.attributes["checked"] = str(checked).lower()

    def end_item(self, start: int, end: int) -> None:
        """An item's only paragraph, if it comes first, is the item's own words."""
        self.end_container(end)
        item, end_text = self.stack[-1], ""
        kinds = [child.type for child in item.children]
        if kinds[:1] == ["p"] and kinds.count("p") == 1:
            source = spelling(item.children[0])
            item.open, end_text = item.open + source.lead, source.close
            item.children[:1] = item.children[0].children
        self.pop(end_text)
