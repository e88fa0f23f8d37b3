"""Splits text into words, in any script, without ever parting a letter from its accent."""

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"[\w--{_UNSPACED}]++"
_TOKEN = regex.compile(
    rf"\s++|&[^\s&;]{{1,60}};|{_LETTERS}(?:['\u2019]{_LETTERS})*+|\X", regex.VERSION1
)
_LETTER = regex.compile(r"\X")
_REACH = 32
"""How many code points on each side of a place are looked at to find the letter around it."""


def tokens(text: str) -> list[str]:
    """Split text into words, stretches of white space and other signs.

    A script that is written without spaces, such as Chinese, is split into letters.
    """
    return _TOKEN.findall(text)


def letters(text: str) -> list[str]:
    """Split text into what a reader takes for single characters (grapheme clusters)."""
    return _LETTER.findall(text)


def is_between_letters(text: str, place: int) -> bool:
    """Whether text can be cut at `place` without splitting a letter or an emoji."""
    if place in (0, len(text)) or text[place - 1 : place + 1].isascii():
        return True
    start = max(0, place - _REACH)
    return any(found.start() == place for found in _LETTER.finditer(text, start, place + _REACH))
