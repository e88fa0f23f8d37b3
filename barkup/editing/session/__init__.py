"""A conversation about one document, over many requests.

Each request gets a fresh view, with the earlier requests and an echo of the last edit. The session
keeps the document's `versions` for undo, and all of its state can be `stored` as JSON.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

from barkup.editing import history
from barkup.editing.conversation import Check, Conversation, log
from barkup.editing.fanout import fan_out
from barkup.editing.loop import AsyncCaller, Caller, Edit, Steps, adrive, drive, ended, finishing
from barkup.editing.session.stored import State, read_state
from barkup.editing.session.versions import Version
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.model.arguments import Nodes, node_ids, require
from barkup.model.document import Document, given_document
from barkup.model.format import Format
from barkup.model.handles import HANDLE
from barkup.model.issues import DocumentError
from barkup.patch.applier import apply_patch
from barkup.patch.diff import diff
from barkup.patch.draft import Draft
from barkup.patch.policy import Guard, Policy, Validator
from barkup.text.wording import quote

UNDO_DEPTH = 20
_MODEL = "A model is a callable, such as barkup.models.connect gives"
_RESTORING = Policy(allow_scripts=True, tolerate_existing=True)


class Proposal(NamedTuple):
    """An edit that the session has not taken yet."""

    request: str
    nodes: Sequence[str]
    seen: Version
    edit: Edit
    ids: ShortIds


class Session:
    def __init__(
        self,
        document: Document,
        model: Caller | AsyncCaller,
        policy: Policy | None = None,
        settings: Settings | None = None,
        instructions: str | None = None,
    ) -> None:
        version = Version(ShortIds(given_document(document)))
        require(getattr(model, "acall", model), Callable, _MODEL)
        self._model, self._state = model, State(version, Policy(), Settings(), None)
        self.configure(policy, settings, instructions)

    @property
    def document(self) -> Document:
        return self._state.current.ids.document

    @property
    def policy(self) -> Policy:
        """With the ids of the present document."""
        return _resolved(self._state.policy, self._state.current.ids)

    @property
    def can_undo(self) -> bool:
        return bool(self._state.undo)

    def configure(
        self,
        policy: Policy | None = None,
        settings: Settings | None = None,
        instructions: str | None = None,
    ) -> None:
        """Replace what is given, for the edits to come."""
        require(policy, Policy | None, "`policy` is a Policy")
        require(settings, Settings | None, "`settings` is a Settings")
        require(instructions, str | None, "`instructions` is text")
        state = self._state
        state.policy = _named(policy, state.current.ids) if policy else state.policy
        state.settings = settings or state.settings
        state.instructions = state.instructions if instructions is None else instructions

    def edit(self, request: str, *, focus: Nodes | None = None, each: Nodes | None = None) -> Edit:
        """Ask the model for a patch, and tell it what was wrong until one applies.

        With `each`, the request is one edit for each of those nodes, and all are kept or none.
        """
        return self.accept(self.propose(request, focus=focus, each=each))

    async def aedit(
        self, request: str, *, focus: Nodes | None = None, each: Nodes | None = None
    ) -> Edit:
        return self.accept(await adrive(self._steps(request, focus, each), self._model))

    def undo(self) -> Document:
        """Take back the last edit, keeping what others saved since. A clash is a DocumentError."""
        state = self._state
        if not state.undo:
            raise BarkupError("There is no edit to undo.")
        (before, after), ids = state.undo[-1], state.current.ids
        if after is state.current or after.data == state.current.data:
            before.state = ids.follow(before.ids.document, before.ids)
            state.current = before
        else:
            edited = after.ids.document
            result = self.document.apply(
                diff(edited, before.ids.document), base=edited, policy=_RESTORING
            )
            if not result.ok:
                raise DocumentError(*result.issues)
            state.current = Version(ids.after(result).follow(result.document, before.ids))
        state.undo.pop()
        state.history = state.history.undoing()
        return self.document

    def update(self, newer: Document, policy: Policy | None = None) -> None:
        """Go on from a version that someone else saved. A new `policy` names its nodes."""
        require(policy, Policy | None, "`policy` is a Policy")
        state, old = self._state, self._state.current.ids
        if given_document(newer).format.name != self.document.format.name:
            raise BarkupError(
                f"The session edits {self.document.format.name}, and this is {newer.format.name}."
            )
        ids = old.follow(newer)
        for name in () if policy else sorted(state.policy.locked):
            # A node with no stored id may have been changed past knowing, rather than removed.
            if ids.is_gone(name) and HANDLE.fullmatch(old.node_id(name)):
                place = old.document.path(old.node_id(name))
                raise BarkupError(
                    f"The locked node at {place} is changed or gone. Give the policy again."
                )
        state.policy = _named(policy, ids) if policy else state.policy
        state.current = Version(ids)

    def to_dict(self) -> dict[str, Any]:
        """JSON data with all that `from_dict` needs, the document included."""
        return self._state.to_dict()

    @classmethod
    def from_dict(
        cls,
        data: object,
        model: Caller | AsyncCaller,
        *,
        validators: Sequence[Validator] = (),
        settings: Settings | None = None,
        grammar: Grammar | None = None,
        format: Format | None = None,
    ) -> Self:
        """The other arguments are for what JSON cannot hold: functions, an XML schema, a class."""
        state = read_state(data, validators, settings, grammar, format)
        session = cls(state.current.ids.document, model, settings=state.settings)
        session._state = state
        return session

    def propose(
        self, request: str, *, focus: Nodes | None = None, each: Nodes | None = None
    ) -> Proposal:
        """The first half of `edit`, which leaves the session as it is."""
        return drive(self._steps(request, focus, each), self._model)

    def _steps(self, request: str, focus: Nodes | None, each: Nodes | None) -> Steps[Proposal]:
        require(request, str, "A request is text")
        state, policy = self._state, self.policy
        version, document, ids = state.current, self.document, state.current.ids
        shown = [ids.node_id(one) for one in ([] if focus is None else node_ids(focus, "focus"))]
        terms = partial(
            Conversation,
            settings=state.settings,
            instructions=state.instructions,
            history=state.history,
        )

        def open_for(ids: ShortIds, target: str, policy: Policy, check: Check) -> Conversation:
            only = f"{request}\nDo this for the node with id {quote(target)} only."
            seen = [target, *(one for one in shown if one in ids.document or one not in document)]
            return terms(ids.document, only, seen, policy=policy, short_ids=ids, check=check)

        if each is None:
            conversation = terms(document, request, shown, policy=policy, short_ids=ids)
            yield from finishing([conversation])
            result = conversation.result
            edit = ended(document, result, [conversation])
            return Proposal(request, shown, version, edit, ids.after(result) if result.ok else ids)
        targets = [document.node(ids.node_id(one)).id for one in node_ids(each, "each")]
        edit, ids = yield from fan_out(ids, targets, open_for, policy, state.settings)
        return Proposal(request, [*targets, *shown], version, edit, ids)

    def accept(self, proposal: Proposal) -> Edit:
        """The second half. The edit is checked against any update that came in between."""
        state, edit, ids = self._state, proposal.edit, proposal.ids
        if proposal.seen is not state.current:
            edit, ids = self._carried_over(proposal)
        if (outcome := edit.result.outcome) is None:
            nodes = tuple(map(proposal.seen.ids.name, proposal.nodes))
            exchange = history.Exchange(
                proposal.request, edit.status, edit.question or "", "", nodes
            )
        else:
            exchange = history.applied(proposal.request, outcome, ids)
            if exchange.nodes:
                state.undo = [*state.undo[1 - UNDO_DEPTH :], (state.current, Version(ids))]
                state.current = state.undo[-1][1]
        state.history = state.history.adding(exchange)
        log.info("Edit %s, after %d calls and %d characters", edit.status, *edit.usage[:2])
        return edit

    def _carried_over(self, proposal: Proposal) -> tuple[Edit, ShortIds]:
        """The document changed while the model was thinking, and that change must not be lost."""
        edit, ids = proposal.edit, self._state.current.ids
        if not edit.ok:
            return replace(edit, document=ids.document), ids
        base, dialect = proposal.seen.ids.document, self._state.settings.dialect
        result = apply_patch(ids.document, edit.result.patch, self.policy, base, dialect)
        if not result.ok:
            return replace(edit, status="gave-up", document=ids.document, result=result), ids
        return replace(edit, document=result.document, result=result), ids.after(result)


def _named(policy: Policy, ids: ShortIds) -> Policy:
    Guard(policy, Draft(ids.document))
    within, locked = (
        [ids.name(each) for each in sorted(nodes)] for nodes in (policy.within, policy.locked)
    )
    return replace(policy, within=within, locked=locked)


def _resolved(policy: Policy, ids: ShortIds) -> Policy:
    within, locked = (
        [
            ids.node_id(each)
            for each in names
            if not ids.is_gone(each) and ids.node_id(each) in ids.document
        ]
        for names in (policy.within, policy.locked)
    )
    if policy.within and not within:
        raise BarkupError("Every subtree that the policy allows is gone from the document.")
    return replace(policy, within=within, locked=locked)


def edit(
    document: Document,
    request: str,
    model: Caller,
    *,
    focus: Nodes | None = None,
    each: Nodes | None = None,
    policy: Policy | None = None,
    settings: Settings | None = None,
    instructions: str | None = None,
) -> Edit:
    """A session of one request."""
    session = Session(document, model, policy, settings, instructions)
    return session.edit(request, focus=focus, each=each)


async def aedit(
    document: Document,
    request: str,
    model: AsyncCaller | Caller,
    *,
    focus: Nodes | None = None,
    each: Nodes | None = None,
    policy: Policy | None = None,
    settings: Settings | None = None,
    instructions: str | None = None,
) -> Edit:
    """`edit`, for an async callable or a model from `barkup.models`."""
    session = Session(document, model, policy, settings, instructions)
    return await session.aedit(request, focus=focus, each=each)
