import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from barkup.cli import inputs, options
from barkup.cli.output import reject, rejecting, show_json, tell, write_out
from barkup.errors import BarkupError
from barkup.formats.files import decode
from barkup.formats.registry import read_named
from barkup.saving import check_writable, same_file, save
from barkup.text.wording import plural, quote

if TYPE_CHECKING:
    from barkup.model.document import Document
    from barkup.seeding.cases import Seeded
    from barkup.seeding.tasks import Task

app = typer.Typer()

DEFAULT_COUNT = 45


def _option(name: str, metavar: str, help: str, **limits: Any) -> Any:
    return Option(name, metavar=metavar, help=help, **limits)


@app.command()
def seed(
    source: Annotated[
        str | None,
        Argument(metavar="[TASKS]", help="Tasks as JSON Lines, or a document to make tasks from."),
    ] = None,
    grammar: options.GrammarName = None,
    matrix: Annotated[
        str, _option("--matrix", "NAME|FILE", "published, wild, text, hidden-causes or your own.")
    ] = "published",
    fault_class: Annotated[
        str | None, _option("--class", "NAME", "Give every case this one class.")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="For the cases. Gzipped if it ends in .gz."),
    ] = None,
    count: Annotated[
        int | None,
        _option("--count", "N", f"Tasks to generate. By default {DEFAULT_COUNT}.", min=1),
    ] = None,
    size: Annotated[
        str | None, _option("--size", "LOW-HIGH", "Nodes in a generated tree. By default 20-60.")
    ] = None,
    number: Annotated[int, _option("--seed", "N", "The same seed gives the same tasks.")] = 0,
    document: Annotated[
        str | None, _option("--document", "DOC", "Make the tasks on this document.")
    ] = None,
    patch: Annotated[
        str | None, _option("--patch", "FILE", "Corrupt this one patch of the document.")
    ] = None,
    format: options.FormatName = None,
    as_json: options.AsJson = False,
) -> None:
    """Make cases: tasks, each with a corrupted patch that is proved to be rejected.

    \b
    Examples:
      barkup seed tasks.jsonl --grammar page -o cases.jsonl
      barkup seed --grammar course --matrix hidden-causes --count 60 -o cases.jsonl.gz
      barkup seed topic.dita --matrix text --count 9 -o cases.jsonl
      barkup seed --document brochure.json --patch fix.json --class cut-off --grammar page
    """
    from barkup.seeding import cases, generate, tasks
    from barkup.study.matrices import load_matrix

    inputs.one_from_stdin(source, document, patch)
    path = _the_input(source, document)
    output = None if output == "-" else output
    _check_output(output, [path, patch, grammar, matrix])
    rules, chosen = inputs.grammar_named(grammar), load_matrix(matrix, Path())
    if fault_class is not None:
        chosen = chosen.only(fault_class)
    data = b"" if path is None else inputs.read_input(path)
    skipped: list[str] = []
    if source and (".jsonl" in Path(source.lower()).suffixes or tasks.holds_tasks(data)):
        _refuse("a file of tasks", count=count, size=size, patch=patch)
        given = tasks.read_tasks(data, source, rules)
    else:
        with rejecting(path or "", as_json=as_json):
            base = None if path is None else read_named(data, path, rules, format)
        if patch is not None:
            _refuse("--patch", count=count, size=size)
            given = [_task_of_patch(base, patch, as_json)]
        else:
            _refuse("a document", size=size if base else None)
            given = generate.generate_tasks(
                rules,
                count=count or DEFAULT_COUNT,
                sizes=generate.SIZES if size is None else _sizes(size),
                seed=number,
                document=base,
                matrix=chosen,
                skipped=skipped.append,
            )
    _deliver(cases.seed(given, chosen), skipped, output, as_json)


def _the_input(source: str | None, document: str | None) -> str | None:
    if source is not None and document is not None:
        raise BarkupError("Give either a first argument or --document, not both.")
    return document if source is None else source


def _refuse(what: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise BarkupError(f"--{name} does not go with {what}.")


def _check_output(output: str | None, sources: list[str | None]) -> None:
    if output is None:
        return
    if any(same_file(output, each) for each in sources if each and Path(each).is_file()):
        raise BarkupError(f"{output} is one of the inputs. Write the cases to another file.")
    check_writable(output)


def _sizes(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", re.sub(r"[\s,_]", "", text))
    if not found:
        raise BarkupError(f"--size takes a number or a range such as 20-60, not {quote(text)}.")
    return int(found[1]), int(found[2] or found[1])


def _task_of_patch(document: "Document | None", path: str, as_json: bool) -> "Task":
    from barkup.editing.reply import read_reply
    from barkup.seeding.generate import task_for

    if document is None:
        raise BarkupError("--patch needs the document that it applies to. Give --document.")
    reading = read_reply(decode(inputs.read_input(path)))
    if issues := reading.issues or document.apply(reading.operations).issues:
        reject(issues, path, as_json=as_json, ending="Only a correct patch can be corrupted.")
    return task_for(document, reading.operations or [])


def _deliver(seeded: "Seeded", skipped: list[str], output: str | None, as_json: bool) -> None:
    from barkup.seeding.cases import write_cases
    from barkup.seeding.rows import zipped

    cases, failures = seeded
    if cases and output:
        data = write_cases(cases).encode()
        save(output, zipped(data) if output.lower().endswith(".gz") else data)
    elif not as_json:
        write_out(write_cases(cases))
    classes = Counter(case.fault_class for case in cases)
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
    tell(f"{plural(len(seeded.cases), 'case')} from {tasks}: {counts or 'nothing was written'}.")
