"""Prices, and the caps on what one run's folder may spend over all the commands run in it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from barkup.errors import BarkupError
from barkup.study.design import Subject
from barkup.study.subjects import CONTROLS, subject_named
from barkup.text.wording import quote

CHARACTERS_A_TOKEN = 3.5


def estimate_tokens(characters: int) -> int:
    return math.ceil(characters / CHARACTERS_A_TOKEN)


@dataclass(frozen=True, slots=True)
class Spend:
    input_tokens: int = 0
    output_tokens: int = 0
    reported_cost: float = 0.0
    """What agents have said that they cost."""

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.reported_cost + other.reported_cost,
        )


@dataclass(frozen=True)
class Price:
    """What a model costs for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


@dataclass(frozen=True)
class Budget:
    tokens: int | None = None
    cost: float | None = None
    prices: Mapping[str, Price] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: Mapping[str, Any],
        tokens: int | None = None,
        cost: float | None = None,
        prices: Iterable[str] = (),
    ) -> "Budget":
        """Combine study.toml with the command line's caps and `MODEL=INPUT,OUTPUT` prices."""
        if cost is not None and not 0 <= cost < math.inf:
            raise BarkupError("A cap on cost is a number from 0.")
        caps = table.get("budget", {})
        listed = {name: Price(**entry) for name, entry in table.get("prices", {}).items()}
        return cls(
            caps.get("tokens") if tokens is None else tokens,
            caps.get("cost") if cost is None else cost,
            listed | dict(map(_parse_price, prices)),
        )

    def check_prices(self, subjects: Sequence[Subject]) -> None:
        for subject in subjects:
            if self.cost is not None and subject.kind == "chat" and subject.name not in self.prices:
                raise BarkupError(
                    f"A cap on cost needs the price of {subject.name}. Add it to [prices] in "
                    f"study.toml, or give --price {subject.name}=INPUT,OUTPUT for a million tokens."
                )

    def price(
        self, model: str, input_tokens: int | None, output_tokens: int | None
    ) -> float | None:
        if model not in self.prices or input_tokens is None or output_tokens is None:
            return None
        return self.prices[model].of(input_tokens, output_tokens)

    def exhausted_by(self, spends: Iterable[tuple[str, Spend]]) -> str | None:
        """Say in a sentence which cap this spending has reached, or return None."""
        tokens, cost = 0, 0.0
        for model, spend in spends:
            if model not in CONTROLS:
                tokens += spend.input_tokens + spend.output_tokens
                priced = self.price(model, spend.input_tokens, spend.output_tokens)
                cost += max(spend.reported_cost, priced or 0.0)
        if self.tokens is not None and tokens >= self.tokens:
            return (
                f"The budget is spent: {tokens:,} of {self.tokens:,} tokens. Raise --budget-tokens."
            )
        if self.cost is not None and cost >= self.cost:
            return (
                f"The budget is spent: a cost of {cost:.4g} of {self.cost:g}. Raise --budget-cost."
            )
        return None


def _parse_price(text: str) -> tuple[str, Price]:
    model, _, amounts = text.rpartition("=")
    try:
        sent, received = map(float, amounts.split(","))
    except ValueError:
        sent = received = math.nan
    if not (model and 0 <= sent < math.inf and 0 <= received < math.inf):
        raise BarkupError(f"Write a price as MODEL=INPUT,OUTPUT, not {quote(text)}.")
    return subject_named(model).name, Price(sent, received)
