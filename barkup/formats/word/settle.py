"""Turns what a patch did to the nodes into XML, or refuses it where Word could not hold it."""

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING

from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, same_fields, text_of, walk
from barkup.formats.word import anchors
from barkup.formats.word.edit import Edit
from barkup.formats.word.lines import (
    LineWriter,
    cannot_make,
    filled_in,
    read_back,
    read_only,
    with_copies,
)
from barkup.formats.word.nodes import (
    BLOCK_HOLDERS,
    INLINE,
    PARAGRAPHS,
    PARTS,
    REVISIONS,
    SHOWS_PLACEHOLDER,
    WRAPPERS,
    opened,
    parts_of,
    shell_of,
    with_number,
    without_property,
    write_without_lead,
)
from barkup.formats.word.package import NO_COMMENTS
from barkup.formats.word.paragraphs import ParagraphStyler
from barkup.formats.word.reader import is_mark_deleted, numbers
from barkup.formats.word.tables import settle_table
from barkup.patch.draft import Placement
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_BLOCKS = PARAGRAPHS | {"table", "div", "block"}
_CONTENT = {
    **dict.fromkeys(BLOCK_HOLDERS, _BLOCKS),
    **dict.fromkeys(PARAGRAPHS | WRAPPERS, INLINE),
    **dict.fromkeys(("footnotes", "endnotes", "comments", "shape"), frozenset({"aside", "block"})),
    "table": frozenset({"tr", "div", "block"}),
    "tr": frozenset({"td", "div", "block"}),
}
"""For each type of element, the types that it may hold. A `div` holds what its parent does."""
_MADE = PARAGRAPHS | {"table", "tr", "td", "a", "field", "page-break"}
"""The types of element that a patch may add."""
_ATTRIBUTES = {
    **dict.fromkeys(PARAGRAPHS, ("n", "style", "list", "level")),
    "td": ("colspan", "merged"),
    "a": ("href",),
    "img": ("alt",),
}
"""The attributes that a patch may set."""


def settle(draft: "Draft") -> None:
    """Check the nodes that a patch touched, give them their XML, and count the lists again."""
    edit = Edit(draft)
    for node_id in edit.touched():
        _check_element(edit, draft.subtree(node_id))
    if any(part.type == "comments" for part in edit.root.children):
        # A diff or a redo may bring the first comment to a file that has no part for it.
        edit.ensure_part("comments", NO_COMMENTS)
    if draft.touched <= draft.verbatim | draft.removed:
        # An undo or a tracked edit has brought its own XML.
        for paragraph_id in edit.paragraphs():
            paragraph = draft.subtree(paragraph_id)
            read_back(edit, paragraph, write_without_lead(paragraph))
    else:
        _settle_blocks(edit)
    _renumber(edit)


def _settle_blocks(edit: Edit) -> None:
    draft, styler = edit.draft, ParagraphStyler(edit)
    for node_id in edit.touched():
        _settle_element(edit, draft.subtree(node_id))
    for table_id in _tables(edit):
        settle_table(edit, table_id, styler.examples)
    unstyled = defaultdict(set)
    for node_id in edit.paragraphs():
        if not styler.is_styled(draft.node(node_id)):
            unstyled[draft.parent_id(node_id) or ""].add(node_id)
    for holder_id, paragraph_ids in unstyled.items():
        styler.style_children(holder_id, paragraph_ids)
    anchors.restore_unseen_runs(edit)
    anchors.hand_over_leads(edit)
    anchors.keep_section_breaks(edit)
    anchors.keep_ranges_whole(edit)
    anchors.settle_notes(edit)
    writer = LineWriter(edit, styler.examples)
    for paragraph_id in edit.paragraphs():
        writer.rewrite(paragraph_id)
    _settle_surroundings(edit)


