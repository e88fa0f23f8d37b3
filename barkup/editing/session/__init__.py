"""A conversation about one document, over many requests.

A request gets a fresh view, with the earlier requests and an echo of the last edit. It gives a
`proposal`, whose groups `merging` brings into the document as it is by then. The session keeps the
document's `versions` in its `state`, all of which can be `stored` as JSON. An agent that calls
tools makes its own requests, so the MCP server uses the `state` alone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypedDict, Unpack

from barkup.document.arguments import Nodes, node_ids, require
from barkup.document.document import Document, given_document
from barkup.document.format import Format
from barkup.document.issues import DocumentError
from barkup.editing import history
from barkup.editing.context import Part
from barkup.editing.conversation import Conversation, log
from barkup.editing.fanout import fan_out
from barkup.editing.loop import (
    AsyncCaller,
    Caller,
    Edit,
    Steps,
    Usage,
    adrive,
    drive,
    ended,
    finishing,
)
from barkup.editing.prompts import only_for
from barkup.editing.reply.words import Command
from barkup.editing.selection import Selected, Selection
from barkup.editing.session.merging import Merger, Suggestion, restoring
from barkup.editing.session.proposal import FreshProposal, Proposal
from barkup.editing.session.state import Acceptance, State, named, resolved
from barkup.editing.session.stored import read_state, written_state
from barkup.editing.session.versions import Version
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.editing.streaming import OnPreview, Previews, Signal
from barkup.editing.sweep import is_affordable, sweep
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy, Validator
from barkup.patch.result import Check, Result
from barkup.text.wording import quote, suggest

_MODEL = "A model is a callable, such as barkup.models.connect gives"


class Options(TypedDict, total=False):
    """What a live editor may add to a request."""

    selection: Selection | None
    sweep: bool
    """Whether to go through the whole document, in parts of the budget's size."""
    on_preview: OnPreview | None
    """Called with the result so far, as the edits of a streamed reply arrive."""
    cancel: Signal | None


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
        self._model, self._state = model, State(version)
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

    def edit(
        self,
        request: str,
        *,
        focus: Nodes | None = None,
        each: Nodes | None = None,
        **options: Unpack[Options],
    ) -> Edit:
        """Ask the model for a patch, and tell it what was wrong until one applies.

        With `each` or `sweep`, the request takes several edits, and all are kept or none.
        """
        return self.accept(self.propose(request, focus=focus, each=each, **options))

    async def aedit(
        self,
        request: str,
        *,
        focus: Nodes | None = None,
        each: Nodes | None = None,
        **options: Unpack[Options],
    ) -> Edit:
        return self.accept(await self.apropose(request, focus=focus, each=each, **options))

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
        self,
        request: str,
        *,
        focus: Nodes | None = None,
        each: Nodes | None = None,
        **options: Unpack[Options],
    ) -> Proposal:
        """Ask the model for an edit, and leave the session as it is until you `accept` it."""
        return drive(
            self._steps(request, focus, each, options), self._caller, options.get("cancel")
        )

    async def apropose(
        self,
        request: str,
        *,
        focus: Nodes | None = None,
        each: Nodes | None = None,
        **options: Unpack[Options],
    ) -> Proposal:
        return await adrive(
            self._steps(request, focus, each, options), self._caller, options.get("cancel")
        )

    def review(self, proposal: Proposal, numbers: Iterable[int] | None = None) -> list[Suggestion]:
        """Say what each group would do to the present document, and change nothing."""
        merger = self._merger(proposal)
        return [merger.suggestion(number) for number in merger.chosen(numbers)]

    def accept(self, proposal: Proposal, numbers: Iterable[int] | None = None) -> Edit:
        """Apply groups of a proposal to the present document, as the session's next edit.

        With `numbers`, each of those groups is merged or found stale by itself. Without them, the
        whole proposal is taken or nothing is. A group that is already in the document is skipped.
        """
        state = self._state
        if (
            isinstance(proposal, FreshProposal)
            and proposal.seen is state.current
            and numbers is None
        ):
            edit, groups = proposal.edit, None
        else:
            edit, groups = self._merged(proposal, numbers)
        if edit.ok and groups != []:
            if state.undo and proposal.undoes == state.last_proposal:
                state.record_undo(edit.result)
            else:
                state.record(proposal.request, edit.result, Acceptance(proposal.id, groups))
        elif not edit.ok and numbers is None:
            said = edit.question or edit.message or ""
            nodes = tuple(proposal.nodes) if isinstance(proposal, FreshProposal) else ()
            exchange = history.PastRequest(proposal.request, edit.status, said, "", nodes)
            state.history, state.patch = state.history.adding(exchange), None
        usage = edit.usage
        log.info(
            "Edit %s, after %d calls and %d characters", edit.status, usage.calls, usage.characters
        )
        return edit

    def _merged(self, proposal: Proposal, numbers: Iterable[int] | None) -> tuple[Edit, list[int]]:
        """Merge groups into the present document, and say which of them the edit applies."""
        merger = self._merger(proposal)
        chosen = merger.chosen(numbers)
        edit = replace(_outcome_of(proposal, self.document), document=self.document)
        if not edit.ok:
            return edit, []
        result, merged, stale = merger.merged(chosen, all_or_none=numbers is None)
        if not result.ok:
            return replace(edit, status="gave-up", result=result, stale=stale), []
        return replace(edit, document=result.document, result=result, stale=stale), merged

    def _merger(self, proposal: Proposal) -> Merger:
        require(proposal, Proposal, "A proposal comes from propose or Proposal.from_dict")
        earlier = [n.groups for n in self._state.acceptances if n.proposal == proposal.id]
        everything = range(len(proposal.groups))
        recorded = {n for groups in earlier for n in (everything if groups is None else groups)}
        return Merger(proposal, self.document, self.policy, recorded & set(everything))

    @property
    def _caller(self) -> Caller | AsyncCaller:
        if self._model is None:
            raise BarkupError(f"{_MODEL}, and this session has none.")
        return self._model

    def _steps(
        self, request: str, focus: Nodes | None, each: Nodes | None, options: Options
    ) -> Steps[Proposal]:
        require(request, str, "A request is text")
        _check(focus, each, options)
        # An app may go on to update the session while the model writes.
        state, policy = replace(self._state), self.policy
        version, document, ids = state.current, state.document, state.current.ids
        selection = options.get("selection")
        shown = [ids.node_id(one) for one in ([] if focus is None else node_ids(focus, "focus"))]
        previews = Previews(on_preview) if (on_preview := options.get("on_preview")) else None
        settings = state.settings
        if settings.structured is True and not getattr(self._model, "takes_schema", False):
            settings = replace(settings, structured=False)
        terms = partial(
            Conversation,
            settings=settings,
            instructions=state.instructions,
            history=state.history,
        )

        def open_node(ids: ShortIds, target: str, policy: Policy, check: Check) -> Conversation:
            only = f"{request}\n{only_for(target, ids, settings)}"
            seen = [target, *(one for one in shown if one in ids.document or one not in document)]
            return terms(ids.document, only, seen, policy=policy, short_ids=ids, check=check)

        def open_part(ids: ShortIds, part: Part, policy: Policy) -> Conversation:
            document = ids.document
            return terms(
                document, request, policy=policy, short_ids=ids, part=part, may_answer=True
            )

        def proposal(edit: Edit, nodes: Sequence[str], undoes: str | None = None) -> Proposal:
            # Only a request that is left open needs its nodes again, for the follow-up.
            names = [] if edit.ok else list(map(ids.name, nodes))
            return FreshProposal(request, edit, version, names, undoes)

        if each is not None:
            targets = [document.node(ids.node_id(one)).id for one in node_ids(each, "each")]
            edit = yield from fan_out(ids, targets, open_node, policy, state.settings, previews)
            return proposal(edit, [*targets, *shown])
        if options.get("sweep"):
            return proposal((yield from sweep(ids, open_part, policy, settings, [], previews)), [])
        selected = None if selection is None else Selected(document, selection)
        commands: list[Command] = ["sweep"] if is_affordable(document, settings.budget) else []
        if state.undo and not selected:
            commands.append("undo")
        conversation = terms(
            document,
            request,
            shown,
            policy=policy,
            short_ids=ids,
            selected=selected,
            may_answer=True,
            commands=commands,
        )
        yield from finishing([conversation], previews)
        if conversation.status == "sweep":
            edit = yield from sweep(ids, open_part, policy, settings, [conversation], previews)
        elif conversation.status == "undo":
            edit = ended(document, _undoing(state, policy), [conversation])
            return proposal(edit, [], state.last_proposal if edit.ok else None)
        else:
            edit = ended(document, conversation.result, [conversation])
        return proposal(edit, [*shown, *(selected.blocks if selected else ())])


