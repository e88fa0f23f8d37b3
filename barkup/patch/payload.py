"""The nodes that travel inside a patch: new ones for `insert`, stored ones for `restore`."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from barkup import limits
from barkup.document.format import Format
from barkup.document.handles import HANDLE
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, walk
from barkup.patch.draft import Draft, too_deep
from barkup.text.frozen import FrozenDict, frozen
from barkup.text.values import BadValue, check_text, copy_value, kind_of, new_value
from barkup.text.wording import listing, nearest, quote

_NEW = {"type": str, "id": str, "name": str, "attributes": dict, "children": list, "text": str}
_STORED = _NEW | {"savedId": str, "marks": list, "source": object}


def new_node(data: Any, draft: Draft) -> Node:
    """Build the node of an `insert` from JSON, checking its shape and giving each element an id."""
    taken: set[str] = set()

    def build(data: Any, depth: int) -> Node:
        _check_shape(data, _NEW, depth, draft)
        if depth > 1 and data.keys() == {"type", "text"} and _is_words(data["type"], draft):
            return draft.format.new_run(check_text(data["text"]))
        given = data.get("id")
        node_id = id_for_new_node(data["type"], given, taken, draft)
        if "name" in data:
            check_names(draft, node_id)
        children = [build(child, depth + 1) for child in data.get("children", ())]
        if "text" in data and not draft.format.has_text:
            raise _unknown_field("text", data, draft)
        if data.get("text"):
            children.insert(0, draft.format.new_run(check_text(data["text"])))
        node = Node(
            node_id,
            checked_type(data["type"]),
            check_text(data["name"]) if "name" in data else None,
            new_attributes(data.get("attributes", {})),
            tuple(children),
        )
        return adopted(node, given, draft)

    return build(data, 1)


def id_for_new_node(type_name: str, given: str | None, taken: set[str], draft: Draft) -> str:
    """Choose the id of a new node. `taken` holds the ids that the same operation has used."""
    if given is not None and (given in taken or draft.is_taken(given)):
        if HANDLE.fullmatch(given) or not draft.format.may_share_id(type_name, draft.original):
            raise duplicate(given)
        given = None
    node_id = check_text(given) if given else draft.mint(type_name)
    taken.add(node_id)
    return node_id


def adopted(node: Node, given: str | None, draft: Draft) -> Node:
    """Give a new element with its id stored where the format keeps ids."""
    if draft.format.saves_ids:
        node = node._replace(saved_id=node.id)
    elif given and given != node.id:
        node = node.with_attributes({"id": given, **node.attributes})
    return draft.format.adopt(node, given)


def twin_of(node: Node, draft: Draft) -> Node:
    """Make the second half of a node that is split, with all of its fields but its id."""
    keys = draft.format.id_keys
    attributes = {key: value for key, value in node.attributes.items() if key not in keys}
    twin = node._replace(id=draft.mint(node.type), source=None).with_attributes(attributes)
    return adopted(twin, None, draft)


def _is_words(type_name: str, draft: Draft) -> bool:
    """Tell whether a node of type "text" means a run, as models write it after ProseMirror.

    In a document that has elements named "text", as SVG does, such a node is an element.
    """
    if type_name != "text" or not draft.format.has_text or draft.format.has_marks:
        return False
    return not any(each.lower() in ("svg", "text") for each in draft.original_types)


def new_attributes(attributes: Mapping[Any, object]) -> dict[str, object]:
    if not all(isinstance(key, str) for key in attributes):
        raise BadValue("has an attribute whose key is not a string")
    return FrozenDict({check_text(key): frozen(new_value(v)) for key, v in attributes.items()})


def checked_type(name: str) -> str:
    if not name or name.startswith("#"):
        hint = 'Give words in the "text" field of a node.' if name == "#text" else None
        raise Refusal("malformed-node", f"{quote(name)} cannot be the type of a node.", hint=hint)
    return check_text(name)


def meant_type(name: str, among: Iterable[Node], format: Format) -> str:
    """Resolve a synonym such as `b` to its type, unless a node in `among` has that very type."""
    if name not in format.type_synonyms:
        return name
    is_used = any(each.type == name for node in among for each in walk(node))
    return name if is_used else format.type_synonyms[name]


def check_names(draft: Draft, node_id: str) -> None:
    """Refuse to name a node in a format whose nodes have no names."""
    if not draft.format.has_names:
        raise Refusal(
            "no-names",
            f"Nodes have no names in the {draft.format.name} format.",
            node_id=node_id,
            hint='For an attribute called "name", set that attribute.',
        )


def duplicate(node_id: str) -> Refusal:
    """Make the refusal for an id that is already in use."""
    return Refusal(
        "duplicate-id",
        f"The id {quote(node_id)} is already in use.",
        code="duplicate-id",
        node_id=node_id,
        hint='Give the new node another id, or leave "id" out and it gets a fresh one.',
    )


def pack(
    node: Node, format: Format, by_id: Container[str] = (), *, childless: bool = False
) -> dict[str, object]:
    """Write a node as JSON, exactly as stored. An element in `by_id` is written as its id alone."""
    inside = () if childless else node.children
    children = [each.id if each.id in by_id else pack(each, format, by_id) for each in inside]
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


def unpack(data: Any, draft: Draft, present: Callable[[str], Node | None] | None = None) -> Node:
    """Read what `pack` wrote. `present` finds the elements that are given by id alone."""

    def build(data: Any, depth: int, mark: bool = False) -> Node:
        if present and isinstance(data, str) and not mark and (node := present(data)):
            return node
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


def _check_storable(data: dict[str, object], format: Format, mark: bool) -> None:
    held = {"name": format.has_names, "savedId": format.saves_ids}
    held |= dict.fromkeys(("text", "marks"), format.has_text)
    foreign = {field for field, is_held in held.items() if not is_held}
    if "text" in data or mark:
        foreign |= {"id", "children"}
    elif "id" not in data:
        raise Refusal("malformed-node", 'A stored node needs an "id", or else "text".')
    if misfits := sorted(foreign & data.keys()):
        raise Refusal("malformed-node", f"This stored node cannot have {quote(misfits[0])}.")
    if data.get("savedId") == "":
        raise Refusal("malformed-node", "The id of a node cannot be empty.")


def _check_shape(data: object, shapes: Mapping[str, type], depth: int, draft: Draft) -> None:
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


def _unknown_field(key: object, data: dict[str, object], draft: Draft) -> Refusal:
    held = {"name": draft.format.has_names, "text": draft.format.has_text}
    fields = [name for name in _NEW if held.get(name, True)]
    declared = draft.original.grammar.attributes_of(str(data.get("type")))
    hint = f'A node has {listing(map(quote, fields), "and")}. Other values go in "attributes".'
    if key in declared:
        hint = f'Put {quote(key)} inside "attributes".'
    elif meant := nearest(str(key), fields):
        hint = f"Did you mean {quote(meant)}?"
    return Refusal("unknown-field", f"A new node has no field {quote(key)}.", hint=hint)
