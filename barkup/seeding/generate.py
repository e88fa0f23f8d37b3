"""Generating tasks, on grown trees or on given documents. A seed always gives the same tasks.

A request either names nodes by id, which works for any grammar or document, or is one of the
`everyday` edits, which name things by their words. The `Scheduler` decides which comes next.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count as numbers
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from barkup import limits
from barkup.document.document import Document
from barkup.document.nodes import Node, elements, text_of
from barkup.editing.gate import apply_reply
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.grammar.grammar import Grammar, given_grammar
from barkup.seeding.cases import check_document, first_case
from barkup.seeding.dice import Dice
from barkup.seeding.everyday import EDITS
from barkup.seeding.everyday.page import Offer, Page
from barkup.seeding.grading import differences
from barkup.seeding.growing.edits import Proposer, edit_kinds, proposer_for
from barkup.seeding.growing.trees import grow
from barkup.seeding.matrix import Matrix
from barkup.seeding.replies import quoted_text
from barkup.seeding.requests import request_for
from barkup.seeding.scheduler import Scheduler, TaskTurn
from barkup.seeding.tasks import PINNED_CLASS, Patch, Task, focus_for, patched
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, plural, quote, suggest

SIZES = (20, 60)
COUNT = 45

_TREES = 12
_PROPOSALS = 60
_VIEW_CHARACTERS = 1000
"""The size of a small view, about 400 tokens. It is estimated, so that views can change freely."""


class Want(NamedTuple):
    """A kind of edit to make a task of, and perhaps the class of fault that it must allow."""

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
    """Make tasks that name nodes by id, each on a tree of its own or all on `document`.

    The kinds of edit take turns. Under a balanced or hidden `matrix` its classes do, and each task
    is checked to fit its class.
    A kind or class that cannot be made is an error, unless `skipped` is there to be told of it.
    """
    _check(count, sizes, document)
    maker = _ByIdMaker(given_grammar(grammar), sizes, document, matrix)
    # Each class has its turn, and within a class each of its kinds of edit.
    queues = {_turn_of(group[0]): deque(group) for group in _wants(matrix, edit_kinds(document))}
    scheduler = Scheduler(queues)
    tasks: list[Task] = []
    reasons: list[str] = []
    while len(tasks) < count:
        if (turn := scheduler.next_turn()) is None:
            made = f"Only {plural(len(tasks), 'task')} of {count:,} could be made."
            raise BarkupError("\n  ".join([made, *reasons]))
        want, number = queues[turn].popleft(), len(tasks) + 1
        try:
            tasks.append(maker.make(f"t{seed}-{number:03}", want, Dice(seed, number, want)))
        except _Impossible as reason:
            if skipped is None:
                raise BarkupError(str(reason)) from None
            skipped(str(reason))
            reasons.append(str(reason))
            if not queues[turn]:
                scheduler.drop(turn)
        else:
            queues[turn].append(want)
            scheduler.record(turn)
    return tasks


def task_for(document: Document, patch: Patch, task_id: str = "patch") -> Task:
    """The task that `patch` answers, with a request worded from it."""
    expected, focus = patched(document, patch), focus_for(document, patch)
    instruction = " ".join(request_for(document, operation) for operation in patch)
    return Task(task_id, instruction, focus, document, expected, patch)


def _check(count: int, sizes: tuple[int, int], document: Document | None) -> None:
    if count < 1:
        raise BarkupError("The number of tasks must be at least 1.")
    smallest, largest = sizes
    if not 1 <= smallest <= largest <= limits.NODES:
        raise BarkupError(f"Sizes go from low to high, between 1 and {limits.NODES:,} nodes.")
    if document is not None:
        check_document(document)


def _wants(matrix: Matrix | None, kinds: tuple[str, ...]) -> list[list[Want]]:
    """Group what can be asked for: by class under a balanced matrix, and otherwise by edit."""
    if matrix is None or not matrix.balanced:
        return [[Want(kind)] for kind in kinds]
    wants = []
    for name in matrix.operators:
        listed = [kind for kind, names in matrix.edits.items() if name in names]
        fitting = [kind for kind in listed if kind in kinds] or listed[:1] or kinds
        wants.append([Want(kind, name) for kind in fitting])
    return wants


def _turn_of(want: Want) -> TaskTurn:
    return TaskTurn(
        document="", edit="" if want.fault_class else want.edit, fault_class=want.fault_class
    )


class _Impossible(Exception):
    """No task of the wanted kind can be made. The message says why."""


class _ByIdMaker:
    """Makes tasks whose requests name nodes by id, on one document or each on a new tree."""

    def __init__(
        self,
        grammar: Grammar,
        sizes: tuple[int, int],
        document: Document | None,
        matrix: Matrix | None,
    ) -> None:
        self._grammar, self._sizes, self._document, self._matrix = grammar, sizes, document, matrix
        self._made: set[str] = set()
        """The requests made so far. On one document, a repeat would count a task twice."""

    def make(self, task_id: str, want: Want, dice: Dice) -> Task:
        """Make a valid task, preferring one with a small view. Raises `_Impossible`."""
        if want.edit not in edit_kinds(self._document):
            raise _Impossible(f"No {want} can be made. That edit is not generated for this format.")
        reason = "No such edit is valid here, or all have been used."
        for _ in range(_TREES):
            proposer = proposer_for(self._document or grow(self._grammar, self._sizes, dice), dice)
            for patch in _proposals(proposer, want.edit):
                try:
                    task = task_for(proposer.document, patch, task_id)
                except BarkupError:
                    continue
                if task.instruction in self._made or not differences(task, task.document):
                    continue
                if self._document and not _is_fair(self._document, patch):
                    continue
                try:
                    return self._accepted(task, want.fault_class)
                except BarkupError as error:
                    reason = str(error)
        raise _Impossible(f"No {want} can be made. {reason}")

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


def _is_fair(document: Document, answer: Patch) -> bool:
    """Tell whether barkup would take a task's answer from a model, and not refuse it as a loss."""
    return apply_reply(document, write_json(answer)).ok


