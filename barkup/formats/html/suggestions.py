"""Suggestions in HTML: `ins` and `del` elements that have an author or a date.

Without either, such an element is only formatting, as a struck price is. A list item, a row and the
like cannot stand inside one, so they say in their own attributes who inserted or deleted them.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from barkup.document.nodes import ENTITY, TEXT, Node
from barkup.document.suggestions import (
    AUTHOR_KEYS,
    DELETION,
    INSERTION,
    Suggestions,
    author_of,
    not_trackable,
)
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import lower
from barkup.formats.tags.runs import is_space
from barkup.patch.draft import Draft
from barkup.text.frozen import FrozenDict
from barkup.text.wording import quote

_KINDS = {"ins": INSERTION, "del": DELETION}
_TAGS = {kind: tag for tag, kind in _KINDS.items()}
_KEYS = {
    INSERTION: {"author": "data-inserted-by", "date": "data-inserted-at"},
    DELETION: {"author": "data-deleted-by", "date": "data-deleted-at"},
}
_PARTS = kinds.TABLE_PARTS | {"li", "dt", "dd", "figcaption", "legend", "summary"}
"""The elements that must stand directly in their parents."""
_FRAMES = kinds.TABLE_FRAME | {"html", "head", "colgroup"}
"""The elements out of which a browser would move an `ins` or a `del`."""
_ATOMIC = kinds.ONLY_TEXT | {"svg", "math", "select", "picture", "video", "audio", "template"}
_UNSTOPPABLE = ("script", "style", "link", "meta", "base", "title")
"""The elements that have their effect inside `ins` and `del` too."""
_BLOCKS = kinds.ENDS_PARAGRAPH | _PARTS | kinds.IN_HEAD | {"head", "body"}


class HtmlSuggestions(Suggestions):
    keeps_spelling = True

    def marked(self, node: Node, mark: Node, holder: Node, draft: Draft) -> Sequence[Node]:
        name, around = lower(node.type), lower(holder.type)
        if name in _UNSTOPPABLE or (around in _FRAMES and name not in _PARTS):
            what = quote(node.type if node.id else node.text)
            message = f"A change to {what} in {quote(holder.type)} cannot be tracked."
            raise not_trackable(message, node.id or holder.id)
        if name in _PARTS:
            # Its content is marked too, or a browser would not draw it as inserted or deleted.
            children = list(self.unfolded(node.children))
            layout = self.layout(children)
            for place, child in enumerate(children):
                is_marked = any(each.type == mark.type for each in child.marks)
                if not (place in layout or is_marked or (name in _FRAMES and not child.id)):
                    children[place : place + 1] = self.marked(child, mark, node, draft)
            node = node.with_children(tuple(self.folded(children, draft)))
        return [node._replace(marks=(*node.marks, mark))]

    def is_atomic(self, node: Node, draft: Draft) -> bool:
        return lower(node.type) in _ATOMIC

    def is_suggestion(self, node: Node) -> bool:
        if not node.id or not (attributes := node.attributes):
            return False
        if node.type in _KINDS:
            return any(map(attributes.get, (*AUTHOR_KEYS, "datetime")))
        return "data-inserted-by" in attributes or "data-deleted-by" in attributes

    def unfolded(self, children: Sequence[Node]) -> Sequence[Node]:
        return [each for child in children for each in self._unfolded(child)]

    def _unfolded(self, node: Node) -> Iterator[Node]:
        if not self.is_suggestion(node):
            yield node
        elif node.type in _KINDS:
            # The mark keeps the element as its source, so that it is written back as it was.
            signed = FrozenDict(author=author_of(node) or "", date=node.attribute("datetime", ""))
            mark = Node("", _KINDS[node.type], None, signed, source=node.with_children(()))
            for child in self.unfolded(node.children) or [Node("", TEXT, text="")]:
                yield child._replace(marks=(mark, *child.marks))
        else:
            attributes, marks = dict(node.attributes), list(node.marks)
            for kind, keys in _KEYS.items():
                if keys["author"] in attributes:
                    own = {key: attributes.pop(n) for key, n in keys.items() if n in attributes}
                    marks.append(Node("", kind, attributes=FrozenDict(own)))
            yield node.with_attributes(attributes)._replace(marks=tuple(marks))

    def folded(self, children: Sequence[Node], draft: Draft) -> Sequence[Node]:
        return _folded(list(map(_with_own_attributes, children)), draft, set())

    def layout(self, children: Sequence[Node]) -> Collection[int]:
        spaces = {place for place, child in enumerate(children) if is_space(child)}
        items = [child for place, child in enumerate(children) if place not in spaces]
        if any(each.type in (TEXT, ENTITY) for each in items):
            return ()
        return spaces if any(lower(each.type) in _BLOCKS for each in items) else ()


def _with_own_attributes(node: Node) -> Node:
    """Write the suggestions on a part, such as a list item, into its attributes."""
    if lower(node.type) not in _PARTS or not (own := [n for n in node.marks if not n.source]):
        return node
    added = {_KEYS[mark.type][key]: n for mark in own for key, n in mark.attributes.items()}
    marks = tuple(mark for mark in node.marks if mark.source)
    return node.with_attributes(node.attributes | added)._replace(marks=marks)


def _folded(children: Sequence[Node], draft: Draft, used: set[str]) -> list[Node]:
    """Put neighbours that share their first mark into one element. `used` has the ids so far."""
    nodes: list[Node] = []
    for marks, group in groupby(children, lambda child: child.marks[:1]):
        if not marks:
            nodes += (child for child in group if child.text != "")
            continue
        inside = _folded([child._replace(marks=child.marks[1:]) for child in group], draft, used)
        nodes.append(_element_for(marks[0], draft, used).with_children(tuple(inside)))
    return nodes


def _element_for(mark: Node, draft: Draft, used: set[str]) -> Node:
    tag, old = _TAGS[mark.type], mark.source
    if old is None:
        signed = {"data-author": mark.attribute("author"), "datetime": mark.attribute("date")}
        given = {key: value for key, value in signed.items() if value}
        return Node(draft.mint_handle(tag), tag, attributes=FrozenDict(given))
    assert isinstance(old, Node), "The source of a mark is the element that it was made from."
    if old.id not in used:
        used.add(old.id)
        return old
    # The element was cut in two, and only its first half can keep a stored id.
    attributes = {key: value for key, value in old.attributes.items() if key != "id"}
    return old.with_attributes(attributes)._replace(id=draft.mint_handle(tag))


SUGGESTIONS = HtmlSuggestions()
