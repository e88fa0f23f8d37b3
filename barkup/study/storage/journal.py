"""journal.jsonl: an append-only file of events, one JSON object a line, tied by a `chain`.

While a run is open, a second file holds space in reserve. When the disk fills, the replies that
were already on their way go there, and the next run moves them into the journal.
"""

import json
import os
import shutil
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from barkup.errors import BarkupError
from barkup.study.storage.chain import END_FILE, Chain, read_end, unlinked, write_end
from barkup.study.storage.folder import Halt, read_file
from barkup.text.wording import plural

JOURNAL_FILE = "journal.jsonl"
RESERVE_FILE = "journal.reserve"
RESERVE_BYTES = 4 * 2**20
_BINARY = getattr(os, "O_BINARY", 0)
"""Without this flag, Windows writes each line feed as two bytes."""

Event = Mapping[str, Any]


class _Line(NamedTuple):
    place: str
    text: bytes
    chain: Chain


def read_events(folder: Path) -> Iterator[tuple[str, Event]]:
    """Read each event with its file and line. A last line that was cut short is ignored."""
    for line in _checked_lines(folder):
        if (event := _parse(line.text)) is None:
            raise damaged(line.place)
        yield line.place, event


def damaged(place: str, cause: str = "") -> BarkupError:
    return BarkupError(f"{place}: The journal is damaged{cause}. Restore it from a copy.")


def _checked_lines(folder: Path) -> Iterator[_Line]:
    """Follow the chain through the journal, and refuse a gap in it or an end that is missing."""
    # The end is read first, because a run that is under way moves it on.
    end, chain, links = read_end(folder) or Chain(), Chain(), set[str]()
    torn = 0
    for place, text in _lines(folder):
        if text is None:
            torn = 1
            continue
        body, link = unlinked(text)
        if link in links:
            continue  # A run ended while it was moving the reserve's lines into the journal.
        chain = chain.after(body)
        if link is not None or links:
            if link != chain.link:
                raise damaged(place, ", since this line was changed or one before it is missing")
            links.add(chain.link)
        if chain.lines == end.lines and chain != end:
            raise damaged(place, f", since it is not the one that {END_FILE} describes")
        yield _Line(place, text, chain)
    if chain.lines + torn < end.lines:
        cause = f", since it had {plural(end.lines, 'line')} and now has {chain.lines:,}"
        raise damaged(str(folder / JOURNAL_FILE), cause)


def _lines(folder: Path) -> Iterator[tuple[str, bytes | None]]:
    """Read the lines that are not blank, each with its place. A torn last line is given as None."""
    for path in (folder / JOURNAL_FILE, folder / RESERVE_FILE):
        try:
            with path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    if text := line.removeprefix(BOM_UTF8).strip():
                        is_whole = line.endswith(b"\n") or _parse(text) is not None
                        yield f"{path}, line {number}", text if is_whole else None
        except FileNotFoundError:
            continue
        except OSError as error:
            raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None


def _parse(line: bytes) -> Event | None:
    try:
        event = json.loads(line.removeprefix(BOM_UTF8).decode())
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


class Journal:
    """An open journal, which any thread may append to. The caller has sole use of the folder."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL_FILE
        self.failure: Halt | None = None
        """The error of the first write that failed. After it, no new cell should be started."""
        self._reserve_path = folder / RESERVE_FILE
        self._mutex = threading.Lock()
        self._spilled = 0
        self._chain = Chain()
        for line in _checked_lines(folder):
            self._chain = line.chain
        self._syncing = threading.Lock()
        try:
            self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND | _BINARY, 0o666)
        except OSError as error:
            raise self._halt(error) from None
        try:
            if self._chain.lines:
                self._note_end(self._chain)  # A torn line that is now dropped may have been noted.
            self._mend_last_line()
            self._take_back_reserve()
            self._reserve = self._make_reserve()
        except OSError as error:
            os.close(self._file)
            raise self._halt(error) from None

    def append(self, events: Sequence[Event]) -> None:
        """Write the events, which then outlive this process. Raises `Halt` if they are lost."""
        bodies = [json.dumps(event, separators=(",", ":")).encode() for event in events]
        with self._mutex:
            chain, lines = self._chain, []
            for body in bodies:
                chain = chain.after(body)
                lines.append(chain.linked(body))
            self._store(b"".join(lines))
            self._chain = chain

    def sync(self) -> None:
        """Make what was written outlive a power cut too, and then note how far that reaches."""
        with self._syncing:
            chain = self._chain
            try:
                os.fsync(self._reserve if self.failure else self._file)
            except OSError as error:
                self.failure = self.failure or self._halt(error)
            if self.failure is None:
                self._note_end(chain)

    def close(self) -> None:
        self.sync()
        os.close(self._file)
        os.close(self._reserve)
        if self._spilled == 0:
            self._reserve_path.unlink(missing_ok=True)

    def _note_end(self, chain: Chain) -> None:
        # On a full disk the earlier note stays. It is still true, since a journal only grows.
        with suppress(BarkupError):
            write_end(self.path.parent, chain)

    def _store(self, data: bytes) -> None:
        if self.failure is None:
            try:
                return self._write(data)
            except OSError as error:
                self.failure = self._halt(error)
        if not self._spill(data):
            raise self.failure
        return None

    def _write(self, data: bytes) -> None:
        """Append all of the data, or on an error none of it."""
        size = os.fstat(self._file).st_size
        try:
            while data:
                data = data[os.write(self._file, data) :]
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._file, size)
            raise

    def _spill(self, data: bytes) -> bool:
        """Write over the spaces in the reserve file, which takes no new room on the disk."""
        with suppress(OSError):
            if self._spilled + len(data) <= os.fstat(self._reserve).st_size:
                with self._reserve_path.open("r+b") as file:
                    file.seek(self._spilled)
                    file.write(data)
                self._spilled += len(data)
                return True
        return False

    def _mend_last_line(self) -> None:
        size = os.fstat(self._file).st_size
        os.lseek(self._file, max(size - 1, 0), os.SEEK_SET)
        if os.read(self._file, 1) in (b"", b"\n"):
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
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY
        reserve = os.open(self._reserve_path, flags, 0o666)
        # Half of what is free at most, so that the journal itself has room to grow.
        free = shutil.disk_usage(self.path.parent).free
        with suppress(OSError):
            os.write(reserve, b" " * min(RESERVE_BYTES, free // 2))
        return reserve

    def _halt(self, error: OSError) -> Halt:
        return Halt(f"Cannot write {self.path}: {error.strerror}.")
