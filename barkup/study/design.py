"""What a design gives the one runner, and what the runner gives it for each cell.

A design is a module named in `DESIGNS`, chosen by the key `design` of study.toml. It exposes:

    SCHEMA: a JSON Schema object, of which `properties` and `required` join the common keys
    load(source: Source) -> Design

The common keys, which the runner reads, are `version`, `design`, `title`, `question`, `draws`,
`order`, `sampling`, `prices`, `budget` and `analysis`. All others, `arms` too, are the design's.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from barkup.editing.messages import Message, Reply
from barkup.errors import BarkupError
from barkup.study.report.cells import Cell

DESIGNS = {"patches": "barkup.study.patches", "workspaces": "barkup.study.workspaces"}

ORACLE = "control:oracle"
ECHO = "control:echo"


@dataclass(frozen=True)
class Source:
    """All that a design is built from. A worker on another machine rebuilds it from this."""

    folder: Path
    table: Mapping[str, Any]
    """The whole of study.toml, already checked against the schema."""
    cases: Path | None = None
    """The file given by `--cases`. A design that has no use for one refuses it."""
    sandbox: bool = True
    """Whether code runs in a sandbox, as it does without `--no-sandbox`. It is not locked."""
    notes: Sequence[str] = ()
    """What the plan and the report must say about how an older study.toml was read."""


@dataclass(frozen=True, slots=True)
class TaskLabel:
    """What the runner and the report know of a task. The design keeps the rest."""

    id: str
    fault_class: str | None = None
    cluster: str | None = None
    null: bool = False
    request: str | None = None
    """What the task asks for, in the words that the model is sent."""
    kind: str | None = None
    """The kind of request, such as `shorten` or `move-section`."""
    format: str | None = None
    """The name of the document's format."""
    size: int | None = None
    """The length of the document, in characters."""
    graded_by: Literal["answers", "checks"] | None = None
    """What grades a task that has several right answers or has checks. With one answer, None."""


@dataclass(frozen=True, slots=True)
class Subject:
    """One `--model`: a provider's or a scripted chat model, a control, or `agent:NAME`."""

    name: str
    kind: Literal["chat", "control", "agent"]


@dataclass(frozen=True)
class Findings:
    """What a design adds to `study plan`. A fault also stops `lock` and `run`."""

    lines: Sequence[str] = ()
    faults: Sequence[str] = ()


class Trial(Protocol):
    """A cell while it runs. A cell is one task, model, arm and draw."""

    task: str
    arm: str
    draw: int
    subject: Subject

    def ask(self, messages: Sequence[Message], stand_in: str | None = None) -> Reply:
        """Send one round's messages to the chat model, or to a control, which answers `stand_in`.

        The exchange is journalled before this returns. When an interrupted cell is run again,
        its finished rounds are answered from the journal. Let every exception pass.
        """

    def start(self) -> None:
        """Journal the point of no return, just before an agent starts. Let every exception pass.

        A cell that has started and has no result is abandoned, and is never run again.
        """


class InvalidCell(BarkupError):
    """A cell failed through no fault of its subject. It is tried again unless an agent began."""


class GraderFailed(InvalidCell):
    """The grader itself does not work. It stops the run, and no result has been seen."""


@dataclass(kw_only=True)
class Design(ABC):
    """A loaded study. `run` is called from several threads at once."""

    tasks: Sequence[TaskLabel]
    arms: Sequence[str]
    rounds: int = 1
    """The most calls that a cell can make, for the estimate of cost."""
    takes_chat: bool = True
    """Whether chat models can be subjects. Agents and controls do not depend on this."""
    context_characters: Mapping[str, int] = field(default_factory=dict)
    decoys: Sequence[str] = ()
    arm_files: Mapping[str, str] = field(default_factory=dict)
    """A hash of each arm's own files, so that changing one arm supersedes no other's cells."""
    arm_sampling: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """The keys of `[sampling]` that each arm sets for itself. `fingerprints` must hold them too."""
    sources: str | None = None
    """A hash of all that the tasks are made from, beyond study.toml and `fingerprints`.

    While it and barkup's own code stay the same, a resumed run takes each task's hashes on trust.
    """

    @abstractmethod
    def messages(self, task: str, arm: str) -> list[Message]:
        """The messages that open a cell. The lock hashes them, so they name no local path."""

    @abstractmethod
    def task_fingerprint(self, task: str) -> object:
        """JSON data, or bytes, that changes when this task's input or right answer does."""

    @abstractmethod
    def fingerprints(self) -> Mapping[str, object]:
        """Give what decides an outcome besides the tasks: graders, fixtures, arms and limits.

        The lock hashes each value, which is JSON data or bytes, and names a change by its key.
        The key of something that only one arm's cells depend on is `arms.ARM.KEY`.
        """

    @abstractmethod
    def run(self, trial: Trial) -> Cell:
        """Run one cell to its outcome and whole transcript, which name no key or local path.

        The runner sets the class, cluster, null flag, order and seconds. From the calls to
        `trial.ask` it fills in what is left None of rounds, characters, tokens and cost.
        """

    def unanswered(self, trial: Trial) -> Cell:
        """Make the failed result of a cell whose prompt was too long for its model."""
        return Cell(trial.task, trial.subject.name, trial.arm, trial.draw, outcome="failed")

    def answer(self, task: str, arm: str) -> str | None:
        """A right reply, where one is known."""
        return None

    def arm_settings(self) -> Mapping[str, Mapping[str, object]]:
        """Give the settings of each arm as JSON data, for a plan to say how the arms differ."""
        return {}

    def subject_fingerprint(self, subject: Subject) -> object:
        """JSON data that defines an agent, for the lock. Refuses a subject that cannot be run."""
        if subject.kind == "agent":
            raise BarkupError(f"This study takes chat models and controls, not {subject.name}.")
        return None

    def findings(self) -> Findings:
        """The design's own checks. They call no model and run no code."""
        return Findings()

    def cautions(self) -> Iterable[str]:
        """Give the warnings that are slow to work out. Only `plan` and `lock` ask for them."""
        return ()

    def preflight(self, subjects: Sequence[Subject]) -> Sequence[str]:
        """Check this machine before it runs cells, and return notes for the report.

        Raises `BarkupError` where it is not fit to.
        """
        return ()

    def cancel(self) -> None:  # noqa: B027 (most designs start no process)
        """End the processes of the cells that are running, because the run is stopping now."""
