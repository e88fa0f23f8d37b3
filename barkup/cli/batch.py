"""`barkup apply --batch`: one line of JSON in, one line out, for as long as the input lasts."""

import codecs
import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from barkup import limits
from barkup.cli.output import show_json
from barkup.editing.reply import apply_reply
from barkup.errors import BarkupError
from barkup.formats import Grammar, loads
from barkup.formats.saved import Saved
from barkup.model.document import Document
from barkup.model.issues import DocumentError, Issue
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.encoding import Encoding, detect_encoding
from barkup.text.jsontext import parse_json, write_json
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import quote

_LONGEST_LINE = limits.DOCUMENT_BYTES + limits.REPLY_BYTES
_UNDECODED = "\udcff"
"""Stands for bytes that are no text. No decoder gives a lone surrogate otherwise."""
codecs.register_error(
    "barkup.mark", lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end)
)


@dataclass(frozen=True)
class Batch:
    grammar: Grammar | None
    format: str | None
    policy: Policy
    strict: bool

    def serve(self) -> None:
        for line in _lines():
            if line is None or line.strip():
                show_json(self._answer(line))

    def _answer(self, line: str | None) -> dict[str, Any]:
        echo = {}
        try:
            request = _request(line)
            echo = _echo(request)
            result = self._apply(request)
            return echo | (
                Saved(result.outcome).fields(result) if result.outcome else result.to_dict()
            )
        except DocumentError as error:
            issues = error.issues
        except BarkupError as error:
            issues = (Issue("parse-failed", "bad-request", str(error), "(request)"),)
        return echo | Result(issues).to_dict()

    def _apply(self, request: dict[str, Any]) -> Result:
        source, change = _one_of(request, "tree", "text"), _one_of(request, "patch", "reply")
        document = self._document(request[source], source)
        base = None if request.get("base") is None else self._document(request["base"], source)
        if change == "patch":
            return document.apply(request["patch"], policy=self.policy, base=base)
        if not isinstance(request["reply"], str):
            raise BarkupError(f'"reply" must be a string, not {kind_of(request["reply"])}.')
        return apply_reply(
            document,
            request["reply"],
            cut_off=_is_cut_off(request),
            strict=self.strict,
            policy=self.policy,
            base=base,
        )

    def _document(self, value: Any, field: str) -> Document:
        if field == "tree":
            if not isinstance(value, dict) or "children" in value or "content" not in value:
                return Document.from_dict(value, self.grammar)
            # Perhaps an editor's own JSON, which must not be half-read as a tree of one node.
            value = write_json(value)
        if not isinstance(value, str):
            raise BarkupError(f"A document's text must be a string, not {kind_of(value)}.")
        return loads(value, self.grammar, format=self.format)


def _request(line: str | None) -> dict[str, Any]:
    if line is None:
        raise BarkupError(f"The line is longer than the limit of {_LONGEST_LINE >> 20} MB.")
    if _UNDECODED in line:
        raise BarkupError("The line is not valid UTF-8.")
    request = parse_json(line.lstrip("\ufeff"))
    if not isinstance(request, dict):
        raise BarkupError(f"A line must be a JSON object, not {kind_of(request)}.")
    return request


def _echo(request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"id": copy_value(request["id"])} if "id" in request else {}
    except BadValue as fault:
        raise BarkupError(f'"id" {fault}.') from None


def _is_cut_off(request: dict[str, Any]) -> bool:
    """Other fields are the app's own, but to pass over this one would apply half a patch."""
    for key in request:
        if key != "cutOff" and key.lower() in ("cutoff", "cut_off", "cut-off"):
            raise BarkupError(f'The field is spelled "cutOff", not {quote(key)}.')
    return bool(request.get("cutOff"))


def _one_of(request: dict[str, Any], first: str, second: str) -> str:
    given = [key for key in (first, second) if request.get(key) is not None]
    given = given or [key for key in (first, second) if key in request]
    if len(given) != 1:
        raise BarkupError(f'A line needs either "{first}" or "{second}".')
    return given[0]


def _lines() -> Iterator[str | None]:
    """None stands for a line too long to hold."""
    raw = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    encoding = _encoding(raw.peek(8)[:8])
    raw.read(len(encoding.mark))
    stream = io.TextIOWrapper(raw, encoding.codec, "barkup.mark", newline="\n")
    while line := stream.readline(_LONGEST_LINE):
        if len(line) < _LONGEST_LINE or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = stream.readline(2**20)
        yield None


def _encoding(start: bytes) -> Encoding:
    """A bad first line may begin like UTF-16, and must not spoil the lines after it."""
    encoding = detect_encoding(start)
    first = start[len(encoding.mark) :].decode(encoding.codec, "ignore")[:1]
    return encoding if first in tuple("{ \t\r\n") else Encoding()
