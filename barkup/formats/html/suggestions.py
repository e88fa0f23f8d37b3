"""Suggestions in HTML: `ins` and `del` elements that have an author or a date.

Without either, such an element is only formatting, as a struck price is. A list item, a row and the
like cannot stand inside one, so they say in their own attributes who inserted or deleted them.
A block does the same in a page whose paragraphs leave out their end tags.
"""

from collections.abc import Collection, Iterator, Sequence
from weakref import WeakKeyDictionary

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
_FRAMES = kinds.TABLE_FRAME | {"html", "head"}
"""The elements out of which a browser would move an `ins` or a `del`."""
_ATOMIC = kinds.ONLY_TEXT | {"svg", "math", "select", "picture", "video", "audio", "template"}
_UNSTOPPABLE = ("script", "style", "link", "meta", "base", "title")
"""The elements that have their effect inside `ins` and `del` too."""
_BLOCKS = kinds.ENDS_PARAGRAPH | _PARTS | kinds.IN_HEAD | {"head", "body"}

_UNENDED: WeakKeyDictionary[Draft, bool] = WeakKeyDictionary()
"""For each draft, whether its page has a paragraph with no end tag. That is looked up once."""
_IN_ATTRIBUTES = "in attributes"
"""The name of a mark that its element stores itself, with no `ins` or `del` around it."""


class HtmlSuggestions(Suggestions):
    """How a page stores its tracked changes."""

    keeps_spelling = True

    def marked(self, node: Node, mark: Node, holder: Node, draft: Draft) -> Sequence[Node]:
        name, around = lower(node.type), lower(holder.type)
        if name in _UNSTOPPABLE or (around in _FRAMES and name not in _PARTS):
            what = quote(node.type if node.id else node.text)
            message = f"A change to {what} in {quote(holder.type)} cannot be tracked."
            raise not_trackable(message, node.id or holder.id)
        if name in _PARTS or (name in _BLOCKS and node.children and _lacks_end_tags(node, draft)):
            mark = mark._replace(name=_IN_ATTRIBUTES)
            # Its content is marked too, or a browser would not draw it as inserted or deleted.
            children = list(self.unfolded(node.children))
            layout = self.layout(children)
            for place, child in enumerate(children):
                is_marked = any(each.type == mark.type for each in child.marks)
                if not (place in layout or is_marked or (name in _FRAMES and not child.id)):
                    children[place : place + 1] = self.marked(
                        child, mark._replace(name=None), node, draft
                    )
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
                    marks.append(Node("", kind, _IN_ATTRIBUTES, FrozenDict(own)))
            yield node.with_attributes(attributes)._replace(marks=tuple(marks))

    def folded(self, children: Sequence[Node], draft: Draft) -> Sequence[Node]:
        return _folded(list(map(_with_own_attributes, children)), draft, set())

    def layout(self, children: Sequence[Node]) -> Collection[int]:
        spaces = {place for place, child in enumerate(children) if is_space(child)}
        items = [child for place, child in enumerate(children) if place not in spaces]
        if any(each.type in (TEXT, ENTITY) for each in items):
            return ()
        has_blocks = any(lower(each.type) in _BLOCKS for each in items)
        return spaces if has_blocks or not items else ()


def _lacks_end_tags(node: Node, draft: Draft) -> bool:
    """Tell whether paragraphs are ended only by the next block, which a wrapper would hide."""
    return _is_unended(node) or _has_unended(draft)


def _is_unended(node: Node) -> bool:
    return node.type == "p" and bool(node.source) and not node.source.end


def _has_unended(draft: Draft) -> bool:
    if draft not in _UNENDED:
        _UNENDED[draft] = any(map(_is_unended, draft.original.index.nodes.values()))
    return _UNENDED[draft]


def _with_own_attributes(node: Node) -> Node:
    """Write the suggestions on a part, such as a list item, into its attributes."""
    is_part = lower(node.type) in _PARTS
    own = [mark for mark in node.marks if not mark.source and node.id and (is_part or mark.name)]
    if not own:
        return node
    added = {_KEYS[mark.type][key]: n for mark in own for key, n in mark.attributes.items()}
    marks = tuple(mark for mark in node.marks if mark not in own)
    return node.with_attributes(node.attributes | added)._replace(marks=marks)


def _folded(children: Sequence[Node], draft: Draft, used: set[str]) -> list[Node]:
    """Put neighbours that share their first mark into one element. `used` has the ids so far."""
    nodes: list[Node] = []
    for mark, group in _by_first_mark(children):
        if mark is None:
            nodes += (child for child in group if child.text or child.type != TEXT)
            continue
        inside = _folded([child._replace(marks=child.marks[1:]) for child in group], draft, used)
        nodes.append(_element_for(mark, draft, used).with_children(tuple(inside)))
    return nodes


def _by_first_mark(children: Sequence[Node]) -> list[tuple[Node | None, list[Node]]]:
    groups: list[tuple[Node | None, list[Node]]] = []
    for child in children:
        mark = next(iter(child.marks), None)
        if not (groups and _goes_on(groups[-1][0], mark)):
            groups.append((mark, []))
        groups[-1][1].append(child)
    return groups


def _goes_on(mark: Node | None, following: Node | None) -> bool:
    """Tell whether two marks are one, or else the halves of an element that was cut in two."""
    if not (mark and following and mark.source and following.source):
        return mark == following
    first: Node = mark.source
    second: Node = following.source
    is_rest = first.type == second.type and _without_id(first) == second.attributes
    return first.id == second.id or is_rest


def _without_id(node: Node) -> dict[str, object]:
    return {key: value for key, value in node.attributes.items() if key != "id"}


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
    return old.with_attributes(_without_id(old))._replace(id=draft.mint_handle(tag))


SUGGESTIONS = HtmlSuggestions()
