"""What a file holds besides its root element, and how its characters become bytes."""

import codecs
import re
from dataclasses import dataclass

from barkup.core.encoding import Encoding
from barkup.core.errors import BarkupError
from barkup.core.issues import unreadable
from barkup.core.wording import quote

_NEWLINE = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[\r\n]([ \t]+)<")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NO_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined")


@dataclass(frozen=True, kw_only=True)
class TagFile:
    prolog: str
    epilog: str
    encoding: Encoding
    newline: str
    indent: str
    """One step of indentation."""
    text_mark: str = ""
    """The byte order mark, if the file came as a `str` that began with one."""

    def can_hold(self, text: str) -> bool:
        codec = self.encoding.codec
        try:
            return text.encode(codec).decode(codec) == text
        except UnicodeError:
            return False

    def with_references(self, text: str) -> str:
        """The text with a character reference for each character that the encoding lacks."""
        if self.can_hold(text):
            return text
        return _NOT_ASCII.sub(
            lambda found: found[0] if self.can_hold(found[0]) else f"&#x{ord(found[0]):X};", text
        )


def newline_of(text: str) -> str:
    found = _NEWLINE.search(text)
    return found[0] if found else "\n"


def indent_of(text: str) -> str:
    found = _INDENT.search(text)
    return found[1] if found else ""


def codec_named(label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
        "".encode(name)
    except (LookupError, ValueError):
        return None
    return None if name in _NO_CHARSETS else name.removesuffix("-sig")


def decoded(data: bytes, encoding: Encoding) -> str:
    """The text of a file, provided that it gives the same bytes again."""
    try:
        text = encoding.decode(data)
        if encoding.codec == "utf-8" or encoding.encode(text) == data:
            return text
    except BarkupError as error:
        raise unreadable("bad-encoding", str(error)) from None
    except UnicodeError:
        pass
    raise unreadable(
        "bad-encoding",
        f"Some characters have two spellings in {quote(encoding.codec)}, and saving would change "
        "them. Save the file as UTF-8.",
    )
