"""Chooses the signs of bold, italic and struck words.

Whether `*` opens or closes depends on the characters beside it. Where no sign will do, as around
`Note:` with a letter straight after it, the element is written as HTML tags.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from barkup.document.nodes import Node
from barkup.formats.markdown.signs import has_signs, tags
from barkup.formats.markdown.source import respelled, spelling, written
from barkup.formats.markdown.vocabulary import EMPHASIS

_OTHER = {"*": "_", "_": "*", "**": "__", "__": "**"}


def spellings(nodes: Sequence[Node], style: Mapping[str, str]) -> Iterator[list[Node]]:
    """Yield ways to write all the emphasis among some words, the most natural first."""
    strong = style["strong"]
    usual = {"em": style["em"], "strong": strong, "del": "~~"}
    other_em, other_strong = {"em": _OTHER[usual["em"]]}, {"strong": _OTHER[strong]}
    choices: Sequence[Mapping[str, str]] = (usual, usual | other_em, usual | other_strong, {})
    seen: list[list[Node]] = []
    # The first attempt keeps every sign that the file already has.
    attempts = [(usual, False)] + [(signs, True) for signs in choices]
    for signs, is_old_doubted in attempts:
        if (spelled := _signed(nodes, " ", " ", signs, is_old_doubted)) not in seen:
            seen.append(spelled)
            yield spelled
    yield _signed([_unsigned(node) for node in nodes], " ", " ", {}, True)


def loose_strikes(nodes: Sequence[Node]) -> Iterator[str]:
    """Give the id of each strikethrough whose tildes our parser takes, but GitHub shows as text."""
    for place, node in enumerate(nodes):
        is_struck = node.type == "del" and _is_signed(node) and node.children
        # Around the nodes is the edge of a line or their parent's sign, and tildes work at either.
        if is_struck and not _works("~~", node, *_beside(nodes, place, " ", " ")):
            yield node.id
        yield from loose_strikes(node.children)


def _is_signed(node: Node) -> bool:
    return node.type in EMPHASIS and has_signs(node)


def _unsigned(node: Node) -> Node:
    """Take the signs off all the emphasis in a node, so that none of them is kept."""
    node = node.with_children(tuple(map(_unsigned, node.children)))
    return respelled(node, open="") if _is_signed(node) else node


def _signed(
    nodes: Sequence[Node], before: str, after: str, signs: Mapping[str, str], is_old_doubted: bool
) -> list[Node]:
    """Give each emphasis a sign that works where it stands, or else HTML tags.

    `before` and `after` are the characters around the nodes. An element's old sign is kept
    unchecked unless `is_old_doubted`.
    """
    result = list(nodes)
    for place, node in enumerate(nodes):
        if not node.children:
            continue
        left, right = _beside(nodes, place, before, after)
        if _is_signed(node):
            old, usual = spelling(node).open, signs.get(node.type, "")
            choices = [each for each in (old, usual, _OTHER.get(usual)) if each]
            sign = next((s for s in choices if _works(s, node, left, right)), None)
            sign = old if old and not is_old_doubted else sign
            start, end = (sign, sign) if sign else tags(node)
            node = respelled(node, open=start, close=end)
        # Signs that touch are read as one run of them, between the characters outside it.
        outside = (left, right) if _is_signed(node) else (">", "<")
        inside = _signed(node.children, *outside, signs, is_old_doubted)
        result[place] = node.with_children(tuple(inside))
    return result


def _beside(nodes: Sequence[Node], place: int, before: str, after: str) -> tuple[str, str]:
    """Give the characters on either side of a node. `before` and `after` are around all of them."""
    left = _edge(nodes[place - 1], -1) if place else before
    right = _edge(nodes[place + 1], 0) if place + 1 < len(nodes) else after
    return left, right


def _edge(node: Node, end: int) -> str:
    """Give the first (`end` is 0) or last (`end` is -1) character that a node is written with."""
    return "*" if _is_signed(node) else (written([node]) or "*")[end]


def _inner_edge(node: Node, end: int) -> str:
    while _is_signed(node) and node.children:
        node = node.children[end]
    return _edge(node, end)


def _works(sign: str, node: Node, left: str, right: str) -> bool:
    """Tell whether a sign can open and close a node that stands between `left` and `right`."""
    if "~" in sign:
        # Tildes make no run with the stars inside them, which are punctuation like any other.
        first, last = _edge(node.children[0], 0), _edge(node.children[-1], -1)
    else:
        first, last = _inner_edge(node, 0), _inner_edge(node, -1)
    sides = (left, first), (right, last)
    return all(
        outer.isspace() or _is_punctuation(outer) or not (_is_punctuation(inner) or "_" in sign)
        for outer, inner in sides
    )


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"
