"""A document in the middle of a patch. Every change goes through here, and is recorded.

`WorkingTree` holds the changed nodes over the old index. `RecordingTree` adds the basic changes,
and records each as effects. `Draft` adds new ids, remarks, and splices, which it breaks down into
the basic changes.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Change, Outcome
from barkup.document.handles import fresh_id
from barkup.document.issues import Issue, Refusal, warning
from barkup.document.nodes import ENTITY, Node, walk
from barkup.document.reasons import Reason
from barkup.patch.draft.recording_tree import Placement, RecordingTree, field_changes, too_deep
from barkup.patch.draft.working_tree import END, Key, NodeText
from barkup.text.sequences import staying
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.operations.base import Operation

__all__ = ["UNSIGNED", "Draft", "Placement", "Signature", "Stretch", "too_deep"]


class Stretch(NamedTuple):
    """A range of a parent's children, between its elements `left` and `right`.

    None stands for the parent's start or end. With `inclusive`, both elements are in the range.
    """

    parent_id: str
    left: str | None = None
    right: str | None = None
    inclusive: bool = False


class Signature(NamedTuple):
    """Who makes an edit and when, for its suggestions and comments. Both may be empty."""

    author: str = ""
    date: str = ""
    """The time in UTC, as in `2030-01-31T09:00:00Z`."""


UNSIGNED = Signature()


class Draft(RecordingTree):
    """The working copy that operations change. If the patch fails, it is simply dropped."""

    def __init__(
        self, original: Document, from_model: bool = False, signature: Signature = UNSIGNED
    ) -> None:
        super().__init__(original)
        self.signature = signature
        self.from_model = from_model
        """Whether a model wrote the patch, so that its quotes may be a little off."""
        self._minted = 0
        self.changes: list[Change] = []
        self.remarks: list[Issue] = []
        """The operations' own warnings, and notes for the result."""
        self.verbatim: set[str] = set()
        """The nodes that an inverse or a diff put back as stored, and that must not be tidied."""
        self.edits_text = False
        """Whether the draft only mirrors an edit that was made to the file's own text."""
        self.steps: dict[int, Sequence[Operation]] = {}
        """The operations by id that each compound operation came to, by its index."""
        self.copied_characters = 0
        self.copies: set[str] = set()
        """The ids of the nodes that `copy` has made."""
        self.compounded = 0
        """How often the patch has multiplied its own work. `size.count_compounding` says why."""
        self._texts: dict[str, NodeText] = {}

    @cached_property
    def original_types(self) -> set[str]:
        """The types of element in the original, found once for the whole patch."""
        return {node.type for node in self.original}

    @cached_property
    def original_entities(self) -> set[str | None]:
        """The entity references in the original, found once for the whole patch."""
        return {run.text for node in self.original for run in node.children if run.type == ENTITY}

    def text(self, node_id: str) -> NodeText:
        """Give a node's text. Only the children that changed since the last call are read."""
        if node_id not in self._texts:
            self._texts[node_id] = NodeText(self.format)
        self._texts[node_id].update(self.subtree(node_id).children)
        return self._texts[node_id]

    def outcome(self) -> Outcome:
        return Outcome(
            self.original, self.finish(), self.effects, self.changes, self.touched, self.verbatim
        )

    def mint(self, seed: str) -> str:
        """Make an unused name for a new node: an id if the format saves ids, or else a handle."""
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
        """List the runs and elements in a stretch, with everything inside them up to date."""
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

    def replace_range(self, parent_id: str, places: range, nodes: Sequence[Node]) -> None:
        """Replace the children at these places, without a look at each of the others.

        `nodes` must not hold any of those others.
        """
        parent = self.subtree(parent_id)
        before, after = parent.children[: places.start], parent.children[places.stop :]
        if not before and not after:
            self.replace(parent.with_children(tuple(nodes)))
            return
        # The others are taken out while the change is worked out, and then put back.
        self._reordered.add(parent_id)
        self._changed(parent_id)
        self._nodes[parent_id] = parent.with_children(parent.children[places.start : places.stop])
        try:
            self.replace(parent.with_children(tuple(nodes)))
        finally:
            changed = self.subtree(parent_id)
            self._nodes[parent_id] = changed.with_children(before + changed.children + after)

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
        """Give the key of the child before a stretch, and the keys of those in it."""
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
        """Put `nodes` in place of the children with these `keys`, which come after `previous`.

        An old element is not removed yet, since it may be wanted elsewhere. It is noted in
        `left_over`, with its parent.
        """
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
        """Change the draft's node with this id until it is the same as `node`."""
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
