"""What is counted for each model and arm: rates, harm, checks and citations."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from barkup.study.report import stats
from barkup.study.report.cells import Cell
from barkup.study.report.plan import Plan
from barkup.study.report.results.groups import (
    Groups,
    Measure,
    average,
    first_success,
    group,
    is_control,
    known,
    mean,
    success,
    task_means,
    tokens,
)

_SIZE_STEPS = (0, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000)


@dataclass(frozen=True)
class Tally:
    """How many of `n` cells succeeded."""

    successes: int
    n: int


@dataclass(frozen=True)
class Slice(Tally):
    """The results of an arm's cells that share a label, such as their document's format."""

    valid_but_wrong: int
    mean_tokens: float | None
    """The mean of a cell's tokens in and out together, over the cells that have both counts."""


@dataclass(frozen=True)
class Collateral:
    """The damage done by `n` accepted edits.

    `cells` of them changed more than was asked, and `places` counts all such changes.
    """

    n: int
    cells: int
    places: int


@dataclass(frozen=True)
class NumberSummary:
    """One of a grader's own numbers, over the `n` cells that have it."""

    n: int
    mean: float
    least: float
    most: float


@dataclass(frozen=True)
class ArmSummary:
    """The results of one model in one arm. Every field but `planned` counts only scored cells."""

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
    classes: Mapping[str, Slice]
    """The results in each class of task."""
    positions: Mapping[str, Slice]
    """The results at each place that the arm had in the order of running."""
    checks: Mapping[str, Mapping[str, int]]
    citations: Mapping[str, int]
    """How many cells name each rule."""
    units: int
    unit_rate: float | None
    """The mean over independent tasks or clusters, which is what a test or a gate sees."""
    fact_dependent: Tally | None
    """The successes without the null tasks, in a study that has some."""
    fact_dependent_first_attempt: Tally | None
    """The successes at the first attempt without the null tasks, in a study that has some."""
    mean_tokens: float | None
    mean_output_tokens: float | None
    collateral: Collateral | None
    conduct: Mapping[str, Mapping[str, int]]
    critical_failures: int | None
    kinds: Mapping[str, Slice]
    """The results for each kind of request."""
    formats: Mapping[str, Slice]
    """The results for each format of document."""
    sizes: Mapping[str, Slice]
    """The results for each band of document sizes."""
    numbers: Mapping[str, NumberSummary]


@dataclass(frozen=True)
class ClassTotal:
    """The successes on one class of task in one arm, summed over real models.

    It is never tested.
    """

    fault_class: str
    arm: str
    successes: int
    n: int


@dataclass(frozen=True)
class Harm:
    """The null tasks that went worse than in the baseline, at the first attempt or in the end."""

    model: str
    arm: str
    tasks: int
    harmed: Sequence[str]
    units: int
    harmed_units: int
    """How many independent tasks, or clusters, have a harmed task."""
    upper_bound: float | None
    """The upper confidence bound of the share of units that are harmed."""


def summarise(groups: Groups, plan: Plan, model: str, arm: str) -> ArmSummary:
    cells = groups.scored(model, arm)
    tally = _tally(cells)
    ordered = sorted((c for c in cells if c.order is not None), key=lambda cell: cell.order or 0)
    by_size = sorted(cells, key=lambda cell: cell.size if isinstance(cell.size, int) else 0)
    units = groups.unit_means(task_means(groups.scores(model, arm)))
    dependent = [cell for cell in cells if cell.task not in groups.null_tasks]
    critical = known(cells, lambda cell: cell.critical_failures)
    return ArmSummary(
        model,
        arm,
        control=is_control(model),
        planned=len(groups.planned(model, arm)),
        n=tally.n,
        successes=tally.successes,
        rate=mean(cells, success),
        interval=_rate_interval(groups, cells, plan) if cells and not plan.descriptive else None,
        outcomes=Counter(str(cell.outcome) for cell in cells),
        first_attempt=_tally(cells, first_success),
        mean_rounds=mean(cells, lambda cell: cell.rounds),
        mean_characters=mean(cells, lambda cell: cell.characters),
        mean_retry_characters=mean(cells, lambda cell: cell.retry_characters),
        classes=_sliced(cells, lambda cell: cell.fault_class),
        positions=_sliced(ordered, lambda cell: str(cell.order)),
        checks=_counted(cell.checks for cell in cells),
        citations=Counter(rule for cell in cells for rule in dict.fromkeys(cell.citations)),
        units=len(units),
        unit_rate=average(units) if units else None,
        fact_dependent=_tally(dependent) if groups.null_tasks else None,
        fact_dependent_first_attempt=_tally(dependent, first_success)
        if groups.null_tasks
        else None,
        mean_tokens=mean(cells, tokens),
        mean_output_tokens=mean(cells, lambda cell: cell.output_tokens),
        collateral=_collateral(cells),
        conduct=_counted(cell.conduct for cell in cells),
        critical_failures=int(sum(critical)) if critical else None,
        kinds=_sliced(cells, lambda cell: cell.kind),
        formats=_sliced(cells, lambda cell: cell.format),
        sizes=_sliced(by_size, _size_band),
        numbers=_numbers(cells),
    )


