"""lock.json: a run's terms, whether they were registered beforehand, and their amendments."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from barkup import __version__
from barkup.core.errors import BarkupError
from barkup.core.wording import quote
from barkup.formats.files import decode
from barkup.study.hashing import digest
from barkup.study.storage.folder import now, read_file, replace_file
from barkup.study.storage.terms import Terms

LOCK_FILE = "lock.json"
FORMAT = "barkup-lock"
VERSION = 1


@dataclass(frozen=True)
class Lock:
    terms: Terms
    registered: bool
    created: str
    amendments: Sequence[Mapping[str, Any]] = ()
    inputs: str | None = None
    """What the tasks' terms were worked out from. It saves time, and is no part of the digest."""

    @cached_property
    def digest(self) -> str:
        return digest(self._hashed())

    @property
    def lineage(self) -> set[str]:
        """The digests that this lock has had."""
        return {self.digest, *(amendment["previous"] for amendment in self.amendments)}

    def amended(self, terms: Terms, reason: str, changes: Sequence[str], seen: int) -> "Lock":
        amendment = {
            "at": now(),
            "reason": reason,
            "changes": list(changes),
            "cellsSeen": seen,
            "previous": self.digest,
        }
        return replace(self, terms=terms, amendments=[*self.amendments, amendment])

    def write(self, folder: Path) -> None:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "barkup": __version__,
            "inputs": self.inputs,
        }
        data = {**header, "digest": self.digest, **self._hashed()}
        replace_file(folder / LOCK_FILE, json.dumps(data, indent=1) + "\n")

    def _hashed(self) -> dict[str, Any]:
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
        if data["version"] != VERSION:
            raise BarkupError(
                f"{path} has version {quote(data['version'])}, and this barkup reads {VERSION}."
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
