"""How numbers and names are written in a report."""

from barkup.study.report.results.groups import is_control
from barkup.study.report.stats import Interval


def label(model: str) -> str:
    """A model's name, marked if it is a control."""
    return f"{model} (control)" if is_control(model) else model


def capitalised(text: str) -> str:
    """The text with a capital first letter.

    Unlike with `str.capitalize`, the rest keeps its case.
    """
    return text[:1].upper() + text[1:]


def number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals}f}"


def amount(value: float) -> str:
    """A number of unknown scale, to six significant digits."""
    return f"{value:,.6g}" if abs(value) < 10**5 else number(value)


def percent(rate: float) -> str:
    """A rate as a percentage. No rate is rounded up to 100% or down to 0%."""
    if 0 < rate < 1:
        rate = min(max(rate, 0.001), 0.999)
    return f"{100 * rate:.1f}%"


def share(count: int, n: int) -> str:
    """A count with its percentage, such as "3/4 (75.0%)"."""
    return f"{count:,}/{n:,} ({percent(count / n)})" if n else ""


def points(difference: float) -> str:
    """A difference of rates in percentage points, with its sign."""
    return f"{100 * difference:+.1f}" if round(100 * difference, 1) else "0.0"


def span(interval: Interval) -> str:
    """An interval of differences, such as "-2.0 to +8.5"."""
    return " to ".join(map(points, interval))


def rate_span(interval: Interval | None) -> str:
    """An interval of rates, such as "60.0% to 85.5%"."""
    return " to ".join(map(percent, interval or ()))


def confidence(alpha: float) -> str:
    return f"{100 - float(f'{100 * alpha:.3g}'):.10g}%"


def p_value(p: float | None) -> str:
    if p is None:
        return ""
    return f"{p:.3g}" if p >= 1e-300 else "<1e-300"


def p_is(p: float | None) -> str:
    """A p-value as a statement, such as "p = 0.03"."""
    return f"p = {p_value(p)}".replace("= <", "< ")
