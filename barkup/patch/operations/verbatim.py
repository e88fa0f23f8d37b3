"""Operations that put nodes back exactly as they were stored. Only inverses and diffs use them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.document.effects import ABSENT, Change
from barkup.document.format import Format
from barkup.document.handles import HANDLE
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, elements, walk
from barkup.patch.addresses import Addresses, fingerprint
from barkup.patch.draft import Draft, Stretch
from barkup.patch.operations.base import Fields, Operation, Placed, optional, required
from barkup.patch.operations.structure import destination
from barkup.patch.payload import duplicate, unpack
from barkup.text.values import same_value
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.quoting.stage import TextStage

VERSION, TEXT_VERSION = 2, 3
"""The versions of an inverse with steps, and with hunks. Version 1 is a list of operations."""


class Restore(Placed):
    """Adds a subtree exactly as it was stored."""

    name = "restore"
    node: Fields = required("node")

    def apply(self, draft: Draft) -> Change:
        parent_id = destination(draft, self.placement)
        node, seen = unpack(self.node, draft), set()
        if not node.id:
            raise Refusal("malformed-node", "Only an element can be restored.")
        for each in walk(node):
            if each.id in draft or each.id in seen:
                raise duplicate(each.id)
            _check_restored_id(draft, each)
            seen.add(each.id)
        draft.insert(node, self.placement)
        draft.verbatim |= seen
        return Change(self.name, node.id, ABSENT, node, parent_id=parent_id)


class Rewrite(Operation):
    """Gives a node the fields and runs that it was stored with, keeping its child elements."""

    name = "rewrite"
    id: str = required("id")
    node: Fields = required("node")

    def apply(self, draft: Draft) -> Change:
        before = draft.subtree(self.id)
        present = {child.id: child for child in elements(before)}
        after = unpack(self.node, draft, present.get)
        if after.id != self.id or [*map(id, elements(after))] != [*map(id, present.values())]:
            message = (
                f"A rewrite of {quote(self.id)} must keep its id, and list its elements by id."
            )
            raise Refusal("malformed-node", message, node_id=self.id)
        _check_saved_id(draft, after)
        draft.update(after)
        draft.verbatim.add(after.id)
        return self.change(before.id, before, after)


class _RevertStep(NamedTuple):
    """What undoing an edit does to one node."""

    node_id: str
    fields: Node | None
    splices: list[tuple[Stretch, Sequence[Node]]]
    keeps_source: bool
    """Whether someone has since changed a part of the node's `source` that the edit left alone."""


