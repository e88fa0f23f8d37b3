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


class Customs(NamedTuple):
    """Markup has `{}` where its content goes. What is empty is never asked for."""

    signs: str
    """Types that tell this family, in a document or among those that its format declares."""
    bold: str = ""
    italic: str = ""
    link: tuple[str, str] | None = None
    """Its type, and the key of its address."""
    bullets: str = ""
    item: str = ""
    table: str = ""
    head_row: str = ""
    head_cell: str = ""
    row: str = ""
    cell: str = ""
    table_name: str = "table"


def _tags(*names: str) -> str:
    """`{}` inside these elements. A name may have attributes after it."""
    ends = (f"</{name.split()[0]}>" for name in reversed(names))
    return "".join([*(f"<{name}>" for name in names), "{}", *ends])


_HTML = Customs(
    *("p body html", "strong", "em", ("a", "href"), _tags("ul"), _tags("li")),
    *(_tags("table"), _tags("tr"), _tags("th"), _tags("tr"), _tags("td")),
)
_AMONG_TAGS = (
    Customs(
        *("topic conbody taskbody refbody", "b", "i", ("xref", "href"), _tags("ul"), _tags("li")),
        *(_tags("simpletable"), _tags("sthead"), _tags("stentry")),
        *(_tags("strow"), _tags("stentry"), "simpletable"),
    ),
    Customs("para", bullets=_tags("itemizedlist"), item=_tags("listitem", "para")),
    _HTML,
)
_AMONG_EDITORS = (
    Customs(
        *("bullet_list list_item ordered_list", "strong", "em", ("link", "href")),
        *(_tags("bullet_list"), _tags("list_item", "paragraph")),
    ),
    Customs(
        *("hardBreak", "bold", "italic", ("link", "href")),
        *(_tags("bulletList"), _tags("listItem", "paragraph"), _tags("table")),
        *(_tags("tableRow"), _tags("tableHeader", "paragraph")),
        *(_tags("tableRow"), _tags("tableCell", "paragraph")),
    ),
    Customs(
        *("autolink", "bold", "italic", ("link", "url")),
        *(_tags('list listType="bullet"'), _tags("listitem"), _tags("table")),
        row=_tags("tablerow"),
        cell=_tags("tablecell", "paragraph"),
    ),
    Customs("bulleted-list", "bold", "italic", None, _tags("bulleted-list"), _tags("list-item")),
    # Each app names its own lists and tables in this editor.
    Customs("table-row", "bold", "italic"),
    Customs(
        *("block", "strong", "em", ("link", "href"), "{}"),
        _tags('block listItem="bullet" level="1"'),
    ),
    Customs(
        *("paragraph", "bold", "italic", ("link", "href"), "{}", _tags("bulletListItem")),
        table=_tags("table"),
        row=_tags("tableRow"),
        cell=_tags("tableCell"),
    ),
)


def customs_of(format: Format, used: Collection[str]) -> Customs:
    """`used` are the types and marks of a document. Its own name for bold goes before custom."""
    family = _AMONG_EDITORS if format.has_marks else _AMONG_TAGS
    known = {*used, *format.inline_types, *format.row_types} if format.has_marks else set(used)
    customs = next((each for each in family if known & set(each.signs.split())), Customs(""))
    if format.example_words and format.example_words[3] == "strong" and customs.bold:
        customs = customs._replace(bold="strong", italic="em")
    bold, italic = (next((n for n in names if n in used), "") for names in STYLES.values())
    return customs._replace(bold=bold or customs.bold, italic=italic or customs.italic)
