"""Finds the place that a quote means in a text, or says why there is not exactly one.

A match is exact. Failing that, a model's quote may differ from the text in white space,
indentation, quotation marks, dashes or Unicode form. What it leaves unchanged then keeps the text's
own spelling.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.document.syntax import Span
from barkup.patch.quoting.indentation import indented
from barkup.text.lookalikes import lookalikes_of
from barkup.text.sequences import matching
from barkup.text.wording import clip, listing, plural, quote
from barkup.text.words import is_between_letters, tokens

_LINE_END = r"(?:\r\n|(?<!\r)\n)"
_WORD = re.compile(r"\w+")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r?\n|\Z)")
_MOST_LISTED, _MOST_SHOWN, _MOST_CANDIDATES = 10, 600, 12
_LEAST_LIKENESS = 0.5

LineOf = Callable[[int], int]
"""A function from a place in a text to the number of its line."""


class Quote(NamedTuple):
    """What a `replace` looks for, and what it puts there."""

    old: str
    new: str
    every: bool = False
    occurrence: int | None = None
    lines: bool = False
    """Whether `old` and `new` are whole lines where the text has such lines, as in a block."""


class Replacement(NamedTuple):
    """New text for the stretch from `start` to `end`."""

    start: int
    end: int
    text: str


def replacements(
    text: str, wanted: Quote, within: Span, line_of: LineOf, *, loosely: bool
) -> list[Replacement]:
    """List, in order, what a quote replaces in part of a text.

    The list is empty if the quote is not there.
    """
    old, new = (each.replace("\r\n", "\n") for each in (wanted.old, wanted.new))
    wanted = wanted._replace(old=old, new=new)
    if not old:
        if text[within.start : within.end].strip():
            hint = "To insert, quote the text beside the place, and repeat it in the new text."
            raise Refusal("empty-find", "The text to search for is empty.", hint=hint)
        return [Replacement(within.start, within.end, new)]
    if found := _exact_matches(text, wanted, within):
        edits = [_as_written(text, span, wanted) for span in _chosen(found, wanted, line_of)]
    elif loosely and old.strip() and (found := _loose_matches(text, old, within)):
        edits = [_refitted(text, span, wanted) for span in _chosen(found, wanted, line_of)]
    else:
        return []
    return list(_finished(text, edits, wanted))


def not_found(text: str, old: str, within: Span, line_of: LineOf) -> Refusal:
    """Make the refusal for a quote that is absent, with the passage that is most like it."""
    message = f"The text {quote(old.strip() or old)} is not in the document."
    if (nearest := _nearest(text, old, within)) is None:
        return Refusal("no-match", message, hint="Copy the text exactly from the document.")
    passage = clip(text[nearest.start : nearest.end].replace("\r\n", "\n"), _MOST_SHOWN)
    line = line_of(nearest.start)
    hint = f"Copy the text exactly. The nearest passage, on line {line}, is:\n{passage}"
    return Refusal("no-match", message, hint=hint, line=line)


def _exact_matches(text: str, wanted: Quote, within: Span) -> list[Span]:
    old = wanted.old
    is_single = not wanted.every and wanted.occurrence is None
    pattern = None
    if "\n" in old and "\r" in text:
        pattern = re.compile(_LINE_END.join(map(re.escape, old.split("\n"))))
    found, place = [], within.start
    while True:
        if pattern:
            match = pattern.search(text, place, within.end)
            start, end = match.span() if match else (-1, -1)
        else:
            start = text.find(old, place, within.end)
            end = start + len(old)
        if start < 0:
            break
        is_whole = is_between_letters(text, start) and is_between_letters(text, end)
        if is_whole:
            found.append(Span(start, end))
        # "aa" is in "aaa" twice, and a quote that must be unique could mean either.
        place = end if is_whole and not (is_single and len(found) == 1) else start + 1
    if wanted.lines and is_single and len(found) > 1:
        return [span for span in found if _is_whole_lines(text, span)] or found
    return found


def _is_whole_lines(text: str, span: Span) -> bool:
    before = text[span.start - 1 : span.start] if span.start else ""
    return before in ("", "\n", "\ufeff") and text[span.end : span.end + 1] in ("", "\r", "\n")


def _loose_matches(text: str, old: str, within: Span) -> list[Span]:
    parts, previous = [], ""
    for word in _words(old.strip()):
        if previous:
            # Without a space, two words would be one. Beside a sign, a space may come or go.
            parts.append(
                r"\s++" if word.space and (previous[-1] + word.text[0]).isalnum() else r"\s*+"
            )
        spellings = {
            word.text,
            *(unicodedata.normalize(form, word.text) for form in ("NFC", "NFD")),
        }
        either = "|".join("".join(map(_or_lookalike, each)) for each in sorted(spellings))
        parts.append(f"(?:{either})")
        previous = word.text
    found = re.compile("".join(parts)).finditer(text, within.start, within.end)
    spans = (Span(*match.span()) for match in found)
    return [span for span in spans if all(is_between_letters(text, edge) for edge in span)]


def _or_lookalike(character: str) -> str:
    signs = lookalikes_of(character)
    return f"[{re.escape(signs)}]" if len(signs) > 1 else re.escape(character)


def _chosen(found: list[Span], wanted: Quote, line_of: LineOf) -> list[Span]:
    if wanted.every:
        return found
    number = wanted.occurrence
    if number is not None and number <= len(found):
        return [found[number - 1]]
    if number is None and len(found) == 1:
        return found
    lines = list(dict.fromkeys(line_of(span.start) for span in found[:_MOST_LISTED]))
    where = f"{'lines' if len(lines) > 1 else 'line'} {listing(map(str, lines), 'and')}"
    if len(found) > _MOST_LISTED:
        where += " and later"
    message = (
        f"The text {quote(wanted.old)} has {plural(len(found), 'match', 'matches')}, on {where}."
    )
    if number is not None:
        raise Refusal("no-match", message, hint='Count "occurrence" from 1.', line=lines[0])
    every = "end the block with >>>>>>> REPLACE all" if wanted.lines else 'add "all": true'
    hint = f"Quote more of the text around the one you mean. To change every one, {every}."
    raise Refusal("several-matches", message, hint=hint, line=lines[0])


def _with_indentation(text: str, span: Span, wanted: Quote) -> Quote | None:
    """Give a quote of one line the indentation that it left out, if it adds lines after it."""
    indent, old = _indent_before(text, span.start), wanted.old
    if not indent or "\n" in old or old[0] in " \t" or "\n" not in wanted.new:
        return None
    new = indented(wanted.new, old, indent, text, span.end)
    return wanted._replace(old=indent + old, new=indent + new)


def _as_written(text: str, span: Span, wanted: Quote) -> Replacement:
    """Replace an exact match. A block that leaves out its lines' indentation gets it back."""
    whole = _with_indentation(text, span, wanted) if wanted.lines else None
    added = len(whole.old) - len(wanted.old) if whole else 0
    return Replacement(*span, (whole or wanted).new[added:])


