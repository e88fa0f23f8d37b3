"""The nodes chosen for one view, and the room that is left for more."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from itertools import islice

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.editing.search import excerpt
from barkup.editing.views import Shown, preview
from barkup.text.wording import clip

_TAGS, _GAP, _PLACEHOLDER = 18, 20, 60
"""Estimated sizes of the signs around a type, a mark of omission, and a placeholder's notes."""
_OPAQUE = 1000
"""A longer value is shown only if it reads as prose."""
_BRIEF = 200
"""The longest value that is shown of a node on the way to another."""
_WORTH_OPENING = 300
"""With less room than this, a large node gets a placeholder and none of its children."""
_SAMPLED = 20
"""How many nodes are searched for a value that can stand for a node without words."""
_UNLIMITED = 2**62


class Detail(IntEnum):
    """How much of a node is shown, from least to most."""

    PATH = 0
    """The node is shown only on the way to another, so its long values are left out."""
    PLACEHOLDER = 1
    FIELDS = 2
    WHOLE = 3


class Choice:
    """The nodes chosen for a view so far. `room` is the number of characters that are left."""

    def __init__(self, document: Document, room: int, query: str, known: Collection[str]) -> None:
        """Start an empty choice.

        `known` nodes were shown before, so a long list goes on after them.
        """
        self.document, self.room = document, room
        self._query, self._known = query, known
        self._details: dict[str, Detail] = {}
        self._previews: dict[str, str] = {}
        self._spent: Counter[str] = Counter()
        self._worded: dict[str, bool] = {}

    @contextmanager
    def spending(self, most: float) -> Iterator[None]:
        """Limit the room to `most` characters for the length of a `with` block."""
        kept = max(0, self.room - int(most))
        self.room -= kept
        yield
        self.room += kept

    def take(self, node: Node, most: float | None = None) -> bool:
        """Show a node whole, if it fits. A node among words brings its passage, if that fits."""
        lineage = list(self.document.lineage(node.id))
        if any(self._details.get(each.id) is Detail.WHOLE for each in lineage):
            return True
        most = self.room if most is None else min(most, self.room)
        for each in [*filter(self.has_words, lineage[:0:-1]), node]:
            spent, depth = self._spent[each.id], len(lineage) - lineage.index(each) - 1
            cost = size(each, most + spent, depth) - spent
            if cost <= most and self._add(each, Detail.WHOLE, cost):
                return True
        return False

    def insist(self, node: Node) -> None:
        """Show a node that the app chose, whatever it costs."""
        is_passage = self.has_words(node) or not node.children
        if is_passage and self.take(node):
            return
        cost = size(node, _UNLIMITED) if is_passage else _own_size(node)
        self.room += _UNLIMITED
        self._add(node, Detail.WHOLE if is_passage else Detail.FIELDS, cost)
        self.room -= _UNLIMITED

    def mention(self, node: Node, length: int = 0) -> bool:
        """Show a placeholder, with `length` characters of its words or else the first few."""
        is_chosen = self._details.get(node.id, Detail.PATH) > Detail.PATH
        if is_chosen or self.take(node, 2 * _PLACEHOLDER):
            return True
        words = _words(node, self.document.format, self._query, length)
        added = self._add(node, Detail.PLACEHOLDER, _PLACEHOLDER + _TAGS + len(words))
        if added:
            self._previews[node.id] = words
        return added

    def bring(self, nodes: Sequence[Node]) -> None:
        """Show siblings in order, as far as the room goes. The last gets at least a placeholder."""
        if len(nodes) > 2 and not self.take(nodes[-1], self.room / 4):
            self.mention(nodes[-1])
        for node in nodes:
            if (len(nodes) > 1 and node.id in self._known) or self.take(node):
                continue
            with self.spending(self.room * (1 if node is nodes[-1] else 0.7)):
                if not self._open(node):
                    return

    def has_words(self, node: Node) -> bool:
        if node.id not in self._worded:
            self._worded[node.id] = self.document.format.has_text and bool(own_text(node).strip())
        return self._worded[node.id]

    def _open(self, node: Node) -> bool:
        """Show what fits of a node that is too large."""
        children = elements(node)
        if self.has_words(node) or not children:
            return self.mention(node, min(self.room // 2, 3000))
        if self.room < _WORTH_OPENING:
            return self.mention(node)
        if not (self._add(node, Detail.FIELDS, _own_size(node)) or self.mention(node)):
            return False
        self.bring(children)
        return True

    def _add(self, node: Node, detail: Detail, cost: int) -> bool:
        if self._details.get(node.id, Detail.PATH) >= detail:
            return True
        lineage = list(self.document.lineage(node.id))
        path = {
            each.id: _own_size(each, _BRIEF) + 4 * depth + _GAP + _PLACEHOLDER // 2
            for depth, each in enumerate(lineage[:0:-1])
            if each.id not in self._details
        }
        total = cost + _GAP + sum(path.values())
        if total > self.room:
            return False
        self.room -= total
        self._details |= dict.fromkeys(path, Detail.PATH) | {node.id: detail}
        running = 0
        for each in lineage:
            running += path.get(each.id, 0) if running else cost + _GAP
            self._spent[each.id] += running
        return True

    def shown(self) -> Shown:
        document = self.document
        chosen: dict[str, list[Node]] = defaultdict(list)
        for node_id in self._details:
            if parent := document.parent(node_id):
                chosen[parent.id].append(document.node(node_id))

        def show(node: Node) -> Shown:
            detail = self._details.get(node.id, Detail.PATH)
            if detail is Detail.WHOLE:
                return whole(node)
            words = self._previews.get(node.id)
            if detail is Detail.PLACEHOLDER and not chosen[node.id]:
                return Shown(node, collapsed=True, preview=words)
            ordinals, children, last = document.order(node).ordinals, [], -1
            for child in sorted(chosen[node.id], key=lambda each: ordinals[each.id]):
                children.append(show(child)._replace(gap=ordinals[child.id] - last - 1))
                last = ordinals[child.id]
            words = (words or preview(node, document.format)) if self.has_words(node) else None
            fields = _legible(node, _OPAQUE if detail is Detail.FIELDS else _BRIEF)
            return fields._replace(
                children=tuple(children),
                omitted=len(ordinals) - len(children),
                preview=words,
                gap=0,
            )

        return show(document.root)


def whole(node: Node, inline: bool = False) -> Shown:
    """Show a node and all inside it, but for values that no model could read."""
    inline = inline or bool(own_text(node).strip())
    children = tuple(
        [whole(each, inline) for each in (node.children if inline else elements(node))]
    )
    return _legible(node, _OPAQUE)._replace(children=children, with_text=inline)


def size(root: Node, most: float, depth: int = 0) -> int:
    """Estimate how many characters a node takes in a view.

    The count stops once it passes `most`.
    """
    total, stack = 0, [(root, depth)]
    while stack and total <= most:
        node, depth = stack.pop()
        total += sum(_own_size(mark) - 12 for mark in node.marks)
        if node.text is not None:
            total += len(node.text) if node.text.strip() else 1
        elif len(node.children) > most:
            return total + len(node.children)
        else:
            total += _own_size(node) + 2 * depth
            stack += [(child, depth + 1) for child in node.children]
    return total


def _own_size(node: Node, longest: int = _OPAQUE) -> int:
    kept = [(key, value) for key, value in node.attributes.items() if _is_legible(value, longest)]
    values = sum(len(key) + len(str(value)) + 4 for key, value in kept if value is not None)
    return _TAGS + 2 * len(node.type) + len(node.name or "") + values


def _legible(node: Node, longest: int) -> Shown:
    attributes = node.attributes
    withheld = tuple(key for key, value in attributes.items() if not _is_legible(value, longest))
    if withheld:
        node = node.with_attributes({k: v for k, v in attributes.items() if k not in withheld})
    return Shown(node, withheld=withheld)


def _is_legible(value: object, longest: int) -> bool:
    """Tell whether to show a value. Prose may be long, but an embedded image is never shown."""
    text = str(value)
    return len(text) <= longest or (longest == _OPAQUE and (" " in text or not text.isascii()))


def _words(node: Node, format: Format, query: str, length: int) -> str:
    if length:
        text = text_of(node).strip() or " ".join(map(str, node.attributes.values()))
        return excerpt(text, query, length)
    near = islice(walk(node), _SAMPLED)
    values = [
        value for each in near for value in each.attributes.values() if isinstance(value, str)
    ]
    return preview(node, format) or clip(
        next((each for each in values if " " in each), "".join(values[:1]))
    )
