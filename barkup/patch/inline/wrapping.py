"""Puts an element or a mark around some words, or takes one off them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barkup.document.effects import Change
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.draft import Draft, Stretch
from barkup.patch.inline.finding import WordMatch, find_words
from barkup.patch.inline.passage import Passage
from barkup.patch.payload import meant_type, twin_of
from barkup.text.wording import listing, quote


class _Touched(NamedTuple):
    """The children of `holder` that some words touch, from the place `first` to `last`."""

    holder: Node
    first: int
    last: int
    start: int
    """Where the words start in the text of the first child."""
    end: int
    """Where the words end in the text of the last child."""

    @property
    def children(self) -> Sequence[Node]:
        return self.holder.children[self.first : self.last + 1]

    @property
    def cuts_markup(self) -> bool:
        first, last = self.children[0], self.children[-1]
        return (first.type != TEXT and self.start > 0) or (
            last.type != TEXT and self.end < len(text_of(last))
        )


def wrap_words(
    node: Node, find: str, type_name: str, attributes: dict[str, object], draft: Draft
) -> Change:
    """Put a new element or mark around words that occur once in a node."""
    (match,) = find_words([draft.text(node.id).words], find, node.id, draft)
    touched = _touched_by(node, match.start, match.end, draft)
    if touched.cuts_markup:
        raise _crossing(find, touched)
    cut, content = draft.format.slice_run, list(touched.children)
    first, last = content[0], content[-1]
    if last.type == TEXT:
        content[-1] = cut(last, 0, touched.end)
    if first.type == TEXT:
        content[0] = cut(content[0], touched.start, len(text_of(content[0])))
    wrapper = Node(draft.mint(type_name), type_name, attributes=attributes)
    wrapper = draft.format.adopt(wrapper, None)
    nodes = list(draft.format.wrap(content, wrapper))
    if touched.start:
        nodes.insert(0, cut(first, 0, touched.start))
    if touched.end < len(text_of(last)):
        nodes.append(cut(last, touched.end, len(text_of(last))))
    holder = touched.holder
    text = draft.text(holder.id)
    places = text.children_around(text.starts[touched.first], text.starts[touched.last + 1])
    before = holder.children[places.start : touched.first]
    after = holder.children[touched.last + 1 : places.stop]
    draft.replace_range(holder.id, places, [*before, *nodes, *after])
    return Change("", holder.id, find, wrapper.with_children(tuple(content)))


def _touched_by(holder: Node, start: int, end: int, draft: Draft) -> _Touched:
    """Find the children that some words touch, in the innermost element that holds them all."""
    text = draft.text(holder.id)
    first, last = text.child_at(start), text.child_at(end - 1)
    start, end = start - text.starts[first], end - text.starts[last]
    if first == last and holder.children[first].text is None:
        return _touched_by(holder.children[first], start, end, draft)
    return _Touched(holder, first, last, start, end)


def _crossing(find: str, touched: _Touched) -> Refusal:
    markup = min(touched.children, key=lambda child: (child.type == TEXT, child.type == ENTITY))
    return Refusal(
        "crosses-markup",
        f"The change to {quote(find)} would cut across {quote(markup.type.lstrip('#'))} markup.",
        node_id=touched.holder.id,
        hint="Change the words on each side of the markup with an operation of their own.",
    )


_Halves = tuple[list[Node], list[Node]]


def unwrap_words(node: Node, find: str, type_name: str, draft: Draft) -> None:
    """Take an element or mark off some words, and leave it on the words around them."""
    type_name = meant_type(type_name, [node], draft.format)
    # The node that is named may be the wrapper itself, or inside it.
    around = [draft.node(each) for each in draft.lineage(node.id)][:-1]
    wrapper = next((each for each in around if each.type == type_name), None)
    passage = Passage(node, draft, near=find)

    def types_on(match: WordMatch) -> set[str]:
        leaves = passage.leaves_in(match.start, match.end)
        return {each.type for leaf in leaves for each in leaf.formatting}

    def is_wrapped(match: WordMatch) -> bool:
        return wrapper is not None or type_name in types_on(match)

    (match,) = find_words([passage.text], find, node.id, draft, preferred=is_wrapped)
    if not is_wrapped(match):
        types = listing(map(quote, sorted(types_on(match))), "and")
        message = f"The words {quote(find)} are in no {quote(type_name)}."
        hint = f"They are in {types}." if types else "They have no formatting."
        raise Refusal("not-wrapped", message, node_id=node.id, hint=hint)
    if wrapper is None:
        text = draft.text(node.id)
        places = text.children_around(match.start, match.end)
        near = node.with_children(node.children[places.start : places.stop])
        start, end = match.start - text.starts[places.start], match.end - text.starts[places.start]
        draft.replace_range(node.id, places, _inside(near, start, end, type_name, draft).children)
    else:
        root = draft.subtree(wrapper.id)
        leaves = Passage(root, draft).leaves
        offset = next((n.start for n in leaves if any(each is node for each in n.lineage)), 0)
        start, end = offset + match.start, offset + match.end
        stretch = Stretch(draft.parent_id(root.id) or "", root.id, root.id, True)
        draft.splice([(stretch, list(_unwrapped(root, start, end, type_name, draft)))])


def _inside(node: Node, start: int, end: int, type_name: str, draft: Draft) -> Node:
    """Unwrap the words from `start` to `end` in each of a node's children that has some."""
    children: list[Node] = []
    offset = 0
    for child in node.children:
        size = len(text_of(child))
        inside = max(start, offset) < min(end, offset + size) or start < offset < end
        if inside:
            children += _unwrapped(child, start - offset, end - offset, type_name, draft)
        else:
            children.append(child)
        offset += size
    return node.with_children(tuple(children))


def _unwrapped(node: Node, start: int, end: int, type_name: str, draft: Draft) -> Iterator[Node]:
    """Yield what replaces a node. `start` and `end` count from the start of its text."""
    length = len(text_of(node))
    if node.text is None:
        node = _inside(node, start, end, type_name, draft)
    is_wrapper = node.text is None and node.type == type_name and length > 0
    if not is_wrapper and all(mark.type != type_name for mark in node.marks):
        yield node
        return
    rest, after = _cut([node], end, draft) if end < length else ([node], [])
    before, middle = _cut(rest, start, draft) if start > 0 else ([], rest)
    yield from before
    for part in middle:
        marks = tuple(mark for mark in part.marks if mark.type != type_name)
        yield from part.children if is_wrapper else [part._replace(marks=marks)]
    if is_wrapper and after and not before:
        # What is left of the element is still that element, and keeps its id.
        yield node.with_children(after[0].children)
    else:
        yield from after


def _cut(nodes: list[Node], at: int, draft: Draft) -> _Halves:
    """Split nodes at a place in their text. A node that holds the place becomes two."""
    offset = 0
    for place, node in enumerate(nodes):
        size = len(text_of(node))
        if at <= offset and size:
            return nodes[:place], nodes[place:]
        if at < offset + size:
            left, right = _halves(node, at - offset, draft)
            return [*nodes[:place], left], [right, *nodes[place + 1 :]]
        offset += size
    return nodes, []


def _halves(node: Node, at: int, draft: Draft) -> tuple[Node, Node]:
    if node.type == ENTITY:
        raise Refusal("crosses-markup", f"The change would cut across {quote(node.text)}.")
    if node.text is not None:
        first, second = draft.format.split_run(node, [0, at, len(node.text)])
        return first, second
    left, right = _cut(list(node.children), at, draft)
    return node.with_children(tuple(left)), twin_of(node, draft).with_children(tuple(right))
