"""What must not be saved, whatever the grammar: it is unsafe, or no editor would take it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from barkup.core.changes import Change
from barkup.core.document import Document
from barkup.core.issues import Issue
from barkup.core.nodes import TEXT, Node, elements, own_text
from barkup.core.policy import Policy
from barkup.core.rules import Violation
from barkup.core.validation import Causes, as_issues
from barkup.core.wording import quote
from barkup.formats.prosemirror.customs import Customs
from barkup.formats.prosemirror.objects import stored_id

_ADDRESS_KEY = re.compile("href|src|url|uri|link|action|poster", re.IGNORECASE)
_SCRIPT = re.compile("(?:java|vb)script:|data:(?:text/html|application/xhtml)", re.IGNORECASE)
_IGNORED_BY_BROWSERS = re.compile(r"[\x00-\x20\s]")
_FIELDS_OF_A_NODE = ("content", "marks", "attrs")


def review(
    before: Document, after: Document, changes: Sequence[Change], policy: Policy
) -> tuple[Issue, ...]:
    customs, edited = Customs(before), list(_edited(before, after))
    found = list(_duplicate_ids(before, after, edited))
    for node in edited:
        old = before.find(node.id)
        found += _unwritable(node)
        found += _misplaced(node, old, customs)
        if not policy.allow_scripts:
            found += _new_scripts(node, old)
    return as_issues(after, found, Causes(changes)) if found else ()


def _edited(before: Document, after: Document) -> Iterator[Node]:
    """The nodes that are new or changed, and their ancestors."""
    stack = [after.root]
    while stack:
        node = stack.pop()
        if before.find(node.id) is not node:
            yield node
            stack += elements(node)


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


def _duplicate_ids(before: Document, after: Document, edited: list[Node]) -> Iterator[Violation]:
    claims = []
    for node in edited:
        name, old = stored_id(node.attributes), before.find(node.id)
        # The id of a mention is that of a person, who may be mentioned twice.
        if name is None or node.type == "mention" or node.id in before.ambiguous.get(name, ()):
            continue
        if old is None or stored_id(old.attributes) != name:
            claims.append((node, name))
    uses = Counter(stored_id(node.attributes) for node in after) if claims else Counter()
    for node, name in claims:
        if uses[name] > 1:
            message = f"The id {quote(name)} is already in use."
            hint = 'Choose another, or leave "id" out.'
            yield Violation("duplicate-id", "duplicate-id", message, node.id, "id", hint)


def _new_scripts(node: Node, old: Node | None) -> Iterator[Violation]:
    for key, address in sorted(_scripts(node) - (_scripts(old) if old else set())):
        message = f"The {quote(key)} {quote(address)} would run a script."
        attribute = key if node.attributes.get(key) == address else None
        hint = "Use an https: or mailto: address."
        yield Violation("policy-violation", "unsafe-content", message, node.id, attribute, hint)


def _scripts(node: Node) -> set[tuple[str, str]]:
    marks = [mark for child in node.children if not child.id for mark in child.marks]
    return {
        (key, str(value))
        for each in (node, *node.marks, *marks)
        for key, value in each.attributes.items()
        if _ADDRESS_KEY.search(key) and _runs_script(value)
    }


def _runs_script(address: object) -> bool:
    # JavaScript makes a string of an array by joining its items.
    while isinstance(address, list) and address:
        address = address[0]
    return bool(_SCRIPT.match(_IGNORED_BY_BROWSERS.sub("", str(address))))
