"""Whether a document is the one that a task expects, and if not, how it differs."""

from barkup.seeding.grading.meaning import differences

__all__ = ["differences"]