def _proposals(proposer: Proposer, kind: str) -> Iterator[Patch]:
    """Propose simple patches with a small view as they come, then the rest from the smallest."""
    large = []
    for _ in range(_PROPOSALS):
        if operation := proposer.propose(kind):
            size = _view_size(proposer.document, focus_for(proposer.document, [operation]))
            if size <= _VIEW_CHARACTERS and "children" not in operation.get("node", ()):
                yield [operation]
            else:
                large.append((size, [operation]))
    yield from (patch for _, patch in sorted(large, key=itemgetter(0)))


def _view_size(document: Document, focus: tuple[str, ...]) -> int:
    def line(node: Node) -> int:
        return 75 + len(node.type) + len(node.name or "")

    shown = {node.id: node for each in focus for node in document.lineage(each)}
    size = sum(line(node) + len(write_json(node.attributes)) for node in shown.values())
    for node in map(document.node, focus):
        size += sum(map(line, elements(node))) + len(text_of(node))
    return size


EVERYDAY, BY_ID = "everyday", "by-id"
_OFFERS = 12
"""How many offers in a row may be invalid before a kind of edit is given up on a document."""


def edits_named(names: str) -> Sequence[str]:
    """Parse `--edits`, which is `everyday`, `by-id`, or everyday edits with commas between."""
    chosen = list(dict.fromkeys(names.lower().replace(",", " ").split()))
    if chosen in ([EVERYDAY], [BY_ID]):
        return list(EDITS) if chosen == [EVERYDAY] else chosen
    for name in chosen or [names]:
        if name not in EDITS:
            raise BarkupError(f"There is no everyday edit {quote(name)}. {suggest(name, EDITS)}")
    return chosen


