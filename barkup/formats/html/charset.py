"""The encoding of a page: that of its byte order mark, or else of its first real declaration."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import ATTRIBUTES, SYNTAX, TAG_NAME, lower
from barkup.formats.tags.charsets import UTF_8, Charset, encoding_in, web_charset
from barkup.text.encoding import Encoding, detect_encoding

REACH = 2**16
"""How far into a page a declaration may stand."""
PRESCAN = 1024
"""How far into a page a browser also accepts a declaration that is only text in a script."""

FALLBACK = Encoding("windows-1252")
"""The encoding of a page that declares none, and is not UTF-8."""

_UNDECLARED = Charset(["utf-8", FALLBACK.codec])
_TAG_OR_COMMENT = rf"<!--(?:-?>|.*?(?:-->|\Z))|</?(?P<name>{TAG_NAME})(?P<attributes>{ATTRIBUTES})"
_ONLY_TEXT = "|".join(sorted(kinds.ONLY_TEXT))
_PRESCANNED = re.compile(rf"(?ais){_TAG_OR_COMMENT}")
_PARSED = re.compile(rf"(?ais)<({_ONLY_TEXT})(?=[\s/>]).*?(?:</\1|\Z)|{_TAG_OR_COMMENT}")
_IN_CONTENT = re.compile(r"""(?ai)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""")


class Declaration(NamedTuple):
    """A `meta` tag's statement of the page's encoding."""

    charset: Charset
    end: int | None
    """The offset at which the tag ends, or None if a later declaration could overrule it."""


def encoding_of(data: bytes) -> Encoding:
    evident = detect_encoding(data)
    if evident != Encoding():
        return evident
    found = declaration(data[:REACH].decode("latin-1"))
    return encoding_in(data, found.charset if found else _UNDECLARED)


def encoding_of_text(text: str) -> Encoding:
    found = declaration(text[:REACH])
    return encoding_in(text, found.charset if found else UTF_8)


def declaration(start: str) -> Declaration | None:
    """Find the declaration that a browser would obey, in the first characters of a page."""
    last = start.lower().rfind("charset")
    if last < 0:
        return None
    unknown = None
    for found in _declarations(_PARSED, start, last):
        if found.charset.standard:
            return found
        unknown = unknown or found
    found_early = next(_declarations(_PRESCANNED, start[:PRESCAN], last), None)
    doubtful = unknown or found_early
    return doubtful and doubtful._replace(end=None)


def _declarations(pattern: re.Pattern[str], start: str, last: int) -> Iterator[Declaration]:
    """Give the declarations in the tags that `pattern` finds, as far as the offset `last`."""
    for tag in pattern.finditer(start):
        if tag.start() > last:
            return
        whole = tag.end() < len(start) and start[tag.end()] != "="
        if whole and tag[0][1] != "/" and lower(tag["name"] or "") == "meta":
            given = {lower(key): each for key, each in SYNTAX.attributes(tag["attributes"]).items()}
            if charset := next(filter(None, map(_readable, _labels(given))), None):
                yield Declaration(charset, tag.end())


def _labels(attributes: dict[str, str]) -> Iterator[str]:
    """Give the names of encodings that a `meta` tag's attributes hold."""
    if "charset" in attributes:
        yield attributes["charset"]
    is_header = lower(attributes.get("http-equiv", "")) == "content-type"
    if found := is_header and _IN_CONTENT.search(attributes.get("content", "")):
        yield found[1] or found[2] or found[3] or ""


def _readable(label: str) -> Charset | None:
    """Look up a declared encoding.

    The label itself was read as ASCII, so one that names UTF-16 or its like cannot be true.
    """
    charset = web_charset(label.strip().rstrip("/"))
    if charset is None or charset.codecs[0] == "utf-7":
        return None
    if Encoding(charset.codecs[0]).encode("<meta>") == b"<meta>":
        return charset
    return UTF_8 if charset.standard else None
