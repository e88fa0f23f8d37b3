"""Grading: whether a document answers a task, and if not, why."""

import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from types import ModuleType

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.seeding.comparison import unlike
from barkup.seeding.tasks import Task
from barkup.text.wording import clip, printable, quote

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


class OwnCheck:
    """A user's function of a task and an edited document, named as `FILE.py:NAME`."""

    def __init__(self, name: str, folder: Path) -> None:
        file, _, function = name.rpartition(":")
        path = (folder / file).resolve()
        # A file of tasks may come from anywhere, so it can run only the study's own code.
        if not path.is_relative_to(folder.resolve()):
            raise BarkupError(f"The check {quote(name)} must be in the study's folder.")
        self._name, self.source = name, read_bytes(path)
        module = sys.modules[f"barkup-check:{path}"] = ModuleType(f"barkup-check:{path}")
        module.__file__ = str(path)
        try:
            exec(compile(self.source, file, "exec"), vars(module))
            self._function: Callable[[Task, Document], object] = getattr(module, function)
        except Exception as error:  # The user's code may raise anything.
            raise self._broken("cannot be loaded", error) from error

    def faults(self, task: Task, result: Document) -> list[str]:
        """Call the function, which returns True, False, or its reasons for failing the result."""
        try:
            verdict = self._function(task, result)
        except (Exception, SystemExit) as error:
            raise self._broken(f"failed on task {quote(task.id)}", error) from error
        if isinstance(verdict, bool):
            return [] if verdict else [f"The check {quote(self._name)} fails."]
        reasons = [verdict] if isinstance(verdict, str) else verdict
        if not isinstance(reasons, list) or not all(isinstance(n, str) and n for n in reasons):
            raise BarkupError(
                f"The check {quote(self._name)} returned {printable(clip(repr(verdict)))}. "
                "It must return True, False, or its reasons for failing the result."
            )
        return reasons[:_MOST_DIFFERENCES]

    def _broken(self, what: str, error: BaseException) -> BarkupError:
        cause = printable(f"{type(error).__name__}: {error}")
        return BarkupError(f"The check {quote(self._name)} {what}. {cause}")
