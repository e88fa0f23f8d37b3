"""Cells grouped by model and arm, and the measures that are averaged over them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from barkup.errors import BarkupError
from barkup.study.report.cells import FAILURES, PENDING, SUCCESSES, Cell
from barkup.text.wording import quote, suggest

Measure = Callable[[Cell], float | None]
"""A function that takes one number from a cell, or None where the cell does not have it."""
Scores = Mapping[str, Sequence[float]]
"""A measure's value in each scored draw, by task."""


def is_control(model: str) -> bool:
    """Whether a name is that of a control: a scripted subject that checks the study itself."""
    return model.startswith("control:")


def success(cell: Cell) -> float:
    return cell.succeeded


def first_success(cell: Cell) -> float | None:
    """Whether a cell succeeded at its first attempt, or None if that is unknown."""
    if cell.first_outcome is not None:
        return cell.first_outcome in SUCCESSES
    return cell.succeeded if cell.rounds == 1 else None


OUTCOMES: dict[str, Measure] = {"final": success, "first": first_success}


def tokens(cell: Cell) -> float | None:
    if cell.input_tokens is None or cell.output_tokens is None:
        return None
    return cell.input_tokens + cell.output_tokens


def characters(cell: Cell) -> float | None:
    return cell.characters


def money(cell: Cell) -> float | None:
    return cell.cost


def known(cells: Iterable[Cell], measure: Measure) -> list[float]:
    """The values of a measure in the cells that have it."""
    return [value for value in map(measure, cells) if value is not None]


def mean(cells: Iterable[Cell], measure: Measure) -> float | None:
    values = known(cells, measure)
    return average(values) if values else None


def group(cells: Iterable[Cell], key: Callable[[Cell], str]) -> dict[str, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return dict(groups)


def average(values: Sequence[float]) -> float:
    # This is much quicker than statistics.fmean on the one or two draws of each of many tasks.
    return sum(values) / len(values)


def excluded_after_run(cell: Cell) -> bool:
    return cell.status == "excluded" and cell.outcome is not None


class Groups:
    """A run's cells, indexed by model and arm, without the superseded ones.

    Models and arms keep the order in which they first appear, but controls come last.
    """

    def __init__(self, cells: Iterable[Cell]) -> None:
        self.cells = [cell for cell in cells if cell.status != "superseded"]
        _check(self.cells)
        self.models = sorted(dict.fromkeys(cell.model for cell in self.cells), key=is_control)
        self.real_models = [model for model in self.models if not is_control(model)]
        self.arms = list(dict.fromkeys(cell.arm for cell in self.cells))
        self.null_tasks = {cell.task for cell in self.cells if cell.null_task}
        self._clusters = {cell.task: cell.cluster for cell in self.cells if cell.cluster}
        self._planned: dict[tuple[str, str], list[Cell]] = {}
        self._scored: dict[tuple[str, str], list[Cell]] = {}
        self._scores: dict[tuple[str, str, Measure], Scores] = {}
        for cell in self.cells:
            self._planned.setdefault((cell.model, cell.arm), []).append(cell)
            if cell.status == "scored":
                self._scored.setdefault((cell.model, cell.arm), []).append(cell)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Yield every pair of a model and an arm that has cells."""
        return ((m, arm) for m in self.models for arm in self.arms if (m, arm) in self._planned)

    @cached_property
    def with_excluded(self) -> "Groups | None":
        """The groups as if no cell had been excluded after the run, or None if none was."""
        if not any(map(excluded_after_run, self.cells)):
            return None
        return Groups(
            replace(c, status="scored") if excluded_after_run(c) else c for c in self.cells
        )

    def only(self, wanted: Callable[[Cell], bool]) -> "Groups":
        return Groups(filter(wanted, self.cells))

    def planned(self, model: str, arm: str) -> Sequence[Cell]:
        return self._planned.get((model, arm), ())

    def scored(self, model: str, arm: str) -> Sequence[Cell]:
        return self._scored.get((model, arm), ())

    def finished(self, model: str, *arms: str) -> bool:
        """Whether no cell of the model in these arms is still to run."""
        return all(cell.status not in PENDING for arm in arms for cell in self.planned(model, arm))

    def scores(self, model: str, arm: str, measure: Measure = success) -> Scores:
        if (model, arm, measure) not in self._scores:
            self._scores[model, arm, measure] = scores_of(self.scored(model, arm), measure)
        return self._scores[model, arm, measure]

    def paired(
        self, model: str, first: str, second: str, measure: Measure = success
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The mean of a measure on each task, in two arms, for the tasks that both have scored."""
        return paired_means(self.scores(model, first, measure), self.scores(model, second, measure))

    def units(self, tasks: Iterable[str]) -> list[list[str]]:
        """Sort tasks into independent units: a cluster, or a task that is in none."""
        clusters: dict[str, list[str]] = {}
        alone = []
        for task in tasks:
            if cluster := self._clusters.get(task):
                clusters.setdefault(cluster, []).append(task)
            else:
                alone.append([task])
        return [*clusters.values(), *alone]

    def unit_means(self, by_task: Mapping[str, float]) -> list[float]:
        """Average the tasks' values within each independent unit."""
        if not self._clusters:
            return list(by_task.values())
        return [average([by_task[task] for task in unit]) for unit in self.units(by_task)]


def scores_of(cells: Iterable[Cell], measure: Measure) -> Scores:
    found: dict[str, list[float]] = {}
    for cell in sorted(cells, key=attrgetter("draw")):
        if cell.status == "scored" and (value := measure(cell)) is not None:
            found.setdefault(cell.task, []).append(value)
    return found


def task_means(scores: Scores) -> dict[str, float]:
    return {task: average(draws) for task, draws in scores.items()}


def paired_means(ours: Scores, theirs: Scores) -> tuple[dict[str, float], dict[str, float]]:
    """The mean over draws on each task, for two sides, on the tasks that both have."""
    tasks = [task for task in ours if task in theirs]
    return {t: average(ours[t]) for t in tasks}, {t: average(theirs[t]) for t in tasks}


def _check(cells: Iterable[Cell]) -> None:
    outcomes = SUCCESSES | FAILURES
    seen = set()
    for cell in cells:
        if cell.key in seen:
            raise BarkupError(f"{_name(cell)} is there twice.")
        seen.add(cell.key)
        if (cell.status == "scored" or excluded_after_run(cell)) and cell.outcome not in outcomes:
            raise BarkupError(
                f"{_name(cell)} has the unknown outcome {quote(cell.outcome)}. "
                + suggest(cell.outcome or "", sorted(outcomes))
            )


def _name(cell: Cell) -> str:
    return (
        f"The cell of task {quote(cell.task)}, model {quote(cell.model)}, "
        f"arm {quote(cell.arm)} and draw {cell.draw}"
    )
