"""Says which nodes of a file that was read again, after quoted edits, are the old ones.

Only the nodes near a quote are looked into. Those are *opened*, and each of their children that no
quote touches is paired whole, by its place in the text.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import attrgetter

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.nodes import Node, content_key, elements, walk
from barkup.document.syntax import Span
from barkup.patch.quoting.splicing import Stretches

_ID, _TYPE = attrgetter("id"), attrgetter("type")
_Edges = tuple[int | None, int | None]
"""The places of a node's first and last character in the new text, or None for a deleted one."""


class Side:
    """The document before the edits, or the one after them, with its text."""

    def __init__(self, document: Document, text: str) -> None:
        self.document, self.text = document, text
        self.spans: Mapping[str, Span] = document.spans or {}
        self.quoted = self.changed = Stretches([])
        self.opened: dict[str, Node] = {}
        self._children: dict[str, list[Node]] = {}

    def mark(self, quoted: Sequence[Span], changed: Sequence[Span]) -> None:
        """Note which stretches of the text were quoted, and which parts of those differ."""
        self.quoted, self.changed = Stretches(quoted), Stretches(changed)

    def _elements(self, node: Node) -> list[Node]:
        if node.id not in self._children:
            self._children[node.id] = elements(node)
        return self._children[node.id]

    def open(self, node: Node) -> list[Node]:
        """Look into a node, and into each below it that a quote touches. Give all that were met."""
        self.opened[node.id] = node
        children, touched = self._elements(node), set[int]()
        for number in self.quoted.touching(self.spans[node.id]):
            start, end = self.quoted.spans[number]
            first = bisect_left(children, start, key=lambda each: self.spans[each.id].end)
            last = bisect_right(children, end, first, key=lambda each: self.spans[each.id].start)
            touched.update(range(first, last))
        met, done = [], 0
        for place in sorted(touched):
            met += [*children[done : place + 1], *self.open(children[place])]
            done = place + 1
        return met + children[done:]

    def chain(self, span: Span) -> list[Node]:
        """List the nodes that hold a stretch, from the root down."""
        chain = [self.document.root]
        while children := self._elements(chain[-1]):
            place = bisect_right(children, span.start, key=lambda each: self.spans[each.id].start)
            while place and (found := self.spans[children[place - 1].id]).start == found.end:
                place -= 1
            if not place or self.spans[children[place - 1].id].end < max(span.end, span.start + 1):
                break
            chain.append(children[place - 1])
        return chain

    def holder(self, span: Span) -> Node:
        """Give the innermost node that holds a stretch."""
        return self.chain(span)[-1]

    def is_quoted(self, node: Node) -> bool:
        """Tell whether a quote covers some of a node."""
        return bool(self.quoted.overlapping(self.spans[node.id]))

    def may_change_type(self, node: Node) -> bool:
        """Tell whether a node's opening is quoted, which is where its type is written."""
        start, _ = span = self.spans[node.id]
        if not (numbers := self.quoted.overlapping(span)):
            return False
        before = self.text[start : self.quoted.spans[numbers[0]].start]
        return self.document.format.has_any_key or not any(map(str.isalnum, before))

    def has_quoted_ends(self, node: Node) -> bool:
        start, end = self.spans[node.id]
        return self.quoted.holds(start) and self.quoted.holds(end - 1)


