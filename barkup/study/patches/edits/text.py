"""The correction loop for an edit format that works on the text of the file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from barkup.document.document import Document
from barkup.document.issues import DocumentError, Issue
from barkup.editing.conversation import Status
from barkup.editing.feedback import CLOSING, OPENING, feedback_of
from barkup.editing.messages import Message, Prompt, Reply
from barkup.editing.prompts.guide import grammar_lines
from barkup.editing.settings import Settings
from barkup.formats.registry import dumps, loads
from barkup.seeding.replies import with_plain_line_ends
from barkup.seeding.tasks import Task
from barkup.study.fences import answer_in, fenced

_CARE = "Change only what the request asks, and keep all else exactly as it is."


@dataclass(frozen=True)
class TextFormat:
    """A way for a model to edit the text of a file: its prompt, feedback and applier."""

    prompt: str
    rejected: str
    """The first sentence of the feedback on a rejected reply."""
    resend: str
    """The last sentence of the feedback on a rejected reply."""
    apply: Callable[[str, str], str]
    """A function of a file and a reply, which returns the new file or raises `DocumentError`."""
    answer: Callable[[str, str], str]
    """A function of a file and the right new file, which returns a right reply."""


@lru_cache(maxsize=32)
def file_text(document: Document) -> str:
    """The file as a model is shown it. Nobody is marked down for a line end or a BOM."""
    return with_plain_line_ends(dumps(document))


class TextConversation:
    """A conversation in a `TextFormat`, which a cell uses as it does a `PatchConversation`."""

    def __init__(self, form: TextFormat, task: Task, settings: Settings, instructions: str | None):
        self._form, self._task, self._settings = form, task, settings
        self._document, self._text = task.document, file_text(task.document)
        types = "\n".join(grammar_lines(task.document.grammar, settings.show_rules))
        sections = [form.prompt, types and f"Node types:\n{types}", _CARE, instructions]
        request = f"File:\n{fenced(self._text)}\n\nRequest: {task.instruction}"
        self.messages: list[Message] = [
            {"role": "system", "content": "\n\n".join(filter(None, sections))},
            {"role": "user", "content": request},
        ]
        self.transcript = self.messages
        self.status: Status = "open"
        self.rounds = 0
        self.edited: Document | None = None
        self.issues: Sequence[Issue] = ()

    def prompt(self) -> Prompt:
        return Prompt(self.messages)

    def answer(self) -> str:
        return self._form.answer(self._text, file_text(self._task.expected))

    def receive(self, reply: Reply) -> None:
        self.messages.append({"role": "assistant", "content": reply.text})
        self.rounds += 1
        try:
            self.edited, self.issues, self.status = self._applied(reply), (), "applied"
        except DocumentError as error:
            self.issues = error.issues
            if reply.interruption or self.rounds >= self._settings.rounds:
                self.status = "gave-up"
            else:
                self.messages.append({"role": "user", "content": self._feedback()})

    def _feedback(self) -> str:
        said = feedback_of(self._settings.feedback)(self.issues)
        return said.replace(OPENING, self._form.rejected).replace(CLOSING, self._form.resend)

    def _applied(self, reply: Reply) -> Document:
        if reply.interruption:
            raise refusal("interrupted", reply.interruption)
        if reply.cut_off:
            raise refusal("cut-off", "The reply was cut off before its end.")
        text = self._form.apply(self._text, answer_in(reply.text))
        if "\r\n" in dumps(self._document):
            text = text.replace("\n", "\r\n")
        edited = loads(text, self._document.grammar, format=self._document.format)
        if issues := edited.check():
            raise DocumentError(*issues)
        return edited


def refusal(
    reason: str, message: str, place: str = "(reply)", hint: str | None = None
) -> DocumentError:
    return DocumentError(Issue("invalid-edit", reason, message, place, hint=hint))
