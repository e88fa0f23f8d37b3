"""A document inside a row, stored so that it loads again with the same handles."""

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes, loads
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import detect_encoding


def is_bare_tree(document: Document) -> bool:
    """Whether the document was made from plain dicts, and so has no file to keep."""
    return document.format.name == "json" and document.note is None


def stored(document: Document, *, as_file: bool = False) -> dict[str, object]:
    """A tree, or for a native document its file. Handles depend on every byte of that."""
    if not (as_file or document.format.has_text):
        return document.to_tree()
    data = dump_bytes(document)
    try:
        encoding = detect_encoding(data).codec
        text = data.decode(encoding)
    except UnicodeDecodeError:
        encoding, text = "latin-1", data.decode("latin-1")
    return {"format": document.format.name, "encoding": encoding, "text": text}


def restored(value: object, grammar: Grammar | None, *, native: bool) -> Document:
    if not native:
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
    """The document as a row would give it back, and the handles that this changes."""
    if all(node.id == node.saved_id for node in document):
        return document, {}
    again = restored(stored(document, as_file=as_file), document.grammar, native=as_file)
    pairs = zip(document, again, strict=True)
    return again, {old.id: new.id for old, new in pairs if old.id != new.id}
