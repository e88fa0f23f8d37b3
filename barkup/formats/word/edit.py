"""What the steps that tidy an edited Word document share."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from barkup.document.effects import Moved
from barkup.document.nodes import Node
from barkup.formats.word.nodes import PARAGRAPHS, Shell, own_xml, write
from barkup.formats.word.package import Package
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

    def part_id(self, node_id: str) -> str:
        """Give the id of the body, header or other part that a node is in."""
        return list(self.draft.lineage(node_id))[-2]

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
            around = (
                each for each in draft.lineage(node_id) if draft.node(each).type in PARAGRAPHS
            )
            found[next(around, "")] = None
        return sorted(filter(None, found), key=draft.depth, reverse=True)

    def versions(self) -> Iterator[tuple[Node | None, Node | None]]:
        """Yield each touched block as it was and as it is, with None if it is new or gone."""
        draft = self.draft
        for node_id in sorted({*draft.touched, *self.paragraphs()}):
            yield self.original.find(node_id), draft.subtree(node_id) if node_id in draft else None

    def old_xml(self) -> str:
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
        parts = self.draft.subtree(self.original.root.id).children
        texts = [*map(write, parts), *self.package.written.values()]
        used = (int(n) for text in texts for n in re.findall(r""" w:id=["'](\d{1,9})["']""", text))
        return count(max(used, default=0) + 1)
