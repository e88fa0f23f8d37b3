"""Brings edited blocks into the one form that Markdown reads back.

HTML can say a thing in several ways, and a patch leaves loose ends: words with no paragraph, an
item with no list, a list with no items. This module gives each its plain meaning.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import groupby, pairwise, takewhile
from typing import TYPE_CHECKING

from barkup.document.nodes import TEXT, Node, text_of
from barkup.formats.edits import moved_ids
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.file import is_mdx
from barkup.formats.markdown.signs import has_signs
from barkup.formats.markdown.source import BLANK, NEWLINE, respelled, spelling, written
from barkup.formats.markdown.vocabulary import COMMENT, RAW_HTML, is_inline
from barkup.formats.markdown.writing.attributes import as_raw, plain_attributes, prepare, retyped
from barkup.formats.markdown.writing.lists import sign_of
from barkup.formats.markdown.writing.literals import is_indented
from barkup.formats.markdown.writing.phrases import tidied, without
from barkup.formats.markdown.writing.tables import with_cell_types
from barkup.patch.draft import Stretch

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_ROW_GROUPS = ("thead", "tbody", "tfoot")


def shape(draft: "Draft") -> None:
    """Normalise the edited blocks, deepest first, and then any parent whose children changed."""
    for node_id in sorted(draft.touched):
        if node_id in draft:
            prepare(draft, node_id)
    blocks = {_block_of(draft, node_id) for node_id in draft.touched if node_id in draft}
    pending = [(-draft.depth(node_id), node_id) for node_id in blocks]
    heapify(pending)
    shaper = _Shaper(draft)
    while pending:
        level, node_id = heappop(pending)
        if node_id not in draft:
            continue
        node, parent_id = draft.subtree(node_id), draft.parent_id(node_id)
        shaped = shaper.shaped(node) if parent_id else shaper.root(node)
        if [each.id for each in shaped] == [node_id] or parent_id is None:
            draft.replace(shaped[0])
            continue
        draft.splice([(Stretch(parent_id, node_id, node_id, True), shaped)])
        if parent_id not in blocks:
            blocks.add(parent_id)
            heappush(pending, (level + 1, parent_id))


def _block_of(draft: "Draft", node_id: str) -> str:
    ids = list(draft.lineage(node_id))
    return next((each for each in ids if not is_inline(draft.node(each))), ids[-1])


class _Shaper:
    """Shapes the blocks of one draft, with a method for each kind of block."""

    def __init__(self, draft: "Draft") -> None:
        self._draft, self._original = draft, draft.original
        self._moved = moved_ids(draft.effects)

    def shaped(self, node: Node) -> list[Node]:
        """Give the nodes that take a block's place. Any blocks inside it must be shaped already."""
        method = _METHODS.get(node.type)
        return method(self, node) if method else [node]

    def _new(self, kind: str, children: Sequence[Node]) -> list[Node]:
        return self.shaped(Node(self._draft.mint(kind), kind, children=tuple(children)))

    def prose(self, node: Node) -> list[Node]:
        is_underlined = bool(NEWLINE.search(spelling(node).close))
        words: list[Node] = []
        for child in node.children:
            if child.type == "p" and node.type in kinds.CELLS:
                apart = [Node(self._draft.mint("br"), "br")] if tidied(words, one_line=True) else []
                words += [*apart, *child.children]
            else:
                words.append(child)
        words = tidied(words, one_line=node.type != "p" and not is_underlined)
        if node.type != "p":
            return [node.with_children(tuple(words))]
        if all(_is_aside(each) for each in words):
            return [each._replace(source=BLANK) for each in words if each.type == COMMENT]
        if len(words) == 1 and words[0].type in kinds.VOID and not has_signs(words[0]):
            # A tag that is alone on its line starts a block of HTML.
            return [as_raw(words[0])._replace(id=node.id)]
        return [node.with_children(tuple(words))]

    def root(self, node: Node) -> list[Node]:
        return [node.with_children(tuple(self._blocks(node.children)))]

    def container(self, node: Node) -> list[Node]:
        blocks = self._blocks(node.children)
        if not blocks and node.type == "blockquote" and self._had_children(node):
            return []
        return [node.with_children(tuple(blocks))]

    def _had_children(self, node: Node) -> bool:
        old = self._original.find(node.id)
        return bool(old and old.children)

    def _blocks(self, children: Sequence[Node]) -> list[Node]:
        """Give a container's children with loose words in paragraphs, and loose items in lists."""
        groups = [(role, list(group)) for role, group in _by_role(children)]
        blocks: list[Node] = []
        for place, (role, group) in enumerate(groups):
            if role == "li":
                beside = blocks[-1:] + [later[0] for _, later in groups[place + 1 : place + 2]]
                blocks += self._stray_items(group, beside)
            else:
                blocks += self._new("p", group) if role == "words" else group
        return self._kept_apart(blocks)

    def _kept_apart(self, blocks: list[Node]) -> list[Node]:
        """Put an empty comment after a list that would take in the block that it has newly met."""
        kept = blocks[:1]
        for first, second in pairwise(blocks):
            is_joined = sign_of(first) and (
                sign_of(first) == sign_of(second) or is_indented(second)
            )
            if is_joined and all(map(self._has_stayed, (first, second))):
                if is_mdx(self._original):
                    kept += self._new("p", [Node("", TEXT, text="{/* */}")])
                else:
                    kept.append(Node("", COMMENT, text=" ", source=BLANK))
            kept.append(second)
        return kept

    def _has_stayed(self, block: Node) -> bool:
        """Tell whether a block is where and what it was. Others are respelled to fit."""
        old = self._original.find(block.id)
        return old is not None and old.type == block.type and block.id not in self._moved

    def _stray_items(self, items: list[Node], beside: list[Node]) -> list[Node]:
        """Put items that are outside any list into a new one.

        Items become paragraphs instead if they stand beside the list that they left, or if that
        list has gone.
        """
        home = self._original.parent(items[0].id) if items[0].id in self._original else None
        if home is None or home.type not in kinds.LISTS:
            return self._new("ul", items)
        if home.id not in self._draft or any(each.id == home.id for each in beside):
            return [block for item in items for block in self._unlisted(item)]
        return self._new(home.type, items)

    def _unlisted(self, item: Node) -> list[Node]:
        words, blocks = kinds.words_and_blocks(item)
        return [*self.prose(Node(item.id, "p", children=words)), *blocks]

    def item(self, node: Node) -> list[Node]:
        """Shape an item as it would be read: a lone first paragraph is the item's own words."""
        node = _with_checkbox(_with_typed_box(node) if self._draft.from_model else node)
        words, rest = kinds.words_and_blocks(node)
        if not any(each.text != "" and not _is_aside(each) for each in words):
            words, rest = (), node.children
        blocks, spaces = self._blocks(rest), spelling(node).close
        count = sum(block.type == "p" for block in blocks)
        if words and count:
            first = [respelled(p, close=spaces) if spaces else p for p in self._new("p", words)]
            words, blocks, spaces = (), first + blocks, ""
        elif count == 1 and blocks[0].type == "p" and not blocks[0].attributes:
            words, spaces = blocks[0].children, spelling(blocks.pop(0)).close
        children = (*tidied(words, one_line=False), *blocks)
        old = self._original.find(node.id)
        if not children and old and old.children and not is_inline(old.children[0]):
            return []
        node = node.with_children(children)
        spaces = spaces if words else ""
        return [node if spaces == spelling(node).close else respelled(node, close=spaces)]

    def list_(self, node: Node) -> list[Node]:
        """Shape a list.

        A block that replaces an item splits the list, and any other block becomes an item.
        """
        old, items = self._original.find(node.id), {n.id for n in node.children if n.type == "li"}
        lost = (
            {item.id for item in old.children} - items if old and old.type == node.type else set()
        )

        def splits(child: Node) -> bool:
            is_new = child.id in lost or child.id not in self._original
            return bool(lost) and is_new and child.type in kinds.FLOW - kinds.LISTS

        blocks: list[Node] = []
        for is_split, group in groupby(node.children, splits):
            if is_split:
                blocks += group
            elif found := self._items(list(group)):
                is_first = all(block.id != node.id for block in blocks)
                part = node if is_first else Node(self._draft.mint(node.type), node.type)
                blocks.append(part.with_children(tuple(found)))
        return blocks

    def _items(self, children: Sequence[Node]) -> list[Node]:
        items: list[Node] = []
        for role, group in _by_role(children):
            for child in self._new("p", list(group)) if role == "words" else group:
                if child.type == "li":
                    items.append(child)
                elif child.type == "p":
                    items += self.item(retyped(child, "li"))
                elif items and child.type in kinds.LISTS | {COMMENT}:
                    items[-1] = items[-1].with_children((*items[-1].children, child))
                else:
                    items += self._new("li", [child])
        return items

    def table(self, node: Node) -> list[Node]:
        rows = [
            row
            for child in _without_space(node.children)
            for row in (_without_space(child.children) if child.type in _ROW_GROUPS else [child])
        ]
        old = self._original.find(node.id)
        rows = [with_cell_types(row, place == 0, old) for place, row in enumerate(rows)]
        return [node.with_children(tuple(rows))] if rows else []

    def row(self, node: Node) -> list[Node]:
        node = node.with_children(tuple(_without_space(node.children)))
        table = self._draft.node(self._draft.parent_id(node.id) or node.id)
        if table.type == "table" and table.id not in self._draft.touched:
            node = with_cell_types(node, table.children[0].id == node.id, table)
        return [node] if node.children else []

    def literal(self, node: Node) -> list[Node]:
        runs: list[Node] = []
        for child in node.children:
            if child.type == "code" and node.type == "pre":
                node = plain_attributes(node.with_attributes(node.attributes | child.attributes))
            runs += child.children if child.type == "code" else [child]
        runs = [Node("", TEXT, text="\n") if run.type == "br" else run for run in runs]
        if all(run.source is None and run.type == TEXT for run in runs):
            # A line end just inside a `pre` tag belongs to the fence, and not to the code.
            text = NEWLINE.sub("\n", "".join(map(text_of, runs))).removesuffix("\n")
            text = text if node.source else text.removeprefix("\n")
            runs = [Node("", TEXT, text=text.strip() if node.type == RAW_HTML else text)]
        node = node.with_children(tuple(run for run in runs if run.text != ""))
        return [node] if node.children or node.type == "pre" else []


