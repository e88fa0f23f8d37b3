"""The way from a running cell to the journal.

A design makes every call to a model, and announces every start of an agent, through its trial. The
trial passes them to a recorder, which keeps to the budget and writes them to the journal.
"""

import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from barkup.editing.messages import Message, Prompt, Reply
from barkup.models.failures import ProviderError
from barkup.study.budget import Budget, Spend, estimate_tokens
from barkup.study.design import Design, InvalidCell, Subject
from barkup.study.report.cells import Cell
from barkup.study.storage.events import (
    PROMPT_TOO_LONG,
    Exchange,
    count_characters,
    open_event,
    start_event,
)
from barkup.study.storage.folder import Halt
from barkup.study.storage.history import RunState
from barkup.study.storage.journal import Event, Journal
from barkup.study.storage.terms import Key
from barkup.study.subjects import CONTROLS, subject_named


class Stopped(Exception):
    """The run is stopping, so this cell goes no further. It is left as the journal has it."""


class _PromptTooLong(Exception):
    """The model cannot take these messages. That ends the cell, as a failure of its arm."""

    def __init__(self, sent: Sequence[Message]) -> None:
        self.sent = sent


class CellRecorder(Protocol):
    """What a running cell needs from the process that holds the journal, budget and API keys."""

    def ask(self, key: Key, number: int, sent: Prompt, stand_in: str | None) -> Reply:
        """Get the reply to a cell's call, numbered from 1. A control replies with `stand_in`."""

    def start(self, key: Key) -> None:
        """Record that a cell's agent is starting, after which the cell is never run again."""


@dataclass
class _Trial:
    """The `Trial` that a design is given. It numbers the calls and times the waits for them."""

    task: str
    arm: str
    draw: int
    subject: Subject
    key: Key
    recorder: CellRecorder
    rounds: int = 0
    waited: float = 0.0

    def ask(self, messages: Sequence[Message], stand_in: str | None = None) -> Reply:
        self.rounds += 1
        sent, began = Prompt(messages, getattr(messages, "schema", None)), time.monotonic()
        reply = self.recorder.ask(self.key, self.rounds, sent, stand_in)
        self.waited += time.monotonic() - began
        if reply.stop_reason == PROMPT_TOO_LONG:
            raise _PromptTooLong(sent)
        return reply

    def start(self) -> None:
        self.recorder.start(self.key)


def run_trial(design: Design, key: Key, recorder: CellRecorder) -> Cell:
    """Run one cell, on this machine or on a worker of a cluster.

    The cell's seconds leave out its calls to a model, which the journal has timed.
    """
    trial = _Trial(key.task, key.arm, key.draw, subject_named(key.model), key, recorder)
    began = time.monotonic()
    try:
        cell = design.run(trial)
    except _PromptTooLong as refused:
        cell = design.unanswered(trial)
        cell = replace(
            cell,
            first_outcome=cell.outcome,
            differences=["prompt-too-long: The prompt is longer than the model takes."],
            transcript=list(refused.sent),
        )
    return replace(cell, seconds=time.monotonic() - began - trial.waited)


# A reply outlives the process as soon as it is written. Waiting for the disk as well, after
# each of a hundred replies a second, would slow the run.
SYNC_SECONDS = 1.0

_CUT_OFF = (
    "A reply of {model} in arm {arm} was cut off at {limit:,} tokens, and counts as a failure. "
    "Thinking counts against that limit. If right answers need more room, stop now, and run with "
    "a higher --max-tokens and --amend REASON."
)

_TOO_LONG = "A cell of arm {arm} counts as a failure of that arm. {error}"


class Caller(NamedTuple):
    """A chat model, connected with the sampling of one arm."""

    call: Callable[[Sequence[Message]], Reply]
    max_tokens: int


