"""Finds headings in any format, and the section of a document that each one heads."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from barkup.document.document import Document
from barkup.document.nodes import Node, elements

_HEADING = re.compile(r"h([1-6])|heading[-_]?(\w*)|title|bridgehead", re.IGNORECASE)
_SPELLED = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_LEVEL_KEYS = ("level", "depth", "tag", "style")
_DIGITS = frozenset("123456")
_WRAPPERS = 3
"""How many levels of wrapping elements a heading's section is looked for through."""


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
        if (node.type in kinds or (styled and node.attributes)) and (
            level := level_of(node)
        ) is not None:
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
