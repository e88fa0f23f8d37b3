"""The sections that sum over tasks: the rates of success, and the comparisons."""

from collections.abc import Iterator, Sequence

from barkup.study.report.build import Report
from barkup.study.report.cells import FAILURES
from barkup.study.report.prose.numbers import (
    confidence,
    label,
    number,
    p_value,
    percent,
    points,
    rate_span,
    share,
    span,
)
from barkup.study.report.prose.verdicts import qualified_verdict
from barkup.study.report.render.blocks import (
    Block,
    Limits,
    Paragraph,
    capped,
    note,
    table,
)
from barkup.study.report.results.arms import ArmSummary, Tally
from barkup.study.report.results.comparisons import Comparison

Row = dict[str, str]
"""One row of a table, by the headings of its columns."""


def tally(counted: Tally | None) -> str:
    return share(counted.successes, counted.n) if counted else ""


def interval_heading(report: Report) -> str:
    return f"{confidence(report.plan.alpha)} interval"


def _keyed_table(rows: Sequence[Row], most: int, caption: str = "") -> Iterator[Block]:
    header = list(rows[0]) if rows else []
    return table(header, (list(row.values()) for row in rows), most, caption)


def arm_rows(report: Report) -> list[Row]:
    """A row of rates for each model and arm. A column that does not apply is left blank."""
    failures = sorted({name for arm in report.arms for name in arm.outcomes} & FAILURES)
    if failures == ["failed"]:
        failures = []  # The column would only repeat the successes.
    unscored = any(arm.planned > arm.n for arm in report.arms)
    weighted = any(abs((a.rate or 0) - (a.unit_rate or 0)) > 1e-9 for a in report.arms)

    def row(arm: ArmSummary) -> Row:
        spoilt = arm.collateral
        return {
            "Model": label(arm.model),
            "Arm": arm.arm,
            "Success": share(arm.successes, arm.n) or "0/0",
            interval_heading(report): rate_span(arm.interval),
            "As tested": percent(arm.unit_rate) if weighted and arm.unit_rate is not None else "",
            "First attempt": tally(arm.first_attempt) if report.first_attempt_comparisons else "",
            "Collateral": f"{spoilt.cells:,}/{spoilt.n:,}" if spoilt else "",
            "Tokens": number(arm.mean_tokens),
            "Tokens out": number(arm.mean_output_tokens),
            **{name: f"{arm.outcomes.get(name, 0):,}" for name in failures},
            "Unscored": f"{arm.planned - arm.n:,}" if unscored else "",
        }

    return list(map(row, report.arms))


def success(report: Report, limits: Limits) -> Iterator[Block]:
    rows = arm_rows(report)
    caption = "Success by model and arm"
    if len(names := {row["Model"] for row in rows}) == 1:
        caption = f"Success by arm, on {names.pop()}"
        rows = [row | {"Model": ""} for row in rows]
    yield from _keyed_table(rows, limits.rows, caption)
    keys = {
        "As tested": "As tested is the rate when every cluster, or lone task, has the same weight.",
        "Collateral": "Collateral counts the accepted edits that changed more lines than asked.",
        "Tokens": "Tokens are the mean of a cell, in and out together.",
    }
    remarks = [text for column, text in keys.items() if any(row[column] for row in rows)]
    if not report.plan.descriptive and any(arm.units < arm.n for arm in report.arms):
        remarks.insert(0, "Rates count cells. Intervals count only independent tasks or clusters.")
    if remarks:
        yield note(" ".join(remarks))


def comparison_rows(report: Report, compared: Sequence[Comparison]) -> list[Row]:
    def row(c: Comparison) -> Row:
        place, sides = ("Model", "Arms") if c.model else ("Arm", "Models")
        return {
            place: label(c.where),
            sides: f"{c.first} vs {c.second}" + (" (primary)" if c.primary else ""),
            "Tasks": f"{c.n:,}",
            "Clusters": f"{c.units:,}" if c.units < c.n else "",
            "Difference": "" if c.difference is None else points(c.difference),
            interval_heading(report): span(c.interval) if c.interval else "",
            "Range": span(c.range) if c.range and not c.interval else "",
            "Exact p": p_value(c.p_exact),
            "Mid-p": p_value(c.p_mid),
            "Holm p": p_value(c.p_holm),
            "Smallest p": p_value(c.smallest_p),
            "Verdict": qualified_verdict(c),
        }

    return list(map(row, compared))


def comparison_table(
    report: Report, compared: Sequence[Comparison], limits: Limits, caption: str = ""
) -> Iterator[Block]:
    return _keyed_table(comparison_rows(report, compared), limits.rows, caption)


def _in_words(
    compared: Sequence[Comparison], sentences: Sequence[str], most: int
) -> Iterator[Block]:
    """Yield the sentence of each comparison, with the primary one first and the controls last."""
    order = sorted(
        range(len(compared)), key=lambda i: (compared[i].control, not compared[i].primary)
    )
    for index in order[:most]:
        c = compared[index]
        tone = "inconclusive" if c.set_aside else c.verdict or "described"
        yield Paragraph(sentences[index], tone)
    yield from capped(most, len(compared), "comparisons")


def comparisons(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.comparisons:
        return
    if report.first_attempt_comparisons:
        first = report.plan.outcome == "first"
        judged = "first attempts" if first else "final outcomes, after retries"
        yield note(f"These are {judged}. The other is under Harm and cost.")
    yield from _in_words(report.comparisons, report.summary, limits.tables)
    yield from comparison_table(report, report.comparisons, limits)
    if report.plan.descriptive:
        yield note("Differences are in points, first arm minus second. The range is over tasks.")
        return
    yield note(
        "Differences are in points, first arm minus second. The verdict follows the exact p, at "
        f"{report.plan.alpha:g}. Holm adjusts it for all of this table's tests on real models. "
        "The smallest p is what a perfect first arm would have reached."
    )
    rows = (
        [label(t.model), f"{t.n:,}", number(t.q, 2), str(t.df), p_value(t.p), t.note or ""]
        for t in report.cochran_q
    )
    header = ["Model", "Tasks", "Q", "df", "p", "Note"]
    yield from table(header, rows, limits.rows, "Cochran's Q: does any arm differ?")


def models(report: Report, limits: Limits) -> Iterator[Block]:
    if report.model_comparisons:
        yield from comparison_table(report, report.model_comparisons, limits, "Models compared")
        yield note("Each arm by itself, on the tasks that both models have scored.")
        yield from _in_words(report.model_comparisons, report.model_summary, limits.tables)
