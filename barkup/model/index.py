"""Finds a node, its parent and its place by id."""

from typing import NamedTuple

from barkup import limits
from barkup.model.issues import DocumentError, unreadable
from barkup.model.nodes import Node
from barkup.model.overlay import Overlay

WIDE = 48
"""From this many children on, a parent's `Order` is worth keeping."""


class Index(NamedTuple):
    """By id: each node, and the id of each node's parent. The root is not among the latter."""

    nodes: Overlay[Node]
    parents: Overlay[str]
    unsure: frozenset[str] | None = None
    """The only nodes that may break the grammar, if the loader vouches for the others."""


class Order(NamedTuple):
    """Where each element stands among one parent's children."""

    ordinals: dict[str, int]
    """By id, how many elements come before it."""
    places: list[int]
    """By ordinal, its index in `children`, where runs count too."""

    @classmethod
    def of(cls, parent: Node) -> "Order":
        children = parent.children
        places = [place for place, child in enumerate(children) if child.id]
        return cls({children[place].id: count for count, place in enumerate(places)}, places)


def indexed(root: Node) -> Index:
    nodes, level = {root.id: root}, [root]
    parents: dict[str, str] = {}
    for _ in range(limits.DEPTH):
        parents |= {child.id: node.id for node in level for child in node.children if child.id}
        level = [child for node in level for child in node.children if child.id]
        nodes |= {node.id: node for node in level}
        if not level or len(nodes) > limits.NODES:
            break
    if level or len(nodes) > limits.NODES:
        raise too_large(len(nodes))
    return Index(Overlay(nodes), Overlay(parents))


def too_large(count: int) -> DocumentError:
    """The refusal of a document with `count` nodes so far, or else of one nested too deeply."""
    if count > limits.NODES:
        return unreadable("too-many-nodes", f"A document may have {limits.NODES:,} nodes at most.")
    return unreadable("too-deep", f"A document may be {limits.DEPTH} levels deep at most.")
