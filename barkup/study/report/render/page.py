"""A report as one HTML page that needs no other file, no network and no script."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from barkup.errors import import_extra
from barkup.study.report.build import Report
from barkup.study.report.cells import Cell
from barkup.study.report.prose.numbers import amount, label, number
from barkup.study.report.render.blocks import Limits, ReportSection, Table, TableEntry
from barkup.study.report.render.grid import mark
from barkup.study.report.render.outline import GRID, byline, outline
from barkup.study.report.render.plot import forest_plot
from barkup.study.report.results.groups import group, is_control
from barkup.text.wording import clip, printable

_LIMITS = Limits(rows=1_000, tables=60, grid_cells=6_000)
_MOST_OPENED = 8_000
_MOST_TRANSCRIPT = 12_000_000  # characters on one page
_LONGEST_TEXT = 100_000
_DIFF_LINES = {"+": "added", "-": "removed"}


def to_html(report: Report) -> str:
    jinja2 = import_extra("jinja2", "study")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(
            lambda name: files(__package__).joinpath(name).read_text("utf-8")
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(text=_text, mark=mark, label=label, tone=_tone, facts=_facts)
    environment.filters.update(turns=_turns, diff_lines=_diff_lines, cells=_cells_in)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    sections = outline(report, _LIMITS)
    opened = _within_budget(_whole_tasks(_linked(sections), report.cells))
    numbers = {id(cell): index for index, cell in enumerate(opened, 1)}
    compared = *report.comparisons, *report.model_comparisons
    page: str = environment.get_template("page.html").render(
        report=report,
        byline=byline(report),
        sections=sections,
        grid=GRID,
        filters=Filters(_linked(section for section in sections if section.title == GRID)),
        plot=forest_plot(report) if any(c.n for c in compared) else None,
        tasks={task: _rows(cells) for task, cells in group(opened, lambda c: c.task).items()},
        opened=len(opened),
        number_of=lambda cell: numbers.get(id(cell)),
    )
    return page


def _cells_in(row: Iterable[TableEntry]) -> list[Cell]:
    return [link.cell for entry in row if not isinstance(entry, str) for link in entry]


def _linked(sections: Iterable[ReportSection]) -> list[Cell]:
    """The cells that the tables of these sections link to."""
    tables = (block for section in sections for block in section.blocks if isinstance(block, Table))
    return [cell for table in tables for row in table.rows for cell in _cells_in(row)]


def _whole_tasks(linked: Sequence[Cell], cells: Sequence[Cell]) -> list[Cell]:
    """Add to the linked cells their model's other cells of the same task.

    Real models go before controls, and tasks with a failure before the rest.
    """
    wanted: dict[tuple[str, str], list[Cell]] = {(c.task, c.model): [] for c in linked}
    for cell in cells:
        if (cell.task, cell.model) in wanted:
            wanted[cell.task, cell.model].append(cell)

    def interest(row: Sequence[Cell]) -> tuple[bool, bool]:
        return is_control(row[0].model), all(c.succeeded or not c.outcome for c in row)

    return [cell for row in sorted(wanted.values(), key=interest) for cell in row]


def _within_budget(cells: Sequence[Cell]) -> list[Cell]:
    """The cells whose transcripts fit on the page, taken in order."""
    kept, room = [], _MOST_TRANSCRIPT
    for cell in cells[:_MOST_OPENED]:
        texts = [*(turn["content"] for turn in cell.transcript), cell.answer or "", cell.diff or ""]
        texts.append(cell.request or "")
        size = sum(min(len(text), _LONGEST_TEXT) for text in texts)
        if size <= room:
            kept.append(cell)
            room -= size
    return kept


def _rows(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Arrange one task's cells in rows. A row holds its arms or, with only one arm, its models."""
    one_arm = len({cell.arm for cell in cells}) == 1

    def row(cell: Cell) -> str:
        return f"{cell.status == 'superseded'} {cell.draw} {'' if one_arm else cell.model}"

    return list(group(cells, row).values())


