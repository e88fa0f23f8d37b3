"""Reading the cells and notes of a report from a run's folder, which is all that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from barkup.errors import BarkupError
from barkup.study.method import limits, method, settings_by_arm
from barkup.study.report.cells import Cell, Run, Status, StoredSampling
from barkup.study.report.plan import Plan
from barkup.study.schema import SAMPLING
from barkup.study.storage.history import RunState, SetAside
from barkup.study.storage.lock import LOCK_FILE, Lock
from barkup.study.storage.registration import open_run
from barkup.study.storage.terms import Key, groups
from barkup.text.wording import plural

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


def read_run(folder: Path) -> tuple[Lock, RunState]:
    check_run_folder(folder)
    lock, history = open_run(folder)
    assert lock is not None
    return lock, history


def read_results(folder: Path) -> Results:
    lock, history = read_run(folder)
    terms = lock.terms
    run = Run(
        title=terms["title"],
        question=terms["question"],
        registered=lock.registered,
        amended=any(amendment["cellsSeen"] for amendment in lock.amendments),
        regraded=any("regraded" in amendment for amendment in lock.amendments),
        lock_digest=lock.digest,
        notes=[*_notes(lock, history)],
        context_characters=terms["contextCharacters"],
        decoys=terms["decoys"],
        sampling={
            name: StoredSampling(
                model["temperature"], model["maxTokens"], model.get("reasoningEffort")
            )
            for name, model in terms["models"].items()
            if "maxTokens" in model
        },
        arm_sampling={
            arm: {name: settings[name] for name in SAMPLING if name in settings}
            for arm, settings in settings_by_arm(terms["settings"]).items()
            if settings.keys() & SAMPLING.keys()
        },
        versions=list(history.versions),
        method=list(method(terms)),
        limits=list(limits(terms)),
    )
    return Results(
        list(_cells(lock, history)), Plan.from_dict(terms["analysis"], terms["arms"]), run
    )


def _cells(lock: Lock, history: RunState) -> Iterator[Cell]:
    """Every planned cell, then those that an amendment dropped or superseded after they had run.

    A cell that is left out keeps its last outcome, so that a report can try it both ways.
    """
    terms = lock.terms
    gone = (task for amendment in lock.amendments for task in amendment.get("droppedTasks", ()))
    tasks = {task["id"]: task for task in (*gone, *terms["tasks"])}
    place = {arm: index for index, arm in enumerate(terms["arms"])}
    planned = dict.fromkeys(
        key for group in groups(terms) for key in sorted(group, key=lambda key: place[key.arm])
    )
    set_aside = dict(history.set_aside)
    latest = {key: (key, hashed) for key, hashed in set_aside}

    def labelled(key: Key, cell: Cell | None, status: Status, reason: str | None) -> Cell:
        task = tasks.get(key.task, {})
        labels = {name: task.get(name) for name in ("cluster", "request", "kind", "format", "size")}
        known = cell or Cell(*key)
        reason = reason or known.reason or _REASONS.get(status)
        return replace(
            known,
            status=status,
            reason=reason,
            fault_class=task.get("class"),
            null_task=task.get("null", False),
            seeded=_was_seeded(known),
            **labels,
        )

    for key in (*planned, *sorted((history.seen() | latest.keys()) - planned.keys())):
        cell, status, reason = (
            history.results.get(key),
            history.status(key),
            history.excluded.get(key),
        )
        if key not in planned:
            status, reason = "excluded", "An amendment dropped it after it had been run."
        if status == "excluded" and key in latest and not history.finished(key):
            cell = set_aside.pop(latest[key]).result
        yield labelled(key, cell, status, reason)
    for (key, _), earlier in set_aside.items():
        yield labelled(key, earlier.result, "superseded", _why_superseded(earlier))


def _was_seeded(cell: Cell) -> bool:
    """Whether a cell began with a seeded failure.

    Stored runs do not all mark the seeded turn. Then it is the reply that took no round.
    """
    replies = sum(turn["role"] == "assistant" for turn in cell.transcript)
    return cell.seeded or 0 < (cell.rounds or 0) < replies


def _why_superseded(earlier: SetAside) -> str:
    return f"It ran before an amendment, in which {'; '.join(earlier.amendment['changes'])}."


def _notes(lock: Lock, history: RunState) -> Iterator[str]:
    if lock.terms["order"] == "alternating":
        yield "The arms ran in a declared alternating order, which is not a random one."
    if lock.terms["order"] == "by-prompt" and len(lock.terms["arms"]) > 1:
        yield "Cells with the same system prompt ran together, so arms may have run hours apart."
    for amendment in lock.amendments:
        seen = amendment["cellsSeen"]
        when = f"after {plural(seen, 'cell')} had run" if seen else "before any cell had run"
        stale = len(amendment.get("setAside", ()))
        effect = f" The results of {plural(stale, 'cell')} were set aside." if stale else ""
        yield (
            f"Amended on {amendment['at'][:10]}, {when}: {'; '.join(amendment['changes'])}."
            f"{effect} Reason: {amendment['reason']}"
        )
    for event in history.exclusions:
        cells = plural(len(event["cells"]), "cell")
        yield f"Excluded {cells} on {event['at'][:10]}. Reason: {event['reason']}"
    yield from history.notes
