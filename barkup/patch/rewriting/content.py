"""Brings old nodes and a patch's new markup into one shape, so that they can be compared.

In that shape, a mark is an element around its words, like any other.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, groupby, islice

from barkup.document.format import Format
from barkup.document.html_names import HtmlName, HtmlNames, shown_as_html
from barkup.document.nodes import ENTITY, Node, elements, fields_key, own_text, text_of, walk
from barkup.notation.reader import MarkupReader, Tag
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import is_inline
from barkup.patch.payload import checked_type, meant_type
from barkup.patch.rewriting.translation import Translator
from barkup.text.values import check_text
from barkup.text.wording import clip, quote

AS_SHOWN = "as-shown"
"""The tag that `replace` puts around markup which says all that its view would show.

Such markup is taken exactly: an attribute that it leaves out goes, and each space counts.
"""
UNCHANGED = "as-it-was"
"""In markup that is `AS_SHOWN`, the tag that stands for the whole of the node with its id."""


@dataclass(eq=False)
class Element:
    """An element or mark on either side of a rewrite. Some fields serve only one side."""

    type: str
    id: str | None = None
    stated: dict[str, str] = field(default_factory=dict)
    """For a new element, the attributes that the markup gives, by their names in the tag."""
    node: Node | None = None
    """For an old element, the node or mark that it stands for."""
    html_name: HtmlName | None = None
    """For a new element, the HTML name under which it was written."""
    is_mark: bool = False
    inline: bool = False
    whole: bool = False
    """Whether a new element was written empty, and so keeps all the content of the old one."""
    partial: bool = False
    """Whether a new element was copied from a view that left some of its children out."""
    partner: "Element | None" = None
    """This element's counterpart on the other side. Several new marks may share an old one."""
    model: "Element | None" = None
    """For a new element, an old one to copy: one it was split from, or with the same target."""
    parent: "Element | None" = None
    children: "list[Element | Node]" = field(default_factory=list)

    def adopt(self, children: "Iterable[Element | Node]") -> "Element":
        self.children = list(children)
        for child in self.elements:
            child.parent = self
        return self

    @property
    def is_old(self) -> bool:
        return self.node is not None

    @property
    def elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    @property
    def has_words(self) -> bool:
        """Whether the element has words of its own, directly or under marks."""
        return any(
            child.is_mark and child.has_words
            if isinstance(child, Element)
            else bool(text_of(child).strip())
            for child in self.children
        )

    @cached_property
    def letters(self) -> str:
        """The element's text without white space, which views lay out in their own way."""
        if self.whole and self.partner:
            return self.partner.letters
        return "".join(
            [
                n.letters if isinstance(n, Element) else "".join(text_of(n).split())
                for n in self.children
            ]
        )

    def descendants(self) -> "Iterator[Element]":
        stack = self.elements[::-1]
        while stack:
            yield (element := stack.pop())
            stack += element.elements[::-1]

    def lineage(self) -> "Iterator[Element]":
        element: Element | None = self
        while element is not None:
            yield element
            element = element.parent


def unfolded(nodes: Sequence[Node], format: Format, hidden: Collection[str] = ()) -> Element:
    """Turn old siblings into elements, under one that stands for their parent.

    A mark of a `hidden` type stays on its runs.
    """
    parent = Node("", "", children=tuple(nodes))
    if len(nodes) == 1:
        # A node that is named alone keeps the marks that its parent has put on it.
        alone = _element(nodes[0], format, hidden, among_words=False, bare=False)
        return Element("", node=parent).adopt([alone])
    return Element("", node=parent).adopt(_content(parent, format, hidden))


def _element(
    node: Node, format: Format, hidden: Collection[str], among_words: bool, bare: bool = True
) -> Element:
    inline = is_inline(node.type, format, among_words) and (bare or not node.marks)
    return Element(node.type, node.id, node=node, inline=inline).adopt(
        _content(node, format, hidden)
    )


def _content(holder: Node, format: Format, hidden: Collection[str]) -> Iterator[Element | Node]:
    among_words = bool(own_text(holder).strip())
    items = [_element(n, format, hidden, among_words) if n.id else n for n in holder.children]
    return _under_marks(items, 0, hidden)


def _under_marks(
    items: list[Element | Node], level: int, hidden: Collection[str]
) -> Iterator[Element | Node]:
    """Wrap neighbours that share their mark at this `level` in an element for that mark."""

    def mark_of(item: Element | Node) -> Node | None:
        node = (item.node if item.inline else None) if isinstance(item, Element) else item
        marks = [mark for mark in node.marks if mark.type not in hidden] if node else []
        return marks[level] if level < len(marks) else None

    def mark_key(item: Element | Node) -> object:
        return fields_key(mark) if (mark := mark_of(item)) else None

    for _, neighbours in groupby(items, mark_key):
        group = list(neighbours)
        if (mark := mark_of(group[0])) is None:
            yield from group
        else:
            element = Element(mark.type, node=mark, is_mark=True, inline=True)
            yield element.adopt(_under_marks(group, level + 1, hidden))


