"""Works out which node of one revision is which of another, where ids do not tell."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from barkup.document.document import Document
from barkup.document.handles import handles
from barkup.document.nodes import Node, elements, fields_key, own_text, text_of, value_key, walk
from barkup.text.sequences import staying

_KeyFunction = Callable[[Node], Hashable]
_PHRASE = 3
"""How many words at the start or end of a passage serve to recognise it."""


def aligned(old: Document, new: Document) -> Node:
    """Give the root of `new`, each node bearing the id of its counterpart in `old`, if any."""
    counterparts = {theirs: ours for ours, theirs in Alignment(old, new).pairs.items()}
    spare = (name for name in handles(new.root.id.encode()) if name not in old and name not in new)

    def renamed(node: Node) -> Node:
        if not node.id:
            return node
        name = counterparts.get(node.id) or (next(spare) if node.id in old else node.id)
        return node._replace(id=name, children=tuple(map(renamed, node.children)))

    unchanged = all(counterparts.get(node.id, node.id) == node.id for node in new)
    clash = any(node.id in old and node.id not in counterparts for node in new)
    return new.root if unchanged and not clash else renamed(new.root)


class Alignment:
    """Pairs nodes by id, then by equal content, and last by place among their siblings."""

    def __init__(self, old: Document, new: Document) -> None:
        self._old, self._new = old, new
        self.pairs = {old.root.id: new.root.id}
        self.guessed: set[str] = set()
        """The old nodes for which another counterpart was as likely."""
        self.unique: set[str] = set()
        """The old nodes that say what only they and their counterparts say."""
        self._taken = {new.root.id}
        for node in old:
            if node.id in new and node.id not in self._taken and node is not old.root:
                self._pair(node, new.node(node.id))
        self._number_by_node: dict[int, int] = {}
        self._numbers: dict[Hashable, int] = {}
        if any(map(self._old_is_free, old)):
            self._pair_unique_subtrees()
            for node in old:
                if node.id in self.pairs:
                    self._pair_children(node, new.node(self.pairs[node.id]))

    def content(self, node: Node) -> int:
        """Give a number that two subtrees share just when they say the same.

        Unlike `content_key`, this ignores indentation, counts stored ids, and reads each node once.
        """
        if id(node) not in self._number_by_node:
            said = (_fields(node), self.inside(node))
            self._number_by_node[id(node)] = self._numbers.setdefault(said, len(self._numbers) + 1)
        return self._number_by_node[id(node)]

    def inside(self, node: Node) -> Hashable:
        """Give a key for a node's children and words, without its own fields."""
        return tuple(map(self.content, elements(node))), tuple(_words(node))

    def _all_but_type(self, node: Node) -> Hashable:
        if not (node.attributes or elements(node)):
            return id(node)
        return _fields_but_type(node), self.inside(node)

    def _pair(self, old: Node, new: Node) -> None:
        self.pairs[old.id] = new.id
        self._taken.add(new.id)

    # A node is free if it may still be paired. In tree JSON and markup, a stored id settles which
    # node it is, so a node with one is never free.
    def _old_is_free(self, node: Node) -> bool:
        return node.saved_id != node.id and node.id not in self.pairs

    def _new_is_free(self, node: Node) -> bool:
        return node.saved_id != node.id and node.id not in self._taken

    def _pair_unique_subtrees(self) -> None:
        """Pair subtrees whose content occurs once on each side, anywhere. This finds moves."""
        for old, new in _unique_pairs(list(self._old), list(self._new), self.content):
            if self._old_is_free(old) and self._new_is_free(new):
                for ours, theirs in zip(walk(old), walk(new), strict=True):
                    if self._old_is_free(ours) and self._new_is_free(theirs):
                        self._pair(ours, theirs)
            if self.pairs.get(old.id) == new.id:
                self.unique.add(old.id)

    def _pair_children(self, old_parent: Node, new_parent: Node) -> None:
        old_children, new_children = elements(old_parent), elements(new_parent)
        alike = _name, _opening, _ending, _fields, _type, self._all_but_type
        for key in (self.content, _nonempty_text, *alike):
            if any(map(self._old_is_free, old_children)):
                for olds, news in list(self._gaps(old_children, new_children)):
                    self._pair_in_order(olds, news, key)

    def _gaps(self, olds: list[Node], news: list[Node]) -> Iterator[tuple[list[Node], list[Node]]]:
        """Yield the free children, old and new, between each two that kept their place."""
        partners = [self.pairs[node.id] for node in olds if node.id in self.pairs]
        stay = staying(partners, [node.id for node in news])
        old_gaps: list[list[Node]] = [[]]
        new_gaps: list[list[Node]] = [[]]
        for node in olds:
            if self.pairs.get(node.id) in stay:
                old_gaps.append([])
            elif self._old_is_free(node):
                old_gaps[-1].append(node)
        for node in news:
            if node.id in stay:
                new_gaps.append([])
            elif self._new_is_free(node):
                new_gaps[-1].append(node)
        return (gap for gap in zip(old_gaps, new_gaps, strict=True) if all(gap))

    def _pair_in_order(self, olds: list[Node], news: list[Node], key: _KeyFunction) -> None:
        waiting: dict[Hashable, deque[Node]] = defaultdict(deque)
        for node in news:
            waiting[key(node)].append(node)
        counts, new_counts = Counter(map(key, olds)), Counter(map(key, news))
        for node in olds:
            if waiting[name := key(node)]:
                partner = waiting[name].popleft()
                self._pair(node, partner)
                by_place = key in (_name, _opening, _ending, _fields, _type) and counts[name] > 1
                if by_place or counts[name] != new_counts[name]:
                    self.guessed.add(node.id)


# The keys by which free siblings are paired. A key of `id(node)` matches no other node.


def _type(node: Node) -> Hashable:
    return node.type


def _name(node: Node) -> Hashable:
    return id(node) if node.name is None else (node.type, node.name)


def _opening(node: Node) -> Hashable:
    return _phrase(node, slice(_PHRASE))


def _ending(node: Node) -> Hashable:
    return _phrase(node, slice(-_PHRASE, None))


def _phrase(node: Node, part: slice) -> Hashable:
    """Key a passage by its first or last words, which most edits leave alone."""
    words = text_of(node).split() if own_text(node).strip() else []
    return (node.type, *words[part]) if len(words) > _PHRASE else id(node)


def _nonempty_text(node: Node) -> Hashable:
    return text_of(node).strip() or id(node)


def _fields(node: Node) -> Hashable:
    return node.type, _fields_but_type(node)


def _fields_but_type(node: Node) -> Hashable:
    attributes = value_key(node.attributes) if node.attributes else None
    return node.name, node.saved_id, attributes, tuple(map(fields_key, node.marks))


def _words(node: Node) -> Iterator[Hashable]:
    """Yield a node's own words by style, however its runs are split, and None for each element."""
    style, text = None, ""
    for child in (*node.children, Node("end", "")):
        if child.id or _fields(child) != style:
            if text.strip():
                yield style, text
            style, text = None if child.id else _fields(child), ""
        if child.id:
            yield None
        text += child.text or ""


def _unique_pairs(
    olds: Sequence[Node], news: Sequence[Node], key: _KeyFunction
) -> Iterator[tuple[Node, Node]]:
    old_counts, new_counts = Counter(map(key, olds)), Counter(map(key, news))
    partners = {key(node): node for node in news}
    for node in olds:
        if old_counts[key(node)] == 1 == new_counts[key(node)]:
            yield node, partners[key(node)]