def _finished(text: str, edits: Sequence[Replacement], wanted: Quote) -> Iterator[Replacement]:
    """Finish replacements: give them the text's line ends, and let a deleted line go whole."""
    done = 0
    for start, end, new in edits:
        indent, line_end = _indent_before(text, start), _REST_OF_LINE.match(text, end)
        if wanted.lines and not wanted.new and indent is not None and line_end:
            start, end = start - len(indent), line_end.end()
        start = max(start, done)
        if wanted.old == wanted.new:
            new = text[start:end]
        elif "\n" in new and _has_crlf(text, start):
            new = re.sub(r"\r?\n", "\r\n", new)
        yield Replacement(start, end, new)
        done = end


def _has_crlf(text: str, place: int) -> bool:
    """Tell whether the line at a place ends in CRLF. The last line goes by the one before it."""
    end = text.find("\n", place)
    end = text.rfind("\n") if end < 0 else end
    return end > 0 and text[end - 1] == "\r"


def _indent_before(text: str, place: int) -> str | None:
    """Give the indentation before a place, or None if something else stands on its line there."""
    start = place
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:place] if start == 0 or text[start - 1] in "\n\ufeff" else None


class _Word(NamedTuple):
    """A word or a sign, with the white space before it."""

    space: str
    text: str


def _words(text: str) -> list[_Word]:
    words, space = [], ""
    for token in tokens(text):
        if not token.isspace():
            words.append(_Word(space, token))
        space = token if token.isspace() else ""
    return words


