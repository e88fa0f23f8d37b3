"""The sections that sum over tasks: rates, comparisons, slices of the run, and what it cost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from barkup.study.report.build import Report
from barkup.study.report.cells import FAILURES, CheckStatus, Observation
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
    Link,
    Paragraph,
    TableEntry,
    capped,
    note,
    table,
)
from barkup.study.report.results.arms import ArmSummary, Tally
from barkup.study.report.results.comparisons import Comparison
from barkup.study.report.results.costs import TokenEffect, UsageTotal
from barkup.text.wording import listing

Row = dict[str, str]
"""One row of a table, by the headings of its columns."""


def _tally(counted: Tally | None) -> str:
    return share(counted.successes, counted.n) if counted else ""


def interval_heading(report: Report) -> str:
    return f"{confidence(report.plan.alpha)} interval"


def _keyed_table(rows: Sequence[Row], most: int, caption: str = "") -> Iterator[Block]:
    header = list(rows[0]) if rows else []
    return table(header, (list(row.values()) for row in rows), most, caption)


def arm_rows(report: Report) -> list[Row]:
    """A row of rates for each model and arm. A column that does not apply is left blank."""
    failures = sorted({name for arm in report.arms for name in arm.outcomes} & FAILURES)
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
            "First attempt": _tally(arm.first_attempt) if report.first_attempt_comparisons else "",
            "Collateral": f"{spoilt.cells:,}/{spoilt.n:,}" if spoilt else "",
            "Tokens": number(arm.mean_tokens),
            "Tokens out": number(arm.mean_output_tokens),
            **{name: f"{arm.outcomes.get(name, 0):,}" for name in failures},
            "Unscored": f"{arm.planned - arm.n:,}" if unscored else "",
        }

    return list(map(row, report.arms))


def success(report: Report, limits: Limits) -> Iterator[Block]:
    rows = arm_rows(report)
    yield from _keyed_table(rows, limits.rows)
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
            _tally(arm.first_attempt),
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
            _tally(arm.fact_dependent_first_attempt),
            _tally(arm.fact_dependent),
        ]
        for arm in report.arms
        if arm.fact_dependent and arm.fact_dependent.n
    ]
    if rows:
        yield from table(["Model", "Arm", "First attempt", "Final"], rows, limits.rows)
        yield note("The null tasks, which need nothing from the context, are left out.")
        caption = "Compared on these tasks alone (exploratory)"
        yield from _compared(report, report.fact_dependent_comparisons, limits, caption)


def harm(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.harm:
        return
    rows = (
        [
            label(found.model),
            found.arm,
            f"{len(found.harmed):,}/{found.tasks:,}",
            f"{found.harmed_units:,}/{found.units:,}" if found.units < found.tasks else "",
            "" if found.upper_bound is None else percent(found.upper_bound),
            listing(found.harmed, "and"),
        ]
        for found in report.harm
    )
    bound = f"{confidence(report.plan.alpha)} upper bound"
    header = ["Model", "Arm", "Tasks harmed", "Clusters harmed", bound, "Which"]
    yield from table(header, rows, limits.rows)
    yield note(
        f"A null task is harmed when it succeeds less often than in {report.baseline}, "
        "at the first attempt or in the end. A cluster counts once, and cells are not counted."
    )


def conduct(report: Report, limits: Limits) -> Iterator[Block]:
    def entries(arm: ArmSummary) -> dict[str, str]:
        found = {name: _observed(counts) for name, counts in arm.conduct.items()}
        if arm.critical_failures is not None:
            found["critical failures"] = number(arm.critical_failures)
        return found

    return _by_arm(report, limits, "Outcome", entries)


def _observed(counts: Mapping[str, int]) -> str:
    seen = (name for name in get_args(Observation) if counts.get(name))
    return ", ".join(f"{counts[name]:,} {name.replace('-', ' ')}" for name in seen)


def classes(report: Report, limits: Limits) -> Iterator[Block]:
    yield from _by_arm(report, limits, "Class", lambda arm: _shares(arm.classes))
    if len({arm.model for arm in report.arms if not arm.control}) > 1:
        arms = list(dict.fromkeys(arm.arm for arm in report.arms))
        found: dict[str, dict[str, str]] = {}
        for total in report.class_totals:
            found.setdefault(total.fault_class, {})[total.arm] = share(total.successes, total.n)
        rows = ([name, *(texts.get(arm, "") for arm in arms)] for name, texts in found.items())
        caption = "Summed over models (descriptive, and never tested)"
        yield from table(["Class", *arms], rows, limits.rows, caption)


def order(report: Report, limits: Limits) -> Iterator[Block]:
    # Where each arm always had one place, this would only repeat the arms' own rates.
    if any(len(arm.positions) > 1 for arm in report.arms):
        yield from _by_arm(report, limits, "Place", lambda arm: _shares(arm.positions))
        yield note("Success by the arm's recorded place among the arms of its task.")


def citations(report: Report, limits: Limits) -> Iterator[Block]:
    cited = (rule for arm in report.arms for rule in arm.citations)
    names = {rule: rule for rule in cited} | {rule: f"{rule} (decoy)" for rule in report.run.decoys}

    def counts(arm: ArmSummary) -> dict[str, str]:
        return {name: f"{arm.citations.get(rule, 0):,}/{arm.n:,}" for rule, name in names.items()}

    if names:
        yield from _by_arm(report, limits, "Rule", counts)
        yield note("Cells whose output names the rule. To name a rule is not to follow it.")
        rows: Iterator[list[TableEntry]] = (
            [
                [Link(cell.task, cell)],
                label(cell.model),
                cell.arm,
                str(cell.draw),
                ", ".join(names[rule] for rule in dict.fromkeys(cell.citations)) or "none",
            ]
            for cell in report.cells
            if cell.status == "scored"
        )
        yield from table(
            ["Task", "Model", "Arm", "Draw", "Rules"], rows, limits.rows, "In each run"
        )


def _shares(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {name: _tally(counted) for name, counted in tallies.items()}


def _by_arm(
    report: Report, limits: Limits, heading: str, entries: Callable[[ArmSummary], Mapping[str, str]]
) -> Iterator[Block]:
    """A table with a column for each arm, and a row for each model and each name in `entries`."""
    arms = list(dict.fromkeys(arm.arm for arm in report.arms))
    found: dict[tuple[str, str], dict[str, str]] = {}
    for arm in report.arms:
        for name, text in entries(arm).items():
            found.setdefault((arm.model, name), {})[arm.arm] = text
    rows = (
        [label(model), name, *(texts.get(arm, "") for arm in arms)]
        for (model, name), texts in found.items()
    )
    return table(["Model", heading, *arms], rows, limits.rows)


def components(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield a table of how each of a grader's checks turned out."""
    statuses = get_args(CheckStatus)
    rows = (
        [label(arm.model), arm.arm, name, *(f"{counts.get(status, 0):,}" for status in statuses)]
        for arm in report.arms
        for name, counts in arm.checks.items()
    )
    return table(["Model", "Arm", "Check", *statuses], rows, limits.rows)


