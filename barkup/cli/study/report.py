"""The commands for after a run: report, analyze, exclude and publish."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkup.cli.options import AsJson
from barkup.cli.output import tell, write_out
from barkup.cli.study import shared
from barkup.cli.study.shared import given
from barkup.core.errors import BarkupError
from barkup.core.wording import plural
from barkup.saving import save

if TYPE_CHECKING:
    from barkup.analysis.report import Report

STANDARD_OUTPUT = Path("-")

Html = Annotated[Path | None, Option(metavar="FILE", help="Write one self-contained web page.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Write the report as Markdown.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Write a row for each cell.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Write the forest plot as SVG.")]


def report(
    folder: shared.RunFolder,
    as_json: AsJson = False,
    html: Html = None,
    markdown: Markdown = None,
    csv: Csv = None,
    plot: Plot = None,
) -> None:
    """Report on a run, from its folder alone. A FILE of - is standard output."""
    from barkup.analysis.report import build_report
    from barkup.study.results import read_results
    from barkup.study.storage.journal import JOURNAL_FILE, RESERVE_FILE
    from barkup.study.storage.lock import LOCK_FILE

    inputs = [folder / name for name in (LOCK_FILE, JOURNAL_FILE, RESERVE_FILE)]
    targets = _targets(as_json, given(html=html, markdown=markdown, csv=csv, plot=plot), inputs)
    results = read_results(folder)
    _deliver(build_report(results.cells, results.plan, results.run), targets)


def analyze(
    table: Annotated[
        Path, Argument(metavar="CELLS.csv", help="With the columns task, model, arm and outcome.")
    ],
    margin: Annotated[float, Option(help="The margin of equivalence, as a fraction.")] = 0.05,
    alpha: Annotated[float, Option(help="The test's level.")] = 0.05,
    descriptive: Annotated[
        bool, Option("--descriptive", help="Describe the tasks, and run no test.")
    ] = False,
    as_json: AsJson = False,
    html: Html = None,
    markdown: Markdown = None,
    csv: Csv = None,
    plot: Plot = None,
) -> None:
    """Report on results that were made elsewhere. A FILE of - is standard output."""
    from barkup.analysis.cells import Run
    from barkup.analysis.plan import Plan
    from barkup.analysis.report import build_report
    from barkup.analysis.tables.rows import read_cells
    from barkup.cli.inputs import STDIN, read_input

    targets = _targets(as_json, given(html=html, markdown=markdown, csv=csv, plot=plot), [table])
    name = "standard input" if str(table) == STDIN else table.name
    cells = read_cells(read_input(str(table)), name)
    plan = Plan(alpha=alpha, margin=margin, descriptive=descriptive)
    _deliver(build_report(cells, plan, Run(title=f"Results from {name}")), targets)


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


def _deliver(built: "Report", targets: Mapping[str, Path]) -> None:
    from barkup.analysis.render.text import to_terminal
    from barkup.study.exports import FORMS

    for form, path in targets.items():
        if path == STANDARD_OUTPUT:
            write_out(FORMS[form](built))
        else:
            save(path, FORMS[form](built).encode("utf-8", "backslashreplace"))
            tell(f"Wrote {path}")
    if STANDARD_OUTPUT not in targets.values():
        width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else None
        write_out(to_terminal(built, width))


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
