"""A row for each cell. It holds everything but the transcript and the right answer."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from barkup.errors import BarkupError
from barkup.study.report.cells import Cell
from barkup.study.report.tables.columns import BLANKS, FIELDS, READERS, amount, spelling_of
from barkup.study.report.tables.sheet import Sheet, guard
from barkup.text.wording import listing, plural, quote

FORMAT_VERSION = "1"
_VERSION_COLUMN = "barkup_format"
_REQUIRED = ("task", "model", "arm", "outcome")
_PLAIN_STATUSES = ("missing", "excluded", "abandoned", "superseded")
_MOST_NAMED = 10


def write_cells(cells: Iterable[Cell]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*FIELDS, _VERSION_COLUMN])
    for cell in cells:
        writer.writerow([*(_field(getattr(cell, f)) for f in FIELDS.values()), FORMAT_VERSION])
    # Half of a surrogate pair, which a model can send, could not be saved.
    return out.getvalue().encode(errors="backslashreplace").decode()


def _field(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, int | float):
        return str(value).lower()
    plain = dict(value) if isinstance(value, Mapping) else list(value)
    return json.dumps(plain, ensure_ascii=False) if plain else ""


def read_cells(data: bytes, name: str) -> list[Cell]:
    """Read a table made anywhere. `name` is what messages call it."""
    sheet = Sheet(data, name, _REQUIRED)
    places = _places(sheet)
    rows = {
        number: _cell(sheet, number, {column: row[place] for column, place in places.items()})
        for number, row in sheet
    }
    if not rows:
        raise BarkupError(f"{name} has a header but no rows.")
    for field in ("model", "arm", "task", "fault_class", "cluster"):
        rows = _one_spelling(rows, field)
    _refuse_duplicates(rows, name)
    return _with_task_facts(rows, sheet)


def _places(sheet: Sheet) -> dict[str, int]:
    names = [name.replace("-", "_") for name in sheet.header]
    known = [column for column in (*READERS, _VERSION_COLUMN) if column in names]
    for column in known:
        if names.count(column) > 1:
            raise BarkupError(f"{sheet.name} has more than one column {quote(column)}.")
    return {column: names.index(column) for column in known}


def _cell(sheet: Sheet, number: int, texts: dict[str, str]) -> Cell:
    if (version := texts.pop(_VERSION_COLUMN, "")) not in ("", FORMAT_VERSION):
        raise sheet.fault(number, f"Format {quote(version)} needs a newer barkup.")
    for column in _REQUIRED[:3]:
        if not texts[column]:
            raise sheet.fault(number, f"The {column} is blank.")
    stated, status = spelling_of(texts["outcome"]), spelling_of(texts.get("status", ""))
    if stated == status or (not status and stated in _PLAIN_STATUSES):
        texts.update(outcome="", status=stated)
    values = {}
    for column, text in texts.items():
        read = READERS[column]
        if not text or (read is not str and text.casefold() in BLANKS):
            continue
        if read is amount and sheet.separator == ";" and "." not in text:
            text = text.replace(",", ".")
        try:
            values[FIELDS[column]] = read(text)
        except ValueError as error:
            raise sheet.fault(number, f"The {column} {quote(text)} {error}") from None
    if "outcome" not in values:
        if values.get("status") == "scored":
            raise sheet.fault(number, "A scored cell needs an outcome.")
        if "status" not in values:
            values = {"status": "missing", "reason": "The row has no outcome.", **values}
    return Cell(**values)


def _key(cell: Cell) -> tuple[str, str, str, int]:
    return cell.task, cell.model, cell.arm, cell.draw


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _one_spelling(rows: dict[int, Cell], field: str) -> dict[int, Cell]:
    """Names that differ only in case are one name, unless the table uses them side by side."""
    names = dict.fromkeys(filter(None, (getattr(cell, field) for cell in rows.values())))
    first = {_folded(name): name for name in reversed(names)}
    if len(first) == len(names):
        return rows
    merged = {
        number: replace(cell, **{field: first[_folded(name)]})
        if (name := getattr(cell, field))
        else cell
        for number, cell in rows.items()
    }
    distinct = len({*map(_key, merged.values())}) == len({*map(_key, rows.values())})
    return merged if distinct else rows


def _refuse_duplicates(rows: Mapping[int, Cell], name: str) -> None:
    seen: dict[tuple[str, str, str, int], list[int]] = {}
    for number, cell in rows.items():
        if cell.status != "superseded":
            seen.setdefault(_key(cell), []).append(number)
    repeats = [(key, numbers) for key, numbers in seen.items() if len(numbers) > 1]
    if repeats:
        lines = [
            f"  rows {listing(map(str, numbers), 'and')}: "
            f"task {quote(task)}, model {quote(model)}, arm {quote(arm)}, draw {draw}"
            for (task, model, arm, draw), numbers in repeats[:_MOST_NAMED]
        ]
        if len(repeats) > _MOST_NAMED:
            lines.append(f"  and {len(repeats) - _MOST_NAMED:,} more")
        problem = (
            f"{name} has duplicate rows for {plural(len(repeats), 'cell')}. "
            'Remove them, or number repeated runs in a "draw" column.'
        )
        raise BarkupError("\n".join([problem, *lines]))


def _with_task_facts(rows: Mapping[int, Cell], sheet: Sheet) -> list[Cell]:
    """A class or a cluster that is written on one row of a task holds for its blank rows too."""
    classes: dict[str, str] = {}
    clusters: dict[str, str] = {}
    for number, cell in rows.items():
        if cell.status == "superseded":
            continue
        if cell.fault_class:
            classes.setdefault(cell.task, cell.fault_class)
        if cell.cluster and clusters.setdefault(cell.task, cell.cluster) != cell.cluster:
            raise sheet.fault(
                number,
                f"Task {quote(cell.task)} is in cluster {quote(cell.cluster)} here, "
                f"but in {quote(clusters[cell.task])} above.",
            )

    def filled(cell: Cell) -> Cell:
        facts = cell.fault_class or classes.get(cell.task), clusters.get(cell.task)
        if cell.status == "superseded" or facts == (cell.fault_class, cell.cluster):
            return cell
        return replace(cell, fault_class=facts[0], cluster=facts[1])

    return [filled(cell) for cell in rows.values()]
