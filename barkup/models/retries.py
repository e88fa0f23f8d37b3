"""How long to wait before the next attempt."""

import math
import random
import re
import time
from collections.abc import Mapping

from barkup.models.failures import LONGEST_WAIT, Failure, Retry

FIRST_WAIT = 0.5
QUICK_WAITS = (0.1, 0.1, 0.2, 0.4)  # a dead server is reported in about a second


def next_wait(failure: Failure, retried: int, retries: int) -> float | None:
    """Seconds to wait, or None to give up."""
    if retried >= retries or failure.cause.retry is Retry.NEVER:
        return None
    if failure.cause.retry is Retry.QUICKLY:
        return QUICK_WAITS[retried] if retried < len(QUICK_WAITS) else None
    if failure.asked_wait is not None:
        return failure.asked_wait
    # Jitter keeps the threads of a study from coming back all at once.
    return min(FIRST_WAIT * 2.0 ** min(retried, 10), LONGEST_WAIT) * random.uniform(0.75, 1.0)


def asked_wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that an error response says to wait. Gemini says it in the body."""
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
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', body)
    return float(delay[1]) if delay else None


def _seconds_until(date: str) -> float:
    from email.utils import mktime_tz, parsedate_tz

    parts = parsedate_tz(date)
    return mktime_tz(parts) - time.time() if parts else math.nan
