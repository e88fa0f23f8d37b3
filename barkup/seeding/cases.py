"""Cases: tasks with a corrupted patch, checked so that the right patch works and that one fails."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import Issue
from barkup.editing.gate import apply_reply
from barkup.editing.reply.blocks import read_blocks
from barkup.editing.settings import Edits
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.patch.diff import diff
from barkup.seeding.clusters import clusters_of, origin_of
from barkup.seeding.comparison import unlike
from barkup.seeding.grading import differences
from barkup.seeding.matrix import RETIRED_CLASSES, Matrix
from barkup.seeding.operators import OPERATORS, Fault, Operator
from barkup.seeding.prompt import OpeningText, has_word
from barkup.seeding.requests import as_reply
from barkup.seeding.rows import Row, first_row, read_rows, reloaded, stored, write_rows
from barkup.seeding.tasks import CASE_FIELDS, PINNED_CLASS, ROW_VERSION, Task, patched, task_of
from barkup.text.jsontext import parse_json, write_json
from barkup.text.values import BadValue, copy_value
from barkup.text.wording import printable, quote, suggest


@dataclass(frozen=True)
class Case:
    """A task, a corrupted patch for it, and the issues for which that patch is rejected."""

    task: Task
    fault_class: str
    corrupted: object
    """The corrupted patch, or as a string the whole text of a reply."""
    issues: tuple[Issue, ...]
    hidden_cause: tuple[str, ...] = ()

    @classmethod
    def without_fault(cls, task: Task) -> "Case":
        """Wrap a plain task. Its failed turn is an empty patch, and it is stored as a task."""
        return cls(task, "", [], ())

    @property
    def edits(self) -> Edits:
        """The kind of edit that the fault is in."""
        has_blocks = any(read_blocks(self.failed_turn, lambda _: False))
        return "quoted" if has_blocks or self.task.document.format.takes_only_quotes else "anchored"

    @property
    def failed_turn(self) -> str:
        """The corrupted patch as a reply, which a study shows the model as its own."""
        return _as_turn(self.corrupted)

    def to_dict(self) -> Row:
        task = self.task.to_dict()
        if not self.fault_class and self.corrupted == []:
            return task
        del task["taskVersion"]
        return {
            "caseVersion": ROW_VERSION,
            "id": self.task.id,
            "class": self.fault_class,
            "corrupted": self.corrupted,
            "issues": [issue.to_dict() for issue in self.issues],
            **({"hiddenCause": list(self.hidden_cause)} if self.hidden_cause else {}),
            **{f"task.{key}" if key in CASE_FIELDS else key: task[key] for key in task},
        }


class Seeded(NamedTuple):
    """The cases made from some tasks, and the tasks that got none."""

    cases: list[Case]
    failures: list[tuple[str, str]]
    """The id of each task that got no case, and the reason."""


def seed(tasks: Iterable[Task], matrix: Matrix) -> Seeded:
    """Make a case of each task, in the class whose turn it is or else the next one that fits."""
    seeded, turns = Seeded([], []), Counter[str]()
    for task in by_document(tasks):
        classes = matrix.classes_for(task.edit, turns[task.edit])
        turns[task.edit] += 1
        try:
            seeded.cases.append(first_case(task, _pinned(task, matrix) or classes, matrix))
        except BarkupError as error:
            seeded.failures.append((task.id, str(error)))
    return seeded


def _pinned(task: Task, matrix: Matrix) -> list[str]:
    """Give the class that a task asks for, if the matrix has it.

    A case may be seeded again under another matrix, so a class of another matrix is no mistake.
    """
    pinned = task.extra.get(PINNED_CLASS)
    if pinned in (None, ""):
        return []
    name = RETIRED_CLASSES.get(str(pinned), str(pinned))
    if name not in (known := OPERATORS | dict(matrix.operators)):
        raise BarkupError(f"There is no class {quote(name)} to seed. {suggest(name, known)}")
    return [name] if name in matrix.operators else []


def by_document(tasks: Iterable[Task]) -> Iterator[Task]:
    """Give one cluster to tasks that have none and share a document."""
    tasks = list(tasks)
    rows = [
        {"id": task.id, "cluster": task.extra.get("cluster"), "tree": stored(task.document)}
        for task in tasks
    ]
    for task, cluster in zip(tasks, clusters_of(map(origin_of, rows)), strict=True):
        if cluster is None or task.extra.get("cluster") not in (None, ""):
            yield task
        else:
            yield replace(task, extra={**task.extra, "cluster": cluster})


def first_case(task: Task, classes: Sequence[str], matrix: Matrix) -> Case:
    """Make a case of the first class that fits the task, or raise with each class's reason."""
    if task.is_open:
        raise BarkupError('It has checks and no "expected" answer, so there is nothing to corrupt.')
    prove_task(task)
    reasons = []
    for name in classes:
        try:
            fault = _fault(matrix.operators[name], task)
            if matrix.hidden and not fault.hidden_cause:
                raise BarkupError("The matrix is hidden, and this operator names no hidden cause.")
            rewritten, fault = _storable(fault.task or task, fault)
            if rewritten is not task:
                prove_task(rewritten)
            return _proved(rewritten, name, fault)
        except BarkupError as error:
            reasons.append(f"{name}: {error}")
    raise BarkupError(" ".join(reasons) or f"The matrix has no class for {quote(task.edit)}.")


def holds_cases(data: bytes) -> bool:
    return "corrupted" in first_row(data)


def read_cases(data: bytes, name: str, grammar: Grammar | None) -> list[Case]:
    """Read cases from JSON Lines, checking each again and working out its issues afresh."""
    return read_rows(data, name, lambda row: case_of(row, grammar))


