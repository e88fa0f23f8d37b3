"""Whether a file is HTML, and in which encoding."""

import re
from xml.parsers import expat

from barkup.formats.html import elements as kinds
from barkup.formats.tags.file import SUPERSETS, codec_named, first_fitting
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.text.encoding import Encoding, detect_encoding

_FIRST_TAG = re.compile(r"(?s)(?:\s|<!--.*?-->|<\?.*?\?>)*+<(!doctype\s+)?([^\s/>]*)([^>]*)", re.I)
_NOT_TAGS = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<(script|style|svg|math)\b.*?(?:</\1|\Z)", re.I)
_TAG = re.compile(r"<([a-zA-Z][^\s/<>]*+)[^<>]*?(/?)>")
_STARTS_FRAGMENTS = kinds.ENDS_PARAGRAPH - {"address", "menu", "search", "summary"}
_STARTS_FRAGMENTS |= kinds.TABLE_PARTS | {"body", "button", "head", "select", "span"}
_CHARSET = re.compile(
    r"""(?s)<!--.*?(?:-->|\Z)|<meta(?=[\s/])"""
    r"""(?:[^<>]*?[\s/"']charset|(?=[^<>]*http-equiv)[^<>]*?charset)\s*=\s*["']?\s*([\w:.-]+)""",
    re.IGNORECASE,
)
_SUPERSETS = SUPERSETS | {"ascii": "cp1252", "cp1252": "iso8859-1"}
_WINDOWS = {"iso8859-1": "cp1252", "iso8859-9": "cp1254", "iso8859-11": "cp874"}


def is_html(data: bytes) -> bool:
    """As opposed to XML. Without a declaration or doctype, the names of the elements tell."""
    text = data[: 2**18].decode(detect_encoding(data).codec, "replace").lstrip("\ufeff")
    first = _FIRST_TAG.match(text)
    if first is None or text.lstrip().startswith("<?xml"):
        return False
    name = first[2].lower()
    if first[1] or name == "html":
        return name == "html"
    if name == "svg" or name == "math" or "xmlns" in first[3]:
        return False
    tags = {(tag.lower(), bool(slash)) for tag, slash in _TAG.findall(_NOT_TAGS.sub("", text))}
    known = [tag for tag, _ in tags if tag in HTML_NAMES]
    foreign = [tag for tag, _ in tags if tag not in HTML_NAMES and "-" not in tag]
    if _is_well_formed(data):
        closed = any(slash and tag not in kinds.VOID for tag, slash in tags)
        return name in _STARTS_FRAGMENTS and not foreign and not closed
    return (name in HTML_NAMES or "-" in name) and len(foreign) * 3 <= len(known)


def _is_well_formed(data: bytes) -> bool:
    try:
        expat.ParserCreate().Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError):
        return False
    return True


def _declared(start: str) -> str | None:
    labels = (found[1] for found in _CHARSET.finditer(start[: 2**16]) if found[1])
    codec = next(filter(None, map(codec_named, labels)), None)
    # A label that could be read as ASCII cannot be true of UTF-16 and its like.
    readable = codec and codec != "utf-7" and "<meta>".encode(codec) == b"<meta>"
    return codec if readable else None


def codec_for(text: str) -> str:
    """The encoding to save a `str` in. Browsers read Latin-1 as Windows-1252, which has more."""
    codec = _declared(text) or "utf-8"
    wider = _WINDOWS.get(codec) or _SUPERSETS.get(codec, codec)
    return wider if len(text.encode(wider, "ignore")) > len(text.encode(codec, "ignore")) else codec


def encoding_of(data: bytes) -> Encoding:
    evident = detect_encoding(data)
    if evident != Encoding():
        return evident
    codec = _declared(data[: 2**16].decode("latin-1"))
    if codec is None:
        choices = ["utf-8", "cp1252", "iso8859-1"]
    elif codec in _WINDOWS and re.search(rb"[\x80-\x9f]", data):
        choices = [_WINDOWS[codec], codec]
    else:
        choices = [codec, _SUPERSETS.get(codec, codec)]
    return first_fitting(data, choices)
