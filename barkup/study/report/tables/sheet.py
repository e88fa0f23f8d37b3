"""CSV as spreadsheets save it: with any common separator, and with titles above the header."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

from barkup.errors import BarkupError
from barkup.text.encoding import decode
from barkup.text.wording import listing, quote

_NOT_TEXT = {b"PK\x03\x04": "a workbook", b"\xd0\xcf\x11\xe0": "a workbook", b"\x1f\x8b": "gzipped"}
_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)', re.IGNORECASE)
_MOST_ROWS_ABOVE = 50
_LONGEST_FIELD = 2**31 - 1
_NEEDS_GUARD = re.compile(r"\A'*[-=+@\s\uff0b\uff0d\uff1d\uff20]|\s\Z")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def words(text: str) -> str:
    """Give `Valid But Wrong`, `valid_but_wrong` and `validButWrong` one spelling."""
    return "-".join(filter(None, _WORD_BREAK.split(text))).casefold()


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or a reader would trim."""
    return f"'{text}" if _NEEDS_GUARD.search(text) else text


def _unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _NEEDS_GUARD.search(text[1:]) else text.strip()


class Sheet:
    """The rows of a CSV file under its header, the first row with every `required` column."""

    def __init__(self, data: bytes, name: str, required: Collection[str]) -> None:
        self.name = name
        self._text = _decode(data, name)
        csv.field_size_limit(_LONGEST_FIELD)
        self.separator, self._header_row, self.header = self._find_header(required)

    def fault(self, row: int, message: str) -> BarkupError:
        return BarkupError(f"{self.name}, row {row}: {message}")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Yield every row that is not blank, after the number that a spreadsheet shows for it."""
        number, width = self._header_row, len(self.header)
        try:
            for raw in islice(self._rows(self.separator, strict=True), number, None):
                number += 1
                row = [_unguard(field) for field in raw]
                if any(row[width:]):
                    raise self.fault(number, f"There are more fields than the {width} columns.")
                if any(row) and not self._repeats_header(row):
                    yield number, row + [""] * (width - len(row))
        except csv.Error as error:
            raise self.fault(number + 1, f"A quotation mark is out of place ({error}).") from None

    def _repeats_header(self, row: list[str]) -> bool:
        """Whether a row is the header again, as in files that were joined end to end."""
        return all(words(text) == name for text, name in zip(row, self.header, strict=False))

    def _rows(self, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(self._text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def _find_header(self, required: Collection[str]) -> tuple[str, int, list[str]]:
        """Return the separator, the number of the header's row, and the names of its columns."""
        declared = _DECLARED.match(self._text)
        extra = declared[1] if declared and declared[1] not in ' "\r' else ""
        closest: list[str] = []
        for separator in extra + _SEPARATORS:
            for number, row in enumerate(islice(self._rows(separator), _MOST_ROWS_ABOVE), 1):
                header = [words(field) for field in row]
                if all(column in header for column in required):
                    return separator, number, header
                closest = max(closest, header, key=lambda names: len({*names} & {*required}))
        absent = [quote(column) for column in required if column not in closest]
        found = f" It has {listing(map(quote, closest), 'and')}." if closest else ""
        raise BarkupError(
            f"{self.name} has no column {listing(absent)}.{found} "
            f"A table of cells needs a header with {listing(required, 'and')}."
        )


def _decode(data: bytes, name: str) -> str:
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise BarkupError(f"{name} is {kind}. Save it as plain CSV.")
    try:
        return decode(data)
    except BarkupError as error:
        raise BarkupError(f"{name}: {error}") from None
