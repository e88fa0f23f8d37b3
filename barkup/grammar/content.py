"""Parses content expressions, such as `paragraph block*`, in ProseMirror's notation."""

import re
from collections.abc import Iterator, Mapping, Sequence

from barkup.grammar.automaton import REPEATS, Automaton, Term
from barkup.text.wording import quote, squeezed, suggest

MOST_PARTS = 1000
"""How large an expression may be once its ranges are written out."""
MOST_NESTING = 50

_TOKEN = re.compile(r"\w+|\S")


class BadExpression(Exception):
    """Raised for a malformed content expression. The message is a sentence that names the fault."""


class Content(Automaton):
    """A compiled content expression."""

    def __init__(self, expression: str, meanings: Mapping[str, Sequence[str]]) -> None:
        self.expression = squeezed(expression)
        term = _Parser(expression, meanings).whole()
        for count, depth in enumerate(_depths(term), 1):
            if count > MOST_PARTS:
                raise _too_large()
            if depth > 3 * MOST_NESTING:
                raise _too_deep()
        super().__init__(term, meanings)


def _depths(term: Term, depth: int = 0) -> Iterator[int]:
    """Give the depth of each part of a term, with its ranges written out."""
    yield depth
    for _ in range(term.copies):
        for part in term.parts:
            yield from _depths(part, depth + 1)


class _Parser:
    """A recursive parser. Its tokens are a stack, with the next on top and "" for the end."""

    def __init__(self, expression: str, meanings: Mapping[str, Sequence[str]]) -> None:
        self._meanings = meanings
        self._tokens = ["", *reversed(_TOKEN.findall(expression))]

    def whole(self) -> Term:
        term = self._choice(0) if self._tokens[-1] else Term("sequence")
        self._expect("")
        return term

    def _choice(self, depth: int) -> Term:
        if depth > MOST_NESTING:
            raise _too_deep()
        parts = [self._sequence(depth)]
        while self._take("|"):
            parts.append(self._sequence(depth))
        return parts[0] if len(parts) == 1 else Term("choice", tuple(parts))

    def _sequence(self, depth: int) -> Term:
        parts = [self._repeated(depth)]
        while self._tokens[-1] not in ("", ")", "|"):
            parts.append(self._repeated(depth))
        return parts[0] if len(parts) == 1 else Term("sequence", tuple(parts))

    def _repeated(self, depth: int) -> Term:
        term = self._atom(depth)
        for _ in range(MOST_NESTING):
            if self._tokens[-1] not in (*REPEATS, "{"):
                return term
            fewest, most = REPEATS.get(self._tokens.pop()) or self._range()
            term = Term("repeat", (term,), fewest=fewest, most=most)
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

    def _atom(self, depth: int) -> Term:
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
        return Term("name", name=self._tokens.pop())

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


def _too_large() -> BadExpression:
    return BadExpression(f"With its ranges written out, it has over {MOST_PARTS:,} parts.")


def _too_deep() -> BadExpression:
    return BadExpression(f"It is nested deeper than the limit of {MOST_NESTING}.")
