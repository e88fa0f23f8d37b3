"""Writes a file so that no crash, full disk or second writer can lose any of it.

The new content goes to a temporary file beside the old one, which it replaces in one step.
"""

import errno
import os
import signal
import stat
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from barkup.errors import BarkupError

_POLL_SECONDS = 0.01
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_temporary_files: set[Path] = set()


def save(path: str | Path, data: bytes) -> None:
    """Replace a file in one step, keeping its mode and owner, and any link that leads to it."""
    check_writable(path)
    try:
        if _is_stream(Path(path)):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        advice = (
            " If it is mounted, mount its folder instead." if error.errno == errno.EBUSY else ""
        )
        raise BarkupError(f"Cannot write {path}: {error.strerror}.{advice}") from None


def check_writable(path: str | Path) -> None:
    """Raise if `save` could not write here. Check this before paying a model for the content."""
    try:
        obstacle = _obstacle(Path(path))
    except OSError as error:
        obstacle = error.strerror
    if obstacle:
        raise BarkupError(f"Cannot write {path}: {obstacle}.")


def same_file(path: str | Path, other: str | Path | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)


@contextmanager
def locked(path: str | Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other barkup processes away from a file or a folder.

    Waits for a process that has the lock, or without `wait` raises at once. The system releases the
    lock when its process ends, however it ends.
    """
    with ExitStack() as held:
        try:
            acquired = _acquire(path, held, wait)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise BarkupError(f"Cannot read {error.filename}: {error.strerror}.") from None
        except OSError as error:
            raise BarkupError(f"Cannot lock {path}: {error.strerror}.") from None
        if not acquired:
            raise BarkupError(f"Another barkup process is using {path}.")
        yield


def _acquire(path: str | Path, held: ExitStack, wait: bool) -> bool:
    """Take the lock, if it can be had, until `held` is closed."""
    # Imported here because it is slow to import, and most commands lock nothing.
    with warnings.catch_warnings(action="ignore"):  # it warns where there is no flock
        import filelock

    if not filelock.has_fcntl:
        try:
            held.enter_context(filelock.FileLock(_lock_file(path), blocking=wait))
        except filelock.Timeout:
            return False
        return True
    # A lock on the file itself also binds other users and other containers.
    while True:
        descriptor = os.open(path, os.O_RDONLY)
        held.callback(os.close, descriptor)
        if not filelock.lock_descriptor(descriptor, blocking=wait, poll_interval=_POLL_SECONDS):
            return False
        if os.path.samestat(os.fstat(descriptor), Path(path).stat()):
            return True
        held.close()  # The process that we waited for has put a new file there.


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Remove the files of unfinished saves before a SIGTERM or SIGHUP ends the process.

    `save` does this itself on the main thread. A program that saves on other threads uses this.
    """
    with ExitStack() as restore:
        for number in _ENDING_SIGNALS:
            if signal.getsignal(number) is signal.SIG_DFL:
                with suppress(ValueError):  # not on the main thread
                    restore.callback(signal.signal, number, signal.signal(number, _end))
        yield


def _end(number: int, _frame: object) -> None:
    for path in list(_temporary_files):
        with suppress(OSError):
            path.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _lock_file(path: str | Path) -> Path:
    """Name a separate file to lock on Windows, where an open file cannot be replaced."""
    from hashlib import sha256
    from tempfile import gettempdir

    name = sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()
    return Path(gettempdir(), f"barkup-{name}.lock")


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _obstacle(path: Path) -> str | None:
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir() or not folder.is_dir():
        return "it must be a file in a folder that exists"
    if _is_stream(path):
        return None
    # Replacing a file needs no right to write it, and root has every right: so look at the mode.
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        return "it is read-only"
    return None if os.access(folder, os.W_OK) else "its folder is read-only"


def _replace(target: Path, data: bytes) -> None:
    exists = target.exists()
    temporary = target.with_name(f".barkup-{os.urandom(6).hex()}.tmp")
    opener = partial(os.open, mode=0o600 if exists else 0o666)
    with cleaning_up_on_signals():
        _temporary_files.add(temporary)
        try:
            with open(temporary, "xb", opener=opener) as file:
                file.write(data)
                file.flush()
                if exists:
                    _copy_access(target, file.fileno())
                os.fsync(file.fileno())
            temporary.replace(target)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        finally:
            _temporary_files.remove(temporary)
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _copy_access(source: Path, descriptor: int) -> None:
    """Copy a file's owner, extended attributes and mode, as far as this system allows.

    A rootless container, for one, refuses an owner that it has not mapped.
    """
    old = source.stat()
    unavailable = suppress(OSError, AttributeError)
    for owner in ((-1, old.st_gid), (old.st_uid, -1)):
        with unavailable:
            os.chown(descriptor, *owner)
    with unavailable:
        for name in os.listxattr(source):
            with unavailable:
                os.setxattr(descriptor, name, os.getxattr(source, name))
    with unavailable:
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
