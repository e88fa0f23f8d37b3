"""`barkup apply --batch`: one line of JSON in, one line out, for as long as the input lasts."""

import codecs
import io
import sys
from collections.abc import Iterator
from typing import cast

from barkup import limits
from barkup.cli.output import write_bytes
from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.formats.saved import json_line
from barkup.patch.policy import Policy
from barkup.serving.lines import LineAnswer, Service, refusal
from barkup.serving.recent import Recent
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding, detect_encoding
from barkup.text.jsontext import JsonError, parse_json

_UNDECODED = "\udcff"
"""A marker for bytes that are no text. No decoder gives a lone surrogate otherwise."""
codecs.register_error(
    "barkup.mark", lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end)
)


def serve(grammar: Grammar | None, format: str | None, policy: Policy, strict: bool) -> None:
    service = Service(Recent(grammar, format), policy, strict)
    for line in _lines():
        if line is None or line.strip():
            with collector_paused():
                write_bytes(f"{json_line(_answer(service, line))}\n".encode())


def _answer(service: Service, line: str | None) -> LineAnswer:
    if line is None:
        return refusal(BarkupError(f"The line is over the limit of {limits.PATCH_BYTES >> 30} GB."))
    if _UNDECODED in line:
        return refusal(BarkupError("The line is not valid UTF-8."))
    try:
        return service.answer(parse_json(line.lstrip("\ufeff")))
    except JsonError as error:
        return refusal(error)


def _lines() -> Iterator[str | None]:
    """Read the lines of standard input. A line that is too long to hold is given as None."""
    raw = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    encoding = _encoding(raw.peek(8)[:8])
    raw.read(len(encoding.mark))
    stream = io.TextIOWrapper(raw, encoding.codec, "barkup.mark", newline="\n")
    while line := stream.readline(limits.PATCH_BYTES):
        if len(line) < limits.PATCH_BYTES or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = stream.readline(2**20)
        yield None


def _encoding(start: bytes) -> Encoding:
    """Find the stream's encoding.

    A bad first line that looks like UTF-16 must not spoil the rest.
    """
    encoding = detect_encoding(start)
    first = start[len(encoding.mark) :].decode(encoding.codec, "ignore")[:1]
    return encoding if first in tuple("{ \t\r\n") else Encoding()