def break_even(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.break_even:
        return
    rows = (
        [
            label(even.model),
            even.arm,
            number(even.context_characters),
            number(even.retry_overhead),
            "never" if even.tasks is None else f"{even.tasks:,.1f} tasks",
        ]
        for even in report.break_even
    )
    yield from table(["Model", "Arm", "Context", "Retry overhead", "Break-even"], rows, limits.rows)
    yield note(
        f"The context's characters, divided by those that a {report.baseline} cell spends on "
        "retries on average. This is the best case: a context that is sent once and prevents "
        "every retry."
    )


def cost(report: Report, limits: Limits) -> Iterator[Block]:
    header = ["Model", "Arm", "Cells", "Tokens in", "Tokens out", "Cost", "Seconds", "Gaps"]
    yield from table(header, map(_spending, report.usage), limits.rows)
    if report.usage:
        yield note(
            "Totals include unscored cells. Models count tokens differently and are not added."
        )
    else:
        yield note("No tokens or cost were recorded.")
    rows = (
        [label(r.model), r.arm, *(number(x, 2) for x in (r.characters, r.tokens, r.cost))]
        for r in report.cost_ratios
    )
    header = ["Model", "Arm", "Characters", "Tokens", "Cost"]
    yield from table(header, rows, limits.rows, f"Cost ratio: times that of {report.baseline}")
    header = ["Model", "Arms", "Tasks", "More on", "Fewer on", "Tokens a cell", "Change", "Range"]
    caption = "Tokens, first arm against second (exploratory)"
    yield from table(header, map(_token_effect, report.token_effects), limits.rows, caption)


def _spending(usage: UsageTotal) -> list[str]:
    counted = {"tokens": usage.cells_with_tokens, "cost": usage.cells_with_cost}
    gaps = [f"no {what} for {usage.cells - n:,}" for what, n in counted.items() if n < usage.cells]
    return [
        label(usage.model),
        "(all arms)" if usage.arm is None else usage.arm,
        number(usage.cells),
        number(usage.input_tokens),
        number(usage.output_tokens),
        number(usage.cost, 4),
        number(usage.seconds, 1),
        ", ".join(gaps),
    ]


def _token_effect(effect: TokenEffect) -> list[str]:
    direction = "more" if effect.more else "fewer" if effect.fewer else "the same"
    size, change = effect.mean_difference, effect.relative_difference
    return [
        label(effect.model),
        f"{effect.first} vs {effect.second}",
        *map(number, (effect.tasks, effect.more, effect.fewer)),
        f"{direction} (one pair gives a direction only)" if size is None else f"{size:+,.0f}",
        "" if change is None else f"{points(change)}%",
        " to ".join(f"{points(end)}%" for end in effect.range or ()),
    ]
