"""Which nodes a view shows, and how much of each."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from barkup.model.document import Document, given_document
from barkup.model.issues import DocumentError, Issue
from barkup.model.nodes import Node, elements, own_text
from barkup.text.wording import quote

Mode = Literal["minimal", "focused"]
VIEW_FIELDS = ("collapsed", "childCount", "omittedChildren")
_PASSAGE_CHARACTERS = 1500
_TAG_CHARACTERS = 20


class Shown(NamedTuple):
    node: Node
    children: tuple["Shown", ...] = ()
    collapsed: bool = False
    omitted: int = 0
    with_text: bool = False
    """Whether `children` is all of its content, runs included."""
    gap: int = 0
    """How many siblings are left out just before it."""
    preview: str | None = None
    """Some of its words, where not all are shown."""
    withheld: tuple[str, ...] = ()
    """The attributes that are left out for their length."""


def outline(document: Document, focus: Iterable[str] | None, mode: Mode) -> Shown:
    """With no focus, the whole document."""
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
    """A paragraph, or a step or list item short enough to read. Its words are what is edited."""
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
    for name, kind in () if document.format.has_text else document.grammar.types.items():
        for key in kind.attributes:
            if key in VIEW_FIELDS:
                message = (
                    f"{quote(name)} declares {quote(key)}, a name that views keep for their own."
                )
                raise DocumentError(
                    Issue("invalid-view", "reserved-name", message, "(view)", None, key)
                )
