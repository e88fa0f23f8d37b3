"""Packs a template: a node's own JSON text without its children's, as an inverse carries it.

A packed template is `[depth, pinned, style, piece, ...]`. A child stood between each two pieces. A
piece that repeats, as the gap between children does, is stored as `[piece, count]`.
"""

import re
from itertools import groupby
from typing import Any

from barkup import limits
from barkup.document.syntax import bad_source
from barkup.text.jsonsource import JsonSource, JsonStyle, JsonText
from barkup.text.jsontext import JsonError

_DEEPEST = 4 * limits.DEPTH
_STYLE = re.compile(r"(?P<colon> ?: ?)(?P<newline>\r?\n)(?P<ascii>u?)(?:>(?P<indent>[ \t]{0,32}))?")
"""A packed style: the colon, the line break, `u` if only ASCII is written, and any indent."""


def packed_template(text: str, depth: int, pinned: bool, style: JsonStyle) -> list[object]:
    """Pack the text of a node, in which a NUL stands for each child."""
    counted = ((piece, len(list(same))) for piece, same in groupby(text.split("\0")))
    pieces = (piece if count == 1 else [piece, count] for piece, count in counted)
    indent = "" if style.indent is None else f">{style.indent}"
    packed_style = style.colon + style.newline + ("u" if style.ascii_only else "") + indent
    return [depth, pinned, packed_style, *pieces]


def unpacked_template(packed: Any, *, comments: bool) -> JsonSource:
    """Check a packed template, and parse it with a number in the place of each child."""
    try:
        depth, pinned, packed_style, *counted = packed
        style = _STYLE.fullmatch(packed_style)
        if not (style and type(depth) is int and 0 <= depth <= _DEEPEST):
            raise ValueError
        first, *rest = _pieces(counted)
        text = first + "".join([f"{number}{piece}" for number, piece in enumerate(rest)])
        text.encode()  # This raises on a lone surrogate, which no file could hold.
        file = JsonText(text, comments=comments)
        file.style = JsonStyle(
            style["indent"], style["colon"], style["newline"], bool(style["ascii"])
        )
        file.holes = {}
        source = file.source(depth)
    except (ValueError, TypeError, JsonError):
        raise bad_source("the node's JSON, as barkup wrote it into an inverse") from None
    source.pinned = pinned is True
    return source


def _pieces(counted: list[Any]) -> list[str]:
    """Spell out the repeated pieces, unless they would exceed the size of any document."""
    pieces: list[str] = []
    size = 0
    for each in counted:
        piece, count = (each, 1) if isinstance(each, str) else each
        size += (len(piece) + 1) * count
        if not isinstance(piece, str) or count < 1 or size > limits.DOCUMENT_BYTES:
            raise ValueError
        pieces += [piece] * count
    return pieces
