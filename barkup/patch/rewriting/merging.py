"""Merges new content with old, so that the words and spaces that stay keep their spelling.

The old and the new content become two rows of items: words and tags, each with the white space and
comments before it. The rows are lined up, and an item that stayed is taken from the old row.
"""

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


class _RunPart(NamedTuple):
    """The characters of a run from `start` to `end`."""

    run: Node
    start: int
    end: int
    holder: Element
    is_unseen: bool = False
    """Whether this is a comment or indentation. Views leave those out, so no patch repeats them."""

    @property
    def text(self) -> str:
        return "" if self.is_unseen else (self.run.text or "")[self.start : self.end]

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == len(self.run.text or "")


class _Spacing(NamedTuple):
    """The white space and comments before an item."""

    slices: Sequence[_RunPart]
    text: str
    is_layout: bool
    """Whether this is a view's line break between two tags, and says nothing of the file."""
    kept: bool
    """Whether white space is content here."""


class _RowItem(NamedTuple):
    """A word, or the start or end of an element. Items with equal keys line up."""

    key: Hashable
    space: _Spacing
    holder: Element
    follows_start: bool
    slices: Sequence[_RunPart] = ()
    """The parts of runs that make up a word."""
    element: Element | None = None
    """The element that starts here. An item with no element and no slices is an end tag."""
    opens: bool = False


class _RowReader:
    """Turns elements into rows of items. An element in `apart` is a single item."""

    def __init__(self, apart: set[Element], format: Format) -> None:
        self._apart, self._format = apart, format

    def row(self, holder: Element, kept: bool) -> Iterator[_RowItem]:
        """Yield the items inside an element, and then its end. `kept` says that spaces count."""
        waiting: list[_RunPart] = []
        previous: Element | None = None
        first, has_words = True, holder.has_words
        for item in (*self._items(holder), None):
            if isinstance(item, _RunPart):
                waiting.append(item)
                continue
            space = _Spacing(waiting, "".join([each.text for each in waiting]), False, kept)
            if waiting and not has_words and not isinstance(item, list):
                space = self._between_tags(space, holder, previous, item)
            elif (first or item is None) and self._is_pretty_printing(space, holder):
                space = space._replace(text="", is_layout=True)
            if isinstance(item, list):
                word = item[0].run.type, "".join([each.text for each in item])
                yield _RowItem(word, space, holder, first, item)
            elif item is None:
                yield _RowItem(("end", _identity(holder)), space, holder, first)
            else:
                opens = item not in self._apart
                yield _RowItem(("start", _identity(item)), space, holder, first, (), item, opens)
                if opens:
                    verdict = self._format.keeps_space(item.node or Node("", item.type))
                    yield from self.row(item, kept if verdict is None else verdict)
            waiting, first, previous = [], False, item if isinstance(item, Element) else None

    def _between_tags(
        self, space: _Spacing, holder: Element, left: Element | None, right: Element | None
    ) -> _Spacing:
        """Classify the space between two tags: it parts inline elements, or else is indentation."""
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
        return space._replace(text=" " if parts_words and left and right else "", is_layout=True)

    def _is_pretty_printing(self, space: _Spacing, holder: Element) -> bool:
        """Tell whether a space is a line break just inside a new block, not meant as text."""
        code = space.kept or "code" in holder.type.lower() or holder.inline
        return "\n" in space.text and not (code or self._format.has_layout or holder.is_old)

    def _items(self, holder: Element) -> Iterator[Element | _RunPart | list[_RunPart]]:
        """Yield a holder's elements, its spaces and comments, and its words as lists of parts."""
        for is_words, group in groupby(holder.children, _is_plain):
            if is_words:
                yield from _words([each for each in group if isinstance(each, Node)], holder)
                continue
            for child in group:
                if isinstance(child, Element):
                    yield child
                else:
                    yield [_RunPart(child, 0, len(child.text or ""), holder)]


def _is_plain(child: Element | Node) -> bool:
    return isinstance(child, Node) and (child.type == TEXT or not text_of(child))


