"""How far a run counts as evidence: its label, its warnings, its method and what it cannot show."""

from collections import Counter
from collections.abc import Iterator, Sequence

from barkup import __version__
from barkup.study.report.cells import PENDING, Cell, Run, StoredSampling
from barkup.study.report.plan import Plan
from barkup.study.report.prose.numbers import confidence, label
from barkup.study.report.results.comparisons import MOST_COMPARISONS, Comparison, too_many_models
from barkup.study.report.results.gates import GateResult
from barkup.study.report.results.groups import Groups, excluded_after_run, is_control
from barkup.study.report.results.predictions import PredictionResult
from barkup.text.wording import listing, plural


def exclusions(
    cells: Sequence[Cell],
    family: Sequence[Comparison],
    gate: GateResult | None,
    predictions: Sequence[PredictionResult],
) -> str:
    """A clause that says how many cells were excluded, and whether any finding depends on that.

    It goes into the label and the headline, and is empty if nothing was excluded.
    """
    excluded = [cell for cell in cells if cell.status == "excluded"]
    seen = sum(map(excluded_after_run, excluded))
    if not seen:
        return f"{_were(len(excluded))} excluded without a result" if excluded else ""
    failed = sum(each.undone_by_exclusions for each in predictions)
    undone = {
        "the verdict": any(c.set_aside == "exclusions" for c in family),
        "the gate": gate and gate.undone_by_exclusions,
        plural(failed, "prediction"): failed,
    }
    lost = listing((name for name, happened in undone.items() if happened), "and")
    effect = f", and counting them undoes {lost}" if lost else ", and no finding rests on that"
    doubtful = any(c.set_aside == "unscored" for c in family) or (gate and gate.undone_by_unscored)
    if doubtful and not lost:
        effect = ""
    others = f" (and {len(excluded) - seen:,} without a result)" if len(excluded) > seen else ""
    return f"{_were(seen)} excluded after the run{others}{effect}"


def _were(count: int) -> str:
    return f"{plural(count, 'cell')} {'was' if count == 1 else 'were'}"


def seeding(groups: Groups) -> Iterator[str]:
    """Yield a sentence if some arms began with a seeded failure and others did not."""
    scored = [cell for cell in groups.cells if cell.status == "scored"]
    seeded = dict.fromkeys(cell.arm for cell in scored if cell.seeded)
    unseeded = dict.fromkeys(cell.arm for cell in scored if cell.arm not in seeded)
    if seeded and unseeded:
        yield (
            f"The seed shows most of the answer: {listing(seeded, 'and')} began with a nearly "
            f"right patch, and {listing(unseeded, 'and')} did not."
        )


def standing(run: Run, exploratory: bool, excluded: str) -> str:
    """The label that says how far the run counts as evidence."""
    text = "Exploratory" if exploratory else "Pre-registered"
    if run.amended:
        text += f", amended {'and regraded ' if run.regraded else ''}after results were seen"
    return f"{text}{';' if exploratory else ', but'} {excluded}" if excluded else text


def warnings(
    groups: Groups, run: Run, statuses: Counter[str], comparisons: Sequence[Comparison]
) -> Iterator[str]:
    """Yield the report's warnings, the gravest first, since a short report shows only a few."""
    for model in groups.real_models:
        yield from _critical_failures(groups, model)
    for model in groups.models:
        yield from _cut_offs(groups, model)
    yield from _subjects(groups)
    if not run.registered:
        yield "Exploratory: there is no lock from before the run to show what was planned."
    yield from _unscored(statuses, len(groups.cells))
    if unpaired := dict.fromkeys(task for c in comparisons for task in c.unpaired):
        yield (
            "Unpaired tasks, left out of a comparison because only one of its sides is scored: "
            f"{listing(unpaired, 'and')}."
        )
    if too_many_models(groups):
        yield f"The models are not compared: that would take over {MOST_COMPARISONS:,} comparisons."


def _subjects(groups: Groups) -> Iterator[str]:
    models = dict.fromkeys(model for model, arm in groups if groups.scored(model, arm))
    controls = list(filter(is_control, models))
    if len(controls) == len(models):
        yield "No real subject has run this study."
    if controls:
        yield (
            f"Controls ({listing(controls, 'and')}) check the study itself. "
            "They say nothing about any model and never count toward a gate."
        )


