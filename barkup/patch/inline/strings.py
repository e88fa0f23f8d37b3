"""The strings in attributes that hold a document's words, as those of JSON do."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from barkup.document.effects import Change
from barkup.document.format import Format
from barkup.document.nodes import Node, walk
from barkup.patch.draft import Draft
from barkup.patch.inline.pieces import Piece
from barkup.text.frozen import frozen
from barkup.text.values import copy_value


class String(NamedTuple):
    node_id: str
    key: str
    steps: tuple[str | int, ...]
    """The way to it inside the attribute's value."""
    text: str

    def replace(self, edits: Sequence[Piece], draft: Draft) -> Change:
        parts, done = [], 0
        for start, end, words in edits:
            parts += [self.text[done:start], words]
            done = end
        node, text = draft.node(self.node_id), "".join(parts) + self.text[done:]
        changed = {self.key: copy_value(node.attributes[self.key])}
        *way, last = self.key, *self.steps
        inner: Any = changed
        for step in way:
            inner = inner[step]
        inner[last] = text
        draft.update(node.with_attributes(node.attributes | frozen(changed)))
        return Change("", node.id, self.text, text, self.key)


def strings_in(root: Node, format: Format) -> Iterator[String]:
    for node in walk(root):
        for key in format.text_keys(node):
            for steps, text in _strings(node.attributes.get(key), ()):
                yield String(node.id, key, steps, text)


def _strings(
    value: object, steps: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(value, str):
        yield steps, value
    elif isinstance(value, list | dict):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*steps, step))
