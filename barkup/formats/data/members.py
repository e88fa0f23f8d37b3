"""Brings the nodes that a patch touched back to the shape of JSON, or refuses the patch.

New objects also get their ids here, under the key and of the type that their siblings use.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import Any

from barkup import limits
from barkup.document.effects import ABSENT, Moved
from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, elements, height, own_text, walk
from barkup.document.reasons import Reason
from barkup.formats.data.order import Earlier, Plan, as_written, planned
from barkup.formats.data.values import (
    ALIAS,
    ARRAY,
    ID_KEYS,
    ITEM,
    OBJECT,
    STREAM,
    TARGET,
    VALUE,
    KeysOf,
    holding,
    is_nested,
    own_id,
    value_of,
)
from barkup.patch.draft import Draft, Placement, too_deep
from barkup.text.sequences import staying
from barkup.text.values import same_value, typed_like
from barkup.text.wording import listing, quote

_HOW_TO_ADD = (
    'Give an object a key with set-attribute, whatever the value. In an array, insert an "object", '
    'an "array", or an "item" with a "value".'
)


class Members:
    """Settles the members of a draft's objects and arrays, and plans the order of each."""

    def __init__(self, draft: Draft, types: Iterable[str], keys_of: KeysOf) -> None:
        self._draft, self._types = draft, tuple(types)
        self._keys_of = keys_of
        self._given: dict[str, Sequence[str]] = {}
        """For each object's id, its keys in the order in which the patch gave them."""
        self._whole: dict[str, Sequence[str]] = {}
        """The keys of each object that the patch gave as a whole value, or inside one."""
        self.restated: set[str] = set()
        """The ids of the nodes whose whole value the patch gave."""
        self._moved = {each.node_id for each in draft.effects if isinstance(each, Moved)}

    def plan(self, node: Node, earlier: Sequence[Earlier]) -> Plan:
        """Order the entries of a settled node, given those that it had before the patch."""
        if node.type == OBJECT and node.id in self._whole:
            return as_written(node, earlier, self._whole[node.id])
        return planned(node, earlier, self._given.get(node.id, ()), self._moved)

    def settle(self) -> list[str]:
        """Bring every edited node into shape, and list the ids of those whose value changed."""
        draft = self._draft
        edited = {each for each in draft.touched - draft.verbatim if each in draft}
        parents = {draft.parent_id(each) or each for each in edited if self._is_renamed(each)}
        # Children go first, so that an item has its value before it becomes an attribute.
        for node_id in sorted(edited | parents, key=lambda each: (-draft.depth(each), each)):
            self._settle(self._wordless(draft.subtree(node_id)))
        if draft.node(draft.original.root.id).name is not None:
            raise _misshapen(draft.original.root, "is the root, which has no key")
        _settle_ids(draft, edited)
        return sorted(each for each in draft.touched - draft.verbatim | parents if each in draft)

    def _settle(self, node: Node) -> None:
        draft = self._draft
        root = draft.original.root
        is_root_stream = node.id == root.id and node.type == root.type == STREAM
        if node.type not in self._types and not is_root_stream:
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
            self._restate(node, node.attributes[VALUE])

    def _wordless(self, node: Node) -> Node:
        """Make the words in an item its value, and drop white space that only laid out a patch."""
        runs = [child for child in node.children if not child.id]
        if not runs:
            return node
        words = own_text(node)
        if node.type == ITEM:
            value = self._as_meant(node, words)
            self._draft.update(node.with_attributes({**node.attributes, VALUE: value}))
        elif words.strip() or any(run.type != TEXT for run in runs):
            raise _misshapen(node, "holds no words of its own", _HOW_TO_ADD)
        self._draft.set_children(node.id, elements(node))
        return self._draft.subtree(node.id)

    def _drop_names(self, array: Node) -> None:
        """Take their keys from the nodes that have come into an array."""
        for child in array.children:
            if child.name is not None:
                if self._is_renamed(child.id) and self._stayed(child.id):
                    raise _misshapen(child, "is in an array, where nothing has a key")
                self._draft.update(self._draft.node(child.id)._replace(name=None))

    def _settle_object(self, node: Node) -> None:
        """Make each scalar member of an object an attribute, and each nested one a child."""
        draft, attributes = self._draft, dict(node.attributes)
        members = self._members(node)
        self._given[node.id] = list(attributes)
        for name, member in members.items():
            if name in node.attributes:
                value = attributes.pop(name)
                if is_nested(value) or member.type == ALIAS:
                    member = self._restate(member, value)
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
        """Give an object's children by key, and refuse a key that is missing or repeated.

        An attribute that this patch has set may share a child's key, and will replace its value.
        """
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
        name, number = f"{copy.name}-copy", 1
        while name in taken:
            number += 1
            name = f"{copy.name}-copy-{number}"
        taken.add(name)
        self._draft.update(self._draft.node(copy.id)._replace(name=name))
        self._draft.note(f"The key {quote(copy.name)} is in use, so the copy is {quote(name)}.")
        return copy._replace(name=name)

    def _place_of(self, name: str, parent: Node, members: dict[str, Node]) -> Placement:
        """Place a nested value where the scalar with its key was, or last if the key is new."""
        old = self._draft.original.find(parent.id)
        if old is not None and name in old.attributes and old.type == OBJECT:
            for key in dropwhile(lambda key: key != name, self._keys_of(old)):
                if key in members and members[key].id in self._draft:
                    return Placement("before", members[key].id)
        return Placement("parentId", parent.id)

    def _restate(self, old: Node, value: object) -> Node:
        """Give a node a whole new value, and give its new version back."""
        draft = self._draft
        node = self._holding(self._as_meant(old, value), old.name, old, old.id)
        draft.replace(node)
        for each in walk(node):
            self.restated.add(each.id)
            keys, earlier = self._whole.get(each.id, ()), self._keys_of(each)
            if len(staying(earlier, keys)) < len(set(earlier).intersection(keys)):
                # A new order of keys has no effect of its own, and the guards must see one.
                for key, item in each.attributes.items():
                    draft.set_attribute(each.id, key, ABSENT)
                    draft.set_attribute(each.id, key, item)
        return node

    def _as_meant(self, node: Node, value: object) -> object:
        """Take the quotes off a model's numbers and booleans, where the node's value had none."""
        draft = self._draft
        old = draft.original.find(node.id)
        if old is None or not draft.from_model or draft.original.grammar.judges_values:
            return value
        meant = typed_like([value_of(old)], value)
        if same_value(meant, value) or same_value(meant, value_of(old)):
            return value
        draft.note("Read a number or boolean without its quotes, to keep its type.")
        return meant

    def _holding(self, value: object, name: str | None, old: Node | None, near: str) -> Node:
        """Make the node for a value, and refuse it if the document would become too deep."""
        node = holding(value, name, old, self._draft.mint)
        self._note_order(node, value)
        # The new node either takes the place of `near`, or becomes its child.
        parent_depth = self._draft.depth(near) - (1 if old is not None else 0)
        if parent_depth + height(node) > limits.DEPTH:
            raise too_deep(near)
        return node

    def _note_order(self, node: Node, value: Any) -> None:
        if node.type == OBJECT:
            self._whole[node.id] = list(value)
        for place, child in enumerate(node.children):
            self._note_order(child, value[child.name if node.type == OBJECT else place])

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


