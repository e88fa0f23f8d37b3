"""The sections that name single tasks and cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from barkup.study.report.build import Report
from barkup.study.report.cells import Cell
from barkup.study.report.prose.numbers import label, points
from barkup.study.report.render.blocks import (
    Block,
    Limits,
    Link,
    Table,
    TableEntry,
    capped,
    note,
    table,
)
from barkup.study.report.results.comparisons import Comparison
from barkup.study.report.results.groups import group, is_control
from barkup.text.wording import clip, listing, plural, squeezed

_MOST_DRAWS = 20
_LONGEST_CAUSE = 200
_LONGEST_REQUEST = 160
_Tasks = Mapping[str, Sequence[Cell]]


def mark(cell: Cell) -> str:
    """A cell's outcome, or its status in brackets if it was not scored."""
    return str(cell.outcome) if cell.status == "scored" else f"({cell.status})"


def _current(report: Report) -> Iterator[Cell]:
    return (cell for cell in report.cells if cell.status != "superseded")


def _tasks_by_model(report: Report) -> dict[str, _Tasks]:
    by_model = group(_current(report), lambda cell: cell.model)
    return {model: group(cells, lambda cell: cell.task) for model, cells in by_model.items()}


def _marks(cells: Sequence[Cell], arms: Iterable[str]) -> list[TableEntry]:
    by_arm = group(sorted(cells, key=lambda cell: cell.draw), lambda cell: cell.arm)
    return [[Link(mark(c), c) for c in by_arm.get(arm, [])[:_MOST_DRAWS]] for arm in arms]


def _class(cells: Sequence[Cell]) -> str:
    return next((cell.fault_class for cell in cells if cell.fault_class), "")


