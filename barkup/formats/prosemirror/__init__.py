"""ProseMirror's JSON, as Tiptap and other editors store it."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.formats.json.files import JsonFile, read_json_file
from barkup.formats.prosemirror import objects
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document
from barkup.model.effects import Outcome
from barkup.model.format import Format
from barkup.model.issues import Refusal
from barkup.model.nodes import TEXT, Node
from barkup.model.violations import Violation
from barkup.text.encoding import detect_encoding, opening
from barkup.text.jsonsource import Source
from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import JsonError, parse_json

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

__all__ = ["PROSEMIRROR"]

_TELLTALE = re.compile(r'"content"\s*:\s*\[|"type"\s*:\s*"doc"')


class _File(NamedTuple):
    json: JsonFile = JsonFile(Source(None))
    order: objects.Order = objects.EDITORS_ORDER
    text: str | None = None
    """As it was read. Whatever an edit leaves alone is copied from here."""


class ProseMirror(Format):
    name = "prosemirror"
    example_words = "level", 2, {"type": "paragraph", "text": "New words."}, "bold", "heading"
    has_marks = True
    id_keys = ("id",)
    inline_types = ("hardBreak", "hard_break", "mention", "emoji", "text")

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        if not opening(data).startswith("{"):
            return False
        if grammar.format_name == self.name:
            return True
        text = data.decode(detect_encoding(data).codec, "replace").lstrip("\ufeff")
        try:
            return bool(_TELLTALE.search(text)) and _is_document(parse_json(text))
        except JsonError:
            return True

    def read(self, data: bytes, grammar: Grammar) -> Document:
        json = read_json_file(data)
        root, order = objects.read(json.source.value)
        file = _File(json, order, json.encoding.decode(data))
        return Document.from_root(root, data, grammar, self, file)

    def write(self, document: Document) -> str:
        from barkup.formats.prosemirror.layout import rewritten

        _, order, text = document.note or _File()
        value = objects.written(document.root, order)
        return (
            JsonStyle().write(value) if text is None else rewritten(text, value, JsonStyle.of(text))
        )

    def encode(self, document: Document) -> bytes:
        return (document.note or _File()).json.encoding.encode(self.write(document))

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """A new node of type `text` stays an element until `settle` makes it a run."""
        if node.type == "text" and (node.attributes or [c.type for c in node.children] != [TEXT]):
            raise Refusal(
                "malformed-node",
                'A "text" node has a "text" that is not empty, and nothing else.',
                hint='For bold words, insert {"type":"bold","text":"..."} or use wrap-text.',
            )
        return node

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        from barkup.formats.prosemirror.customs import Customs

        return Customs(draft.original).holds_text(node)

    def new_run(self, text: str, like: Node | None = None) -> Node:
        return like._replace(text=text) if like else Node("", TEXT, text=text)

    def wrap(self, content: Sequence[Node], wrapper: Node) -> Sequence[Node]:
        """The new mark keeps its handle, by which `settle` knows to put it in its place."""
        if all(node.id for node in content):
            raise Refusal(
                "crosses-markup",
                "A mark cannot reach from one block into the next.",
                node_id=content[0].id,
                hint="Wrap the words in each block with an operation of their own.",
            )
        return [node._replace(marks=(*node.marks, wrapper)) for node in content]

    def settle(self, draft: "Draft") -> None:
        from barkup.formats.prosemirror.tidy import tidy

        tidy(draft)

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation]:
        from barkup.formats.prosemirror.review import review

        return review(outcome, policy)

    def may_share_id(self, type_name: str, document: Document) -> bool:
        """The id of a mention is that of its target, which may be mentioned twice."""
        return "mention" in type_name.lower()

    def id_scope(self, node: Node, document: Document) -> str | None:
        return None if self.may_share_id(node.type, document) else ""

    def is_mark(self, type_name: str, document: Document) -> bool:
        from barkup.formats.prosemirror.customs import Customs

        return Customs(document).is_mark(type_name)

    def with_mark(self, marks: Sequence[Node], new: Node, document: Document) -> Sequence[Node]:
        from barkup.formats.prosemirror.customs import Customs

        return Customs(document).with_mark(marks, new)

    def unpack_source(self, node: Node, packed: Any) -> Any:
        return objects.checked_source(node, packed)


PROSEMIRROR = ProseMirror()


def _is_document(root: dict[str, Any]) -> bool:
    """As opposed to tree JSON, whose root may be a "doc" or carry a "content" of its own."""
    if "type" not in root or not root.keys().isdisjoint(("children", "attributes")):
        return False
    content = root.get("content")
    if content and isinstance(content, list) and isinstance(content[0], dict):
        return root["type"] == "doc" or "type" in content[0]
    return root["type"] == "doc" and root.keys().isdisjoint(("id", "name"))
