"""The rows and columns of a table in any format, and the check that an edit keeps them in line."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, elements
from barkup.text.wording import plural, quote

TABLE_SECTIONS = ("tbody", "tfoot", "thead")
_NO_CELLS = ("script", "template")


def table_rows(table: Node, row_types: Collection[str]) -> list[Node]:
    """List a table's rows, including those in its head, body and foot."""
    parts = (elements(each) if each.type in TABLE_SECTIONS else [each] for each in elements(table))
    return [row for part in parts for row in part if row.type in row_types]


def columns_of(cell: Node) -> int:
    """Count the columns that a cell spans."""
    return _number(cell, "colspan", "colSpan", default=1)


def ragged_tables(outcome: Outcome) -> Iterator[Violation]:
    """Warn of a table whose rows the patch has left with different numbers of cells."""
    before, after, row_types = outcome.before, outcome.after, outcome.after.format.row_types
    tables: dict[str, Node] = {}
    for old, node in outcome.versions():
        if node is None or (old and node.type not in row_types and _same_tag(old, node)):
            continue
        # The node may be a row, or a cell whose span has changed.
        rows = (each for each in islice(after.lineage(node.id), 2) if each.type in row_types)
        for row in rows:
            above = islice(after.lineage(row.id), 1, None)
            table = next((each for each in above if each.type not in TABLE_SECTIONS), row)
            tables[table.id] = table
    for table in tables.values():
        widths, old = _widths(table, row_types), before.find(table.id)
        if len(widths) > 1 and not (old and len(_widths(old, row_types)) > 1):
            counts = f"{min(widths)} to {plural(max(widths), 'cell')}"
            message = f"The rows of the table {quote(table.id)} now have from {counts}."
            hint = "Give every row the same number of cells. To clear a cell, empty its text."
            yield Violation("warning", "ragged-table", message, table.id, None, hint)


def _same_tag(old: Node, new: Node) -> bool:
    return (old.type, old.attributes) == (new.type, new.attributes)


def _widths(table: Node, row_types: Collection[str]) -> set[int]:
    """Give the different widths of a table's rows. A cell that spans rows counts in each."""
    changes: Counter[int] = Counter()
    widths, width = set(), 0
    for place, row in enumerate(table_rows(table, row_types)):
        for cell in elements(row):
            if cell.type in _NO_CELLS:
                continue
            columns = columns_of(cell)
            height = _number(cell, "rowspan", "rowSpan", default=1) + _number(cell, "morerows")
            changes[place] += columns
            changes[place + height] -= columns
        width += changes[place]
        widths.add(width)
    return widths


def _number(cell: Node, *keys: str, default: int = 0) -> int:
    values = (str(cell.attributes[key]) for key in keys if key in cell.attributes)
    return next((int(each) for each in values if each.isdecimal() and len(each) < 7), 0) or default
