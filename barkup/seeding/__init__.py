"""Tasks with a known answer, and the faults that are seeded in them.

A task is a request with the patch that answers it. It is read from a row (`tasks`), generated
(`generate`) or taken from a real transcript (`replay`). One of the `operators` corrupts its patch,
which makes it a case. `cases` checks both patches, and `grading` judges a model's answer.
"""

from barkup.seeding.cases import Case, seed
from barkup.seeding.generate import generate_tasks
from barkup.seeding.grading import differences
from barkup.seeding.matrix import Matrix
from barkup.seeding.operators.fault import Fault, NotApplicable
from barkup.seeding.tasks import Task

__all__ = [
    "Case",
    "Fault",
    "Matrix",
    "NotApplicable",
    "Task",
    "differences",
    "generate_tasks",
    "seed",
]
