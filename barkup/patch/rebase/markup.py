"""Brings the words that others have typed into the markup that a patch writes over them.

This only proposes. `Rebase` then checks that the result is both sides' changes and nothing else.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape

from barkup.document.nodes import Node, text_of
from barkup.text.references import in_text
from barkup.text.sequences import gaps, matching
from barkup.text.words import tokens

_TAG_OR_REFERENCE = r"""(<(?:[^<>"']|"[^"]*"|'[^']*')*+>|&#?\w+;)"""


def with_typing(markup: str, old: Node, new: Node) -> str:
    """Change the markup's words as `old` was changed into `new`, if it has left those alone."""
    before, after = list(_tokens([old])), list(_tokens([new]))
    parts: list[str] = []
    for piece in re.split(_TAG_OR_REFERENCE, markup):
        parts += [piece] if piece.startswith(("<", "&")) else tokens(piece)
    places = [at for at, part in enumerate(parts) if not part.startswith("<")]
    keys = _keys(before)
    written = _keys([in_text(parts[at]) for at in places])
    kept = {ours: places[theirs] for ours, theirs in matching(keys, written)}
    for start, end, new_start, new_end in gaps(matching(keys, _keys(after)), len(keys), len(after)):
        typed = escape("".join(after[new_start:new_end]), quote=False)
        if start < end and all(at in kept for at in range(start, end)):
            for at in range(start, end):
                parts[kept[at]] = typed if at == start else ""
        elif start == end and start - 1 in kept:
            parts[kept[start - 1]] += typed
        elif start == end and start in kept:
            parts[kept[start]] = typed + parts[kept[start]]
        elif start < end or typed:
            return markup
    return "".join(parts)


def _tokens(nodes: Sequence[Node]) -> Iterator[str]:
    for node in nodes:
        yield from _tokens(node.children) if node.text is None else tokens(text_of(node))


def _keys(words: list[str]) -> list[str]:
    return [each.strip() or " " for each in words]
