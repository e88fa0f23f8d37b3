"""A task's answer in the first release's operations, for comparing that prompt with today's."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import count

from barkup.document.nodes import Node, elements, first_difference, own_text, text_of
from barkup.patch.applier import apply_patch
from barkup.patch.inline.passage import is_inline
from barkup.patch.operations.base import Fields
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.seeding.dice import Dice
from barkup.seeding.everyday.page import Page
from barkup.seeding.grading import differences
from barkup.seeding.tasks import Patch, Task


def first_release_patch(task: Task) -> Patch | None:
    """One that is proved right, or None if none was found. It retypes what it cannot keep."""

    def is_right(patch: Patch) -> bool:
        result = apply_patch(task.document, patch, dialect=FIRST_RELEASE)
        return result.ok and not differences(task, result.document)

    if task.version == 1 or is_right(task.patch):
        return task.patch
    patch = list(_Retyping(task).edits(task.document.root, task.expected.root))
    return patch if is_right(patch) else None


class _Retyping:
    def __init__(self, task: Task) -> None:
        self._page, self._format = Page(task.expected, Dice()), task.document.format
        self._names = (f"new-{number}" for number in count(1))

    def edits(self, old: Node, new: Node) -> Iterator[Fields]:
        if old is new or first_difference(old, new) is None:
            return
        for key, value in new.attributes.items():
            if old.attributes.get(key) != value:
                yield {"op": "set-attribute", "id": old.id, "key": key, "value": value}
        if self._is_passage(old) or self._is_passage(new):
            yield {"op": "set-text", "id": old.id, "text": text_of(new)}
            yield from self._formatting(old.id, new)
        else:
            yield from self._children(old, new)

    def _children(self, old: Node, new: Node) -> Iterator[Fields]:
        olds, news = ({(n.id, n.type): n for n in elements(side)} for side in (old, new))
        blocks = SequenceMatcher(None, list(olds), list(news), False).get_matching_blocks()
        staying = {key for _, at, size in blocks for key in list(news)[at : at + size]}
        for at, (key, child) in enumerate(news.items()):
            later = (name for name, kind in list(news)[at:] if (name, kind) in staying)
            place = {"before": name} if (name := next(later, None)) else {"parentId": old.id}
            if key not in olds:
                wraps: list[Fields] = []
                yield {"op": "insert", "node": self._node(child, wraps), **place}
                yield from wraps
                continue
            if key not in staying:
                yield {"op": "move", "id": child.id, **place}
            yield from self.edits(olds[key], child)
        yield from ({"op": "remove", "id": key[0]} for key in olds if key not in news)

    def _node(self, node: Node, wraps: list[Fields]) -> Fields:
        fields: Fields = {"type": node.type, "name": node.name, "attributes": self._settings(node)}
        if not self._is_passage(node):
            fields["children"] = [self._node(child, wraps) for child in elements(node)]
        elif any(self._page.spans(node)):
            fields |= {"id": next(self._names), "text": text_of(node)}
            wraps += self._formatting(fields["id"], node)
        else:
            fields["text"] = text_of(node)
        return {key: value for key, value in fields.items() if value}

    def _formatting(self, node_id: str, passage: Node) -> Iterator[Fields]:
        for span in self._page.spans(passage):
            edit = {"op": "wrap-text", "id": node_id, "find": span.words, "type": span.style.type}
            settings = self._settings(span.style)
            yield edit | ({"attributes": settings} if settings else {})

    def _settings(self, node: Node) -> Fields:
        return {key: n for key, n in node.attributes.items() if key not in self._format.id_keys}

    def _is_passage(self, node: Node) -> bool:
        inline = (is_inline(child.type, self._format, False) for child in elements(node))
        return bool(own_text(node).strip()) or any(inline)
