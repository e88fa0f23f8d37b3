"""Anchors and aliases: what each alias means, and how large it makes the file's value."""

from collections.abc import Iterator
from typing import Any

import yaml

from barkup import limits
from barkup.document.issues import Violation
from barkup.document.nodes import Node, walk
from barkup.document.reasons import Reason
from barkup.formats.data.values import ALIAS, ITEM, OBJECT, STREAM
from barkup.formats.yaml.spelling import Entry, Spelling, entries, spelling_of
from barkup.text.wording import quote

Owner = tuple[str, str | None]
"""A node's id, and a key if it is about one of the node's scalars or keys."""


class BadAlias(Exception):
    def __init__(self, reason: Reason, message: str, node_id: str, hint: str | None = None) -> None:
        self.violation = Violation("invalid-reference", reason, message, node_id, hint=hint)


class Aliases:
    """One pass over a file, in which a shared value is made once however often it is used."""

    def __init__(self, root: Node) -> None:
        self.targets: dict[Owner, Owner] = {}
        """For each alias, what bears its anchor."""
        self.meanings: dict[Owner, object] = {}
        """For each alias, its value."""
        self.owners: set[Owner] = set()
        """All that bears an anchor."""
        self.values: list[tuple[Node, object]] = []
        """Each document with its aliases and merges resolved."""
        self._added = 0
        for document in root.children if root.type == STREAM else [root]:
            self._anchors: dict[str, tuple[Owner, object, int, int] | None] = {}
            self.values.append((document, self._value(document, document.id, 1)[0]))

    def _value(self, entry: Entry, holder: str, depth: int) -> tuple[object, int, int]:
        """With how many values it has and how deep it is, once its aliases are written out."""
        spelling = spelling_of(entry)
        owner: Owner = (entry.id, None) if isinstance(entry, Node) else (holder, entry.name)
        for sign, name in _in_key(spelling):
            if sign == "&":
                self._anchors[name] = (holder, f"key {entry.name}"), entry.name, 1, 1
            else:
                self._follow(name, (holder, f"key {entry.name}"), depth)
        if entry.type == ALIAS:
            return self._follow(str(spelling.value), owner, depth)
        if anchor := spelling.anchor:
            self._anchors[anchor] = None
            self.owners.add(owner)
        value, size, levels = spelling.value, 1, 1
        if isinstance(entry, Node) and entry.type != ITEM:
            inside = entries(entry)
            found = [self._value(each, entry.id, depth + 1) for each in inside]
            value = [each[0] for each in found]
            value = _mapping(inside, value) if entry.type == OBJECT else value
            size += sum(each[1] for each in found)
            levels += max((each[2] for each in found), default=0)
        if anchor and self._anchors[anchor] is None:
            self._anchors[anchor] = owner, value, size, levels
        return value, size, levels

    def _follow(self, name: str, alias: Owner, depth: int) -> tuple[object, int, int]:
        anchored = self._anchors.get(name)
        if anchored is None:
            fault = (
                "is inside what it names" if name in self._anchors else "has no anchor before it"
            )
            hint = f"Keep {quote(name)} above its aliases, or remove them too."
            raise BadAlias("bad-alias", f"The alias {quote(name)} {fault}.", alias[0], hint)
        self.targets[alias], value, size, levels = anchored
        self.meanings[alias] = value
        self._added += size
        if self._added > limits.ALIASED_VALUES or depth + levels > limits.DEPTH + 2:
            message = (
                f"Aliases may stand for {limits.ALIASED_VALUES:,} values, "
                f"and {limits.DEPTH} levels, at most."
            )
            raise BadAlias("too-many-aliases", message, alias[0])
        return value, size, levels


def _mapping(inside: list[Entry], values: list[object]) -> dict[str | None, object]:
    own, merged = {}, {}
    for entry, value in zip(inside, values, strict=True):
        sources = value if isinstance(value, list) else [value]
        if spelling_of(entry).key == "<<" and all(isinstance(each, dict) for each in sources):
            merged = {key: item for each in reversed(sources) for key, item in each.items()}
        else:
            own[entry.name] = value
    return merged | own


def _in_key(spelling: Spelling) -> Iterator[tuple[str, str]]:
    if "&" in spelling.key or "*" in spelling.key:
        signs = {yaml.AnchorToken: "&", yaml.AliasToken: "*"}
        try:
            token: Any
            for token in yaml.scan(spelling.key):
                if type(token) in signs:
                    yield signs[type(token)], token.value
        except yaml.YAMLError:
            return


def links(node: Node) -> list[object]:
    """The anchors and aliases in a node's own spelling."""
    own: list[Spelling] = [node.source, *node.source.scalars]
    found = [(each.name, each.anchor, *_in_key(each)) for each in own]
    return [each for each in found if any(each[1:])] + [node.attributes] * (node.type == ALIAS)


def has_links(root: Node) -> bool:
    return any(links(node) for node in walk(root))
