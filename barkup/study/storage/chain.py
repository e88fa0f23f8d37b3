"""The chain of hashes that ties each line of a journal to all those before it.

A line's last field, `link`, hashes the link before it and the rest of the line, so a line that is
changed or taken out breaks the chain. Lines that are cut from the end leave a sound chain, so the
file journal.end says how far the chain once reached. Journals of version 1 have no links. Their
lines are hashed all the same, and the first link that is added covers them.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from barkup.errors import BarkupError
from barkup.study.hashing import short_digest
from barkup.study.storage.folder import read_file, save_text

END_FILE = "journal.end"
_END_VERSION = 1
_FIELD = b',"link":"'


@dataclass(frozen=True, slots=True)
class Chain:
    """A journal up to some line: how many lines that is, and the link of the last."""

    lines: int = 0
    link: str = ""

    def after(self, body: bytes) -> "Chain":
        return Chain(self.lines + 1, short_digest(self.link.encode() + body))

    def linked(self, body: bytes) -> bytes:
        """Add the link to the JSON object that this chain ends with, and make a line of it."""
        return body.removesuffix(b"}") + _FIELD + self.link.encode() + b'"}\n'


def unlinked(line: bytes) -> tuple[bytes, str | None]:
    """Split a line into the JSON object that was hashed and its link, if it has one."""
    start, field, link = line.rpartition(_FIELD)
    if not field:
        return line, None
    return start + b"}", link.removesuffix(b'"}').decode(errors="replace")


def read_end(folder: Path) -> Chain | None:
    path = folder / END_FILE
    if not path.exists():
        return None
    try:
        data = json.loads(read_file(path))
        if data["version"] != _END_VERSION:
            raise ValueError(data["version"])
        return Chain(int(data["lines"]), data["link"])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise BarkupError(f"{path} is damaged, or a later barkup wrote it.") from None


def write_end(folder: Path, chain: Chain) -> None:
    save_text(folder / END_FILE, json.dumps({"version": _END_VERSION, **asdict(chain)}) + "\n")
