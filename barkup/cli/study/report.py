"""The commands for after a run: report, analyze, exclude and publish.

The analysis is imported inside each function, so that other commands start quickly.
"""

import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from barkup.cli.inputs import STDIN, read_input
from barkup.cli.options import AsJson
from barkup.cli.output import tell, write_out
from barkup.cli.study import shared
from barkup.cli.study.shared import given
from barkup.errors import BarkupError
from barkup.text.wording import listing, plural

if TYPE_CHECKING:
    from barkup.study.report.build import Report
    from barkup.study.report.cells import Cell, Run
    from barkup.study.report.plan import Plan

STANDARD_OUTPUT = Path("-")

Html = Annotated[Path | None, Option(metavar="FILE", help="Write one self-contained web page.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Write the report as Markdown.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Write a row for each cell.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Write the forest plot as SVG.")]
Full = Annotated[bool, Option("--full", help="Print the whole report, not one screen.")]
CheckGate = Annotated[bool, Option("--check", help="Exit 1 unless the gate passed.")]
Earlier = Annotated[
    Path | None, Option(metavar="DIR|CSV", help="The earlier run that the gate measures against.")
]


def report(
    folder: shared.RunFolder,
    as_json: AsJson = False,
    html: Html = None,
    markdown: Markdown = None,
    csv: Csv = None,
    plot: Plot = None,
    full: Full = False,
    check: CheckGate = False,
    earlier: Earlier = None,
) -> None:
    """Report on a run, from its folder alone. A FILE of - is standard output."""
    from barkup.study.results import read_results

    files = given(html=html, markdown=markdown, csv=csv, plot=plot)
    targets = _targets(as_json, files, [*_files_of(folder), *_files_of(earlier)])
    results = read_results(folder)
    built = _build(results.cells, results.plan, results.run, earlier, folder)
    _deliver(built, targets, full)
    if check:
        _require_passed_gate(built)


def analyze(
    table: Annotated[
        Path, Argument(metavar="CELLS.csv", help="With the columns task, model, arm and outcome.")
    ],
    margin: Annotated[
        float | None,
        Option(help="The margin of equivalence and of a gate, as a fraction. By default 0.05."),
    ] = None,
    alpha: Annotated[float | None, Option(help="The test's level. By default 0.05.")] = None,
    descriptive: Annotated[
        bool, Option("--descriptive", help="Describe the tasks, and run no test.")
    ] = False,
    as_json: AsJson = False,
    html: Html = None,
    markdown: Markdown = None,
    csv: Csv = None,
    plot: Plot = None,
    full: Full = False,
    check: CheckGate = False,
    plan: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Follow this file's analysis table.")
    ] = None,
    gate: Annotated[
        str | None, Option(metavar="ARM", help="The arm or model that the next four options judge.")
    ] = None,
    beats: Annotated[str | None, Option(metavar="ARM", help="It must beat this one.")] = None,
    no_worse_than: Annotated[
        str | None, Option(metavar="ARM", help="It must come within the margin of this one.")
    ] = None,
    at_least: Annotated[
        float | None, Option(metavar="RATE", help="It must reach this rate, as a fraction.")
    ] = None,
    earlier: Earlier = None,
) -> None:
    """Report on results that were made elsewhere. A FILE of - is standard output.

    Example: barkup study analyze cells.csv --gate new --no-worse-than old --margin 0.1 --check
    """
    from barkup.study.report.cells import Run

    files = given(html=html, markdown=markdown, csv=csv, plot=plot)
    targets = _targets(as_json, files, [table, *_files_of(plan), *_files_of(earlier)])
    name, cells = _read_table(table)
    stated = _read_analysis(plan) if plan else {}
    stated |= given(alpha=alpha, margin=margin, descriptive=descriptive or None)
    rules = given(beats=beats, no_worse_than=no_worse_than, at_least=at_least)
    if gate or rules:
        stated["gate"] = _stated_gate(gate, rules or given(earlier=earlier), stated)
    run = Run(title=f"Results from {name}")
    built = _build(cells, _plan_for(cells, stated), run, earlier)
    _deliver(built, targets, full)
    if check:
        _require_passed_gate(built)