def _with_marks_joined(children: Iterable[Element | Node]) -> list[Element | Node]:
    """Make one element of neighbours that are the same mark, as `_under_marks` does for old ones.

    A view gives each run its own tags, even where two runs share a word.
    """
    joined: list[Element | Node] = []
    followers: dict[int, list[Element | Node]] = {}
    for child in children:
        last = joined[-1] if joined else None
        if isinstance(last, Element) and isinstance(child, Element) and _is_one_mark(last, child):
            followers.setdefault(len(joined) - 1, []).extend(child.children)
        else:
            joined.append(child)
    # A mark takes in its neighbours' content at once, so that a long row of them is read only once.
    for place, mark in enumerate(joined):
        if place in followers and isinstance(mark, Element):
            mark.adopt(_with_marks_joined([*mark.children, *followers[place]]))
    return joined


def _is_one_mark(left: Element, right: Element) -> bool:
    is_alike = (left.type, left.stated) == (right.type, right.stated)
    return left.is_mark and is_alike and left.html_name == right.html_name


_PLACEHOLDER = ("data-collapsed", "data-child-count", "data-preview")
_OMITTED = "data-omitted-children"
_PREDEFINED = ("&amp;", "&lt;", "&gt;", "&quot;", "&apos;")
MOST_EXAMPLES = 3000
"""How many of a document's nodes are looked through to learn how it uses a type."""


def is_as_shown(markup: str) -> bool:
    return markup.startswith(f"<{AS_SHOWN}>") and markup.endswith(f"</{AS_SHOWN}>")


def read_markup(
    markup: str, olds: Sequence[Node], siblings: Sequence[Node], names: HtmlNames, draft: Draft
) -> Element:
    """Turn a patch's markup into elements, under one that stands for their parent."""
    return _Converter(check_text(markup), olds, draft).root(names, olds or siblings)


class _Converter:
    """Reads a patch's markup, and turns its tags into elements."""

    def __init__(self, markup: str, olds: Sequence[Node], draft: Draft) -> None:
        self._olds, self._draft, self._format = olds, draft, draft.format
        self._is_exact = is_as_shown(markup)
        if self._is_exact:
            markup = markup.removeprefix(f"<{AS_SHOWN}>").removesuffix(f"</{AS_SHOWN}>")
        # A model was shown source code without escapes, and writes it so.
        is_raw = draft.from_model and not self._is_exact
        raw = shown_as_html(draft.format).raw_types if is_raw else ()
        self._reader = MarkupReader(markup, self._is_entity, raw)
        self._marks: dict[str, bool] = {}
        self._meant = cache(lambda name: meant_type(name, olds, draft.format))

    def root(self, names: HtmlNames, beside: Sequence[Node]) -> Element:
        children = self._reader.read()
        if names or shown_as_html(self._format).raw_types:
            translator = Translator(names, self._draft, names_only=self._is_exact)
            children = translator.translated(children, beside)
        root = Element("").adopt(_with_marks_joined(self._content(children, 0)))
        for element in root.elements:
            if not element.inline and self._olds and element.type != self._olds[0].type:
                element.inline = element.type in self._inline_types
        # Line breaks around the whole are the reply's layout, or the view's.
        if not root.has_words:
            for edge in (0, -1):
                child = root.children[edge] if root.children else None
                if isinstance(child, Node) and "\n" in (child.text or ""):
                    del root.children[edge]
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
        if self._is_exact and tag.name == UNCHANGED:
            node = draft.node(stated.get("id", ""))
            inline = is_inline(node.type, self._format, among_words)
            return Element(node.type, node.id, inline=inline, whole=True)
        type_name = checked_type(tag.name if self._format.has_text else self._type(tag, stated))
        type_name = self._meant(type_name)
        if type_name not in self._marks:
            self._marks[type_name] = self._format.is_mark(type_name, draft.original)
        is_mark = self._marks[type_name]
        inline = is_mark or is_inline(type_name, self._format, among_words)
        element = Element(type_name, None, stated, is_mark=is_mark, inline=inline)
        element.html_name = tag.html_name
        element.adopt(_with_marks_joined(self._content(tag.children, tag.start)))
        if is_mark:
            return element
        element.id = stated.pop("id", None) or None
        element.partial = stated.pop(_OMITTED, None) is not None
        element.whole = element.id is not None and not (element.children or self._is_exact)
        if "data-child-count" in stated and "data-collapsed" in stated and not element.children:
            if element.id is None:
                hint = "Keep its id, or write it out in full."
                raise self._reader.failure("a collapsed element has no id", tag.start, hint)
            element.stated = {key: each for key, each in stated.items() if key not in _PLACEHOLDER}
        return element

    def _type(self, tag: Tag, stated: dict[str, str]) -> str:
        """Find the type of a tag in barkup's own markup, where a tag's name is only for show."""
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
        if reference in _PREDEFINED or reference[1] == "#":
            return False
        return reference in self._entities or reference in self._draft.original_entities

    @cached_property
    def _entities(self) -> set[str | None]:
        nodes = chain(*map(walk, self._olds))
        return {run.text for node in nodes for run in node.children if run.type == ENTITY}

    @cached_property
    def _inline_types(self) -> set[str]:
        """The types that this document has among words, and never anywhere else."""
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
