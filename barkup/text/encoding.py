"""Bytes to text and back, in the encoding that the file came in."""

import codecs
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
    codec: str = "utf-8"
    mark: bytes = b""

    def decode(self, data: bytes) -> str:
        body = data[len(self.mark) :]
        try:
            return body.decode(self.codec)
        except UnicodeDecodeError as error:
            line = body[: error.start].decode(self.codec, "replace").count("\n") + 1
            raise BarkupError(
                f"Byte 0x{body[error.start]:02X} on line {line} is not {self.codec.upper()}. "
                "Save the file as UTF-8."
            ) from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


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
