"""After the last operation: the edited nodes as the editor itself would have stored them."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from barkup.formats.prosemirror.customs import Customs
from barkup.formats.prosemirror.objects import unknown_fields
from barkup.model.handles import HANDLE
from barkup.model.nodes import Node
from barkup.patch.draft import Draft
from barkup.text.jsontext import write_json


def tidy(draft: Draft) -> None:
    tidier = _Tidier(draft)
    for node_id in sorted(draft.touched):
        if node_id in draft:
            tidier.save_id(node_id)
            tidier.tidy_children(node_id)


class _Tidier:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._customs = draft, Customs(draft.original)

    def save_id(self, node_id: str) -> None:
        node = self._draft.node(node_id)
        chosen = self._is_new(node) and not HANDLE.fullmatch(node_id)
        unsaved = node.attributes.get("id") is None and not self._is_inline_markup(node)
        if chosen and unsaved and self._customs.saves_id(node.type):
            self._draft.update(node.with_attributes(node.attributes | {"id": node_id}))

    def tidy_children(self, node_id: str) -> None:
        draft = self._draft
        old = draft.subtree(node_id).children
        new = [each for child in old for each in self._as_stored(child)]
        if node_id not in draft.verbatim and not self._has_original_runs(node_id, new):
            new = list(_joined(new))
        if list(map(id, new)) != list(map(id, old)):
            draft.set_children(node_id, new)

    def _as_stored(self, node: Node) -> Iterator[Node]:
        """Views show marks as elements, so an inserted `bold` or `text` stands for its words."""
        if not self._is_inline_markup(node):
            yield self._with_marks_placed(node)
            return
        marks = () if node.type == "text" else (Node(node.id, node.type, None, node.attributes),)
        for child in node.children:
            yield from self._as_stored(child._replace(marks=(*node.marks, *marks, *child.marks)))

    def _with_marks_placed(self, node: Node) -> Node:
        if not any(mark.id for mark in node.marks):
            return node
        marks = tuple(mark for mark in node.marks if not mark.id)
        for mark in node.marks:
            if mark.id:
                marks = self._customs.with_mark(marks, mark._replace(id=""))
        return node._replace(marks=marks)

    def _is_inline_markup(self, node: Node) -> bool:
        if not (self._is_new(node) and node.children):
            return False
        return node.type == "text" or self._customs.is_mark(node.type)

    def _is_new(self, node: Node) -> bool:
        draft = self._draft
        return bool(node.id) and node.id not in draft.original and node.id not in draft.verbatim

    def _has_original_runs(self, node_id: str, children: list[Node]) -> bool:
        """If so, only its attributes or type changed, and its text stays split as it was."""
        original = self._draft.original.find(node_id)
        return original is not None and _identities(original.children) == _identities(children)


def _identities(children: Iterable[Node]) -> list[object]:
    return [child.id or id(child) for child in children]


def _joined(children: Iterable[Node]) -> Iterator[Node]:
    for _, group in groupby((child for child in children if child.text != ""), _style):
        first, *rest = runs = list(group)
        yield first._replace(text="".join([run.text or "" for run in runs])) if rest else first


def _style(child: Node) -> object:
    """Equal for just those neighbours that can be one run without any loss."""
    return child.id or (_fields(child), sorted(map(_fields, child.marks)))


def _fields(node: Node) -> str:
    return write_json([node.type, sorted(node.attributes.items()), unknown_fields(node)])
