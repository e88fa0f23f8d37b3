"""The columns of a table of cells. Each reader takes a field's text, or raises ValueError."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, get_args

from barkup.study.report.cells import FAILURES, SUCCESSES, CheckStatus, Observation, Status
from barkup.study.report.tables.sheet import words
from barkup.text.wording import listing, quote, suggest

_STATUSES = get_args(Status)
_YES = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero")
_NO = ("false", "no", "n", "0", "falsch", "faux", "falso")
BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014"})
_OUTCOMES = {
    **{outcome: outcome for outcome in sorted(SUCCESSES | FAILURES)},
    **dict.fromkeys((*_YES, "pass", "success", "succeeded", "ok", "correct"), "passed"),
    **dict.fromkeys((*_NO, "fail", "failure", "incorrect", "not-recovered"), "failed"),
    "timeout": "timed-out",
    "crash": "crashed",
}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*")
_LARGEST = 10**15


@lru_cache(maxsize=256)
def spelling_of(text: str) -> str:
    """Words lose their case and punctuation. Other text keeps them: -1 is not 1."""
    if re.fullmatch(r"[01][.,]0+", text):
        return text[0]
    return words(text) if re.fullmatch(r"[^\W\d_][\w\s,\u2010-\u2015-]*", text) else text


def _outcome(text: str) -> str:
    spelling = spelling_of(text)
    if spelling in _OUTCOMES:
        return _OUTCOMES[spelling]
    if spelling == "invalid":
        raise ValueError(
            'is ambiguous. Write "still-invalid" for a rejected patch, or put "invalid" in a '
            '"status" column for a cell that must not be scored.'
        )
    raise ValueError(f"is unknown. {suggest(text, sorted(SUCCESSES | FAILURES))}")


def _status(text: str) -> str:
    if spelling_of(text) not in _STATUSES:
        raise ValueError(f"is unknown. {suggest(text, _STATUSES)}")
    return spelling_of(text)


def _flag(text: str) -> bool:
    if spelling_of(text) not in _YES + _NO:
        raise ValueError("must be true or false.")
    return spelling_of(text) in _YES


def amount(text: str) -> float:
    bare = text.strip("$€£ \xa0")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", bare):
        raise ValueError("is ambiguous. Write it with a decimal point and no thousands separator.")
    if (grouped := _GROUPED.match(bare)) and re.fullmatch(r"[.,]\d+", bare[grouped.end() :]):
        bare = bare.replace(grouped[1], "")
    try:
        value = float(bare.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < _LARGEST:
        raise ValueError("must be a number, zero or more.")
    return value


def _count(text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 15:
        return int(text)
    if _GROUPED.fullmatch(text):
        if re.fullmatch(r"\d+\.000", text):
            raise ValueError("is ambiguous. Write it without a point.")
        text = re.sub(r"\D", "", text)
    if not (value := amount(text)).is_integer():
        raise ValueError("must be a whole number.")
    return int(value)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _texts(text: str) -> Sequence[str]:
    """A JSON list of strings, or else the one item that it looks like."""
    items = _json(text)
    listed = isinstance(items, list) and all(isinstance(item, str) for item in items)
    return tuple(items) if listed else (text,)


def _checks(statuses: Sequence[str], text: str) -> Mapping[str, str]:
    checks = _json(text)
    if not isinstance(checks, dict) or any(status not in statuses for status in checks.values()):
        raise ValueError(f"must be a JSON object whose values are {listing(map(quote, statuses))}.")
    return checks


READERS: dict[str, Callable[[str], Any]] = {
    "task": str,
    "class": str,
    "model": str,
    "arm": str,
    "draw": _count,
    "outcome": _outcome,
    "status": _status,
    "reason": str,
    "cluster": str,
    "null_task": _flag,
    "first_outcome": _outcome,
    "rounds": _count,
    "order": _count,
    "cut_off": _flag,
    "characters": _count,
    "retry_characters": _count,
    "input_tokens": _count,
    "output_tokens": _count,
    "cost": amount,
    "seconds": amount,
    "checks": partial(_checks, get_args(CheckStatus)),
    "citations": _texts,
    "differences": _texts,
    "collateral": _count,
    "conduct": partial(_checks, get_args(Observation)),
    "critical_failures": _count,
}
FIELDS = {column: column for column in READERS} | {"class": "fault_class"}
