"""What the steps that tidy an edited Word document share."""

import re
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from barkup.document.effects import Moved
from barkup.document.nodes import Node
from barkup.formats.word.nodes import PARAGRAPHS, Shell, own_xml, write
from barkup.formats.word.package import RELATIONSHIPS, Package
from barkup.formats.word.reader import PartReader

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class Edit:
    """A draft of a Word document, after the last operation of a patch."""

    def __init__(self, draft: "Draft") -> None:
        self.draft, self.original = draft, draft.original
        self.moved = {each.node_id for each in draft.effects if isinstance(each, Moved)}
        self._readers: dict[tuple[str, Package], PartReader] = {}

    @property
    def package(self) -> Package:
        package: Package = self.draft.file_note
        return package

    @package.setter
    def package(self, package: Package) -> None:
        self.draft.file_note = package

    @property
    def root(self) -> Node:
        """The whole tree as it now is. Its children are the body, headers and other parts."""
        return self.draft.subtree(self.original.root.id)

    def ensure_part(self, kind: str, empty: str, type_base: str = RELATIONSHIPS) -> str:
        """Name the file's part of a kind. If it has none, one is added with the text `empty`."""
        if self.package.part(kind) is None:
            self.package = self.package.with_part(kind, empty, type_base)
        return self.package.part(kind) or ""

    def part_id(self, node_id: str) -> str:
        """Give the id of the body, header or other part that a node is in."""
        *_, part_id, _root_id = self.draft.lineage(node_id)
        return part_id

    def part_name(self, node_id: str) -> str:
        return str(self.draft.node(self.part_id(node_id)).attribute("part"))

    def reader(self, node_id: str) -> PartReader:
        name = self.part_name(node_id)
        if (name, self.package) not in self._readers:
            self._readers[name, self.package] = PartReader(self.package, name)
        return self._readers[name, self.package]

    def touched(self) -> list[str]:
        """List the touched nodes that are still there, each before those inside it."""
        draft = self.draft
        return sorted((n for n in draft.touched if n in draft), key=lambda n: (draft.depth(n), n))

    def paragraphs(self) -> list[str]:
        """List the paragraphs whose lines were touched, each after those in its text boxes."""
        draft = self.draft
        found: dict[str, None] = {}
        for node_id in self.touched():
            if paragraph_id := self.nearest(node_id, PARAGRAPHS):
                found[paragraph_id] = None
        return sorted(found, key=draft.depth, reverse=True)

    def nearest(self, node_id: str, types: Container[str]) -> str | None:
        """Give the id of the innermost element of these types that is a node or is around it."""
        draft = self.draft
        return next((n for n in draft.lineage(node_id) if draft.node(n).type in types), None)

    def versions(self) -> Iterator[tuple[Node | None, Node | None]]:
        """Yield each touched block as it was and as it is, with None if it is new or gone."""
        draft = self.draft
        for node_id in sorted({*draft.touched, *self.paragraphs()}):
            yield self.original.find(node_id), draft.subtree(node_id) if node_id in draft else None

    def old_xml(self) -> str:
        """Write the touched blocks as they were before the patch."""
        return "".join([own_xml(old) for old, _ in self.versions() if old])

    def set_source(self, node_id: str, source: Shell) -> None:
        node = self.draft.node(node_id)
        if node.source != source:
            self.draft.update(node._replace(source=source))

    def fresh_id(self) -> str:
        """Give a `w:id` above all those of the document's revisions, bookmarks and comments."""
        return str(next(self._ids))

    @cached_property
    def _ids(self) -> Iterator[int]:
        texts = [*map(write, self.root.children), *self.package.written.values()]
        used = (int(n) for text in texts for n in re.findall(r""" w:id=["'](\d{1,9})["']""", text))
        return count(max(used, default=0) + 1)
