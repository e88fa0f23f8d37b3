"""The gate and the predictions in words."""

from collections.abc import Iterator

from barkup.study.report.plan import Gate, Plan, Prediction
from barkup.study.report.power import tasks_for_equivalence
from barkup.study.report.prose.numbers import confidence, percent, points, rate_span, span
from barkup.study.report.results.gates import GateFinding, GateResult
from barkup.study.report.stats import pairs_needed
from barkup.text.wording import listing, plural

_MOST_FINDINGS = 3


def gate_result(found: GateResult, plan: Plan) -> str:
    """A sentence that says what the gate demands, and whether it passed."""
    assert plan.gate
    gate, place = plan.gate, _place(found)
    count = "every " + place
    if gate.models or gate.kind == "beats":
        count = f"at least {plural(found.models_needed, place)}"
    on = "in" if found.between_models else "on"
    rule = f"{_demand(gate, plan, found.alpha)} {on} {count}"
    if not found.models:
        return f"The gate is not settled: {rule}, and {_nothing_to_judge(gate)}."
    won = f"{len(found.passed_on):,} of {len(found.models):,}"
    if gate.kind != "beats":
        shown = (_finding(each, gate, found.alpha) for each in found.findings)
        won += f" ({listing(shown, 'and', _MOST_FINDINGS)})"
    elif found.passed_on:
        won += f" ({listing(found.passed_on, 'and')})"
    if found.passed is None:
        return f"The gate is not settled, as the run is partial: {rule}, and so far does on {won}."
    if found.undone_by_exclusions:
        return f"The gate failed: {rule}, and does so only without cells excluded after the run."
    if found.undone_by_unscored:
        return f"The gate failed: {rule}, and would not if its unscored cells went the worst way."
    if found.worse_on and len(found.models) > 1:
        worse = f"{gate.first} is significantly worse {on} {listing(found.worse_on, 'and')}"
        return f"The gate failed, as {worse}: {rule}, and did on {won}."
    return f"The gate {'passed' if found.passed else 'failed'}: {rule}, and did on {won}."


def _place(found: GateResult) -> str:
    """The word for where a gate is judged: on models if it names arms, and in arms otherwise."""
    return "arm" if found.between_models else "model"


def at_attempt(plan: Plan) -> str:
    """The words to add to a claim when the plan judges first attempts, and not final outcomes."""
    return " at the first attempt" if plan.outcome == "first" else ""


def _demand(gate: Gate, plan: Plan, alpha: float) -> str:
    when = at_attempt(plan)
    if gate.at_least is not None:
        return f"{gate.first} must reach a rate of {100 * gate.at_least:g}%{when}"
    if gate.margin is not None:
        rival = gate.second or "the earlier run"
        return f"{gate.first} must come within {100 * gate.margin:g} points of {rival}{when}"
    corrected = ", corrected for several tries" if alpha < plan.alpha else ""
    return f"{gate.first} must beat {gate.second}{when} (exact test, p < {alpha:.3g}{corrected})"


def _nothing_to_judge(gate: Gate) -> str:
    if gate.earlier:
        return "no earlier run (--earlier) has a task, model and arm in common with this one"
    return "no real model has run " + ("both arms" if gate.second else "it")


def _finding(found: GateFinding, gate: Gate, alpha: float) -> str:
    rate = gate.kind == "minimum"
    value, task_value = (
        percent(each) if rate else f"{points(each)} points"
        for each in (found.value, found.task_value)
    )
    text = f"{found.model}: {value}"
    if task_value != value:
        text = f"{found.model}: {task_value} by task and {value} by cluster"
    if found.interval is None:
        return text
    interval = rate_span(found.interval) if rate else span(found.interval)
    return f"{text}, {confidence(alpha)} interval {interval}"


def gate_warnings(found: GateResult, plan: Plan) -> Iterator[str]:
    """Yield the reasons why the gate's result may mean less than it seems to."""
    assert plan.gate
    gate, place, judged = plan.gate, _place(found), len(found.models)
    if found.could_have_passed is False and judged < found.models_needed:
        yield (
            f"The gate could not have passed: it needs {plural(found.models_needed, place)}, "
            f"and only {judged:,} could be judged. Controls never count."
        )
    elif found.could_have_passed is False and gate.kind == "beats":
        yield (
            f"Ceiling warning: the gate could not have passed. Even a perfect {gate.first} wins "
            f"only where {gate.second} fails on {pairs_needed(found.alpha)} independent tasks or "
            f"more, which it did on {len(found.reachable_on):,} of {plural(judged, place)}. "
            "That the gate failed is no evidence that the two are alike."
        )
    if gate.margin is not None:
        yield from _margin_warnings(found, gate.margin)
    if found.passed and gate.at_least is not None:
        lows = [each.interval.low for each in found.findings if each.held and each.interval]
        if lows and min(lows) < gate.at_least:
            yield (
                "The gate judges the rate on these tasks. On others like them it could be as low "
                f"as {percent(min(lows))}."
            )
    if gate.kind == "beats":
        reversed_on = [each.model for each in found.findings if each.task_value <= 0 < each.value]
        if reversed_on and found.passed is False:
            yield (
                f"The gate also counts single tasks, by which {gate.first} is not ahead for "
                f"{listing(reversed_on, 'and')}."
            )


def _margin_warnings(found: GateResult, margin: float) -> Iterator[str]:
    missed = [each for each in found.findings if not each.held]
    if any(each.floor for each in missed):
        yield "Floor: both sides of the gate almost never succeed, which passes no gate."
    elif (
        found.passed is False
        and not found.worse_on
        and any(min(each.value, each.task_value) > -margin for each in missed)
    ):
        cause = "could not have passed" if found.could_have_passed is False else "failed"
        yield (
            f"The gate {cause} for want of evidence: the whole interval must lie above "
            f"{points(-margin)}. Even two sides that always agree need "
            f"{tasks_for_equivalence(margin, found.alpha):,} independent tasks for that."
        )
    unpaired = dict.fromkeys(task for each in found.findings for task in each.unpaired)
    if unpaired and not found.second:
        yield f"Left out of the gate, as only one run has them scored: {listing(unpaired, 'and')}."


def prediction_rule(rule: Prediction) -> str:
    """The rule that settles a prediction, in words."""
    if rule.measure == "verdict":
        subject, tests = f"{rule.arm} against {rule.versus}", [str(rule.verdict)]
    else:
        subject = f"{rule.measure} of {rule.arm}" + (f" minus {rule.versus}" if rule.versus else "")
        bounds = {"at least": rule.at_least, "at most": rule.at_most}
        tests = [f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None]
    kinds = " ".join(filter(None, (rule.tasks, rule.fault_class)))
    return f"{subject}{f' on {kinds} tasks' if kinds else ''} is {' and '.join(tests)}"
