"""The ways from the root down to the nodes that a patch touched."""

from collections.abc import Iterable
from itertools import pairwise

from barkup.document.document import Document
from barkup.document.nodes import Node


class Paths:
    def __init__(self, document: Document, touched: Iterable[str]) -> None:
        self._document = document
        self._children: dict[str, set[str]] = {}
        for node_id in filter(document.find, touched):
            for child, parent in pairwise(document.lineage(node_id)):
                if child.id in self._children.setdefault(parent.id, set()):
                    break
                self._children[parent.id].add(child.id)

    def below(self, parent: Node) -> set[str]:
        return self._children.get(parent.id, set())

    def places(self, parent: Node) -> list[int]:
        """Those of the children that are on a way, found without a pass over the others."""
        if not (ids := self.below(parent)):
            return []
        ordinals, places = self._document.order(self._document.node(parent.id))
        return sorted(places[ordinals[node_id]] for node_id in ids)
