"""The operations as the first release had them, so that its studies give the same verdicts."""

from barkup.document.effects import Change
from barkup.document.nodes import ENTITY, TEXT, text_of
from barkup.patch.draft import Draft
from barkup.patch.inline.finding import only_match, shared_ends
from barkup.patch.inline.spans import crossing, new_runs, span_of, splice, with_text
from barkup.patch.operations import attributes, structure, text, verbatim
from barkup.patch.operations.base import Fields, Vocabulary, required
from barkup.patch.operations.table import Dialect
from barkup.patch.payload import duplicate
from barkup.text.values import check_text


class SetAttribute(attributes.SetAttribute, without=["at"]):
    pass


class Remove(structure.Remove, without=["through"]):
    summary = "Remove a node and all inside it"


class Move(structure.Move, without=["through"]):
    summary = "Move a node"


class Insert(structure.Insert, without=["content"]):
    summary = "Insert a new node"
    node: Fields = required("node")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"node": words.node}

    def apply(self, draft: Draft) -> Change:
        """It knew of no id that two nodes may share."""
        structure.destination(draft, self.placement)
        if isinstance(given := self.node.get("id"), str) and draft.is_taken(given):
            raise duplicate(given, draft)
        return super().apply(draft)


class ReplaceText(text.OnText):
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


_OPERATIONS = (
    *(SetAttribute, attributes.RemoveAttribute, attributes.SetName, Remove, Insert, Move),
    *(ReplaceText, text.SetText, text.WrapText, attributes.SetType),
    *(attributes.RemoveName, verbatim.Restore, verbatim.Rewrite),
)
FIRST_RELEASE = Dialect({each.name: each for each in _OPERATIONS}, cautious_hints=False)
