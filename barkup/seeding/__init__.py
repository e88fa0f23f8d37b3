"""Tasks with a known answer, and the faults that are seeded in them."""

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
