"""Spells the markers of list items: bullets, numbers and the boxes of tasks."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.formats.markdown.source import respelled, spelling
from barkup.formats.markdown.vocabulary import words_and_blocks

_SIGNS = {"ul": "-*+", "ol": ".)"}
_MARKER = re.compile(r"(?s)([0-9]*)([-+*.)]?)([\s>]*)(\[[ xX\t]\])?(.*)")


class Marker(NamedTuple):
    """The parts of an item's opening markup, such as `1. [x] `."""

    number: str
    sign: str
    spaces: str
    box: str
    rest: str


def marker_of(item: Node) -> Marker:
    found = _MARKER.match(spelling(item).open)
    return Marker(*found.groups("")) if found else Marker("", "", "", "", "")


def sign_of(node: Node | None) -> str:
    """Give the bullet of a list, or the sign after its numbers, and "" for any other node.

    Two lists with the same sign and nothing between them are read as one.
    """
    return (
        marker_of(node.children[0]).sign if node and node.type in _SIGNS and node.children else ""
    )


def marked_items(
    node: Node, old: Node | None, style: Mapping[str, str], taken: Container[str]
) -> list[Node]:
    """Give the items of an edited list their numbers, and one sign that is not `taken`."""
    signs = _SIGNS[node.type]
    own = [marker_of(item) for item in (old.children if old else ())]
    known = [
        m for m in own + [marker_of(item) for item in node.children] if m.sign and m.sign in signs
    ]
    usual = style[node.type]
    usual_sign, usual_spaces = usual[0], usual[1:]
    candidates = [*(marker.sign for marker in known[:1]), usual_sign, *signs]
    sign = next((each for each in candidates if each not in taken), usual_sign)
    spaces = next((m.spaces for m in known if m.spaces and not m.spaces.strip(" \t")), usual_spaces)
    numbers = _numbers(node, [m.number for m in own or known if m.number])
    items = []
    for item, number in zip(node.children, numbers, strict=True):
        marker = marker_of(item)
        is_alike = marker.sign and marker.sign in signs
        marker = marker._replace(
            number=number, sign=sign, spaces=marker.spaces if is_alike else spaces
        )
        items.append(respelled(item, open="".join(marker)))
    return items


def _numbers(node: Node, old: Sequence[str]) -> list[str]:
    """Number items as the list was numbered: in turn, or all alike. Irregular numbers are kept."""
    if node.type == "ul":
        return [""] * len(node.children)
    first = int(node.attributes.get("start", "1"))
    steps = {int(b) - int(a) for a, b in pairwise(old)}
    width = len(old[0]) if old and old[0].startswith("0") else 1
    step = 0 if steps == {0} else 1
    numbers = [str(first + step * at).zfill(width) for at in range(len(node.children))]
    if not steps <= {step}:
        for place, item in enumerate(node.children[1:], 1):
            numbers[place] = marker_of(item).number or str(int(numbers[place - 1]) + 1)
    return numbers


def with_box(item: Node, old: Node | None) -> Node:
    """Give an edited item the box of its task, and a space only where something follows."""
    marker, checked = marker_of(item), item.attributes.get("checked")
    if not checked:
        marker = marker._replace(box="", rest="")
    elif ("x" in marker.box.lower()) != (checked == "true") or not marker.box:
        marker = marker._replace(box="[x]" if checked == "true" else "[ ]")
    words, blocks = words_and_blocks(item)
    is_followed = words or (
        blocks and not (old and old.children[:1] and old.children[0].id == blocks[0].id)
    )
    if (is_followed or checked) and not marker.spaces:
        marker = marker._replace(spaces=" ")
    if checked and not marker.rest:
        marker = marker._replace(rest=" ")
    text = "".join(marker)
    return respelled(item, open=text if item.children or checked else marker.number + marker.sign)