def _check(focus: Nodes | None, each: Nodes | None, options: Options) -> None:
    for name in options.keys() - Options.__annotations__:
        advice = suggest(name, Options.__annotations__)
        raise BarkupError(f"A request has no option {quote(name)}. {advice}")
    require(options.get("on_preview"), (Callable, type(None)), "`on_preview` is a function")
    if (cancel := options.get("cancel")) is not None:
        require(getattr(cancel, "is_set", cancel), Callable, "`cancel` is a threading.Event")
    narrowings = {"selection": options.get("selection"), "each": each, "focus": focus}
    given = [name for name, value in narrowings.items() if value is not None]
    if options.get("sweep") and given:
        raise BarkupError(f"A sweep is of the whole document, so it takes no `{given[0]}`.")
    if "selection" in given and "each" in given:
        raise BarkupError("Give `selection` or `each`, not both.")


def _undoing(state: State, policy: Policy) -> Result:
    """Give the edit that takes back the last request's, or the reasons why that is too late."""
    try:
        return restoring(state.document, state.document, state.before_last_request(), policy)
    except DocumentError as clash:
        return Result.rejected(clash.issues)


def _outcome_of(proposal: Proposal, document: Document) -> Edit:
    """Give what is known of how a request ended. A stored proposal has lost the conversation."""
    if isinstance(proposal, FreshProposal):
        return proposal.edit
    blank = Edit(proposal.status, document, Result(), proposal.question, (), (), Usage(0, 0, 0, 0))
    return replace(blank, message=proposal.message, coverage=proposal.coverage)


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
    **options: Unpack[Options],
) -> Edit:
    """Ask a model for one edit, in a session of its own."""
    session = Session(document, model, policy, settings, instructions)
    return session.edit(request, focus=focus, each=each, **options)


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
    **options: Unpack[Options],
) -> Edit:
    """Do what `edit` does, with an async callable or a model from `barkup.models`."""
    session = Session(document, model, policy, settings, instructions)
    return await session.aedit(request, focus=focus, each=each, **options)
