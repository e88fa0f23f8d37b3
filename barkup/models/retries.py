"""How long to wait before the next attempt."""

import math
import random
import time
from collections.abc import Mapping

from barkup.models.failures import Failure, Retry

LONGEST_WAIT = 60.0
FIRST_WAIT = 0.5
QUICK_WAITS = (0.1, 0.2, 0.4, 0.8)


def next_wait(failure: Failure, retried: int, retries: int) -> float | None:
    """Seconds to wait, or None to give up."""
    if retried >= retries or failure.cause.retry is Retry.NEVER:
        return None
    if failure.cause.retry is Retry.QUICKLY:
        return QUICK_WAITS[retried] if retried < len(QUICK_WAITS) else None
    wait = _asked_wait(failure.headers)
    if wait is None:
        # Jitter keeps the threads of a study from coming back all at once.
        wait = FIRST_WAIT * 2 ** min(retried, 10) * random.uniform(0.75, 1.0)
    return min(wait, LONGEST_WAIT)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    readers = (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", _seconds_until),
    )
    for name, read in readers:
        try:
            seconds: float = read(headers[name])
        except (KeyError, ValueError, OverflowError):
            continue
        if not math.isnan(seconds):
            return max(seconds, 0.0)
    return None


def _seconds_until(date: str) -> float:
    from email.utils import mktime_tz, parsedate_tz

    parts = parsedate_tz(date)
    return mktime_tz(parts) - time.time() if parts else math.nan
