"""Tree JSON: the format of a document that was made from plain dicts."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.core.collector import collector_paused
from barkup.core.encoding import Encoding, detect_encoding
from barkup.core.errors import BarkupError
from barkup.core.format import Format, bad_source
from barkup.core.frozen import frozen
from barkup.core.issues import unreadable
from barkup.core.jsonstyle import JsonStyle
from barkup.core.jsontext import JsonError, TooDeep, parse_json
from barkup.core.nodes import Node, walk
from barkup.core.serial import FIELDS, Carried, to_tree, too_large

if TYPE_CHECKING:
    from barkup.core.document import Document
    from barkup.core.rules import Rules


class JsonFile(NamedTuple):
    encoding: Encoding = Encoding()
    style: JsonStyle = JsonStyle()


def read_json_file(data: bytes) -> tuple[Any, JsonFile]:
    encoding = detect_encoding(data)
    try:
        text = encoding.decode(data)
        return parse_json(text), JsonFile(encoding, JsonStyle.of(text))
    except TooDeep:
        raise too_large(0) from None
    except JsonError as error:
        raise unreadable("syntax-error", f"The document is not valid JSON: {error}") from None
    except BarkupError as error:
        raise unreadable("bad-encoding", str(error)) from None


def opening(data: bytes, length: int = 4096) -> str:
    """The first characters of a file, enough to tell its format by."""
    encoding = detect_encoding(data)
    body = data[len(encoding.mark) :].lstrip() if encoding.codec == "utf-8" else data
    return body[:length].decode(encoding.codec, "replace").lstrip("\ufeff \t\r\n")


class TreeJson(Format):
    name = "json"
    native = False

    def sniff(self, data: bytes, grammar: "Rules") -> bool:
        return opening(data).startswith(("{", "["))

    def read(self, data: bytes, grammar: "Rules") -> "Document":
        from barkup.core.document import Document

        with collector_paused():
            tree, file = read_json_file(data)
            return Document.from_dict(tree, grammar).saved_as(self, file)

    def write(self, document: "Document") -> str:
        tree = _ordered(document.root, to_tree(document.root), _usual_order(document.root))
        return (document.note or JsonFile()).style.write(tree)

    def encode(self, document: "Document") -> bytes:
        return (document.note or JsonFile()).encoding.encode(self.write(document))

    def pack_source(self, node: Node) -> Any:
        return node.source.fields or None if isinstance(node.source, Carried) else None

    def unpack_source(self, node: Node, packed: Any) -> Any:
        if not isinstance(packed, dict) or not packed.keys().isdisjoint(FIELDS):
            raise bad_source("an object of the node's other fields")
        return Carried((), frozen(packed))


TREE_JSON = TreeJson()


def _usual_order(root: Node) -> tuple[str, ...]:
    """The order of keys that new nodes take: the document's own."""
    layouts = Counter(node.source.keys for node in walk(root) if isinstance(node.source, Carried))
    order: tuple[str, ...] = ()
    for keys, _ in layouts.most_common(8):
        order = _merged(order, keys)
    return _merged(order, FIELDS)


def _merged(order: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    """`order`, with each key that only `others` has put after its neighbour there."""
    merged, place = list(order), 0
    for key in others:
        if key not in merged:
            merged.insert(place, key)
        place = merged.index(key) + 1
    return tuple(merged)


def _ordered(node: Node, tree: dict[str, Any], usual: tuple[str, ...]) -> dict[str, Any]:
    if node.children:
        pairs = zip(node.children, tree["children"], strict=True)
        tree["children"] = [_ordered(child, data, usual) for child, data in pairs]
    keys = node.source.keys if isinstance(node.source, Carried) else ()
    if keys == tuple(tree):
        return tree
    return {key: tree[key] for key in _merged(keys, usual) if key in tree} | tree
