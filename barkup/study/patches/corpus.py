"""A study's tasks: read or generated, and seeded if any arm opens with a failure."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.formats.files import read_bytes
from barkup.seeding.cases import Case, case_of, holds_cases, seed, without_faults
from barkup.seeding.clusters import Origin, clusters_of, origin_of
from barkup.seeding.generate import BY_ID, COUNT, EVERYDAY, edits_named, generate_tasks, tasks_on
from barkup.seeding.matrix import RETIRED_CLASSES, Matrix
from barkup.seeding.rows import GZIP, MOST_BYTES, Row, read_rows, restored
from barkup.seeding.sources import NamedFiles, describes, read_folder
from barkup.seeding.tasks import ROW_VERSION, Task, task_of
from barkup.study.design import Source, TaskLabel
from barkup.study.hashing import digest
from barkup.study.patches.requests import tasks_of
from barkup.text.jsontext import write_json
from barkup.text.wording import quote

GrammarChooser = Callable[[Row], Grammar | None]


class Corpus(NamedTuple):
    """A study's tasks, and by id the case of each."""

    tasks: Sequence[TaskLabel]
    cases: Mapping[str, Case]
    hidden: bool
    """Whether any case has a hidden cause."""
    functions: Collection[str]
    """The user's own checks that the tasks name."""
    left_out: Sequence[tuple[str, str]] = ()
    """The tasks that could not be used, each with the reason."""
    sources: str | None = None
    """A hash of the file of cases, if there is one."""
    notes: Sequence[str] = ()


def read_corpus(source: Source, grammar: Grammar | None, matrix: Matrix, *, seeded: bool) -> Corpus:
    path, notes = _tasks_path(source), list[str]()
    grammar_of = _grammar_chooser(grammar, source)
    if path is None:
        tasks = _generated(source.table["generate"], grammar, matrix)
    elif path.is_dir():
        tasks = _on_documents(path, source, grammar, matrix, notes.append)
    elif holds_cases(data := read_bytes(path, MOST_BYTES)):
        cases = CaseFile(data, str(path), grammar_of)
        left_out = _drop_forgiven(cases) if seeded else []
        return Corpus(cases.tasks, cases, cases.hidden, cases.functions, left_out, digest(data))
    else:
        files = NamedFiles(path.parent, None if source.cases else grammar)
        tasks = read_rows(data, str(path), lambda row: _task_of(files(row), grammar_of))
    usable, failures = seed(tasks, matrix) if seeded else without_faults(tasks)
    if failures and not usable:
        task, reason = failures[0]
        verb = "seeded" if seeded else "used"
        raise BarkupError(f"No task could be {verb}. The first, {quote(task)}: {reason}")
    by_id = {case.task.id: case for case in usable}
    hidden = any(case.hidden_cause for case in usable)
    labels = [label_of(case.to_dict()) for case in usable]
    return Corpus(labels, by_id, hidden, _functions(usable), failures, notes=notes)


def _task_of(row: Row, grammar_of: GrammarChooser) -> Task:
    return task_of(row, grammar_of(row))


def _generated(draw: Mapping[str, Any], grammar: Grammar | None, matrix: Matrix) -> list[Task]:
    if grammar is None:
        raise BarkupError('To generate tasks, name a grammar, as in grammar = "page".')
    count, (low, high) = draw["count"], draw["sizes"]
    return generate_tasks(grammar, count=count, sizes=(low, high), seed=draw["seed"], matrix=matrix)


def _on_documents(
    path: Path, source: Source, grammar: Grammar | None, matrix: Matrix, note: Callable[[str], None]
) -> list[Task]:
    """Make the study's own requests of a folder's documents, or else everyday ones."""
    if path.resolve() == source.folder:
        raise BarkupError(
            "Put the documents in a folder of their own, apart from the study's runs."
        )
    folder = read_folder(path, grammar, None, note, where_it_fits=source.cases is not None)
    if requests := source.table.get("requests"):
        return tasks_of(requests, folder, source.folder, note)
    edits = edits_named(BY_ID if matrix.hidden else EVERYDAY)
    count = max(COUNT, len(folder.documents))
    return tasks_on(
        folder.documents, edits, count=count, exactly=False, seed=0, matrix=matrix, skipped=note
    )


def _grammar_chooser(grammar: Grammar | None, source: Source) -> GrammarChooser:
    """Choose each row's grammar. The study's own may not be meant for the tasks of `--cases`."""

    def grammar_of(row: Row) -> Grammar | None:
        if grammar is None or source.cases is None or "tree" in row:
            return grammar
        with suppress(BarkupError):
            if not describes(grammar, restored(row.get("document"), None, as_file=True)):
                return None
        return grammar

    return grammar_of


