"""Cells as the rows of a CSV file, which hold everything but transcripts and right answers.

Every column has a reader, which takes a field's text and returns its value. A reader's ValueError
holds the end of a sentence that begins with the column's name and the text.
"""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, get_args
from unicodedata import normalize

from barkup.errors import BarkupError
from barkup.study.report.cells import (
    FAILURES,
    LARGEST_NUMBER,
    SUCCESSES,
    Cell,
    CheckStatus,
    Observation,
    Status,
    is_number,
)
from barkup.study.report.tables.sheet import Sheet, guard, words
from barkup.text.wording import listing, plural, quote, suggest

_STATUSES = get_args(Status)
_YES = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero")
_NO = ("false", "no", "n", "0", "falsch", "faux", "falso")
_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014"})
_OUTCOMES = {
    **{outcome: outcome for outcome in sorted(SUCCESSES | FAILURES)},
    **dict.fromkeys((*_YES, "pass", "success", "succeeded", "ok", "correct"), "passed"),
    **dict.fromkeys((*_NO, "fail", "failure", "incorrect", "not-recovered"), "failed"),
    "c": "passed",  # Inspect writes C, I and N for correct, incorrect and no answer.
    "i": "failed",
    "timeout": "timed-out",
    "crash": "crashed",
}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*")


@lru_cache(maxsize=256)
def _spelling_of(text: str) -> str:
    """Give a field one spelling.

    Words lose their case and punctuation, but -1 does not become 1.
    """
    if re.fullmatch(r"[01][.,]0+", text):
        return text[0]
    return words(text) if re.fullmatch(r"[^\W\d_][\w\s,\u2010-\u2015-]*", text) else text


def _outcome(text: str) -> str:
    spelling = _spelling_of(text)
    if spelling in _OUTCOMES:
        return _OUTCOMES[spelling]
    if spelling == "p":
        raise ValueError('may be Inspect\'s partial credit. Write "C" or "I" in its place.')
    if spelling == "invalid":
        raise ValueError(
            'is ambiguous. Write "still-invalid" for a rejected patch, or put "invalid" in a '
            '"status" column for a cell that must not be scored.'
        )
    raise ValueError(f"is unknown. {suggest(text, sorted(SUCCESSES | FAILURES))}")


def _status(text: str) -> str:
    if _spelling_of(text) not in _STATUSES:
        raise ValueError(f"is unknown. {suggest(text, _STATUSES)}")
    return _spelling_of(text)


def _flag(text: str) -> bool:
    if _spelling_of(text) not in _YES + _NO:
        raise ValueError("must be true or false.")
    return _spelling_of(text) in _YES


