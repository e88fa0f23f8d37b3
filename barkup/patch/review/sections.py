"""What differs between two versions of a document, block by block and in document order."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Moved, Outcome
from barkup.document.nodes import TEXT, Node, content_of, label, own_text, text_of
from barkup.patch.inline.passage import is_inline
from barkup.patch.review.words import (
    SPACE,
    Piece,
    Token,
    compared,
    inline_tokens,
    tags,
    unwrapped,
    words,
)
from barkup.text.jsontext import write_json
from barkup.text.sequences import staying
from barkup.text.wording import clip, quote

Verb = Literal["change", "insert", "remove", "move"]
NOTHING = "No words, formatting or structure changed."


class Line(NamedTuple):
    label: str
    """A changed node's field, or the type of a node that is inserted or removed."""
    pieces: list[Piece]
    depth: int = 0


class Section(NamedTuple):
    verb: Verb
    path: str
    node_id: str
    lines: list[Line]


def sections_of(outcome: Outcome) -> list[Section]:
    comparison = _Comparison(outcome)
    comparison.visit(outcome.before.root, outcome.after.root)
    return comparison.sections


class _Version:
    """A document as blocks. Everything else is part of some block's words."""

    def __init__(self, document: Document) -> None:
        self.document, self._format = document, document.format
        self._blocks: dict[str, dict[str, Node]] = {}

    def blocks_in(self, node: Node) -> dict[str, Node]:
        if node.id not in self._blocks:
            format, among_words = self._format, bool(own_text(node).strip())
            self._blocks[node.id] = {
                child.id: child
                for child in node.children
                if child.id and not (format.has_text and is_inline(child.type, format, among_words))
            }
        return self._blocks[node.id]

    def block(self, node_id: str) -> Node | None:
        if node_id not in self.document:
            return None
        node, *ancestors = self.document.lineage(node_id)
        pairs = zip((node, *ancestors), ancestors, strict=False)
        return node if all(child.id in self.blocks_in(above) for child, above in pairs) else None

    def words(self, node: Node) -> list[Token]:
        blocks = self.blocks_in(node)
        children = content_of(node)
        if blocks and own_text(node).strip():
            # A bare tag shows where each block stands among the words.
            children = [Node("", each.type) if each.id in blocks else each for each in children]
        elif blocks:
            children = [each for each in children if each.type != TEXT and each.id not in blocks]
        line = list(inline_tokens(children))
        verdicts = map(self._format.keeps_space, self.document.lineage(node.id))
        keeps_space = next((each for each in verdicts if each is not None), False)
        return unwrapped(line) if self._format.has_layout and not keeps_space else line

    def whole(self, node: Node) -> list[Token]:
        """A node's fields and words on one line."""
        line = []
        for key, value in _fields(node).items():
            if key not in ("(type)", "(id)") and node.attributes.get(key, key) is not None:
                line += [Token(f"{key}=", True), *value, SPACE]
        return [*line, *inside] if (inside := self.words(node)) else line[:-1]

    def place(self, node: Node) -> str:
        parent = self.document.parent(node.id) or node
        ordinals, places = self.document.order(parent)
        ordinal = ordinals.get(node.id)
        where = f"after {_called(parent.children[places[ordinal - 1]])}" if ordinal else "first"
        return f"{where} in {label(parent)}"


class _Comparison:
    def __init__(self, outcome: Outcome) -> None:
        self._old, self._new = _Version(outcome.before), _Version(outcome.after)
        self._moved = {each.node_id for each in outcome.effects if isinstance(each, Moved)}
        self.sections: list[Section] = []

    def visit(self, old: Node, new: Node) -> None:
        """A block that both versions have."""
        if old is new:
            return
        before, after = (
            _fields(node) | {"": version.words(node)}
            for version, node in ((self._old, old), (self._new, new))
        )
        differing = (key for key in before | after if before.get(key) != after.get(key))
        lines = [Line(key, compared(before.get(key, ()), after.get(key, ()))) for key in differing]
        if lines:
            self._open("change", self._new, new).extend(lines)
        olds, news = self._old.blocks_in(old), self._new.blocks_in(new)
        stay = self._staying(list(olds), list(news))
        unread = iter(olds.values())
        for child in news.values():
            if child.id in stay:
                self._removed_before(child.id, unread)
                self.visit(olds[child.id], child)
            else:
                self._arrived(child, None, 0)
        self._removed_before(None, unread)

    def _staying(self, olds: list[str], news: list[str]) -> set[str]:
        """Of two that swapped places, the one that moved is the one that the patch moved."""
        stay = staying(olds, news)
        still = staying(olds, [each for each in news if each not in self._moved])
        return still if len(still) == len(stay) else stay

    def _removed_before(self, end: str | None, nodes: Iterator[Node]) -> None:
        for node in nodes:
            if node.id == end:
                return
            if self._new.block(node.id) is None:
                self._open("remove", self._old, node).extend(self._removed(node, 0))

    def _removed(self, node: Node, depth: int) -> Iterator[Line]:
        yield Line(node.type, compared(self._old.whole(node), ()), depth)
        for child in self._old.blocks_in(node).values():
            if self._new.block(child.id) is None:
                yield from self._removed(child, depth + 1)

    def _arrived(self, node: Node, lines: list[Line] | None, depth: int) -> None:
        """A block that was not here before. `lines` are those of a new block that it is in."""
        if (old := self._old.block(node.id)) is not None:
            ends = Piece("deleted", self._old.place(old), False)
            starts = Piece("inserted", self._new.place(node), False)
            what = [Piece("same", f"{_called(old)}: ", False), ends, starts]
            self._open("move", self._new, node).append(Line("", what))
            self.visit(old, node)
            return
        lines = self._open("insert", self._new, node) if lines is None else lines
        lines.append(Line(node.type, compared((), self._new.whole(node)), depth))
        for child in self._new.blocks_in(node).values():
            self._arrived(child, lines, depth + 1)

    def _open(self, verb: Verb, version: _Version, node: Node) -> list[Line]:
        self.sections.append(Section(verb, version.document.path(node.id), node.id, []))
        return self.sections[-1].lines


def _fields(node: Node) -> dict[str, list[Token]]:
    own = {"(type)": node.type, "(name)": node.name, "(id)": node.saved_id}
    fields = {key: words(value) for key, value in own.items() if value is not None}
    if node.marks:
        fields["(marks)"] = [tags(mark)[0] for mark in node.marks]
    for key, value in node.attributes.items():
        # No attribute may hide one of those, nor the node's words.
        name = key if key[:1].isalpha() else write_json(key)
        fields[name] = words(f'"{value}"' if isinstance(value, str) else write_json(value))
    return fields


def _called(node: Node) -> str:
    parts = map(text_of, node.children)
    text = text_of(node) if own_text(node).strip() else " ".join(parts)
    said = clip(" ".join(text.split()), 32) or node.saved_id
    return f"{label(node)} {quote(said)}" if said and node.name is None else label(node)
