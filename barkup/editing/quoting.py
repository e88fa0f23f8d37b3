"""Help for a model that quotes the wrong words, or the right ones to no effect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from barkup.document.effects import Outcome
from barkup.document.issues import Issue, op_path
from barkup.document.nodes import text_of
from barkup.editing.context import Context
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


def with_directions(
    issues: Sequence[Issue], patch: Sequence[object], context: Context
) -> Iterator[Issue]:
    """Says where missing words are, or else what the node reads, from what was shown alone."""
    finds = dict(enumerate(map(_find_of, patch)))
    read = {
        node_id: _squeezed(text_of(context.document.node(node_id)))
        for node_id in context.seen
        if node_id in context.read
    }
    for issue in issues:
        if issue.reason == "no-match" and issue.op_index in finds:
            find = _squeezed(finds[issue.op_index] or "")
            yield replace(issue, hint=_direction(issue, find, read, context))
        else:
            yield issue


def _direction(issue: Issue, find: str, read: Mapping[str, str], context: Context) -> str | None:
    words = read.get(issue.node_id or "", "")
    if find not in words and (holders := _holders(find, read, context)):
        return f"Those words are in {listing(map(quote, holders), 'and', 5)}."
    if re.search(r"<\w", find):
        return f'"find" takes no tags. {_ON_MARKUP}'
    # In a follow-up, a model may search for the words that it replaced last time.
    if 0 < len(words) <= _LONGEST_QUOTE:
        return f"{issue.hint or ''} The node now reads: {words}".lstrip()
    return issue.hint


def _find_of(fields: object) -> str | None:
    find = fields.get("find") if isinstance(fields, dict) else None
    return find if isinstance(find, str) else None


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _holders(find: str, read: Mapping[str, str], context: Context) -> list[str]:
    """The innermost nodes that were shown whole, with an id, and that hold the words."""
    names = context.ids.names if context.ids else {}
    found = [
        node_id
        for node_id, words in read.items()
        if find in words and names.get(node_id, node_id) in context.names
    ]
    outer = {n.id for each in found for n in context.document.lineage(each) if n.id != each}
    return [node_id for node_id in found if node_id not in outer]
