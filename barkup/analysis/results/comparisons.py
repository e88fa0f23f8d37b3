"""Arms compared task by task within one model. Neither draws nor models are ever pooled."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from barkup.analysis.plan import Plan
from barkup.analysis.results.groups import Layout, Measure, is_control, success
from barkup.analysis.stats import paired as stats
from barkup.analysis.stats.signflip import sign_flip
from barkup.core.errors import BarkupError
from barkup.core.wording import plural

_MOST_COMPARISONS = 10_000


@dataclass(frozen=True)
class Comparison:
    """Counts are of tasks. With several draws, a task goes to the arm that succeeded more often.

    The fields from `test` on are None in a descriptive analysis.
    """

    model: str
    first: str
    second: str
    control: bool
    n: int
    both: int
    first_only: int
    second_only: int
    neither: int
    discordant: Mapping[str, float]
    """By task, the difference where it is not zero."""
    unpaired: Sequence[str]
    several_draws: bool
    units: int
    """How many independent tasks or clusters there are."""
    difference: float | None
    range: stats.Interval | None
    """The smallest and the largest difference on one task."""

    test: str | None = None
    p_exact: float | None = None
    p_mid: float | None = None
    p_holm: float | None = None
    interval: stats.Interval | None = None
    first_failures: int | None = None
    second_failures: int | None = None
    """The units on which the arm was less than perfect."""
    smallest_p: float | None = None
    verdict: str | None = None

    @property
    def first_wins(self) -> bool:
        return self.verdict == "different" and (self.difference or 0) > 0


@dataclass(frozen=True)
class Omnibus:
    """Cochran's Q over all of a model's arms. Where there is none, `note` says why."""

    model: str
    n: int
    df: int
    q: float | None = None
    p: float | None = None
    note: str | None = None


def compare_all(layout: Layout, plan: Plan, measure: Measure = success) -> list[Comparison]:
    """Every planned comparison on every model. Those on real models are one family for Holm."""
    arms, models = len(layout.arms), len(layout.models)
    pairs = math.comb(arms, 2) if plan.comparisons is None else len(plan.comparisons)
    if pairs * models > _MOST_COMPARISONS:
        raise BarkupError(
            f"{plural(arms, 'arm')} on {plural(models, 'model')} make {pairs * models:,} "
            f"comparisons, and a report holds at most {_MOST_COMPARISONS:,}."
        )
    found = [
        compare(layout, plan, model, first, second, measure)
        for model in layout.models
        for first, second in plan.pairs(layout.arms)
        if layout.planned(model, first) or layout.planned(model, second)
    ]
    family = {i: c.p_exact for i, c in enumerate(found) if c.p_exact is not None and not c.control}
    for index, adjusted in zip(family, stats.holm(list(family.values())), strict=True):
        found[index] = replace(found[index], p_holm=adjusted)
    return found


def compare(
    layout: Layout, plan: Plan, model: str, first: str, second: str, measure: Measure = success
) -> Comparison:
    ours, theirs = (layout.task_means(model, arm, measure) for arm in (first, second))
    differences = layout.differences(model, first, second, measure)
    discordant = {task: value for task, value in differences.items() if value}
    first_only = sum(value > 0 for value in discordant.values())
    neither = sum(not ours[task] and not theirs[task] for task in differences)
    units = layout.units(differences)
    unit_means = [fmean([differences[task] for task in unit]) for unit in units]
    described = Comparison(
        model,
        first,
        second,
        control=is_control(model),
        n=len(differences),
        both=len(differences) - len(discordant) - neither,
        first_only=first_only,
        second_only=len(discordant) - first_only,
        neither=neither,
        discordant=discordant,
        unpaired=[task for task in {**ours, **theirs} if task not in differences],
        several_draws=layout.has_draws(model, first) or layout.has_draws(model, second),
        units=len(units),
        difference=fmean(unit_means) if units else None,
        range=(min(differences.values()), max(differences.values())) if units else None,
    )
    if plan.descriptive:
        return described
    if not units:
        return replace(described, verdict="inconclusive")
    first_failures, second_failures = (
        sum(any(means[task] < 1 for task in unit) for unit in units) for means in (ours, theirs)
    )
    return replace(
        _tested(described, unit_means, plan),
        first_failures=first_failures,
        second_failures=second_failures,
        smallest_p=min(1.0, math.ldexp(2, -second_failures)),
    )


def _tested(found: Comparison, unit_means: Sequence[float], plan: Plan) -> Comparison:
    if found.several_draws or found.units < found.n:
        test, p_exact, p_mid = "sign-flip", sign_flip(unit_means), None
    else:
        pairs = found.first_only, found.second_only
        test, p_exact, p_mid = "mcnemar", stats.mcnemar(*pairs), stats.mcnemar_mid(*pairs)
    low, high = stats.mean_interval(unit_means, (-1, 1))
    if p_exact < plan.alpha:
        verdict = "different"
    else:
        verdict = "equivalent" if max(-low, high) < plan.margin else "inconclusive"
    return replace(
        found, test=test, p_exact=p_exact, p_mid=p_mid, interval=(low, high), verdict=verdict
    )


def omnibus_tests(layout: Layout) -> Iterator[Omnibus]:
    for model in layout.models:
        arms = [arm for arm in layout.arms if layout.scored(model, arm)]
        if len(arms) > 2:
            yield _omnibus(layout, model, arms)


def _omnibus(layout: Layout, model: str, arms: Sequence[str]) -> Omnibus:
    columns = [layout.task_means(model, arm) for arm in arms]
    tasks = [task for task in columns[0] if all(task in column for column in columns)]
    untested = Omnibus(model, len(tasks), len(arms) - 1)
    if not tasks:
        return replace(untested, note="No task is scored in every arm.")
    if len(layout.units(tasks)) < len(tasks) or any(layout.has_draws(model, a) for a in arms):
        return replace(untested, note="Q needs independent tasks with one draw each.")
    q, _, p = stats.cochran_q([[int(column[task]) for column in columns] for task in tasks])
    if q is None:
        return replace(untested, note="No task tells any two arms apart, so Q is undefined.")
    return replace(untested, q=q, p=p)
