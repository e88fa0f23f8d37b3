"""Views: the part of a document that an edit concerns, written with ids for a model to read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from barkup.document.arguments import Nodes, node_ids
from barkup.document.document import Document, given_document
from barkup.document.format import Format
from barkup.document.issues import DocumentError, Issue
from barkup.document.nodes import ENTITY, TEXT, Node, elements, own_text
from barkup.document.trees import to_tree
from barkup.errors import BarkupError
from barkup.notation.tags import shown_attributes, start_tag, written
from barkup.patch.inline.passage import is_inline
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, quote

Mode = Literal["minimal", "focused"]
VIEW_FIELDS = ("collapsed", "childCount", "omittedChildren")
_PASSAGE_CHARACTERS = 1500
_TAG_CHARACTERS = 20


class Shown(NamedTuple):
    """A node as a view shows it, with those of its children that are shown too."""

    node: Node
    children: tuple["Shown", ...] = ()
    collapsed: bool = False
    omitted: int = 0
    with_text: bool = False
    """Whether `children` is all of the node's content, runs of text included."""
    gap: int = 0
    """How many siblings are left out just before this node."""
    preview: str | None = None
    """Some of the node's words, where not all are shown."""
    withheld: tuple[str, ...] = ()
    """The attributes that are left out for their length."""


def outline(document: Document, focus: Iterable[str] | None, mode: Mode) -> Shown:
    """Choose the nodes that a view shows. With no focus, that is the whole document."""
    targets = dict.fromkeys(focus or ())
    check_focus(document, targets)
    if focus is None:
        return _whole(document.root)
    spine: dict[str, dict[str, Node]] = defaultdict(dict)
    for target in targets:
        lineage = list(document.lineage(target))
        for place, parent in enumerate(lineage[1:]):
            spine[parent.id][lineage[place].id] = lineage[place]

    def show(node: Node) -> Shown:
        if node.id in targets and document.format.has_text and _is_passage(node):
            return _whole(node)
        onward = spine.get(node.id, {})
        if node.id in targets or mode == "focused":
            return Shown(node, tuple([reveal(child, onward) for child in elements(node)]))
        # One child needs no ordering, so a parent of 10,000 is not scanned for it.
        kept = [each for each in node.children if each.id in onward] if len(onward) > 1 else None
        count = len(elements(node) if document.format.has_text else node.children)
        return Shown(node, tuple(map(show, kept or onward.values())), omitted=count - len(onward))

    def reveal(node: Node, onward: dict[str, Node]) -> Shown:
        return show(node) if node.id in onward else Shown(node, collapsed=True)

    return show(document.root)


def check_focus(document: Document, focus: Iterable[str]) -> None:
    _check_grammar(given_document(document))
    if unknown := [_unknown(each, document) for each in focus if each not in document]:
        raise DocumentError(*unknown)


def _is_passage(node: Node) -> bool:
    """Tell whether a node is a paragraph, or a step or list item that is short enough to read."""
    if own_text(node).strip():
        return True
    size, stack = 0, [node]
    while stack and size <= _PASSAGE_CHARACTERS:
        each = stack.pop()
        size += len(each.text or "") + _TAG_CHARACTERS * len(each.children)
        size += sum(len(str(value)) for value in each.attributes.values())
        stack += each.children[:_PASSAGE_CHARACTERS]
    return size <= _PASSAGE_CHARACTERS


def _whole(node: Node, inline: bool = False) -> Shown:
    inline = inline or bool(own_text(node).strip())
    children = node.children if inline else elements(node)
    return Shown(node, tuple([_whole(child, inline) for child in children]), with_text=inline)


def _unknown(node_id: str, document: Document) -> Issue:
    reason, message, hint = "unknown-id", f"No node has the id {quote(node_id)}.", None
    if handles := document.ambiguous.get(node_id):
        reason, message = "ambiguous-id", f"The id {quote(node_id)} is not unique in the document."
        hint = f"Name the node by its handle, such as {quote(handles[0])}."
    return Issue("invalid-view", reason, message, "(view)", node_id, hint=hint)


