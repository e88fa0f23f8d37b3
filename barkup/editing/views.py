"""The part of a document that an edit concerns, written for a model."""

import re
from collections.abc import Iterator
from typing import Literal

from barkup.editing.outline import Mode, Shown, outline
from barkup.errors import BarkupError
from barkup.model.arguments import Nodes, node_ids
from barkup.model.document import Document
from barkup.model.nodes import ENTITY, TEXT, Node, elements
from barkup.model.trees import to_tree
from barkup.notation.tags import shown_attributes, start_tag, written
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, quote

Notation = Literal["markup", "json"]
_PREVIEW_LENGTH = 60
UNREAD = frozenset({"script", "style"})
_NOTES = r'<!-- [0-9]+ not shown -->| data-omitted-attributes="[^"]*"'


def view(
    document: Document,
    focus: Nodes | None = None,
    *,
    mode: Mode = "minimal",
    notation: Notation = "markup",
) -> str:
    """The nodes from the root down to each `focus` id, or the whole document if there is none."""
    if mode not in ("minimal", "focused"):
        raise BarkupError(f'A view\'s mode is "minimal" or "focused", not {quote(mode)}.')
    if notation not in ("markup", "json"):
        raise BarkupError(f'A view is written as "markup" or "json", not {quote(notation)}.')
    shown = outline(document, None if focus is None else node_ids(focus, "focus"), mode)
    return written_view(shown, document, notation)


def written_view(shown: Shown, document: Document, notation: Notation) -> str:
    if notation == "json":
        return write_json(_as_json(shown), separators=(", ", ": ")) + "\n"
    return "".join(f"{line}\n" for line in _lines(shown, document, ""))


def without_notes(markup: str) -> str:
    """A model may copy what a view says about itself, and that is no content."""
    return re.sub(_NOTES, "", markup)


def preview(node: Node) -> str:
    """The first words of a node. It reads no further than it must."""
    words, stack = "", [node]
    while stack and len(words) <= _PREVIEW_LENGTH:
        each = stack.pop()
        if each.type in (TEXT, ENTITY):
            words += (each.text or "")[: 4 * _PREVIEW_LENGTH]
            words = " ".join(words.split()) + " " * words[-1:].isspace()
        elif each is node or each.type not in UNREAD:
            stack.extend(reversed(each.children[:_PREVIEW_LENGTH]))
    return clip(words.strip(), _PREVIEW_LENGTH)


def _as_json(shown: Shown) -> dict[str, object]:
    node = shown.node
    bare = node._replace(children=(), source=None)
    if shown.collapsed:
        tree = to_tree(bare.with_attributes({}), handles=True)
        tree |= {"collapsed": True, "childCount": len(elements(node))}
        return tree | ({"preview": words} if (words := shown.preview or preview(node)) else {})
    tree = to_tree(bare, handles=True)
    if shown.omitted:
        tree["omittedChildren"] = shown.omitted
    notes = {"omittedAttributes": list(shown.withheld), "preview": shown.preview}
    tree |= {key: note for key, note in notes.items() if note}
    if shown.children:
        tree["children"] = [_as_json(child) for child in shown.children]
    return tree


def _lines(shown: Shown, document: Document, margin: str) -> Iterator[str]:
    start, end = _tags(shown, document)
    if shown.with_text or not shown.children:
        yield margin + _inline(shown, document)
        return
    yield margin + start
    for child in shown.children:
        yield from [f"{margin}  <!-- {child.gap} not shown -->"] if child.gap else ()
        yield from _lines(child, document, margin + "  ")
    yield margin + end


def _inline(shown: Shown, document: Document) -> str:
    node = shown.node
    if node.text is None:
        start, end = _tags(shown, document)
        text = start + "".join([_inline(child, document) for child in shown.children]) + end
    elif node.type == TEXT:
        text = node.text.replace("&", "&amp;").replace("<", "&lt;")
    else:
        text = node.text if node.type == ENTITY else ""
    for mark in reversed(node.marks):
        text = f"<{mark.type}{written(shown_attributes(mark))}>{text}</{mark.type}>"
    return text


def _tags(shown: Shown, document: Document) -> tuple[str, str]:
    node = shown.node.with_attributes({}) if shown.collapsed else shown.node
    tag, attributes = start_tag(node, document, node.id or None)
    if shown.collapsed:
        attributes += f' data-collapsed="true" data-child-count="{len(elements(node))}"'
    elif shown.omitted:
        attributes += f' data-omitted-children="{shown.omitted}"'
    words = shown.preview or (preview(node) if shown.collapsed else None)
    notes = {"data-omitted-attributes": " ".join(shown.withheld), "data-preview": words}
    attributes += written({key: note or None for key, note in notes.items()})
    return f"<{tag}{attributes}>", f"</{tag}>"
