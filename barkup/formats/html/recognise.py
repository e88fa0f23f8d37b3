"""Tells HTML from XML by a file's content, for when its name does not say."""

import re
from xml.parsers import expat

from barkup.formats.html import elements as kinds
from barkup.formats.tags.vocabularies import CONFLUENCE, HTML_NAMES
from barkup.text.encoding import detect_encoding

_FIRST_TAG = re.compile(
    r"(?is)(?:\s|<!--.*?-->|<\?.*?\?>)*+"
    r"<(?P<doctype>!doctype\s+)?(?P<name>[^\s/>]*)(?P<attributes>[^>]*)"
)
_NOT_TAGS = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<(script|style|svg|math)\b.*?(?:</\1|\Z)", re.I)
_TAG = re.compile(r"<([a-zA-Z][^\s/<>]*+)[^<>]*?(/?)>")
_BLANK = r"(?:\s|<!--.*?-->)*+"
_COMPONENT_FILE = re.compile(
    rf"(?ais)(?:{_BLANK}<(script|style)\b.*?</\1\s*>)*+{_BLANK}<template[\s>]"
)
_STARTS_FRAGMENTS = kinds.ENDS_PARAGRAPH - {"address", "menu", "search", "summary"}
_STARTS_FRAGMENTS |= kinds.TABLE_PARTS | {"body", "button", "head", "select", "span"}


def is_html(data: bytes) -> bool:
    """Tell whether a file of tags is HTML. With no declaration or doctype, its elements decide."""
    text = data[: 2**18].decode(detect_encoding(data).codec, "replace").lstrip("\ufeff")
    first = _FIRST_TAG.match(text)
    if first is None or text.lstrip().startswith("<?xml"):
        return False
    name = first["name"].lower()
    if first["doctype"] or name == "html":
        return name == "html"
    if name == "svg" or name == "math" or "xmlns" in first["attributes"]:
        return False
    tags = {(tag.lower(), bool(slash)) for tag, slash in _TAG.findall(_NOT_TAGS.sub("", text))}
    if any(tag.startswith(CONFLUENCE) for tag, _ in tags):
        return False
    known = [tag for tag, _ in tags if tag in HTML_NAMES]
    foreign = [tag for tag, _ in tags if tag not in HTML_NAMES and "-" not in tag]
    if _is_well_formed(data):
        closed = any(slash and tag not in kinds.VOID for tag, slash in tags)
        return name in _STARTS_FRAGMENTS and not foreign and not closed
    mostly_html = (name in HTML_NAMES or "-" in name) and len(foreign) * 3 <= len(known)
    return mostly_html or is_component_file(text)


def is_component_file(text: str) -> bool:
    """Tell whether a file is a Vue component: a `template`, among scripts and styles."""
    return _COMPONENT_FILE.match(text) is not None


def starts_a_fragment(start: str) -> bool:
    """Tell whether a text starts with a typical HTML element.

    If it also `has_plain_tags`, it is taken for HTML even when it is well-formed XML.
    """
    first = _FIRST_TAG.match(start)
    return (
        first is not None
        and first["name"].lower() in _STARTS_FRAGMENTS
        and "xmlns" not in first["attributes"]
    )


def has_plain_tags(text: str) -> bool:
    """Tell whether all tags in a text are HTML's own, and only the void ones close themselves."""
    tags = set(_TAG.findall(_NOT_TAGS.sub("", text)))
    return all(
        tag.lower() in kinds.VOID
        or (not slash and (tag.lower() in HTML_NAMES or "-" in tag) and ":" not in tag)
        for tag, slash in tags
    )


def _is_well_formed(data: bytes) -> bool:
    try:
        expat.ParserCreate().Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError):
        return False
    return True
