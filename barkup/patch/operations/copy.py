"""Copies nodes as they are spelled, with fresh ids that the references among them follow."""

import re
from collections.abc import Sequence
from itertools import chain, repeat

from barkup import limits
from barkup.document.effects import Change
from barkup.document.nodes import Node, walk
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Placed, optional, required
from barkup.patch.operations.structure import added, destination, stretch_through
from barkup.patch.size import characters, count_compounding, too_large, too_many_nodes
from barkup.patch.stored_ids import LINK_KEY, REFERENCE_KEYS, stored_ids

_SMALLEST_NODE = 4


class Copy(Placed):
    name, summary = "copy", 'Copy a node, or with "through" all siblings up to that one'
    overwrites = False
    synonyms = ("clone", "duplicate", "copy-node", "duplicate-node")
    id: str = required("id")
    through: str | None = optional("id")

    def apply(self, draft: Draft) -> Change:
        originals = draft.contents(stretch_through(draft, self.id, self.through, "copied"))
        parent_id = destination(draft, self.placement)
        # Copies of copies grow so fast that the limits cannot wait for the end of the patch.
        holder = Node("", "", children=tuple(originals))
        draft.copied_characters += characters(holder, _SMALLEST_NODE)
        if draft.copied_characters > limits.DOCUMENT_BYTES:
            raise too_large()
        ids = [node.id for node in walk(holder)]
        if len(draft.touched) + len(ids) > limits.NODES:
            raise too_many_nodes()
        count_compounding(len(draft.copies.intersection(ids)), draft)
        copies = _Copier(originals, draft).copies()
        draft.put(copies, self.placement)
        return added(self.name, copies, parent_id, self.placement)


class _Copier:
    def __init__(self, originals: Sequence[Node], draft: Draft) -> None:
        self._originals, self._draft = originals, draft
        self._fresh: dict[str, str] = {}
        """For each original that has a stored id, the id of its copy."""
        self._followed: dict[str, str] = {}
        """For each stored id, the one that references to it must now name."""
        self._given: set[str] = set()
        for node in (each for root in originals for each in walk(root)):
            if stored := self._own_id(node):
                self._fresh[node.id] = self._name_after(stored)
                self._followed.setdefault(stored, self._fresh[node.id])

    def copies(self) -> list[Node]:
        return [self._copy(node) for node in self._originals]

    def _own_id(self, node: Node) -> str | None:
        format = self._draft.format
        stored = next(iter(stored_ids(node, format).values()), node.saved_id)
        return (
            stored if stored and format.id_scope(node, self._draft.original) is not None else None
        )

    def _name_after(self, stored: str) -> str:
        """Name a copy as in `intro-2`, which the patch can foresee and use in a later operation."""
        draft = self._draft
        names = chain(
            (f"{stored}-{number}" for number in range(2, 100)), map(draft.mint_id, repeat(stored))
        )
        name = next(each for each in names if each not in self._given and not draft.was_used(each))
        self._given.add(name)
        return name

    def _copy(self, node: Node) -> Node:
        draft = self._draft
        if node.attributes and self._followed:
            node = self._with_references_followed(node)
        if node.marks:
            node = node._replace(marks=tuple(map(self._copy, node.marks)))
        if not node.id:
            # A new object, since layout tells one comment from another by identity.
            return node._replace()
        fresh = self._fresh.get(node.id)
        if fresh and (keys := stored_ids(node, draft.format)):
            node = node.with_attributes(node.attributes | dict.fromkeys(keys, fresh))
        name = fresh or draft.mint_handle(node.type)
        draft.copies.add(name)
        children = tuple([self._copy(child) for child in node.children])
        return node._replace(id=name, saved_id=node.saved_id and fresh, children=children)

    def _with_references_followed(self, node: Node) -> Node:
        def follow(pattern: str, value: str) -> str:
            return re.sub(pattern, lambda found: self._followed.get(found[0], found[0]), value)

        declared, changed = self._draft.original.grammar.attributes_of(node.type), {}
        for key, value in node.attributes.items():
            if not isinstance(value, str):
                continue
            if key in declared and declared[key].ref is not None:
                changed[key] = self._followed.get(value, value)
            elif key in REFERENCE_KEYS:
                changed[key] = follow(r"\S+", value)
            elif value.startswith("#") and re.search(LINK_KEY, key):
                changed[key] = follow(r"[^#/]+", value)
            else:
                changed[key] = follow(r"(?<=url\(#)[^)]+", value)
        same = all(node.attributes[key] == value for key, value in changed.items())
        return node if same else node.with_attributes(node.attributes | changed)
