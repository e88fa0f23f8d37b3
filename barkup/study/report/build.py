"""From cells to a report: every number and sentence that a rendering shows is gathered here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

from barkup.errors import BarkupError
from barkup.study.report.cells import PENDING, Cell, Run
from barkup.study.report.plan import Plan, check_fractions, gate_fault
from barkup.study.report.prose import caveats, headline, rules, verdicts
from barkup.study.report.results import costs
from barkup.study.report.results.arms import (
    ArmSummary,
    ClassTotal,
    Harm,
    class_totals,
    harm,
    summarise,
)
from barkup.study.report.results.comparisons import (
    Comparison,
    Omnibus,
    between_arms,
    between_models,
    judged,
    omnibus_tests,
)
from barkup.study.report.results.gates import GateResult, settle_gate
from barkup.study.report.results.groups import Groups, first_success
from barkup.study.report.results.predictions import PredictionResult, settle_prediction

FORMAT_VERSION = 1
_SCALARS = (str, int, float)
_PAGE_ONLY = ("transcript", "answer", "diff")


@dataclass(frozen=True)
class Report:
    """Everything that is said about one run.

    Its fields are also the keys of the JSON report, which docs/reference/reports.md describes.
    """

    run: Run
    plan: Plan
    exploratory: bool
    label: str
    """How far the run counts as evidence, such as "Pre-registered" or "Exploratory"."""
    headline: str
    verdict: str | None
    """The verdict that the headline gives, or None if nothing was tested."""
    summary: Sequence[str]
    """A sentence for each of `comparisons`."""
    model_summary: Sequence[str]
    warnings: Sequence[str]
    method: Sequence[str]
    cannot_show: Sequence[str]
    statuses: Mapping[str, int]
    arms: Sequence[ArmSummary]
    comparisons: Sequence[Comparison]
    """Pairs of arms on one model, compared at the attempt that the plan names."""
    model_comparisons: Sequence[Comparison]
    """Pairs of models in one arm, compared at the attempt that the plan names."""
    first_attempt_comparisons: Sequence[Comparison]
    """Pairs of arms compared at the first attempt, if a retry changed some outcome."""
    final_comparisons: Sequence[Comparison]
    """Pairs of arms compared at the last attempt, if a retry changed some outcome."""
    fact_dependent_comparisons: Sequence[Comparison]
    """Pairs of arms compared without the null tasks, in a study that has some."""
    cochran_q: Sequence[Omnibus]
    gate: GateResult | None
    predictions: Sequence[PredictionResult]
    baseline: str | None
    """The arm that harm, break-even and cost ratios are measured against."""
    break_even: Sequence[costs.BreakEven]
    cost_ratios: Sequence[costs.CostRatio]
    harm: Sequence[Harm]
    class_totals: Sequence[ClassTotal]
    usage: Sequence[costs.UsageTotal]
    token_effects: Sequence[costs.TokenEffect]
    valid_but_wrong: Sequence[Cell]
    unscored: Sequence[Cell]
    cells: Sequence[Cell]

    def to_dict(self) -> dict[str, Any]:
        """The whole report as JSON values, without the transcripts."""
        return {"version": FORMAT_VERSION, **_plain(self)}


def build_report(
    cells: Sequence[Cell], plan: Plan, run: Run, earlier: Sequence[Cell] = ()
) -> Report:
    """Analyse a run's cells by its plan.

    `earlier` holds the cells of an earlier run, for a gate that measures this run against it.
    """
    check_fractions(plan.alpha, plan.margin)
    if fault := gate_fault(plan):
        raise BarkupError(fault)
    cells = list(cells)
    groups = Groups(cells)
    scored = [cell for cell in cells if cell.status == "scored"]
    statuses = Counter(str(cell.status) for cell in cells)
    partial = any(status in statuses for status in PENDING)
    exploratory = partial or not run.registered
    registered = not exploratory and not run.amended
    of_arms, of_models = (
        judged(family, groups, plan, registered=registered)
        for family in (between_arms, between_models)
    )
    attempts = _attempts(groups, plan, of_arms)
    arms = [summarise(groups, plan, model, arm) for model, arm in groups]
    gate = settle_gate(groups, plan, plan.gate, Groups(earlier)) if plan.gate else None
    predictions = [settle_prediction(groups, plan, run, rule) for rule in plan.predictions]
    family = headline.deciding(of_arms, of_models, plan)
    conclusion = headline.conclude(family, arms, plan)
    excluded = caveats.exclusions(cells, family, gate, predictions)
    cautions = [*caveats.seeding(groups), *verdicts.weights(family)]
    baseline = costs.baseline_arm(groups, plan, run)
    gate_warnings = list(rules.gate_warnings(gate, plan)) if gate else []
    treated = [(model, arm, baseline) for model, arm in groups if baseline and arm != baseline]
    return Report(
        run,
        plan,
        exploratory=exploratory,
        label=caveats.standing(run, exploratory, excluded),
        headline=headline.first_line(conclusion, plan, gate, excluded, cautions, partial=partial),
        verdict=conclusion.verdict,
        summary=[verdicts.describe(comparison, plan) for comparison in of_arms],
        model_summary=[verdicts.describe(comparison, plan) for comparison in of_models],
        warnings=[
            *gate_warnings,
            *caveats.warnings(groups, run, statuses, [*of_arms, *of_models]),
        ],
        method=list(caveats.method(groups, plan, run, registered=registered)),
        cannot_show=list(caveats.cannot_show(groups, plan, run)),
        statuses=statuses,
        arms=arms,
        comparisons=of_arms,
        model_comparisons=of_models,
        first_attempt_comparisons=attempts.get("first", []),
        final_comparisons=attempts.get("final", []),
        fact_dependent_comparisons=_fact_dependent(groups, plan),
        cochran_q=[] if plan.descriptive else list(omnibus_tests(groups, plan)),
        gate=gate,
        predictions=predictions,
        baseline=baseline,
        break_even=[even for key in treated if (even := costs.break_even(groups, run, *key))],
        cost_ratios=[ratio for key in treated if (ratio := costs.cost_ratio(groups, *key))],
        harm=[found for key in treated if (found := harm(groups, plan, *key))],
        class_totals=list(class_totals(arms)),
        usage=list(costs.usage(groups)),
        token_effects=list(costs.token_effects(groups, plan)),
        valid_but_wrong=[cell for cell in scored if cell.is_valid_but_wrong],
        unscored=[cell for cell in cells if cell.status != "scored"],
        cells=cells,
    )


def _attempts(
    groups: Groups, plan: Plan, planned: Sequence[Comparison]
) -> dict[str, Sequence[Comparison]]:
    """Compare the arms at the first and at the final attempt, if a retry changed any outcome."""
    scored = (cell for cell in groups.cells if cell.status == "scored")
    if all(first_success(cell) in (None, cell.succeeded) for cell in scored):
        return {}
    other = replace(plan, outcome="first" if plan.outcome == "final" else "final", primary=None)
    return {
        plan.outcome: planned,
        other.outcome: judged(between_arms, groups, other, registered=False),
    }


def _fact_dependent(groups: Groups, plan: Plan) -> list[Comparison]:
    if not groups.null_tasks:
        return []
    dependent = groups.only(lambda cell: cell.task not in groups.null_tasks)
    return judged(between_arms, dependent, replace(plan, primary=None), registered=False)


def _plain(value: Any) -> Any:
    """Turn a report, or any part of one, into JSON values."""
    if value is None or isinstance(value, _SCALARS):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    items = {key: getattr(value, name) for name, key in _keys(value.__class__)}
    if isinstance(value, Cell):
        # There are many cells, so their unknown and empty fields are left out. 0 and False stay.
        items = {key: item for key, item in items.items() if item or isinstance(item, _SCALARS)}
    return {key: _plain(item) for key, item in items.items()}


@cache
def _keys(kind: type) -> list[tuple[str, str]]:
    """Pair the name of each field of a dataclass with its key in JSON."""

    def camel(name: str) -> str:
        head, *rest = name.removeprefix("fault_").split("_")
        return head + "".join(map(str.capitalize, rest))

    return [(f.name, camel(f.name)) for f in fields(kind) if f.name not in _PAGE_ONLY]
