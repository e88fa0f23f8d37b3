"""What the formats for JSON data and for YAML have in common."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.issues import Issue, Violation
from barkup.document.nodes import Node
from barkup.formats.data import review
from barkup.formats.data.values import ARRAY, ID_KEYS, ITEM, OBJECT, own_id, value_of

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_EXAMPLE = {"type": OBJECT, "name": "intro", "attributes": {"title": "New"}, "text": ""}
_CHILDREN: "WeakKeyDictionary[Draft, dict[str, dict[str | None, str]]]" = WeakKeyDictionary()
"""For each draft and object in it, the ids that its children last had, by key."""


class DataFormat(Format):
    """A format whose nodes are objects, arrays and items."""

    has_names = has_any_key = True
    id_keys = ID_KEYS
    skips_handles = True
    """Numbers and anchors count as ids too, so a saved file must be read to learn its handles."""
    guide = (
        "It is a JSON or YAML value. Each object and array is a node, and data-name is its key. "
        "An object's other values are its attributes, and those in an array are item nodes with "
        'a "value".\nset-attribute gives a key of an object any JSON value, objects and arrays '
        "too: write numbers, true, false and null without quotes. set-name changes a node's key."
    )
    example_words = ExampleWords("title", "New", _EXAMPLE, ITEM, ARRAY)
    inline_types = paragraph_types = row_types = ()

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """Store the id that a patch chose for a new object, unless the object has one."""
        if given_id is None or node.type != OBJECT or node.attributes.keys() & ID_KEYS:
            return node
        return node.with_attributes({"id": given_id, **node.attributes})

    def id_scope(self, node: Node, document: Document) -> Hashable | None:
        """Make ids unique only within one array, since elsewhere a repeat is often a reference."""
        parent = document.parent(node.id) if node.id in document else None
        is_shared = own_id(node.attributes) in document.ambiguous
        return parent.id if parent and parent.type == ARRAY and not is_shared else None

    def member(self, node_id: str, key: str, draft: "Draft") -> tuple[Node, object] | None:
        """Find a child by its key, and give its value too. The keys are cached for each draft."""
        known = _CHILDREN.setdefault(draft, {})
        child_id = known.get(node_id, {}).get(key, "")
        is_there = child_id in draft and draft.parent_id(child_id) == node_id
        if not (is_there and draft.node(child_id).name == key):
            known[node_id] = {n.name: n.id for n in reversed(draft.subtree(node_id).children)}
            if not (child_id := known[node_id].get(key, "")):
                return None
        child = draft.subtree(child_id)
        return child, value_of(child, self.keys_of)

    @abstractmethod
    def keys_of(self, node: Node) -> Sequence[str]:
        """List the keys of an object in the order in which its source has them."""

    @abstractmethod
    def annotations(self, node: Node) -> list[str]:
        """List the comments and tags in a node's own text, leaving out those of its children."""

    @abstractmethod
    def annotations_of(
        self, parent: Node, entries: Sequence[Node | str]
    ) -> Iterator[review.EntryAnnotations]:
        """Give the comments and tags of some children, and of some scalars named by their keys."""

    def check(self, outcome: Outcome, policy: "Policy") -> Iterator[Violation | Issue]:
        if policy.max_removals is not None:
            yield from review.removals_over(policy.max_removals, review.removals(outcome))
        if outcome.edits_text and not outcome.verbatim:
            yield from review.broken_references(outcome, self, "invalid-reference")

    def warnings(self, outcome: Outcome) -> Iterator[Violation]:
        if not outcome.verbatim:
            yield from review.Losses(outcome, self).warnings()
            yield from review.broken_references(outcome, self, "warning")

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return node.type == ITEM

    def text_keys(self, node: Node) -> Iterable[str]:
        return node.attributes

    def values(self, document: Document) -> Iterator[tuple[Node, object]]:
        """Give each top-level value that a program would read from the file, with its node."""
        yield document.root, value_of(document.root)