def _words(runs: list[Node], holder: Element) -> Iterator[_RunPart | list[_RunPart]]:
    lengths = map(len, tokens("".join(map(text_of, runs))))
    word: list[_RunPart] = []
    wanted = 0
    for run in runs:
        text, at = text_of(run), 0
        if not text:
            unseen = _RunPart(run, 0, len(run.text or ""), holder, True)
            if word:
                word.append(unseen)
            else:
                yield unseen
        while at < len(text):
            wanted = wanted or next(lengths)
            end = min(len(text), at + wanted)
            piece, wanted, at = _RunPart(run, at, end, holder), wanted - (end - at), end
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
    """Lines up the rows of old and new content, and writes the merged children."""

    def __init__(self, format: Format, from_model: bool) -> None:
        self._format, self._from_model = format, from_model

    def merge(self, old: Element, new: Element, keeps_space: bool) -> None:
        """Rebuild the children of `new`, at every level, with the old runs for what stayed."""
        if old.node and (verdict := self._format.keeps_space(old.node)) is not None:
            keeps_space = verdict
        pairing = Pairing(old, new, self._format)
        if self._from_model:
            pairing.check_links()
        apart = pairing.apart
        reader = _RowReader(apart, self._format)
        olds, news = (list(reader.row(side, keeps_space)) for side in (old, new))
        kept = matching([each.key for each in olds[:-1]], [each.key for each in news[:-1]])
        writer = _ChildWriter(new, self._format, {olds[at].holder for at, _ in kept})
        start = new_start = 0
        for end, new_end in (*kept, (len(olds) - 1, len(news) - 1)):
            self._gap(olds[start : end + 1], news[new_start : new_end + 1], writer)
            start, new_start = end + 1, new_end + 1
        writer.finish()
        for item in news:
            element = item.element
            if element in apart and element and element.partner and not element.whole:
                self.merge(element.partner, element, item.space.kept)

    def _gap(
        self, olds: Sequence[_RowItem], news: Sequence[_RowItem], writer: "_ChildWriter"
    ) -> None:
        """Write a stretch of items that differ. The last item of each side is one that stayed."""
        spaces = self._spaces_that_stay(olds, news) if len(olds) + len(news) > 2 else {}
        if len(olds) + len(news) == 2 and self._is_same(olds[0].space, news[0].space, True):
            spaces = {0: 0}
        used, last = set(spaces.values()), len(news) - 1
        comments: dict[int, list[_RunPart]] = defaultdict(list)
        for place, item in enumerate(olds):
            at_end = place == len(olds) - 1 and (place > 0 or not item.follows_start)
            unseen = item.space.slices if place not in used else ()
            unseen = [*unseen, *(item.slices if place < len(olds) - 1 else ())]
            comments[last if at_end else 0] += [each for each in unseen if each.is_unseen]
        words = (each.run for item in olds for each in item.slices if each.run.type == TEXT)
        writer.like = next(words, writer.like)
        for place, item in enumerate(news):
            writer.keep(comments[place])
            if place in spaces:
                writer.keep(olds[spaces[place]].space.slices)
            else:
                writer.write(item.space.text)
            writer.put(item, olds[-1] if place == last else None)

    def _spaces_that_stay(
        self, olds: Sequence[_RowItem], news: Sequence[_RowItem]
    ) -> dict[int, int]:
        """Map the place of a new item to that of an old one whose space can be kept before it."""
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

    def _is_same(self, old: _Spacing, new: _Spacing, same_neighbours: bool) -> bool:
        if old.text == new.text or (new.is_layout and same_neighbours):
            return True
        if new.kept or not (old.text and new.text):
            return False
        if new.text == " " and old.text in _NO_BREAK:
            return True
        wrapped = "\n" in new.text or ("\n" in old.text and new.text == " ")
        return self._format.has_layout and wrapped and new.text.isascii()


class _ChildWriter:
    """Builds the new elements' children again from a row of items."""

    def __init__(self, root: Element, format: Format, surviving: set[Element]) -> None:
        self._format = format
        self._surviving = {each for holder in surviving for each in holder.lineage()}
        self._open = [root]
        self._parts: dict[Element, list[Element | _RunPart | _Words]] = {root: []}
        self._has_words: dict[Element, bool] = {}
        self.like: Node | None = None
        """An old run nearby, which new words take after."""

    def put(self, item: _RowItem, old: _RowItem | None) -> None:
        if item.element is not None:
            self._parts[self._open[-1]].append(item.element)
            if item.opens:
                self._open.append(item.element)
                self._parts[item.element] = []
        elif not item.slices:
            self._open.pop()
        elif old is not None:
            self.keep(old.slices)
        elif item.slices[0].run.type == ENTITY:
            self.keep(item.slices)
        else:
            self.write("".join([each.text for each in item.slices]))

    def write(self, text: str) -> None:
        parts = self._parts[self._open[-1]]
        if text and parts and isinstance(parts[-1], _Words):
            parts[-1].texts.append(text)
        elif text:
            parts.append(_Words([text], self.like))

    def keep(self, slices: Sequence[_RunPart]) -> None:
        parts = self._parts[self._open[-1]]
        for each in slices:
            if each.is_unseen and not self._has_place(each):
                continue
            last = parts[-1] if parts else None
            if isinstance(last, _RunPart) and last.run is each.run and last.end == each.start > 0:
                parts[-1] = last._replace(end=each.end)
            else:
                parts.append(each)

    def _has_place(self, unseen: _RunPart) -> bool:
        """Tell whether a comment or indentation can be kept here.

        A comment is dropped with its block, and indentation suits only its own parent.
        """
        here = self._open[-1]
        if unseen.run.type != TEXT:
            block = next(n for n in unseen.holder.lineage() if n.partner or not n.inline)
            return block in self._surviving or block.partner is not None
        if here not in self._has_words:
            self._has_words[here] = here.has_words
        return here.partner is unseen.holder and not self._has_words[here]

    def finish(self) -> None:
        slices = [
            each for parts in self._parts.values() for each in parts if isinstance(each, _RunPart)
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
        self, part: "Element | _RunPart | _Words", split: dict[int, dict[int, Node]]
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
    """New text in pieces, with the old run whose style it takes."""

    texts: list[str]
    like: Node | None
