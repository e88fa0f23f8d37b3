"""What the operations on text do to a draft."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barkup.core.changes import Change
from barkup.core.draft import Draft
from barkup.core.edits import Fields
from barkup.core.issues import Refusal
from barkup.core.nodes import ENTITY, TEXT, Node, text_of, walk
from barkup.core.payload import checked_type, new_attributes
from barkup.core.textmatch import only_match, shared_ends
from barkup.core.values import check_text
from barkup.core.wording import quote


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


def set_text(draft: Draft, fields: Fields) -> Change:
    node, text = _with_text(draft, fields["id"]), check_text(fields["text"])
    if not draft.format.holds_text(node, draft):
        raise Refusal(
            "no-text",
            f"The {quote(node.type)} node {quote(node.id)} holds no text of its own.",
            node_id=node.id,
            hint="Name the node inside it that holds the words, or use replace-text.",
        )
    words = [child for child in node.children if child.type == TEXT]
    marks = {repr(run.marks) for run in words}
    replaced = [run for element in walk(node) for run in element.children]
    runs = _runs(draft, text, replaced, words[0] if len(marks) == 1 else None)
    # Comments and processing instructions are not the text, so they stay.
    asides = [child for child in node.children if child.text is not None and not text_of(child)]
    if text != text_of(node) or len(words) < len(node.children):
        draft.set_children(node.id, [*(run for run in asides if run.type != TEXT), *runs])
    return Change("set-text", node.id, text_of(node), text)


def replace_text(draft: Draft, fields: Fields) -> Change:
    node, old, new = _with_text(draft, fields["id"]), fields["find"], check_text(fields["with"])
    start = only_match(text_of(node), old, node.id)
    # What the two share at either end is context: it stays as it is, markup and all.
    head, tail = shared_ends(old, new)
    if old == new:
        return Change("replace-text", node.id, text_of(node), text_of(node))
    if head + tail == len(old):
        # Only an addition: it joins the character before it, or else the one after.
        head, tail = (head - 1, tail) if head else (0, tail - 1)
    span = _span(node, start + head, start + len(old) - tail)
    # An entity is never cut, so the context gives back its share of one.
    if span.touched[0].type == ENTITY and span.start <= head:
        head, span = head - span.start, span._replace(start=0)
    rest = len(text_of(span.touched[-1])) - span.end
    if span.touched[-1].type == ENTITY and rest <= tail:
        tail, span = tail - rest, span._replace(end=span.end + rest)
    if span.cuts_markup or any(child.type not in (TEXT, ENTITY) for child in span.touched):
        raise _crossing(old, span)
    like = next((run for run in span.touched if run.type == TEXT), None)
    runs = _runs(draft, new[head : len(new) - tail], span.touched, like)
    return _splice(draft, "replace-text", span, list(runs))


def wrap_text(draft: Draft, fields: Fields) -> Change:
    node, find = _with_text(draft, fields["id"]), fields["find"]
    kind, attributes = checked_type(fields["type"]), new_attributes(fields.get("attributes", {}))
    start = only_match(text_of(node), find, node.id)
    span = _span(node, start, start + len(find))
    first, last, content = span.touched[0], span.touched[-1], list(span.touched)
    if span.cuts_markup:
        raise _crossing(find, span)
    if last.type == TEXT:
        content[-1] = draft.format.slice_run(last, 0, span.end)
    if first.type == TEXT:
        content[0] = draft.format.slice_run(content[0], span.start, len(text_of(content[0])))
    wrapper = draft.format.adopt(Node(draft.mint(kind), kind, attributes=attributes), None)
    change = _splice(draft, "wrap-text", span, draft.format.wrap(content, wrapper))
    return change._replace(before=find, after=wrapper.with_children(tuple(content)))


def _runs(draft: Draft, text: str, replaced: Sequence[Node], like: Node | None) -> Iterator[Node]:
    """A view shows an entity as `&name;`, so new words that repeat one of the old mean it."""
    entities = {run.text: run for run in replaced if run.type == ENTITY}
    for part in re.split(r"(&[^\s&;]+;)", text) if entities else [text]:
        if part:
            yield entities.get(part) or draft.format.new_run(part, like)


def _with_text(draft: Draft, node_id: str) -> Node:
    node = draft.subtree(node_id)
    if not draft.format.native:
        message = "This document has no text, only attributes."
        raise Refusal("no-text", message, node_id=node_id, hint="Use set-attribute.")
    return node


def _span(holder: Node, start: int, end: int) -> Span:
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
        return _span(child, start - offset, end - offset)
    return Span(holder, first, place, start - first_offset, end - offset)


def _splice(draft: Draft, op: str, span: Span, middle: Sequence[Node]) -> Change:
    holder, first, last = span.holder, span.touched[0], span.touched[-1]
    cut, length = draft.format.slice_run, len(text_of(last))
    before = [cut(first, 0, span.start)] if span.start else []
    after = [cut(last, span.end, length)] if span.end < length else []
    children = holder.children
    draft.set_children(
        holder.id, [*children[: span.first], *before, *middle, *after, *children[span.last + 1 :]]
    )
    return Change(op, holder.id, text_of(holder), text_of(draft.subtree(holder.id)))


def _crossing(find: str, span: Span) -> Refusal:
    markup = min(span.touched, key=lambda child: (child.type == TEXT, child.type == ENTITY))
    return Refusal(
        "crosses-markup",
        f"The change to {quote(find)} would cut across {quote(markup.type.lstrip('#'))} markup.",
        node_id=span.holder.id,
        hint="Change the words on each side of the markup with an operation of their own.",
    )
