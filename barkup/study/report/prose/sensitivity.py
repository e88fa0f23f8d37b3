"""What a study of a given size can and cannot show, said before it runs."""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol

from barkup.study.report import power
from barkup.study.report.plan import Plan, check_fractions
from barkup.study.report.stats import pairs_needed, tango
from barkup.text.wording import plural


class PlannedTask(Protocol):
    """What must be known of a task to count the independent units of a study."""

    @property
    def id(self) -> str: ...

    @property
    def cluster(self) -> str | None: ...

    @property
    def null(self) -> bool: ...


def sensitivity(n: int, alpha: float = 0.05, margin: float = 0.05) -> list[str]:
    """Say what one comparison on `n` independent tasks can detect."""
    power.check_size(n)
    check_fractions(alpha, margin)
    return [*_differences(n, alpha, "task"), _equivalence(n, alpha, margin, "task")]


def design_sensitivity(
    tasks: Sequence[PlannedTask], plan: Plan, *, arms: Sequence[str], models: int, draws: int
) -> list[str]:
    """Say what a planned study can detect.

    It counts as the report will: a cluster is one unit. Null tasks are not expected to differ
    between arms, so they add no power.
    """
    if plan.descriptive:
        return [
            "The analysis is descriptive: it runs no test and makes no claim beyond these tasks."
        ]
    units, movable = count_units(tasks), count_units(task for task in tasks if not task.null)
    unit = "task" if units == len(tasks) else "cluster"
    lines = []
    if units < len(tasks):
        lines.append(
            f"Tasks in one cluster count once, so {len(tasks):,} tasks count as {units:,}."
        )
    if movable < units:
        lines.append(
            f"Null tasks should not differ, which leaves {plural(movable, unit)} that can."
        )
    if draws > 1:
        lines.append(
            "Draws are averaged within a task and add no tasks. The figures below are for one."
        )
    lines += _differences(movable, plan.alpha, unit)
    if unit == "cluster" and movable >= pairs_needed(plan.alpha):
        lines.append("That supposes that a cluster's tasks stand or fall together, the worst case.")
    if (tests := _count_tests(plan, arms, max(1, models))) > 1:
        needed = pairs_needed(plan.alpha / tests)
        reach = ", which this study cannot give" if movable < needed else ""
        advice = "" if plan.primary else " To spare one of them that, register it as `primary`."
        lines.append(
            f"The headline corrects for {tests:,} comparisons (Holm), so it needs at least "
            f"{needed} one-way {unit}s{reach}.{advice}"
        )
    return [*lines, _equivalence(units, plan.alpha, plan.margin, unit)]


def count_units(tasks: Iterable[PlannedTask]) -> int:
    """Count the independent units among tasks: the clusters, and the tasks that are in none."""
    return len({(task.cluster, None if task.cluster else task.id) for task in tasks})


def _count_tests(plan: Plan, arms: Sequence[str], models: int) -> int:
    """How many comparisons the headline will have to correct for."""
    if plan.primary:
        first, _ = plan.primary
        return models if first in arms else len(arms)
    if pairs := plan.pairs(arms):
        return len(pairs) * models
    return math.comb(models, 2) * len(arms)


def _differences(n: int, alpha: float, unit: str) -> list[str]:
    needed, units = pairs_needed(alpha), plural(n, unit)
    demand = (
        f"The exact test (p < {alpha:g}) needs at least {needed} {unit}s that one arm gets right "
        "and the other gets wrong, with none the other way."
    )
    if n < needed:
        return [demand, f"With {units} it cannot reject, whatever happens."]
    clean, noisy = (power.smallest_effect(n, losses, alpha) for losses in (0, 0.05))
    effect = (
        f"With {units}, the smallest difference found with 80% power is {100 * (clean or 1):.3g} "
        f"points if the better arm never loses a {unit}"
    )
    effect += f", and {100 * noisy:.3g} points if it loses 5% of them." if noisy else "."
    ceiling = (
        f"Beware the ceiling: if the weaker arm succeeds on more than {n - needed:,} of "
        f"{units}, not even a perfect arm can beat it."
    )
    return [demand, effect, ceiling]


def _equivalence(n: int, alpha: float, margin: float, unit: str) -> str:
    within = f"Equivalence within {100 * margin:g} points"
    reach = tango(0, 0, n, 1 - alpha).high
    fewest = power.tasks_for_equivalence(margin, alpha)
    best = f"arms that agree on every task leave an interval of ±{100 * reach:.3g} points"
    if n < fewest:
        return f"{within} cannot be shown: even {best}. It takes at least {fewest:,} {unit}s."
    return f"{within} can be shown: {best}, and each disagreement widens it."
