"""The sections on tokens, money and time."""

from collections.abc import Iterator

from barkup.study.report.build import Report
from barkup.study.report.prose.numbers import label, number, points
from barkup.study.report.render.blocks import Block, Limits, note, table
from barkup.study.report.results.costs import TokenEffect, Usage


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


def _spending(usage: Usage) -> list[str]:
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
