"""What the operations on nodes do to a draft. One that fails has changed nothing."""

from typing import Any

from barkup.core import limits
from barkup.core.changes import ABSENT, Change
from barkup.core.draft import Draft, Placement
from barkup.core.frozen import frozen
from barkup.core.handles import HANDLE
from barkup.core.issues import Refusal
from barkup.core.nodes import Node, elements, height, walk
from barkup.core.payload import check_names, checked_type, duplicate, new_node, too_deep, unpack
from barkup.core.values import check_text, copy_value, new_value
from barkup.core.wording import quote, suggest

Fields = dict[str, Any]
PLACEMENTS = ("before", "after", "parentId")


def set_attribute(draft: Draft, fields: Fields) -> Change:
    node, key, value = draft.node(fields["id"]), check_text(fields["key"]), fields["value"]
    value = new_value(value)
    draft.update(node.with_attributes({**node.attributes, key: frozen(value)}))
    before = copy_value(node.attributes[key]) if key in node.attributes else ABSENT
    return Change("set-attribute", node.id, before, value, key)


def remove_attribute(draft: Draft, fields: Fields) -> Change:
    node, key = draft.node(fields["id"]), fields["key"]
    if key not in node.attributes:
        raise Refusal(
            "absent-attribute",
            f"The node {quote(node.id)} has no attribute {quote(key)} to remove.",
            node_id=node.id,
            attribute=key,
            hint=suggest(key, node.attributes) if node.attributes else "It has no attributes.",
        )
    rest = node.attributes.copy()
    before = copy_value(rest.pop(key))
    draft.update(node.with_attributes(rest))
    return Change("remove-attribute", node.id, before, ABSENT, key)


def set_name(draft: Draft, fields: Fields) -> Change:
    node, name = draft.node(fields["id"]), check_text(fields["name"])
    check_names(draft, node.id)
    draft.update(node._replace(name=name))
    return Change("set-name", node.id, ABSENT if node.name is None else node.name, name)


def remove_name(draft: Draft, fields: Fields) -> Change:
    node = draft.node(fields["id"])
    if node.name is None:
        message = f"The node {quote(node.id)} has no name to remove."
        raise Refusal("absent-name", message, node_id=node.id)
    draft.update(node._replace(name=None))
    return Change("remove-name", node.id, node.name)


def set_type(draft: Draft, fields: Fields) -> Change:
    node, name = draft.node(fields["id"]), checked_type(fields["type"])
    _retype(draft, node._replace(type=name))
    return Change("set-type", node.id, node.type, name)


def remove(draft: Draft, fields: Fields) -> Change:
    parent_id = _parent_of(draft, fields["id"], "removed")
    # The changes keep what is removed, so it may be no deeper than a document.
    if draft.deepened and height(draft.subtree(fields["id"])) > limits.DEPTH:
        raise too_deep(fields["id"])
    return Change("remove", fields["id"], draft.remove(fields["id"]), parent_id=parent_id)


def insert(draft: Draft, fields: Fields) -> Change:
    placement = placement_of(fields)
    parent_id = _destination(draft, placement)
    node = new_node(fields["node"], draft)
    draft.insert(node, placement)
    return Change("insert", node.id, ABSENT, node, None, parent_id, fields.get("after"))


def move(draft: Draft, fields: Fields) -> Change:
    node_id, placement = fields["id"], placement_of(fields)
    _parent_of(draft, node_id, "moved")
    _destination(draft, placement)
    if node_id in draft.lineage(placement.anchor):
        where = "itself" if placement.anchor == node_id else f"{quote(placement.anchor)}, inside it"
        raise Refusal(
            "move-into-self",
            f"The node {quote(node_id)} cannot be placed by {where}.",
            node_id=node_id,
            hint=f"{quote(placement.how)} must name a node outside {quote(node_id)}.",
        )
    before = draft.position(node_id)
    draft.move(node_id, placement)
    after = draft.position(node_id)
    return Change("move", node_id, before, after, placed_after=fields.get("after"))


def restore(draft: Draft, fields: Fields) -> Change:
    placement = placement_of(fields)
    parent_id = _destination(draft, placement)
    node, seen = unpack(fields["node"], draft), set()
    if not node.id:
        raise Refusal("malformed-node", "Only an element can be restored.")
    for each in walk(node):
        if each.id in draft or each.id in seen:
            raise duplicate(each.id, draft)
        if not draft.format.native:
            _check_restored_id(draft, each)
        seen.add(each.id)
        _check_saved_id(draft, each)
    draft.insert(node, placement)
    draft.verbatim |= seen
    return Change("restore", node.id, ABSENT, node, parent_id=parent_id)


def rewrite(draft: Draft, fields: Fields) -> Change:
    before = draft.subtree(fields["id"])
    present = {child.id: child for child in elements(before)}
    after = unpack(fields["node"], draft, present)
    if after.id != before.id or list(map(id, elements(after))) != list(map(id, present.values())):
        raise Refusal(
            "malformed-node",
            f"A rewrite of {quote(before.id)} must keep its id, and list its elements by id.",
            node_id=before.id,
        )
    _check_saved_id(draft, after)
    _retype(draft, after)
    draft.verbatim.add(after.id)
    return Change("rewrite", before.id, before, after)


def placement_of(fields: Fields) -> Placement:
    return next(Placement(how, fields[how]) for how in PLACEMENTS if how in fields)


def _parent_of(draft: Draft, node_id: str, verb: str) -> str:
    parent_id = draft.parent_id(node_id)
    if parent_id is None:
        message = f"The node {quote(node_id)} is the root, which cannot be {verb}."
        raise Refusal("root-target", message, node_id=node_id)
    return parent_id


def _destination(draft: Draft, placement: Placement) -> str:
    parent_id = draft.parent_for(placement)
    if draft.depth(parent_id) >= limits.DEPTH:
        raise too_deep(placement.anchor)
    return parent_id


def _retype(draft: Draft, node: Node) -> None:
    """Update a node whose parent may not take its new type."""
    draft.update(node)
    draft.touched.add(draft.parent_id(node.id) or node.id)


def _check_restored_id(draft: Draft, node: Node) -> None:
    if draft.is_taken(node.id):
        raise duplicate(node.id, draft)
    if node.saved_id is None and not HANDLE.fullmatch(node.id):
        message = f'The stored node {quote(node.id)} has no "savedId", so its id would be lost.'
        raise Refusal("malformed-node", message, hint='Use "insert" for a new node.')


def _check_saved_id(draft: Draft, node: Node) -> None:
    """A stored id that differs from the node's address could double another one unseen."""
    shared = draft.original.ambiguous.get(node.saved_id or "", ())
    if node.saved_id not in (None, node.id) and node.id not in shared:
        raise duplicate(node.saved_id or "", draft)
