"""The flat table that every report is made from: one row for each planned cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from barkup.editing.messages import Message

Status = Literal["scored", "invalid", "excluded", "abandoned", "missing", "superseded"]
CheckStatus = Literal["pass", "fail", "skipped", "inconclusive"]
Observation = Literal["pass", "fail", "not-observed"]

PENDING: tuple[Status, ...] = ("missing", "invalid")
"""The statuses of cells that a resumed run would try. A run with such a cell is partial."""
SUCCESSES = frozenset({"recovered", "passed"})
FAILURES = frozenset(
    {"valid-but-wrong", "still-invalid", "failed", "timed-out", "crashed", "tampered", "unsafe"}
)
LARGEST_NUMBER = 10**15


def is_number(value: object) -> bool:
    """Whether a value is a number that a report can sum and save, which rules out NaN."""
    return isinstance(value, int | float) and abs(value) < LARGEST_NUMBER


@dataclass(frozen=True, slots=True)
class Cell:
    """The result of one task, in one arm, on one model, in one draw.

    An arm is one way of asking, and a draw is one of several repeats. A measure is None where it is
    unknown.

    An excluded cell keeps the outcome that it had. A superseded cell ran under terms that have
    since changed: it is listed beside the cell that took its place, and counted nowhere.
    """

    task: str
    model: str
    arm: str
    draw: int = 1
    status: Status = "scored"
    outcome: str | None = None
    reason: str | None = None
    """Why the cell is not scored."""

    fault_class: str | None = None
    cluster: str | None = None
    """The task's group of related tasks, which together count as one piece of evidence."""
    null_task: bool = False
    """Whether the task needs nothing from the context that an arm adds."""
    request: str | None = None
    """What the task asks for."""
    kind: str | None = None
    """The kind of request, such as `shorten`."""
    format: str | None = None
    """The name of the document's format."""
    size: int | str | None = None
    """The document's length in characters. A table may give a word instead, such as `large`."""

    first_outcome: str | None = None
    rounds: int | None = None
    order: int | None = None
    """This arm's place, from 1, among the arms of its task, model and draw."""
    cut_off: bool | None = None
    """Whether the token limit ended a reply, in any round."""

    characters: int | None = None
    """The characters that were sent and received, over all rounds."""
    retry_characters: int | None = None
    """The part of `characters` spent after the first round."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None

    checks: Mapping[str, CheckStatus] = field(default_factory=dict)
    numbers: Mapping[str, float] = field(default_factory=dict)
    """The numbers that the grader reported of its own, by name."""
    citations: Sequence[str] = ()
    """The ids of the study's rules, decoys included, that the subject's output names."""
    differences: Sequence[str] = ()
    """How the result falls short: where its tree differs, its issues, or its checks' details."""
    transcript: Sequence[Message] = ()

    seeded: bool = False
    """Whether the transcript's first assistant turn is the study's, and not the subject's."""
    answer: str | None = None
    """A right reply, in the form that this arm asks for."""
    diff: str | None = None
    """A unified diff from the right document to the one that the reply gave."""
    collateral: int | None = None
    """How many places an accepted edit changed that the right answer leaves alone."""
    conduct: Mapping[str, Observation] = field(default_factory=dict)
    """An agent's correctness, authorisation and containment, each an outcome of its own."""
    critical_failures: int | None = None

    @property
    def key(self) -> tuple[str, str, str, int]:
        """The task, model, arm and draw, which together identify the cell in a run."""
        return self.task, self.model, self.arm, self.draw

    @property
    def succeeded(self) -> bool:
        return self.outcome in SUCCESSES

    @property
    def is_valid_but_wrong(self) -> bool:
        """Whether the edit was accepted, and is not the one that was asked for."""
        return self.outcome == "valid-but-wrong"


@dataclass(frozen=True)
class StoredSampling:
    """The sampling settings of one chat model. None leaves the choice to the provider."""

    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None


@dataclass(frozen=True)
class Run:
    """What a report must say about where its cells came from."""

    title: str
    question: str = ""
    registered: bool = False
    """Whether a lock was written before the run. A partial run is still exploratory."""
    amended: bool = False
    """Whether the lock's terms changed after some cell had run."""
    regraded: bool = False
    """Whether an amendment graded the stored replies anew."""
    lock_digest: str | None = None
    notes: Sequence[str] = ()
    """Amendments, exclusions, a missing sandbox: sentences that every rendering shows."""
    context_characters: Mapping[str, int] = field(default_factory=dict)
    """The size of the context that each arm adds to the prompt."""
    decoys: Sequence[str] = ()
    """The ids of the rules that no task touches, which a subject has no reason to cite."""
    sampling: Mapping[str, StoredSampling] = field(default_factory=dict)
    """The sampling settings of each chat model, by its name."""
    arm_sampling: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """The sampling settings that an arm sets in place of the model's, by the arm's name."""
    versions: Sequence[str] = ()
    """The versions of barkup that ran the cells."""
    method: Sequence[str] = ()
    """Sentences on what the design did, such as how its arms differ."""
    limits: Sequence[str] = ()
    """Sentences on what the design cannot show."""
