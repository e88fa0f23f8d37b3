"""A file as an agent knows it, and which of other people's changes the agent has yet to see."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import TIDYING, Effect, FieldSet, Outcome, Removed, TextChanged
from barkup.document.issues import Issue, op_path
from barkup.document.nodes import Node, content_of, own_text, same_fields, walk
from barkup.editing.context import Context
from barkup.editing.short_ids import ShortIds
from barkup.patch.align import Alignment
from barkup.text.wording import quote


class Version(NamedTuple):
    data: bytes
    ids: ShortIds
    unseen: Set[str] = frozenset()
    """The nodes that others changed or added before the agent's last call, and not yet shown."""
    news: Set[str] = frozenset()
    """Those since its last call. A patch is merged with these, for its base is still known."""

    @property
    def document(self) -> Document:
        return self.ids.document

    def followed_by(self, data: bytes, document: Document) -> "Version":
        old = self.document
        pairs = Alignment(old, document).pairs
        same = {new for at, new in pairs.items() if _same(old.node(at), document.node(new))}
        unseen = {pairs[node_id] for node_id in self.unseen if node_id in pairs}
        return Version(data, self.ids.follow(document), unseen, {n.id for n in document} - same)

    def known(self) -> "Version":
        """As the base of the agent's next patch."""
        return Version(self.data, self.ids, self.unseen | self.news)

    def shown(self, context: Context) -> "Version":
        def was_shown(node_id: str) -> bool:
            seen = context.seen.get(node_id)
            return node_id in context.read or bool(seen and not own_text(seen.node).strip())

        return self._replace(unseen={each for each in self.unseen if not was_shown(each)})

    def overwritten(self, outcome: Outcome) -> Iterator[Issue]:
        """Where a patch would replace a change that the agent was never shown."""
        for effect in outcome.effects if self.unseen else ():
            if hit := next((each for each in _replaced(effect) if each in self.unseen), None):
                index = effect.op_index
                message = f"Someone else has changed the node {quote(hit)} since you saw it."
                hint = "View that node, and write the patch again."
                yield Issue(
                    "stale-patch",
                    "node-changed",
                    message,
                    op_path(index),
                    hit,
                    None,
                    index,
                    hint=hint,
                )


def _same(old: Node, new: Node) -> bool:
    """In its fields and its own words. Its elements answer for themselves."""
    ours, theirs = (
        [run for run in content_of(node) if run.text and run.text.strip()] for node in (old, new)
    )
    return len(ours) == len(theirs) and all(map(same_fields, (old, *ours), (new, *theirs)))


def _replaced(effect: Effect) -> Iterator[str]:
    if effect.op_index == TIDYING:
        return
    if isinstance(effect, Removed):
        yield from (node.id for node in walk(effect.node))
    elif isinstance(effect, FieldSet | TextChanged):
        yield effect.node_id
