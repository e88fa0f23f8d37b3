"""Where the words of a text operation are, or why that cannot be told."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, groupby, islice
from typing import NamedTuple

from barkup.model.issues import Refusal
from barkup.patch.draft import Draft
from barkup.patch.inline.exact import LOOKALIKES, no_match, several_matches
from barkup.text.wording import plural, quote
from barkup.text.words import is_between_letters, letters

_FOLDED = {each: group[0] for groups in LOOKALIKES.values() for group in groups for each in group}


class Match(NamedTuple):
    source: int
    """Which of the texts it is in."""
    start: int
    end: int
    places: dict[int, int] | None = None
    """If the text reads otherwise than `find`: for each place in that, the place in the text."""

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
    preferred: Callable[[Match], bool] = lambda match: True,
    is_accident: Callable[[Match], bool] = lambda match: False,
    hint: str | None = None,
) -> list[Match]:
    """The one match, or those asked for. If any is `preferred`, the others do not count.

    One that `is_accident` is taken only as a last resort, and never by `every` or `occurrence`.
    """
    if not find:
        raise Refusal("empty-find", '"find" cannot be empty.', node_id=node_id)
    overlapping = not every and occurrence is None
    found = [n for at, text in enumerate(texts) for n in _exact(at, text, find, overlapping)]
    # A name that is renamed everywhere may be wrapped over two lines in some places.
    if draft.forgiving and (not found or (every and len(find.split()) > 1)):
        fold = _without_wraps if found else _plainly
        loose = [n for at, text in enumerate(texts) for n in _loose(at, text, find, fold)]
        if len(loose) > len(found) and (len(loose) == 1 or not overlapping):
            draft.note(f"Found {quote(find)} with other quotes, dashes, accents or white space.")
        found = max(found, loose, key=len)
    found = list(filterfalse(is_accident, found)) or (found if overlapping else [])
    found = list(filter(preferred, found)) or found
    if not found:
        raise no_match("\n".join(texts), find, node_id)
    if occurrence is not None and occurrence > len(found):
        count = plural(len(found), "match", "matches")
        message = f"{quote(find)} has only {count} in the text of {quote(node_id)}."
        raise Refusal("no-match", message, node_id=node_id, hint='Count "occurrence" from 1.')
    if overlapping and len(found) > 1:
        raise several_matches(len(found), find, node_id, hint)
    return found if occurrence is None else [found[occurrence - 1]]


def _starts(text: str, find: str, step: int, is_edge: Callable[[int], bool]) -> Iterator[int]:
    start = text.find(find)
    while start >= 0:
        whole = is_edge(start) and is_edge(start + len(find))
        if whole:
            yield start
        start = text.find(find, start + (step if whole else 1))


def _exact(source: int, text: str, find: str, overlapping: bool) -> Iterator[Match]:
    def starts(step: int) -> Iterator[int]:
        return _starts(text, find, step, lambda place: is_between_letters(text, place))

    found = list(starts(len(find)))
    if overlapping and len(found) == 1:
        # "aa" is in "aaa" twice, and either could be meant.
        found = list(islice(starts(1), 2))
    return (Match(source, start, start + len(find)) for start in found)


def _loose(source: int, text: str, find: str, fold: Callable[[str], str]) -> Iterator[Match]:
    wanted, in_find = _folded(find, fold)
    folded, in_text = _folded(text, fold)
    for start in _starts(folded, wanted, len(wanted), in_text.__contains__):
        if all(start + at in in_text for at in in_find):
            places = {place: in_text[start + at] for at, place in in_find.items()}
            yield Match(source, places[0], places[len(find)], places)


def _folded(text: str, fold: Callable[[str], str]) -> tuple[str, dict[int, int]]:
    """The text to compare, and for each place between its letters, the place in the original."""
    parts, places, length, place = [], {0: 0}, 0, 0
    for is_space, group in groupby(letters(text), str.isspace):
        for letter in ["".join(group)] if is_space else group:
            parts.append(fold(letter))
            length, place = length + len(parts[-1]), place + len(letter)
            places[length] = place
    return "".join(parts), places


def _without_wraps(letter: str) -> str:
    return " " if letter.isspace() else letter


def _plainly(letter: str) -> str:
    return _FOLDED.get(letter) or unicodedata.normalize("NFC", _without_wraps(letter))
