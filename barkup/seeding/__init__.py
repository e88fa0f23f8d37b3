"""Tasks with a known answer, and the faults that are seeded in them.

A task is read from a row, worded as a person would (`everyday`), generated with a request that
names ids (`generate`) or taken from a real transcript (`replay`). An operator corrupts its patch,
`cases` proves both patches, and `grading` judges an answer. Nothing here reads a file.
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
