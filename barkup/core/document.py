"""An immutable document: a tree, its grammar, its format and an index of its ids."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from barkup.core import limits
from barkup.core.errors import BarkupError
from barkup.core.format import Format
from barkup.core.handles import Ambiguous, with_handles
from barkup.core.issues import Issue
from barkup.core.nodes import Node, label, walk
from barkup.core.overlay import Overlay
from barkup.core.rules import Rules
from barkup.core.serial import Index, from_tree, to_tree, too_large
from barkup.core.treejson import TREE_JSON
from barkup.core.validation import Standing, as_issues
from barkup.core.wording import quote

if TYPE_CHECKING:
    from barkup.core.policy import Policy
    from barkup.core.result import Result


class Document:
    """`apply` gives a new document that shares every untouched subtree with this one."""

    __slots__ = ("_index", "_standing", "ambiguous", "format", "grammar", "note", "root")

    def __init__(
        self,
        root: Node,
        grammar: Rules,
        format: Format,
        note: Any = None,
        *,
        ambiguous: Ambiguous | None = None,
        index: Index | None = None,
    ) -> None:
        """For a root whose elements all have distinct ids. Formats use `from_root`."""
        self.root, self.grammar, self.format = root, grammar, format
        self.note = note
        """The format's own record of the file: its encoding, prolog or indentation."""
        self.ambiguous = ambiguous or {}
        self._index = index or _indexed(root)
        self._standing: Standing | None = None

    @classmethod
    def from_root(
        cls, root: Node, data: bytes, grammar: Rules, format: Format, note: Any = None
    ) -> "Document":
        """The document of a file's `data`, with handles on the elements that need them."""
        root, ambiguous = with_handles(root, data)
        return cls(root, grammar, format, note, ambiguous=ambiguous)

    @classmethod
    def from_dict(cls, tree: Any, grammar: Rules | None = None) -> "Document":
        """A copy of a tree of plain dicts. One that breaks the grammar loads, to be repaired."""
        grammar = given_grammar(grammar)
        own_checks = type(grammar).check_nodes is not Rules.check_nodes
        root, index = from_tree(tree, {} if own_checks else grammar.types)
        if index is None:
            return cls.from_root(root, ascii(tree).encode(), grammar, TREE_JSON)
        return cls(root, grammar, TREE_JSON, index=index)

    def to_dict(self) -> dict[str, Any]:
        """The tree as plain dicts, which are the caller's to change."""
        return to_tree(self.root, handles=self.format.native)

    def apply(
        self, operations: Any, *, policy: "Policy | None" = None, base: "Document | None" = None
    ) -> "Result":
        """Apply a patch, whole or not at all. `base` is the version that its author saw."""
        from barkup.core.applier import apply_patch

        return apply_patch(self, operations, policy, base)

    def check(self) -> tuple[Issue, ...]:
        """Where the document breaks its grammar, in document order."""
        return as_issues(self, self.standing.violations())

    def node(self, node_id: str) -> Node:
        node = self.find(node_id) if isinstance(node_id, str) else None
        if node is None:
            raise BarkupError(f"No node has the id {quote(node_id)}.")
        return node

    def parent(self, node_id: str) -> Node | None:
        parent_id = self._index.parents.get(self.node(node_id).id)
        return None if parent_id is None else self.node(parent_id)

    def path(self, node_id: str) -> str:
        return " > ".join(map(label, reversed(list(self.lineage(node_id)))))

    def __contains__(self, node_id: object) -> bool:
        return isinstance(node_id, str) and self.find(node_id) is not None

    def __iter__(self) -> Iterator[Node]:
        return walk(self.root)

    def __len__(self) -> int:
        return self._index.nodes.size

    def __repr__(self) -> str:
        return f"<Document {self.format.name}, root {quote(self.root.type)}, {len(self):,} nodes>"

    def find(self, node_id: str) -> Node | None:
        return self._index.nodes.get(node_id)

    def referent(self, saved_id: str) -> Node | None:
        """The node that a `ref` means. Of several with one id, that is the first."""
        nodes = map(self.find, self.ambiguous.get(saved_id) or [saved_id])
        return next((node for node in nodes if node), None)

    def lineage(self, node_id: str) -> Iterator[Node]:
        """The node, and then its ancestors up to the root."""
        current: str | None = self.node(node_id).id
        while current is not None:
            yield self.node(current)
            current = self._index.parents.get(current)

    def saved_as(self, format: Format, note: Any = None) -> "Document":
        return Document(
            self.root, self.grammar, format, note, ambiguous=self.ambiguous, index=self._index
        )

    @property
    def standing(self) -> Standing:
        """Its violations: found in full once, and from then on only where a patch touched."""
        if self._standing is None:
            self._standing = Standing.of(self)
        return self._standing


def given_document(document: object) -> Document:
    if not isinstance(document, Document):
        raise BarkupError(
            f"A document comes from load, loads or Document.from_dict; this is {quote(document)}."
        )
    return document


def given_grammar(grammar: object) -> Rules:
    if grammar is None:
        return Rules()
    if not isinstance(grammar, Rules):
        raise BarkupError(
            f"A grammar comes from Grammar.load or Grammar.from_dict; this is {quote(grammar)}."
        )
    return grammar


def _indexed(root: Node) -> Index:
    nodes, level = {root.id: root}, [root]
    parents: dict[str, str] = {}
    for _ in range(limits.DEPTH):
        parents |= {child.id: node.id for node in level for child in node.children if child.id}
        level = [child for node in level for child in node.children if child.id]
        nodes |= {node.id: node for node in level}
        if not level or len(nodes) > limits.NODES:
            break
    if level or len(nodes) > limits.NODES:
        raise too_large(len(nodes))
    return Index(Overlay(nodes), Overlay(parents))
