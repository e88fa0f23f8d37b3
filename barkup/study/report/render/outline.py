"""What a whole report says, and in which order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from barkup.study.report.build import Report
from barkup.study.report.prose import rules
from barkup.study.report.prose.numbers import amount, label
from barkup.study.report.render import costs, grid, slices, summaries
from barkup.study.report.render.blocks import Block, Limits, Paragraph, ReportSection, note, table
from barkup.text.wording import listing, plural

Part = Callable[[Report, Limits], Iterator[Block]]

GRID = "Per-task grid"
_HELD = {True: "held", False: "failed", None: "not settled"}


def outline(report: Report, limits: Limits) -> list[ReportSection]:
    """The sections that this report has something to say in. The first gives the answer."""
    parts: dict[str, Sequence[Part]] = {
        "Summary": [_summary, summaries.success],
        "Comparisons": [summaries.comparisons, summaries.models, grid.paired_tables],
        "Predictions": [_predictions],
        GRID: [grid.task_grid],
        "Failures": [grid.valid_but_wrong, grid.failures, grid.unscored],
        "Slices (exploratory)": [
            slices.by_label,
            slices.by_class,
            slices.fact_dependent,
            slices.order,
        ],
        "Grading": [slices.conduct, slices.checks, slices.numbers, slices.citations],
        "Harm and cost": [costs.harm, costs.attempts, costs.spending, costs.break_even],
        "Method and limits": [_method],
    }
    sections = (
        ReportSection(title, [block for part in each for block in part(report, limits)])
        for title, each in parts.items()
    )
    return [section for section in sections if section.blocks]


def byline(report: Report) -> str:
    """The line under the title: the run's label, how many cells were scored, and its lock."""
    planned = plural(len(report.cells) - report.statuses.get("superseded", 0), "cell")
    lock = f" · lock {report.run.lock_digest[:12]}" if report.run.lock_digest else ""
    return f"{report.label} · {report.statuses.get('scored', 0):,} of {planned} scored{lock}"


def rule_results(report: Report) -> Iterator[Paragraph]:
    """Yield the gate's result, unless the headline has given it, and a count of the predictions."""
    if report.gate:
        sentence = rules.gate_result(report.gate, report.plan)
        if sentence.removesuffix(".") not in report.headline:
            yield Paragraph(sentence, "lead")
    if results := Counter(_HELD[each.held] for each in report.predictions):
        yield Paragraph(
            f"Predictions: {listing((f'{n:,} {k}' for k, n in results.items()), 'and')}."
        )


def _summary(report: Report, limits: Limits) -> Iterator[Block]:
    yield from rule_results(report)
    for warning in (*report.warnings, *report.run.notes):
        yield Paragraph(warning, "warning")


def _method(report: Report, limits: Limits) -> Iterator[Block]:
    yield from map(Paragraph, report.method)
    yield Paragraph(" ".join(report.cannot_show))
    if report.run.lock_digest:
        yield note(f"The lock's digest is {report.run.lock_digest}.")


def _predictions(report: Report, limits: Limits) -> Iterator[Block]:
    """Yield each prediction, with its rule and its result."""
    for result in report.predictions:
        rule = result.prediction
        yield Paragraph(f"Prediction {_HELD[result.held]}: {rule.claim}", "lead")
        yield note(f"Rule: {rules.prediction_rule(rule)}.")
        rows = (
            [
                label(f.model),
                _found(f.value) or "no data",
                _found(f.task_value),
                _found(f.value_with_excluded),
                _found(f.value_at_worst),
                _HELD[f.held],
            ]
            for f in result.findings
        )
        others = ["By task", "With the excluded cells", "With unscored cells at their worst"]
        yield from table(["Model", "Value", *others, "Result"], rows, limits.rows)
        if not result.findings:
            yield note("No real model has run, and controls settle no prediction.")


def _found(value: float | str | None) -> str:
    return amount(value) if isinstance(value, int | float) else value or ""
