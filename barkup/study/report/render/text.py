"""A report as text: whole or on one screen for a terminal, and as Markdown."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence

from barkup.study.report.build import Report
from barkup.study.report.render import summaries
from barkup.study.report.render.blocks import Block, Limits, Paragraph, Table, one_line
from barkup.study.report.render.outline import byline, outline, rule_results
from barkup.text.wording import clip, plural

_TERMINAL = Limits(rows=100, tables=30, grid_cells=3_000, fold_successes=True)
_MARKDOWN = Limits(rows=500, tables=60, grid_cells=6_000)
_SCREEN_LINES, _SCREEN_WIDTH = 40, 100
_WIDEST_COLUMN = 60
_MARKUP = re.compile(
    r"""[\\`*\[\]|~$#@]
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore inside a word is no emphasis
    | :(?=//) | (?<=www)\.            # bare addresses become links
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_START = re.compile(r"^(\d*)([-+.)])")


def to_terminal(report: Report, width: int | None = None) -> str:
    """The whole report, as plain text without escape codes. `width` wraps its sentences."""
    lines = _opening(report, width)
    for section in outline(report, _TERMINAL):
        lines += ["", section.title, "=" * len(section.title)]
        for block in section.blocks:
            lines += ["", *_lines(block, width)]
    return "\n".join(lines) + "\n"


def to_screen(report: Report, width: int | None = None) -> str:
    """The short report, with as many rows and warnings as one screen has room for."""

    def lines(most: int, width: int | None) -> list[str]:
        found = _opening(report, width)
        for blocks in filter(None, _screen(report, most)):
            found += ["", *(line for block in blocks for line in _lines(block, width))]
        return found

    fitting = (n for n in _SIZES if len(lines(n, width or _SCREEN_WIDTH)) <= _SCREEN_LINES)
    return "\n".join(lines(next(fitting, _SIZES[-1]), width)) + "\n"


def _opening(report: Report, width: int | None) -> list[str]:
    about = " ".join(filter(None, (f"{report.run.title}:", report.run.question)))
    texts = report.headline, "", about.removesuffix(":"), byline(report)
    return [line for text in texts for line in _wrapped(Paragraph(text), width) or [""]]


def _lines(block: Block, width: int | None) -> list[str]:
    return list(_aligned(block)) if isinstance(block, Table) else _wrapped(block, width)


def _wrapped(paragraph: Paragraph, width: int | None) -> list[str]:
    text = ("! " if paragraph.tone == "warning" else "") + one_line(paragraph.text)
    return textwrap.wrap(text, width, break_on_hyphens=False) if width else [text]


def _aligned(table: Table) -> Iterator[str]:
    from rich.cells import cell_len

    header, *rows = ([one_line(entry) for entry in row] for row in (table.header, *table.rows))
    columns = zip(header, *rows, strict=True)
    widths = [min(_WIDEST_COLUMN, max(map(cell_len, column))) for column in columns]
    if table.caption:
        yield one_line(table.caption)
    rule = [["-" * width for width in widths]] if table.ruled else []
    for row in (header, *rule, *rows):
        padded = (text + " " * (w - cell_len(text)) for text, w in zip(row, widths, strict=True))
        yield "  " + "  ".join(padded).rstrip()


def to_markdown(report: Report) -> str:
    parts = [f"# {_escaped(report.run.title)}", _escaped(report.headline)]
    parts += map(_escaped, (report.run.question, byline(report)))
    for section in outline(report, _MARKDOWN):
        parts.append(f"## {section.title}")
        for block in section.blocks:
            if isinstance(block, Table):
                parts += _pipe_table(block)
            else:
                parts.append(("> " if block.tone == "warning" else "") + _escaped(block.text))
    return "\n\n".join(filter(None, parts)) + "\n"


def _pipe_table(table: Table) -> Iterator[str]:
    def line(texts: Sequence[str]) -> str:
        return f"| {' | '.join(texts)} |"

    header, *rows = ([_inline(one_line(e)) for e in row] for row in (table.header, *table.rows))
    if table.caption:
        yield f"### {_escaped(table.caption)}"
    yield "\n".join(map(line, (header, ["---"] * len(header), *rows)))


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(text, quote=False))


def _escaped(text: str) -> str:
    """Escape a paragraph or heading, whose start could also open a list or a rule."""
    return _BLOCK_START.sub(r"\1\\\2", _inline(one_line(text).strip()))


_SIZES = (12, 9, 6, 4, 3, 2)
"""The most rows in a table of the short report, from the roomiest layout to the tightest."""
_LONGEST, _WIDEST = 300, 80
_MORE = "--full adds the details, the method and its limits. --html FILE also shows every reply."


def _screen(report: Report, most: int) -> Iterator[Sequence[Block]]:
    """Yield the short report's groups of blocks, with at most `most` rows in each table."""
    interval = summaries.interval_heading(report)
    model = ["Model"] if len({arm.model for arm in report.arms}) > 1 else []
    yield list(rule_results(report))
    columns = [*model, "Arm", "Success", interval, "First attempt"]
    columns += ["valid-but-wrong", "Collateral", "Tokens"]
    yield list(_short(summaries.arm_rows(report), columns, most))
    columns = [
        *model,
        "Arm",
        "Arms",
        "Models",
        "Difference",
        interval,
        "Range",
        "Exact p",
        "Verdict",
    ]
    of_models = report.model_comparisons
    if report.comparisons:
        # The question is then about arms, unless the plan asks about two models.
        of_models = [c for c in of_models if c.primary]
    for compared in (report.comparisons, of_models):
        real = [c for c in compared if not c.control] or compared
        ranked = sorted(real, key=lambda c: (not c.primary, not c.shows_difference))
        yield list(_short(summaries.comparison_rows(report, ranked), columns, most))
    warnings = [*report.warnings, *report.run.notes]
    if len(warnings) > most + 1:
        warnings[most:] = [f"{plural(len(warnings) - most, 'more warning')}: see --full."]
    yield [Paragraph(clip(warning, _LONGEST), "warning") for warning in warnings]
    yield [Paragraph(clip(report.method[0], 2 * _LONGEST)), Paragraph(_MORE)]


def _short(rows: Sequence[summaries.Row], columns: Sequence[str], most: int) -> Iterator[Block]:
    shown = rows[:most]
    if header := [name for name in columns if any(row.get(name) for row in shown)]:
        yield Table(
            header, [[clip(row[name], _WIDEST) for name in header] for row in shown], ruled=False
        )
    if len(rows) > most:
        yield Paragraph(f"  and {plural(len(rows) - most, 'more row')}")