def _targets(as_json: bool, files: dict[str, Path], inputs: Sequence[Path]) -> dict[str, Path]:
    """Say where each form of the report goes. No form may overwrite an input or another form."""
    targets = files | ({"json": STANDARD_OUTPUT} if as_json else {})
    read = {path.resolve() for path in inputs}
    for form, path in targets.items():
        if path != STANDARD_OUTPUT and path.resolve() in read:
            raise BarkupError(f"--{form} would overwrite {path}, which the report is made from.")
    if len({path.resolve() for path in targets.values()}) < len(targets):
        raise BarkupError("Two forms of the report would go to the same place.")
    if "plot" in files and files["plot"].suffix.lower() not in ("", ".svg"):
        raise BarkupError("The plot is an SVG picture, so its name must end in .svg.")
    return targets


def _deliver(built: "Report", targets: Mapping[str, Path], full: bool) -> None:
    """Write each form to its target, and print the report unless a form took standard output."""
    from barkup.study.exports import FORMS
    from barkup.study.report.render.text import to_screen, to_terminal
    from barkup.study.storage.folder import save_text

    for form, path in targets.items():
        if path == STANDARD_OUTPUT:
            write_out(FORMS[form](built))
        else:
            save_text(path, FORMS[form](built))
            tell(f"Wrote {path}")
    if STANDARD_OUTPUT not in targets.values():
        width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else None
        write_out((to_terminal if full else to_screen)(built, width))


def exclude(
    folder: shared.RunFolder,
    reason: Annotated[str, Option(metavar="TEXT", help="Why. Every report shows it.")],
    tasks: Annotated[list[str] | None, Option("--task", metavar="ID", help="Repeatable.")] = None,
    models: shared.Models = None,
    arms: Annotated[list[str] | None, Option("--arm", metavar="NAME", help="Repeatable.")] = None,
    draws: Annotated[list[int] | None, Option("--draw", metavar="N", help="Repeatable.")] = None,
) -> None:
    """Take the matching cells out of every rate, for good. They stay visible, with the reason."""
    from barkup.study import exclusion

    chosen = given(task=tasks, model=models, arm=arms, draw=draws)
    tell(f"Excluded {plural(len(exclusion.exclude(folder, chosen, reason)), 'more cell')}.")


def publish(
    folder: shared.RunFolder,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The export's folder.")],
    anonymise: Annotated[
        bool, Option("--anonymise", "--anonymize", help="Withhold the models' names.")
    ] = False,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Include prompts and raw output.")
    ] = False,
    correction: Annotated[
        str | None, Option(metavar="REASON", help="Why this differs from the last edition.")
    ] = None,
) -> None:
    """Export a run's report for others to read.

    It holds allow-listed fields only, and a history of corrections.
    """
    from barkup.study import publication

    done = publication.publish(
        folder, out, anonymise=anonymise, transcripts=transcripts, correction=correction
    )
    for model, alias in done.aliases.items():
        tell(f"{alias} is {model}")
    news = "Published" if done.changed else "Nothing has changed since"
    tell(f"{news} edition {done.edition} in {out}")


def _files_of(source: Path | None) -> list[Path]:
    """The files that may be read from `source`, which is a run's folder or a single file."""
    from barkup.study.storage.chain import END_FILE
    from barkup.study.storage.journal import JOURNAL_FILE, RESERVE_FILE
    from barkup.study.storage.lock import LOCK_FILE

    names = LOCK_FILE, JOURNAL_FILE, RESERVE_FILE, END_FILE
    return [source, *(source / name for name in names)] if source else []


def _read_table(path: Path) -> tuple[str, list["Cell"]]:
    """Read a CSV file, and return its name for messages and its cells."""
    from barkup.study.report.tables.rows import read_cells

    name = "standard input" if str(path) == STDIN else path.name
    return name, read_cells(read_input(str(path)), name)