def _functions(cases: Iterable[Case]) -> set[str]:
    checks = (case.task.checks for case in cases)
    return {each.function for each in checks if each and each.function}


def _drop_forgiven(cases: "CaseFile") -> list[tuple[str, str]]:
    """Take out the cases of retired classes, since feedback that rejects them would be untrue."""
    reason = "barkup now forgives its fault. Make the cases again with barkup seed."
    forgiven = [task.id for task in cases.tasks if task.fault_class in RETIRED_CLASSES]
    cases.leave_out(set(forgiven))
    if forgiven and not cases.tasks:
        raise BarkupError(f"No task could be seeded. The first, {quote(forgiven[0])}: {reason}")
    return [(task, reason) for task in forgiven]


def _tasks_path(source: Source) -> Path | None:
    """Give the file of tasks or the folder of documents. None means that tasks are generated."""
    given = [key for key in ("cases", "documents", "generate") if key in source.table]
    if given[1:]:
        raise BarkupError(f"A study takes {given[0]} or {given[1]}, not both.")
    if not (given or source.cases):
        raise BarkupError('A study needs documents = "FOLDER", cases = "FILE" or [generate].')
    named = source.table.get("cases") or source.table.get("documents")
    path = source.cases or (source.folder / named if named else None)
    if given == ["documents"] and not source.cases and not (path and path.is_dir()):
        raise BarkupError(f"documents: There is no folder {path}.")
    if "requests" in source.table and not (source.cases or (path and path.is_dir())):
        raise BarkupError('[[requests]] need documents = "FOLDER".')
    return path


_NOT_PLAIN_ROWS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    OSError,
    EOFError,
    zlib.error,
)


class CaseFile(Mapping[str, Case]):
    """A file of cases, each read and checked when it is first needed.

    That way, resuming a large run does not pay again for the tasks that it has finished. A file
    that is not plain UTF-8, or has an error, is read whole.
    """

    def __init__(self, data: bytes, name: str, grammar_of: GrammarChooser) -> None:
        self._data, self._name, self._grammar_of = data, name, grammar_of
        self._origins: list[Origin] = []
        self.functions: set[str] = set()
        self._lines: dict[str, bytes] = {}
        self._read: dict[str, Case] = {}
        self.tasks: list[TaskLabel] = []
        self.hidden = False
        """Whether any case has a hidden cause."""
        try:
            self._index()
        except _NOT_PLAIN_ROWS:
            rows = [case.to_dict() for case in self._read_all()]
            self.tasks, self._origins, self.functions = [], [], set()
            for row in rows:
                self._note(row)
        clusters = zip(self.tasks, clusters_of(self._origins), strict=True)
        self.tasks = [replace(task, cluster=cluster) for task, cluster in clusters]

    def __getitem__(self, task: str) -> Case:
        if task not in self._read:
            with suppress(BarkupError):
                (self._read[task],) = self._parse(self._lines[task])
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
                self._note(row)

    def _note(self, row: Row) -> None:
        self.tasks.append(label_of(row))
        self._origins.append(origin_of(row))
        self.hidden |= bool(row.get("hiddenCause"))
        is_current = row.get("caseVersion", ROW_VERSION) == ROW_VERSION
        if is_current and (function := (row.get("checks") or {}).get("function")):
            self.functions.add(function)

    def _parse(self, data: bytes) -> list[Case]:
        return read_rows(data, self._name, lambda row: case_of(row, self._grammar_of(row)))

    def _read_all(self) -> list[Case]:
        cases = self._parse(self._data)
        self._read = {case.task.id: case for case in cases}
        return cases


def _graded_by(row: Row) -> Literal["answers", "checks"] | None:
    if row.get("checks") and row.get("caseVersion", ROW_VERSION) == ROW_VERSION:
        return "checks"
    return "answers" if isinstance(row.get("expected"), list) else None


def label_of(row: Row) -> TaskLabel:
    """Label a task from its stored row, without loading its document."""
    file = {"format": "json", "text": write_json(row["tree"])} if "tree" in row else row["document"]
    cluster, patch = row.get("cluster"), row.get("patch")
    kind = row.get("kind") or row.get("edit") or (patch and patch[0]["op"])
    return TaskLabel(
        id=row["id"],
        fault_class=str(row.get("class", "")) or None,
        cluster=None if cluster is None else str(cluster),
        request=row["instruction"],
        kind=str(kind) if kind else None,
        format=file["format"],
        size=len(file["text"]),
        graded_by=_graded_by(row),
    )
