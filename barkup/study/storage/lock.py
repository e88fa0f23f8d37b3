"""lock.json: a run's terms, whether they were registered beforehand, and their amendments."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from barkup import __version__
from barkup.errors import BarkupError
from barkup.study.hashing import digest
from barkup.study.storage.folder import now, read_file, save_text
from barkup.study.storage.terms import Terms
from barkup.text.encoding import decode
from barkup.text.wording import quote

LOCK_FILE = "lock.json"
FORMAT = "barkup-lock"
VERSIONS = (1, 2, 3)
"""Version 2 added cells that are set aside. Version 3 added new grades, and labels for tasks."""


@dataclass(frozen=True)
class Lock:
    """The terms that a run is held to. Its digest covers them and all their amendments."""

    terms: Terms
    registered: bool
    created: str
    amendments: Sequence[Mapping[str, Any]] = ()
    inputs: str | None = None
    """A hash of what the tasks' terms were worked out from. It saves time, and is not digested."""

    @cached_property
    def digest(self) -> str:
        return digest(self._hashed())

    @property
    def lineage(self) -> list[str]:
        """The digests that this lock has had, from the oldest."""
        return [*(amendment["previous"] for amendment in self.amendments), self.digest]

    def amended(
        self,
        terms: Terms,
        reason: str,
        changes: Sequence[str],
        seen: int,
        cells: Mapping[str, object],
    ) -> "Lock":
        amendment = {
            "at": now(),
            "reason": reason,
            "changes": list(changes),
            "cellsSeen": seen,
            "previous": self.digest,
            **cells,
        }
        return replace(self, terms=terms, amendments=[*self.amendments, amendment])

    def write(self, folder: Path) -> None:
        header = {
            "format": FORMAT,
            "version": VERSIONS[-1],
            "barkup": __version__,
            "inputs": self.inputs,
        }
        data = {**header, "digest": self.digest, **self._hashed()}
        save_text(folder / LOCK_FILE, json.dumps(data, indent=1) + "\n")

    def _hashed(self) -> dict[str, object]:
        return {
            "created": self.created,
            "registered": self.registered,
            "amendments": list(self.amendments),
            "terms": self.terms,
        }


def read_lock(folder: Path) -> Lock | None:
    path = folder / LOCK_FILE
    if not path.exists():
        return None
    try:
        data = json.loads(decode(read_file(path)))
        if data["format"] != FORMAT:
            raise ValueError(data["format"])
        if data["version"] not in VERSIONS:
            raise BarkupError(
                f"{path} has version {quote(data['version'])}, and this barkup reads 1 to 3."
            )
        facts = data["terms"], data["registered"], data["created"], list(data["amendments"])
        lock = Lock(*facts, inputs=data.get("inputs"))
        recorded = data["digest"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BarkupError(f"{path} is not a study's lock, or is damaged.") from None
    if lock.digest != recorded:
        raise BarkupError(
            f"{path} was edited after it was written. Restore it, and use --amend instead."
        )
    return lock
