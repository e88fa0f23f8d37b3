"""Judges whether a node of one revision is surely the one that it lines up with in another.

A value such as a price does not say which record it belongs to, so it is the same only if its
record is. A record that may have been swapped for another is the same only if the fields that name
it have not changed.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text, text_of, value_key, walk
from barkup.patch.align import Alignment
from barkup.patch.stored_ids import stored_ids
from barkup.text.sequences import matching
from barkup.text.wording import squeezed
from barkup.text.words import tokens

TELLING_WORDS = 4
"""A paragraph of this many words, if it occurs only once, is identified by them."""
_TELLING_SHARE = 6
"""This many words in common show that a passage was edited, even if its start has changed."""
_NAMING = re.compile(r"(?i:(?:.*[-_:])?(?:id|name|key|sku|code))|.*[a-z](?:Id|ID|Name|Key|Code)")
"""The attributes and fields that say which record this is."""
_LABELS = ("dt", "key", "term")
"""The types of element that say what their next sibling is the value of."""


class Identity:
    """Pairs the nodes of two revisions, and judges which of the pairs can be trusted."""

    def __init__(self, base: Document, current: Document) -> None:
        self._base, self._current, self._format = base, current, base.format
        self._alignment = Alignment(base, current)
        self.pairs = self._alignment.pairs
        self._sure = {base.root.id: True}
        self._sibling_types: dict[int, Counter[str]] = {}

    def says_the_same(self, old: Node, new: Node) -> bool:
        return self._alignment.content(old) == self._alignment.content(new)

    def is_sure(self, node_id: str) -> bool:
        if node_id not in self._sure:
            self._sure[node_id] = node_id in self.pairs and self._judge(self._base.node(node_id))
        return self._sure[node_id]

    def _judge(self, old: Node) -> bool:
        new = self._current.node(self.pairs[old.id])
        if old.id == new.id or self._is_telling(old):
            return True
        old_ids, new_ids = (set(stored_ids(node, self._format).values()) for node in (old, new))
        if old_ids and new_ids and old_ids != new_ids:
            return False
        parent, new_parent = self._base.parent(old.id), self._current.parent(new.id)
        if not (parent and new_parent and self.pairs.get(parent.id) == new_parent.id):
            return False
        if not self.is_sure(parent.id) or old.name != new.name:
            return False
        if _label(old, parent, self._base) != _label(new, new_parent, self._current):
            return False
        # A heading may change its level, but a new element around the same words is another node.
        if old.type != new.type and self._alignment.inside(old) != self._alignment.inside(new):
            return False
        if old.id in self._alignment.guessed:
            return self._holds_something_telling(old, new)
        if self.says_the_same(old, new):
            return True
        swappable = self._could_be_swapped(old, parent) or self._could_be_swapped(new, new_parent)
        keeps = self._keeps_its_key if swappable else self._keeps_its_names
        return keeps(old, new) or self._holds_something_telling(old, new)

    def _is_telling(self, old: Node) -> bool:
        """Tell whether a node is a paragraph whose words alone identify it."""
        if old.type not in self._format.paragraph_types or old.id not in self._alignment.unique:
            return False
        return len(_words(text_of(old))) >= TELLING_WORDS

    def _holds_something_telling(self, old: Node, new: Node) -> bool:
        """Tell whether both nodes hold the same stored id, or the same telling paragraph."""
        inside = {node.id for node in walk(new)}
        kept = [node for node in walk(old) if self.pairs.get(node.id) in inside and node is not old]
        return any(node.id == self.pairs[node.id] or self._is_telling(node) for node in kept)

    def _could_be_swapped(self, node: Node, parent: Node) -> bool:
        """Tell whether a node has siblings of its type, or is the only record in a list."""
        if self._format.has_any_key and node.name is not None:
            return False
        types = self._types_in(parent)
        if types[node.type] > 1 or node.type in self._format.row_types:
            return True
        own = self._types_in(node)
        prose = not own.keys().isdisjoint(self._format.paragraph_types)
        fields = sum(count == 1 for count in own.values()) + len(node.attributes)
        is_record = len(own) > 1 or fields > 1
        return types.total() == 1 and is_record and not prose

    def _keeps_its_key(self, old: Node, new: Node) -> bool:
        """Tell whether every field that could identify a record is unchanged. It may have more."""
        key = dict(self._key(new))
        fields = list(self._key(old))
        if not all(key.get(name) == value for name, value in fields):
            return False
        if own_text(old).strip() or own_text(new).strip():
            return _is_edit_of(text_of(old), text_of(new))
        return True

    def _keeps_its_names(self, old: Node, new: Node) -> bool:
        """Tell whether a node's naming fields are unchanged.

        Even the only node of its type, such as a Maven `parent`, may have become another.
        """
        names = dict(naming_fields(new))
        return all(names.get(key, value) == value for key, value in naming_fields(old))

    def _key(self, node: Node, path: str = "") -> Iterator[tuple[str, Hashable]]:
        """Yield what could identify a record: its attributes, first child and single fields."""
        yield f"{path}@", (node.type, node.name)
        yield from ((f"{path}@{key}", value_key(value)) for key, value in node.attributes.items())
        if own_text(node).strip():
            if path:
                yield path, squeezed(text_of(node))
            return
        types = self._types_in(node)
        for place, child in enumerate(elements(node)):
            single = types[child.type] == 1 and child.type not in self._format.paragraph_types
            if single or not place:
                yield from self._key(child, f"{path}/{child.type}")

    def _types_in(self, parent: Node) -> Counter[str]:
        if id(parent) not in self._sibling_types:
            self._sibling_types[id(parent)] = Counter(child.type for child in elements(parent))
        return self._sibling_types[id(parent)]


def naming_fields(node: Node) -> Iterator[tuple[str, object]]:
    """Yield the attributes and single children that say which record a node is."""
    yield from ((f"@{key}", n) for key, n in node.attributes.items() if _NAMING.fullmatch(key))
    types = Counter(child.type for child in elements(node))
    if len(types) <= 1:
        return
    for child in elements(node):
        if types[child.type] == 1 and _NAMING.fullmatch(child.type) and child.type != "code":
            yield child.type, text_of(child).split()


def _label(node: Node, parent: Node, document: Document) -> list[str] | None:
    """Give the words of the label just before a node, if there is one."""
    order = document.order(parent)
    ordinal = order.ordinals[node.id]
    previous = parent.children[order.places[ordinal - 1]] if ordinal else node
    is_label = previous.type in _LABELS and previous.type != node.type
    return text_of(previous).split() if is_label else None


def _words(text: str) -> list[str]:
    return [token for token in tokens(text) if token[0].isalnum()]


def _is_edit_of(before: str, after: str) -> bool:
    old, new = _words(before), _words(after)
    shared = len(matching(old, new))
    if old == new:
        return True
    if 2 * shared < max(len(old), len(new)):
        return False
    return shared >= _TELLING_SHARE or (shared > 1 and old[0] == new[0])
