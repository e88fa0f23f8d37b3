"""Names a node by its position and a fingerprint, which costs little and survives a save.

An inverse needs such addresses. It cannot use handles, which change with every saved file.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.document.nodes import Node, content_of
from barkup.text.values import exact

_ADDRESS = re.compile(r"((?:/[0-9]{1,7})*)#(\w+)")
_SAMPLED_NODES, _SAMPLED_CHARACTERS = 12, 80


def fingerprint(nodes: Sequence[Node]) -> str:
    """Hash all that some siblings say, leaving aside their handles and spelling.

    Stored inverses hold these hashes, so what goes into one must never change. That is why this
    does not use `content_key`.
    """
    return _digest(_content(Node("", "", children=tuple(nodes))))


class Addresses:
    """Makes and resolves the addresses of one document's nodes.

    In `/2/0#k3x9a1bq`, the numbers say which child element to take at each level. The hash covers
    the types and child counts on the way, so the address fails if those have changed.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._known = {document.root.id: ("", _digest(document.root.type))}

    def of(self, node_id: str) -> str:
        return "#".join(self._address(node_id))

    def find(self, node_id: str, address: object) -> str | None:
        """Give the id of the node at an address, or else `node_id` if the document has that."""
        document = self._document
        if isinstance(address, str) and (found := _ADDRESS.fullmatch(address)):
            node = self._follow(map(int, found[1].split("/")[1:]))
            if node is not None and self.of(node.id) == address:
                return node.id
        return node_id if node_id in document else None

    def _follow(self, ordinals: Iterable[int]) -> Node | None:
        node = self._document.root
        for ordinal in ordinals:
            places = self._document.order(node).places
            if ordinal >= len(places):
                return None
            node = node.children[places[ordinal]]
        return node

    def _address(self, node_id: str) -> tuple[str, str]:
        if node_id not in self._known:
            node, parent = self._document.node(node_id), self._document.parent(node_id)
            assert parent is not None, "The root is known from the start."
            (path, above), order = self._address(parent.id), self._document.order(parent)
            ordinal = order.ordinals[node_id]
            near = [parent.children[at] for at in order.places[max(0, ordinal - 1) : ordinal + 2]]
            # A node beside siblings of the same type is identified by its content too.
            sample = _sample(node) if sum(each.type == node.type for each in near) > 1 else None
            seen = [above, node.type, len(order.places), sample]
            self._known[node_id] = f"{path}/{ordinal}", _digest(seen)
        return self._known[node_id]


def _sample(root: Node) -> list[object]:
    """Describe the first few nodes of a subtree, at a cost that does not grow with its size."""
    sample: list[object] = []
    stack = [root]
    while stack and len(sample) < _SAMPLED_NODES:
        node = stack.pop()
        runs = takewhile(lambda child: not child.id, node.children[:_SAMPLED_CHARACTERS])
        words = "".join([(run.text or "")[:_SAMPLED_CHARACTERS] for run in runs])
        words = words[:_SAMPLED_CHARACTERS]
        sample.append([node.type, node.name, node.saved_id, _with_integers(node.attributes), words])
        stack += [child for child in node.children[: 2 * _SAMPLED_NODES] if child.id][::-1]
    return sample


def _content(node: Node) -> list[object]:
    inside = [_content(each) for each in (*node.marks, *content_of(node))]
    return [node.type, node.name, node.saved_id, _with_integers(node.attributes), node.text, inside]


def _with_integers(value: object) -> object:
    """Turn whole floats into integers, since a format may save 2.0 as 2."""
    if isinstance(value, dict):
        return dict(zip(value, map(_with_integers, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_with_integers, value))
    return int(exact(float(value))) if isinstance(value, float) and value.is_integer() else value


def _digest(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True, default=str).encode(), 8)
