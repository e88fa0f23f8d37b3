"""What is counted for each model and arm: rates, spending, harm, checks and citations."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from barkup.analysis.cells import Cell, Run
from barkup.analysis.plan import Plan
from barkup.analysis.results.groups import (
    Layout,
    Measure,
    first_success,
    group,
    is_control,
    known,
    mean,
    success,
    tokens,
)
from barkup.analysis.stats import paired as stats

_USUAL_BASELINES = ("bare", "none", "baseline")


@dataclass(frozen=True)
class Tally:
    successes: int
    n: int

    @classmethod
    def of(cls, cells: Iterable[Cell], measure: Measure = success) -> "Tally":
        values = known(cells, measure)
        return cls(int(sum(values)), len(values))


@dataclass(frozen=True)
class Arm:
    """One model in one arm. Everything but `planned` is over scored cells."""

    model: str
    arm: str
    control: bool
    planned: int
    n: int
    successes: int
    rate: float | None
    interval: stats.Interval | None
    outcomes: Mapping[str, int]
    first_attempt: Tally
    mean_rounds: float | None
    mean_characters: float | None
    mean_retry_characters: float | None
    classes: Mapping[str, Tally]
    positions: Mapping[str, Tally]
    """By the arm's place in the order of running."""
    checks: Mapping[str, Mapping[str, int]]
    citations: Mapping[str, int]
    """By rule, how many cells name it."""


@dataclass(frozen=True)
class Usage:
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
    """Tokens a cell, first arm minus second. One task gives a direction and no size."""

    model: str
    first: str
    second: str
    tasks: int
    more: int
    fewer: int
    mean_difference: float | None


@dataclass(frozen=True)
class BreakEven:
    """`tasks` is None when the baseline never retries, so that the context never pays."""

    model: str
    arm: str
    context_characters: int
    retry_overhead: float
    tasks: float | None


@dataclass(frozen=True)
class Harm:
    """Null tasks that went worse than in the baseline, at the first attempt or in the end."""

    model: str
    arm: str
    tasks: int
    harmed: Sequence[str]
    upper_bound: float | None


def summarise(layout: Layout, plan: Plan, model: str, arm: str) -> Arm:
    cells = layout.scored(model, arm)
    tally = Tally.of(cells)
    classes = group((c for c in cells if c.fault_class), lambda cell: str(cell.fault_class))
    ordered = sorted((c for c in cells if c.order is not None), key=lambda cell: cell.order or 0)
    positions = group(ordered, lambda cell: str(cell.order))
    checks: dict[str, Counter[str]] = {}
    for (name, status), count in Counter(pair for c in cells for pair in c.checks.items()).items():
        checks.setdefault(name, Counter())[status] = count
    return Arm(
        model,
        arm,
        control=is_control(model),
        planned=len(layout.planned(model, arm)),
        n=tally.n,
        successes=tally.successes,
        rate=mean(cells, success),
        interval=_rate_interval(layout, cells) if cells and not plan.descriptive else None,
        outcomes=Counter(str(cell.outcome) for cell in cells),
        first_attempt=Tally.of(cells, first_success),
        mean_rounds=mean(cells, lambda cell: cell.rounds),
        mean_characters=mean(cells, lambda cell: cell.characters),
        mean_retry_characters=mean(cells, lambda cell: cell.retry_characters),
        classes={name: Tally.of(members) for name, members in classes.items()},
        positions={place: Tally.of(members) for place, members in positions.items()},
        checks=checks,
        citations=Counter(rule for cell in cells for rule in dict.fromkeys(cell.citations)),
    )


def _rate_interval(layout: Layout, cells: Sequence[Cell]) -> stats.Interval:
    """Wilson's interval at Kish's effective size, as if a unit's cells always agreed."""
    draws = Counter(cell.task for cell in cells)
    sizes = [sum(draws[task] for task in unit) for unit in layout.units(draws)]
    effective = len(cells) ** 2 / sum(size * size for size in sizes)
    return stats.wilson(fmean([cell.succeeded for cell in cells]) * effective, effective)


def usage(layout: Layout) -> Iterator[Usage]:
    for model, cells in group(layout.cells, lambda cell: cell.model).items():
        whole = _spent(model, None, cells)
        if {whole.input_tokens, whole.output_tokens, whole.cost, whole.seconds} != {None}:
            for arm, members in group(cells, lambda cell: cell.arm).items():
                yield _spent(model, arm, members)
            yield whole


def _spent(model: str, arm: str | None, cells: Sequence[Cell]) -> Usage:
    def total(measure: Measure) -> float | None:
        values = known(cells, measure)
        return sum(values) if values else None

    return Usage(
        model,
        arm,
        cells=sum(cell.status != "missing" for cell in cells),
        cells_with_tokens=len(known(cells, tokens)),
        cells_with_cost=len(known(cells, lambda cell: cell.cost)),
        input_tokens=total(lambda cell: cell.input_tokens),
        output_tokens=total(lambda cell: cell.output_tokens),
        cost=total(lambda cell: cell.cost),
        seconds=total(lambda cell: cell.seconds),
    )


def token_effects(layout: Layout, plan: Plan) -> Iterator[TokenEffect]:
    for model in layout.models:
        for first, second in plan.pairs(layout.arms):
            if values := list(layout.differences(model, first, second, tokens).values()):
                more, fewer = sum(v > 0 for v in values), sum(v < 0 for v in values)
                size = fmean(values) if len(values) > 1 else None
                yield TokenEffect(model, first, second, len(values), more, fewer, size)


def baseline_arm(layout: Layout, plan: Plan, run: Run) -> str | None:
    """The arm that harm and break-even are measured against."""
    plain = [arm for arm in layout.arms if not run.context_characters.get(arm)]
    usual = [arm for arm in plain if arm.casefold() in _USUAL_BASELINES]
    return plan.baseline or next(iter(usual or plain), None)


def break_even(layout: Layout, run: Run, model: str, arm: str, baseline: str) -> BreakEven | None:
    size = run.context_characters.get(arm, 0) - run.context_characters.get(baseline, 0)
    overhead = mean(layout.scored(model, baseline), lambda cell: cell.retry_characters)
    if size <= 0 or overhead is None:
        return None
    return BreakEven(model, arm, size, overhead, size / overhead if overhead else None)


def harm(layout: Layout, plan: Plan, model: str, arm: str, baseline: str) -> Harm | None:
    if not layout.null_tasks:
        return None
    final, first = (layout.differences(model, arm, baseline, m) for m in (success, first_success))
    tasks = [task for task in final if task in layout.null_tasks]
    if not tasks:
        return None
    harmed = [task for task in tasks if final[task] < 0 or first.get(task, 0) < 0]
    bound = None if plan.descriptive else stats.upper_bound(len(harmed), len(tasks))
    return Harm(model, arm, len(tasks), harmed, bound)
