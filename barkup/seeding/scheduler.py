"""The order in which tasks are made, so that no document, edit or class of fault weighs more."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from barkup.seeding.dice import Dice

T = TypeVar("T")


class TaskTurn(NamedTuple):
    """What the next task is to be. A part that makes no difference is left empty."""

    document: str
    edit: str
    fault_class: str | None


class Scheduler:
    """A chooser of turns: the least used document, and on it the least used class and edit.

    Ties are broken by `dice`, or without dice go to the turn that was listed first.
    """

    def __init__(self, turns: Iterable[TaskTurn], dice: Dice | None = None) -> None:
        self._dice = dice
        self._open: dict[str, list[TaskTurn]] = {}
        for turn in turns:
            self._open.setdefault(turn.document, []).append(turn)
        self.by_document = Counter[str]()
        self.by_edit = Counter[str]()
        self.by_class = Counter[str | None]()
        self._by_document_and_edit = Counter[tuple[str, str]]()

    def next_turn(self) -> TaskTurn | None:
        """Choose the next turn, or return None once every turn has been dropped."""
        documents = [name for name, turns in self._open.items() if turns]
        if not documents:
            return None
        document = min(self._tie_order(documents), key=self.by_document.__getitem__)
        return min(self._tie_order(self._open[document]), key=self._uses)

    def record(self, turn: TaskTurn) -> None:
        """Count a task that was made for this turn."""
        self.by_document[turn.document] += 1
        self.by_edit[turn.edit] += 1
        self.by_class[turn.fault_class] += 1
        self._by_document_and_edit[turn.document, turn.edit] += 1

    def drop(self, turn: TaskTurn) -> None:
        """Stop offering a turn for which no more tasks can be made."""
        self._open[turn.document].remove(turn)

    def _uses(self, turn: TaskTurn) -> tuple[int, int, int]:
        on_its_document = self._by_document_and_edit[turn.document, turn.edit]
        return self.by_class[turn.fault_class], on_its_document, self.by_edit[turn.edit]

    def _tie_order(self, options: list[T]) -> list[T]:
        return self._dice.shuffled(options) if self._dice else options
