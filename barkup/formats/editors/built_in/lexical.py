"""The JSON of the Lexical editor, which it calls the editor state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.html_names import HtmlName, heading_names, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import NO_ATTRIBUTES, Node
from barkup.formats.editors.editor import MARK_NAMES, Editor
from barkup.formats.editors.fields import Fields, Misshapen, Parts, names, string
from barkup.formats.editors.reading import read_only
from barkup.formats.editors.rules import (
    ANYTHING,
    FLAG,
    NUMBER,
    STRING,
    Rules,
    Value,
    invalid_child,
    list_of,
    number,
    one_of,
    or_null,
)
from barkup.formats.json.format import fields_of
from barkup.formats.marks import edited_nodes
from barkup.grammar.grammar import Grammar
from barkup.text.frozen import frozen
from barkup.text.jsonsource import JsonSource
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_FORMATS = names(
    "bold italic strikethrough underline code subscript superscript highlight lowercase "
    "uppercase capitalize"
)
_CODE = "codeBlock"
"""Lexical calls both the block and the format "code", and a view must tell them apart."""
_BITS = {name: 1 << place for place, name in enumerate(_FORMATS)}
"""The bit that stands for each mark in the "format" of a run."""
_RUN = {
    "detail": 0,
    "format": 0,
    "mode": "normal",
    "style": "",
    "text": "",
    "type": "text",
    "version": 1,
}
_ELEMENT = {"direction": None, "format": "", "indent": 0, "version": 1}
_UPKEEP = ("direction", "version", "textFormat", "textStyle", "id")
"""The attributes that Lexical, or the app around it, keeps up by itself."""
_SPANS = {"colspan": "colSpan", "rowspan": "rowSpan"}
_LEAVES: dict[str, dict[str, object]] = {
    "linebreak": {"version": 1},
    "horizontalrule": {"version": 1},
    "tab": {"detail": 2, "format": 0, "mode": "normal", "style": "", "text": "\t", "version": 1},
}

_OF_ELEMENT = {
    **dict.fromkeys(("version", "textFormat"), NUMBER),
    "indent": number(0),
    "direction": one_of(None, "ltr", "rtl"),
    "format": one_of("", "left", "start", "center", "right", "end", "justify"),
    "textStyle": STRING,
    "$": ANYTHING,
}
_OF_LINK = {"url": STRING, **dict.fromkeys(("rel", "target", "title"), or_null(STRING))}
_OWN_VALUES: dict[str, Mapping[str, Value]] = {
    **{kind: {} for kind in ("root", "paragraph", "quote")},
    "heading": {"tag": one_of(*names("h1 h2 h3 h4 h5 h6"))},
    "list": {"listType": one_of("bullet", "number", "check"), "start": NUMBER, "tag": STRING},
    "listitem": {"value": NUMBER, "checked": FLAG},
    "link": _OF_LINK,
    "autolink": _OF_LINK | {"isUnlinked": FLAG},
    _CODE: dict.fromkeys(("language", "theme"), or_null(STRING)),
    "table": {
        **dict.fromkeys(("frozenColumnCount", "frozenRowCount"), NUMBER),
        "colWidths": list_of(NUMBER),
        "rowStriping": FLAG,
    },
    "tablerow": {"height": NUMBER},
    "tablecell": {
        **dict.fromkeys(("colSpan", "rowSpan", "width"), NUMBER),
        **dict.fromkeys(("backgroundColor", "verticalAlign"), or_null(STRING)),
        "headerState": one_of(0, 1, 2, 3),
    },
}
_RULES = Rules(
    children=dict.fromkeys(_LEAVES, ()),
    never_empty=("tablecell",),
    values={kind: {**own, **_OF_ELEMENT} for kind, own in _OWN_VALUES.items()},
    is_closed=True,
)


class Lexical(Editor):
    """Describes Lexical. A subclass of its text node, such as a hashtag, is read as a mark."""

    name = "lexical"
    example_words = ExampleWords(
        "tag", "h2", {"type": "paragraph", "text": "New words."}, "bold", "heading"
    )
    id_keys = ()
    marks = _FORMATS
    text_blocks = ("paragraph", "heading", "quote", _CODE)
    textless = ("root", "list", "table", "tablerow", "tablecell", *_LEAVES)
    inline_types = ("link", "autolink", "mark", "linebreak", "tab")
    wrappers = ("link", "autolink", "mark")
    paragraph_types = ("paragraph",)
    parts = {"list": ("listitem",), "table": ("tablerow",), "tablerow": ("tablecell",)}
    row_types = ("tablerow",)
    run_fields = _RUN
    key_order = names("children detail direction format indent mode style text type version")
    required = {"link": ("url",), "autolink": ("url",), "mark": ("ids",)}
    defaults = {
        "paragraph": {"textFormat": 0, "textStyle": ""},
        "heading": {"tag": "h1"},
        "list": {"listType": "bullet", "start": 1, "tag": "ul"},
        "listitem": {"value": 1},
        "link": {"rel": None, "target": None, "title": None},
        "tablecell": {"backgroundColor": None, "colSpan": 1, "headerState": 0, "rowSpan": 1},
    }
    boilerplate = {**_ELEMENT, **defaults["paragraph"], **defaults["tablecell"], "direction": "ltr"}
    bookkeeping = {
        "list": ("tag",),
        "listitem": ("value", "indent"),
        "tab": tuple(_LEAVES["tab"]),
        "table": ("colWidths",),
        **dict.fromkeys(("link", "autolink"), ("rel", "target")),
    }
    html_names = (
        *MARK_NAMES,
        *html_names(p="paragraph", blockquote="quote", pre=_CODE, li="listitem", s="strikethrough"),
        *html_names(table="table", tr="tablerow", br="linebreak", hr="horizontalrule"),
        *heading_names("heading", "tag", "h{}"),
        HtmlName("a", "link", keys={"href": "url"}),
        HtmlName("ol", "list", {"listType": "number"}),
        HtmlName("ul", "list", defaults={"listType": "bullet"}),
        HtmlName("td", "tablecell", {"headerState": 0}, keys=_SPANS, has_paragraphs=True),
        HtmlName("th", "tablecell", {}, {"headerState": 1}, _SPANS, has_paragraphs=True),
    )
    rules, sublists_apart = _RULES, True
    hidden_marks = ("code-highlight",)
    code_characters = {"linebreak": "\n", "tab": "\t"}

    def is_noise(self, node: Node, key: str, document: Document) -> bool:
        return key in _UPKEEP or super().is_noise(node, key, document)

    def recognises(self, value: object) -> bool:
        return _root(JsonSource(value)) is not None

    def build(self, source: JsonSource, data: bytes, grammar: Grammar) -> Document:
        return super().build(_root(source) or source, data, grammar)

    def read_run(self, fields: Any, holder: object) -> Parts | None:
        if type(fields) is not dict or "children" in fields or "text" not in fields:
            return None
        # A subclass of the text node has its "mode". A tab is one too, but is read as an element.
        if fields.get("type") != "text" and ("mode" not in fields or fields["type"] == "tab"):
            return None
        return fields["text"], NO_ATTRIBUTES, self.read_marks(fields, holder), ()

    def read_marks(self, fields: Fields, holder: object) -> tuple[Node, ...]:
        bits = fields.get("format") or 0
        if type(bits) is not int:
            raise Misshapen(f'The "format" of a text node must be a number, not {quote(bits)}.')
        marks = tuple([Node("", name) for name, bit in _BITS.items() if bits & bit]) if bits else ()
        if fields["type"] == "text":
            return marks
        own = read_only({key: value for key, value in fields.items() if key not in _RUN})
        return Node("", string(fields["type"]), None, own), *marks

    def write_marks(self, marks: Sequence[Node], fields: Fields) -> Fields:
        kind = next((mark for mark in marks if mark.type not in _BITS), Node("", "text"))
        if fields.get("type", "text") != "text":
            fields = {k: v for k, v in fields.items() if k in _RUN or k in kind.attributes}
        bits = (fields.get("format") or 0) & ~sum(_BITS.values())
        bits += sum({_BITS.get(mark.type, 0) for mark in marks})
        formats = {"format": bits} if bits or fields.get("format") else {}
        return {**fields, **kind.attributes, **formats, "type": kind.type}

    def read_element(self, source: JsonSource) -> Parts:
        kind, attributes, marks, inside = super().read_element(source)
        return _CODE if kind == "code" else kind, attributes, marks, inside

    def stored(self, node: Node) -> object:
        is_code = node.type == _CODE and fields_of(node).get("type") != _CODE
        return super().stored(node._replace(type="code") if is_code else node)

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        is_plain_item = node.type == "listitem" and not _holds_list(node)
        return is_plain_item or super().holds_text(node, draft)

    def defaults_of(self, node: Node) -> Mapping[str, object]:
        if node.type in _LEAVES:
            return _LEAVES[node.type]
        if node.type == "link" and "fields" in node.attributes:
            return _ELEMENT
        return {**_ELEMENT, **super().defaults_of(node)} if _is_element(node) else {"version": 1}

    def shaped(self, node: Node, fields: Any, draft: "Draft") -> object:
        return {"children": [], **fields} if _is_element(node) else fields

    def settle(self, draft: "Draft") -> None:
        for node in edited_nodes(draft):
            if node.type == "list":
                _number(node, draft)
            elif node.type in ("link", "autolink") and "url" in node.attributes:
                self._store_as_payload(node, draft)
        _move_widths(draft)
        super().settle(draft)

    def _store_as_payload(self, link: Node, draft: "Draft") -> None:
        """Move a link's address into `fields`, if the document keeps it there, as Payload does."""
        schema, attributes = self.schema(draft.original), dict(link.attributes)
        has_fields = schema.seen("attribute", "link", "fields")
        if has_fields and not schema.seen("attribute", link.type, "url"):
            old, url = attributes.get("fields"), attributes.pop("url")
            fields = old if isinstance(old, dict) else {"linkType": "custom", "newTab": False}
            attributes["fields"] = frozen({**fields, "linkType": "custom", "url": url})
            draft.update(link.with_attributes(attributes))

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        yield from super().faults(node, old, document)
        if node.type != "listitem":
            return
        had = {child.type for child in old.children} if old and old.type == node.type else set()
        # Lexical takes the words out of a paragraph or heading that it finds in an item.
        for kind in sorted({n.type for n in node.children}.intersection(self.text_blocks) - had):
            message = f"{quote(kind)} cannot stand in a list item."
            yield invalid_child(node, message, "Put in its words alone.")

    def required_of(self, node: Node) -> Sequence[str]:
        return () if "fields" in node.attributes else super().required_of(node)


