"""Grading: whether a document is the one that a task expects, and if not, how it differs.

Each document is first reduced to an `Outline`, which leaves out all that is only spelling, so that
no sensible answer is wrong for its layout or for the ids of its new nodes. `differences` then
compares the outlines.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.document.nodes import ENTITY, TEXT, Node, own_text
from barkup.document.trees import Carried
from barkup.patch.inline.passage import is_inline
from barkup.patch.stored_ids import stored_ids
from barkup.seeding.tasks import Task
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, shared_start

DEFAULTS: Mapping[str, tuple[object, ...]] = {
    **dict.fromkeys(("colspan", "rowspan", "colSpan", "rowSpan", "start"), (1, "1")),
    **dict.fromkeys(("textColor", "backgroundColor"), ("default",)),
    **dict.fromkeys(("textAlign", "textAlignment"), ("left",)),
    "style": ("normal",),
}
"""The values of each attribute that mean the same as leaving it out."""
_LOOKS = {
    **dict.fromkeys(("a", "link", "xref"), ("target", "rel", "class", "scope", "format")),
    **dict.fromkeys(("table", "tr", "th", "td"), ("class", "style", "border", "scope", "align")),
    **dict.fromkeys(("ul", "ol", "li"), ("class",)),
}
"""Attributes that a new link, table or list may have unasked, as its neighbours often do."""

_MOST_DIFFERENCES = 20
_SYNONYMS = {"b": "strong", "i": "em", "s": "del", "strike": "del"}
"""Tags that mean the same. They do not apply to editors, which have one name for each mark."""
_FORMATTING = frozenset({"strong", "em", "del", "u", "a", "xref", "link", "emphasis"})
_ROW_GROUPS = frozenset({"thead", "tbody"})
_HOLDERS = frozenset({"li", "td", "th", "dd", "stentry", "entry"})
"""Elements that say the same whether or not their words are wrapped in one paragraph."""
_LAYOUT = re.compile(r"([ \t\r\n]+)")
_SPACES = re.compile(r"( +)")


@dataclass(frozen=True)
class StyledWord:
    """A word or a part of one, or a space, with the formatting that it has."""

    text: str
    styles: "Mapping[str, OutlinePart]"


SPACE = StyledWord(" ", {})


@dataclass(frozen=True)
class OutlinePart:
    """An element of an outline, or one piece of formatting around some words."""

    node: Node
    type: str
    stored_id: str | None
    attributes: Mapping[str, object]
    inline: bool
    content: "list[OutlinePart | StyledWord]"

    @property
    def text(self) -> str:
        return "".join([each.text for each in self.content])


class Outline:
    """What a document says, apart from its layout, its ids and how its formatting is nested."""

    def __init__(self, document: Document) -> None:
        self.document, self._format = document, document.format
        self._spaces = _LAYOUT if self._format.has_layout else _SPACES
        self.parts: list[OutlinePart] = []
        """Every element and every piece of formatting, in document order."""
        self.comments = Counter[str]()
        self.root = self._element(document.root, {}, inline=False, literal=False)

    def _element(
        self, node: Node, styles: Mapping[str, OutlinePart], *, inline: bool, literal: bool
    ) -> OutlinePart:
        part, keeps = self._part(node, inline), self._format.keeps_space(node)
        literal = literal if keeps is None else keeps
        content = _tidied(self._content(node, styles, literal), trim=not inline)
        only = content[0] if len(content) == 1 and part.type in _HOLDERS else None
        if isinstance(only, OutlinePart) and only.type == "p" and not only.attributes:
            content = only.content
        part.content.extend(content)
        return part

    def _content(
        self, node: Node, styles: Mapping[str, OutlinePart], literal: bool
    ) -> Iterator[OutlinePart | StyledWord]:
        among_words = bool(styles or own_text(node).strip())
        for child in node.children:
            marks = {mark.type: self._part(mark, inline=True) for mark in child.marks}
            own = {**styles, **marks}
            if child.type in (TEXT, ENTITY):
                words = list(self._words(child.text or "", own, literal))
                for mark in marks.values():
                    mark.content.extend(words)
                yield from words
            elif child.text is not None:
                self.comments[" ".join(child.text.split())] += 1
            elif child.type in _ROW_GROUPS and not child.attributes:
                yield from self._content(child, own, literal)
            else:
                inline = is_inline(child.type, self._format, among_words)
                yield from self._child(child, own, inline, literal)

    def _child(
        self, node: Node, styles: Mapping[str, OutlinePart], inline: bool, literal: bool
    ) -> Iterable[OutlinePart | StyledWord]:
        if not (inline and node.children and self._type(node) in _FORMATTING):
            part = self._element(node, styles, inline=inline, literal=literal)
            if not part.content and styles:
                part.content.append(StyledWord("", styles))  # A linked image keeps its link.
            return [part]
        style = self._part(node, inline)
        style.content.extend(self._content(node, {**styles, style.type: style}, literal))
        return style.content

    def _words(
        self, text: str, styles: Mapping[str, OutlinePart], literal: bool
    ) -> Iterator[StyledWord]:
        pieces = [text] if literal else self._spaces.split(text)
        for place, piece in enumerate(pieces):
            if piece:
                yield SPACE if place % 2 else StyledWord(piece, styles)

    def _part(self, node: Node, inline: bool) -> OutlinePart:
        # The id of a mention or a comment's anchor says whom or what is meant, so it stays.
        owns_id = node.id and self._format.id_scope(node, self.document) is not None
        ids = stored_ids(node, self._format) if owns_id else {}
        carried = node.source.fields if isinstance(node.source, Carried) else {}
        attributes = {
            **{key: value for key, value in node.attributes.items() if key not in ids},
            **{f"field {key}": value for key, value in carried.items()},
        }
        stored = next(iter(ids.values()), node.saved_id)
        self.parts.append(OutlinePart(node, self._type(node), stored, attributes, inline, []))
        return self.parts[-1]

    def _type(self, node: Node) -> str:
        return _SYNONYMS.get(node.type, node.type) if self._format.has_layout else node.type


def _tidied(
    content: Iterable[OutlinePart | StyledWord], *, trim: bool
) -> list[OutlinePart | StyledWord]:
    """Drop spaces that are doubled, beside a block, or with `trim` at either end."""
    tidy: list[OutlinePart | StyledWord] = []
    for each in content:
        if _is_break(each) and tidy and tidy[-1] is SPACE:
            tidy.pop()
        space_is_idle = (tidy[-1] is SPACE or _is_break(tidy[-1])) if tidy else trim
        if not (each is SPACE and space_is_idle):
            tidy.append(each)
    return tidy[:-1] if trim and tidy and tidy[-1] is SPACE else tidy


def _is_break(each: OutlinePart | StyledWord) -> bool:
    return isinstance(each, OutlinePart) and (not each.inline or each.type == "br")


_outline = lru_cache(maxsize=4)(Outline)
"""Cached outlines, since a task's own documents are compared with one result after another."""


