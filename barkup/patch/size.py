"""Checks that a patched document is still within the limits, so that it can be read again."""

from barkup import limits
from barkup.document.effects import Added, FieldSet, Outcome, TextChanged
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, height, walk
from barkup.patch.draft import Draft, too_deep

_PER_NODE, _PER_CHARACTER = 1000, 12
"""Upper bounds on the bytes that a node's tags and one escaped character take in any format."""

MOST_COMPOUNDED = 30_000
"""How many copies of its own copies, and replacements in its own words, a patch may make."""


def count_compounding(count: int, draft: Draft) -> None:
    """Count work that a patch does on its own output, and refuse it past the limit.

    Only by such work can a short patch double a document again and again. Waiting for the limit on
    the document's size would mean building most of a million nodes first.
    """
    draft.compounded += count
    if draft.compounded > MOST_COMPOUNDED:
        message = (
            f"The patch multiplies its own work: it copies its copies, or replaces words that it "
            f"wrote, more than the limit of {MOST_COMPOUNDED:,} times."
        )
        raise Refusal("too-large", message, hint="Work from the original, or use several patches.")


def check_shape(draft: Draft) -> None:
    """Refuse a draft that is too deep or has too many nodes."""
    for node_id in sorted(draft.deepened):
        if (
            node_id in draft
            and draft.depth(node_id) + height(draft.subtree(node_id)) > limits.DEPTH + 1
        ):
            raise too_deep(node_id)
    original = draft.original
    if len(original) + len(draft.touched) > limits.NODES:
        added = sum((each in draft) - (each in original) for each in draft.touched)
        if len(original) + added > limits.NODES:
            raise too_many_nodes()


def check_bytes(outcome: Outcome) -> None:
    """Refuse a file that is too large. It is written out only if a generous estimate says so."""
    size = outcome.before.most_bytes
    for effect in outcome.effects:
        if isinstance(effect, FieldSet):
            size += _PER_NODE if effect.field == "source" else _weight(effect.after)
        elif isinstance(effect, TextChanged):
            size += sum([_weight(run.text) for run in effect.after if not run.id])
        elif isinstance(effect, Added):
            size += _PER_CHARACTER * characters(effect.node, _PER_NODE // _PER_CHARACTER)
    if size > limits.DOCUMENT_BYTES:
        size = len(outcome.after.format.encode(outcome.after))
    if size > limits.DOCUMENT_BYTES:
        raise too_large()
    outcome.after.most_bytes = size


def characters(root: Node, per_node: int) -> int:
    """Estimate the characters in a subtree, counting `per_node` for each element's own tags."""
    return sum(
        per_node + len(repr(node.attributes)) + sum([len(run.text or "") for run in node.children])
        for node in walk(root)
    )


def _weight(value: object) -> int:
    return _PER_NODE + _PER_CHARACTER * len(value if isinstance(value, str) else repr(value))


def too_large() -> Refusal:
    most = limits.DOCUMENT_BYTES // 2**20
    return Refusal("too-large", f"The document would be larger than the limit of {most} MB.")


def too_many_nodes() -> Refusal:
    message = f"The document would have more than the limit of {limits.NODES:,} nodes."
    return Refusal("too-many-nodes", message)
