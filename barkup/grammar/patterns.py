"""Translates JSON Schema's regular expressions, which are JavaScript's, for Python's `re`.

jsonschema and Hypothesis take only Python's dialect. Grammars also use spellings such as `[\\w-.]`
and `(?i)`, which a strict JavaScript engine refuses. So the strict engine, `regress`, gets only the
patterns that have no translation.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regress import Regex

_ESCAPE = r"\\(?:[pPu]\{[^}]*\}|k<\w+>|c[a-zA-Z]|.)"
_OUTSIDE = re.compile(rf"\[(\^?)((?:\\.|[^\]\\])*)\]|{_ESCAPE}|\(\?<(?![=!])|[.$]", re.DOTALL)
_INSIDE = re.compile(rf"{_ESCAPE}|[\[&|~]", re.DOTALL)
_SYNTAX = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?!(?a:\b))",
    "(?<": "(?P<",
    "[]": "(?!)",
    "[^]": "(?s:.)",
}
_CLASSES = {
    "d": ["09"],
    "w": ["09", "AZ", "_", "az"],
    "s": ["\t\r", *" \xa0\u1680", "\u2000\u200a", *"\u2028\u2029\u202f\u205f\u3000\ufeff"],
}
r"""The ranges of `\d`, `\w` and `\s` in order, each as its first and last character."""
_CATEGORY_NAMES = {"Letter": "L", "Mark": "M", "Number": "N", "Punctuation": "P", "Symbol": "S"}
_LONGEST_UNTRANSLATED = 1000  # on a very long pattern, regress overflows its stack and crashes

Ranges = list[tuple[int, int]]


class Pattern(str):
    """A pattern in Python's dialect. Messages show its `repr`, which is as the grammar wrote it."""

    written: str

    def matches(self, text: str) -> bool:
        return re.search(self, text) is not None

    def __repr__(self) -> str:
        return repr(self.written)


class _Untranslated(Pattern):
    r"""A pattern that Python cannot express, such as `\p{Script=Greek}`.

    As a string it is empty, so only `matches` can apply it.
    """

    engine: "Regex"

    def matches(self, text: str) -> bool:
        # regress takes no half of a surrogate pair.
        return self.engine.find(re.sub("[\ud800-\udfff]", "\ufffd", text)) is not None


def compiled(written: str) -> Pattern:
    """Prepare a pattern for matching, or raise `re.error` if it is malformed."""
    try:
        return translated(written)
    except re.error as error:
        if len(written) > _LONGEST_UNTRANSLATED:
            limit = f"a pattern of over {_LONGEST_UNTRANSLATED:,} characters"
            raise re.error(f"{error.msg} (in {limit})") from None
    from regress import Regex, RegressError  # few grammars need it

    pattern = _Untranslated()
    try:
        pattern.written, pattern.engine = written, Regex(written, "u")
    except (RegressError, UnicodeError) as error:
        raise re.error(str(error)) from None
    return pattern


def translated(written: str) -> Pattern:
    """Translate a pattern, or raise `re.error` if it is malformed or has no translation."""
    text = _OUTSIDE.sub(_outside_class, written)
    re.compile(text)
    pattern = Pattern(text)
    pattern.written = written
    return pattern


def _outside_class(match: re.Match[str]) -> str:
    """Translate one token that stands outside square brackets, or a whole class in them."""
    token = match[0]
    if token in _SYNTAX:
        return _SYNTAX[token]
    if token[0] == "[":
        return f"[{match[1]}{_INSIDE.sub(_inside_class, match[2])}]"
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    members = _inside_class(match)
    return token if members == token else f"[{members}]"


def _inside_class(match: re.Match[str]) -> str:
    """Translate one token into what may stand inside square brackets."""
    token = match[0]
    if len(token) == 1:
        return "\\" + token
    if token[1:3] == "u{":
        return rf"\U{token[3:-1]:0>8}"
    if token[1] == "c" and len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    if token[1:3] in ("p{", "P{"):
        ranges = _category(token[3:-1])
    elif token[1].lower() in _CLASSES:
        ranges = [(ord(ends[0]), ord(ends[-1])) for ends in _CLASSES[token[1].lower()]]
    else:
        return token
    chosen = ranges if token[1].islower() else _complement(ranges)
    return "".join(rf"\U{first:08x}-\U{last:08x}" for first, last in chosen)


@cache
def _category(name: str) -> Ranges:
    """Give the code points of a general category of Unicode."""
    prefix, codes = _CATEGORY_NAMES.get(name, name), range(sys.maxunicode + 1)
    others = (code for code in codes if not unicodedata.category(chr(code)).startswith(prefix))
    ranges = _complement((code, code) for code in others)
    if not name or not ranges:
        raise re.error(f"{name!r} is not a general category of Unicode, such as L or Nd")
    return ranges


def _complement(ranges: Iterable[tuple[int, int]]) -> Ranges:
    """Give the code points that are in none of these sorted ranges."""
    gaps, start = [], 0
    for first, last in ranges:
        if start < first:
            gaps.append((start, first - 1))
        start = last + 1
    return [*gaps, (start, sys.maxunicode)] if start <= sys.maxunicode else gaps
