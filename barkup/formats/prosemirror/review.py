"""What must not be saved, whatever the grammar: it is unsafe, or no editor would take it."""

from collections.abc import Iterator

from barkup.formats import scripts
from barkup.formats.prosemirror.customs import Customs
from barkup.model.effects import Outcome
from barkup.model.nodes import TEXT, Node, own_text
from barkup.model.violations import Violation
from barkup.patch.policy import Policy
from barkup.text.wording import quote

_FIELDS_OF_A_NODE = ("content", "marks", "attrs")


def review(outcome: Outcome, policy: Policy) -> Iterator[Violation]:
    customs = Customs(outcome.before)
    for old, node in outcome.versions():
        if node is not None:
            yield from _unwritable(node)
            yield from _misplaced(node, old, customs)
    if not policy.allow_scripts:
        yield from scripts.added(outcome, scripts.in_fields, "unsafe-content")


def _unwritable(node: Node) -> Iterator[Violation]:
    """Nodes that would read back as others."""
    runs = [child for child in node.children if not child.id]
    marks = [mark for each in (node, *runs) for mark in each.marks]
    if node.type == "text":
        message = 'An element cannot become a "text" node.'
        hint = "Remove it, and put its words in with replace-text or set-text."
        yield Violation("unknown-type", "not-an-element", message, node.id, None, hint)
    elif any(run.type != TEXT for run in runs) or any(
        not each.type or each.type.startswith("#") for each in (node, *marks)
    ):
        message = "ProseMirror stores only elements, text and marks, each with a type."
        yield Violation("invalid-child", "malformed-node", message, node.id)
    elif any(mark.text is not None or mark.marks for mark in marks):
        message = "A mark has no text and no marks of its own."
        yield Violation("invalid-mark", "malformed-node", message, node.id)


def _misplaced(node: Node, old: Node | None, customs: Customs) -> Iterator[Violation]:
    if own_text(node) and customs.never_holds_text(node.type):
        message = f"{quote(node.type)} cannot hold text directly."
        hint = 'Put the words in a "paragraph".'
        yield Violation("unexpected-text", "unexpected-text", message, node.id, None, hint)
    if (old is None or old.type != node.type) and customs.is_mark(node.type):
        message = f"{quote(node.type)} is a mark on words, not a node."
        hint = "Use wrap-text."
        yield Violation("unknown-type", "not-an-element", message, node.id, None, hint)
    had = customs.blocks_among_words(old) if old else set()
    for name in sorted(customs.blocks_among_words(node) - had):
        message = f"{quote(name)} is a block, so it cannot stand among words or mark them."
        hint = f"Put it before or after the {quote(node.type)}, or use set-type."
        yield Violation("invalid-child", "invalid-child", message, node.id, None, hint)
    for key in _FIELDS_OF_A_NODE if old is None else ():
        if isinstance(node.attributes.get(key), list | dict) and customs.lacks(node.type, key):
            message = f"As an attribute, {quote(key)} would be lost in the editor."
            hint = 'Give nodes in "children", words in "text", and marks with wrap-text.'
            yield Violation("unknown-attribute", "unknown-attribute", message, node.id, key, hint)
