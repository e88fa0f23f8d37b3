"""A DTD's content model as an automaton, to say which child is at fault. libxml2 does not."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.parsers.expat import model

Particle = tuple[int, int, str | None, tuple[Any, ...]]
"""As expat reports it: a kind, a quantifier, a name and the parts."""

_START = 0


class Mismatch(NamedTuple):
    place: int
    expected: list[str]
    missing: bool
    """Whether one of `expected` is missing before this place. If not, the child is a stray."""


class ContentModel:
    """Glushkov's construction: a state is a place in the model where a name stands."""

    def __init__(self, particle: Particle) -> None:
        self.mixed = particle[0] in (model.XML_CTYPE_MIXED, model.XML_CTYPE_ANY)
        self._names = [""]
        self._follow: list[set[int]] = [set()]
        optional, self._follow[_START], last = self._add(particle)
        self._final = last | {_START} if optional else last

    def mismatches(self, children: Sequence[str]) -> Iterator[Mismatch]:
        states = {_START}
        for place, name in enumerate(children):
            if reached := self._step(states, name):
                states = reached
                continue
            ahead = self._next(states)
            bridges = {state for state in ahead if self._step({state}, name)}
            # Content that is already complete lacks nothing: the child is one too many.
            if bridges and not (states & self._final):
                yield Mismatch(place, self._named(bridges), missing=True)
                states = self._step(bridges, name)
            else:
                yield Mismatch(place, self._named(ahead), missing=False)
        if not states & self._final:
            ahead = self._next(states)
            yield Mismatch(len(children), self._named(ahead & self._final or ahead), missing=True)

    def _next(self, states: set[int]) -> set[int]:
        return set().union(*(self._follow[state] for state in states))

    def _step(self, states: set[int], name: str) -> set[int]:
        return {state for state in self._next(states) if self._names[state] == name}

    def _named(self, states: set[int]) -> list[str]:
        return list(dict.fromkeys(self._names[state] for state in sorted(states)))

    def _add(self, particle: Particle) -> tuple[bool, set[int], set[int]]:
        """Whether the particle may be empty, and the states that it can begin and end in."""
        kind, quantifier, name, parts = particle
        optional = kind != model.XML_CTYPE_CHOICE and name is None
        first: set[int] = set()
        last: set[int] = set()
        if name is not None:
            first = last = {len(self._names)}
            self._names.append(name)
            self._follow.append(set())
        for skippable, starts, ends in map(self._add, parts):
            if kind == model.XML_CTYPE_SEQ:
                self._link(last, starts)
                first = first | starts if optional else first
                last = last | ends if skippable else ends
                optional = optional and skippable
            else:
                optional, first, last = optional or skippable, first | starts, last | ends
        if quantifier in (model.XML_CQUANT_REP, model.XML_CQUANT_PLUS):
            self._link(last, first)
        return optional or quantifier in (model.XML_CQUANT_OPT, model.XML_CQUANT_REP), first, last

    def _link(self, sources: set[int], targets: set[int]) -> None:
        for source in sources:
            self._follow[source] |= targets
