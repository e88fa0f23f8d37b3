"""The nodes that travel inside a patch: new ones for `insert`, stored ones for `restore`."""

from collections.abc import Mapping
from typing import Any

from barkup.core import limits
from barkup.core.draft import Draft
from barkup.core.format import Format
from barkup.core.frozen import FrozenDict, frozen
from barkup.core.issues import Refusal
from barkup.core.nodes import Node
from barkup.core.values import BadValue, check_text, copy_value, kind_of, new_value
from barkup.core.wording import listing, nearest, quote

_NEW = {"type": str, "id": str, "name": str, "attributes": dict, "children": list, "text": str}
_STORED = _NEW | {"savedId": str, "marks": list, "source": object}


def new_node(data: Any, draft: Draft) -> Node:
    """The node of an `insert`, checked for shape, with an id on each element."""
    taken: set[str] = set()

    def build(data: Any, depth: int) -> Node:
        _check_shape(data, _NEW, depth, draft)
        given = data.get("id")
        if given is not None and (given in taken or draft.is_taken(given)):
            raise duplicate(given, draft)
        node_id = check_text(given) if given else draft.mint(data["type"])
        taken.add(node_id)
        if "name" in data:
            check_names(draft, node_id)
        children = [build(child, depth + 1) for child in data.get("children", ())]
        if "text" in data and not draft.format.native:
            raise _unknown_field("text", data, draft)
        if data.get("text"):
            children.insert(0, draft.format.new_run(check_text(data["text"])))
        node = Node(
            node_id,
            checked_type(data["type"]),
            check_text(data["name"]) if "name" in data else None,
            new_attributes(data.get("attributes", {})),
            tuple(children),
            saved_id=None if draft.format.native else node_id,
        )
        return draft.format.adopt(node, given)

    return build(data, 1)


def new_attributes(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in attributes):
        raise BadValue("has an attribute whose key is not a string")
    return FrozenDict({check_text(key): frozen(new_value(v)) for key, v in attributes.items()})


def checked_type(name: str) -> str:
    if not name or name.startswith("#"):
        hint = 'Give words in the "text" field of a node.' if name == "#text" else None
        raise Refusal("malformed-node", f"{quote(name)} cannot be the type of a node.", hint=hint)
    return check_text(name)


def check_names(draft: Draft, node_id: str) -> None:
    if draft.format.native:
        raise Refusal(
            "no-names",
            f"Nodes have no names in the {draft.format.name} format.",
            node_id=node_id,
            hint='For an attribute called "name", set that attribute.',
        )


def duplicate(node_id: str, draft: Draft) -> Refusal:
    return Refusal(
        "duplicate-id",
        f"The id {quote(node_id)} is already in use.",
        code="duplicate-id",
        node_id=node_id,
        hint='Give the new node another id, or leave "id" out and it gets a fresh one.',
    )


def pack(node: Node, format: Format, *, whole: bool = True) -> dict[str, Any]:
    """A node exactly as stored. Unless `whole`, an element among its children is only its id."""
    children = [
        pack(child, format) if whole or not child.id else child.id for child in node.children
    ]
    fields = {
        "type": node.type,
        "id": node.id or None,
        "savedId": node.saved_id,
        "name": node.name,
        "attributes": copy_value(node.attributes, depth=-1) or None,
        "children": children or None,
        "text": node.text,
        "marks": [pack(mark, format) for mark in node.marks] or None,
        "source": copy_value(format.pack_source(node), depth=-2),
    }
    return {key: value for key, value in fields.items() if value is not None}


def unpack(data: Any, draft: Draft, present: Mapping[str, Node] | None = None) -> Node:
    """The opposite of `pack`. `present` holds the children that may be given as ids."""

    def build(data: Any, depth: int, mark: bool = False) -> Node:
        if depth == 2 and present and isinstance(data, str) and data in present and not mark:
            return present[data]
        _check_shape(data, _STORED, depth, draft)
        _check_storable(data, draft.format, mark)
        node = Node(
            data.get("id", ""),
            data["type"],
            data.get("name"),
            frozen(copy_value(data.get("attributes", {}), depth=-1)),
            tuple(build(child, depth + 1) for child in data.get("children", ())),
            data.get("savedId"),
            data.get("text"),
            tuple(build(each, depth + 1, True) for each in data.get("marks", ())),
        )
        if "source" not in data:
            return node
        source = copy_value(data["source"], depth=-2)
        return node._replace(source=draft.format.unpack_source(node, source))

    return build(data, 1)


def _check_storable(data: dict[str, Any], format: Format, mark: bool) -> None:
    foreign = {"name", "savedId"} if format.native else {"text", "marks"}
    if "text" in data or mark:
        foreign |= {"id", "children"}
    elif "id" not in data:
        raise Refusal("malformed-node", 'A stored node needs an "id", or else "text".')
    if misfits := sorted(foreign & data.keys()):
        raise Refusal("malformed-node", f"This stored node cannot have {quote(misfits[0])}.")
    if data.get("savedId") == "":
        raise Refusal("malformed-node", "The id of a node cannot be empty.")


def _check_shape(data: Any, shapes: Mapping[str, type], depth: int, draft: Draft) -> None:
    if depth > limits.DEPTH + 2:
        raise too_deep()
    if not isinstance(data, dict):
        raise Refusal("malformed-node", f"A new node must be an object, not {kind_of(data)}.")
    for key, value in data.items():
        if key not in shapes:
            raise _unknown_field(key, data, draft)
        if not isinstance(value, shapes[key]):
            wanted = kind_of(shapes[key]())
            message = f"The {quote(key)} of a new node must be {wanted}, not {quote(value)}."
            raise Refusal("malformed-node", message)
    if "type" not in data:
        raise Refusal("malformed-node", 'A new node needs a "type".')
    if data.get("id") == "":
        hint = 'Leave "id" out and the node gets a fresh one.'
        raise Refusal("malformed-node", "The id of a node cannot be empty.", hint=hint)


def _unknown_field(key: Any, data: dict[str, Any], draft: Draft) -> Refusal:
    fields = [name for name in _NEW if name != ("name" if draft.format.native else "text")]
    declared = draft.original.grammar.attributes_of(str(data.get("type")))
    hint = f'A node has {listing(map(quote, fields), "and")}. Other values go in "attributes".'
    if key in declared:
        hint = f'Put {quote(key)} inside "attributes".'
    elif meant := nearest(str(key), fields):
        hint = f"Did you mean {quote(meant)}?"
    return Refusal("unknown-field", f"A new node has no field {quote(key)}.", hint=hint)


def too_deep(node_id: str | None = None) -> Refusal:
    message = f"The document would be deeper than the limit of {limits.DEPTH} levels."
    return Refusal("too-deep", message, node_id=node_id)
