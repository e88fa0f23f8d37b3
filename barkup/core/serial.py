"""Nodes to plain dicts and back, in the shape of tree JSON."""

from typing import Any, NamedTuple

from barkup.core import limits
from barkup.core.issues import DocumentError, unreadable
from barkup.core.nodes import NO_ATTRIBUTES, Node
from barkup.core.values import IMMUTABLE, BadValue, copy_attributes, copy_value, kind_of
from barkup.core.wording import clip, quote

FIELDS = ("type", "name", "id", "attributes", "children")
Entry = tuple[Node, str | None]
"""A node in an index, with its parent's id."""

_SHAPES = {"type": str, "name": str, "id": str, "attributes": dict, "children": list}


class Carried(NamedTuple):
    """What a stored node had besides its content: an order of keys, and fields of the app's own."""

    keys: tuple[str, ...]
    fields: dict[str, Any]


def to_tree(node: Node, *, handles: bool = False) -> dict[str, Any]:
    """A node as fresh dicts and lists. Handles are left out unless asked for."""
    address, type_name, name, attributes, children, saved_id, text, marks, source = node
    tree: dict[str, Any] = {"type": type_name}
    if name is not None:
        tree["name"] = name
    if handles and address:
        tree["id"] = address
    elif saved_id is not None:
        tree["id"] = saved_id
    if attributes:
        tree["attributes"] = copy_attributes(attributes)
    if children:
        tree["children"] = [to_tree(child, handles=handles) for child in children]
    if text is not None:
        tree["text"] = text
    if marks:
        tree["marks"] = [to_tree(mark) for mark in marks]
    if type(source) is Carried and source.fields:
        tree.update(copy_attributes(source.fields))
    return tree


def from_tree(tree: Any) -> tuple[Node, dict[str, Entry] | None]:
    """The root, and its index if every node has an id of its own.

    Loading spends its time here, so the usual node takes no call but the recursion.
    """
    index: dict[str, Entry] = {}
    layouts: dict[tuple[str, ...], Carried] = {}
    count, new = 0, tuple.__new__

    def build(data: Any, parent: str | None, depth: int) -> Node:
        nonlocal count
        count += 1
        if count > limits.NODES or depth > limits.DEPTH:
            raise too_large(count)
        if not isinstance(data, dict):
            raise _Misshapen(f"A node must be an object, not {kind_of(data)}.")
        keys, get = tuple(data), data.get
        source = layouts.get(keys) or _carried(data, layouts)
        kind, name, saved, attributes = get("type"), get("name"), get("id"), get("attributes")
        children = get("children")
        if not (
            type(kind) is str
            and type(saved) is str
            and saved
            and (name is None or type(name) is str)
            and (attributes is None or type(attributes) is dict)
            and (children is None or type(children) is list)
        ):
            _check_shape(data)
        address = saved or ""
        if attributes:
            attributes = dict(attributes)
            for key, value in attributes.items():
                if type(value) not in IMMUTABLE or type(key) is not str:
                    attributes[key] = _copied({key: value})[key]
        built: list[Node] = []
        if children:
            try:
                for child in children:
                    built.append(build(child, address, depth + 1))
            except _Misshapen as fault:
                fault.steps.append(f"children[{len(built)}]")
                raise
        fields = (address, kind, name, attributes or NO_ATTRIBUTES, tuple(built), saved, None, ())
        node = new(Node, (*fields, source))
        index[address] = (node, parent)
        return node

    try:
        root = build(tree, None, 1)
    except _Misshapen as fault:
        path = clip(".".join(["root", *reversed(fault.steps)]), 400)
        raise unreadable("malformed-node", str(fault), path) from None
    return root, index if len(index) == count and "" not in index else None


def too_large(count: int) -> DocumentError:
    """The refusal of a document with `count` nodes so far, or else of one nested too deeply."""
    if count > limits.NODES:
        return unreadable("too-many-nodes", f"A document may have {limits.NODES:,} nodes at most.")
    return unreadable("too-deep", f"A document may be {limits.DEPTH} levels deep at most.")


class _Misshapen(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.steps: list[str] = []


def _carried(data: dict[str, Any], layouts: dict[tuple[str, ...], Carried]) -> Carried:
    fields = {key: value for key, value in data.items() if key not in FIELDS}
    carried = Carried(tuple(data), _copied(fields))
    if not fields:
        layouts[carried.keys] = carried
    return carried


def _copied(fields: dict[str, Any]) -> dict[str, Any]:
    try:
        copy: dict[str, Any] = copy_value(fields, depth=-1)
    except BadValue as error:
        raise _Misshapen(f"The node {error}.") from None
    return copy


def _check_shape(data: dict[str, Any]) -> None:
    if data.get("type") is None:
        raise _Misshapen('A node needs a "type".')
    for key, kind in _SHAPES.items():
        value = data.get(key)
        if value is not None and not isinstance(value, kind):
            raise _Misshapen(f"{quote(key)} must be {kind_of(kind())}, not {quote(value)}.")
    if data.get("id") == "":
        raise _Misshapen("An id cannot be empty.")
