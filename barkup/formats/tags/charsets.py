"""The encoding that a label names, by the WHATWG standard, and what may be written in it.

Browsers read most labels as a wider encoding than other programs do. A file is read as browsers
read it, and a new character is written as itself only where the others would agree.
"""

import codecs
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from barkup.document.issues import unreadable
from barkup.errors import BarkupError
from barkup.formats.files import text_in
from barkup.text.encoding import Encoding
from barkup.text.wording import quote


class Charset(NamedTuple):
    """What an encoding's label, such as "latin1", may mean in terms of Python's codecs."""

    codecs: Sequence[str]
    """The codecs to try. The first that gives the file's bytes back is taken."""
    rivals: tuple[str, ...] = ()
    """The codecs that programs other than browsers take the label to mean."""
    standard: bool = True
    """Whether browsers know the label."""


UTF_8 = Charset(["utf-8"])
_BY_NAME = {
    "big5": Charset(["big5hkscs", "cp950"], ("big5", "cp950", "big5hkscs")),
    "euc-jp": Charset(["euc_jp", "euc_jis_2004"], ("euc_jp",)),
    "euc-kr": Charset(["cp949"], ("euc_kr",)),
    "gbk": Charset(["gb18030"], ("gbk",)),
    "shift_jis": Charset(["ms932", "cp932"], ("shift_jis",)),
    "windows-1252": Charset(["windows-1252"], ("iso8859-1",)),
    "x-user-defined": Charset(["windows-1252"], ("ascii",)),
}
"""The standard's encodings that no single one of Python's codecs matches exactly."""
_DISPUTED = dict.fromkeys(("euc_jp", "euc_jis_2004", "iso2022_jp"), "¢£¬‖\u2212〜")
_DISPUTED |= {"gb18030": "ḿ", "koi8-u": "╝╬"}
"""By codec, the characters whose bytes the standard reads as other characters than Python does."""
_NARROWER = {"ascii", "iso8859-1", "iso8859-9", "iso8859-11", "tis-620"}
"""Codecs that browsers widen to a Windows code page, and XML parsers do not."""
_NO_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined")
_ALIASES = {"windows-31j": "cp932", "latin-9": "iso8859-15"}
_ALIASES |= {"iso-10646-ucs-2": "utf-16", "iso-10646-ucs-4": "utf-32"}
_CODE_PAGE = re.compile(r"\A(?:windows|ibm|dos|cp)-?0*(?=\d{3})")
_UNREAD = re.compile("[\x80-\x9f\ufffd]")


def web_charset(label: str) -> Charset | None:
    """Look up a label in an HTML page. If browsers do not know it, only ASCII is safe to write."""
    if charset := _standard(label):
        return charset
    codec = _registered(label)
    if codec is None:
        return None
    return Charset([codec], () if codec == "utf-8" else ("ascii",), standard=False)


def xml_charset(label: str) -> Charset | None:
    """Look up a label as XML parsers do: they know more, and keep Latin-1 from Windows-1252."""
    charset, codec = _standard(label), _registered(label)
    if charset and codec in _NARROWER:
        return Charset([codec], (charset.codecs[0],))
    return charset or (Charset([codec]) if codec else None)


def _standard(label: str) -> Charset | None:
    """Look up a label in the WHATWG standard."""
    if label.lower() == "utf-8":
        return UTF_8
    import webencodings  # Most files are in UTF-8, and start sooner without it.

    found = webencodings.lookup(label) if label.isascii() else None
    if found is None or found.name == "replacement":
        return None
    codec = found.name if found.name.startswith("windows-") else found.codec_info.name
    charset, own = _BY_NAME.get(found.name) or Charset([codec]), _registered(label)
    if own is None or own.startswith("utf"):
        return charset
    return Charset([*charset.codecs, own], (own, *charset.rivals[1:]))


def _registered(label: str) -> str | None:
    """Give Python's codec for a name in IANA's registry."""
    bare = label.lower().removeprefix("x-")
    for spelling in (label, _ALIASES.get(bare, bare), _CODE_PAGE.sub("cp", bare)):
        try:
            name = codecs.lookup(spelling).name
            "".encode(name)
        except (LookupError, ValueError):
            continue
        return None if name in _NO_CHARSETS else name.removesuffix("-sig")
    return None


def encoding_in(content: bytes | str, charset: Charset) -> Encoding:
    """Choose the charset's first codec that fits the content.

    If none fits, give the first, so that the error names it.
    """
    if charset.codecs[0] == "utf-8" and len(charset.codecs) == 1:
        return Encoding()
    choices = [Encoding(codec, b"", charset.rivals) for codec in charset.codecs]
    encoding = next((each for each in choices if _fits(content, each)), choices[0])
    if not (charset.rivals and charset.standard):
        return encoding
    data = content if isinstance(content, bytes) else encoding.encode(content, "ignore")
    seen = Encoding(charset.rivals[0]).decode(data, "replace")
    return encoding._replace(extended=_UNREAD.search(seen) is not None)


def _fits(content: bytes | str, encoding: Encoding) -> bool:
    """Tell whether the content survives a round trip through the encoding."""
    if isinstance(content, str):
        return encoding.holds(content)
    try:
        return encoding.encode(encoding.decode(content)) == content
    except (BarkupError, UnicodeError):
        return False


def decoded(data: bytes, encoding: Encoding) -> str:
    """Decode a file, and refuse it if saving the text would not give the same bytes."""
    text = text_in(data, encoding)
    if encoding.codec == "utf-8" or _fits(data, encoding):
        return text
    raise unreadable(
        "bad-encoding",
        f"Some characters have two spellings in {quote(encoding.codec)}, and saving would change "
        "them. Save the file as UTF-8.",
    )


@lru_cache(maxsize=4096)
def is_safe(character: str, encoding: Encoding) -> bool:
    """Tell whether every program that can read the file will read this character as itself."""
    if not encoding.holds(character) or character in _DISPUTED.get(encoding.codec, ""):
        return False
    if "\ue000" <= character <= "\uf8ff":
        return encoding.codec.startswith("utf")
    data = encoding.encode(character)
    seen = (Encoding(rival).decode(data, "replace") for rival in encoding.rivals)
    return all(each == character or (encoding.extended and _UNREAD.match(each)) for each in seen)
