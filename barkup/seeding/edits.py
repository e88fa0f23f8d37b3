"""Random edits of one document. Each is only a proposal: the applier says whether it is valid."""

from collections import defaultdict
from typing import Any

from barkup.core.changes import ABSENT
from barkup.core.declarations import Attribute
from barkup.core.document import Document
from barkup.core.nodes import Node, elements
from barkup.seeding.dice import Dice
from barkup.seeding.trees import NoValue, Shapes, Tree, attribute_value, attributes_for
from barkup.seeding.words import slug

Proposal = dict[str, Any] | None

_LARGEST_NEW = 12


class Edits:
    kinds: tuple[str, ...] = ("set-attribute", "set-name", "remove", "insert", "move")

    def __init__(self, document: Document, dice: Dice) -> None:
        self.document, self._dice = document, dice
        self._nodes = list(document)
        self._shapes = Shapes(document.grammar)
        self._by_type: dict[str, list[str]] = defaultdict(list)
        for node in self._nodes:
            self._by_type[node.type].append(node.id)

    def propose(self, kind: str) -> Proposal:
        """An operation on a random node, or None if that node offers none."""
        fields = getattr(self, "_" + kind.replace("-", "_"))(self._dice.pick(self._nodes))
        return {"op": kind, **fields} if fields else None

    def _set_attribute(self, node: Node) -> Proposal:
        rules = [item for item in self._attributes_of(node).items() if not item[1].read_only]
        if not rules:
            return None
        key, rule = self._dice.pick(rules)
        value = attribute_value(key, rule, self._by_type, node.id, self._dice)
        return None if value is ABSENT else {"id": node.id, "key": key, "value": value}

    def _attributes_of(self, node: Node) -> dict[str, Attribute]:
        """Where nothing is declared, the node's own attributes show what it takes."""
        grammar = self.document.grammar
        if grammar.attributes_of(node.type):
            return dict(grammar.attributes_of(node.type))
        kinds = {str: "string", int: "number", float: "number", bool: "boolean"}
        held = {key: kinds.get(type(value)) for key, value in node.attributes.items()}
        return {key: Attribute(kind) for key, kind in held.items() if kind} or {
            "title": Attribute("string")
        }

    def _set_name(self, node: Node) -> Proposal:
        return {"id": node.id, "name": slug(self._dice)}

    def _remove(self, node: Node) -> Proposal:
        return {"id": node.id}

    def _insert(self, parent: Node) -> Proposal:
        node = self._new_child(parent)
        return node and {"node": node, **self._place_in(parent)}

    def _move(self, node: Node) -> Proposal:
        parent = self.document.parent(node.id)
        if parent is None:
            return None
        types = self.document.grammar.types
        takers = [
            name for name in self._by_type if name in types and node.type in types[name].allowed
        ]
        home = self._dice.pick(self._by_type[self._dice.pick(takers or [parent.type])])
        return {"id": node.id, **self._place_in(self.document.node(home))}

    def _place_in(self, parent: Node) -> dict[str, str]:
        siblings, how = elements(parent), self._dice.pick(("before", "after", "parentId"))
        if how == "parentId" or not siblings:
            return {"parentId": parent.id}
        return {how: self._dice.pick(siblings).id}

    def _new_child(self, parent: Node) -> Tree | None:
        kind = self.document.grammar.types.get(parent.type)
        if kind is None:
            siblings = elements(parent)
            return {"type": self._dice.pick(siblings).type} if siblings else None
        fitting = self._shapes.fitting
        names = fitting(kind.children, 1) or fitting(kind.children, _LARGEST_NEW)
        try:
            return (
                self._filled(self._shapes.smallest(self._dice.pick(names), self._dice))
                if names
                else None
            )
        except NoValue:
            return None

    def _filled(self, shape: Tree) -> Tree:
        """With its required attributes, or if it has none with one other."""
        grammar = self.document.grammar
        kind = grammar.types[shape["type"]]
        spare = [] if kind.required else self._dice.shuffled(kind.attributes)[:1]
        node = {
            "type": shape["type"],
            "attributes": attributes_for(shape, grammar, self._by_type, self._dice, spare),
            "children": [self._filled(child) for child in shape["children"]],
        }
        return {key: value for key, value in node.items() if value}
