"""What `report` and `analyze` need for a gate: its plan, an earlier run, and the exit code.

The analysis is imported inside each function, so that other commands start quickly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from barkup.cli.inputs import STDIN, read_input
from barkup.cli.output import tell
from barkup.errors import BarkupError

if TYPE_CHECKING:
    from barkup.study.report.build import Report
    from barkup.study.report.cells import Cell, Run
    from barkup.study.report.plan import Plan


def files_of(source: Path | None) -> list[Path]:
    """Those that a run's folder or a single file is read from."""
    from barkup.study.storage.journal import JOURNAL_FILE, RESERVE_FILE
    from barkup.study.storage.lock import LOCK_FILE

    names = LOCK_FILE, JOURNAL_FILE, RESERVE_FILE
    return [source, *(source / name for name in names)] if source else []


def read_table(path: Path) -> tuple[str, list["Cell"]]:
    from barkup.study.report.tables.rows import read_cells

    name = "standard input" if str(path) == STDIN else path.name
    return name, read_cells(read_input(str(path)), name)


def read_analysis(path: Path) -> dict[str, object]:
    """The `[analysis]` table of a study.toml, or of a file that holds nothing else."""
    import tomllib

    from barkup.formats.files import decode

    try:
        table = tomllib.loads(decode(read_input(str(path))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BarkupError(f"{path} is not TOML: {error}") from None
    if not isinstance(table.get("analysis"), dict):
        raise BarkupError(f"{path} has no [analysis] table.")
    return dict(table["analysis"])


def stated_gate(
    name: str | None, rules: Mapping[str, object], analysis: Mapping[str, object]
) -> dict[str, object]:
    """The gate of the command line, as study.toml would give it."""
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


def plan_for(cells: Sequence["Cell"], analysis: Mapping[str, object]) -> "Plan":
    from barkup.study.report.plan import Plan, check_fractions
    from barkup.study.schema import faults

    check_fractions(analysis.get("alpha", Plan.alpha), analysis.get("margin", Plan.margin))
    for fault in faults({"analysis": analysis}, {"properties": {}}):
        raise BarkupError(fault)
    arms, models = {cell.arm: None for cell in cells}, {cell.model: None for cell in cells}
    return Plan.from_dict(analysis, list(arms), list(models))


def build(
    cells: Sequence["Cell"],
    plan: "Plan",
    run: "Run",
    earlier: Path | None,
    folder: Path | None = None,
) -> "Report":
    """The report, with the earlier run's cells if there is one. `folder` is this run's."""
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
        name, old = read_table(earlier)
    run = replace(run, method=[*run.method, f"The gate's earlier run is {name}."])
    return build_report(cells, plan, run, old)


def _refuse_other_tasks(folder: Path, earlier: Path) -> None:
    """Tasks are paired by id, and two sets that were seeded apart may use the same ids."""
    from barkup.study.storage.lock import read_lock
    from barkup.text.wording import listing

    locks = filter(None, map(read_lock, (folder, earlier)))
    ours, theirs = ({task["id"]: task["hash"] for task in lock.terms["tasks"]} for lock in locks)
    if changed := [task for task, digest in ours.items() if theirs.get(task, digest) != digest]:
        raise BarkupError(
            f"{earlier} ran other tasks under the same ids: {listing(changed, 'and')}. "
            "To pair them all the same, export it with --csv and give that file."
        )


def check(report: "Report") -> None:
    from barkup.study.report.prose.rules import gate_result

    if report.gate is None:
        tell("There is no gate to pass. Put one in the study's [analysis], or give analyze --gate.")
        raise Exit(1)
    if not report.gate.passed:
        tell(gate_result(report.gate, report.plan))
        raise Exit(1)
