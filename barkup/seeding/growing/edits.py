"""Random edits of one document. Each is only a proposal: the applier says whether it is valid."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.document.nodes import TEXT, Node, elements, own_text, text_of
from barkup.grammar.declarations import Attribute
from barkup.patch.operations.base import Fields
from barkup.seeding.dice import Dice
from barkup.seeding.growing import words
from barkup.seeding.growing.trees import NoValue, Shapes, Tree, attribute_value, attributes_for
from barkup.seeding.wordings import reworded

Proposal = Fields | None

_LARGEST_NEW = 12
_PLAIN_TYPES = {str: "string", int: "number", float: "number", bool: "boolean"}
_CODE = ("script", "style")
_REMARKS = ("(to be confirmed)", "(new)", "(see below)", "(updated)")
_WORDS = re.compile(r"(?<!\S)(?=((?:\S+ )?)([^\W\d_]{3,}|[^\W\d_a-zA-Z]{2})(\S{0,12}(?: \S+)?))")
"""Matches a word, with the word before it and the word after it on the same line."""


class Proposer(ABC):
    """A source of random operations on one document. Each of `kinds` has a method of its name."""

    kinds: tuple[str, ...]

    def __init__(self, document: Document, dice: Dice) -> None:
        self.document, self._dice = document, dice
        self._nodes = list(document)
        self._by_type: dict[str, list[str]] = defaultdict(list)
        for node in self._nodes:
            self._by_type[node.type].append(node.id)

    def propose(self, kind: str) -> Proposal:
        """Propose an operation of this kind on a random node, or None if that node allows none."""
        fields = getattr(self, "_" + kind.replace("-", "_"))(self._dice.pick(self._nodes))
        return {"op": kind, **fields} if fields else None

    @abstractmethod
    def _new_child(self, parent: Node) -> Tree | None: ...

    def _parent_types(self, node: Node, parent: Node) -> list[str]:
        return [parent.type]

    def _is_movable(self, node: Node) -> bool:
        return node is not self.document.root

    def _remove(self, node: Node) -> Proposal:
        return {"id": node.id} if self._is_movable(node) else None

    def _insert(self, parent: Node) -> Proposal:
        node = self._new_child(parent)
        return node and {"node": node, **self._place_in(parent)}

    def _move(self, node: Node) -> Proposal:
        parent = self.document.parent(node.id)
        if parent is None or not self._is_movable(node):
            return None
        home = self._any(self._dice.pick(self._parent_types(node, parent)))
        return {"id": node.id, **self._place_in(home)}

    def _any(self, type_name: str) -> Node:
        return self.document.node(self._dice.pick(self._by_type[type_name]))

    def _place_in(self, parent: Node) -> dict[str, str]:
        siblings, how = elements(parent), self._dice.pick(("before", "after", "parentId"))
        if how == "parentId" or not siblings:
            return {"parentId": parent.id}
        return {how: self._dice.pick(siblings).id}


class _TreeProposer(Proposer):
    """Proposes edits of a JSON tree, drawn from what its grammar allows."""

    kinds = ("set-attribute", "set-name", "remove", "insert", "move")

    def __init__(self, document: Document, dice: Dice) -> None:
        super().__init__(document, dice)
        self._shapes = Shapes(document.grammar)

    def _set_attribute(self, node: Node) -> Proposal:
        rules = [
            (key, rule) for key, rule in self._attributes_of(node).items() if not rule.read_only
        ]
        if not rules:
            return None
        key, rule = self._dice.pick(rules)
        value = attribute_value(key, rule, self._by_type, node.id, self._dice)
        return None if value is ABSENT else {"id": node.id, "key": key, "value": value}

    def _attributes_of(self, node: Node) -> dict[str, Attribute]:
        """Give the attributes that a node takes: the declared ones, or else those that it has."""
        declared = dict(self.document.grammar.attributes_of(node.type))
        held = {key: _PLAIN_TYPES.get(type(value)) for key, value in node.attributes.items()}
        shown = {key: Attribute(kind) for key, kind in held.items() if kind}
        return declared or shown or {"title": Attribute("string")}

    def _set_name(self, node: Node) -> Proposal:
        return {"id": node.id, "name": words.slug(self._dice)}

    def _parent_types(self, node: Node, parent: Node) -> list[str]:
        types = self.document.grammar.types.items()
        takers = [name for name, kind in types if node.type in kind.allowed]
        return [name for name in takers if name in self._by_type] or [parent.type]

    def _new_child(self, parent: Node) -> Tree | None:
        kind = self.document.grammar.types.get(parent.type)
        if kind is None:
            return {"type": self._dice.pick(elements(parent) or [parent]).type}
        fitting = self._shapes.fitting
        names = fitting(kind.children, 1) or fitting(kind.children, _LARGEST_NEW)
        if not names:
            return None
        try:
            return self._filled(self._shapes.smallest(self._dice.pick(names), self._dice))
        except NoValue:
            return None

    def _filled(self, shape: Tree) -> Tree:
        """Give each new node its required attributes, or one optional attribute if it has none."""
        grammar = self.document.grammar
        kind = grammar.types[shape["type"]]
        spare = [] if kind.required else self._dice.shuffled(kind.attributes)[:1]
        node = {
            "type": shape["type"],
            "attributes": attributes_for(shape, grammar, self._by_type, self._dice, spare),
            "children": [self._filled(child) for child in shape["children"]],
        }
        return {key: value for key, value in node.items() if value}


class _NativeProposer(Proposer):
    """Proposes edits of a document with text, modelled on what it holds, as most lack a grammar."""

    kinds = ("set-attribute", "replace-text", "remove", "insert", "move")

    def _set_attribute(self, node: Node) -> Proposal:
        model = self._any(node.type)
        settings = list(_settings(model).items())
        if not settings:
            return None
        key, value = self._dice.pick(settings)
        if value == node.attributes.get(key):
            value = self._other_value(key, value)
        return {"id": node.id, "key": key, "value": value}

    def _other_value(self, key: str, value: Any) -> object:
        if isinstance(value, str):
            digits = re.fullmatch(r"[0-9]{1,9}", value)
            return str(int(value) + 1) if digits else words.text_for(key, self._dice)
        return not value if isinstance(value, bool) else value + 1

    def _replace_text(self, node: Node) -> Proposal:
        runs = [run.text or "" for run in node.children if run.type == TEXT]
        found = _WORDS.findall(self._dice.pick(runs)) if runs and node.type not in _CODE else []
        for lead, old, trail in self._dice.shuffled(found):
            if new := reworded(lead, old, self._dice):
                return {"id": node.id, "find": lead + old + trail, "with": lead + new + trail}
        # A remark after the last words makes sense in a text of any language.
        last = " ".join(text_of(node).split()[-2:])
        if found and runs[-1].rstrip().endswith(last):
            return {"id": node.id, "find": last, "with": f"{last} {self._dice.pick(_REMARKS)}"}
        return None

    def _is_movable(self, node: Node) -> bool:
        """Whether a node is neither in a sentence nor the only one of its type, like `head`."""
        parent = self.document.parent(node.id)
        return bool(parent and not _has_words(parent) and len(self._by_type[node.type]) > 1)

    def _new_child(self, parent: Node) -> Tree | None:
        siblings = elements(parent)
        if not siblings or _has_words(parent):
            return None
        return self._like(self._dice.pick(siblings), _LARGEST_NEW // 4)

    def _like(self, model: Node, levels: int) -> Tree | None:
        """A new node of the same shape, down to its first words."""
        if model.type in _CODE or not levels:
            return None
        node: Tree = {"type": model.type}
        if settings := _settings(model):
            node["attributes"] = settings
        if _has_words(model):
            return node | {"text": words.sentence(self._dice)}
        if children := elements(model):
            child = self._like(children[0], levels - 1)
            return child and node | {"children": [child]}
        return node


def proposer_for(document: Document, dice: Dice) -> Proposer:
    return (_NativeProposer if document.format.has_text else _TreeProposer)(document, dice)


def edit_kinds(document: Document | None) -> tuple[str, ...]:
    return (_NativeProposer if document and document.format.has_text else _TreeProposer).kinds


def _has_words(node: Node) -> bool:
    return bool(own_text(node).strip())


def _settings(node: Node) -> dict[str, object]:
    """A node's short, plain attributes, without ids, namespaces or prefixed names."""
    return {
        key: value
        for key, value in node.attributes.items()
        if type(value) in _PLAIN_TYPES and len(str(value)) <= 40
        if key not in ("id", "xmlns") and ":" not in key
    }