def differences(task: Task, result: Document) -> list[str]:
    """How `result` differs from the task's expected document, whatever ids its new nodes have."""
    comparison = _OutlineComparison(
        _outline(task.document), _outline(task.expected), _outline(result)
    )
    return list(islice(comparison.faults(), _MOST_DIFFERENCES))


def is_default(key: str, value: object) -> bool:
    return value in DEFAULTS.get(key, ()) and not isinstance(value, bool)


class _OutlineComparison:
    def __init__(self, original: Outline, wanted: Outline, got: Outline) -> None:
        self._original, self._wanted, self._got = original, wanted, got
        self._old = Counter((part.type, part.text) for part in original.parts)
        self._added = Counter((part.type, part.text) for part in wanted.parts) - self._old
        self._old_ids = {part.stored_id: part for part in original.parts if part.stored_id}
        # A reference to a new node follows whichever id that node was given.
        self._renamed = {
            theirs.stored_id: ours.stored_id
            for ours, theirs in zip(wanted.parts, got.parts, strict=False)
            if not self._old_ids.keys() & {ours.stored_id, theirs.stored_id}
        }

    def faults(self) -> Iterator[str]:
        found = list(self._of(self._wanted.root, self._got.root))
        yield from found or self._id_faults()
        wanted, got = self._wanted, self._got
        yield from (
            f"The comment {quote(each)} is gone." for each in wanted.comments - got.comments
        )
        yield from (f"The comment {quote(each)} is new." for each in got.comments - wanted.comments)
        ours, theirs = (_envelope(each.document) for each in (wanted, got))
        yield from (f"The {key} differs." for key in ours if ours[key] != theirs.get(key))

    def _of(self, wanted: OutlinePart, got: OutlinePart) -> Iterator[str]:
        if wanted.node is got.node and not wanted.inline:
            return
        left, right = _parts(wanted), _parts(got)
        faults = list(self._own_faults(wanted, got))
        if len(left) == len(right):
            faults += self._content_faults(wanted, got)
        else:
            held, needed = (listing([p.type for p in side], "and") for side in (right, left))
            faults.append(f"holds {held or 'no element'}, expected {needed or 'none'}")
        yield from (f"{self._got.document.path(got.node.id)}: {fault}." for fault in faults)
        if len(left) == len(right):
            for pair in zip(left, right, strict=True):
                yield from self._of(*pair)

    def _own_faults(self, wanted: OutlinePart, got: OutlinePart) -> Iterator[str]:
        yield from _unlike("the type", wanted.type, got.type)
        yield from _unlike("the name", wanted.node.name, got.node.name)
        is_new = (wanted.type, wanted.text) not in self._old
        if wanted.stored_id is None and (wanted.type, wanted.text) not in self._added:
            # A new or reworded node may have any id, but an untouched one must not gain one.
            yield from _unlike("the id", ABSENT, got.stored_id or ABSENT)
        rules = self._original.document.grammar.attributes_of(got.type)
        for key in {**wanted.attributes, **got.attributes}:
            ours, theirs = self._value(wanted, key), self._value(got, key)
            if key in rules and rules[key].ref is not None and isinstance(theirs, str):
                theirs = self._renamed.get(theirs, theirs)
            if not (is_new and ours is ABSENT and key in _LOOKS.get(wanted.type, ())):
                yield from _unlike(quote(key), ours, theirs)

    def _value(self, part: OutlinePart, key: str) -> object:
        value = part.attributes.get(key, ABSENT)
        # Editors write out their defaults. In data, a null or a 1 is what the file says.
        of_editor = self._original.document.format.has_marks
        says_nothing = (value is None and of_editor) or (
            is_default(key, value) and (of_editor or part.type in _LOOKS)
        )
        return ABSENT if says_nothing else value

    def _content_faults(self, wanted: OutlinePart, got: OutlinePart) -> Iterator[str]:
        left, right = _letters(wanted), _letters(got)
        ours, theirs = ("".join([letter for letter, _ in side]) for side in (left, right))
        if ours != theirs:
            yield _unlike_text(ours, theirs)
            return
        if len(left) != len(right):
            yield "the formatting differs"
            return
        seen = set()
        for (_, one), (_, other) in zip(left, right, strict=True):
            if (pair := (id(one), id(other))) not in seen:
                seen.add(pair)
                if fault := next(self._style_faults(one, other), None):
                    yield fault
                    return

    def _style_faults(self, wanted: StyledWord | None, got: StyledWord | None) -> Iterator[str]:
        if wanted is None or got is None:
            return
        for name in {**wanted.styles, **got.styles}:
            if name not in got.styles or name not in wanted.styles:
                verb = "should not be" if name in got.styles else "should be"
                yield f"{quote(got.text)} {verb} in {quote(name)}"
            else:
                for fault in self._own_faults(wanted.styles[name], got.styles[name]):
                    yield f"in the {quote(name)} of {quote(got.text)}, {fault}"

    def _id_faults(self) -> Iterator[str]:
        """Check that each unchanged node has kept its stored id, since others may link to it."""
        theirs = {part.stored_id: part for part in self._got.parts}
        for part in self._wanted.parts:
            old = self._old_ids.get(part.stored_id or "")
            if old is None or (old.type, _own_text(old)) != (part.type, _own_text(part)):
                continue
            if part.stored_id not in theirs:
                yield f"The id {quote(part.stored_id)} is gone."
            elif part.stored_id not in self._wanted.document.ambiguous and any(
                self._of(part, theirs[part.stored_id])
            ):
                yield f"The id {quote(part.stored_id)} is on another node."
        for shared in self._got.document.ambiguous.keys() - self._wanted.document.ambiguous.keys():
            yield f"Several nodes have the id {quote(shared)}."


