"""Finds the elements that a format has to review after a patch, from the patch's effects."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Effect, Moved, Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, walk
from barkup.document.reasons import Reason
from barkup.text.sequences import ChangedStretch, differing


class EditedElement(NamedTuple):
    """One element that a patch changed or put in a new setting."""

    node: Node
    old: Node | None
    """The element as it was before the patch, or None if it is new."""
    document: Document
    """The version of the document that holds `node`."""
    reframed: bool
    """Whether the element or an ancestor is new, moved or retyped, and may be read by new rules."""
    span: ChangedStretch
    """The stretch of the element's children that changed."""

    @classmethod
    def of(
        cls, node: Node, old: Node | None, document: Document, reframed: bool
    ) -> "EditedElement":
        return cls(
            node, old, document, reframed, differing(old.children if old else (), node.children)
        )

    @property
    def ancestors(self) -> list[Node]:
        """The element's ancestors, from the root down."""
        return list(self.document.lineage(self.node.id))[:0:-1]

    @property
    def retyped(self) -> bool:
        """Whether the element is new, or has another type than before."""
        return self.old is None or self.old.type != self.node.type

    def new_attributes(self) -> Iterator[str]:
        """Give the keys of the attributes that are new or have another value."""
        old = self.old.attributes if self.old else {}
        return (key for key, value in self.node.attributes.items() if old.get(key, ...) != value)

    def changed_children(self) -> Sequence[Node]:
        """Give the children from the first changed one to the last, or all if it is reframed."""
        start, _, end = self.span
        return self.node.children if self.reframed else self.node.children[start:end]

    def old_children(self) -> Sequence[Node]:
        """Give the children that stood where the `changed_children` are now."""
        start, end, _ = self.span
        children = self.old.children if self.old else ()
        return children if self.reframed else children[start:end]

    def new_runs(self) -> list[Node]:
        start, old_end, end = self.span
        old = set(map(id, self.old.children[start:old_end])) if self.old else ()
        return [run for run in self.node.children[start:end] if not run.id and id(run) not in old]

    def violation(
        self,
        code: str,
        reason: Reason,
        message: str,
        hint: str | None = None,
        key: str | None = None,
    ) -> Violation:
        return Violation(code, reason, message, self.node.id, key, hint, self.node.id)


def edits_of(outcome: Outcome) -> list[EditedElement]:
    """List the elements that a patch touched, and all the elements inside a reframed one."""
    before, after = outcome.before, outcome.after
    found: dict[str, EditedElement] = {}
    for node_id in sorted({*outcome.touched, *moved_ids(outcome.effects)}):
        old, new = before.find(node_id), after.find(node_id)
        if new is None or node_id in found:
            continue
        if old is None or _frame(old, before) != _frame(new, after):
            found |= {
                node.id: EditedElement.of(node, before.find(node.id), after, True)
                for node in walk(new)
            }
        elif old is not new:
            found[node_id] = EditedElement.of(new, old, after, False)
    return list(found.values())


def moved_ids(effects: Iterable[Effect]) -> set[str]:
    """Give the ids of the nodes that were moved, with any that were removed afterwards."""
    return {effect.node_id for effect in effects if isinstance(effect, Moved)}


def moved_nodes(outcome: Outcome) -> list[Node]:
    """List the nodes that a patch moved and kept, as they are after it, in the order moved."""
    moves = (effect for effect in outcome.effects if isinstance(effect, Moved))
    return [node for move in moves if (node := outcome.after.find(move.node_id))]


def undoing(outcome: Outcome) -> Outcome:
    """Swap an outcome's two versions, so that `edits_of` gives what the patch replaced."""
    return outcome._replace(before=outcome.after, after=outcome.before)


def beyond(faults: Iterable[Violation], known: Iterable[Violation]) -> Iterator[Violation]:
    """Give the faults that an edit has added to the `known` ones, counting them by subject."""
    old = list(known)
    spare, places = Counter(each.subject for each in old), {each.key for each in old}
    # A node that was at fault already is not the one to blame.
    for fault in sorted(faults, key=lambda each: each.key not in places):
        spare[fault.subject] -= 1
        if spare[fault.subject] < 0:
            yield fault


def _frame(node: Node, document: Document) -> object:
    """Give what decides how an element's content is read.

    That is its type, its parent, its namespaces, and the `encoding` by which MathML holds HTML.
    """
    keys = [item for item in node.attributes.items() if item[0].startswith(("xmlns", "encoding"))]
    return node.type, document.index.parents.get(node.id), keys
