"""Content as a row of words and tags, each with the white space and comments before it."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from barkup.model.format import Format
from barkup.model.nodes import TEXT, Node, text_of
from barkup.patch.rewriting.content import Element
from barkup.text.words import tokens


class Slice(NamedTuple):
    run: Node
    start: int
    end: int
    holder: Element
    is_unseen: bool = False
    """A comment, or indentation. Views leave these out, so nobody writes them again."""

    @property
    def text(self) -> str:
        return "" if self.is_unseen else (self.run.text or "")[self.start : self.end]

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == len(self.run.text or "")


class Space(NamedTuple):
    slices: Sequence[Slice]
    text: str
    is_layout: bool
    """A view's line break between two tags, which says nothing of what the file has there."""
    kept: bool
    """Whether white space is content here."""


class Token(NamedTuple):
    key: Hashable
    space: Space
    holder: Element
    follows_start: bool
    slices: Sequence[Slice] = ()
    """Those of a word."""
    element: Element | None = None
    """The one that starts here. A token with neither ends the element that is open."""
    opens: bool = False


def stream(root: Element, apart: set[Element], format: Format, keeps_space: bool) -> list[Token]:
    """An element that is `apart` is one token. The last token is the end of `root`."""
    return list(_Streamer(apart, format).tokens(root, keeps_space))


class _Streamer:
    def __init__(self, apart: set[Element], format: Format) -> None:
        self._apart, self._format = apart, format

    def tokens(self, holder: Element, kept: bool) -> Iterator[Token]:
        waiting: list[Slice] = []
        previous: Element | None = None
        first, has_words = True, holder.has_words
        for item in (*self._items(holder), None):
            if isinstance(item, Slice):
                waiting.append(item)
                continue
            space = Space(waiting, "".join([each.text for each in waiting]), False, kept)
            if waiting and not has_words and not isinstance(item, list):
                space = self._between_tags(space, holder, previous, item)
            elif (first or item is None) and self._is_pretty_printing(space, holder):
                space = space._replace(text="", is_layout=True)
            if isinstance(item, list):
                word = item[0].run.type, "".join([each.text for each in item])
                yield Token(word, space, holder, first, item)
            elif item is None:
                yield Token(("end", _identity(holder)), space, holder, first)
            else:
                opens = item not in self._apart
                yield Token(("start", _identity(item)), space, holder, first, (), item, opens)
                if opens:
                    verdict = self._format.keeps_space(item.node or Node("", item.type))
                    yield from self.tokens(item, kept if verdict is None else verdict)
            waiting, first, previous = [], False, item if isinstance(item, Element) else None

    def _between_tags(
        self, space: Space, holder: Element, left: Element | None, right: Element | None
    ) -> Space:
        """Between two inline elements it parts words. Anywhere else it is indentation."""
        parts_words = all((side or holder).inline for side in (left, right))
        if not (left or right) or (parts_words and (holder.is_old or "\n" not in space.text)):
            return space
        if holder.is_old and (space.kept or not space.text.isascii()):
            return space
        if holder.is_old:
            return space._replace(
                slices=[n._replace(is_unseen=True) for n in space.slices], text=""
            )
        if "\n" not in space.text and (space.kept or not space.text.isascii()):
            return space
        return space._replace(text=" " * bool(parts_words and left and right), is_layout=True)

    def _is_pretty_printing(self, space: Space, holder: Element) -> bool:
        """A line break just inside a new block's tags, where a file would store it as text."""
        code = space.kept or "code" in holder.type.lower() or holder.inline
        return "\n" in space.text and not (code or self._format.has_layout or holder.is_old)

    def _items(self, holder: Element) -> Iterator[Element | Slice | list[Slice]]:
        """Elements, spaces and comments, and words, which may lie in several runs."""
        for is_words, group in groupby(holder.children, _is_plain):
            if is_words:
                yield from _words([each for each in group if isinstance(each, Node)], holder)
                continue
            for child in group:
                if isinstance(child, Element):
                    yield child
                else:
                    yield [Slice(child, 0, len(child.text or ""), holder)]


def _is_plain(child: Element | Node) -> bool:
    return isinstance(child, Node) and (child.type == TEXT or not text_of(child))


def _words(runs: list[Node], holder: Element) -> Iterator[Slice | list[Slice]]:
    lengths = map(len, tokens("".join(map(text_of, runs))))
    word: list[Slice] = []
    wanted = 0
    for run in runs:
        text, at = text_of(run), 0
        if not text:
            unseen = Slice(run, 0, len(run.text or ""), holder, True)
            word += [unseen] * bool(word)
            yield from [] if word else [unseen]
        while at < len(text):
            wanted = wanted or next(lengths)
            end = min(len(text), at + wanted)
            piece, wanted, at = Slice(run, at, end, holder), wanted - (end - at), end
            if not word and piece.text.isspace():
                yield piece
                continue
            word.append(piece)
            if not wanted:
                yield word
                word = []


def _identity(element: Element) -> Element:
    return element if element.is_old else element.partner or element
