"""Help for a model that quotes the wrong words, or the right ones to no effect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from barkup.editing.context import Context
from barkup.model.effects import Outcome
from barkup.model.issues import Issue, op_path
from barkup.model.nodes import Node, text_of
from barkup.text.wording import listing, quote

_LONGEST_QUOTE = 400
_ON_MARKUP = (
    "To take formatting off words, use unwrap-text. For other changes to a tag, use "
    "set-attribute or replace-node."
)


def idle_quotes(outcome: Outcome, patch: Sequence[object]) -> Iterator[Issue]:
    """Asked to unbold words, a model may replace them with themselves and call that done."""
    if outcome.effects:
        return
    for index, fields in enumerate(patch):
        if _find_of(fields) is not None:
            message, path = "This changes nothing.", op_path(index)
            hint = _ON_MARKUP if outcome.after.format.has_text else None
            yield Issue("invalid-patch", "no-change", message, path, op_index=index, hint=hint)


def with_directions(issue: Issue, patch: Sequence[object], context: Context) -> Issue:
    """Says where missing words are, or else what the node reads, from what was shown alone."""
    if issue.reason != "no-match" or issue.op_index not in range(len(patch)):
        return issue
    find = " ".join((_find_of(patch[issue.op_index or 0]) or "").split())
    own = context.document.node(issue.node_id) if issue.node_id in context.read else None
    # In a follow-up, a model may search for the words that it replaced last time.
    words = _words(own) if own else ""
    if find not in words and (holders := list(_holders(find, context))):
        return replace(issue, hint=f"Those words are in {listing(map(quote, holders), 'and', 5)}.")
    if re.search(r"<\w", find):
        return replace(issue, hint=f'"find" takes no tags. {_ON_MARKUP}')
    if 0 < len(words) <= _LONGEST_QUOTE:
        return replace(issue, hint=f"{issue.hint or ''} The node now reads: {words}".lstrip())
    return issue


def _find_of(fields: object) -> str | None:
    find = fields.get("find") if isinstance(fields, dict) else None
    return find if isinstance(find, str) else None


def _words(node: Node) -> str:
    return " ".join(text_of(node).split())


def _holders(words: str, context: Context) -> Iterator[str]:
    """The innermost nodes that were shown whole, with an id, and that hold the words."""
    document, ids = context.document, context.ids
    named = (
        node_id
        for node_id in context.seen
        if node_id in context.read
        and (ids.names.get(node_id, node_id) if ids else node_id) in context.names
    )
    found = [node_id for node_id in named if words in _words(document.node(node_id))]
    outer = {node.id for each in found for node in document.lineage(each) if node.id != each}
    return (node_id for node_id in found if node_id not in outer)
