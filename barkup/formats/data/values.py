"""Nodes as plain values, and new values lined up with the nodes that held the old ones."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from barkup.document.nodes import Node
from barkup.text.frozen import FrozenDict
from barkup.text.jsontext import write_json
from barkup.text.sequences import gaps, matching
from barkup.text.values import same_value

OBJECT, ARRAY, ITEM, ALIAS, STREAM = "object", "array", "item", "alias", "stream"
VALUE, TARGET = "value", "of"
"""The one attribute of an item, and of an alias."""
ID_KEYS = ("id", "_id", "_key")


def is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def own_id(scalars: Mapping[str, object]) -> str:
    """The id that an object gives itself, or nothing."""
    for key in ID_KEYS:
        value = scalars.get(key)
        if type(value) is int or (type(value) is str and value):
            return str(value)
    return ""


def value_of(node: Node) -> Any:
    """An alias stays as it is written, so a value that restates it keeps it."""
    if node.type == OBJECT:
        return {**node.attributes, **{child.name: value_of(child) for child in node.children}}
    if node.type == ALIAS:
        return f"*{node.attributes.get(TARGET)}"
    if node.type == ITEM:
        return node.attributes.get(VALUE)
    return [value_of(child) for child in node.children]


def holding(value: object, name: str | None, old: Node | None, mint: Callable[[str], str]) -> Node:
    """The node for a value. Whatever `old` already holds keeps its id and its spelling."""
    if old is not None and old.type == ALIAS and same_value(value_of(old), value):
        return old._replace(name=name)
    kind = OBJECT if isinstance(value, dict) else ARRAY if isinstance(value, list) else ITEM
    earlier = old.children if old is not None and old.type == kind else ()
    attributes: dict[str, object] = {}
    children: list[Node] = []
    if isinstance(value, dict):
        members = {child.name or "": child for child in earlier}
        for key, item in ({key: value[key] for key in members if key in value} | value).items():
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
    if same_value(node.attributes, attributes):
        attributes = node.attributes
    return node._replace(type=kind, attributes=FrozenDict(attributes), children=tuple(children))


def _twins(nodes: Sequence[Node], values: Sequence[object]) -> dict[int, Node]:
    """For the place of each new item, the old one: equal, or else in the place of one that went."""
    old, new = [_identity(value_of(node)) for node in nodes], [*map(_identity, values)]
    pairs = matching(old, new)
    spare: dict[str, list[int]] = {}
    between = list(gaps(pairs, len(old), len(new)))
    for start, end, _, _ in between:
        for at in range(start, end):
            spare.setdefault(old[at], []).append(at)
    found = {new_at: at for at, new_at in pairs}
    found |= {
        at: spare[new[at]].pop()
        for _, _, start, end in between
        for at in range(start, end)
        if spare.get(new[at])
    }
    taken = set(found.values())
    for start, end, new_start, new_end in between:
        left = [at for at in range(start, end) if at not in taken]
        wanting = [at for at in range(new_start, new_end) if at not in found]
        found.update(zip(wanting, left, strict=False))
    return {new_at: nodes[at] for new_at, at in found.items()}


def _identity(value: object) -> str:
    if isinstance(value, dict):
        return f"#{name}" if (name := own_id(value)) else write_json(dict(sorted(value.items())))
    return write_json(value)
