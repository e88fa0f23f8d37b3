"""What any JSON and any YAML declare alike."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from barkup.formats.data.values import ARRAY, ID_KEYS, ITEM, OBJECT, value_of
from barkup.model.document import Document
from barkup.model.format import Format
from barkup.model.nodes import Node

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class DataFormat(Format):
    has_names = True
    id_keys = ID_KEYS
    inline_types = paragraph_types = row_types = ()

    def adopt(self, node: Node, given_id: str | None) -> Node:
        if given_id is None or node.type != OBJECT or node.attributes.keys() & ID_KEYS:
            return node
        return node.with_attributes({"id": given_id, **node.attributes})

    def id_scope(self, node: Node, document: Document) -> Hashable | None:
        """Records in one array must differ. The same id elsewhere is often a reference to one."""
        parent = document.parent(node.id)
        return parent.id if parent is not None and parent.type == ARRAY else None

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return node.type == ITEM

    def text_keys(self, node: Node) -> Iterable[str]:
        return node.attributes

    def values(self, document: Document) -> Iterator[tuple[Node, Any]]:
        """What a program that reads the file gets: each top value, with its node."""
        yield document.root, value_of(document.root)
