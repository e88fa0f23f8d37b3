"""The gate: one rule that a run passes or fails, settled only once its cells have all run.

A gate is judged in each of several places: on each real model if it names arms, and in each arm if
it names models. It must pass on the scored cells, again with those that were excluded after the
run, and again with the unscored ones at their worst.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from barkup.study.report import stats
from barkup.study.report.cells import PENDING
from barkup.study.report.plan import Gate, Plan
from barkup.study.report.results.comparisons import Comparison, compare
from barkup.study.report.results.groups import (
    OUTCOMES,
    Groups,
    Scores,
    average,
    scores_of,
    task_means,
)
from barkup.study.report.results.predictions import within
from barkup.study.report.results.unscored import Side, Sides, assuming, extremes, unscored


@dataclass(frozen=True)
class GateFinding:
    """The gate's result on one model. `value` is a rate, or its difference from the rival's."""

    model: str
    units: int
    value: float
    task_value: float
    """What `value` would be if every task had the same weight, and not every cluster."""
    interval: stats.Interval | None
    held: bool
    reachable: bool = True
    """Whether the gate would have held for a first arm that never fails."""
    worse: bool = False
    """Whether the first arm missed the gate by being significantly worse than its rival."""
    floor: bool = False
    unpaired: Sequence[str] = ()


@dataclass(frozen=True)
class GateResult:
    """Whether a run passed its gate, and on which models.

    `passed` is None while cells are still to run, or when there is nothing to judge. In a gate that
    names models, the lists of models hold the arms in which they were judged.
    """

    first: str
    second: str | None
    kind: str
    between_models: bool
    models_needed: int
    alpha: float
    """The level of each model's test, which is stricter when the gate may miss on some models."""
    models: Sequence[str]
    passed_on: Sequence[str]
    reachable_on: Sequence[str]
    worse_on: Sequence[str]
    passed: bool | None
    could_have_passed: bool | None
    undone_by_exclusions: bool
    """Whether the gate passes only if the cells that were excluded after the run are left out."""
    undone_by_unscored: bool
    """Whether the gate passes only if the cells that have no result are left out."""
    findings: Sequence[GateFinding]


def settle_gate(groups: Groups, plan: Plan, gate: Gate, earlier: Groups) -> GateResult:
    """Judge a run by its gate."""
    places = _places(groups, gate, earlier)
    needed = gate.models or (1 if gate.kind == "beats" else max(1, len(places)))
    alpha = plan.alpha if gate.kind == "minimum" else _level(plan.alpha, needed, len(places))
    judge = _Judge(groups, plan, gate, alpha)

    findings = with_excluded = at_worst = judge.findings(places)
    whole = _places(groups.with_excluded or groups, gate, earlier.with_excluded or earlier)
    if groups.with_excluded or earlier.with_excluded:
        with_excluded = at_worst = judge.findings(whole)
    if (worst := {place: _at_worst(sides, gate) for place, sides in whole.items()}) != whole:
        at_worst = judge.findings(worst)

    def passes(*readings: Sequence[GateFinding]) -> bool:
        vetoed = any(found.worse for reading in readings for found in reading)
        return len(_held_in_all(*readings)) >= needed and not vetoed

    passed = passes(findings, with_excluded, at_worst)
    reachable = [found.model for found in findings if found.reachable]
    settled = bool(findings) and all(
        cell.status not in PENDING
        for name in gate.names
        for side in _cells_of(groups, name).values()
        for cell in side
    )
    return GateResult(
        gate.first,
        gate.second,
        gate.kind,
        between_models=gate.first in groups.models and gate.first not in groups.arms,
        models_needed=needed,
        alpha=alpha,
        models=[found.model for found in findings],
        passed_on=_held_in_all(findings, with_excluded, at_worst),
        reachable_on=reachable,
        worse_on=[found.model for found in findings if found.worse],
        passed=passed if settled else None,
        could_have_passed=len(reachable) >= needed if settled else None,
        undone_by_exclusions=passes(findings) and not passes(findings, with_excluded),
        undone_by_unscored=passes(findings, with_excluded) and not passed,
        findings=findings,
    )


def _level(alpha: float, needed: int, places: int) -> float:
    """The level of each place's test at which luck passes the gate at most `alpha` of the time.

    A false claim comes closest when it is true in all but one of the places needed. Luck then has
    each of the others in which to supply the last, and a two-sided test errs in the gate's favour
    half as often as its level. A single win is not given that half, so that it passes no gate which
    the headline would not claim.
    """
    chances = max(1, places - needed + 1)
    return alpha / chances if needed == 1 else min(alpha, 2 * alpha / chances)


