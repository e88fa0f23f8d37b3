"""A study's tasks: read or generated, and seeded if any arm opens with a failure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.formats.files import read_bytes
from barkup.seeding.cases import Case, Seeded, holds_cases, prove_task, seed
from barkup.seeding.generate import generate_tasks
from barkup.seeding.matrix import Matrix
from barkup.seeding.rows import MOST_BYTES
from barkup.seeding.tasks import Task as Request
from barkup.seeding.tasks import read_tasks
from barkup.study.design import Source, Task
from barkup.study.hashing import digest
from barkup.study.patches.casefile import CaseFile, task_of
from barkup.text.wording import quote


class Corpus(NamedTuple):
    tasks: Sequence[Task]
    cases: Mapping[str, Case]
    hidden: bool
    """Whether any case has a hidden cause."""
    left_out: Sequence[tuple[str, str]] = ()
    """The tasks that could not be used, each with the reason."""
    sources: str | None = None


def read_corpus(source: Source, grammar: Grammar | None, matrix: Matrix, *, seeded: bool) -> Corpus:
    if path := _cases_file(source):
        data = read_bytes(path, MOST_BYTES)
        if holds_cases(data):
            cases = CaseFile(data, str(path), grammar)
            return Corpus(cases.tasks, cases, cases.hidden, sources=digest(data))
        tasks = read_tasks(data, str(path), grammar)
    elif grammar is None:
        raise BarkupError('To generate tasks, name a grammar, as in grammar = "page".')
    else:
        draw = source.table["generate"]
        count, sizes = draw["count"], tuple(draw["sizes"])
        tasks = generate_tasks(grammar, count=count, sizes=sizes, seed=draw["seed"], matrix=matrix)
    usable, failures = seed(tasks, matrix) if seeded else _without_faults(tasks)
    if failures and not usable:
        task, reason = failures[0]
        verb = "seeded" if seeded else "used"
        raise BarkupError(f"No task could be {verb}. The first, {quote(task)}: {reason}")
    by_id = {case.task.id: case for case in usable}
    hidden = any(case.hidden_cause for case in usable)
    return Corpus(list(map(task_of, usable)), by_id, hidden, failures)


def _without_faults(tasks: Sequence[Request]) -> Seeded:
    """Cases whose failed turn, which only `control:echo` ever says, is an empty patch."""
    proved = Seeded([], [])
    for task in tasks:
        try:
            prove_task(task)
            proved.cases.append(Case(task, "", [], ()))
        except BarkupError as error:
            proved.failures.append((task.id, str(error)))
    return proved


def _cases_file(source: Source) -> Path | None:
    named, generated = "cases" in source.table, "generate" in source.table
    if (named and generated) or not (named or generated or source.cases):
        raise BarkupError('A study needs either cases = "FILE" or a [generate] table, not both.')
    return source.cases or (source.folder / source.table["cases"] if named else None)
