"""Whether a document is the one that a task expects, and if not, how it differs.

A version 1 task is graded node by node (`exact`). A later one is graded by what the document says
(`meaning`), once `outline` has taken away all that is only spelling.
"""

from itertools import islice

from barkup.document.document import Document
from barkup.seeding.grading import exact, meaning
from barkup.seeding.tasks import Task

_MOST = 20


def differences(task: Task, result: Document) -> list[str]:
    """Empty when `result` is the expected document, whatever ids its new nodes have."""
    grader = exact if task.version == 1 else meaning
    return list(islice(grader.differences(task, result), _MOST))
