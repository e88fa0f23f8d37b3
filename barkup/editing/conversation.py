"""The correction loop as a state machine. Whoever drives it does the talking."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from barkup.editing.feedback import Feedback, feedback_of
from barkup.editing.focus import focus_for
from barkup.editing.messages import Message, Reply
from barkup.editing.outline import Mode
from barkup.editing.prompts import request_prompt, system_prompt
from barkup.editing.reply import apply_reply, read_reply
from barkup.editing.views import Notation, view
from barkup.errors import BarkupError
from barkup.model.arguments import require
from barkup.model.document import Document, given_document
from barkup.model.issues import Issue, op_path
from barkup.patch.draft import Draft
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.patch.operations.parser import unknown_operation
from barkup.patch.operations.table import OPERATIONS
from barkup.patch.policy import Guard, Policy
from barkup.patch.result import Result

Status = Literal["open", "applied", "asked", "gave-up"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    view: Notation = "markup"
    mode: Mode = "minimal"
    feedback: str | Feedback = "hinted"
    rounds: int = 3
    strict: bool = False
    """Take only a JSON array, alone or in one fence."""
    show_rules: bool = True
    """Tell the model of value rules, references, read-only attributes and child counts."""

    def __post_init__(self) -> None:
        require(self.feedback, (str, Callable), "`feedback` is a style's name or a function")
        require(self.rounds, int, "`rounds` is a whole number")
        feedback_of(self.feedback)
        if self.rounds < 1:
            raise BarkupError(f"An edit takes at least one round, not {self.rounds}.")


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
    ) -> None:
        self._document, self._policy = given_document(document), policy
        self._settings = settings = settings or Settings()
        if not request.strip():
            raise BarkupError("The request is empty.")
        if policy is not None:
            # A policy that names no node should fail now, before a model has been paid.
            Guard(policy, Draft(document))
        focus = focus or focus_for(document, request)
        shown = view(document, focus, mode=settings.mode, notation=settings.view)
        self.messages: list[Message] = [
            {"role": "system", "content": system_prompt(document, show_rules=settings.show_rules)},
            {"role": "user", "content": request_prompt(shown, request)},
        ]
        """What to send next, and in the end the whole transcript."""
        self.status: Status = "open"
        self.turns: list[Turn] = []
        self.result = Result()
        self.question: str | None = None

    def seed(self, failed_turn: str, issues: Sequence[Issue]) -> None:
        """Put a failure in the model's mouth, and answer it. This takes no round."""
        self.messages.append({"role": "assistant", "content": failed_turn})
        self._send_feedback(issues)

    def receive(self, reply: Reply) -> None:
        if self.status != "open":
            raise BarkupError(f"The conversation has ended, as {self.status}.")
        self.messages.append({"role": "assistant", "content": reply.text})
        self.result = self._applied(reply)
        self.turns.append(Turn(reply, self.result.issues))
        if self.result.ok:
            self.status = "applied"
        elif self.result.issues[0].reason == "need-info":
            self.status, self.question = "asked", read_reply(reply.text).question
        elif reply.interruption or len(self.turns) >= self._settings.rounds:
            self.status = "gave-up"
        else:
            self._send_feedback(self.result.issues)

    def _applied(self, reply: Reply) -> Result:
        result = apply_reply(
            self._document,
            reply,
            strict=self._settings.strict,
            policy=self._policy,
        )
        # An inverse's operations write a file's raw spelling, which is no business of a model's.
        for change in result.changes:
            if not OPERATIONS[change.op].summary:
                issue = unknown_operation(
                    {"op": change.op}, self._document.format, FIRST_RELEASE
                ).issue
                index = change.op_index
                return Result((replace(issue, path=op_path(index), op_index=index),))
        return result

    def _send_feedback(self, issues: Sequence[Issue]) -> None:
        content = feedback_of(self._settings.feedback)(issues)
        self.messages.append({"role": "user", "content": content})
