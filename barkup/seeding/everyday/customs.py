"""How each family of documents writes formatting, lists and tables."""

from collections.abc import Collection
from typing import NamedTuple

from barkup.document.format import Format

STYLES = {"bold": ("strong", "b", "bold"), "italic": ("em", "i", "italic")}
LINKS = ("a", "link", "xref", "ulink")
ADDRESS_KEYS = ("href", "url", "xlink:href")
LISTS = frozenset(
    {"ul", "ol", "list", "itemizedlist", "orderedlist", "bulleted-list", "numbered-list"}
    | {"bulletList", "orderedList", "bullet_list", "ordered_list"}
)


class LinkNames(NamedTuple):
    type: str
    address_key: str


class Customs(NamedTuple):
    """The names and markup that one family of documents uses.

    Markup has `{}` where its content goes. An edit that needs an empty field is never asked for.
    """

    signs: str
    """Types that identify the family, in a document or among those that its format declares."""
    bold: str = ""
    italic: str = ""
    link: LinkNames | None = None
    bullets: str = ""
    item: str = ""
    table: str = ""
    head_row: str = ""
    head_cell: str = ""
    row: str = ""
    cell: str = ""
    table_name: str = "table"


def _tags(*names: str) -> str:
    """Write markup with `{}` inside these nested elements. A name may have attributes after it."""
    ends = (f"</{name.split()[0]}>" for name in reversed(names))
    return "".join([*(f"<{name}>" for name in names), "{}", *ends])


_DITA = Customs(
    signs="topic conbody taskbody refbody",
    bold="b",
    italic="i",
    link=LinkNames("xref", "href"),
    bullets=_tags("ul"),
    item=_tags("li"),
    table=_tags("simpletable"),
    head_row=_tags("sthead"),
    head_cell=_tags("stentry"),
    row=_tags("strow"),
    cell=_tags("stentry"),
    table_name="simpletable",
)
_DOCBOOK = Customs(signs="para", bullets=_tags("itemizedlist"), item=_tags("listitem", "para"))
_HTML = Customs(
    signs="p body html",
    bold="strong",
    italic="em",
    link=LinkNames("a", "href"),
    bullets=_tags("ul"),
    item=_tags("li"),
    table=_tags("table"),
    head_row=_tags("tr"),
    head_cell=_tags("th"),
    row=_tags("tr"),
    cell=_tags("td"),
)
_PROSEMIRROR = Customs(
    signs="bullet_list list_item ordered_list",
    bold="strong",
    italic="em",
    link=LinkNames("link", "href"),
    bullets=_tags("bullet_list"),
    item=_tags("list_item", "paragraph"),
)
_TIPTAP = Customs(
    signs="hardBreak",
    bold="bold",
    italic="italic",
    link=LinkNames("link", "href"),
    bullets=_tags("bulletList"),
    item=_tags("listItem", "paragraph"),
    table=_tags("table"),
    head_row=_tags("tableRow"),
    head_cell=_tags("tableHeader", "paragraph"),
    row=_tags("tableRow"),
    cell=_tags("tableCell", "paragraph"),
)
_LEXICAL = Customs(
    signs="autolink",
    bold="bold",
    italic="italic",
    link=LinkNames("link", "url"),
    bullets=_tags('list listType="bullet"'),
    item=_tags("listitem"),
    table=_tags("table"),
    row=_tags("tablerow"),
    cell=_tags("tablecell", "paragraph"),
)
_SLATE = Customs(
    signs="bulleted-list",
    bold="bold",
    italic="italic",
    bullets=_tags("bulleted-list"),
    item=_tags("list-item"),
)
_OTHER_SLATE = Customs(signs="table-row", bold="bold", italic="italic")
"""Each Slate app names its own lists and tables, so none are asked for where they are unknown."""
_PORTABLE_TEXT = Customs(
    signs="block",
    bold="strong",
    italic="em",
    link=LinkNames("link", "href"),
    bullets="{}",
    item=_tags('block listItem="bullet" level="1"'),
)
_BLOCKNOTE = Customs(
    signs="paragraph",
    bold="bold",
    italic="italic",
    link=LinkNames("link", "href"),
    bullets="{}",
    item=_tags("bulletListItem"),
    table=_tags("table"),
    row=_tags("tableRow"),
    cell=_tags("tableCell"),
)

# The first family with a matching sign wins.
_AMONG_TAGS = (_DITA, _DOCBOOK, _HTML)
_AMONG_EDITORS = (_PROSEMIRROR, _TIPTAP, _LEXICAL, _SLATE, _OTHER_SLATE, _PORTABLE_TEXT, _BLOCKNOTE)


def customs_of(format: Format, used: Collection[str]) -> Customs:
    """Find the customs of a document whose types and marks are `used`.

    If it already has bold or italic words, its own names for those win over the family's.
    """
    family = _AMONG_EDITORS if format.has_marks else _AMONG_TAGS
    known = {*used, *format.inline_types, *format.row_types} if format.has_marks else set(used)
    customs = next((each for each in family if known & set(each.signs.split())), Customs(""))
    if format.example_words and format.example_words[3] == "strong" and customs.bold:
        customs = customs._replace(bold="strong", italic="em")
    bold, italic = (next((n for n in names if n in used), "") for names in STYLES.values())
    return customs._replace(bold=bold or customs.bold, italic=italic or customs.italic)
