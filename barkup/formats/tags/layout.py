"""Line breaks and indentation around the elements that a patch adds, moves and removes.

Content without words is seen as items, which are its elements and comments, and the gaps of white
space between them. Items that stayed keep their gaps, and new ones copy their neighbours'.

White space between two inline items is content. It is never added where there was none, nor taken
where there was some, unless those items each have a line of their own.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from barkup.document.effects import Added, Moved
from barkup.document.nodes import ENTITY, TEXT, Node, walk
from barkup.formats.tags.file import TagFile
from barkup.formats.tags.runs import is_space, plain_newlines, text_run
from barkup.formats.tags.vocabularies import XML_BLOCKS
from barkup.patch.draft import Draft
from barkup.text.sequences import differing, staying

_MOST_EXAMPLES = 3000
"""How many elements are looked through to learn which types the file spreads over lines."""
_NEARBY = 24
"""How many children on each side of a change show how their parent is laid out."""
_LAST_LINE = re.compile(r"(\r\n?|\n)([ \t]*)\Z")


class _SpacedItems(NamedTuple):
    """Content without words: its elements and comments, and the white space around them."""

    items: list[Node]
    gaps: list[str]
    """The white space before each item, and then that after the last."""

    @classmethod
    def of(cls, children: Sequence[Node]) -> "_SpacedItems | None":
        """Split children into items and gaps, or give None if there are words among them."""
        lines = cls([], [""])
        for child in children:
            if is_space(child):
                lines.gaps[-1] += child.source or child.text or ""
            elif child.type in (TEXT, ENTITY):
                return None
            else:
                lines.items.append(child)
                lines.gaps.append("")
        return lines

    def item(self, place: int) -> Node | None:
        """Give the item at a place, or None beyond either edge."""
        return self.items[place] if 0 <= place < len(self.items) else None

    def between(self, left: int, right: int) -> "_SpacedItems":
        """Give the items strictly between two places, with the gaps on both their sides."""
        return _SpacedItems(self.items[left + 1 : right], self.gaps[left + 1 : right + 1])

    def children(self) -> tuple[Node, ...]:
        runs = {gap: text_run(plain_newlines(gap), gap) for gap in set(self.gaps) if gap}
        pairs = zip(self.gaps, [*self.items, None], strict=True)
        return tuple(each for gap, item in pairs for each in (runs.get(gap), item) if each)


class _ChangedStretch(NamedTuple):
    """A stretch that a patch changed, between two items that stayed."""

    left: Node | None
    """The item before the stretch, or None at the parent's edge. `right` is the one after it."""
    right: Node | None
    old: _SpacedItems
    new: _SpacedItems
    step: str
    """The gap that goes before a new item."""
    line: str
    """The gap that goes before a new item that must start a line."""


