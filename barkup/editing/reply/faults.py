"""Why a reply could not be read, and where."""

import re

from barkup.document.issues import Refusal
from barkup.document.reasons import Reason
from barkup.text.latex import lookalikes
from barkup.text.wording import printable

_CONTEXT = 30
RESEND = "Send the complete patch as one JSON array of operations."
DOUBLE_THE_BACKSLASH = "To keep a backslash, double it: \\\\."


class ReplyError(Exception):
    """A fault at an offset. Most are met in prose and forgotten, so lines are counted late."""

    def __init__(self, reason: Reason, message: str, offset: int, hint: str | None = None) -> None:
        self.reason, self.message, self.offset, self.hint = reason, message, offset, hint

    def located(self, text: str) -> Refusal:
        line = text.count("\n", 0, self.offset) + 1
        column = self.offset - text.rfind("\n", 0, self.offset)
        nearby = text[max(self.offset - _CONTEXT, 0) : self.offset + _CONTEXT]
        excerpt = printable(" ".join(nearby.split()))
        message = f"{self.message} at line {line}, column {column}, near: {excerpt}"
        return Refusal(self.reason, message, hint=self.hint)


def syntax_error(message: str, offset: int, hint: str | None = None) -> ReplyError:
    return ReplyError("syntax-error", message, offset, hint)


def cut_short(inside: str, offset: int) -> ReplyError:
    return ReplyError("cut-off", f"The reply was cut off inside {inside}", offset, RESEND)


def elided(offset: int) -> ReplyError:
    return syntax_error("Part of the patch is left out", offset, "Write out everything in full.")


def too_deep() -> Refusal:
    return Refusal("too-deep", "The reply is nested too deeply.")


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
