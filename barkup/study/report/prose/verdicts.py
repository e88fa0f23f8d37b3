"""One comparison in words: its verdict, its counts in the unit that was tested, and its limits."""

from collections.abc import Iterator, Sequence

from barkup.study.report.plan import Plan
from barkup.study.report.prose.numbers import (
    capitalised,
    confidence,
    label,
    p_is,
    p_value,
    points,
    span,
)
from barkup.study.report.results.comparisons import Comparison
from barkup.study.report.stats import Interval, pairs_needed
from barkup.text.wording import plural

_SET_ASIDE = {
    "holm": "not after Holm",
    "exclusions": "not with the excluded cells",
    "unscored": "unscored cells could undo it",
}


def qualified_verdict(c: Comparison) -> str:
    """The verdict, followed by the reason if it was set aside."""
    return f"{c.verdict} ({_SET_ASIDE[c.set_aside]})" if c.set_aside else c.verdict or ""


def describe(c: Comparison, plan: Plan) -> str:
    """A paragraph on one comparison."""
    subject = f"{label(c.where)}, {c.first} against {c.second}:"
    if c.difference is None or c.range is None:
        return f"{subject} no task is scored in both {'models' if c.arm else 'arms'}."
    found = f"{capitalised(counts(c))}, a difference of {points(c.difference)} points"
    if c.interval is None:
        described = f"{subject} {found}; on single tasks it ranges from {span(c.range)}."
        return " ".join([described, *weights([c])])
    verdict = qualified_verdict(c)
    if c.verdict == "different":
        verdict += f", in favour of {c.ranked.ahead}"
    evidence = f"{confidence(plan.alpha)} interval {span(c.interval)}"
    evidence += f"; {'exact' if c.test == 'mcnemar' else 'sign-flip'} {p_is(c.p_exact)}"
    reasons = *_reasons(c, c.interval, plan), *weights([c]), *_cautions(c)
    return " ".join([f"{subject} {verdict}. {found} ({evidence}).", *reasons])


def counts(c: Comparison) -> str:
    """How the two sides did, counted in the tasks or clusters that the test used."""
    if c.several_draws or c.units < c.n:
        return (
            f"of {plural(c.units, unit(c))}, {c.first} did better on {c.units_first_better:,} "
            f"and worse on {c.units_second_better:,}"
        )
    ours, theirs = c.both + c.first_only, c.both + c.second_only
    return f"of {plural(c.n, 'task')}, {c.first} succeeded on {ours:,} and {c.second} on {theirs:,}"


def unit(c: Comparison) -> str:
    """The word for what the test counted. A task that is in no cluster is a cluster of one."""
    return "task" if c.units == c.n else "cluster"


def too_few(c: Comparison, plan: Plan) -> bool:
    """Whether the comparison has too few units for the test ever to reject."""
    return c.units < pairs_needed(plan.alpha)


def at_ceiling(c: Comparison, plan: Plan) -> bool:
    """Whether both sides fail so rarely that not even a perfect rival could beat either."""
    return max(c.first_failures or 0, c.second_failures or 0) < pairs_needed(plan.alpha)


def doubts(c: Comparison) -> Iterator[str]:
    """Yield what a reader must know before acting on a difference."""
    if c.interval and c.interval.low <= 0 <= c.interval.high:
        yield (
            "The interval still holds zero: the exact test shows that the two do not behave "
            f"alike, but the interval allows for rare {unit(c)}s, unseen here, that would cancel "
            "the gain."
        )
    if c.units < c.n and c.task_difference * (c.difference or 0) < 0:
        yield (
            f"Counted in single tasks, {c.ranked.behind} is ahead: a large cluster counts only "
            "once, as does a task that is in none."
        )


def weights(compared: Sequence[Comparison]) -> Iterator[str]:
    """Yield a sentence if a difference is not the one that the counts of success would give."""
    for c in compared:
        if c.cell_difference is not None and points(c.cell_difference) != points(c.difference or 0):
            which = f" of {c.first} against {c.second} for {c.where}" if len(compared) > 1 else ""
            yield (
                f"Each {unit(c)} has the same weight in a difference. If each cell had, as in the "
                f"counts of success, the {points(c.difference or 0)} points{which} would be "
                f"{points(c.cell_difference)}."
            )
            return


def _reasons(c: Comparison, interval: Interval, plan: Plan) -> Iterator[str]:
    """Yield the sentences that explain the verdict."""
    margin, needed = f"the margin of {100 * plan.margin:g} points", pairs_needed(plan.alpha)
    gap = max(map(abs, interval))
    if c.verdict == "different":
        yield from doubts(c)
        return
    if c.verdict == "equivalent":
        yield f"The whole interval lies within {margin}."
        if at_ceiling(c, plan):
            yield "Both are at the ceiling, so harder tasks might tell them apart."
        return
    if interval.low > 0 or interval.high < 0:
        yield "The interval leaves out zero, but the exact test decides, and it does not reject."
    if gap >= plan.margin:
        yield f"The data allow a gap of {100 * gap:.1f} points, beyond {margin}."
    if too_few(c, plan):
        fewest = plural(needed, unit(c))
        yield f"The test needs at least {fewest}, so it could not have found a difference."
    elif c.floor:
        yield (
            "Floor: both succeed too rarely to be told apart, or to be called alike. "
            "The tasks may be too hard, or the study may be broken."
        )
    elif at_ceiling(c, plan):
        failures = max(c.first_failures or 0, c.second_failures or 0)
        weaker = c.second if failures == c.second_failures else c.first
        failed = f"failed on only {plural(failures, unit(c))}" if failures else "never failed"
        yield (
            f"Ceiling: {weaker} {failed}, and not even a perfect rival can beat one "
            f"that fails on fewer than {needed}."
        )


def _cautions(c: Comparison) -> Iterator[str]:
    if c.set_aside == "holm":
        yield f"It does not survive Holm's correction for several tests ({p_value(c.p_holm)})."
    again = c.with_excluded
    if again and again.difference is not None and (again.n, again.p_exact) != (c.n, c.p_exact):
        yield (
            "With the cells that were excluded after the run, the difference is "
            f"{points(again.difference)} points ({p_is(again.p_exact)})."
        )
    if c.at_worst and c.at_worst.difference is not None:
        yield (
            "If the cells that only one side has scored went the worst way, the difference would "
            f"be {points(c.at_worst.difference)} points ({p_is(c.at_worst.p_exact)})."
        )
    if c.unequal_draws:
        yield (
            f"The two have unequal draws on {plural(c.unequal_draws, 'task')}, so the test must "
            "also reject on equal numbers of them."
        )
