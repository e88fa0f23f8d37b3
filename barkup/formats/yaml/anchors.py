"""Resolves anchors and aliases, and limits how large they may make the file's value."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from barkup import limits
from barkup.document.issues import Violation
from barkup.document.nodes import Node, walk
from barkup.document.reasons import Reason
from barkup.formats.data.values import ALIAS, ITEM, OBJECT, STREAM
from barkup.formats.yaml.spelling import Entry, EntrySpelling, entries, spelling_of
from barkup.text.wording import quote


class Owner(NamedTuple):
    """The place of an anchor or an alias: a node, or one of its scalar members or keys."""

    node_id: str
    key: str | None


class _Expansion(NamedTuple):
    """A value with all of its aliases written out."""

    value: object
    size: int = 1
    """How many values the expansion is made of."""
    levels: int = 1
    """How deeply the expansion nests."""


class BadAlias(Exception):
    """Raised for an alias that has no anchor, contains itself, or makes the file too large."""

    def __init__(self, reason: Reason, message: str, node_id: str, hint: str | None = None) -> None:
        self.violation = Violation("invalid-reference", reason, message, node_id, hint=hint)


class Aliases:
    """Resolves every alias of a file in one pass, making each shared value only once."""

    def __init__(self, root: Node) -> None:
        self.targets: dict[Owner, Owner] = {}
        """For each alias, the place of its anchor."""
        self.meanings: dict[Owner, object] = {}
        """For each alias, its value."""
        self.owners: set[Owner] = set()
        """The places of all anchors."""
        self.values: list[tuple[Node, object]] = []
        """The file's documents, each with its value once aliases and merges are resolved."""
        self._added = 0
        for document in root.children if root.type == STREAM else [root]:
            self._anchors: dict[str, tuple[Owner, _Expansion] | None] = {}
            """This document's anchors so far. None marks one whose value is still being read."""
            self.values.append((document, self._expand(document, document.id, 1).value))

    def _expand(self, entry: Entry, holder_id: str, depth: int) -> _Expansion:
        spelling = spelling_of(entry)
        for sign, name in _in_key(spelling):
            key_owner = Owner(holder_id, f"key {entry.name}")
            if sign == "&":
                self._anchors[name] = key_owner, _Expansion(entry.name)
            else:
                self._follow(name, key_owner, depth)
        if entry.type == ALIAS:
            return self._follow(str(spelling.value), _owner(entry, holder_id), depth)
        if anchor := spelling.anchor:
            self._anchors[anchor] = None
            self.owners.add(_owner(entry, holder_id))
        if isinstance(entry, Node) and entry.type != ITEM:
            expansion = self._expand_collection(entry, depth)
        else:
            expansion = _Expansion(spelling.value)
        if anchor and self._anchors[anchor] is None:
            self._anchors[anchor] = _owner(entry, holder_id), expansion
        return expansion

    def _expand_collection(self, node: Node, depth: int) -> _Expansion:
        inside = entries(node)
        found = [self._expand(each, node.id, depth + 1) for each in inside]
        values = [each.value for each in found]
        return _Expansion(
            _mapping(inside, values) if node.type == OBJECT else values,
            1 + sum(each.size for each in found),
            1 + max((each.levels for each in found), default=0),
        )

    def _follow(self, name: str, alias: Owner, depth: int) -> _Expansion:
        anchored = self._anchors.get(name)
        if anchored is None:
            fault = (
                "is inside what it names" if name in self._anchors else "has no anchor before it"
            )
            hint = f"Keep {quote(name)} above its aliases, or remove them too."
            raise BadAlias("bad-alias", f"The alias {quote(name)} {fault}.", alias.node_id, hint)
        self.targets[alias], expansion = anchored
        self.meanings[alias] = expansion.value
        self._added += expansion.size
        if self._added > limits.ALIASED_VALUES or depth + expansion.levels > limits.DEPTH + 2:
            message = (
                f"Aliases may stand for {limits.ALIASED_VALUES:,} values, "
                f"and {limits.DEPTH} levels, at most."
            )
            raise BadAlias("too-many-aliases", message, alias.node_id)
        return expansion


def _owner(entry: Entry, holder_id: str) -> Owner:
    return Owner(entry.id, None) if isinstance(entry, Node) else Owner(holder_id, entry.name)


def _mapping(inside: list[Entry], values: list[object]) -> dict[str | None, object]:
    """Make a mapping's value, with the members that its `<<` key merges in."""
    own, merged = {}, {}
    for entry, value in zip(inside, values, strict=True):
        sources = value if isinstance(value, list) else [value]
        if spelling_of(entry).key == "<<" and all(isinstance(each, dict) for each in sources):
            merged = {key: item for each in reversed(sources) for key, item in each.items()}
        else:
            own[entry.name] = value
    return merged | own


def _in_key(spelling: EntrySpelling) -> Iterator[tuple[str, str]]:
    """Yield the sign, `&` or `*`, and the name of each anchor and alias in an entry's key."""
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
    """List the anchors and aliases of a node and its scalars, so that versions can be compared."""
    found: list[object] = []
    for spelling in (node.source, *node.source.scalars):
        in_key = list(_in_key(spelling))
        if spelling.anchor or in_key:
            found.append((spelling.name, spelling.anchor, in_key))
    if node.type == ALIAS:
        found.append(node.attributes)
    return found


def has_links(root: Node) -> bool:
    """Tell whether there is an anchor or an alias in a node or anywhere under it."""
    return any(links(node) for node in walk(root))