class JournalRecorder:
    """The `CellRecorder` that writes a run's journal. Threads may share it."""

    def __init__(
        self,
        journal: Journal,
        history: RunState,
        budget: Budget,
        models: Mapping[tuple[str, str], Caller],
        warn: Callable[[str], None],
    ) -> None:
        self.history = history
        self.stop_cause: BaseException | None = None
        self.ended: list[Cell] = []
        """The results recorded since the journal was opened."""
        self._journal = journal
        self._budget = budget
        self._models = models
        self._changed = threading.Condition()
        self._in_flight: dict[Key, Spend] = {}
        self._shut = False
        self._synced = 0.0
        self._warn = warn
        self._cut_off: set[str] = set()
        self._too_long: set[tuple[str, str]] = set()

    def open(self, lock_digest: str, notes: Sequence[str]) -> None:
        with suppress(Stopped):  # the cause is kept, and no cell will start
            self._record(lambda: [open_event(lock_digest, notes)])
        self._sync()

    def stop(self, cause: BaseException) -> None:
        """Start nothing more. What is under way may still finish and be recorded."""
        with self._changed:
            self.stop_cause = self.stop_cause or cause
            self._changed.notify_all()

    def shut(self) -> None:
        """Record nothing more, since the cells that are still running are about to be ended."""
        with self._changed:
            self._shut = True

    def ask(self, key: Key, number: int, sent: Prompt, stand_in: str | None) -> Reply:
        answered = self.history.exchanges.get(key, ())
        if number <= len(answered):
            return answered[number - 1].reply
        if key.model in CONTROLS:
            exchange = Exchange(sent, Reply(stand_in or ""))
            self._record(lambda: self.history.codec.exchange_events(key, number, exchange))
            return exchange.reply
        longest = self._models[key.model, key.arm].max_tokens
        with self._admitted(key, Spend(estimate_tokens(count_characters(sent)), longest)):
            began = time.monotonic()
            reply = self._call(key, sent)
            cost = self._budget.price(key.model, reply.input_tokens, reply.output_tokens)
            exchange = Exchange(sent, reply, cost, round(time.monotonic() - began, 3))
            self._record(lambda: self.history.codec.exchange_events(key, number, exchange))
        if reply.cut_off and key.model not in self._cut_off:
            self._cut_off.add(key.model)
            self._warn(_CUT_OFF.format(model=key.model, arm=key.arm, limit=longest))
        if time.monotonic() - self._synced > SYNC_SECONDS:
            self._sync()
        return reply

    def start(self, key: Key) -> None:
        with self._changed:
            if key in self.history.started:
                raise InvalidCell("The worker was lost after the subject had started.")
            self._check_running()
            self._record(lambda: [start_event(key)])
        self._sync()

    def finish(self, key: Key, order: int, cell: Cell) -> None:
        """Record a cell's result, with what its calls measured."""
        exchanges = self.history.exchanges.get(key, ())
        measures = {
            name: value
            for name, value in self._measures(key, cell, exchanges).items()
            if getattr(cell, name) is None
        }
        seconds = round((cell.seconds or 0.0) + sum(each.seconds for each in exchanges), 3)
        cell = replace(cell, **measures, order=order, seconds=seconds)
        if exchanges:
            cell = replace(cell, transcript=_as_sent(cell.transcript, exchanges[-1]))
        if cell.reason:
            cell = replace(cell, reason=without_local_paths(cell.reason))
        self._record(lambda: self.history.codec.result_events(key, cell))
        self.ended.append(cell)
        if key in self.history.started:  # any other result can be worked out again
            self._sync()

    def _call(self, key: Key, sent: Prompt) -> Reply:
        """Call the model. An arm chooses its prompt, so one that is too long is its own fault."""
        try:
            return self._models[key.model, key.arm].call(sent)
        except ProviderError as error:
            if not error.prompt_too_long:
                raise
            if (key.model, key.arm) not in self._too_long:
                self._too_long.add((key.model, key.arm))
                self._warn(_TOO_LONG.format(arm=key.arm, error=error))
            return Reply("", PROMPT_TOO_LONG)

    def _measures(self, key: Key, cell: Cell, exchanges: Sequence[Exchange]) -> dict[str, Any]:
        if not exchanges:
            return {"cost": self._budget.price(key.model, cell.input_tokens, cell.output_tokens)}
        return {
            "rounds": len(exchanges),
            "characters": sum(each.characters for each in exchanges),
            "retry_characters": sum(each.characters for each in exchanges[1:]),
            "input_tokens": _total(each.reply.input_tokens for each in exchanges),
            "output_tokens": _total(each.reply.output_tokens for each in exchanges),
            "cost": _total(each.cost for each in exchanges),
        }

    @contextmanager
    def _admitted(self, key: Key, at_most: Spend) -> Iterator[None]:
        """Hold a call until the budget has room for it.

        Near a cap, calls go one at a time, so that the cap is passed by one call at most.
        """
        with self._changed:
            self._check_running()
            while self._in_flight and self._exhausted(self._in_flight):
                self._changed.wait()
                self._check_running()
            self._in_flight[key] = at_most
        try:
            yield
        finally:
            with self._changed:
                del self._in_flight[key]
                self._changed.notify_all()

    def _exhausted(self, promised: Mapping[Key, Spend]) -> str | None:
        """Say why the budget is spent, if it is, counting what calls in flight may yet use."""
        held = [(key.model, spend) for key, spend in promised.items()]
        return self._budget.exhausted_by([*self.history.spent.items(), *held])

    def _check_running(self) -> None:
        if spent := self._exhausted({}):
            self.stop(Halt(spent))
        if self.stop_cause:
            raise Stopped

    def _record(self, make_events: Callable[[], Sequence[Event]]) -> None:
        """Append events to the journal.

        They are made while the lock is held, because an event leaves out any text that an earlier
        one has written.
        """
        with self._changed:
            if self._shut:
                raise Stopped
            events = make_events()
            try:
                self._journal.append(events)
            except Halt:
                raise Stopped from None
            finally:
                if self._journal.failure:
                    self.stop(self._journal.failure)
            for event in events:
                self.history.add(event)

    def _sync(self) -> None:
        self._synced = time.monotonic()
        self._journal.sync()
        if self._journal.failure:
            self.stop(self._journal.failure)


def without_local_paths(text: str) -> str:
    """Shorten this machine's working, temporary and home folders in a text that is to be stored."""
    places = {str(Path.cwd()): ".", tempfile.gettempdir(): "$TMPDIR", str(Path.home()): "~"}
    for path in sorted(places.keys() - {"/"}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w./]){re.escape(path)}(?![\w.-])", places[path], text)
    return text


def _total(amounts: Iterable[float | None]) -> float | None:
    """The sum of the amounts, or None if any of them is unknown."""
    parts = list(amounts)
    return None if None in parts else sum(filter(None, parts))


def _as_sent(transcript: Sequence[Message], last: Exchange) -> Sequence[Message]:
    """Correct a transcript to what the model was really sent in its last call.

    After a resume the grader runs again, and its words may differ from those that the model saw.
    """
    # A loop that starts a new conversation in each round has its last call at the end.
    at_start = list(transcript[: len(last.sent)])
    at_end = list(transcript[-len(last.sent) - 1 : -1])
    if list(last.sent) in (at_start, at_end):
        return transcript
    answer: Message = {"role": "assistant", "content": last.reply.text}
    return [*last.sent, answer, *transcript[len(last.sent) + 1 :]]
