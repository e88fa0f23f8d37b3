"""ProseMirror's JSON, as Tiptap and other editors store it, and its grammars."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.html_names import HtmlName, heading_names, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import NO_ATTRIBUTES, Node, text_of
from barkup.document.syntax import bad_source
from barkup.formats.editors.editor import MARK_NAMES, Editor
from barkup.formats.editors.fields import Fields, Misshapen, Parts, listed, names, stray_words
from barkup.formats.editors.reading import read_only
from barkup.formats.editors.rules import HEADING_LEVEL, Rules
from barkup.formats.editors.schema import InferredSchema
from barkup.formats.json.format import arranged, fields_of
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import opening
from barkup.text.jsonsource import JsonSource
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.document.suggestions import Suggestions
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_KEYS = ("type", "attrs", "content", "marks", "text")
"""The keys that ProseMirror writes, in its order. Any other key is the app's own."""
_ELEMENT_KEYS = ("type", "attrs", "content", "marks")
_RUN_KEYS = ("type", "attrs", "marks", "text")
_MARK_KEYS = ("type", "attrs")
_USUAL = {"colspan": 1, "rowspan": 1, "start": 1, "order": 1, "textAlign": "left", "indent": 0}
"""The defaults of common attributes, which a view need not show."""


def block_names(item: str, cell: str, header: str) -> list[HtmlName]:
    """List HTML's names for the blocks that all schemas share, given how three are spelt."""
    holders = {"li": item, "td": cell, "th": header, "blockquote": "blockquote"}
    return [
        *html_names(p="paragraph", table="table", a="link", code="code", u="underline", s="strike"),
        *heading_names("heading", "level"),
        *(HtmlName(tag, kind, has_paragraphs=True) for tag, kind in holders.items()),
    ]


CAMEL_CASE_NAMES = (
    *block_names("listItem", "tableCell", "tableHeader"),
    *html_names(ul="bulletList", tr="tableRow", pre="codeBlock", br="hardBreak"),
)
"""HTML's names for the types that Tiptap and Atlassian spell alike."""
_BASIC_NAMES = (
    *block_names("list_item", "table_cell", "table_header"),
    *html_names(ul="bullet_list", tr="table_row", pre="code_block", br="hard_break"),
    *html_names(hr="horizontal_rule", strong="strong", em="em"),
    HtmlName("ol", "ordered_list", keys={"start": "order"}),
)
"""HTML's names for the types of ProseMirror's own example schemas."""

_SHARED_TYPES = names("doc paragraph heading blockquote text link code")
_STARTER_KIT = names(
    "bulletList orderedList listItem codeBlock horizontalRule hardBreak bold italic strike "
    "underline"
)
_BASIC_TYPES = names(
    "bullet_list ordered_list list_item code_block horizontal_rule hard_break strong em"
)
_EXTENSIONS = (
    ("tableRow", "tableCell", "tableHeader"),
    ("table_row", "table_cell", "table_header"),
)
"""Sets of types that come together: an editor that has one type of a set has them all."""
_ITEMS = ("listItem", "list_item", "taskItem")
CELLS = ("tableCell", "tableHeader", "table_cell", "table_header")
_CODE_BLOCKS = ("codeBlock", "code_block")
_LEAVES = names("image mention hardBreak hard_break horizontalRule horizontal_rule")


