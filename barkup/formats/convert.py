"""Lays a tree out in the usual way, or converts it between tree JSON and markup."""

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.handles import fresh_id
from barkup.document.issues import DocumentError, Issue
from barkup.document.nodes import Node, same_fields
from barkup.errors import BarkupError
from barkup.formats.json.tree import TREE_JSON
from barkup.formats.markup import MARKUP, laid_out
from barkup.formats.markup.spelling import Spelling
from barkup.formats.registry import dump_bytes, loads
from barkup.formats.table import format_named
from barkup.text.wording import listing, quote


def formatted(document: Document, to: str | None = None) -> Document:
    """Lay a tree out anew with an id on every node, in the format `to` if that is given.

    A document in a format with text, such as HTML, is returned as it is.
    """
    target = format_named(to) if to else document.format
    same = target.name == document.format.name
    if not same and (target.has_text or document.format.has_text):
        raise BarkupError(
            f"{document.format.name} cannot become {target.name} without loss. "
            "Only json and markup convert into each other."
        )
    if issues := document.check():
        raise DocumentError(*issues)
    if target.has_text:
        return document
    if same:
        note = document.note
        if target is MARKUP:
            note = laid_out(document)
        elif target is TREE_JSON:
            note = None
        return Document(_with_ids(document, keep_sources=True), document.grammar, target, note)
    if not document.grammar.types:
        raise BarkupError("Converting needs a grammar, which says what type each value has.")
    _refuse_extras(document, target)
    converted = Document(_with_ids(document, keep_sources=False), document.grammar, target)
    _refuse_changes(converted)
    return converted


def _with_ids(document: Document, *, keep_sources: bool) -> Node:
    """Give the document's root, with a fresh stored id on each node that lacks one."""
    given: set[str] = set()

    def fill(node: Node) -> Node:
        seed = f"{document.root.id} {len(given)}"
        saved = node.saved_id or fresh_id(seed, lambda n: n in document or n in given, saved=True)
        given.add(saved)
        source = node.source if keep_sources else None
        if isinstance(source, Spelling):
            source = source._replace(tag=None, written=None)
        children = tuple(map(fill, node.children))
        return node._replace(id=saved, saved_id=saved, children=children, source=source)

    return fill(document.root)


def _refuse_extras(document: Document, target: Format) -> None:
    """Refuse to convert comments or extra fields, which the other format has no place for."""
    if getattr(document.note, "closing_comments", ()):
        raise _loss(document, document.root, f"{target.name} has no place for comments.")
    for node in document:
        if isinstance(node.source, Spelling):
            lost = "comments" if node.source.above or node.source.within else ""
        else:
            lost = listing(map(quote, document.format.extras(node) or ()))
        if lost:
            raise _loss(document, node, f"{target.name} has no place for {lost}.")


def _refuse_changes(converted: Document) -> None:
    """Refuse a converted document that does not read back with the same values."""
    cause = f"{converted.format.name} cannot hold one of"
    try:
        read_back = loads(dump_bytes(converted), converted.grammar, format=converted.format)
    except (DocumentError, UnicodeError):
        raise _loss(converted, converted.root, f"{cause} this tree's values.") from None
    for node, twin in zip(converted, read_back, strict=True):
        if not same_fields(node, twin):
            raise _loss(converted, node, f"{cause} this node's values.")


def _loss(document: Document, node: Node, cause: str) -> DocumentError:
    message = f"Converting would lose something: {cause}"
    path = document.path(node.id)
    return DocumentError(Issue("lossy-conversion", "lossy-conversion", message, path, node.id))
