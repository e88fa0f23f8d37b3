"""The short report: what fits on one screen of a terminal."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from barkup.study.report.build import Report
from barkup.study.report.render import rates
from barkup.study.report.render.blocks import Block, Paragraph, Table
from barkup.study.report.render.outline import rule_results
from barkup.study.report.results.comparisons import Comparison
from barkup.text.wording import clip, plural

SIZES = (12, 9, 6, 4, 3, 2)
"""The most rows in a table, from the roomiest layout to the tightest."""
_LONGEST, _WIDEST = 300, 80
_MORE = "--full gives the whole report, and --html FILE a page with every reply."


def screen(report: Report, most: int) -> Iterator[Sequence[Block]]:
    """Groups of blocks, with at most so many rows in a table and warnings in the list."""
    interval = rates.interval_heading(report)
    model = ["Model"] if len({arm.model for arm in report.arms}) > 1 else []
    yield list(rule_results(report))
    columns = [*model, "Arm", "Success", interval, "First attempt"]
    columns += ["valid-but-wrong", "Collateral", "Tokens"]
    yield list(_short(rates.arm_rows(report), columns, most))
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
    if report.comparisons and most < SIZES[0]:
        of_models = [c for c in of_models if c.primary or _is_finding(c)]
    for compared in (report.comparisons, of_models):
        real = [c for c in compared if not c.control] or compared
        ranked = sorted(real, key=lambda c: (not c.primary, not _is_finding(c)))
        yield list(_short(rates.comparison_rows(report, ranked), columns, most))
    warnings = [*report.warnings, *report.run.notes]
    if len(warnings) > most + 1:
        warnings[most:] = [f"{plural(len(warnings) - most, 'more warning')}: see --full."]
    yield [Paragraph(clip(warning, _LONGEST), "warning") for warning in warnings]
    limits = accumulate(report.cannot_show, "{} {}".format)
    ending = report.method[0], max((t for t in limits if len(t) <= _LONGEST), key=len), _MORE
    yield [Paragraph(clip(text, 2 * _LONGEST)) for text in ending]


def _is_finding(c: Comparison) -> bool:
    return c.verdict == "different" and not c.set_aside


def _short(rows: Sequence[rates.Row], columns: Sequence[str], most: int) -> Iterator[Block]:
    shown = rows[:most]
    if header := [name for name in columns if any(row.get(name) for row in shown)]:
        yield Table(
            header, [[clip(row[name], _WIDEST) for name in header] for row in shown], ruled=False
        )
    if len(rows) > most:
        yield Paragraph(f"  and {plural(len(rows) - most, 'more row')}")
