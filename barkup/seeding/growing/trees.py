"""Trees of a given size that are valid under any grammar."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.errors import BarkupError
from barkup.grammar.declarations import Attribute
from barkup.grammar.grammar import Grammar
from barkup.seeding.dice import Dice
from barkup.seeding.growing.values import value_for
from barkup.seeding.growing.words import slug
from barkup.text.wording import plural, quote

Tree = dict[str, Any]
Targets = Mapping[str, Sequence[str]]
"""The ids of a document's nodes, by type."""

_ATTEMPTS = 30
_USUAL_WIDTH = 4
_USUAL_DEPTH = 5


class NoValue(Exception):
    """A node of this type cannot be made, since a required attribute has no value."""

    def __init__(self, kind: str, key: str) -> None:
        self.kind, self.key = kind, key


class Shapes:
    """The smallest valid subtree of each type that has one."""

    def __init__(self, grammar: Grammar, barred: Collection[str] = ()) -> None:
        self.grammar = grammar
        self.sizes: dict[str, int] = {}
        usable = {name: kind for name, kind in grammar.types.items() if name not in barred}
        for _ in range(len(usable)):
            before = dict(self.sizes)
            for name, kind in usable.items():
                children = [self.sizes[each] for each in kind.children if each in self.sizes]
                if children or not kind.min_children:
                    self.sizes[name] = 1 + kind.min_children * min(children, default=0)
            if self.sizes == before:
                break

    def fitting(self, names: Sequence[str], room: int) -> list[str]:
        return [name for name in names if self.sizes.get(name, room + 1) <= room]

    def smallest(self, name: str, dice: Dice) -> Tree:
        """Build a smallest valid subtree of this type, as yet without ids or attributes."""
        kind = self.grammar.types[name]
        choices = self.fitting(kind.children, (self.sizes[name] - 1) // (kind.min_children or 1))
        children = [self.smallest(dice.pick(choices), dice) for _ in range(kind.min_children)]
        return {"type": name, "children": children}


def grow(grammar: Grammar, sizes: tuple[int, int], dice: Dice) -> Document:
    """A valid document whose number of nodes is within `sizes`."""
    # A grammar that describes itself is an XML schema or an editor's, with rules beyond these.
    if not grammar.types or hasattr(grammar, "describe"):
        raise BarkupError(
            "Generating trees needs a grammar of tree JSON. Give one, or a document to start from."
        )
    lacking: dict[str, str] = {}
    for attempt in range(_ATTEMPTS + len(grammar.types)):
        shapes = Shapes(grammar, lacking)
        roots = shapes.fitting(grammar.roots, sizes[1])
        if not roots:
            break
        nodes = _skeleton(shapes, dice.pick(roots), dice.between(*sizes), dice)
        if len(nodes) < sizes[0]:
            continue
        try:
            return Document.from_dict(_filled(nodes, grammar, dice), grammar)
        except NoValue as fault:
            # A reference may find its target in the next tree; a schema stays as it is.
            if grammar.types[fault.kind].attributes[fault.key].ref is None or attempt > 5:
                lacking[fault.kind] = fault.key
    raise BarkupError(_why_not(grammar, sizes, lacking))


def attribute_value(key: str, rule: Attribute, targets: Targets, own_id: str, dice: Dice) -> object:
    """Draw a valid value, or `ABSENT` if there is none. A node refers to itself only if it must."""
    if rule.ref is None:
        return value_for(key, rule, dice)
    pools = [targets[name] for name in rule.ref or targets if targets.get(name)]
    drawn = [dice.pick(dice.pick(pools)) for _ in range(8)] if pools else []
    allowed = [each for each in drawn if not rule.breach(each)]
    others = [each for each in allowed if each != own_id]
    return next(iter(others or (allowed if rule.required else ())), ABSENT)


def attributes_for(
    node: Tree, grammar: Grammar, targets: Targets, dice: Dice, optional: Collection[str]
) -> dict[str, object]:
    """Draw a node's required attributes, and the `optional` ones that can be given a value."""
    values = {}
    for key, rule in grammar.attributes_of(node["type"]).items():
        if rule.required or key in optional:
            value = attribute_value(key, rule, targets, node.get("id", ""), dice)
            if value is not ABSENT:
                values[key] = value
            elif rule.required:
                raise NoValue(node["type"], key)
    return values


def _skeleton(shapes: Shapes, root: str, size: int, dice: Dice) -> list[Tree]:
    """Grow a tree and list its nodes, root first. It stays narrow and shallow while it can."""
    nodes: list[tuple[Tree, int]] = []
    width, depth = _USUAL_WIDTH, _USUAL_DEPTH

    def enter(tree: Tree, level: int) -> list[tuple[Tree, int]]:
        below = [entry for child in tree["children"] for entry in enter(child, level + 1)]
        return [(tree, level), *below]

    def choices(parent: Tree, level: int) -> list[str]:
        kind = shapes.grammar.types[parent["type"]]
        if len(parent["children"]) == kind.max_children or level >= limits.DEPTH // 2:
            return []
        return shapes.fitting(kind.children, size - len(nodes))

    nodes += enter(shapes.smallest(root, dice), 1)
    while parents := [entry for entry in nodes if choices(*entry)]:
        while parents:
            place = dice.between(0, len(parents) - 1)
            parent, level = parents[place]
            names = choices(parent, level)
            if names and len(parent["children"]) < width and level < depth:
                parent["children"].append(shapes.smallest(dice.pick(names), dice))
                added = enter(parent["children"][-1], level + 1)
                nodes += added
                parents += added
            else:
                parents[place] = parents[-1]
                parents.pop()
        width, depth = width + max(1, width // 4), depth + 1
    return [tree for tree, _ in nodes]


def _filled(nodes: list[Tree], grammar: Grammar, dice: Dice) -> Tree:
    targets = defaultdict(list)
    # Ids are shuffled, so that an id says nothing of a node's place or of which others exist.
    for node, number in zip(nodes, dice.shuffled(range(1, len(nodes) + 1)), strict=True):
        node["id"] = f"n{number}"
        targets[node["type"]].append(node["id"])
    for node in nodes:
        rules = grammar.attributes_of(node["type"]).items()
        optional = [key for key, rule in rules if dice.chance(0.4 if rule.ref is None else 0.15)]
        node["attributes"] = attributes_for(node, grammar, targets, dice, optional)
        if dice.chance(0.4):
            node["name"] = slug(dice)
    return nodes[0]


def _why_not(grammar: Grammar, sizes: tuple[int, int], lacking: Mapping[str, str]) -> str:
    shapes = Shapes(grammar, lacking)
    smallest = min(
        (shapes.sizes[name] for name in grammar.roots if name in shapes.sizes), default=0
    )
    reasons = [
        f"No value was found for the required attribute {quote(key)} of {quote(kind)}: "
        'give its schema "examples", or its reference a type that can occur.'
        for kind, key in lacking.items()
    ]
    if smallest > sizes[1]:
        reasons.append(f"Its smallest has {plural(smallest, 'node')}.")
    elif smallest and not reasons:
        reasons.append("Its trees do not grow to that size.")
    elif not reasons:
        reasons.append("Every root needs children that need children without end.")
    wanted = f"{sizes[0]:,} to {plural(sizes[1], 'node')}"
    return " ".join([f"The grammar gives no valid tree of {wanted}.", *reasons])
