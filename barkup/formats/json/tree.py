"""Tree JSON: typed nodes with ids, names and attributes, in a file or as plain dicts."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import TreeFormat
from barkup.document.index import Index, Overlay, too_large
from barkup.document.issues import Violation, unreadable
from barkup.document.nodes import NO_ATTRIBUTES, LoadedNode, Node, walk
from barkup.document.syntax import Span, bad_source
from barkup.document.trees import FIELDS, Carried, to_tree
from barkup.formats.json.format import JsonFormat, arranged, merged_order
from barkup.formats.json.spans import JsonSpans
from barkup.grammar.declarations import NodeType
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy
from barkup.text.collector import collector_paused
from barkup.text.encoding import opening
from barkup.text.frozen import FrozenDict, frozen
from barkup.text.jsonsource import JsonSource, Location
from barkup.text.jsontext import write_json
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import clip, quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_NOTHING = Carried((), {})
_SAMPLE = 24
"""How many nodes are looked at to learn the order in which a file has its keys."""
_SHAPES = {"type": str, "name": str, "id": str, "attributes": dict, "children": list}
_SHORT = 2**29
"""An integer up to this size is plainly within the limit on digits."""
_UNDECLARED = NodeType()


class TreeJson(JsonFormat, TreeFormat):
    """The format of a tree whose nodes are objects with a `type`, `attributes` and `children`."""

    name = "json"

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return opening(data).startswith(("{", "["))

    def build(self, source: JsonSource, data: bytes, grammar: Grammar) -> Document:
        return read_tree(source.value, grammar, source)

    def stored(self, node: Node) -> dict[str, object]:
        carried = _carried_by(node)
        old = carried.origin.value if carried.origin else {}
        attributes, children = node.attributes or None, list(node.children) or None
        held = node.type, node.name, node.saved_id, attributes, children
        # A field that the file has as null or empty stays so.
        empty = {key: old[key] for key in FIELDS if key in old and old[key] in (None, [], {})}
        given = {key: value for key, value in zip(FIELDS, held, strict=True) if value is not None}
        return arranged(empty | given | carried.fields, carried.keys, FIELDS)

    def origin(self, node: Node) -> JsonSource | None:
        return _carried_by(node).origin

    def with_origin(self, node: Node, origin: JsonSource) -> Node:
        return node._replace(source=_carried_by(node)._replace(origin=origin))

    def write(self, document: Document) -> str:
        if document.note:
            return super().write(document)
        # A document that was made from dicts has no text to keep, so it is laid out afresh.
        root = document.root
        usual = _usual_order(_carried_by(node).keys for node in walk(root) if node.source)
        return write_json(_ordered(root, to_tree(root), usual), indent=2) + "\n"

    def spans(self, document: Document) -> Mapping[str, Span]:
        return JsonSpans(document, self.comments, _locate_children)

    def settle(self, draft: "Draft") -> None:
        """Put each new key where the document's other nodes have it."""
        if draft.original.note is None:
            return
        usual: tuple[str, ...] = ()
        for node_id in draft.touched - draft.verbatim:
            if node_id not in draft:
                continue
            node = draft.subtree(node_id)
            if not self.stored(node).keys() <= {*_carried_by(node).keys}:
                usual = usual or self._order_in_file(draft.original)
                keys = merged_order(_carried_by(node).keys, usual)
                draft.update(node._replace(source=_carried_by(node)._replace(keys=keys)))
        super().settle(draft)

    def check(self, outcome: Outcome, policy: Policy) -> Iterable[Violation]:
        """Object to nothing, since JSON can hold every tree."""
        return ()

    def extras(self, node: Node) -> object:
        return _carried_by(node).fields or None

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

    def _order_in_file(self, document: Document) -> tuple[str, ...]:
        sample = islice(document, _SAMPLE)
        return _usual_order(tuple(self.stored(node)) for node in sample if node.source)


TREE_JSON = TreeJson()


def read_tree(tree: object, grammar: Grammar, source: JsonSource | None = None) -> Document:
    """Make a document of plain dicts. `source` leads to their text, if they came from a file."""
    own_checks = type(grammar).check_nodes is not Grammar.check_nodes
    root, index = _load_tree(tree, {} if own_checks else grammar.types, source)
    if index is None:
        return Document.from_root(root, ascii(tree).encode(), grammar, TREE_JSON)
    return Document(root, grammar, TREE_JSON, index=index)


def _locate_children(node: Node, location: Location) -> Iterable[Location]:
    members = location.file.members
    return members(members(location)["children"]).values()


def _carried_by(node: Node) -> Carried:
    return node.source if isinstance(node.source, Carried) else _NOTHING


