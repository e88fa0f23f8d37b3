"""Grading: whether a document answers a task, and if not, why."""

from itertools import islice

from barkup.document.document import Document
from barkup.seeding.comparison import unlike
from barkup.seeding.tasks import Task

_MOST_DIFFERENCES = 20


def differences(task: Task, result: Document) -> list[str]:
    """List the task's declared checks that `result` fails, or how it differs from a right answer.

    Of several right answers, it is compared with the nearest.
    """
    if task.checks is not None:
        faults = [task.checks.faults(task.document, result)]
    else:
        faults = [unlike(task.document, each, result) for each in task.answers]
    return min((list(islice(each, _MOST_DIFFERENCES)) for each in faults), key=len)
