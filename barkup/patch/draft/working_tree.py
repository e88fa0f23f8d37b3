"""One parent's children while a patch is changing them."""

from collections.abc import Iterator
from itertools import chain, islice
from operator import is_not

from barkup import limits
from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.index import WIDE, Index
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, walk
from barkup.text.wording import listing, quote, similar_id

Key = str | int
"""An element's id, or a number for a run."""

END = -1


class Siblings:
    """A linked ring, so that 10,000 operations under one parent take linear time."""

    __slots__ = ("_next", "_previous", "originals")

    def __init__(self, children: tuple[Node, ...]) -> None:
        keys: list[Key] = [child.id or place for place, child in enumerate(children)]
        self.originals = dict(zip(keys, children, strict=True))
        lefts, rights = [END, *keys], [*keys, END]
        self._next = dict(zip(lefts, rights, strict=True))
        self._previous = dict(zip(rights, lefts, strict=True))

    def nodes(self, changed: dict[str, Node]) -> list[Node]:
        """In order, with the newer version of each element that has one."""
        nodes: list[Node] = []
        current, following = self.originals | changed, self._next
        key = following[END]
        while key != END:
            nodes.append(current[key])
            key = following[key]
        return nodes

    def before(self, key: Key) -> Key:
        return self._previous[key]

    def after(self, key: Key) -> Key:
        return self._next[key]

    def between(self, left: Key, right: Key) -> list[Key] | None:
        """The keys between two, or None if `right` does not come after `left`."""
        keys = []
        while (left := self._next[left]) != right:
            if left == END:
                return None
            keys.append(left)
        return keys

    def add_run(self, anchor: Key, run: Node) -> Key:
        key = len(self.originals)
        self.originals[key] = run
        self.add_after(anchor, key)
        return key

    def add_after(self, anchor: Key, key: Key) -> None:
        following = self._next[anchor]
        self._next[anchor] = self._previous[following] = key
        self._previous[key], self._next[key] = anchor, following

    def remove(self, key: Key) -> None:
        previous, following = self._previous.pop(key), self._next.pop(key)
        self._next[previous], self._previous[following] = following, previous

    def element_before(self, key: Key) -> str | None:
        key = self._previous[key]
        while isinstance(key, int) and key != END:
            key = self._previous[key]
        return key if isinstance(key, str) else None


_MOST_COMPARISONS = 120_000
"""How many ids one patch may look through for hints, so that a rejection stays quick."""
_MOST_OWNERS = 6
"""A page made from a template may have one id on thousands of rows."""