def _usual_order(orders: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """Merge the commonest orders of keys into one order that has every field."""
    usual: tuple[str, ...] = ()
    for keys, _ in Counter(orders).most_common(8):
        usual = merged_order(usual, keys)
    return merged_order(usual, FIELDS)


def _ordered(node: Node, tree: dict[str, Any], usual: tuple[str, ...]) -> dict[str, object]:
    """Put the keys of a node's dict, and of the dicts below it, in the order that they had."""
    if node.children:
        pairs = zip(node.children, tree["children"], strict=True)
        tree["children"] = [_ordered(child, data, usual) for child, data in pairs]
    keys = _carried_by(node).keys
    return tree if keys == tuple(tree) else arranged(tree, keys, usual)


@collector_paused()
def _load_tree(
    tree: object, types: Mapping[str, NodeType], source: JsonSource | None = None
) -> tuple[Node, Index | None]:
    """Check plain dicts and give their root node, with an index if all ids are distinct."""
    loader = _TreeLoader(types)
    try:
        (root,) = loader.nodes([tree], "", types, 1, [source] if source else None)
    except _BadNode as fault:
        steps = [f"children[{place}]" for place in reversed(fault.places[:-1])]
        path = clip(".".join(["root", *steps]), 400)
        raise unreadable("malformed-node", str(fault), path) from None
    if len(loader.index) < loader.count or "" in loader.index:
        return root, None
    del loader.parents[root.id]
    unsure = frozenset(loader.unsure) if types else None
    return root, Index(Overlay(loader.index), Overlay(loader.parents), unsure)


class _TreeLoader:
    """Turns dicts into nodes, and indexes them in the same pass.

    Loading spends its time here, so an ordinary leaf costs no call of a Python function. The loader
    also notes each node that is not plainly valid, so that the grammar can skip the rest.
    """

    def __init__(self, types: Mapping[str, NodeType]) -> None:
        self._types = types
        self.unsure: list[str] = []
        """The ids of the nodes that the grammar must still check."""
        self.index: dict[str, Node] = {}
        self.parents: dict[str, str] = {}
        self.count = 0
        self._layouts: dict[tuple[str, ...], Carried] = {}
        """One `Carried` for each order of keys, shared by nodes that have no other fields."""

    def nodes(
        self,
        siblings: list[Any],
        parent: str,
        allowed: Container[str],
        depth: int,
        origins: list[JsonSource] | None,
    ) -> tuple[Node, ...]:
        """Load the children of `parent`, which the grammar lets have the `allowed` types."""
        self.count += len(siblings)
        if self.count > limits.NODES or depth > limits.DEPTH:
            raise too_large(self.count)
        index, parents, layouts, new = self.index, self.parents, self._layouts, tuple.__new__
        types, doubt = self._types, self.unsure.append
        built: list[Node] = []
        try:
            for data in siblings:
                if type(data) is not dict:
                    _check_shape(data)
                kind, name, saved = data.get("type"), data.get("name"), data.get("id")
                given, inner = data.get("attributes"), data.get("children")
                if not (
                    type(kind) is str
                    and type(saved) is str
                    and saved
                    and (name is None or type(name) is str)
                    and (given is None or type(given) is dict)
                    and (inner is None or type(inner) is list)
                ):
                    _check_shape(data)
                address, attributes = saved or "", NO_ATTRIBUTES
                rules = types.get(kind, _UNDECLARED)
                if given:
                    attributes, plain = {**given}, rules.plain
                    for key, value in given.items():
                        found = type(value)
                        if found is not plain.get(key) or (found is int and abs(value) > _SHORT):
                            doubt(address)
                            if found is not str or type(key) is not str:
                                attributes = _copied(given)
                                break
                for key in rules.required:
                    if key not in attributes:
                        doubt(address)
                if kind not in allowed:
                    self.unsure += address, parent
                if rules.counted:
                    doubt(address)
                source, inside = layouts.get(tuple(data)) or self._carried(data), None
                if origins:
                    origin = origins[len(built)]
                    source = new(Carried, (source.keys, source.fields, origin))
                    inside = origin.child("children").items() if inner else None
                children = (
                    self.nodes(inner, address, rules.allowed, depth + 1, inside) if inner else ()
                )
                node = new(
                    LoadedNode, (address, kind, name, attributes, children, saved, None, (), source)
                )
                index[address] = node
                parents[address] = parent
                built.append(node)
        except _BadNode as fault:
            fault.places.append(len(built))
            raise
        return tuple(built)

    def _carried(self, data: dict[str, object]) -> Carried:
        fields = _copied({key: value for key, value in data.items() if key not in FIELDS})
        carried = Carried(tuple(data), fields)
        if not fields:
            self._layouts[carried.keys] = carried
        return carried


class _BadNode(Exception):
    """A dict is not in the shape of a node. The message is a sentence that says why."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.places: list[int] = []
        """The node's index among its siblings, then its parent's index, and so on to the root."""


def _copied(fields: dict[object, object]) -> FrozenDict:
    """Make a checked, read-only copy of a node's attributes or other fields."""
    copy = {}
    for key, value in fields.items():
        if not isinstance(key, str):
            raise _BadNode(f"The node has the key {quote(key)}, which is not a string.")
        try:
            copy[key] = value if type(value) is str else frozen(copy_value(value))
        except BadValue as error:
            raise _BadNode(f"The value of {quote(key)} {error}.") from None
    return FrozenDict(copy)


def _check_shape(data: object) -> None:
    if not isinstance(data, dict):
        raise _BadNode(f"A node must be an object, not {kind_of(data)}.")
    if data.get("type") is None:
        raise _BadNode('A node needs a "type".')
    for key, kind in _SHAPES.items():
        value = data.get(key)
        if value is not None and not isinstance(value, kind):
            raise _BadNode(f"{quote(key)} must be {kind_of(kind())}, not {quote(value)}.")
    if data.get("id") == "":
        raise _BadNode("An id cannot be empty.")
