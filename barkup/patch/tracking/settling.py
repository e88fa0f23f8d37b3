"""Accepts or rejects the suggestions in a document."""

from collections.abc import Sequence
from dataclasses import replace

from barkup.document.document import Document, given_document
from barkup.document.effects import Change, Outcome
from barkup.document.issues import Refusal, Rejection
from barkup.document.nodes import Node
from barkup.document.suggestions import DELETION, INSERTION, Decision, Suggestions, marks_of
from barkup.errors import BarkupError
from barkup.patch.draft import Draft
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.patch.stages import check_format, check_grammar, settled
from barkup.text.wording import quote

_AS_THEY_STAND = Policy(tolerate_existing=True, allow_scripts=True)
"""The policy for accepting and rejecting, which bring in nothing that the file did not have."""


def accept(document: Document, author: str | None = None) -> Result:
    """Accept every suggestion in a document, or those of one author."""
    return _decided(given_document(document), Decision(True, author))


def reject(document: Document, author: str | None = None) -> Result:
    """Reject every suggestion in a document, or those of one author."""
    return _decided(given_document(document), Decision(False, author))


def as_accepted(document: Document) -> Document:
    """Give the document that a model reads and edits. Its nodes have the ids that they had."""
    storage = document.format.suggestions()
    if storage is None or storage.reads_as_accepted or not storage.are_in(document.root):
        return document
    return _outcome(storage, document, Decision(accepts=True)).after


def _decided(document: Document, decision: Decision) -> Result:
    if not (decision.author is None or isinstance(decision.author, str)):
        raise BarkupError(f"An author is a name, not {quote(decision.author)}.")
    if (storage := document.format.suggestions()) is None:
        raise BarkupError(f"The {document.format.name} format has no tracked changes.")
    try:
        outcome = _checked(storage, document, decision)
    except Refusal as refusal:
        return Result((refusal.issue,))
    except Rejection as rejection:
        return Result.rejected(rejection.issues)
    if outcome.effects:
        change = Change("accept" if decision.accepts else "reject", document.root.id)
        return Result(changes=(change,), outcome=outcome._replace(changes=[change]))
    whose = "" if decision.author is None else f" by {quote(decision.author)}"
    return replace(Result.joined(document, ()), notes=(f"There are no suggestions{whose}.",))


def _checked(storage: Suggestions, document: Document, decision: Decision) -> Outcome:
    outcome = _outcome(storage, document, decision)
    try:
        check_format(outcome, _AS_THEY_STAND)
    except Rejection:
        # What has gone may have implied an end tag, which the format must now write.
        outcome = _outcome(storage, document, decision, is_tidied=True)
        check_format(outcome, _AS_THEY_STAND)
    check_grammar(outcome, _AS_THEY_STAND)
    return outcome


def _outcome(
    storage: Suggestions, document: Document, decision: Decision, *, is_tidied: bool = False
) -> Outcome:
    draft = Draft(document)
    if storage.reads_as_accepted:
        storage.settle(draft, decision)
    else:
        children = _Settler(storage, draft, decision).children(document.root, is_going=False)
        store(storage, draft, document.root.with_children(tuple(children)))
    if is_tidied:
        draft.verbatim.clear()
    return settled(draft, None)


def store(storage: Suggestions, draft: Draft, root: Node) -> None:
    """Make a draft into the tree with this root."""
    draft.replace(root)
    if storage.keeps_spelling:
        draft.verbatim |= draft.touched


class _Settler:
    """Works out the tree that is left once some suggestions are accepted or rejected."""

    def __init__(self, storage: Suggestions, draft: Draft, decision: Decision) -> None:
        self._storage, self._draft, self._decision = storage, draft, decision
        self._going = DELETION if decision.accepts else INSERTION
        """The kind of suggestion whose content goes."""
        self._heir: Node | None = None
        """The latest insertion that was met and that stays pending."""

    def children(self, holder: Node, *, is_going: bool) -> Sequence[Node]:
        """Give the children that an element is left with. `is_going` says that it is to go."""
        storage = self._storage
        children = storage.unfolded(holder.children)
        layout = {place for place in storage.layout(children) if not children[place].marks}
        kept: list[Node] = []
        for place, child in enumerate(children):
            if place in layout:
                kept.append(child)
            elif (node := self._settled(child, is_going)) is not None:
                kept.append(node)
            elif child.id and place - 1 in layout:
                kept.pop()  # A block takes its line along.
        if is_going and not any(each.id or each.marks for each in kept):
            return ()
        return storage.folded(kept, self._draft)

    def _settled(self, node: Node, is_going: bool) -> Node | None:
        decision = self._decision
        covered = [mark for mark in node.marks if decision.covers(mark)]
        if covered:
            node = node._replace(marks=tuple(n for n in node.marks if not decision.covers(n)))
        # What someone else has inserted into a rejected block is still their suggestion.
        if pending := next(marks_of(node, INSERTION), None):
            is_going, self._heir = False, pending
        is_going = is_going or any(mark.type == self._going for mark in covered)
        if is_going and (decision.accepts or not node.children):
            return None
        if not node.children or not (is_going or self._storage.are_in(node)):
            return node
        children = tuple(self.children(node, is_going=is_going))
        if not children and (is_going or self._storage.goes_when_empty(node)):
            return None
        if is_going and self._heir:
            node = node._replace(marks=(self._heir._replace(source=None), *node.marks))
        return node.with_children(children)
