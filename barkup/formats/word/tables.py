"""Gives new tables, rows and cells their properties, and keeps a table's grid and merges sound."""

from collections.abc import Iterator, Sequence

from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import (
    CELL_PROPERTIES,
    among,
    descendants,
    value,
    valued,
    whole_number,
    without,
)
from barkup.formats.word.formatting import untracked
from barkup.formats.word.nodes import PARAGRAPHS, new_shell, parts_of, shell_of
from barkup.formats.word.reader import cell_attributes

_MOST_COLUMNS = 63
"""The most columns that Word allows in a table."""
_PAGE_WIDTH = 9360
"""The width between the usual margins of a page, in twentieths of a point."""
_BORDERS = "".join(
    f'<w:{side} w:val="single" w:sz="4" w:space="0" w:color="auto"/>'
    for side in ("top", "left", "bottom", "right", "insideH", "insideV")
)
_NEW_TABLE = (
    f'<w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{_BORDERS}</w:tblBorders></w:tblPr>'
    "<w:tblGrid/>"
)
_NOT_INHERITED = (
    *("w:tblHeader", "w:vMerge", "w:hMerge", "w:cellIns", "w:cellDel", "w:cellMerge"),
    *("w:tcPrChange", "w:trPrChange", "w:tblPrChange", "w:tblPrExChange", "w:tblGridChange"),
    *("w:bookmarkStart", "w:bookmarkEnd"),
)
_TAGS = {"table": "w:tbl", "tr": "w:tr", "td": "w:tc"}


def settle_table(edit: Edit, table_id: str, examples: dict[str, Node]) -> None:
    """Bring a table's sources up to date. `examples` gains a model for each new cell's words."""
    table = edit.draft.subtree(table_id)
    rows = list(parts_of(table, "tr"))
    _give_source(edit, table, _NEW_TABLE)
    for place, row in enumerate(rows):
        like_row = _like_row(rows, place) if row.source is None else row
        _give_source(edit, row, shell_of(like_row).properties)
        like_cells = [cell for cell in parts_of(like_row, "td") if cell.source]
        for column, cell in enumerate(parts_of(row, "td")):
            like = like_cells[min(column, len(like_cells) - 1)] if like_cells else cell
            _give_source(edit, cell, shell_of(like).properties)
            example = next((each for each in like.children if each.type in PARAGRAPHS), None)
            if cell.source is None and example and example.source:
                examples |= dict.fromkeys([each.id for each in cell.children], example)
    _settle_cells(edit, table_id)
    _settle_grid(edit, edit.draft.subtree(table_id))


def _like_row(rows: Sequence[Node], place: int) -> Node:
    """Choose the old row that a new one takes after: the nearest that is not the table's head."""
    old = [row for row in (*rows[:place][::-1], *rows[place:]) if row.source]
    head = next((row for row in rows if row.source), None)
    body = (row for row in old if row is not head and "<w:tblHeader" not in row.source.properties)
    return next(body, head or rows[place])


def _give_source(edit: Edit, node: Node, like: str) -> None:
    """Give a new table, row or cell the properties `like`. A copy keeps those of its original."""
    if node.source is None or node.id in edit.draft.copies:
        given = node.source.properties if node.source else like
        properties = without(untracked(given), *_NOT_INHERITED)
        edit.set_source(node.id, new_shell(_TAGS[node.type], properties=properties))


def _span(cell: Node) -> int:
    span = cell.attribute("colspan", 1)
    if type(span) is not int or not 1 <= span <= _MOST_COLUMNS:
        message = f'A cell\'s "colspan" is a whole number from 1 to {_MOST_COLUMNS}.'
        raise Refusal("bad-value", message, node_id=cell.id, attribute="colspan")
    return span


def _skipped(row: Node, side: str) -> int:
    """Count the columns that a row leaves empty, by `w:gridBefore` or by `w:gridAfter`."""
    return whole_number(value(among(shell_of(row).properties, "w:trPr"), side))


