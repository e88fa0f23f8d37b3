"""A conversation about one document, over many requests.

Each request gets a fresh view, with the earlier requests and an echo of the last edit. The session
keeps the document's `versions` in its `state`, all of which can be `stored` as JSON.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

from barkup.document.arguments import Nodes, node_ids, require
from barkup.document.document import Document, given_document
from barkup.document.format import Format
from barkup.editing import history
from barkup.editing.conversation import Conversation, log
from barkup.editing.fanout import fan_out
from barkup.editing.gate import judge_operations
from barkup.editing.loop import AsyncCaller, Caller, Edit, Steps, adrive, drive, ended, finishing
from barkup.editing.prompts import only_for
from barkup.editing.session.state import State, named, resolved
from barkup.editing.session.stored import read_state, written_state
from barkup.editing.session.versions import Version
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy, Validator
from barkup.patch.result import Check, Result

_MODEL = "A model is a callable, such as barkup.models.connect gives"


class Proposal(NamedTuple):
    """An edit that the session has not taken yet."""

    request: str
    nodes: Sequence[str]
    """The nodes that the app chose to show."""
    seen: Version
    """The version that the edit applies to."""
    edit: Edit
    ids: ShortIds
    """The short ids in the edited document."""


class Session:
    """A document with its edits so far. It needs a model only to answer requests."""

    def __init__(
        self,
        document: Document,
        model: Caller | AsyncCaller | None = None,
        policy: Policy | None = None,
        settings: Settings | None = None,
        instructions: str | None = None,
    ) -> None:
        version = Version(ShortIds(given_document(document)))
        if model is not None:
            require(getattr(model, "acall", model), Callable, _MODEL)
        self._model, self._state = model, State(version, Policy(), Settings(), None)
        self.configure(policy, settings, instructions)

    @property
    def document(self) -> Document:
        return self._state.current.ids.document

    @property
    def policy(self) -> Policy:
        """The policy, in the ids of the present document."""
        return resolved(self._state.policy, self._state.current.ids)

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
        state.policy = named(policy, state.current.ids) if policy else state.policy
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
        return self.accept(await adrive(self._steps(request, focus, each), self._caller))

    def keep(self, numbers: Iterable[int]) -> Result:
        """Drop all but these of the last edit's `result.groups`. A rejection changes nothing."""
        return self._state.keep(numbers)

    def undo(self) -> Document:
        """Take back the last edit, keeping what others saved since. A clash is a DocumentError."""
        self._state.undo_last()
        return self.document

    def update(self, newer: Document, policy: Policy | None = None) -> None:
        """Go on from a version that someone else saved. A new `policy` names its nodes."""
        require(policy, Policy | None, "`policy` is a Policy")
        self._state.update(given_document(newer), policy)

    def to_dict(self) -> dict[str, Any]:
        """Give JSON data with all that `from_dict` needs, the document included."""
        return written_state(self._state)

    @classmethod
    def from_dict(
        cls,
        data: object,
        model: Caller | AsyncCaller | None = None,
        *,
        validators: Sequence[Validator] = (),
        settings: Settings | None = None,
        grammar: Grammar | None = None,
        format: Format | None = None,
    ) -> Self:
        """Restore a session. The keywords give again what JSON cannot hold, such as functions."""
        state = read_state(data, validators, settings, grammar, format)
        session = cls(state.current.ids.document, model, settings=state.settings)
        session._state = state
        return session

    def propose(
        self, request: str, *, focus: Nodes | None = None, each: Nodes | None = None
    ) -> Proposal:
        """Ask the model for an edit, and leave the session as it is until you `accept` it."""
        return drive(self._steps(request, focus, each), self._caller)

    @property
    def _caller(self) -> Caller | AsyncCaller:
        if self._model is None:
            raise BarkupError(f"{_MODEL}, and this session has none.")
        return self._model

    def _steps(self, request: str, focus: Nodes | None, each: Nodes | None) -> Steps[Proposal]:
        require(request, str, "A request is text")
        state, policy = self._state, self.policy
        version, document, ids = state.current, self.document, state.current.ids
        shown = [ids.node_id(one) for one in ([] if focus is None else node_ids(focus, "focus"))]
        settings = state.settings
        if settings.structured is True and not getattr(self._model, "takes_schema", False):
            settings = replace(settings, structured=False)
        terms = partial(
            Conversation,
            settings=settings,
            instructions=state.instructions,
            history=state.history,
        )

        def open_for(ids: ShortIds, target: str, policy: Policy, check: Check) -> Conversation:
            only = f"{request}\n{only_for(target, ids, settings)}"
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
        """Take a proposal as the session's next edit, checked against any update since."""
        state, proposal = self._state, self.merged(proposal)
        edit = proposal.edit
        if edit.ok:
            state.record(proposal.request, edit.result, proposal.ids)
        else:
            nodes = tuple(map(proposal.seen.ids.name, proposal.nodes))
            exchange = history.PastRequest(
                proposal.request, edit.status, edit.question or "", "", nodes
            )
            state.history, state.patch = state.history.adding(exchange), None
        usage = edit.usage
        log.info(
            "Edit %s, after %d calls and %d characters", edit.status, usage.calls, usage.characters
        )
        return edit

    def merged(self, proposal: Proposal) -> Proposal:
        """Carry a proposal over to the present document, which may have changed since."""
        current, edit = self._state.current, proposal.edit
        if proposal.seen is current:
            return proposal
        if not edit.ok:
            return proposal._replace(edit=replace(edit, document=self.document))
        base = proposal.seen.ids.document
        result = judge_operations(
            self.document, edit.result.operations, policy=self.policy, base=base
        )
        if not result.ok:
            edit = replace(edit, status="gave-up", document=self.document, result=result)
            return proposal._replace(edit=edit)
        edit = replace(edit, document=result.document, result=result)
        return proposal._replace(seen=current, edit=edit, ids=current.ids.after(result))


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
    """Ask a model for one edit, in a session of its own."""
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
    """Do what `edit` does, with an async callable or a model from `barkup.models`."""
    session = Session(document, model, policy, settings, instructions)
    return await session.aedit(request, focus=focus, each=each)