def _unlike(what: str, wanted: object, got: object) -> Iterator[str]:
    if not same_value(wanted, got):
        left, right = ("absent" if each is ABSENT else quote(each) for each in (wanted, got))
        yield f"{what} is {right}, expected {left}"


def _unlike_text(wanted: str, got: str) -> str:
    start = max(0, shared_start(wanted, got) - 20)
    return f"the text reads {quote(got[start:])}, expected {quote(wanted[start:])}"


def _parts(part: OutlinePart) -> list[OutlinePart]:
    return [each for each in part.content if isinstance(each, OutlinePart)]


def _letters(part: OutlinePart) -> list[tuple[str, StyledWord | None]]:
    """List a part's letters, each with the word that it is in. An element is one letter."""
    letters: list[tuple[str, StyledWord | None]] = []
    for each in part.content:
        if isinstance(each, OutlinePart):
            letters.append(("\N{OBJECT REPLACEMENT CHARACTER}", None))
        else:
            letters += [(letter, each) for letter in each.text or [""]]
    return letters if any(words for _, words in letters) else []


def _own_text(part: OutlinePart) -> str:
    return "".join([each.text for each in part.content if isinstance(each, StyledWord)])


def _envelope(document: Document) -> dict[str, str]:
    """What surrounds the root, such as a doctype, without white space or a byte order mark."""
    parts = document.format.envelope(document).items()
    return {
        key: "".join(text.replace("\ufeff", "").split()).casefold()
        for key, text in parts
        if isinstance(text, str)
    }
