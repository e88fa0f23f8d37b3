"""An outline: what a document says, without all that is only spelling.

No sensible answer should be wrong for its layout, for how its formatting is nested or for the ids
of its new nodes, so grading compares outlines and not files.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from barkup.document.document import Document
from barkup.document.nodes import ENTITY, TEXT, Node, own_text
from barkup.document.trees import Carried
from barkup.patch.inline.passage import is_inline
from barkup.patch.stored_ids import stored_ids
from barkup.text.wording import squeezed

DEFAULTS: Mapping[str, tuple[object, ...]] = {
    **dict.fromkeys(("colspan", "rowspan", "colSpan", "rowSpan", "start"), (1, "1")),
    **dict.fromkeys(("textColor", "backgroundColor"), ("default",)),
    **dict.fromkeys(("textAlign", "textAlignment"), ("left",)),
    "style": ("normal",),
}
"""The values of each attribute that mean the same as leaving it out."""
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

    def __init__(self, document: Document, left_out: Collection[str] = ()) -> None:
        self._left_out = left_out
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
            if child.id in self._left_out:
                continue
            marks = {mark.type: self._part(mark, inline=True) for mark in child.marks}
            own = {**styles, **marks}
            if child.type in (TEXT, ENTITY):
                words = list(self._words(child.text or "", own, literal))
                for mark in marks.values():
                    mark.content.extend(words)
                yield from words
            elif child.text is not None:
                self.comments[squeezed(child.text)] += 1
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


def is_default(key: str, value: object) -> bool:
    return value in DEFAULTS.get(key, ()) and not isinstance(value, bool)
