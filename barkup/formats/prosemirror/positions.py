"""ProseMirror's positions, which count through a document from the start of its root's content.

Words count their UTF-16 units. A leaf, such as an image, counts one. Any other element counts one
on entering and one on leaving, even if it is empty.
"""

from collections.abc import Sequence
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import Node, text_of
from barkup.errors import BarkupError
from barkup.formats.prosemirror import ProseMirror
from barkup.formats.prosemirror.grammar import grammar_of
from barkup.text.utf16 import offset_at, units
from barkup.text.wording import quote

_LEAVES = frozenset((
    "image", "mention", "emoji", "hardBreak", "hard_break", "horizontalRule", "horizontal_rule",
    "youtube", "inlineMath", "blockMath",
    "rule", "media", "mediaInline", "date", "status", "placeholder", "inlineCard", "blockCard",
    "embedCard", "extension", "inlineExtension", "syncBlock",
))  # fmt: skip
"""The leaves of Tiptap, of ProseMirror's own schemas, and of the Atlassian Document Format."""


class Point(NamedTuple):
    """A place in the words of a node."""

    node_id: str
    offset: int
    """An index into the node's `text_of`, in Python's characters."""


class Positions:
    """Converts between a ProseMirror document's nodes and its positions."""

    def __init__(self, document: Document) -> None:
        if not isinstance(document.format, ProseMirror):
            raise BarkupError(
                "Only a ProseMirror or Tiptap document has positions, "
                f"and this one is {document.format.name}."
            )
        self._document, self._editor = document, document.format
        self._leaves: dict[str, bool] = {}

    def size(self, nodes: Sequence[Node]) -> int:
        """Count the positions that some nodes take up, with everything inside them."""
        size = 0
        texts: list[str] = []
        pending = [nodes]
        for children in pending:  # The list grows as it is walked, which is quicker than calls.
            for node in children:
                if (text := node.text) is not None:
                    texts.append(text)
                elif node.children:
                    pending.append(node.children)
                else:
                    size += 1 if self.is_leaf(node) else 2
        entered = len(pending) - 1
        return size + 2 * entered + units("".join(texts))

    def is_leaf(self, node: Node) -> bool:
        """Tell a leaf from an element that can hold content, or raise if its type is unknown."""
        if node.children:
            return False
        if node.type not in self._leaves:
            self._leaves[node.type] = self._is_leaf_type(node.type)
        return self._leaves[node.type]

    def point(self, position: int) -> Point:
        """Give the innermost element around a position, and the place in its words."""
        node = self._document.root
        end = self.size(node.children)
        if type(position) is not int or not 0 <= position <= end:
            raise BarkupError(f"The document has the positions 0 to {end}, not {quote(position)}.")
        left = position
        while True:
            offset = 0
            for child in node.children:
                size = self.size([child])
                if left < size:
                    break
                left, offset = left - size, offset + len(text_of(child))
            if not left:
                return Point(node.id, offset)
            if child.text is None:
                node, left = child, left - 1
            elif (inside := offset_at(child.text, left)) is not None:
                return Point(node.id, offset + inside)
            else:
                raise BarkupError(f"The position {position} is in the middle of a character.")

    def _is_leaf_type(self, name: str) -> bool:
        grammar, editor = grammar_of(self._document), self._editor
        if grammar and name in grammar.content:
            return not grammar.content[name].types
        if name not in editor.text_blocks and self._has_content(name):
            return False
        if name in _LEAVES or name in editor.text_blocks or name in editor.textless:
            return name in _LEAVES
        raise BarkupError(
            f"Positions cannot be counted past an empty {quote(name)}, which may or may not be a "
            "leaf. Load the document with a grammar that declares it."
        )

    def _has_content(self, name: str) -> bool:
        """Tell whether some element of a type that is no standard leaf holds anything."""
        nodes = self._document.index.nodes.values()
        return name not in _LEAVES and any(node.type == name and node.children for node in nodes)
