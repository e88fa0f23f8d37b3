"""The tables of what a run cost: harm, retries, tokens and money."""

from collections.abc import Iterator

from barkup.study.report.build import Report
from barkup.study.report.prose.numbers import confidence, label, number, percent, points, share
from barkup.study.report.render.blocks import Block, Limits, note, table
from barkup.study.report.render.summaries import comparison_table, tally
from barkup.study.report.results.costs import TokenEffect, UsageTotal
from barkup.text.wording import listing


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
    yield from table(header, rows, limits.rows, "Harm on null tasks")
    yield note(
        f"A null task is harmed when it succeeds less often than in {report.baseline}, "
        "at the first attempt or in the end. A cluster counts once, and cells are not counted."
    )


def attempts(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.first_attempt_comparisons and not any(
        (arm.mean_rounds or 0) > 1 for arm in report.arms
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
    yield from table(header, rows, limits.rows, "First attempt against final")
    yield note("Rounds and characters are means per cell.")
    other, name = report.first_attempt_comparisons, "First attempts"
    if report.plan.outcome == "first":
        other, name = report.final_comparisons, "Final outcomes"
    yield from comparison_table(report, other, limits, f"{name} compared (exploratory)")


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
    header = ["Model", "Arm", "Context", "Retry overhead", "Break-even"]
    yield from table(header, rows, limits.rows, "Break-even")
    yield note(
        f"The context's characters, divided by those that a {report.baseline} cell spends on "
        "retries on average. This is the best case: a context that is sent once and prevents "
        "every retry."
    )


def spending(report: Report, limits: Limits) -> Iterator[Block]:
    header = ["Model", "Arm", "Cells", "Tokens in", "Tokens out", "Cost", "Seconds", "Gaps"]
    yield from table(header, map(_usage, report.usage), limits.rows, "Cost")
    if report.usage:
        yield note(
            "Totals include unscored cells. Models count tokens differently and are not added."
        )
    rows = (
        [label(r.model), r.arm, *(number(x, 2) for x in (r.characters, r.tokens, r.cost))]
        for r in report.cost_ratios
    )
    header = ["Model", "Arm", "Characters", "Tokens", "Cost"]
    yield from table(header, rows, limits.rows, f"Cost ratio: times that of {report.baseline}")
    header = ["Model", "Arms", "Tasks", "More on", "Fewer on", "Tokens a cell", "Change", "Range"]
    caption = "Tokens, first arm against second (exploratory)"
    yield from table(header, map(_token_effect, report.token_effects), limits.rows, caption)


def _usage(usage: UsageTotal) -> list[str]:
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
