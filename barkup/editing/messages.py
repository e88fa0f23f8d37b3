"""What goes to a model, and what comes back."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, get_args

from barkup.document.arguments import require
from barkup.errors import BarkupError
from barkup.text.wording import listing, quote

SendAs = Literal["auto", "output", "tool"]

# Stop reasons, in the words of OpenAI, Anthropic, Gemini, Bedrock, Mistral and vLLM.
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
    "The server stopped the reply before its end": {
        *("abort", "error", "cancelled", "incomplete", "pause_turn", "repetition"),
        *("malformed_function_call", "schema_enforcement_failed"),
    },
}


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
    """Messages with the schema of their reply. Being a list, it passes through any callable."""

    def __init__(self, messages: Iterable[Message] = (), schema: ReplySchema | None = None) -> None:
        super().__init__(messages)
        self.schema = schema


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
        for cause, stops in _INTERRUPTIONS.items():
            if not stops.isdisjoint(self._stop_words()):
                return f"{cause} (stop reason {quote(str(self.stop_reason))})."
        return None

    def _stop_words(self) -> list[str]:
        """Split the stop reason, which may read "content_filter: SPII" or "FinishReason.SAFETY"."""
        return re.findall(r"\w+", str(self.stop_reason).lower().replace("-", "_"))


Answer = str | Reply | None


def as_reply(answer: Answer) -> Reply:
    """Make a `Reply` of what a client gave. None is a reply without text, and no error."""
    text = answer.text if isinstance(answer, Reply) else answer
    require(text, str | None, "A model's reply is text or a Reply")
    return replace(answer, text=text or "") if isinstance(answer, Reply) else Reply(text or "")
