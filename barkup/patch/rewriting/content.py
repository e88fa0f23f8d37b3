"""One shape for old content and new, in which a mark is an element around its words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from barkup.document.format import Format
from barkup.document.nodes import Node, own_text, text_of
from barkup.patch.inline.passage import is_inline


@dataclass(eq=False)
class Element:
    type: str
    id: str | None = None
    stated: dict[str, str] = field(default_factory=dict)
    """New: the attributes that were written, by their names in the tag."""
    node: Node | None = None
    """Old: the element or mark itself."""
    is_mark: bool = False
    inline: bool = False
    whole: bool = False
    """New: written empty, so that it stands for the old one with all its content."""
    partial: bool = False
    """New: copied from a view that left some of its children out."""
    partner: "Element | None" = None
    """The same element on the other side. Several new marks may have one old partner."""
    model: "Element | None" = None
    """New: the old element that it was split from, or refers to what it refers to."""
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
        """Directly, or under marks."""
        return any(
            child.is_mark and child.has_words
            if isinstance(child, Element)
            else bool(text_of(child).strip())
            for child in self.children
        )

    @cached_property
    def letters(self) -> str:
        """All its text without the white space, which views lay out in their own way."""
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


def unfolded(nodes: Sequence[Node], format: Format) -> Element:
    """Some siblings, under an element that stands for their parent."""
    parent = Node("", "", children=tuple(nodes))
    if len(nodes) == 1:
        # A node that is named alone keeps the marks that its parent has put on it.
        alone = _element(nodes[0], format, among_words=False, bare=False)
        return Element("", node=parent).adopt([alone])
    return Element("", node=parent).adopt(_content(parent, format))


def _element(node: Node, format: Format, among_words: bool, bare: bool = True) -> Element:
    inline = is_inline(node.type, format, among_words) and (bare or not node.marks)
    return Element(node.type, node.id, node=node, inline=inline).adopt(_content(node, format))


def _content(holder: Node, format: Format) -> Iterator[Element | Node]:
    among_words = bool(own_text(holder).strip())
    items = [_element(n, format, among_words) if n.id else n for n in holder.children]
    return _under_marks(items, 0)


def _under_marks(items: list[Element | Node], level: int) -> Iterator[Element | Node]:
    def mark_of(item: Element | Node) -> Node | None:
        node = (item.node if item.inline else None) if isinstance(item, Element) else item
        return node.marks[level] if node and level < len(node.marks) else None

    for mark, group in groupby(items, mark_of):
        if mark is None:
            yield from group
        else:
            element = Element(mark.type, node=mark, is_mark=True, inline=True)
            yield element.adopt(_under_marks(list(group), level + 1))
