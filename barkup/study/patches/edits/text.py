"""The correction loop for an edit format that works on the text of the file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from barkup.editing.conversation import Settings
from barkup.editing.feedback import CLOSING, OPENING, feedback_of
from barkup.editing.messages import Message, Reply
from barkup.editing.prompts.grammar import grammar_lines
from barkup.formats.registry import dumps, loads
from barkup.model.document import Document
from barkup.model.issues import DocumentError, Issue
from barkup.study.fences import answer_in, fenced

_CARE = "Change only what the request asks, and keep all else exactly as it is."


@dataclass(frozen=True)
class TextFormat:
    prompt: str
    rejected: str
    """The first sentence of its feedback."""
    resend: str
    """And the last."""
    apply: Callable[[str, str], str]
    """From a file and a reply to the new file. Raises `DocumentError`."""
    answer: Callable[[str, str], str]
    """From a file and the right new file to a right reply."""


@lru_cache(maxsize=32)
def file_text(document: Document) -> str:
    """The file as a model is shown it. Nobody is marked down for a line end or a BOM."""
    return dumps(document).removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"


class TextConversation:
    """It has the members of `Conversation` that a cell uses."""

    def __init__(self, form: TextFormat, document: Document, request: str, settings: Settings):
        self._form, self._document, self._settings = form, document, settings
        self._text = file_text(document)
        types = "\n".join(grammar_lines(document.grammar, settings.show_rules))
        sections = [form.prompt, *([f"Node types:\n{types}"] if types else []), _CARE]
        self.messages: list[Message] = [
            {"role": "system", "content": "\n\n".join(sections)},
            {"role": "user", "content": f"File:\n{fenced(self._text)}\n\nRequest: {request}"},
        ]
        self.is_open = True
        self.schema = None
        self.edited: Document | None = None
        self.issues: Sequence[Issue] = ()
        self._rounds = 0

    def receive(self, reply: Reply) -> None:
        self.messages.append({"role": "assistant", "content": reply.text})
        self._rounds += 1
        try:
            self.edited, self.issues = self._applied(reply), ()
        except DocumentError as error:
            self.issues = error.issues
        spent = self._rounds >= self._settings.rounds
        self.is_open = not (self.edited is not None or spent or reply.interruption)
        if self.is_open:
            said = feedback_of(self._settings.feedback)(self.issues)
            said = said.replace(OPENING, self._form.rejected).replace(CLOSING, self._form.resend)
            self.messages.append({"role": "user", "content": said})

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
