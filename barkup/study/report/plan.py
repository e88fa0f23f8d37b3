"""The analysis plan: what is compared and what was predicted, fixed before any cell runs.

Where a gate or the primary comparison names two arms, it may name two models instead.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

from barkup.errors import BarkupError
from barkup.text.wording import quote, suggest

MEASURES = (
    "rate",
    "first-rate",
    "rounds",
    "characters",
    "tokens",
    "collateral",
    "harm",
    "break-even",
    "cost-ratio",
    "valid-but-wrong",
    "verdict",
)
VERDICTS = ("different", "better", "worse", "equivalent", "inconclusive")
Pair = tuple[str, str]
_SMALLEST_FRACTION = 1e-15  # Below it, 1 - alpha rounds to 1.


@dataclass(frozen=True)
class Gate:
    """A rule that a run passes or fails.

    The arm `first` must beat `second`, reach the rate `at_least`, or come within `margin` of a
    rival.
    """

    first: str
    second: str | None = None
    models: int | None = None
    """On how many real models it must hold. By default one to beat a rival, and otherwise all."""
    at_least: float | None = None
    margin: float | None = None
    earlier: bool = False
    """Whether the rival is `first` itself, in an earlier run."""

    @property
    def kind(self) -> Literal["beats", "minimum", "no-worse"]:
        if self.at_least is not None:
            return "minimum"
        return "beats" if self.margin is None else "no-worse"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.first,) if self.second is None else (self.first, self.second)


@dataclass(frozen=True)
class Prediction:
    """A claim and the rule that settles it. With `versus`, the value is `arm` minus `versus`."""

    claim: str
    measure: str
    arm: str
    versus: str | None = None
    model: str | None = None
    fault_class: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    verdict: str | None = None
    tasks: str | None = None
    """Limits the prediction to the `fact-dependent` tasks or to the `null` tasks."""


@dataclass(frozen=True)
class Plan:
    """The `[analysis]` table of a study. `Plan()` serves a table of cells without a protocol."""

    alpha: float = 0.05
    margin: float = 0.05
    comparisons: tuple[Pair, ...] | None = None
    descriptive: bool = False
    """Whether the report only describes the cells, and runs no test."""
    baseline: str | None = None
    gate: Gate | None = None
    predictions: tuple[Prediction, ...] = ()
    primary: Pair | None = None
    """The one comparison that the headline answers."""
    outcome: str = "final"
    """Which attempt the comparisons and the gate judge: `final` or `first`."""

    @classmethod
    def from_dict(
        cls, data: Mapping[str, Any], arms: Sequence[str], models: Sequence[str] | None = None
    ) -> "Plan":
        """Read an `[analysis]` table that has passed its schema, and check the names in it.

        Without `models`, any name of the form `provider:name` is taken for a model.
        """
        fields = dict(data)
        if "comparisons" in data:
            fields["comparisons"] = tuple(map(tuple, data["comparisons"]))
        if "primary" in data:
            fields["primary"] = tuple(data["primary"])
        if "gate" in data:
            gate = Gate(**data["gate"])
            fields["gate"] = (
                replace(gate, models=gate.models or 1) if gate.kind == "beats" else gate
            )
        renamed = {"class": "fault_class", "is": "verdict"}
        fields["predictions"] = tuple(
            Prediction(**{renamed.get(key, key): value for key, value in entry.items()})
            for entry in data.get("predictions", ())
        )
        plan = cls(**fields)
        if found := next(_faults(plan, arms, models), None):
            place, fault = found
            raise BarkupError(f"analysis.{place}: {fault}")
        return plan

    @property
    def level(self) -> float:
        """The confidence level of every interval and bound."""
        return 1 - self.alpha

    def pairs(self, arms: Sequence[str]) -> list[Pair]:
        """The pairs of arms to compare, which always include the gate's and the primary pair."""
        listed = combinations(arms, 2) if self.comparisons is None else self.comparisons
        named = [(first, second) for first, second in self._named_pairs() if first in arms]
        return _with_pairs(list(listed), named)

    def model_pairs(self, models: Sequence[str]) -> list[Pair]:
        named = [pair for pair in self._named_pairs() if set(pair) <= set(models)]
        return _with_pairs(list(combinations(models, 2)), named)

    def named_models(self, arms: Collection[str]) -> list[str]:
        """The models that the gate, the primary comparison or a prediction names."""
        names = [*(self.primary or ()), *(self.gate.names if self.gate else ())]
        predicted = [rule.model for rule in self.predictions if rule.model]
        return list(dict.fromkeys([*(name for name in names if name not in arms), *predicted]))

    def renamed(self, rename: Callable[[str], str]) -> "Plan":
        """A copy of the plan, with `rename` applied to each claim and to each model's name."""

        def side(name: str) -> str:
            return rename(name) if ":" in name else name

        gate, primary = self.gate, self.primary
        if gate:
            gate = replace(gate, first=side(gate.first), second=gate.second and side(gate.second))
        if primary:
            first, second = primary
            primary = side(first), side(second)
        predictions = tuple(
            replace(rule, claim=rename(rule.claim), model=rule.model and rename(rule.model))
            for rule in self.predictions
        )
        return replace(self, gate=gate, primary=primary, predictions=predictions)

    def _named_pairs(self) -> Iterator[Pair]:
        if self.primary:
            yield self.primary
        if self.gate and self.gate.second:
            yield self.gate.first, self.gate.second


