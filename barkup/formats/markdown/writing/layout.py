"""Walks down to a draft's edited nodes, and spells each block that is new, changed or moved."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Added, Moved
from barkup.document.nodes import Node, text_of
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.file import read_part
from barkup.formats.markdown.signs import definition_text, with_address
from barkup.formats.markdown.source import (
    NEWLINE,
    blanked,
    inner_prefix,
    margin_after,
    moved,
    respelled,
    spelling,
    with_prefix,
)
from barkup.formats.markdown.vocabulary import is_inline, words_and_blocks
from barkup.formats.markdown.writing import lists, literals
from barkup.formats.markdown.writing.gaps import BlockSpacer, Inside, is_loose
from barkup.formats.markdown.writing.inlines import InlineWriter
from barkup.formats.markdown.writing.tables import TableWriter
from barkup.formats.readback import Paths

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class BlockWriter:
    """Spells the edited blocks from the top down, since a block's prefix depends on its parents."""

    def __init__(self, draft: "Draft", document: Document) -> None:
        """`document` is the draft as it stands, once `shapes.shape` has run."""
        self._draft, self._document, self._original = draft, document, draft.original
        self._touched, self._style = set(draft.touched), document.note.style
        self._paths = Paths(document, self._touched)
        self._placed = {each.node_id for each in draft.effects if isinstance(each, Added | Moved)}

    def run(self) -> None:
        self._visit(self._document.root, Inside("", "", is_shifted=False, is_loose=False))

    def _visit(self, node: Node, place: Inside, taken: Collection[str] = ()) -> None:
        """Spell a block that has its `lead`. `taken` has the signs of any lists beside it."""
        is_edited = node.id in self._touched
        if node.type == "pre" and is_edited and literals.is_indented(node):
            node, place = self._fenced_if_needed(node, place)
        margin = margin_after(place.margin, spelling(node).lead)
        if node.type in kinds.LITERAL:
            if is_edited or place.is_shifted:
                start = blanked(margin) if node.type == "pre" else place.prefix
                node = literals.spelled(
                    node, self._document, start, place.prefix, self._is_shifted(node, place)
                )
            self._store(node)
            return
        node = self._with_signs(node) if is_edited else node
        start = spelling(node).open
        prefix = inner_prefix(node.type, start, margin, place.prefix)
        margin = prefix if node.type == kinds.FOOTNOTE else margin + start
        inside = Inside(margin, prefix, place.is_shifted, place.is_loose)
        words, blocks = words_and_blocks(node)
        if words:
            node = self._with_words(node, words, prefix)
        if blocks:
            self._with_blocks(node, inside, taken)
        else:
            self._store(node)

    def _is_shifted(self, node: Node, place: Inside) -> bool:
        """Tell whether a literal block needs new line starts, as it does in another column."""
        old = self._document.node(node.id)
        if not place.is_shifted or old.source is None:
            return place.is_shifted
        was, now = (spelling(each) for each in (old, node))
        margins = {margin_after(each.prefix, each.lead) for each in (was, now)}
        return was.prefix != now.prefix or len(margins) > 1 or was.open != now.open

    def _fenced_if_needed(self, node: Node, place: Inside) -> tuple[Node, Inside]:
        if not literals.needs_fence(node):
            return node, place
        lead = spelling(node).lead
        gap = lead.removesuffix(margin_after("", lead))
        node = respelled(
            literals.with_fence(node, self._style), lead=gap + place.prefix if gap else ""
        )
        return node, place._replace(is_shifted=True)

    def _with_signs(self, node: Node) -> Node:
        """Give an edited block its own markup, such as a heading's hashes."""
        old, kind, style = spelling(node), node.type, self._style
        if kind in kinds.HEADINGS:
            return self._heading(node)
        if kind == "li":
            return lists.with_box(node, self._original.find(node.id))
        if kind == "hr" and not old.open:
            # After a bullet, a rule of dashes or stars could take in the bullet.
            return respelled(node, open="___" if self._starts_item(node) else style["hr"])
        if kind == "blockquote" and not old.open:
            return respelled(node, open="> " if node.children else ">")
        if kind == kinds.FOOTNOTE and not old.open.startswith(
            label := f"[^{node.attributes.get('label', '')}]:"
        ):
            return respelled(node, open=f"{label} ")
        if kind == kinds.DEFINITION:
            return self._definition(node)
        if kind == kinds.ROOT and not self._original.root.children and not old.close:
            return respelled(node, close=style["newline"] if node.children else "")
        return node

    def _definition(self, node: Node) -> Node:
        old = spelling(node)
        for text in (old.open, with_address(old.open, node.attributes.get("href", ""))):
            said = read_part(with_prefix(text, old.prefix, ""), self._document).children
            if [each.attributes for each in said] == [node.attributes]:
                return respelled(node, open=text)
        return respelled(node, open=definition_text(node.attributes))

    def _heading(self, node: Node) -> Node:
        old, hashes = spelling(node), "#" * int(node.type[1])
        if old.open:
            is_cramped = node.children and old.open.endswith("#")
            end = f" {old.close}" if node.children and old.close.startswith("#") else old.close
            return respelled(node, open=f"{old.open} " if is_cramped else old.open, close=end)
        if node.children and NEWLINE.search(old.close):
            return node
        # Some parsers take a line with a pipe, over dashes, for a table.
        if (
            node.children
            and self._style.get(node.type) == "underlined"
            and "|" not in text_of(node)
        ):
            line = ("=" if node.type == "h1" else "-") * max(3, len(text_of(node)))
            return respelled(node, close=self._style["newline"] + old.prefix + line)
        return respelled(node, open=f"{hashes} " if node.children else hashes, close="")

    def _with_words(self, node: Node, words: Sequence[Node], prefix: str) -> Node:
        """Spell a block's words if they were edited, or give them the block's new prefix."""
        below = self._paths.below(node)
        if node.id in self._touched or any(each.id in below for each in words):
            writer = InlineWriter(self._document, self._original, self._setting(node), prefix)
            spelled = writer.spelled(words)
        elif any(each.source.prefix != prefix for each in words if each.type != kinds.COMMENT):
            spelled = [_all_moved(each, prefix) for each in words]
        else:
            return node
        return node.with_children((*spelled, *node.children[len(words) :]))

    def _setting(self, node: Node) -> str:
        if node.type in kinds.HEADINGS:
            return "heading" if spelling(node).open else "underlined"
        if node.type in kinds.CELLS:
            return "cell"
        return "item" if node.type == "li" or self._starts_item(node) else "p"

    def _starts_item(self, node: Node) -> bool:
        parent = self._document.parent(node.id)
        return parent is not None and parent.type == "li" and parent.children[0].id == node.id

    def _with_blocks(self, node: Node, inside: Inside, taken: Collection[str]) -> None:
        """Store a block, and visit those of its children that were edited or have shifted."""
        old = self._original.find(node.id)
        if node.type in kinds.LISTS:
            inside = inside._replace(is_loose=is_loose(node, old))
        is_moved = inside.is_shifted or spelling(node.children[-1]).prefix != inside.prefix
        if node.type == "tr":
            self._store(node)
            for cell in node.children:
                self._visit(moved(cell, inside.prefix), inside)
        elif is_moved or node.id in self._touched:
            self._respace(node, old, inside, taken)
        else:
            self._store(node)
            for place in self._paths.places(node):
                if not is_inline(node.children[place]):
                    self._visit(node.children[place], inside)
        if node.type == "table":
            self._rows(node, old, inside)

    def _respace(
        self, node: Node, old: Node | None, inside: Inside, taken: Collection[str]
    ) -> None:
        """Write the list markers and the gaps between a block's children again, then visit them."""
        words, _ = words_and_blocks(node)
        below = self._paths.below(node)
        stored = self._document.node(node.id).children[len(words) :]
        marked = node
        if node.type in kinds.LISTS and (node.id in self._touched or lists.sign_of(node) in taken):
            marked = node.with_children(tuple(lists.marked_items(node, old, self._style, taken)))
        spaced = list(BlockSpacer(marked, old, inside, self._placed, self._style).blocks())
        blocks = [block if block.id else self._comment(block) for block, _ in spaced]
        comments = [was if was.id else block for was, block in zip(stored, blocks, strict=True)]
        self._store(node.with_children((*words, *comments)))
        for place, (block, is_shifted) in enumerate(spaced):
            if block.id and (is_shifted or block is not stored[place] or block.id in below):
                signs = self._signs_beside(blocks, place) if block.type in kinds.LISTS else ()
                self._visit(block, inside._replace(is_shifted=is_shifted), signs)

    def _comment(self, run: Node) -> Node:
        old = spelling(run)
        lines = f"<!--{run.text}-->".replace("\n", self._style["newline"] + old.prefix)
        return run if old.open else respelled(run, open=lines)

    def _signs_beside(self, blocks: Sequence[Node], place: int) -> Collection[str]:
        """Give the signs that a list must avoid, so that it does not merge with its neighbours."""
        if not self._gives_way(blocks[place]):
            return ()
        before = [self._draft.subtree(n.id) for n in blocks[max(place - 1, 0) : place] if n.id]
        after = [n for n in blocks[place + 1 : place + 2] if not self._gives_way(n)]
        return {lists.sign_of(each) for each in before + after} - {""}

    def _gives_way(self, node: Node) -> bool:
        """Tell whether the patch put or made this list here. Only such a list changes its sign."""
        old = self._original.find(node.id)
        return node.id in self._placed or not old or old.type != node.type

    def _rows(self, node: Node, old: Node | None, inside: Inside) -> None:
        """Spell a table's edited rows, and any row that has become or ceased to be its header."""
        table = self._draft.subtree(node.id)
        writer = TableWriter(table, old, self._style["newline"] + blanked(inside.margin))
        places = set(self._paths.places(node))
        if node.id in self._touched:
            heads = [self._original.find(row.id) for row in table.children]
            places |= {0} | {at for at, n in enumerate(heads) if n and n.children[0].type == "th"}
        for row in (table.children[place] for place in sorted(places)):
            cells = filter(None, (self._original.find(cell.id) for cell in row.children))
            self._draft.replace(writer.row(row, {cell.id for cell in cells if not cell.children}))

    def _store(self, node: Node) -> None:
        old = self._draft.node(node.id)
        if node.children is not old.children:
            self._draft.replace(node)
        elif node.source != old.source:
            self._draft.update(node)


def _all_moved(node: Node, prefix: str) -> Node:
    """Respell an inline node and all inside it for a place where lines begin with `prefix`."""
    if node.type == kinds.COMMENT:
        return node._replace(source=re.sub(r"(\r\n?|\n)[ \t>]*", rf"\1{prefix}", node.source))
    return moved(node, prefix).with_children(tuple(_all_moved(n, prefix) for n in node.children))
