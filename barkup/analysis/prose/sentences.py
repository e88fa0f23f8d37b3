"""Results in plain words, which say no more than the data show."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from barkup.analysis.plan import Plan, Prediction
from barkup.analysis.results.comparisons import Comparison
from barkup.analysis.results.groups import is_control
from barkup.analysis.results.settle import GateResult
from barkup.analysis.stats.paired import Interval, pairs_needed
from barkup.core.wording import listing, plural


def label(model: str) -> str:
    return f"{model} (control)" if is_control(model) else model


def percent(rate: float) -> str:
    """Only all or nothing is shown as 100% or 0%."""
    return f"{100 * (min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate):.1f}%"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}" if round(100 * difference, 1) else "0.0"


def span(interval: Interval) -> str:
    return " to ".join(map(points, interval))


def p_value(p: float) -> str:
    return f"{p:.3g}" if p >= 1e-300 else "<1e-300"


def headline(comparisons: Sequence[Comparison], plan: Plan) -> str:
    real = [c for c in comparisons if c.n and not c.control]
    if plan.descriptive:
        return "A descriptive analysis: it tells what happened on these tasks, and claims no more."
    if not real:
        return "There is no result: no real subject has a task scored in two compared arms."
    counts = Counter(c.verdict for c in real)
    if set(counts) == {"inconclusive"}:
        cause = ""
        if all(_too_few(c, plan) for c in real):
            cause = " There are too few independent tasks for any test to reject."
        elif all(_at_ceiling(c, plan) for c in real):
            cause = " The arms are at the ceiling: they fail too rarely for any test to reject."
        return f"The result is inconclusive: it shows neither a difference nor its absence.{cause}"
    tally = listing((f"{count:,} {verdict}" for verdict, count in counts.most_common()), "and")
    return f"{plural(len(real), 'comparison')}: {tally}."


def opening(c: Comparison, plan: Plan) -> str:
    subject = f"{label(c.model)}, {c.first} against {c.second}:"
    if c.difference is None or c.range is None:
        return f"{subject} no task is scored in both arms."
    counts = f"{_counts(c)}, a difference of {points(c.difference)} points"
    if c.units < c.n:
        counts += f" averaged over {plural(c.units, 'cluster')}"
    if c.interval is None or c.p_exact is None:
        return f"{subject} {counts}; on single tasks it ranges from {span(c.range)}."
    verdict = c.verdict
    if verdict == "different":
        verdict = f"different, in favour of {c.first if c.first_wins else c.second}"
    test = "exact" if c.test == "mcnemar" else "sign-flip"
    p = f"p = {p_value(c.p_exact)}".replace("= <", "< ")
    evidence = f"(95% interval {span(c.interval)}; {test} {p})"
    return " ".join([f"{subject} {verdict}. {counts} {evidence}.", *_reasons(c, c.interval, plan)])


def _counts(c: Comparison) -> str:
    tasks = plural(c.n, "task")
    if c.several_draws:
        return (
            f"Of {tasks}, {c.first} did better on {c.first_only:,} and worse on {c.second_only:,}"
        )
    ours, theirs = c.both + c.first_only, c.both + c.second_only
    return f"Of {tasks}, {c.first} succeeded on {ours:,} and {c.second} on {theirs:,}"


def _reasons(c: Comparison, interval: Interval, plan: Plan) -> Iterator[str]:
    margin = f"the margin of {100 * plan.margin:g} points"
    if c.verdict == "different":
        if c.p_holm is not None and c.p_holm >= plan.alpha:
            yield f"It does not survive Holm's correction for several tests ({p_value(c.p_holm)})."
        return
    if c.verdict == "equivalent":
        yield f"The whole interval lies within {margin}."
        yield from _floor(c, plan)
        return
    if interval[0] > 0 or interval[1] < 0:
        yield "The interval leaves out zero, but the exact test decides, and it does not reject."
    yield f"The data allow a gap of {100 * max(map(abs, interval)):.1f} points, beyond {margin}."
    unit, needed = "task" if c.units == c.n else "cluster", pairs_needed(plan.alpha)
    if _too_few(c, plan):
        yield f"The test needs at least {needed} {unit}s, so it could not have found a difference."
    elif _at_ceiling(c, plan):
        failures = max(c.first_failures or 0, c.second_failures or 0)
        weaker = c.second if failures == c.second_failures else c.first
        failed = f"failed on only {plural(failures, unit)}" if failures else "never failed"
        yield (
            f"Ceiling: {weaker} {failed}, and not even a perfect arm can beat one "
            f"that fails on fewer than {needed}."
        )
    else:
        yield from _floor(c, plan)


def _floor(c: Comparison, plan: Plan) -> Iterator[str]:
    needed = pairs_needed(plan.alpha)
    if not c.several_draws and c.both + max(c.first_only, c.second_only) < needed:
        yield (
            f"Floor: neither arm succeeded on {needed} tasks, the fewest that can show a "
            "difference. The tasks may be too hard for this subject."
        )


def _too_few(c: Comparison, plan: Plan) -> bool:
    return c.units < pairs_needed(plan.alpha)


def _at_ceiling(c: Comparison, plan: Plan) -> bool:
    return max(c.first_failures or 0, c.second_failures or 0) < pairs_needed(plan.alpha)


def gate_result(gate: GateResult, alpha: float) -> str:
    rule = (
        f"{gate.first} must beat {gate.second} (exact test, p < {alpha:g}) "
        f"on at least {plural(gate.models_needed, 'model')}"
    )
    if not gate.models:
        return f"The gate is not settled: {rule}, and no real model has run both arms."
    won = f"{len(gate.passed_on):,} of {len(gate.models):,}"
    if gate.passed_on:
        won += f" ({listing(gate.passed_on, 'and')})"
    if gate.passed is None:
        return f"The gate is not settled, as the run is partial: {rule}, and so far does on {won}."
    return f"The gate {'passed' if gate.passed else 'failed'}: {rule}, and did on {won}."


def gate_warning(gate: GateResult, alpha: float) -> str:
    if len(gate.models) < gate.models_needed:
        return (
            f"The gate could not have passed: it needs {plural(gate.models_needed, 'model')}, "
            f"and only {len(gate.models):,} ran. Controls never count."
        )
    return (
        f"Ceiling warning: the gate could not have passed. Even a perfect {gate.first} arm wins "
        f"only where {gate.second} fails on {pairs_needed(alpha)} independent tasks or more, which "
        f"it did on {len(gate.reachable_on):,} of {plural(len(gate.models), 'model')}. "
        "That the gate failed is no evidence that the arms are alike."
    )


def cut_off_warning(model: str, failures: Mapping[str, int]) -> str:
    by_arm = ", ".join(f"{arm} {count:,}" for arm, count in failures.items())
    return (
        f"{label(model)} was cut off at the token limit in "
        f"{plural(sum(failures.values()), 'failed cell')} ({by_arm}). "
        "A higher limit might change these results."
    )


def prediction_rule(rule: Prediction) -> str:
    if rule.measure == "verdict":
        subject, tests = f"{rule.arm} against {rule.versus}", [str(rule.verdict)]
    else:
        subject = f"{rule.measure} of {rule.arm}" + (f" minus {rule.versus}" if rule.versus else "")
        bounds = {"at least": rule.at_least, "at most": rule.at_most}
        tests = [f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None]
    where = f" on {rule.fault_class} tasks" if rule.fault_class else ""
    return f"{subject}{where} is {' and '.join(tests)}"
