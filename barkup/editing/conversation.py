"""The correction loop as a state machine. Whoever drives it does the talking."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from barkup.document.document import Document, given_document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue, capped, op_path
from barkup.editing.context import Context
from barkup.editing.context.unseen import unseen_text
from barkup.editing.feedback import feedback_of
from barkup.editing.history import History
from barkup.editing.messages import Message, Prompt, Reply, ReplySchema
from barkup.editing.prompts import (
    first_release,
    more_prompt,
    partial_note,
    request_prompt,
    system_message,
)
from barkup.editing.quoting import idle_quotes, with_directions
from barkup.editing.reply import apply_in, read_in
from barkup.editing.schema import reply_schema
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.editing.views import view
from barkup.errors import BarkupError
from barkup.patch.draft import Draft
from barkup.patch.operations.parser import unknown_operation
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Result

__all__ = ["Conversation", "Settings", "Turn"]

Status = Literal["open", "applied", "asked", "gave-up"]
Check = Callable[[Outcome], Iterable[Issue]]

LOOKS = 3
"""How often a model may ask to see more. After that, asking counts as a failed round."""
log = logging.getLogger("barkup.editing")


class Turn(NamedTuple):
    reply: Reply
    issues: tuple[Issue, ...]


class Conversation:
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
    ) -> None:
        self._document, self._policy, self._check = given_document(document), policy, check
        self._settings = settings = settings or Settings()
        if not request.strip():
            raise BarkupError("The request is empty.")
        if policy is not None:
            # A policy that names no node should fail now, before a model has been paid.
            Guard(policy, Draft(document))
        ids = ShortIds(document) if short_ids is True else short_ids or None
        self._ids = None if settings.is_first_release else ids
        self._context = Context(document, self._ids, settings.budget, settings.view, settings.mode)
        opening = self._opening(request, list(focus or ()), history or History())
        system = system_message(document, settings, policy, instructions, self._ids)
        self.messages: list[Message] = [
            {"role": "system", "content": system},
            {"role": "user", "content": opening},
        ]
        """What to send next. Unless it asked afresh, in the end this is the whole transcript."""
        self.status: Status = "open"
        self.turns: list[Turn] = []
        self.rounds = self.characters = 0
        self.result = Result()
        self.question: str | None = None
        self._abandoned: list[Message] = []
        self._clean = len(self.messages)

    @property
    def transcript(self) -> list[Message]:
        return [*self._abandoned, *self.messages]

    @property
    def schema(self) -> ReplySchema | None:
        """That of the next reply. It changes when the model is shown more."""
        if (send_as := self._settings.send_as) is None:
            return None
        context = self._context
        schema = reply_schema(
            self._document, self._settings.dialect, context.names, context.is_whole
        )
        return ReplySchema(schema, send_as)

    def prompt(self) -> Prompt:
        """The next call, as a copy that a client may change."""
        return Prompt([message.copy() for message in self.messages], self.schema)

    def seed(self, failed_turn: str, issues: Sequence[Issue]) -> None:
        """Put a failure in the model's mouth, and answer it. This takes no round."""
        if self._ids:
            failed_turn = self._ids.text(failed_turn)
        if not self._settings.is_first_release:
            issues = self._applied(Reply(failed_turn)).issues or issues
        self.messages.append({"role": "assistant", "content": failed_turn})
        self._try_again(issues)

    def receive(self, reply: Reply) -> None:
        if self.status != "open":
            raise BarkupError(f"The conversation has ended, as {self.status}.")
        self.messages.append({"role": "assistant", "content": reply.text})
        self.characters += sum(len(message["content"]) for message in self.messages)
        self.result = self._applied(reply)
        issues, show = self.result.issues, None
        if issues and issues[0].reason == "need-info":
            reading = read_in(self._settings.dialect, self._document, reply)
            self.question, show = reading.question, reading.show
        looks = bool(show) and len(self.turns) - self.rounds < LOOKS
        self.turns.append(Turn(reply, () if looks else issues))
        self.rounds += not looks
        if show and looks:
            self._say(more_prompt(self._context.more(show), show))
            self._clean = len(self.messages)
        elif self.result.ok:
            self.status = "applied"
        elif self.question:
            self.status = "asked"
        elif reply.interruption or self.rounds >= self._settings.rounds:
            self.status = "gave-up"
        else:
            self._try_again([_LOOKED_ENOUGH] if show else issues)
        # Only reasons: an issue's message may quote the document.
        outcome = "shown more" if looks else ", ".join(each.reason for each in issues) or "applied"
        log.info("Reply %d, of %d characters: %s", len(self.turns), len(reply.text), outcome)

    def _opening(self, request: str, focus: list[str], history: History) -> str:
        document, settings, context = self._document, self._settings, self._context
        if settings.is_first_release:
            nodes = focus or first_release.focus_for(document, request)
            shown = view(document, nodes, mode=settings.mode, notation=settings.view)
            return request_prompt(shown, request, history.requests())
        recent = [self._ids.node_id(each) if self._ids else each for each in history.recent()]
        recent += sorted(self._policy.within) if self._policy else ()
        shown = context.view(history.query(request), focus, recent)
        log.info(
            "Showing %d of %d nodes in %d characters", len(context.seen), len(document), len(shown)
        )
        partial = [] if context.is_whole else [partial_note(settings)]
        request = self._ids.request(request) if self._ids else request
        return request_prompt(shown, request, [*partial, *history.told()])

    def _applied(self, reply: Reply) -> Result:
        settings = self._settings
        result = apply_in(
            settings.dialect,
            self._document,
            reply,
            strict=settings.strict,
            policy=self._policy,
            translate=self._ids.to_document if self._ids else list,
            quiet=settings.send_as is not None,
        )
        if result.outcome is None:
            return result
        if settings.is_first_release:
            objections = self._never_offered(result.operations)
        else:
            objections = [
                *unseen_text(self._context, result.outcome, result.operations, settings.dialect),
                *idle_quotes(result.outcome, result.operations),
            ]
        objections += self._check(result.outcome) if self._check else ()
        return Result(capped(objections, len(objections))) if objections else result

    def _never_offered(self, patch: Sequence[Any]) -> list[Issue]:
        """The first release refused an inverse's operations only once they had applied."""
        dialect = self._settings.dialect
        for index, name in enumerate(fields["op"] for fields in patch):
            if not dialect.operations[name].summary:
                issue = unknown_operation({"op": name}, self._document.format, dialect).issue
                return [replace(issue, path=op_path(index), op_index=index)]
        return []

    def _try_again(self, issues: Sequence[Issue]) -> None:
        # Text that was never shown stays so, however often the model is asked.
        if self._settings.afresh and not any(each.reason == "unseen-text" for each in issues):
            self._abandoned += self.messages
            del self.messages[self._clean :]
        else:
            self._say(feedback_of(self._settings.feedback)(self._for_the_model(issues)))

    def _for_the_model(self, issues: Sequence[Issue]) -> Sequence[Issue]:
        if self._ids is None:
            return issues
        if any(each.reason == "no-match" for each in issues):
            reply = Reply(self.messages[-1]["content"])
            patch = read_in(self._settings.dialect, self._document, reply).operations or []
            issues = list(with_directions(issues, patch, self._context))
        return [self._ids.issue(each) for each in issues]

    def _say(self, content: str) -> None:
        self.messages.append({"role": "user", "content": content})


_LOOKED_ENOUGH = Issue("invalid-patch", "no-patch", "No more of the document can be shown.")
