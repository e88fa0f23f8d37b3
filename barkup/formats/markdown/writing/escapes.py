"""Puts a backslash where words would be read as markup, and nowhere else.

Whether a character is markup depends on all that is around it, so the parser is asked: with no
escapes, then with all that could matter, and then with each kind of them taken away again.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown.source import RawPiece, pieces, spelling, with_pieces


class _TextPlace(NamedTuple):
    """Where a character stands in a block."""

    run: int
    """The number of its run, counted through the block."""
    offset: int


# The characters that could be markup. Anything may stand beside a run, and it may start a line.
_DOUBTFUL = re.compile(
    r"""(?mx) [`\[\]|] | ^[-+*_~>\#=:(] | (?<![^ ])\#(?=\#*\Z) | ^[0-9]{0,9}[.)]
    | (?<![ \t])[*~] | [*~](?![ \t])
    | (?<![^\W_])(?<![ \t])_ | (?<=[ \t])_(?![ \t]) | (?<![ \t])_(?![^\W_])
    | \\(?=[!-/:-@\[-`{-~\n]|\Z) | &(?=\#?\w*(?:;|\Z)) | <(?!\s) | !\Z"""
)
_PAIRED = "*_~`"
"""The signs that come in pairs. A person escapes both of a pair, so they are tried together."""
_MOST_TRIED_ALONE = 24


def with_escapes(
    nodes: Sequence[Node], new: Container[int], reads: Callable[[Sequence[Node]], bool]
) -> Sequence[Node] | None:
    """Add the escapes that make `reads` accept the nodes, or give None if none do.

    `new` has the numbers of the runs that the patch wrote.
    """
    if reads(nodes):
        return nodes
    doubtful = dict(_doubtful(nodes))
    chosen = set(doubtful)
    if not chosen or not reads(_escaped(nodes, chosen)):
        return None
    groups: dict[tuple[bool, bool, str, _TextPlace], set[_TextPlace]] = {}
    for place, character in doubtful.items():
        is_alone = character not in _PAIRED and len(doubtful) <= _MOST_TRIED_ALONE
        # Groups lose their escapes in this order, so those in new words and on "[" stay longest.
        key = place.run in new, character == "[", character, place if is_alone else _TextPlace(0, 0)
        groups.setdefault(key, set()).add(place)
    for _, group in sorted(groups.items()):
        if reads(_escaped(nodes, chosen - group)):
            chosen -= group
    return _escaped(nodes, chosen)


def runs_of(nodes: Sequence[Node]) -> Iterator[Node]:
    """Yield the runs in which a backslash is an escape, so not those in code or autolinks."""
    for node in nodes:
        if node.type == TEXT:
            yield node
        elif not _is_literal(node):
            yield from runs_of(node.children)


def _is_literal(node: Node) -> bool:
    start = spelling(node).open
    return start == "<" or start.startswith("`")


def _doubtful(nodes: Sequence[Node]) -> Iterator[tuple[_TextPlace, str]]:
    """Yield each character that could be read as markup and is not yet escaped, with its place."""
    for number, run in enumerate(runs_of(nodes)):
        spelled = {at for start, end, _ in pieces(run) for at in range(start, end)}
        for found in _DOUBTFUL.finditer(run.text or ""):
            if (at := found.end() - 1) not in spelled:
                yield _TextPlace(number, at), found[0][-1]


def _escaped(nodes: Sequence[Node], chosen: set[_TextPlace]) -> list[Node]:
    places: dict[int, list[int]] = {}
    for number, at in chosen:
        places.setdefault(number, []).append(at)
    numbers = count()

    def escape(node: Node) -> Node:
        if node.type != TEXT:
            is_done = not node.children or _is_literal(node)
            return node if is_done else node.with_children(tuple(map(escape, node.children)))
        text = node.text or ""
        added = [RawPiece(at, at + 1, f"\\{text[at]}") for at in places.get(next(numbers), ())]
        return with_pieces(node, (*pieces(node), *added), node.source.prefix) if added else node

    return list(map(escape, nodes))
