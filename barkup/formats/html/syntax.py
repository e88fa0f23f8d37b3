"""How HTML spells tags, values and text."""

import re
import string

from barkup.formats.html.elements import ESCAPABLE_TEXT, RAW_TEXT, ParseContext
from barkup.formats.tags.runs import CDATA, RETURN, VERBATIM, Escaping, cdata_text, plain_newlines
from barkup.formats.tags.spelling import TagSyntax
from barkup.text.references import REFERENCE, in_attribute, meaning

STRAY = "#stray"
"""The type of a run that is a tag which closes or opens nothing."""

_S = r"\t\n\f\r "
TAG_NAME = rf"[a-zA-Z][^{_S}/>]*+"
_KEY = rf"[^{_S}/>][^{_S}/>=]*+"
_VALUE = rf""""[^"]*+"|'[^']*+'|(?!["'])[^{_S}>]*+"""
_EQUALS = rf"[{_S}]*+=[{_S}]*+"
ATTRIBUTES = rf"(?:[{_S}/]*+{_KEY}(?:{_EQUALS}(?:{_VALUE})|(?!{_EQUALS})))*+"
_NEWLINE = r"\r\n?|\n|&#0*10(?![0-9]);?|&#[xX]0*[aA](?![0-9a-fA-F]);?|&NewLine;"
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)

MARKUP = re.compile(r"<(?:[a-zA-Z!?]|/(?s:.))")
TAG = re.compile(rf"</?({TAG_NAME})({ATTRIBUTES})([{_S}/]*+>)")
TEXT_AND_TAG = re.compile(
    rf"([^<]*+(?:(?!{MARKUP.pattern})<[^<]*+)*+)(</?{TAG_NAME}{ATTRIBUTES}[{_S}/]*+>)?"
)
COMMENT_TAG = re.compile(r"(?s)<!--(?:-?>|(.*?)(?:--!?>|\Z))|<(?:!|/|(?=\?))([^>]*)>?")
PHP = re.compile(r"(?s)<(\?(?:php\b|=).*?(?:\?(?=>)|\Z))>?")
"""Matches PHP, which is kept as one comment. A browser would end it at the first `>`."""
FIRST_NEWLINE = re.compile(_NEWLINE)


def lower(name: str) -> str:
    """Put only the ASCII letters of a name in lower case, as HTML does."""
    return name.lower() if name.isascii() else name.translate(_LOWER)


def _meaning(special: str) -> str:
    if special[0] == "&":
        return meaning(special)
    return cdata_text(special) if special[0] == "<" else "\n"


def end_of_text(name: str) -> re.Pattern[str]:
    """Make the pattern for the end tag of an element that holds only text."""
    return re.compile(rf"</{name}[{_S}/>]", re.IGNORECASE | re.ASCII)


TEXT_ESCAPING = Escaping(re.compile(f"{REFERENCE}|{RETURN}"), _meaning, MARKUP)
FOREIGN_ESCAPING = TEXT_ESCAPING._replace(special=re.compile(f"{REFERENCE}|{RETURN}|{CDATA}"))
_ESCAPINGS = dict.fromkeys(RAW_TEXT, VERBATIM) | {
    name: TEXT_ESCAPING._replace(markup=end_of_text(name)) for name in ESCAPABLE_TEXT
}
SYNTAX = TagSyntax(
    start=re.compile(rf"<({TAG_NAME})({ATTRIBUTES})([{_S}/]*+>(?:{_NEWLINE})?)"),
    end=re.compile(rf"</({TAG_NAME}){ATTRIBUTES}[{_S}/]*+>"),
    attribute=re.compile(rf"([{_S}/]*+)({_KEY})(?:({_EQUALS})({_VALUE}))?"),
    value=lambda raw: in_attribute(plain_newlines(raw)),
    fold=lower,
    repeats=True,
)


def escaping_in(context: ParseContext) -> Escaping:
    """Give the way in which text is spelled inside an element."""
    return FOREIGN_ESCAPING if context.foreign else _ESCAPINGS.get(context.key, TEXT_ESCAPING)
