"""One parent's children while a patch is changing them."""

from barkup.model.nodes import Node

Key = str | int
"""An element's id, or a number for a run."""

END = -1


class Siblings:
    """A linked ring, so that 10,000 operations under one parent take linear time."""

    __slots__ = ("_next", "_previous", "originals")

    def __init__(self, children: tuple[Node, ...]) -> None:
        keys: list[Key] = [child.id or place for place, child in enumerate(children)]
        self.originals = dict(zip(keys, children, strict=True))
        lefts, rights = [END, *keys], [*keys, END]
        self._next = dict(zip(lefts, rights, strict=True))
        self._previous = dict(zip(rights, lefts, strict=True))

    def nodes(self, changed: dict[str, Node]) -> list[Node]:
        """In order, with the newer version of each element that has one."""
        nodes: list[Node] = []
        current, following = self.originals | changed, self._next
        key = following[END]
        while key != END:
            nodes.append(current[key])
            key = following[key]
        return nodes

    def before(self, key: Key) -> Key:
        return self._previous[key]

    def after(self, key: Key) -> Key:
        return self._next[key]

    def between(self, left: Key, right: Key) -> list[Key] | None:
        """The keys between two, or None if `right` does not come after `left`."""
        keys = []
        while (left := self._next[left]) != right:
            if left == END:
                return None
            keys.append(left)
        return keys

    def add_run(self, anchor: Key, run: Node) -> Key:
        key = len(self.originals)
        self.originals[key] = run
        self.add_after(anchor, key)
        return key

    def add_after(self, anchor: Key, key: Key) -> None:
        following = self._next[anchor]
        self._next[anchor] = self._previous[following] = key
        self._previous[key], self._next[key] = anchor, following

    def remove(self, key: Key) -> None:
        previous, following = self._previous.pop(key), self._next.pop(key)
        self._next[previous], self._previous[following] = following, previous

    def element_before(self, key: Key) -> str | None:
        key = self._previous[key]
        while isinstance(key, int) and key != END:
            key = self._previous[key]
        return key if isinstance(key, str) else None
