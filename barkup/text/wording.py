"""Small helpers for the sentences that people and models read."""

import json
import re
from collections.abc import Iterable, Sequence

_QUOTE_LENGTH = 60
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def squeezed(text: str) -> str:
    """Turn each stretch of white space into one space, and drop those at the ends."""
    return " ".join(text.split())


def clip(text: str, length: int = _QUOTE_LENGTH) -> str:
    """Cut text to at most `length` characters, with an ellipsis if any were cut."""
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(value: object) -> str:
    """Show a value as short, single-line JSON."""
    if isinstance(value, str):
        return printable(json.dumps(clip(value), ensure_ascii=False))
    try:
        return printable(clip(json.dumps(value, ensure_ascii=False)))
    except (TypeError, ValueError, RecursionError):
        return f"a Python {type(value).__name__}"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """Write a count with its noun, as in "1 node" or "1,200 nodes"."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def listing(words: Iterable[str], joiner: str = "or", most: int = 12) -> str:
    """Join words as `a, b or c`. Those past the first `most` are only counted."""
    items = list(words)
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Find the choice that `word` is most likely a misspelling of, in any letter case."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Make a sentence that offers the choice nearest to `word`, or else all the choices."""
    options = list(choices)
    if match := nearest(word, options):
        return f"Did you mean {quote(match)}?"
    return f"Use {listing(map(quote, options))}." if options else "There are none to choose from."


def similar_id(word: str, ids: Iterable[str]) -> str | None:
    """Find the id that `word` is a misspelling of, if exactly one is near.

    Among `n10`, `n11` and `n12`, a guess would mislead.
    """
    folded = word.strip().lstrip("#").casefold()
    if len(folded) > 200:
        return None
    reach = 1 if len(folded) < 8 else 2
    near: list[str] = []
    for each in ids:
        if abs(len(each) - len(folded)) <= reach:
            if each.casefold() == folded:
                return each
            if len(near) < 2 and _within(folded, each.casefold(), reach):
                near.append(each)
    return near[0] if len(near) == 1 and len(folded) > 2 else None


def shared_start(left: Sequence[object], right: Sequence[object]) -> int:
    """Count the items that two sequences have in common at the start."""
    pairs = enumerate(zip(left, right, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(left), len(right)))


def _within(left: str, right: str, edits: int) -> bool:
    """Whether adding, dropping, changing or swapping `edits` characters makes two words equal."""
    if not edits or left == right:
        return left == right
    start = shared_start(left, right)
    left, right = left[start:], right[start:]
    changed, dropped, added = (left[1:], right[1:]), (left[1:], right), (left, right[1:])
    swapped = left[1:2] + left[:1] + left[2:], right
    return any(_within(*pair, edits - 1) for pair in (changed, dropped, added, swapped))
