"""The gate: one rule that a run passes or fails, settled only once its cells have all run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from barkup.study.report import stats
from barkup.study.report.plan import Gate, Plan
from barkup.study.report.results.comparisons import Comparison, compare
from barkup.study.report.results.groups import OUTCOMES, Groups, Scores, average, task_means
from barkup.study.report.results.predictions import within


@dataclass(frozen=True)
class GateFinding:
    """The gate's result on one model. `value` is a rate, or its difference from the rival's."""

    model: str
    units: int
    value: float
    interval: stats.Interval | None
    held: bool
    reachable: bool = True
    """Whether the gate would have held for a first arm that never fails."""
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
    models: Sequence[str]
    passed_on: Sequence[str]
    reachable_on: Sequence[str]
    passed: bool | None
    could_have_passed: bool | None
    undone_by_exclusions: bool
    """Whether the gate passes only if the cells that were excluded after the run are left out."""
    findings: Sequence[GateFinding]


def settle_gate(groups: Groups, plan: Plan, gate: Gate, earlier: Groups) -> GateResult:
    """Judge a run by its gate, which must hold both with and without the excluded cells."""
    findings = list(_findings(groups, plan, gate, earlier))
    held = [found.model for found in findings if found.held]
    confirmed = held
    whole_earlier = earlier.with_excluded or earlier
    if groups.with_excluded or whole_earlier is not earlier:
        again = _findings(groups.with_excluded or groups, plan, gate, whole_earlier)
        also = {found.model for found in again if found.held}
        confirmed = [model for model in held if model in also]
    places = _places(groups, gate.first)
    needed_by_default = 1 if gate.kind == "beats" else max(1, len(places))
    needed = gate.models or needed_by_default
    reachable = [found.model for found in findings if found.reachable]
    settled = bool(findings) and all(
        groups.finished(*key) for name in gate.names for key in _places(groups, name).values()
    )
    return GateResult(
        gate.first,
        gate.second,
        gate.kind,
        between_models=gate.first in groups.models and gate.first not in groups.arms,
        models_needed=needed,
        models=[found.model for found in findings],
        passed_on=confirmed,
        reachable_on=reachable,
        passed=len(confirmed) >= needed if settled else None,
        could_have_passed=len(reachable) >= needed if settled else None,
        undone_by_exclusions=len(confirmed) < needed <= len(held),
        findings=findings,
    )


def _places(groups: Groups, name: str) -> dict[str, tuple[str, str]]:
    """Find where the gate judges `name`, with the model and arm of the cells in each place.

    An arm is judged on each real model, and a model is judged in each arm.
    """
    keys = [(model, arm) for model, arm in groups if model in groups.real_models]
    if name in groups.arms:
        return {model: (model, arm) for model, arm in keys if arm == name}
    return {arm: (model, arm) for model, arm in keys if model == name}


def _sides(groups: Groups, plan: Plan, name: str) -> dict[str, Scores]:
    measure = OUTCOMES[plan.outcome]
    return {place: groups.scores(*key, measure) for place, key in _places(groups, name).items()}


def _findings(groups: Groups, plan: Plan, gate: Gate, earlier: Groups) -> Iterator[GateFinding]:
    ours = _sides(groups, plan, gate.first)
    rivals = _sides(groups, plan, gate.second) if gate.second else {}
    if gate.earlier:
        rivals = _sides(earlier, plan, gate.first)
        if gate.first in groups.arms and len(ours) == len(rivals) == 1:
            # One model in each run: the second may be the first one's successor.
            rivals = dict(zip(ours, rivals.values(), strict=True))
    for place, scores in ours.items():
        if gate.at_least is not None and scores:
            yield _minimum(groups, plan, gate.at_least, place, scores)
        elif scores.keys() & rivals.get(place, {}).keys():
            yield _contest(groups, plan, gate, place, (scores, rivals[place]))


def _minimum(groups: Groups, plan: Plan, least: float, place: str, scores: Scores) -> GateFinding:
    """Judge a gate that asks for a rate of at `least`."""
    units = groups.unit_means(task_means(scores))
    interval = None if plan.descriptive else stats.mean_interval(units, (0, 1), plan.level)
    return GateFinding(place, len(units), average(units), interval, within(average(units), least))


def _contest(
    groups: Groups, plan: Plan, gate: Gate, place: str, scores: tuple[Scores, Scores]
) -> GateFinding:
    """Judge a gate that sets one side against a rival."""

    def holds(c: Comparison) -> bool:
        if gate.margin is None or c.interval is None:
            return c.first_wins
        return c.interval.low > -gate.margin and not c.floor

    ours, theirs = scores
    perfect = {task: [1.0] * len(draws) for task, draws in theirs.items() if task in ours}
    names = gate.first, gate.second or gate.first
    found, best = (compare(groups, plan, names, (side, theirs)) for side in (ours, perfect))
    return GateFinding(
        place,
        found.units,
        found.difference or 0.0,
        found.interval,
        held=holds(found),
        reachable=holds(found) or holds(best),
        floor=found.floor,
        unpaired=found.unpaired,
    )
