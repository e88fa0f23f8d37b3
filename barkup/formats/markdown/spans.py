"""Finds where each element stands in the text of a Markdown file."""

from barkup.document.nodes import TEXT, Node
from barkup.document.syntax import Span
from barkup.formats.markdown.source import NEWLINE, pieces, spelling
from barkup.formats.markdown.vocabulary import BLOCKS, words_and_blocks

_WHITE_SPACE = " \t\r\n"


class MarkdownSpans:
    """Adds up the lengths of the nodes' spellings, in the order in which they are written."""

    def __init__(self, text: str, start: int) -> None:
        """`text` is the whole file, whose nodes begin at `start`, after any byte order mark."""
        self._text, self._at = text, start
        self._spans: dict[str, Span] = {}

    def spans(self, root: Node) -> dict[str, Span]:
        self._pass(root)
        self._spans[root.id] = Span(0, len(self._text))
        return self._spans

    def _pass(self, node: Node) -> None:
        """Move past a node, and note its span if it is an element."""
        if node.type == TEXT:
            self._at += len(node.text or "")
            for start, end, raw in pieces(node):
                self._at += len(raw) - (end - start)
            return
        if isinstance(node.source, str):
            self._at += len(node.source)
            return
        source = spelling(node)
        start = self._at + len(source.lead)
        self._at = start + len(source.open)
        inside, after = words_and_blocks(node) if node.type == "li" else (node.children, ())
        for child in inside:
            self._pass(child)
        self._at += len(source.close)
        for child in after:
            self._pass(child)
        if node.id:
            self._spans[node.id] = self._trimmed(node, start, self._at)

    def _trimmed(self, node: Node, start: int, end: int) -> Span:
        text = self._text
        if node.type == "br" and not text.startswith("<", start):
            # A line break is its backslash or its spaces, without the start of the next line.
            line_end = NEWLINE.search(text, start, end)
            return Span(start, line_end.start() if line_end else end)
        if node.type in BLOCKS:
            while end > start and text[end - 1] in _WHITE_SPACE:
                end -= 1
            while start < end and text[start] in _WHITE_SPACE:
                start += 1
        return Span(start, end)
