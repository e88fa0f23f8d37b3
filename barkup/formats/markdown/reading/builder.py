"""The reader's lowest layer: a cursor over the file's bytes, and the nodes that are open there."""

import re
from collections import Counter
from collections.abc import Iterator

from barkup import limits
from barkup.document.index import too_large
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.markdown.source import PLAIN, ElementSpelling, RawPiece, RunSpelling
from barkup.text.frozen import FrozenDict


class Frame:
    """A node whose end is still to come."""

    __slots__ = ("attributes", "children", "id", "inner", "lead", "margin", "open", "tags", "type")

    def __init__(self, node_id: str, kind: str, lead: str, start_text: str, inner: str) -> None:
        self.id, self.type, self.lead, self.open = node_id, kind, lead, start_text
        self.inner = inner
        """The prefix of the lines inside the node."""
        self.margin = ""
        """All that stands before the node's first child, if that starts on the same line."""
        self.attributes: dict[str, str] = {}
        self.children: list[Node] = []
        self.tags: dict[str, list[int]] = {}
        """By tag name, the indexes of the children that are HTML start tags with no end yet."""


class NodeStack:
    """Builds nodes on a stack, from the text that the cursor passes."""

    def __init__(self, data: bytes, ids: Iterator[str]) -> None:
        self.at, self.ids, self._raw = 0, ids, data
        # The parser takes a lone CR for a line end in some places only, so it is given LF instead.
        self.data = re.sub(rb"\r(?!\n)", b"\n", data)
        self.stack: list[Frame] = []
        self.habits: Counter[tuple[str, str]] = Counter()
        """How often the file makes each choice of style."""
        self.links: list[dict[str, str]] = []
        """What the parser said of each open link and image."""
        self._texts: list[str] = []
        self._pieces: list[RawPiece] = []
        self._length = self._count = 0
        self._spellings: dict[tuple[str, ...], ElementSpelling] = {}

    def take(self, end: int) -> str:
        """Move the cursor to `end`, and give the text that it passed."""
        start = self.at
        if end <= start:
            return ""
        self.at = end
        return self._raw[start:end].decode()

    def take_match(self, pattern: re.Pattern[bytes]) -> str:
        found = pattern.match(self.data, self.at)
        return self.take(found.end()) if found else ""

    def add_text(self, text: str, raw: str) -> None:
        """Add words to the current run. `raw` is how the file spells them."""
        start = self._length
        self._length += len(text)
        self._texts.append(text)
        if raw == text:
            return
        if len(text) > 1 and raw.endswith(text):
            self._pieces.append(RawPiece(start, start + 1, raw[: 1 - len(text)]))
        else:
            self._pieces.append(RawPiece(start, self._length, raw))

    def end_text(self) -> None:
        """Finish the current run, if there is one, and add it to the open node."""
        if self._texts:
            top = self.stack[-1]
            source = (
                RunSpelling(tuple(self._pieces), top.inner) if self._pieces or top.inner else PLAIN
            )
            text = "".join(self._texts)
            top.children.append(Node("", TEXT, None, NO_ATTRIBUTES, (), None, text, (), source))
            self._texts, self._pieces, self._length = [], [], 0

    def push(self, kind: str, lead: str, start_text: str) -> Frame:
        """Open an element inside the current one."""
        self.end_text()
        self._count += 1
        if len(self.stack) > limits.DEPTH or self._count > 2 * limits.NODES:
            raise too_large(self._count if len(self.stack) <= limits.DEPTH else 0)
        inner = self.stack[-1].inner if self.stack else ""
        self.stack.append(Frame(next(self.ids), kind, lead, start_text, inner))
        return self.stack[-1]

    def pop(self, end_text: str, label: str = "") -> Node:
        """Close the current element, and add it to its parent."""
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

    def spelling(self, *parts: str) -> ElementSpelling:
        """Make a spelling, or reuse an equal one, since most nodes are spelled like many others."""
        return self._spellings.get(parts) or self._spellings.setdefault(
            parts, ElementSpelling(*parts)
        )
