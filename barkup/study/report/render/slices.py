"""The sections that look at one side of a run: harm, conduct, a class, a check, the order."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from barkup.study.report.build import Report
from barkup.study.report.cells import CheckStatus, Observation
from barkup.study.report.prose.numbers import confidence, label, number, percent, share
from barkup.study.report.render.blocks import Block, Entry, Limits, Link, note, table
from barkup.study.report.render.rates import tally
from barkup.study.report.results.arms import Arm, Tally
from barkup.text.wording import listing


def harm(report: Report, limits: Limits) -> Iterator[Block]:
    if not report.harm:
        return
    rows = (
        [
            label(found.model),
            found.arm,
            f"{len(found.harmed):,}/{found.tasks:,}",
            f"{found.harmed_units:,}/{found.units:,}" if found.units < found.tasks else "",
            "" if found.upper_bound is None else percent(found.upper_bound),
            listing(found.harmed, "and"),
        ]
        for found in report.harm
    )
    bound = f"{confidence(report.plan.alpha)} upper bound"
    header = ["Model", "Arm", "Tasks harmed", "Clusters harmed", bound, "Which"]
    yield from table(header, rows, limits.rows)
    yield note(
        f"A null task is harmed when it succeeds less often than in {report.baseline}, "
        "at the first attempt or in the end. A cluster counts once, and cells are not counted."
    )


def conduct(report: Report, limits: Limits) -> Iterator[Block]:
    def entries(arm: Arm) -> dict[str, str]:
        found = {name: _observed(counts) for name, counts in arm.conduct.items()}
        if arm.critical_failures is not None:
            found["critical failures"] = number(arm.critical_failures)
        return found

    return _by_arm(report, limits, "Outcome", entries)


def _observed(counts: Mapping[str, int]) -> str:
    seen = (name for name in get_args(Observation) if counts.get(name))
    return ", ".join(f"{counts[name]:,} {name.replace('-', ' ')}" for name in seen)


def classes(report: Report, limits: Limits) -> Iterator[Block]:
    yield from _by_arm(report, limits, "Class", lambda arm: _shares(arm.classes))
    if len({arm.model for arm in report.arms if not arm.control}) > 1:
        arms = list(dict.fromkeys(arm.arm for arm in report.arms))
        found: dict[str, dict[str, str]] = {}
        for total in report.class_totals:
            found.setdefault(total.fault_class, {})[total.arm] = share(total.successes, total.n)
        rows = ([name, *(texts.get(arm, "") for arm in arms)] for name, texts in found.items())
        caption = "Summed over models (descriptive, and never tested)"
        yield from table(["Class", *arms], rows, limits.rows, caption)


def order(report: Report, limits: Limits) -> Iterator[Block]:
    # Where each arm always had one place, this would only repeat the arms' own rates.
    if any(len(arm.positions) > 1 for arm in report.arms):
        yield from _by_arm(report, limits, "Place", lambda arm: _shares(arm.positions))
        yield note("Success by the arm's recorded place among the arms of its task.")


def citations(report: Report, limits: Limits) -> Iterator[Block]:
    cited = (rule for arm in report.arms for rule in arm.citations)
    names = {rule: rule for rule in cited} | {rule: f"{rule} (decoy)" for rule in report.run.decoys}

    def counts(arm: Arm) -> dict[str, str]:
        return {name: f"{arm.citations.get(rule, 0):,}/{arm.n:,}" for rule, name in names.items()}

    if names:
        yield from _by_arm(report, limits, "Rule", counts)
        yield note("Cells whose output names the rule. To name a rule is not to follow it.")
        rows: Iterator[list[Entry]] = (
            [
                [Link(cell.task, cell)],
                label(cell.model),
                cell.arm,
                str(cell.draw),
                ", ".join(names[rule] for rule in dict.fromkeys(cell.citations)) or "none",
            ]
            for cell in report.cells
            if cell.status == "scored"
        )
        yield from table(
            ["Task", "Model", "Arm", "Draw", "Rules"], rows, limits.rows, "In each run"
        )


def _shares(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {name: tally(counted) for name, counted in tallies.items()}


def _by_arm(
    report: Report, limits: Limits, heading: str, entries: Callable[[Arm], Mapping[str, str]]
) -> Iterator[Block]:
    arms = list(dict.fromkeys(arm.arm for arm in report.arms))
    found: dict[tuple[str, str], dict[str, str]] = {}
    for arm in report.arms:
        for name, text in entries(arm).items():
            found.setdefault((arm.model, name), {})[arm.arm] = text
    rows = (
        [label(model), name, *(texts.get(arm, "") for arm in arms)]
        for (model, name), texts in found.items()
    )
    return table(["Model", heading, *arms], rows, limits.rows)


def components(report: Report, limits: Limits) -> Iterator[Block]:
    statuses = get_args(CheckStatus)
    rows = (
        [label(arm.model), arm.arm, name, *(f"{counts.get(status, 0):,}" for status in statuses)]
        for arm in report.arms
        for name, counts in arm.checks.items()
    )
    return table(["Model", "Arm", "Check", *statuses], rows, limits.rows)
