"""What a node is about, as told by its surroundings: headings, column, row and the names above it.

"3 euro" is the price of whatever its heading names. If someone has changed that heading, the node
may be as it was, and yet an edit to it would say something that its author never meant.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text, text_of
from barkup.document.sections import level_of
from barkup.patch.losses.writing import words_in
from barkup.patch.rebase.identity import TELLING_WORDS, naming_fields
from barkup.patch.stored_ids import stored_ids
from barkup.patch.tables import TABLE_SECTIONS, columns_of, table_rows

_ABOUT_PARENT = ("metadata", "meta", "info")
"""The members that hold a record's own names, as `metadata` does in Kubernetes."""
_MOST_COLUMNS = 1000
_WHOLE_SENTENCE = 6
_ALIKE = 0.75
"""How much of a heading must stay for a change to count as a correction."""


class Surroundings:
    """Compares the surroundings of nodes in two versions of a document."""

    def __init__(self, base: Document, current: Document) -> None:
        self._base, self._current = _Version(base), _Version(current)

    def difference(self, old_id: str, new_id: str) -> str | None:
        """Name the part of a node's surroundings that is no longer the same, if there is one."""
        base, current = self._base, self._current
        is_telling = base.is_telling(old_id)
        old, new = base.headings(old_id, not is_telling), current.headings(new_id, not is_telling)
        if old != new and not (is_telling and _only_corrected(old, new)):
            is_renamed = len(old) == len(new) and current.all_headings.isdisjoint({*old} - {*new})
            if not (is_renamed and base.speaks_for_itself(old_id)):
                return "heading"
        if base.headers(old_id, is_telling) != current.headers(new_id, is_telling):
            return "column or row"
        names = dict(current.names(new_id))
        if any(names.get(key, value) != value for key, value in base.names(old_id)):
            return "name"
        return None


def _only_corrected(old: list[str], new: list[str]) -> bool:
    """Tell whether headings differ only by small corrections. Another number is no correction."""

    def is_alike(ours: str, theirs: str) -> bool:
        numbers = [re.findall(r"\d+", each) for each in (ours, theirs)]
        return numbers[0] == numbers[1] and SequenceMatcher(None, ours, theirs).ratio() >= _ALIKE

    return len(old) == len(new) and all(map(is_alike, old, new))


class _Version:
    """One version of a document, which can say what surrounds each of its nodes."""

    def __init__(self, document: Document) -> None:
        self._document, self._format = document, document.format
        self._above: dict[str, dict[str, list[Node]]] = {}
        self._names: dict[str, list[tuple[str, object]]] = {}
        self._rows: dict[str, list[Node]] = {}

    def is_telling(self, node_id: str) -> bool:
        """Tell whether a node's stored id or its sentence says a good deal of what it is about."""
        block = self._block(node_id)
        is_sentence = own_text(block).strip() and len(words_in(text_of(block))) >= TELLING_WORDS
        return bool(is_sentence or stored_ids(block, self._format))

    def speaks_for_itself(self, node_id: str) -> bool:
        """Tell whether a node is in a long sentence with no figure, which needs no heading."""
        text = text_of(self._block(node_id))
        return len(words_in(text)) >= _WHOLE_SENTENCE and not re.search(r"\d", text)

    def _block(self, node_id: str) -> Node:
        lineage = self._document.lineage(node_id)
        blocks = (each for each in lineage if each.type not in self._format.inline_types)
        return next(blocks, self._document.root)

    @cached_property
    def all_headings(self) -> set[str]:
        return {_said(node) for node in self._document if level_of(node) is not None}

    def headings(self, node_id: str, with_title: bool) -> list[str]:
        """List the words of the headings that a node stands under, from the nearest outwards."""
        if not self._format.has_text:
            return []
        lineage = pairwise(self._document.lineage(node_id))
        found = [each for node, parent in lineage for each in self._headings_in(parent)[node.id]]
        if len(found) > 1 and not with_title and (level_of(found[-1]) or 0) <= 1:
            found.pop()
        return [_said(each) for each in found]

    def _headings_in(self, parent: Node) -> dict[str, list[Node]]:
        if parent.id not in self._above:
            above = self._above[parent.id] = {}
            open_headings: list[Node] = []
            for child in elements(parent):
                if heading := _heading_of(child):
                    level = level_of(heading) or 0
                    open_headings = [n for n in open_headings if (level_of(n) or 0) < level]
                above[child.id] = open_headings
                if heading:
                    open_headings = [heading, *open_headings]
        return self._above[parent.id]

    def headers(self, node_id: str, is_telling: bool) -> list[str]:
        """List the words of the header over a node's cell, and of the first cell in its row."""
        row_types, lineage = self._format.row_types, list(self._document.lineage(node_id))
        for at, (cell, row) in enumerate(pairwise(lineage)):
            if row.type not in row_types:
                continue
            table = next((n for n in lineage[at + 2 :] if n.type not in TABLE_SECTIONS), row)
            if table.id not in self._rows:
                self._rows[table.id] = table_rows(table, row_types)
            cells, top = _columns(row), (self._rows[table.id] or [row])[0]
            column = next(place for place, each in enumerate(cells) if each is cell)
            headers = [*_columns(top)[column : column + 1], cells[0]]
            # In a table that is only layout, the first cells are not headers.
            marked = (n for n in headers if not is_telling or re.search("(?i)^th$|header", n.type))
            return [_said(each) for each in marked if each is not cell]
        return []

    def names(self, node_id: str) -> Iterator[tuple[tuple[int, str], object]]:
        """Yield the naming fields of the records around a node, each with where it was found."""
        if self._format.has_marks or self._format.saves_ids:
            return
        for height, node in enumerate(self._document.lineage(node_id)):
            yield from (((height, key), value) for key, value in self._names_of(node))
            # In data, a container called "app" is still that of whichever service holds it.
            is_named = self._names_of(node) and not self._format.has_any_key
            if is_named or stored_ids(node, self._format):
                return

    def _names_of(self, node: Node) -> list[tuple[str, object]]:
        if node.id not in self._names:
            about = (each for each in elements(node) if (each.name or each.type) in _ABOUT_PARENT)
            inner = [(f"/{key}", value) for each in about for key, value in naming_fields(each)]
            self._names[node.id] = [*naming_fields(node), *inner]
        return self._names[node.id]


def _said(node: Node) -> str:
    return " ".join(words_in(text_of(node)))


def _heading_of(node: Node) -> Node | None:
    """Give the heading that a node is, or that it is a mere wrapper of."""
    if level_of(node) is not None:
        return node
    inside = elements(node)
    if inside and (len(inside) == 1 or node.type in ("header", "hgroup")) and level_of(inside[0]):
        return inside[0]
    return None


def _columns(row: Node) -> list[Node]:
    """List the cell in each column of a row. One that spans columns comes several times."""
    return [cell for cell in elements(row) for _ in range(min(columns_of(cell), _MOST_COLUMNS))]
