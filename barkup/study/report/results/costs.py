"""What each arm spent, by itself and against another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Plan
from barkup.study.report.results.groups import (
    Groups,
    Measure,
    average,
    characters,
    group,
    known,
    mean,
    money,
    tokens,
)
from barkup.study.report.stats import Interval

_USUAL_BASELINES = ("bare", "none", "baseline")


@dataclass(frozen=True)
class UsageTotal:
    """What one model spent, unscored cells included. `arm` is None for all of its arms."""

    model: str
    arm: str | None
    cells: int
    cells_with_tokens: int
    cells_with_cost: int
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    seconds: float | None


@dataclass(frozen=True)
class TokenEffect:
    """How many more tokens a cell takes in the first arm than in the second.

    With only one task there is a direction, and no size.
    """

    model: str
    first: str
    second: str
    tasks: int
    more: int
    fewer: int
    mean_difference: float | None
    relative_difference: float | None
    """The difference as a share of the second arm's tokens."""
    range: Interval | None
    """The smallest and the largest relative difference on one task."""


@dataclass(frozen=True)
class CostRatio:
    """An arm's spending divided by the baseline's, on the tasks that both have scored."""

    model: str
    arm: str
    characters: float | None
    tokens: float | None
    cost: float | None


@dataclass(frozen=True)
class BreakEven:
    """How many tasks it takes for an arm's context to pay for itself in retries saved.

    `tasks` is None when the baseline never retries, so that the context never pays.
    """

    model: str
    arm: str
    context_characters: int
    retry_overhead: float
    tasks: float | None


def usage(groups: Groups) -> Iterator[UsageTotal]:
    for model, cells in group(groups.cells, lambda cell: cell.model).items():
        whole = _spent(model, None, cells)
        if {whole.input_tokens, whole.output_tokens, whole.cost, whole.seconds} != {None}:
            for arm, members in group(cells, lambda cell: cell.arm).items():
                yield _spent(model, arm, members)
            yield whole


def _spent(model: str, arm: str | None, cells: Sequence[Cell]) -> UsageTotal:
    def total(measure: Measure) -> float | None:
        values = known(cells, measure)
        return sum(values) if values else None

    return UsageTotal(
        model,
        arm,
        cells=sum(cell.status != "missing" for cell in cells),
        cells_with_tokens=len(known(cells, tokens)),
        cells_with_cost=len(known(cells, money)),
        input_tokens=total(lambda cell: cell.input_tokens),
        output_tokens=total(lambda cell: cell.output_tokens),
        cost=total(money),
        seconds=total(lambda cell: cell.seconds),
    )


def token_effects(groups: Groups, plan: Plan) -> Iterator[TokenEffect]:
    for model in groups.models:
        for first, second in plan.pairs(groups.arms):
            ours, theirs = groups.paired(model, first, second, tokens)
            if not (gaps := [ours[task] - theirs[task] for task in ours]):
                continue
            sized = len(gaps) > 1
            shares = [ours[task] / theirs[task] - 1 for task in ours if sized and theirs[task]]
            yield TokenEffect(
                model,
                first,
                second,
                tasks=len(gaps),
                more=sum(gap > 0 for gap in gaps),
                fewer=sum(gap < 0 for gap in gaps),
                mean_difference=average(gaps) if sized else None,
                relative_difference=sum(gaps) / sum(theirs.values()) if shares else None,
                range=Interval(min(shares), max(shares)) if shares else None,
            )


def cost_ratio(groups: Groups, model: str, arm: str, baseline: str) -> CostRatio | None:
    def ratio(measure: Measure) -> float | None:
        ours, theirs = (sum(side.values()) for side in groups.paired(model, arm, baseline, measure))
        return ours / theirs if theirs else None

    ratios = [ratio(measure) for measure in (characters, tokens, money)]
    return None if set(ratios) == {None} else CostRatio(model, arm, *ratios)


def baseline_arm(groups: Groups, plan: Plan, run: Run) -> str | None:
    """The arm that harm, break-even and the cost ratio are measured against."""
    plain = [arm for arm in groups.arms if not run.context_characters.get(arm)]
    usual = [arm for arm in plain if arm.casefold() in _USUAL_BASELINES]
    return plan.baseline or next(iter(usual or plain), None)


def break_even(groups: Groups, run: Run, model: str, arm: str, baseline: str) -> BreakEven | None:
    size = run.context_characters.get(arm, 0) - run.context_characters.get(baseline, 0)
    overhead = mean(groups.scored(model, baseline), lambda cell: cell.retry_characters)
    if size <= 0 or overhead is None:
        return None
    return BreakEven(model, arm, size, overhead, size / overhead if overhead else None)
