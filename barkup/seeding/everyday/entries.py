"""Edits of data and of trees, which have entries and values where prose has words."""

import re
from collections import Counter
from collections.abc import Iterator

from barkup.document.nodes import Node, own_text
from barkup.seeding.everyday.page import Offer, Page
from barkup.seeding.growing import words
from barkup.seeding.requests import shown

_LABEL_KEYS = ("title", "name", "label", "heading", "caption", "prompt", "text", "value")
_LONGEST_LABEL = 60
_DATA_TYPES = ("object", "array", "item")


def entries(page: Page) -> list[tuple[Node, str]]:
    """Each node that a name, a label or its first words tell apart, and how a request says so."""
    nodes = list(page.document)
    seen = Counter(
        each
        for node in nodes
        for each in (node.name, *node.attributes, *node.attributes.values())
        if isinstance(each, str)
    )
    found = []
    for node in nodes[1:]:
        labels = (node.name, *map(node.attributes.get, _LABEL_KEYS))
        label = next((each for each in labels if isinstance(each, str) and seen[each] == 1), "")
        if label and len(label) <= _LONGEST_LABEL:
            kind = "entry" if node.type in _DATA_TYPES else node.type
            found.append((node, f"the {kind} {shown(label)}"))
        elif start := own_text(node).strip() and page.opening(node):
            found.append((node, f'the {node.type} block that begins "{start}"'))
    return found


def set_value(page: Page) -> Iterator[Offer]:
    places = [] if page.passages else [(page.document.root, "the top level"), *entries(page)]
    settings = [(node, name, key) for node, name in places for key in node.attributes]
    for node, name, key in page.dice.shuffled(settings):
        value = None if key in ("id", "value") else _other(key, node.attributes[key], page)
        if value is not None:
            edit = {"op": "set-attribute", "id": node.id, "key": key, "value": value}
            yield Offer(f"In {name}, set {key} to {shown(value)}.", [edit], [node])


def _other(key: str, value: object, page: Page) -> object:
    """None where no new value would look like the old."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + page.dice.between(1, 9)
    if isinstance(value, str) and (key in _LABEL_KEYS or re.match(r"[A-Z]\w* \w", value)):
        return words.phrase(page.dice).capitalize()
    return None
