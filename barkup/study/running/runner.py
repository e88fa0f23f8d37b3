"""Running a study: checking its lock, choosing the cells that are still to do, and running them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path

from barkup.models import connect
from barkup.study.budget import Budget
from barkup.study.design import Design, Subject
from barkup.study.hashing import short_digest
from barkup.study.own_code import ScriptedModel
from barkup.study.protocol import Study
from barkup.study.report.cells import Cell, Status
from barkup.study.running.pool import Executor, Schedule, ScheduledCell, WorkerPool
from barkup.study.running.recorder import Caller, JournalRecorder, run_trial
from barkup.study.storage.chain import END_FILE, read_end
from barkup.study.storage.folder import sole_use
from barkup.study.storage.history import RunState
from barkup.study.storage.journal import Journal
from barkup.study.storage.lock import Lock
from barkup.study.storage.registration import agree_lock, open_run, propose
from barkup.study.storage.terms import Terms, groups, locked_sampling
from barkup.study.subjects import Sampling, script_of

GRACE_SECONDS = 15.0
_NO_END = (
    f"The run was resumed without its {END_FILE}, so the last lines of its journal may have been "
    "lost, and their cells run twice."
)


@dataclass(frozen=True)
class Options:
    """The choices of one `study run` command.

    Only `models` and `sampling` are fixed by the lock. With no `models`, the lock's are run.
    """

    models: Sequence[str] = ()
    sampling: Mapping[str, object] = field(default_factory=dict)
    amend: str | None = None
    budget: Budget = field(default_factory=Budget)
    limit: int | None = None
    concurrency: int | None = None
    base_url: str | None = None
    timeout: float = 300.0
    retries: int = 4
    scheduler: str | None = None


class Progress:
    """A listener that any thread may tell how a run goes. This base class ignores the news."""

    def begin(self, cells: int, notes: Sequence[str]) -> None:
        """The run is about to start on this number of cells."""

    def advance(self) -> None:
        """One cell has ended."""

    def warn(self, warning: str) -> None:
        """Something is happening that may spoil the study."""

    def interrupted(self) -> None:
        """The cells in flight are being waited for. A second Ctrl-C gives them up."""


@dataclass(frozen=True)
class RunSummary:
    """What one `study run` command did, and where the run now stands."""

    lock: Lock
    statuses: Counter[Status]
    """How many of all the cells in the lock have each status."""
    ran: int
    """How many cells this command ran."""
    invalid_reasons: Counter[str]
    """Why the cells that this command ran could not be scored, with a count for each reason."""
    stop_cause: BaseException | None
    cut_off: int = 0
    """How many of all the cells have a reply that the token limit ended."""


def run_study(
    study: Study, folder: Path, options: Options, progress: Progress | None = None
) -> RunSummary:
    """Run the cells that are still to do. Nothing is written until every check has passed."""
    progress = progress or Progress()
    subjects, terms = propose(study, options.models, folder, options.sampling)
    options.budget.check_prices(subjects)
    models = _connect(terms, study, options)
    with ExitStack() as stack:
        execute, slots, notes = _executor(study, subjects, terms, options.scheduler, stack)
        stack.enter_context(sole_use(folder))
        lock, history = _enter(study, folder, terms, options.amend)
        pending = _pending(lock.terms, history, set(terms["models"]), study.design)
        pending = _limited(pending, options.limit)
        if not pending:
            return _summary(lock, history, [], None)
        if history.is_chained and read_end(folder) is None:
            notes = [*notes, _NO_END]
        journal = stack.enter_context(closing(Journal(folder)))
        recorder = JournalRecorder(journal, history, options.budget, models, progress.warn)
        recorder.open(lock.digest, notes)
        agents = any(subject.kind == "agent" for subject in subjects)
        schedule = Schedule(pending, shareable=terms["order"] != "alternating" and not agents)
        pool = WorkerPool(schedule, execute, recorder, progress.advance)
        cells = sum(map(len, pending))
        progress.begin(cells, notes)
        threads = min(options.concurrency or slots, cells)
        _run_pool(pool, threads, recorder, study.design, progress, agents=agents)
        return _summary(lock, history, recorder.ended, journal.failure or recorder.stop_cause)


def _connect(terms: Terms, study: Study, options: Options) -> dict[tuple[str, str], Caller]:
    """Connect to each chat model, once for each sampling that its arms have."""
    transport = partial(
        connect, base_url=options.base_url, timeout=options.timeout, retries=options.retries
    )

    @cache
    def caller(model: str, sampling: Sampling) -> Caller:
        if script := script_of(model):
            return Caller(ScriptedModel(script, study.source.folder), sampling.max_tokens)
        return Caller(transport(model, **asdict(sampling)), sampling.max_tokens)

    return {
        (model, arm): caller(model, sampling)
        for (model, arm), sampling in locked_sampling(terms, study.design).items()
    }


def _executor(
    study: Study, subjects: Sequence[Subject], terms: Terms, scheduler: str | None, stack: ExitStack
) -> tuple[Executor, int, Sequence[str]]:
    """Return how to run a cell, how many to run at once by default, and notes for the report."""
    if scheduler is None:
        return partial(run_trial, study.design), 1, study.design.preflight(subjects)
    from barkup.study.running.cluster import Cluster

    cluster = stack.enter_context(closing(Cluster(scheduler, study.source, subjects, terms)))
    return cluster.run, cluster.slots, cluster.preflight()


def _enter(study: Study, folder: Path, terms: Terms, amend: str | None) -> tuple[Lock, RunState]:
    """Open the run's folder, and agree these terms with any lock that it already has."""
    old, history = open_run(folder)
    if old and (old.registered or history.locks):
        # A command may run some of the lock's models, such as those on one server.
        terms = {**terms, "models": {**old.terms["models"], **terms["models"]}}
    return agree_lock(study, folder, old, history, terms, amend), history


