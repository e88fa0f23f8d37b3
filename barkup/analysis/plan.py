"""The analysis plan: what is compared and what was predicted, fixed before any cell runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from barkup.core.errors import BarkupError
from barkup.core.wording import quote, suggest

MEASURES = (
    "rate",
    "first-rate",
    "rounds",
    "characters",
    "harm",
    "break-even",
    "valid-but-wrong",
    "verdict",
)
VERDICTS = ("different", "better", "worse", "equivalent", "inconclusive")


def _table(properties: Mapping[str, object], *required: str) -> dict[str, object]:
    shape = {"type": "object", "additionalProperties": False}
    return {**shape, "required": list(required), "properties": properties}


_TEXT = {"type": "string", "minLength": 1}
_FRACTION = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
_PAIR = {"type": "array", "items": _TEXT, "minItems": 2, "maxItems": 2}
_GATE = {"first": _TEXT, "second": _TEXT, "models": {"type": "integer", "minimum": 1}}
_PREDICTION = {
    **dict.fromkeys(("claim", "arm", "versus", "model", "class"), _TEXT),
    "measure": {"enum": list(MEASURES)},
    "at_least": {"type": "number"},
    "at_most": {"type": "number"},
    "is": {"enum": list(VERDICTS)},
}
SCHEMA = _table(
    {
        "alpha": _FRACTION,
        "margin": _FRACTION,
        "comparisons": {"type": "array", "items": _PAIR},
        "descriptive": {"type": "boolean"},
        "baseline": _TEXT,
        "gate": _table(_GATE, "first", "second"),
        "predictions": {"type": "array", "items": _table(_PREDICTION, "claim", "measure", "arm")},
    }
)


@dataclass(frozen=True)
class Gate:
    """Passed when `first` beats `second` by the exact test on at least `models` real models."""

    first: str
    second: str
    models: int = 1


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


@dataclass(frozen=True)
class Plan:
    """The `[analysis]` table of a study. `Plan()` serves a table of cells without a protocol."""

    alpha: float = 0.05
    margin: float = 0.05
    comparisons: tuple[tuple[str, str], ...] | None = None
    descriptive: bool = False
    baseline: str | None = None
    gate: Gate | None = None
    predictions: tuple[Prediction, ...] = ()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], arms: Sequence[str]) -> "Plan":
        """`data` has the shape that the schema of study.toml gives it."""
        fields = dict(data)
        if "comparisons" in data:
            fields["comparisons"] = tuple(map(tuple, data["comparisons"]))
        if "gate" in data:
            fields["gate"] = Gate(**data["gate"])
        renamed = {"class": "fault_class", "is": "verdict"}
        fields["predictions"] = tuple(
            Prediction(**{renamed.get(key, key): value for key, value in entry.items()})
            for entry in data.get("predictions", ())
        )
        plan = cls(**fields)
        for place, fault in _faults(plan, arms):
            raise BarkupError(f"analysis.{place}: {fault}")
        return plan

    def pairs(self, arms: Sequence[str]) -> list[tuple[str, str]]:
        """The comparisons to report, which always include the gate's."""
        pairs = list(combinations(arms, 2) if self.comparisons is None else self.comparisons)
        if self.gate:
            gated = (self.gate.first, self.gate.second)
            pairs = [gated if pair == gated[::-1] else pair for pair in pairs]
            pairs += [] if gated in pairs else [gated]
        return pairs


def _faults(plan: Plan, arms: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What the schema cannot see, each with its place in the table."""
    for place, named in _named_arms(plan):
        for arm in named:
            if arm is not None and arm not in arms:
                yield place, f"There is no arm {quote(arm)}. {suggest(arm, arms)}"
        if len(set(named)) < len(named):
            yield place, "An arm cannot be compared with itself."
    if plan.comparisons and len(set(map(frozenset, plan.comparisons))) < len(plan.comparisons):
        yield "comparisons", "The same two arms are listed twice."
    if plan.descriptive and plan.gate:
        yield "gate", "A gate needs a test, and a descriptive analysis runs none."
    for index, prediction in enumerate(plan.predictions):
        for fault in _rule_faults(prediction, plan.descriptive):
            yield f"predictions[{index}]", fault


def _named_arms(plan: Plan) -> Iterator[tuple[str, Sequence[str | None]]]:
    yield "baseline", [plan.baseline]
    for index, pair in enumerate(plan.comparisons or ()):
        yield f"comparisons[{index}]", pair
    if plan.gate:
        yield "gate", [plan.gate.first, plan.gate.second]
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
