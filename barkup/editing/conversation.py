"""The correction loop as a state machine. Whoever drives it does the talking."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from barkup.document.document import Document, given_document
from barkup.document.issues import Issue
from barkup.editing import gate
from barkup.editing.context import Part
from barkup.editing.context.lines import context_for
from barkup.editing.directions import with_directions
from barkup.editing.feedback import feedback_of, feedback_on_quotes
from barkup.editing.history import History
from barkup.editing.messages import Message, Prompt, Reply, ReplySchema
from barkup.editing.prompts import (
    more_prompt,
    offer,
    part_note,
    partial_note,
    request_prompt,
    selection_note,
    system_message,
)
from barkup.editing.reply.words import Command
from barkup.editing.schema import reply_schema
from barkup.editing.selection import Selected
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Check, Result

Status = Literal["open", "applied", "asked", "answered", "gave-up", "sweep", "undo"]
"""How a conversation stands. With "sweep" or "undo", the model has asked its session for that."""

LOOKS = 3
"""How often a model may ask to see more. After that, asking counts as a failed round."""
log = logging.getLogger("barkup.editing")


class Turn(NamedTuple):
    """One reply of the model's, and why it was rejected, if it was."""

    reply: Reply
    issues: tuple[Issue, ...]


class Conversation:
    """The messages about one request, from the first prompt until the edit applies or fails."""

    def __init__(
        self,
        document: Document,
        request: str,
        focus: Iterable[str] | None = None,
        settings: Settings | None = None,
        policy: Policy | None = None,
        instructions: str | None = None,
        *,
        short_ids: ShortIds | bool = True,
        history: History | None = None,
        check: Check | None = None,
        selected: Selected | None = None,
        part: Part | None = None,
        may_answer: bool = False,
        commands: Collection[Command] = (),
    ) -> None:
        """Open a conversation. The model is told only of those `commands` that can apply."""
        self._document, self._policy, self._check = given_document(document), policy, check
        self._settings = settings = (settings or Settings()).for_document(document)
        if not request.strip():
            raise BarkupError("The request is empty.")
        if policy is not None:
            # A policy that names no node should fail now, before a model has been paid.
            Guard(policy, Draft(document))
        self._ids = ShortIds(document) if short_ids is True else short_ids or None
        self._context = context_for(document, settings, self._ids)
        self._selected, self._may_answer = selected, may_answer and not settings.strict
        self._commands = [] if settings.strict else list(commands)
        opening = self._opening(request, list(focus or ()), history or History(), part)
        system = system_message(
            self._context, settings, policy, instructions, may_answer=self._may_answer
        )
        self.messages: list[Message] = [
            {"role": "system", "content": system},
            {"role": "user", "content": opening},
        ]
        """The messages to send next.

        In the end they are the whole transcript, unless the loop has asked afresh.
        """
        self.status: Status = "open"
        self.turns: list[Turn] = []
        self.rounds = self.characters = 0
        self.result = Result()
        self.question: str | None = None
        self.message: str | None = None
        self._abandoned: list[Message] = []
        self._clean = len(self.messages)

    @property
    def transcript(self) -> list[Message]:
        return [*self._abandoned, *self.messages]

    @property
    def coverage(self) -> float:
        return self._context.coverage

    @property
    def read(self) -> set[str]:
        """The ids of the nodes whose words the model has been shown."""
        return self._context.seen.read

    @property
    def schema(self) -> ReplySchema | None:
        """The schema of the next reply. It changes when the model is shown more."""
        if (send_as := self._settings.send_as) is None:
            return None
        context = self._context
        schema = reply_schema(
            self._document, self._settings.operations, context.names, context.is_whole
        )
        return ReplySchema(schema, send_as)

    def prompt(self) -> Prompt:
        """Give the next call, as a copy that a client may change."""
        return Prompt([message.copy() for message in self.messages], self.schema)

    def seed(self, failed_turn: str, issues: Sequence[Issue]) -> None:
        """Add a failed turn as if the model had sent it, and the feedback on it.

        This takes no round.
        """
        if self._ids:
            failed_turn = self._ids.text(failed_turn)
        verdict = self._judged(Reply(failed_turn))
        self.messages.append({"role": "assistant", "content": failed_turn})
        self._try_again(verdict.result.issues or issues, verdict.operations)

    def preview(self, text: str) -> Result:
        """Judge the start of a reply, and leave the conversation as it is."""
        return self._judged(Reply(text)).result

    def receive(self, reply: Reply) -> None:
        if self.status != "open":
            raise BarkupError(f"The conversation has ended, as {self.status}.")
        self.messages.append({"role": "assistant", "content": reply.text})
        self.characters += sum(len(message["content"]) for message in self.messages)
        verdict = self._judged(reply)
        self.result, self.question = verdict.result, verdict.question
        issues, show = verdict.result.issues, verdict.show
        ending = self._ending(verdict)
        issues = () if ending else issues
        looks = bool(show) and len(self.turns) - self.rounds < LOOKS
        self.turns.append(Turn(reply, () if looks else issues))
        if not looks:
            self.rounds += 1
        if show and looks:
            self._say(more_prompt(self._context.more(show), show))
            self._clean = len(self.messages)
        elif ending:
            # Words beside a corrected edit answer the feedback, which the user has never seen.
            is_correction = ending == "applied" and self.rounds > 1
            self.status, self.message = ending, None if is_correction else verdict.message
        elif self.question:
            self.status = "asked"
        elif reply.interruption or self.rounds >= self._settings.rounds:
            self.status = "gave-up"
        else:
            self._try_again([_LOOKED_ENOUGH] if show else issues, verdict.operations)
        # Only reasons: an issue's message may quote the document.
        outcome = "shown more" if looks else ", ".join(each.reason for each in issues) or ending
        log.info("Reply %d, of %d characters: %s", len(self.turns), len(reply.text), outcome)

    def _ending(self, verdict: gate.Verdict) -> Status | None:
        """Give the status with which a reply ends the conversation well, if it does."""
        if verdict.command:
            return verdict.command if verdict.command in self._commands else None
        if verdict.result.ok:
            return "applied"
        is_answer = verdict.message and not verdict.operations
        return "answered" if is_answer and self._may_answer else None

    def _opening(self, request: str, focus: list[str], history: History, part: Part | None) -> str:
        document, settings, context = self._document, self._settings, self._context
        recent = [self._ids.node_id(each) if self._ids else each for each in history.recent()]
        recent += sorted(self._policy.within) if self._policy else ()
        if selected := self._selected:
            # Only a focus is shown whole whatever it costs, but it leaves out all the rest.
            if focus or len(selected.words) > settings.budget // 4:
                focus = [*focus, *selected.surroundings()]
            recent = [*selected.surroundings(), *recent]
        if part is None:
            shown = context.view(history.query(request), focus, recent)
        else:
            shown = context.view_part(part)
        log.info(
            "Showing %d of %d nodes in %d characters",
            len(context.seen.withheld),
            len(document),
            len(shown),
        )
        if context.is_whole or focus or selected:
            self._commands = [each for each in self._commands if each != "sweep"]
        notes = []
        if not context.is_whole:
            notes.append(partial_note(settings) if part is None else part_note(settings))
        notes += [*history.told(), *(offer(each, settings) for each in self._commands)]
        if selected:
            notes.append(selection_note(selected, self._ids, settings))
        if self._ids and settings.edits == "anchored":
            request = self._ids.request(request)
        return request_prompt(shown, request, notes, settings)

    def _judged(self, reply: Reply) -> gate.Verdict:
        settings = self._settings
        verdict = gate.read(
            self._document,
            reply,
            ids=self._ids,
            strict=settings.strict,
            told=settings.operations,
            selected=self._selected,
        )
        if verdict.result.issues:
            return verdict
        result = gate.judge_operations(
            self._document,
            list(map(self._context.placed, verdict.operations)),
            policy=self._policy,
            seen=self._context.seen,
            check=self._check,
            selected=self._selected,
        )
        # Where a schema asked for the wrapping, notes on unwrapping it would say nothing.
        unwrapped = verdict.result.notes if settings.send_as is None else ()
        return replace(verdict, result=replace(result, notes=(*unwrapped, *result.notes)))

    def _try_again(self, issues: Sequence[Issue], operations: Sequence[Operation]) -> None:
        # Text that was never shown stays so, however often the model is asked.
        if self._settings.afresh and not any(each.reason == "unseen-text" for each in issues):
            self._abandoned += self.messages
            del self.messages[self._clean :]
            return
        if self._ids:
            issues = list(map(self._ids.issue, with_directions(issues, operations, self._context)))
        style, is_quoted = self._settings.feedback, self._settings.edits == "quoted"
        self._say(feedback_on_quotes(style, issues) if is_quoted else feedback_of(style)(issues))

    def _say(self, content: str) -> None:
        self.messages.append({"role": "user", "content": content})


_LOOKED_ENOUGH = Issue("invalid-patch", "no-patch", "No more of the document can be shown.")
