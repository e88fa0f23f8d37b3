"""Finds the operation behind a change to a node."""

from barkup.document.effects import TIDYING, Added, Moved, Outcome, Removed, holders
from barkup.document.nodes import walk


def authors(outcome: Outcome) -> dict[str, int]:
    """Map each node that was added, changed or removed to the last operation that did so."""
    found: dict[str, int] = {}
    for effect in outcome.effects:
        index = effect.op_index
        if isinstance(effect, Moved):
            continue
        nodes = walk(effect.node) if isinstance(effect, Added | Removed) else ()
        if index != TIDYING:
            found[effect.node_id] = index
            found.update((node.id, index) for node in nodes)
        elif (holder := holders(effect)[0]) in outcome.after:
            # A format has made nodes of a value that an operation set, in place of the old ones.
            above = (found[each.id] for each in outcome.after.lineage(holder) if each.id in found)
            if (author := next(above, None)) is not None:
                for node_id in (effect.node_id, *(node.id for node in nodes)):
                    found.setdefault(node_id, author)
    return found
