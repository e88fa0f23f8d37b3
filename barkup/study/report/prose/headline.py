"""The report's first line: the study's question, answered in words.

It speaks of one family of comparisons, such as all those between arms, and claims only the verdicts
that were not set aside.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from barkup.study.report.plan import Plan
from barkup.study.report.prose import verdicts
from barkup.study.report.prose.numbers import (
    capitalised,
    confidence,
    p_is,
    points,
    rate_span,
    share,
    span,
)
from barkup.study.report.prose.rules import at_attempt, gate_result
from barkup.study.report.results.arms import ArmSummary, Tally
from barkup.study.report.results.comparisons import Comparison
from barkup.study.report.results.gates import GateResult
from barkup.study.report.stats import pairs_needed
from barkup.text.wording import listing, plural

_MOST_CLAIMS = 4


class Conclusion(NamedTuple):
    """What the comparisons show."""

    verdict: str | None
    claim: str
    """The first sentence, without its full stop."""
    more: Sequence[str] = ()
    """Any sentences that follow the claim."""


def first_line(
    found: Conclusion,
    plan: Plan,
    gate: GateResult | None,
    excluded: str,
    cautions: Sequence[str],
    *,
    partial: bool,
) -> str:
    """Write the headline from the conclusion, the gate and the clause on `excluded` cells.

    A gate that asks for a minimum rate, or for being no worse, is the study's own question. Its
    result then comes first. The `cautions` are sentences on how to read the figures, and come last.
    """
    claims = [found.claim]
    if gate and gate.kind != "beats" and gate.passed is not None and not plan.primary:
        claims.insert(0, gate_result(gate, plan).removesuffix("."))
    if partial:
        claims[0] += "; the run is partial"
    if excluded:
        claims[0] += f"; {excluded}"
    return " ".join([*(f"{claim}." for claim in claims), *found.more, *cautions])


def deciding(
    of_arms: Sequence[Comparison], of_models: Sequence[Comparison], plan: Plan
) -> list[Comparison]:
    """Choose the comparisons that the headline speaks of.

    They are the primary comparison if the plan has one, or else all those between arms, or else all
    those between models.
    """
    arms, models = ([c for c in found if c.n and not c.control] for found in (of_arms, of_models))
    if plan.primary:
        return [c for c in (*arms, *models) if c.primary]
    return arms or models


def conclude(family: Sequence[Comparison], arms: Sequence[ArmSummary], plan: Plan) -> Conclusion:
    """Say whether the compared sides differ, are equivalent, or cannot be told apart."""
    if plan.descriptive or not family:
        return _rates([arm for arm in arms if arm.n and not arm.control], plan)
    if found := [c for c in family if c.shows_difference]:
        return _differences(found, family, plan)
    if all(c.verdict == "equivalent" and not c.set_aside for c in family):
        claim = (
            f"{_sides(family)} did equally well{at_attempt(plan)}, to within {100 * plan.margin:g} "
            f"points: {_evidence(family, 'equivalent', len(family), plan)}"
        )
        ceiling = any(verdicts.at_ceiling(c, plan) for c in family)
        caution = "They are at the ceiling, so harder tasks might tell them apart."
        return Conclusion("equivalent", claim, [caution] if ceiling else [])
    return _inconclusive(family, plan)


def _rates(arms: Sequence[ArmSummary], plan: Plan) -> Conclusion:
    """The conclusion when nothing was tested, which only gives the rates of success."""
    if not arms:
        return Conclusion(None, "There is no result: no cell of a real model has been scored")
    several = len({arm.model for arm in arms}) > 1 or len(arms) == 1

    def rate(arm: ArmSummary) -> str:
        tally = arm.first_attempt if plan.outcome == "first" else Tally(arm.successes, arm.n)
        name = f"{arm.arm} on {arm.model}" if several else arm.arm
        return f"{share(tally.successes, tally.n) or 'unknown'} for {name}"

    claim = f"Success{at_attempt(plan)} was {listing(map(rate, arms), 'and', _MOST_CLAIMS)}"
    if plan.descriptive:
        return Conclusion(None, claim, ["This is a descriptive analysis, and claims no more."])
    if len(arms) == 1 and plan.outcome == "final":
        interval = f"The {confidence(plan.alpha)} interval is {rate_span(arms[0].interval)}."
        return Conclusion(None, claim, [interval])
    return Conclusion(None, claim, ["No task is scored on both sides of a planned comparison."])


def _differences(
    found: Sequence[Comparison], family: Sequence[Comparison], plan: Plan
) -> Conclusion:
    """The conclusion that names who did better than whom, and where."""
    places: dict[tuple[str, str], list[str]] = {}
    for c in found:
        places.setdefault(c.ranked, []).append(c.where)
    beaten: dict[str, dict[str, list[str]]] = {}
    for (winner, loser), names in list(places.items())[:_MOST_CLAIMS]:
        beaten.setdefault(_where(found[0], names), {}).setdefault(winner, []).append(loser)
    claims = "; ".join(f"{where}, {_wins(losers)}" for where, losers in beaten.items())
    others = ", among others" if len(places) > _MOST_CLAIMS else ""
    evidence = _evidence(family, "different", len(found), plan)
    claim = f"{capitalised(claims)}{others}{at_attempt(plan)}: {evidence}"
    doubts = dict.fromkeys(doubt for c in found for doubt in verdicts.doubts(c))
    return Conclusion("different", claim, list(doubts)[:_MOST_CLAIMS])


def _wins(losers_by_winner: Mapping[str, Sequence[str]]) -> str:
    return ", and ".join(
        f"{winner} did better than {listing(losers, 'and')}"
        for winner, losers in losers_by_winner.items()
    )


def _inconclusive(family: Sequence[Comparison], plan: Plan) -> Conclusion:
    opening = "The result is inconclusive:"
    if undone := [c for c in family if c.set_aside == "exclusions"]:
        c = undone[0]
        assert c.with_excluded
        claim = (
            f"{opening} {_seeming(c)} only after exclusions "
            f"({p_is(c.p_exact)}, but {p_is(c.with_excluded.p_exact)} before them)"
        )
        return Conclusion("inconclusive", claim)
    if undone := [c for c in family if c.set_aside == "unscored"]:
        c = undone[0]
        claim = f"{opening} {_seeming(c)}, but cells that only one side has scored could undo that"
        if c.at_worst:
            worst = points(c.at_worst.difference or 0)
            claim += f" ({points(c.difference or 0)} points, but {worst} at their worst)"
        return Conclusion("inconclusive", claim)
    claim = (
        f"{opening} these tasks show neither that {_sides(family)} differ{at_attempt(plan)} "
        "nor that they are alike"
    )
    return Conclusion("inconclusive", claim, list(_causes(family, plan)))


def _seeming(c: Comparison) -> str:
    relation = "better than" if c.verdict == "different" else "like"
    return f"{c.ranked.ahead} seems {relation} {c.ranked.behind}"


def _causes(family: Sequence[Comparison], plan: Plan) -> Iterator[str]:
    """Yield the sentences that explain why a result is inconclusive."""
    if len(family) == 1:
        yield f"{capitalised(_figures(family[0], plan))}."
    if any(c.set_aside == "holm" for c in family):
        yield "No gap survives Holm's correction for several tests."
    elif all(verdicts.too_few(c, plan) for c in family):
        largest = max(family, key=lambda c: c.units)
        yield (
            f"The test has {plural(largest.units, verdicts.unit(largest))} to go by, and it takes "
            f"at least {pairs_needed(plan.alpha)} to show any difference."
        )
    elif all(c.floor for c in family):
        yield "They are at the floor: they almost never succeed, so check the study first."
    elif all(verdicts.at_ceiling(c, plan) for c in family):
        yield "They are at the ceiling: they fail too rarely for any test to reject."


def _evidence(family: Sequence[Comparison], verdict: str, count: int, plan: Plan) -> str:
    if len(family) == 1:
        return _figures(family[0], plan, f"{verdict}, ")
    corrected = ", after Holm's correction" if verdict == "different" else ""
    return f"{verdict} in {count:,} of {plural(len(family), 'comparison')}{corrected}"


def _figures(c: Comparison, plan: Plan, verdict: str = "") -> str:
    assert c.difference is not None and c.interval
    interval = f"{confidence(plan.alpha)} interval {span(c.interval)}"
    return f"{verdicts.counts(c)} ({verdict}{points(c.difference)} points, {interval})"


def _sides(family: Sequence[Comparison]) -> str:
    names = dict.fromkeys(name for c in family for name in (c.first, c.second))
    return listing(names, "and", _MOST_CLAIMS)


def _where(c: Comparison, names: Sequence[str]) -> str:
    listed = listing(names, "and", _MOST_CLAIMS)
    return f"on {listed}" if c.model else f"in the {'arms' if len(names) > 1 else 'arm'} {listed}"
