"""Draws changes as lines of text: each passage as it was, and under that as it is."""

import re
from collections.abc import Iterator, Sequence

from barkup.document.effects import Outcome
from barkup.document.handles import HANDLE
from barkup.patch.review.sections import NOTHING, BlockChange, Line, MarkedText, Status, sections_of
from barkup.text.wording import plural, printable, quote

_CONTEXT, _MOST_REMOVED = 40, 40
_SIGNS: dict[Status, str] = {"deleted": "-", "inserted": "+"}
_BOLD, _DIM = "1", "2"
# Underlined as well, or else a changed space would not show.
_COLOURS: dict[Status, str] = {"deleted": "31;4", "inserted": "32;4"}


def described(outcome: Outcome, *, colour: bool = False) -> str:
    """Describe an edit in lines of text, spelling out any character that a terminal would obey."""
    pen = _Pen(colour)
    lines = [line for section in sections_of(outcome) for line in pen.section(section)]
    return "\n".join(lines or [NOTHING])


class _Pen:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def section(self, section: BlockChange) -> Iterator[str]:
        # A handle means nothing to a person, and names nothing once the file is saved.
        name = "" if HANDLE.fullmatch(section.node_id) else f" (id {quote(section.node_id)})"
        yield self._styled(f"{section.verb}: {section.path}{name}", _BOLD)
        shown = section.lines[:_MOST_REMOVED] if section.verb == "remove" else section.lines
        whole: dict[str, list[Status]] = {"insert": ["inserted"], "remove": ["deleted"]}
        for line in shown:
            for passage in _passages(line.parts):
                for side in whole.get(section.verb) or _sides(passage):
                    yield self._side(line, passage, side)
        if rest := len(section.lines) - len(shown):
            yield f"  - and {plural(rest, 'more node')} inside"

    def _side(self, line: Line, passage: Sequence[MarkedText], side: Status) -> str:
        label = f"{line.label}: " if line.label and passage else line.label
        start = f"  {_SIGNS[side]} {'  ' * line.depth}{self._styled(label, _DIM)}"
        parts = (part for part in passage if part.status in ("same", side))
        return start + "".join(
            self._styled(text, _COLOURS.get(status, _DIM if is_markup else ""))
            for status, text, is_markup in parts
        )

    def _styled(self, text: str, style: str) -> str:
        text = printable(re.sub(r"\r?\n", "↵", text))
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text


def _sides(passage: Sequence[MarkedText]) -> list[Status]:
    return [side for side in _SIGNS if any(part.status in ("same", side) for part in passage)]


def _passages(parts: Sequence[MarkedText]) -> Iterator[list[MarkedText]]:
    """Split a line into groups of nearby changes, each with a little of the text around it."""
    passage: list[MarkedText] = []
    same: list[MarkedText] = []
    for part in parts:
        if part.status == "same":
            same.append(part)
            continue
        if passage and sum(len(each.text) for each in same) > 2 * _CONTEXT:
            yield [*passage, *_start_of(same)]
            passage = []
        passage += [*(same if passage else _end_of(same)), part]
        same = []
    yield [*passage, *_start_of(same)]


def _start_of(parts: Sequence[MarkedText]) -> Iterator[MarkedText]:
    room = _CONTEXT
    for part in parts:
        if len(part.text) > room:
            text = part.text[:room]
            yield part._replace(text=f"{text.rpartition(' ')[0] or text}…")
            return
        room -= len(part.text)
        yield part


def _end_of(parts: Sequence[MarkedText]) -> list[MarkedText]:
    return _backwards(list(_start_of(_backwards(parts))))


def _backwards(parts: Sequence[MarkedText]) -> list[MarkedText]:
    return [part._replace(text=part.text[::-1]) for part in reversed(parts)]
