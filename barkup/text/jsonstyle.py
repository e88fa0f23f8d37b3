"""How a JSON file was laid out, so that an edited one differs only where it was edited."""

import re
from typing import NamedTuple

from barkup.text.jsontext import write_json

_FIRST_INDENT = re.compile(r"\s*[\[{](?:[ \t]*+(\r?\n))+([ \t]{0,32})")
_FIRST_KEY = re.compile(r'(?:[^"]*+"(?:[^"\\]++|\\.)*+")+?( ?: ?)')
_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])")


class JsonStyle(NamedTuple):
    indent: str | None = "  "
    separators: tuple[str, str] = (",", ": ")
    newline: str = "\n"
    ascii_only: bool = False
    ending: str = "\n"

    @classmethod
    def of(cls, text: str) -> "JsonStyle":
        indented, key = _FIRST_INDENT.match(text), _FIRST_KEY.match(text)
        colon = key[1] if key else ": "
        return cls(
            indent=indented[2] if indented else None,
            separators=("," if indented or colon == ":" else ", ", colon),
            newline="\r\n" if "\r\n" in (indented[1] if indented else text) else "\n",
            ascii_only=text.isascii() and "\\u" in text and bool(_ESCAPED_NON_ASCII.search(text)),
            ending=text[len(text.rstrip()) :],
        )

    @property
    def comma(self) -> str:
        """What parts two members on one line."""
        return ", " if self.separators[1].endswith(" ") else ","

    def write(self, value: object) -> str:
        text = write_json(
            value,
            self.indent,
            separators=self.separators,
            ascii_only=self.ascii_only,
            newline=self.newline,
        )
        return text + self.ending
