"""One cell's side of a run. It is the same on the driver and on a worker of a cluster."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from barkup.editing.messages import Message, Prompt, Reply
from barkup.study.design import Design, Subject
from barkup.study.report.cells import Cell
from barkup.study.storage.terms import Key
from barkup.study.subjects import subject_named


class Stopped(Exception):
    """The run is stopping, so this cell goes no further. It is left as the journal has it."""


class Recorder(Protocol):
    """What a cell needs from the driver, which alone holds the journal, budget and keys."""

    def ask(self, key: Key, number: int, sent: Prompt, stand_in: str | None) -> Reply: ...

    def start(self, key: Key) -> None: ...


@dataclass
class _Trial:
    task: str
    arm: str
    draw: int
    subject: Subject
    key: Key
    recorder: Recorder
    rounds: int = 0
    waited: float = 0.0

    def ask(self, messages: Sequence[Message], stand_in: str | None = None) -> Reply:
        self.rounds += 1
        sent, began = Prompt(messages, getattr(messages, "schema", None)), time.monotonic()
        reply = self.recorder.ask(self.key, self.rounds, sent, stand_in)
        self.waited += time.monotonic() - began
        return reply

    def start(self) -> None:
        self.recorder.start(self.key)


def run_trial(design: Design, key: Key, recorder: Recorder) -> Cell:
    """The design's result. Its seconds leave out the calls, which the journal has timed."""
    trial = _Trial(key.task, key.arm, key.draw, subject_named(key.model), key, recorder)
    began = time.monotonic()
    cell = design.run(trial)
    return replace(cell, seconds=time.monotonic() - began - trial.waited)