def _settle_ids(draft: Draft, edited: set[str]) -> None:
    """Give each new object an id like those of its siblings, and refuse a repeated one."""
    original, claims = draft.original, dict[str, set[str]]()
    for node in (draft.node(each) for each in edited if each in draft):
        old, parent_id = original.find(node.id), draft.parent_id(node.id)
        name = own_id(node.attributes) if node.type == OBJECT else ""
        # An id deeper inside a new value is left alone, since it may refer to another record.
        if name and parent_id in original and name != (old and own_id(old.attributes)):
            claims.setdefault(parent_id or "", set()).add(node.id)
    for parent_id, claimants in sorted(claims.items()):
        parent = draft.subtree(parent_id)
        others = [n for n in parent.children if n.id not in claimants and own_id(n.attributes)]
        taken = {own_id(each.attributes) for each in others}
        for node in (child for child in parent.children if child.id in claimants):
            if node.id not in original:
                attributes = _with_new_id(node, others[-1] if others else None, taken, draft)
                draft.update(node := draft.node(node.id).with_attributes(attributes))
            name, key = own_id(node.attributes), _id_key(node)
            # Only a number is checked here. The applier checks string ids, in every format.
            if parent.type == ARRAY and name in taken and node.attributes[key] != name:
                code: Reason = "duplicate-id"
                message = f"The id {quote(name)} is already in use."
                raise Refusal(code, message, code=code, node_id=node.id, hint="Choose another.")
            taken.add(name)


def _with_new_id(
    node: Node, sibling: Node | None, taken: set[str], draft: Draft
) -> dict[str, object]:
    """Give a new object's attributes with the id that it is to store.

    A copy gets an unused id. An id that the patch chose takes the key and the type of `sibling`'s.
    """
    key = _id_key(node)
    value = node.attributes[key]
    is_copy = node.source is not None
    if is_copy and str(value) in taken:
        numbers = [int(each) for each in taken if each.isdecimal() and len(each) < 100]
        fresh = max(numbers, default=0) + 1 if isinstance(value, int) else draft.mint_id(value)
        return node.attributes | {key: fresh}
    if is_copy or sibling is None or key != "id" or value != node.id:
        return node.attributes
    usual = _id_key(sibling)
    if isinstance(sibling.attributes[usual], int) and value.isdecimal() and len(value) < 100:
        value = int(value) if str(int(value)) == value else value
    return {usual: value} | {name: item for name, item in node.attributes.items() if name != key}


def _id_key(node: Node) -> str:
    """Name the attribute in which an object stores its id."""
    return next(key for key in ID_KEYS if own_id({key: node.attributes.get(key)}))
