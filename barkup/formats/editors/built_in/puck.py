"""The data of a Puck page."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from barkup.document.document import Document
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats.editors.built_in.puck_slots import (
    SLOT,
    ZONE,
    fill_slots,
    follow_owners,
    is_list,
)
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import Fields, Misshapen, Parts, fields_of, put
from barkup.formats.json.format import arranged
from barkup.text.jsonsource import Source
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.formats.edits import Edit
    from barkup.formats.scripts import Hazard
    from barkup.patch.draft import Draft

_TAG = re.compile(r"<[a-zA-Z][^<>]*+>|\A\s*<")


class Puck(Editor):
    """A prop that lists components, or nothing, is a `slot`. The root holds each `zone`."""

    name = "puck"
    example_words = "title", "Hello", {"type": "Heading", "attributes": {"title": "Hi"}}, "", "Text"
    has_marks = False
    marks = text_blocks = inline_types = wrappers = ()
    key_order = ("type", "props")
    required = {SLOT: ("name",), ZONE: ("name",)}

    def recognises(self, value: Any) -> bool:
        is_page = isinstance(value, dict) and isinstance(value.get("root"), dict)
        return is_page and "type" not in value and _is_slot(value.get("content"))

    def read_run(self, fields: object, holder: object) -> Parts | None:
        return None

    def read_element(self, source: Source) -> Parts:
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
        content = [child for child in node.children if not is_list(child)]
        return put({**old, "root": root, "content": content}, "zones", _by_name(node, ZONE))

    def as_stored(self, node: Node, is_root: bool) -> Source:
        if not is_list(node):
            return super().as_stored(node, is_root)
        holder = Source(None, None, "zones" if node.type == ZONE else "props")
        return Source(list(node.children), holder, str(node.attributes.get("name")))

    def adopt(self, node: Node, given_id: str | None) -> Node:
        return node._replace(source=Source([])) if node.type in (SLOT, ZONE) else node

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return False

    def text_keys(self, node: Node) -> Iterable[str]:
        return [] if is_list(node) else [key for key in node.attributes if key != "id"]

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        return not is_list(node) and node.id != draft.original.root.id

    def shaped(self, node: Node, fields: object, draft: "Draft") -> object:
        return fields

    def settle(self, draft: "Draft") -> None:
        fill_slots(draft)
        follow_owners(draft, self)
        super().settle(draft)

    def hazards(self, edit: "Edit") -> "Iterator[Hazard]":
        """A rich-text field is a string of HTML, under any name."""
        from barkup.formats.scripts import in_html
        from barkup.patch.inline.strings import strings_in

        yield from super().hazards(edit)
        for string in strings_in(edit.node.with_children(()), self):
            if _TAG.search(string.text):
                yield from (each._replace(key=string.key) for each in in_html(string.text))

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        if is_list(node) and _name_is_taken(node, document):
            message = f"Its holder already has something named {quote(node.attributes['name'])}."
            yield Violation("invalid-attribute-value", "duplicate-key", message, node.id, "name")
        for child in node.children:
            if not child.id:
                fault, hint = "text", "Words go in attributes."
            elif is_list(node) == is_list(child) and (node is not document.root):
                fault, hint = quote(child.type), "A component holds slots, and a slot components."
            elif is_list(child) and not isinstance(child.attributes.get("name"), str):
                fault, hint = f"a {child.type} without a name", 'Give it the attribute "name".'
            else:
                continue
            message = f"{quote(node.type)} cannot hold {fault}."
            yield Violation(
                "invalid-child", "invalid-child", message, node.id, None, hint, child.id
            )


PUCK = Puck()


def _by_name(node: Node, kind: str) -> dict[str, Node]:
    lists = (child for child in node.children if child.type == kind and is_list(child))
    return {str(child.attributes.get("name")): child for child in lists}


def _name_is_taken(node: Node, document: Document) -> bool:
    """The name is a key in the file, so a second one would overwrite the first."""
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


def _props(source: Source) -> tuple[Fields, list[Source]]:
    attributes = {key: value for key, value in source.value.items() if not _is_slot(value)}
    return attributes, [source.child(key) for key in source.value if key not in attributes]