class Pairs:
    """Pairs the old and new nodes that were met on the way to a quote.

    A pair that was not opened stands for all inside it, and its children are not listed.
    """

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.new_of: dict[str, Node] = {}
        self.old_of: dict[str, Node] = {}
        self._pair(old.document.root, new.document.root)
        self.free_olds = old.open(old.document.root)
        """The old nodes that were met, and that have no pair."""
        self.free_news = new.open(new.document.root)
        self._pair_all_closed()
        self._pair_by_place()
        self._pair_by(lambda node, _: None if HANDLE.fullmatch(node.id) else node.id)
        self._pair_by(self._content)
        for typed in (True, False):
            for edges in (slice(0, 2), slice(0, 1), slice(1, 2)):
                self._pair_by(self._place(edges, typed))
        self._pair_siblings()

    def _pair(self, old: Node, new: Node) -> None:
        self.new_of[old.id], self.old_of[new.id] = new, old

    def _edges(self, node: Node, side: Side) -> _Edges:
        start, end = side.spans[node.id]
        if side is self.new:
            return start, end - 1
        carried, changed = side.changed.carried, self.new.changed
        return carried(start, changed), carried(end - 1, changed)

    def _place(self, edges: slice, typed: bool) -> Callable[[Node, Side], Hashable]:
        """Make a key of one or both of a node's edges, with its type or without."""

        def key(node: Node, side: Side) -> Hashable:
            places = tuple(self._edges(node, side))[edges]
            if None in places or not (typed or side.may_change_type(node)):
                return None
            return places, node.type if typed else None

        return key

    def _content(self, node: Node, side: Side) -> Hashable:
        """Key a node that is quoted whole by what it says. This finds one that was moved."""
        return content_key(node) if side.has_quoted_ends(node) else None

    def _pair_all_closed(self) -> None:
        """Pair the nodes that no quote touches in one go, if they are alike. They mostly are."""
        olds = [node for node in self.free_olds if node.id not in self.old.opened]
        news = [node for node in self.free_news if node.id not in self.new.opened]
        if _sizes(olds, self.old) == _sizes(news, self.new):
            self.new_of.update(zip(map(_ID, olds), news, strict=True))
            self.old_of.update(zip(map(_ID, news), olds, strict=True))
            self._drop_paired()

    def _pair_by_place(self) -> None:
        """Pair the nodes whose ends have stayed, opening any that an edit beside it has resized."""
        while True:
            self._pair_by(self._place(slice(0, 2), typed=True))
            olds = self._resized(self.old, self.free_olds, self.new, self.free_news)
            news = self._resized(self.new, self.free_news, self.old, self.free_olds)
            if not (olds or news):
                return
            self.free_olds += [each for node in olds for each in self.old.open(node)]
            self.free_news += [each for node in news for each in self.new.open(node)]

    def _resized(
        self, side: Side, free: list[Node], other: Side, other_free: list[Node]
    ) -> list[Node]:
        def ends(node: Node, its_side: Side) -> set[Hashable]:
            return {(node.type, *each) for each in enumerate(self._edges(node, its_side))}

        wanted = set().union(*(ends(node, other) for node in other_free))
        resized = [
            node for node in free if node.id not in side.opened and ends(node, side) & wanted
        ]
        partners = self.new_of if other is self.old else self.old_of
        lopsided = (partners[each] for each in other.opened if each in partners)
        return [*resized, *(node for node in lopsided if node.id not in side.opened)]

    def _pair_by(self, key: Callable[[Node, Side], Hashable]) -> None:
        """Pair free nodes that have the same key, in order. A key of None pairs with nothing."""
        if not (self.free_olds and self.free_news):
            return
        waiting: dict[Hashable, deque[Node]] = defaultdict(deque)
        for node in self.free_news:
            waiting[key(node, self.new)].append(node)
        waiting.pop(None, None)
        for old in self.free_olds:
            candidates = None if old.id in self.new_of else waiting.get(key(old, self.old))
            while candidates and candidates[0].id in self.old_of:
                candidates.popleft()
            if candidates and candidates[0].saved_id == old.saved_id:
                self._pair(old, new := candidates.popleft())
                if key == self._content:
                    self._pair_inside(old, new)
        self._drop_paired()

    def _pair_inside(self, old: Node, new: Node) -> None:
        for ours, theirs in zip(walk(old), walk(new), strict=True):
            is_free = ours.id not in self.new_of and theirs.id not in self.old_of
            if is_free and ours.saved_id == theirs.saved_id:
                self._pair(ours, theirs)

    def _pair_siblings(self) -> None:
        """Pair what is left under each pair of parents, by type and name, in order."""
        for old_id, old in self.old.opened.items():
            if not (self.free_olds and self.free_news and (new := self.new_of.get(old_id))):
                continue
            waiting: dict[Hashable, deque[Node]] = defaultdict(deque)
            for child in elements(new):
                if new.id in self.new.opened and child.id not in self.old_of:
                    waiting[self._kind(child, self.new)].append(child)
            for child in elements(old):
                if child.id not in self.new_of and (
                    alike := waiting.get(self._kind(child, self.old))
                ):
                    self._pair(child, alike.popleft())
        self._drop_paired()

    def _kind(self, node: Node, side: Side) -> Hashable:
        """Key a node by its type and the first quote that touches it, so that pairs stay near."""
        quotes = side.quoted.touching(side.spans[node.id])
        return node.type, node.name, node.saved_id, quotes.start

    def _drop_paired(self) -> None:
        self.free_olds = [node for node in self.free_olds if node.id not in self.new_of]
        self.free_news = [node for node in self.free_news if node.id not in self.old_of]


def _sizes(nodes: Sequence[Node], side: Side) -> tuple[list[str], list[int]]:
    spans = map(side.spans.__getitem__, map(_ID, nodes))
    return list(map(_TYPE, nodes)), [end - start for start, end in spans]
