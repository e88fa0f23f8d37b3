"""Turns a file's bytes into text and back, in the encoding that the file came in."""

import codecs
import re
from functools import cache
from typing import NamedTuple

from barkup.errors import BarkupError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Encoding(NamedTuple):
    """The way in which one file's text is stored as bytes."""

    codec: str = "utf-8"
    """Python's name for the codec. "windows-..." and "ms932" follow the WHATWG standard."""
    mark: bytes = b""
    """The byte order mark that the file starts with, if any."""
    rivals: tuple[str, ...] = ()
    """The codecs that other programs would read the file with."""
    extended: bool = False
    """Whether the file already has characters that the `rivals` lack."""

    def decode(self, data: bytes, errors: str = "strict") -> str:
        body = data[len(self.mark) :]
        try:
            if self.codec.startswith("windows-"):
                return codecs.charmap_decode(body, errors, _code_page(self.codec))[0]
            return body.decode(self.codec, errors)
        except UnicodeDecodeError as error:
            line = self.decode(self.mark + body[: error.start], "replace").count("\n") + 1
            raise BarkupError(
                f"Byte 0x{body[error.start]:02X} on line {line} is not {self.codec.upper()}. "
                "Save the file as UTF-8."
            ) from None

    def encode(self, text: str, errors: str = "strict") -> bytes:
        if self.codec.startswith("windows-"):
            table = codecs.charmap_build(_code_page(self.codec))
            return codecs.charmap_encode(text, errors, table)[0]
        data = text.encode(self.codec, errors)
        if self.codec == "ms932" and (b"\xed" in data or b"\xee" in data):
            return re.sub(rb"(?s)[\x81-\x9f\xe0-\xfc].", lambda b: _ibm().get(b[0], b[0]), data)
        return self.mark + data

    def holds(self, text: str) -> bool:
        """Whether text would come back unchanged if it were saved in this encoding."""
        try:
            return self.decode(self.encode(text), "replace") == text
        except UnicodeError:
            return False


@cache
def _code_page(name: str) -> str:
    """Give the character for each byte of a Windows code page, as browsers read it.

    Windows leaves some bytes below 0xA0 unused. Browsers read those as control characters, whereas
    Python refuses them.
    """
    codec = name.replace("windows-", "cp")
    return "".join(
        bytes([byte]).decode(codec, "ignore") or (chr(byte) if byte < 0xA0 else "\ufffe")
        for byte in range(256)
    )


@cache
def _ibm() -> dict[bytes, bytes]:
    """Map NEC's bytes to IBM's, for the kanji that Shift JIS has twice.

    Python writes NEC's bytes, and other programs write IBM's.
    """
    pairs = (bytes([lead, trail]) for lead in (0xFA, 0xFB, 0xFC) for trail in range(0x40, 0xFD))
    spellings = {pair.decode("cp932", "ignore").encode("cp932"): pair for pair in pairs}
    return {nec: ibm for nec, ibm in spellings.items() if len(nec) == 2 and nec[0] in b"\xed\xee"}


def detect_encoding(data: bytes) -> Encoding:
    """Tell the encoding from a byte order mark or the zero bytes of UTF-16, or assume UTF-8."""
    for mark, codec in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return Encoding(codec, mark)
    match [byte == 0 for byte in data[:4]]:
        case [False, True, False, True]:
            return Encoding("utf-16-le")
        case [True, False, True, False]:
            return Encoding("utf-16-be")
    return Encoding("utf-8")


def decode(data: bytes) -> str:
    return detect_encoding(data).decode(data)


def opening(data: bytes, length: int = 4096) -> str:
    """Give the first characters of a file after any white space, enough to tell its format by."""
    encoding = detect_encoding(data)
    body = data[len(encoding.mark) :].lstrip() if encoding.codec == "utf-8" else data
    return body[:length].decode(encoding.codec, "replace").lstrip("\ufeff \t\r\n")
