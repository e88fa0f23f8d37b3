"""A node's own text, without its children's, as an inverse carries it.

Packed, it is `[depth, pinned, style, piece, ...]`. A child stood between each two pieces, and a
piece that repeats, as the gap between children does, is `[piece, count]`.
"""

import re
from itertools import groupby
from typing import Any

from barkup import limits
from barkup.document.syntax import bad_source
from barkup.text.jsonsource import JsonText, Source
from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import JsonError

_DEEPEST = 4 * limits.DEPTH
_STYLE = re.compile(r"( ?: ?)(\r?\n)(u?)(?:>([ \t]{0,32}))?")
"""The colon, the line break, `u` if only ASCII is written, and the indent if there is one."""


def packed_template(text: str, depth: int, pinned: bool, style: JsonStyle) -> list[object]:
    """`text` has a NUL for each child."""
    counted = ((piece, len(list(same))) for piece, same in groupby(text.split("\0")))
    pieces = (piece if count == 1 else [piece, count] for piece, count in counted)
    indent = "" if style.indent is None else f">{style.indent}"
    habits = style.separators[1] + style.newline + "u" * style.ascii_only + indent
    return [depth, pinned, habits, *pieces]


def unpacked_template(packed: Any, *, comments: bool) -> Source:
    try:
        depth, pinned, habits, *counted = packed
        style = _STYLE.fullmatch(habits)
        if not (style and type(depth) is int and 0 <= depth <= _DEEPEST):
            raise ValueError
        first, *rest = _pieces(counted)
        text = first + "".join([f"{number}{piece}" for number, piece in enumerate(rest)])
        text.encode()
        file = JsonText(text, comments=comments)
        file.style = JsonStyle(style[4], (",", style[1]), style[2], bool(style[3]))
        file.holes = {}
        source = file.source(depth)
    except (ValueError, TypeError, JsonError):
        raise bad_source("the node's JSON, as barkup wrote it into an inverse") from None
    source.pinned = pinned is True
    return source


def _pieces(counted: list[Any]) -> list[str]:
    pieces: list[str] = []
    size = 0
    for each in counted:
        piece, count = (each, 1) if isinstance(each, str) else each
        size += (len(piece) + 1) * count
        if not isinstance(piece, str) or count < 1 or size > limits.DOCUMENT_BYTES:
            raise ValueError
        pieces += [piece] * count
    return pieces
