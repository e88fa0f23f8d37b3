"""What goes to a model, and what comes back."""

from dataclasses import dataclass
from typing import Literal, TypedDict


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
