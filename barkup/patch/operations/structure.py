"""Operations that add, move and remove whole nodes."""

from collections.abc import Sequence

from barkup import limits
from barkup.document.effects import ABSENT, Change
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.document.reasons import Reason
from barkup.patch.draft import Draft, Placement, Stretch, too_deep
from barkup.patch.inline.plain import check_plain
from barkup.patch.operations.base import Fields, Operation, Placed, Vocabulary, optional, required
from barkup.patch.payload import new_node
from barkup.text.wording import quote


class Remove(Operation):
    name, destructive = "remove", True
    summary = 'Remove a node, or with "through" all siblings up to that one'
    id: str = required("id")
    through: str | None = optional("id")

    def apply(self, draft: Draft) -> Change:
        stretch = stretch_through(draft, self.id, self.through, "removed")
        if stretch.left == stretch.right:
            return Change(self.name, self.id, draft.remove(self.id), parent_id=stretch.parent_id)
        nodes = tuple(draft.contents(stretch))
        draft.splice([(stretch, ())])
        return Change(self.name, self.id, nodes, parent_id=stretch.parent_id)


class Insert(Placed):
    name, summary = "insert", 'Insert new content, written as the document is shown, in "content"'
    overwrites = False
    synonyms = ("add", "append", "insert-node", "insert-after", "insert-before")
    content: str | None = optional("markup")
    node: Fields | None = optional("node")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"content": words.markup}

    def apply(self, draft: Draft) -> Change:
        if (self.node is None) == (self.content is None):
            reason: Reason = "missing-field" if self.node is None else "unknown-field"
            message = f'{quote(self.name)} needs either "content" or "node".'
            raise Refusal(reason, message, hint='Give the markup of what is new in "content".')
        parent_id = destination(draft, self.placement)
        if self.node is not None:
            nodes = [new_node(self.node, draft)]
            draft.insert(nodes[0], self.placement)
            for node in walk(nodes[0]):
                check_plain(own_text(node), "", node.id, draft)
        else:
            from barkup.patch.rewriting import rewritten

            nodes = rewritten((), self.content or "", parent_id, draft)
            if not nodes:
                raise Refusal("bad-markup", '"content" holds nothing to insert.')
            draft.put(nodes, self.placement)
            _check_untagged(self.content or "", "", parent_id, draft)
        return added(self.name, nodes, parent_id, self.placement)


class ReplaceNode(Operation):
    name, destructive = "replace-node", True
    summary = (
        "Write a node again as markup: to reword, format, split or wrap it. What you leave out of "
        'a tag stays. Add "through" with a later sibling\'s id to replace all up to that one'
    )
    synonyms = ("replace-block", "replace-element")
    id: str = required("id")
    markup: str = required("markup", "with")
    through: str | None = optional("id")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "with": words.markup}

    def apply(self, draft: Draft) -> Change:
        from barkup.patch.rewriting import rewritten

        parent_id = draft.parent_id(self.id)
        if parent_id is None and self.through in (None, self.id):
            stretch, olds = None, [draft.subtree(self.id)]
        else:
            stretch = stretch_through(draft, self.id, self.through, "one of several")
            olds = draft.contents(stretch)
        _check_untagged(self.markup, text_of(olds[0]), self.id, draft)
        news = rewritten(olds, self.markup, parent_id, draft)
        if stretch is None or [each.id for each in olds] == [each.id for each in news] == [self.id]:
            draft.replace(news[0])
        else:
            draft.splice([(stretch, news)])
        return self.change(self.id, _one_or_several(olds), _one_or_several(news))


class Move(Placed):
    name, destructive = "move", True
    summary = 'Move a node, or with "through" all siblings up to that one'
    overwrites = False
    id: str = required("id")
    through: str | None = optional("id")

    def apply(self, draft: Draft) -> Change:
        stretch = stretch_through(draft, self.id, self.through, "moved")
        destination(draft, self.placement)
        nodes = [draft.node(self.id)] if stretch.left == stretch.right else draft.contents(stretch)
        if around := {node.id for node in nodes}.intersection(draft.lineage(self.placement.anchor)):
            raise self._into_self(around.pop())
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


def _check_untagged(markup: str, replaced: str, node_id: str, draft: Draft) -> None:
    """Check markup that has no tags as plain text, in which a blank line starts no paragraph."""
    if "<" not in markup:
        check_plain(markup.strip(), replaced, node_id, draft)


def stretch_through(draft: Draft, node_id: str, through: str | None, verb: str) -> Stretch:
    """Give the stretch from a node `through` a later sibling. The root is refused with `verb`."""
    parent_id = draft.parent_id(node_id)
    if parent_id is None:
        message = f"The node {quote(node_id)} is the root, which cannot be {verb}."
        raise Refusal("root-target", message, node_id=node_id)
    return Stretch(parent_id, node_id, node_id if through is None else draft.node(through).id, True)


def destination(draft: Draft, placement: Placement) -> str:
    """Give the parent that a placement leads to, unless that is already at the deepest level."""
    parent_id = draft.parent_for(placement)
    if draft.depth(parent_id) >= limits.DEPTH:
        raise too_deep(placement.anchor)
    return parent_id


def added(name: str, nodes: Sequence[Node], parent_id: str, placement: Placement) -> Change:
    """Make the change that reports some new nodes."""
    node_id = next((node.id for node in nodes if node.id), parent_id)
    return Change(name, node_id, ABSENT, _one_or_several(nodes), None, parent_id, _after(placement))


def _one_or_several(nodes: Sequence[Node]) -> Node | tuple[Node, ...]:
    return nodes[0] if len(nodes) == 1 else tuple(nodes)


def _after(placement: Placement) -> str | None:
    return placement.anchor if placement.how == "after" else None
