"""Plain dicts in the shape of tree JSON, checked and read into nodes."""

from collections.abc import Container, Mapping
from typing import Any

from barkup import limits
from barkup.document.index import Index, Overlay, too_large
from barkup.document.issues import unreadable
from barkup.document.nodes import NO_ATTRIBUTES, LoadedNode, Node
from barkup.document.trees import FIELDS, Carried
from barkup.grammar.declarations import NodeType
from barkup.text.collector import collector_paused
from barkup.text.frozen import FrozenDict, frozen
from barkup.text.jsonsource import Source
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import clip, quote

_SHAPES = {"type": str, "name": str, "id": str, "attributes": dict, "children": list}
_SHORT = 2**29
"""An integer below this needs no look at its length."""
_UNDECLARED = NodeType()


@collector_paused()
def from_tree(
    tree: object, types: Mapping[str, NodeType], source: Source | None = None
) -> tuple[Node, Index | None]:
    """The root, and its index if every node has an id of its own."""
    loader = _Loader(types)
    try:
        (root,) = loader.nodes([tree], "", types, 1, [source] if source else None)
    except _Misshapen as fault:
        steps = [f"children[{place}]" for place in reversed(fault.places[:-1])]
        path = clip(".".join(["root", *steps]), 400)
        raise unreadable("malformed-node", str(fault), path) from None
    if len(loader.index) < loader.count or "" in loader.index:
        return root, None
    del loader.parents[root.id]
    unsure = frozenset(loader.unsure) if types else None
    return root, Index(Overlay(loader.index), Overlay(loader.parents), unsure)


class _Loader:
    """Loading spends its time here, so a usual leaf costs no call of a Python function.

    It also notes each node that is not plainly valid, which spares the rest a second pass.
    """

    def __init__(self, types: Mapping[str, NodeType]) -> None:
        self._types = types
        self.unsure: list[str] = []
        self.index: dict[str, Node] = {}
        self.parents: dict[str, str] = {}
        self.count = 0
        self._layouts: dict[tuple[str, ...], Carried] = {}

    def nodes(
        self,
        siblings: list[Any],
        parent: str,
        allowed: Container[str],
        depth: int,
        origins: list[Source] | None,
    ) -> tuple[Node, ...]:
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
                address, rules, attributes = (
                    saved or "",
                    types.get(kind, _UNDECLARED),
                    NO_ATTRIBUTES,
                )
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
                    source = new(Carried, (source[0], source[1], origin))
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
        except _Misshapen as fault:
            fault.places.append(len(built))
            raise
        return tuple(built)

    def _carried(self, data: dict[str, object]) -> Carried:
        fields = _copied({key: value for key, value in data.items() if key not in FIELDS})
        carried = Carried(tuple(data), fields)
        if not fields:
            self._layouts[carried.keys] = carried
        return carried


class _Misshapen(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.places: list[int] = []
        """Where it is among its siblings, then its parent among its own, and so on up."""


def _copied(fields: dict[object, object]) -> FrozenDict:
    copy = {}
    for key, value in fields.items():
        if not isinstance(key, str):
            raise _Misshapen(f"The node has the key {quote(key)}, which is not a string.")
        try:
            copy[key] = value if type(value) is str else frozen(copy_value(value))
        except BadValue as error:
            raise _Misshapen(f"The value of {quote(key)} {error}.") from None
    return FrozenDict(copy)


def _check_shape(data: object) -> None:
    if not isinstance(data, dict):
        raise _Misshapen(f"A node must be an object, not {kind_of(data)}.")
    if data.get("type") is None:
        raise _Misshapen('A node needs a "type".')
    for key, kind in _SHAPES.items():
        value = data.get(key)
        if value is not None and not isinstance(value, kind):
            raise _Misshapen(f"{quote(key)} must be {kind_of(kind())}, not {quote(value)}.")
    if data.get("id") == "":
        raise _Misshapen("An id cannot be empty.")
