"""The files of a run's folder: who may write them, and how one is replaced whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from barkup.errors import BarkupError


class Halt(BarkupError):
    """The run cannot go on just now. The same command resumes it."""


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system lets go when the process ends, however it ends."""
    try:
        import fcntl
    except ImportError:
        raise BarkupError("Running a study needs Linux, macOS or WSL.") from None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise BarkupError(f"Cannot use {folder} as a run's folder: {error.strerror}.") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BarkupError(f"Another barkup process is running in {folder}.") from None
        except OSError as error:
            raise BarkupError(
                f"Cannot lock {folder}: {error.strerror}. Use a local disk."
            ) from None
        yield
    finally:
        os.close(descriptor)


def read_file(path: Path) -> bytes:
    """Without the size limit of a document: a large run has a large lock."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None


def replace_file(path: Path, text: str) -> None:
    """Write the whole file, or leave the old one."""
    data = text.encode("utf-8", "backslashreplace")
    draft = path.parent / f".{path.name}.{os.getpid()}"
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise BarkupError(f"Cannot write {path}: {error.strerror}.") from None
