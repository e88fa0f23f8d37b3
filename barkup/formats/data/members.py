"""Brings the nodes that a patch touched back to the shape of JSON, or refuses."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count, dropwhile
from typing import TYPE_CHECKING, Any

from barkup import limits
from barkup.document.effects import Moved
from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, elements, height, own_text
from barkup.document.reasons import Reason
from barkup.formats.data.ids import settle_ids
from barkup.formats.data.order import Earlier, Plan, planned
from barkup.formats.data.values import (
    ALIAS,
    ARRAY,
    ITEM,
    OBJECT,
    STREAM,
    TARGET,
    VALUE,
    holding,
    is_nested,
)
from barkup.patch.draft import Placement, too_deep
from barkup.text.values import same_value
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_HOW_TO_ADD = (
    'Give an object a key with set-attribute, whatever the value. In an array, insert an "object", '
    'an "array", or an "item" with a "value".'
)


class Members:
    def __init__(
        self, draft: "Draft", types: Iterable[str], keys_of: Callable[[Node], Iterable[str]]
    ) -> None:
        self._draft, self._types = draft, tuple(types)
        self._keys_of = keys_of
        """The keys of an object of the original, in the file's order."""
        self._given: dict[str, Sequence[str]] = {}
        """By id, the order in which the patch gave an object's keys."""
        self._moved = {each.node_id for each in draft.effects if isinstance(each, Moved)}

    def plan(self, node: Node, earlier: Sequence[Earlier]) -> Plan:
        return planned(node, earlier, self._given.get(node.id, ()), self._moved)

    def settle(self) -> list[str]:
        """Gives the nodes whose own value has changed."""
        draft = self._draft
        edited = {each for each in draft.touched - draft.verbatim if each in draft}
        parents = {draft.parent_id(each) or each for each in edited if self._is_renamed(each)}
        # From the bottom up, so that an item has its value before it becomes an attribute.
        for node_id in sorted(edited | parents, key=lambda each: (-draft.depth(each), each)):
            self._settle(self._wordless(draft.subtree(node_id)))
        if draft.node(draft.original.root.id).name is not None:
            raise _misshapen(draft.original.root, "is the root, which has no key")
        settle_ids(draft, edited)
        return sorted(each for each in draft.touched - draft.verbatim | parents if each in draft)

    def _settle(self, node: Node) -> None:
        draft = self._draft
        is_root = node.id == draft.original.root.id
        if node.type not in self._types and not (
            is_root and node.type == STREAM == self._was(node)
        ):
            fault = f"cannot be stored: a node is {listing(map(quote, self._types))}"
            raise _misshapen(node, fault, _HOW_TO_ADD)
        if node.type == OBJECT:
            self._settle_object(node)
        elif node.type in (ARRAY, STREAM) and not node.attributes:
            self._drop_names(node)
        elif node.type == ALIAS:
            target = node.attributes.get(TARGET)
            is_name = isinstance(target, str) and re.fullmatch(r"[\w-]+", target, re.ASCII)
            if node.children or len(node.attributes) > 1 or not is_name:
                raise _misshapen(node, f"has only {quote(TARGET)}, the name of an anchor")
        elif node.type == STREAM or [*node.attributes] != [VALUE]:
            fault = f"has only a {quote(VALUE)}" if node.type == ITEM else "has no keys"
            raise _misshapen(node, fault, _HOW_TO_ADD)
        elif node.type == ITEM and node.children:
            raise _misshapen(node, "cannot hold other nodes", 'Use "before" or "after".')
        elif node.type == ARRAY and not is_nested(node.attributes[VALUE]):
            raise _misshapen(node, "has no keys", _HOW_TO_ADD)
        elif is_nested(node.attributes[VALUE]):
            draft.replace(self._holding(node.attributes[VALUE], node.name, node, node.id))

    def _wordless(self, node: Node) -> Node:
        """Words in an item are its value. White space between nodes is a patch's own layout."""
        runs = [child for child in node.children if not child.id]
        if not runs:
            return node
        words = own_text(node)
        if node.type == ITEM:
            self._draft.update(node.with_attributes({**node.attributes, VALUE: words}))
        elif words.strip() or any(run.type != TEXT for run in runs):
            raise _misshapen(node, "holds no words of its own", _HOW_TO_ADD)
        self._draft.set_children(node.id, elements(node))
        return self._draft.subtree(node.id)

    def _drop_names(self, array: Node) -> None:
        for child in array.children:
            if child.name is not None:
                if self._is_renamed(child.id) and self._stayed(child.id):
                    raise _misshapen(child, "is in an array, where nothing has a key")
                self._draft.update(self._draft.node(child.id)._replace(name=None))

    def _settle_object(self, node: Node) -> None:
        draft, attributes = self._draft, dict(node.attributes)
        members = self._members(node)
        self._given[node.id] = list(attributes)
        for name, member in members.items():
            if name in node.attributes:
                value = attributes.pop(name)
                if is_nested(value) or member.type == ALIAS:
                    member = self._holding(value, name, member, member.id)
                    draft.replace(member)
                else:
                    member = member._replace(type=ITEM).with_attributes({VALUE: value})
            if member.type == ITEM:
                attributes[name] = member.attributes[VALUE]
                draft.remove(member.id)
        for name in [name for name, value in attributes.items() if is_nested(value)]:
            new = self._holding(attributes.pop(name), name, None, node.id)
            draft.insert(new, self._place_of(name, node, members))
        if not same_value(attributes, node.attributes):
            draft.update(draft.node(node.id).with_attributes(attributes))

    def _members(self, parent: Node) -> dict[str, Node]:
        """By key. An attribute that this patch set may share a member's key, and replaces it."""
        old = self._draft.original.find(parent.id)
        kept = old.attributes if old else parent.attributes
        members: dict[str, Node] = {}
        taken = {*parent.attributes, *(child.name for child in parent.children)}
        for child in sorted(parent.children, key=self._is_copy):
            if child.name is None:
                hint = 'Give a new node a "name", and one that is moved a set-name.'
                raise _misshapen(child, "is in an object, and needs a key", hint, "missing-key")
            if child.name in members or (child.name in kept and child.name in parent.attributes):
                if not self._is_copy(child):
                    fault = f"cannot have the key {quote(child.name)}, which is in use"
                    hint = "Choose another, or change that key's value with set-attribute."
                    raise _misshapen(child, fault, hint, "duplicate-key")
                child = self._with_free_key(child, taken)
            members[child.name or ""] = child
        return members

    def _with_free_key(self, copy: Node, taken: set[str | None]) -> Node:
        names = (f"{copy.name}-copy{f'-{n}' if n > 1 else ''}" for n in count(1))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        self._draft.update(self._draft.node(copy.id)._replace(name=name))
        self._draft.note(f"The key {quote(copy.name)} is in use, so the copy is {quote(name)}.")
        return copy._replace(name=name)

    def _place_of(self, name: str, parent: Node, members: dict[str, Node]) -> Placement:
        """A key whose scalar becomes a node stays where it was. A new one goes last."""
        old = self._draft.original.find(parent.id)
        if old is not None and name in old.attributes and old.type == OBJECT:
            for key in dropwhile(name.__ne__, self._keys_of(old)):
                if key in members and members[key].id in self._draft:
                    return Placement("before", members[key].id)
        return Placement("parentId", parent.id)

    def _holding(self, value: object, name: str | None, old: Node | None, near: str) -> Node:
        node = holding(value, name, old, self._draft.mint)
        self._note_order(node, value)
        if self._draft.depth(near) + height(node) - (old is not None) > limits.DEPTH:
            raise too_deep(near)
        return node

    def _note_order(self, node: Node, value: Any) -> None:
        if node.type == OBJECT:
            self._given[node.id] = list(value)
        for place, child in enumerate(node.children):
            self._note_order(child, value[child.name if node.type == OBJECT else place])

    def _was(self, node: Node) -> str | None:
        old = self._draft.original.find(node.id)
        return old and old.type

    def _is_copy(self, node: Node) -> bool:
        return node.source is not None and node.id not in self._draft.original

    def _is_renamed(self, node_id: str) -> bool:
        old, new = self._draft.original.find(node_id), self._draft.node(node_id)
        return old is not None and old.name != new.name

    def _stayed(self, node_id: str) -> bool:
        parent = self._draft.original.parent(node_id)
        return parent is not None and parent.id == self._draft.parent_id(node_id)


def _misshapen(
    node: Node, fault: str, hint: str | None = None, reason: Reason = "not-a-value"
) -> Refusal:
    message = f"The {quote(node.type)} node {quote(node.id)} {fault}."
    return Refusal(reason, message, node_id=node.id, hint=hint)
