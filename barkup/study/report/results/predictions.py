"""Predictions, settled by arithmetic, and only once their cells have all run."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Plan, Prediction
from barkup.study.report.results.arms import harm
from barkup.study.report.results.comparisons import compare_arms
from barkup.study.report.results.costs import baseline_arm, break_even, cost_ratio
from barkup.study.report.results.groups import (
    Groups,
    Measure,
    average,
    characters,
    first_success,
    success,
    tokens,
)
from barkup.study.report.results.unscored import Side, assuming, extremes, unscored

_MEANS: dict[str, Measure] = {
    "rate": success,
    "first-rate": first_success,
    "rounds": lambda cell: cell.rounds,
    "characters": characters,
    "tokens": tokens,
    "collateral": lambda cell: cell.collateral,
}
_RATES = ("rate", "first-rate")
_OF_OUTCOMES = (*_RATES, "verdict")
_AGAINST_BASELINE = ("harm", "break-even", "cost-ratio")
_DECIMALS = 10  # In floating point 0.3 - 0.1 falls short of 0.2, and a bound of 0.2 must hold.


@dataclass(frozen=True)
class PredictionFinding:
    """A prediction's result on one model.

    `held` is None when cells are still to run, or lack the measure.
    """

    model: str
    value: float | str | None
    held: bool | None
    value_with_excluded: float | str | None = None
    value_at_worst: float | str | None = None
    """The value with which unscored cells could have made the prediction fail."""
    task_value: float | None = None
    """A rate over single tasks, where that breaks the bounds that the rate over clusters keeps."""


@dataclass(frozen=True)
class PredictionResult:
    """A prediction's result, which holds only on every model, with and without exclusions."""

    prediction: Prediction
    findings: Sequence[PredictionFinding]
    held: bool | None
    undone_by_exclusions: bool = False
    """Whether it holds only if the cells that were excluded after the run are left out."""


def within(value: float, at_least: float | None, at_most: float | None = None) -> bool:
    """Whether a value lies within the given bounds, allowing for errors of rounding."""
    low = -math.inf if at_least is None else round(at_least, _DECIMALS)
    high = math.inf if at_most is None else round(at_most, _DECIMALS)
    return low <= round(value, _DECIMALS) <= high


def settle_prediction(groups: Groups, plan: Plan, run: Run, rule: Prediction) -> PredictionResult:
    findings = _findings(groups, plan, run, rule)
    held_without = _all(finding.held for finding in findings)
    if groups.with_excluded:
        again = _findings(groups.with_excluded, plan, run, rule)
        findings = [
            replace(found, held=_all([found.held, other.held]), value_with_excluded=other.value)
            for found, other in zip(findings, again, strict=True)
        ]
    undone = bool(held_without and not _all(finding.held for finding in findings))
    if rule.measure in _OF_OUTCOMES:
        whole = groups.with_excluded or groups
        findings = [_at_worst(found, whole, plan, run, rule) for found in findings]
    return PredictionResult(rule, findings, _all(finding.held for finding in findings), undone)


def _at_worst(
    found: PredictionFinding, groups: Groups, plan: Plan, run: Run, rule: Prediction
) -> PredictionFinding:
    """Fail a finding that held if some outcome of the unscored cells would have made it fail."""
    if not found.held:
        return found
    ours = groups.planned(found.model, rule.arm)
    tables: list[Side] = []
    if rule.versus:
        if filled := extremes(ours, groups.planned(found.model, rule.versus)):
            tables = [[*first, *second] for first, second in filled]
    elif gaps := unscored(ours):
        tables = [assuming(ours, gaps, outcome) for outcome in ("failed", "passed")]
    for cells in tables:
        (again,) = _findings(Groups(cells), plan, run, replace(rule, model=found.model))
        if again.held is False:
            return replace(found, held=False, value_at_worst=again.value)
    return found


def _all(results: Iterable[bool | None]) -> bool | None:
    """False if any result is, True if all are, and otherwise None for "not settled"."""
    found = set(results)
    if False in found:
        return False
    return True if found == {True} else None