def _turns(cell: Cell) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each message in a cell's transcript.

    The kind is `task` for an opening request, `seeded` for a reply that the study wrote, `graded`
    for the last reply, and otherwise the message's role.
    """
    replies = [i for i, turn in enumerate(cell.transcript) if turn["role"] == "assistant"]
    kinds = {replies[-1]: "graded"} if replies else {}
    if replies and cell.seeded:
        kinds[replies[0]] = "seeded"
    for index, turn in enumerate(cell.transcript):
        before_any_reply = not replies or index < replies[0]
        opening = turn["role"] == "user" and before_any_reply
        yield "task" if opening else kinds.get(index, turn["role"]), turn["content"]


def _diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    return ((_DIFF_LINES.get(line[:1], "same"), line) for line in _text(diff).split("\n"))


def _text(text: str) -> str:
    """Text from a model or a document, made printable and cut to a length that a page can hold."""
    left_out = len(text) - _LONGEST_TEXT + 1
    tail = f" [capped: {left_out:,} more characters]" if left_out > 1 else ""
    return printable(clip(text, _LONGEST_TEXT).replace("\r\n", "\n")) + tail


def _tone(cell: Cell) -> str:
    """The CSS class that colours a cell by its result."""
    if cell.status != "scored":
        return "unscored"
    if cell.succeeded:
        return "good"
    return "wrong" if cell.is_valid_but_wrong else "bad"


def _facts(cell: Cell) -> Iterator[tuple[str, str]]:
    """Yield the label and the value of everything that is known about a cell."""
    facts = {
        "Reason": cell.reason,
        "Outcome, not counted": cell.outcome if cell.status != "scored" else None,
        "First attempt": cell.first_outcome if cell.rounds != 1 else None,
        "Cut off": "at the token limit" if cell.cut_off else None,
        "Collateral changes": number(cell.collateral),
        "Rounds": number(cell.rounds),
        "Tokens in": number(cell.input_tokens),
        "Tokens out": number(cell.output_tokens),
        "Seconds": number(cell.seconds, 1),
        "Conduct": "\n".join(f"{k}: {seen.replace('-', ' ')}" for k, seen in cell.conduct.items()),
        "Critical failures": number(cell.critical_failures),
        "Checks": "\n".join(f"{name}: {status}" for name, status in cell.checks.items()),
        "Numbers": "\n".join(f"{name}: {amount(value)}" for name, value in cell.numbers.items()),
        "Citations": ", ".join(cell.citations),
    }
    return ((name, value) for name, value in facts.items() if value)


_MOST_CHOICES = 24
_DISAGREE, _FAILED = "arms disagree", "any failure"


class Filters:
    """The page's menus that filter the grid, which work without a script.

    Each row of the grid carries a CSS class for every choice that it matches, and a style rule for
    each choice hides the rows that lack it. Names from the data are numbered, and never reach a
    selector.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.menus = {
            "Result": _numbered("r", [_DISAGREE, _FAILED, *sorted(set(map(mark, cells)))]),
            "Arm": _numbered("a", (cell.arm for cell in cells)),
            "Model": _numbered("m", (cell.model for cell in cells)),
            "Class": _numbered("c", (cell.fault_class for cell in cells if cell.fault_class)),
            "Kind": _numbered("k", (cell.kind for cell in cells if cell.kind)),
            "Format": _numbered("f", (cell.format for cell in cells if cell.format)),
        }

    def classes(self, cells: Sequence[Cell]) -> list[str]:
        """The CSS classes of the row that shows these cells.

        An arm and a result that are chosen together must meet in one cell, so each such pair has a
        class of its own.
        """
        results, arms, models, classes, kinds, formats = self.menus.values()
        disagree = len({cell.succeeded for cell in cells if cell.status == "scored"}) > 1
        found = []
        for cell in cells:
            names = [mark(cell)]
            if cell.status == "scored" and not cell.succeeded:
                names.append(_FAILED)
            if disagree:
                names.append(_DISAGREE)
            arm = arms.get(cell.arm, "")
            found += [prefix + results[name] for name in names for prefix in ("", arm)]
            found += [arm, models.get(cell.model, ""), classes.get(cell.fault_class or "", "")]
            found += [kinds.get(cell.kind or "", ""), formats.get(cell.format or "", "")]
        return list(dict.fromkeys(filter(None, found)))

    def selections(self) -> Iterator[tuple[str, ...]]:
        """Yield what needs a style rule: every single choice, and every arm with every result."""
        results, arms = self.menus["Result"].values(), self.menus["Arm"].values()
        yield from ((choice,) for menu in self.menus.values() for choice in menu.values())
        yield from ((arm, result) for arm in arms for result in results)


def _numbered(prefix: str, names: Iterable[str]) -> dict[str, str]:
    choices = list(dict.fromkeys(names))[:_MOST_CHOICES]
    return {name: f"{prefix}{number}" for number, name in enumerate(choices)}
