"""Holding a run to its lock: writing the first one, refusing a change, or amending it.

A result belongs to its cell's own terms: the task, the arm's messages and settings, the model's
sampling and the grader. An amendment that changes those sets the result aside, under their hash,
and the cell runs again. One that changes them back restores it, so no cell gets a second chance
under the same terms.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from barkup import __version__
from barkup.errors import BarkupError
from barkup.study.design import Subject
from barkup.study.hashing import short_digest
from barkup.study.protocol import DEFAULT_DESIGN, Study
from barkup.study.storage.folder import now, sole_use
from barkup.study.storage.history import RunState
from barkup.study.storage.lock import LOCK_FILE, Lock, read_lock
from barkup.study.storage.terms import (
    Key,
    Terms,
    arm_of,
    arms_with_new_prompts,
    differences,
    has_new_settings,
    inputs_of,
    settings_in,
    terms_of,
)
from barkup.study.subjects import subjects_named
from barkup.text.wording import listing, quote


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
    """Work out the terms that a command asks for. Models and sampling default to the lock's."""
    lock = read_lock(folder)
    if lock and lock.registered:
        sampling = {**lock.terms.get("overrides", {}), **sampling}
    subjects = subjects_named(models or (lock.terms["models"] if lock else ()))
    if not subjects:
        raise BarkupError("Name a model with --model. To check a study, try control:oracle.")
    known = lock.terms["tasks"] if lock and lock.inputs and lock.inputs == inputs_of(study) else ()
    return subjects, terms_of(study, subjects, sampling, known)


def open_run(folder: Path) -> tuple[Lock | None, RunState]:
    """A folder's lock and history, which must belong together."""
    lock = read_lock(folder)
    history = RunState.read(folder, lock)
    if history.locks.difference(lock.lineage if lock else ()):
        problem = "is not the lock that it was run under" if lock else "is missing"
        raise BarkupError(f"{folder} holds a journal, and its {LOCK_FILE} {problem}. Restore it.")
    return lock, history


def agree_lock(
    study: Study,
    folder: Path,
    lock: Lock | None,
    history: RunState,
    terms: Terms,
    amend: str | None,
    *,
    registering: bool = False,
) -> Lock:
    """Return the lock that these terms may run under, writing it if it is new or amended."""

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
    _refuse_retired_prompts(folder, lock, history, terms, amend)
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
            "Undo that, use another --out, or record it with --amend REASON. "
            "If only the grading has changed, study regrade keeps the replies."
        )
    if registering and not lock.registered:
        raise BarkupError(f"The run in {folder} has begun, so it is too late to register it.")
    return lock


def _refuse_retired_prompts(
    folder: Path, lock: Lock, history: RunState, terms: Terms, amend: str | None
) -> None:
    """Refuse to go on with a run whose results answer a prompt that barkup no longer writes.

    A prompt that changed while its task and its arm's settings did not was changed by barkup. An
    amendment is refused too: it would set the results aside, though the user changed nothing.
    """
    # Only in a study of patches does barkup write the prompt.
    if terms["design"] != DEFAULT_DESIGN or not history.seen():
        return
    arms = arms_with_new_prompts(lock.terms, terms)
    # Another version may also have other default settings, so only --amend says that it was meant.
    if amend is not None or __version__ in history.versions:
        arms = [arm for arm in arms if not has_new_settings(arm, lock.terms, terms)]
    if arms:
        ran_under = listing(history.versions, "and")
        raise BarkupError(
            f"The run in {folder} cannot be resumed: this barkup no longer writes the prompt that "
            f"it used for {listing(map(quote, arms), 'and')}. Nothing was changed.\n"
            f"  To see its results: barkup study report {folder}\n"
            f"  To finish it, use the barkup that began it, version {ran_under}.\n"
            "  To run the study with today's prompt, give a new folder as --out."
        )


# Settings left out of a cell's hash. An arm's files are hashed apart, in `armFiles`, and the other
# two decide no outcome.
_NOT_OF_A_CELL = ("files of the arms", "draw of tasks", "rules")


def supersede(
    old: Terms, new: Terms, seen: Iterable[Key], set_aside: Collection[tuple[Key, str]]
) -> dict[str, object]:
    """The fields of an amendment that say which results go, and which come back."""
    before, after = _cell_hashes(old), _cell_hashes(new)
    compared = after if "armFiles" in old else _cell_hashes({**new, "armFiles": {}})
    stale = [[*key, before(key)] for key in sorted(seen) if before(key) != compared(key)]
    kept = {task["id"] for task in new["tasks"]}
    fields = {
        "setAside": stale,
        "restored": [
            [*key, hashed] for key, hashed in set_aside if hashed and hashed == after(key)
        ],
        "droppedTasks": [task for task in old["tasks"] if task["id"] not in kept] if stale else [],
    }
    return {name: value for name, value in fields.items() if value}


def _cell_hashes(terms: Terms) -> Callable[[Key], str]:
    """Make a function that hashes a cell's own terms. It gives "" for an unplanned cell."""
    tasks = {task["id"]: task for task in terms["tasks"]}
    arms = {arm: short_digest(_arm_terms(terms, arm)) for arm in terms["arms"]}

    def hashed(key: Key) -> str:
        task, model = tasks.get(key.task), terms["models"].get(key.model)
        if task is None or model is None or key.arm not in arms or key.draw > terms["draws"]:
            return ""
        return short_digest([task["hash"], task["prompts"][key.arm], arms[key.arm], model])

    return hashed


def _arm_terms(terms: Terms, arm: str) -> object:
    settings = {
        name: value
        for name, value in settings_in(terms).items()
        if name not in _NOT_OF_A_CELL and arm_of(name) in (None, arm)
    }
    all_files = terms["settings"].get("files of the arms")
    return [settings, terms.get("armFiles", {}).get(arm, all_files)]
