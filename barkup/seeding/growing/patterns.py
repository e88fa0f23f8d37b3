"""A string that a regular expression is likely to match. The caller checks that it does."""

import re
import string
from importlib import import_module
from typing import Any

from barkup.seeding.dice import Dice
from barkup.seeding.growing.words import word

# Python has no public parser of patterns, and Hypothesis draws otherwise in each release.
_parse = import_module("re._parser").parse

_ALPHABETS = (string.ascii_letters + string.digits, string.punctuation + " ")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_LONGEST = 1000


def matching(pattern: str, dice: Dice, shortest: int = 0) -> str:
    try:
        return _Writer(dice, shortest).write(_parse(pattern))
    except (re.error, RecursionError):
        return ""


class _Writer:
    def __init__(self, dice: Dice, shortest: int) -> None:
        self._dice, self._shortest = dice, shortest
        self._groups: dict[int, str] = {}

    def write(self, items: Any) -> str:
        return "".join([self._item(str(code), argument) for code, argument in items])

    def _item(self, code: str, argument: Any) -> str:
        match code:
            case "LITERAL":
                return chr(argument)
            case "ANY" | "IN" | "NOT_LITERAL":
                return self._character(code, argument)
            case "BRANCH":
                return self.write(self._dice.pick(argument[1]))
            case "SUBPATTERN":
                self._groups[argument[0]] = self.write(argument[-1])
                return self._groups[argument[0]]
            case "ATOMIC_GROUP":
                return self.write(argument)
            case "GROUPREF":
                return self._groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._repeat(*argument)
        return ""

    def _repeat(self, fewest: int, most: int, items: Any) -> str:
        if self._shortest:
            fewest = max(fewest, min(most, self._dice.between(0, self._shortest)))
        text = word(self._dice)
        if len(items) == 1 and fewest <= len(text) <= most:
            code, argument = items[0]
            if all(_allows(str(code), argument, letter) for letter in text):
                return text
        times = self._dice.between(fewest, min(most, fewest + 3))
        return "".join([self.write(items) for _ in range(min(times, _LONGEST))])[:_LONGEST]

    def _character(self, code: str, argument: Any) -> str:
        for alphabet in _ALPHABETS:
            if allowed := [each for each in alphabet if _allows(code, argument, each)]:
                return self._dice.pick(allowed)
        kind, value = argument[0]
        if str(kind) == "RANGE":
            return chr(self._dice.between(*value))
        return chr(value) if str(kind) == "LITERAL" else "é"


def _allows(code: str, argument: Any, character: str) -> bool:
    match code:
        case "LITERAL" | "NOT_LITERAL":
            return bool(ord(character) == argument) == (code == "LITERAL")
        case "RANGE":
            return bool(argument[0] <= ord(character) <= argument[1])
        case "CATEGORY":
            pattern = _CATEGORIES[str(argument).rpartition("_")[2]]
            return bool(re.match(pattern, character)) != ("_NOT_" in str(argument))
        case "IN":
            listed = any(_allows(str(kind), value, character) for kind, value in argument)
            return listed != (str(argument[0][0]) == "NEGATE")
    return code == "ANY"
