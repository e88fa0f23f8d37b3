"""Operations on words."""

from barkup.model.changes import Change
from barkup.model.format import Format
from barkup.model.issues import Refusal
from barkup.model.nodes import ENTITY, TEXT, Node, elements, text_of, walk
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Fields, Operation, Vocabulary, optional, required
from barkup.patch.payload import checked_type, new_attributes
from barkup.patch.spans import crossing, new_runs, span_of, splice, with_text
from barkup.patch.textmatch import only_match, shared_ends
from barkup.text.values import check_text
from barkup.text.wording import listing, quote


class OnText(Operation):
    id: str = required("id")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_text


class ReplaceText(OnText):
    name, summary = "replace-text", "Replace words that occur exactly once in a node"
    find: str = required("string")
    words: str = required("string", "with")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "find": "old words", "with": "new words"}

    def apply(self, draft: Draft) -> Change:
        node, old, new = with_text(draft, self.id), self.find, check_text(self.words)
        start = only_match(text_of(node), old, node.id)
        # What the two share at either end is context: it stays as it is, markup and all.
        head, tail = shared_ends(old, new)
        if old == new:
            return self.change(node.id, text_of(node), text_of(node))
        if head + tail == len(old):
            # Only an addition: it joins the character before it, or else the one after.
            head, tail = (head - 1, tail) if head else (0, tail - 1)
        span = span_of(node, start + head, start + len(old) - tail)
        # An entity is never cut, so the context gives back its share of one.
        if span.touched[0].type == ENTITY and span.start <= head:
            head, span = head - span.start, span._replace(start=0)
        rest = len(text_of(span.touched[-1])) - span.end
        if span.touched[-1].type == ENTITY and rest <= tail:
            tail, span = tail - rest, span._replace(end=span.end + rest)
        if span.cuts_markup or any(child.type not in (TEXT, ENTITY) for child in span.touched):
            raise crossing(old, span)
        like = next((run for run in span.touched if run.type == TEXT), None)
        runs = new_runs(draft, new[head : len(new) - tail], span.touched, like)
        return splice(draft, self.name, span, list(runs))


class SetText(OnText):
    name, destructive = "set-text", True
    summary = "Replace all of a node's text, and its inline markup, with plain text"
    text: str = required("string")

    def apply(self, draft: Draft) -> Change:
        node, text = with_text(draft, self.id), check_text(self.text)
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
        runs = new_runs(draft, text, replaced, words[0] if len(marks) == 1 else None)
        if text != text_of(node) or len(words) < len(node.children) or len(marks) > 1:
            draft.set_children(node.id, _among_comments(node, list(runs)))
        styles = [{mark.type for mark in run.marks} for run in words]
        lost = {child.type for child in elements(node)}
        if lost := lost.union(*styles if len(marks) > 1 else ()):
            message = f"The new text has no {listing(map(quote, sorted(lost)))}, as the old had."
            draft.warn("dropped-markup", message, node.id, "replace-text keeps markup.")
        return self.change(node.id, text_of(node), text)


class WrapText(OnText):
    name, summary = "wrap-text", "Put bold, a link or other inline markup around words"
    find: str = required("string")
    type: str = required("string")
    attributes: Fields | None = optional("attributes")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "find": "old words", "type": words.inline}

    def apply(self, draft: Draft) -> Change:
        node, find = with_text(draft, self.id), self.find
        kind, attributes = checked_type(self.type), new_attributes(self.attributes or {})
        start = only_match(text_of(node), find, node.id)
        span = span_of(node, start, start + len(find))
        first, last, content = span.touched[0], span.touched[-1], list(span.touched)
        if span.cuts_markup:
            raise crossing(find, span)
        if last.type == TEXT:
            content[-1] = draft.format.slice_run(last, 0, span.end)
        if first.type == TEXT:
            content[0] = draft.format.slice_run(content[0], span.start, len(text_of(content[0])))
        wrapper = draft.format.adopt(Node(draft.mint(kind), kind, attributes=attributes), None)
        change = splice(draft, self.name, span, draft.format.wrap(content, wrapper))
        return change._replace(before=find, after=wrapper.with_children(tuple(content)))


def _among_comments(node: Node, runs: list[Node]) -> list[Node]:
    """Comments are not the text, so they stay, and the new words stand where the old began."""
    children = node.children
    first = next((at for at, each in enumerate(children) if text_of(each).strip()), len(children))
    before, after = (
        [run for run in side if not run.id and run.type not in (TEXT, ENTITY)]
        for side in (children[:first], children[first:])
    )
    return [*before, *runs, *after]
