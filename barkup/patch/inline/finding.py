"""Finds the words that a text operation quotes, or says why that cannot be done."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, groupby, islice
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.patch.draft import Draft
from barkup.text.lookalikes import DASHES, QUOTES, lookalikes_of, with_plain_signs
from barkup.text.wording import listing, plural, quote, shared_start
from barkup.text.words import is_between_letters, letters

_NO_BREAK = re.compile("[\u00a0\u2007\u202f]")
_LONGEST_GUESS = 2000


class WordMatch(NamedTuple):
    """One place where the quoted words were found."""

    source: int
    """The index of the text that the words are in, among those that were searched."""
    start: int
    end: int
    places: dict[int, int] | None = None
    """For a loose match, a map from each place in the quoted words to the place in the text."""

    def place(self, in_find: int) -> int:
        return self.start + in_find if self.places is None else self.places[in_find]


def find_words(
    texts: Sequence[str],
    find: str,
    node_id: str,
    draft: Draft,
    *,
    every: bool = False,
    occurrence: int | None = None,
    preferred: Callable[[WordMatch], bool] = lambda match: True,
    is_accident: Callable[[WordMatch], bool] = lambda match: False,
    hint: str | None = None,
) -> list[WordMatch]:
    """Find the one match, or those that `every` or `occurrence` asks for.

    If any match is `preferred`, the others do not count. A match that `is_accident` is taken only
    as a last resort, and never by `every` or `occurrence`.
    """
    if not find:
        raise Refusal("empty-find", '"find" cannot be empty.', node_id=node_id)
    overlapping = not every and occurrence is None
    found = [
        match
        for source, text in enumerate(texts)
        if find in text
        for match in _exact(source, text, find, overlapping)
    ]
    # A name that is renamed everywhere may be wrapped over two lines in some places.
    if draft.from_model and (not found or (every and len(find.split()) > 1)):
        fold = _without_wraps if found else _plainly
        loose = [n for at, text in enumerate(texts) for n in _loose(at, text, find, fold)]
        if len(loose) > len(found) and (len(loose) == 1 or not overlapping):
            draft.note(f"Found {quote(find)} with other quotes, dashes, accents or white space.")
        found = max(found, loose, key=len)
    found = list(filterfalse(is_accident, found)) or (found if overlapping else [])
    found = list(filter(preferred, found)) or found
    if not found:
        raise _no_match("\n".join(texts), find, node_id)
    if occurrence is not None and occurrence > len(found):
        count = plural(len(found), "match", "matches")
        message = f"{quote(find)} has only {count} in the text of {quote(node_id)}."
        raise Refusal("no-match", message, node_id=node_id, hint='Count "occurrence" from 1.')
    if overlapping and len(found) > 1:
        raise _several_matches(len(found), find, node_id, hint)
    return found if occurrence is None else [found[occurrence - 1]]


def _starts(text: str, find: str, step: int, is_edge: Callable[[int], bool]) -> Iterator[int]:
    start = text.find(find)
    while start >= 0:
        whole = is_edge(start) and is_edge(start + len(find))
        if whole:
            yield start
        start = text.find(find, start + (step if whole else 1))


def _exact(source: int, text: str, find: str, overlapping: bool) -> Iterator[WordMatch]:
    def starts(step: int) -> Iterator[int]:
        return _starts(text, find, step, lambda place: is_between_letters(text, place))

    found = list(starts(len(find)))
    if overlapping and len(found) == 1:
        # "aa" is in "aaa" twice, and either could be meant.
        found = list(islice(starts(1), 2))
    return (WordMatch(source, start, start + len(find)) for start in found)


def _loose(source: int, text: str, find: str, fold: Callable[[str], str]) -> Iterator[WordMatch]:
    wanted, in_find = _folded(find, fold)
    folded, in_text = _folded(text, fold)
    for start in _starts(folded, wanted, len(wanted), in_text.__contains__):
        if all(start + at in in_text for at in in_find):
            places = {place: in_text[start + at] for at, place in in_find.items()}
            yield WordMatch(source, places[0], places[len(find)], places)


def _folded(text: str, fold: Callable[[str], str]) -> tuple[str, dict[int, int]]:
    """Fold each letter of a text, and map each place between letters back to the original."""
    parts, places, length, place = [], {0: 0}, 0, 0
    for is_space, group in groupby(letters(text), str.isspace):
        units = list(group)
        if is_space:
            units = ["".join(units)]  # A run of white space is folded as one letter.
        for letter in units:
            parts.append(fold(letter))
            length, place = length + len(parts[-1]), place + len(letter)
            places[length] = place
    return "".join(parts), places


def _without_wraps(letter: str) -> str:
    return " " if letter.isspace() else letter


def _plainly(letter: str) -> str:
    return with_plain_signs(unicodedata.normalize("NFC", _without_wraps(letter)))


def _no_match(text: str, find: str, node_id: str) -> Refusal:
    message = f"{quote(find)} has 0 matches in the text of {quote(node_id)}; it needs one."
    return Refusal("no-match", message, node_id=node_id, hint=_near_miss(text, find))


def _several_matches(count: int, find: str, node_id: str, hint: str | None = None) -> Refusal:
    return Refusal(
        "several-matches",
        f"{quote(find)} has {count:,} matches in the text of {quote(node_id)}; it needs one.",
        node_id=node_id,
        hint=hint or 'Add the words around the one you mean to "find", or name a smaller node.',
    )


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Count the characters or letters that two texts share at their start, and at their end."""
    head = shared_start(old, new)
    return head, shared_start(old[head:][::-1], new[head:][::-1])


