"""From cells to a report: every number that a rendering shows is worked out here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from barkup.analysis.cells import PENDING, Cell, Run
from barkup.analysis.plan import Plan
from barkup.analysis.prose import sentences
from barkup.analysis.results import measures
from barkup.analysis.results.comparisons import Comparison, Omnibus, compare_all, omnibus_tests
from barkup.analysis.results.groups import Layout, first_success, is_control
from barkup.analysis.results.settle import (
    GateResult,
    PredictionResult,
    settle_gate,
    settle_prediction,
)
from barkup.core.errors import BarkupError
from barkup.core.wording import listing, plural, quote

FORMAT_VERSION = 1
_PAGE_ONLY = ("transcript", "seeded", "answer", "diff")


@dataclass(frozen=True)
class Report:
    run: Run
    plan: Plan
    exploratory: bool
    headline: str
    summary: Sequence[str]
    """The opening sentences, one for each of `comparisons`."""
    warnings: Sequence[str]
    statuses: Mapping[str, int]
    arms: Sequence[measures.Arm]
    comparisons: Sequence[Comparison]
    first_attempt_comparisons: Sequence[Comparison]
    cochran_q: Sequence[Omnibus]
    gate: GateResult | None
    predictions: Sequence[PredictionResult]
    baseline: str | None
    break_even: Sequence[measures.BreakEven]
    harm: Sequence[measures.Harm]
    usage: Sequence[measures.Usage]
    token_effects: Sequence[measures.TokenEffect]
    valid_but_wrong: Sequence[Cell]
    unscored: Sequence[Cell]
    cells: Sequence[Cell]

    def to_dict(self) -> dict[str, Any]:
        """The whole report as JSON values, without the transcripts."""
        return {"version": FORMAT_VERSION, **_plain(self)}


def build_report(cells: Sequence[Cell], plan: Plan, run: Run) -> Report:
    _check(plan)
    cells = list(cells)
    layout = Layout(cells)
    scored = [cell for cell in cells if cell.status == "scored"]
    statuses = Counter(str(cell.status) for cell in cells)
    comparisons = compare_all(layout, plan)
    retried = any(first_success(cell) not in (None, cell.succeeded) for cell in scored)
    gate = settle_gate(layout, plan.gate, plan.alpha, comparisons) if plan.gate else None
    baseline = measures.baseline_arm(layout, plan, run)
    treated = [(model, arm, baseline) for model, arm in layout if baseline and arm != baseline]
    return Report(
        run,
        plan,
        exploratory=not run.registered or any(status in statuses for status in PENDING),
        headline=sentences.headline(comparisons, plan),
        summary=[sentences.opening(comparison, plan) for comparison in comparisons],
        warnings=[
            *_standing(run, scored, statuses),
            *_limits(plan, gate, comparisons),
            *_cut_offs(layout),
        ],
        statuses=statuses,
        arms=[measures.summarise(layout, plan, model, arm) for model, arm in layout],
        comparisons=comparisons,
        first_attempt_comparisons=compare_all(layout, plan, first_success) if retried else [],
        cochran_q=[] if plan.descriptive else list(omnibus_tests(layout)),
        gate=gate,
        predictions=[settle_prediction(layout, plan, run, rule) for rule in plan.predictions],
        baseline=baseline,
        break_even=[even for key in treated if (even := measures.break_even(layout, run, *key))],
        harm=[harm for key in treated if (harm := measures.harm(layout, plan, *key))],
        usage=list(measures.usage(layout)),
        token_effects=list(measures.token_effects(layout, plan)),
        valid_but_wrong=[cell for cell in scored if cell.outcome == "valid-but-wrong"],
        unscored=[cell for cell in cells if cell.status != "scored"],
        cells=cells,
    )


def _check(plan: Plan) -> None:
    for name, value in (("Alpha", plan.alpha), ("The margin", plan.margin)):
        if not 0 < value < 1:
            raise BarkupError(
                f"{name} must be a fraction between 0 and 1, such as 0.05, not {quote(value)}."
            )
    if plan.descriptive and plan.gate:
        raise BarkupError("A gate needs a test, and a descriptive analysis runs none.")


def _standing(run: Run, scored: Sequence[Cell], statuses: Counter[str]) -> Iterator[str]:
    """How far this run counts as evidence."""
    models = dict.fromkeys(cell.model for cell in scored)
    controls = list(filter(is_control, models))
    if len(controls) == len(models):
        yield "No real subject has run this study."
    if controls:
        yield (
            f"Controls ({listing(controls, 'and')}) check the study itself. "
            "They say nothing about any model and never count toward a gate."
        )
    if not run.registered:
        yield "Exploratory: there is no lock from before the run to show what was planned."
    planned = plural(statuses.total(), "planned cell")
    if pending := [f"{statuses[name]:,} {name}" for name in PENDING if statuses[name]]:
        yield f"Exploratory: the run is partial, with {listing(pending, 'and')} of {planned}."
    others = [f"{n:,} {name}" for name, n in statuses.items() if name not in ("scored", "missing")]
    if others:
        yield f"Not scored, and in no rate: {listing(others, 'and')}, of {planned}."


def _limits(
    plan: Plan, gate: GateResult | None, comparisons: Sequence[Comparison]
) -> Iterator[str]:
    if unpaired := dict.fromkeys(task for c in comparisons for task in c.unpaired):
        yield (
            "Unpaired tasks, left out of a comparison because only one of its arms is scored: "
            f"{listing(unpaired, 'and')}."
        )
    if gate and gate.could_have_passed is False:
        yield sentences.gate_warning(gate, plan.alpha)


def _cut_offs(layout: Layout) -> Iterator[str]:
    """A low limit fails the arms whose replies run longest, which can pass for an effect."""
    for model in layout.models:
        failures = {
            arm: sum(bool(cell.cut_off) for cell in cells if not cell.succeeded)
            for arm in layout.arms
            if (cells := layout.scored(model, arm))
        }
        if any(failures.values()):
            yield sentences.cut_off_warning(model, failures)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    members = [(key, getattr(value, name)) for name, key in _keys(value.__class__)]
    if isinstance(value, Cell):
        members = [(key, item) for key, item in members if item not in (None, (), [], {})]
    return {key: _plain(item) for key, item in members}


@cache
def _keys(kind: type) -> list[tuple[str, str]]:
    """Each field of a dataclass with its key in JSON."""

    def camel(name: str) -> str:
        head, *rest = name.removeprefix("fault_").split("_")
        return head + "".join(map(str.capitalize, rest))

    return [(f.name, camel(f.name)) for f in fields(kind) if f.name not in _PAGE_ONLY]
