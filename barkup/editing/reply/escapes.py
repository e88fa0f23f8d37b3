r"""Escapes that are valid JSON but were not meant as such: `\frac` is a form feed and "rac"."""

import re

from barkup.editing.reply.faults import DOUBLE_THE_BACKSLASH, ReplyError
from barkup.text.latex import lookalikes

_NAMES = {
    "b": "a backspace (U+0008)",
    "f": "a form feed (U+000C)",
    "n": "a line break (U+000A)",
    "r": "a carriage return (U+000D)",
    "t": "a tab (U+0009)",
}
_FORMULA_LENGTH = 80


def check_escapes(text: str, start: int, end: int) -> None:
    """Refuse JSON source in which LaTeX or a Windows path would turn into control characters."""
    for escape in lookalikes(text, start, end):
        if escape["sure"] or _is_maths(text, *escape.span()):
            letter = escape[0][1]
            hint = f"{DOUBLE_THE_BACKSLASH} If the character is meant, write it as a \\u escape."
            message = f"\\{letter} would put {_NAMES[letter]} in a value"
            raise ReplyError("suspect-escape", message, escape.start(), hint).located(text)


def _is_maths(text: str, start: int, end: int) -> bool:
    before = text[max(start - _FORMULA_LENGTH, 0) : start].rpartition('"')[2]
    after = text[end : end + _FORMULA_LENGTH].partition('"')[0]
    in_dollars = before.replace("$$", "$").count("$") % 2 == 1 and re.search(r"\$(?!\d)", after)
    in_brackets = before.rfind("\\\\(") > before.rfind("\\\\)")
    return bool(in_dollars) or in_brackets or after.startswith(("{", "^", "_{"))