def _findings(groups: Groups, plan: Plan, run: Run, rule: Prediction) -> list[PredictionFinding]:
    models = [rule.model] if rule.model else groups.real_models
    baseline = baseline_arm(groups, plan, run) if rule.measure in _AGAINST_BASELINE else None
    if rule.fault_class:
        groups = groups.only(lambda cell: cell.fault_class == rule.fault_class)
    if rule.tasks:
        null = groups.null_tasks
        groups = groups.only(lambda cell: (cell.task in null) == (rule.tasks == "null"))
    arms = [arm for arm in (rule.arm, rule.versus, baseline) if arm]
    findings = []
    for model in models:
        if rule.measure == "verdict":
            found = _verdict(groups, plan, rule, model)
        else:
            found = _bounded(rule, model, _value(groups, plan, run, rule, model, baseline))
        if found.held and rule.measure in _RATES:
            rate = _task_rate(groups, rule, model)
            if not within(rate, rule.at_least, rule.at_most):
                found = replace(found, held=False, task_value=rate)
        findings.append(found if groups.finished(model, *arms) else replace(found, held=None))
    return findings


def _task_rate(groups: Groups, rule: Prediction, model: str) -> float:
    """The rate, or the difference of rates, with the same weight for every task."""
    ours, theirs = groups.paired(model, rule.arm, rule.versus or rule.arm, _MEANS[rule.measure])
    return average([rate - theirs[task] if rule.versus else rate for task, rate in ours.items()])


def _verdict(groups: Groups, plan: Plan, rule: Prediction, model: str) -> PredictionFinding:
    found = compare_arms(groups, plan, model, rule.arm, rule.versus or rule.arm)
    if not found.n or found.verdict is None:
        return PredictionFinding(model, None, None)
    directed = "better" if found.first_wins else "worse"
    verdict = directed if found.verdict == "different" else found.verdict
    return PredictionFinding(model, verdict, rule.verdict in (verdict, found.verdict))


def _bounded(rule: Prediction, model: str, value: float | None) -> PredictionFinding:
    if value is None or math.isnan(value):
        return PredictionFinding(model, None, None)
    shown = value if math.isfinite(value) else "never"
    return PredictionFinding(model, shown, within(value, rule.at_least, rule.at_most))


def _value(
    groups: Groups, plan: Plan, run: Run, rule: Prediction, model: str, baseline: str | None
) -> float | None:
    """The prediction's measure in its `arm`, minus the measure in `versus` if it names one."""

    def of(arm: str, other: str) -> float | None:
        if rule.measure in _MEANS:
            ours, _ = groups.paired(model, arm, other, _MEANS[rule.measure])
            return average(groups.unit_means(ours)) if ours else None
        if rule.measure == "valid-but-wrong":
            return _wrong_cells(groups, model, arm, other)
        if baseline is None:
            return None
        if rule.measure == "harm":
            harmed = harm(groups, plan, model, arm, baseline)
            return harmed.harmed_units / harmed.units if harmed else None
        if rule.measure == "cost-ratio":
            ratio = cost_ratio(groups, model, arm, baseline)
            return ratio.characters if ratio else None
        even = break_even(groups, run, model, arm, baseline)
        return (even.tasks or math.inf) if even else None

    value = of(rule.arm, rule.versus or rule.arm)
    versus = of(rule.versus, rule.arm) if rule.versus else 0
    return None if value is None or versus is None else value - versus


def _wrong_cells(groups: Groups, model: str, arm: str, other: str) -> float | None:
    """Count an arm's valid-but-wrong cells, scaled to the draws that both arms have.

    Without the scaling, the arm with more draws would look worse.
    """

    def wrong(cell: Cell) -> float:
        return cell.is_valid_but_wrong

    ours, theirs = (groups.scores(model, name, wrong) for name in (arm, other))
    counts = [average(ours[t]) * min(len(ours[t]), len(theirs[t])) for t in ours if t in theirs]
    return sum(counts) if counts else None
