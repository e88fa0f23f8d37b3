"""The JSON of a page that was built with Puck, and the upkeep of its slots and zones."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import Added, Moved
from barkup.document.issues import Refusal, Violation
from barkup.document.nodes import Node, walk
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import Fields, Misshapen, Parts, put, without_nodes
from barkup.formats.editors.rules import invalid_child
from barkup.formats.json.format import arranged, fields_of, with_fields
from barkup.formats.marks import edited_nodes
from barkup.patch.draft import Draft, Placement
from barkup.patch.operations.copy import Copy
from barkup.text.frozen import frozen
from barkup.text.jsonsource import JsonSource
from barkup.text.values import copy_value
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.formats.edits import EditedElement
    from barkup.formats.scripts import Hazard

SLOT, ZONE = "slot", "zone"
_TAG = re.compile(r"<[a-zA-Z][^<>]*+>|\A\s*<")


class Puck(Editor):
    """Describes Puck, whose nodes are components and the lists that hold them.

    A prop that is a list of components, or an empty list, is a `slot` node. A `zone` is such a list
    too, but is stored in the root, under a name that starts with the id of its owner.
    """

    name = "puck"
    example_words = ExampleWords(
        "title", "Hello", {"type": "Heading", "attributes": {"title": "Hi"}}, "", "Text"
    )
    has_marks = False
    marks = text_blocks = inline_types = wrappers = html_names = ()
    key_order = ("type", "props")
    required = {SLOT: ("name",), ZONE: ("name",)}

    def recognises(self, value: Any) -> bool:
        is_page = isinstance(value, dict) and isinstance(value.get("root"), dict)
        return is_page and "type" not in value and _is_slot(value.get("content"))

    def read_run(self, fields: object, holder: object) -> Parts | None:
        return None

    def read_element(self, source: JsonSource) -> Parts:
        fields = source.value
        if isinstance(fields, list) and not isinstance(source.key, int):
            in_zones = source.parent and source.parent.key == "zones"
            return ZONE if in_zones else SLOT, {"name": source.key}, (), source.items()
        if source.parent:
            attributes, slots = _props(source.child("props"))
            return fields.get("type"), attributes, (), slots
        if not isinstance(fields.get("content"), list):
            raise Misshapen('A page needs an array as its "content".')
        root = source.child("root")
        attributes, slots = _props(root.child("props") if "props" in root.value else root)
        zones = [source.child("zones").child(name) for name in fields.get("zones") or ()]
        return "root", attributes, (), source.child("content").items() + slots + zones

    def stored(self, node: Node) -> object:
        old = fields_of(node)
        if node.text is not None or isinstance(old, list):
            return node.text or list(node.children)
        props = node.attributes | _by_name(node, SLOT)
        if "type" in old or "root" not in old:
            return {**old, "type": node.type, "props": arranged(props, old.get("props", ()))}
        root = old["root"]
        if "props" in root or not root:
            root = put(root, "props", arranged(props, root.get("props", ())))
        else:
            root = arranged(props, root)
        content = [child for child in node.children if not _is_list(child)]
        return put({**old, "root": root, "content": content}, "zones", _by_name(node, ZONE))

    def as_stored(self, node: Node, is_root: bool) -> JsonSource:
        if not _is_list(node):
            return super().as_stored(node, is_root)
        holder = JsonSource(None, None, "zones" if node.type == ZONE else "props")
        return JsonSource(list(node.children), holder, str(node.attributes.get("name")))

    def adopt(self, node: Node, given_id: str | None) -> Node:
        return node._replace(source=JsonSource([])) if node.type in (SLOT, ZONE) else node

    def holds_text(self, node: Node, draft: Draft) -> bool:
        return False

    def text_keys(self, node: Node) -> Iterable[str]:
        return [] if _is_list(node) else [key for key in node.attributes if key != "id"]

    def needs_id(self, node: Node, draft: Draft) -> bool:
        return not _is_list(node) and node.id != draft.original.root.id

    def shaped(self, node: Node, fields: object, draft: Draft) -> object:
        return fields

    def settle(self, draft: Draft) -> None:
        _fill_slots(draft)
        _rename_inner_components(draft)
        _follow_owners(draft, self)
        super().settle(draft)

    def hazards(self, edit: "EditedElement") -> "Iterator[Hazard]":
        """Search every string that has tags too, since any field may hold rich text as HTML."""
        from barkup.formats.scripts import in_html
        from barkup.patch.inline.strings import strings_in

        yield from super().hazards(edit)
        for string in strings_in(edit.node.with_children(()), self):
            if _TAG.search(string.text):
                yield from (each._replace(key=string.key) for each in in_html(string.text))

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        if _is_list(node) and _name_is_taken(node, document):
            message = f"Its holder already has something named {quote(node.attributes['name'])}."
            yield Violation("invalid-attribute-value", "duplicate-key", message, node.id, "name")
        for child in node.children:
            if not child.id:
                fault, hint = "text", "Words go in attributes."
            elif _is_list(node) == _is_list(child) and (node is not document.root):
                fault, hint = quote(child.type), "A component holds slots, and a slot components."
            elif _is_list(child) and not isinstance(child.attributes.get("name"), str):
                fault, hint = f"a {child.type} without a name", 'Give it the attribute "name".'
            else:
                continue
            yield invalid_child(node, f"{quote(node.type)} cannot hold {fault}.", hint, child.id)


PUCK = Puck()


def _by_name(node: Node, kind: str) -> dict[str, Node]:
    lists = (child for child in node.children if child.type == kind and _is_list(child))
    return {str(child.attributes.get("name")): child for child in lists}


def _name_is_taken(node: Node, document: Document) -> bool:
    """Tell whether a slot or zone repeats a key, and so would overwrite it in the file."""
    holder, name = document.parent(node.id), node.attributes.get("name")
    if holder is None or not isinstance(name, str):
        return False
    others = (each for each in holder.children if each.type == node.type and each.id != node.id)
    is_prop = node.type == SLOT and name in holder.attributes
    return is_prop or any(each.attributes.get("name") == name for each in others)


def _is_slot(value: object) -> bool:
    return isinstance(value, Node) or (
        isinstance(value, list)
        and all(
            isinstance(n, dict)
            and isinstance(n.get("type"), str)
            and isinstance(n.get("props"), dict)
            for n in value
        )
    )


def _props(source: JsonSource) -> tuple[Fields, list[JsonSource]]:
    attributes = {key: value for key, value in source.value.items() if not _is_slot(value)}
    return attributes, [source.child(key) for key in source.value if key not in attributes]


def _is_list(node: Node) -> bool:
    """Tell whether a node is a slot or a zone."""
    return isinstance(fields_of(node), list)


def _fill_slots(draft: Draft) -> None:
    """Make each empty list a slot, and move what was put into a component to its only slot."""
    for node in edited_nodes(draft):
        if _is_list(node):
            continue
        node_id = node.id
        for slot in node.children:
            # The name may be any JSON value, which a dict could not look up.
            is_overwritten = slot.attributes.get("name") in list(node.attributes)
            if slot.type == SLOT and not slot.children and is_overwritten:
                draft.remove(slot.id)
        if empty := [key for key, value in node.attributes.items() if value == []]:
            rest = {key: value for key, value in node.attributes.items() if key not in empty}
            draft.update(draft.node(node_id).with_attributes(rest))
        for key in empty:
            slot = Node(draft.mint_handle(key), SLOT, source=JsonSource([]))
            draft.insert(slot.with_attributes({"name": key}), Placement("parentId", node_id))
        children = draft.subtree(node_id).children
        slots = [child for child in children if _is_list(child)]
        if len(slots) != 1 or node_id == draft.original.root.id:
            continue
        for child in children:
            if child.id and not _is_list(child):
                draft.move(child.id, Placement("parentId", slots[0].id))


def _rename_inner_components(draft: Draft) -> None:
    """Give new ids to the components in the props of a new one, where theirs are taken."""
    new = [node.id for node in edited_nodes(draft) if node.id not in draft.original]
    holders = [node for node in map(draft.node, new) if any(_inner_props(node.attributes))]
    if not holders:
        return
    others = (node for node in walk(draft.subtree(draft.original.root.id)) if node.id not in new)
    taken = {props["id"] for node in others for props in _inner_props(node.attributes)}
    for node in holders:
        attributes = copy_value(node.attributes, depth=-1)
        for props in _inner_props(attributes):
            names = chain([props["id"]], (f"{props['id']}-{number}" for number in count(2)))
            props["id"] = next(
                each for each in names if each not in taken and not draft.is_taken(each)
            )
            taken.add(props["id"])
        draft.update(node.with_attributes(frozen(attributes)))


def _inner_props(value: object) -> Iterator[Fields]:
    """Yield the props of each component that has an id, at any depth of a prop's value."""
    if isinstance(value, dict):
        props = value.get("props")
        if "type" in value and isinstance(props, dict) and isinstance(props.get("id"), str):
            yield props
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _inner_props(item)


