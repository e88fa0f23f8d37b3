"""What the reader and the writer of markup agree on."""

import re
from typing import NamedTuple

from barkup.notation.values import ATTRIBUTE_NAME, TAG
from barkup.text.references import in_attribute

ATTRIBUTE = re.compile(
    rf"([ \t\n\r\f]+)({ATTRIBUTE_NAME})"
    r"""(?:([ \t\n\r\f]*=[ \t\n\r\f]*)("[^"]*"|'[^']*'|(?:[^\s"'<>=`/]|/(?!>))++))?"""
)
"""Four groups: the space before it, its name, the equals sign and the value as written."""
TAG_END = re.compile(r"[ \t\n\r\f]*(/?)>")
END_TAG = re.compile(rf"</({TAG.pattern})[ \t\n\r\f]*>")


class Written(NamedTuple):
    """An element's own characters, in a file that is not in the usual layout."""

    lead: str
    """The space and comments before it."""
    start: str
    gap: str
    """The space and comments after its last child."""
    end: str


class Spelling(NamedTuple):
    """What an element had that the tree has no place for."""

    tag: str | None = None
    """Its tag, if that is not the grammar's."""
    above: tuple[str, ...] = ()
    """The comments before it."""
    within: tuple[str, ...] = ()
    """The comments after its last child."""
    written: Written | None = None


def is_comment(text: str) -> bool:
    """Whether a browser, too, would take all of this for the inside of one comment."""
    return not text.startswith((">", "->")) and "-->" not in text and "--!>" not in text


def value_of(written: str) -> str:
    """The text of an attribute's value, given with any quotes."""
    inside = written[1:-1] if written.startswith(('"', "'")) else written
    return in_attribute(inside.replace("\r\n", "\n"))
