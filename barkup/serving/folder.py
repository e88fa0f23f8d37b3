"""The files that an agent may open: those inside one folder, wherever a link leads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from barkup.document.handles import HANDLE
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.patch.policy import Policy
from barkup.serving.open_file import OpenFile
from barkup.serving.recent import Recent
from barkup.text.wording import listing, quote

_MOST_LISTED = 100


class Folder:
    def __init__(self, root: str, recent: Recent, policy: Policy) -> None:
        self._root = Path(os.path.realpath(root))
        if not self._root.is_dir():
            raise BarkupError(f"{root} is not a folder.")
        for name in filter(HANDLE.fullmatch, (*policy.within, *policy.locked)):
            raise BarkupError(
                f"The handle {name} lasts only until the next save. Name a stored id."
            )
        self._recent, self._policy = recent, policy
        self._files: dict[Path, OpenFile] = {}
        self._turn = threading.Lock()
        self._check_stored({*policy.within, *policy.locked})

    def _check_stored(self, ids: set[str]) -> None:
        """Refuse ids that no file has, since a misspelt lock would protect nothing."""
        for path in sorted(self._root.rglob("*")) if ids else ():
            with suppress(BarkupError):
                file = self._file(str(path))
                document = self._recent.read(read_bytes(file), file)
                ids = {n for n in ids if n not in document and n not in document.ambiguous}
            if not ids:
                return
        if ids:
            raise BarkupError(
                f"No file in the folder has the id {listing(map(quote, sorted(ids)))}."
            )

    @contextmanager
    def opened(self, name: str) -> Iterator[OpenFile]:
        """Open a file for one call. Its path is checked each time, since a link may change."""
        with self._turn:
            path = self._file(name)
            if path not in self._files:
                self._files[path] = OpenFile(path, self._recent, self._policy)
            yield self._files[path]

    def _file(self, name: str) -> Path:
        try:
            path = Path(os.path.realpath(self._root / name))
            # After a loop of links, `realpath` leaves the rest of a path unresolved.
            if not path.is_relative_to(self._root) or Path(os.path.realpath(path)) != path:
                raise BarkupError(f"{quote(name)} is outside the folder that is served.")
            if path.is_dir():
                raise BarkupError(f"{quote(name)} is a folder. It holds {_listed(path)}.")
            if path.is_file():
                return path
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise BarkupError(f"Cannot open {quote(name)}: {cause}.") from None
        raise BarkupError(f'There is no file {quote(name)}. View "." for what the folder holds.')


def _listed(folder: Path) -> str:
    names = sorted(each.name for each in folder.iterdir() if not each.name.startswith("."))
    return listing(map(quote, names), "and", _MOST_LISTED) or "nothing"
