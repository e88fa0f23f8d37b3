"""Turns nodes into plain values, and new values into nodes that reuse the old ones."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from barkup.document.nodes import Node
from barkup.text.frozen import FrozenDict
from barkup.text.jsontext import write_json
from barkup.text.sequences import gaps, matching
from barkup.text.values import same_value

OBJECT, ARRAY, ITEM, ALIAS, STREAM = "object", "array", "item", "alias", "stream"
VALUE, TARGET = "value", "of"
"""An item has only the attribute `VALUE`, and an alias only `TARGET`."""
ID_KEYS = ("id", "_id", "_key")
_MOST_COMPARISONS = 10_000
KeysOf = Callable[[Node], Sequence[str]]
"""A function that lists the keys of an object as they were written before the patch."""


def is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def own_id(scalars: Mapping[str, object]) -> str:
    """Give the id that an object stores, or an empty string if it has none."""
    for key in ID_KEYS:
        value = scalars.get(key)
        if type(value) is int or (type(value) is str and value):
            return str(value)
    return ""


def value_of(node: Node, keys_of: KeysOf | None = None) -> Any:
    """Give the plain value of a node. An alias is `*name`, so that restating it keeps it.

    With `keys_of`, the keys of each object are in the file's order.
    """
    if node.type == OBJECT:
        members = node.attributes | {n.name or "": value_of(n, keys_of) for n in node.children}
        order = keys_of(node) if keys_of else ()
        return {key: members[key] for key in order if key in members} | members
    if node.type == ALIAS:
        return f"*{node.attributes.get(TARGET)}"
    if node.type == ITEM:
        return node.attributes.get(VALUE)
    return [value_of(child, keys_of) for child in node.children]


def holding(value: object, name: str | None, old: Node | None, mint: Callable[[str], str]) -> Node:
    """Make the node for a value. Whatever `old` already holds keeps its id and its spelling."""
    if old is not None and old.type == ALIAS and same_value(value_of(old), value):
        return old._replace(name=name)
    kind = _type_for(value)
    earlier = old.children if old is not None and old.type == kind else ()
    attributes: dict[str, object] = {}
    children: list[Node] = []
    if isinstance(value, dict):
        members = {child.name or "": child for child in earlier}
        for key, item in value.items():
            member = members.get(key)
            if is_nested(item) or (member and member.type == ALIAS and value_of(member) == item):
                children.append(holding(item, key, member, mint))
            else:
                attributes[key] = item
    elif isinstance(value, list):
        twins = _twins(earlier, value)
        children = [holding(item, None, twins.get(at), mint) for at, item in enumerate(value)]
    else:
        attributes[VALUE] = value
    node = old._replace(name=name) if old else Node(mint(kind), kind, name)
    # A number that is only restated keeps its digits.
    attributes |= {
        key: item
        for key, item in node.attributes.items()
        if key in attributes and same_value(item, attributes[key])
    }
    return node._replace(type=kind, attributes=FrozenDict(attributes), children=tuple(children))


def _type_for(value: object) -> str:
    if isinstance(value, dict):
        return OBJECT
    return ARRAY if isinstance(value, list) else ITEM


def _twins(nodes: Sequence[Node], values: Sequence[object]) -> dict[int, Node]:
    """Find the old node that each item of a new array continues, by the item's index."""
    old, new = [_identity(value_of(node)) for node in nodes], [*map(_identity, values)]
    pairs = matching(old, new)
    spare: dict[str, list[int]] = {}
    between = list(gaps(pairs, len(old), len(new)))
    for start, end, _, _ in between:
        for at in range(start, end):
            spare.setdefault(old[at], []).append(at)
    found = {new_at: at for at, new_at in pairs}
    # An item that is out of its old order has been moved.
    found |= {
        at: spare[new[at]].pop()
        for _, _, start, end in between
        for at in range(start, end)
        if spare.get(new[at])
    }
    # Any other item is taken for an edit of an old item that stood in the same gap.
    taken = set(found.values())
    for start, end, new_start, new_end in between:
        left = [at for at in range(start, end) if at not in taken]
        wanting = [at for at in range(new_start, new_end) if at not in found]
        if len(left) == len(wanting):
            found.update(zip(wanting, left, strict=True))
        elif len(left) * len(wanting) <= _MOST_COMPARISONS:
            found |= _most_alike({at: nodes[at] for at in left}, {at: values[at] for at in wanting})
    return {new_at: nodes[at] for new_at, at in found.items()}


def _most_alike(nodes: dict[int, Node], values: dict[int, object]) -> dict[int, int]:
    """Pair new objects with old ones that have at least half of their members in common.

    A wrong guess would give one item the comments, the anchor and the tags of another.
    """
    olds = {at: value_of(node) for at, node in nodes.items() if node.type == OBJECT}
    shares = [
        (_share_kept(old, new), at, place)
        for place, new in values.items()
        if isinstance(new, dict)
        for at, old in olds.items()
        if old
    ]
    found: dict[int, int] = {}
    for share, at, place in sorted(shares, key=itemgetter(0), reverse=True):
        if share >= 1 / 2 and place not in found and at not in found.values():
            found[place] = at
    return found


def _share_kept(old: dict[str, object], new: dict[str, object]) -> float:
    return sum(key in new and same_value(item, new[key]) for key, item in old.items()) / len(old)


def _identity(value: object) -> str:
    """Give the text by which an item is matched: its stored id, or else its whole value."""
    if isinstance(value, dict):
        return f"#{name}" if (name := own_id(value)) else write_json(dict(sorted(value.items())))
    return write_json(value)
