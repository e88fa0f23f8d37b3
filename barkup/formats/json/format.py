"""What every JSON format shares: reading, splicing, and sources that survive a save."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from barkup.document.document import Document
from barkup.document.effects import Moved
from barkup.document.format import Format
from barkup.document.issues import DocumentError
from barkup.document.nodes import Node
from barkup.formats.json.files import JsonFile, read_json_file
from barkup.formats.json.templates import packed_template, unpacked_template
from barkup.grammar.grammar import Grammar
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding
from barkup.text.jsongaps import shifted
from barkup.text.jsonsource import Source
from barkup.text.jsonsplice import HOLE, Part, spliced
from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import parse_json

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class JsonFormat(Format):
    """A subclass says how JSON becomes nodes, and what one node is as JSON."""

    comments = False
    """Whether a file may have comments and trailing commas."""

    def recognises(self, value: object) -> bool:
        """Whether parsed JSON is a document of this format."""
        return False

    @abstractmethod
    def build(self, source: Source, data: bytes, grammar: Grammar) -> Document:
        """The document of `source.value`. Each node keeps the `Source` of its own value."""

    @abstractmethod
    def stored(self, node: Node) -> object:
        """The node as a JSON value, in which its children stand as they are."""

    def origin(self, node: Node) -> Source | None:
        return node.source if isinstance(node.source, Source) else None

    def with_origin(self, node: Node, origin: Source) -> Node:
        return node._replace(source=origin)

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        try:
            return self.recognises(read_json_file(data, comments=self.comments).source.value)
        except DocumentError:
            return False

    def read(self, data: bytes, grammar: Grammar) -> Document:
        with collector_paused():
            return self.from_file(read_json_file(data, comments=self.comments), data, grammar)

    def from_file(self, file: JsonFile, data: bytes, grammar: Grammar) -> Document:
        with collector_paused():
            document = self.build(file.source, data, grammar)
        file.nodes, file.source = document.index.nodes, self.origin(document.root) or file.source
        return document.saved_as(self, file)

    def to_dict(self, document: Document) -> Any:
        if isinstance(document.note, JsonFile) and document.note.from_value:
            return parse_json(self.write(document))
        return super().to_dict(document)

    def write(self, document: Document) -> str:
        file = document.note or JsonFile(Source(None), Encoding())
        read, origin, stored, new = file.nodes.get, self.origin, self.stored, tuple.__new__

        def expand(node: Node) -> Part:
            source = origin(node)
            value = source.value if source and read(node.id) is node else stored(node)
            return new(Part, (value, source, node.id))

        location = file.source.locate()
        style = location.file.style if location else JsonStyle()
        with collector_paused():
            text = spliced(expand(document.root), expand, style, location.depth if location else 0)
        if location is None:
            return text + "\n"
        return location.file.text[: location.start] + text + location.file.text[location.end :]

    def encode(self, document: Document) -> bytes:
        text = self.write(document)
        return document.note.encoding.encode(text) if document.note else text.encode()

    def own_text(self, node: Node, style: JsonStyle, depth: int) -> str:
        """The node as it is written, with a NUL for each child."""

        def expand(child: Node) -> Part:
            return Part(HOLE, self.origin(child), child.id)

        return spliced(Part(self.stored(node), self.origin(node), node.id), expand, style, depth)

    def pack_source(self, node: Node) -> object:
        origin = self.origin(node)
        if origin is None or (location := origin.locate()) is None:
            return None
        text = self.own_text(node, location.file.style, location.depth)
        return packed_template(text, location.depth, origin.pinned, location.file.style)

    def unpack_source(self, node: Node, packed: object) -> Any:
        return unpacked_template(packed, comments=self.comments)

    def extras(self, node: Node) -> object:
        return None

    def settle(self, draft: "Draft") -> None:
        if draft.original.note is None:
            return
        for node_id in draft.verbatim:
            if node_id in draft:
                self._name_holes(draft.subtree(node_id))
        for effect in list(draft.effects):
            moved = type(effect) is Moved and effect.parent_id != effect.old_parent_id
            if moved and effect.node_id in draft and effect.node_id not in draft.verbatim:
                self._pin_if_ragged(draft, effect.node_id)

    def _name_holes(self, node: Node) -> None:
        """A template that an inverse has just brought learns which child each gap goes with."""
        origin = self.origin(node)
        if origin and origin.found and origin.found.file.holes == {}:
            ids = enumerate(child.id for child in children_in(self.stored(node)))
            origin.found.file.holes = {name: number for number, name in ids if name}

    def _pin_if_ragged(self, draft: "Draft", node_id: str) -> None:
        """Taking indentation from a line that has too little could not be undone after a save."""

        def pinned(node: Node) -> Node:
            node = node.with_children(tuple([pinned(child) for child in node.children]))
            origin = self.origin(node)
            return (
                self.with_origin(node, origin.changed(origin.fields, pinned=True))
                if origin
                else node
            )

        origin = self.origin(draft.node(node_id))
        if origin and (location := origin.locate()) and (unit := location.file.style.indent):
            text = location.file.text[location.start : location.end]
            if shifted(shifted(text, unit, -location.depth), unit, location.depth) != text:
                draft.replace(pinned(draft.subtree(node_id)))


def children_in(value: object) -> list[Node]:
    """The nodes in what `stored` gave, in the order in which they are written."""
    if isinstance(value, Node):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [node for item in items for node in children_in(item)]


def arranged(
    values: Mapping[str, object], keys: Iterable[str], usual: Iterable[str] = ()
) -> dict[str, object]:
    """In the order of `keys`. Any other goes where `usual` has it, or else last."""
    return {key: values[key] for key in merged(keys, usual) if key in values} | dict(values)


def merged(order: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """`order`, with each key that only `others` has put after its neighbour there."""
    keys, place = list(order), 0
    for key in others:
        if key not in keys:
            keys.insert(place, key)
        place = keys.index(key) + 1
    return tuple(keys)
