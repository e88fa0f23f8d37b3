"""The JSON of the BlockNote editor: an array of blocks."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.html_names import HtmlName, heading_names, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import NO_ATTRIBUTES, Node, text_of
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import Misshapen, Parts, listed, put, stray_words
from barkup.formats.editors.rules import (
    FLAG,
    HEADING_LEVEL,
    NUMBER,
    STRING,
    Rules,
    Value,
    cannot_stand,
    one_of,
)
from barkup.formats.json.format import fields_of, with_fields
from barkup.text.jsonsource import JsonSource

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_STYLED = {"backgroundColor": "default", "textColor": "default", "textAlignment": "left"}
_ITEMS = ("bulletListItem", "numberedListItem", "checkListItem", "toggleListItem")
_TEXT_BLOCKS = ("paragraph", "heading", "quote", "codeBlock", *_ITEMS)
_BARE_BLOCKS = ("image", "video", "audio", "file", "divider", "columnList", "column")
_BLOCKS = (*_TEXT_BLOCKS, *_BARE_BLOCKS, "table")
_TABLE_PARTS = ("tableRow", "tableCell")
_BLOCK_KEYS = {"id", "type", "props", "content", "children"}

_COLOURS = {"id": STRING, "backgroundColor": STRING, "textColor": STRING}
_PROPS = _COLOURS | {"textAlignment": one_of("left", "center", "right", "justify")}
_FILE = {"id": STRING, **dict.fromkeys(("backgroundColor", "name", "url", "caption"), STRING)}
_PREVIEW = {"textAlignment": _PROPS["textAlignment"], "showPreview": FLAG, "previewWidth": NUMBER}
_VALUES: dict[str, dict[str, Value]] = {
    **dict.fromkeys(("paragraph", "bulletListItem", "toggleListItem"), _PROPS),
    **dict.fromkeys(("image", "video"), _FILE | _PREVIEW),
    "heading": _PROPS | {"level": HEADING_LEVEL, "isToggleable": FLAG},
    "numberedListItem": _PROPS | {"start": NUMBER},
    "checkListItem": _PROPS | {"checked": FLAG},
    "tableCell": _PROPS | {"colspan": NUMBER, "rowspan": NUMBER},
    "codeBlock": {"id": STRING, "language": STRING},
    "quote": _COLOURS,
    "file": _FILE,
    "audio": _FILE | {"showPreview": FLAG},
    "link": {"href": STRING},
}
_ADD_ONS = ("mention", "columnList", "column")
"""Types that are common, but that BlockNote lacks until an app adds them."""


class BlockNote(Editor):
    """Describes BlockNote. A block's children are its words or rows, and then its nested blocks."""

    name = "blocknote"
    example_words = ExampleWords(
        "level", 2, {"type": "paragraph", "text": "New words."}, "bold", "heading"
    )
    attributes_key, children_key, marks_key = "props", "content", "styles"
    marks = ("bold", "italic", "underline", "strike", "code", "textColor", "backgroundColor")
    text_blocks = (*_TEXT_BLOCKS, "tableCell")
    parts = {"table": ("tableRow",), "tableRow": ("tableCell",)}
    textless = (*_BARE_BLOCKS, *parts)
    inline_types = ("link", "mention")
    nests_blocks = True
    run_fields = {"type": "text", "styles": {}}
    key_order = ("id", "type", "href", "props", "content", "children", "text", "styles")
    required = {"link": ("href",), "textColor": ("value",), "backgroundColor": ("value",)}
    boilerplate = _STYLED | {"colspan": 1, "rowspan": 1, "isToggleable": False}
    defaults = {
        **dict.fromkeys(("paragraph", *_ITEMS), _STYLED),
        "heading": _STYLED | {"level": 1, "isToggleable": False},
        "checkListItem": _STYLED | {"checked": False},
        "tableCell": _STYLED | {"colspan": 1, "rowspan": 1},
    }
    rules = Rules(unmarked=("codeBlock",), sole_marks={"code": ()}, values=_VALUES, is_closed=True)
    html_names = (
        *html_names(p="paragraph", blockquote="quote", pre="codeBlock", hr="divider", a="link"),
        *html_names(table="table", tr="tableRow", td="tableCell", th="tableCell"),
        *html_names(strong="bold", em="italic", u="underline", s="strike", code="code"),
        *heading_names("heading", "level"),
        HtmlName("li", "bulletListItem", within="ul"),
        HtmlName("li", "numberedListItem", within="ol"),
        HtmlName("img", "image", keys={"src": "url", "alt": "name"}),
    )

    def recognises(self, value: object) -> bool:
        if not (value and isinstance(value, list)):
            return False
        if not all(isinstance(block, dict) and "type" in block for block in value):
            return False
        if all(block.keys() >= _BLOCK_KEYS for block in value):
            return True
        # An app may also store partial blocks, which leave out some of the keys.
        return any(
            block["type"] in _BLOCKS
            and ("props" in block or _is_styled(block.get("content")))
            and block.keys() <= _BLOCK_KEYS
            for block in value
        )

    def read_run(self, fields: object, holder: object) -> Parts | None:
        if isinstance(fields, str):
            return fields, NO_ATTRIBUTES, (), ()
        if type(fields) is not dict or fields.get("type") != "text":
            return None
        if (run := super().read_run(fields, holder)) is None:
            raise Misshapen('A text node needs a "text", and has no "content".')
        return run

    def read_element(self, source: JsonSource) -> Parts:
        fields = source.value
        if isinstance(fields, list) and source.parent is None:
            return super().read_element(source)
        # Older versions of BlockNote store a cell as its bare content.
        if isinstance(fields, list) and source.parent and source.parent.key == "cells":
            return "tableCell", NO_ATTRIBUTES, (), source.items()
        if "type" not in fields and "cells" in fields:
            return "tableRow", NO_ATTRIBUTES, (), listed(source, "cells")
        content = fields.get("content")
        if words := stray_words(fields):
            return fields.get("type"), NO_ATTRIBUTES, (), words
        if isinstance(content, dict):
            inside = listed(source.child("content"), "rows")
        elif isinstance(content, str | Node):
            inside = [source.child("content")]
        else:
            inside = listed(source, "content")
        outer = {key: fields[key] for key in ("id", "href") if key in fields}
        attributes = outer | (fields.get("props") or {})
        return fields.get("type"), attributes, (), inside + listed(source, "children")

    def stored(self, node: Node) -> object:
        old = fields_of(node)
        if node.text is not None and isinstance(old, str):
            return super().stored(node._replace(source=None)) if node.marks else node.text
        if node.text is not None or isinstance(old, list):
            return super().stored(node)
        if stray_words(old):
            return {**old, "type": node.type, "text": text_of(node)}
        if node.type == "tableRow":
            return {**old, "cells": list(node.children)}
        props = {**node.attributes}
        outer = {key: props.pop(key) for key in ("id", "href") if key in old and key in props}
        fields = {key: old[key] for key in old if key in outer or key not in ("id", "href")}
        fields = put(fields | outer | {"type": node.type}, "props", props)
        content, before = [n for n in node.children if not self.is_nested(n)], old.get("content")
        if isinstance(before, dict):
            fields["content"] = {**before, "rows": content}
        elif type(before) in (str, int) and _is_bare_string(content):
            # The content was a bare string. In a template or in `fields`, a number stands for it.
            fields["content"] = content[0]
        else:
            fields = put(fields, "content", content)
        return put(fields, "children", [child for child in node.children if self.is_nested(child)])

    def as_stored(self, node: Node, is_root: bool) -> JsonSource:
        return JsonSource(self.stored(node), None if is_root else JsonSource(None, None, "cells"))

    def is_nested(self, node: Node) -> bool:
        fields = fields_of(node)
        if node.id and isinstance(fields, dict) and ("id" in fields or "children" in fields):
            return True
        array = node.source.parent if node.source else None
        return node.type in _BLOCKS or (array is not None and array.key == "children")

    def standard_types(self, in_use: Collection[str]) -> Iterable[str]:
        return set(super().standard_types(in_use)).difference(_ADD_ONS)

    def settle(self, draft: "Draft") -> None:
        from barkup.formats.editors.columns import edited_tables, moved_widths

        for table in edited_tables(draft):
            fields = fields_of(table)
            content = fields.get("content") if isinstance(fields, dict) else None
            if isinstance(content, dict) and isinstance(old := content.get("columnWidths"), list):
                widths = moved_widths(table, old, "colspan", draft)
                if widths != old:
                    content = content | {"columnWidths": widths}
                    draft.update(with_fields(table, fields | {"content": content}))
        super().settle(draft)

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        """Give every block an id. A node of an unknown type among words is not a block."""
        schema, parent_id = self.schema(draft.original), draft.parent_id(node.id)
        if parent_id is None or node.type in _TABLE_PARTS or schema.is_inline(node.type):
            return False
        return schema.is_block(node.type) or not schema.holds_text(draft.subtree(parent_id))

    def shaped(self, node: Node, fields: Any, draft: "Draft") -> object:
        if node.type == "link":
            return {"href": "", "content": [], **fields}
        if not self.needs_id(node, draft):
            return {"content": [], **fields} if node.type == "tableCell" else fields
        new = {"id": "", "props": {}, "children": [], **fields}
        content = new.pop("content", None)
        if node.type == "table":
            return new | {"content": {"type": "tableContent", "rows": []}}
        has_words = node.type in _TEXT_BLOCKS or (content is not None and node.type not in _BLOCKS)
        return new | {"content": []} if has_words else new

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        yield from super().faults(node, old, document)
        had = {(n.id, n.type) for n in old.children} if old and old.type == node.type else ()
        for child in node.children:
            if not child.id or (child.id, child.type) in had:
                continue
            if self.is_nested(child):
                fits = node.type not in (*_TABLE_PARTS, *self.inline_types)
            else:
                wordless = (*_BARE_BLOCKS, "link", "codeBlock")
                fits = node is not document.root and node.type not in wordless
            if not fits:
                yield cannot_stand(child.type, node, subject=child.id)
        if node.type in self.parts and all(map(self.is_nested, node.children)):
            yield self.emptied(node, self.parts[node.type][0])


BLOCKNOTE = BlockNote()


def _is_bare_string(content: list[Node]) -> bool:
    """Tell whether content is one unmarked run that was stored as a string, not as an object."""
    return len(content) == 1 and isinstance(fields_of(content[0]), str) and not content[0].marks


def _is_styled(content: object) -> bool:
    """Tell whether content gives its words in BlockNote's way, and not in ProseMirror's."""
    items = content if isinstance(content, list) else [content]
    return any(isinstance(n, str) or (isinstance(n, dict) and "styles" in n) for n in items)
