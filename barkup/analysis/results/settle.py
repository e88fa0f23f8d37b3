"""The gate and the predictions, settled by arithmetic, and only once their cells have all run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from barkup.analysis.cells import Run
from barkup.analysis.plan import Gate, Plan, Prediction
from barkup.analysis.results.comparisons import Comparison, compare
from barkup.analysis.results.groups import Layout, Measure, first_success, mean, success
from barkup.analysis.results.measures import baseline_arm, break_even, harm

_MEANS: dict[str, Measure] = {
    "rate": success,
    "first-rate": first_success,
    "rounds": lambda cell: cell.rounds,
    "characters": lambda cell: cell.characters,
}
_DECIMALS = 10  # In floating point 0.3 - 0.1 falls short of 0.2, and a bound of 0.2 must hold.


@dataclass(frozen=True)
class GateResult:
    """`passed` is None while cells are still to run, or when no real model has run."""

    first: str
    second: str
    models_needed: int
    models: Sequence[str]
    passed_on: Sequence[str]
    reachable_on: Sequence[str]
    """The models on which a perfect first arm would have won."""
    passed: bool | None
    could_have_passed: bool | None


@dataclass(frozen=True)
class Finding:
    """A prediction on one model. `held` is None when cells are still to run or lack the measure."""

    model: str
    value: float | str | None
    held: bool | None


@dataclass(frozen=True)
class PredictionResult:
    """A prediction holds when it holds on every model that it covers."""

    prediction: Prediction
    findings: Sequence[Finding]
    held: bool | None


def settle_gate(
    layout: Layout, gate: Gate, alpha: float, comparisons: Sequence[Comparison]
) -> GateResult:
    arms = gate.first, gate.second
    tested = [c for c in comparisons if (c.first, c.second) == arms and c.n and not c.control]
    won = [c.model for c in tested if c.first_wins]
    reachable = [c.model for c in tested if c.smallest_p is not None and c.smallest_p < alpha]
    settled = bool(tested) and all(layout.finished(model, *arms) for model in layout.real_models)
    return GateResult(
        *arms,
        models_needed=gate.models,
        models=[c.model for c in tested],
        passed_on=won,
        reachable_on=reachable,
        passed=len(won) >= gate.models if settled else None,
        could_have_passed=len(reachable) >= gate.models if settled else None,
    )


def settle_prediction(layout: Layout, plan: Plan, run: Run, rule: Prediction) -> PredictionResult:
    models = [rule.model] if rule.model else layout.real_models
    baseline = baseline_arm(layout, plan, run)
    if rule.fault_class:
        layout = Layout([cell for cell in layout.cells if cell.fault_class == rule.fault_class])
    against = baseline if rule.measure in ("harm", "break-even") else None
    arms = [arm for arm in (rule.arm, rule.versus, against) if arm]
    findings = []
    for model in models:
        if rule.measure == "verdict":
            found = _verdict(layout, plan, rule, model)
        else:
            found = _bounded(rule, model, _value(layout, plan, run, rule, model, baseline))
        findings.append(
            found if layout.finished(model, *arms) else Finding(model, found.value, None)
        )
    results = {finding.held for finding in findings}
    held = False if False in results else True if results == {True} else None
    return PredictionResult(rule, findings, held)


def _verdict(layout: Layout, plan: Plan, rule: Prediction, model: str) -> Finding:
    found = compare(layout, plan, model, rule.arm, rule.versus or rule.arm)
    if not found.n or found.verdict is None:
        return Finding(model, None, None)
    directed = "better" if found.first_wins else "worse"
    verdict = directed if found.verdict == "different" else found.verdict
    return Finding(model, verdict, rule.verdict in (verdict, found.verdict))


def _bounded(rule: Prediction, model: str, value: float | None) -> Finding:
    if value is None or math.isnan(value):
        return Finding(model, None, None)
    low = -math.inf if rule.at_least is None else round(rule.at_least, _DECIMALS)
    high = math.inf if rule.at_most is None else round(rule.at_most, _DECIMALS)
    shown = value if math.isfinite(value) else "never"
    return Finding(model, shown, low <= round(value, _DECIMALS) <= high)


def _value(
    layout: Layout, plan: Plan, run: Run, rule: Prediction, model: str, baseline: str | None
) -> float | None:
    """The measure in `arm`, less that in `versus` over the tasks that both have scored."""
    paired = layout.differences(model, rule.arm, rule.versus or rule.arm)

    def of(arm: str) -> float | None:
        cells = [cell for cell in layout.scored(model, arm) if cell.task in paired]
        if rule.measure in _MEANS:
            return mean(cells, _MEANS[rule.measure])
        if rule.measure == "valid-but-wrong":
            return sum(cell.outcome == "valid-but-wrong" for cell in cells) if cells else None
        if baseline is None:
            return None
        if rule.measure == "harm":
            harmed = harm(layout, plan, model, arm, baseline)
            return len(harmed.harmed) / harmed.tasks if harmed else None
        even = break_even(layout, run, model, arm, baseline)
        return (even.tasks or math.inf) if even else None

    value, versus = of(rule.arm), of(rule.versus) if rule.versus else 0
    return None if value is None or versus is None else value - versus