def replacement(old: str, new: str) -> tuple[str, str]:
    """Give whole words that occur once in `old`, and what replaces them to give `new`."""
    head, tail = shared_ends(old, new)
    context = 0
    while True:
        start = old.rfind(" ", 0, max(0, head - context)) + 1
        end = old.find(" ", len(old) - tail + context)
        end = len(old) if end < 0 else end
        find = old[start:end]
        if find and old.find(find) == old.rfind(find):
            return find, new[start : len(new) - (len(old) - end)]
        context = 2 * context + 1


def _near_miss(text: str, find: str) -> str:
    """Write a hint for words that were not found, quoting any that are nearly the same."""
    if len(find) <= _LONGEST_GUESS and find.strip():
        for form in (find, *(unicodedata.normalize(each, find) for each in ("NFC", "NFD"))):
            if found := re.search("".join(_loosely(form.strip())), text, re.IGNORECASE):
                causes = listing(_differences(find, found[0]), "and") or "other characters"
                exact = json.dumps(found[0], ensure_ascii=False)
                exact = _NO_BREAK.sub(lambda space: f"\\u{ord(space[0]):04x}", exact)
                return f"The text differs in {causes}. It reads {exact}."
    if re.search(r"<\w|&#?\w+;", find):
        return 'Give "find" as plain words, without tags or entities.'
    return "Copy the words exactly from the document."


def _loosely(find: str) -> Iterator[str]:
    for part in re.findall(r"\s+|.", find):
        yield r"\s+" if part.isspace() else f"[{re.escape(lookalikes_of(part))}]"


def _differences(find: str, actual: str) -> Iterator[str]:
    def differ(pattern: str | re.Pattern[str]) -> bool:
        return re.findall(pattern, find) != re.findall(pattern, actual)

    for name, signs in (("curly quotes", "".join(QUOTES)), ("dashes", DASHES)):
        if differ(f"[{re.escape(signs)}]"):
            yield name
    if differ(_NO_BREAK):
        yield "non-breaking spaces"
    if differ(r"\s*\n\s*"):
        yield "line wraps"
    elif differ(r"\s\s+|\t|^\s|\s$"):
        yield "spacing"
    if differ(r"\w") and re.findall(r"\w", find.lower()) == re.findall(r"\w", actual.lower()):
        yield "letter case"
