"""A document in the middle of a patch: a scratch layer over one that never changes."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from barkup.core import limits
from barkup.core.changes import Change, Position
from barkup.core.document import Document
from barkup.core.handles import HANDLE, fresh_id
from barkup.core.issues import Refusal
from barkup.core.nodes import Node, walk
from barkup.core.serial import Index
from barkup.core.siblings import END, Siblings
from barkup.core.wording import listing, quote, similar_id

_MOST_COMPARISONS = 120_000
"""How many ids one patch may look through for hints, so that a rejection stays quick."""
_MOST_OWNERS = 6
"""A page made from a template may have one id on thousands of rows."""


class Placement(NamedTuple):
    how: str
    """`before`, `after` or `parentId`."""
    anchor: str


class Draft:
    def __init__(self, original: Document) -> None:
        self.original, self.format = original, original.format
        self.changes: list[Change] = []
        self.touched: set[str] = set()
        """The nodes that are new, gone, or changed in their own fields or list of children."""
        self.removed: set[str] = set()
        """The nodes of the original that are gone."""
        self.verbatim: set[str] = set()
        self.deepened: set[str] = set()
        """The nodes that may now reach past the limit on depth."""

        self._index = original._index
        self._nodes: dict[str, Node | None] = {}
        self._parents: dict[str, str | None] = {}
        self._open: dict[str, Siblings] = {}
        # Ancestors are rebuilt once, when asked for. Until then each lists its changed children.
        self._stale: dict[str, set[str]] = {}
        self._minted = 0
        self._comparisons_left = _MOST_COMPARISONS

    def __contains__(self, node_id: str) -> bool:
        return self._find(node_id) is not None

    def node(self, node_id: str) -> Node:
        """The node with its own fields up to date. For its children, ask for its `subtree`."""
        node = self._find(node_id)
        if node is None:
            raise self._unknown(node_id)
        return node

    def parent_id(self, node_id: str) -> str | None:
        moved = node_id in self._parents
        parent_id = self._parents[node_id] if moved else self._index.parents.get(node_id)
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
        pending = [node_id] if node_id in self._stale else []
        for each in pending:
            pending.extend(child for child in self._stale[each] if child in self._stale)
        for each in reversed(pending):
            self._rebuild(each)
        return self.node(node_id)

    def parent_for(self, placement: Placement) -> str:
        self.node(placement.anchor)
        if placement.how == "parentId":
            return placement.anchor
        parent_id = self.parent_id(placement.anchor)
        if parent_id is None:
            raise Refusal(
                "root-anchor",
                f"Nothing can go {placement.how} {quote(placement.anchor)}, which is the root.",
                node_id=placement.anchor,
                hint='Use "before" or "after" with the id of a sibling, or "parentId" to append.',
            )
        return parent_id

    def position(self, node_id: str) -> Position:
        parent_id = self.parent_id(node_id) or ""
        return Position(parent_id, self._siblings(parent_id).element_before(node_id))

    def is_taken(self, node_id: str) -> bool:
        return node_id in self or bool(self.owners(node_id))

    def owners(self, shared_id: str) -> list[str]:
        """The handles of the first few nodes that are left of those stored with one id."""
        if shared_id not in self.original.ambiguous:
            return []
        left = (each for each in self.original.ambiguous[shared_id] if each in self)
        return list(islice(left, _MOST_OWNERS))

    def mint(self, seed: str) -> str:
        """An id that neither the original nor this patch has used."""
        self._minted += 1
        return fresh_id(
            f"{self.original.root.id} {len(self.original)} {self._minted} {seed}",
            lambda name: name in self._nodes or self.is_taken(name),
            saved=not self.format.native,
        )

    def update(self, node: Node) -> None:
        """Store a changed copy of what `node` gave, with the same id and children."""
        self._nodes[node.id] = node
        self._changed(node.id)

    def set_children(self, node_id: str, children: Sequence[Node]) -> None:
        """Replace all the children with runs, new elements and elements from its `subtree`."""
        node = self.subtree(node_id)
        kept = {id(child) for child in node.children} & {id(child) for child in children}
        for child in node.children:
            if id(child) not in kept:
                self._forget(child)
        for child in children:
            if child.id and id(child) not in kept:
                self._register(child, node_id)
        self.update(node.with_children(tuple(children)))

    def insert(self, node: Node, placement: Placement) -> None:
        parent_id = self.parent_for(placement)
        self._register(node, parent_id)
        self._link(node.id, parent_id, placement)

    def remove(self, node_id: str) -> Node:
        node = self.subtree(node_id)
        self._unlink(node_id)
        self._forget(node)
        return node

    def move(self, node_id: str, placement: Placement) -> None:
        parent_id = self.parent_for(placement)
        lineage = list(self.lineage(node_id))
        if self.depth(parent_id) >= len(lineage) or not self.deepened.isdisjoint(lineage):
            self.deepened.add(node_id)
        self._unlink(node_id)
        self._parents[node_id] = parent_id
        self._link(node_id, parent_id, placement)

    def finish(self) -> Document:
        old = self.original
        root, (nodes, parents, _) = self.subtree(old.root.id), self._index
        index = Index(nodes.updated(self._nodes), parents.updated(self._parents))
        return Document(
            root, old.grammar, old.format, old.note, ambiguous=old.ambiguous, index=index
        )

    def _find(self, node_id: str) -> Node | None:
        return self._nodes[node_id] if node_id in self._nodes else self._index.nodes.get(node_id)

    def _siblings(self, parent_id: str) -> Siblings:
        if parent_id not in self._open:
            self._open[parent_id] = Siblings(self.node(parent_id).children)
            self._stale.setdefault(parent_id, set())
            self._changed(parent_id)
        return self._open[parent_id]

    def _link(self, node_id: str, parent_id: str, placement: Placement) -> None:
        siblings = self._siblings(parent_id)
        if placement.how == "after":
            siblings.add_after(placement.anchor, node_id)
        else:
            siblings.add_before(placement.anchor if placement.how == "before" else END, node_id)
        self._stale[parent_id].add(node_id)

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
            current = siblings.originals | {key: self.node(key) for key in changed}
            children = [current[key] for key in siblings]
        else:
            children = [self.node(old.id) if old.id in changed else old for old in node.children]
        self._nodes[node_id] = node.with_children(tuple(children))

    def _register(self, root: Node, parent_id: str) -> None:
        self._parents[root.id] = parent_id
        self.deepened.add(root.id)
        for node in walk(root):
            self.touched.add(node.id)
            self._nodes[node.id] = node
            self._parents.update((child.id, node.id) for child in node.children if child.id)
            self.removed.discard(node.id)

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