class WorkingTree:
    def __init__(self, original: Document) -> None:
        self.original, self.format = original, original.format
        self.file_note = original.note
        self.touched: set[str] = set()
        """The nodes that are new, gone, or changed in their own fields or list of children."""
        self.removed: set[str] = set()
        """The nodes of the original that were removed, even if a new one has taken the id."""
        self.deepened: set[str] = set()
        """The nodes that may now reach past the limit on depth."""

        self._index = original.index
        self._stored, self._stored_parent = self._index.nodes.get, self._index.parents.get
        self._nodes: dict[str, Node | None] = {}
        self._parents: dict[str, str | None] = {}
        self._open: dict[str, Siblings] = {}
        # Ancestors are rebuilt once, when asked for. Until then each lists its changed children.
        self._stale: dict[str, set[str]] = {}
        self._reordered: set[str] = set()
        self._comparisons_left = _MOST_COMPARISONS

    def __contains__(self, node_id: str) -> bool:
        return self._find(node_id) is not None

    def node(self, node_id: str) -> Node:
        """The node with its own fields up to date. For its children, ask for its `subtree`."""
        # `_find`, written out: a patch spends much of its time here.
        node = self._nodes[node_id] if node_id in self._nodes else self._stored(node_id)
        if node is None:
            raise self._unknown(node_id)
        return node

    def parent_id(self, node_id: str) -> str | None:
        moved = node_id in self._parents
        parent_id = self._parents[node_id] if moved else self._stored_parent(node_id)
        if parent_id is None and node_id not in self:
            raise self._unknown(node_id)
        return parent_id

    def lineage(self, node_id: str | None) -> Iterator[str]:
        """The id, and then those of its ancestors."""
        while node_id is not None:
            yield node_id
            node_id = self.parent_id(node_id)

    def depth(self, node_id: str) -> int:
        """From 1 at the root. Past the limit it stops counting."""
        return len(list(islice(self.lineage(node_id), limits.DEPTH + 1)))

    def subtree(self, node_id: str) -> Node:
        stale = self._stale
        if node_id in stale:
            pending = [node_id]
            for each in pending:
                pending += filter(stale.__contains__, stale[each])
            for each in reversed(pending):
                self._rebuild(each)
        return self.node(node_id)

    def is_taken(self, node_id: str) -> bool:
        return node_id in self or bool(self.owners(node_id))

    def was_used(self, node_id: str) -> bool:
        return node_id in self._nodes or self.is_taken(node_id)

    def owners(self, shared_id: str) -> list[str]:
        """The handles of the first few nodes that are left of those stored with one id."""
        if shared_id not in self.original.ambiguous:
            return []
        left = (each for each in self.original.ambiguous[shared_id] if each in self)
        return list(islice(left, _MOST_OWNERS))

    def finish(self) -> Document:
        old = self.original
        root, (nodes, parents, _) = self.subtree(old.root.id), self._index
        index = Index(nodes.updated(self._nodes), parents.updated(self._parents))
        new = Document(
            root, old.grammar, old.format, self.file_note, ambiguous=old.ambiguous, index=index
        )
        new.extension = old.extension
        if old.orders:
            new.orders = old.orders.copy()
            for parent_id in self._reordered:
                new.orders.pop(parent_id, None)
        return new

    def _find(self, node_id: str) -> Node | None:
        return self._nodes[node_id] if node_id in self._nodes else self._stored(node_id)

    def _siblings(self, parent_id: str) -> Siblings:
        if parent_id not in self._open:
            self._open[parent_id] = Siblings(self.node(parent_id).children)
            self._stale.setdefault(parent_id, set())
            self._reordered.add(parent_id)
            self._changed(parent_id)
        return self._open[parent_id]

    def _unlink(self, node_id: str) -> None:
        parent_id = self.parent_id(node_id) or ""
        self._siblings(parent_id).remove(node_id)
        self._stale[parent_id].discard(node_id)

    def _changed(self, node_id: str) -> None:
        self.touched.add(node_id)
        while (parent_id := self.parent_id(node_id)) is not None:
            if parent_id in self._stale:
                self._stale[parent_id].add(node_id)
                return
            self._stale[parent_id] = {node_id}
            node_id = parent_id

    def _rebuild(self, node_id: str) -> None:
        node, changed = self.node(node_id), self._stale.pop(node_id)
        if (siblings := self._open.pop(node_id, None)) is not None:
            children = siblings.nodes({key: self.node(key) for key in changed})
        elif len(node.children) < WIDE or node_id in self._reordered:
            children = [self.node(old.id) if old.id in changed else old for old in node.children]
        else:
            children, (ordinals, places) = list(node.children), self.original.order(node)
            for key in changed:
                children[places[ordinals[key]]] = self.node(key)
        # A node that was only looked into stays the same object, by which `splice` knows it.
        if len(children) != len(node.children) or any(map(is_not, children, node.children)):
            self._nodes[node_id] = node.with_children(tuple(children))

    def _register(self, root: Node, parent_id: str) -> None:
        self._parents[root.id] = parent_id
        self.deepened.add(root.id)
        for node in walk(root):
            self.touched.add(node.id)
            self._nodes[node.id] = node
            self._parents.update((child.id, node.id) for child in node.children if child.id)
            self._reordered.add(node.id)

    def _forget(self, root: Node) -> None:
        for node in walk(root):
            self.touched.add(node.id)
            self._nodes[node.id] = self._parents[node.id] = None
            if node.id in self.original:
                self.removed.add(node.id)

    def _unknown(self, node_id: str) -> Refusal:
        name = quote(node_id)
        if owners := self.owners(node_id):
            message = f"The id {name} is not unique in the document."
            lead = ", such as" if len(owners) == _MOST_OWNERS else ":"
            hint = f"Name the node by its handle{lead} {listing(map(quote, owners))}."
            return Refusal("ambiguous-id", message, node_id=node_id, hint=hint)
        if node_id in self._nodes:
            message = f"The node {name} was removed by an earlier operation of this patch."
            return Refusal("unknown-id", message, node_id=node_id)
        if HANDLE.fullmatch(node_id):
            hint = "A handle holds for one revision of a file. Take it from a view of this one."
        else:
            meant = self._meant(node_id)
            hint = f"Did you mean {quote(meant)}?" if meant else "Copy an id from the document."
        return Refusal("unknown-id", f"No node has the id {name}.", node_id=node_id, hint=hint)

    def _meant(self, node_id: str) -> str | None:
        self._comparisons_left -= len(self.original) + len(self._nodes)
        if self._comparisons_left < 0:
            return None
        ids = dict.fromkeys(chain(self._index.nodes, self._nodes))
        return similar_id(node_id, (each for each in ids if each in self))
