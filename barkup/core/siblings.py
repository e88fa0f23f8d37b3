"""One parent's children while a patch is changing them."""

from collections.abc import Iterator

from barkup.core.nodes import Node

Key = str | int
"""An element's id, or a run's place among the original children."""

END = -1


class Siblings:
    """A linked ring, so that 10,000 operations under one parent take linear time."""

    __slots__ = ("_next", "_previous", "originals")

    def __init__(self, children: tuple[Node, ...]) -> None:
        keys: list[Key] = [child.id or place for place, child in enumerate(children)]
        self.originals = dict(zip(keys, children, strict=True))
        self._next = dict(zip([END, *keys], [*keys, END], strict=True))
        self._previous = dict(zip([*keys, END], [END, *keys], strict=True))

    def __iter__(self) -> Iterator[Key]:
        key = self._next[END]
        while key != END:
            yield key
            key = self._next[key]

    def add_before(self, anchor: Key, key: str) -> None:
        self.add_after(self._previous[anchor], key)

    def add_after(self, anchor: Key, key: str) -> None:
        following = self._next[anchor]
        self._next[anchor] = self._previous[following] = key
        self._previous[key], self._next[key] = anchor, following

    def remove(self, key: str) -> None:
        previous, following = self._previous.pop(key), self._next.pop(key)
        self._next[previous], self._previous[following] = following, previous

    def element_before(self, key: Key) -> str | None:
        key = self._previous[key]
        while isinstance(key, int) and key != END:
            key = self._previous[key]
        return key if isinstance(key, str) else None