LEXICAL = Lexical()


def _root(source: JsonSource) -> JsonSource | None:
    """Find the root node. A file from Lexical's playground has it under `editorState`."""
    for key in ("editorState", "root"):
        if isinstance(source.value, dict) and isinstance(source.value.get(key), dict):
            source = source.child(key)
    is_root = source.key == "root" and source.value.get("type") == "root"
    return source if is_root and isinstance(source.value.get("children"), list) else None


def _is_element(node: Node) -> bool:
    """Tell whether Lexical takes a node for an element, and not for a leaf such as an image."""
    kinds = (*Lexical.text_blocks, *Lexical.textless, *Lexical.wrappers, "listitem")
    return node.type not in _LEAVES and (node.type in kinds or bool(node.children))


def _move_widths(draft: "Draft") -> None:
    from barkup.formats.editors.columns import edited_tables, moved_widths

    for table in edited_tables(draft):
        old = draft.original.node(table.id).attribute("colWidths")
        if old and isinstance(old, list) and table.attribute("colWidths") == old:
            # Lexical needs a number for each column, so a new one is as wide as the first was.
            widths = [each or old[0] for each in moved_widths(table, old, "colSpan", draft)]
            if widths != old:
                draft.set_attribute(table.id, "colWidths", frozen(widths))


def _holds_list(item: Node) -> bool:
    return bool(item.children) and item.children[0].type == "list"


def _number(items: Node, draft: "Draft") -> None:
    """Bring a list's tag and the numbers that its items store up to date.

    In a list that is not numbered, the old items are left alone, since their numbers do not show.
    """
    numbered, number = items.attributes.get("listType") == "number", items.attributes.get("start")
    if items.attributes.get("tag") != (tag := "ol" if numbered else "ul"):
        draft.update(items.with_attributes(items.attributes | {"tag": tag}))
    number = number if isinstance(number, int) else 1
    for item in items.children:
        wrong = item.type == "listitem" and item.attributes.get("value") != number
        if wrong and (numbered or item.id not in draft.original):
            draft.update(item.with_attributes(item.attributes | {"value": number}))
        if not _holds_list(item):
            number += 1
