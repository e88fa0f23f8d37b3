"""Finds the ids that nodes store in attributes, and checks that a patch duplicates none."""

from collections import Counter
from collections.abc import Iterator

from barkup.document.effects import Moved, Outcome
from barkup.document.format import Format
from barkup.document.issues import Violation
from barkup.document.nodes import Node, walk
from barkup.text.wording import quote

REFERENCE_KEYS = frozenset(
    {"for", "form", "headers", "list", "itemref", "popovertarget", "commandfor"}  # HTML
    | {"aria-controls", "aria-describedby", "aria-details", "aria-labelledby", "aria-owns"}
    | {"arearefs", "endterm", "idref", "idrefs", "linkend", "linkends", "rid", "startref"}  # XML
)
"""The attributes whose value is one or more ids."""
LINK_KEY = r"(?i)href|url|target|conref|parent"
"""Matches the attributes in which a value that starts with `#` names an id."""


def stored_ids(node: Node, format: Format) -> dict[str, str]:
    """Give the ids that a node stores in its attributes, by attribute key."""
    held = node.attributes
    return {
        key: held[key] for key in format.id_keys if held.get(key) and isinstance(held[key], str)
    }


def _rescoped(outcome: Outcome) -> Iterator[tuple[Node, str, str]]:
    """Yield each node, key and id that was moved to another scope, where it must be unique too."""
    before, after, format = outcome.before, outcome.after, outcome.after.format
    moves = (each for each in outcome.effects if isinstance(each, Moved))
    for move in moves:
        root = after.find(move.node_id)
        if root and move.parent_id != move.old_parent_id and move.parent_id not in outcome.verbatim:
            for node in walk(root):
                ids, old = stored_ids(node, format), before.find(node.id)
                if ids and old and format.id_scope(old, before) != format.id_scope(node, after):
                    yield from ((node, key, name) for key, name in ids.items())


def duplicate_ids(outcome: Outcome) -> Iterator[Violation]:
    """Find new uses of an id that is taken. Only an inverse may put a duplicate back."""
    after, format = outcome.after, outcome.after.format
    claims = [
        (new, key, name)
        for old, new in outcome.versions()
        if new is not None and new.id not in outcome.verbatim
        for key, name in stored_ids(new, format).items()
        if old is None or old.attributes.get(key) != name
    ]
    claims += _rescoped(outcome)
    if not claims:
        return
    names = {name for _node, _key, name in claims}
    uses = Counter(
        (name, format.id_scope(node, after))
        for node in after
        if node.attributes
        for name in names.intersection(stored_ids(node, format).values())
    )
    for node, key, name in claims:
        if (scope := format.id_scope(node, after)) is not None and uses[name, scope] > 1:
            message = f"The id {quote(name)} is already in use."
            hint = 'Choose another, or leave "id" out.' if format.has_marks else "Choose another."
            yield Violation("duplicate-id", "duplicate-id", message, node.id, key, hint, node.id)
