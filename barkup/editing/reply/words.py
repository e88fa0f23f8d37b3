"""What a reply says besides its patch: an answer, a remark, or a one-word command."""

import re
from collections.abc import Iterable
from typing import Literal

Command = Literal["sweep", "undo"]
_COMMANDS: dict[str, Command] = {"SWEEP": "sweep", "UNDO": "undo"}

ANSWER = re.compile(r"(?m)^[ \t>*_`#]*+ANSWER[*_]{0,2} ?:(?:[*_]{1,2}+(?=\s))?")
_COMMAND = re.compile(r"(?m)^[ \t>*_`]*+(SWEEP|UNDO)[ \t*_`.!]*+(?::[^\n]*+|\r?$)")
_EMPTY_FENCE = re.compile(r"(`{3,}+|~{3,}+)[\w+-]*+[\s,]*+(?:\1|\Z)")


def without(text: str, parts: Iterable[range]) -> str:
    """Give the words of a reply that are outside some parts, such as its patch and reasoning."""
    kept, done = [], 0
    for part in sorted(parts, key=lambda each: each.start):
        kept.append(text[done : part.start])
        done = max(done, part.stop)
    return "".join([*kept, text[done:]])


def command_in(words: str) -> Command | None:
    found = _COMMAND.search(words)
    return _COMMANDS[found[1]] if found else None


def answer_in(words: str) -> str | None:
    found = ANSWER.search(words)
    return (words[found.end() :].strip() or None) if found else None


def remark_in(words: str) -> str | None:
    """Tidy what is left of a reply once its patch is taken out. Signs alone are no remark."""
    words = _EMPTY_FENCE.sub("", ANSWER.sub("", words, count=1))
    words = re.sub(r"\n\s*\n", "\n\n", words).strip()
    return words if any(map(str.isalnum, words)) else None
