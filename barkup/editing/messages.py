"""What goes to a model, and what comes back."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, get_args

from barkup.document.arguments import require
from barkup.errors import BarkupError
from barkup.text.wording import listing, quote

SendAs = Literal["auto", "output", "tool"]
OnText = Callable[[str], None]

# Stop reasons, in the words of OpenAI, Anthropic, Gemini, Bedrock, Cohere, Mistral, Together and
# Hugging Face. Providers keep adding ways to fail, so only those listed here mean a whole reply.
_COMPLETE_STOPS = {
    *("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"),
    *("tool_call", "tool_calls", "tool_use", "function_call"),
}
_LENGTH_STOPS = {
    *("length", "max_tokens", "max_output_tokens"),
    *("model_length", "model_context_window_exceeded"),
}
_INTERRUPTIONS = {
    "The model refused": {"refusal"},
    "The provider's content filter stopped the reply": {
        *("content_filter", "content_filtered", "guardrail_intervened"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
    },
}
_OTHER_INTERRUPTION = "The server stopped the reply before its end"


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ReplySchema:
    """The JSON Schema of an object that the model should answer with.

    It is sent as structured "output" or as a "tool", and a server's refusal of it is an error.
    "auto" is structured output where the server takes it, and nothing elsewhere.
    """

    schema: Mapping[str, object]
    send_as: SendAs = "auto"
    name: str = "apply_patch"
    description: str = "Edit the document with operations that name nodes by id."

    def __post_init__(self) -> None:
        require(self.schema, dict, "A reply's schema is a dict")
        if self.send_as not in get_args(SendAs):
            ways = listing(map(quote, get_args(SendAs)))
            raise BarkupError(f"A schema is sent as {ways}, not {quote(self.send_as)}.")


class Prompt(list[Message]):
    """Messages with the schema of their reply. Being a list, it passes through any callable.

    A model that streams calls `on_text` with the whole text so far, after each piece. A retry
    starts the text again. An exception from `on_text` ends the call, and is passed on.
    """

    def __init__(
        self,
        messages: Iterable[Message] = (),
        schema: ReplySchema | None = None,
        on_text: OnText | None = None,
    ) -> None:
        super().__init__(messages)
        self.schema = schema
        self.on_text = on_text

    @classmethod
    def of(cls, messages: Iterable[Message]) -> "Prompt":
        """Give a prompt as it is, or make one of plain messages."""
        return messages if isinstance(messages, Prompt) else cls(messages)


@dataclass(frozen=True)
class Reply:
    """A model's answer. Token counts are None where the provider gave none."""

    text: str
    stop_reason: str | None = None
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __post_init__(self) -> None:
        if not _LENGTH_STOPS.isdisjoint(self._stop_words()):
            object.__setattr__(self, "cut_off", True)

    @property
    def interruption(self) -> str | None:
        """Why the reply is incomplete, unless it is whole or only met its token limit."""
        words = self._stop_words()
        causes = [cause for cause, stops in _INTERRUPTIONS.items() if not stops.isdisjoint(words)]
        if not causes and (self.cut_off or words <= _COMPLETE_STOPS):
            return None
        cause = causes[0] if causes else _OTHER_INTERRUPTION
        return f"{cause} (stop reason {quote(str(self.stop_reason))})."

    def _stop_words(self) -> set[str]:
        """Split the stop reason into words such as "end_turn".

        It may read "content_filter: SPII", "FinishReason.SAFETY", "tool-calls" or "endTurn".
        """
        reason = "" if self.stop_reason is None else str(self.stop_reason)
        reason = re.sub(r"^\w+\.(?=\w+$)", "", reason)
        reason = re.sub("(?<=[a-z])(?=[A-Z])|-", "_", reason)
        return set(re.findall(r"\w+", reason.lower()))


Answer = str | Reply | None


def as_reply(answer: Answer) -> Reply:
    """Make a `Reply` of what a client gave. None is a reply without text, and no error."""
    text = answer.text if isinstance(answer, Reply) else answer
    require(text, str | None, "A model's reply is text or a Reply")
    return replace(answer, text=text or "") if isinstance(answer, Reply) else Reply(text or "")
