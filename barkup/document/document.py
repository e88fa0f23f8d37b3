"""An immutable document: a tree, its grammar, its format and an index of its ids."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from barkup.document import shorthand
from barkup.document.format import Format
from barkup.document.handles import Ambiguous, with_handles
from barkup.document.index import WIDE, Index, Order, indexed
from barkup.document.issues import Issue, as_issues
from barkup.document.nodes import Node, label, walk
from barkup.document.syntax import Span
from barkup.document.trees import to_tree
from barkup.errors import BarkupError
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.grammar.grammar import Grammar
    from barkup.grammar.validation import Validation
    from barkup.patch.policy import Policy
    from barkup.patch.result import Result


class Document:
    """One version of a document. `apply` gives the next, which shares every untouched subtree."""

    __slots__ = (
        "_spans",
        "_validation",
        "ambiguous",
        "extension",
        "format",
        "grammar",
        "index",
        "most_bytes",
        "note",
        "orders",
        "root",
    )

    def __init__(
        self,
        root: Node,
        grammar: "Grammar",
        format: Format,
        note: Any = None,
        *,
        ambiguous: Ambiguous | None = None,
        index: Index | None = None,
    ) -> None:
        """Wrap a root whose elements all have distinct ids. Formats use `from_root` instead."""
        self.root, self.grammar, self.format = root, grammar, format
        self.note = note
        """The format's own record of the file, such as its encoding, prolog or indentation."""
        self.ambiguous = ambiguous or {}
        """For each stored id that several nodes share, the handles of those nodes."""
        self.index = index or indexed(root)
        self.extension: str | None = None
        """The file's extension, or "" if it has none. It is None if the format was named."""
        self.most_bytes = 0
        """An upper bound on the size of the saved file, if the document was read from one."""
        self.orders: dict[str, Order] = {}
        """Cached child positions, for parents with many children. Later versions inherit them."""
        self._validation: Validation | None = None
        self._spans: Mapping[str, Span] | None = None

    @classmethod
    def from_root(
        cls, root: Node, data: bytes, grammar: "Grammar", format: Format, note: object = None
    ) -> "Document":
        """Make the document of a file's `data`, giving handles to the elements that need them."""
        root, ambiguous = with_handles(root, data)
        return cls(root, grammar, format, note, ambiguous=ambiguous)

    @classmethod
    def from_dict(cls, tree: object, grammar: "Grammar | None" = None) -> "Document":
        """Load a copy of a tree of plain dicts. A tree that breaks the grammar loads too."""
        document: Document = shorthand.function("barkup.formats.registry:from_dict")(tree, grammar)
        return document

    def to_dict(self) -> dict[str, Any]:
        """Give a copy as plain dicts: in the shape that `from_dict` got, or else as a tree."""
        return self.format.to_dict(self)  # type: ignore[no-any-return]

    def to_tree(self) -> dict[str, Any]:
        return to_tree(self.root, handles=not self.format.saves_ids)

    def apply(
        self, operations: object, *, policy: "Policy | None" = None, base: "Document | None" = None
    ) -> "Result":
        """Apply a patch, whole or not at all. `base` is the version that its author saw."""
        apply_patch = shorthand.function("barkup.patch.applier:apply_patch")
        result: Result = apply_patch(self, operations, policy, base)
        return result

    def check(self) -> tuple[Issue, ...]:
        """List the places where the document breaks its grammar, in document order."""
        return as_issues(self, self.validation.violations())

    def node(self, node_id: str) -> Node:
        """Give the node with this id, or raise a `BarkupError`. `find` gives None instead."""
        node = self.find(node_id) if isinstance(node_id, str) else None
        if node is None:
            raise BarkupError(f"No node has the id {quote(node_id)}.")
        return node

    def parent(self, node_id: str) -> Node | None:
        parent_id = self.index.parents.get(self.node(node_id).id)
        return None if parent_id is None else self.node(parent_id)

    def path(self, node_id: str) -> str:
        """Describe where a node is, as in `doc > page(intro) > p`."""
        return " > ".join(map(label, reversed(list(self.lineage(node_id)))))

    def __contains__(self, node_id: object) -> bool:
        return isinstance(node_id, str) and self.find(node_id) is not None

    def __iter__(self) -> Iterator[Node]:
        return walk(self.root)

    def __len__(self) -> int:
        return self.index.nodes.size

    def __repr__(self) -> str:
        return f"<Document {self.format.name}, root {quote(self.root.type)}, {len(self):,} nodes>"

    def find(self, node_id: str) -> Node | None:
        return self.index.nodes.get(node_id)

    def referent(self, saved_id: str) -> Node | None:
        """Find the node that a `ref` points at. If several share the id, that is the first."""
        nodes = map(self.find, self.ambiguous.get(saved_id) or [saved_id])
        return next((node for node in nodes if node), None)

    def lineage(self, node_id: str) -> Iterator[Node]:
        """Yield a node, and then its ancestors up to the root."""
        current: str | None = self.node(node_id).id
        while current is not None:
            yield self.node(current)
            current = self.index.parents.get(current)

    def order(self, parent: Node) -> Order:
        """Give the position of each element among a parent's children."""
        if len(parent.children) < WIDE:
            return Order.of(parent)
        return self.orders.get(parent.id) or self.orders.setdefault(parent.id, Order.of(parent))

    def saved_as(self, format: Format, note: object = None) -> "Document":
        """Give the same nodes as a document that another format writes."""
        return Document(
            self.root, self.grammar, format, note, ambiguous=self.ambiguous, index=self.index
        )

    def validate_after(self, earlier: "Document", touched: set[str]) -> None:
        """Take over an earlier version's validation, checking only what was touched since."""
        self._validation = earlier.validation.after(self, touched)

    @property
    def spans(self) -> Mapping[str, Span] | None:
        """Where each element stands in the file's text, if the format knows. It is found once."""
        if self._spans is None:
            self._spans = self.format.spans(self)
        return self._spans

    @property
    def validation(self) -> "Validation":
        """The grammar's findings: made in full once, and then only where a patch touched."""
        if self._validation is None:
            self._validation = self.grammar.validate(self)
        return self._validation


def given_document(document: object) -> Document:
    """Check that a caller's argument is a `Document`, and give it back."""
    if not isinstance(document, Document):
        raise BarkupError(
            f"A document comes from load, loads or Document.from_dict; this is {quote(document)}."
        )
    return document
