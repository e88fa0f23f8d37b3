"""Tree JSON: the format of a document that was made from plain dicts."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from barkup.formats.json.files import JsonFile, read_json_file
from barkup.formats.json.loader import from_tree
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document
from barkup.model.effects import Outcome
from barkup.model.format import TreeFormat, bad_source
from barkup.model.nodes import Node, walk
from barkup.model.trees import FIELDS, Carried, to_tree
from barkup.model.violations import Violation
from barkup.patch.policy import Policy
from barkup.text.collector import collector_paused
from barkup.text.encoding import opening
from barkup.text.frozen import frozen


class TreeJson(TreeFormat):
    name = "json"

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return opening(data).startswith(("{", "["))

    def read(self, data: bytes, grammar: Grammar) -> Document:
        with collector_paused():
            tree, file = read_json_file(data)
            return read_tree(tree, grammar).saved_as(self, file)

    def write(self, document: Document) -> str:
        tree = _ordered(document.root, to_tree(document.root), _usual_order(document.root))
        return (document.note or JsonFile()).style.write(tree)

    def encode(self, document: Document) -> bytes:
        return (document.note or JsonFile()).encoding.encode(self.write(document))

    def check(self, outcome: Outcome, policy: Policy) -> Iterable[Violation]:
        """JSON holds every tree."""
        return ()

    def pack_source(self, node: Node) -> Any:
        return node.source.fields or None if isinstance(node.source, Carried) else None

    def unpack_source(self, node: Node, packed: Any) -> Any:
        if not isinstance(packed, dict) or not packed.keys().isdisjoint(FIELDS):
            raise bad_source("an object of the node's other fields")
        return Carried((), frozen(packed))


TREE_JSON = TreeJson()


def read_tree(tree: Any, grammar: Grammar) -> Document:
    own_checks = type(grammar).check_nodes is not Grammar.check_nodes
    root, index = from_tree(tree, {} if own_checks else grammar.types)
    if index is None:
        return Document.from_root(root, ascii(tree).encode(), grammar, TREE_JSON)
    return Document(root, grammar, TREE_JSON, index=index)


def _usual_order(root: Node) -> tuple[str, ...]:
    """The order of keys that new nodes take: the document's own."""
    layouts = Counter(node.source.keys for node in walk(root) if isinstance(node.source, Carried))
    order: tuple[str, ...] = ()
    for keys, _ in layouts.most_common(8):
        order = _merged(order, keys)
    return _merged(order, FIELDS)


def _merged(order: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    """`order`, with each key that only `others` has put after its neighbour there."""
    merged, place = list(order), 0
    for key in others:
        if key not in merged:
            merged.insert(place, key)
        place = merged.index(key) + 1
    return tuple(merged)


def _ordered(node: Node, tree: dict[str, Any], usual: tuple[str, ...]) -> dict[str, Any]:
    if node.children:
        pairs = zip(node.children, tree["children"], strict=True)
        tree["children"] = [_ordered(child, data, usual) for child, data in pairs]
    keys = node.source.keys if isinstance(node.source, Carried) else ()
    if keys == tuple(tree):
        return tree
    return {key: tree[key] for key in _merged(keys, usual) if key in tree} | tree
