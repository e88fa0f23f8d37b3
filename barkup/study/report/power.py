"""What a study of a given size can detect, by exact enumeration of the McNemar test.

`first_only` and `second_only` are the chances that a task succeeds in that arm alone.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

from barkup.errors import BarkupError, import_extra
from barkup.study.report.plan import check_fraction
from barkup.study.report.stats import normal_quantile, pairs_needed
from barkup.text.wording import plural, quote

MOST_TASKS = 1_000_000
_LOOK_BACK = 200


def power(n: int, first_only: float, second_only: float, alpha: float = 0.05) -> float:
    """The chance that the exact test rejects in favour of the first arm."""
    check_size(n)
    _check_chances(first_only, second_only, alpha)
    return min(1.0, _power(n, first_only, second_only, alpha))


def tasks_needed(
    first_only: float, second_only: float, target: float = 0.8, alpha: float = 0.05
) -> int:
    """The fewest tasks whose power reaches `target`."""
    _check_chances(first_only, second_only, alpha)
    check_fraction("The target power", target)
    if first_only <= second_only:
        raise BarkupError(
            "The first arm must win more tasks than it loses: "
            f"{first_only:g} is not above {second_only:g}."
        )

    def enough(n: int) -> bool:
        return _power(n, first_only, second_only, alpha) >= target

    high = 1
    while not enough(high):
        if high == MOST_TASKS:
            raise BarkupError(f"So small an effect needs more than {MOST_TASKS:,} tasks.")
        high = min(2 * high, MOST_TASKS)
    found = bisect_left(range(high), True, lo=high // 2, key=enough)
    # An exact test's power rises in a sawtooth, so a slightly smaller study may be enough too.
    sizes = range(max(1, found - _LOOK_BACK), found)
    powers = _powers(sizes, first_only, second_only, alpha) if sizes else []
    return next((n for n, chance in zip(sizes, powers, strict=True) if chance >= target), found)


def clustered_power(
    tasks: int, clusters: int, first_only: float, second_only: float, alpha: float = 0.05
) -> tuple[float, float]:
    """The power if a cluster's tasks stand or fall together, and the power if they are independent.

    The second is an upper limit that a study with few clusters does not reach. With too few
    clusters for the test to reject, both are zero.
    """
    check_size(tasks)
    check_size(clusters)
    if clusters > tasks:
        raise BarkupError(f"{plural(tasks, 'task')} cannot fill {clusters:,} clusters.")
    together, apart = (power(n, first_only, second_only, alpha) for n in (clusters, tasks))
    return (0.0, 0.0) if clusters < pairs_needed(alpha) else (together, max(together, apart))


def tasks_for_equivalence(margin: float, alpha: float = 0.05) -> int:
    """The fewest tasks whose interval fits inside the margin, when the arms never disagree."""
    return math.floor(normal_quantile(1 - alpha) ** 2 * (1 - margin) / margin) + 1


def smallest_effect(n: int, second_only: float, alpha: float, target: float = 0.8) -> float | None:
    """The least difference that `n` tasks find with the target power. None if there is none."""

    def surplus(difference: float) -> float:
        return _power(n, second_only + difference, second_only, alpha) - target

    largest = 1 - 2 * second_only
    if surplus(largest) < 0:
        return None
    return float(import_extra("scipy.optimize", "study").brentq(surplus, 0, largest, rtol=1e-6))


def _power(n: int, first_only: float, second_only: float, alpha: float) -> float:
    (chance,) = _powers([n], first_only, second_only, alpha)
    return chance


def _powers(
    sizes: Sequence[int], first_only: float, second_only: float, alpha: float
) -> list[float]:
    """The power at each of the rising `sizes`.

    It sums the chance of rejecting over every likely number of discordant pairs.
    """
    if first_only == 0:
        return [0.0] * len(sizes)
    numpy = import_extra("numpy", "study")
    binom = import_extra("scipy.stats", "study").binom
    discordant = min(1.0, first_only + second_only)
    reach = 8 * math.sqrt(sizes[-1] * discordant * (1 - discordant)) + 20
    counts = numpy.arange(
        max(0, int(sizes[0] * discordant - reach)),
        min(sizes[-1], int(sizes[-1] * discordant + reach)) + 1,
    )
    most_losses = binom.ppf(alpha / 2, counts, 0.5) - 1
    rejects = binom.cdf(most_losses, counts, second_only / discordant)
    return [float((binom.pmf(counts, n, discordant) * rejects).sum()) for n in sizes]


def check_size(n: int) -> None:
    if isinstance(n, bool) or not isinstance(n, int) or not 1 <= n <= MOST_TASKS:
        raise BarkupError(
            f"The number of tasks must be a whole number from 1 to {MOST_TASKS:,}, not {quote(n)}."
        )


def _check_chances(first_only: float, second_only: float, alpha: float) -> None:
    check_fraction("Alpha", alpha)
    for chance in (first_only, second_only):
        if not isinstance(chance, int | float) or not 0 <= chance <= 1:
            raise BarkupError(f"A share of tasks is a fraction from 0 to 1, not {quote(chance)}.")
    if first_only + second_only > 1 + 1e-12:
        raise BarkupError("The shares of tasks that each arm alone wins add up to more than 1.")
