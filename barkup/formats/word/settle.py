"""Turns what a patch did to the nodes into XML, or refuses it where Word could not hold it."""

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING

from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, same_fields, text_of, walk
from barkup.formats.word import anchors
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import without
from barkup.formats.word.lines import LineWriter, filled_in, read_back, with_copies
from barkup.formats.word.nodes import (
    BLOCK_HOLDERS,
    INLINE,
    PARAGRAPHS,
    PARTS,
    REVISIONS,
    WRAPPERS,
    opened,
    parts_of,
    shell_of,
    write,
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
_ATTRIBUTES = {
    **dict.fromkeys(PARAGRAPHS, ("n", "style", "list", "level")),
    "td": ("colspan", "merged"),
    "a": ("href",),
    "img": ("alt",),
}
"""The attributes that a patch may set."""


def settle(draft: "Draft") -> None:
    edit = Edit(draft)
    for node_id in edit.touched():
        _check_element(edit, draft.subtree(node_id))
    if "comments" in _part_types(edit) and edit.package.part("comments") is None:
        edit.package = edit.package.with_part(
            "comments", NO_COMMENTS
        )  # A diff or a redo brings it.
    if draft.touched <= draft.verbatim | draft.removed:
        # An undo or a tracked edit has brought its own XML.
        for paragraph_id in edit.paragraphs():
            read_back(edit, paragraph := draft.subtree(paragraph_id), write(paragraph))
    else:
        _settle_blocks(edit)
    _renumber(edit)


def _part_types(edit: Edit) -> set[str]:
    return {part.type for part in edit.draft.subtree(edit.original.root.id).children}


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
    """Refuse an element that is of no type of Word's, or has what it cannot have."""
    draft, old = edit.draft, edit.original.find(node.id)
    kind = quote(node.type)
    if node.id == edit.original.root.id:
        if old and not _keeps_its_parts(node, old, node.id in draft.verbatim):
            message = "The body, headers and other parts cannot be added, removed or moved."
            raise Refusal(
                "root-target", message, node_id=node.id, hint='Edit what is inside "body".'
            )
        return
    is_retyped = (
        old is not None and old.type != node.type and not {old.type, node.type} <= PARAGRAPHS
    )
    is_new = old is None and (node.source is None or node.id in draft.copies)
    if is_retyped or (is_new and node.type not in _MADE):
        hint = (
            f"A new element is one of {listing(sorted(_MADE))}. "
            "To keep an old one, leave its tag where it is, or move it by its id."
        )
        message = f"A new {kind} cannot be made in a Word file."
        raise Refusal("unknown-type", message, code="unknown-type", node_id=node.id, hint=hint)
    if node.id in draft.verbatim and node.source is not None and node.type not in PARTS:
        return  # It is as a file had it.
    settable = _ATTRIBUTES.get(node.type, ("code",) if is_new and node.type == "field" else ())
    before = old.attributes if old else {}
    for key in (before | node.attributes) if old or is_new else ():
        if key not in settable and before.get(key) != node.attribute(key):
            message = f"In a Word file, {quote(key)} cannot be set on {kind}."
            raise Refusal(
                "unknown-attribute",
                message,
                code="unknown-attribute",
                node_id=node.id,
                attribute=key,
            )
    _check_children(edit, node, old)


def _keeps_its_parts(root: Node, old: Node, is_undo: bool) -> bool:
    """Tell whether the root is as it was, but for the part that a first comment brings along."""
    fewer, more = (root, old) if is_undo and len(root.children) < len(old.children) else (old, root)
    count = len(fewer.children)
    is_same = [n.id for n in fewer.children] == [n.id for n in more.children[:count]]
    extra = [each.type for each in more.children[count:]]
    return same_fields(root, old) and is_same and extra in ([], ["comments"])


def _holder_type(edit: Edit, node_id: str) -> str:
    """Give a node's type, or for a content control that of the element whose content it holds."""
    types = (edit.draft.node(each).type for each in edit.draft.lineage(node_id))
    return next(each for each in types if each != "div")


def _check_children(edit: Edit, node: Node, old: Node | None) -> None:
    kind, holder = quote(node.type), _holder_type(edit, node.id)
    had = {each.id for each in old.children} if old else set()
    for each in () if _is_cell_of_words(node) else node.children:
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
                raise Refusal(
                    "invalid-child", message, node_id=each.id, hint="Write it there anew."
                )
    needed = {"table": "tr", "tr": "td"}.get(node.type)
    if needed and not any(parts_of(node, needed)) and (old is None or old.children):
        message = f"{kind} needs a {quote(needed)} at least."
        raise Refusal(
            "too-few-children",
            message,
            code="invalid-child-count",
            node_id=node.id,
            hint=f"Remove the whole {node.type}.",
        )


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
        elif block.type in PARAGRAPHS and is_mark_deleted((shell := shell_of(block)).properties):
            # It was shown as a paragraph only because it had no other to join.
            edit.set_source(
                block.id,
                shell._replace(properties=without(shell.properties, "w:del", "w:moveFrom")),
            )
    if node.source is not None:
        edit.set_source(node.id, opened(shell_of(draft.node(node.id))))


def _unsigned(node: Node) -> Node:
    return node._replace(
        marks=tuple([n for n in node.marks if n.type not in (*REVISIONS, "comment")])
    )


def _tables(edit: Edit) -> list[str]:
    """List the tables whose rows or cells were touched."""
    draft = edit.draft
    found: dict[str, None] = {}
    for node_id in edit.touched():
        node, old = draft.node(node_id), edit.original.find(node_id)
        is_same_cell = node.type == "td" and old is not None and old.attributes == node.attributes
        if node.type in ("table", "tr", "td") and not is_same_cell:
            found[next(n for n in draft.lineage(node_id) if draft.node(n).type == "table")] = None
    return list(found)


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
                raise Refusal(
                    "invalid-child", message, node_id=node_id, hint="Remove the whole shape."
                )
            draft.update(
                draft.node(node_id)._replace(
                    source=node.source._replace(content=with_copies(node, old))
                )
            )
        elif "<w:showingPlcHdr" in node.source.properties and text_of(node) != text_of(old):
            edit.set_source(
                node_id,
                node.source._replace(properties=without(node.source.properties, "w:showingPlcHdr")),
            )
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
        raise Refusal(
            "read-only",
            message,
            code="read-only-attribute",
            node_id=restated.id,
            attribute="n",
            hint=hint,
        )
    for part_id in sorted(parts | ({edit.part_id(restated.id)} if restated else set())):
        for node, number in list(numbers(draft.subtree(part_id), edit.package.styles)):
            if node.attribute("n") != (number or None):
                rest = {key: each for key, each in node.attributes.items() if key != "n"}
                draft.update(
                    draft.node(node.id).with_attributes(({"n": number} if number else {}) | rest)
                )
