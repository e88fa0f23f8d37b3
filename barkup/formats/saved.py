"""Gives a patch's result as it stands once its document has been saved.

Handles belong to a revision, so the saved file has other ones than the document in memory. They
follow from its bytes and the order of its nodes. Only where that is in doubt is it read again.
"""

import json
import marshal
from base64 import b64encode
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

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
    """The file that an accepted patch gives, and the result as that file's reader would see it."""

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
        """Give `result.to_dict()` with the saved file's handles, for use by another process."""
        fields, format = accepted_fields(result, self._tree()), self._after.format
        if format.is_binary:
            return fields | {"base64": b64encode(self.data).decode()}
        return fields if format.name == "json" else fields | {"text": self.text}

    @collector_paused()
    def document(self) -> Document:
        """Give the document that reading the saved file would give."""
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
        """The saved file's handle for each handle in memory, or None if only reading can tell."""
        before, after = self._outcome.before, self._after
        if not all(_is_named_alike(old, new, after) for old, new in self._outcome.versions()):
            return None
        news = _orders(after)
        if not news.as_written:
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
    """Write JSON on one line in ASCII, with Python's quicker encoder if it respells no number."""
    try:
        # `marshal` refuses any subclass, which makes it a quick search for a `Spelled` number.
        marshal.dumps(value)
    except ValueError:
        return write_json(value, ascii_only=True)
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _stored(node: Node, format: Format) -> list[str]:
    return [node.saved_id] if node.saved_id else [*stored_ids(node, format).values()]


def _is_named_alike(old: Node | None, new: Node | None, after: Document) -> bool:
    """Whether it is sure that no node gains or loses a handle by this change to one node."""
    format = after.format
    if old and new:
        ids = _stored(new, format)
        return ids == _stored(old, format) and (not ids or old.type == new.type)
    node = old or new
    assert node is not None, "A touched node is in one of the versions."
    if not (ids := _stored(node, format)):
        return bool(HANDLE.fullmatch(node.id))
    return ids == [node.id] and not format.may_share_id(node.type, after)


class _Orders(NamedTuple):
    """The two orders in which a reader may number the nodes that take up a handle."""

    as_written: list[str]
    shared_ids_last: list[str]


def _orders(document: Document) -> _Orders:
    """List the ids of the nodes that take up a number when handles are given out."""
    keys = ("id",) if document.format.skips_handles else document.format.id_keys
    order = [
        node.id
        for node in document
        if node.id != node.saved_id
        and not (node.attributes and node.id in map(node.attributes.get, keys))
    ]
    sharing = {name for owners in document.ambiguous.values() for name in owners}
    return _Orders(order, sorted(order, key=sharing.__contains__) if sharing else order)


def _is_numbered(order: list[str]) -> bool:
    """Whether each handle in the list ends in its own position, counted from 1."""
    return all(
        name.endswith(f"-{ordinal}") or not HANDLE.fullmatch(name)
        for ordinal, name in enumerate(order, 1)
    )


def _join_runs(trees: list[dict[str, object]], node: Node) -> None:
    """Join the neighbouring runs that an edit left apart and a reader would take as one."""
    if len(content := content_of(node)) < len(trees) and not any(n.marks for n in content):
        elements: Iterator[dict[str, object]] = (each for each in trees if "id" in each)
        trees[:] = [next(elements) if child.id else to_tree(child) for child in content]


def _renamed(document: Document, names: dict[str, str]) -> Document:
    """Copy a document, giving its nodes the new ids in `names`."""
    if not names:
        return document
    note, new = document.note, tuple.__new__
    as_read = note.nodes if isinstance(note, JsonFile) else Overlay[Node]({})
    untouched: dict[str, Node] = {}

    def rename(node: Node) -> Node:
        # This runs for every node, and `Node._replace` would take several times as long.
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
