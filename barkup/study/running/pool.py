"""Threads that take cells from a schedule, run them and hand the results to the recorder."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.models import ProviderError
from barkup.study.design import GraderFailed, InvalidCell
from barkup.study.report.cells import Cell
from barkup.study.running.recorder import CellRecorder, JournalRecorder, Stopped
from barkup.study.storage.folder import Halt
from barkup.study.storage.terms import Key

MOST_FAILURES_IN_A_ROW = 10

Executor = Callable[[Key, CellRecorder], Cell]


class ScheduledCell(NamedTuple):
    """A cell that is waiting to be run."""

    key: Key
    order: int
    """The arm's place, from 1, among the arms of its task, model and draw."""


class Schedule:
    """A queue that hands out cells to threads, in groups that hold the arms of one task.

    A thread runs a group's arms one after another, because servers cache their common prefix. With
    `shareable`, a thread that would otherwise stand idle helps with another's group.
    """

    def __init__(self, groups: Iterable[Sequence[ScheduledCell]], *, shareable: bool) -> None:
        self._waiting = deque(groups)
        self._shareable = shareable
        self._taken: dict[int, deque[ScheduledCell]] = {}
        self._mutex = threading.Lock()

    def jobs(self, thread: int) -> Iterator[ScheduledCell]:
        while job := self._take(thread):
            yield job

    def _take(self, thread: int) -> ScheduledCell | None:
        with self._mutex:
            if not self._taken.get(thread) and self._waiting:
                self._taken[thread] = deque(self._waiting.popleft())
            group = self._taken.get(thread)
            if not group and self._shareable:
                group = max(self._taken.values(), key=len, default=None)
            return group.popleft() if group else None


class WorkerPool:
    """The threads that run cells. They are daemons, so that a hung call cannot hold up an exit."""

    def __init__(
        self,
        schedule: Schedule,
        execute: Executor,
        recorder: JournalRecorder,
        on_cell: Callable[[], None],
    ) -> None:
        self._schedule = schedule
        self._execute = execute
        self._recorder = recorder
        self._on_cell = on_cell
        self._failures_in_a_row = 0
        self._ends: list[threading.Event] = []

    def start(self, threads: int) -> None:
        for number in range(threads):
            ended = threading.Event()
            threading.Thread(target=self._work, args=(number, ended), daemon=True).start()
            self._ends.append(ended)

    def wait(self, seconds: float | None = None) -> None:
        # After a Ctrl-C, `Thread.join` can take a running thread for a finished one.
        deadline = None if seconds is None else time.monotonic() + seconds
        for ended in self._ends:
            while not ended.wait(0.2):
                if deadline is not None and time.monotonic() > deadline:
                    return

    @property
    def busy(self) -> bool:
        return not all(ended.is_set() for ended in self._ends)

    def _work(self, number: int, ended: threading.Event) -> None:
        try:
            for job in self._schedule.jobs(number):
                if self._recorder.stop_cause:
                    break
                self._recorder.finish(job.key, job.order, self._run(job.key))
                self._on_cell()
        except Stopped:
            pass
        except Exception as error:
            self._recorder.stop(error)
        finally:
            ended.set()

    def _run(self, key: Key) -> Cell:
        """Run one cell.

        An error makes it `invalid`, to be tried again, or `abandoned` if its agent had started.
        """
        try:
            cell = self._execute(key, self._recorder)
        except Stopped:
            raise
        except Exception as error:
            self._stop_if_lasting(error)
            lost = key in self._recorder.history.started and not isinstance(error, GraderFailed)
            reason = str(error) or type(error).__name__
            return Cell(*key, status="abandoned" if lost else "invalid", reason=reason)
        self._failures_in_a_row = 0
        return cell

    def _stop_if_lasting(self, error: Exception) -> None:
        """Stop the run if the cells to come would fail in the same way."""
        self._failures_in_a_row += 1
        if isinstance(error, GraderFailed):
            self._recorder.stop(Halt(str(error)))
        elif not isinstance(error, InvalidCell | ProviderError) or getattr(error, "halts", False):
            self._recorder.stop(error)
        elif self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            summary = f"{MOST_FAILURES_IN_A_ROW} cells in a row could not be scored."
            self._recorder.stop(Halt(f"{summary} The last: {error}"))
