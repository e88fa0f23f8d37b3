"""A result as it stands once its document has been written out.

Handles belong to a revision, so the saved file has other ones than the document in memory. They
follow from its bytes and the order of its nodes. Only where that is in doubt is it read again.
"""

import json
import marshal
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.handles import HANDLE, handles
from barkup.document.index import Overlay
from barkup.document.nodes import Node, content_of
from barkup.document.trees import to_tree
from barkup.formats.json.files import JsonFile
from barkup.formats.registry import dump_bytes, dumps, loads
from barkup.patch.result import Result, accepted_fields
from barkup.patch.stored_ids import stored_ids
from barkup.text.collector import collector_paused
from barkup.text.jsontext import write_json


class Saved:
    """The file of an accepted patch."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._after = outcome, outcome.after

    @cached_property
    def data(self) -> bytes:
        return dump_bytes(self._after)

    @cached_property
    def text(self) -> str:
        return dumps(self._after)

    @collector_paused()
    def fields(self, result: Result) -> dict[str, Any]:
        """`result.to_dict()` for another process, which will have the file but not our memory."""
        text = {} if self._after.format.name == "json" else {"text": self.text}
        return accepted_fields(result, self._tree()) | text

    @collector_paused()
    def document(self) -> Document:
        """What reading the file would give."""
        # The sources that an inverse brings may refer to nodes by their old names.
        if self._names is None or self._outcome.verbatim:
            return self._read
        document = _renamed(self._after, self._names)
        document.most_bytes = len(self.data)
        return document

    def _tree(self) -> dict[str, object]:
        if self._after.format.saves_ids:
            return self._after.to_tree()
        if (names := self._names) is None:
            return self._read.to_tree()
        pending = [tree := self._after.to_tree()]
        for each in pending:
            if (node_id := each.get("id")) is not None:
                if node_id in self._outcome.touched and "children" in each:
                    _join_runs(each["children"], self._after.node(node_id))
                each["id"] = names.get(node_id, node_id)
                pending += each.get("children", ())
        return tree

    @cached_property
    def _read(self) -> Document:
        return loads(self.data, self._after.grammar, format=self._after.format)

    @cached_property
    def _names(self) -> dict[str, str] | None:
        """The saved file's handle for each one in memory, if that is sure."""
        before, after = self._outcome.before, self._after
        if not all(_is_named_alike(old, new, after) for old, new in self._outcome.versions()):
            return None
        news = _orders(after)
        if not news[0]:
            return {}
        if not after.format.numbers_in_order:
            return None
        # Whichever order gave the original its handles gives the new file its own.
        olds = _orders(before)
        orders = [new for old, new in zip(olds, news, strict=True) if _is_numbered(old)]
        if not orders or orders[0] != orders[-1]:
            return None
        pairs = zip(orders[0], handles(self.data), strict=False)
        return {old: new for old, new in pairs if HANDLE.fullmatch(old)}


def json_line(value: Any) -> str:
    """`write_json` in ASCII, by Python's much quicker encoder if it would respell no number."""
    try:
        marshal.dumps(value)  # It refuses any subclass, and so finds a `Spelled` number in C.
    except ValueError:
        return write_json(value, ascii_only=True)
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _stored(node: Node, format: Format) -> list[str]:
    return [node.saved_id] if node.saved_id else [*stored_ids(node, format).values()]


def _is_named_alike(old: Node | None, new: Node | None, after: Document) -> bool:
    """Whether it is sure that no node gains or loses a handle by this change."""
    format = after.format
    if old and new:
        ids = _stored(new, format)
        return ids == _stored(old, format) and (not ids or old.type == new.type)
    node = old or new
    assert node is not None, "A touched node is in one of the versions."
    if not (ids := _stored(node, format)):
        return bool(HANDLE.fullmatch(node.id))
    return ids == [node.id] and not format.may_share_id(node.type, after)


def _orders(document: Document) -> tuple[list[str], list[str]]:
    """The nodes that count for handles: as they stand, and with those that share an id last."""
    keys = ("id",) if document.format.skips_handles else document.format.id_keys
    order = [
        name
        for name, _, _, attributes, _, saved_id, _, _, _ in document
        if name != saved_id and not (attributes and name in map(attributes.get, keys))
    ]
    sharing = {name for owners in document.ambiguous.values() for name in owners}
    return order, sorted(order, key=sharing.__contains__) if sharing else order


def _is_numbered(order: list[str]) -> bool:
    return all(
        name.endswith(f"-{ordinal}") or not HANDLE.fullmatch(name)
        for ordinal, name in enumerate(order, 1)
    )


def _join_runs(trees: list[dict[str, object]], node: Node) -> None:
    """An edit may leave words in pieces that a reader takes as one."""
    if len(content := content_of(node)) < len(trees) and not any(n.marks for n in content):
        elements: Iterator[dict[str, object]] = (each for each in trees if "id" in each)
        trees[:] = [next(elements) if child.id else to_tree(child) for child in content]


def _renamed(document: Document, names: dict[str, str]) -> Document:
    if not names:
        return document
    note, new = document.note, tuple.__new__
    as_read = note.nodes if isinstance(note, JsonFile) else Overlay[Node]({})
    untouched: dict[str, Node] = {}

    def rename(node: Node) -> Node:
        name, kind, label, attributes, children, *rest = node
        if children:
            children = tuple([rename(child) if child.id else child for child in children])
        twin = new(type(node), (names.get(name, name), kind, label, attributes, children, *rest))
        if as_read.get(name) is node:
            untouched[twin.id] = twin
        return twin

    root = rename(document.root)
    if isinstance(note, JsonFile):
        note = copy(note)
        note.nodes = Overlay(untouched)
    shared = {key: tuple(map(names.__getitem__, ids)) for key, ids in document.ambiguous.items()}
    return Document(root, document.grammar, document.format, note, ambiguous=shared)