def _by_column(row: Node) -> Iterator[tuple[int, Node]]:
    column = _skipped(row, "w:gridBefore")
    for cell in parts_of(row, "td"):
        yield column, cell
        column += _span(cell)


def _width(table: Node) -> int:
    """Count the columns of a table's widest row."""

    def columns(row: Node) -> int:
        filled = sum(map(_span, parts_of(row, "td")))
        return _skipped(row, "w:gridBefore") + filled + _skipped(row, "w:gridAfter")

    return max(map(columns, parts_of(table, "tr")), default=0)


def _settle_cells(edit: Edit, table_id: str) -> None:
    """Write each cell's spans. A merge whose first row has gone starts at the next."""
    draft = edit.draft
    above: dict[int, Node] = {}
    for row in parts_of(draft.subtree(table_id), "tr"):
        cells = dict(_by_column(row))
        for column, cell in cells.items():
            old, upper = edit.original.find(cell.id), above.get(column)
            is_merged = cell.attribute("merged") == "above"
            was_merged = old is not None and old.attribute("merged") == "above"
            has_start = upper is not None and "<w:vMerge" in draft.node(upper.id).source.properties
            changes = {}
            if is_merged and not was_merged and upper is not None:
                changes["w:vMerge"] = "<w:vMerge/>"
                if not has_start:
                    _change_cell(edit, upper.id, {"w:vMerge": valued("w:vMerge", "restart")})
            elif (was_merged and not is_merged) or (is_merged and not has_start):
                changes["w:vMerge"] = valued("w:vMerge", "restart")
            if _span(cell) != cell_attributes(_cell_properties(cell)).get("colspan", 1):
                changes |= {"w:gridSpan": valued("w:gridSpan", _span(cell)), "w:tcW": ""}
            if changes or cell.id in draft.touched:
                _change_cell(edit, cell.id, changes)
        above = cells


def _cell_properties(cell: Node) -> str:
    return among(cell.source.properties, "w:tcPr")


def _change_cell(edit: Edit, cell_id: str, changes: dict[str, str]) -> None:
    cell = edit.draft.node(cell_id)
    own = _cell_properties(cell)
    new = CELL_PROPERTIES.with_children(own, changes) if changes else own
    source = cell.source._replace(properties=cell.source.properties.replace(own, new, 1))
    if source != cell.source or cell_attributes(new) != cell.attributes:
        edit.draft.update(cell._replace(source=source).with_attributes(cell_attributes(new)))


def _settle_grid(edit: Edit, table: Node) -> None:
    """Share the table's width evenly among its columns, if their number has changed."""
    old, width = edit.original.find(table.id), _width(table)
    if width > _MOST_COLUMNS:
        message = f"A table in Word has {_MOST_COLUMNS} columns at most."
        raise Refusal("too-many-children", message, node_id=table.id)
    properties = table.source.properties
    grid = next((each for _, each in descendants(properties, "w:tblGrid")), None)
    if grid is None or (old and _width(old) == width):
        return
    columns = [each for _, each in descendants(without(grid.inner, "w:tblGridChange"), "w:gridCol")]
    if len(columns) != width:
        each_width = (sum(whole_number(n.get("w:w")) for n in columns) or _PAGE_WIDTH) // width
        changes = "".join([each.xml for _, each in descendants(grid.inner, "w:tblGridChange")])
        new_grid = grid.holding(f'<w:gridCol w:w="{each_width}"/>' * width + changes)
        properties = properties.replace(grid.xml, new_grid)
        edit.set_source(table.id, table.source._replace(properties=properties))
        for row in parts_of(table, "tr"):
            for cell in parts_of(row, "td"):
                size = f'<w:tcW w:w="{each_width * _span(cell)}" w:type="dxa"/>'
                _change_cell(edit, cell.id, {"w:tcW": size})
