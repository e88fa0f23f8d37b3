"""Spells the pipes and padding of table rows, and the line of dashes under the header."""

import re
from collections.abc import Container, Sequence

from barkup.document.nodes import Node
from barkup.formats.markdown.source import NEWLINE, respelled, spelling, written

_CLOSE = re.compile(r"([^\r\n]*)(?:((?:\r\n?|\n)[ \t>]*)(\|?)(.*?)(\|[ \t]*)?)?")
"""A header's `close`: its row's end, a new line, and the dashes between their outer pipes."""
_NO_ROW = re.compile(r"\Z|(?:[-+*]|#{1,6}|[0-9]{1,9}[.)])(?:\s|\Z)|>|<!--|~~~")
"""What a row cannot start with, unless a pipe comes first."""
_COLONS = {None: ("", ""), "left": (":", ""), "center": (":", ":"), "right": ("", ":")}


def with_cell_types(row: Node, is_header: bool, old: Node | None) -> Node:
    """Make a row's cells `th` if it is the header, and otherwise `td`.

    A column's alignment is stored in the header, so a new header takes it from the `old` table.
    """
    wrong = "td" if is_header else "th"
    if all(cell.type != wrong for cell in row.children):
        return row
    heads = old.children[0].children if old and old.type == "table" else ()
    promoted = is_header and len(heads) == len(row.children) and heads[0].id != row.id
    cells = list(row.children)
    for place, cell in enumerate(cells):
        if cell.type == wrong:
            kept = {key: value for key, value in cell.attributes.items() if key != "align"}
            cell = cell._replace(type="th" if is_header else "td")
            cells[place] = cell.with_attributes(
                kept | (heads[place].attributes if promoted else {})
            )
    return row.with_children(tuple(cells))


class TableWriter:
    """Spells the rows of one table, so that new rows and cells look like those that it has."""

    def __init__(self, table: Node, old: Node | None, new_line: str) -> None:
        self._table, self._new_line = table, new_line
        self._old = old if old and old.type == "table" else table
        self._model = model = self._old.children[0]
        found = _CLOSE.fullmatch(spelling(model).close)
        self._end, self._break, self._start, dashes, self._last = (
            found.groups("") if found else [""] * 5
        )
        self._dashes = dashes.split("|") if self._break else []
        is_tight = bool(self._dashes) and not any(
            spelling(cell).open or spelling(cell).close for cell in model.children
        )
        self._padding = "" if is_tight else " "
        lines = [[_width(cell) for cell in row.children] for row in self._old.children[:3]]
        self._is_aligned = all(line == [*map(len, self._dashes)] for line in lines)
        self._dash_padding = " " if not self._dashes or " " in dashes else ""
        self._widths: dict[int, int] = {}

    def row(self, row: Node, emptied: Container[str]) -> Node:
        """Spell a row. `emptied` has the ids of the cells that had no words before the patch."""
        cells = [self._cell(cell, at, cell.id in emptied) for at, cell in enumerate(row.children)]
        old = spelling(row)
        start, end = old.open, NEWLINE.split(old.close)[0]
        if (
            not any(cell.source and spelling(cell).lead for cell in row.children)
            and not start + end
        ):
            has_model = bool(self._dashes)
            start, end = (spelling(self._model).open, self._end[:1]) if has_model else ("|", "|")
        if not start and (_NO_ROW.match(written(cells[0].children)) or len(cells) == 1):
            start, cells[0] = "|", respelled(cells[0], open=" ")
        if "|" not in end and (not cells[-1].children or len(cells) == 1):
            end, cells[-1] = "|", respelled(cells[-1], close=" ")
        for place, cell in enumerate(row.children[:-1]):
            if "|" not in old.close[:1] and cell.source and row.children[place + 1].source is None:
                # The cell may have ended a row with no last pipe, and so lack its padding.
                padding = spelling(cell).close or self._padding
                cells[place] = respelled(cells[place], close=padding)
        if not start:
            cells[0] = respelled(cells[0], open="")
        if row.id == self._table.children[0].id:
            end += self._rule(cells)
        return respelled(row, open=start, close=end).with_children(tuple(cells))

    def _cell(self, cell: Node, column: int, was_empty: bool) -> Node:
        text, lead = written(cell.children), "|" if column else ""
        if cell.source and spelling(cell).lead != lead:
            # The cell was at the edge of its row, where a table without outer pipes has no padding.
            cell = respelled(cell, open=spelling(cell).open or self._padding)
        if cell.source is None or (was_empty and text):
            space = self._padding
            width = self._column_width(column) if self._is_aligned else 0
            is_last = column + 1 == len(self._table.children[0].children)
            is_bare = is_last and self._dashes and "|" not in self._end
            end = "" if is_bare else space.ljust(width - len(space + text))
            cell = respelled(cell, open=space, close=end)
        if text.endswith("\\") and not spelling(cell).close:
            cell = respelled(cell, close=" ")
        return respelled(cell, lead=lead)

    def _old_dashes(self, column: int) -> str | None:
        """Give the dashes that stood under a column before the patch, or None for a new column."""
        old, new = ([c.id for c in t.children[0].children] for t in (self._old, self._table))
        if column < len(new) and new[column] in old:
            column = old.index(new[column])
        elif len(old) != len(new) or set(old) & set(new):
            return None
        return self._dashes[column] if column < len(self._dashes) == len(old) else None

    def _column_width(self, column: int) -> int:
        if dashes := self._old_dashes(column):
            return len(dashes)
        if column not in self._widths:
            cells = (
                cell for row in self._table.children for cell in row.children[column : column + 1]
            )
            self._widths[column] = max(
                3 + 2 * len(self._dash_padding),
                *(len(written(cell.children)) + 2 for cell in cells),
            )
        return self._widths[column]

    def _rule(self, heads: Sequence[Node]) -> str:
        """Write the line of dashes under the header, with the line end before it."""
        dashes = [self._column_rule(cell, column) for column, cell in enumerate(heads)]
        own = _CLOSE.fullmatch(spelling(self._table.children[0]).close)
        new_line = (own and own[2]) or self._new_line
        if not self._dashes or (len(dashes) == 1 and len(self._dashes) != 1):
            return f"{new_line}|{'|'.join(dashes)}|"
        line = self._start + "|".join(dashes) + self._last
        return new_line + (line if dashes == self._dashes else line.strip())

    def _column_rule(self, head: Node, column: int) -> str:
        """Write one column's dashes, with the colons that give its alignment."""
        left, right = _COLONS[head.attributes.get("align")]
        old = self._old_dashes(column)
        core = (old or "").strip()
        if old and (core.startswith(":"), core.endswith(":")) == (bool(left), bool(right)):
            return old
        space = self._dash_padding
        width = self._column_width(column) - 2 * len(space) if self._is_aligned else len(core)
        return space + left + "-" * (max(width, 3) - len(left + right)) + right + space


def _width(cell: Node) -> int:
    return len(written([cell])) - len(spelling(cell).lead)
