"""The one check that a patch gives no two nodes the same id in their attributes."""

from collections import Counter
from collections.abc import Iterator

from barkup.model.effects import Outcome
from barkup.model.format import Format
from barkup.model.nodes import Node
from barkup.model.violations import Violation
from barkup.text.wording import quote


def stored_ids(node: Node, format: Format) -> dict[str, str]:
    """By the attribute that holds it."""
    held = node.attributes
    return {
        key: held[key] for key in format.id_keys if held.get(key) and isinstance(held[key], str)
    }


def duplicate_ids(outcome: Outcome) -> Iterator[Violation]:
    """Undoing an edit may put back an id that the file had twice."""
    after, format = outcome.after, outcome.after.format
    claims = [
        (new, key, name)
        for old, new in outcome.versions()
        if new is not None and new.id not in outcome.verbatim
        for key, name in stored_ids(new, format).items()
        if old is None or old.attributes.get(key) != name
    ]
    if not claims:
        return
    names = {name for _, _, name in claims}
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