def _follow_owners(draft: Draft, puck: Editor) -> None:
    """Remove, rename or copy a zone such as `Columns-1:left` with its owner, `Columns-1`."""
    zones: dict[str, list[Node]] = {}
    root = draft.original.root
    if not fields_of(root).get("zones"):
        return
    for zone in draft.subtree(root.id).children:
        if zone.type == ZONE and zone.id not in draft.verbatim:
            zones.setdefault(_owner(zone), []).append(zone)
    if not zones:
        return
    for effect in draft.effects:
        if isinstance(effect, Moved) and effect.node_id in draft:
            _refuse_circle(draft, effect.node_id)
    # The list grows as it is walked. Each entry has the owners above it, which reveal a circle.
    waiting = [(node_id, frozenset[str]()) for node_id in sorted(draft.touched - draft.verbatim)]
    for node_id, above in waiting:
        old, new = draft.original.find(node_id), draft.node(node_id) if node_id in draft else None
        owner, name = _earlier_id(old, new), new and new.attributes.get("id")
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
    # Record the new ids in the sources, so that a later copy finds its original's zones.
    for node_id, _ in waiting:
        if node_id in draft and (node := draft.subtree(node_id)).source and not _is_list(node):
            draft.update(with_fields(node, without_nodes(puck.stored(node))))


def _earlier_id(old: Node | None, new: Node | None) -> str:
    """Give the id that a component had before the patch, or that the original of a copy had."""
    props = None
    if old:
        props = old.attributes
    elif new and not _is_list(new):
        props = fields_of(new).get("props")  # A copy still has the source of its original.
    return str((props or {}).get("id"))


def _owner(zone: Node) -> str:
    return str(zone.attributes.get("name")).partition(":")[0]


def _refuse_circle(draft: Draft, node_id: str) -> None:
    """Refuse to move a component into its own zone, where it would be on no page."""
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
