"""A study's tasks: read or generated, and seeded if any arm opens with a failure."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.formats.files import read_bytes
from barkup.seeding.cases import Case, Seeded, holds_cases, prove_task, read_cases, seed
from barkup.seeding.generate import generate_tasks
from barkup.seeding.matrix import RETIRED_CLASSES, Matrix
from barkup.seeding.rows import GZIP, MOST_BYTES, Row
from barkup.seeding.tasks import Task, read_tasks
from barkup.study.design import Source, TaskLabel
from barkup.study.hashing import digest
from barkup.text.jsontext import write_json
from barkup.text.wording import quote


class Corpus(NamedTuple):
    """A study's tasks, and by id the case of each."""

    tasks: Sequence[TaskLabel]
    cases: Mapping[str, Case]
    hidden: bool
    """Whether any case has a hidden cause."""
    left_out: Sequence[tuple[str, str]] = ()
    """The tasks that could not be used, each with the reason."""
    sources: str | None = None
    """A hash of the file of cases, if there is one."""


def read_corpus(source: Source, grammar: Grammar | None, matrix: Matrix, *, seeded: bool) -> Corpus:
    if path := _cases_file(source):
        data = read_bytes(path, MOST_BYTES)
        if holds_cases(data):
            cases = CaseFile(data, str(path), grammar)
            left_out = _drop_forgiven(cases) if seeded else []
            return Corpus(cases.tasks, cases, cases.hidden, left_out, digest(data))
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
    return Corpus([label_of(case.to_dict()) for case in usable], by_id, hidden, failures)


def _drop_forgiven(cases: "CaseFile") -> list[tuple[str, str]]:
    """Take out the cases of retired classes, since feedback that rejects them would be untrue."""
    reason = "barkup now forgives its fault. Make the cases again with barkup seed."
    forgiven = [task.id for task in cases.tasks if task.fault_class in RETIRED_CLASSES]
    cases.leave_out(set(forgiven))
    if forgiven and not cases.tasks:
        raise BarkupError(f"No task could be seeded. The first, {quote(forgiven[0])}: {reason}")
    return [(task, reason) for task in forgiven]


def _without_faults(tasks: Sequence[Task]) -> Seeded:
    """Wrap tasks as cases with no fault. `control:echo` replies to them with an empty patch."""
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


class CaseFile(Mapping[str, Case]):
    """A file of cases, each read and checked when it is first needed.

    That way, resuming a large run does not pay again for the tasks that it has finished. A file
    that is not plain UTF-8, or has an error, is read whole by `read_cases`.
    """

    def __init__(self, data: bytes, name: str, grammar: Grammar | None) -> None:
        self._data, self._name, self._grammar = data, name, grammar
        self._lines: dict[str, bytes] = {}
        self._read: dict[str, Case] = {}
        self.tasks: list[TaskLabel] = []
        self.hidden = False
        """Whether any case has a hidden cause."""
        try:
            self._index()
        except (ValueError, LookupError, TypeError, RecursionError, OSError, EOFError, zlib.error):
            self._read_all()

    def __getitem__(self, task: str) -> Case:
        if task not in self._read:
            with suppress(BarkupError):
                (self._read[task],) = read_cases(self._lines[task], self._name, self._grammar)
        if task not in self._read:
            self._read_all()
        return self._read[task]

    def __iter__(self) -> Iterator[str]:
        return (task.id for task in self.tasks)

    def __len__(self) -> int:
        return len(self.tasks)

    def leave_out(self, ids: set[str]) -> None:
        self.tasks = [task for task in self.tasks if task.id not in ids]

    def _index(self) -> None:
        file = io.BytesIO(self._data)
        unzipped = gzip.GzipFile(fileobj=file) if self._data.startswith(GZIP) else file
        while line := unzipped.readline(MOST_BYTES):
            if unzipped.tell() >= MOST_BYTES:
                raise ValueError("It is too large.")
            if line.strip():
                row = json.loads(line.decode())
                if type(row["id"]) is not str or row["id"] in self._lines:
                    raise ValueError("An id is unusual.")
                self._lines[row["id"]] = line
                self.tasks.append(label_of(row))
                self.hidden |= bool(row.get("hiddenCause"))

    def _read_all(self) -> None:
        cases = read_cases(self._data, self._name, self._grammar)
        self._read = {case.task.id: case for case in cases}
        self.tasks = [label_of(case.to_dict()) for case in cases]
        self.hidden = any(case.hidden_cause for case in cases)


def label_of(row: Row) -> TaskLabel:
    """Label a task from its stored row, without loading its document."""
    file = {"format": "json", "text": write_json(row["tree"])} if "tree" in row else row["document"]
    cluster, patch = row.get("cluster"), row.get("patch")
    kind = row.get("kind") or row.get("edit") or (patch and patch[0]["op"])
    return TaskLabel(
        id=row["id"],
        fault_class=str(row["class"]) or None,
        cluster=None if cluster is None else str(cluster),
        request=row["instruction"],
        kind=str(kind) if kind else None,
        format=file["format"],
        size=len(file["text"]),
    )
