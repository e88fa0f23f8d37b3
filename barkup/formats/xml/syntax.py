"""How XML spells names, values and text, and whether a text is well formed, as expat judges."""

import re
from typing import NamedTuple
from xml.parsers import expat

from barkup.document.issues import DocumentError, unreadable
from barkup.document.nodes import ENTITY, Node
from barkup.formats.tags.runs import (
    CDATA,
    COMMENT,
    INSTRUCTION,
    RETURN,
    Escaping,
    cdata_text,
    plain_newlines,
)
from barkup.formats.tags.spelling import TagSyntax
from barkup.text.references import named

_S = r"[ \t\r\n]"
_NAME = r"""[^ \t\r\n<>/="'&;!?#]++"""
_CHARACTER = r"&(?:amp|lt|gt|quot|apos|#0*[0-9]{1,7}|#x0*[0-9a-fA-F]{1,6});"
_VALUE = rf""""(?:[^"<&]++|&#?{_NAME};)*+"|'(?:[^'<&]++|&#?{_NAME};)*+'"""
_IN_VALUE = re.compile(rf"{_CHARACTER}|\r\n|[\t\r\n]")
NAME_START = (
    "[A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff]"
)
NAME_CHARACTER = "[.0-9\xb7\u0300-\u036f\u203f\u2040-]"
"""The characters that a name may have after its first, besides those of `NAME_START`."""
_ASCII_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")

ENTITY_REFERENCE = re.compile(rf"&(?!(?:amp|lt|gt|quot|apos);){_NAME};")
ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DELIMITERS = {COMMENT: ("<!--", "-->"), INSTRUCTION: ("<?", "?>"), ENTITY: ("", "")}


def _character(reference: str) -> str:
    """Give the character that a reference stands for, or NUL, which no document may hold."""
    if reference[1] != "#":
        return named(reference) or "\x00"
    digits = reference[2:-1].lstrip("x0") or "0"
    code = int(digits, 16 if reference[2] == "x" else 10)
    return chr(code) if code <= 0x10FFFF else "\x00"


def _meaning(special: str) -> str:
    if special[0] == "&":
        return _character(special)
    return cdata_text(special) if special[0] == "<" else "\n"


def _value(raw: str, special: re.Pattern[str] = _IN_VALUE) -> str:
    """Read an attribute's value, in which XML takes tabs and line breaks for spaces."""
    if "&" not in raw and raw.isprintable():
        return raw
    return special.sub(lambda found: _character(found[0]) if found[0][0] == "&" else " ", raw)


TEXT_ESCAPING = Escaping(
    re.compile(f"{_CHARACTER}|{CDATA}|{RETURN}"), _meaning, re.compile(r"[<&]|\]\]>")
)
SYNTAX = TagSyntax(
    start=re.compile(rf"<({_NAME})((?:{_S}++{_NAME}{_S}*+={_S}*+(?:{_VALUE}))*+)({_S}*+/?>)"),
    end=re.compile(rf"</({_NAME}){_S}*>"),
    attribute=re.compile(rf"""({_S}++)({_NAME})({_S}*={_S}*)("[^"]*"|'[^']*')"""),
    value=_value,
    fold=str,
    repeats=False,
)


class XmlSpelling(NamedTuple):
    """How text and tags are spelled in a whole document, or else in a fragment."""

    escaping: Escaping
    syntax: TagSyntax
    has_entities: bool
    """Whether a name that XML does not define stays a reference, for a DTD to explain."""


IN_A_DOCUMENT = XmlSpelling(TEXT_ESCAPING, SYNTAX, has_entities=True)
_ANY_CHARACTER = f"{_CHARACTER}|&[a-zA-Z][a-zA-Z0-9]{{1,31}};"
_IN_FRAGMENT_VALUE = re.compile(rf"{_ANY_CHARACTER}|\r\n|[\t\r\n]")
IN_A_FRAGMENT = XmlSpelling(
    TEXT_ESCAPING._replace(special=re.compile(f"{_ANY_CHARACTER}|{CDATA}|{RETURN}")),
    SYNTAX._replace(value=lambda raw: _value(raw, _IN_FRAGMENT_VALUE)),
    has_entities=False,
)
"""A fragment has no DTD, so HTML's entities, such as `&nbsp;`, are read as characters."""


