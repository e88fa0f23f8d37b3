"""Puts a backslash where words would be read as markup, and nowhere else.

Whether a character is markup depends on all that is around it, so the parser is asked: with no
escapes, then with all that could matter, and then with each kind of them taken away again.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import count

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown.source import Piece, pieces, spelling, with_pieces

Place = tuple[int, int]
"""Which run, counted through the block, and where in its text."""

# A run's two ends may touch anything, and its start may be that of a line.
_DOUBTFUL = re.compile(
    r"""(?mx) [`\[\]|] | ^[-+*_~>\#=:(] | (?<![^ ])\#(?=\#*\Z) | ^[0-9]{0,9}[.)]
    | (?<![ \t])[*~] | [*~](?![ \t])
    | (?<![^\W_])(?<![ \t])_ | (?<=[ \t])_(?![ \t]) | (?<![ \t])_(?![^\W_])
    | \\(?=[!-/:-@\[-`{-~\n]|\Z) | &(?=\#?\w*(?:;|\Z)) | <(?!\s) | !\Z"""
)
_PAIRED = "*_~`"
"""These come in pairs, and a person escapes both of a pair."""
_MOST_TRIED_ALONE = 24


def with_escapes(
    nodes: Sequence[Node], new: Container[int], reads: Callable[[Sequence[Node]], bool]
) -> Sequence[Node] | None:
    """None if no escapes make them read back. `new` has the numbers of the runs of new words."""
    if reads(nodes):
        return nodes
    doubtful = dict(_doubtful(nodes))
    chosen = set(doubtful)
    if not chosen or not reads(_escaped(nodes, chosen)):
        return None
    groups: dict[tuple[bool, bool, str, Place], set[Place]] = {}
    for place, character in doubtful.items():
        is_alone = character not in _PAIRED and len(doubtful) <= _MOST_TRIED_ALONE
        # Old words are the first to lose theirs, and a link is best broken at its start.
        key = place[0] in new, character == "[", character, place if is_alone else (0, 0)
        groups.setdefault(key, set()).add(place)
    for _, group in sorted(groups.items()):
        if reads(_escaped(nodes, chosen - group)):
            chosen -= group
    return _escaped(nodes, chosen)


def runs_of(nodes: Sequence[Node]) -> Iterator[Node]:
    """Those in which a backslash escapes."""
    for node in nodes:
        if node.type == TEXT:
            yield node
        elif not _is_literal(node):
            yield from runs_of(node.children)


def _is_literal(node: Node) -> bool:
    start = spelling(node).open
    return start == "<" or start.startswith("`")


def _doubtful(nodes: Sequence[Node]) -> Iterator[tuple[Place, str]]:
    for number, run in enumerate(runs_of(nodes)):
        spelled = {at for start, end, _ in pieces(run) for at in range(start, end)}
        for found in _DOUBTFUL.finditer(run.text or ""):
            if (at := found.end() - 1) not in spelled:
                yield (number, at), found[0][-1]


def _escaped(nodes: Sequence[Node], chosen: set[Place]) -> list[Node]:
    places: dict[int, list[int]] = {}
    for number, at in chosen:
        places.setdefault(number, []).append(at)
    numbers = count()

    def escape(node: Node) -> Node:
        if node.type != TEXT:
            is_done = not node.children or _is_literal(node)
            return node if is_done else node.with_children(tuple(map(escape, node.children)))
        text = node.text or ""
        added = [Piece(at, at + 1, f"\\{text[at]}") for at in places.get(next(numbers), ())]
        return with_pieces(node, (*pieces(node), *added), node.source.prefix) if added else node

    return list(map(escape, nodes))