def _check_element(edit: Edit, node: Node) -> None:
    """Refuse an element of a type that Word lacks, or with content that it cannot have."""
    draft, old = edit.draft, edit.original.find(node.id)
    if node.id == edit.original.root.id:
        if old and not _keeps_its_parts(node, old, node.id in draft.verbatim):
            message = "The body, headers and other parts cannot be added, removed or moved."
            hint = 'Edit what is inside "body".'
            raise Refusal("root-target", message, node_id=node.id, hint=hint)
        return
    is_retyped = old and old.type != node.type and not {old.type, node.type} <= PARAGRAPHS
    is_new = old is None and (node.source is None or node.id in draft.copies)
    if is_retyped or (is_new and node.type not in _MADE):
        hint = (
            f"A new element is one of {listing(sorted(_MADE))}. "
            "To keep an old one, leave its tag where it is, or move it by its id."
        )
        raise cannot_make(node, hint)
    if node.id in draft.verbatim and node.source is not None and node.type not in PARTS:
        return  # It is as a file had it.
    if old or is_new:
        _check_attributes(node, old)
    _check_children(edit, node, old)


def _check_attributes(node: Node, old: Node | None) -> None:
    is_new_field = old is None and node.type == "field"
    settable = ("code",) if is_new_field else _ATTRIBUTES.get(node.type, ())
    before = old.attributes if old else {}
    for key in before | node.attributes:
        if key not in settable and before.get(key) != node.attribute(key):
            message = f"In a Word file, {quote(key)} cannot be set on {quote(node.type)}."
            raise Refusal(
                "unknown-attribute",
                message,
                code="unknown-attribute",
                node_id=node.id,
                attribute=key,
            )


def _keeps_its_parts(root: Node, old: Node, is_undo: bool) -> bool:
    """Tell whether the root is as it was, but for the part that a first comment brings along."""
    fewer, more = (root, old) if is_undo and len(root.children) < len(old.children) else (old, root)
    count = len(fewer.children)
    is_same = [n.id for n in fewer.children] == [n.id for n in more.children[:count]]
    extra = [each.type for each in more.children[count:]]
    return same_fields(root, old) and is_same and extra in ([], ["comments"])


def _holder_type(edit: Edit, node_id: str) -> str:
    """Give a node's type. For a content control (`div`), give the type of the element around it."""
    types = (edit.draft.node(each).type for each in edit.draft.lineage(node_id))
    return next(each for each in types if each != "div")


def _check_children(edit: Edit, node: Node, old: Node | None) -> None:
    if _is_cell_of_words(node):
        return
    kind, holder = quote(node.type), _holder_type(edit, node.id)
    had = {each.id for each in old.children} if old else set()
    for each in node.children:
        if not each.id and holder not in PARAGRAPHS | WRAPPERS:
            message = f"{kind} cannot hold words directly."
            raise Refusal("unexpected-text", message, node_id=node.id, hint='Put them in a "p".')
        if each.id and each.id not in had and each.type not in _CONTENT.get(holder, ()):
            message = f"In a Word file, {kind} cannot hold {quote(each.type)}."
            raise Refusal("invalid-child", message, code="invalid-child", node_id=node.id)
        if each.id in edit.moved and each.id in edit.original:
            *_, part, _ = edit.original.lineage(each.id)
            if part.id != edit.part_id(each.id):
                message = "Nothing can move between the body, a header and the notes."
                hint = "Write it there anew."
                raise Refusal("invalid-child", message, node_id=each.id, hint=hint)
    needed = {"table": "tr", "tr": "td"}.get(node.type)
    if needed and not any(parts_of(node, needed)) and (old is None or old.children):
        message = f"{kind} needs a {quote(needed)} at least."
        code, hint = "invalid-child-count", f"Remove the whole {node.type}."
        raise Refusal("too-few-children", message, code=code, node_id=node.id, hint=hint)


def _is_cell_of_words(node: Node) -> bool:
    """Tell whether a cell was given words, which are yet to be put in a paragraph."""
    is_line = all(each.type == TEXT or each.type in INLINE for each in node.children)
    return node.type == "td" and bool(node.children) and is_line


