"""What every JSON format shares: reading, writing, and sources that survive in an inverse."""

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
from barkup.text.jsonsource import JsonSource, JsonStyle
from barkup.text.jsonsplice import HOLE, JsonNode, shifted, spliced
from barkup.text.jsontext import parse_json

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class JsonFormat(Format):
    """A format stored as JSON. A subclass turns JSON into nodes, and one node into JSON."""

    has_plain_sources = False
    comments = False
    """Whether a file may have comments and trailing commas."""

    def recognises(self, value: object) -> bool:
        """Tell whether parsed JSON is a document of this format."""
        return False

    @abstractmethod
    def build(self, source: JsonSource, data: bytes, grammar: Grammar) -> Document:
        """Make the document of `source.value`. Each node keeps the source of its own value."""

    @abstractmethod
    def stored(self, node: Node) -> object:
        """Give a node as a JSON value, in which its children stand as nodes."""

    def origin(self, node: Node) -> JsonSource | None:
        """Give the JSON source of a node, which a subclass may keep inside `node.source`."""
        return node.source if isinstance(node.source, JsonSource) else None

    def with_origin(self, node: Node, origin: JsonSource) -> Node:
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
        """Make the document of a file that is already parsed, as detection leaves it."""
        with collector_paused():
            document = self.build(file.source, data, grammar)
        file.nodes, file.source = document.index.nodes, self.origin(document.root) or file.source
        return document.saved_as(self, file)

    def to_dict(self, document: Document) -> Any:
        if isinstance(document.note, JsonFile) and document.note.from_value:
            return parse_json(self.write(document))
        return super().to_dict(document)

    def write(self, document: Document) -> str:
        file = document.note or JsonFile(JsonSource(None), Encoding())
        # `expand` runs for each child of a changed node, so it uses local names for speed.
        read, origin, stored, new = file.nodes.get, self.origin, self.stored, tuple.__new__

        def expand(node: Node) -> JsonNode:
            source = origin(node)
            value = source.value if source and read(node.id) is node else stored(node)
            return new(JsonNode, (value, source, node.id))

        location = file.source.locate()
        style = location.file.style if location else JsonStyle()
        with collector_paused():
            text = spliced(expand(document.root), expand, style, location.depth if location else 0)
        if location is None:
            return text + "\n"
        return location.file.text[: location.start] + text + location.file.text[location.end :]

    def after_renaming(self, document: Document, earlier: Document) -> None:
        document.note.nodes = document.index.nodes
        document.note.from_value = earlier.note is not None and earlier.note.from_value

    def encode(self, document: Document) -> bytes:
        text = self.write(document)
        return document.note.encoding.encode(text) if document.note else text.encode()

    def template_text(self, node: Node, style: JsonStyle, depth: int) -> str:
        """Write a node's own text, with a NUL in place of each child."""

        def expand(child: Node) -> JsonNode:
            return JsonNode(HOLE, self.origin(child), child.id)

        return spliced(
            JsonNode(self.stored(node), self.origin(node), node.id), expand, style, depth
        )

    def pack_source(self, node: Node) -> object:
        origin = self.origin(node)
        if origin is None or (location := origin.locate()) is None:
            return None
        text = self.template_text(node, location.file.style, location.depth)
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
        """Tell a template, which an inverse has just brought, which child each hole is for."""
        origin = self.origin(node)
        if origin and origin.found and origin.found.file.holes == {}:
            ids = enumerate(child.id for child in _children_in(self.stored(node)))
            origin.found.file.holes = {name: number for number, name in ids if name}

    def _pin_if_ragged(self, draft: "Draft", node_id: str) -> None:
        """Keep the indentation of a moved node if some line of it is indented too little.

        Taking indentation from such a line could not be undone once the file was saved.
        """

        def pinned(node: Node) -> Node:
            node = node.with_children(tuple([pinned(child) for child in node.children]))
            if origin := self.origin(node):
                return self.with_origin(node, origin.changed(origin.fields, pinned=True))
            return node

        origin = self.origin(draft.node(node_id))
        if origin and (location := origin.locate()) and (unit := location.file.style.indent):
            text = location.file.text[location.start : location.end]
            if shifted(shifted(text, unit, -location.depth), unit, location.depth) != text:
                draft.replace(pinned(draft.subtree(node_id)))


def _children_in(value: object) -> list[Node]:
    """List the nodes in what `stored` gave, in the order in which they are written."""
    if isinstance(value, Node):
        return [value]
    if not isinstance(value, dict | list):
        return []
    items = value.values() if isinstance(value, dict) else value
    return [node for item in items for node in _children_in(item)]


def fields_of(node: Node) -> Any:
    """Give a node's JSON as it was read. The children in it may be stale, or mere numbers."""
    return node.source.fields if isinstance(node.source, JsonSource) else {}


def with_fields(node: Node, fields: object) -> Node:
    """Give a node whose source has other fields, but still leads to the same text."""
    return node._replace(source=node.source.changed(fields) if node.source else JsonSource(fields))


def arranged(
    values: Mapping[str, object], keys: Iterable[str], usual: Iterable[str] = ()
) -> dict[str, object]:
    """Put `values` in the order of `keys`. Any other key goes where `usual` has it, or last."""
    return {key: values[key] for key in merged_order(keys, usual) if key in values} | dict(values)


def merged_order(order: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Add to `order` the keys that only `others` has, each after the key that it follows there."""
    keys, place = list(order), 0
    for key in others:
        if key not in keys:
            keys.insert(place, key)
        place = keys.index(key) + 1
    return tuple(keys)