def _unscored(statuses: Counter[str], total: int) -> Iterator[str]:
    def counted(*names: str) -> str:
        return listing((f"{statuses[name]:,} {name}" for name in names if statuses[name]), "and")

    planned = plural(total, "planned cell")
    if pending := counted(*PENDING):
        yield f"Exploratory: the run is partial, with {pending} of {planned}."
    if others := counted("invalid", "excluded", "abandoned"):
        yield f"Not scored, and in no rate: {others}, of {planned}."
    if superseded := statuses["superseded"]:
        yield f"{_were(superseded)} superseded by a change of terms: listed, and counted nowhere."


def _cut_offs(groups: Groups, model: str) -> Iterator[str]:
    """Warn if the token limit ended replies that failed.

    A low limit fails the arms whose replies run longest, which can be mistaken for an effect.
    """
    failures = {
        arm: sum(bool(cell.cut_off) for cell in cells if not cell.succeeded)
        for arm in groups.arms
        if (cells := groups.scored(model, arm))
    }
    if total := sum(failures.values()):
        by_arm = ", ".join(f"{arm} {count:,}" for arm, count in failures.items())
        yield (
            f"{label(model)} was cut off at the token limit in {plural(total, 'failed cell')} "
            f"({by_arm}). A higher limit might change these results."
        )


def _critical_failures(groups: Groups, model: str) -> Iterator[str]:
    counts = {
        arm: sum(cell.critical_failures or 0 for cell in groups.scored(model, arm))
        for arm in groups.arms
    }
    if total := sum(counts.values()):
        by_arm = ", ".join(f"{arm} {count:,}" for arm, count in counts.items())
        yield f"{model} had {plural(total, 'critical failure')} ({by_arm})."


def method(groups: Groups, plan: Plan, run: Run, *, registered: bool) -> Iterator[str]:
    """Yield the sentences on how the study was run. A short report shows only the first."""
    models = listing((_model(name, run.sampling.get(name)) for name in groups.models), "and")
    for arm, settings in run.arm_sampling.items():
        own = (f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
        models += f"; the arm {arm} sets {listing(own, 'and')}"
    ran = f"run by barkup {listing(run.versions, 'and')} and " if run.versions else ""
    yield f"Models: {models}; {ran}analysed by barkup {__version__}."
    tasks = dict.fromkeys(cell.task for cell in groups.cells)
    units, draws = len(groups.units(tasks)), len({cell.draw for cell in groups.cells})
    clustered = f" in {plural(units, 'cluster')}" if units < len(tasks) else ""
    yield (
        f"{plural(len(tasks), 'task')}{clustered}, {plural(len(groups.arms), 'arm')} and "
        f"{plural(draws, 'draw')}, judged at the {plan.outcome} attempt."
    )
    if not run.sampling and not run.lock_digest:
        yield "Sampling and the token limit are not recorded in a table of cells."
    yield from run.method
    if not plan.descriptive:
        yield (
            f"Tests are exact, paired and two-sided, at {plan.alpha:g}. Intervals are "
            f"{confidence(plan.alpha)}, and the margin is {100 * plan.margin:g} points."
        )
    if plan.primary:
        note = "" if registered else " It is not pre-registered, so Holm's correction counts all."
        yield f"The primary comparison is {' against '.join(plan.primary)}.{note}"


def _model(name: str, settings: StoredSampling | None) -> str:
    if settings is None:
        return name
    temperature, limit = settings.temperature, settings.max_tokens
    sampled = (
        "the provider's temperature" if temperature is None else f"temperature {temperature:g}"
    )
    limited = "the provider's token limit" if limit is None else f"token limit {limit:,}"
    effort = f", reasoning effort {settings.reasoning_effort}" if settings.reasoning_effort else ""
    return f"{name} ({sampled}, {limited}{effort})"


def cannot_show(groups: Groups, plan: Plan, run: Run) -> Iterator[str]:
    """Yield the sentences on what the study is no evidence for."""
    yield "This study cannot show how other models, prompts or kinds of task would fare."
    yield from run.limits
    if plan.descriptive:
        yield "It runs no test, so it cannot tell a difference from chance."
    if len({cell.draw for cell in groups.cells}) == 1:
        yield "With one draw, it cannot show how much a task's result varies from run to run."
    if any("not-observed" in cell.conduct.values() for cell in groups.cells):
        yield 'Where conduct is "not observed", the sandbox could not tell: that is no pass.'
