"""`barkup seed`: its options and its output. `job` decides what to make of the input."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from barkup.cli import inputs, options
from barkup.cli.output import show_json, tell, write_out
from barkup.errors import BarkupError
from barkup.saving import check_writable, same_file, save
from barkup.text.wording import plural, quote

if TYPE_CHECKING:
    from barkup.seeding.cases import Seeded

app = typer.Typer()


def _option(name: str, metavar: str, help: str, **limits: Any) -> object:
    return Option(name, metavar=metavar, help=help, **limits)


@app.command()
def seed(
    source: Annotated[
        str | None,
        Argument(
            metavar="[TASKS]", help="A folder, a document, tasks as JSON Lines, or a transcript."
        ),
    ] = None,
    grammar: options.GrammarName = None,
    matrix: Annotated[
        str | None,
        _option(
            "--matrix",
            "NAME|FILE",
            "published (the default), wild, text, rich-text, quoted, hidden-causes, or yours.",
        ),
    ] = None,
    fault_class: Annotated[
        str | None, _option("--class", "NAME", "Give every case this one class.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="For the cases. Gzipped if it ends in .gz."),
    ] = None,
    count: Annotated[
        int | None,
        _option("--count", "N", "Tasks to generate. By default 45, or one a document.", min=1),
    ] = None,
    size: Annotated[
        str | None, _option("--size", "LOW-HIGH", "Nodes in a generated tree. By default 20-60.")
    ] = None,
    number: Annotated[int, _option("--seed", "N", "The same seed gives the same tasks.")] = 0,
    document: Annotated[
        str | None, _option("--document", "DOC", "Make the tasks on this document.")
    ] = None,
    patch: Annotated[
        str | None,
        _option("--patch", "FILE", "Corrupt this patch. For a transcript, the right one."),
    ] = None,
    format: options.FormatName = None,
    as_json: options.AsJson = False,
    edits: Annotated[
        str | None, _option("--edits", "KINDS", "everyday, by-id, or some such as split,merge.")
    ] = None,
    no_faults: Annotated[
        bool, Option("--no-faults", help="Make plain tasks, with no corrupted patch.")
    ] = False,
) -> None:
    """Make cases: tasks, each with a corrupted patch that is proved to be rejected.

    \b
    Examples:
      barkup seed documents/ --count 60 -o cases.jsonl
      barkup seed documents/ --no-faults -o tasks.jsonl
      barkup seed talk.json -o real-failure.jsonl
      barkup seed tasks.jsonl --grammar page -o cases.jsonl
      barkup seed --grammar course --matrix hidden-causes --count 60 -o cases.jsonl.gz
      barkup seed topic.dita --matrix text --count 9 -o cases.jsonl
      barkup seed --document brochure.json --patch fix.json --class cut-off --grammar page
    """
    from barkup.cli.seed.job import Job
    from barkup.seeding.matrix import load_matrix

    inputs.one_from_stdin(source, document, patch)
    output = None if output == "-" else output
    _check_output(output, [source, document, patch, grammar, matrix])
    if no_faults and (matrix or fault_class):
        raise BarkupError("--no-faults does not go with --matrix or --class.")
    chosen = load_matrix("published" if matrix is None else matrix, Path())
    job = Job(
        grammar=inputs.grammar_named(grammar),
        matrix=chosen if fault_class is None else chosen.only(fault_class),
        format=format,
        seed=number,
        as_json=as_json,
        count=count,
        size=size,
        edits=edits,
        patch=patch,
        document=document,
        faults=not no_faults,
    )
    _deliver(job.run(source), job.skipped, output, as_json)


def _check_output(output: str | None, sources: list[str | None]) -> None:
    if output is None:
        return
    if any(same_file(output, each) for each in sources if each and Path(each).is_file()):
        raise BarkupError(f"{output} is one of the inputs. Write the cases to another file.")
    check_writable(output)


def _deliver(seeded: "Seeded", skipped: list[str], output: str | None, as_json: bool) -> None:
    from barkup.seeding.cases import write_cases
    from barkup.seeding.rows import zipped

    cases, failures = seeded
    if cases and output:
        data = write_cases(cases).encode()
        save(output, zipped(data) if output.lower().endswith(".gz") else data)
    elif not as_json:
        write_out(write_cases(cases))
    classes = Counter(case.fault_class for case in cases if case.fault_class)
    if as_json:
        summary = {
            "ok": not failures,
            "tasks": len(cases) + len(failures),
            "seeded": len(cases),
            "classes": dict(classes),
            "failures": [{"id": task, "reason": reason} for task, reason in failures],
            "skipped": skipped,
        }
        show_json(summary if output else summary | {"cases": [case.to_dict() for case in cases]})
    else:
        _tell_summary(seeded, classes, skipped)
    if failures:
        raise typer.Exit(1)


def _tell_summary(seeded: "Seeded", classes: Counter[str], skipped: list[str]) -> None:
    for reason in skipped:
        tell(f"note: {reason}")
    for task, reason in seeded.failures:
        tell(f"error: The task {quote(task)} has no case. {reason}")
    tasks = plural(len(seeded.cases) + len(seeded.failures), "task")
    counts = ", ".join(f"{count:,} {name}" for name, count in classes.most_common())
    if seeded.cases and not classes:
        tell(f"{plural(len(seeded.cases), 'task')}, with no faults.")
    else:
        tell(
            f"{plural(len(seeded.cases), 'case')} from {tasks}: {counts or 'nothing was written'}."
        )
