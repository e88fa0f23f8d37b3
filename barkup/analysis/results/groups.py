"""Cells grouped by model and arm, and the measures that are averaged over them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean

from barkup.analysis.cells import FAILURES, PENDING, SUCCESSES, Cell
from barkup.core.errors import BarkupError
from barkup.core.wording import quote, suggest

Measure = Callable[[Cell], float | None]


def is_control(model: str) -> bool:
    return model.startswith("control:")


def success(cell: Cell) -> float:
    return cell.succeeded


def first_success(cell: Cell) -> float | None:
    if cell.first_outcome is not None:
        return cell.first_outcome in SUCCESSES
    return cell.succeeded if cell.rounds == 1 else None


def tokens(cell: Cell) -> float | None:
    if cell.input_tokens is None or cell.output_tokens is None:
        return None
    return cell.input_tokens + cell.output_tokens


def known(cells: Iterable[Cell], measure: Measure) -> list[float]:
    return [value for value in map(measure, cells) if value is not None]


def mean(cells: Iterable[Cell], measure: Measure) -> float | None:
    values = known(cells, measure)
    return fmean(values) if values else None


def group(cells: Iterable[Cell], key: Callable[[Cell], str]) -> dict[str, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return dict(groups)


class Layout:
    """Models and arms keep the order in which they first appear, but controls come last."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        cells = [cell for cell in cells if cell.status != "superseded"]
        _check(cells)
        self.cells = cells
        self.models = sorted(dict.fromkeys(cell.model for cell in cells), key=is_control)
        self.arms = list(dict.fromkeys(cell.arm for cell in cells))
        self.null_tasks = {cell.task for cell in cells if cell.null_task}
        self._clusters = {cell.task: cell.cluster for cell in cells if cell.cluster}
        self._planned: dict[tuple[str, str], list[Cell]] = {}
        self._scored: dict[tuple[str, str], list[Cell]] = {}
        self._means: dict[tuple[str, str, Measure], dict[str, float]] = {}
        for cell in cells:
            self._planned.setdefault((cell.model, cell.arm), []).append(cell)
            if cell.status == "scored":
                self._scored.setdefault((cell.model, cell.arm), []).append(cell)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Each model with each arm that it has cells in."""
        return ((m, arm) for m in self.models for arm in self.arms if (m, arm) in self._planned)

    @property
    def real_models(self) -> list[str]:
        return [model for model in self.models if not is_control(model)]

    def planned(self, model: str, arm: str) -> Sequence[Cell]:
        return self._planned.get((model, arm), ())

    def scored(self, model: str, arm: str) -> Sequence[Cell]:
        return self._scored.get((model, arm), ())

    def finished(self, model: str, *arms: str) -> bool:
        return all(cell.status not in PENDING for arm in arms for cell in self.planned(model, arm))

    def has_draws(self, model: str, arm: str) -> bool:
        return len(self.scored(model, arm)) > len(self.task_means(model, arm))

    def task_means(self, model: str, arm: str, measure: Measure = success) -> dict[str, float]:
        """Each task's mean over its scored draws."""
        if (model, arm, measure) not in self._means:
            by_task = group(self.scored(model, arm), lambda cell: cell.task)
            means = {task: mean(draws, measure) for task, draws in by_task.items()}
            self._means[model, arm, measure] = {t: m for t, m in means.items() if m is not None}
        return self._means[model, arm, measure]

    def differences(
        self, model: str, first: str, second: str, measure: Measure = success
    ) -> dict[str, float]:
        """First minus second, for each task that is scored in both."""
        ours, theirs = (self.task_means(model, arm, measure) for arm in (first, second))
        return {task: value - theirs[task] for task, value in ours.items() if task in theirs}

    def units(self, tasks: Iterable[str]) -> list[list[str]]:
        """The tasks in independent groups: a cluster, or a task that is in none."""
        clusters: dict[str, list[str]] = {}
        alone = []
        for task in tasks:
            if cluster := self._clusters.get(task):
                clusters.setdefault(cluster, []).append(task)
            else:
                alone.append([task])
        return [*clusters.values(), *alone]


def _check(cells: Iterable[Cell]) -> None:
    outcomes = SUCCESSES | FAILURES
    seen = set()
    for cell in cells:
        key = cell.task, cell.model, cell.arm, cell.draw
        if key in seen:
            raise BarkupError(f"{_name(cell)} is there twice.")
        seen.add(key)
        if cell.status == "scored" and cell.outcome not in outcomes:
            raise BarkupError(
                f"{_name(cell)} has the unknown outcome {quote(cell.outcome)}. "
                + suggest(cell.outcome or "", sorted(outcomes))
            )


def _name(cell: Cell) -> str:
    return (
        f"The cell of task {quote(cell.task)}, model {quote(cell.model)}, "
        f"arm {quote(cell.arm)} and draw {cell.draw}"
    )