class ProseMirror(Editor):
    """Describes ProseMirror, with the type names of Tiptap and of ProseMirror's own schemas."""

    name = "prosemirror"
    example_words = ExampleWords(
        "level", 2, {"type": "paragraph", "text": "New words."}, "bold", "heading"
    )
    marks_elements = open_schema = True
    key_order = _KEYS
    marks: Sequence[str] = names(
        "link textStyle bold code italic strike underline highlight subscript superscript em strong"
    )
    text_blocks: Sequence[str] = names("paragraph heading codeBlock code_block detailsSummary")
    textless: Sequence[str] = names(
        "doc blockquote details detailsContent image mention bulletList orderedList listItem "
        "taskList taskItem bullet_list ordered_list list_item table tableRow tableCell "
        "tableHeader table_row table_cell table_header hardBreak horizontalRule hard_break "
        "horizontal_rule"
    )
    inline_types: Sequence[str] = ("hardBreak", "hard_break", "mention", "emoji", "text")
    wrappers = ()
    parts: Mapping[str, Sequence[str]] = {
        **dict.fromkeys(("bulletList", "orderedList"), ("listItem",)),
        **dict.fromkeys(("bullet_list", "ordered_list"), ("list_item",)),
        "taskList": ("taskItem",),
        "table": ("tableRow", "table_row"),
        "tableRow": ("tableCell", "tableHeader"),
        "table_row": ("table_cell", "table_header"),
    }
    rules = Rules(
        children=dict.fromkeys((*_LEAVES, *_CODE_BLOCKS), ()),
        first_child=dict.fromkeys(_ITEMS, "paragraph"),
        never_empty=(*_ITEMS, "blockquote", *CELLS),
        unmarked=_CODE_BLOCKS,
        sole_marks={"code": ()},
        values={"heading": {"level": HEADING_LEVEL}},
    )
    html_names: Sequence[HtmlName] = (
        *CAMEL_CASE_NAMES,
        *MARK_NAMES,
        *html_names(ol="orderedList", hr="horizontalRule", img="image", mark="highlight"),
    )
    bookkeeping: Mapping[str, Collection[str]] = {
        "link": ("target", "rel", "class"),
        **dict.fromkeys(CELLS, ("colwidth",)),
        **dict.fromkeys(("bulletList", "orderedList", "bullet_list", "ordered_list"), ("tight",)),
    }

    def other_names(self) -> Sequence[Sequence[HtmlName]]:
        return [_BASIC_NAMES]

    def standard_types(self, in_use: Collection[str]) -> Iterable[str]:
        """List the types of Tiptap's StarterKit or of the basic schema, whichever fits better."""
        is_basic = len(set(_BASIC_TYPES) & set(in_use)) > len(set(_STARTER_KIT) & set(in_use))
        yield from _SHARED_TYPES
        yield from (*_BASIC_TYPES, "image") if is_basic else _STARTER_KIT
        for types in _EXTENSIONS:
            if not set(types).isdisjoint(in_use):
                yield from types

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        schema = self.schema(document)
        if not schema.guesses:
            return
        yield from super().faults(node, old, document)
        had = {(n.id, mark.type) for n in old.children for mark in n.marks} if old else set()
        for child in node.children:
            for mark in child.marks:
                if (child.id, mark.type) not in had and not self.takes_mark(child, mark, node):
                    where = f"{quote(stored_type(child))} in {quote(node.type)}"
                    message = f"The mark {quote(mark.type)} cannot be on {where}."
                    yield Violation(
                        "invalid-mark", "mark-not-allowed", message, node.id, subject=mark.type
                    )

    def takes_mark(self, node: Node, mark: Node, parent: Node) -> bool:
        """Tell whether a run or an element may have a mark. Formatting is not for blocks."""
        return parent.type not in self.textless or mark.type not in self.marks

    def is_noise(self, node: Node, key: str, document: Document) -> bool:
        is_usual = key in _USUAL and node.attributes[key] == _USUAL[key]
        return is_usual or super().is_noise(node, key, document)

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        if grammar.format_name == self.name:
            return opening(data).startswith("{")
        return super().sniff(data, grammar)

    def recognises(self, value: object) -> bool:
        """Tell ProseMirror from tree JSON, whose root may be a "doc" or have a "content"."""
        if not (isinstance(value, dict) and "type" in value):
            return False
        if not value.keys().isdisjoint(("children", "attributes")):
            return False
        content = value.get("content")
        if content and isinstance(content, list) and isinstance(content[0], dict):
            return value["type"] == "doc" or "type" in content[0]
        return value["type"] == "doc" and value.keys().isdisjoint(("id", "name"))

    def read_run(self, fields: Any, holder: object) -> Parts | None:
        if fields.get("type") != "text":
            return None
        if len(fields) == 2:  # Most runs have only a type and a text.
            return fields.get("text"), NO_ATTRIBUTES, (), ()
        return fields.get("text"), _attributes(fields), self.read_marks(fields, holder), ()

    def read_element(self, source: JsonSource) -> Parts:
        fields = source.value
        if "children" in fields and fields["children"] and "content" not in fields:
            raise Misshapen('A ProseMirror node has "content". With "children", it is tree JSON.')
        attributes = _attributes(fields) if "attrs" in fields else NO_ATTRIBUTES
        marks = self.read_marks(fields, None) if "marks" in fields else ()
        inside = stray_words(fields) or listed(source, "content")
        return fields.get("type"), attributes, marks, inside

    def read_marks(self, fields: Fields, holder: object) -> tuple[Node, ...]:
        marks = fields.get("marks")
        if marks is not None and type(marks) is not list:
            raise Misshapen(f'"marks" must be an array, not {quote(marks)}.')
        return tuple([_mark(each) for each in marks or ()])

    def stored(self, node: Node) -> object:
        held: Fields = {"attrs": node.attributes, "marks": [_stored_mark(n) for n in node.marks]}
        if node.text is None and stray_words(fields_of(node)):
            return _stored(fields_of(node), {"type": node.type, "text": text_of(node)}, held)
        if node.text is None:
            held["content"] = list(node.children)
            return _stored(fields_of(node), {"type": node.type}, held)
        return _stored(fields_of(node), {"type": "text", "text": node.text}, held)

    def unpack_source(self, node: Node, packed: object) -> object:
        """Read a packed source, which a stored inverse may also give as an object.

        That object is the node's JSON, with `true` in place of each value that the node holds.
        """
        if not isinstance(packed, dict) or not (node.id or node.text is not None):
            return super().unpack_source(node, packed)
        held = _ELEMENT_KEYS if node.id else _RUN_KEYS
        if any(packed.get(key) not in (True, None, [], {}) for key in held):
            raise bad_source("the node's JSON object, with true for each value that the node holds")
        return JsonSource(packed)

    def extras(self, node: Node) -> object:
        if isinstance(node.source, dict):
            fields = node.source.items()
            unknown = {key: value for key, value in fields if key not in _MARK_KEYS or not value}
            return unknown or None
        return super().extras(node)

    def schema(self, document: Document) -> InferredSchema:
        if document.grammar.format_name != PROSEMIRROR.name:
            return super().schema(document)
        from barkup.formats.prosemirror.grammar import DeclaredSchema

        return DeclaredSchema(self, document)

    def shaped(self, node: Node, fields: object, draft: "Draft") -> object:
        return fields

    def suggestions(self) -> "Suggestions | None":
        from barkup.formats.prosemirror.suggestions import SUGGESTIONS

        return SUGGESTIONS

    def requested_types(self, outcome: Outcome, policy: "Policy") -> Collection[str]:
        comments = {change.op for change in outcome.changes} & {"comment"}
        return comments | {"insertion", "deletion"} if policy.track else comments

    def steps(self, before: Document, after: Document) -> list[dict[str, object]]:
        from barkup.formats.prosemirror.steps import steps_between

        return steps_between(before, after)


