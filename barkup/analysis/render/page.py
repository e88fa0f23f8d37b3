"""A report as one HTML page that needs no other file, no network and no script."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from barkup.analysis.cells import Cell
from barkup.analysis.prose.sentences import label
from barkup.analysis.render.blocks import Limits, Section, Table
from barkup.analysis.render.grid import mark
from barkup.analysis.render.outline import byline, outline
from barkup.analysis.render.plot import forest_plot
from barkup.analysis.render.slices import number
from barkup.analysis.report import Report
from barkup.core.errors import import_extra
from barkup.core.wording import clip, printable

_LIMITS = Limits(rows=1_000, tables=60, grid_cells=6_000)
_MOST_OPENED = 8_000
_MOST_TRANSCRIPT = 12_000_000  # characters on one page
_LONGEST_TEXT = 100_000


def to_html(report: Report) -> str:
    jinja2 = import_extra("jinja2", "study")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(text=_text, mark=mark, label=label, tone=_tone, facts=_facts)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.globals["id"] = id
    sections = outline(report, _LIMITS)
    opened = _within_budget(_linked(sections))
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page: str = environment.from_string(source).render(
        report=report,
        byline=byline(report),
        sections=sections,
        plot=forest_plot(report) if any(c.n for c in report.comparisons) else None,
        opened=opened,
        numbers={id(cell): index for index, cell in enumerate(opened, 1)},
    )
    return page


def _linked(sections: Iterable[Section]) -> list[Cell]:
    """The cells that the page names, once each. Discordant and wrong ones come first."""
    tables = (block for section in sections for block in section.blocks if isinstance(block, Table))
    entries = (entry for table in tables for row in table.rows for entry in row)
    links = (link for entry in entries if not isinstance(entry, str) for link in entry)
    return list({id(link.cell): link.cell for link in links}.values())


def _within_budget(cells: Sequence[Cell]) -> list[Cell]:
    kept, room = [], _MOST_TRANSCRIPT
    for cell in cells[:_MOST_OPENED]:
        size = sum(min(len(message["content"]), _LONGEST_TEXT) for message in cell.transcript)
        if size <= room:
            kept.append(cell)
            room -= size
    return kept


def _text(text: str) -> str:
    left_out = len(text) - _LONGEST_TEXT + 1
    tail = f" [capped: {left_out:,} more characters]" if left_out > 1 else ""
    return printable(clip(text, _LONGEST_TEXT).replace("\r\n", "\n")) + tail


def _tone(cell: Cell) -> str:
    if cell.status != "scored":
        return "unscored"
    return "good" if cell.succeeded else "wrong" if cell.outcome == "valid-but-wrong" else "bad"


def _facts(cell: Cell) -> Iterator[tuple[str, str]]:
    facts = {
        "Reason": cell.reason,
        "Class": cell.fault_class,
        "First attempt": cell.first_outcome,
        "Rounds": number(cell.rounds),
        "Tokens in": number(cell.input_tokens),
        "Tokens out": number(cell.output_tokens),
        "Seconds": number(cell.seconds, 1),
        "What went wrong": "\n".join(cell.differences),
        "Checks": "\n".join(f"{name}: {status}" for name, status in cell.checks.items()),
        "Citations": ", ".join(cell.citations),
    }
    return ((name, value) for name, value in facts.items() if value)
