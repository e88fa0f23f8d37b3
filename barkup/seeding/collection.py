"""Tasks on many documents. Documents and kinds of edit take turns, so that none weighs more."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count as numbers
from itertools import islice

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.seeding.cases import first_case
from barkup.seeding.dice import Dice
from barkup.seeding.everyday import EDITS
from barkup.seeding.everyday.page import Offer, Page
from barkup.seeding.generate import SIZES, Impossible, Maker, Want, wants
from barkup.seeding.grading import differences
from barkup.seeding.growing.edits import edit_kinds
from barkup.seeding.matrix import Matrix
from barkup.seeding.tasks import PINNED_CLASS, Task
from barkup.text.wording import listing, plural, quote, suggest

EVERYDAY, BY_ID = "everyday", "by-id"
_OFFERS = 12
"""How many in a row may be invalid before a kind of edit is given up on a document."""

Turn = tuple[str, str | None]
"""A kind of edit, and under a balanced matrix the class that its task must take."""


def edits_named(names: str) -> Sequence[str]:
    """From `everyday`, `by-id`, or everyday edits with commas between."""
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
    """Each has its document's name as its `cluster`. No request and no result comes twice."""
    stocks = {
        name: _stocks(each, edits, matrix, Dice(seed, name)) for name, each in documents.items()
    }
    dice, tasks = Dice(seed), list[Task]()
    made, used = Counter[str](), Counter[object]()
    seen: set[object] = set()
    while len(tasks) < count and (left := [name for name in stocks if stocks[name]]):
        name = min(dice.shuffled(left), key=made.__getitem__)
        kind, fault = turn = min(
            dice.shuffled(stocks[name]), key=lambda n: (used[n[1]], used[name, n[0]], used[n[0]])
        )
        task = next(stocks[name][turn], None)
        if task is None:
            del stocks[name][turn]
        elif seen.isdisjoint(marks := {(name, task.instruction), dump_bytes(task.expected)}):
            seen |= marks
            made[name] += 1
            used.update([kind, (name, kind), *([fault] if fault else ())])
            extra = {**task.extra, "cluster": name, "edit": kind}
            tasks.append(replace(task, id=f"t{seed}-{len(tasks) + 1:03}", extra=extra))
    if len(tasks) < count:
        short = f"Only {plural(len(tasks), 'task')} of {count:,} could be made."
        if exactly or not tasks:
            raise BarkupError(f"{short} Ask for fewer, or give more documents or kinds of edit.")
        skipped(short)
    wanted = [
        *(each for each in edits if each != BY_ID),
        *(matrix.operators if matrix.balanced else ()),
    ]
    if unused := [each for each in wanted if not used[each]]:
        skipped(f"There is no task of {listing(unused, 'or', len(unused))}.")
    if idle := [quote(name) for name in documents if not made[name]]:
        skipped(f"There is no task on {listing(idle)}.")
    return tasks


def _stocks(
    document: Document, edits: Sequence[str], matrix: Matrix, dice: Dice
) -> dict[Turn, Iterator[Task]]:
    if list(edits) == [BY_ID]:
        turns = [want for group in wants(matrix, edit_kinds(document)) for want in group]
        return {turn: _by_id(document, turn, matrix, dice) for turn in turns}
    page, classes = Page(document, dice), list(matrix.operators) if matrix.balanced else [None]
    return {(kind, n): _everyday(page, kind, n, matrix) for kind in edits for n in classes}


def _by_id(document: Document, want: Want, matrix: Matrix, dice: Dice) -> Iterator[Task]:
    maker = Maker(document.grammar, SIZES, document, matrix)
    with suppress(Impossible):
        for number in numbers():
            yield maker.make(str(number), want, dice)


def _everyday(page: Page, kind: str, fault: str | None, matrix: Matrix) -> Iterator[Task]:
    document, offers = page.document, iter(EDITS[kind](page))

    def task_of(offer: Offer) -> Task | None:
        result = document.apply(offer.patch)
        if not result.ok:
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
