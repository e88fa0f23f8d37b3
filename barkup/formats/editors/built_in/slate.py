"""The JSON of the Slate editor, and of Plate, which is built on it."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from barkup.document.html_names import HtmlName, heading_names, html_names
from barkup.document.nodes import TEXT, Node
from barkup.formats.editors.editor import MARK_NAMES, Editor
from barkup.formats.editors.fields import Parts, names
from barkup.formats.json.format import fields_of
from barkup.text.jsonsource import JsonSource

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_UNTYPED = "element"
"""The type given to an element that stores none, as Slate allows."""
_NUMBERS = names("one two three four five six")
_PLATE_NAMES = (
    *(HtmlName(tag, tag) for tag in names("p h1 h2 h3 h4 h5 h6 blockquote ul ol li table tr hr")),
    *(HtmlName(tag, tag, has_paragraphs=True) for tag in ("td", "th")),
    HtmlName("a", "a", keys={"href": "url"}),
    HtmlName("img", "img", keys={"src": "url"}),
)
"""HTML's names for Plate's types. `Slate.html_names` has the names for Slate's own examples."""


class Slate(Editor):
    """Describes Slate, whose JSON is the shape that `Editor` reads by default."""

    name = "slate"
    marks = names(
        "bold italic underline strikethrough code subscript superscript highlight kbd color "
        "backgroundColor"
    )
    text_blocks = ("paragraph", "p", "h1", "h2", "h3", "heading", "heading-one", "heading-two")
    textless = ("bulleted-list", "numbered-list", "ul", "ol", "table", "table-row", "tr")
    inline_types = ("link", "a", "mention")
    wrappers = ("link", "a")
    row_types = ("table-row", "tr")
    key_order = ("type", "children", "text")
    html_names = (
        *MARK_NAMES,
        *html_names(p="paragraph", blockquote="block-quote", s="strikethrough", li="list-item"),
        *html_names(ul="bulleted-list", ol="numbered-list", pre="code-block"),
        *html_names(table="table", tr="table-row", td="table-cell", th="table-cell"),
        *(HtmlName(f"h{level}", f"heading-{word}") for level, word in enumerate(_NUMBERS, 1)),
        *heading_names("heading", "level"),
        HtmlName("a", "link", keys={"href": "url"}),
        HtmlName("img", "image", keys={"src": "url"}),
    )

    def other_names(self) -> Sequence[Sequence[HtmlName]]:
        return [_PLATE_NAMES]

    def standard_types(self, in_use: Collection[str]) -> Iterable[str]:
        """List the usual names too. Slate has no types of its own, and loads any."""
        yield from super().standard_types(in_use)
        yield from (name.type for name in (*self.html_names, *_PLATE_NAMES))

    def recognises(self, value: object) -> bool:
        if not (value and isinstance(value, list) and all(map(_children, value))):
            return False
        leaf = value[0]
        while inner := _children(leaf):
            leaf = inner[0]
        is_leaf = isinstance(leaf, dict) and isinstance(leaf.get("text"), str)
        # The items of a menu or an outline have both "text" and "children". Slate's nodes do not.
        return is_leaf and "children" not in leaf and not all("text" in each for each in value)

    def read_element(self, source: JsonSource) -> Parts:
        kind, attributes, marks, inside = super().read_element(source)
        if kind is None and "type" not in source.value:
            kind = _UNTYPED
        return kind, attributes, marks, inside

    def stored(self, node: Node) -> object:
        fields = super().stored(node)
        if node.type == _UNTYPED and isinstance(fields, dict) and "type" not in fields_of(node):
            del fields["type"]
        return fields

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        """Give a new block an id if the file's blocks have them, as Plate's do."""
        schema = self.schema(draft.original)
        return (
            node.id not in draft.original
            and not schema.is_inline(node.type)
            and schema.saves_id(node.type)
        )

    def padded(self, node: Node, children: list[Node], draft: "Draft") -> list[Node]:
        """Add the empty runs that Slate needs at an element's ends and between its inlines."""
        is_inline = self.schema(draft.original).is_inline
        is_root = isinstance(fields_of(node), list)
        if is_root or (children and all(n.id and not is_inline(n.type) for n in children)):
            return children
        spare = [run for run in reversed(node.children) if run.text == ""]
        padded: list[Node] = []
        for child in (*children, None):
            if (child is None or child.id) and (not padded or padded[-1].id):
                padded.append(spare.pop() if spare else Node("", TEXT, text=""))
            if child:
                padded.append(child)
        return padded


SLATE = Slate()


def _children(fields: object) -> list[object]:
    children = fields.get("children") if isinstance(fields, dict) else None
    return children if isinstance(children, list) else []
