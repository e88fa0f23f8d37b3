"""Two arms, or two models, compared task by task. Neither draws nor models are ever pooled."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from barkup.study.report.plan import Plan
from barkup.study.report.results.groups import Groups, Scores, average, is_control, paired_means
from barkup.study.report.stats import paired as stats
from barkup.study.report.stats.signflip import TIE, sign_flip

_FLOOR_RATE = 0.05
_LOW_RATE = 0.15


@dataclass(frozen=True)
class WithExcluded:
    """The same comparison, with the cells that were excluded after the run."""

    n: int
    difference: float | None
    p_exact: float | None
    verdict: str | None


@dataclass(frozen=True)
class Comparison:
    """Two arms on one `model`, or two models in one `arm`.

    Counts are of tasks. With several draws, a task goes to the side that succeeded more often.
    The fields from `test` on are unset in a descriptive analysis.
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
    """By task, the difference where it is not zero."""
    unpaired: Sequence[str]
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
    range: stats.Interval | None
    """The smallest and the largest difference on one task."""

    test: str | None = None
    p_exact: float | None = None
    p_mid: float | None = None
    p_holm: float | None = None
    interval: stats.Interval | None = None
    first_failures: int | None = None
    second_failures: int | None = None
    """The units on which the side was less than perfect."""
    smallest_p: float | None = None
    floor: bool = False
    """Whether both sides succeed so rarely that their agreement means nothing."""
    verdict: str | None = None
    primary: bool = False
    with_excluded: WithExcluded | None = None
    set_aside: str | None = None
    """Why the verdict is no finding: `holm` or `exclusions`."""

    @property
    def where(self) -> str:
        return self.model or self.arm or ""

    @property
    def first_wins(self) -> bool:
        return self.verdict == "different" and (self.difference or 0) > 0

    @property
    def ranked(self) -> tuple[str, str]:
        """The side that is ahead, and the other."""
        return (
            (self.second, self.first) if (self.difference or 0) < 0 else (self.first, self.second)
        )


def compare(
    groups: Groups,
    plan: Plan,
    names: tuple[str, str],
    scores: tuple[Scores, Scores],
    *,
    model: str | None = None,
    arm: str | None = None,
) -> Comparison:
    ours, theirs = paired_means(*scores)
    differences = {task: value - theirs[task] for task, value in ours.items()}
    discordant = {task: value for task, value in differences.items() if value}
    first_only = sum(value > 0 for value in discordant.values())
    neither = sum(not ours[task] and not theirs[task] for task in differences)
    draws = [(len(scores[0][task]), len(scores[1][task])) for task in differences]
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
        unpaired=[task for task in {**scores[0], **scores[1]} if task not in differences],
        several_draws=any(counts != (1, 1) for counts in draws),
        unequal_draws=sum(one != other for one, other in draws),
        units=len(gaps),
        units_first_better=sum(gap > TIE for gap in gaps),
        units_second_better=sum(gap < -TIE for gap in gaps),
        first_rate=average(our_units) if gaps else None,
        second_rate=average(their_units) if gaps else None,
        difference=math.fsum(gaps) / len(gaps) if gaps else None,
        range=(min(differences.values()), max(differences.values())) if gaps else None,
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


def _test(
    found: Comparison, gaps: Sequence[float], groups: Groups, scores: tuple[Scores, Scores]
) -> tuple[str, float, float | None]:
    if not found.several_draws and found.units == found.n:
        pairs = found.first_only, found.second_only
        return "mcnemar", stats.mcnemar(*pairs), stats.mcnemar_mid(*pairs)
    p = sign_flip(gaps)
    if found.unequal_draws:
        p = max(p, sign_flip(groups.unit_means(_matched_differences(*scores))))
    return "sign-flip", p, None


def _matched_differences(ours: Scores, theirs: Scores) -> dict[str, float]:
    """Each task's difference over as many draws on one side as on the other.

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
