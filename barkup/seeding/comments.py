"""Grades the comments of YAML and JSON, which are in the file and not among its nodes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from barkup.document.document import Document
from barkup.formats.registry import dumps
from barkup.text.jsonsource import COMMENT
from barkup.text.wording import quote, squeezed

_FORMATS = ("yaml", "json-data")
_JSON_COMMENT = re.compile(rf'"(?:[^"\\]++|\\.)*+"|({COMMENT})')
_YAML_COMMENT = re.compile(r"#[^\r\n]*")


class Comment(NamedTuple):
    words: str
    line: int
    entry: str
    """The line of data that the comment stands on, or else the next one below it."""


class CommentedFile(NamedTuple):
    comments: list[Comment]
    lines: Counter[str]
    """The lines of data, without comments or anything that depends on a line's neighbours."""


def comment_faults(original: Document, wanted: Document, got: Document) -> Iterator[str]:
    """Name each comment that `got` has lost or made up.

    The comment of a removed entry may stay or go, and that of a copied entry may be copied or not.
    """
    if original.format.name not in _FORMATS:
        return
    before, right, after = map(_read, (original, wanted, got))
    gone = before.lines - right.lines if right.lines.total() < before.lines.total() else Counter()
    optional = Counter(each.words for each in before.comments if each.entry in gone)
    old, needed, present = (
        Counter(each.words for each in f.comments) for f in (before, right, after)
    )
    for words, count in needed.items():
        if words in old:
            count = min(count, old[words] - optional[words])
        if present[words] < count:
            yield f"The comment {quote(words)} is gone."
    for words in present:
        if words not in needed and words not in optional:
            yield f"The comment {quote(words)} is new."


def comment_faults_outside(
    original: Document, old_ids: Collection[str], got: Document, new_ids: Collection[str]
) -> Iterator[str]:
    """Name each comment that an edit has lost or made up outside some nodes."""
    if original.format.name in _FORMATS:
        old, new = _outside(original, old_ids), _outside(got, new_ids)
        yield from (f"The comment {quote(words)} is gone." for words in old - new)
        yield from (f"The comment {quote(words)} is new." for words in new - old)


def _outside(document: Document, ids: Collection[str]) -> Counter[str]:
    text, spans = dumps(document), document.format.spans(document) or {}
    inside = {
        line
        for start, end in (spans[each] for each in ids)
        for line in range(text.count("\n", 0, start), text.count("\n", 0, end) + 1)
    }
    return Counter(each.words for each in _read(document).comments if each.line not in inside)


@lru_cache(maxsize=4)
def _read(document: Document) -> CommentedFile:
    text = dumps(document).removeprefix("\ufeff").replace("\r\n", "\n")
    spans = _yaml_spans(text) if document.format.name == "yaml" else _json_spans(text)
    lines, waiting = [""], list[tuple[str, int]]()
    done = 0
    for start, end in [*spans, (len(text), len(text))]:
        first, *rest = text[done:start].split("\n")
        lines[-1] += first
        lines += rest
        if start < end:
            waiting.append((squeezed(text[start:end].strip("#/* \t\n")), len(lines) - 1))
        done = end
    lines = [line.strip().removesuffix(",") for line in lines]
    entries = lines.copy()
    for number in reversed(range(len(lines) - 1)):
        entries[number] = lines[number] or entries[number + 1]
    comments = [Comment(words, number, entries[number]) for words, number in waiting if words]
    return CommentedFile(comments, Counter(filter(None, lines)))


def _json_spans(text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _JSON_COMMENT.finditer(text) if found[1])


def _yaml_spans(text: str) -> Iterator[tuple[int, int]]:
    """Find the comments between YAML's tokens, and on the first line of a block of text."""
    import yaml

    from barkup.formats.yaml.scalars import PARSER

    if "#" not in text:
        return
    for token, following in pairwise(yaml.scan(text, PARSER)):
        if getattr(token, "style", None) in ("|", ">"):
            header = token.start_mark.index, text.find("\n", token.start_mark.index)
            yield from (found.span() for found in _YAML_COMMENT.finditer(text, *header))
        gap = token.end_mark.index, following.start_mark.index
        yield from (found.span() for found in _YAML_COMMENT.finditer(text, *gap))
