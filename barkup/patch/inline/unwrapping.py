"""Takes an element or a mark off some words, and leaves it on the words around them."""

from collections.abc import Iterator

from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, Node, text_of
from barkup.patch.draft import Draft, Stretch
from barkup.patch.inline.finding import Match, find_words
from barkup.patch.inline.passage import Passage
from barkup.patch.payload import meant_type, twin_of
from barkup.text.wording import listing, quote

_Halves = tuple[list[Node], list[Node]]


def unwrap_words(node: Node, find: str, type_name: str, draft: Draft) -> None:
    type_name = meant_type(type_name, [node], draft.format)
    # The node that is named may be the wrapper itself, or inside it.
    around = [draft.node(each) for each in draft.lineage(node.id)][:-1]
    wrapper = next((each for each in around if each.type == type_name), None)
    root = draft.subtree(wrapper.id) if wrapper else node
    passage, whole = Passage(node, draft.format), Passage(root, draft.format)
    offset = next((n.start for n in whole.leaves if any(m is node for m in n.lineage)), 0)

    def types_on(match: Match) -> set[str]:
        leaves = passage.leaves_in(match.start, match.end)
        return {each.type for leaf in leaves for each in leaf.formatting}

    def is_wrapped(match: Match) -> bool:
        return wrapper is not None or type_name in types_on(match)

    (match,) = find_words([passage.text], find, node.id, draft, preferred=is_wrapped)
    if not is_wrapped(match):
        types = listing(map(quote, sorted(types_on(match))), "and")
        message = f"The words {quote(find)} are in no {quote(type_name)}."
        hint = f"They are in {types}." if types else "They have no formatting."
        raise Refusal("not-wrapped", message, node_id=node.id, hint=hint)
    start, end = offset + match.start, offset + match.end
    if wrapper is None:
        draft.replace(_inside(root, start, end, type_name, draft))
    else:
        stretch = Stretch(draft.parent_id(root.id) or "", root.id, root.id, True)
        draft.splice([(stretch, list(_unwrapped(root, start, end, type_name, draft)))])


def _inside(node: Node, start: int, end: int, type_name: str, draft: Draft) -> Node:
    children: list[Node] = []
    offset = 0
    for child in node.children:
        size = len(text_of(child))
        inside = max(start, offset) < min(end, offset + size) or start < offset < end
        changed = _unwrapped(child, start - offset, end - offset, type_name, draft)
        children += changed if inside else [child]
        offset += size
    return node.with_children(tuple(children))


def _unwrapped(node: Node, start: int, end: int, type_name: str, draft: Draft) -> Iterator[Node]:
    """What takes the place of a node. `start` and `end` count from the start of its text."""
    length = len(text_of(node))
    if node.text is None:
        node = _inside(node, start, end, type_name, draft)
    is_it = node.text is None and node.type == type_name and length > 0
    if not is_it and all(mark.type != type_name for mark in node.marks):
        yield node
        return
    rest, after = _cut([node], end, draft) if end < length else ([node], [])
    before, middle = _cut(rest, start, draft) if start > 0 else ([], rest)
    yield from before
    for part in middle:
        marks = tuple(mark for mark in part.marks if mark.type != type_name)
        yield from part.children if is_it else [part._replace(marks=marks)]
    # What is left of the element is still that element, wherever it stands.
    yield from [node.with_children(after[0].children)] if is_it and after and not before else after


def _cut(nodes: list[Node], at: int, draft: Draft) -> _Halves:
    """Those before a place in their text, and those after it. One that holds it becomes two."""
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
