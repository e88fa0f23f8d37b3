"""The kinds of element that the HTML standard's parser tells apart."""

from typing import NamedTuple

from barkup.formats.tags.vocabularies import names

VOID = names(
    "area base basefont bgsound br col embed frame hr image img input keygen link meta param "
    "source track wbr"
)
RAW_TEXT = names("iframe noembed noframes plaintext script style xmp")
"""The elements that hold only text, in which not even a character reference is read."""
ESCAPABLE_TEXT = names("textarea title")
ONLY_TEXT = RAW_TEXT | ESCAPABLE_TEXT
SKIPS_NEWLINE = names("listing pre textarea")
"""The elements in which a line break straight after the start tag is not content."""
PREFORMATTED = ONLY_TEXT | SKIPS_NEWLINE
"""The elements in which all white space is content."""
IN_HEAD = names("base basefont bgsound link meta noframes noscript script style template title")
HEADINGS = names("h1 h2 h3 h4 h5 h6")
FORMATTING = names("a b big code em font i nobr s small strike strong tt u")
CONTAINERS = names(
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure "
    "footer header hgroup listing main menu nav ol pre search section summary ul"
)
ENDS_PARAGRAPH = CONTAINERS | HEADINGS | names("dd dt form hr li p plaintext table xmp")
SECTIONS = names("tbody tfoot thead")
CELLS = names("td th")
TABLE_FRAME = SECTIONS | names("colgroup table tr")
"""The parts of a table that hold only other parts."""
TABLE_PARTS = SECTIONS | CELLS | names("caption col colgroup tr")
WORDLESS = TABLE_FRAME | {"", "frameset", "head", "html"}
"""The elements in which a browser keeps no words directly. The empty name is the file itself."""
IMPLIED_PARENTS = {"td": ("tbody", "tr"), "th": ("tbody", "tr"), "tr": ("tbody",)}
IMPLIED_PARENTS |= {"col": ("colgroup",)}
IN_SELECT = names("hr optgroup option script template")
RUBY = names("rb rp rt rtc")

SVG_DOORS = frozenset({"svg desc", "svg foreignobject", "svg title"})
"""The elements of SVG inside which HTML resumes."""
MATH_DOORS = frozenset(f"math {name}" for name in ("mi", "mn", "mo", "ms", "mtext"))
"""The elements of MathML inside which HTML resumes."""
LEAVES_FOREIGN = HEADINGS | names(
    "b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta "
    "nobr ol p pre ruby s small span strike strong sub sup table tt u ul var"
)

SCOPE = SVG_DOORS | MATH_DOORS | CELLS | {"math annotation-xml"}
SCOPE |= names("applet caption html marquee object select table template")
"""The elements that an end tag does not reach past."""
TABLE_SCOPE = names("html table template")
SPECIAL = SCOPE | ENDS_PARAGRAPH | TABLE_PARTS | names("body button frameset head noscript")
"""The elements that the end tag of an inline or unknown element does not reach past."""
ENDS_ITS_CONTENT = SPECIAL - {"noscript"}
"""The elements whose end tag also closes any that are still open inside them."""

ENDED_BY = {
    "p": ENDS_PARAGRAPH - {"table"},
    "li": names("li"),
    **dict.fromkeys(("dd", "dt"), names("dd dt")),
    **dict.fromkeys(("rb", "rp", "rt"), RUBY),
    "option": names("optgroup option"),
    "optgroup": names("optgroup"),
    **dict.fromkeys(CELLS, CELLS),
    "tr": names("tr"),
    **dict.fromkeys((*SECTIONS, "caption", "colgroup"), SECTIONS),
    "head": names("body"),
    "body": names(""),
}
"""The elements whose end tag may be left out, and the siblings that then end each."""


class ParseContext(NamedTuple):
    """How the inside of an element is parsed."""

    key: str
    """The element's name in lower case, after "svg " or "math " if it is part of one of those."""
    takes_html: bool = True
    """Whether the tags inside it are HTML's."""

    @property
    def foreign(self) -> bool:
        """Whether the element is SVG's or MathML's, which the standard calls foreign."""
        return " " in self.key

    def may_close_itself(self, components: bool) -> bool:
        """Tell whether `/>` ends the element. `components` is whether this is a Vue file."""
        return self.foreign or (
            components and self.key not in ONLY_TEXT and self.key not in WORDLESS
        )

    def reads_as_html(self, name: str) -> bool:
        """Tell whether a start tag of this name, inside this element, follows HTML's rules."""
        if self.key in MATH_DOORS:
            return name not in ("malignmark", "mglyph")
        return self.takes_html or (self.key, name) == ("math annotation-xml", "svg")

    def of_child(self, name: str, attributes: dict[str, str]) -> "ParseContext":
        """Give the context inside a child that has this name and these attributes."""
        if not self.reads_as_html(name):
            key = f"{self.key.partition(' ')[0]} {name}"
        elif name in ("math", "svg"):
            key = f"{name} {name}"
        else:
            return ParseContext(name)
        if key == "math annotation-xml":
            given = (str(each).lower() for k, each in attributes.items() if k.lower() == "encoding")
            return ParseContext(key, next(given, "") in ("application/xhtml+xml", "text/html"))
        return ParseContext(key, key in SVG_DOORS or key in MATH_DOORS)
