"""The part of a document that a request is about: a section, an entry, or all of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from unicodedata import normalize

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.document.sections import level_of, siblings_from
from barkup.errors import BarkupError
from barkup.patch.inline.passage import is_inline
from barkup.text.jsontext import write_json
from barkup.text.wording import quote, squeezed, suggest

_ADDRESS_KEYS = ("href", "url", "xlink:href", "keyref", "linkend")
_WRITTEN_ADDRESS = re.compile(r"""href=["']([^"']+)|(https?://[^\s<>"']*[^\s<>"'.,;:!?)\]])""")


class Scope:
    """Some nodes of a document, and the heading that they stand under if they are a section."""

    def __init__(self, document: Document, nodes: Sequence[Node], heading: Node | None = None):
        self.document, self.nodes, self.heading = document, nodes, heading

    @classmethod
    def under(cls, document: Document, heading: Node) -> "Scope":
        """Take a heading's later siblings, up to the next that has a heading as high as it."""
        level = level_of(heading) or 0

        def belongs(node: Node) -> bool:
            # Where only nesting gives levels, every heading inside a sibling is a lower one.
            inside = walk(node) if level else [node]
            return not any(0 < (level_of(each) or 0) <= level for each in inside)

        _, after = siblings_from(document, heading, len(document))
        return cls(document, list(takewhile(belongs, after)), heading)

    @classmethod
    def named(cls, document: Document, name: str | None) -> "Scope":
        """Find the section with this title, or the node with this key or id. None is everything."""
        if name is None:
            return cls(document, [document.root])
        headings = (n for n in headings_of(document) if as_read(text_of(n)) == as_read(name))
        found = [cls.under(document, heading) for heading in headings]
        if not (found := found or _entries(document, name)):
            advice = suggest(name, map(title_of, headings_of(document)))
            raise BarkupError(f"The document has no section {quote(name)}. {advice}".strip())
        if found[1:]:
            raise BarkupError(f"The document has {len(found):,} sections called {quote(name)}.")
        return found[0]

    def after_edit(self, edited: Document, name: str) -> "Scope | None":
        """Find this part in an edited document. A heading may have been reworded."""
        if self.heading is None:
            found = _entries(edited, name)
            return found[0] if len(found) == 1 else None
        place = [each.id for each in headings_of(self.document)].index(self.heading.id)
        for heading in headings_of(edited)[place : place + 1]:
            if level_of(heading) == level_of(self.heading):
                return Scope.under(edited, heading)
        return None

    @property
    def ids(self) -> list[str]:
        return [node.id for node in (self.heading, *self.nodes) if node]

    def elements(self) -> Iterator[Node]:
        """Yield every element and mark, leaving out the heading."""
        for top in self.nodes:
            for node in walk(top):
                yield node
                yield from (mark for run in node.children for mark in run.marks)

    @cached_property
    def text(self) -> str:
        """The words, with single spaces between them. In data, they are the keys and values."""
        if text_of(self.document.root).strip():
            pieces = [self._words(node) for node in self.nodes]
        else:
            pieces = [piece for node in self.elements() for piece in _fields(node)]
        return squeezed(" ".join(pieces))

    @cached_property
    def links(self) -> dict[str, bool]:
        """The addresses that are linked or written out, each with whether a reader can see it."""
        links: dict[str, bool] = {}
        written = [self.text]
        for node in self.elements():
            written.append(str(node.attribute("markup", "")))
            is_seen = not node.id or bool(text_of(node).strip() or elements(node))
            for key in _ADDRESS_KEYS:
                if isinstance(address := node.attribute(key), str) and node.type != "definition":
                    links[address] = links.get(address, False) or is_seen
        for found in _WRITTEN_ADDRESS.finditer(" ".join(written)):
            links[found[1] or found[2]] = True
        return links

    def _words(self, node: Node) -> str:
        among_words, pieces = bool(own_text(node).strip()), []
        for child in node.children:
            if not child.id:
                pieces.append(text_of(child))
            elif child.children and is_inline(child.type, self.document.format, among_words):
                pieces.append(self._words(child))
            else:
                pieces.append(f" {self._words(child)} ")
        return "".join(pieces)


def headings_of(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if level_of(node) is not None]


def title_of(heading: Node) -> str:
    return squeezed(text_of(heading))


def as_read(text: str) -> str:
    """Drop what a reader cannot see: the kind of white space, and how accents are encoded."""
    return normalize("NFC", squeezed(text))


def _entries(document: Document, name: str) -> list[Scope]:
    nodes = (node for node in document if name in (node.name, node.saved_id))
    return [Scope(document, [node]) for node in nodes]


def _fields(node: Node) -> Iterator[str]:
    yield node.name or ""
    for key, value in node.attributes.items():
        yield key
        yield value if isinstance(value, str) else write_json(value)
