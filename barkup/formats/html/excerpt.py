"""Cuts a page down to as little as shows how a browser would read its edited parts.

An excerpt can only show that an edit is safe. If it does not read back, the whole page is read.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from barkup.document.nodes import TEXT, Node
from barkup.formats.edits import EditedElement
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import STRAY, TEXT_ESCAPING, lower
from barkup.formats.html.tree import ends_in_space
from barkup.formats.readback import Paths
from barkup.formats.tags.file import Tags

_NOT_PLAIN = kinds.WORDLESS | kinds.VOID | kinds.PREFORMATTED
_START = range(0)
"""The empty stretch before a node's first child."""
_LASTING = kinds.FORMATTING | {"form"}
"""Elements that, if left open, change how a browser reads what comes long after them."""


def changes_only_words(edit: EditedElement) -> bool:
    """Whether an edit leaves the page's tags as they were, and puts plain words among words."""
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
    """Whether a node is unfinished, so that the words after it could change how it is read."""
    if node.type == STRAY:
        return not node.source.endswith(">") or lower(node.source[2:6]) in ("body", "html")
    if node.text is not None:
        return node.type != TEXT and not node.source.endswith(">")
    return not node.source.end and lower(node.type) not in kinds.VOID


def reaches_far(edit: EditedElement) -> bool:
    """Whether an edit may change how a browser reads a part of the page that no excerpt holds."""
    if any(
        lower(node.type) in _LASTING and not node.source.end
        for node in (*edit.ancestors, edit.node)
    ):
        return True
    if edit.node.type == "head" and edit.span.start < len(edit.node.children):
        # A fragment's first element decides whether it is read as a Vue component.
        return not edit.node.source.start
    is_new_form = edit.reframed and lower(edit.node.type) == "form"
    return is_new_form or any(child.type == STRAY for child in edit.changed_children())


def excerpt(edits: Sequence[EditedElement]) -> Node:
    """Give the root with only the edited elements, their ancestors and the neighbours of each."""
    document = edits[0].document
    wanted: dict[str, list[range]] = defaultdict(list)
    for edit in edits:
        start, _, end = edit.span
        whole = range(len(edit.node.children))
        wanted[edit.node.id].append(whole if edit.reframed else range(start, end))
        if edit.old and edit.old.source != edit.node.source:
            wanted[edit.node.id] += [_START, _end(edit.node)]
    return _trimmed(document.root, wanted, Paths(document, wanted))


def _end(node: Node) -> range:
    """Give the empty stretch after a node's last child."""
    return range(len(node.children), len(node.children))


def _trimmed(node: Node, wanted: dict[str, list[range]], paths: Paths) -> Node:
    """Cut a node down to the stretches of children that are wanted or lead to an edit."""
    children = node.children
    stretches = [range(place, place + 1) for place in paths.places(node)]
    stretches += wanted.get(node.id, ())
    # Without a tag, an element begins or ends where its content tells a browser to.
    if not node.source.start or (stretches and node.type in ("body", "html", "template")):
        stretches.append(_START)
    if not node.source.end or node.type == "html":
        stretches.append(_end(node))
    places = {place for each in stretches for place in _with_neighbours(each, children)}
    kept = []
    for place in sorted(places):
        child = children[place]
        if child.id:
            lost_its_follower = place + 1 < len(children) and place + 1 not in places
            child = _trimmed(_ended(child) if lost_its_follower else child, wanted, paths)
        kept.append(child)
    return node.with_children(tuple(kept))


def _with_neighbours(stretch: range, children: Sequence[Node]) -> Iterator[int]:
    """Give a stretch's indexes, and those as far as the next element on each side of it."""
    yield from stretch
    for side in (range(stretch.start - 1, -1, -1), range(stretch.stop, len(children))):
        for place in side:
            yield place
            if children[place].id:
                break


def _ended(node: Node) -> Node:
    """Give an element an end tag, since the sibling that ended it is left out of the excerpt."""
    start, end = node.source
    if end or lower(node.type) in kinds.VOID or start.endswith("/>"):
        return node
    return node._replace(source=Tags(start, f"</{node.type}>"))
