"""Tests and intervals for paired outcomes. They take numbers and know nothing of cells.

A difference is the first side minus the second, and every p is two-sided. `first_only` and
`second_only` count the discordant pairs: the tasks on which only that side succeeded.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from types import ModuleType
from typing import Any, NamedTuple

from barkup.errors import import_extra

_NUDGE = 1e-12  # keeps a solver off the ends of its range, where it would divide by zero
_REMEMBERED = 8_192  # Results are cached, since the comparisons of a large run repeat their counts.


class Interval(NamedTuple):
    """The two ends of a confidence interval, or of a range of observed values."""

    low: float
    high: float


class CochranQ(NamedTuple):
    """The result of Cochran's test. `q` and `p` are None when no task tells any two arms apart."""

    q: float | None
    df: int
    p: float | None


def _statsmodels(module: str) -> ModuleType:
    return import_extra(f"statsmodels.stats.{module}", "study")


@lru_cache(_REMEMBERED)
def mcnemar(first_only: int, second_only: int) -> float:
    """The p of the exact McNemar test."""
    table = [[0, first_only], [second_only, 0]]
    return float(_statsmodels("contingency_tables").mcnemar(table, exact=True).pvalue)


@lru_cache(_REMEMBERED)
def mcnemar_mid(first_only: int, second_only: int) -> float:
    """McNemar's mid-p, which counts the observed table by half.

    A tie has one most extreme table, not two, so only half of its chance comes off.
    """
    binom = import_extra("scipy.stats", "study").binom
    observed = float(binom.pmf(first_only, first_only + second_only, 0.5))
    if first_only == second_only:
        return 1 - observed / 2
    return max(0.0, mcnemar(first_only, second_only) - observed)


def pairs_needed(alpha: float) -> int:
    """The fewest discordant pairs, all one way, with which the exact test rejects."""
    return math.floor(1 - math.log2(alpha)) + 1


def normal_quantile(level: float) -> float:
    """The z value of a two-sided interval at this confidence level."""
    return -NormalDist().inv_cdf((1 - level) / 2)


@lru_cache(_REMEMBERED)
def wilson(successes: float, n: float, level: float = 0.95) -> Interval:
    """Wilson's score interval for a rate."""
    confint = _statsmodels("proportion").proportion_confint
    low, high = confint(successes, n, alpha=1 - level, method="wilson")
    return Interval(0.0 if successes == 0 else float(low), 1.0 if successes == n else float(high))


def upper_bound(events: int, n: int, level: float = 0.95) -> float:
    """The exact one-sided upper bound of a rate."""
    confint = _statsmodels("proportion").proportion_confint
    _, high = confint(events, n, alpha=2 * (1 - level), method="beta")
    return float(high)


def tango(first_only: int, second_only: int, n: int, level: float = 0.95) -> Interval:
    """Tango's score interval for a difference of paired rates."""
    counts = {1.0: first_only, -1.0: second_only, 0.0: n - first_only - second_only}
    return mean_interval(Counter(counts).elements(), (-1, 1), level)


def mean_interval(
    values: Iterable[float], bounds: tuple[float, float], level: float = 0.95
) -> Interval:
    """The score interval for the mean of independent values that lie within `bounds`.

    On 0 and 1 this is Wilson's interval, and on -1, 0 and 1 it is Tango's. It also takes the
    fractions between, which is what the mean of a task's draws is.
    """
    return _score_interval(tuple(sorted(Counter(values).items())), bounds, level)


@lru_cache(_REMEMBERED)
def _score_interval(
    counted: tuple[tuple[float, int], ...], bounds: tuple[float, float], level: float
) -> Interval:
    counts = dict(counted)
    mirrored = {-value: count for value, count in counts.items()}
    z = normal_quantile(level)
    least, most = bounds
    return Interval(_lower_limit(counts, least, z), -_lower_limit(mirrored, -most, z))


