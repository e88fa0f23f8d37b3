"""How tasks and cases are stored: rows of JSON Lines, maybe gzipped, with documents inside."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes, loads
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import decode, detect_encoding
from barkup.text.jsontext import JsonError, parse_json, write_json
from barkup.text.values import kind_of
from barkup.text.wording import quote

T = TypeVar("T")
Row = dict[str, Any]

MOST_BYTES = 512 * 2**20
GZIP = b"\x1f\x8b"


def read_rows(data: bytes, name: str, read: Callable[[Row], T]) -> list[T]:
    """Turn each row into an item with `read`. A fault is reported with its line number."""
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
    """Read the first row, which is empty if the data is not JSON Lines."""
    try:
        return next((_row(line) for _, line in _lines(data)), {})
    except BarkupError:
        return {}


def write_rows(rows: Iterable[Row]) -> str:
    return "".join(write_json(row) + "\n" for row in rows)


def zipped(data: bytes) -> bytes:
    """Gzip data to the same bytes on every machine, with no time or system in the header."""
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


def is_tree(document: Document) -> bool:
    """Whether the document is tree JSON, as opposed to markup, data or an editor's JSON."""
    return document.format.name == "json"


def is_bare_tree(document: Document) -> bool:
    """Whether the document was made from plain dicts, and so has no file to keep."""
    return is_tree(document) and document.note is None


def stored(document: Document, *, as_file: bool = False) -> dict[str, object]:
    """Store a document as a tree, or as its file if it has text or `as_file` is set.

    A file is kept byte for byte, since the handles of its nodes depend on all of it.
    """
    if not (as_file or document.format.has_text):
        return document.to_tree()
    data = dump_bytes(document)
    try:
        encoding = detect_encoding(data).codec
        text = data.decode(encoding)
    except UnicodeDecodeError:
        encoding, text = "latin-1", data.decode("latin-1")
    return {"format": document.format.name, "encoding": encoding, "text": text}


def restored(value: object, grammar: Grammar | None, *, as_file: bool) -> Document:
    """Load a document that `stored` wrote: a file if `as_file`, and otherwise a tree."""
    if not as_file:
        return Document.from_dict(value, grammar)
    fields = {"encoding": "utf-8", **value} if isinstance(value, dict) else {}
    if not all(isinstance(fields.get(key), str) for key in ("format", "encoding", "text")):
        raise BarkupError('It must be an object with the strings "format" and "text".')
    try:
        data = fields["text"].encode(fields["encoding"])
    except (LookupError, ValueError) as error:
        raise BarkupError(f"Its text cannot be encoded: {error}.") from None
    return loads(data, grammar, format=fields["format"])


def reloaded(document: Document, *, as_file: bool) -> tuple[Document, dict[str, str]]:
    """Store and load a document, and return it with a map of the handles that changed."""
    if all(node.id == node.saved_id for node in document):
        return document, {}
    again = restored(stored(document, as_file=as_file), document.grammar, as_file=as_file)
    pairs = zip(document, again, strict=True)
    return again, {old.id: new.id for old, new in pairs if old.id != new.id}
