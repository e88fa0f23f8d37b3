"""JSON Lines, maybe gzipped: the container of both tasks and cases."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from barkup.errors import BarkupError
from barkup.text.encoding import decode
from barkup.text.jsontext import JsonError, parse_json, write_json
from barkup.text.values import kind_of
from barkup.text.wording import quote

T = TypeVar("T")
Row = dict[str, Any]

MOST_BYTES = 512 * 2**20
GZIP = b"\x1f\x8b"


def read_rows(data: bytes, name: str, read: Callable[[Row], T]) -> list[T]:
    """What `read` makes of each row. Any fault is reported with its line."""
    items: list[T] = []
    places: dict[str, int] = {}
    place = name
    try:
        for number, line in _lines(data):
            place = f"{name}, line {number}"
            row = _row(line)
            items.append(read(row))
            if (first := places.setdefault(str(row["id"]), number)) != number:
                raise BarkupError(f"The id {quote(row['id'])} is also on line {first}.")
    except BarkupError as error:
        raise BarkupError(f"{place}: {error}") from None
    if not items:
        raise BarkupError(f"{name} holds no tasks.")
    return items


def first_row(data: bytes) -> Row:
    """Empty if this is not JSON Lines."""
    try:
        return next((_row(line) for _, line in _lines(data)), {})
    except BarkupError:
        return {}


def write_rows(rows: Iterable[Row]) -> str:
    return "".join(write_json(row) + "\n" for row in rows)


def zipped(data: bytes) -> bytes:
    """The same bytes everywhere: no time in the header, and the system as "unknown"."""
    packed = gzip.compress(data, mtime=0)
    return packed[:9] + b"\xff" + packed[10:]


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    lines = io.StringIO(decode(_unzipped(data)), newline=None)
    cleaned = (line.lstrip("\ufeff").strip() for line in lines)
    return ((number, line) for number, line in enumerate(cleaned, 1) if line)


def _row(line: str) -> Row:
    try:
        row = parse_json(line)
    except JsonError as error:
        place = f" at column {error.column}" if error.column else ""
        raise BarkupError(f"{error.message}{place}. Each line must be one JSON object.") from None
    if not isinstance(row, dict):
        raise BarkupError(f"Each line must be one object, not {kind_of(row)}.")
    return row


def _unzipped(data: bytes) -> bytes:
    if not data.startswith(GZIP):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BarkupError(f"The gzip data is damaged: {error}.") from None
    if len(data) > MOST_BYTES:
        raise BarkupError(f"Unzipped, it is larger than the limit of {MOST_BYTES // 2**20} MB.")
    return data
