"""Portable Text, as Sanity stores it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.document.html_names import HtmlName, heading_names, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import ROOT, Fields, Misshapen, Parts, put, string
from barkup.formats.editors.reading import read_only
from barkup.formats.json.format import fields_of, with_fields
from barkup.text.jsonsource import JsonSource
from barkup.text.jsontext import write_json
from barkup.text.values import same_value

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_ITEM = {"style": "normal", "level": 1}


class PortableText(Editor):
    """Describes Portable Text, whose spans are runs.

    A decorator, such as `strong`, is a mark without attributes. An annotation, such as a link, is a
    mark with them, and its block's `markDefs` are written from the marks of the runs.
    """

    name = "portable-text"
    example_words = ExampleWords(
        "style", "h2", {"type": "block", "text": "New words."}, "strong", "block"
    )
    type_key = "_type"
    id_keys = ("_key",)
    always_ids = True
    marks = ("strong", "em", "code", "underline", "strike-through", "link")
    text_blocks = paragraph_types = ("block",)
    inline_types = wrappers = ()
    defaults = {"block": {"style": "normal"}}
    required = {"link": ("href",)}
    run_fields = {"_type": "span", "marks": []}
    key_order = ("_type", "_key", "style", "markDefs", "children", "text", "marks")
    html_names = (
        HtmlName("li", "block", {"listItem": "bullet"}, _ITEM, within="ul"),
        HtmlName("li", "block", {"listItem": "number"}, _ITEM, within="ol"),
        *heading_names("block", "style", "h{}"),
        HtmlName("blockquote", "block", {"style": "blockquote"}),
        HtmlName("p", "block", defaults={"style": "normal"}),
        *html_names(strong="strong", em="em", code="code", u="underline", s="strike-through"),
        *html_names(a="link"),
    )
    level_key = "level"

    def recognises(self, value: Any) -> bool:
        typed = isinstance(value, list) and all(isinstance(n, dict) and "_type" in n for n in value)
        return typed and any(n["_type"] == "block" and "children" in n for n in value)

    def read_run(self, fields: object, holder: object) -> Parts | None:
        if type(fields) is not dict or fields.get("_type") != "span":
            return None
        return fields.get("text"), NO_ATTRIBUTES, self.read_marks(fields, holder), ()

    def read_marks(self, fields: Fields, holder: Any) -> tuple[Node, ...]:
        names = fields.get("marks") or []
        if not isinstance(names, list):
            raise Misshapen('The "marks" of a span must be an array.')
        definitions = {each["_key"]: each for each in holder.get("markDefs") or ()} if names else {}
        return tuple([_mark(string(name), definitions.get(name)) for name in names])

    def read_element(self, source: JsonSource) -> Parts:
        """Read a block of text. Any other object is one node, with all its fields."""
        fields = source.value
        if isinstance(fields, dict) and not _has_spans(fields):
            return fields.get("_type"), {k: v for k, v in fields.items() if k != "_type"}, (), ()
        definitions = (fields.get("markDefs") or []) if isinstance(fields, dict) else []
        if len({string(each["_key"]) for each in definitions}) < len(definitions):
            raise Misshapen('Two of the "markDefs" have one "_key".')
        kind, attributes, marks, inside = super().read_element(source)
        return kind, {k: v for k, v in attributes.items() if k != "markDefs"}, marks, inside

    def stored(self, node: Node) -> Any:
        old = fields_of(node)
        if not node.id or isinstance(old, list):
            return super().stored(node)
        if node.type != "block" and not node.children and "markDefs" not in old:
            kept = {key: None for key in old if key == "_type" or key in node.attributes}
            return kept | node.attributes | {"_type": node.type}
        marks = [mark for child in node.children for mark in child.marks]
        used = {each["_key"]: each for each in map(_definition, marks) if each}
        spans = [
            n for n in old.get("children") or () if isinstance(n, dict) and n.get("_type") == "span"
        ]
        # A definition goes when its last use does. One that was never used stays.
        once_used = [name for span in spans for name in span.get("marks") or ()]
        before = {each["_key"]: each for each in old.get("markDefs") or ()}
        kept = {key: each for key, each in before.items() if key in used or key not in once_used}
        held = {"markDefs": old["markDefs"]} if "markDefs" in old else {}
        fields = super().stored(node.with_attributes(node.attributes | held))
        return put(fields, "markDefs", list((kept | used).values()))

    def write_marks(self, marks: Sequence[Node], fields: Fields) -> Fields:
        names = [(_definition(mark) or {"_key": mark.type})["_key"] for mark in marks]
        return put(fields, "marks", names)

    def shaped(self, node: Node, fields: Any, draft: "Draft") -> object:
        return {"markDefs": [], "children": [], **fields} if node.type == "block" else fields

    def padded(self, node: Node, children: list[Node], draft: "Draft") -> list[Node]:
        """Give a block at least one span, and each new span a key of its own."""
        if not children and node.type == "block":
            children = [Node("", TEXT, text="")]
        old, keys = draft.original.find(node.id), set[str | None]()
        kept, padded = set(map(id, old.children if old else ())), []
        for child in children:
            key = None if child.id else fields_of(child).get("_key")
            key = key if isinstance(key, str) else None
            is_new_run = not child.id and id(child) not in kept
            # The pieces of a span that was split all start with its key.
            is_repeat = key is not None and key in keys
            if is_new_run and (not child.source or is_repeat):
                key = digest(draft.mint_handle(f"{node.id} {child.text} {len(keys)}").encode(), 12)
                child = with_fields(child, self.stored(child) | {"_key": key})
            keys.add(key)
            padded.append(child)
        return padded

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        if node.type == ROOT and all(child.type != "block" for child in node.children):
            yield self.emptied(node, "block")


PORTABLE_TEXT = PortableText()


def _has_spans(fields: Fields) -> bool:
    return fields.get("_type") == "block" or "markDefs" in fields


def _mark(name: str, definition: Fields | None) -> Node:
    if definition is None:
        return Node("", name)
    own = {key: value for key, value in definition.items() if key not in ("_key", "_type")}
    return Node("", string(definition["_type"]), None, read_only(own), source=definition)


def _definition(mark: Node) -> Fields | None:
    """Give a mark's entry in `markDefs`, or None for a decorator, which has no entry.

    A changed annotation gets a new key, because other runs may still use the old one.
    """
    old = mark.source if isinstance(mark.source, dict) else {}
    new = {"_key": old.get("_key"), "_type": mark.type, **mark.attributes}
    if isinstance(new["_key"], str) and same_value(old, new):
        return old
    key = digest(write_json([mark.type, mark.attributes]).encode(), 12)
    return new | {"_key": key} if old or mark.attributes else None
