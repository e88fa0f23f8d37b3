"""One JSON value as models write it, accepting only the liberties that have a single meaning."""

import json
import re
from typing import Any

from barkup import limits
from barkup.editing.reply.faults import (
    DOUBLE_THE_BACKSLASH,
    ReplyError,
    cut_short,
    elided,
    syntax_error,
    too_deep,
)
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import quote

# A level of nodes is two levels of JSON, and the deepest node may hold a nested value.
_DEPTH = 3 * limits.DEPTH + 20
_CONSTANTS = {"true": True, "false": False, "null": None}
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_DECODER = json.JSONDecoder(strict=False)

_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[\w$.+-]*")
_LAST_WORD = re.compile(r"[\w$.+/-]*+\s*+\Z")
_COMMENT = re.compile(r"(?://|#)[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ELISION = re.compile(
    r"\.\.\.|…|\b(?:etc|and so on|omitted|truncated|(?:repeat|same|similarly) for|rest of"
    r"|(?:more|other|remaining|further|additional) (?:op|operation|edit|change)s)\b",
    re.IGNORECASE,
)
_STRINGS = {q: re.compile(rf"{q}[^{q}\\]*+(?:\\.[^{q}\\]*+)*+{q}", re.DOTALL) for q in "\"'"}
_SPECIAL = re.compile(
    r"""(?P<json>\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})"""
    r"|\\(?P<python>'|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"
    r'|["\\\x00-\x1f]'
)
_HINTS = {
    "“”‘’": "Put straight double quotes around keys and strings.",  # noqa: RUF001
    "]}:": "Check that the brackets and braces before it match.",
    "`~": "Close every bracket and brace before the fence.",
    "[{\"'": "Check for a missing comma, or an unescaped quote or extra brace before it.",
}


class LooseJson:
    """Reads the value at `start`. After a `ReplyError`, `at` and `open` tell how far it came."""

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.at = start
        self.open: list[Any] = []
        self.notes: dict[str, None] = {}
        self.last_string = (-1, -1)
        self._python = False

    def read(self) -> object:
        root = self._value()
        while self.open:
            container = self.open[-1]
            if not self._has_more(container):
                self.open.pop()
            elif isinstance(container, list):
                container.append(self._value())
            else:
                key = self._key(container)
                container[key] = self._value()
        return root

    def _peek(self) -> str:
        """Move past space and comments to the next character."""
        while True:
            self.at = _end(_SPACE, self.text, self.at)
            character = self.text[self.at : self.at + 1]
            if character not in "/#" or not (comment := _COMMENT.match(self.text, self.at)):
                return character
            self._skip(comment)

    def _skip(self, comment: re.Match[str]) -> None:
        start, self.at = comment.span()
        if admits_omission(comment[0]):
            raise elided(start)
        # In "the "#1" pick", what looks like a comment is the rest of the string.
        opened, closed = self.last_string
        touches_string = 0 <= start - closed <= 1 and self.text[closed] != ","
        if comment[0].count('"') % 2 or (touches_string and self.text[opened] in comment[0]):
            raise syntax_error("A comment may be part of a string", start, "Leave comments out.")
        self.notes["Ignored comments."] = None

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self.at += found
        return found

    def _has_more(self, container: object) -> bool:
        closer = "]" if isinstance(container, list) else "}"
        if self._take(closer):
            return False
        if not container:
            return True
        if not self._take(","):
            raise self._expected(f'"," or "{closer}"')
        if self._take(closer):
            self.notes["Ignored a trailing comma."] = None
            return False
        return True

    def _key(self, fields: dict[str, object]) -> str:
        quoted, start = self._peek() in _STRINGS, self.at
        key = self._string() if quoted else self._bare_key()
        if not self._take(":"):
            raise self._expected('":"')
        if key in fields:
            message = f"The key {quote(key)} appears twice in one object"
            raise ReplyError("duplicate-key", message, start, "Give each key once.")
        return key

    def _bare_key(self) -> str:
        word = self._word()
        if not word.isidentifier():
            raise self._expected("a key")
        self.at += len(word)
        self.notes["Read keys without quotes."] = None
        return word

    def _word(self) -> str:
        return self.text[self.at : _end(_WORD, self.text, self.at)]

    def _value(self) -> object:
        """Read a scalar, or start an empty container for `read` to fill."""
        character = self._peek()
        if character in _STRINGS:
            return self._string()
        if character not in ("[", "{"):
            return self._scalar()
        if len(self.open) == _DEPTH:
            raise too_deep()
        self.at += 1
        self.open.append([] if character == "[" else {})
        return self.open[-1]

    def _scalar(self) -> object:
        word = self._word()
        if word in _CONSTANTS:
            value = _CONSTANTS[word]
        elif word in _PYTHON_CONSTANTS:
            value = _PYTHON_CONSTANTS[word]
            self.notes["Read Python's True, False or None."] = None
        elif word.lstrip("+-").lower() in ("nan", "inf", "infinity"):
            raise syntax_error(f"{word[-9:]} is not a JSON value", self.at, "Send a finite number.")
        else:
            try:
                value = parse_json(word)
            except JsonError:
                raise self._expected("a value") from None
        self.at += len(word)
        return value

    def _string(self) -> str:
        start = self.at
        if not (string := _STRINGS[self.text[start]].match(self.text, start)):
            self.at = len(self.text)
            raise cut_short("a string that opens", start)
        self.last_string, self.at = string.span(), string.end()
        if string[0][0] == "'":
            self._python = True
            self.notes["Read strings in single quotes."] = None
        body = _SPECIAL.sub(lambda special: self._as_json(special, start + 1), string[0][1:-1])
        return str(_DECODER.decode(f'"{body}"')) if "\\" in body else body

    def _as_json(self, special: re.Match[str], base: int) -> str:
        if special["json"]:
            return special[0]
        if (code := special["python"]) and self._python:
            return code if code == "'" else json.dumps(chr(int(code[1:], 16)))[1:-1]
        if special[0] == '"':
            return '\\"'
        if special[0] in "\n\r\t":
            self.notes["Kept raw line breaks or tabs in a string."] = None
            return special[0]
        offset = base + special.start()
        if special[0][0] == "\\":
            raise syntax_error("A backslash begins no JSON escape", offset, DOUBLE_THE_BACKSLASH)
        message = f"A string holds the control character U+{ord(special[0]):04X}"
        raise syntax_error(message, offset, "Leave it out, or write it as a \\u escape.")

    def _expected(self, what: str) -> ReplyError:
        offset = self.at
        if _LAST_WORD.match(self.text, offset):
            self.at = len(self.text)
            return cut_short("the JSON", offset)
        if self.text.startswith(("...", "…"), offset):
            return elided(offset)
        found = self.text[offset]
        return syntax_error(f"Expected {what} but found {quote(found)}", offset, self._hint(found))

    def _hint(self, found: str) -> str:
        opened, closed = self.last_string
        follows_string = opened >= 0 and not self.text[closed : self.at].strip(" ")
        if follows_string and found not in ":]}" and (closed == self.at or found not in "\"'"):
            mark = self.text[opened]
            return f"If the quote before it is part of the text, escape the quote: \\{mark}."
        default = 'Put text in double quotes, and escape a quote inside it: \\".'
        return next((hint for marks, hint in _HINTS.items() if found in marks), default)


def admits_omission(comment: str) -> bool:
    return bool(_ELISION.search(comment))


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
