"""The exact sign-flip test, for tasks with several draws and for clusters of tasks."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from barkup.errors import import_extra

TIE = 1e-10
_MOST_ENUMERATED = 32
_MOST_ADDITIONS = 10**9
_COARSEST_GRID = 20


def sign_flip(differences: Iterable[float]) -> float:
    """The share of all ways to sign the differences whose sum is at least as far from zero."""
    moved = [difference for difference in differences if abs(difference) > TIE]
    if abs(math.fsum(moved)) <= TIE:
        return 1.0
    tail = _enumerate(moved) if len(moved) <= _MOST_ENUMERATED else _convolve(_on_grid(moved))
    return min(1.0, 2 * tail)


def _enumerate(differences: Sequence[float]) -> float:
    """The upper tail, by matching every sum of one half with the sums of the other."""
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
    """The differences as whole multiples of one step, counted.

    Many clusters of unlike sizes can need too fine a step. Rounding does not look at the sign, so
    the test of the rounded differences is exact all the same.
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
    """The lower tail of the total size of the steps that point one way, a binomial a size."""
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
