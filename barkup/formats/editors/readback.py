"""Whether an edited node would be read again as it is. It costs the node's own size."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node, same_fields, text_of
from barkup.formats.editors.fields import Parts
from barkup.formats.editors.reading import MISREAD
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor


def unwritable(node: Node) -> Iterator[Violation]:
    """What no editor's JSON has a place for. Only a `restore` can bring it."""
    runs = [child for child in node.children if not child.id]
    marks = [mark for each in (node, *runs) for mark in each.marks]
    if any(run.type != TEXT for run in runs) or any(n.type[:1] in "#" for n in (node, *marks)):
        message = "An editor stores only elements, text and marks, each with a type."
        yield Violation("invalid-child", "malformed-node", message, node.id)
    elif any(mark.text is not None or mark.marks for mark in marks):
        message = "A mark has no text and no marks of its own."
        yield Violation("invalid-mark", "malformed-node", message, node.id)


def misread(editor: "Editor", node: Node, old: Node | None, is_root: bool) -> Iterator[Violation]:
    try:
        fault = _lost_part(editor, node, old, is_root)
    except MISREAD:
        fault = "as it is", None
    if fault:
        message = f"The {editor.name} format cannot store this {quote(node.type)} {fault[0]}."
        yield Violation("invalid-child", "reads-back-otherwise", message, node.id, None, fault[1])


def _lost_part(
    editor: "Editor", node: Node, old: Node | None, is_root: bool
) -> tuple[str, str | None] | None:
    """With a hint. The node and its new runs are stored and read, and its elements are not."""
    source = editor.as_stored(node, is_root)
    parts = editor.read_run(source.value, None) or editor.read_element(source)
    kind, attributes, marks, inside = parts
    if lost := [key for key in node.attributes if key not in attributes]:
        return f"with the attribute {quote(lost[0])}", None
    if not same_fields(node, Node("", kind, None, attributes, marks=marks)):
        return "as it is", None
    if isinstance(inside, str):
        is_plain = inside == text_of(node) and not any(n.id or n.marks for n in node.children)
        return None if is_plain else ("with tags in it", "It holds plain text. Use set-text.")
    if [id(each.value) for each in inside] != list(map(id, node.children)):
        return "with this content", None
    kept = set(map(id, old.children if old else ()))
    for run in node.children:
        is_new = not run.id and id(run) not in kept
        if is_new and not _says(run, editor.read_run(editor.stored(run), source.value)):
            known = listing(map(quote, editor.marks), "and", 20)
            return "with this formatting", f'Its marks are {known}. A colour goes in "value".'
    return None


def _says(run: Node, parts: Parts | None) -> bool:
    if parts is None:
        return False
    text, attributes, marks, _ = parts
    return same_fields(run, Node("", TEXT, attributes=attributes, text=text, marks=marks))