def _is_aside(node: Node) -> bool:
    """Tell whether a node shows nothing: it is a comment or white space."""
    return node.type == COMMENT or (node.type == TEXT and not (node.text or "").strip(" \t\r\n"))


def _without_space(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.type != TEXT or not _is_aside(node)]


def _by_role(children: Sequence[Node]) -> Iterator[tuple[str, Iterator[Node]]]:
    """Group children as "words", "li" or "block", without the white space between blocks."""
    kept: list[Node] = []
    for are_inline, group in groupby(children, is_inline):
        nodes = list(group)
        if not are_inline or _without_space(nodes):
            kept += nodes
    return groupby(kept, _role)


def _role(node: Node) -> str:
    if is_inline(node):
        return "words"
    return "li" if node.type == "li" else "block"


def _with_typed_box(item: Node) -> Node:
    """Turn an item into a task if a model has started its words with `[x]` or `[ ]`."""
    runs = list(takewhile(lambda child: child.type == TEXT, item.children))
    box = re.match(r"\[([ xX])\] +(?=\S)", "".join(map(text_of, runs)))
    if box is None or written(runs).startswith("\\"):
        return item
    words = without(runs, [box.span()])
    item = item.with_children((*words, *item.children[len(runs) :]))
    return item.with_attributes(item.attributes | {"checked": "false" if box[1] == " " else "true"})


def _with_checkbox(item: Node) -> Node:
    """Turn an item that starts with a new checkbox, which is how HTML shows a task, into a task."""
    box = next(iter(_without_space(item.children)), item)
    if box.type != "input" or box.source or box.attributes.get("type") != "checkbox":
        return item
    item = item.with_children(tuple(child for child in item.children if child is not box))
    checked = box.attributes.get("checked", "false") != "false"
    return item.with_attributes(item.attributes | {"checked": str(checked).lower()})


_METHODS: dict[str, Callable[[_Shaper, Node], list[Node]]] = {
    **dict.fromkeys(kinds.PROSE, _Shaper.prose),
    **dict.fromkeys(kinds.CONTAINERS, _Shaper.container),
    **dict.fromkeys(kinds.LISTS, _Shaper.list_),
    **dict.fromkeys(kinds.LITERAL, _Shaper.literal),
    "li": _Shaper.item,
    "table": _Shaper.table,
    "tr": _Shaper.row,
}
