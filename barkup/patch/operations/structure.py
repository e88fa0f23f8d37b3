"""Operations that add, move and remove whole nodes."""

from barkup import limits
from barkup.model.changes import ABSENT, Change
from barkup.model.issues import Refusal
from barkup.patch.draft import Draft, Placement, Stretch, too_deep
from barkup.patch.operations.base import Fields, Operation, Placed, Vocabulary, optional, required
from barkup.patch.payload import new_node
from barkup.text.wording import quote


class Remove(Operation):
    name, summary, destructive = "remove", "Remove a node and all inside it", True
    id: str = required("id")
    through: str | None = optional("id")

    def apply(self, draft: Draft) -> Change:
        stretch = siblings_from(draft, self.id, self.through, "removed")
        if stretch.left == stretch.right:
            return Change(self.name, self.id, draft.remove(self.id), parent_id=stretch.parent_id)
        nodes = tuple(draft.contents(stretch))
        draft.splice([(stretch, ())])
        return Change(self.name, self.id, nodes, parent_id=stretch.parent_id)


class Insert(Placed):
    name, summary = "insert", "Insert a new node"
    node: Fields = required("node")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"node": words.node}

    def apply(self, draft: Draft) -> Change:
        parent_id = destination(draft, self.placement)
        node = new_node(self.node, draft)
        draft.insert(node, self.placement)
        return Change(self.name, node.id, ABSENT, node, None, parent_id, _after(self.placement))


class Move(Placed):
    name, summary, destructive = "move", "Move a node", True
    id: str = required("id")
    through: str | None = optional("id")

    def apply(self, draft: Draft) -> Change:
        stretch = siblings_from(draft, self.id, self.through, "moved")
        destination(draft, self.placement)
        nodes = [draft.node(self.id)] if stretch.left == stretch.right else draft.contents(stretch)
        for node_id in {node.id for node in nodes}.intersection(
            draft.lineage(self.placement.anchor)
        ):
            raise self._into_self(node_id)
        before = draft.position(self.id)
        if len(nodes) == 1:
            draft.move(self.id, self.placement)
        else:
            # The words and comments between them go along.
            draft.splice([(stretch, [node for node in nodes if node.id])])
            draft.put(nodes, self.placement)
        after = draft.position(self.id)
        return Change(self.name, self.id, before, after, placed_after=_after(self.placement))

    def _into_self(self, node_id: str) -> Refusal:
        how, anchor = self.placement
        where = "itself" if anchor == node_id else f"{quote(anchor)}, inside it"
        return Refusal(
            "move-into-self",
            f"The node {quote(node_id)} cannot be placed by {where}.",
            node_id=node_id,
            hint=f"{quote(how)} must name a node outside {quote(node_id)}.",
        )


def siblings_from(draft: Draft, node_id: str, through: str | None, verb: str) -> Stretch:
    parent_id = draft.parent_id(node_id)
    if parent_id is None:
        message = f"The node {quote(node_id)} is the root, which cannot be {verb}."
        raise Refusal("root-target", message, node_id=node_id)
    return Stretch(parent_id, node_id, node_id if through is None else draft.node(through).id, True)


def destination(draft: Draft, placement: Placement) -> str:
    parent_id = draft.parent_for(placement)
    if draft.depth(parent_id) >= limits.DEPTH:
        raise too_deep(placement.anchor)
    return parent_id


def _after(placement: Placement) -> str | None:
    return placement.anchor if placement.how == "after" else None
