"""The sections that look at one side of a run: a class, a check, the order, the spending."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from barkup.analysis.cells import CheckStatus
from barkup.analysis.prose.sentences import label, percent
from barkup.analysis.render.blocks import Block, Limits, note, table
from barkup.analysis.report import Report
from barkup.analysis.results.measures import Arm, Tally, TokenEffect, Usage
from barkup.core.wording import listing


def number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals}f}"


def share(tally: Tally) -> str:
    if not tally.n:
        return ""
    return f"{tally.successes:,}/{tally.n:,} ({percent(tally.successes / tally.n)})"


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


def harm(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.harm:
        return
    rows = (
        [
            label(found.model),
            found.arm,
            f"{len(found.harmed):,}/{found.tasks:,}",
            "" if found.upper_bound is None else percent(found.upper_bound),
            listing(found.harmed, "and"),
        ]
        for found in report.harm
    )
    yield from table(
        ["Model", "Arm", "Tasks harmed", "95% upper bound", "Which"], rows, limits.rows
    )
    yield note(
        f"A null task is harmed when it succeeds less often than in {report.baseline}, "
        "at the first attempt or in the end. Tasks are counted, not cells."
    )


def classes(report: Report, limits: Limits) -> Iterator[Block]:
    return _by_arm(report, limits, "Class", lambda arm: _shares(arm.classes))


def order(report: Report, limits: Limits) -> Iterator[Block]:
    # Where each arm always had one place, this would only repeat the arms' own rates.
    if any(len(arm.positions) > 1 for arm in report.arms):
        yield from _by_arm(report, limits, "Place", lambda arm: _shares(arm.positions))
        yield note("Success by the arm's recorded place among the arms of its task.")


def citations(report: Report, limits: Limits) -> Iterator[Block]:
    cited = (rule for arm in report.arms for rule in arm.citations)
    names = {rule: rule for rule in cited} | {rule: f"{rule} (decoy)" for rule in report.run.decoys}

    def counts(arm: Arm) -> dict[str, str]:
        return {name: f"{arm.citations.get(rule, 0):,}/{arm.n:,}" for rule, name in names.items()}

    if names:
        yield from _by_arm(report, limits, "Rule", counts)
        yield note("Cells whose output names the rule. To name a rule is not to follow it.")


def _shares(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {name: share(tally) for name, tally in tallies.items()}


def _by_arm(
    report: Report, limits: Limits, heading: str, entries: Callable[[Arm], Mapping[str, str]]
) -> Iterator[Block]:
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
    statuses = get_args(CheckStatus)
    rows = (
        [label(arm.model), arm.arm, name, *(f"{counts.get(status, 0):,}" for status in statuses)]
        for arm in report.arms
        for name, counts in arm.checks.items()
    )
    return table(["Model", "Arm", "Check", *statuses], rows, limits.rows)


def cost(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.usage:
        yield note("No tokens or cost were recorded.")
        return
    header = ["Model", "Arm", "Cells", "Tokens in", "Tokens out", "Cost", "Seconds", "Gaps"]
    yield from table(header, map(_spending, report.usage), limits.rows)
    yield note("Totals include unscored cells. Models count tokens differently and are not added.")
    header = ["Model", "Arms", "Tasks", "More on", "Fewer on", "Tokens a cell"]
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
    size = effect.mean_difference
    return [
        label(effect.model),
        f"{effect.first} vs {effect.second}",
        *map(number, (effect.tasks, effect.more, effect.fewer)),
        f"{direction} (one pair gives a direction only)" if size is None else f"{size:+,.0f}",
    ]