class Revert(Operation):
    """A whole inverse as one operation, so that the limit on operations cannot stop an undo.

    An inverse is a list of steps, each of which names a node and says what the edit left there. If
    the node has changed since, the inverse is refused, so it never overwrites a later edit. The
    inverse of an edit to a file's own text has `hunks` of text in place of steps.
    """

    name = "revert"
    version: int = required("count")
    addresses: Fields | None = optional("attributes")
    steps: list[object] | None = optional("array")
    hunks: list[object] | None = optional("array")
    digest: str | None = optional("string")
    encoding: str | None = optional("string")
    file: Fields | None = optional("attributes")

    def edits_text(self, format: Format) -> bool:
        return self.version == TEXT_VERSION and format.is_edited_as_text

    def edit_text(self, stage: "TextStage") -> bool:
        from barkup.patch.quoting.hunks import placed_hunks

        if not self.hunks:
            raise _malformed()
        edits, stage.is_verbatim = placed_hunks(stage.text, self.hunks, self.digest), True
        if self.encoding:
            document, format = stage.document, stage.document.format
            note = format.note_in(self.encoding, document)
            stage.encoding = format.file_encoding(document.saved_as(format, note))
        stage.apply(edits, self.change(""))
        return True

    def apply(self, draft: Draft) -> Change:
        if self.version > TEXT_VERSION:
            message = f"This inverse is of version {self.version}. Upgrade barkup to apply it."
            raise Refusal("malformed-field", message)
        if self.version != VERSION or self.addresses is None or self.steps is None:
            raise _malformed()
        finder = Addresses(document := draft.finish())
        if self.encoding:
            draft.file_note = draft.format.note_in(self.encoding, document)
        self._draft, self._wanted = draft, set[str]()
        self._ids = {name: finder.find(name, address) for name, address in self.addresses.items()}
        # Everything is compared before anything changes, since nodes may move between steps.
        plans = [self._planned(step) for step in self.steps]
        earlier = set(draft.touched)
        draft.splice([each for plan in plans for each in plan.splices])
        for plan in plans:
            if plan.fields is not None:
                draft.update(plan.fields.with_children(draft.node(plan.node_id).children))
        # A new type touches the parent too, which the format must not tidy either.
        draft.verbatim |= {plan.node_id for plan in plans} | draft.touched - earlier
        draft.verbatim -= {plan.node_id for plan in plans if plan.keeps_source}
        if self.file:
            root = draft.subtree(document.root.id)
            draft.file_note = draft.format.note_after_undo(self.file, document, root)
        return self.change(plans[0].node_id if plans else draft.original.root.id)

    def _planned(self, step: Any) -> _RevertStep:
        match step:
            case {"id": str(name), "gaps": list(gaps)}:
                node, fields, keeps_source = self._present(name), None, False
            case _:
                raise _malformed()
        if "fields" in step:
            _expect(step.get("expect"), [node.with_children(())], node.id)
            fields = unpack(step["fields"], self._draft)._replace(id=node.id)
            if fields.text is not None:
                raise _malformed()
            if fields.saved_id != node.saved_id:
                _check_saved_id(self._draft, fields)
            extras = self._draft.format.extras
            if step.get("sameExtras") and not same_value(extras(fields), extras(node)):
                fields, keeps_source = fields._replace(source=node.source), True
        splices = [self._splice(node.id, gap) for gap in gaps]
        return _RevertStep(node.id, fields, splices, keeps_source)

    def _splice(self, parent_id: str, gap: Any) -> tuple[Stretch, Sequence[Node]]:
        match gap:
            case {"after": str() | None, "before": str() | None, "with": list(items)}:
                left, right = (gap[n] and self._present(gap[n]).id for n in ("after", "before"))
            case _:
                raise _malformed()
        stretch = Stretch(parent_id, left, right)
        try:
            _expect(gap.get("expect"), self._draft.contents(stretch), parent_id)
        except Refusal:
            raise _stale(parent_id) from None
        return stretch, [self._named(unpack(item, self._draft, self._kept)) for item in items]

    def _present(self, name: str) -> Node:
        if name not in self._ids:
            raise _malformed()
        if (node_id := self._ids[name]) is None:
            raise _stale(name)
        return self._draft.node(node_id)

    def _kept(self, name: str) -> Node:
        node = self._present(name)
        if node.id in self._wanted:
            raise _malformed()
        self._wanted.add(node.id)
        return node

    def _named(self, node: Node) -> Node:
        """Give restored nodes free ids, since a file that is read again reuses handles."""
        draft = self._draft
        if not node.id or (node.id in draft and node is draft.node(node.id)):
            return node
        if node.id in draft or node.id in self._wanted:
            if draft.format.saves_ids and node.saved_id is not None:
                raise duplicate(node.id)
            node = node._replace(id=draft.mint_handle(node.type))
        _check_restored_id(draft, node)
        self._wanted.add(node.id)
        draft.verbatim.add(node.id)
        return node.with_children(tuple([self._named(child) for child in node.children]))


def _expect(expected: object, nodes: Sequence[Node], node_id: str) -> None:
    if expected != fingerprint(nodes):
        raise _stale(node_id)


def _stale(node_id: str) -> Refusal:
    message = f"The node {quote(node_id)} is not as the edit left it, so the edit cannot be undone."
    hint = "Undo later edits first."
    return Refusal("node-changed", message, code="stale-patch", node_id=node_id, hint=hint)


def _malformed() -> Refusal:
    return Refusal("malformed-field", "This is not an inverse as barkup wrote it.")


def _check_restored_id(draft: Draft, node: Node) -> None:
    if draft.format.saves_ids:
        if draft.is_taken(node.id):
            raise duplicate(node.id)
        if node.saved_id is None and not HANDLE.fullmatch(node.id):
            message = f'The stored node {quote(node.id)} has no "savedId", so its id would be lost.'
            raise Refusal("malformed-node", message, hint='Use "insert" for a new node.')
    _check_saved_id(draft, node)


def _check_saved_id(draft: Draft, node: Node) -> None:
    """Refuse a stored id other than the node's own id, since it could be a hidden duplicate."""
    shared = draft.original.ambiguous.get(node.saved_id or "", ())
    if node.saved_id not in (None, node.id) and node.id not in shared:
        raise duplicate(node.saved_id or "")