PROSEMIRROR = ProseMirror()


def stored_type(node: Node) -> str:
    """Give the type of a node or a mark as ProseMirror has it, where a run is a "text" node."""
    return node.type if node.text is None else "text"


def _attributes(fields: Fields) -> object:
    attributes = fields.get("attrs")
    return NO_ATTRIBUTES if attributes is None or attributes == {} else attributes


def _mark(fields: object) -> Node:
    """Read a mark. It keeps its JSON as a source only if its fields would not give that back."""
    if type(fields) is not dict or type(kind := fields.get("type")) is not str:
        raise Misshapen(f'A mark must be an object with a "type", not {quote(fields)}.')
    if len(fields) == 1:
        return _bare_mark(kind)
    attributes = read_only(_attributes(fields))
    is_usual = attributes and list(fields) == ["type", "attrs"]
    return Node("", kind, None, attributes, source=None if is_usual else fields)


@lru_cache(64)
def _bare_mark(kind: str) -> Node:
    return Node("", kind)


def _stored_mark(mark: Node) -> Fields:
    return _stored(mark.source or {}, {"type": mark.type}, {"attrs": mark.attributes})


def _stored(old: Fields, always: Fields, unless_empty: Fields) -> Fields:
    """Give a node's or a mark's JSON. An empty field is left out, unless the file had it so."""
    kept = {key: value for key, value in old.items() if not (key in unless_empty and value)}
    given = {key: value for key, value in unless_empty.items() if value}
    return arranged(kept | always | given, old, _KEYS)
