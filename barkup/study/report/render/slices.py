"""The tables that split each arm's results: by the labels of tasks, and by what a grader saw."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import get_args

from barkup.study.report.build import Report
from barkup.study.report.cells import CheckStatus, Observation
from barkup.study.report.prose.numbers import amount, label, number, share
from barkup.study.report.render.blocks import Block, Limits, Link, TableEntry, note, table
from barkup.study.report.render.summaries import comparison_table, tally
from barkup.study.report.results.arms import ArmSummary, Slice, Tally

Slicing = Callable[[ArmSummary], Mapping[str, Slice]]

_LABELS: dict[str, Slicing] = {
    "Kind of request": lambda arm: arm.kinds,
    "Format": lambda arm: arm.formats,
    "Document size": lambda arm: arm.sizes,
}


def by_label(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield the results by kind of request, by format and by size."""
    for heading, slicing in _LABELS.items():
        if _splits_an_arm(report, slicing):
            header = ["Model", heading, "Arm", "Success", "Valid but wrong", "Mean tokens"]
            rows = _slice_rows(report, slicing)
            yield from table(header, rows, limits.rows, f"By {heading.lower()}")


def _splits_an_arm(report: Report, slicing: Slicing) -> bool:
    """Whether a table of these slices would say more than the arms' own results do."""
    return any(each.n < arm.n for arm in report.arms for each in slicing(arm).values())


def _slice_rows(report: Report, slicing: Slicing) -> list[list[str]]:
    """Give a row for each slice, with the arms of one model and label next to each other."""
    rows: dict[tuple[str, str], list[list[str]]] = {}
    for arm in report.arms:
        for name, found in slicing(arm).items():
            # Results that say only "passed" or "failed" do not show that none was wrong.
            wrong = number(found.valid_but_wrong) if report.valid_but_wrong else ""
            row = [label(arm.model), name, arm.arm, tally(found), wrong, number(found.mean_tokens)]
            rows.setdefault((arm.model, name), []).append(row)
    return [row for together in rows.values() for row in together]


def by_class(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield the successes in each class of task, on each model and summed over the models."""
    if _splits_an_arm(report, lambda arm: arm.classes):
        entries = [_shares(arm.classes) for arm in report.arms]
        yield from _by_arm(report, limits, "Class", entries, "By class")
    if len({arm.model for arm in report.arms if not arm.control}) > 1:
        arms = list(dict.fromkeys(arm.arm for arm in report.arms))
        found: dict[str, dict[str, str]] = {}
        for total in report.class_totals:
            found.setdefault(total.fault_class, {})[total.arm] = share(total.successes, total.n)
        rows = ([name, *(texts.get(arm, "") for arm in arms)] for name, texts in found.items())
        caption = "By class, summed over models (descriptive, and never tested)"
        yield from table(["Class", *arms], rows, limits.rows, caption)


def fact_dependent(report: Report, limits: Limits) -> Iterator[Block]:
    rows = [
        [
            label(arm.model),
            arm.arm,
            tally(arm.fact_dependent_first_attempt),
            tally(arm.fact_dependent),
        ]
        for arm in report.arms
        if arm.fact_dependent and arm.fact_dependent.n
    ]
    if rows:
        yield from table(
            ["Model", "Arm", "First attempt", "Final"], rows, limits.rows, "Fact-dependent tasks"
        )
        yield note("The null tasks, which need nothing from the context, are left out.")
        caption = "Compared on these tasks alone (exploratory)"
        yield from comparison_table(report, report.fact_dependent_comparisons, limits, caption)


def order(report: Report, limits: Limits) -> Iterator[Block]:
    # Where each arm always had one place, this would only repeat the arms' own rates.
    if any(len(arm.positions) > 1 for arm in report.arms):
        entries = [_shares(arm.positions) for arm in report.arms]
        yield from _by_arm(report, limits, "Place", entries, "Order")
        yield note("Success by the arm's recorded place among the arms of its task.")


def conduct(report: Report, limits: Limits) -> Iterator[Block]:
    def entries(arm: ArmSummary) -> dict[str, str]:
        found = {name: _observed(counts) for name, counts in arm.conduct.items()}
        if arm.critical_failures is not None:
            found["critical failures"] = number(arm.critical_failures)
        return found

    return _by_arm(report, limits, "Outcome", map(entries, report.arms), "Agents' conduct")


def _observed(counts: Mapping[str, int]) -> str:
    seen = (name for name in get_args(Observation) if counts.get(name))
    return ", ".join(f"{counts[name]:,} {name.replace('-', ' ')}" for name in seen)


def checks(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield a table of how each of a grader's checks turned out."""
    statuses = get_args(CheckStatus)
    rows = (
        [label(arm.model), arm.arm, name, *(f"{counts.get(status, 0):,}" for status in statuses)]
        for arm in report.arms
        for name, counts in arm.checks.items()
    )
    return table(["Model", "Arm", "Check", *statuses], rows, limits.rows, "Checks (exploratory)")


def numbers(report: Report, limits: Limits) -> Iterator[Block]:
    rows = (
        [label(arm.model), arm.arm, name, number(n.n), *map(amount, (n.mean, n.least, n.most))]
        for arm in report.arms
        for name, n in arm.numbers.items()
    )
    header = ["Model", "Arm", "Number", "Cells", "Mean", "Least", "Most"]
    return table(header, rows, limits.rows, "The grader's numbers (exploratory)")


def citations(report: Report, limits: Limits) -> Iterator[Block]:
    cited = (rule for arm in report.arms for rule in arm.citations)
    names = {rule: rule for rule in cited} | {rule: f"{rule} (decoy)" for rule in report.run.decoys}

    def counts(arm: ArmSummary) -> dict[str, str]:
        return {name: f"{arm.citations.get(rule, 0):,}/{arm.n:,}" for rule, name in names.items()}

    if names:
        yield from _by_arm(
            report, limits, "Rule", map(counts, report.arms), "Citations (exploratory)"
        )
        yield note("Cells whose output names the rule. To name a rule is not to follow it.")
        rows: Iterator[list[TableEntry]] = (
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
            ["Task", "Model", "Arm", "Draw", "Rules"], rows, limits.rows, "Citations in each cell"
        )


def _shares(tallies: Mapping[str, Tally]) -> dict[str, str]:
    return {name: tally(counted) for name, counted in tallies.items()}


def _by_arm(
    report: Report, limits: Limits, heading: str, entries: Iterable[Mapping[str, str]], caption: str
) -> Iterator[Block]:
    """A table with a column for each arm, and a row for each model and each name.

    `entries` holds the texts, by name, of each of the report's arms.
    """
    arms = list(dict.fromkeys(arm.arm for arm in report.arms))
    found: dict[tuple[str, str], dict[str, str]] = {}
    for arm, texts in zip(report.arms, entries, strict=True):
        for name, text in texts.items():
            found.setdefault((arm.model, name), {})[arm.arm] = text
    rows = (
        [label(model), name, *(texts.get(arm, "") for arm in arms)]
        for (model, name), texts in found.items()
    )
    return table(["Model", heading, *arms], rows, limits.rows, caption)
