"""The versions that a session can return to, in memory and as JSON."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes

Stored = dict[str, Any]


class StoredVersion(NamedTuple):
    """A version that is held as bytes, and read only when an undo needs it.

    A parsed document takes many times the size of its file.
    """

    data: bytes
    names: dict[str, str]
    """The short ids, by each node's place in document order. Handles do not survive a save."""
    check: str
    read: Callable[[bytes], Document]
    issued: set[str]
    needs_names: bool = True
    """Whether a document that now reads as another tree is refused, or only loses its names."""

    def ids(self) -> ShortIds:
        document = self.read(self.data)
        if _check_of(self.data, document) == self.check:
            places = ((str(at), node) for at, node in enumerate(document))
            names = {node.id: self.names[at] for at, node in places if at in self.names}
            return ShortIds(document, names, self.issued)
        if self.needs_names:
            raise BarkupError("The document in the session no longer reads as it was stored.")
        return ShortIds(document, issued=self.issued)


class Version:
    """One version of a document, with its short ids and its bytes."""

    def __init__(self, state: ShortIds | StoredVersion, data: bytes | None = None) -> None:
        """Hold a version. `data` is the document's file, if the caller has it at hand."""
        self.state = state
        self._data = state.data if isinstance(state, StoredVersion) else data

    @property
    def ids(self) -> ShortIds:
        if isinstance(self.state, StoredVersion):
            self.state = self.state.ids()
        return self.state

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = dump_bytes(self.ids.document)
        return self._data

    def packed(self, read: Callable[[bytes], Document]) -> StoredVersion:
        """Give this version without its parsed document, to be held in memory for an undo."""
        stored: Stored = self.names() if self.ids.names else {"names": {}, "check": ""}
        names, check = stored["names"], stored["check"]
        return StoredVersion(self.data, names, check, read, self.ids.issued, needs_names=False)

    def names(self) -> Stored:
        if isinstance(self.state, StoredVersion):
            return {"names": dict(self.state.names), "check": self.state.check}
        document, names = self.ids.document, self.ids.names
        places = {str(at): names[node.id] for at, node in enumerate(document) if node.id in names}
        return {"names": places, "check": _check_of(self.data, document)}


class Step(NamedTuple):
    """The versions before and after one edit."""

    before: Version
    after: Version


def written(versions: Sequence[Version]) -> Iterator[Stored]:
    """Store each version as its difference from the one before: the shared ends, and the rest."""
    previous = ""
    for version in versions:
        try:
            text, encoding = version.data.decode(), "utf-8"
        except UnicodeDecodeError:
            text, encoding = version.data.decode("latin-1"), "latin-1"
        head = _shared(previous, text)
        tail = _shared(previous[head:][::-1], text[head:][::-1])
        middle = {"head": head, "text": text[head : len(text) - tail], "tail": tail}
        yield {"encoding": encoding} | middle | version.names()
        previous = text


def read(
    stored: Sequence[Stored], reader: Callable[[bytes], Document], issued: set[str]
) -> Iterator[Version]:
    text = ""
    for each in stored:
        text = text[: int(each["head"])] + each["text"] + text[len(text) - int(each["tail"]) :]
        data = text.encode(each["encoding"], errors="replace")
        if not each["check"].startswith(digest(data, 8)) or not issued >= {*each["names"].values()}:
            raise BarkupError(
                "The session is damaged: its document is not the one that was stored."
            )
        yield Version(StoredVersion(data, dict(each["names"]), each["check"], reader, issued))


def _shared(old: str, new: str) -> int:
    """Measure the common start of two texts.

    It is found by halving, since they may be megabytes.
    """
    return bisect(range(1, len(old) + 1), False, key=lambda end: not new.startswith(old[:end]))


def _check_of(data: bytes, document: Document) -> str:
    """Hash the bytes and the tree that they gave, so that a name never lands on another node."""
    types = " ".join([node.type for node in document])
    return digest(data, 8) + digest(types.encode(errors="replace"), 8)