def _tally(cells: Iterable[Cell], measure: Measure = success) -> Tally:
    values = known(cells, measure)
    return Tally(int(sum(values)), len(values))


def _sliced(cells: Iterable[Cell], label: Callable[[Cell], str | None]) -> dict[str, Slice]:
    """Sum up the cells under each label. Cells without a label are left out."""
    slices = group(cells, lambda cell: label(cell) or "")
    return {name: _slice(members) for name, members in slices.items() if name}


def _slice(cells: Sequence[Cell]) -> Slice:
    return Slice(
        successes=sum(cell.succeeded for cell in cells),
        n=len(cells),
        valid_but_wrong=sum(cell.is_valid_but_wrong for cell in cells),
        mean_tokens=mean(cells, tokens),
    )


def _size_band(cell: Cell) -> str | None:
    """Name the band of sizes that a cell's document is in. The bands are the same in every run."""
    if not isinstance(cell.size, int):
        return cell.size
    for low, high in pairwise(_SIZE_STEPS):
        if cell.size < high:
            return f"{low:,} to {high - 1:,} characters"
    return f"{_SIZE_STEPS[-1]:,} characters or more"


def _numbers(cells: Iterable[Cell]) -> dict[str, NumberSummary]:
    values: dict[str, list[float]] = {}
    for cell in cells:
        for name, value in cell.numbers.items():
            values.setdefault(name, []).append(value)
    return {
        name: NumberSummary(len(each), average(each), min(each), max(each))
        for name, each in values.items()
    }


def _counted(results: Iterable[Mapping[str, str]]) -> dict[str, Counter[str]]:
    """Count how often each name, such as a check's, had each status."""
    counts: dict[str, Counter[str]] = {}
    for (name, status), count in Counter(pair for each in results for pair in each.items()).items():
        counts.setdefault(name, Counter())[status] = count
    return counts


def _collateral(cells: Sequence[Cell]) -> Collateral | None:
    places = known(cells, lambda cell: cell.collateral)
    return Collateral(len(places), sum(map(bool, places)), int(sum(places))) if places else None


def _rate_interval(groups: Groups, cells: Sequence[Cell], plan: Plan) -> stats.Interval:
    """Wilson's interval at Kish's effective size, as if a unit's cells always agreed."""
    draws = Counter(cell.task for cell in cells)
    sizes = [sum(draws[task] for task in unit) for unit in groups.units(draws)]
    effective = len(cells) ** 2 / sum(size * size for size in sizes)
    return stats.wilson(average(known(cells, success)) * effective, effective, plan.level)


def class_totals(arms: Iterable[ArmSummary]) -> Iterator[ClassTotal]:
    tallies: dict[tuple[str, str], list[Tally]] = {}
    for arm in arms:
        if not arm.control:
            for name, tally in arm.classes.items():
                tallies.setdefault((name, arm.arm), []).append(tally)
    for key, each in tallies.items():
        yield ClassTotal(*key, sum(t.successes for t in each), sum(t.n for t in each))


def harm(groups: Groups, plan: Plan, model: str, arm: str, baseline: str) -> Harm | None:
    if not groups.null_tasks:
        return None
    final, first = (groups.paired(model, arm, baseline, m) for m in (success, first_success))
    paired_tasks, _ = final
    tasks = [task for task in paired_tasks if task in groups.null_tasks]
    if not tasks:
        return None
    worse = {task for ours, theirs in (final, first) for task in ours if ours[task] < theirs[task]}
    harmed = [task for task in tasks if task in worse]
    units, harmed_units = len(groups.units(tasks)), len(groups.units(harmed))
    bound = None if plan.descriptive else stats.upper_bound(harmed_units, units, plan.level)
    return Harm(model, arm, len(tasks), harmed, units, harmed_units, bound)