def _refitted(text: str, span: Span, wanted: Quote) -> Replacement:
    """Replace a loose match.

    The words that stay keep the text's own spelling, and new lines get the text's indentation.
    """
    wanted = _with_indentation(text, span, wanted) or wanted
    olds, news = _words(wanted.old.strip()), _words(wanted.new.strip())
    actual = _words(text[span.start : span.end])
    old_lead, _, old_trail = wanted.old.partition(wanted.old.strip())
    lead, _, trail = wanted.new.partition(wanted.new.strip()) if news else (wanted.new, "", "")
    indents = _Indents()
    if (indent := _indent_before(text, span.start)) is not None:
        indents.learn(f"\n{old_lead}", f"\n{indent}")
    kept: dict[int, int] = {}
    if len(olds) == len(actual):
        for quoted, real in zip(olds, actual, strict=True):
            indents.learn(quoted.space, real.space)
        pairs = matching([word.text for word in olds], [word.text for word in news])
        kept = {new_place: old_place for old_place, new_place in pairs}
    parts = []
    for place, word in enumerate(news):
        old_place = kept.get(place)
        follows = old_place is not None and kept.get(place - 1) == old_place - 1
        same_space = old_place is not None and follows and word.space == olds[old_place].space
        real = word if old_place is None else actual[old_place]
        parts += [real.space if same_space else indents.fitted(word.space), real.text]
    start, end = span
    if lead != old_lead:
        before = text[max(0, start - _MOST_SHOWN) : start]
        start -= _space_like(old_lead, before[::-1], r"\n\r?")
        at_line_start = indent is not None and bool(news)
        parts.insert(0, indents.fitted(f"\n{lead}")[1:] if at_line_start else lead)
    if trail != old_trail:
        end += _space_like(old_trail, text[end : end + _MOST_SHOWN], r"\r?\n") if old_trail else 0
        parts.append(trail)
    return Replacement(start, end, "".join(parts))


def _space_like(space: str, text: str, line_end: str) -> int:
    """Measure the white space at the start of a text that has no more line ends than `space`."""
    lines = space.count("\n")
    rest = "" if space.endswith("\n") and space.startswith("\n") else r"[ \t]*"
    found = re.match(rf"(?:[ \t]*{line_end}){{0,{lines}}}{rest}", text)
    return found.end() if found else 0


class _Indents:
    """Maps the indentation in a quote to the indentation that the text really has."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def learn(self, quoted: str, actual: str) -> None:
        if "\n" in quoted and "\n" in actual:
            self._known[quoted.rpartition("\n")[2]] = actual.rpartition("\n")[2]

    def fitted(self, space: str) -> str:
        """Give white space whose last line is indented as the text would have it."""
        lines, line_end, indent = space.rpartition("\n")
        if not (line_end and self._known):
            return space
        if outer := [each for each in self._known if indent.startswith(each)]:
            nearest = max(outer, key=len)
            return f"{lines}\n{self._known[nearest]}{indent[len(nearest) :]}"
        least = min(self._known, key=len)
        width = len(self._known[least]) - (len(least) - len(indent))
        return f"{lines}\n{self._known[least][: max(0, width)]}"


def _nearest(text: str, old: str, within: Span) -> Span | None:
    """Find the lines that are most like a quote, among those that share a long word with it."""
    old = old.strip("\n")[:_MOST_SHOWN]
    lines = old.split("\n")
    numbers = {word: number for number, line in enumerate(lines) for word in _WORD.findall(line)}
    candidates: set[Span] = set()
    for word in sorted(numbers, key=len, reverse=True)[:_MOST_CANDIDATES]:
        above, found = numbers[word], re.compile(word).finditer(text, within.start, within.end)
        for match in islice(found, _MOST_CANDIDATES):
            candidates.add(_lines_around(text, match.start(), above, len(lines) - above, len(old)))
    words = _WORD.findall(old)

    def shared_words(span: Span) -> int:
        return sum((Counter(words) & Counter(_WORD.findall(text, *span))).values())

    best = max(sorted(candidates), key=shared_words, default=None)
    return best if best and shared_words(best) >= _LEAST_LIKENESS * len(words) else None


def _lines_around(text: str, place: int, above: int, count: int, length: int) -> Span:
    """Give the line at a place, with some above and below. Very long lines are cut."""
    reach = min(length + 80, _MOST_SHOWN)
    before = text[max(0, place - reach) : place].split("\n")[-1 - above :]
    after = text[place : place + reach].split("\n")[:count]
    return Span(place - len("\n".join(before)), place + len("\n".join(after).rstrip()))
