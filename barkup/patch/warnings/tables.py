"""Tables whose rows a patch has left of different lengths."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, elements
from barkup.text.wording import plural, quote

_SECTIONS = ("tbody", "tfoot", "thead")
_NO_CELLS = ("script", "template")


def ragged_tables(outcome: Outcome) -> Iterator[Violation]:
    before, after, row_types = outcome.before, outcome.after, outcome.after.format.row_types
    tables: dict[str, Node] = {}
    for _, node in outcome.versions():
        # A row, or a cell whose span may have changed.
        rows = (n for n in islice(after.lineage(node.id), 2) if n.type in row_types) if node else ()
        for row in rows:
            above = islice(after.lineage(row.id), 1, None)
            table = next((each for each in above if each.type not in _SECTIONS), row)
            tables[table.id] = table
    for table in tables.values():
        widths, old = _widths(table, row_types), before.find(table.id)
        if len(widths) > 1 and not (old and len(_widths(old, row_types)) > 1):
            counts = f"{min(widths)} to {plural(max(widths), 'cell')}"
            message = f"The rows of the table {quote(table.id)} now have from {counts}."
            hint = "Give every row the same number of cells."
            yield Violation("warning", "ragged-table", message, table.id, None, hint)


def _widths(table: Node, row_types: Collection[str]) -> set[int]:
    """A cell that spans rows counts in each of them."""
    parts = (elements(each) if each.type in _SECTIONS else [each] for each in elements(table))
    rows = [row for part in parts for row in part if row.type in row_types]
    changes: Counter[int] = Counter()
    widths, width = set(), 0
    for place, row in enumerate(rows):
        for cell in elements(row):
            columns = _number(cell, "colspan", "colSpan", default=1) * (cell.type not in _NO_CELLS)
            height = _number(cell, "rowspan", "rowSpan", default=1) + _number(cell, "morerows")
            changes[place] += columns
            changes[place + height] -= columns
        width += changes[place]
        widths.add(width)
    return widths


def _number(cell: Node, *keys: str, default: int = 0) -> int:
    values = (str(cell.attributes[key]) for key in keys if key in cell.attributes)
    return next((int(each) for each in values if each.isdecimal() and len(each) < 7), 0) or default
