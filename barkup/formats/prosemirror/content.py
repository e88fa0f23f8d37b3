"""Content expressions, such as `paragraph block*`, compiled to position automata.

Each name in an expression is a position, and a set of positions is the bits of an integer. No
deterministic automaton is built, so none can blow up, and matching reads each child once.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from barkup.text.wording import quote, suggest

MOST_PARTS = 1000
"""How large an expression may be once its ranges are written out."""
MOST_NESTING = 50

_TOKEN = re.compile(r"\w+|\S")
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class BadExpression(Exception):
    """Its text is a sentence that names the fault."""


class Mismatch(NamedTuple):
    place: int
    """The child that does not fit, or the number of children if more must follow."""
    expected: list[str]
    """The types and groups that would. If none, nothing more may follow."""


class _Term(NamedTuple):
    """A `name`, a `sequence` or `choice` of parts, or a `repeat` of one."""

    kind: str
    parts: tuple["_Term", ...] = ()
    name: str = ""
    fewest: int = 0
    most: int | None = None


class _Fragment(NamedTuple):
    first: int = 0
    last: int = 0
    optional: bool = True


class Content:
    def __init__(self, expression: str, meanings: Mapping[str, Sequence[str]]) -> None:
        """`meanings` gives the types that each type's or group's name stands for."""
        self.expression = " ".join(expression.split())
        self.names = [""]
        """The name at each position. The first stands for the start."""
        self._follow = [0]
        self._parts = 0
        term = _Parser(expression, meanings).whole()
        self._accepting = self._then(_Fragment(1, 1, False), self._compile(term, 0)).last
        self.types: dict[str, int] = {}
        """Each type that may occur, with the positions that take it."""
        for position, name in enumerate(self.names[1:], 1):
            for kind in meanings[name]:
                self.types[kind] = self.types.get(kind, 0) | 1 << position

    def mismatches(self, types: Sequence[str]) -> Iterator[Mismatch]:
        """A child that does not fit is passed over, so that it hides no fault after it."""
        state, following = 1, self._follow[0]
        for place, kind in enumerate(types):
            reached = following & self.types.get(kind, 0)
            if not reached:
                yield Mismatch(place, self._named(following))
            elif reached != state:
                state, following = reached, 0
                for position in _bits(state):
                    following |= self._follow[position]
        if not state & self._accepting:
            yield Mismatch(len(types), self._named(following))

    def _named(self, positions: int) -> list[str]:
        return list(dict.fromkeys(self.names[position] for position in _bits(positions)))

    def _compile(self, term: _Term, depth: int) -> _Fragment:
        self._parts += 1
        if self._parts > MOST_PARTS:
            raise _too_large()
        if depth > 3 * MOST_NESTING:
            raise _too_deep()
        if term.kind == "name":
            position = 1 << len(self.names)
            self.names.append(term.name)
            self._follow.append(0)
            return _Fragment(position, position, False)
        if term.kind == "repeat":
            return self._repeat(term, depth)
        join = _either if term.kind == "choice" else self._then
        whole = _Fragment(optional=term.kind == "sequence")
        for part in term.parts:
            whole = join(whole, self._compile(part, depth + 1))
        return whole

    def _repeat(self, term: _Term, depth: int) -> _Fragment:
        """Built from the end, so that `a{1,3}` is `a (a a?)?`, with one way to match."""
        whole = _Fragment()
        for copy in reversed(range(max(term.fewest, 1) if term.most is None else term.most)):
            part = self._compile(term.parts[0], depth + 1)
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


class _Parser:
    def __init__(self, expression: str, meanings: Mapping[str, Sequence[str]]) -> None:
        self._meanings = meanings
        self._tokens = ["", *reversed(_TOKEN.findall(expression))]

    def whole(self) -> _Term:
        term = self._choice(0) if self._tokens[-1] else _Term("sequence")
        self._expect("")
        return term

    def _choice(self, depth: int) -> _Term:
        if depth > MOST_NESTING:
            raise _too_deep()
        parts = [self._sequence(depth)]
        while self._take("|"):
            parts.append(self._sequence(depth))
        return parts[0] if len(parts) == 1 else _Term("choice", tuple(parts))

    def _sequence(self, depth: int) -> _Term:
        parts = [self._repeated(depth)]
        while self._tokens[-1] not in ("", ")", "|"):
            parts.append(self._repeated(depth))
        return parts[0] if len(parts) == 1 else _Term("sequence", tuple(parts))

    def _repeated(self, depth: int) -> _Term:
        term = self._atom(depth)
        for _ in range(MOST_NESTING):
            if self._tokens[-1] not in (*_REPEATS, "{"):
                return term
            fewest, most = _REPEATS.get(self._tokens.pop()) or self._range()
            term = _Term("repeat", (term,), fewest=fewest, most=most)
        raise _too_deep()

    def _range(self) -> tuple[int, int | None]:
        fewest = self._number()
        most: int | None = fewest
        if self._take(","):
            most = None if self._tokens[-1] == "}" else self._number()
        self._expect("}")
        if most is not None and most < fewest:
            raise BadExpression(f"No count is between {fewest} and {most}.")
        return fewest, most

    def _number(self) -> int:
        token = self._tokens[-1]
        if not (token.isascii() and token.isdigit()):
            raise self._unexpected("a number")
        if len(token) > 9:
            raise _too_large()
        return int(self._tokens.pop())

    def _atom(self, depth: int) -> _Term:
        if self._take("("):
            term = self._choice(depth + 1)
            self._expect(")")
            return term
        name = self._tokens[-1]
        if not re.match(r"\w", name):
            raise self._unexpected("a type or a group")
        if name not in self._meanings:
            hint = suggest(name, self._meanings)
            raise BadExpression(f"There is no type or group {quote(name)}. {hint}")
        return _Term("name", name=self._tokens.pop())

    def _take(self, token: str) -> bool:
        taken = self._tokens[-1] == token
        if taken:
            self._tokens.pop()
        return taken

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._unexpected(quote(token) if token else "the end")

    def _unexpected(self, wanted: str) -> BadExpression:
        found = quote(self._tokens[-1]) if self._tokens[-1] else "the end"
        return BadExpression(f"Expected {wanted}, but found {found}.")


def _either(left: _Fragment, right: _Fragment) -> _Fragment:
    optional = left.optional or right.optional
    return _Fragment(left.first | right.first, left.last | right.last, optional)


def _bits(positions: int) -> Iterator[int]:
    while positions:
        lowest = positions & -positions
        yield lowest.bit_length() - 1
        positions ^= lowest


def _too_large() -> BadExpression:
    return BadExpression(f"With its ranges written out, it has over {MOST_PARTS:,} parts.")


def _too_deep() -> BadExpression:
    return BadExpression(f"It is nested deeper than the limit of {MOST_NESTING}.")
