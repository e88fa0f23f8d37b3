"""The tree of a document while a patch is changing it.

Only what has changed is stored, over the index of the original. A changed list of children or of
attributes stays open in a mutable form, and becomes part of a node again when that is asked for. So
many changes in one place cost little more than one each.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate, chain, islice
from operator import is_not

from barkup import limits
from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.handles import HANDLE
from barkup.document.index import WIDE, Index
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, text_of, walk
from barkup.text.sequences import differing
from barkup.text.wording import listing, quote, similar_id

Key = str | int
"""What names a child among its siblings: an element's id, or a number for a run."""

END = -1
"""The key that stands both before the first child and after the last."""


class Siblings:
    """A parent's children as a linked ring, so that adding or removing one takes constant time."""

    __slots__ = ("_next", "_previous", "originals")

    def __init__(self, children: tuple[Node, ...]) -> None:
        keys: list[Key] = [child.id or place for place, child in enumerate(children)]
        self.originals = dict(zip(keys, children, strict=True))
        lefts, rights = [END, *keys], [*keys, END]
        self._next = dict(zip(lefts, rights, strict=True))
        self._previous = dict(zip(rights, lefts, strict=True))

    def nodes(self, changed: dict[str, Node]) -> list[Node]:
        """List the children in order, taking an element from `changed` if it is there."""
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
        """List the keys between two, or give None if `right` does not come after `left`."""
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


class NodeText:
    """The words in a node, and where each child's words start among them.

    It is kept between operations, so that many edits to one paragraph do not each read all of it.
    """

    def __init__(self, format: Format) -> None:
        self._format = format
        self._children: tuple[Node, ...] = ()
        self._lengths: list[int] = []
        self.words = ""
        self.starts = [0]
        """Where each child's words start, and then where the last child's end."""
        self.may_have_strings = False
        """Whether an element in the node has had words in an attribute."""

    def update(self, children: tuple[Node, ...]) -> None:
        if children is self._children:
            return
        start, old_end, end = differing(self._children, children)
        texts = [text_of(child) for child in children[start:end]]
        before, after = self.words[: self.starts[start]], self.words[self.starts[old_end] :]
        self._children, self.words = children, "".join([before, *texts, after])
        self._lengths[start:old_end] = map(len, texts)
        self.starts[start:] = accumulate(self._lengths[start:], initial=len(before))
        self.may_have_strings = self.may_have_strings or any(
            key in node.attributes
            for child in children[start:end]
            for node in walk(child)
            for key in self._format.text_keys(node)
        )

    def child_at(self, offset: int) -> int:
        """Give the place among the children of the one that holds a character."""
        return bisect_right(self.starts, offset) - 1

    def children_around(self, start: int, end: int) -> range:
        """Give the places of the children that hold some words, or the character on either side.

        A node with few children gives them all, since picking some would save nothing.
        """
        count = len(self._children)
        if count < WIDE:
            return range(count)
        first = self.child_at(start - 1) if start > 0 else 0
        return range(first, self.child_at(end) + 1 if end < len(self.words) else count)


_MOST_COMPARISONS = 120_000
"""How many ids one patch may look through for hints, so that a rejection stays quick."""
_MOST_OWNERS = 6
"""How many nodes with one id a hint names. A page from a template may have thousands."""


class WorkingTree:
    """Looks up nodes as they now are. `RecordingTree` adds the ways to change them."""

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
        self._open_attributes: dict[str, dict[str, object]] = {}
        # Ancestors are rebuilt once, when asked for. Until then each lists its changed children.
        self._stale: dict[str, set[str]] = {}
        self._reordered: set[str] = set()
        self._comparisons_left = _MOST_COMPARISONS

    def __contains__(self, node_id: str) -> bool:
        return self._find(node_id) is not None

    def node(self, node_id: str) -> Node:
        """Give a node with its own fields up to date. For its children, ask for its `subtree`."""
        if node_id in self._open_attributes:
            self._close_attributes(node_id)
        # This repeats `_find` to save a call, since a patch spends much of its time here.
        node = self._nodes[node_id] if node_id in self._nodes else self._stored(node_id)
        if node is None:
            raise self._unknown(node_id)
        return node

    def attributes(self, node_id: str) -> Mapping[str, object]:
        """Give a node's attributes as they now are, without the copy that `node` would make."""
        if node_id in self._open_attributes:
            return self._open_attributes[node_id]
        return self.node(node_id).attributes

    def parent_id(self, node_id: str) -> str | None:
        moved = node_id in self._parents
        parent_id = self._parents[node_id] if moved else self._stored_parent(node_id)
        if parent_id is None and node_id not in self:
            raise self._unknown(node_id)
        return parent_id

    def lineage(self, node_id: str | None) -> Iterator[str]:
        """Yield a node's id, and then the ids of its ancestors."""
        while node_id is not None:
            yield node_id
            node_id = self.parent_id(node_id)

    def depth(self, node_id: str) -> int:
        """Give a node's depth, which is 1 at the root. Counting stops just past the limit."""
        return len(list(islice(self.lineage(node_id), limits.DEPTH + 1)))

    def subtree(self, node_id: str) -> Node:
        """Give a node with everything inside it up to date."""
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
        """List the handles of the first few remaining nodes that are stored with one id."""
        if shared_id not in self.original.ambiguous:
            return []
        left = (each for each in self.original.ambiguous[shared_id] if each in self)
        return list(islice(left, _MOST_OWNERS))

    def finish(self) -> Document:
        """Make a document of the tree as it now is. The draft can still be changed afterwards."""
        old = self.original
        root, nodes, parents = self.subtree(old.root.id), self._index.nodes, self._index.parents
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

    def _close_attributes(self, node_id: str) -> None:
        attributes = self._open_attributes.pop(node_id)
        self._nodes[node_id] = self.node(node_id).with_attributes(attributes)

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
        """Mark a node as touched, and its ancestors as due to be rebuilt."""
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
        """Find an id that looks like a mistyped one, while the budget for that lasts."""
        self._comparisons_left -= len(self.original) + len(self._nodes)
        if self._comparisons_left < 0:
            return None
        ids = dict.fromkeys(chain(self._index.nodes, self._nodes))
        return similar_id(node_id, (each for each in ids if each in self))
