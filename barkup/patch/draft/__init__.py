"""A document in the middle of a patch. Every change goes through here, and is recorded.

`WorkingTree` holds the changed nodes over the old index, `Recorder` turns each change into effects,
and `Draft` adds ids, remarks and splices, which it works out as such changes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import (
    Change,
    Outcome,
)
from barkup.document.handles import fresh_id
from barkup.document.issues import Issue, Refusal, warning
from barkup.document.nodes import Node, walk
from barkup.document.reasons import Reason
from barkup.patch.draft.recorder import Placement, Recorder, field_changes, too_deep
from barkup.patch.draft.working_tree import END, Key
from barkup.text.sequences import staying
from barkup.text.wording import quote

__all__ = ["Draft", "Placement", "Stretch", "too_deep"]


class Stretch(NamedTuple):
    """Some of a parent's children: those between two of its elements, or else from one to one."""

    parent_id: str
    left: str | None = None
    right: str | None = None
    inclusive: bool = False


class Draft(Recorder):
    copied = 0
    """How many characters the patch has copied so far."""

    def __init__(self, original: Document, from_model: bool = False) -> None:
        super().__init__(original)
        self.from_model = from_model
        """Whether a model wrote the patch, so that its quotes may be a little off."""
        self._minted = 0
        self.changes: list[Change] = []
        self.remarks: list[Issue] = []
        """The operations' own warnings, and notes for the result."""
        self.verbatim: set[str] = set()

    def outcome(self) -> Outcome:
        return Outcome(
            self.original, self.finish(), self.effects, self.changes, self.touched, self.verbatim
        )

    def mint(self, seed: str) -> str:
        """An id that neither the original nor this patch has used."""
        return self._fresh(seed, self.format.saves_ids)

    def mint_id(self, seed: str) -> str:
        return self._fresh(seed, True)

    def mint_handle(self, seed: str) -> str:
        return self._fresh(seed, False)

    def _fresh(self, seed: str, saved: bool) -> str:
        self._minted += 1
        return fresh_id(
            f"{self.original.root.id} {len(self.original)} {self._minted} {seed}",
            self.was_used,
            saved=saved,
        )

    def warn(self, reason: Reason, message: str, node_id: str, hint: str | None = None) -> None:
        self.remarks.append(warning(self.op_index, reason, message, node_id, hint))

    def note(self, message: str) -> None:
        self.remarks.append(Issue("note", "note", message))

    def contents(self, stretch: Stretch) -> list[Node]:
        if stretch.inclusive and stretch.left == stretch.right:
            return [self.subtree(stretch.left or "")]
        runs = self._siblings(stretch.parent_id).originals
        keys = self._keys(stretch)[1]
        return [self.subtree(key) if isinstance(key, str) else runs[key] for key in keys]

    def put(self, nodes: Sequence[Node], placement: Placement) -> None:
        """Put runs and elements in one place. An element that the draft has is moved there."""
        parent_id = self.parent_for(placement)
        self._fill(parent_id, self._key_before(parent_id, placement), [], nodes, {})

    def set_children(self, node_id: str, children: Sequence[Node]) -> None:
        self.splice([(Stretch(node_id), children)])

    def replace(self, node: Node) -> None:
        """Make the subtree with this id into `node`."""
        left_over: dict[str, str] = {}
        self._become(node, left_over)
        self._remove_left_over(left_over)

    def splice(self, replacements: Iterable[tuple[Stretch, Sequence[Node]]]) -> None:
        """Replace stretches of children, given from the top down.

        An element that bears the id of one in the draft is that one: it is moved and changed as
        need be, and costs nothing if it is the very object that the draft gave.
        """
        left_over: dict[str, str] = {}
        for stretch, nodes in replacements:
            self._fill(stretch.parent_id, *self._keys(stretch), nodes, left_over)
        self._remove_left_over(left_over)

    def _keys(self, stretch: Stretch) -> tuple[Key, list[Key]]:
        """The key before a stretch, and those in it."""
        parent_id, first, last, inclusive = stretch
        siblings, keys = self._siblings(parent_id), None
        left, right = first or END, last or END
        if all(self.parent_id(each) == parent_id for each in (first, last) if each):
            left = siblings.before(left) if inclusive else left
            keys = siblings.between(left, right)
        if keys is None:
            message = f"{quote(last)} is not a later sibling of {quote(first)}."
            hint = '"through" names the last of a run of siblings, and "id" the first.'
            raise Refusal("bad-range", message, node_id=last, hint=hint)
        return left, [*keys, right] if inclusive else keys

    def _fill(
        self,
        parent_id: str,
        previous: Key,
        keys: list[Key],
        nodes: Sequence[Node],
        left_over: dict[str, str],
    ) -> None:
        siblings = self._siblings(parent_id)
        old = [self.node(key) if isinstance(key, str) else siblings.originals[key] for key in keys]
        self._record_text(parent_id, old, nodes)
        for key in keys:
            if isinstance(key, str):
                left_over.setdefault(key, parent_id)
            else:
                siblings.remove(key)
        stay = staying([each.id for each in old if each.id], [each.id for each in nodes if each.id])
        for node in nodes:
            if not node.id:
                previous = siblings.add_run(previous, node)
                continue
            if node.id not in self:
                whole = not any(each.id in self for each in walk(node))
                self._add(node if whole else node.with_children(()), parent_id, previous)
            elif node.id not in stay:
                self._move(node.id, parent_id, previous)
            # It is wanted here, even if a later stretch still lists it.
            left_over[node.id], previous = "", node.id
            self._become(node, left_over)

    def _become(self, node: Node, left_over: dict[str, str]) -> None:
        old = self.node(node.id)
        if node is old:
            return
        if node.attributes is not old.attributes or any(field_changes(old, node)):
            self.update(node.with_children(old.children))
        if node.id in self._open or _outline(old) != _outline(node):
            self._fill(node.id, *self._keys(Stretch(node.id)), node.children, left_over)
        else:
            for child in node.children:
                if child.id:
                    self._become(child, left_over)

    def _remove_left_over(self, left_over: dict[str, str]) -> None:
        for node_id, parent_id in left_over.items():
            if node_id in self and self.parent_id(node_id) == parent_id:
                self.remove(node_id)


def _outline(node: Node) -> list[str | Node]:
    return [child.id or child for child in node.children]
