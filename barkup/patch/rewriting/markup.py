"""The markup of a patch as elements of one document."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice

from barkup.document.nodes import ENTITY, Node, elements, own_text, walk
from barkup.notation.reader import MarkupReader, Tag
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import is_inline
from barkup.patch.payload import checked_type, meant_type
from barkup.patch.rewriting.content import Element
from barkup.text.values import check_text
from barkup.text.wording import clip, quote

_PLACEHOLDER = ("data-collapsed", "data-child-count", "data-preview")
_OMITTED = "data-omitted-children"
_PREDEFINED = ("&amp;", "&lt;", "&gt;", "&quot;", "&apos;")
MOST_EXAMPLES = 3000
"""How many of a document's nodes are looked through to learn how it uses a type."""


def written(markup: str, olds: Sequence[Node], draft: Draft) -> Element:
    """What the markup says, under an element that stands for its parent."""
    return _Converter(check_text(markup), olds, draft).root()


class _Converter:
    def __init__(self, markup: str, olds: Sequence[Node], draft: Draft) -> None:
        self._olds, self._draft, self._format = olds, draft, draft.format
        self._reader = MarkupReader(markup, self._is_entity)
        self._marks: dict[str, bool] = {}
        self._meant = cache(lambda name: meant_type(name, olds, draft.format))

    def root(self) -> Element:
        children = self._reader.read()
        root = Element("").adopt(self._content(children, 0))
        for element in root.elements:
            if not element.inline and self._olds and element.type != self._olds[0].type:
                element.inline = element.type in self._inline_types
        # Line breaks around the whole are the reply's layout, or the view's.
        if not root.has_words:
            runs = [
                isinstance(child, Node) and "\n" in (child.text or "") for child in root.children
            ]
            last = len(runs) - 1
            root.adopt(
                n for at, n in enumerate(root.children) if not (runs[at] and at in (0, last))
            )
        return root

    def _content(self, children: Sequence[Tag | Node], start: int) -> Iterator[Element | Node]:
        words = "".join([child.text or "" for child in children if isinstance(child, Node)]).strip()
        if words and not self._format.has_text:
            hint = 'This document has no text. Words go in attributes, as data-title="...".'
            raise self._reader.failure(f"{quote(words)} is text", start, hint)
        for child in children:
            if isinstance(child, Tag):
                yield self._element(child, bool(words))
            elif child.text and self._format.has_text:
                yield child

    def _element(self, tag: Tag, among_words: bool) -> Element:
        stated, draft = dict(tag.attributes), self._draft
        type_name = checked_type(tag.name if self._format.has_text else self._type(tag, stated))
        type_name = self._meant(type_name)
        if type_name not in self._marks:
            self._marks[type_name] = self._format.is_mark(type_name, draft.original)
        is_mark = self._marks[type_name]
        inline = is_mark or is_inline(type_name, self._format, among_words)
        element = Element(type_name, None, stated, is_mark=is_mark, inline=inline)
        element.adopt(self._content(tag.children, tag.start))
        if is_mark:
            return element
        element.id = stated.pop("id", None) or None
        element.partial = stated.pop(_OMITTED, None) is not None
        element.whole = element.id is not None and not element.children
        if "data-child-count" in stated and "data-collapsed" in stated and not element.children:
            if element.id is None:
                hint = "Keep its id, or write it out in full."
                raise self._reader.failure("a collapsed element has no id", tag.start, hint)
            element.stated = {key: each for key, each in stated.items() if key not in _PLACEHOLDER}
        return element

    def _type(self, tag: Tag, stated: dict[str, str]) -> str:
        """In barkup's markup, the tag's name is only for show."""
        draft, name = self._draft, stated.pop("data-type", None)
        if key := next((n for n in stated if n != "id" and not n.startswith("data-")), None):
            hint = f"Write it as data-{clip(key)}, as the document does."
            raise self._reader.failure(
                f'{quote(key)} is neither "id" nor "data-*"', tag.start, hint
            )
        if name is None and stated.get("id", "") in draft:
            return draft.node(stated["id"]).type
        if name is None and tag.name not in draft.original.grammar.types:
            hint = 'Give its type, as in <div data-type="...">.'
            raise self._reader.failure(f'<{clip(tag.name)}> has no "data-type"', tag.start, hint)
        return tag.name if name is None else name

    def _is_entity(self, reference: str) -> bool:
        return reference not in _PREDEFINED and reference[1] != "#" and reference in self._entities

    @cached_property
    def _entities(self) -> set[str | None]:
        nodes = chain(*map(walk, self._olds), self._draft.original)
        return {run.text for node in nodes for run in node.children if run.type == ENTITY}

    @cached_property
    def _inline_types(self) -> set[str]:
        """Those that this document has among words, and never anywhere else."""
        if not self._format.has_text or self._format.has_marks:
            return set()
        nodes = chain(*map(walk, self._olds), islice(self._draft.original, MOST_EXAMPLES))
        types: dict[str, bool] = {}
        for node in nodes:
            among_words = bool(own_text(node).strip())
            for child in elements(node):
                inline = is_inline(child.type, self._format, among_words)
                types[child.type] = types.get(child.type, True) and inline
        return {name for name, inline in types.items() if inline}
