"""Everyday edits of a whole section, and of the entries and values that data has instead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.document.sections import level_of, siblings_from
from barkup.seeding.everyday.page import Offer, Page, patch_of_siblings
from barkup.seeding.requests import shown
from barkup.seeding.scope import headings_of, title_of

_CONTAINERS = ("section", "sect1", "sect2", "sect3", "chapter", "example")
_MAYBE_OUTSIDE_A_SECTION = frozenset(
    {"footer", "nav", "aside", "script", "section", "hr", "horizontalRule", "rule"}
    | {"definition", "footnote"}
)
_LONGEST = 40


class NamedSection(NamedTuple):
    """A heading with all that stands under it, or in data one entry."""

    name: str
    """The words with which a request points to the section."""
    nodes: Sequence[Node]
    rank: tuple[object, ...]
    """A key that sections share if they may change places."""
    is_keyed: bool = False
    """Whether the entry is in an object, where order means nothing and no key may repeat."""


def duplicate(page: Page) -> Iterator[Offer]:
    for each in page.dice.shuffled(_sections(page)):
        # The request would not say whether a link inside the copy leads to the copy.
        is_one_value = each.nodes[0].type == "item" and not page.passages
        if not (each.is_keyed or is_one_value) and not _has_inner_reference(page, each):
            request = f"Duplicate {each.name}, and put the copy right after it."
            patch = patch_of_siblings("copy", each.nodes, {"after": each.nodes[-1].id})
            yield Offer(request, patch, each.nodes)


def move(page: Page) -> Iterator[Offer]:
    sections = [each for each in _sections(page) if not each.is_keyed]
    for each in page.dice.shuffled(sections):
        others = [other for other in sections if other.rank == each.rank and other is not each]
        for other in page.dice.shuffled(others)[:2]:
            request = f"Move {each.name} so that it comes just before {other.name}."
            patch = patch_of_siblings("move", each.nodes, {"before": other.nodes[0].id})
            yield Offer(request, patch, [*each.nodes, other.nodes[0]])


def delete(page: Page) -> Iterator[Offer]:
    for each in page.dice.shuffled(_sections(page)):
        whole = ", with its heading and all that is in it" if page.passages else ""
        patch = patch_of_siblings("remove", each.nodes, {})
        yield Offer(f"Delete {each.name}{whole}.", patch, each.nodes)


def _sections(page: Page) -> list[NamedSection]:
    document = page.document
    if not page.passages:
        return [
            NamedSection(name, [node], (parent.id,), bool(node.name) and not page.format.saves_ids)
            for node, name in entries(page)
            if (parent := document.parent(node.id))
        ]
    titles = Counter(title_of(node).casefold() for node in headings_of(page.passages))
    sections = []
    for heading in headings_of(page.candidates):
        title, nodes = title_of(heading), _extent(page, heading)
        if nodes and titles[title.casefold()] == 1 and '"' not in title:
            rank = (list(document.lineage(nodes[0].id))[1].id, nodes[0].type, level_of(heading))
            sections.append(NamedSection(f'the section "{title}"', nodes, rank))
    return sections


def _extent(page: Page, heading: Node) -> list[Node]:
    """List a section's nodes, or its one container. Empty if readers may disagree on its end."""
    level, parent = level_of(heading) or 0, page.document.parent(heading.id)
    before, after = siblings_from(page.document, heading, _LONGEST)
    body = list(takewhile(lambda node: (level_of(node) or level + 1) > level, after))
    if parent is None or not body:
        return []
    if not before and len(body) == len(after):
        is_section = parent.type in _CONTAINERS and parent is not page.document.root
        return [parent] if is_section else []
    has_comments = any(not run.id and not text_of(run) for run in parent.children)
    unclear = any(node.type in _MAYBE_OUTSIDE_A_SECTION for node in body)
    return [] if not level or unclear or has_comments or len(body) == _LONGEST else [heading, *body]


def _has_inner_reference(page: Page, section: NamedSection) -> bool:
    nodes = [node for top in section.nodes for node in walk(top)]
    ids = {node.id for node in nodes}
    return any(
        isinstance(value, str) and value.rpartition("#")[2].rpartition("/")[2] in ids
        for node in nodes
        for each in (node, *(mark for run in node.children for mark in run.marks))
        for key, value in each.attributes.items()
        if key not in page.format.id_keys
    )


_LABEL_KEYS = ("title", "name", "label", "heading", "caption", "prompt", "text", "value")
_LONGEST_LABEL = 60
_REMARKS = ("new", "draft", "updated")
_DATA_TYPES = ("object", "array", "item")


def entries(page: Page) -> list[tuple[Node, str]]:
    """List the nodes that a name, a label or first words identify, each with those words."""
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
    """Make up another value of the same kind, or None if there is no plausible one."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + page.dice.between(1, 9)
    if isinstance(value, str) and (key in _LABEL_KEYS or re.match(r"[A-Z]\w* \w", value)):
        is_short = len(value) <= _LONGEST_LABEL
        return f"{value} ({page.dice.pick(_REMARKS)})" if value.strip() and is_short else None
    return None
