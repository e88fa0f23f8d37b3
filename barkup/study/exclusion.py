"""`study exclude`: take cells out of every rate, on the record."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from barkup.errors import BarkupError
from barkup.study.results import check_run_folder, read_run
from barkup.study.storage.events import exclude_event
from barkup.study.storage.folder import sole_use
from barkup.study.storage.journal import Journal
from barkup.study.storage.terms import Key, groups
from barkup.text.wording import quote, suggest


def exclude(folder: Path, chosen: Mapping[str, Sequence[object]], reason: str) -> list[Key]:
    """Exclude the cells that match every part of `chosen`, which lists values by field of `Key`."""
    chosen = {field: values for field, values in chosen.items() if values}
    if not reason.strip():
        raise BarkupError("An exclusion needs a reason.")
    if not chosen:
        raise BarkupError("Say which cells to exclude, with --task, --model, --arm or --draw.")
    check_run_folder(folder)
    with sole_use(folder):
        lock, history = read_run(folder)
        keys = [key for group in groups(lock.terms) for key in group]
        for field, values in chosen.items():
            _check_known(field, values, [getattr(key, field) for key in keys])
        keys = [
            key
            for key in keys
            if key not in history.excluded
            and all(getattr(key, field) in values for field, values in chosen.items())
        ]
        if keys:
            with closing(Journal(folder)) as journal:
                journal.append([exclude_event(keys, reason.strip())])
    return keys


def _check_known(field: str, values: Sequence[object], known: Sequence[object]) -> None:
    choices = dict.fromkeys(known)
    for value in values:
        if value not in choices:
            advice = suggest(str(value), map(str, choices))
            raise BarkupError(f"This run has no {field} {quote(value)}. {advice}")