def tasks_on(
    documents: Mapping[str, Document],
    edits: Sequence[str],
    *,
    count: int,
    exactly: bool,
    seed: int,
    matrix: Matrix,
    skipped: Callable[[str], None],
) -> list[Task]:
    """Make tasks spread evenly over `documents`, with no request or result coming twice.

    A task has its document's name as its `cluster`. Too few tasks are an error with `exactly`, and
    otherwise `skipped` is told.
    """
    supplies: dict[TaskTurn, Iterator[Task]] = {}
    for name, document in documents.items():
        supplies |= _supplies(name, document, edits, matrix, Dice(seed, name))
    scheduler = Scheduler(supplies, Dice(seed))
    tasks: list[Task] = []
    requests, results = set[tuple[str, str]](), set[bytes]()
    while len(tasks) < count and (turn := scheduler.next_turn()):
        if (task := next(supplies[turn], None)) is None:
            scheduler.drop(turn)
            continue
        request, result = (turn.document, task.instruction), dump_bytes(task.expected)
        if request not in requests and result not in results:
            requests.add(request)
            results.add(result)
            scheduler.record(turn)
            extra = {**task.extra, "cluster": turn.document, "edit": turn.edit}
            tasks.append(replace(task, id=f"t{seed}-{len(tasks) + 1:03}", extra=extra))
    if len(tasks) < count:
        short = f"Only {plural(len(tasks), 'task')} of {count:,} could be made."
        if exactly or not tasks:
            advice = "Ask for fewer, or give" if tasks else "Give"
            raise BarkupError(f"{short} {advice} more documents or other --edits, such as by-id.")
        skipped(short)
    unused = [edit for edit in edits if edit != BY_ID and not scheduler.by_edit[edit]]
    if matrix.balanced:
        unused += [name for name in matrix.operators if not scheduler.by_class[name]]
    if unused:
        skipped(f"There is no task of {listing(unused, 'or', len(unused))}.")
    if idle := [quote(name) for name in documents if not scheduler.by_document[name]]:
        skipped(f"There is no task on {listing(idle)}.")
    return tasks


def _supplies(
    name: str, document: Document, edits: Sequence[str], matrix: Matrix, dice: Dice
) -> dict[TaskTurn, Iterator[Task]]:
    """Give the tasks of each turn on this document, which are made as they are asked for."""
    if list(edits) == [BY_ID]:
        return {
            TaskTurn(name, want.edit, want.fault_class): _by_id(document, want, matrix, dice)
            for group in _wants(matrix, edit_kinds(document))
            for want in group
        }
    page = Page(document, dice)
    classes = list(matrix.operators) if matrix.balanced else [None]
    return {
        TaskTurn(name, edit, fault_class): _everyday(page, edit, fault_class, matrix)
        for edit in edits
        for fault_class in classes
    }


def _by_id(document: Document, want: Want, matrix: Matrix, dice: Dice) -> Iterator[Task]:
    maker = _ByIdMaker(document.grammar, SIZES, document, matrix)
    with suppress(_Impossible):
        for number in numbers():
            yield maker.make(str(number), want, dice)


def _everyday(page: Page, kind: str, fault: str | None, matrix: Matrix) -> Iterator[Task]:
    document, offers = page.document, iter(EDITS[kind](page))

    def task_of(offer: Offer) -> Task | None:
        result = document.apply(offer.patch)
        if not (result.ok and _is_fair(document, offer.patch)):
            return None
        # What the view leaves out, such as a cell's run count, nobody asks a model to change.
        if quoted_text(result.document) == quoted_text(document):
            return None
        focus = tuple(node.id for node in offer.focus)
        extra = {PINNED_CLASS: fault} if fault else {}
        task = Task("", offer.request, focus, document, result.document, offer.patch, extra)
        try:
            if fault:
                first_case(task, [fault], matrix)
        except BarkupError:
            return None
        return task if differences(task, document) else None

    while task := next(filter(None, map(task_of, islice(offers, _OFFERS))), None):
        yield task