def aside(kind: str, raw: str) -> Node:
    """Make the run for an aside, which is a comment, processing instruction or entity reference."""
    start, end = _DELIMITERS[kind]
    return Node("", kind, text=plain_newlines(raw[len(start) : len(raw) - len(end)]), source=raw)


def spelled_aside(run: Node) -> Node:
    """Give an aside a source that agrees with its text."""
    start, end = _DELIMITERS.get(run.type, ("", ""))
    raw = f"{start}{run.text}{end}"
    return run if plain_newlines(run.source or "") == raw else run._replace(source=raw)


def is_sound_aside(run: Node) -> bool:
    """Tell whether an aside would be well formed, and read back as itself."""
    text = run.text or ""
    if run.type == COMMENT:
        return "--" not in f"{text}-" and "\r" not in text
    if run.type == INSTRUCTION:
        target = re.split(_S, text)[0]
        return is_name(target) and target.lower() != "xml" and not re.search(r"\?>|\r", text)
    return run.type == ENTITY and ENTITY_REFERENCE.fullmatch(text) is not None


def is_name(name: str) -> bool:
    """Tell whether a text is an XML name without a colon."""
    if name.isascii():
        return _ASCII_NAME.fullmatch(name) is not None
    # The pattern takes a while to compile, and few files need it.
    return re.fullmatch(f"{NAME_START}(?:{NAME_START}|{NAME_CHARACTER})*", name) is not None


FRAGMENT = "fragment"
"""The type of the root that a fragment is given. It is never written."""

_BEYOND_ASCII = rf"(?![\x00-\x7f])(?:({NAME_START})|{NAME_CHARACTER})"
_PLAINER = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "a character that cannot be there",
    expat.errors.XML_ERROR_MISPLACED_XML_PI: 'nothing may come before "<?xml", not even a space',
    expat.errors.XML_ERROR_NO_ELEMENTS: "the file ends too soon",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "an entity that no DTD defines",
}


def syntax_error(text: str) -> DocumentError | None:
    """Say why a text is not a well-formed document, or give None if it is one."""
    error = _error(text)
    if error and _cause(error) == expat.errors.XML_ERROR_INVALID_TOKEN and not text.isascii():
        later = _error(with_ascii_names(text))
        # The stand-ins are longer, so a column is true only of the first try.
        error = error if later and later.lineno == error.lineno else later
    if error is None:
        return None
    place = f"line {error.lineno}, column {error.offset + 1}"
    message = (
        f"The XML is not well formed: {_PLAINER.get(_cause(error), _cause(error))}, at {place}."
    )
    return unreadable("syntax-error", message, place)


def fragment_error(text: str) -> DocumentError | None:
    """Say why a text could not be the content of an element, even with HTML's entities defined."""
    plain = ENTITY_REFERENCE.sub(lambda each: "&lt;" if named(each[0]) else each[0], text)
    return syntax_error(f"<{FRAGMENT}>{plain}</{FRAGMENT}>")


def with_ascii_names(text: str) -> str:
    """Replace the characters of names beyond ASCII by stand-ins that expat accepts.

    Expat knows the names of XML 1.0's fourth edition. The fifth allows far more characters.
    """
    return re.sub(_BEYOND_ASCII, lambda each: f"{'_' if each[1] else '.'}{ord(each[0]):x}_", text)


def _error(text: str) -> expat.ExpatError | None:
    parser = expat.ParserCreate()
    if "<!ENTITY" in text:
        # With a default handler, expat passes references in text on instead of expanding them.
        parser.DefaultHandler = len
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        return error
    except UnicodeError:
        raise unreadable("bad-encoding", "The XML holds a lone surrogate.") from None
    return None


def _cause(error: expat.ExpatError) -> str:
    return expat.ErrorString(error.code)
