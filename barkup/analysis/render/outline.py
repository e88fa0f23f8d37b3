"""What a report says, and in which order. The terminal, Markdown and HTML all follow this."""

from collections.abc import Iterator, Sequence

from barkup.analysis.cells import FAILURES
from barkup.analysis.prose import sentences
from barkup.analysis.prose.sentences import label, p_value, percent, points, span
from barkup.analysis.render import grid, slices
from barkup.analysis.render.blocks import (
    Block,
    Entry,
    Limits,
    Paragraph,
    Section,
    capped,
    note,
    table,
)
from barkup.analysis.report import Report
from barkup.analysis.results.comparisons import Comparison
from barkup.analysis.results.measures import Tally
from barkup.core.wording import plural

_HELD = {True: "held", False: "failed", None: "not settled"}


def outline(report: Report, limits: Limits) -> list[Section]:
    """The sections that this report has something to say in."""
    parts = {
        "Summary": _summary,
        "Success by model and arm": _rates,
        "Comparisons": _comparisons,
        "Paired tables": grid.paired_tables,
        "Valid but wrong": grid.valid_but_wrong,
        "Why cells failed": grid.failures,
        "First attempt against final": _attempts,
        "Break-even": slices.break_even,
        "Harm on null tasks": slices.harm,
        "Class by arm (exploratory)": slices.classes,
        "Components (exploratory)": slices.components,
        "Citations (exploratory)": slices.citations,
        "Order (exploratory)": slices.order,
        "Per-task grid": grid.task_grid,
        "Gate and predictions": _registered,
        "Cost": slices.cost,
        "Unscored cells": grid.unscored,
    }
    sections = (Section(title, list(part(report, limits))) for title, part in parts.items())
    return [section for section in sections if section.blocks]


def byline(report: Report) -> str:
    standing = "Exploratory" if report.exploratory else "Pre-registered"
    if report.run.amended:
        standing += ", amended after results were seen"
    scored = f"{report.statuses.get('scored', 0):,} of {plural(len(report.cells), 'cell')} scored"
    lock = f" · lock {report.run.lock_digest}" if report.run.lock_digest else ""
    return f"{standing} · {scored}{lock}"


def _summary(report: Report, limits: Limits) -> Iterator[Block]:
    yield Paragraph(report.headline, "lead")
    shown = list(zip(report.comparisons, report.summary, strict=True))[: limits.tables]
    for comparison, sentence in shown:
        yield Paragraph(sentence, comparison.verdict or "described")
    yield from capped(len(shown), len(report.summary), "comparisons")
    if report.first_attempt_comparisons:
        yield note("These are final outcomes, after retries. First attempts are compared below.")
    if report.gate:
        yield Paragraph(sentences.gate_result(report.gate, report.plan.alpha), "lead")
    for warning in (*report.warnings, *report.run.notes):
        yield Paragraph(warning, "warning")


def _rates(report: Report, limits: Limits) -> Iterator[Block]:
    failures = sorted({name for arm in report.arms for name in arm.outcomes} & FAILURES)
    rows = (
        [
            label(arm.model),
            arm.arm,
            f"{arm.successes:,}/{arm.n:,}",
            "" if arm.rate is None else percent(arm.rate),
            " to ".join(map(percent, arm.interval or ())),
            *(f"{arm.outcomes.get(name, 0):,}" for name in failures),
            f"{arm.planned - arm.n:,}" if report.unscored else "",
        ]
        for arm in report.arms
    )
    header = ["Model", "Arm", "Successes", "Rate", "95% interval", *failures, "Unscored"]
    yield from table(header, rows, limits.rows)
    if any(comparison.test == "sign-flip" for comparison in report.comparisons):
        yield note("Rates count cells. Their intervals count only independent tasks or clusters.")


def _comparisons(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.comparisons:
        return
    yield from _comparison_table(report.comparisons, limits)
    if report.plan.descriptive:
        yield note("Differences are in points, first arm minus second. The range is over tasks.")
        return
    yield note(
        "Differences are in points, first arm minus second. The verdict follows the exact p, at "
        f"{report.plan.alpha:g}. Holm adjusts it for all of this table's tests on real models. "
        "The smallest p is what a perfect first arm would have reached."
    )
    rows = (
        [
            label(test.model),
            f"{test.n:,}",
            "" if test.q is None else f"{test.q:.2f}",
            str(test.df),
            _p(test.p),
            test.note or "",
        ]
        for test in report.cochran_q
    )
    header = ["Model", "Tasks", "Q", "df", "p", "Note"]
    yield from table(header, rows, limits.rows, "Cochran's Q: does any arm differ?")


def _p(p: float | None) -> str:
    return "" if p is None else p_value(p)


def _comparison_table(
    comparisons: Sequence[Comparison], limits: Limits, caption: str = ""
) -> Iterator[Block]:
    def row(c: Comparison) -> list[Entry]:
        return [
            label(c.model),
            f"{c.first} vs {c.second}",
            f"{c.n:,}",
            "" if c.difference is None else points(c.difference),
            span(c.interval) if c.interval else "",
            span(c.range) if c.range and not c.interval else "",
            *map(_p, (c.p_exact, c.p_mid, c.p_holm, c.smallest_p)),
            c.verdict or "",
        ]

    header = ["Model", "Arms", "Tasks", "Difference", "95% interval", "Range"]
    header += ["Exact p", "Mid-p", "Holm p", "Smallest p", "Verdict"]
    return table(header, map(row, comparisons), limits.rows, caption)


def _attempts(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.first_attempt_comparisons and not any(
        (arm.mean_rounds or 0) > 1 or arm.mean_characters is not None for arm in report.arms
    ):
        return
    rows = (
        [
            label(arm.model),
            arm.arm,
            slices.share(arm.first_attempt),
            slices.share(Tally(arm.successes, arm.n)),
            slices.number(arm.mean_rounds, 2),
            slices.number(arm.mean_characters),
            slices.number(arm.mean_retry_characters),
        ]
        for arm in report.arms
    )
    header = ["Model", "Arm", "First attempt", "Final", "Rounds", "Characters", "In retries"]
    yield from table(header, rows, limits.rows)
    yield note("Rounds and characters are means per cell.")
    caption = "First attempts compared (exploratory)"
    yield from _comparison_table(report.first_attempt_comparisons, limits, caption)


def _registered(report: Report, limits: Limits) -> Iterator[Block]:
    if report.gate:
        yield Paragraph(sentences.gate_result(report.gate, report.plan.alpha))
    for result in report.predictions:
        rule = result.prediction
        yield Paragraph(f"Prediction {_HELD[result.held]}: {rule.claim}", "lead")
        yield note(f"Rule: {sentences.prediction_rule(rule)}.")
        rows = ([label(f.model), _found(f.value), _HELD[f.held]] for f in result.findings)
        yield from table(["Model", "Value", "Result"], rows, limits.rows)
        if not result.findings:
            yield note("No real model has run, and controls settle no prediction.")


def _found(value: float | str | None) -> str:
    if value is None:
        return "no data"
    return value if isinstance(value, str) else f"{value:,.6g}"
