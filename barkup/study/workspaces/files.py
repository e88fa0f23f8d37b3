"""A folder's content as a value, so that what a lock hashed is what every cell is given."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Literal

from barkup import limits
from barkup.errors import BarkupError
from barkup.text.wording import printable, quote

# Tools and installers leave these behind. If counted, they would make copies of a study differ.
LITTER = frozenset({"__pycache__", ".DS_Store", ".mypy_cache", ".pytest_cache", ".ruff_cache"})


@dataclass(frozen=True, slots=True)
class Entry:
    """What is at one path.

    A `special` entry is a pipe, a device, a set-user-id file or the like.
    """

    kind: Literal["file", "link", "folder", "special", "oversized"]
    data: bytes = b""
    """A file's content or a link's target."""
    executable: bool = False

    def digest(self) -> str:
        kind = f"{self.kind}+x" if self.executable else self.kind
        return f"{kind} {hashlib.sha256(self.data).hexdigest()}"


Files = Mapping[str, Entry]
"""A folder's entries by their relative paths, with forward slashes. Only empty folders have one."""


def read_files(folder: Path) -> dict[str, Entry]:
    """Read a folder of a study, which must hold only ordinary files and links within itself."""
    try:
        files = dict(_walk(folder, folder))
    except OSError as error:
        raise BarkupError(printable(f"Cannot read {error.filename}: {error.strerror}.")) from error
    for name, entry in files.items():
        if entry.kind == "link" and not _stays_inside(folder, name, entry):
            raise BarkupError(printable(f"{folder / name} is a link that leaves its folder."))
        if entry.kind in ("special", "oversized"):
            raise BarkupError(printable(f"{folder / name} is not an ordinary file under 64 MB."))
    return files


def read_entry(path: Path) -> Entry:
    """Read what is at a path, without following a link or opening a pipe."""
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return Entry("link", os.fsencode(path.readlink()))
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder")
    if not stat.S_ISREG(status.st_mode) or status.st_mode & stat.S_ISUID:
        return Entry("special")
    if status.st_size > limits.DOCUMENT_BYTES:
        return Entry("oversized")
    return Entry("file", path.read_bytes(), bool(status.st_mode & stat.S_IXUSR))


def write_files(files: Files, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, entry in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry.kind == "folder":
            path.mkdir(exist_ok=True)
        elif entry.kind == "link":
            path.symlink_to(os.fsdecode(entry.data))
        else:
            path.write_bytes(entry.data)
            path.chmod(0o755 if entry.executable else 0o644)


def overlay(below: Files, above: Files) -> dict[str, Entry]:
    """Lay one set of files over another. Where both have a path, the upper one wins."""
    files = {**below, **above}
    for parent in {str(parent) for name in files for parent in PurePosixPath(name).parents}:
        if files.pop(parent, Entry("folder")).kind != "folder":
            raise BarkupError(f"{quote(parent)} is a file in one layer and a folder in another.")
    return files


def digests(files: Files) -> dict[str, str]:
    return {name: entry.digest() for name, entry in sorted(files.items())}


def digests_in_place(path: Path) -> dict[str, str]:
    """Hash a file or a folder that is used where it lies, without holding it in memory.

    A link counts by its target's name, since an installed library may well link outside itself.
    """
    found = {}
    try:
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            name = each.relative_to(path)
            if LITTER.intersection(name.parts):
                continue
            if each.is_symlink():
                found[name.as_posix()] = read_entry(each).digest()
            elif each.is_file():
                with each.open("rb") as file:
                    found[name.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BarkupError(printable(f"Cannot read {error.filename}: {error.strerror}.")) from error
    return found


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this path or a folder above it. `*` also spans folders."""
    cleaned = [str(PurePosixPath(pattern)) for pattern in patterns]
    return any(fnmatchcase(name, form) for each in cleaned for form in (each, f"{each}/*"))


def _walk(top: Path, folder: Path) -> Iterator[tuple[str, Entry]]:
    paths = sorted(path for path in folder.iterdir() if path.name not in LITTER)
    if not paths and folder != top:
        yield folder.relative_to(top).as_posix(), Entry("folder")
    for path in paths:
        entry = read_entry(path)
        if entry.kind == "folder":
            yield from _walk(top, path)
        else:
            yield path.relative_to(top).as_posix(), entry


def _stays_inside(folder: Path, name: str, link: Entry) -> bool:
    target = Path(os.path.realpath(folder / name))
    return not link.data.startswith(b"/") and target.is_relative_to(folder.resolve())
