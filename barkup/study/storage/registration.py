"""Holding a run to its lock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from barkup.errors import BarkupError
from barkup.study.design import Subject
from barkup.study.protocol import Study
from barkup.study.storage.folder import now, sole_use
from barkup.study.storage.history import History
from barkup.study.storage.lock import LOCK_FILE, Lock, read_lock
from barkup.study.storage.superseding import supersede
from barkup.study.storage.terms import Terms, differences, inputs_of, terms_of
from barkup.study.subjects import subjects_named


def register(
    study: Study,
    models: Sequence[str],
    folder: Path,
    sampling: Mapping[str, object],
    amend: str | None = None,
) -> Lock:
    """Write the lock before any run, or amend it."""
    _, terms = propose(study, models, folder, sampling)
    with sole_use(folder):
        old, history = open_run(folder)
        return agree_lock(study, folder, old, history, terms, amend, registering=True)


def propose(
    study: Study, models: Sequence[str], folder: Path, sampling: Mapping[str, object]
) -> tuple[list[Subject], Terms]:
    """What a command asks for. Models and sampling that it does not give are the lock's."""
    lock = read_lock(folder)
    if lock and lock.registered:
        sampling = {**lock.terms.get("overrides", {}), **sampling}
    subjects = subjects_named(models or (lock.terms["models"] if lock else ()))
    if not subjects:
        raise BarkupError("Name a model with --model. To check a study, try control:oracle.")
    known = lock.terms["tasks"] if lock and lock.inputs and lock.inputs == inputs_of(study) else ()
    return subjects, terms_of(study, subjects, sampling, known)


def open_run(folder: Path) -> tuple[Lock | None, History]:
    """A folder's lock and history, which must belong together."""
    lock = read_lock(folder)
    history = History.read(folder, lock)
    if history.locks.difference(lock.lineage if lock else ()):
        problem = "is not the lock that it was run under" if lock else "is missing"
        raise BarkupError(f"{folder} holds a journal, and its {LOCK_FILE} {problem}. Restore it.")
    return lock, history


def agree_lock(
    study: Study,
    folder: Path,
    lock: Lock | None,
    history: History,
    terms: Terms,
    amend: str | None,
    *,
    registering: bool = False,
) -> Lock:
    """The lock that these terms may run under. An amended one, or a first one, is written."""

    def written(new: Lock) -> Lock:
        replace(new, inputs=inputs_of(study)).write(folder)
        return new

    if amend is not None and not amend.strip():
        raise BarkupError("An amendment needs a reason.")
    changes = differences(lock.terms, terms) if lock else []
    # A run that promised nothing and saw nothing, as with a mistyped model, can begin afresh.
    blank = lock is None or not (lock.registered or history.locks)
    if lock is None or (blank and (changes or registering)):
        return written(Lock(terms, registering, now()))
    if changes and amend is not None:
        cells = supersede(lock.terms, terms, history.seen(), history.set_aside)
        seen = len(history.seen() | {key for key, _ in history.set_aside})
        lock = written(lock.amended(terms, amend.strip(), changes, seen, cells))
        history.follow(lock, lock.digest)
        return lock
    if changes:
        listed = "".join(f"\n  {change}" for change in changes)
        raise BarkupError(
            f"This differs from the lock in {folder}:{listed}\n"
            "Undo that, use another --out, or record it with --amend REASON."
        )
    if registering and not lock.registered:
        raise BarkupError(f"The run in {folder} has begun, so it is too late to register it.")
    return lock