def _pending(
    terms: Terms, history: RunState, models: set[str], design: Design
) -> list[list[ScheduledCell]]:
    """The cells that are still to do, in groups that hold the arms of one task."""
    pending = [
        [ScheduledCell(key, order) for order, key in enumerate(group, 1) if not history.closed(key)]
        for group in groups(terms)
        if group[0].model in models
    ]
    if terms["order"] == "by-prompt":
        pending = _by_prompt(pending, design)
    # Cells that failed before go last, so that a few hopeless ones cannot hold up the rest.
    return sorted(
        filter(None, pending), key=lambda jobs: all(j.key in history.results for j in jobs)
    )


def _by_prompt(pending: list[list[ScheduledCell]], design: Design) -> list[list[ScheduledCell]]:
    """Put together the cells that open with the same message.

    A local server caches only its last prompt, and would otherwise read each system prompt anew.
    """
    batches: dict[tuple[str, str], dict[int, list[ScheduledCell]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for number, group in enumerate(pending):
        for job in group:
            opening = design.messages(job.key.task, job.key.arm)[:1]
            batches[job.key.model, short_digest(opening)][number].append(job)
    return [group for key in sorted(batches) for group in batches[key].values()]


def _limited(pending: list[list[ScheduledCell]], limit: int | None) -> list[list[ScheduledCell]]:
    def first(cells: int) -> Iterator[list[ScheduledCell]]:
        for group in pending:
            if cells > 0:
                yield group[:cells]
            cells -= len(group)

    return pending if limit is None else list(first(limit))


def _run_pool(
    pool: WorkerPool,
    threads: int,
    recorder: JournalRecorder,
    design: Design,
    progress: Progress,
    *,
    agents: bool,
) -> None:
    """Run the pool to its end.

    After Ctrl-C, the calls in flight are paid for, so they may finish.
    """
    try:
        try:
            pool.start(threads)
            pool.wait()
        except KeyboardInterrupt as interrupt:
            recorder.stop(interrupt)
            progress.interrupted()
            pool.wait(None if agents else GRACE_SECONDS)
    except KeyboardInterrupt:
        pass
    finally:
        recorder.shut()
        if pool.busy:
            design.cancel()


def _summary(
    lock: Lock, history: RunState, ran: Sequence[Cell], cause: BaseException | None
) -> RunSummary:
    statuses = Counter(history.status(key) for group in groups(lock.terms) for key in group)
    reasons = Counter(cell.reason or "" for cell in ran if cell.status == "invalid")
    cut_off = sum(bool(cell.cut_off) for cell in history.results.values())
    return RunSummary(lock, statuses, len(ran), reasons, cause, cut_off)
