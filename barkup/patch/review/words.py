"""A block as words and tags, and which of them differ between two versions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from barkup.document.nodes import ENTITY, TEXT, Node, content_of
from barkup.notation.tags import shown_value, written
from barkup.text.sequences import gaps, matching
from barkup.text.wording import shared_start
from barkup.text.words import tokens

Status = Literal["same", "deleted", "inserted"]


class Token(NamedTuple):
    text: str
    is_markup: bool = False


class Piece(NamedTuple):
    status: Status
    text: str
    is_markup: bool


SPACE = Token(" ")


def words(text: str) -> list[Token]:
    return [Token(each) for each in tokens(text)]


def inline_tokens(children: Iterable[Node]) -> Iterator[Token]:
    """Elements, marks and comments all become tags, so a change of formatting alone shows."""
    marks: list[tuple[Token, Token]] = []
    for child in children:
        wanted = [tags(mark) for mark in child.marks]
        shared = shared_start(*([start.text for start, _ in side] for side in (marks, wanted)))
        yield from (end for _, end in reversed(marks[shared:]))
        yield from (start for start, _ in wanted[shared:])
        marks = wanted
        inside = words(child.text) if child.text else list(inline_tokens(content_of(child)))
        if child.type in (TEXT, ENTITY):
            yield from inside
        else:
            start, end = tags(child)
            yield from (start, *inside, end) if inside else (start,)
    yield from (end for _, end in reversed(marks))


def tags(node: Node) -> tuple[Token, Token]:
    values = {key: shown_value(v) for key, v in node.attributes.items() if v is not None}
    return Token(f"<{node.type}{written(values)}>", True), Token(f"</{node.type}>", True)


def unwrapped(line: Sequence[Token]) -> list[Token]:
    """Without the line wraps and indentation of a file in which those are only layout."""
    spaced = [SPACE if each.text.isspace() and "\n" in each.text else each for each in line]
    solid = [place for place, each in enumerate(spaced) if each != SPACE]
    return spaced[solid[0] : solid[-1] + 1] if solid else []


def compared(old: Sequence[Token], new: Sequence[Token]) -> list[Piece]:
    marked: list[tuple[Status, Token]] = []
    done = 0
    for start, end, new_start, new_end in _phrases(old, new):
        marked += [("same", each) for each in old[done:start]]
        marked += [("deleted", each) for each in old[start:end]]
        marked += [("inserted", each) for each in new[new_start:new_end]]
        done = end
    marked += [("same", each) for each in old[done:]]
    return [
        Piece(status, "".join([token.text for _, token in run]), is_markup)
        for (status, is_markup), run in groupby(marked, lambda each: (each[0], each[1].is_markup))
    ]


def _phrases(old: Sequence[Token], new: Sequence[Token]) -> list[tuple[int, int, int, int]]:
    """Changes with only a space between them read better as one."""
    phrases: list[tuple[int, int, int, int]] = []
    for start, end, new_start, new_end in gaps(matching(old, new), len(old), len(new)):
        if phrases and start == phrases[-1][1] + 1 and old[start - 1] == SPACE:
            start, _, new_start, _ = phrases.pop()
        phrases.append((start, end, new_start, new_end))
    return phrases
