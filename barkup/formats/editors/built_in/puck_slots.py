"""Keeps a Puck page's slots and zones in step with its components."""

from barkup.document.effects import Added, Moved
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, walk
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import fields_of, with_fields, without_nodes
from barkup.patch.draft import Draft, Placement
from barkup.patch.operations.copy import Copy
from barkup.text.jsonsource import Source

SLOT, ZONE = "slot", "zone"


def is_list(node: Node) -> bool:
    """Whether it is a slot or a zone."""
    return isinstance(fields_of(node), list)


def fill_slots(draft: Draft) -> None:
    """An empty list is a slot, and what is put into a component with one slot goes in there."""
    for node_id in sorted(draft.touched - draft.verbatim):
        if node_id not in draft or is_list(node := draft.subtree(node_id)):
            continue
        for slot in node.children:
            if (
                slot.type == SLOT
                and not slot.children
                and slot.attributes.get("name") in [*node.attributes]
            ):
                draft.remove(slot.id)
        if empty := [key for key, value in node.attributes.items() if value == []]:
            rest = {key: value for key, value in node.attributes.items() if key not in empty}
            draft.update(draft.node(node_id).with_attributes(rest))
        for key in empty:
            slot = Node(draft.mint_handle(key), SLOT, source=Source([]))
            draft.insert(slot.with_attributes({"name": key}), Placement("parentId", node_id))
        children = draft.subtree(node_id).children
        slots = [child for child in children if is_list(child)]
        for child in children if len(slots) == 1 and node_id != draft.original.root.id else ():
            if child.id and not is_list(child):
                draft.move(child.id, Placement("parentId", slots[0].id))


def follow_owners(draft: Draft, puck: Editor) -> None:
    """The zone `Columns-1:left` is removed, renamed and copied with the component `Columns-1`."""
    zones: dict[str, list[Node]] = {}
    root = draft.original.root
    for zone in draft.subtree(root.id).children if fields_of(root).get("zones") else ():
        if zone.type == ZONE and zone.id not in draft.verbatim:
            zones.setdefault(_owner(zone), []).append(zone)
    if not zones:
        return
    for effect in draft.effects:
        if isinstance(effect, Moved) and effect.node_id in draft:
            _refuse_circle(draft, effect.node_id)
    waiting = [(node_id, frozenset[str]()) for node_id in sorted(draft.touched - draft.verbatim)]
    for node_id, above in waiting:
        old, new = draft.original.find(node_id), draft.node(node_id) if node_id in draft else None
        # A copy still has the source of its original.
        before = old.attributes if old else new and not is_list(new) and fields_of(new).get("props")
        owner, name = str((before or {}).get("id")), new and new.attributes.get("id")
        if name == owner or (new and not name):
            continue
        if owner in above:
            raise _circle(node_id)
        for zone in [draft.subtree(n.id) for n in zones.get(owner, ()) if n.id in draft]:
            if new is None:
                draft.remove(zone.id)
            elif old is None:
                Copy.of({"id": zone.id, "after": zone.id}).apply(draft)
                zone = next(n.node for n in reversed(draft.effects) if isinstance(n, Added))
            if new is None or old is None:
                waiting += [(each.id, above | {owner}) for each in walk(zone)]
            if new:
                suffix = str(zone.attributes["name"]).removeprefix(owner)
                draft.update(draft.node(zone.id).with_attributes({"name": f"{name}{suffix}"}))
    for node_id, _ in waiting:
        if node_id in draft and (node := draft.subtree(node_id)).source and not is_list(node):
            draft.update(with_fields(node, without_nodes(puck.stored(node))))


def _owner(zone: Node) -> str:
    return str(zone.attributes.get("name")).partition(":")[0]


def _refuse_circle(draft: Draft, node_id: str) -> None:
    """A component in its own zone would be on no page."""
    seen, current = set(), node_id
    while current in draft and current not in seen:
        seen.add(current)
        holders = map(draft.node, draft.lineage(current))
        current = next((_owner(each) for each in holders if each.type == ZONE), "")
    if current in seen:
        raise _circle(node_id)


def _circle(node_id: str) -> Refusal:
    message = "A component cannot be placed in one of its own zones."
    return Refusal("move-into-self", message, node_id=node_id)
