"""What goes to a model, and what comes back."""

from dataclasses import dataclass, replace
from typing import Literal, TypedDict

from barkup.core.arguments import require


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    """A model's answer. Token counts are None where the provider gave none."""

    text: str
    stop_reason: str | None = None
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None


Answer = str | Reply | None


def as_reply(answer: Answer) -> Reply:
    """Clients give None for a reply without text, which is the model's doing and no error."""
    text = answer.text if isinstance(answer, Reply) else answer
    require(text, str | None, "A model's reply is text or a Reply")
    return replace(answer, text=text or "") if isinstance(answer, Reply) else Reply(text or "")
