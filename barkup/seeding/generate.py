"""Tasks whose requests name ids, for any grammar or document. A seed always gives the same."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from barkup import limits
from barkup.document.document import Document
from barkup.document.nodes import Node, elements, text_of
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.seeding.cases import first_case
from barkup.seeding.dice import Dice
from barkup.seeding.grading import differences
from barkup.seeding.growing.edits import Edits, edit_kinds, edits_of
from barkup.seeding.growing.trees import grow
from barkup.seeding.matrix import Matrix
from barkup.seeding.requests import request_for
from barkup.seeding.tasks import PINNED_CLASS, Patch, Task, focus_for, patched
from barkup.text.jsontext import write_json
from barkup.text.wording import plural

SIZES = (20, 60)

_TREES = 12
_PROPOSALS = 60
_VIEW_CHARACTERS = 1000
"""About 400 tokens of markup. It is an estimate, so that tasks do not change when views do."""


class Want(NamedTuple):
    edit: str
    fault_class: str | None = None

    def __str__(self) -> str:
        return f"{self.edit} task" + (f" for {self.fault_class}" if self.fault_class else "")


def generate_tasks(
    grammar: Grammar | None,
    *,
    count: int,
    sizes: tuple[int, int] = SIZES,
    seed: int = 0,
    document: Document | None = None,
    matrix: Matrix | None = None,
    skipped: Callable[[str], None] | None = None,
) -> list[Task]:
    """Tasks that take the kinds of edit in turn, each on a tree of its own or on `document`.

    Under a balanced or hidden `matrix` they take its classes in turn, and each can be seeded.
    A kind or class that cannot be made is an error, unless `skipped` is there to be told of it.
    """
    _check(count, sizes, document)
    maker = Maker(given_grammar(grammar), sizes, document, matrix)
    # Each class has its turn, and within a class each of its kinds of edit.
    turns = deque(map(deque, wants(matrix, edit_kinds(document))))
    tasks: list[Task] = []
    reasons: list[str] = []
    while len(tasks) < count:
        if not turns:
            made = f"Only {plural(len(tasks), 'task')} of {count:,} could be made."
            raise BarkupError("\n  ".join([made, *reasons]))
        want = turns[0].popleft()
        try:
            number = len(tasks) + 1
            tasks.append(maker.make(f"t{seed}-{number:03}", want, Dice(seed, number, want)))
        except Impossible as reason:
            if skipped is None:
                raise BarkupError(str(reason)) from None
            skipped(str(reason))
            reasons.append(str(reason))
            if not turns[0]:
                turns.popleft()
        else:
            turns[0].append(want)
            turns.rotate(-1)
    return tasks


def task_for(document: Document, patch: Patch, task_id: str = "patch") -> Task:
    """The task that `patch` answers, with a request worded from it."""
    expected, focus = patched(document, patch), focus_for(document, patch)
    instruction = " ".join(request_for(document, operation) for operation in patch)
    return Task(task_id, instruction, focus, document, expected, patch)


def _check(count: int, sizes: tuple[int, int], document: Document | None) -> None:
    if count < 1:
        raise BarkupError("The number of tasks must be at least 1.")
    if not 1 <= sizes[0] <= sizes[1] <= limits.NODES:
        raise BarkupError(f"Sizes go from low to high, between 1 and {limits.NODES:,} nodes.")
    if document is not None:
        check_document(document)


def check_document(document: Document) -> None:
    if issues := document.check():
        raise BarkupError(
            "The document breaks its grammar, so every patch would be rejected. "
            f"At {issues[0].path}: {issues[0].message}"
        )


def wants(matrix: Matrix | None, kinds: tuple[str, ...]) -> list[list[Want]]:
    if matrix is None or not matrix.balanced:
        return [[Want(kind)] for kind in kinds]
    wants = []
    for name in matrix.operators:
        listed = [kind for kind, names in matrix.edits.items() if name in names]
        fitting = [kind for kind in listed if kind in kinds] or listed[:1] or kinds
        wants.append([Want(kind, name) for kind in fitting])
    return wants


class Impossible(Exception):
    pass


class Maker:
    def __init__(
        self,
        grammar: Grammar,
        sizes: tuple[int, int],
        document: Document | None,
        matrix: Matrix | None,
    ) -> None:
        self._grammar, self._sizes, self._document, self._matrix = grammar, sizes, document, matrix
        self._made: set[str] = set()
        """The requests so far. On one document, a second alike would count a task twice."""

    def make(self, task_id: str, want: Want, dice: Dice) -> Task:
        """The first task with a small view, or failing that the one with the smallest."""
        if want.edit not in edit_kinds(self._document):
            raise Impossible(f"No {want} can be made. That edit is not generated for this format.")
        reason = "No such edit is valid here, or all have been used."
        for _ in range(_TREES):
            edits = edits_of(self._document or grow(self._grammar, self._sizes, dice), dice)
            for patch in _proposals(edits, want.edit):
                try:
                    task = task_for(edits.document, patch, task_id)
                except BarkupError:
                    continue
                if task.instruction in self._made or not differences(task, task.document):
                    continue
                try:
                    return self._accepted(task, want.fault_class)
                except BarkupError as error:
                    reason = str(error)
        raise Impossible(f"No {want} can be made. {reason}")

    def _accepted(self, task: Task, fault_class: str | None) -> Task:
        request = task.instruction
        if self._matrix and fault_class:
            request = first_case(task, [fault_class], self._matrix).task.instruction
            task = replace(task, extra={PINNED_CLASS: fault_class})
        if self._document:
            if request in self._made:
                raise BarkupError("All have been used.")
            self._made.add(request)
        return task


def _proposals(edits: Edits, kind: str) -> Iterator[Patch]:
    """Plain ones with a small view as they come, and then the others from the smallest."""
    large = []
    for _ in range(_PROPOSALS):
        if operation := edits.propose(kind):
            size = _view_size(edits.document, focus_for(edits.document, [operation]))
            if size <= _VIEW_CHARACTERS and "children" not in operation.get("node", ()):
                yield [operation]
            else:
                large.append((size, [operation]))
    yield from (patch for _, patch in sorted(large, key=lambda each: each[0]))


def _view_size(document: Document, focus: tuple[str, ...]) -> int:
    def line(node: Node) -> int:
        return 75 + len(node.type) + len(node.name or "")

    shown = {node.id: node for each in focus for node in document.lineage(each)}
    size = sum(line(node) + len(write_json(node.attributes)) for node in shown.values())
    for node in map(document.node, focus):
        size += sum(map(line, elements(node))) + len(text_of(node))
    return size
