"""Expat judges whether a text is well formed, as a document or else as a fragment."""

import re
from xml.parsers import expat

from barkup.document.issues import DocumentError, unreadable
from barkup.formats.xml.syntax import ENTITY_REFERENCE, NAME_CHARACTER, NAME_START
from barkup.text.references import named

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
