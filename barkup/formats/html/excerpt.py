"""As little of a page as shows how a browser would read its edited parts.

An excerpt can only clear an edit. If it reads back otherwise, the whole page is asked.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from barkup.document.nodes import TEXT, Node
from barkup.formats.edits import Edit
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import STRAY, TEXT_ESCAPING, lower
from barkup.formats.html.tree import ends_in_space
from barkup.formats.tags.file import Tags

_NOT_PLAIN = kinds.WORDLESS | kinds.VOID | kinds.ONLY_TEXT | kinds.SKIPS_NEWLINE
_LASTING = kinds.FORMATTING | {"form"}
"""Left open, these change how a browser reads what comes long after."""


def changes_only_words(edit: Edit) -> bool:
    """Whether it leaves the page's tags as they were, in a place where words are only words."""
    node, old = edit.node, edit.old
    if edit.reframed or old is None or lower(node.type) in _NOT_PLAIN:
        return False
    if (old.source, old.attributes) != (node.source, node.attributes):
        return False
    start, old_end, end = edit.span
    low = max(start - 1, 0)
    olds, news = old.children[low : old_end + 1], node.children[low : end + 1]
    if _markup(olds) != _markup(news) or (start == 0 and not node.source.start):
        return False
    if not node.source.end and ends_in_space(node):
        return False
    return all(map(_is_plain, edit.new_runs())) and not any(map(_reaches_on, news))


def _markup(children: Sequence[Node]) -> list[object]:
    return [child.id or child for child in children if child.type != TEXT]


def _is_plain(run: Node) -> bool:
    # A "</" at the very end would take the next tag into a comment.
    spelled = TEXT_ESCAPING.spells(f"{run.source} ", f"{run.text} ")
    return run.type == TEXT and spelled and not (run.marks or run.attributes)


def _reaches_on(node: Node) -> bool:
    """Whether it would read otherwise with other words after it."""
    if node.type == STRAY:
        return not node.source.endswith(">") or lower(node.source[2:6]) in ("body", "html")
    if node.text is not None:
        return node.type != TEXT and not node.source.endswith(">")
    return not node.source.end and lower(node.type) not in kinds.VOID


def reaches_far(edit: Edit) -> bool:
    """Whether it may change how something that no excerpt holds is read."""
    if any(
        lower(node.type) in _LASTING and not node.source.end
        for node in (*edit.ancestors, edit.node)
    ):
        return True
    if edit.node.type == "head" and edit.span[0] < len(edit.node.children):
        return not edit.node.source.start  # What a fragment starts with tells a Vue component.
    is_new_form = edit.reframed and lower(edit.node.type) == "form"
    return is_new_form or any(child.type == STRAY for child in edit.changed_children())


def excerpt(edits: Sequence[Edit]) -> Node:
    """The root, holding the edited elements, their ancestors and the neighbours of each."""
    document = edits[0].document
    wanted: dict[str, list[range]] = defaultdict(list)
    linked = set()
    for edit in edits:
        start, _, end = edit.span
        whole = range(len(edit.node.children))
        wanted[edit.node.id].append(whole if edit.reframed else range(start, end))
        if edit.old and edit.old.source != edit.node.source:
            wanted[edit.node.id] += [range(0), range(len(whole), len(whole))]
        for child, parent in pairwise(document.lineage(edit.node.id)):
            if child.id in linked:
                break
            linked.add(child.id)
            order = document.order(parent)
            place = order.places[order.ordinals[child.id]]
            wanted[parent.id].append(range(place, place + 1))
    return _trimmed(document.root, wanted)


def _trimmed(node: Node, wanted: dict[str, list[range]]) -> Node:
    children, stretches = node.children, list(wanted.get(node.id, ()))
    # Without a tag, an element begins or ends where its content tells a browser to.
    if not node.source.start or (stretches and node.type in ("body", "html", "template")):
        stretches.append(range(0))
    if not node.source.end or node.type == "html":
        stretches.append(range(len(children), len(children)))
    places = {place for each in stretches for place in _with_neighbours(each, children)}
    kept = []
    for place in sorted(places):
        child = children[place]
        if child.id:
            lost_its_follower = place + 1 < len(children) and place + 1 not in places
            child = _trimmed(_ended(child) if lost_its_follower else child, wanted)
        kept.append(child)
    return node.with_children(tuple(kept))


def _with_neighbours(stretch: range, children: Sequence[Node]) -> Iterator[int]:
    """Its places, and those as far as the next element on each side."""
    yield from stretch
    for side in (range(stretch.start - 1, -1, -1), range(stretch.stop, len(children))):
        for place in side:
            yield place
            if children[place].id:
                break


def _ended(node: Node) -> Node:
    start, end = node.source
    if end or lower(node.type) in kinds.VOID or start.endswith("/>"):
        return node
    return node._replace(source=Tags(start, f"</{node.type}>"))
