"""Tree JSON: typed nodes with ids, names and attributes, in a file or as plain dicts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import TreeFormat
from barkup.document.issues import Violation
from barkup.document.nodes import Node, walk
from barkup.document.syntax import Span, bad_source
from barkup.document.trees import FIELDS, Carried, to_tree
from barkup.formats.json.format import JsonFormat, arranged, merged
from barkup.formats.json.loader import from_tree
from barkup.formats.json.spans import JsonSpans
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy
from barkup.text.encoding import opening
from barkup.text.frozen import frozen
from barkup.text.jsonsource import Location, Source
from barkup.text.jsonstyle import JsonStyle

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_NOTHING = Carried((), {})
_SAMPLE = 24
"""How many nodes show the document's order of keys."""


class TreeJson(JsonFormat, TreeFormat):
    name = "json"

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return opening(data).startswith(("{", "["))

    def build(self, source: Source, data: bytes, grammar: Grammar) -> Document:
        return read_tree(source.value, grammar, source)

    def stored(self, node: Node) -> dict[str, object]:
        keys, carried, origin = _carried(node)
        old = origin.value if origin else {}
        held = (
            node.type,
            node.name,
            node.saved_id,
            node.attributes or None,
            [*node.children] or None,
        )
        # A field that the file has as null or empty stays so.
        empty = {key: old[key] for key in FIELDS if key in old and old[key] in (None, [], {})}
        given = {key: value for key, value in zip(FIELDS, held, strict=True) if value is not None}
        return arranged(empty | given | carried, keys, FIELDS)

    def origin(self, node: Node) -> Source | None:
        return _carried(node).origin

    def with_origin(self, node: Node, origin: Source) -> Node:
        return node._replace(source=_carried(node)._replace(origin=origin))

    def write(self, document: Document) -> str:
        if document.note:
            return super().write(document)
        # There is no text to keep, so it is laid out.
        root = document.root
        return JsonStyle().write(_ordered(root, to_tree(root), self._usual_order(root, None)))

    def spans(self, document: Document) -> Mapping[str, Span]:
        return JsonSpans(document, self.comments, _locate_children)

    def settle(self, draft: "Draft") -> None:
        """New keys go where the document's other nodes have them."""
        if draft.original.note is None:
            return
        usual: tuple[str, ...] = ()
        for node_id in draft.touched - draft.verbatim:
            node = draft.subtree(node_id) if node_id in draft else None
            if node and not self.stored(node).keys() <= {*_carried(node).keys}:
                usual = usual or self._usual_order(draft.original.root)
                keys = merged(_carried(node).keys, usual)
                draft.update(node._replace(source=_carried(node)._replace(keys=keys)))
        super().settle(draft)

    def check(self, outcome: Outcome, policy: Policy) -> Iterable[Violation]:
        """JSON holds every tree."""
        return ()

    def extras(self, node: Node) -> object:
        return _carried(node).fields or None

    def pack_source(self, node: Node) -> object:
        return super().pack_source(node) or self.extras(node)

    def unpack_source(self, node: Node, packed: object) -> Any:
        if isinstance(packed, list):
            origin = super().unpack_source(node, packed)
            if isinstance(origin.value, dict):
                fields = {key: value for key, value in origin.value.items() if key not in FIELDS}
                return Carried(tuple(origin.value), frozen(fields), origin)
        if not isinstance(packed, dict) or not packed.keys().isdisjoint(FIELDS):
            raise bad_source("an object of the node's other fields")
        return Carried((), frozen(packed))

    def _usual_order(self, root: Node, sample: int | None = _SAMPLE) -> tuple[str, ...]:
        nodes = (node for node in islice(walk(root), sample) if node.source)
        if sample:
            layouts = Counter(tuple(self.stored(node)) for node in nodes)
        else:
            layouts = Counter(_carried(node).keys for node in nodes)
        order: tuple[str, ...] = ()
        for keys, _ in layouts.most_common(8):
            order = merged(order, keys)
        return merged(order, FIELDS)


TREE_JSON = TreeJson()


def read_tree(tree: object, grammar: Grammar, source: Source | None = None) -> Document:
    own_checks = type(grammar).check_nodes is not Grammar.check_nodes
    root, index = from_tree(tree, {} if own_checks else grammar.types, source)
    if index is None:
        return Document.from_root(root, ascii(tree).encode(), grammar, TREE_JSON)
    return Document(root, grammar, TREE_JSON, index=index)


def _locate_children(node: Node, location: Location) -> Iterable[Location]:
    members = location.file.members
    return members(members(location)["children"]).values()


def _carried(node: Node) -> Carried:
    return node.source if isinstance(node.source, Carried) else _NOTHING


def _bare(node: Node) -> Carried:
    """Its order of keys, and nothing of its text."""
    return Carried(_carried(node).keys, {})


def _ordered(node: Node, tree: dict[str, Any], usual: tuple[str, ...]) -> dict[str, object]:
    if node.children:
        pairs = zip(node.children, tree["children"], strict=True)
        tree["children"] = [_ordered(child, data, usual) for child, data in pairs]
    keys = _carried(node).keys
    return tree if keys == tuple(tree) else arranged(tree, keys, usual)