class TagLayout:
    """Lays out the children of the elements in one draft. Call `tidy` for parents first."""

    def __init__(self, draft: Draft, is_inline: Callable[[Node], bool | None]) -> None:
        """`is_inline` tells whether an element stands among words, or None for an unknown type."""
        self._draft, self._is_inline = draft, is_inline
        self._file: TagFile = draft.original.note
        self._indents: dict[str, str | None] = {draft.original.root.id: ""}

    def tidy(self, node: Node) -> Node:
        """Give the node with fitting white space around the children that the patch changed."""
        before = self._draft.original.find(node.id) or node.with_children(())
        start, old_end, end = differing(before.children, node.children)
        items = keys(node.children[start:end])
        same_items = keys(before.children[start:old_end]) == items
        if same_items and self._placed_by.keys().isdisjoint(items):
            return node
        low, beyond = max(start - _NEARBY, 0), min(_NEARBY, len(node.children) - end)
        old = _SpacedItems.of(before.children[low : old_end + beyond])
        new = _SpacedItems.of(node.children[low : end + beyond])
        if old is None or new is None or self._is_preserved(node.id):
            return node
        if (lines := self._laid_out(node, old, new)) is None:
            return node
        middle = _with_old_runs(lines.children(), node.children[low : end + beyond])
        return node.with_children(node.children[:low] + middle + node.children[end + beyond :])

    def _laid_out(self, node: Node, old: _SpacedItems, new: _SpacedItems) -> _SpacedItems | None:
        """Give the new items with the gaps that they should have, or None to leave them alone."""
        if old.items and any(map(_breaks, old.gaps)) and any(new.gaps):
            model = next(filter(_breaks, old.gaps[:-1]), old.gaps[0])
            return self._rearranged(node, old, new, model)
        if node.source and not node.source.start and self._draft.parent_id(node.id):
            # An element that HTML only implies starts where its first child does.
            indent = self._indent_of(node.id)
            model = "" if indent is None else self._file.newline + indent
            old = old if old.items else _SpacedItems(new.items[:1], ["", ""])
            return self._rearranged(node, old, new, model) if old.items else None
        if not old.items and new.items and (end_line := self._spread(node, new)):
            item_line = end_line + self._file.indent
            return _SpacedItems(new.items, [item_line] * len(new.items) + [end_line])
        return None

    def _rearranged(
        self, parent: Node, old: _SpacedItems, new: _SpacedItems, model: str
    ) -> _SpacedItems:
        """Keep the gap before each item that stayed, and give new items their neighbour's.

        `model` is the gap to copy until an item that stayed supplies a nearer one.
        """
        between = set(old.gaps[1:-1])
        usual = between.pop() if len(between) == 1 and all(item.id for item in old.items) else ""
        lines, waiting, line = _SpacedItems([], []), list[Node](), _last_line(model)
        apart = {
            item.id
            for item, *gaps in zip(old.items, old.gaps, old.gaps[1:], strict=False)
            if all(gaps)
        }
        for (left, new_left), (right, new_right) in pairwise(_stayed(old, new, self._placed_by)):
            if left > 0 and old.items[left].id:
                model = old.gaps[left]
            was, now = old.between(left, right), new.between(new_left, new_right)
            now, waiting = _SpacedItems([*waiting, *now.items], [""] * len(waiting) + now.gaps), []
            # What stood apart from its neighbours still does, once it has been moved among them.
            spaced = all(was.gaps) and all(item.id in apart for item in now.items)
            step = usual or _last_line(model) or (" " if spaced else "")
            change = _ChangedStretch(old.item(left), old.item(right), was, now, step, line)
            if _splits_off_a_comment(change, old.gaps[right + 1 : right + 2]):
                waiting = now.items
                lines.gaps.extend(was.gaps)
            else:
                lines.items.extend(now.items)
                lines.gaps.extend(self._gaps(parent, change, spaced=spaced))
            lines.items.extend(new.items[new_right : new_right + 1])
        return lines

    def _gaps(self, parent: Node, change: _ChangedStretch, *, spaced: bool) -> list[str]:
        """Choose the gaps of one changed stretch. `spaced` is whether its items all stood apart."""
        left, right, old, new, step, _ = change
        if not (old.items or new.items):
            return new.gaps
        inline = [self._among_words(each, parent) for each in (left, *new.items, right)]
        touching = [one and other for one, other in pairwise(inline)]
        if not new.items:
            return [_closed_up(change, inline=touching[0] or self._among_words(None, parent))]
        first = old.gaps[0] if old.items or left is None else step
        last = old.gaps[-1] if old.items or left is not None else step
        gaps = [first, *[step] * (len(new.items) - 1), last]
        for place, pair in enumerate(pairwise(new.items), 1):
            if touching[place] and self._came_together(*pair):
                gaps[place], touching[place] = new.gaps[place], False
        if not any(touching) or self._stand_apart(parent, change, spaced=spaced):
            return gaps
        if right is None and not (old.items or new.gaps[-1]) and _breaks(new.gaps[0]):
            # What is appended goes before the line break that belongs to the end tag.
            return [step or change.line, *new.gaps[1:-1], new.gaps[0]]
        return new.gaps

    def _stand_apart(self, parent: Node, change: _ChangedStretch, *, spaced: bool) -> bool:
        """Tell whether inline items are in a list, as links in a menu are, and not a sentence."""
        left, right, old, new, step, _ = change
        if "".join(old.gaps) != ("".join(new.gaps) if old.items else new.gaps[0] + new.gaps[-1]):
            return False  # The patch has said where the space goes.
        if spaced:
            return True
        own = old.gaps
        if not self._among_words(None, parent):
            # The gaps at the edges of a block are not between words.
            own = own[0 if left else 1 : None if right else -1]
        return all(map(_breaks, [*own, step]))

    def _among_words(self, item: Node | None, parent: Node) -> bool:
        """Tell whether white space beside an item is content.

        None stands for the parent's edge, where it is content if the parent is inline.
        """
        if item is None:
            return bool(self._is_inline(parent) and self._draft.parent_id(parent.id))
        verdict = self._is_inline(item) if item.id else True
        return parent.type in self._draft.format.paragraph_types if verdict is None else verdict

    def _came_together(self, one: Node, other: Node) -> bool:
        """Tell whether one operation placed both items, and so chose the space between them."""
        return self._placed_by.get(one.id) == self._placed_by.get(other.id)

    @cached_property
    def _placed_by(self) -> dict[str, int]:
        """For each element that was added or moved, the index of the operation that did it."""
        effects = self._draft.effects
        return {each.node_id: each.op_index for each in effects if isinstance(each, Added | Moved)}

    def _is_preserved(self, node_id: str) -> bool:
        """Tell whether all white space in an element is content, as it is in `pre`."""
        draft = self._draft
        verdicts = (draft.format.keeps_space(draft.node(id)) for id in draft.lineage(node_id))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _spread(self, node: Node, lines: _SpacedItems) -> str | None:
        """Decide whether the first children of an empty element should have a line each.

        If so, give the line break and indentation that go before its end tag.
        """
        inline = [self._among_words(item, node) for item in lines.items]
        glued = any(
            inline[at - 1] and inline[at] and not _breaks(lines.gaps[at])
            for at in range(1, len(inline))
        )
        found = _LAST_LINE.search(lines.gaps[0] + lines.gaps[-1])
        if found and node.id in self._draft.original:
            together = all(self._came_together(*pair) for pair in pairwise(lines.items))
            return None if glued and together else found[0]
        if any(gap and not _breaks(gap) for gap in lines.gaps):
            return None
        indent = self._indent_of(node.id)
        if indent is None or not self._spread_types:
            return None
        blocks = all(self._is_inline(item) is False for item in lines.items)
        most = self._spread_types.get(node.type, 0)
        if node.type not in self._spread_types:
            blocks = blocks or all(item.type in XML_BLOCKS for item in lines.items)
        # Inline items that touch are parted only in a record: a type of element that has a line
        # for each of several fields elsewhere in the file.
        is_record = most > 1 and not self._among_words(None, node)
        spread = blocks or (most and (is_record or not glued)) or _breaks(lines.gaps[0])
        return self._file.newline + indent if spread else None

    def _indent_of(self, node_id: str) -> str | None:
        """Give the indentation of an element, or None if it does not start a line."""
        if node_id not in self._indents:
            parent = self._draft.subtree(self._draft.parent_id(node_id) or "")
            is_implied = parent.type == "tbody" and parent.source and not parent.source.start
            indent = self._indent_of(parent.id) if is_implied else None
            for child in parent.children:
                self._indents[child.id] = indent
                indent = _indentation(child.text or "") if child.type == TEXT else None
        return self._indents[node_id]

    @cached_property
    def _spread_types(self) -> dict[str, int]:
        """For each type in the file, the most children that it has on lines of their own.

        The number is 0 unless every example of the type is laid out so. A file with no layout at
        all gives no types.
        """
        types: dict[str, int] = {}
        has_layout = False
        for node in islice(walk(self._draft.original.root), _MOST_EXAMPLES):
            lines = _SpacedItems.of(node.children[:20])
            if lines is None or lines.items:
                spread = lines is not None and _breaks(lines.gaps[0]) > 0
                items = sum(1 for gap in lines.gaps[:-1] if _breaks(gap)) if lines and spread else 0
                most = types.get(node.type, items)
                types[node.type] = max(most, items) if most and items else 0
                has_layout |= spread
        return types if has_layout else {}