def _held_in_all(first: Sequence[GateFinding], *others: Sequence[GateFinding]) -> list[str]:
    """The places in which the gate held in every one of these readings of the cells."""
    held = [{found.model for found in reading if found.held} for reading in (first, *others)]
    return [found.model for found in first if all(found.model in each for each in held)]


def _cells_of(groups: Groups, name: str) -> dict[str, Side]:
    """The cells of an arm on each real model, or of a model in each arm."""
    keys = [(model, arm) for model, arm in groups if model in groups.real_models]
    if name in groups.arms:
        return {model: groups.planned(model, arm) for model, arm in keys if arm == name}
    return {arm: groups.planned(model, arm) for model, arm in keys if model == name}


def _places(groups: Groups, gate: Gate, earlier: Groups) -> dict[str, Sides]:
    """Find each place where the gate is judged, with the cells of its first side and its rival."""
    ours = _cells_of(groups, gate.first)
    rivals = _cells_of(groups, gate.second) if gate.second else {}
    if gate.earlier:
        rivals = _cells_of(earlier, gate.first)
        if gate.first in groups.arms and len(ours) == len(rivals) == 1:
            # One model in each run: the second may be the first one's successor.
            rivals = dict(zip(ours, rivals.values(), strict=True))
    return {place: Sides(cells, rivals.get(place, ())) for place, cells in ours.items()}


def _at_worst(sides: Sides, gate: Gate) -> Sides:
    """Give the unscored cells the outcomes that are worst for the gate."""
    ours, theirs = sides
    if gate.kind == "minimum":
        gaps = unscored(ours)
        return Sides(assuming(ours, gaps, "failed"), ()) if gaps else sides
    if gate.earlier:
        # Two runs may well plan different tasks. Only those that both planned can fall unevenly.
        shared = {cell.task for cell in ours} & {cell.task for cell in theirs}
        ours, theirs = ([cell for cell in side if cell.task in shared] for side in sides)
    filled = extremes(ours, theirs)
    return filled.against_first if filled else sides


@dataclass(frozen=True)
class _Judge:
    """Applies a gate's rule in each place, with tests at the level `alpha`."""

    groups: Groups
    plan: Plan
    gate: Gate
    alpha: float

    def findings(self, places: Mapping[str, Sides]) -> list[GateFinding]:
        found = []
        for place, sides in places.items():
            ours, theirs = (scores_of(side, OUTCOMES[self.plan.outcome]) for side in sides)
            if self.gate.at_least is not None and ours:
                found.append(self._minimum(place, ours, self.gate.at_least))
            elif ours.keys() & theirs.keys():
                found.append(self._contest(place, ours, theirs))
        return found

    def _minimum(self, place: str, scores: Scores, least: float) -> GateFinding:
        """Judge a gate that asks for a rate of at `least`, over clusters and over tasks."""
        tasks = task_means(scores)
        units = self.groups.unit_means(tasks)
        rate, task_rate = average(units), average(list(tasks.values()))
        level = self.plan.level
        interval = None if self.plan.descriptive else stats.mean_interval(units, (0, 1), level)
        held = within(min(rate, task_rate), least)
        return GateFinding(place, len(units), rate, task_rate, interval, held)

    def _contest(self, place: str, ours: Scores, theirs: Scores) -> GateFinding:
        """Judge a gate that sets one side against a rival."""
        plan = replace(self.plan, alpha=self.alpha)
        names = self.gate.first, self.gate.second or self.gate.first
        found = compare(self.groups, plan, names, (ours, theirs))
        perfect = {task: [1.0] * len(draws) for task, draws in theirs.items() if task in ours}
        held = self._holds(found)
        assert found.difference is not None and found.p_exact is not None
        return GateFinding(
            place,
            found.units,
            found.difference,
            found.task_difference,
            found.interval,
            held,
            reachable=held or self._holds(compare(self.groups, plan, names, (perfect, theirs))),
            worse=not held and found.difference < 0 and found.p_exact < self.plan.alpha,
            floor=found.floor,
            unpaired=found.unpaired,
        )

    def _holds(self, c: Comparison) -> bool:
        if self.gate.margin is None or c.interval is None:
            return c.first_wins and c.task_difference > 0
        return min(c.interval.low, c.task_difference) > -self.gate.margin and not c.floor
