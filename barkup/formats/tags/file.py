"""What a file holds besides its root element, and how its characters become bytes."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from barkup.errors import BarkupError
from barkup.model.index import Index
from barkup.model.issues import DocumentError, unreadable
from barkup.model.nodes import Node
from barkup.text.encoding import Encoding
from barkup.text.wording import quote

_NEWLINE = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[\r\n]([ \t]+)<")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NO_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined")
_ALIASES = {"windows-31j": "cp932", "gb_2312-80": "gb2312", "latin-9": "iso8859-15"}
_ALIASES |= {"iso-8859-8-i": "iso8859-8", "unicode-1-1-utf-8": "utf-8"}
_ALIASES |= {"iso-10646-ucs-2": "utf-16", "iso-10646-ucs-4": "utf-32"}
_CODE_PAGE = re.compile(r"\A(?:windows|ibm|dos|cp)-?0*(?=\d{3})")

SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950"}
SUPERSETS |= {"gb2312": "gb18030", "gbk": "gb18030"}
"""What a file that declares one of these is often really in."""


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


class Reading(NamedTuple):
    root: Node
    file: TagFile
    index_of_ids: Index | None = None
    """Given if each element already has an id of its own, which saves two walks of the tree."""


def newline_of(text: str) -> str:
    found = _NEWLINE.search(text)
    return found[0] if found else "\n"


def indent_of(text: str) -> str:
    found = _INDENT.search(text)
    return found[1] if found else ""


def codec_named(label: str) -> str | None:
    """Python lacks some of the names that IANA and browsers know its codecs by."""
    bare = label.lower().removeprefix("x-")
    for spelling in (label, _ALIASES.get(bare, bare), _CODE_PAGE.sub("cp", bare)):
        try:
            name = codecs.lookup(spelling).name
            "".encode(name)
        except (LookupError, ValueError):
            continue
        return None if name in _NO_CHARSETS else name.removesuffix("-sig")
    return None


def first_fitting(data: bytes, choices: Sequence[str]) -> Encoding:
    """If none fits, the first: that is the one to complain about."""
    for encoding in map(Encoding, choices if len(set(choices)) > 1 else ()):
        try:
            decoded(data, encoding)
        except DocumentError:
            continue
        return encoding
    return Encoding(choices[0])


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
