"""What a document says, apart from its layout, its ids and how its formatting is nested."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from barkup.document.document import Document
from barkup.document.nodes import ENTITY, TEXT, Node, own_text
from barkup.document.trees import Carried
from barkup.patch.inline.passage import is_inline
from barkup.patch.stored_ids import stored_ids

_SYNONYMS = {"b": "strong", "i": "em", "s": "del", "strike": "del"}
"""Among tags. An editor knows each of its marks by one name only."""
_FORMATTING = frozenset({"strong", "em", "del", "u", "a", "xref", "link", "emphasis"})
_ROW_GROUPS = frozenset({"thead", "tbody"})
_HOLDERS = frozenset({"li", "td", "th", "dd", "stentry", "entry"})
"""These say the same with their words in one paragraph as without it."""
_LAYOUT = re.compile(r"([ \t\r\n]+)")
_SPACES = re.compile(r"( +)")


@dataclass(frozen=True)
class Words:
    text: str
    """A word or a part of one, or else `SPACE`."""
    styles: "Mapping[str, Part]"


SPACE = Words(" ", {})


@dataclass(frozen=True)
class Part:
    """An element, or the formatting of some words."""

    node: Node
    type: str
    stored_id: str | None
    attributes: Mapping[str, object]
    inline: bool
    content: "list[Part | Words]"

    @property
    def text(self) -> str:
        return "".join([each.text for each in self.content])


class Outline:
    def __init__(self, document: Document) -> None:
        self.document, self._format = document, document.format
        self._spaces = _LAYOUT if self._format.has_layout else _SPACES
        self.parts: list[Part] = []
        """Every element, and all formatting."""
        self.comments = Counter[str]()
        self.root = self._element(document.root, {}, inline=False, literal=False)

    def _element(
        self, node: Node, styles: Mapping[str, Part], *, inline: bool, literal: bool
    ) -> Part:
        part, keeps = self._part(node, inline), self._format.keeps_space(node)
        literal = literal if keeps is None else keeps
        content = _tidied(self._content(node, styles, literal), trim=not inline)
        only = content[0] if len(content) == 1 and part.type in _HOLDERS else None
        if isinstance(only, Part) and only.type == "p" and not only.attributes:
            content = only.content
        part.content.extend(content)
        return part

    def _content(
        self, node: Node, styles: Mapping[str, Part], literal: bool
    ) -> Iterator[Part | Words]:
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
        self, node: Node, styles: Mapping[str, Part], inline: bool, literal: bool
    ) -> Iterable[Part | Words]:
        if not (inline and node.children and self._type(node) in _FORMATTING):
            part = self._element(node, styles, inline=inline, literal=literal)
            if not part.content and styles:
                part.content.append(Words("", styles))  # A linked image keeps its link.
            return [part]
        style = self._part(node, inline)
        style.content.extend(self._content(node, {**styles, style.type: style}, literal))
        return style.content

    def _words(self, text: str, styles: Mapping[str, Part], literal: bool) -> Iterator[Words]:
        pieces = [text] if literal else self._spaces.split(text)
        for place, piece in enumerate(pieces):
            if piece:
                yield SPACE if place % 2 else Words(piece, styles)

    def _part(self, node: Node, inline: bool) -> Part:
        # The id of a mention or a comment's anchor says whom or what is meant, so it stays.
        owns_id = node.id and self._format.id_scope(node, self.document) is not None
        ids = stored_ids(node, self._format) if owns_id else {}
        carried = node.source.fields if isinstance(node.source, Carried) else {}
        attributes = {
            **{key: value for key, value in node.attributes.items() if key not in ids},
            **{f"field {key}": value for key, value in carried.items()},
        }
        stored = next(iter(ids.values()), node.saved_id)
        self.parts.append(Part(node, self._type(node), stored, attributes, inline, []))
        return self.parts[-1]

    def _type(self, node: Node) -> str:
        return _SYNONYMS.get(node.type, node.type) if self._format.has_layout else node.type


def _tidied(content: Iterable[Part | Words], *, trim: bool) -> list[Part | Words]:
    """With no space twice, beside a block or at a block's edge."""
    tidy: list[Part | Words] = []
    for each in content:
        if _is_break(each) and tidy and tidy[-1] is SPACE:
            tidy.pop()
        if each is not SPACE or (
            not (tidy[-1] is SPACE or _is_break(tidy[-1])) if tidy else not trim
        ):
            tidy.append(each)
    return tidy[:-1] if trim and tidy and tidy[-1] is SPACE else tidy


def _is_break(each: Part | Words) -> bool:
    return isinstance(each, Part) and (not each.inline or each.type == "br")