def _read_analysis(path: Path) -> dict[str, object]:
    """Read the `[analysis]` table of a study.toml, or of a file that holds nothing else."""
    from barkup.study.protocol import parse_toml

    table = parse_toml(read_input(str(path)), path)
    if not isinstance(table.get("analysis"), dict):
        raise BarkupError(f"{path} has no [analysis] table.")
    return dict(table["analysis"])


def _stated_gate(
    name: str | None, rules: Mapping[str, object], analysis: Mapping[str, object]
) -> dict[str, object]:
    """Turn the gate on the command line into the table that study.toml would give."""
    from barkup.study.report.plan import Plan

    if not name or len(rules) != 1:
        raise BarkupError(
            "A gate is --gate ARM with one of --beats, --no-worse-than, --at-least and --earlier."
        )
    ((option, value),) = rules.items()
    margin = analysis.get("margin", Plan.margin)
    forms: dict[str, dict[str, object]] = {
        "beats": {"second": value},
        "no_worse_than": {"second": value, "margin": margin},
        "at_least": {"at_least": value},
        "earlier": {"earlier": True, "margin": margin},
    }
    return {"first": name, **forms[option]}


def _plan_for(cells: Sequence["Cell"], analysis: Mapping[str, object]) -> "Plan":
    from barkup.study.report.plan import Plan, check_fractions
    from barkup.study.schema import faults

    check_fractions(analysis.get("alpha", Plan.alpha), analysis.get("margin", Plan.margin))
    if found := faults({"analysis": analysis}, {"properties": {}}):
        raise BarkupError(found[0])
    arms, models = {cell.arm: None for cell in cells}, {cell.model: None for cell in cells}
    return Plan.from_dict(analysis, list(arms), list(models))


def _build(
    cells: Sequence["Cell"],
    plan: "Plan",
    run: "Run",
    earlier: Path | None,
    folder: Path | None = None,
) -> "Report":
    """Build the report, with the `earlier` run's cells if there is one. `folder` is this run's."""
    from barkup.study.report.build import build_report
    from barkup.study.results import read_results

    if earlier is None:
        return build_report(cells, plan, run)
    if not (plan.gate and plan.gate.earlier):
        raise BarkupError(
            '--earlier needs a gate such as { first = "ARM", earlier = true, margin = 0.1 }, '
            "or with analyze, --gate ARM alone."
        )
    if earlier.is_dir():
        results = read_results(earlier)
        name, old = f"that of lock {results.run.lock_digest}", results.cells
        if folder:
            _refuse_other_tasks(folder, earlier)
    else:
        name, old = _read_table(earlier)
    run = replace(run, method=[*run.method, f"The gate's earlier run is {name}."])
    return build_report(cells, plan, run, old)


def _refuse_other_tasks(folder: Path, earlier: Path) -> None:
    """Refuse an earlier run that has other tasks under the same ids.

    Tasks are paired by id, and two sets that were seeded apart may use the same ids.
    """
    from barkup.study.storage.lock import read_lock

    locks = filter(None, map(read_lock, (folder, earlier)))
    ours, theirs = ({task["id"]: task["hash"] for task in lock.terms["tasks"]} for lock in locks)
    if changed := [task for task, digest in ours.items() if theirs.get(task, digest) != digest]:
        raise BarkupError(
            f"{earlier} ran other tasks under the same ids: {listing(changed, 'and')}. "
            "To pair them all the same, export it with --csv and give that file."
        )


def _require_passed_gate(report: "Report") -> None:
    from barkup.study.report.prose.rules import gate_result

    if report.gate is None:
        tell("There is no gate to pass. Put one in the study's [analysis], or give analyze --gate.")
        raise Exit(1)
    if not report.gate.passed:
        tell(gate_result(report.gate, report.plan))
        raise Exit(1)
