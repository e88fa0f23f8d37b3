"""Finds headings in any format, and the section of a document that each one heads."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, text_of
from barkup.text.wording import squeezed

_HEADING = re.compile(r"h([1-6])|heading[-_]?(\w*)|title|bridgehead", re.IGNORECASE)
_SPELLED = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_LEVEL_KEYS = ("level", "depth", "tag", "style")
_DIGITS = frozenset("123456")
_WRAPPERS = 3
"""The most levels of wrapping elements that a heading's section may reach out of."""
_CAPTIONS = frozenset({"caption", "figcaption", "legend", "summary"})
_SECTIONS = frozenset({"section", "article", "aside", "nav", "details", "blockquote", "li"})
_GROUPS = frozenset({"div", "header", "hgroup", "a", "summary"})
"""The elements that only lay out or decorate what is in them."""
_END_MATTER = frozenset({"definition", "footnote", "footer", "script"})
"""The types that belong to the whole file, and not to its last section, if they come last."""
_CELL = "markdown"
_FENCED = re.compile(r"(?ms)^(`{3,}+|~{3,}+).*?(?:^\1|\Z)")
_HEADING_LINE = re.compile(r"(?m)^(#{1,6}) +(.+)")


class Title(NamedTuple):
    """The words of a heading or caption. A level of 0 means that it is the title of its parent."""

    level: int
    words: str


def level_of(node: Node) -> int | None:
    """Give a heading's level, or 0 if only its nesting tells. Any other node gives None."""
    level = _level_of_type(node.type)
    if level or not node.attributes:
        return level
    # A block of any type may be styled as a heading, as in Portable Text.
    keys = ("style",) if level is None else _LEVEL_KEYS
    for key in keys:
        value = node.attributes.get(key)
        if isinstance(value, str | int) and str(value).removeprefix("h") in _DIGITS:
            return int(str(value)[-1])
    return level


@cache
def _level_of_type(kind: str) -> int | None:
    if not (found := _HEADING.fullmatch(kind)):
        return None
    suffix = found[1] or found[2] or ""
    return int(suffix) if suffix in _DIGITS else _SPELLED.get(suffix.lower(), 0)


def headings(document: Document, nodes: Sequence[Node]) -> list[list[Node]]:
    """Group the headings among `nodes` by level, from the top, and then by depth in the tree."""
    parents, styled = document.index.parents, document.format.has_marks
    kinds = {kind for kind in {node.type for node in nodes} if _level_of_type(kind) is not None}

    @cache
    def depth(node_id: str | None) -> int:
        return 0 if node_id is None else 1 + depth(parents.get(node_id))

    levels: dict[tuple[int, int], list[Node]] = {}
    for node in nodes:
        may_be_heading = node.type in kinds or (styled and node.attributes)
        if may_be_heading and (level := level_of(node)) is not None:
            below = depth(parents.get(node.id))
            levels.setdefault((level or below, below), []).append(node)
    return [levels[level] for level in sorted(levels)]


def siblings_from(document: Document, node: Node, most: int) -> tuple[list[Node], list[Node]]:
    """List up to `most` sibling elements before a node, nearest first, and as many after it."""
    if (parent := document.parent(node.id)) is None:
        return [], []
    order = document.order(parent)
    at = order.ordinals[node.id]
    sides = order.places[max(0, at - most) : at][::-1], order.places[at + 1 : at + 1 + most]
    before, after = ([parent.children[place] for place in side] for side in sides)
    return before, after


def section_of(document: Document, heading: Node, most: int = 2000) -> list[Node]:
    """List the elements after a heading, up to the next heading of its level or a higher one.

    If the heading is nearly alone in a wrapper, such as a banner, the section goes on after that.
    """
    level, node = level_of(heading) or 0, heading

    def belongs(each: Node) -> bool:
        other = level_of(each)
        return other is None or other > level

    section: list[Node] = []
    for _ in range(_WRAPPERS):
        before, after = siblings_from(document, node, most)
        section += takewhile(belongs, after)
        parent = document.parent(node.id)
        is_banner = len(before + after) <= 1 and not any(map(elements, after))
        if parent is None or not is_banner or not all(map(belongs, before + after)):
            break
        node = parent
    return section


def title_of(node: Node) -> Title | None:
    """Give the title that a node is, or that it starts with if it is a notebook's cell."""
    if node.type == _CELL:
        return next(iter(titles_in_cell(node)), None) if text_of(node).startswith("#") else None
    level = 0 if node.type in _CAPTIONS else level_of(node)
    return None if level is None else Title(level, squeezed(text_of(node)))


def titles_in_cell(node: Node) -> list[Title]:
    """List the headings in a notebook's Markdown cell. Any other node has none."""
    if node.type != _CELL:
        return []
    lines = _HEADING_LINE.findall(_FENCED.sub("", text_of(node)))
    return [Title(len(signs), squeezed(words)) for signs, words in lines]


def whole_section(lineage: Sequence[Node]) -> list[Node]:
    """List the siblings that make up a section, given its heading and the heading's ancestors.

    A section is the heading with all that is under it. If one element holds exactly that, the list
    has only that element.
    """
    heading, *ancestors = lineage
    title = title_of(heading)
    if not (title and title.level):
        # DocBook may keep a title in `info`.
        return [next((each for each in ancestors if each.type != "info"), heading)]

    def ends_it(node: Node) -> bool:
        other = _opening_title(node)
        return other is not None and 0 < other.level <= title.level

    section, has_body = [heading], False
    for node, parent in pairwise(lineage):
        siblings = elements(parent)
        place = next(at for at, each in enumerate(siblings) if each.id == node.id)
        rest = list(takewhile(lambda each: not ends_it(each), siblings[place + 1 :]))
        is_last = place + 1 + len(rest) == len(siblings)
        fills_parent = is_last and parent is not lineage[-1] and not _has_words(siblings[:place])
        if fills_parent and parent.type in _SECTIONS:
            return [parent]
        if not has_body:
            while is_last and rest and rest[-1].type in _END_MATTER:
                rest.pop()
            section = [node, *rest]
        if not (fills_parent and parent.type in _GROUPS):
            break
        # A wrapper with only headings in it is a banner, and the section goes on after it.
        if not has_body and parent.type == "div" and not all(map(title_of, rest)):
            section, has_body = [parent], True
    return section


def _opening_title(node: Node) -> Title | None:
    """Give the heading that a node is, or that comes first in it if it is a mere wrapper."""
    if node.type in _GROUPS or node.type in ("section", "article"):
        first = next((each for each in elements(node) if _has_words([each])), None)
        return _opening_title(first) if first else None
    return title_of(node)


def _has_words(nodes: Sequence[Node]) -> bool:
    return any(text_of(each).strip() for each in nodes)
