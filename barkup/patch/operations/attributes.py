"""Operations on a node's own fields."""

from collections.abc import Mapping
from typing import Any

from barkup.document.effects import ABSENT, Change
from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Fields, Operation, Vocabulary, optional, required
from barkup.patch.operations.targets import is_index, pointer_keys
from barkup.patch.payload import check_names, checked_type
from barkup.text.frozen import frozen
from barkup.text.values import (
    check_text,
    copy_value,
    kind_of,
    new_value,
    same_digits,
    same_value,
    typed_like,
)
from barkup.text.wording import plural, quote, suggest


class SetAttribute(Operation):
    name, summary, in_place = "set-attribute", "Set an attribute", True
    id: str = required("id")
    key: str = required("string")
    value: object = required("value")
    at: str | None = optional("string")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "key": words.key, "value": words.value}

    def apply(self, draft: Draft) -> Change:
        attributes = draft.attributes(self.id)
        key, is_data = check_text(self.key), draft.format.has_any_key
        value = copy_value(self.value, stored=False) if is_data else new_value(self.value)
        before = copy_value(attributes[key]) if key in attributes else ABSENT
        if self.at:
            if key not in attributes and (member := draft.format.member(self.id, key, draft)):
                _child, whole = member
                attributes = {key: whole}
            value = self._with_one_place_set(attributes, check_text(self.at), value)
        if draft.from_model:
            value = self._as_meant(before, value, draft)
        if is_data and same_value(before, value) and not same_digits(before, value):
            # The draft takes 2.0 for 2, and would record no effect for the guards to see.
            draft.set_attribute(self.id, key, ABSENT)
        draft.set_attribute(self.id, key, frozen(value))
        return Change(self.name, self.id, before, value, key)

    def _as_meant(self, before: object, value: object, draft: Draft) -> object:
        """Put right, or refuse, what a model has copied from the way a view writes attributes."""
        if before is ABSENT and self.key == "data-name" and draft.format.has_any_key:
            message = '"data-name" is how a view shows the key of a node, and is not a key itself.'
            hint = 'To change the key, use set-name. To add a key of that name, use "replace".'
            raise Refusal("reserved-attribute", message, node_id=self.id, hint=hint)
        grammar = draft.original.grammar
        if before is ABSENT or grammar.types or grammar.judges_values:
            return value
        meant = typed_like([before], value)
        # To send the old number again, in quotes, is to ask for a string.
        if same_value(meant, value) or same_value(meant, before) or self.drops:
            return value
        draft.note(f"Read the value of {quote(self.key)} without its quotes, to keep its type.")
        return meant

    def _with_one_place_set(
        self, attributes: Mapping[str, object], pointer: str, value: object
    ) -> object:
        """Copy the attribute's value, with `value` at the place that a JSON Pointer names."""

        def astray(fault: str, hint: str | None = None) -> Refusal:
            message = f"The pointer {quote(pointer)} leads nowhere in {quote(self.key)}: {fault}."
            return Refusal("bad-pointer", message, node_id=self.id, attribute=self.key, hint=hint)

        if not (steps := pointer_keys(pointer)):
            raise astray("it is no JSON Pointer", 'Write it like "/1/label", counting from 0.')
        if self.key not in attributes:
            raise astray("the node has no such attribute", suggest(self.key, attributes))
        whole: object = copy_value(attributes[self.key])
        holder = whole
        for count, step in enumerate(steps, 1):
            last, place = count == len(steps), step
            if isinstance(holder, list):
                if last and step == "-":
                    place = str(len(holder))
                    holder.append(None)
                if not is_index(place, holder):
                    fault = f"{quote(step)} is not in an array of {plural(len(holder), 'item')}"
                    raise astray(fault, 'Count from 0. A last step of "-" appends.')
            elif not isinstance(holder, dict):
                raise astray(f"{kind_of(holder)} has no part {quote(step)}")
            elif not last and step not in holder:
                raise astray(f"there is no key {quote(step)}", suggest(step, holder))
            key: Any = int(place) if isinstance(holder, list) else place
            if last:
                holder[key] = value
            holder = holder[key]
        return copy_value(whole)


class RemoveAttribute(Operation):
    name, summary, in_place, destructive = "remove-attribute", "Remove an attribute", True, True
    id: str = required("id")
    key: str = required("string")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "key": words.key}

    def apply(self, draft: Draft) -> Change:
        attributes, key = draft.attributes(self.id), self.key
        if key in attributes:
            before = copy_value(attributes[key])
            draft.set_attribute(self.id, key, ABSENT)
        elif member := draft.format.member(self.id, key, draft):
            child, before = member
            draft.remove(child.id)
        else:
            raise Refusal(
                "absent-attribute",
                f"The node {quote(self.id)} has no attribute {quote(key)} to remove.",
                node_id=self.id,
                attribute=key,
                hint=suggest(key, attributes) if attributes else "It has no attributes.",
            )
        return Change(self.name, self.id, before, ABSENT, key)


class SetName(Operation):
    name, summary, in_place = "set-name", "Rename a node", True
    id: str = required("id")
    new_name: str = required("string", "name")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_names

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "name": "intro"}

    def apply(self, draft: Draft) -> Change:
        node, name = draft.node(self.id), check_text(self.new_name)
        check_names(draft, node.id)
        draft.update(node._replace(name=name))
        return self.change(node.id, ABSENT if node.name is None else node.name, name)


class RemoveName(Operation):
    name, in_place = "remove-name", True
    id: str = required("id")

    def apply(self, draft: Draft) -> Change:
        node = draft.node(self.id)
        if node.name is None:
            message = f"The node {quote(node.id)} has no name to remove."
            raise Refusal("absent-name", message, node_id=node.id)
        draft.update(node._replace(name=None))
        return self.change(node.id, node.name)


class SetType(Operation):
    name, summary, in_place = "set-type", "Change a node's type", True
    id: str = required("id")
    type: str = required("string")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_text and not format.has_any_key

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "type": words.other_type}

    def apply(self, draft: Draft) -> Change:
        node, name = draft.node(self.id), checked_type(self.type)
        draft.update(node._replace(type=name))
        return self.change(node.id, node.type, name)
