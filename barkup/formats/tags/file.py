"""What a file holds besides its root element, and how its characters become bytes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from barkup.document.handles import Ambiguous
from barkup.document.index import Index
from barkup.document.nodes import Node
from barkup.formats.tags.charsets import is_safe
from barkup.text.encoding import Encoding

_NEWLINE = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[\r\n]([ \t]+)<")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Tags(NamedTuple):
    """The `source` of an element. A tag that the file leaves out is empty."""

    start: str
    end: str


class Margins(Tags):
    """The `source` of a root that has no tags: the space and comments before and after it.

    In a fragment of HTML, an edit can move a comment or space outside the root. Keeping those in
    the root's source lets an inverse restore them.
    """

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class TagFile:
    """The `Document.note` of an XML or HTML file: all that is known of it besides its nodes."""

    prolog: str
    """The text before the root element, as it was read."""
    epilog: str
    encoding: Encoding
    newline: str
    indent: str
    """One step of indentation."""
    text_mark: str = ""
    """The byte order mark, if the file came as a `str` that began with one."""
    has_paired_comments: bool = False
    """Whether the file has Outlook's conditional comments or WordPress's blocks."""
    has_template_tags: bool = False
    """Whether the file has the tags of a template, such as Jinja's or PHP's."""
    doctype: str = ""
    """The prolog as far as the end of its doctype. Only HTML needs it apart."""

    def around(self, root: Node) -> tuple[str, str]:
        """Give the text to write before and after a root. `Margins` are written with the root."""
        return (
            (self.doctype, "") if isinstance(root.source, Margins) else (self.prolog, self.epilog)
        )

    def outside(self, root: Node) -> tuple[str, str]:
        """Give all the text before and after a root's content and tags, with any `Margins`."""
        if isinstance(root.source, Margins):
            return self.doctype + root.source.start, root.source.end
        return self.prolog, self.epilog

    def can_hold(self, text: str) -> bool:
        return self.encoding.holds(text)

    def with_references(self, text: str) -> str:
        """Write a reference for each character that might not be read as itself in this file."""
        if text.isascii() or (self.encoding.codec.startswith("utf") and self.can_hold(text)):
            return text
        return with_references(text, lambda character: is_safe(character, self.encoding))


def with_references(text: str, may_stay: Callable[[str], bool]) -> str:
    """Write a numeric reference for each character beyond ASCII that `may_stay` refuses."""
    return _NOT_ASCII.sub(lambda c: c[0] if may_stay(c[0]) else f"&#x{ord(c[0]):X};", text)


class ParsedFile(NamedTuple):
    """What parsing an XML or HTML file gives."""

    root: Node
    file: TagFile
    index_of_ids: Index | None = None
    """The index, if the parser gave each element a unique id. It saves two walks of the tree."""
    ambiguous: Ambiguous | None = None


def newline_of(text: str) -> str:
    """Give the first line ending in a text, which new lines then use."""
    found = _NEWLINE.search(text)
    return found[0] if found else "\n"


def indent_of(text: str) -> str:
    """Give the indentation of the first indented tag, which is taken for one level."""
    found = _INDENT.search(text)
    return found[1] if found else ""