def write_cases(cases: Iterable[Case]) -> str:
    return write_rows(case.to_dict() for case in cases)


def case_of(row: Row, grammar: Grammar | None) -> Case:
    if not isinstance(row.get("class"), str) or "corrupted" not in row:
        raise BarkupError('A case needs "class" and "corrupted". Make cases with barkup seed.')
    cause = row.get("hiddenCause", [])
    if not isinstance(cause, list) or not all(isinstance(word, str) for word in cause):
        raise BarkupError(f'"hiddenCause" must be an array of strings, not {quote(cause)}.')
    task = task_of(row, grammar)
    _check_answer(task)
    if row.get("caseVersion") != 1:  # Version 1 counted a change of spelling as an edit.
        _check_change(task)
    # A stored case must open even after barkup has reworded its prompt, or learnt to forgive the
    # fault. So these checks are of the row alone. A study's plan warns of the rest.
    turn = _as_turn(row["corrupted"])
    issues = (
        apply_reply(task.document, turn).issues
        or apply_reply(task.document, turn, strict=True).issues
    )
    if not issues:
        raise BarkupError(
            "The corrupted patch is accepted. If the case was seeded under a grammar, "
            "the study needs that grammar too."
        )
    for word in cause:
        if word in task.focus or has_word(task.instruction, word):
            raise BarkupError(f"The cause is not hidden: the prompt shows {quote(word)}.")
    return Case(task, row["class"], row["corrupted"], issues, tuple(cause))


def _as_turn(corrupted: object) -> str:
    return corrupted if isinstance(corrupted, str) else as_reply(corrupted)


def _fault(operator: Operator, task: Task) -> Fault:
    try:
        # A copy of the patch, so that an operator may change it in place.
        made = operator(replace(task, patch=copy_value(task.patch)))
        fault = made if isinstance(made, Fault) else Fault(made)
        if fault.corrupted is None:
            raise BarkupError("The operator returned nothing.")
        return Fault(copy_value(fault.corrupted), fault.task, tuple(fault.hidden_cause))
    except BadValue as error:
        raise BarkupError(f"The corrupted patch {error}.") from None
    except BarkupError:
        raise
    except Exception as error:  # A user's operator may raise anything.
        raise BarkupError(printable(f"It raised {type(error).__name__}: {error}")) from error


def _storable(task: Task, fault: Fault) -> tuple[Task, Fault]:
    """Rewrite a task and its fault in the handles that the document will have once stored."""
    document, renamed = reloaded(task.document, as_file=task.as_file)
    if not renamed:
        return task, fault
    text = write_json(
        [task.instruction, task.focus, task.patch, fault.corrupted, fault.hidden_cause]
    )
    text = HANDLE.sub(lambda handle: renamed.get(handle[0], handle[0]), text)
    instruction, focus, patch, corrupted, cause = parse_json(text)
    task = replace(
        task, instruction=instruction, focus=tuple(focus), document=document, patch=patch
    )
    if task.as_file:
        task = replace(task, expected=patched(document, patch))
    return task, Fault(corrupted, None, tuple(cause))


def prove_task(task: Task) -> None:
    """Raise unless the task's patch changes its document into the expected one."""
    if task.checks:
        task.checks.scope(task.document)
    if task.is_open:
        check_document(task.document)
        return
    _check_answer(task)
    _check_change(task)


def without_faults(tasks: Iterable[Task]) -> Seeded:
    """Check tasks as `seed` does, and seed no fault in them."""
    proved = Seeded([], [])
    for task in by_document(tasks):
        try:
            prove_task(task)
            proved.cases.append(Case.without_fault(task))
        except BarkupError as error:
            proved.failures.append((task.id, str(error)))
    return proved


def check_document(document: Document) -> None:
    if issues := document.check():
        raise BarkupError(
            "The document breaks its grammar, so every patch would be rejected. "
            f"At {issues[0].path}: {issues[0].message}"
        )


def _check_answer(task: Task) -> None:
    if not task.patch:
        diff(task.document, task.expected)  # Raises the reason, if no patch could be derived.
        raise BarkupError("The correct patch is empty, so there is nothing to corrupt.")
    for node_id in task.focus:
        if node_id not in task.document:
            raise BarkupError(f"The focus names {quote(node_id)}, which is not in the tree.")
    try:
        result = patched(task.document, task.patch)
    except BarkupError as error:
        if issues := task.document.check():
            fault = f"The tree breaks the grammar, at {issues[0].path}: {issues[0].message}"
            raise BarkupError(fault) from error
        raise
    if first := next(unlike(task.document, task.expected, result), None):
        raise BarkupError(f"The correct patch does not give the expected tree: {first}")
    for answer in task.answers:
        if task.checks and (found := differences(task, answer)):
            raise BarkupError(f"An expected answer fails the task's checks: {found[0]}")


def _check_change(task: Task) -> None:
    if not differences(task, task.document):
        raise BarkupError("The correct patch changes nothing, so doing nothing would be right.")


def _proved(task: Task, fault_class: str, fault: Fault) -> Case:
    issues = apply_reply(task.document, _as_turn(fault.corrupted)).issues
    if not issues:
        raise BarkupError("The corrupted patch is accepted.")
    if fault.hidden_cause and (leaks := OpeningText(task).leaks(fault.hidden_cause)):
        raise BarkupError(f"The cause is not hidden: the prompt shows {quote(leaks[0])}.")
    return Case(task, fault_class, fault.corrupted, issues, fault.hidden_cause)
