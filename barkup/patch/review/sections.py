"""Finds what differs between two versions of a document, block by block and word by word."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from barkup.document.content_model import is_space_kept
from barkup.document.document import Document
from barkup.document.effects import Moved, Outcome
from barkup.document.nodes import ENTITY, HIDDEN, TEXT, Node, content_of, label, own_text, text_of
from barkup.notation.tags import shown_value, written
from barkup.patch.inline.passage import is_inline
from barkup.text.jsontext import write_json
from barkup.text.sequences import gaps, matching, staying
from barkup.text.wording import clip, quote, shared_start, squeezed
from barkup.text.words import tokens

Status = Literal["same", "deleted", "inserted"]


class Unit(NamedTuple):
    """The smallest thing that is compared: a word, a space, a punctuation mark or a tag."""

    text: str
    is_markup: bool = False


class MarkedText(NamedTuple):
    """Neighbouring units that were all kept, all deleted or all inserted."""

    status: Status
    text: str
    is_markup: bool


class TagPair(NamedTuple):
    start: Unit
    end: Unit


SPACE = Unit(" ")


def words(text: str) -> list[Unit]:
    return [Unit(each) for each in tokens(text)]


def inline_units(children: Iterable[Node]) -> Iterator[Unit]:
    """Yield the units of some children. Formatting becomes tags, so a change to it shows too."""
    marks: list[TagPair] = []
    for child in (each for each in children if each.type != HIDDEN):
        wanted = [tags(mark) for mark in child.marks]
        shared = shared_start(*([mark.start.text for mark in side] for side in (marks, wanted)))
        yield from (mark.end for mark in reversed(marks[shared:]))
        yield from (mark.start for mark in wanted[shared:])
        marks = wanted
        inside = words(child.text) if child.text else list(inline_units(content_of(child)))
        if child.type in (TEXT, ENTITY):
            yield from inside
        else:
            start, end = tags(child)
            yield from (start, *inside, end) if inside else (start,)
    yield from (mark.end for mark in reversed(marks))


def tags(node: Node) -> TagPair:
    values = {key: shown_value(v) for key, v in node.attributes.items() if v is not None}
    return TagPair(Unit(f"<{node.type}{written(values)}>", True), Unit(f"</{node.type}>", True))


def unwrapped(line: Sequence[Unit]) -> list[Unit]:
    """Drop the line wraps and indentation of a file in which those are only layout."""
    spaced = [SPACE if each.text.isspace() and "\n" in each.text else each for each in line]
    solid = [place for place, each in enumerate(spaced) if each != SPACE]
    return spaced[solid[0] : solid[-1] + 1] if solid else []


def compared(old: Sequence[Unit], new: Sequence[Unit]) -> list[MarkedText]:
    """Compare two lines, and give what was kept, deleted and inserted, in reading order."""
    marked: list[MarkedText] = []
    done = 0
    for start, end, new_start, new_end in _phrases(old, new):
        marked += [MarkedText("same", *each) for each in old[done:start]]
        marked += [MarkedText("deleted", *each) for each in old[start:end]]
        marked += [MarkedText("inserted", *each) for each in new[new_start:new_end]]
        done = end
    marked += [MarkedText("same", *each) for each in old[done:]]
    return [
        MarkedText(status, "".join([each.text for each in alike]), is_markup)
        for (status, is_markup), alike in groupby(marked, lambda n: (n.status, n.is_markup))
    ]


def _phrases(old: Sequence[Unit], new: Sequence[Unit]) -> list[tuple[int, int, int, int]]:
    """Find the changed stretches. Two with only a space between them read better as one."""
    phrases: list[tuple[int, int, int, int]] = []
    previous_end = None
    for start, end, new_start, new_end in gaps(matching(old, new), len(old), len(new)):
        if start - 1 == previous_end and old[start - 1] == SPACE:
            start, _, new_start, _ = phrases.pop()
        phrases.append((start, end, new_start, new_end))
        previous_end = end
    return phrases


Verb = Literal["change", "insert", "remove", "move"]
NOTHING = "No words, formatting or structure changed."


class Line(NamedTuple):
    """One line that shows a change, indented by `depth` levels."""

    label: str
    """A changed node's field, or the type of a node that is inserted or removed."""
    parts: list[MarkedText]
    depth: int = 0


