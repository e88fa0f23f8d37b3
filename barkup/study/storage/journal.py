"""journal.jsonl: an append-only file of events, one JSON object a line.

While a run is open, a second file holds space in reserve. When the disk fills, the replies that
were already on their way go there, and the next run moves them into the journal.
"""

import json
import os
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from barkup.errors import BarkupError
from barkup.study.storage.folder import Halt, read_file

JOURNAL_FILE = "journal.jsonl"
RESERVE_FILE = "journal.reserve"
RESERVE_BYTES = 4 * 2**20

Event = Mapping[str, Any]


def read_events(folder: Path) -> Iterator[tuple[str, Event]]:
    """Each event with its place. A last line that was cut short never happened."""
    for path in (folder / JOURNAL_FILE, folder / RESERVE_FILE):
        try:
            with path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    event = _parse(line)
                    if event is not None:
                        yield f"{path}, line {number}", event
                    elif line.endswith(b"\n") and line.strip():
                        raise damaged(f"{path}, line {number}")
        except FileNotFoundError:
            continue
        except OSError as error:
            raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None


def damaged(place: str) -> BarkupError:
    return BarkupError(f"{place}: The journal is damaged. Restore it from a copy.")


def _parse(line: bytes) -> Event | None:
    try:
        event = json.loads(line.removeprefix(BOM_UTF8).decode())
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


class Journal:
    """Appends from any thread. The caller has sole use of the folder."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL_FILE
        self.failure: Halt | None = None
        """Set once a write has failed. Nothing new should be started."""
        self._reserve_path = folder / RESERVE_FILE
        self._mutex = threading.Lock()
        self._spilled = 0
        try:
            self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        except OSError as error:
            raise self._halt(error) from None
        try:
            self._mend_last_line()
            self._take_back_reserve()
            self._reserve = self._make_reserve()
        except OSError as error:
            os.close(self._file)
            raise self._halt(error) from None

    def append(self, events: Sequence[Event]) -> None:
        """Write the events, which then outlive this process. Raises `Halt` if they are lost."""
        data = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events).encode()
        with self._mutex:
            if self.failure is None:
                try:
                    return self._write(data)
                except OSError as error:
                    self.failure = self._halt(error)
            if not self._spill(data):
                raise self.failure
        return None

    def sync(self) -> None:
        """Make what was written outlive a power cut too."""
        try:
            os.fsync(self._reserve if self.failure else self._file)
        except OSError as error:
            self.failure = self.failure or self._halt(error)

    def close(self) -> None:
        self.sync()
        os.close(self._file)
        os.close(self._reserve)
        if self._spilled == 0:
            self._reserve_path.unlink(missing_ok=True)

    def _write(self, data: bytes) -> None:
        """All of it or none of it."""
        size = os.fstat(self._file).st_size
        try:
            while data:
                data = data[os.write(self._file, data) :]
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._file, size)
            raise

    def _spill(self, data: bytes) -> bool:
        """Overwrite the reserve's spaces, which takes no new room on the disk."""
        with suppress(OSError):
            if self._spilled + len(data) <= os.fstat(self._reserve).st_size:
                self._spilled += os.pwrite(self._reserve, data, self._spilled)
                return True
        return False

    def _mend_last_line(self) -> None:
        size = os.fstat(self._file).st_size
        if not size or os.pread(self._file, 1, size - 1) == b"\n":
            return
        with self.path.open("rb") as file:
            last = next(line for line in file if not line.endswith(b"\n"))
        if _parse(last) is None:
            os.ftruncate(self._file, size - len(last))
        else:
            self._write(b"\n")

    def _take_back_reserve(self) -> None:
        if self._reserve_path.exists():
            spilled = read_file(self._reserve_path)
            self._write(spilled[: spilled.rfind(b"\n") + 1])
            os.fsync(self._file)

    def _make_reserve(self) -> int:
        reserve = os.open(self._reserve_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        # Half of what is free at most, so that the journal itself has room to grow.
        space = os.fstatvfs(reserve)
        with suppress(OSError):
            os.write(reserve, b" " * min(RESERVE_BYTES, space.f_bavail * space.f_frsize // 2))
        return reserve

    def _halt(self, error: OSError) -> Halt:
        return Halt(f"Cannot write {self.path}: {error.strerror}.")
