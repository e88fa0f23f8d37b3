"""How each family of documents writes formatting, lists and tables."""

from collections.abc import Collection, Iterable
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


class Series(NamedTuple):
    """The markup of a list and its items, or of a row and its cells, with `{}` for the content."""

    whole: str
    item: str

    def around(self, contents: Iterable[str]) -> str:
        return self.whole.format("".join(map(self.item.format, contents)))


class TableMarkup(NamedTuple):
    """The name of a table's element, and the markup of its rows."""

    name: str
    row: Series
    head: Series | None = None


class Customs(NamedTuple):
    """The names and markup that one family of documents uses.

    An edit that needs a name or markup which the family lacks is never asked for.
    """

    signs: str
    """The types that identify the family, in a document or among those that its format declares."""
    bold: str = "bold"
    italic: str = "italic"
    link: LinkNames | None = None
    bullets: Series | None = None
    table: TableMarkup | None = None


def _tags(*names: str) -> str:
    """Write markup with `{}` inside these nested elements. A name may have attributes after it."""
    ends = (f"</{name.split()[0]}>" for name in reversed(names))
    return "".join([*(f"<{name}>" for name in names), "{}", *ends])


_LINK = LinkNames("link", "href")
_UL = Series(_tags("ul"), _tags("li"))

_UNKNOWN = Customs(signs="", bold="", italic="")
_DITA = Customs(
    signs="topic conbody taskbody refbody",
    bold="b",
    italic="i",
    link=LinkNames("xref", "href"),
    bullets=_UL,
    table=TableMarkup(
        "simpletable",
        row=Series(_tags("strow"), _tags("stentry")),
        head=Series(_tags("sthead"), _tags("stentry")),
    ),
)
_DOCBOOK = _UNKNOWN._replace(
    signs="para", bullets=Series(_tags("itemizedlist"), _tags("listitem", "para"))
)
_HTML = Customs(
    signs="p body html",
    bold="strong",
    italic="em",
    link=LinkNames("a", "href"),
    bullets=_UL,
    table=TableMarkup(
        "table", row=Series(_tags("tr"), _tags("td")), head=Series(_tags("tr"), _tags("th"))
    ),
)
_PROSEMIRROR = Customs(
    signs="bullet_list list_item ordered_list",
    bold="strong",
    italic="em",
    link=_LINK,
    bullets=Series(_tags("bullet_list"), _tags("list_item", "paragraph")),
)
_TIPTAP = Customs(
    signs="hardBreak",
    link=_LINK,
    bullets=Series(_tags("bulletList"), _tags("listItem", "paragraph")),
    table=TableMarkup(
        "table",
        row=Series(_tags("tableRow"), _tags("tableCell", "paragraph")),
        head=Series(_tags("tableRow"), _tags("tableHeader", "paragraph")),
    ),
)
_LEXICAL = Customs(
    signs="autolink",
    link=LinkNames("link", "url"),
    bullets=Series(_tags('list listType="bullet"'), _tags("listitem")),
    table=TableMarkup("table", row=Series(_tags("tablerow"), _tags("tablecell", "paragraph"))),
)
_SLATE = Customs(signs="bulleted-list", bullets=Series(_tags("bulleted-list"), _tags("list-item")))
# A Slate app names its own lists and tables, so none are asked for where they are unknown.
_OTHER_SLATE = Customs(signs="table-row")
_PORTABLE_TEXT = Customs(
    signs="block",
    bold="strong",
    italic="em",
    link=_LINK,
    bullets=Series("{}", _tags('block listItem="bullet" level="1"')),
)
_BLOCKNOTE = Customs(
    signs="paragraph",
    link=_LINK,
    bullets=Series("{}", _tags("bulletListItem")),
    table=TableMarkup("table", row=Series(_tags("tableRow"), _tags("tableCell"))),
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
    customs = next((each for each in family if known & set(each.signs.split())), _UNKNOWN)
    if format.example_words and format.example_words.inline == "strong" and customs.bold:
        customs = customs._replace(bold="strong", italic="em")
    bold, italic = (next((n for n in names if n in used), "") for names in STYLES.values())
    return customs._replace(bold=bold or customs.bold, italic=italic or customs.italic)
