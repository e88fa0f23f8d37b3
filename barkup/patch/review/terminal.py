"""Changes as lines of text: each passage as it was, and under that as it is."""

from collections.abc import Iterator, Sequence

from barkup.document.effects import Outcome
from barkup.patch.review.sections import NOTHING, Line, Section, sections_of
from barkup.patch.review.words import Piece, Status
from barkup.text.wording import plural, printable, quote

_CONTEXT, _MOST_REMOVED = 40, 40
_SIGNS: dict[Status, str] = {"deleted": "-", "inserted": "+"}
_BOLD, _DIM = "1", "2"
# Underlined as well, or else a changed space would not show.
_COLOURS: dict[Status, str] = {"deleted": "31;4", "inserted": "32;4"}


def described(outcome: Outcome, *, colour: bool = False) -> str:
    """Whatever in the document a terminal would obey is spelled out."""
    pen = _Pen(colour)
    lines = [line for section in sections_of(outcome) for line in pen.section(section)]
    return "\n".join(lines or [NOTHING])


class _Pen:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def section(self, section: Section) -> Iterator[str]:
        yield self._styled(f"{section.verb}: {section.path} (id {quote(section.node_id)})", _BOLD)
        shown = section.lines[:_MOST_REMOVED] if section.verb == "remove" else section.lines
        whole: dict[str, list[Status]] = {"insert": ["inserted"], "remove": ["deleted"]}
        for line in shown:
            for passage in _passages(line.pieces):
                for side in whole.get(section.verb) or _sides(passage):
                    yield self._side(line, passage, side)
        if rest := len(section.lines) - len(shown):
            yield f"  - and {plural(rest, 'more node')} inside"

    def _side(self, line: Line, passage: Sequence[Piece], side: Status) -> str:
        label = f"{line.label}: " if line.label and passage else line.label
        start = f"  {_SIGNS[side]} {'  ' * line.depth}{self._styled(label, _DIM)}"
        pieces = (piece for piece in passage if piece.status in ("same", side))
        return start + "".join(
            self._styled(text, _COLOURS.get(status, _DIM if is_markup else ""))
            for status, text, is_markup in pieces
        )

    def _styled(self, text: str, style: str) -> str:
        text = printable(text).replace("\n", "↵")
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text


def _sides(passage: Sequence[Piece]) -> list[Status]:
    return [side for side in _SIGNS if any(piece.status in ("same", side) for piece in passage)]


def _passages(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """The changes that are close to each other, with a little of what stands around them."""
    passage: list[Piece] = []
    same: list[Piece] = []
    for piece in pieces:
        if piece.status == "same":
            same.append(piece)
            continue
        if passage and sum(len(each.text) for each in same) > 2 * _CONTEXT:
            yield [*passage, *_start_of(same)]
            passage = []
        passage += [*(same if passage else _end_of(same)), piece]
        same = []
    yield [*passage, *_start_of(same)]


def _start_of(pieces: Sequence[Piece]) -> Iterator[Piece]:
    room = _CONTEXT
    for piece in pieces:
        if len(piece.text) > room:
            text = piece.text[:room]
            yield piece._replace(text=f"{text.rpartition(' ')[0] or text}…")
            return
        room -= len(piece.text)
        yield piece


def _end_of(pieces: Sequence[Piece]) -> list[Piece]:
    return _backwards(list(_start_of(_backwards(pieces))))


def _backwards(pieces: Sequence[Piece]) -> list[Piece]:
    return [piece._replace(text=piece.text[::-1]) for piece in reversed(pieces)]