def _settle_element(edit: Edit, node: Node) -> None:
    """Give a holder of blocks the paragraphs that Word needs, and make a copy nobody's revision."""
    draft = edit.draft
    if node.id in draft.copies and node.type in PARAGRAPHS | WRAPPERS:
        shown = [each for each in node.children if each.id or each.type == TEXT]
        draft.set_children(node.id, list(map(_unsigned, shown)))
    if _holder_type(edit, node.id) not in BLOCK_HOLDERS or node.id in draft.verbatim:
        return
    if _is_cell_of_words(node):
        draft.set_children(node.id, [Node(draft.mint("p"), "p", children=node.children)])
        return
    old = edit.original.find(node.id)
    neighbours = set(pairwise([*(each.id for each in old.children), None])) if old else set()
    if not node.children:
        draft.insert(Node(draft.mint("p"), "p"), Placement("parentId", node.id))
    for block, following in pairwise([*node.children, None]):
        if block is None or (block.id, following and following.id) in neighbours:
            continue
        # Word joins two tables that touch, and a cell must end in a paragraph.
        if block.type == "table" and (following is None or following.type == "table"):
            draft.insert(Node(draft.mint("p"), "p"), Placement("after", block.id))
        elif block.type in PARAGRAPHS and is_mark_deleted(shell_of(block).properties):
            # It was shown as a paragraph only because it had no other to join.
            edit.set_source(block.id, without_property(block, "w:del", "w:moveFrom").source)
    if node.source is not None:
        edit.set_source(node.id, opened(shell_of(draft.node(node.id))))


def _unsigned(node: Node) -> Node:
    """Give a copied run or element without the revisions and comments of its original."""
    marks = [mark for mark in node.marks if mark.type not in (*REVISIONS, "comment")]
    return node._replace(marks=tuple(marks))


def _tables(edit: Edit) -> list[str]:
    """List the tables whose rows or cells were touched."""
    draft = edit.draft
    found: dict[str | None, None] = {}
    for node_id in edit.touched():
        node, old = draft.node(node_id), edit.original.find(node_id)
        is_same_cell = node.type == "td" and old is not None and old.attributes == node.attributes
        if node.type in ("table", "tr", "td") and not is_same_cell:
            found[edit.nearest(node_id, ("table",))] = None
    return list(filter(None, found))


def _settle_surroundings(edit: Edit) -> None:
    """Update the text boxes and content controls around what has been edited."""
    draft = edit.draft
    around = {each for node_id in edit.touched() for each in draft.lineage(node_id)}
    for node_id in sorted(around, key=lambda each: (-draft.depth(each), each)):
        kind, old = draft.node(node_id).type, edit.original.find(node_id)
        if old is None or kind not in ("shape", "div"):
            continue
        node = draft.subtree(node_id)
        if kind == "shape":
            if [each.id for each in node.children] != [each.id for each in old.children]:
                message = "A text box cannot be taken out of its shape."
                hint = "Remove the whole shape."
                raise Refusal("invalid-child", message, node_id=node_id, hint=hint)
            draft.update(draft.node(node_id)._replace(source=with_copies(node, old).source))
        elif SHOWS_PLACEHOLDER in node.source.properties and text_of(node) != text_of(old):
            edit.set_source(node_id, without_property(node, SHOWS_PLACEHOLDER).source)
            for each in (n for n in walk(node) if n.type in PARAGRAPHS):
                draft.set_children(each.id, list(map(filled_in, each.children)))


def _may_renumber(old: Node | None, new: Node) -> bool:
    """Tell whether a change to one node may change which paragraphs are counted, or how."""
    if old is None or new.type not in PARAGRAPHS:
        return new.type not in INLINE
    has_boxes = any(each.type == "shape" for each in old.children)
    return has_boxes or old.source.properties != new.source.properties


def _renumber(edit: Edit) -> None:
    """Give every paragraph the number that Word will print, in each part whose lists may differ."""
    draft, parts = edit.draft, set()
    restated = None
    for old, new in edit.versions():
        if new is None or new.id == edit.original.root.id:
            continue
        if _may_renumber(old, new):
            parts.add(edit.part_id(new.id))
        elif old and old.attribute("n") != new.attribute("n"):
            restated = new
    if restated and not parts and restated.id not in draft.verbatim:
        message = 'The number "n" is printed by Word, and follows from the order of the paragraphs.'
        hint = 'Move the paragraph, or change its "level".'
        raise read_only(message, restated.id, "n", hint)
    if restated:
        parts.add(edit.part_id(restated.id))
    for part_id in sorted(parts):
        for node, number in list(numbers(draft.subtree(part_id), edit.package.styles)):
            if node.attribute("n") != (number or None):
                draft.update(with_number(draft.node(node.id), number or None))
