"""Line breaks and indentation around the elements that a patch adds, moves and removes.

White space between two inline things is content. It is never added where there was none, nor
taken where there was some, unless those things each have a line of their own.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice, pairwise

from barkup.document.effects import Added, Moved
from barkup.document.nodes import TEXT, Node, walk
from barkup.formats.tags.file import TagFile
from barkup.formats.tags.lines import (
    LAST_LINE,
    Difference,
    Lines,
    breaks,
    closed_up,
    indentation,
    keys,
    last_line,
    splits_a_remark,
    stayed,
    with_old_runs,
)
from barkup.formats.tags.vocabularies import XML_BLOCKS
from barkup.patch.draft import Draft
from barkup.text.sequences import differing

_MOST_EXAMPLES = 3000
"""How many elements are looked through to learn which types the file spreads over lines."""
_NEARBY = 24
"""How many children on each side of a change show how their parent is laid out."""


class Layout:
    """Call `tidy` for parents before their children."""

    def __init__(self, draft: Draft, is_inline: Callable[[Node], bool | None]) -> None:
        """`is_inline` gives None for a type that the format does not know."""
        self._draft, self._is_inline = draft, is_inline
        self._file: TagFile = draft.original.note
        self._margins: dict[str, str | None] = {draft.original.root.id: ""}

    def tidy(self, node: Node) -> Node:
        before = self._draft.original.find(node.id) or node.with_children(())
        start, old_end, end = differing(before.children, node.children)
        items = keys(node.children[start:end])
        if keys(before.children[start:old_end]) == items and self._placed_by.keys().isdisjoint(
            items
        ):
            return node
        low, beyond = max(start - _NEARBY, 0), min(_NEARBY, len(node.children) - end)
        old = Lines.of(before.children[low : old_end + beyond])
        new = Lines.of(node.children[low : end + beyond])
        if old is None or new is None or self._is_preserved(node.id):
            return node
        if (lines := self._laid_out(node, old, new)) is None:
            return node
        middle = with_old_runs(lines.children(), node.children[low : end + beyond])
        return node.with_children(node.children[:low] + middle + node.children[end + beyond :])

    def _laid_out(self, node: Node, old: Lines, new: Lines) -> Lines | None:
        if old.items and any(map(breaks, old.gaps)) and any(new.gaps):
            model = next(filter(breaks, old.gaps[:-1]), old.gaps[0])
            return self._rearranged(node, old, new, model)
        if node.source and not node.source.start and self._draft.parent_id(node.id):
            # An element that HTML only implies starts where its first child does.
            indent = self._margin(node.id)
            model = "" if indent is None else self._file.newline + indent
            old = old if old.items else Lines(new.items[:1], ["", ""])
            return self._rearranged(node, old, new, model) if old.items else None
        if not old.items and new.items and (margin := self._spread(node, new)):
            return Lines(new.items, [*[margin + self._file.indent] * len(new.items), margin])
        return None

    def _rearranged(self, parent: Node, old: Lines, new: Lines, model: str) -> Lines:
        """What stayed keeps the space before it. What is new takes after its neighbour."""
        between = set(old.gaps[1:-1])
        usual = between.pop() if len(between) == 1 and all(item.id for item in old.items) else ""
        lines, waiting, line = Lines([], []), list[Node](), last_line(model)
        apart = {
            item.id
            for item, *gaps in zip(old.items, old.gaps, old.gaps[1:], strict=False)
            if all(gaps)
        }
        for (left, new_left), (right, new_right) in pairwise(stayed(old, new, self._placed_by)):
            if left > 0 and old.items[left].id:
                model = old.gaps[left]
            sides = (old.items[at] if 0 <= at < len(old.items) else None for at in (left, right))
            was, now = old.between(left, right), new.between(new_left, new_right)
            now, waiting = Lines([*waiting, *now.items], [""] * len(waiting) + now.gaps), []
            # What stood apart from its neighbours still does, once it has been moved among them.
            spaced = all(was.gaps) and all(item.id in apart for item in now.items)
            step = usual or last_line(model) or (" " if spaced else "")
            change = Difference(next(sides), next(sides), was, now, step, line)
            if splits_a_remark(change, old.gaps[right + 1 : right + 2]):
                waiting = now.items
                lines.gaps.extend(was.gaps)
            else:
                lines.items.extend(now.items)
                lines.gaps.extend(self._gaps(parent, change, spaced=spaced))
            lines.items.extend(new.items[new_right : new_right + 1])
        return lines

    def _gaps(self, parent: Node, change: Difference, *, spaced: bool) -> list[str]:
        left, right, old, new, step, _ = change
        if not (old.items or new.items):
            return new.gaps
        inline = [self._among_words(each, parent) for each in (left, *new.items, right)]
        touching = [one and other for one, other in pairwise(inline)]
        if not new.items:
            return [closed_up(change, inline=touching[0] or self._among_words(None, parent))]
        first = old.gaps[0] if old.items or left is None else step
        last = old.gaps[-1] if old.items or left is not None else step
        gaps = [first, *[step] * (len(new.items) - 1), last]
        for place, pair in enumerate(pairwise(new.items), 1):
            if touching[place] and self._came_together(*pair):
                gaps[place], touching[place] = new.gaps[place], False
        if not any(touching) or self._stand_apart(parent, change, spaced=spaced):
            return gaps
        if right is None and not (old.items or new.gaps[-1]) and breaks(new.gaps[0]):
            # What is appended goes before the line break that belongs to the end tag.
            return [step or change.line, *new.gaps[1:-1], new.gaps[0]]
        return new.gaps

    def _stand_apart(self, parent: Node, change: Difference, *, spaced: bool) -> bool:
        """Whether inline items are in a list, as links in a menu are, and not in a sentence."""
        left, right, old, new, step, _ = change
        if "".join(old.gaps) != ("".join(new.gaps) if old.items else new.gaps[0] + new.gaps[-1]):
            return False  # The patch has said where the space goes.
        if spaced:
            return True
        own = (
            old.gaps
            if self._among_words(None, parent)
            else old.gaps[not left : None if right else -1]
        )
        return all(map(breaks, [*own, step]))

    def _among_words(self, item: Node | None, parent: Node) -> bool:
        """None is the parent's edge, which joins what is inside to what is outside, if inline."""
        if item is None:
            return bool(self._is_inline(parent) and self._draft.parent_id(parent.id))
        verdict = self._is_inline(item) if item.id else True
        return parent.type in self._draft.format.paragraph_types if verdict is None else verdict

    def _came_together(self, one: Node, other: Node) -> bool:
        return self._placed_by.get(one.id) == self._placed_by.get(other.id)

    @cached_property
    def _placed_by(self) -> dict[str, int]:
        effects = self._draft.effects
        return {each.node_id: each.op_index for each in effects if isinstance(each, Added | Moved)}

    def _is_preserved(self, node_id: str) -> bool:
        draft = self._draft
        verdicts = (draft.format.keeps_space(draft.node(id)) for id in draft.lineage(node_id))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _spread(self, node: Node, lines: Lines) -> str | None:
        """The line break before the end tag, if first children should have lines of their own."""
        inline = [self._among_words(item, node) for item in lines.items]
        glued = any(
            inline[at - 1] and inline[at] and not breaks(lines.gaps[at])
            for at in range(1, len(inline))
        )
        found = LAST_LINE.search(lines.gaps[0] + lines.gaps[-1])
        if found and node.id in self._draft.original:
            together = all(self._came_together(*pair) for pair in pairwise(lines.items))
            return None if glued and together else found[0]
        if any(gap and not breaks(gap) for gap in lines.gaps):
            return None
        margin = self._margin(node.id)
        if margin is None or not self._spread_types:
            return None
        blocks = all(self._is_inline(item) is False for item in lines.items)
        most = self._spread_types.get(node.type, 0)
        if node.type not in self._spread_types:
            blocks = blocks or all(item.type in XML_BLOCKS for item in lines.items)
        # Only a record, whose like have a line for each of several fields, parts inline ones.
        is_record = most > 1 and not self._among_words(None, node)
        spread = blocks or (most and (is_record or not glued)) or breaks(lines.gaps[0])
        return self._file.newline + margin if spread else None

    def _margin(self, node_id: str) -> str | None:
        """The indentation of an element that starts a line."""
        if node_id not in self._margins:
            parent = self._draft.subtree(self._draft.parent_id(node_id) or "")
            is_implied = parent.type == "tbody" and parent.source and not parent.source.start
            margin = self._margin(parent.id) if is_implied else None
            for child in parent.children:
                self._margins[child.id] = margin
                margin = indentation(child.text or "") if child.type == TEXT else None
        return self._margins[node_id]

    @cached_property
    def _spread_types(self) -> dict[str, int]:
        """For the types that always have a line for each child, the most children. Else 0."""
        types: dict[str, int] = {}
        has_layout = False
        for node in islice(walk(self._draft.original.root), _MOST_EXAMPLES):
            lines = Lines.of(node.children[:20])
            if lines is None or lines.items:
                spread = lines is not None and breaks(lines.gaps[0]) > 0
                items = sum(map(bool, map(breaks, lines.gaps[:-1]))) if lines and spread else 0
                most = types.get(node.type, items)
                types[node.type] = most and items and max(most, items)
                has_layout |= spread
        return types if has_layout else {}