class BlockChange(NamedTuple):
    """What happened to one block, as the lines that show it."""

    verb: Verb
    path: str
    node_id: str
    lines: list[Line]


def sections_of(outcome: Outcome) -> list[BlockChange]:
    """List what an outcome does to each block, in reading order."""
    comparison = _BlockComparison(outcome)
    comparison.visit(outcome.before.root, outcome.after.root)
    return comparison.sections


class _Blocks:
    """One version of a document, seen as blocks. Any other node is part of a block's words."""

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

    def words(self, node: Node) -> list[Unit]:
        blocks = self.blocks_in(node)
        children = content_of(node)
        if blocks and own_text(node).strip():
            # A bare tag shows where each block stands among the words.
            children = [Node("", each.type) if each.id in blocks else each for each in children]
        elif blocks:
            children = [each for each in children if each.type != TEXT and each.id not in blocks]
        line = list(inline_units(children))
        keeps_space = is_space_kept(self._format, self.document.lineage(node.id))
        return unwrapped(line) if self._format.has_layout and not keeps_space else line

    def whole(self, node: Node) -> list[Unit]:
        """Put a node's fields and words on one line."""
        line = []
        for key, value in _fields(node).items():
            if key not in ("(type)", "(id)") and node.attributes.get(key, key) is not None:
                line += [Unit(f"{key}=", True), *value, SPACE]
        return [*line, *inside] if (inside := self.words(node)) else line[:-1]

    def place(self, node: Node) -> str:
        parent = self.document.parent(node.id) or node
        ordinals, places = self.document.order(parent)
        ordinal = ordinals.get(node.id)
        where = f"after {_called(parent.children[places[ordinal - 1]])}" if ordinal else "first"
        return f"{where} in {label(parent)}"


class _BlockComparison:
    def __init__(self, outcome: Outcome) -> None:
        self._old, self._new = _Blocks(outcome.before), _Blocks(outcome.after)
        self._moved = {each.node_id for each in outcome.effects if isinstance(each, Moved)}
        self.sections: list[BlockChange] = []

    def visit(self, old: Node, new: Node) -> None:
        """Compare a block that both versions have, and then the blocks inside it."""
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
        """Find the blocks that kept their place. If two swapped, the patch says which moved."""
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
        """Report a block that is new or has moved here. `lines` are those of a new parent."""
        if (old := self._old.block(node.id)) is not None:
            ends = MarkedText("deleted", self._old.place(old), False)
            starts = MarkedText("inserted", self._new.place(node), False)
            what = [MarkedText("same", f"{_called(old)}: ", False), ends, starts]
            self._open("move", self._new, node).append(Line("", what))
            self.visit(old, node)
            return
        lines = self._open("insert", self._new, node) if lines is None else lines
        lines.append(Line(node.type, compared((), self._new.whole(node)), depth))
        for child in self._new.blocks_in(node).values():
            self._arrived(child, lines, depth + 1)

    def _open(self, verb: Verb, version: _Blocks, node: Node) -> list[Line]:
        self.sections.append(BlockChange(verb, version.document.path(node.id), node.id, []))
        return self.sections[-1].lines


def _fields(node: Node) -> dict[str, list[Unit]]:
    own = {"(type)": node.type, "(name)": node.name, "(id)": node.saved_id}
    fields = {key: words(value) for key, value in own.items() if value is not None}
    if node.marks:
        fields["(marks)"] = [tags(mark).start for mark in node.marks]
    for key, value in node.attributes.items():
        # Quoting keeps an attribute's key from clashing with "(type)", or with "" for the words.
        name = key if key[:1].isalpha() else write_json(key)
        fields[name] = words(f'"{value}"' if isinstance(value, str) else write_json(value))
    return fields


def _called(node: Node) -> str:
    """Name a node for a person, by its type and its first few words."""
    parts = map(text_of, node.children)
    text = text_of(node) if own_text(node).strip() else " ".join(parts)
    said = clip(squeezed(text), 32) or node.saved_id
    return f"{label(node)} {quote(said)}" if said and node.name is None else label(node)
