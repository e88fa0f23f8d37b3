"""Collects everything in a reply that could be its patch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from barkup.editing.reply.faults import ReplyError, check_escapes, cut_short, elided
from barkup.editing.reply.literal import admits_omission
from barkup.editing.reply.scan import JsonPiece, lead_in, scan, stands_alone, starts_block
from barkup.editing.reply.shapes import (
    holds_envelopes,
    is_encoded_operation,
    is_operation,
    is_patch,
    is_wrapper_key,
    names_patch,
)
from barkup.text.wording import quote

_WRAPPERS = 12
_NEARBY = 200
_SURE_KEYS = ("operations", "ops", "patch")
_Notes = tuple[str, ...]
_LINE = re.compile(r"[^\r\n]*")
_BETWEEN_LINES = re.compile(r"(?:[\s,]++|(?://|#)[^\r\n]*+[\r\n])*+")
_BETWEEN_ARRAYS = re.compile(r"(?:[\s,]++|(?:`{3,}+|~{3,}+)(?i:json[c5]?)?)*+")
_COMMENT_AFTER = re.compile(r"[\s,]*+((?://|/\*|#(?=[^\r\n]*+\s*+(?:[{`~]|\Z)))[^\r\n]*+)")
_INTRODUCTION = re.compile(
    r"\b(?:patch|operation|change|edit|nothing)[^:]*(?::|\bis)[\s*`]*$", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[`*. \t]*+(?:[\r\n]|\Z)")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible patch. One that is not `sure` counts only if the reply has nothing better."""

    operations: list[object]
    notes: _Notes
    sure: bool = True
    start: int = 0
    """Where it stands in the reply."""
    follows: bool = False
    """Whether it is an array that comes straight after another, with no words between."""


@dataclass(slots=True)
class ReplyFindings:
    """All that the search of a reply found."""

    candidates: list[Candidate] = field(default_factory=list)
    question: str | None = None
    show: str | None = None
    stretches: list[range] = field(default_factory=list)
    """Where the reply has its reasoning, and JSON that may be its patch."""
    had_reasoning: bool = False


def search(text: str) -> ReplyFindings:
    """Search a reply, and raise a `Refusal` if a patch in it is broken or unfinished."""
    findings = ReplyFindings()
    findings.candidates = _Search(text, findings, 0).candidates(())
    return findings


