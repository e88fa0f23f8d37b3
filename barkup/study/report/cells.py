"""The flat table that every report is made from: one row for each planned cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from barkup.editing.messages import Message

Status = Literal["scored", "invalid", "excluded", "abandoned", "missing", "superseded"]
CheckStatus = Literal["pass", "fail", "skipped", "inconclusive"]
Observation = Literal["pass", "fail", "not-observed"]

PENDING: tuple[Status, ...] = ("missing", "invalid")
"""The cells that a resumed run would still try. While there is one, the run is partial."""
SUCCESSES = frozenset({"recovered", "passed"})
FAILURES = frozenset(
    {"valid-but-wrong", "still-invalid", "failed", "timed-out", "crashed", "tampered", "unsafe"}
)


@dataclass(frozen=True, slots=True)
class Cell:
    """One task, arm, model and draw. A measure is None where it is unknown.

    An excluded cell keeps the outcome that it had. A superseded one ran under terms that have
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
    null_task: bool = False

    first_outcome: str | None = None
    rounds: int | None = None
    order: int | None = None
    """This arm's place, from 1, among the arms of its task, model and draw."""
    cut_off: bool | None = None
    """Whether the token limit ended a reply, in any round."""

    characters: int | None = None
    """Sent and received, over all rounds."""
    retry_characters: int | None = None
    """The part of `characters` spent after the first round."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None

    checks: Mapping[str, CheckStatus] = field(default_factory=dict)
    citations: Sequence[str] = ()
    """The rules, decoys included, that the subject's output names."""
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


@dataclass(frozen=True)
class Settings:
    """How one chat model was sampled. None leaves the choice to the provider."""

    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class Run:
    """What a report must say about where its cells came from."""

    title: str
    question: str = ""
    registered: bool = False
    """Whether a lock was written before the run. A partial run is still exploratory."""
    amended: bool = False
    """Whether the lock's terms changed after some cell had run."""
    lock_digest: str | None = None
    notes: Sequence[str] = ()
    """Amendments, exclusions, a missing sandbox: sentences that every rendering shows."""
    context_characters: Mapping[str, int] = field(default_factory=dict)
    """By arm, the size of the context that it adds to the prompt."""
    decoys: Sequence[str] = ()
    sampling: Mapping[str, Settings] = field(default_factory=dict)
    """By chat model."""
    versions: Sequence[str] = ()
    """Those of barkup that ran the cells."""
    method: Sequence[str] = ()
    """Sentences on what the design did, such as how its arms differ."""
    limits: Sequence[str] = ()
    """Sentences on what the design cannot show."""
