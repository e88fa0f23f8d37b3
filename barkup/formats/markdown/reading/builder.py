"""A cursor over the bytes, and the nodes that are open at it."""

import re
from collections import Counter
from collections.abc import Iterator

from barkup import limits
from barkup.document.index import too_large
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.markdown.source import PLAIN, Piece, Spelling, Words
from barkup.text.frozen import FrozenDict


class Frame:
    """A node whose end is still to come."""

    __slots__ = ("attributes", "children", "id", "inner", "lead", "margin", "open", "tags", "type")

    def __init__(self, node_id: str, kind: str, lead: str, start_text: str, inner: str) -> None:
        self.id, self.type, self.lead, self.open = node_id, kind, lead, start_text
        self.inner = inner
        """What begins the lines inside it."""
        self.margin = ""
        """All on the line on which its first child may start."""
        self.attributes: dict[str, str] = {}
        self.children: list[Node] = []
        self.tags: dict[str, list[int]] = {}
        """By name, the places of the HTML start tags among its children that are still open."""


class Builder:
    def __init__(self, data: bytes, ids: Iterator[str]) -> None:
        self.at, self.ids, self._raw = 0, ids, data
        # The parser takes a lone CR for a line end in some places only, so it is shown none.
        self.data = re.sub(rb"\r(?!\n)", b"\n", data)
        self.stack: list[Frame] = []
        self.habits: Counter[tuple[str, str]] = Counter()
        """How often the file makes each choice of style."""
        self.links: list[dict[str, str]] = []
        """What the parser said of each open link and image."""
        self._texts: list[str] = []
        self._pieces: list[Piece] = []
        self._length = self._count = 0
        self._spellings: dict[tuple[str, ...], Spelling] = {}

    def take(self, end: int) -> str:
        """The text up to `end`, which the cursor passes."""
        start = self.at
        if end <= start:
            return ""
        self.at = end
        return self._raw[start:end].decode()

    def take_match(self, pattern: re.Pattern[bytes]) -> str:
        found = pattern.match(self.data, self.at)
        return self.take(found.end()) if found else ""

    def add_text(self, text: str, raw: str) -> None:
        start = self._length
        self._length += len(text)
        self._texts.append(text)
        if raw == text:
            return
        if len(text) > 1 and raw.endswith(text):
            self._pieces.append(Piece(start, start + 1, raw[: 1 - len(text)]))
        else:
            self._pieces.append(Piece(start, self._length, raw))

    def end_text(self) -> None:
        if self._texts:
            top = self.stack[-1]
            source = Words(tuple(self._pieces), top.inner) if self._pieces or top.inner else PLAIN
            text = "".join(self._texts)
            top.children.append(Node("", TEXT, None, NO_ATTRIBUTES, (), None, text, (), source))
            self._texts, self._pieces, self._length = [], [], 0

    def push(self, kind: str, lead: str, start_text: str) -> Frame:
        self.end_text()
        self._count += 1
        if len(self.stack) > limits.DEPTH or self._count > 2 * limits.NODES:
            raise too_large(self._count if len(self.stack) <= limits.DEPTH else 0)
        inner = self.stack[-1].inner if self.stack else ""
        self.stack.append(Frame(next(self.ids), kind, lead, start_text, inner))
        return self.stack[-1]

    def pop(self, end_text: str, label: str = "") -> Node:
        self.end_text()
        frame = self.stack.pop()
        prefix = self.stack[-1].inner if self.stack else ""
        source = self.spelling(frame.lead, frame.open, end_text, prefix, label)
        attributes = FrozenDict(frame.attributes) if frame.attributes else NO_ATTRIBUTES
        children = tuple(frame.children)
        node = Node(frame.id, frame.type, None, attributes, children, None, None, (), source)
        if self.stack:
            self.stack[-1].children.append(node)
        return node

    def spelling(self, *parts: str) -> Spelling:
        """Most nodes are spelled like many others, and share one object."""
        return self._spellings.get(parts) or self._spellings.setdefault(parts, Spelling(*parts))
