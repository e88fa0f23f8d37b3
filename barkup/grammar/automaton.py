"""Matches a node's children against a content model, and finds the child that is at fault.

This is Glushkov's construction. Each name in the model is a position, and a set of positions is
the bits of an integer. No deterministic automaton is built, so none can blow up, and matching
reads each child once. ProseMirror's content expressions and a DTD's models both compile to it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
"""The fewest and most repeats that each sign allows. None means any number."""


class Term(NamedTuple):
    """A part of a content model: a name, a sequence or choice of parts, or a repeat of one part."""

    kind: Literal["name", "sequence", "choice", "repeat"]
    parts: tuple["Term", ...] = ()
    name: str = ""
    fewest: int = 0
    most: int | None = None

    @property
    def copies(self) -> int:
        """The number of times that the term's parts occur once its range is written out."""
        if self.kind != "repeat":
            return 1
        return max(self.fewest, 1) if self.most is None else self.most


class Mismatch(NamedTuple):
    """A place where a node's children do not fit its content model."""

    place: int
    """The index of the child that does not fit, or the number of children if more must follow."""
    expected: list[str]
    """The names that would fit here. If there are none, nothing more may follow."""
    missing: bool
    """Whether one of `expected` is missing before this place. If not, the child is a stray."""


class _Fragment(NamedTuple):
    """A compiled term: the positions that it can start and end at, and whether it can be empty."""

    first: int = 0
    last: int = 0
    optional: bool = True


_START = 1
"""The set that holds only position 0, where matching begins."""


class Automaton:
    """A compiled content model."""

    def __init__(self, term: Term, meanings: Mapping[str, Sequence[str]] | None = None) -> None:
        """Compile a model. If it names groups, `meanings` gives the types that each name means."""
        self.names = [""]
        """The name at each position. Position 0 stands for the start."""
        self._follow = [0]
        """For each position, the positions that may come next."""
        self._accepting = self._then(_Fragment(_START, _START, False), self._compile(term)).last
        self.types: dict[str, int] = {}
        """The types that may occur, each with the positions that take it."""
        for position, name in enumerate(self.names[1:], 1):
            for kind in meanings[name] if meanings else [name]:
                self.types[kind] = self.types.get(kind, 0) | 1 << position

    def mismatches(self, types: Sequence[str], *, find_gaps: bool = False) -> Iterator[Mismatch]:
        """Find each place where children of these types do not fit.

        A child that does not fit is passed over, so that it hides no fault after it. With
        `find_gaps`, if one more child would mend the content, that child is reported as missing.
        """
        state, following = _START, self._after(_START)
        for place, kind in enumerate(types):
            takers = self.types.get(kind, 0)
            if not (reached := following & takers):
                # Content that is already complete lacks nothing: the child is one too many.
                may_lack = find_gaps and not state & self._accepting
                gaps = self._leading_to(takers, following) if may_lack else 0
                yield Mismatch(place, self._named(gaps or following), missing=bool(gaps))
                reached = self._after(gaps) & takers
            if reached and reached != state:
                state, following = reached, self._after(reached)
        if not state & self._accepting:
            gaps = following & self._accepting if find_gaps else 0
            yield Mismatch(len(types), self._named(gaps or following), missing=True)

    def _after(self, positions: int) -> int:
        following = 0
        for position in _bits(positions):
            following |= self._follow[position]
        return following

    def _leading_to(self, targets: int, positions: int) -> int:
        """Pick the `positions` that one of `targets` may follow."""
        return sum(1 << each for each in _bits(positions) if self._follow[each] & targets)

    def _named(self, positions: int) -> list[str]:
        return list(dict.fromkeys(self.names[position] for position in _bits(positions)))

    def _compile(self, term: Term) -> _Fragment:
        if term.kind == "name":
            position = 1 << len(self.names)
            self.names.append(term.name)
            self._follow.append(0)
            return _Fragment(position, position, False)
        if term.kind == "repeat":
            return self._repeat(term)
        join = _either if term.kind == "choice" else self._then
        whole = _Fragment(optional=term.kind == "sequence")
        for part in term.parts:
            whole = join(whole, self._compile(part))
        return whole

    def _repeat(self, term: Term) -> _Fragment:
        """Compile a repeat from its end, so that `a{1,3}` is `a (a a?)?`, with one way to match."""
        whole = _Fragment()
        for copy in reversed(range(term.copies)):
            part = self._compile(term.parts[0])
            if term.most is None and copy >= term.fewest - 1:
                self._link(part, part)
            whole = self._then(part, whole)
            whole = whole._replace(optional=whole.optional or copy >= term.fewest)
        return whole

    def _then(self, left: _Fragment, right: _Fragment) -> _Fragment:
        self._link(left, right)
        return _Fragment(
            left.first | (right.first if left.optional else 0),
            right.last | (left.last if right.optional else 0),
            left.optional and right.optional,
        )

    def _link(self, left: _Fragment, right: _Fragment) -> None:
        for position in _bits(left.last):
            self._follow[position] |= right.first


def _either(left: _Fragment, right: _Fragment) -> _Fragment:
    optional = left.optional or right.optional
    return _Fragment(left.first | right.first, left.last | right.last, optional)


def _bits(positions: int) -> Iterator[int]:
    """Give the positions in a set, lowest first."""
    while positions:
        lowest = positions & -positions
        yield lowest.bit_length() - 1
        positions ^= lowest
