"""Gives the change to a file's text as the Language Server Protocol's `TextEdit`s."""

import re
from collections.abc import Iterator, Sequence

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.patch.operations.base import Fields
from barkup.text.sequences import gaps, matching
from barkup.text.utf16 import units
from barkup.text.words import tokens

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
"""Matches a line with its end. The protocol knows no other line ends than these three."""
_LINE_END = ("\r", "\n")


def text_edits(before: Document, after: Document) -> list[Fields]:
    """List the edits in order. They do not overlap, and all count places in the old text."""
    if before.format.is_binary:
        raise BarkupError(f"A file in the {before.format.name} format has no text to edit.")
    olds, news = (_LINE.findall(each.format.file_text(each)) for each in (before, after))
    edits: list[Fields] = []
    for start, end, new_start, new_end in gaps(matching(olds, news), len(olds), len(news)):
        edits += _in_lines(_words(olds[start:end]), _words(news[new_start:new_end]), start)
    return edits


def _words(lines: Sequence[str]) -> list[str]:
    """Split lines into words, spaces and line ends. CRLF stays whole, as an editor needs."""
    words: list[str] = []
    for line in lines:
        body = line.rstrip("\r\n")
        words += [*tokens(body), line.removeprefix(body)]
    return [word for word in words if word]


def _in_lines(olds: list[str], news: list[str], line: int) -> Iterator[Fields]:
    """Yield the edits that turn the words of some whole lines into others."""
    places, character = [{"line": line, "character": 0}], 0
    for word in olds:
        line, character = (
            (line + 1, 0) if word.endswith(_LINE_END) else (line, character + units(word))
        )
        places.append({"line": line, "character": character})
    for start, end, new_start, new_end in gaps(matching(olds, news), len(olds), len(news)):
        where = {"start": dict(places[start]), "end": dict(places[end])}
        yield {"range": where, "newText": "".join(news[new_start:new_end])}