def _with_pairs(pairs: list[Pair], named: Sequence[Pair]) -> list[Pair]:
    """Make `pairs` hold every named pair once, in the order in which its sides were named."""
    for wanted in named:
        pairs = [wanted if pair == wanted[::-1] else pair for pair in pairs]
        if wanted not in pairs:
            pairs.append(wanted)
    return pairs


def _faults(
    plan: Plan, arms: Sequence[str], models: Sequence[str] | None
) -> Iterator[tuple[str, str]]:
    """Yield the faults that the schema cannot see, each after its place in the table."""
    for place, named in _named_arms(plan):
        names = [name for name in named if name is not None]
        are_models = all(":" in name if models is None else name in models for name in names)
        if not (are_models and place in ("gate", "primary")):
            for name in names:
                if name not in arms:
                    yield place, f"There is no arm {quote(name)}. {suggest(name, arms)}"
        if len(set(names)) < len(names):
            yield place, "An arm cannot be compared with itself."
    if plan.comparisons and len(set(map(frozenset, plan.comparisons))) < len(plan.comparisons):
        yield "comparisons", "The same two arms are listed twice."
    if fault := gate_fault(plan):
        yield "gate", fault
    for index, prediction in enumerate(plan.predictions):
        for fault in _rule_faults(prediction, plan.descriptive):
            yield f"predictions[{index}]", fault


def check_fractions(alpha: object, margin: object) -> None:
    check_fraction("Alpha", alpha)
    check_fraction("The margin", margin)


def check_fraction(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not _SMALLEST_FRACTION <= value < 1:
        raise BarkupError(
            f"{name} must be a fraction between 0 and 1, not {quote(value)}. For 5%, write 0.05."
        )


def gate_fault(plan: Plan) -> str | None:
    """Say what is wrong with the plan's gate, if anything is."""
    if not (gate := plan.gate):
        return None
    if [gate.second is not None, gate.at_least is not None, gate.earlier].count(True) != 1:
        return 'A gate takes one of "second", "at_least" and "earlier".'
    if gate.earlier and gate.margin is None:
        return 'A gate on an earlier run needs a "margin": by how much this one may fall short.'
    if gate.kind == "minimum" and gate.margin is not None:
        return 'A minimum rate takes no "margin".'
    if plan.descriptive and gate.kind != "minimum":
        return "A gate needs a test, and a descriptive analysis runs none."
    return None


def _named_arms(plan: Plan) -> Iterator[tuple[str, Sequence[str | None]]]:
    """Yield each place in the table that names arms, with the names that it gives."""
    yield "baseline", [plan.baseline]
    yield "primary", plan.primary or ()
    for index, pair in enumerate(plan.comparisons or ()):
        yield f"comparisons[{index}]", pair
    if plan.gate:
        yield "gate", plan.gate.names
    for index, prediction in enumerate(plan.predictions):
        yield f"predictions[{index}]", [prediction.arm, prediction.versus]


def _rule_faults(prediction: Prediction, descriptive: bool) -> Iterator[str]:
    bounds = [bound for bound in (prediction.at_least, prediction.at_most) if bound is not None]
    if prediction.measure == "verdict":
        if descriptive:
            yield "A descriptive analysis gives no verdict to predict."
        if prediction.versus is None or prediction.verdict is None or bounds:
            yield 'A verdict takes "versus" and "is", and neither "at_least" nor "at_most".'
    elif prediction.verdict is not None or not bounds:
        yield f'The measure {quote(prediction.measure)} takes "at_least" or "at_most", not "is".'
    elif bounds != sorted(bounds):
        yield '"at_least" is above "at_most", so the prediction could never hold.'
    elif prediction.measure in ("rate", "first-rate", "harm") and max(map(abs, bounds)) > 1:
        yield f"The measure {quote(prediction.measure)} is a fraction: write 0.8 for 80%."