def _check_grammar(document: Document) -> None:
    if document.format.has_text:
        return
    for name, kind in document.grammar.types.items():
        for key in kind.attributes:
            if key in VIEW_FIELDS:
                message = (
                    f"{quote(name)} declares {quote(key)}, a name that views keep for their own."
                )
                raise DocumentError(
                    Issue("invalid-view", "reserved-name", message, "(view)", None, key)
                )


Notation = Literal["markup", "json"]
_PREVIEW_LENGTH = 60
_SPACE = Node("", TEXT, text=" ")
UNREAD = frozenset({"script", "style"})
_NOTES = r'<!-- [0-9]+ not shown -->| data-omitted-attributes="[^"]*"'


def view(
    document: Document,
    focus: Nodes | None = None,
    *,
    mode: Mode = "minimal",
    notation: Notation = "markup",
) -> str:
    """Write the nodes from the root down to each `focus` id, or else the whole document."""
    if mode not in get_args(Mode):
        raise BarkupError(f'A view\'s mode is "minimal" or "focused", not {quote(mode)}.')
    if notation not in get_args(Notation):
        raise BarkupError(f'A view is written as "markup" or "json", not {quote(notation)}.')
    shown = outline(document, None if focus is None else node_ids(focus, "focus"), mode)
    return written_view(shown, document, notation)


def written_view(shown: Shown, document: Document, notation: Notation) -> str:
    if notation == "json":
        return write_json(_as_json(shown, document.format), separators=(", ", ": ")) + "\n"
    return "".join(f"{line}\n" for line in _lines(shown, document, ""))


def without_notes(markup: str) -> str:
    """Remove from markup what a view said about itself, which a model may have copied."""
    return re.sub(_NOTES, "", markup)


def preview(node: Node, format: Format) -> str:
    """Give the first words of a node, reading no further than is needed."""
    words, stack = "", [node]
    while stack and len(words) <= _PREVIEW_LENGTH:
        each = stack.pop()
        if each.type in (TEXT, ENTITY):
            words += (each.text or "")[: 4 * _PREVIEW_LENGTH]
            words = " ".join(words.split()) + (" " if words[-1:].isspace() else "")
        elif each is node or each.type not in UNREAD:
            stack.extend(reversed(list(_first_children(each, format))))
    return clip(words.strip(), _PREVIEW_LENGTH)


def _first_children(node: Node, format: Format) -> Iterator[Node]:
    """Give a node's first children, with a space around each block to keep its words apart."""
    children = node.children[:_PREVIEW_LENGTH]
    among_words = any(child.type == TEXT and (child.text or "").strip() for child in children)
    for child in children:
        if child.text is not None or is_inline(child.type, format, among_words):
            yield child
        else:
            yield from (_SPACE, child, _SPACE)


def _as_json(shown: Shown, format: Format) -> dict[str, object]:
    node = shown.node
    bare = node._replace(children=(), source=None)
    if shown.collapsed:
        tree = to_tree(bare.with_attributes({}), handles=True)
        tree |= {"collapsed": True, "childCount": len(elements(node))}
        words = shown.preview or preview(node, format)
        return tree | ({"preview": words} if words else {})
    tree = to_tree(bare, handles=True)
    if shown.omitted:
        tree["omittedChildren"] = shown.omitted
    notes = {"omittedAttributes": list(shown.withheld), "preview": shown.preview}
    tree |= {key: note for key, note in notes.items() if note}
    if shown.children:
        tree["children"] = [_as_json(child, format) for child in shown.children]
    return tree


def _lines(shown: Shown, document: Document, margin: str) -> Iterator[str]:
    start, end = _tags(shown, document)
    if shown.with_text or not shown.children:
        yield margin + _inline(shown, document)
        return
    yield margin + start
    for child in shown.children:
        if child.gap:
            yield f"{margin}  <!-- {child.gap} not shown -->"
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
    words = shown.preview or (preview(node, document.format) if shown.collapsed else None)
    notes = {"data-omitted-attributes": " ".join(shown.withheld), "data-preview": words}
    attributes += written({key: note or None for key, note in notes.items()})
    return f"<{tag}{attributes}>", f"</{tag}>"
