"""Documents from text and back, in whichever format the content shows."""

import re
from collections.abc import Iterator
from importlib import import_module

from barkup import limits
from barkup.errors import BarkupError
from barkup.formats.files import FilePath, read_bytes
from barkup.formats.json.tree import TREE_JSON, read_tree
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.model.document import Document, given_document
from barkup.model.format import Format
from barkup.model.issues import DocumentError, unreadable
from barkup.text.encoding import decode, opening
from barkup.text.wording import listing, quote, suggest

ENTRY_POINTS = "barkup.formats"
_BUILT_IN = {
    "markup": "barkup.formats.markup:MARKUP",
    "html": "barkup.formats.html:HTML",
    "xml": "barkup.formats.xml:XML",
    "prosemirror": "barkup.formats.prosemirror:PROSEMIRROR",
    "json": "barkup.formats.json.tree:TREE_JSON",
}
"""Each is imported only when a file may be in it."""


def load(
    path: FilePath, grammar: Grammar | None = None, *, format: str | Format | None = None
) -> Document:
    return loads(read_bytes(path), grammar, format=format)


def loads(
    content: str | bytes, grammar: Grammar | None = None, *, format: str | Format | None = None
) -> Document:
    """Read a document. One that breaks its grammar still loads; `check` says how."""
    grammar = given_grammar(grammar)
    if not isinstance(content, str | bytes | bytearray):
        raise BarkupError(f"A document is read from text or bytes; this is {quote(content)}.")
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else bytes(content)
    if len(data) > limits.DOCUMENT_BYTES:
        message = f"A document may be {limits.DOCUMENT_BYTES // 2**20} MB at most."
        raise unreadable("too-large", message)
    chosen = _sniffed(data, grammar) if format is None else format_named(format)
    if format is None and chosen is TREE_JSON:
        tree = _tree_or_kind(data, grammar)
        if isinstance(tree, Document):
            return tree
        chosen = _installed_for(data, grammar, tree)
    if isinstance(content, str):
        return chosen.read_text(content, grammar)
    return chosen.read(data, grammar)


def from_dict(tree: object, grammar: Grammar | None = None) -> Document:
    return read_tree(tree, given_grammar(grammar))


def dumps(document: Document) -> str:
    return given_document(document).format.write(document)


def dump_bytes(document: Document) -> bytes:
    """The file to save, in the encoding that it was read in."""
    return given_document(document).format.encode(document)


def format_named(name: str | Format) -> Format:
    if isinstance(name, Format):
        return name
    if not isinstance(name, str):
        raise BarkupError(f"A format is a name or an instance of Format; this is {quote(name)}.")
    key = name.lower()
    homes = _BUILT_IN if key in _BUILT_IN else _installed() | _BUILT_IN
    if key not in homes:
        raise BarkupError(f"There is no format {quote(name)}. {suggest(name, homes)}")
    return _imported(key, homes[key])


def _imported(name: str, home: str) -> Format:
    module, _, attribute = home.partition(":")
    try:
        format = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise BarkupError(f"The format {quote(name)} cannot be loaded: {error}.") from error
    if not isinstance(format, Format):
        raise BarkupError(f"The format {quote(name)} ({home}) is not an instance of Format.")
    return format


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINTS)
    return dict(sorted((each.name.lower(), f"{each.module}:{each.attr}") for each in found))


def _sniffed(data: bytes, grammar: Grammar) -> Format:
    required = grammar.format_name
    for format in map(format_named, [required] if required else _candidates(data)):
        if format.sniff(data, grammar):
            return format
    if required:
        raise unreadable("wrong-format", f"The grammar is for {required}, and this is not that.")
    from barkup.formats.foreign import file_kind

    return _installed_for(data, grammar, file_kind(data))


def _candidates(data: bytes) -> Iterator[str]:
    """The formats worth asking, in order."""
    start = opening(data)
    if re.match(r'\{(?!\\rtf|[%#]|\{[^"]*\}\})|\[\s*[\[\]{"]', start):
        # The zero bytes of UTF-16 would hide the words.
        if b"\0" in data[:4] or re.search(rb'"content"\s*:\s*\[|"doc"', data):
            yield "prosemirror"
        yield "json"
    else:
        yield from ("markup", "html", "xml")


def _tree_or_kind(data: bytes, grammar: Grammar) -> Document | str:
    """Tree JSON carries fields that it does not know, so another editor's JSON can pass for it."""
    try:
        document = TREE_JSON.read(data, grammar)
    except DocumentError as error:
        if error.issues[0].reason == "malformed-node" and (kind := _json_kind(data)):
            return kind
        raise
    ours = document.root.saved_id is not None or document.root.type in grammar.types
    return document if ours else _json_kind(data) or document


def _json_kind(data: bytes) -> str | None:
    from barkup.formats.foreign import json_kind

    return json_kind(decode(data))


def _installed_for(data: bytes, grammar: Grammar, kind: str) -> Format:
    installed = _installed()
    for name, home in installed.items():
        if (format := _imported(name, home)).sniff(data, grammar):
            return format
    known = listing(_BUILT_IN | installed, "and")
    raise unreadable(
        "unknown-format", f"This is {kind}. The formats that barkup edits are {known}."
    )
