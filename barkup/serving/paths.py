"""Which files are served: those inside one folder, wherever a link leads, that are not hidden."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice, takewhile
from pathlib import Path, PurePath

from barkup.errors import BarkupError
from barkup.text.wording import quote

MOST_FILES = 10_000
"""The most files that one glob may match."""
_MOST_ALTERNATIVES = 256
_WILD = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NOT_HIDDEN = ".github"
_INSTALLED = ("node_modules", "__pycache__")
"""The folders that a glob enters only if it starts inside them."""


class Paths:
    """Turns the names and globs that an agent gives into files of the served folder."""

    def __init__(self, root: str, include: Sequence[str] = ()) -> None:
        """Serve a folder. `include` has globs for hidden files and folders to serve too."""
        self._root = Path(os.path.realpath(root))
        if not self._root.is_dir():
            raise BarkupError(f"{root} is not a folder.")
        self._included = [(*PurePath(n).parts, "**") for each in include for n in _spelt_out(each)]

    def name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def is_several(self, name: str) -> bool:
        """Tell whether a name is a glob or a folder. A file that is spelt like a glob is itself."""
        return self.is_folder(name) or (
            bool(_WILD.search(name)) and not os.path.lexists(self._root / name)
        )

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self._resolved(name))  # noqa: PTH112 (Path.is_dir may raise)

    def file(self, name: str) -> Path:
        """Find one file. This is done for every call, since a link may change."""
        path = self._resolved(name)
        self._check_shown(name, path)
        try:
            if path.is_file():
                return path
        except OSError as error:
            raise BarkupError(f"Cannot open {quote(name)}: {error.strerror}.") from None
        raise BarkupError(f'There is no file {quote(name)}. View "." for what the folder holds.')

    def files(self, name: str) -> list[Path]:
        """List the files that a name means: one file, those of a glob, or all in a folder."""
        if not self.is_several(name):
            return [self.file(name)]
        found = sorted(set(islice(self.matching(name), MOST_FILES + 1)))
        if len(found) > MOST_FILES:
            raise BarkupError(f"{quote(name)} has more than {MOST_FILES:,} files. Name fewer.")
        if not found:
            raise BarkupError(f"No file matches {quote(name)}. Only **/ looks into subfolders.")
        return found

    def matching(self, name: str) -> Iterator[Path]:
        """Yield the served files in a folder and below it, or those that a glob matches."""
        for glob in [f"{name or '.'}/**"] if self.is_folder(name) else _spelt_out(name):
            parts = PurePath(glob).parts
            fixed = self._fixed_start(parts)
            start = self._resolved(str(PurePath(*fixed)))
            if fixed == parts:
                yield from self._served([self._root / glob])
            else:
                yield from self._served(self._walked(start, parts[len(fixed) :]))

    def _fixed_start(self, parts: tuple[str, ...]) -> tuple[str, ...]:
        def is_fixed(count: int) -> bool:
            path = self._root.joinpath(*parts[:count])
            return not _WILD.search(parts[count - 1]) or os.path.lexists(path)

        return parts[: len(list(takewhile(is_fixed, range(1, len(parts) + 1))))]

    def _walked(self, start: Path, pattern: Sequence[str]) -> Iterator[Path]:
        for folder, folders, files in os.walk(start):
            above, below = (Path(folder).relative_to(n).parts for n in (self._root, start))
            folders[:] = [
                each
                for each in sorted(folders)
                if each not in _INSTALLED
                and _matches(pattern, (*below, each), partly=True)
                and self._is_shown((*above, each), partly=True)
            ]
            yield from (Path(folder, n) for n in sorted(files) if _matches(pattern, (*below, n)))

    def _served(self, paths: Iterator[Path] | list[Path]) -> Iterator[Path]:
        for path in paths:
            try:
                yield self.file(str(path))
            except BarkupError:
                continue

    def _resolved(self, name: str) -> Path:
        try:
            path = Path(os.path.realpath(self._root / name))
            # After a loop of links, `realpath` leaves the rest of a path unresolved.
            is_inside = path.is_relative_to(self._root) and Path(os.path.realpath(path)) == path
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise BarkupError(f"Cannot open {quote(name)}: {cause}.") from None
        if not is_inside:
            raise BarkupError(f"{quote(name)} is outside the folder that is served.")
        return path

    def _check_shown(self, name: str, path: Path) -> None:
        """Refuse a hidden file, and also a link that is hidden or that leads to one."""
        spellings = (path, Path(os.path.normpath(self._root / name)))
        inside = (n.relative_to(self._root) for n in spellings if n.is_relative_to(self._root))
        if not all(self._is_shown(each.parts) for each in inside):
            raise BarkupError(
                f"{quote(name)} is hidden, so it is served only if the user starts barkup mcp "
                "with an --include that names it."
            )

    def _is_shown(self, parts: Sequence[str], *, partly: bool = False) -> bool:
        is_hidden = any(each.startswith(".") and each != _NOT_HIDDEN for each in parts)
        return not is_hidden or any(_matches(each, parts, partly=partly) for each in self._included)


def _matches(pattern: Sequence[str], parts: Sequence[str], *, partly: bool = False) -> bool:
    """Match a path to a glob, step by step. With `partly`, a path below it may be what matches."""

    def with_skips(places: set[int]) -> set[int]:
        for place, step in enumerate(pattern):
            if step == "**" and place in places:
                places.add(place + 1)
        return places

    # These are the places in the pattern that the steps so far can have led to.
    places = with_skips({0})
    for part in parts:
        fitting = (n for n in places if n < len(pattern) and fnmatchcase(part, pattern[n]))
        places = with_skips({n if pattern[n] == "**" else n + 1 for n in fitting})
    return bool(places - {len(pattern)}) if partly else len(pattern) in places


def _spelt_out(glob: str) -> list[str]:
    """Turn a glob such as `*.{yml,yaml}` into one for each of its alternatives."""
    globs = [glob]
    while found := _BRACES.search(globs[0]):
        first = globs.pop(0)
        globs += [first[: found.start()] + n + first[found.end() :] for n in found[1].split(",")]
        if len(globs) > _MOST_ALTERNATIVES:
            raise BarkupError(f"A glob may have {_MOST_ALTERNATIVES} alternatives at most.")
        globs.sort(key=lambda each: not _BRACES.search(each))
    return globs
