"""`study regrade`: grade a run's stored replies anew, as an amendment of its lock.

Each finished cell is run again, and its calls are answered from the journal. The grades that change
are stored in the amendment, so the journal keeps the first ones, and one write changes them all.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from barkup.editing.messages import Prompt, Reply
from barkup.errors import BarkupError
from barkup.study.design import Design
from barkup.study.protocol import Study
from barkup.study.report.cells import Cell
from barkup.study.results import check_run_folder, read_run
from barkup.study.running.recorder import run_trial
from barkup.study.storage.events import Exchange, grade_of
from barkup.study.storage.folder import sole_use
from barkup.study.storage.history import RunState
from barkup.study.storage.lock import Lock
from barkup.study.storage.terms import Key, Terms, arm_of, differences, groups, terms_of
from barkup.study.subjects import subjects_named
from barkup.text.wording import listing, plural

_NO_WORKSPACE = "A run with agents cannot be graded anew, since their workspaces are not stored."


@dataclass(frozen=True)
class Regrading:
    """What one `study regrade` command did."""

    lock: Lock
    changes: Sequence[str]
    """The phrases of the amendment. With none, the lock was left as it was."""
    graded: int
    changed: int
    """How many cells have another outcome than before."""
    reopened: int
    """How many cells now need a round that was never asked for."""


def regrade_run(study: Study, folder: Path, reason: str) -> Regrading:
    if not reason.strip():
        raise BarkupError("An amendment needs a reason.")
    check_run_folder(folder)
    with sole_use(folder):
        lock, history = read_run(folder)
        if history.started:
            raise BarkupError(_NO_WORKSPACE)
        subjects = subjects_named(lock.terms["models"])
        terms = terms_of(study, subjects, lock.terms.get("overrides", {}))
        _require_same_asking(lock.terms, terms, folder)
        notes = [note for note in study.design.preflight(subjects) if note not in history.notes]
        old, new = history.results, _new_results(study.design, terms, history)
        grades = [
            [*key, cell and grade_of(cell)]
            for key, cell in new.items()
            if cell is None or grade_of(cell) != grade_of(old[key])
        ]
        changed = [key for key, cell in new.items() if cell and cell.outcome != old[key].outcome]
        reopened = sum(cell is None for cell in new.values())
        changes = differences(lock.terms, terms)
        if changes or grades:
            changes += _effects(old, new, len(changed), reopened)
            why = " ".join([reason.strip(), *notes])
            lock = lock.amended(terms, why, changes, len(history.seen()), {"regraded": grades})
            replace(lock, inputs=None).write(folder)
    return Regrading(lock, changes, len(new), len(changed), reopened)


def _require_same_asking(old: Terms, new: Terms, folder: Path) -> None:
    """Refuse a study that no longer asks what the stored replies answer."""

    def asking(terms: Terms) -> Terms:
        return {
            **terms,
            **{name: old[name] for name in ("title", "question", "analysis")},
            "settings": {name: value for name, value in terms["settings"].items() if arm_of(name)},
            "tasks": [{"id": task["id"], "prompts": task["prompts"]} for task in terms["tasks"]],
        }

    if changes := differences(asking(old), asking(new)):
        listed = "".join(f"\n  {change}" for change in changes)
        raise BarkupError(
            f"The replies in {folder} do not answer this study, since more than its grading "
            f"differs:{listed}\nUndo that, or ask again with study run --amend REASON."
        )


class _NoReply(Exception):
    """A cell asks for a round that the journal does not have."""


@dataclass
class _Replay:
    """The `CellRecorder` that answers a cell's calls from the journal, and records nothing."""

    exchanges: Sequence[Exchange]

    def ask(self, key: Key, number: int, sent: Prompt, stand_in: str | None) -> Reply:
        if number > len(self.exchanges):
            raise _NoReply
        return self.exchanges[number - 1].reply

    def start(self, key: Key) -> None:
        raise BarkupError(_NO_WORKSPACE)


def _new_results(design: Design, terms: Terms, history: RunState) -> dict[Key, Cell | None]:
    """Grade each finished cell. It gets None if a reply that ended it would now be sent back."""
    results: dict[Key, Cell | None] = {}
    for key in filter(history.finished, (key for group in groups(terms) for key in group)):
        try:
            cell = run_trial(design, key, _Replay(history.exchanges.get(key, ())))
            results[key] = replace(cell, rounds=cell.rounds or history.results[key].rounds)
        except _NoReply:
            results[key] = None
    return results


def _effects(
    old: Mapping[Key, Cell], new: Mapping[Key, Cell | None], changed: int, reopened: int
) -> Iterator[str]:
    yield f"the stored replies of {plural(len(new), 'cell')} were graded anew"
    yield f"{plural(changed, 'outcome')} changed"
    before, after = Counter[str](), Counter[str]()
    for key, cell in new.items():
        before[key.arm] += old[key].succeeded
        after[key.arm] += bool(cell and cell.succeeded)
    moves = [f"from {n:,} to {after[a]:,} in {a}" for a, n in before.items() if n != after[a]]
    if moves:
        yield f"successes went {listing(moves, 'and', len(moves))}"
    if reopened:
        yield f"{plural(reopened, 'cell')} now needed another round"
