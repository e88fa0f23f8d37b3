"""Documents from text and back, in whichever format the content shows."""

from collections.abc import Iterator
from importlib import import_module

from barkup.core import limits
from barkup.core.document import Document, given_grammar
from barkup.core.errors import BarkupError
from barkup.core.format import Format
from barkup.core.issues import unreadable
from barkup.core.rules import Rules
from barkup.core.wording import quote, suggest
from barkup.formats.files import FilePath, read_bytes

_BUILT_IN = {
    "markup": "barkup.formats.markup:MARKUP",
    "json": "barkup.core.treejson:TREE_JSON",
}
"""Tried in this order, and each imported only when its turn comes."""


def load(
    path: FilePath, grammar: Rules | None = None, *, format: str | Format | None = None
) -> Document:
    return loads(read_bytes(path), grammar, format=format)


def loads(
    content: str | bytes, grammar: Rules | None = None, *, format: str | Format | None = None
) -> Document:
    """Read a document. One that breaks its grammar still loads; `check` says how."""
    grammar = given_grammar(grammar)
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(data) > limits.DOCUMENT_BYTES:
        message = f"A document may be {limits.DOCUMENT_BYTES // 2**20} MB at most."
        raise unreadable("too-large", message)
    chosen = _sniffed(data, grammar) if format is None else format_named(format)
    return chosen.read(data, grammar)


def dumps(document: Document) -> str:
    return document.format.write(document)


def dump_bytes(document: Document) -> bytes:
    """The file to save, in the encoding that it was read in."""
    return document.format.encode(document)


def format_named(name: str | Format) -> Format:
    if isinstance(name, Format):
        return name
    if name.lower() not in _BUILT_IN:
        raise BarkupError(f"There is no format {quote(name)}. {suggest(name, _BUILT_IN)}")
    module, attribute = _BUILT_IN[name.lower()].split(":")
    format: Format = getattr(import_module(module), attribute)
    return format


def _formats() -> Iterator[Format]:
    return map(format_named, _BUILT_IN)


def _sniffed(data: bytes, grammar: Rules) -> Format:
    for format in _formats():
        if format.sniff(data, grammar):
            return format
    raise unreadable("unknown-format", "This is not a document in any format that barkup knows.")
