"""Content as a row of words and tags, each with the white space and comments before it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from barkup.document.format import Format
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.rewriting.content import Element
from barkup.patch.rewriting.pairing import Pairing
from barkup.text.sequences import matching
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


_NO_BREAK = ("\u00a0", "\u202f", "\u2007")


class Merger:
    def __init__(self, format: Format) -> None:
        self._format = format

    def merge(self, old: Element, new: Element, keeps_space: bool) -> None:
        """Give `new`, and all inside it, children in which what stayed is the old runs."""
        if old.node and (verdict := self._format.keeps_space(old.node)) is not None:
            keeps_space = verdict
        apart = Pairing(old, new, self._format).apart
        olds, news = (stream(side, apart, self._format, keeps_space) for side in (old, new))
        kept = matching([each.key for each in olds[:-1]], [each.key for each in news[:-1]])
        writer = _Writer(new, self._format, {olds[at].holder for at, _ in kept})
        start = new_start = 0
        for end, new_end in (*kept, (len(olds) - 1, len(news) - 1)):
            self._gap(olds[start : end + 1], news[new_start : new_end + 1], writer)
            start, new_start = end + 1, new_end + 1
        writer.finish()
        for token in news:
            element = token.element
            if element in apart and element and element.partner and not element.whole:
                self.merge(element.partner, element, token.space.kept)

    def _gap(self, olds: Sequence[Token], news: Sequence[Token], writer: "_Writer") -> None:
        """The tokens that differ, and then one that both sides have."""
        spaces = self._spaces_that_stay(olds, news) if len(olds) + len(news) > 2 else {}
        if len(olds) + len(news) == 2 and self._is_same(olds[0].space, news[0].space, True):
            spaces = {0: 0}
        used, last = set(spaces.values()), len(news) - 1
        comments: dict[int, list[Slice]] = defaultdict(list)
        for place, token in enumerate(olds):
            at_end = place == len(olds) - 1 and (place > 0 or not token.follows_start)
            unseen = token.space.slices if place not in used else ()
            unseen = [*unseen, *(token.slices if place < len(olds) - 1 else ())]
            comments[last * at_end] += [each for each in unseen if each.is_unseen]
        words = (each.run for token in olds for each in token.slices if each.run.type == TEXT)
        writer.like = next(words, writer.like)
        for place, token in enumerate(news):
            writer.keep(comments[place])
            if place in spaces:
                writer.keep(olds[spaces[place]].space.slices)
            else:
                writer.write(token.space.text)
            writer.put(token, olds[-1] if place == last else None)

    def _spaces_that_stay(self, olds: Sequence[Token], news: Sequence[Token]) -> dict[int, int]:
        """For a new token, the old one whose space before it serves as well."""
        ends = [(0, 0), (len(olds) - 1, len(news) - 1)]
        if len(olds) == 1 and not olds[0].follows_start:
            ends.reverse()
        filled = [[at for at, n in enumerate(side) if n.space.text] for side in (olds, news)]
        between = zip(*filled, strict=True) if len(filled[0]) == len(filled[1]) else ()
        spaces: dict[int, int] = {}
        used: set[int] = set()
        for old, new in (*between, *ends):
            free = old not in used and new not in spaces
            if free and self._is_same(olds[old].space, news[new].space, False):
                spaces[new] = old
                used.add(old)
        return spaces

    def _is_same(self, old: Space, new: Space, same_neighbours: bool) -> bool:
        if old.text == new.text or (new.is_layout and same_neighbours):
            return True
        if new.kept or not (old.text and new.text):
            return False
        if new.text == " " and old.text in _NO_BREAK:
            return True
        wrapped = "\n" in new.text or ("\n" in old.text and new.text == " ")
        return self._format.has_layout and wrapped and new.text.isascii()


class _Writer:
    """Builds the new elements' children again from a stream."""

    def __init__(self, root: Element, format: Format, surviving: set[Element]) -> None:
        self._format = format
        self._surviving = {each for holder in surviving for each in holder.lineage()}
        self._open = [root]
        self._parts: dict[Element, list[Element | Slice | _Words]] = {root: []}
        self._has_words: dict[Element, bool] = {}
        self.like: Node | None = None
        """An old run nearby, which new words take after."""

    def put(self, token: Token, old: Token | None) -> None:
        if token.element is not None:
            self._parts[self._open[-1]].append(token.element)
            if token.opens:
                self._open.append(token.element)
                self._parts[token.element] = []
        elif not token.slices:
            self._open.pop()
        elif old is not None:
            self.keep(old.slices)
        elif token.slices[0].run.type == ENTITY:
            self.keep(token.slices)
        else:
            self.write("".join([each.text for each in token.slices]))

    def write(self, text: str) -> None:
        parts = self._parts[self._open[-1]]
        if text and parts and isinstance(parts[-1], _Words):
            parts[-1].texts.append(text)
        elif text:
            parts.append(_Words([text], self.like))

    def keep(self, slices: Sequence[Slice]) -> None:
        parts = self._parts[self._open[-1]]
        for each in slices:
            if each.is_unseen and not self._has_place(each):
                continue
            last = parts[-1] if parts else None
            if isinstance(last, Slice) and last.run is each.run and last.end == each.start > 0:
                parts[-1] = last._replace(end=each.end)
            else:
                parts.append(each)

    def _has_place(self, unseen: Slice) -> bool:
        """A comment goes with a block that is gone. Indentation suits only its own parent."""
        here = self._open[-1]
        if unseen.run.type != TEXT:
            block = next(n for n in unseen.holder.lineage() if n.partner or not n.inline)
            return block in self._surviving or block.partner is not None
        if here not in self._has_words:
            self._has_words[here] = here.has_words
        return here.partner is unseen.holder and not self._has_words[here]

    def finish(self) -> None:
        slices = [
            each for parts in self._parts.values() for each in parts if isinstance(each, Slice)
        ]
        cuts: dict[int, set[int]] = defaultdict(set)
        for each in slices:
            if not each.is_whole:
                cuts[id(each.run)] |= {each.start, each.end}
        # Equal runs may be one object, cut in several ways, so a slice may come in several parts.
        runs = {id(each.run): each.run for each in slices}
        split = {key: self._split(runs[key], sorted(places)) for key, places in cuts.items()}
        for element, parts in self._parts.items():
            element.children = [each for part in parts for each in self._nodes(part, split)]

    def _split(self, run: Node, cuts: list[int]) -> dict[int, Node]:
        return dict(zip(cuts, self._format.split_run(run, cuts), strict=False))

    def _nodes(
        self, part: "Element | Slice | _Words", split: dict[int, dict[int, Node]]
    ) -> Iterator[Element | Node]:
        if isinstance(part, _Words):
            yield self._format.new_run("".join(part.texts), part.like)
        elif isinstance(part, Element) or part.is_whole:
            yield part if isinstance(part, Element) else part.run
        else:
            at = part.start
            while at < part.end:
                yield (run := split[id(part.run)][at])
                at += len(run.text or "")


class _Words(NamedTuple):
    texts: list[str]
    like: Node | None
