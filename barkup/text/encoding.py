"""Bytes to text and back, in the encoding that the file came in."""

import codecs
import re
from functools import cache
from typing import NamedTuple

from barkup.errors import BarkupError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Encoding(NamedTuple):
    """`codec` is Python's, but "windows-..." and "ms932" are as the WHATWG standard has them."""

    codec: str = "utf-8"
    mark: bytes = b""
    rivals: tuple[str, ...] = ()
    """The codecs that other programs would read the file with."""
    extended: bool = False
    """Whether it already has characters that those lack."""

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
        try:
            return self.decode(self.encode(text), "replace") == text
        except UnicodeError:
            return False


@cache
def _code_page(name: str) -> str:
    """The standard gives the control characters the bytes that Windows leaves unused."""
    codec = name.replace("windows-", "cp")
    return "".join(
        bytes([byte]).decode(codec, "ignore") or (chr(byte) if byte < 0xA0 else "\ufffe")
        for byte in range(256)
    )


@cache
def _ibm() -> dict[bytes, bytes]:
    """Shift JIS has some kanji twice. Python writes NEC's bytes, and all others write IBM's."""
    pairs = (bytes([lead, trail]) for lead in (0xFA, 0xFB, 0xFC) for trail in range(0x40, 0xFD))
    spellings = {pair.decode("cp932", "ignore").encode("cp932"): pair for pair in pairs}
    return {nec: ibm for nec, ibm in spellings.items() if len(nec) == 2 and nec[0] in b"\xed\xee"}


def detect_encoding(data: bytes) -> Encoding:
    """By the byte order mark, or the zero bytes that UTF-16 puts beside ASCII. Else UTF-8."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return Encoding(codec, mark)
    zeros = tuple(byte == 0 for byte in data[:4])
    unmarked = {(False, True, False, True): "utf-16-le", (True, False, True, False): "utf-16-be"}
    return Encoding(unmarked.get(zeros, "utf-8"))  # type: ignore[arg-type]


def decode(data: bytes) -> str:
    return detect_encoding(data).decode(data)


def opening(data: bytes, length: int = 4096) -> str:
    """The first characters of a file, enough to tell its format by."""
    encoding = detect_encoding(data)
    body = data[len(encoding.mark) :].lstrip() if encoding.codec == "utf-8" else data
    return body[:length].decode(encoding.codec, "replace").lstrip("\ufeff \t\r\n")