def _lower_limit(counts: Mapping[float, int], floor: float, z: float) -> float:
    """The smallest mean that the score test accepts.

    The likeliest distribution with a given mean weighs each value by 1 / (1 + tilt * (value -
    mean)) and leaves any rest on `floor`. Its variance is (observed - mean) / tilt, so the squared
    score is n * tilt * (observed - mean).
    """
    solve = import_extra("scipy.optimize", "study").brentq
    n = sum(counts.values())
    observed = math.fsum(value * count for value, count in counts.items()) / n
    if observed <= floor + _NUDGE:
        return float(floor)

    def excess_score(mean: float) -> float:
        def imbalance(tilt: float) -> float:
            return sum(k * (x - mean) / (1 + tilt * (x - mean)) for x, k in counts.items())

        tilt = (1 - _NUDGE) / (mean - floor)
        if imbalance(0) <= 0:
            tilt = 0
        elif imbalance(tilt) < 0:
            tilt = solve(imbalance, 0, tilt, maxiter=500)
        return n * tilt * (observed - mean) - z * z

    if excess_score(floor + _NUDGE) <= 0:
        return float(floor)
    return float(solve(excess_score, floor + _NUDGE, observed, maxiter=500))


def cochran_q(rows: Sequence[Sequence[int]]) -> CochranQ:
    """Test whether any arm differs from the rest. A row holds one task's 0 or 1 in every arm."""
    df = len(rows[0]) - 1
    if all(min(row) == max(row) for row in rows):
        return CochranQ(None, df, None)
    result = _statsmodels("contingency_tables").cochrans_q(rows)
    return CochranQ(float(result.statistic), df, float(result.pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for several tests by Holm's method, keeping their order."""
    # statsmodels has this too, but it runs the garbage collector over every cell at each call.
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


TIE = 1e-10
"""A difference this small is an error of rounding, and counts as zero."""
_MOST_ENUMERATED = 32
_MOST_ADDITIONS = 10**9
_COARSEST_GRID = 20


def sign_flip(differences: Iterable[float]) -> float:
    """The p of the exact sign-flip test, for tasks with several draws and for clusters.

    It is the share of all ways to sign the differences whose sum is at least as far from zero as
    the observed sum.
    """
    moved = [difference for difference in differences if abs(difference) > TIE]
    if abs(math.fsum(moved)) <= TIE:
        return 1.0
    tail = _enumerate(moved) if len(moved) <= _MOST_ENUMERATED else _convolve(_on_grid(moved))
    return min(1.0, 2 * tail)


def _enumerate(differences: Sequence[float]) -> float:
    """The sign-flip test's upper tail, found by matching the sums of one half with the other's."""
    numpy = import_extra("numpy", "study")

    def sums(half: Sequence[float]) -> Any:
        totals = numpy.zeros(1)
        for difference in half:
            totals = numpy.concatenate([totals - difference, totals + difference])
        return numpy.sort(totals)

    left, right = sums(differences[::2]), sums(differences[1::2])
    short = numpy.searchsorted(right, abs(math.fsum(differences)) - TIE - left)
    return math.ldexp(int((len(right) - short).sum()), -len(differences))


def _on_grid(differences: Sequence[float]) -> Counter[int]:
    """Count the differences after rounding them to whole multiples of one step.

    The step is exact unless many clusters of unlike sizes would need too fine a one. Rounding does
    not look at the sign, so the test of the rounded differences is still exact.
    """
    counts = Counter(differences)
    scale = math.lcm(*(Fraction(value).limit_denominator(10**6).denominator for value in counts))
    affordable = _MOST_ADDITIONS / len(differences) / sum(map(abs, differences))
    if scale > max(affordable, _COARSEST_GRID):
        scale = max(int(min(affordable / 10, 10**4)), _COARSEST_GRID)
    steps: Counter[int] = Counter()
    for value, count in counts.items():
        steps[int(math.copysign(max(1, round(abs(value) * scale)), value))] += count
    return steps


def _convolve(steps: Counter[int]) -> float:
    """The sign-flip test's lower tail, for too many differences to enumerate.

    Among the steps of one size, the number that point one way is binomial. The distribution of
    their total is built up one size at a time.
    """
    numpy = import_extra("numpy", "study")
    binom = import_extra("scipy.stats", "study").binom
    observed = min(
        sum(abs(step) * count for step, count in steps.items() if step * sign > 0)
        for sign in (1, -1)
    )
    chances = numpy.ones(1)
    for size in sorted(set(map(abs, steps))):
        count = steps[size] + steps[-size]
        weights = binom.pmf(numpy.arange(min(count, observed // size) + 1), count, 0.5)
        spread = numpy.zeros(min(len(chances) + size * count, observed + 1))
        for taken in numpy.flatnonzero(weights):
            window = spread[taken * size : taken * size + len(chances)]
            window += weights[taken] * chances[: len(window)]
        chances = spread
    return float(chances.sum())
