"""Stores a model's markup as the smallest change to the nodes that it replaces.

Old nodes and new tags both become `Element`s, a mark being an element like any other. `pairing`
says which new element is which old one, `merging` which words and spaces are the old ones, and
`building` makes nodes of the result. The draft then finds what differs.
"""

from collections.abc import Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from barkup.document.content_model import is_space_kept
from barkup.document.html_names import shown_as_html
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, elements, own_text, walk
from barkup.notation.quoted import ViewWriter
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import is_inline
from barkup.patch.rewriting.building import NodeBuilder
from barkup.patch.rewriting.content import Element, is_as_shown, read_markup, unfolded
from barkup.patch.rewriting.merging import Merger
from barkup.patch.rewriting.pairing import pair, pair_by_id
from barkup.text.collector import collector_paused
from barkup.text.wording import quote

_VIEWS: WeakKeyDictionary[Draft, ViewWriter] = WeakKeyDictionary()


def view_of(draft: Draft) -> ViewWriter:
    """Give the writer of a draft's view, which all the operations of a patch share."""
    if draft not in _VIEWS:
        _VIEWS[draft] = ViewWriter(draft.original)
    return _VIEWS[draft]


@collector_paused()
def rewritten(olds: Sequence[Node], markup: str, parent_id: str | None, draft: Draft) -> list[Node]:
    """Give the nodes that replace the siblings `olds`, of which an insert has none.

    `parent_id` is None when the root is replaced.
    """
    declared, is_exact = shown_as_html(draft.format), is_as_shown(markup)
    view = view_of(draft)
    siblings = draft.node(parent_id).children if parent_id and not olds else ()
    new = read_markup(markup, olds, siblings, view.names, draft)
    old = unfolded(olds, draft.format, declared.hidden_marks if is_exact else ())
    if olds and not is_exact and _is_content(new, olds[0], parent_id, draft):
        new.adopt([_as_content(new.children, olds[0], draft)])
    if parent_id is None and (len(new.children) != 1 or not new.elements):
        message = f"The node {quote(olds[0].id)} is the root, so one element must take its place."
        raise Refusal("root-target", message, node_id=olds[0].id)
    if len(olds) == len(new.children) == len(new.elements) == 1 and not is_exact:
        _keep_nested_blocks(olds[0], new.elements[0], draft)
    pair(old, new)
    pair_by_id(old, new, draft)
    if parent_id is None and (root := new.elements[0]).id != olds[0].id:
        if root.id or root.is_mark or old.elements[0].partner:
            message = f"The root must stay the root, with its id {quote(olds[0].id)}."
            raise Refusal("root-target", message, node_id=olds[0].id)
        pair(old.elements[0], root)
    keeps = is_space_kept(draft.format, map(draft.node, draft.lineage(parent_id)))
    Merger(draft.format, draft.from_model).merge(
        old, new, keeps or (is_exact and not draft.format.has_layout)
    )
    near = chain(siblings, chain.from_iterable(map(walk, olds)))
    return NodeBuilder(draft, near, view, is_exact).children(new)


def _is_content(new: Element, target: Node, parent_id: str | None, draft: Draft) -> bool:
    """Tell whether the markup is meant as a block's content: it has only words and inline tags."""
    format = draft.format
    if not format.has_text or not all(each.inline for each in new.elements):
        return False
    if any(each.id == target.id for each in new.descendants()):
        return False
    if not new.has_words and any(each.type == target.type for each in new.elements):
        return False
    among_words = parent_id is not None and bool(own_text(draft.subtree(parent_id)).strip())
    return parent_id is None or not is_inline(target.type, format, among_words)


def _keep_nested_blocks(old: Node, new: Element, draft: Draft) -> None:
    """Keep the blocks that are nested under a block, if the markup only gives it new words."""
    declared = shown_as_html(draft.format)
    nested = [child for child in elements(old) if declared.is_nested(child)]
    is_words = new.has_words and all(
        each.inline and not declared.is_nested(Node("", each.type)) for each in new.elements
    )
    if new.html_name and new.html_name.has_paragraphs and new.type == old.type:
        nested, paragraphs = elements(old)[1:], draft.format.paragraph_types
        is_words = [each.type in paragraphs for each in new.elements] == [True]
        is_words = is_words and not any(each.type in paragraphs for each in nested)
    old_ids = {each.id for child in nested for each in walk(child)}
    restates_some = any(each.id in old_ids for each in new.descendants())
    if is_words and nested and new.id in (None, old.id) and not restates_some:
        new.id = old.id
        new.adopt([*new.children, *(Element(each.type, each.id, whole=True) for each in nested)])


def _as_content(content: "list[Element | Node]", target: Node, draft: Draft) -> Element:
    """Put content into the target block, or into its one paragraph if it is a list item or cell."""
    block = Element(target.type, target.id)
    if draft.format.holds_text(target, draft) or not content:
        block.adopt(content)
    elif len(inner := elements(target)) == 1:
        block.adopt([_as_content(content, inner[0], draft)])
    else:
        message = f"The {quote(target.type)} node {quote(target.id)} holds no text of its own."
        hint = "Write it with its tags, or name the node inside it that holds the words."
        raise Refusal("no-text", message, node_id=target.id, hint=hint)
    return block