def _stayed(
    old: _SpacedItems, new: _SpacedItems, placed: Container[str]
) -> Iterator[tuple[int, int]]:
    """Give the old and new place of each item that kept its order and was not `placed` anew.

    The first and last pairs are the parent's edges, just outside the items.
    """
    olds, news = (
        {_key(item): at for at, item in enumerate(side.items) if item.id not in placed}
        for side in (old, new)
    )
    yield -1, -1
    in_order = (sorted(side, key=side.__getitem__) for side in (olds, news))
    yield from sorted((olds[key], news[key]) for key in staying(*in_order))
    yield len(old.items), len(new.items)


def _splits_off_a_comment(change: _ChangedStretch, after: list[str]) -> bool:
    """Tell whether new items would part a comment at the end of a line from its element."""
    left, right, old, new, *_ = change
    is_remark = left and right and not right.id and not old.items and not _breaks(old.gaps[0])
    return bool(is_remark and new.items and _breaks("".join(after)))


def _closed_up(change: _ChangedStretch, *, inline: bool) -> str:
    """Choose the gap that remains where items were removed: the widest, or that at the edge."""
    left, right, old, new, *_ = change
    remaining = [gap for gap in old.gaps if gap in new.gaps[0]]
    widest = max(reversed(remaining), key=lambda gap: (_breaks(gap), bool(gap)), default="")
    kept = widest if left and right else old.gaps[0 if right else -1]
    return kept or (widest or new.gaps[0] if inline or (left and right) else "")


def _with_old_runs(children: tuple[Node, ...], old: tuple[Node, ...]) -> tuple[Node, ...]:
    """Reuse the old objects for equal children at either end, so that the edit stays small."""
    most = min(len(children), len(old))
    start = next((at for at in range(most) if not _is_unchanged(children[at], old[at])), most)
    rest = range(most - start)
    shared = next((at for at in rest if not _is_unchanged(children[~at], old[~at])), len(rest))
    return old[:start] + children[start : len(children) - shared] + old[len(old) - shared :]


def _is_unchanged(one: Node, other: Node) -> bool:
    return one is other or (one.type == TEXT and one == other)


def _breaks(gap: str) -> int:
    """Count the line breaks in white space."""
    return max(gap.count("\n"), gap.count("\r"))


def _last_line(gap: str) -> str:
    """Give the last line break of a gap and the indentation after it, or else the whole gap."""
    found = _LAST_LINE.search(gap)
    return found[0] if found else gap


def _indentation(text: str) -> str | None:
    """Give the indentation that a run of white space ends in, or None if it starts no line."""
    return text.rpartition("\n")[2] if "\n" in text and not text.strip(" \t\n") else None


def _key(node: Node) -> str | int:
    return node.id or id(node)


def keys(nodes: Sequence[Node]) -> list[str | int]:
    """Identify the children other than text: an element by its id, and a comment as an object."""
    return [_key(node) for node in nodes if node.type != TEXT]
