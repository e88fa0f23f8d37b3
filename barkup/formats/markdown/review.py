"""Reads the edited parts of a document back, each with the blocks on either side of it.

A block at the top of a file reads the same wherever reading starts, given the definitions that it
uses. So if an edited stretch and its two neighbours read back as they are, the whole file does.
"""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.index import WIDE
from barkup.document.issues import DocumentError
from barkup.document.nodes import Node, elements, same_fields, text_of, walk
from barkup.formats import scripts
from barkup.formats.edits import EditedElement, moved_nodes
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.file import read_part
from barkup.formats.markdown.signs import as_html
from barkup.formats.markdown.source import ElementSpelling, spelling, written
from barkup.formats.markdown.writing.gaps import seams
from barkup.formats.readback import Paths, new_places, new_run_places, with_neighbours

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class BlockExcerpt(NamedTuple):
    """A document's root with only some of its blocks, and with long lists and tables cut short."""

    root: Node
    is_start: bool
    """Whether the excerpt starts where the file does."""
    is_end: bool
    """Whether the excerpt ends where the file does."""

    def read_back(self, document: Document) -> Node:
        """Write the excerpt and read it again. Text that cannot be read gives an empty root."""
        try:
            return read_part(written([self.root]), document, is_start=self.is_start)
        except DocumentError:
            return self.root.with_children(())


def excerpts(outcome: Outcome) -> Iterator[BlockExcerpt]:
    """Give one excerpt for each stretch of neighbouring blocks that must be read back."""
    root = outcome.after.root
    if _changes_definitions(outcome):
        yield BlockExcerpt(root, True, True)
        return
    cutter, last = _Cutter(outcome.before, outcome.after, outcome.touched), len(root.children) - 1
    places = cutter.places(root, ends=root.id in outcome.touched)
    # A rule on the first line and another far below it could make front matter.
    if last < 0 or (places[:1] == [0] and root.children[0].type == "hr"):
        yield BlockExcerpt(root, True, True)
        return
    for stretch in _consecutive(places):
        is_start, is_end = stretch[0] == 0, stretch[-1] == last
        source = spelling(root)._replace(close=spelling(root).close if is_end else "\n")
        blocks = tuple(cutter.shortened(root.children[place]) for place in stretch)
        yield BlockExcerpt(root._replace(children=blocks, source=source), is_start, is_end)


def _consecutive(places: list[int]) -> list[list[int]]:
    """Split sorted indexes wherever one is missing."""
    stretches: list[list[int]] = []
    for place in places:
        if stretches and stretches[-1][-1] == place - 1:
            stretches[-1].append(place)
        else:
            stretches.append([place])
    return stretches


def _changes_definitions(outcome: Outcome) -> bool:
    """Whether a patch changes or moves the definition of a link or a footnote.

    A definition can be used anywhere in the file, and of two with one label the first counts.
    """
    for old, new in outcome.versions():
        is_definition = any(node and node.type in kinds.DEFINITIONS for node in (old, new))
        if is_definition and not (old and new and same_fields(old, new)):
            return True
    moved = (each for node in moved_nodes(outcome) for each in walk(node))
    return any(each.type in kinds.DEFINITIONS for each in moved)


class _Cutter:
    """Chooses the children that an excerpt keeps."""

    def __init__(self, before: Document, after: Document, touched: Set[str]) -> None:
        self._before, self._touched, self._paths = before, touched, Paths(after, touched)

    def places(self, parent: Node, *, ends: bool) -> list[int]:
        """Give the indexes of the children that changed or have a new neighbour.

        The children on either side of those are given too. With `ends`, the first and last
        child are always given.
        """
        edited, count = self._paths.places(parent), len(parent.children)
        if parent.id in self._touched:
            old = self._before.find(parent.id)
            edited += new_places(seams(parent), seams(old) if old else ())
            edited += new_run_places(parent, old)
        return with_neighbours(edited, count, also=(0, count - 1) if ends else ())

    def shortened(self, node: Node) -> Node:
        """Leave out the items and rows of a long list or table that are far from any edit."""
        children = node.children
        if node.type in kinds.PROSE or not children:
            return node
        # What a row means depends on the header.
        has_same_header = node.type == "table" and children[0].id not in self._touched
        if len(children) >= WIDE and (node.type in kinds.LISTS or has_same_header):
            children = tuple(children[place] for place in self.places(node, ends=True))
        return node.with_children(tuple([self.shortened(child) for child in children]))


def adopt_sources(draft: "Draft", excerpt: BlockExcerpt, read: Node) -> None:
    """Give each node the source that it was read back with, as it will be from the saved file.

    An inverse restores only what was touched, so it needs the two to agree on all else.
    """
    old = spelling(excerpt.root)
    end = spelling(read).close if excerpt.is_end else spelling(draft.node(excerpt.root.id)).close
    source = ElementSpelling(close=end) if excerpt.is_start else old._replace(close=end)
    pending = [(excerpt.root, read._replace(source=source))]
    for ours, theirs in pending:
        node = draft.subtree(ours.id)
        new = node._replace(source=theirs.source)
        own, read_runs = _runs(ours), _runs(theirs)
        if own != read_runs and ours.type == kinds.ROOT:
            swaps = {id(a): b for a, b in zip(own, read_runs, strict=True)}
            new = new.with_children(tuple(swaps.get(id(n), n) for n in node.children))
        elif own != read_runs:
            inside = (child for child in node.children if child.id)
            new = new.with_children(tuple(next(inside) if n.id else n for n in theirs.children))
        if own != read_runs or new.source != node.source:
            draft.update(new)
        pending += zip(elements(ours), elements(theirs), strict=True)


def _runs(node: Node) -> list[Node]:
    return [child for child in node.children if not child.id]


def hazards(edit: EditedElement) -> Iterator[scripts.Hazard]:
    """Find what a browser would run once an edited node is rendered as HTML."""
    node = edit.node
    # Quarto and R Markdown pass a fence that is marked `{=html}` to the page as it is.
    if node.type == kinds.RAW_HTML or "{=html" in str(node.attributes.get("language")):
        yield from scripts.in_html(text_of(node))
    elif node.type == kinds.RAW_TAG:
        yield from scripts.in_html(as_html(node))
    elif node.type == kinds.DEFINITION:
        # A picture's address is harmless in an image only, and each link that uses it is checked.
        yield from scripts.in_address(str(node.attributes.get("href", "")), "href", picture=True)
    else:
        yield from scripts.in_element(node)
    if edit.reframed and kinds.is_inline(node):
        return
    block = next((n for n in (node, *edit.ancestors) if not kinds.is_inline(n)), node)
    words, _ = kinds.words_and_blocks(block)
    if any(each.type == kinds.RAW_TAG for child in words for each in walk(child)):
        # The words between two raw tags may be a script.
        found = scripts.in_html("".join(map(as_html, words)))
        yield from (hazard for hazard in found if hazard.key is None)
