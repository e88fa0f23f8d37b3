"""An agent's search of files: for text as grep finds it, or else for passages with its words."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import regex

from barkup.document.syntax import Span
from barkup.editing.search import Hit, Ranking, words_of
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.patch.operations.targets import INSIDE, SECTION
from barkup.serving.open_file import OpenFile
from barkup.serving.pages import PAGE_BYTES, Lines, size
from barkup.text.wording import listing, plural, quote

ROWS, MOST_CONTEXT = 50, 20
"""How many matches one answer shows, and how many lines it may show on each side of one."""
_AROUND = 250
"""How many characters of a long line are shown on each side of a match."""
_BEST = 10
"""How many passages are shown when no line has the text itself."""
_FOR_NOTES = 1000
"""The bytes of an answer that are kept for its first line and its notes."""
_SECONDS, _MOST_COUNTED = 5, 100_000
"""The limits on the search of one file: its time, and the matches that are counted."""
_SHOWN_OTHERWISE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*+[\[{]|\0")
"""JSON, UTF-16 and archives, whose text as it is shown cannot be told from their bytes."""


class Query(NamedTuple):
    """The arguments of one call of `find`."""

    text: str
    is_regex: bool = False
    context: int = 0
    skip: int = 0
    """How many rows earlier answers have shown."""


class _Match(NamedTuple):
    file: OpenFile
    span: Span


class Search:
    """One call of `find`. Files are opened one at a time, so that few are in memory at once."""

    def __init__(self, query: Query, paths: Sequence[Path], open: Callable[[Path], OpenFile]):
        if not query.text.strip():
            raise BarkupError("The query is empty.")
        if not 0 <= query.context <= MOST_CONTEXT or query.skip < 0:
            raise BarkupError(f"context is from 0 to {MOST_CONTEXT}, and skip is 0 or more.")
        self._query, self._paths, self._open = query, paths, open
        self._unread: dict[Path, None] = {}
        self.shown: dict[OpenFile, list[Span]] = {}
        """The stretches that the answer shows of each file."""

    def answer(self, *, with_names: bool) -> str:
        """Search, and write the answer. `with_names` says which file each match is in."""
        query, pattern = self._query, self._pattern()
        matches: list[_Match] = []
        total = as_typed = rows = files = 0
        for file in self._files(filter(self._may_match, self._paths)):
            spans = _found(pattern, file.lines.text)
            total, files = total + len(spans), files + bool(spans)
            as_typed += sum(file.lines.text[start:end] == query.text for start, end in spans)
            for span in _one_to_a_row(file, spans):
                if query.skip <= rows < query.skip + ROWS:
                    matches.append(_Match(file, span))
                rows += 1
        lead = plural(total, "match", "matches") + (" or more" if total >= _MOST_COUNTED else "")
        lead += f" in {plural(files, 'file')}" if with_names else ""
        if as_typed < total and not query.is_regex:
            lead += f", {as_typed:,} of them just as typed"
        if not total:
            matches = [] if query.is_regex else self._by_words()
            lead = "No line has that text" + (". These have its words" if matches else "")
        blocks = list(self._blocks(matches, with_names))
        notes = []
        if (done := query.skip + len(blocks)) < rows:
            notes.append(f"[… {rows - done:,} more lines match. Go on with skip={done}.]")
        if self._unread:
            names = listing((each.name for each in self._unread), "and", 5)
            notes.append(f"[Not searched, being binary or unreadable: {names}.]")
        return "\n".join([f"{lead}.", *filter(None, blocks), *notes])

    def _pattern(self) -> "regex.Pattern[str]":
        text = self._query.text
        if not self._query.is_regex:
            return regex.compile(r"\s++".join(map(regex.escape, text.split())), regex.IGNORECASE)
        try:
            # Lines are shown without their carriage returns, so `$` must match before one.
            pattern = re.sub(r"(?<!\\)\$$", r"(?=\\r?$)", text)
            return regex.compile(pattern, regex.MULTILINE | regex.IGNORECASE)
        except (regex.error, RecursionError, OverflowError) as error:
            raise BarkupError(f"{quote(text)} is no regular expression: {error}.") from None

    def _may_match(self, path: Path) -> bool:
        """Tell whether a file is worth parsing, from its bytes and the query's longest word."""
        words = re.findall("[a-z0-9]+", self._query.text.lower())
        if self._query.is_regex or not words or len(self._paths) == 1:
            return True
        try:
            data = read_bytes(path)
        except BarkupError:
            return True
        return max(words, key=len).encode() in data.lower() or bool(_SHOWN_OTHERWISE.search(data))

    def _files(self, paths: Iterable[Path]) -> Iterator[OpenFile]:
        for path in paths:
            try:
                yield self._open(path)
            except BarkupError:
                if len(self._paths) == 1:
                    raise
                self._unread[path] = None

    def _by_words(self) -> list[_Match]:
        """Find the passages that best match the query's words, each by its likeliest line."""
        text = self._query.text
        stems = [re.escape(word[:4]) for word in words_of(text, in_query=True)]
        stem = re.compile("|".join(stems), re.IGNORECASE)
        best: list[tuple[Hit, _Match]] = []
        for file in self._files(filter(self._may_match, self._paths)):
            lines = file.lines
            for hit in Ranking(file.document).found(text, _BEST):
                span = file.quotable.spans.get(hit.node.id, Span(0, 0))
                found = [
                    Span(*each.span()) for each in islice(stem.finditer(lines.text, *span), 99)
                ]
                numbers = [lines.number_at(each.start) for each in found]
                if found:
                    span = found[numbers.index(max(numbers, key=numbers.count))]
                best.append((hit, _Match(file, Span(span.start, span.start))))
            best = sorted(best, key=_rank, reverse=True)[:_BEST]
        return list(dict.fromkeys(match for _, match in best))

    def _blocks(self, matches: Sequence[_Match], with_names: bool) -> Iterator[str]:
        """Write each match's lines, under its file and its section or path where those change."""
        label, room = "", PAGE_BYTES - _FOR_NOTES
        for file, span in matches:
            shown = self.shown.get(file, [])
            around = _stretches(file.lines, span, self._query.context)
            stretches = [each for each in around if each not in shown]
            rows = list(map(file.lines.row, stretches))
            target = file.where(span.start)
            where = f"{file.name} {target}".strip() if with_names else target
            if rows and where != label:
                # A heading needs no label to say that it starts its section.
                title = target.removeprefix(SECTION).rpartition(INSIDE)[2]
                is_own_label = target.startswith(SECTION) and rows[0].endswith(f"# {title}")
                if not is_own_label or (with_names and not shown):
                    # The lines before a match may belong to another section or path.
                    note = f" (line {file.lines.number_at(span.start)})" if len(rows) > 1 else ""
                    rows.insert(0, f"{where or 'At the top level'}{note}:")
                label = where
            block = "\n".join(rows)
            room -= size(block) + 1
            if room < 0 and self.shown:
                return
            self.shown[file] = [*shown, *stretches]
            yield block


def _rank(candidate: tuple[Hit, _Match]) -> tuple[int, float]:
    hit, _ = candidate
    return hit.words, hit.score


def _stretches(lines: Lines, match: Span, context: int) -> Iterator[Span]:
    """Yield the lines of a match, with some on each side. Long ones are cut."""
    own = lines.numbers(match)[:MOST_CONTEXT]
    for number in range(max(1, own[0] - context), min(len(lines), own[-1] + context) + 1):
        start = match.start if number == own[0] else lines.span(number).start
        yield lines.around(Span(start, start), _AROUND)


def _found(pattern: "regex.Pattern[str]", text: str) -> list[Span]:
    try:
        found = islice(pattern.finditer(text, timeout=_SECONDS), _MOST_COUNTED)
        return [Span(*each.span()) for each in found]
    except TimeoutError:
        raise BarkupError(f"The search took more than {_SECONDS} seconds in one file.") from None


def _one_to_a_row(file: OpenFile, spans: Sequence[Span]) -> Iterator[Span]:
    """Leave out each match that the row of an earlier one shows, being near it on its line."""
    end = -1
    for span in spans:
        if span.start >= end:
            end = file.lines.around(Span(span.start, span.start), _AROUND // 2).end
            yield span
