"""A file of cases, each read and proved when it is first needed.

So resuming a large run does not pay again for the tasks that it has finished.
"""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress

from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.seeding.cases import Case, read_cases
from barkup.seeding.rows import GZIP, MOST_BYTES
from barkup.study.design import Task


class CaseFile(Mapping[str, Case]):
    """Only plain UTF-8 is read in this way. All else, and every error, is left to `read_cases`."""

    def __init__(self, data: bytes, name: str, grammar: Grammar | None) -> None:
        self._data, self._name, self._grammar = data, name, grammar
        self._lines: dict[str, bytes] = {}
        self._read: dict[str, Case] = {}
        self.tasks: list[Task] = []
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
                self.tasks.append(_task(row["id"], row["class"], row))
                self.hidden |= bool(row.get("hiddenCause"))

    def _read_all(self) -> None:
        cases = read_cases(self._data, self._name, self._grammar)
        self._read = {case.task.id: case for case in cases}
        self.tasks = list(map(task_of, cases))
        self.hidden = any(case.hidden_cause for case in cases)


def task_of(case: Case) -> Task:
    return _task(case.task.id, case.fault_class, case.task.extra)


def _task(name: str, fault_class: str, fields: Mapping[str, object]) -> Task:
    cluster = fields.get("cluster")
    return Task(name, str(fault_class) or None, None if cluster is None else str(cluster))
