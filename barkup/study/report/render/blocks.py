"""The parts of a report's outline. Their text is raw: each rendering escapes it in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from barkup.study.report.cells import Cell
from barkup.text.wording import clip, printable

_MOST_COLUMNS = 24
_LONGEST_ENTRY = 2_000


@dataclass(frozen=True)
class Limits:
    """How much one rendering lists."""

    rows: int
    """The most rows in one table."""
    tables: int
    """The most tables in one section."""
    grid_cells: int
    """The most cells that the tables of single tasks list."""
    fold_successes: bool = False
    """Whether the grid only counts the tasks on which every cell succeeded."""


@dataclass(frozen=True)
class Link:
    """Text that stands for a cell, which a page can open."""

    text: str
    cell: Cell


TableEntry = str | Sequence[Link]


@dataclass(frozen=True)
class Paragraph:
    """Running text, in one of a few styles."""

    text: str
    tone: str = "plain"
    """The paragraph's style: `plain`, `lead`, `note`, `warning`, `described` or a verdict."""


@dataclass(frozen=True)
class Table:
    """Rows of text or links under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[TableEntry]]
    caption: str = ""
    ruled: bool = True
    """Whether a terminal spends a line on underlining the header."""


Block = Paragraph | Table


@dataclass(frozen=True)
class ReportSection:
    """A titled part of a report."""

    title: str
    blocks: Sequence[Block]


def note(text: str) -> Paragraph:
    return Paragraph(text, "note")


def capped(shown: int, total: int, things: str) -> Iterator[Paragraph]:
    """Yield a note if only some of the `things` are shown."""
    if shown < total:
        yield note(f"Capped at {shown:,} of {total:,} {things}. The JSON report has them all.")


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[TableEntry]],
    most: int,
    caption: str = "",
    total: int = 0,
) -> Iterator[Block]:
    """Yield a table of at most `most` rows, without its empty columns. No rows give no table.

    A caller who gives the `total` number of rows is spared making those that are not shown.
    """
    remaining = iter(rows)
    shown = list(islice(remaining, most))
    if not shown:
        return
    filled = [index for index in range(len(header)) if any(row[index] for row in shown)]
    kept = filled[:_MOST_COLUMNS]
    yield Table([header[i] for i in kept], [[row[i] for i in kept] for row in shown], caption)
    yield from capped(len(shown), total or len(shown) + sum(1 for _ in remaining), "rows")
    yield from capped(len(kept), len(filled), "columns")


def one_line(entry: TableEntry) -> str:
    """A table's entry as text that cannot start a line of its own or steer a terminal."""
    text = entry if isinstance(entry, str) else " ".join(link.text for link in entry)
    return printable(clip(text, _LONGEST_ENTRY)).replace("\n", " ").replace("\t", " ")
