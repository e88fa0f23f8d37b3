"""Which elements differ between two versions, found without visiting what they share."""

from collections.abc import Iterator
from typing import NamedTuple

from barkup.model.document import Document
from barkup.model.nodes import Node
from barkup.model.violations import Violation
from barkup.text.values import kind_of
from barkup.text.wording import quote

ID_KEYS = ("xml:id", "id")


class Edit(NamedTuple):
    node: Node
    old: Node | None
    ancestors: tuple[Node, ...]
    """From the root down."""
    reframed: bool
    """Whether it, or something that it is in, is new here or may now be read by other rules."""

    @property
    def retyped(self) -> bool:
        return self.old is None or self.old.type != self.node.type

    def new_attributes(self) -> Iterator[str]:
        old = self.old.attributes if self.old else {}
        return (key for key, value in self.node.attributes.items() if old.get(key, ...) != value)

    def new_runs(self) -> list[Node]:
        old = {id(child) for child in self.old.children} if self.old else ()
        return [child for child in self.node.children if not child.id and id(child) not in old]

    def violation(
        self, code: str, reason: str, message: str, hint: str | None = None, key: str | None = None
    ) -> Violation:
        return Violation(code, reason, message, self.node.id, key, hint, self.node.id)


def edits_between(before: Document, after: Document) -> list[Edit]:
    """In document order: each element that differs or holds one that does, or is reframed."""

    def visit(node: Node, ancestors: tuple[Node, ...], reframed: bool) -> Iterator[Edit]:
        old = before.find(node.id)
        reframed = reframed or old is None or _frame(old) != _frame(node)
        yield Edit(node, old, ancestors, reframed)
        kept = {child.id: child for child in old.children} if old else {}
        for child in node.children:
            if child.id and (reframed or kept.get(child.id) is not child):
                yield from visit(child, (*ancestors, node), reframed or child.id not in kept)

    return [] if before.root is after.root else list(visit(after.root, (), False))


def _frame(node: Node) -> object:
    """What decides how the inside of an element is read. MathML's `encoding` does."""
    items = node.attributes.items()
    return node.type, [item for item in items if item[0].startswith(("xmlns", "encoding"))]


def non_strings(edit: Edit) -> Iterator[Violation]:
    for key in edit.new_attributes():
        if not isinstance(value := edit.node.attributes[key], str):
            message = f"The attribute {quote(key)} must be a string, not {kind_of(value)}."
            hint = "Give its text in quotes. To clear an attribute, use remove-attribute."
            yield edit.violation("invalid-attribute-value", "wrong-type", message, hint, key)
