"""An operator takes a task and returns a corrupted patch. These are its types and helpers."""

from collections.abc import Callable
from typing import NamedTuple

from barkup.errors import BarkupError
from barkup.patch.operations.base import PLACEMENTS, Fields
from barkup.seeding.tasks import Patch, Task
from barkup.text.wording import listing


class Fault(NamedTuple):
    """What an operator returns when it has more to say than the corrupted patch."""

    corrupted: object
    """The corrupted patch, or as a string the whole text of a reply."""
    task: Task | None = None
    """The task, if the operator had to rewrite it."""
    hidden_cause: tuple[str, ...] = ()
    """Words that would give the cause away. The seeder checks that the prompt has none."""


Operator = Callable[[Task], Fault | Patch | str]


class NotApplicable(BarkupError):
    """Raised by an operator, with the reason why it cannot corrupt this task."""


def first_operation(task: Task, *names: str) -> Fields:
    """A copy of the operation to corrupt, which must be one of `names` if any are given."""
    if names and task.edit not in names:
        raise NotApplicable(f"It needs a patch that starts with {listing(names)}.")
    return dict(task.patch[0])


def with_first(task: Task, operation: Fields) -> Patch:
    return [operation, *task.patch[1:]]


def unplaced(operation: Fields) -> Fields:
    return {k: v for k, v in operation.items() if k not in PLACEMENTS}
