"""A user's own Python functions in a study's folder: checks, and scripted models."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

from barkup.document.document import Document
from barkup.editing.messages import Message, Reply
from barkup.errors import BarkupError
from barkup.seeding.tasks import Task
from barkup.study.design import GraderFailed
from barkup.study.storage.folder import Halt
from barkup.study.subjects import source_of
from barkup.text.wording import clip, printable, quote


def _load(file: str, name: str, folder: Path) -> Callable[..., object]:
    """Run a file as a module of its own. An import could give a stale copy, or another study's."""
    source, path = source_of(file, folder), str(folder / file)
    module = sys.modules[path] = ModuleType(path)
    module.__file__ = path
    try:
        exec(compile(source, file, "exec"), vars(module))
        function: Callable[..., object] = getattr(module, name)
    except (Exception, SystemExit) as error:  # The user's code may raise anything.
        raise BarkupError(f"Cannot load {name} from {file}. {_cause(error)}") from error
    return function


def _cause(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}")


class OwnCheck:
    """A function of a task and an edited document, named as `FILE.py:NAME`."""

    def __init__(self, name: str, folder: Path) -> None:
        file, _, function = name.rpartition(":")
        self._called = f"The check {quote(name)}"
        self._function, self.source = _load(file, function, folder), source_of(file, folder)

    def faults(self, task: Task, result: Document) -> list[str]:
        """Call the function, which returns True, False, or its reasons for failing the result."""
        try:
            verdict = self._function(task, result)
        except (Exception, SystemExit) as error:
            failed = f"{self._called} failed on task {quote(task.id)}."
            raise GraderFailed(f"{failed} {_cause(error)}") from error
        if isinstance(verdict, bool):
            return [] if verdict else [f"{self._called} fails."]
        reasons = [verdict] if isinstance(verdict, str) else verdict
        if not isinstance(reasons, list) or not all(isinstance(n, str) and n for n in reasons):
            raise GraderFailed(
                f"{self._called} returned {printable(clip(repr(verdict)))}. "
                "It must return True, False, or its reasons for failing the result."
            )
        return reasons


class ScriptedModel:
    """The model `script:FILE.py`, whose function `reply` takes the messages and returns a text."""

    def __init__(self, file: str, folder: Path) -> None:
        self._file, self._reply = file, _load(file, "reply", folder)

    def __call__(self, messages: Sequence[Message]) -> Reply:
        try:
            text = self._reply([message.copy() for message in messages])
        except (Exception, SystemExit) as error:
            raise Halt(f"The script {self._file} failed. {_cause(error)}") from error
        if not isinstance(text, str):
            raise Halt(f"The script {self._file} returned {type(text).__name__}, and not a text.")
        return Reply(text)
