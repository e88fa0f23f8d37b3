"""From a run's folder, and nothing else, to the cells and notes of its report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from barkup.analysis.cells import Cell, Run
from barkup.analysis.plan import Plan
from barkup.core.errors import BarkupError
from barkup.core.wording import plural
from barkup.study.storage.history import History
from barkup.study.storage.lock import LOCK_FILE, Lock
from barkup.study.storage.registration import open_run
from barkup.study.storage.terms import Key, Terms, groups

_REASONS = {
    "abandoned": "It started and no result was recorded. It is never run again.",
    "missing": "It has not been run.",
}


@dataclass(frozen=True)
class Results:
    cells: list[Cell]
    plan: Plan
    run: Run


def check_run_folder(folder: Path) -> None:
    if not folder.is_dir():
        hint = " For a table of cells, use: barkup study analyze" if folder.is_file() else ""
        raise BarkupError(f"There is no folder {folder}.{hint}")
    if not (folder / LOCK_FILE).exists():
        raise BarkupError(f"{folder} is not a run's folder: it holds no {LOCK_FILE}.")


def read_run(folder: Path) -> tuple[Lock, History]:
    check_run_folder(folder)
    lock, history = open_run(folder)
    assert lock is not None
    return lock, history


def read_results(folder: Path) -> Results:
    return results_of(*read_run(folder))


def results_of(lock: Lock, history: History) -> Results:
    terms = lock.terms
    run = Run(
        title=terms["title"],
        question=terms["question"],
        registered=lock.registered,
        amended=any(amendment["cellsSeen"] for amendment in lock.amendments),
        lock_digest=lock.digest,
        notes=[*_notes(lock, history)],
        context_characters=terms["contextCharacters"],
        decoys=terms["decoys"],
    )
    return Results(_cells(terms, history), Plan.from_dict(terms["analysis"], terms["arms"]), run)


def _cells(terms: Terms, history: History) -> list[Cell]:
    """Every planned cell, and any that an amendment dropped after it was seen."""
    tasks = {task["id"]: task for task in terms["tasks"]}
    place = {arm: index for index, arm in enumerate(terms["arms"])}
    planned = {
        key: _cell(key, tasks[key.task], history)
        for group in groups(terms)
        for key in sorted(group, key=lambda key: place[key.arm])
    }
    reason = "An amendment dropped it after it had been run."
    dropped = [
        replace(_cell(key, tasks.get(key.task, {}), history), status="excluded", reason=reason)
        for key in sorted(history.seen() - planned.keys())
    ]
    return [*planned.values(), *dropped]


def _cell(key: Key, task: Terms, history: History) -> Cell:
    cell, status = history.results.get(key) or Cell(*key), history.status(key)
    return replace(
        cell,
        status=status,
        reason=history.excluded.get(key) or cell.reason or _REASONS.get(status),
        fault_class=task.get("class"),
        cluster=task.get("cluster"),
        null_task=task.get("null", False),
    )


def _notes(lock: Lock, history: History) -> Iterator[str]:
    if lock.terms["order"] == "alternating":
        yield "The arms ran in a declared alternating order, which is not a random one."
    for amendment in lock.amendments:
        seen = amendment["cellsSeen"]
        when = f"after {plural(seen, 'cell')} had run" if seen else "before any cell had run"
        yield (
            f"Amended on {amendment['at'][:10]}, {when}: {'; '.join(amendment['changes'])}. "
            f"Reason: {amendment['reason']}"
        )
    for event in history.exclusions:
        cells = plural(len(event["cells"]), "cell")
        yield f"Excluded {cells} on {event['at'][:10]}. Reason: {event['reason']}"
    yield from history.notes
