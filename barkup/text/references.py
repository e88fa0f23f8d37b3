"""Reads HTML's character references, such as `&eacute;`, as a browser does."""

import re

REFERENCE = r"&(?:#[0-9]++;?|#[xX][0-9a-fA-F]++;?|[a-zA-Z][a-zA-Z0-9]{1,31};?)"
_IN_TEXT = re.compile(REFERENCE)
_IN_ATTRIBUTE = re.compile(f"({REFERENCE})(=?)")
_COMMON = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


def named(reference: str) -> str | None:
    """Give the text that a whole name such as `&eacute;` stands for, or None if HTML lacks it."""
    if reference in _COMMON:
        return _COMMON[reference]
    # The table takes longer to load than a small file does.
    from html.entities import html5

    return html5.get(reference[1:])


def numbered(reference: str) -> str | None:
    """Give the character that `&#233;` or `&#xE9;` stands for, or None if there is none."""
    digits = reference[2:].rstrip(";").lstrip("xX0")[:9] or "0"
    code = int(digits, 16 if reference[2] in "xX" else 10)
    if not 0 < code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return None
    # HTML takes these numbers from Windows: &#150; is a dash.
    if 0x80 <= code <= 0x9F:
        return bytes([code]).decode("cp1252", "ignore") or chr(code)
    return chr(code)


def meaning(reference: str) -> str:
    """Give the text that one match of `REFERENCE` stands for, outside an attribute.

    A name needs no semicolon there, so `&copy2025` is a copyright sign and a year.
    """
    if reference[1] == "#":
        return numbered(reference) or "\ufffd"
    for end in range(len(reference), 2, -1):
        if character := named(reference[:end]):
            return character + reference[end:]
    return reference


def in_text(raw: str) -> str:
    """Replace the references in an element's text with their characters."""
    return _IN_TEXT.sub(lambda found: meaning(found[0]), raw) if "&" in raw else raw


def in_attribute(raw: str) -> str:
    """Replace the references in an attribute's value with their characters."""
    return _IN_ATTRIBUTE.sub(_in_attribute, raw) if "&" in raw else raw


def _in_attribute(found: re.Match[str]) -> str:
    """Read one reference in an attribute, where the `&copy` of `?a=1&copy=2` stays as it is."""
    reference, equals = found.groups()
    if reference[1] != "#" and (not named(reference) or (equals and reference[-1] != ";")):
        return found[0]
    return meaning(reference) + equals
