"""Two arms, or two models, compared task by task. Neither draws nor models are ever pooled.

A family is all the comparisons of one table: those between arms, or those between models. Within it
a verdict is set aside, and is then no finding, when Holm's correction removes it, when it does
not also hold with the cells that were excluded after the run, or when cells that are unscored on
one side only could undo it.
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from barkup.errors import BarkupError
from barkup.study.report import stats
from barkup.study.report.plan import Plan
from barkup.study.report.results.groups import (
    OUTCOMES,
    Groups,
    Scores,
    average,
    is_control,
    paired_means,
    scores_of,
)
from barkup.study.report.results.unscored import Sides, extremes
from barkup.study.report.stats import TIE, sign_flip
from barkup.text.wording import plural

_FLOOR_RATE = 0.05
_LOW_RATE = 0.15  # the floor for a side with too few successes for any test


class RankedSides(NamedTuple):
    """The two sides of a comparison, by their observed rates. In a tie, the first is ahead."""

    ahead: str
    behind: str


@dataclass(frozen=True)
class Recount:
    """What a comparison gives when cells that it left out are counted."""

    n: int
    difference: float | None
    p_exact: float | None
    verdict: str | None


@dataclass(frozen=True)
class Comparison:
    """A comparison of two arms on one `model`, or of two models in one `arm`.

    Counts are of tasks. With several draws, a task goes to the side that succeeded more often. The
    fields from `test` on are unset in a descriptive analysis.
    """

    model: str | None
    arm: str | None
    first: str
    second: str
    control: bool
    n: int
    both: int
    first_only: int
    second_only: int
    neither: int
    discordant: Mapping[str, float]
    """The difference on each task where it is not zero."""
    unpaired: Sequence[str]
    """The tasks that are left out, because only one side has them scored."""
    several_draws: bool
    unequal_draws: int
    """On how many tasks one side has more scored draws than the other."""
    units: int
    """How many independent tasks or clusters there are. The rates and tests count these."""
    units_first_better: int
    units_second_better: int
    first_rate: float | None
    second_rate: float | None
    difference: float | None
    cell_difference: float | None
    """The difference if every cell of the paired tasks has the same weight, as in a plain count."""
    range: stats.Interval | None
    """The smallest and the largest difference on one task."""

    test: str | None = None
    p_exact: float | None = None
    p_mid: float | None = None
    p_holm: float | None = None
    interval: stats.Interval | None = None
    first_failures: int | None = None
    """The number of units on which the first side was less than perfect."""
    second_failures: int | None = None
    """The number of units on which the second side was less than perfect."""
    smallest_p: float | None = None
    """The p that a perfect first side would have reached."""
    floor: bool = False
    """Whether both sides succeed so rarely that their agreement means nothing."""
    verdict: str | None = None
    primary: bool = False
    with_excluded: Recount | None = None
    at_worst: Recount | None = None
    """The result if the cells that only one side has scored had gone against the verdict."""
    set_aside: str | None = None
    """Why the verdict is no finding: `holm`, `exclusions` or `unscored`."""

    @property
    def where(self) -> str:
        """The model on which two arms are compared, or the arm in which two models are."""
        return self.model or self.arm or ""

    @property
    def task_difference(self) -> float:
        """The difference if every task has the same weight, and not every cluster."""
        return math.fsum(self.discordant.values()) / self.n if self.n else 0.0

    @property
    def first_wins(self) -> bool:
        return self.verdict == "different" and (self.difference or 0) > 0

    @property
    def shows_difference(self) -> bool:
        """Whether the verdict is `different` and has not been set aside."""
        return self.verdict == "different" and not self.set_aside

    @property
    def ranked(self) -> RankedSides:
        if (self.difference or 0) < 0:
            return RankedSides(ahead=self.second, behind=self.first)
        return RankedSides(ahead=self.first, behind=self.second)


def compare(
    groups: Groups,
    plan: Plan,
    names: tuple[str, str],
    scores: tuple[Scores, Scores],
    *,
    model: str | None = None,
    arm: str | None = None,
) -> Comparison:
    """Compare the `scores` of two sides, and test the difference unless the plan is descriptive."""
    our_draws, their_draws = scores
    ours, theirs = paired_means(our_draws, their_draws)
    differences = {task: value - theirs[task] for task, value in ours.items()}
    discordant = {task: value for task, value in differences.items() if value}
    first_only = sum(value > 0 for value in discordant.values())
    neither = sum(not ours[task] and not theirs[task] for task in differences)
    draws = [(len(our_draws[task]), len(their_draws[task])) for task in differences]
    gaps, our_units, their_units = map(groups.unit_means, (differences, ours, theirs))
    found = Comparison(
        model,
        arm,
        *names,
        control=is_control(model or ""),
        n=len(differences),
        both=len(differences) - len(discordant) - neither,
        first_only=first_only,
        second_only=len(discordant) - first_only,
        neither=neither,
        discordant=discordant,
        unpaired=[task for task in {**our_draws, **their_draws} if task not in differences],
        several_draws=any(counts != (1, 1) for counts in draws),
        unequal_draws=sum(one != other for one, other in draws),
        units=len(gaps),
        units_first_better=sum(gap > TIE for gap in gaps),
        units_second_better=sum(gap < -TIE for gap in gaps),
        first_rate=average(our_units) if gaps else None,
        second_rate=average(their_units) if gaps else None,
        difference=math.fsum(gaps) / len(gaps) if gaps else None,
        cell_difference=_pooled(our_draws, ours) - _pooled(their_draws, ours) if gaps else None,
        range=stats.Interval(min(differences.values()), max(differences.values()))
        if gaps
        else None,
    )
    if plan.descriptive:
        return found
    if not gaps:
        return replace(found, verdict="inconclusive")
    test, p_exact, p_mid = _test(found, gaps, groups, scores)
    interval = stats.mean_interval(gaps, (-1, 1), plan.level)
    floor = all(_at_floor(units, plan.alpha) for units in (our_units, their_units))
    second_failures = sum(rate < 1 for rate in their_units)
    return replace(
        found,
        test=test,
        p_exact=p_exact,
        p_mid=p_mid,
        interval=interval,
        first_failures=sum(rate < 1 for rate in our_units),
        second_failures=second_failures,
        smallest_p=min(1.0, math.ldexp(2, -second_failures)),
        floor=floor,
        verdict=_verdict(p_exact, interval, floor, plan),
    )


def _pooled(scores: Scores, tasks: Iterable[str]) -> float:
    return average([value for task in tasks for value in scores[task]])


def _test(
    found: Comparison, gaps: Sequence[float], groups: Groups, scores: tuple[Scores, Scores]
) -> tuple[str, float, float | None]:
    """Run the test that suits the data, and return its name, its exact p and any mid-p."""
    if not found.several_draws and found.units == found.n:
        pairs = found.first_only, found.second_only
        return "mcnemar", stats.mcnemar(*pairs), stats.mcnemar_mid(*pairs)
    p = sign_flip(gaps)
    if found.unequal_draws:
        p = max(p, sign_flip(groups.unit_means(_matched_differences(*scores))))
    return "sign-flip", p, None


def _matched_differences(ours: Scores, theirs: Scores) -> dict[str, float]:
    """The difference on each task, over as many draws on one side as on the other.

    The sign-flip test needs equal sides to give a gap and its negative equally often. One draw
    against the mean of eight is usually a little ahead and now and then far behind, so the spare
    draws are left out. A lottery picks them, because a table may be sorted by outcome.
    """
    differences = {}
    for task, draws in ours.items():
        if others := theirs.get(task):
            if len(draws) != len(others):
                lottery, size = random.Random(ascii(task)), min(len(draws), len(others))
                draws, others = (lottery.sample(side, size) for side in (draws, others))
            differences[task] = average(draws) - average(others)
    return differences


def _at_floor(rates: Sequence[float], alpha: float) -> bool:
    too_few = sum(rate > 0 for rate in rates) < stats.pairs_needed(alpha)
    return average(rates) < (_LOW_RATE if too_few else _FLOOR_RATE)


def _verdict(p: float, interval: stats.Interval, floor: bool, plan: Plan) -> str:
    if p < plan.alpha:
        return "different"
    within = max(map(abs, interval)) < plan.margin
    return "equivalent" if within and not floor else "inconclusive"


MOST_COMPARISONS = 10_000
_FINDINGS = ("different", "equivalent")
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
    """Make a family's comparisons, and set aside the verdicts that are no findings.

    Only a primary comparison that was `registered` is spared the correction for the others.
    """
    found = _corrected(family(groups, plan), plan, registered)
    whole, again = groups.with_excluded or groups, found
    if groups.with_excluded:
        again = _corrected(family(whole, plan), plan, registered)
        found = [
            replace(c, with_excluded=_recount(other), set_aside=_why_not(c, other, "exclusions"))
            for c, other in zip(found, again, strict=True)
        ]
    worst = [_at_worst(c, whole, plan) for c in again]
    if not any(worst):
        return found
    again = _corrected([low or c for low, c in zip(worst, again, strict=True)], plan, registered)
    return [
        replace(
            c, at_worst=_recount(low) if low else None, set_aside=_why_not(c, other, "unscored")
        )
        for c, low, other in zip(found, worst, again, strict=True)
    ]


def _at_worst(c: Comparison, groups: Groups, plan: Plan) -> Comparison | None:
    """Compare again, with the unevenly unscored cells against the verdict, if there are any."""
    if c.verdict not in _FINDINGS:
        return None
    keys = [(c.where, name) if c.model else (name, c.where) for name in (c.first, c.second)]
    if not (filled := extremes(*(groups.planned(*key) for key in keys))):
        return None

    def compared(sides: Sides) -> Comparison:
        ours, theirs = (scores_of(side, OUTCOMES[plan.outcome]) for side in sides)
        return compare(groups, plan, (c.first, c.second), (ours, theirs), model=c.model, arm=c.arm)

    if c.verdict == "different":
        return compared(filled.against_first if c.first_wins else filled.against_second)
    return max(
        map(compared, filled), key=lambda c: (c.verdict != "equivalent", abs(c.difference or 0))
    )


def _corrected(found: Sequence[Comparison], plan: Plan, registered: bool) -> list[Comparison]:
    """Apply Holm's correction to a family's tests on real models."""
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


def _recount(c: Comparison) -> Recount:
    return Recount(c.n, c.difference, c.p_exact, c.verdict)


def _why_not(found: Comparison, again: Comparison, cause: str) -> str | None:
    """Say why a verdict is set aside: its earlier reason, or `cause` if `again` contradicts it."""
    alike = (found.verdict, found.first_wins) == (again.verdict, again.first_wins)
    undone = found.verdict in _FINDINGS and (again.set_aside or not alike)
    return found.set_aside or (cause if undone else None)


def omnibus_tests(groups: Groups, plan: Plan) -> Iterator[Omnibus]:
    """Yield Cochran's Q for each model that ran three arms or more."""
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
