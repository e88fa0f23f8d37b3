"""The tables of success rates and of comparisons."""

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
from barkup.study.report.render.blocks import Block, Limits, Paragraph, capped, note, table
from barkup.study.report.results.arms import Arm, Tally
from barkup.study.report.results.comparisons import Comparison

Row = dict[str, str]


def tally(counted: Tally | None) -> str:
    return share(counted.successes, counted.n) if counted else ""


def interval_heading(report: Report) -> str:
    return f"{confidence(report.plan.alpha)} interval"


def keyed_table(rows: Sequence[Row], most: int, caption: str = "") -> Iterator[Block]:
    header = list(rows[0]) if rows else []
    return table(header, (list(row.values()) for row in rows), most, caption)


def arm_rows(report: Report) -> list[Row]:
    failures = sorted({name for arm in report.arms for name in arm.outcomes} & FAILURES)
    unscored = any(arm.planned > arm.n for arm in report.arms)
    weighted = any(abs((a.rate or 0) - (a.unit_rate or 0)) > 1e-9 for a in report.arms)

    def row(arm: Arm) -> Row:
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
    yield from keyed_table(rows, limits.rows)
    keys = {
        "As tested": "As tested, each cluster and each task that is in none has the same weight.",
        "Collateral": "Collateral counts the accepted edits that changed more than was asked.",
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


def _compared(
    report: Report, compared: Sequence[Comparison], limits: Limits, caption: str = ""
) -> Iterator[Block]:
    return keyed_table(comparison_rows(report, compared), limits.rows, caption)


def _in_words(
    compared: Sequence[Comparison], sentences: Sequence[str], most: int
) -> Iterator[Block]:
    pairs = sorted(
        zip(compared, sentences, strict=True), key=lambda p: (p[0].control, not p[0].primary)
    )
    for c, sentence in pairs[:most]:
        yield Paragraph(sentence, "inconclusive" if c.set_aside else c.verdict or "described")
    yield from capped(most, len(pairs), "comparisons")


def comparisons(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.comparisons:
        return
    if report.first_attempt_comparisons:
        first = report.plan.outcome == "first"
        judged = "first attempts" if first else "final outcomes, after retries"
        yield note(f"These are {judged}. The other outcome is compared further on.")
    yield from _in_words(report.comparisons, report.summary, limits.tables)
    yield from _compared(report, report.comparisons, limits)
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
        yield from _in_words(report.model_comparisons, report.model_summary, limits.tables)
        yield from _compared(report, report.model_comparisons, limits)
        yield note("Each arm by itself, on the tasks that both models have scored.")


def attempts(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.first_attempt_comparisons and not any(
        (arm.mean_rounds or 0) > 1 or arm.mean_characters is not None for arm in report.arms
    ):
        return
    rows = (
        [
            label(arm.model),
            arm.arm,
            tally(arm.first_attempt),
            share(arm.successes, arm.n),
            number(arm.mean_rounds, 2),
            number(arm.mean_characters),
            number(arm.mean_retry_characters),
        ]
        for arm in report.arms
    )
    header = ["Model", "Arm", "First attempt", "Final", "Rounds", "Characters", "In retries"]
    yield from table(header, rows, limits.rows)
    yield note("Rounds and characters are means per cell.")
    other, name = report.first_attempt_comparisons, "First attempts"
    if report.plan.outcome == "first":
        other, name = report.final_comparisons, "Final outcomes"
    yield from _compared(report, other, limits, f"{name} compared (exploratory)")


def fact_dependent(report: Report, limits: Limits) -> Iterator[Block]:
    rows = [
        [
            label(arm.model),
            arm.arm,
            tally(arm.fact_dependent_first_attempt),
            tally(arm.fact_dependent),
        ]
        for arm in report.arms
        if arm.fact_dependent and arm.fact_dependent.n
    ]
    if rows:
        yield from table(["Model", "Arm", "First attempt", "Final"], rows, limits.rows)
        yield note("The null tasks, which need nothing from the context, are left out.")
        caption = "Compared on these tasks alone (exploratory)"
        yield from _compared(report, report.fact_dependent_comparisons, limits, caption)