def paired_tables(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield each comparison's two-by-two table, and the tasks on which its sides disagree."""
    compared = [c for c in report.comparisons if c.n or c.unpaired]
    shown, tasks = compared[: limits.tables], _tasks_by_model(report)
    for c in shown:
        yield _two_by_two(c)
        cells = tasks[c.where]
        most = min(limits.rows, limits.grid_cells // len(shown))
        rows = (
            [
                task,
                _class(cells[task]),
                *_marks(cells[task], (c.first, c.second)),
                points(difference) if c.several_draws else "",
            ]
            for task, difference in c.discordant.items()
        )
        header = ["Discordant task", "Class", c.first, c.second, "Difference"]
        yield from table(header, rows, most, total=len(c.discordant))
        if c.unpaired:
            yield note(f"Unpaired, and left out: {listing(c.unpaired, 'and', most)}.")
    yield from capped(len(shown), len(compared), "comparisons")


def _two_by_two(c: Comparison) -> Table:
    caption = f"{label(c.where)}: {c.first} against {c.second}"
    both, first, second, neither = (
        f"{count:,}" for count in (c.both, c.first_only, c.second_only, c.neither)
    )
    if c.units < c.n:
        better = c.units_first_better, c.units_second_better
        counts = [f"{count:,}" for count in (*better, c.units - sum(better))]
        header = ["", f"{c.first} better", f"{c.second} better", "Level"]
        return Table(header, [["Clusters", *counts]], caption)
    if c.several_draws:
        header = ["", f"{c.first} better", f"{c.second} better", "Level", "Both always failed"]
        return Table(header, [["Tasks", first, second, both, neither]], caption)
    rows = [[f"{c.first} succeeded", both, first], [f"{c.first} failed", second, neither]]
    return Table(["", f"{c.second} succeeded", f"{c.second} failed"], rows, caption)


def valid_but_wrong(report: Report, limits: Limits) -> Iterator[Block]:
    """List the cells whose edit was accepted, but is not the one that was asked for."""
    reasons = (" ".join(cell.differences) for cell in report.valid_but_wrong)
    return _cell_table(report.valid_but_wrong, "Valid but wrong", "How it differs", reasons, limits)


def failures(report: Report, limits: Limits) -> Iterator[Block]:
    """List the failed cells with their causes.

    Valid-but-wrong cells have a table of their own.
    """
    failed = [
        cell
        for cell in report.cells
        if cell.status == "scored" and not cell.succeeded and not cell.is_valid_but_wrong
    ]
    explained = [cell for cell in failed if cell.differences or cell.checks]
    # A control may be meant to fail, and must not crowd out a model.
    explained.sort(key=lambda cell: is_control(cell.model))
    yield from _cell_table(explained, "Why cells failed", "Cause", map(_cause, explained), limits)
    if 0 < len(explained) < len(failed):
        yield note(f"No cause is recorded for {plural(len(failed) - len(explained), 'other')}.")


def _cause(cell: Cell) -> str:
    checks = [f"{name} ({status})" for name, status in cell.checks.items() if status != "pass"]
    return " · ".join([str(cell.outcome), *map(_gist, cell.differences or checks)])


def _gist(text: str) -> str:
    """Shorten an error to its start, which says what failed, and its last line, which says why."""
    first, *rest = text.strip().splitlines() or [""]
    start = first[: _LONGEST_CAUSE // 3]
    return clip(f"{start} … {rest[-1].strip()}" if rest else first, _LONGEST_CAUSE)


def unscored(report: Report, limits: Limits) -> Iterator[Block]:
    # In a partial run the missing cells must not crowd out those that went wrong.
    cells = sorted(report.unscored, key=lambda cell: cell.status == "missing")
    reasons = (f"{cell.status}: {cell.reason}" if cell.reason else cell.status for cell in cells)
    return _cell_table(cells, "Unscored cells", "Reason", reasons, limits)


def _cell_table(
    cells: Sequence[Cell], caption: str, heading: str, remarks: Iterable[str], limits: Limits
) -> Iterator[Block]:
    drawn = any(cell.draw != 1 for cell in cells)
    rows: Iterator[list[TableEntry]] = (
        [
            [Link(c.task, c)],
            label(c.model),
            c.arm,
            str(c.draw) if drawn else "",
            _class([c]),
            remark,
        ]
        for c, remark in zip(cells, remarks, strict=True)
    )
    header = ["Task", "Model", "Arm", "Draw", "Class", heading]
    return table(header, rows, limits.rows, caption, total=len(cells))


def task_grid(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield a table for each model, with a row for each task and a column for each arm."""
    by_model = _tasks_by_model(report)
    shown = list(by_model)[: limits.tables]
    arms = list(dict.fromkeys(cell.arm for cell in _current(report)))
    for model in shown:
        yield from _model_grid(
            model, by_model[model], arms, limits.grid_cells // len(shown), limits
        )
    yield from capped(len(shown), len(by_model), "models")
    draws = {cell.draw for cell in _current(report)}
    yield from capped(_MOST_DRAWS, len(draws), "draws of a task")


def _model_grid(
    model: str, tasks: _Tasks, arms: Sequence[str], room: int, limits: Limits
) -> Iterator[Block]:
    def perfect(task: str) -> bool:
        return all(cell.status == "scored" and cell.succeeded for cell in tasks[task])

    most = max(1, min(limits.rows, room // max(map(len, tasks.values()))))
    names = [task for task in tasks if not (limits.fold_successes and perfect(task))]
    if len(names) > most:
        names.sort(key=perfect)
    rows = ([task, *_about(tasks[task]), *_marks(tasks[task], arms)] for task in names)
    header = ["Task", "Request", "Class", "Cluster", "Null", *arms]
    yield from table(header, rows, most, label(model), len(names))
    if folded := len(tasks) - len(names):
        others = plural(folded, "other task" if names else "task")
        yield note(f"{label(model)}: every cell succeeded on {others}.")


def _about(cells: Sequence[Cell]) -> list[str]:
    """A task's request, class and cluster, and whether it is a null task."""
    cell = cells[0]
    request = clip(squeezed(cell.request or ""), _LONGEST_REQUEST)
    return [request, _class(cells), cell.cluster or "", "null" if cell.null_task else ""]