def _amount(text: str) -> float:
    """Read a number from zero up, with any currency sign, digit grouping or decimal comma."""
    bare = text.strip("$€£ \xa0")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", bare):
        raise ValueError("is ambiguous. Write it with a decimal point and no thousands separator.")
    if (grouped := _GROUPED.match(bare)) and re.fullmatch(r"[.,]\d+", bare[grouped.end() :]):
        bare = bare.replace(grouped[1], "")
    try:
        value = float(bare.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < LARGEST_NUMBER:
        raise ValueError("must be a number, zero or more.")
    return value


def _count(text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 15:
        return int(text)
    if _GROUPED.fullmatch(text):
        if re.fullmatch(r"\d+\.000", text):
            raise ValueError("is ambiguous. Write it without a point.")
        text = re.sub(r"\D", "", text)
    if not (value := _amount(text)).is_integer():
        raise ValueError("must be a whole number.")
    return int(value)


def _size(text: str) -> int | str:
    """Read a length in characters, or a word that names a size, such as "large"."""
    return text if any(map(str.isalpha, text)) else _count(text)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _texts(text: str) -> Sequence[str]:
    """Read a JSON list of strings. Any other text is a list of one item."""
    items = _json(text)
    listed = isinstance(items, list) and all(isinstance(item, str) for item in items)
    return tuple(items) if listed else (text,)


def _checks(statuses: Sequence[str], text: str) -> Mapping[str, str]:
    checks = _json(text)
    if not isinstance(checks, dict) or any(status not in statuses for status in checks.values()):
        raise ValueError(f"must be a JSON object whose values are {listing(map(quote, statuses))}.")
    return checks


def _numbers(text: str) -> Mapping[str, float]:
    numbers = _json(text)
    if not isinstance(numbers, dict) or not all(map(is_number, numbers.values())):
        raise ValueError("must be a JSON object whose values are numbers.")
    return numbers


_READERS: dict[str, Callable[[str], Any]] = {
    "task": str,
    "class": str,
    "model": str,
    "arm": str,
    "draw": _count,
    "outcome": _outcome,
    "status": _status,
    "reason": str,
    "cluster": str,
    "null_task": _flag,
    "first_outcome": _outcome,
    "rounds": _count,
    "order": _count,
    "cut_off": _flag,
    "characters": _count,
    "retry_characters": _count,
    "input_tokens": _count,
    "output_tokens": _count,
    "cost": _amount,
    "seconds": _amount,
    "checks": partial(_checks, get_args(CheckStatus)),
    "citations": _texts,
    "differences": _texts,
    "collateral": _count,
    "conduct": partial(_checks, get_args(Observation)),
    "critical_failures": _count,
    "request": str,
    "kind": str,
    "format": str,
    "size": _size,
    "seeded": _flag,
    "numbers": _numbers,
}
_FIELDS = {column: column for column in _READERS} | {"class": "fault_class"}


FORMAT_VERSION = "1"
_VERSION_COLUMN = "barkup_format"
_NEVER_BLANK = ("task", "model", "arm")
_REQUIRED = (*_NEVER_BLANK, "outcome")
_PLAIN_STATUSES = ("missing", "excluded", "abandoned", "superseded")
_TASK_FACTS = ("fault_class", "cluster", "request", "kind", "format", "size")
_MOST_NAMED = 10


def write_cells(cells: Iterable[Cell]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*_FIELDS, _VERSION_COLUMN])
    for cell in cells:
        writer.writerow([*(_field(getattr(cell, f)) for f in _FIELDS.values()), FORMAT_VERSION])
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
    """Read the cells of a CSV file from any program. `name` is what error messages call it."""
    sheet = Sheet(data, name, _REQUIRED)
    places = _places(sheet)
    rows = {
        number: _cell(sheet, number, {column: row[place] for column, place in places.items()})
        for number, row in sheet
    }
    if not rows:
        raise BarkupError(f"{name} has a header but no rows.")
    for field in ("model", "arm", "task", "fault_class", "cluster", "kind", "format"):
        rows = _one_spelling(rows, field)
    _refuse_duplicates(rows, name)
    return _with_task_facts(rows, sheet)


def _places(sheet: Sheet) -> dict[str, int]:
    """The index of each known column in the sheet."""
    names = [name.replace("-", "_") for name in sheet.header]
    known = [column for column in (*_READERS, _VERSION_COLUMN) if column in names]
    for column in known:
        if names.count(column) > 1:
            raise BarkupError(f"{sheet.name} has more than one column {quote(column)}.")
    return {column: names.index(column) for column in known}


def _cell(sheet: Sheet, number: int, texts: dict[str, str]) -> Cell:
    if (version := texts.pop(_VERSION_COLUMN, "")) not in ("", FORMAT_VERSION):
        raise sheet.fault(number, f"Format {quote(version)} needs a newer barkup.")
    for column in _NEVER_BLANK:
        if not texts[column]:
            raise sheet.fault(number, f"The {column} is blank.")
    stated, status = _spelling_of(texts["outcome"]), _spelling_of(texts.get("status", ""))
    if stated == status or (not status and stated in _PLAIN_STATUSES):
        texts.update(outcome="", status=stated)
    values = {}
    for column, text in texts.items():
        read = _READERS[column]
        if not text or (read is not str and text.casefold() in _BLANKS):
            continue
        if read is _amount and sheet.separator == ";" and "." not in text:
            text = text.replace(",", ".")
        try:
            values[_FIELDS[column]] = read(text)
        except ValueError as error:
            raise sheet.fault(number, f"The {column} {quote(text)} {error}") from None
    if "outcome" not in values:
        if values.get("status") == "scored":
            raise sheet.fault(number, "A scored cell needs an outcome.")
        if "status" not in values:
            values = {"status": "missing", "reason": "The row has no outcome.", **values}
    return Cell(**values)


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _one_spelling(rows: dict[int, Cell], field: str) -> dict[int, Cell]:
    """Merge a field's names that differ only in case, unless that would make duplicate rows."""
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
    distinct = len({c.key for c in merged.values()}) == len({c.key for c in rows.values()})
    return merged if distinct else rows


def _refuse_duplicates(rows: Mapping[int, Cell], name: str) -> None:
    seen: dict[tuple[str, str, str, int], list[int]] = {}
    for number, cell in rows.items():
        if cell.status != "superseded":
            seen.setdefault(cell.key, []).append(number)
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
    """Copy a fact that is written on one row of a task, such as its class, to its blank rows."""
    facts: dict[str, dict[str, Any]] = {}
    for number, cell in rows.items():
        if cell.status == "superseded":
            continue
        known = facts.setdefault(cell.task, {})
        for name in _TASK_FACTS:
            if value := getattr(cell, name):
                known.setdefault(name, value)
        if cell.cluster and cell.cluster != known["cluster"]:
            raise sheet.fault(
                number,
                f"Task {quote(cell.task)} is in cluster {quote(cell.cluster)} here, "
                f"but in {quote(known['cluster'])} above.",
            )

    def filled(cell: Cell) -> Cell:
        if cell.status == "superseded":
            return cell
        blank = {name: fact for name, fact in facts[cell.task].items() if not getattr(cell, name)}
        return replace(cell, **blank) if blank else cell

    return [filled(cell) for cell in rows.values()]
