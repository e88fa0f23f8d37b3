"""Keeps a table's list of column widths in step with its columns, as they come, go and move."""

from collections.abc import Iterator, Sequence

from barkup.document.nodes import Node
from barkup.formats.marks import edited_nodes
from barkup.patch.draft import Draft


def edited_tables(draft: Draft) -> Iterator[Node]:
    """Give each table of the original whose rows have been edited."""
    rows = [node.id for node in edited_nodes(draft) if node.type in draft.format.row_types]
    for table_id in dict.fromkeys(map(draft.parent_id, rows)):
        if table_id and table_id in draft.original and table_id not in draft.verbatim:
            yield draft.subtree(table_id)


def moved_widths(
    table: Node, widths: Sequence[object], span_key: str, draft: Draft
) -> list[object]:
    """Give the width of each column that a table now has, or None for a new one."""

    def columns(row: Node) -> list[tuple[str, int]]:
        """List a row's columns, each as the id of its cell and its place within that cell."""
        spans = [(cell.id, cell.attribute(span_key)) for cell in row.children]
        return [
            (cell_id, place)
            for cell_id, span in spans
            for place in range(span if isinstance(span, int) and 0 < span <= len(widths) else 1)
        ]

    def rows(node: Node) -> list[Node]:
        return [row for row in node.children if row.type in draft.format.row_types]

    # A row that is short of cells, because one above spans it, does not tell where they stand.
    whole = [
        each
        for each in map(columns, rows(draft.original.node(table.id)))
        if len(each) == len(widths)
    ]
    known = {column: width for row in whole for column, width in zip(row, widths, strict=True)}
    news = [each for each in map(columns, rows(table)) if not known.keys().isdisjoint(each)]
    return [known.get(column) for column in max(news, key=len)] if news else list(widths)
