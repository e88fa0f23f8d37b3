"""The stretches in which two texts differ, word by word."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from barkup.text.sequences import matching
from barkup.text.words import tokens


class Piece(NamedTuple):
    start: int
    end: int
    words: str
    """What takes the place of the old text from `start` to `end`."""


def pieces(old: str, new: str) -> Iterator[Piece]:
    olds, news = tokens(old), tokens(new)
    starts = [0, *accumulate(map(len, olds))]
    solid = [[at for at, token in enumerate(side) if not token.isspace()] for side in (olds, news)]
    keys = [_key(olds[at]) for at in solid[0]], [_key(news[at]) for at in solid[1]]
    anchors = [(solid[0][a], solid[1][b]) for a, b in matching(*keys)]
    start = new_start = 0
    for end, new_end in (*anchors, (len(olds), len(news))):
        yield from _between(olds[start:end], news[new_start:new_end], starts[start])
        if olds[end : end + 1] != news[new_end : new_end + 1]:
            yield Piece(starts[end], starts[end + 1], news[new_end])
        start, new_start = end + 1, new_end + 1


def _key(token: str) -> str:
    """A colon lines up with its full-width twin, so that a translated label stays a label."""
    return token.casefold() if token[0].isalnum() else unicodedata.normalize("NFKC", token)


def _between(olds: list[str], news: list[str], start: int) -> Iterator[Piece]:
    if olds and news and olds[0] == news[0]:
        olds, news, start = olds[1:], news[1:], start + len(olds[0])
    if olds and news and olds[-1] == news[-1]:
        olds, news = olds[:-1], news[:-1]
    old, new = "".join(olds), "".join(news)
    parts = [re.split(r"(\s+)", old), re.split(r"(\s+)", new)]
    if old and new.strip() and not (old[0].isspace() or old[-1].isspace()):
        # White space at the edge of the new words belongs outside their formatting.
        lead, words, trail = new.partition(new.strip())
        inner = re.split(r"(\s+)", words)
        same_count = len(inner) == len(parts[0])
        olds, news = (parts[0], inner) if same_count else ([old], [words])
        parts = [["", *olds, ""], [lead, *news, trail]]
    elif len(parts[0]) != len(parts[1]):
        parts = [[old], [new]]
    for before, after in zip(*parts, strict=True):
        if before != after:
            yield Piece(start, start + len(before), after)
        start += len(before)
