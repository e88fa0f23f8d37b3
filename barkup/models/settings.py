"""What a user chooses about every call to one model."""

import math
from dataclasses import dataclass

from barkup.errors import BarkupError
from barkup.text.wording import listing, quote

# Thinking counts against a reply's token limit, so the default leaves room for it. A server with
# a small context refuses that much, and is then asked for less.
ROOMY_LIMIT = 16_384
SMALLER_LIMITS = (4096, 1024)
LOCAL_LIMIT = 4096  # nothing else ends a reply in this process: there is no timeout

REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `connect`, checked. `model` is the name without its provider."""

    model: str
    temperature: float | None
    max_tokens: int | None
    """The most tokens in a reply. None leaves the limit to the backend."""
    timeout: float
    retries: int
    reasoning_effort: str | None = None
    """How hard the model thinks. None sends nothing, while "none" turns thinking off."""

    def __post_init__(self) -> None:
        if self.temperature is not None:
            _require("temperature", self.temperature, least=0)
        if self.max_tokens is not None:
            _require("max_tokens", self.max_tokens, least=1, whole=True)
        _require("timeout", self.timeout, least=0.001)
        _require("retries", self.retries, least=0, whole=True)
        if self.reasoning_effort not in (None, *REASONING_EFFORTS):
            efforts, given = listing(map(quote, REASONING_EFFORTS)), quote(self.reasoning_effort)
            raise BarkupError(f"reasoning_effort must be {efforts}, not {given}.")


def temperature_of(given: str | float) -> float | None:
    """Read a temperature as a user writes it: a number, or "none" to send none."""
    if str(given).lower() == "none":
        return None
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise BarkupError(f'A temperature is a number from 0, or "none", not {quote(given)}.')
    return value


def _require(name: str, value: float, *, least: float, whole: bool = False) -> None:
    is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if not (is_number and least <= value < math.inf):
        kind = "a whole number" if whole else "a number"
        raise BarkupError(f"{name} must be {kind}, at least {least}, not {quote(value)}.")
