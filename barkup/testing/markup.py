"""Writes nodes again as a model might: with other words, formatting and paragraphs."""

import re
from collections.abc import Sequence

from hypothesis import strategies as st

from barkup.document.document import Document
from barkup.document.nodes import ENTITY, TEXT, Node, own_text
from barkup.notation.tags import escape, shown_attributes, start_tag, written

WORDS = st.sampled_from(["new", "fresh words", "café", "a & b", "1 < 2", "*", "好", "it's"])
_CHANGES = ("none", "reword", "drop", "format", "unformat", "split", "whole")


def markup_of(draw: st.DrawFn, nodes: Sequence[Node], document: Document, ids: bool = True) -> str:
    """Write nodes as markup, with up to three changes. With `ids` false, the tags have no ids."""
    writer = _ChangingWriter(draw, document, ids)
    for node in nodes:
        writer.write(node)
    places = st.integers(0, max(0, writer.count - 1))
    writer.changes = draw(st.dictionaries(places, st.sampled_from(_CHANGES), max_size=3))
    writer.count = 0
    return "".join(map(writer.write, nodes))


class _ChangingWriter:
    def __init__(self, draw: st.DrawFn, document: Document, ids: bool) -> None:
        self._draw, self._document, self._ids = draw, document, ids
        self.changes: dict[int, str] = {}
        """The change to make to an element or word, by its place in document order."""
        self.count = 0

    def write(self, node: Node, block: str = "") -> str:
        change = self._next()
        if node.id:
            text = self._element(node, change)
        elif node.type == TEXT:
            text = "".join(self._word(each, block) for each in re.split(r"(\s+)", node.text or ""))
        else:
            text = (node.text or "") if node.type == ENTITY else ""
        if change == "unformat":
            return text
        for mark in reversed(node.marks):
            text = f"<{mark.type}{written(shown_attributes(mark))}>{text}</{mark.type}>"
        return text

    def _next(self) -> str:
        self.count += 1
        return self.changes.get(self.count - 1, "none")

    def _element(self, node: Node, change: str) -> str:
        format = self._document.format
        if change == "reword" and format.has_names:
            node = node._replace(name=self._draw(WORDS))
        if not self._ids:
            items = node.attributes.items()
            node = node.with_attributes({k: n for k, n in items if k not in format.id_keys})
        name, attributes = start_tag(node, self._document, node.id if self._ids else None)
        block = name if name in format.paragraph_types and own_text(node).strip() else ""
        inside = "".join([self.write(child, block) for child in node.children])
        if change == "unformat" and name in format.inline_types:
            return inside
        inside = "" if change == "whole" and self._ids else inside
        return "" if change == "drop" else f"<{name}{attributes}>{inside}</{name}>"

    def _word(self, word: str, block: str) -> str:
        change = self._next() if word.strip() else "none"
        if change == "reword":
            return escape(self._draw(WORDS))
        bold = "bold" if self._document.format.has_marks else "strong"
        changed = {"drop": "", "format": f"<{bold}>{escape(word)}</{bold}>"}
        if block:
            changed["split"] = f"</{block}><{block}>{escape(word)}"
        return changed.get(change, escape(word))
