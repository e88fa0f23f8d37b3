"""After the last operation: the edited nodes as the editor itself would have stored them."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from barkup.document.handles import HANDLE, digest
from barkup.document.nodes import Node
from barkup.formats.editors.fields import fields_of, hollow, with_fields
from barkup.formats.editors.reading import MISREAD
from barkup.formats.json.format import arranged
from barkup.patch.draft import Draft
from barkup.text.frozen import frozen

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor


def tidy(editor: "Editor", draft: Draft) -> None:
    tidier = _Tidier(editor, draft)
    for step in (tidier.place_marks, tidier.complete, tidier.tidy_children, tidier.order_keys):
        for node_id in sorted(draft.touched):
            if node_id in draft and (node_id not in draft.verbatim or step == tidier.place_marks):
                step(draft.subtree(node_id))


def set_children(draft: Draft, node: Node, children: list[Node]) -> None:
    if list(map(id, children)) != list(map(id, node.children)):
        draft.set_children(node.id, children)


class _Tidier:
    def __init__(self, editor: "Editor", draft: Draft) -> None:
        self._editor, self._draft, self._schema = editor, draft, editor.schema(draft.original)

    def place_marks(self, node: Node) -> None:
        set_children(self._draft, node, [n for each in node.children for n in self._marked(each)])

    def complete(self, node: Node) -> None:
        """Give it the id, attributes and fields that its type needs."""
        editor, draft, old = self._editor, self._draft, self._draft.original.find(node.id)
        attributes, defaults = {**node.attributes}, editor.defaults_of(node)
        if old and old.type != node.type:
            spare = editor.defaults_of(old).keys() - defaults.keys()
            attributes = {key: value for key, value in attributes.items() if key not in spare}
        # What a node has always lacked, its editor does without.
        fresh = not old or old.type != node.type
        for key, value in defaults.items():
            if key not in attributes and (fresh or (old and key in old.attributes)):
                attributes[key] = frozen(value)
        if fresh or (old and not old.attributes.keys().isdisjoint(editor.id_keys)):
            attributes |= self._id_for(node, is_new=not old)
        new = node if attributes == node.attributes else node.with_attributes(attributes)
        fields = fields_of(new)
        if (
            fresh
            and isinstance(fields, dict)
            and (shaped := editor.shaped(new, fields, draft)) != fields
        ):
            new = with_fields(new, shaped)
        if new is not node:
            draft.update(new)

    def tidy_children(self, node: Node) -> None:
        old = self._draft.original.find(node.id)
        # If only its attributes changed, its text stays split as it was.
        if old and old.type == node.type and _identities(old) == _identities(node):
            return
        children = list(node.children)
        if not (old and _identities(old) == _identities(node)):
            children = list(self._joined(self._in_stored_order(node)))
        children = self._editor.padded(node, children, self._draft)
        kept = set(map(id, old.children if old else ()))
        new = [n if n.id or id(n) in kept else self._as_read(n, node) for n in children]
        set_children(self._draft, node, new)

    def order_keys(self, node: Node) -> None:
        if (new := self._with_keys_ordered(node)) is not node:
            self._draft.update(new)

    def _id_for(self, node: Node, is_new: bool) -> dict[str, str]:
        editor, draft = self._editor, self._draft
        if not editor.id_keys or node.attributes.get(key := editor.id_keys[-1]) is not None:
            return {}
        chosen = is_new and not HANDLE.fullmatch(node.id)
        if editor.needs_id(node, draft):
            return {key: node.id if chosen else digest(draft.mint_handle(node.id).encode(), 12)}
        return {key: node.id} if chosen and self._schema.saves_id(node.type) else {}

    def _marked(self, node: Node) -> Iterator[Node]:
        """Views show marks as elements, so an inserted `bold` or `text` stands for its words."""
        marks = node.marks
        if not (
            self._is_inline_markup(node) or (marks and node.id and not self._editor.marks_elements)
        ):
            yield self._with_marks_placed(node)
        elif self._is_inline_markup(node):
            own = () if node.type == "text" else (Node(node.id, node.type, None, node.attributes),)
            yield from self._all_marked(node.children, (*marks, *own))
        else:
            yield node._replace(marks=(), children=tuple(self._all_marked(node.children, marks)))

    def _all_marked(self, nodes: Iterable[Node], marks: tuple[Node, ...]) -> Iterator[Node]:
        for node in nodes:
            new = [mark._replace(id=mark.id or "new") for mark in marks]
            yield from self._marked(node._replace(marks=(*new, *node.marks)))

    def _with_marks_placed(self, node: Node) -> Node:
        if not any(mark.id for mark in node.marks):
            return node
        marks = tuple(mark for mark in node.marks if not mark.id)
        for mark in node.marks:
            if mark.id:
                marks = self._schema.with_mark(marks, mark._replace(id=""))
        return node._replace(marks=marks)

    def _is_inline_markup(self, node: Node) -> bool:
        draft = self._draft
        if (
            not (node.id and node.children)
            or node.id in draft.original
            or node.id in draft.verbatim
        ):
            return False
        return node.type == "text" or self._schema.is_mark(node.type)

    def _in_stored_order(self, node: Node) -> Iterable[Node]:
        """Children that are kept in several arrays are read one array after the other."""
        try:
            source = self._editor.as_stored(node, node.id == self._draft.original.root.id)
            inside = self._editor.read_element(source)[3]
        except MISREAD:
            return node.children
        whole = not isinstance(inside, str) and len(inside) == len(node.children)
        children = [each.value for each in inside] if whole else []  # type: ignore[union-attr]
        return children if whole and all(isinstance(n, Node) for n in children) else node.children

    def _joined(self, children: Iterable[Node]) -> Iterator[Node]:
        for _, group in groupby((child for child in children if child.text != ""), self._style):
            first, *rest = runs = list(group)
            yield first._replace(text="".join([run.text or "" for run in runs])) if rest else first

    def _style(self, child: Node) -> object:
        """Equal for just those neighbours that can be one run without any loss."""
        if child.id:
            return child.id
        return self._said(child), sorted(map(self._said, child.marks))

    def _said(self, node: Node) -> str:
        extras, keys = self._editor.extras(node) or {}, self._editor.id_keys
        extras = {k: v for k, v in extras.items() if k not in keys and v not in (None, [], {})}
        return json.dumps([node.type, node.attributes, extras], sort_keys=True)

    def _as_read(self, run: Node, holder: Node) -> Node:
        """With its marks in the order in which they will be read."""
        run = self._with_keys_ordered(run)
        if len(run.marks) < 2:
            return run
        try:
            around = self._editor.stored(holder.with_children((run,)))
            order = [n.type for n in self._editor.read_marks(self._editor.stored(run), around)]
            return run._replace(marks=tuple(sorted(run.marks, key=lambda n: order.index(n.type))))
        except (*MISREAD, ValueError):
            return run

    def _with_keys_ordered(self, node: Node) -> Node:
        old, fields = fields_of(node), self._editor.stored(node.with_children(node.children[:1]))
        if not (isinstance(fields, dict) and isinstance(old, dict)):
            return node
        is_unwritten = not node.source or (node.source.parent is None and not node.source.found)
        if not is_unwritten and fields.keys() <= old.keys():
            return node
        usual = self._schema.key_order(node.type)
        ordered = arranged(hollow(self._editor.stored(node)), () if is_unwritten else old, usual)
        return node if list(ordered) == list(old) else with_fields(node, ordered)


def _identities(node: Node) -> list[object]:
    return [child.id or id(child) for child in node.children]
