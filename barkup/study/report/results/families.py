"""All the comparisons of one table, and which of their verdicts count as findings.

A verdict is set aside when Holm's correction removes it, or when it does not also hold with the
cells that were excluded after the run.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from barkup.errors import BarkupError
from barkup.study.report.plan import Plan
from barkup.study.report.results.comparisons import Comparison, WithExcluded, compare
from barkup.study.report.results.groups import OUTCOMES, Groups
from barkup.study.report.stats import paired as stats
from barkup.text.wording import plural

MOST_COMPARISONS = 10_000
Family = Callable[[Groups, Plan], list[Comparison]]


@dataclass(frozen=True)
class Omnibus:
    """Cochran's Q over all of a model's arms. Where there is none, `note` says why."""

    model: str
    n: int
    df: int
    q: float | None = None
    p: float | None = None
    note: str | None = None


def compare_arms(groups: Groups, plan: Plan, model: str, first: str, second: str) -> Comparison:
    ours, theirs = (groups.scores(model, arm, OUTCOMES[plan.outcome]) for arm in (first, second))
    return compare(groups, plan, (first, second), (ours, theirs), model=model)


def between_arms(groups: Groups, plan: Plan) -> list[Comparison]:
    arms, models = len(groups.arms), len(groups.models)
    pairs = math.comb(arms, 2) if plan.comparisons is None else len(plan.comparisons)
    if pairs * models > MOST_COMPARISONS:
        raise BarkupError(
            f"{plural(arms, 'arm')} on {plural(models, 'model')} make {pairs * models:,} "
            f"comparisons, and a report holds at most {MOST_COMPARISONS:,}."
        )
    return [
        compare_arms(groups, plan, model, first, second)
        for model in groups.models
        for first, second in plan.pairs(groups.arms)
        if groups.planned(model, first) or groups.planned(model, second)
    ]


def too_many_models(groups: Groups) -> bool:
    return math.comb(len(groups.real_models), 2) * len(groups.arms) > MOST_COMPARISONS


def between_models(groups: Groups, plan: Plan) -> list[Comparison]:
    if too_many_models(groups):
        return []
    found = []
    for arm in groups.arms:
        for pair in plan.model_pairs(groups.real_models):
            if all(groups.planned(model, arm) for model in pair):
                ours, theirs = (groups.scores(model, arm, OUTCOMES[plan.outcome]) for model in pair)
                found.append(compare(groups, plan, pair, (ours, theirs), arm=arm))
    return found


def judged(family: Family, groups: Groups, plan: Plan, *, registered: bool) -> list[Comparison]:
    """Only a primary comparison that was `registered` is spared the correction for the others."""
    found = _corrected(family(groups, plan), plan, registered)
    if not groups.with_excluded:
        return found
    again = _corrected(family(groups.with_excluded, plan), plan, registered)
    return [_rechecked(*pair) for pair in zip(found, again, strict=True)]


def _corrected(found: Sequence[Comparison], plan: Plan, registered: bool) -> list[Comparison]:
    primary = [{c.first, c.second} == set(plan.primary or ()) for c in found]
    tests = {i: c.p_exact for i, c in enumerate(found) if c.p_exact is not None and not c.control}
    adjusted = _holm(tests)
    deciding = adjusted | _holm({i: p for i, p in tests.items() if primary[i] and registered})
    return [
        replace(
            c,
            p_holm=adjusted.get(i),
            primary=primary[i],
            set_aside="holm"
            if c.verdict == "different" and deciding.get(i, 0) >= plan.alpha
            else None,
        )
        for i, c in enumerate(found)
    ]


def _holm(tests: dict[int, float]) -> dict[int, float]:
    return dict(zip(tests, stats.holm(list(tests.values())), strict=True))


def _rechecked(found: Comparison, again: Comparison) -> Comparison:
    alike = (found.verdict, found.first_wins) == (again.verdict, again.first_wins)
    undone = found.verdict in ("different", "equivalent") and (again.set_aside or not alike)
    return replace(
        found,
        with_excluded=WithExcluded(again.n, again.difference, again.p_exact, again.verdict),
        set_aside=found.set_aside or ("exclusions" if undone else None),
    )


def omnibus_tests(groups: Groups, plan: Plan) -> Iterator[Omnibus]:
    for model in groups.models:
        arms = [arm for arm in groups.arms if groups.scored(model, arm)]
        if len(arms) > 2:
            yield _omnibus(groups, plan, model, arms)


def _omnibus(groups: Groups, plan: Plan, model: str, arms: Sequence[str]) -> Omnibus:
    columns = [groups.scores(model, arm, OUTCOMES[plan.outcome]) for arm in arms]
    tasks = [task for task in columns[0] if all(task in column for column in columns)]
    untested = Omnibus(model, len(tasks), len(arms) - 1)
    if not tasks:
        return replace(untested, note="No task is scored in every arm.")
    drawn = any(len(draws) > 1 for column in columns for draws in column.values())
    if drawn or len(groups.units(tasks)) < len(tasks):
        return replace(untested, note="Q needs independent tasks with one draw each.")
    q, _, p = stats.cochran_q([[int(column[task][0]) for column in columns] for task in tasks])
    if q is None:
        return replace(untested, note="No task tells any two arms apart, so Q is undefined.")
    return replace(untested, q=q, p=p)
