"""Hints for a model that quotes words which are not in the node that it names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from barkup.document.issues import Issue
from barkup.document.nodes import text_of
from barkup.editing.context import Context
from barkup.editing.gate import ON_FORMATTING
from barkup.patch.operations.base import Operation
from barkup.text.wording import listing, quote

_LONGEST_QUOTE = 400


def with_directions(
    issues: Sequence[Issue], operations: Sequence[Operation], context: Context
) -> Sequence[Issue]:
    """Say where missing words are, or else what the node reads, from what was shown alone."""
    if all(issue.reason != "no-match" for issue in issues):
        return issues
    read = {
        node_id: " ".join(text_of(context.document.node(node_id)).split())
        for node_id in context.seen.withheld
        if node_id in context.seen.read
    }

    def directed(issue: Issue) -> Issue:
        if issue.reason != "no-match" or issue.op_index is None or issue.node_id is None:
            return issue
        if "find" not in operations[issue.op_index].json:
            return issue
        words = " ".join((operations[issue.op_index].quote or "").split())
        return replace(issue, hint=_direction(issue, words, read, context))

    return list(map(directed, issues))


def _direction(issue: Issue, find: str, read: Mapping[str, str], context: Context) -> str | None:
    words = read.get(issue.node_id or "", "")
    if find not in words and (holders := _holders(find, read, context)):
        return f"Those words are in {listing(map(quote, holders), 'and', 5)}."
    if re.search(r"<\w", find):
        return f'"find" takes no tags. {ON_FORMATTING}'
    # In a follow-up, a model may search for the words that it replaced last time.
    if 0 < len(words) <= _LONGEST_QUOTE:
        return f"{issue.hint or ''} The node now reads: {words}".lstrip()
    return issue.hint


def _holders(find: str, read: Mapping[str, str], context: Context) -> list[str]:
    """List the innermost nodes that were shown whole, with an id, and that hold the words."""
    names = context.ids.names if context.ids else {}
    found = [
        node_id
        for node_id, words in read.items()
        if find in words and names.get(node_id, node_id) in context.names
    ]
    outer = {n.id for each in found for n in context.document.lineage(each) if n.id != each}
    return [node_id for node_id in found if node_id not in outer]
