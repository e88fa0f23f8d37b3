"""The strings in attributes that hold a document's words, as those of JSON do."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from barkup.document.effects import Change
from barkup.document.format import Format
from barkup.document.nodes import Node, walk
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import TextEdit
from barkup.text.frozen import frozen
from barkup.text.values import copy_value

_Steps = tuple[str | int, ...]


class AttributeString(NamedTuple):
    """A string that is an attribute's value, or lies inside one."""

    node_id: str
    key: str
    steps: _Steps
    """The keys and indexes that lead to the string inside the attribute's value."""
    text: str

    def replace(self, edits: Sequence[TextEdit], draft: Draft) -> Change:
        parts, done = [], 0
        for start, end, words in edits:
            parts += [self.text[done:start], words]
            done = end
        text = "".join(parts) + self.text[done:]
        changed = {self.key: copy_value(draft.attributes(self.node_id)[self.key])}
        *way, last = self.key, *self.steps
        inner: Any = changed
        for step in way:
            inner = inner[step]
        inner[last] = text
        draft.set_attribute(self.node_id, self.key, frozen(changed[self.key]))
        return Change("", self.node_id, self.text, text, self.key)


def strings_in(root: Node, format: Format) -> Iterator[AttributeString]:
    """Yield the strings of a subtree that its format counts as words."""
    for node in walk(root):
        attributes = node.attributes  # Read once, since a loaded node copies them each time.
        for key in format.text_keys(node):
            for steps, text in strings_of(attributes.get(key)):
                yield AttributeString(node.id, key, steps, text)


def strings_of(value: object, steps: _Steps = ()) -> Iterator[tuple[_Steps, str]]:
    """Yield each string in a JSON value, with the keys and indexes that lead to it."""
    if isinstance(value, str):
        yield steps, value
    elif isinstance(value, list | dict):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for step, item in members:
            yield from strings_of(item, (*steps, step))