class _Search:
    """The search of one text: the reply, or a string inside one of its wrappers."""

    def __init__(self, text: str, findings: ReplyFindings, depth: int) -> None:
        self.text, self.findings, self.depth = text, findings, depth
        self.answer = scan(text)
        self.margins = len(text) - len(text.lstrip()), len(text.rstrip())
        findings.had_reasoning |= bool(self.answer.reasoning)

    def candidates(self, notes: _Notes) -> list[Candidate]:
        try:
            pieces = self._outside_question()
            found = [(run, one) for run in self._runs(pieces) for one in self._in_run(run, notes)]
            sure = [run for run, candidate in found if candidate.sure]
            if not self.depth:
                patches = [range(run[0].start, run[-1].end) for run, _ in found]
                self.findings.stretches = [*self.answer.reasoning, *patches]
            if sure:
                self._check_ending(sure[-1])
            elif not self.findings.question:
                self._check_near_misses(pieces)
        except ReplyError as fault:
            raise fault.located(self.text) from None
        return [
            replace(one, follows=True) if at and self._follows(found[at - 1][0], run) else one
            for at, (run, one) in enumerate(found)
        ]

    def _follows(self, earlier: list[JsonPiece], run: list[JsonPiece]) -> bool:
        last, first = earlier[-1], run[0]
        both_arrays = is_patch(last.value) and is_patch(first.value)
        return both_arrays and bool(_BETWEEN_ARRAYS.fullmatch(self.text, last.end, first.start))

    def _outside_question(self) -> list[JsonPiece]:
        """Note the question, if any. JSON on its line is being asked about, not sent."""
        start = self.answer.question
        if start is None:
            return self.answer.pieces
        question = self.text[start:].lstrip("*_").strip()
        if self.answer.open_fence is None and re.search("```|~~~", self.text[:start]):
            question = question.rstrip("`~").rstrip()
        self.findings.question = self.findings.question or question or None
        line = _LINE.match(self.text, start)
        asked = range(start, line.end() if line else start)
        return [piece for piece in self.answer.pieces if piece.start not in asked]

    def _runs(self, pieces: list[JsonPiece]) -> Iterator[list[JsonPiece]]:
        """Group the pieces: JSON Lines stay together, and any other piece stands alone."""
        run: list[JsonPiece] = []
        for piece in pieces:
            if run and not self._continues(run, piece):
                yield from _split_unless_operations(run)
                run = []
            run.append(piece)
        yield from _split_unless_operations(run)

    def _continues(self, run: list[JsonPiece], piece: JsonPiece) -> bool:
        first, last = run[0], run[-1]
        return (
            self.text[last.start] == self.text[piece.start] == "{"
            and bool(_BETWEEN_LINES.fullmatch(self.text, last.end, piece.start))
            and (
                starts_block(self.text, first.start)
                or lead_in(self.text, first.start).endswith(":")
            )
        )

    def _is_introduced(self, piece: JsonPiece) -> bool:
        return bool(
            _SENTENCE_END.match(self.text, piece.end)
            and _INTRODUCTION.search(lead_in(self.text, piece.start))
        )

    def _in_run(self, run: list[JsonPiece], outer: _Notes) -> list[Candidate]:
        first = run[0]
        if len(run) > 1:
            found = [Candidate([piece.value for piece in run], ("Joined JSON Lines.",))]
        elif first.fault and (first.names_patch or first.fault.reason == "cut-off"):
            raise first.fault
        else:
            found = [] if first.broken else self._in_piece(first)
        if not found:
            return []
        if fault := next((piece.fault for piece in run if piece.fault), None):
            if any(candidate.sure for candidate in found):
                raise fault
            return []
        for piece in run:
            check_escapes(self.text, piece.start, piece.end)
        if any(is_operation(piece.value) for piece in run):
            self._check_lines(run)
        notes = (*outer, *self._setting(run), *(note for piece in run for note in piece.notes))
        return [replace(one, notes=notes + one.notes, start=first.start) for one in found]

    def _in_piece(self, piece: JsonPiece) -> list[Candidate]:
        value = piece.value
        if found := list(self._unwrap(value, (), self.depth)):
            return found
        # Prose has brackets too: "[1]", "- [ ]". These are a patch only where one would stand.
        alone = stands_alone(self.text, piece)
        if isinstance(value, list) and (alone or self._is_introduced(piece)):
            return [Candidate(value, (), sure=alone and not value)]
        if alone and isinstance(value, dict) and "id" in value:
            return [Candidate([value], (), sure=False)]
        return []

    def _unwrap(self, value: Any, notes: _Notes, depth: int) -> Iterator[Candidate]:
        encoded = isinstance(value, list) and any(map(is_encoded_operation, value))
        if is_patch(value) or encoded:
            yield Candidate(value, notes)
        elif is_operation(value):
            yield Candidate([value], (*notes, "Read a lone operation as a patch."))
        elif depth > _WRAPPERS:
            return
        elif isinstance(value, str):
            inner = _Search(value, self.findings, depth + 1)
            yield from inner.candidates((*notes, "Decoded the patch from a string."))
        elif isinstance(value, dict):
            self._note_requests(value)
            for key, item in value.items():
                yield from self._under_key(key, item, notes, depth + 1)
        elif isinstance(value, list) and holds_envelopes(value):
            for item in value:
                yield from self._unwrap(item, (*notes, "Unwrapped an outer list."), depth + 1)

    def _note_requests(self, value: dict[str, object]) -> None:
        """Note a question or a wish to see more, which a schema puts beside the operations."""
        for key in ("question", "show"):
            if not value.get("operations") and isinstance(words := value.get(key), str):
                setattr(self.findings, key, words.strip() or getattr(self.findings, key))

    def _under_key(self, key: str, item: object, notes: _Notes, depth: int) -> Iterator[Candidate]:
        if not (is_wrapper_key(key) or is_patch(item)):
            return
        notes = (*notes, f"Unwrapped {quote(key)}.")
        found = list(self._unwrap(item, notes, depth))
        if not found and isinstance(item, list) and names_patch(key):
            found = [Candidate(item, notes, sure=key.lower() in _SURE_KEYS)]
        yield from found

    def _setting(self, run: list[JsonPiece]) -> Iterator[str]:
        if self.answer.reasoning:
            yield "Skipped the reasoning."
        if run[0].fence is not None:
            yield "Took the patch from a code fence."
        elif run[0].start > self.margins[0] or run[-1].end < self.margins[1]:
            yield "Ignored the text around the patch."

    def _check_lines(self, run: list[JsonPiece]) -> None:
        """Refuse JSON Lines that look unfinished.

        They have no closing bracket to show their end.
        """
        for piece in run:
            after = self.text[piece.end : piece.end + _NEARBY]
            comment = _COMMENT_AFTER.match(after)
            dots = after.lstrip(", \t\r\n").startswith(("...", "…"))
            if dots or (comment and admits_omission(comment[1])):
                raise elided(piece.end)
        last = run[-1]
        in_open_fence = last.fence is not None and last.fence == self.answer.open_fence
        if in_open_fence or self.text[last.end : last.end + _NEARBY].strip() == ",":
            raise cut_short("a list of operations", last.end)

    def _check_ending(self, last: list[JsonPiece]) -> None:
        if self.answer.stray:
            raise self.answer.stray
        fence = self.answer.open_fence
        if fence is not None and fence >= last[-1].end:
            raise cut_short("a code fence that opens", fence)

    def _check_near_misses(self, pieces: list[JsonPiece]) -> None:
        """Explain broken JSON that stands where a patch would, when the reply has no patch."""
        for piece in pieces:
            if piece.fault and not self.depth and starts_block(self.text, piece.start):
                raise piece.fault


def _split_unless_operations(run: list[JsonPiece]) -> Iterator[list[JsonPiece]]:
    if any(is_operation(piece.value) for piece in run):
        yield run
    else:
        yield from ([piece] for piece in run)
