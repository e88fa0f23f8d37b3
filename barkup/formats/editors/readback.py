"""Checks that an edited node reads back as it is, without reading the elements inside it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node, same_fields, text_of
from barkup.formats import readback
from barkup.formats.editors.fields import Parts
from barkup.formats.editors.reading import MISREAD
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor


def unwritable(node: Node) -> Iterator[Violation]:
    """Refuse nodes that no editor's JSON has a place for. Only a `restore` can bring them."""
    runs = [child for child in node.children if not child.id]
    marks = [mark for each in (node, *runs) for mark in each.marks]
    if any(run.type != TEXT for run in runs) or not all(map(_has_a_type, (node, *marks))):
        message = "An editor stores only elements, text and marks, each with a type."
        yield Violation("invalid-child", "malformed-node", message, node.id)
    elif any(mark.text is not None or mark.marks for mark in marks):
        message = "A mark has no text and no marks of its own."
        yield Violation("invalid-mark", "malformed-node", message, node.id)


def _has_a_type(node: Node) -> bool:
    return bool(node.type) and not node.type.startswith("#")


class _Loss(NamedTuple):
    """What the editor cannot store a node with, as the end of a sentence, and what would help."""

    phrase: str
    hint: str | None = None


def misread(editor: "Editor", node: Node, old: Node | None, is_root: bool) -> Iterator[Violation]:
    """Refuse a node that the editor's JSON would not give back as it is."""
    try:
        loss = _loss(editor, node, old, is_root)
    except MISREAD:
        loss = _Loss("as it is")
    if loss:
        message = f"The {editor.name} format cannot store this {quote(node.type)} {loss.phrase}."
        yield readback.misread(node.id, message, loss.hint)


def _loss(editor: "Editor", node: Node, old: Node | None, is_root: bool) -> _Loss | None:
    """Store a node and its new runs, read them again, and say what did not come back."""
    source = editor.as_stored(node, is_root)
    parts = editor.read_run(source.value, None) or editor.read_element(source)
    kind, attributes, marks, inside = parts
    if lost := [key for key in node.attributes if key not in attributes]:
        return _Loss(f"with the attribute {quote(lost[0])}")
    if not same_fields(node, Node("", kind, None, attributes, marks=marks)):
        return _Loss("as it is")
    if isinstance(inside, str):
        is_plain = inside == text_of(node) and not any(n.id or n.marks for n in node.children)
        return None if is_plain else _Loss("with tags in it", "It holds plain text. Use set-text.")
    if [id(each.value) for each in inside] != list(map(id, node.children)):
        return _Loss("with this content")
    for place in readback.new_run_places(node, old):
        run = node.children[place]
        if not _says(run, editor.read_run(editor.stored(run), source.value)):
            known = listing(map(quote, editor.marks), "and", 20)
            return _Loss(
                "with this formatting", f'Its marks are {known}. A colour goes in "value".'
            )
    return None


def _says(run: Node, parts: Parts | None) -> bool:
    if parts is None:
        return False
    text, attributes, marks, _ = parts
    return same_fields(run, Node("", TEXT, attributes=attributes, text=text, marks=marks))
