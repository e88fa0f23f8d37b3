"""Writing a file so that no crash, full disk or second writer can lose any of it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from barkup.core.errors import BarkupError


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Wait until no other barkup is between reading and replacing this file."""
    import fcntl

    while True:
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The one we waited for has put a new file there, and our lock is on the old one.
            if os.path.samestat(os.fstat(descriptor), Path(path).stat()):
                yield
                return
        finally:
            os.close(descriptor)


def save(path: str | Path, data: bytes) -> None:
    """Replace a file in one step, keeping its mode and owner, and any link that leads to it."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise BarkupError(f"Cannot write {path}: {error.strerror}.") from None


def same_file(path: str, other: str | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)


def check_writable(path: str) -> None:
    """For a file that is written only after a model has been paid."""
    folder = Path(os.path.realpath(path)).parent
    if Path(path).is_dir() or not (Path(path).exists() or os.access(folder, os.W_OK)):
        raise BarkupError(f"Cannot write {path}: it must be a file in a folder that exists.")


def _replace(target: Path, data: bytes) -> None:
    old = target.stat() if target.exists() else None
    draft = target.with_name(f".barkup-{os.urandom(6).hex()}.tmp")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if old:
                _keep_access(target, old, descriptor)
            os.fsync(descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _keep_access(target: Path, old: os.stat_result, descriptor: int) -> None:
    for owner in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(PermissionError):
            os.fchown(descriptor, *owner)
    with suppress(OSError, AttributeError):
        for name in os.listxattr(target):
            os.setxattr(descriptor, name, os.getxattr(target, name))
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
