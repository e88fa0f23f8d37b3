"""What the formats for JSON data and for YAML have in common."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.nodes import Node
from barkup.formats.data.values import ARRAY, ID_KEYS, ITEM, OBJECT, own_id, value_of

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_EXAMPLE = {"type": OBJECT, "name": "intro", "attributes": {"title": "New"}, "text": ""}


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
    example_words = "title", "New", _EXAMPLE, ITEM, ARRAY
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
        named = (child for child in draft.subtree(node_id).children if child.name == key)
        return next(((child, value_of(child)) for child in named), None)

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return node.type == ITEM

    def text_keys(self, node: Node) -> Iterable[str]:
        return node.attributes

    def values(self, document: Document) -> Iterator[tuple[Node, object]]:
        """Give each top-level value that a program would read from the file, with its node."""
        yield document.root, value_of(document.root)
