"""Brings the nodes that a patch has edited into the form in which their editor would store them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from barkup.document.handles import HANDLE, digest
from barkup.document.nodes import Node
from barkup.formats.editors.fields import without_nodes
from barkup.formats.editors.reading import MISREAD
from barkup.formats.json.format import arranged, fields_of, with_fields
from barkup.formats.marks import RunTidier, edited_nodes, has_same_children, replace_children
from barkup.patch.draft import Draft
from barkup.text.frozen import frozen

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor


def tidy(editor: "Editor", draft: Draft) -> None:
    """Tidy the draft in steps. Each step is done for all nodes before the next one starts."""
    runs = RunTidier(editor, draft)
    runs.place_marks()
    tidier = _EditorTidier(editor, draft, runs)
    for step in (tidier.complete, tidier.tidy_children, tidier.order_keys):
        for node in edited_nodes(draft):
            step(node)


class _EditorTidier:
    """Has the steps of `tidy`, each of which takes one edited node."""

    def __init__(self, editor: "Editor", draft: Draft, runs: RunTidier) -> None:
        self._editor, self._draft, self._runs = editor, draft, runs
        self._schema = editor.schema(draft.original)

    def complete(self, node: Node) -> None:
        """Give a node the id, attributes and fields that its type needs."""
        old = self._draft.original.find(node.id)
        attributes = self._completed_attributes(node, old)
        new = node if attributes == node.attributes else node.with_attributes(attributes)
        fields = fields_of(new)
        if (old is None or old.type != node.type) and isinstance(fields, dict):
            shaped = self._editor.shaped(new, fields, self._draft)
            if shaped != fields:
                new = with_fields(new, shaped)
        if new is not node:
            self._draft.update(new)

    def tidy_children(self, node: Node) -> None:
        """Join a node's runs, and add the empty ones that the editor needs."""
        old = self._draft.original.find(node.id)
        if not has_same_children(node, old):
            children = self._runs.joined(self._in_stored_order(node))
        elif old and old.type != node.type:
            children = list(node.children)
        else:
            return  # Only its attributes have changed, so its text stays split as it was.
        children = self._editor.padded(node, children, self._draft)
        kept = set(map(id, old.children if old else ()))
        new = [
            child if child.id or id(child) in kept else self._as_read(child, node)
            for child in children
        ]
        replace_children(self._draft, node, new)

    def order_keys(self, node: Node) -> None:
        """Put a node's new keys where the file's other nodes have them."""
        if (new := self._with_keys_ordered(node)) is not node:
            self._draft.update(new)

    def _completed_attributes(self, node: Node, old: Node | None) -> dict[str, object]:
        editor = self._editor
        attributes, defaults = {**node.attributes}, editor.defaults_of(node)
        is_new_type = old is None or old.type != node.type
        if old and is_new_type:
            spare = editor.defaults_of(old).keys() - defaults.keys()
            if editor.rules.is_closed and node.type in editor.rules.values:
                spare |= old.attributes.keys() - editor.rules.values[node.type].keys()
            attributes = {key: value for key, value in attributes.items() if key not in spare}
        # If a node has always lacked an attribute or an id, then its editor does without it.
        had = old.attributes if old else {}
        for key, value in defaults.items():
            if key not in attributes and (is_new_type or key in had):
                attributes[key] = frozen(value)
        if is_new_type or not had.keys().isdisjoint(editor.id_keys):
            attributes |= self._missing_id(node, is_new=old is None)
        return attributes

    def _missing_id(self, node: Node, is_new: bool) -> dict[str, str]:
        """Give the id attribute that a node should gain, if any."""
        editor, draft = self._editor, self._draft
        if not editor.id_keys or node.attributes.get(key := editor.id_keys[-1]) is not None:
            return {}
        is_chosen = is_new and not HANDLE.fullmatch(node.id)
        if editor.needs_id(node, draft):
            return {key: node.id if is_chosen else digest(draft.mint_handle(node.id).encode(), 12)}
        return {key: node.id} if is_chosen and self._schema.saves_id(node.type) else {}

    def _in_stored_order(self, node: Node) -> Sequence[Node]:
        """Give the children as they will be read. An editor may keep them in several arrays."""
        try:
            source = self._editor.as_stored(node, node.id == self._draft.original.root.id)
            *_, inside = self._editor.read_element(source)
        except MISREAD:
            return node.children
        if isinstance(inside, str) or len(inside) != len(node.children):
            return node.children
        children = [each.value for each in inside]
        return children if all(isinstance(child, Node) for child in children) else node.children

    def _as_read(self, run: Node, holder: Node) -> Node:
        """Give a new run with its keys and marks in the order in which they will be read."""
        run = self._with_keys_ordered(run)
        if len(run.marks) < 2:
            return run
        try:
            around = self._editor.stored(holder.with_children((run,)))
            read = self._editor.read_marks(self._editor.stored(run), around)
            order = [mark.type for mark in read]
            marks = sorted(run.marks, key=lambda mark: order.index(mark.type))
        except (*MISREAD, ValueError):
            return run  # The read-back check will refuse it, with a reason.
        return run._replace(marks=tuple(marks))

    def _with_keys_ordered(self, node: Node) -> Node:
        # One child is enough to show the keys, and costs less than all of them.
        old, fields = fields_of(node), self._editor.stored(node.with_children(node.children[:1]))
        if not (isinstance(fields, dict) and isinstance(old, dict)):
            return node
        is_unwritten = not node.source or (node.source.parent is None and not node.source.found)
        if not is_unwritten and fields.keys() <= old.keys():
            return node
        fields, usual = without_nodes(self._editor.stored(node)), self._schema.key_order(node.type)
        ordered = arranged(fields, () if is_unwritten else old, usual)
        return node if list(ordered) == list(old) else with_fields(node, ordered)
