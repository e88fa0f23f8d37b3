"""How HTML spells tags, values and text."""

import re
import string
from html.entities import html5

from barkup.formats.html.elements import ESCAPABLE_TEXT, RAW_TEXT, Context
from barkup.formats.tags.runs import CDATA, RETURN, VERBATIM, Escaping, cdata_text
from barkup.formats.tags.spelling import TagSyntax

STRAY = "#stray"
"""The type of a run that is a tag which closes or opens nothing."""

_S = r"\t\n\f\r "
_NAME = rf"[a-zA-Z][^{_S}/>]*+"
_KEY = rf"[^{_S}/>][^{_S}/>=]*+"
_VALUE = rf""""[^"]*+"|'[^']*+'|(?!["'])[^{_S}>]*+"""
_EQUALS = rf"[{_S}]*+=[{_S}]*+"
_ATTRIBUTES = rf"(?:[{_S}/]*+{_KEY}(?:{_EQUALS}(?:{_VALUE})|(?!{_EQUALS})))*+"
_REFERENCE = r"&(?:#[0-9]++;?|#[xX][0-9a-fA-F]++;?|[a-zA-Z][a-zA-Z0-9]{1,31};?)"
_NEWLINE = r"\r\n?|\n|&#0*10(?![0-9]);?|&#[xX]0*[aA](?![0-9a-fA-F]);?|&NewLine;"
_IN_VALUE = re.compile(f"{_REFERENCE}=?|{RETURN}")
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)

MARKUP = re.compile(r"<(?:[a-zA-Z!?]|/(?s:.))")
TAG = re.compile(rf"</?({_NAME})({_ATTRIBUTES})([{_S}/]*+>)")
COMMENT_TAG = re.compile(r"(?s)<!--(?:-?>|(.*?)(?:--!?>|\Z))|<(?:!|/|(?=\?))([^>]*)>?")
FIRST_NEWLINE = re.compile(_NEWLINE)


def lower(name: str) -> str:
    return name.lower() if name.isascii() else name.translate(_LOWER)


def _numbered(reference: str) -> str:
    digits = reference[2:].rstrip(";").lstrip("xX0")[:9] or "0"
    code = int(digits, 16 if reference[2] in "xX" else 10)
    if not 0 < code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return "\ufffd"
    return (0x80 <= code <= 0x9F and bytes([code]).decode("cp1252", "ignore")) or chr(code)


def _meaning(special: str) -> str:
    if special[0] != "&":
        return cdata_text(special) if special[0] == "<" else "\n"
    if special[1] == "#":
        return _numbered(special)
    ends = (end for end in range(len(special), 2, -1) if special[1:end] in html5)
    end = next(ends, 0)
    return html5[special[1:end]] + special[end:] if end else special


def _meaning_in_value(found: re.Match[str]) -> str:
    """In `?a=1&copy=2`, a name without its semicolon is no reference."""
    special, equals = found[0].rstrip("="), "=" * found[0].endswith("=")
    named = special[1:2].isalpha()
    if named and (special[1:] not in html5 or (equals and not special.endswith(";"))):
        return found[0]
    return _meaning(special) + equals


def end_of_text(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{name}[{_S}/>]", re.IGNORECASE | re.ASCII)


TEXT_ESCAPING = Escaping(re.compile(f"{_REFERENCE}|{RETURN}"), _meaning, MARKUP)
FOREIGN_ESCAPING = TEXT_ESCAPING._replace(special=re.compile(f"{_REFERENCE}|{RETURN}|{CDATA}"))
_ESCAPINGS = dict.fromkeys(RAW_TEXT, VERBATIM) | {
    name: TEXT_ESCAPING._replace(markup=end_of_text(name)) for name in ESCAPABLE_TEXT
}
SYNTAX = TagSyntax(
    start=re.compile(rf"<({_NAME})({_ATTRIBUTES})([{_S}/]*+>(?:{_NEWLINE})?)"),
    end=re.compile(rf"</({_NAME}){_ATTRIBUTES}[{_S}/]*+>"),
    attribute=re.compile(rf"([{_S}/]*+)({_KEY})(?:({_EQUALS})({_VALUE}))?"),
    value=lambda raw: _IN_VALUE.sub(_meaning_in_value, raw),
    fold=lower,
    repeats=True,
)


def escaping_in(context: Context) -> Escaping:
    return FOREIGN_ESCAPING if context.foreign else _ESCAPINGS.get(context.key, TEXT_ESCAPING)
