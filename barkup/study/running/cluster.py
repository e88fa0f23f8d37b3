"""Running cells on a Dask cluster.

The driver is the process of `barkup study run`. A worker runs the study's design, but sends every
call to a model, and every start of an agent, back to the driver's recorder. So API keys never leave
the driver. And when Dask runs a task for the second time, its finished calls are answered from the
journal and its second start is refused.
"""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple
from uuid import uuid4

from barkup.editing.messages import Prompt, Reply, ReplySchema
from barkup.errors import BarkupError, import_extra
from barkup.study.design import Design, InvalidCell, Source, Subject
from barkup.study.hashing import digest
from barkup.study.protocol import build_design
from barkup.study.report.cells import Cell
from barkup.study.running.recorder import CellRecorder, Stopped, run_trial
from barkup.study.storage.folder import Halt
from barkup.study.storage.terms import Key, Terms, design_terms
from barkup.text.wording import quote

CONNECT_SECONDS = 10
FIRST_PAUSE, LONGEST_PAUSE = 0.005, 0.25

distributed = import_extra("distributed", "cluster")


@dataclass(frozen=True)
class Recipe:
    """What a worker needs to rebuild the design, and to know that it is the locked one."""

    session: str
    source: Source
    subjects: Sequence[Subject]
    expected: str
    """The digest of the design's terms on the driver."""


class Mailbox:
    """A queue on the scheduler, for JSON data."""

    def __init__(self, name: str, client: object) -> None:
        self.name = name
        self._queue = distributed.Queue(name, client=client)

    def put(self, letter: object) -> None:
        self._queue.put(json.dumps(letter))

    def take(self, until: Callable[[], bool]) -> list[Any]:
        """Wait for the next letters. The list is empty if `until` comes true first."""
        pause = FIRST_PAUSE
        while not (letters := self._queue.get(batch=True)) and not until():
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        return list(map(json.loads, letters))

    def close(self) -> None:
        self._queue.close()


class Cluster:
    """The driver's side of a cluster. `run` is called from one thread for each cell in flight."""

    def __init__(
        self, address: str, source: Source, subjects: Sequence[Subject], terms: Terms
    ) -> None:
        expected = digest({"settings": terms["settings"], "tasks": terms["tasks"]})
        self._recipe = Recipe(uuid4().hex, source, subjects, expected)
        self._client = _connect(address)
        self.slots: int = sum(self._client.nthreads().values())

    def preflight(self) -> Sequence[str]:
        """Check that every worker can run the study, and return their notes for the report."""
        by_worker = self._client.run(_check_worker, self._recipe, on_error="return")
        for worker, answer in by_worker.items():
            if isinstance(answer, Exception):
                raise BarkupError(f"The worker at {worker} cannot run this study: {answer}")
        return list(dict.fromkeys(note for notes in by_worker.values() for note in notes))

    def run(self, key: Key, recorder: CellRecorder) -> Cell:
        try:
            return self._serve(key, recorder)
        except (distributed.KilledWorker, CancelledError, OSError, RuntimeError) as error:
            if self._client.status != "running":
                raise Halt("The connection to the Dask scheduler was lost.") from None
            raise InvalidCell(f"The cluster lost this cell ({type(error).__name__}).") from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_end_session, self._recipe.session, on_error="ignore")
        self._client.close()

    def _serve(self, key: Key, recorder: CellRecorder) -> Cell:
        """Submit a cell to a worker, and answer its requests until it has a result."""
        name = f"barkup-{uuid4().hex}"
        with closing(Mailbox(name, self._client)) as inbox:
            future = self._client.submit(_run_on_worker, self._recipe, key, name, key=name)
            try:
                while requests := inbox.take(until=future.done):
                    for request in requests:
                        self._answer(key, recorder, **request)
                cell: Cell = future.result()
                return cell
            finally:
                future.release()

    def _answer(
        self, key: Key, recorder: CellRecorder, sender: str, call: list[Any] | None
    ) -> None:
        """Pass on a worker's request: a `call` to a model, or with None, the start of an agent.

        If the recorder refuses, no answer goes back, and the worker sees its task cancelled.
        """
        answer = None
        if call is None:
            recorder.start(key)
        else:
            number, messages, schema, stand_in = call
            sent = Prompt(messages, schema and ReplySchema(**schema))
            answer = asdict(recorder.ask(key, number, sent, stand_in))
        with closing(Mailbox(sender, self._client)) as outbox:
            outbox.put(answer)


def _connect(address: str) -> Any:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Halt(f"Cannot reach a Dask scheduler at {quote(address)} ({error}).") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise Halt(f"The Dask scheduler at {quote(address)} has no workers.") from None
    return client


class _RemoteRecorder:
    """The `CellRecorder` on a worker, which asks the driver on behalf of one Dask task."""

    def __init__(self, task: str) -> None:
        self._task = task
        self._worker = distributed.get_worker()
        self._client = distributed.get_client()

    def ask(self, key: Key, number: int, sent: Prompt, stand_in: str | None) -> Reply:
        schema = sent.schema and asdict(sent.schema)
        return Reply(**self._request([number, sent, schema, stand_in]))

    def start(self, key: Key) -> None:
        self._request(None)

    def _request(self, call: list[object] | None) -> Any:
        with (
            closing(Mailbox(self._task, self._client)) as driver,
            closing(Mailbox(f"barkup-{uuid4().hex}", self._client)) as inbox,
        ):
            driver.put({"sender": inbox.name, "call": call})
            for answer in inbox.take(until=self._cancelled):
                return answer
        raise Stopped

    def _cancelled(self) -> bool:
        task = self._worker.state.tasks.get(self._task)
        return task is None or task.state == "cancelled"


class _Rebuilt(NamedTuple):
    """A worker's own copy of the design, with the notes that its preflight gave."""

    design: Design
    notes: Sequence[str]


_designs: dict[str, _Rebuilt] = {}
_building = threading.Lock()


def _rebuild(recipe: Recipe) -> _Rebuilt:
    """Build the design on this worker, once for each run, even if the worker joined late."""
    with _building:
        if recipe.session not in _designs:
            design = build_design(recipe.source)
            if digest(design_terms(design)) != recipe.expected:
                raise BarkupError("Its copy of the study, or of barkup, differs from the driver's.")
            _designs[recipe.session] = _Rebuilt(design, design.preflight(recipe.subjects))
        return _designs[recipe.session]


async def _check_worker(recipe: Recipe) -> list[str]:
    """Build the design on a thread, since a worker whose event loop is busy is taken for dead."""
    import asyncio

    rebuilt = await asyncio.to_thread(_rebuild, recipe)
    return list(rebuilt.notes)


def _run_on_worker(recipe: Recipe, key: Sequence[Any], task: str) -> Cell:
    return run_trial(_rebuild(recipe).design, Key(*key), _RemoteRecorder(task))


def _end_session(session: str) -> None:
    if built := _designs.pop(session, None):
        built.design.cancel()
