"""A stretch of a node's text, as the children that it touches."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barkup.document.effects import Change
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.draft import Draft
from barkup.text.wording import quote


class Span(NamedTuple):
    """The children of `holder` that a stretch of text touches."""

    holder: Node
    first: int
    last: int
    start: int
    """Where it starts in the text of the first child."""
    end: int
    """Where it ends in the text of the last."""

    @property
    def touched(self) -> Sequence[Node]:
        return self.holder.children[self.first : self.last + 1]

    @property
    def cuts_markup(self) -> bool:
        first, last = self.touched[0], self.touched[-1]
        return (first.type != TEXT and self.start > 0) or (
            last.type != TEXT and self.end < len(text_of(last))
        )


def new_runs(
    draft: Draft, text: str, replaced: Sequence[Node], like: Node | None
) -> Iterator[Node]:
    """A view shows an entity as `&name;`, so new words that repeat one of the old mean it."""
    entities = {run.text: run for run in replaced if run.type == ENTITY}
    for part in re.split(r"(&[^\s&;]+;)", text) if entities else [text]:
        if part:
            yield entities.get(part) or draft.format.new_run(part, like)


def with_text(draft: Draft, node_id: str) -> Node:
    node = draft.subtree(node_id)
    if not draft.format.has_text:
        message = "This document has no text, only attributes."
        raise Refusal("no-text", message, node_id=node_id, hint="Use set-attribute.")
    return node


def span_of(holder: Node, start: int, end: int) -> Span:
    """The span in the innermost element that holds all of the stretch."""
    first, offset, first_offset = -1, 0, 0
    for place, child in enumerate(holder.children):
        length = len(text_of(child))
        if first < 0 and start < offset + length:
            first, first_offset = place, offset
        if end <= offset + length:
            break
        offset += length
    if first == place and child.text is None:
        return span_of(child, start - offset, end - offset)
    return Span(holder, first, place, start - first_offset, end - offset)


def splice(draft: Draft, op: str, span: Span, middle: Sequence[Node]) -> Change:
    holder, first, last = span.holder, span.touched[0], span.touched[-1]
    cut, length = draft.format.slice_run, len(text_of(last))
    before = [cut(first, 0, span.start)] if span.start else []
    after = [cut(last, span.end, length)] if span.end < length else []
    children = holder.children
    draft.set_children(
        holder.id, [*children[: span.first], *before, *middle, *after, *children[span.last + 1 :]]
    )
    return Change(op, holder.id, text_of(holder), text_of(draft.subtree(holder.id)))


def crossing(find: str, span: Span) -> Refusal:
    markup = min(span.touched, key=lambda child: (child.type == TEXT, child.type == ENTITY))
    return Refusal(
        "crosses-markup",
        f"The change to {quote(find)} would cut across {quote(markup.type.lstrip('#'))} markup.",
        node_id=span.holder.id,
        hint="Change the words on each side of the markup with an operation of their own.",
    )
