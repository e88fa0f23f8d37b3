"""Loads and saves documents, in whichever format the content and the file's name show."""

from barkup import limits
from barkup.document.document import Document, given_document
from barkup.document.format import Format
from barkup.document.issues import unreadable
from barkup.errors import BarkupError
from barkup.formats.detection import Unread, extension_of, is_plain_tree
from barkup.formats.files import FilePath, read_bytes
from barkup.formats.json.files import JsonFile
from barkup.formats.json.tree import read_tree
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.text.jsontext import write_json
from barkup.text.values import BadValue, copy_value
from barkup.text.wording import quote


def load(
    path: FilePath, grammar: Grammar | None = None, *, format: str | Format | None = None
) -> Document:
    """Read a document from a file. One that breaks its grammar still loads; `check` says how."""
    return read_named(read_bytes(path), path, grammar, format)


def loads(
    content: str | bytes, grammar: Grammar | None = None, *, format: str | Format | None = None
) -> Document:
    """Read a document. One that breaks its grammar still loads; `check` says how."""
    return read_named(content, "", grammar, format)


def read_named(
    content: str | bytes, path: FilePath, grammar: Grammar | None, format: str | Format | None
) -> Document:
    """Read a document from content that came from `path`, whose extension may decide its format."""
    grammar = given_grammar(grammar)
    if not isinstance(content, str | bytes | bytearray):
        raise BarkupError(f"A document is read from text or bytes; this is {quote(content)}.")
    text = content if isinstance(content, str) else None
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else bytes(content)
    if len(data) > limits.DOCUMENT_BYTES:
        message = f"A document may be {limits.DOCUMENT_BYTES // 2**20} MB at most."
        raise unreadable("too-large", message)
    document = _read(Unread(data, text, extension_of(path), grammar), format)
    document.most_bytes = len(data)
    return document


def _read(file: Unread, format: str | Format | None) -> Document:
    if isinstance(format, str) and format.lower() == "json":
        return file.read_json()
    if format is not None:
        return file.read_as(format)
    document = file.read()
    document.extension = file.extension
    return document


def from_dict(tree: object, grammar: Grammar | None = None) -> Document:
    """Read a document from JSON data that is already parsed."""
    grammar = given_grammar(grammar)
    if is_plain_tree(tree, grammar):
        return read_tree(tree, grammar)
    try:
        # Each level of nodes is two levels of JSON, so this starts the count low to allow for both.
        text = write_json(copy_value(tree, depth=-limits.DEPTH - 2), 2)
    except BadValue as error:
        raise unreadable("malformed-node", f"The document {error}.") from None
    document = loads(text + "\n", grammar)
    if isinstance(document.note, JsonFile):
        document.note.from_value = True
    return document


def dumps(document: Document) -> str:
    """Give the text of the file to save."""
    return given_document(document).format.file_text(document)


def dump_bytes(document: Document) -> bytes:
    """Give the bytes of the file to save, in the encoding that it was read in."""
    return given_document(document).format.encode(document)
