"""The commands for after a run: report, analyze, exclude and publish."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkup.cli.options import AsJson
from barkup.cli.output import tell, write_out
from barkup.cli.study import gating, shared
from barkup.cli.study.shared import given
from barkup.errors import BarkupError
from barkup.saving import save
from barkup.text.wording import plural

if TYPE_CHECKING:
    from barkup.study.report.build import Report

STANDARD_OUTPUT = Path("-")

Html = Annotated[Path | None, Option(metavar="FILE", help="Write one self-contained web page.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Write the report as Markdown.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Write a row for each cell.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Write the forest plot as SVG.")]
Full = Annotated[bool, Option("--full", help="Print the whole report, not one screen.")]
Check = Annotated[bool, Option("--check", help="Exit 1 unless the gate passed.")]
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
    check: Check = False,
    earlier: Earlier = None,
) -> None:
    """Report on a run, from its folder alone. A FILE of - is standard output."""
    from barkup.study.results import read_results

    files = given(html=html, markdown=markdown, csv=csv, plot=plot)
    targets = _targets(as_json, files, [*gating.files_of(folder), *gating.files_of(earlier)])
    results = read_results(folder)
    built = gating.build(results.cells, results.plan, results.run, earlier, folder)
    _deliver(built, targets, full)
    if check:
        gating.check(built)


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
    check: Check = False,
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
    targets = _targets(as_json, files, [table, *gating.files_of(plan), *gating.files_of(earlier)])
    name, cells = gating.read_table(table)
    stated = gating.read_analysis(plan) if plan else {}
    stated |= given(alpha=alpha, margin=margin, descriptive=descriptive or None)
    rules = given(beats=beats, no_worse_than=no_worse_than, at_least=at_least)
    if gate or rules:
        stated["gate"] = gating.stated_gate(gate, rules or given(earlier=earlier), stated)
    run = Run(title=f"Results from {name}")
    built = gating.build(cells, gating.plan_for(cells, stated), run, earlier)
    _deliver(built, targets, full)
    if check:
        gating.check(built)


def _targets(as_json: bool, files: dict[str, Path], inputs: Sequence[Path]) -> dict[str, Path]:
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
    from barkup.study.exports import FORMS
    from barkup.study.report.render.text import to_screen, to_terminal

    for form, path in targets.items():
        if path == STANDARD_OUTPUT:
            write_out(FORMS[form](built))
        else:
            save(path, FORMS[form](built).encode("utf-8", "backslashreplace"))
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
