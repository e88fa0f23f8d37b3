"""Reads inline content: line breaks, code, emphasis, links, images and HTML tags."""

import re
from functools import cache
from html import unescape

from barkup.document.content_model import HTML_INLINE
from barkup.document.nodes import Node, text_of
from barkup.formats.markdown.reading.builder import NodeStack
from barkup.formats.markdown.source import NEWLINE, spelling, written
from barkup.formats.markdown.vocabulary import COMMENT, FOOTNOTE_REF, RAW_TAG, VOID
from barkup.text.frozen import FrozenDict
from barkup.text.wording import shared_start

EMPHASIS_TYPES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
COMMENT_TAG = re.compile(r"(?s)<!--(?!-?>)((?:(?!--!?>).)*+)-->[ \t]*")
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")
_ATTRIBUTE = re.compile(r"""([^\s"'<>=/`]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?""")
_TILDES, _BACKTICKS = re.compile(rb"~~?"), re.compile(rb"`+")
_BY_LABEL = ("Reference", "Collapsed", "Shortcut")


@cache
def _line_prefix(quotes: int) -> re.Pattern[bytes]:
    return re.compile(rb"[ \t]*(?:>[ \t]*){0,%d}" % quotes)


class InlineReader(NodeStack):
    """Handles the parser's inline events. `start` and `end` are an event's offsets in bytes."""

    def soft_break(self, _: None, start: int, end: int) -> None:
        self.add_text("\n", self._break(end))

    def hard_break(self, _: None, start: int, end: int) -> None:
        raw = self._break(end)
        self.habits["br", "\\" if raw.lstrip(" \t").startswith("\\") else "  "] += 1
        self.push("br", "", raw)
        self.pop("")

    def _break(self, end: int) -> str:
        """Take a line end, and the prefix of the next line."""
        return self.take(end) + self.take_match(_line_prefix(self.stack[-1].inner.count(">")))

    def code(self, text: str, start: int, end: int) -> None:
        frame = self.push("code", self.take(start), self.take_match(_BACKTICKS))
        raw, end_text = self.take(end - len(frame.open)), self.take(end)
        if raw != text and raw[:1] == raw[-1:] == " " and len(raw) >= len(text) + 2:
            frame.open, raw, end_text = f"{frame.open} ", raw[1:-1], f" {end_text}"
        # A line end or an escaped pipe makes `raw` differ. That stretch becomes one piece.
        head = min(shared_start(raw, text), len(text) - 1)
        tail = min(shared_start(raw[head:][::-1], text[head:][::-1]), len(text) - head - 1)
        self.add_text(text[:head], raw[:head])
        self.add_text(text[head : len(text) - tail], raw[head : len(raw) - tail])
        self.add_text(text[len(text) - tail :], raw[len(raw) - tail :])
        self.pop(end_text)

    def footnote_reference(self, label: str, start: int, end: int) -> None:
        self.push(FOOTNOTE_REF, self.take(start), self.take(end)).attributes["label"] = label
        self.pop("")

    def start_emphasis(self, kind: str, start: int) -> None:
        lead, length = self.take(start), 2 if kind == "strong" else 1
        signs = self.take_match(_TILDES) if kind == "del" else self.take(start + length)
        self.habits[kind, signs] += 1
        self.push(kind, lead, signs)

    def start_link(self, kind: str, link: dict[str, str], start: int) -> None:
        frame = self.push(
            kind, self.take(start), self.take(start + len("![" if kind == "img" else "["))
        )
        scheme = "mailto:" if link["link_type"] == "Email" else ""
        frame.attributes["src" if kind == "img" else "href"] = scheme + link["dest_url"]
        if kind == "img":
            frame.attributes["alt"] = ""
        if link["title"]:
            frame.attributes["title"] = link["title"]
        self.links.append(link)

    def end_link(self, end: int) -> None:
        link, frame = self.links.pop(), self.stack[-1]
        # The parser's range leaves out the `[]` of a collapsed link.
        if link["link_type"] == "Collapsed" and self.data.startswith(b"[]", end):
            end += len(b"[]")
        label = link["id"] if link["link_type"] in _BY_LABEL else ""
        if frame.type == "img":
            self._take_alt()
        self.pop(self.take(end), label)

    def _take_alt(self) -> None:
        """Turn what was read inside an image into its `alt` attribute."""
        self.end_text()
        frame = self.stack[-1]
        frame.attributes["alt"] = "".join(map(_alt_text, frame.children))
        frame.open += written(frame.children)
        frame.children = []

    def inline_html(self, markup: str, start: int, end: int) -> None:
        self.end_text()
        top, markup = self.stack[-1], NEWLINE.sub("\n", markup)
        if comment := COMMENT_TAG.fullmatch(markup):
            top.children.append(Node("", COMMENT, text=comment[1], source=self.take(end)))
            return
        found = _TAG_NAME.match(markup)
        closes, name = (found[1], found[2].lower()) if found else ("", "")
        if closes and self._close_element(name, end):
            return
        is_void = name in VOID & HTML_INLINE and not closes
        frame = self.push(name if is_void else RAW_TAG, self.take(start), self.take(end))
        frame.attributes = _tag_attributes(markup) if is_void else {"markup": markup}
        if name in HTML_INLINE and not closes and not is_void:
            top.tags.setdefault(name, []).append(len(top.children))
        self.pop("")

    def _close_element(self, name: str, end: int) -> bool:
        """Make an element of an end tag and its start tag, if the two have the same parent."""
        top = self.stack[-1]
        if not top.tags.get(name):
            return False
        place = top.tags[name][-1]
        for places in top.tags.values():
            while places and places[-1] >= place:
                places.pop()
        tag, *inside = top.children[place:]
        attributes = FrozenDict(_tag_attributes(tag.attributes["markup"]))
        source = spelling(tag)._replace(close=self.take(end))
        top.children[place:] = [Node(tag.id, name, None, attributes, tuple(inside), source=source)]
        return True


def _tag_attributes(markup: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for key, *values in _ATTRIBUTE.findall(markup)[1:]:
        attributes.setdefault(key.lower(), unescape("".join(values)))
    return attributes


def _alt_text(node: Node) -> str:
    if node.text is not None:
        return text_of(node)
    return str(node.attributes.get("alt", "")) + "".join(map(_alt_text, node.children))
