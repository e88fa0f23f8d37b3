"""Where each element of a document stands in the text of its JSON file."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping

from barkup.document.document import Document
from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.text.collector import collector_paused
from barkup.text.jsonsource import JsonText, Location

LocateChildren = Callable[[Node, Location], Iterable[Location]]
"""A function that takes a node and its location, and gives its children's locations in order."""


class JsonSpans(Mapping[str, Span]):
    """The span of every element, by id. A node's text is scanned when a child is first wanted."""

    def __init__(self, document: Document, comments: bool, children: LocateChildren) -> None:
        self._document, self._locate_children = document, children
        self._locations = {document.root.id: _locate_root(document, comments)}

    def __getitem__(self, node_id: str) -> Span:
        if node_id not in self._locations and node_id not in self._document:
            raise KeyError(node_id)
        location = self._locate(node_id)
        if node_id == self._document.root.id:
            return Span(0, len(location.file.text))
        return Span(location.key_start, location.end)

    def __iter__(self) -> Iterator[str]:
        return (node.id for node in self._document)

    def __len__(self) -> int:
        return len(self._document)

    def _locate(self, node_id: str) -> Location:
        if node_id not in self._locations:
            parent = self._document.parent(node_id)
            assert parent is not None, "The root was located first."
            with collector_paused():
                found = self._locate_children(parent, self._locate(parent.id))
                ids = [child.id for child in parent.children]
                self._locations.update(zip(ids, found, strict=True))
        return self._locations[node_id]


@collector_paused()
def _locate_root(document: Document, comments: bool) -> Location:
    text = document.format.file_text(document)
    as_read: Location | None = document.note.source.locate() if document.note else None
    if as_read and as_read.file.text == text:
        return as_read
    file = JsonText(text, comments=comments)
    # barkup has just written this text, so the checks of `parse_json` would only cost time.
    return file.locate_top(json.loads(file.plain))
