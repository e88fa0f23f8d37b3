"""The names of elements in the common vocabularies."""

from barkup.document.content_model import HTML_INLINE


def names(text: str) -> frozenset[str]:
    """Make a set of the names in a text, which are separated by spaces."""
    return frozenset(text.split())


HTML_NAMES = names(
    "a abbr acronym address applet area article aside audio b base basefont bdi bdo bgsound big "
    "blockquote body br button canvas caption center cite code col colgroup data datalist dd del "
    "details dfn dialog dir div dl dt em embed fieldset figcaption figure font footer form frame "
    "frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe image img input ins kbd "
    "keygen label legend li link listing main map mark marquee math menu meta meter nav nobr "
    "noembed noframes noscript object ol optgroup option output p param picture plaintext pre "
    "progress q rb rp rt rtc ruby s samp script search section select slot small source span "
    "strike strong style sub summary sup svg table tbody td template textarea tfoot th thead time "
    "title tr track tt u ul var video wbr xmp "
)
CONFLUENCE = ("ac:", "at:", "ri:")
"""The prefixes that Confluence's storage format uses without declaring them."""

_DITA_INLINE = names(
    "abbreviated-form apiname cmdname codeph filepath fn indexterm keyword line-through "
    "menucascade msgnum msgph overline parmname ph synph systemoutput term tm uicontrol userinput "
    "varname wintitle xmlatt xmlelement xref"
)
_DOCBOOK_INLINE = names(
    "abbrev citation citetitle computeroutput emphasis envar firstterm footnote footnoteref "
    "foreignphrase guibutton guilabel guimenu guimenuitem inlineequation inlinemediaobject keycap "
    "keycombo literal olink phrase quote replaceable subscript superscript trademark ulink"
)
_JATS_INLINE = names(
    "bold break ext-link inline-formula inline-graphic italic monospace named-content roman "
    "sans-serif sc styled-content underline"
)
XML_INLINE = HTML_INLINE | _DITA_INLINE | _DOCBOOK_INLINE | _JATS_INLINE
XML_INLINE |= names("ac:emoticon ac:inline-comment-marker ac:link tspan")
"""The types that stand among words, except those such as `link` that are often a data field."""
XML_BLOCKS = names(
    "dlentry li list-item listitem p para row simpara step strow tbody tgroup thead tr varlistentry"
)
"""The types that take a line each, even where the file has no example to follow."""
