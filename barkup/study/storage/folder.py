"""A run's folder: keeping other processes out of it, and reading and writing its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from barkup.errors import BarkupError
from barkup.saving import locked, save


class Halt(BarkupError):
    """The run cannot go on just now. The same command resumes it."""


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Make the folder if it is missing, and keep other barkup processes out of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BarkupError(f"Cannot use {folder} as a run's folder: {error.strerror}.") from None
    with locked(folder, wait=False):
        yield


def read_file(path: Path) -> bytes:
    """Read a file with no limit on its size, since a large run has a large lock."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None


def save_text(path: Path, text: str) -> None:
    """Save text as UTF-8. A lone surrogate, as a model may send, is written as its escape."""
    save(path, text.encode("utf-8", "backslashreplace"))
