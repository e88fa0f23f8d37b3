"""One pass over a reply that tells its JSON from its prose, fences and reasoning.

A JSON value is read whole before the scan goes on, so a tag or a fence in a string is never seen.
"""

import re
from dataclasses import dataclass, field

from barkup import limits
from barkup.document.issues import Refusal
from barkup.editing.reply.faults import ReplyError, cut_short, syntax_error
from barkup.editing.reply.literal import LooseJson

_REASONING = (
    r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratch_?pad"
    r"|(?:inner_|internal_)?monologue|chain[_-]of[_-]thought|thought_process)"
)
_ENDS_REASONING = (
    rf"[<\[◁]/(?P<ended>{_REASONING})\s?[>\]▷]|<\|end_(?:of_)?(?:thought|thinking)\|>"
    r"|<\|channel\|>(?:final|commentary)"
)
_PATCH_KEY = r"""\b(?:op|ops|operations?|action|patch)\\?["'”]?\s{0,9}:"""
_MARKS = {
    "quoted": r"""(?P<mark>["'`])(?:[\[\]{}]|</?\w{1,20}>)(?P=mark)""",
    "mentioned": r"(?<=\w )</?\w{1,20}> (?-i:tag|element|block|marker|section|node)s?\b",
    "reasoning": rf"<(?P<begun>{_REASONING})(?:\s[^<>]{{0,200}})?>|(?-i:\[THINK\])|◁think▷"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|>analysis",
    "answer": _ENDS_REASONING,
    "fence": r"(?P<rule>`{3,}+|~{3,}+)(?P<language>(?!NEED)[\w+-]*+)",
    "question": r"\bNEED[-_]INFO[*_]{0,2} ?:",
    "key": _PATCH_KEY,
    "string": r'"(?=(?:\s|\\[nrt]){0,99}+[\[{](?:[\s\[{]|\\[nrt]){0,99}+\\")',
    "opener": r"[\[{]",
    "closer": r"[\]}]",
}
_MARK = re.compile("|".join(f"(?P<{name}>{mark})" for name, mark in _MARKS.items()), re.IGNORECASE)
_LOOKS_LIKE_JSON = re.compile(
    r"""\[\s*+(?:[\[\]{"]|'[^'\n]*+'\s*+[,\]]|\Z)"""
    r"""|\{\s*+(?:["'“}]|\\"|op\b|\w++\s*+:|\w*+\s*+\Z)"""
    r"|[\[{](?:\s*+/(?:[/*](?!\])|\Z)|\s++#)"
)
_GOES_ON = re.compile(r"""\s*+(?:[\]}]|,\s*+["'][^"'\n]{0,99}["']\s*+:)|["']\s*+[\]}]""")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
_BLOCK_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z|```|~~~|</)")
_FENCE_BODY = re.compile(r"[ \t]*+(?:[\r\n\[{]|\Z)")
_LOOK_BACK = 200
_PIECES = 10 * limits.OPERATIONS
_UNMATCHED = "Check that the brackets and braces match, and escape quotes inside strings."


@dataclass(slots=True)
class JsonPiece:
    """JSON met in the text. With a `fault` it is broken, or a fragment of something broken."""

    start: int
    end: int
    value: object = None
    notes: tuple[str, ...] = ()
    fault: ReplyError | None = None
    broken: bool = False
    names_patch: bool = False
    fence: int | None = None


@dataclass(slots=True)
class Scanned:
    """What a reply holds outside its reasoning."""

    pieces: list[JsonPiece] = field(default_factory=list)
    question: int | None = None
    stray: ReplyError | None = None
    open_fence: int | None = None
    reasoning: list[range] = field(default_factory=list)
    """The stretches of the reply that are the model's reasoning."""


def scan(text: str) -> Scanned:
    return _Scanner(text).run()


def lead_in(text: str, offset: int) -> str:
    """Give the end of what stands before `offset` on its line."""
    before = text[max(offset - _LOOK_BACK, 0) : offset]
    return before[max(before.rfind("\n"), before.rfind("\r")) + 1 :].strip()


def starts_block(text: str, offset: int) -> bool:
    before = lead_in(text, offset)
    return not before or before.endswith(">") or "```" in before[-12:] or "~~~" in before[-12:]


def stands_alone(text: str, piece: JsonPiece) -> bool:
    return bool(_BLOCK_END.match(text, piece.end)) and starts_block(text, piece.start)


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.answer = Scanned()
        self.reasoning: re.Match[str] | None = None
        self.rule = ""
        self.depth = 0  # Brackets left open by prose or broken JSON.
        self.broken: JsonPiece | None = None  # Until `depth` is back at `floor`.
        self.floor = 0

    def run(self) -> Scanned:
        in_reasoning = {"answer": self._answer, "opener": self._draft}
        in_answer = {
            "reasoning": self._reasoning,
            "answer": self._answer,
            "fence": self._fence,
            "question": self._question,
            "key": self._key,
            "string": self._value,
            "opener": self._opener,
            "closer": self._closer,
        }
        while mark := _MARK.search(self.text, self.at):
            self.at = mark.end()
            if handle := (in_reasoning if self.reasoning else in_answer).get(str(mark.lastgroup)):
                handle(mark)
        if self.reasoning:
            raise cut_short("reasoning that opens", self.reasoning.start()).located(self.text)
        return self.answer

    def _reasoning(self, mark: re.Match[str]) -> None:
        if not self.broken:
            self.reasoning = mark

    def _draft(self, mark: re.Match[str]) -> None:
        """Step over JSON in the reasoning, since its strings may hold the closing tag."""
        if not _LOOKS_LIKE_JSON.match(self.text, mark.start()):
            return
        literal = LooseJson(self.text, mark.start())
        try:
            literal.read()
        except ReplyError as fault:
            # A draft abandoned in mid-string runs on through the closing tag.
            opened, closed = literal.last_string
            tags = re.compile(_ENDS_REASONING, re.IGNORECASE)
            if closed == fault.offset and (tag := tags.search(self.text, opened, closed)):
                literal.at = tag.start()
        self.at = literal.at

    def _answer(self, mark: re.Match[str]) -> None:
        if self.reasoning:
            name = self.reasoning["begun"]
            if not name or name.lower() == (mark["ended"] or "").lower():
                self.answer.reasoning.append(range(self.reasoning.start(), mark.end()))
                self.reasoning = None
        elif not self.broken or _LINE_END.match(self.text, mark.end()):
            # The opening tag was in the prompt, so everything up to here was reasoning.
            self.answer = Scanned(reasoning=[range(mark.end())])
            self.rule, self.depth, self.broken = "", 0, None

    def _fence(self, mark: re.Match[str]) -> None:
        before = lead_in(self.text, mark.start())
        after_json = before.endswith(("]", "}")) or self._follows_piece(mark.start())
        if before and not after_json and not _FENCE_BODY.match(self.text, mark.end()):
            return
        if not self.rule:
            # A lone rule after the patch closes a fence that the prompt had opened.
            after_bare = self._follows_piece(mark.start()) and self.answer.pieces[-1].fence is None
            if mark["language"] or not after_bare:
                self.rule, self.answer.open_fence = mark["rule"], mark.start()
        elif mark["rule"].startswith(self.rule) and (after_json or not mark["language"]):
            self.rule, self.answer.open_fence = "", None
        if not before:
            self.depth, self.broken = 0, None

    def _follows_piece(self, offset: int) -> bool:
        if not self.answer.pieces:
            return False
        end = self.answer.pieces[-1].end
        return offset - end < _LOOK_BACK and not self.text[end:offset].strip(", \t\r\n")

    def _question(self, mark: re.Match[str]) -> None:
        if self.answer.question is None and not self.broken:
            self.answer.question = mark.end()

    def _key(self, _: re.Match[str]) -> None:
        if self.broken:
            self.broken.names_patch = True

    def _opener(self, mark: re.Match[str]) -> None:
        start = mark.start()
        if _LOOKS_LIKE_JSON.match(self.text, start) or (
            mark[0] == "{" and self._follows_piece(start)
        ):
            self._value(mark)
        else:
            self.depth += 1

    def _closer(self, mark: re.Match[str]) -> None:
        if self.depth:
            self.depth -= 1
            if self.broken:
                self.broken.end = mark.end()
            if self.depth <= self.floor:
                self.broken = None
        elif not self.answer.stray and (
            self._previous(mark.start()) in ('"', "'", "]", "}")
            or self.text.startswith("}]", mark.start())
        ):
            self.answer.stray = syntax_error(
                f'Nothing is open for "{mark[0]}" to close', mark.start(), _UNMATCHED
            )

    def _previous(self, offset: int) -> str:
        return self.text[max(offset - _LOOK_BACK, 0) : offset].rstrip()[-1:]

    def _value(self, mark: re.Match[str]) -> None:
        if len(self.answer.pieces) == _PIECES:
            raise Refusal("reply-too-large", f"The reply holds over {_PIECES:,} JSON values.")
        piece = JsonPiece(mark.start(), mark.start(), fence=self.answer.open_fence)
        literal = LooseJson(self.text, piece.start)
        try:
            piece.value = literal.read()
        except ReplyError as fault:
            piece.fault, piece.broken = fault.with_traceback(None), True
        self.at = piece.end = literal.at
        if piece.broken:
            self._enter_broken(piece, len(literal.open))
        else:
            piece.notes, piece.fault = tuple(literal.notes), self._surrounding_fault(piece)
        self.answer.pieces.append(piece)

    def _enter_broken(self, piece: JsonPiece, still_open: int) -> None:
        piece.names_patch = bool(re.compile(_PATCH_KEY).search(self.text, piece.start, piece.end))
        if self.broken:
            self.broken.names_patch |= piece.names_patch
        elif still_open:
            self.broken, self.floor = piece, self.depth
        self.depth += still_open

    def _surrounding_fault(self, piece: JsonPiece) -> ReplyError | None:
        """Give the fault of a value that is whole in itself, but is part of broken JSON."""
        if self.broken:
            return self.broken.fault
        if rest := _GOES_ON.match(self.text, piece.end):
            return syntax_error("The JSON goes on after its end", rest.end() - 1, _UNMATCHED)
        in_list = self._previous(piece.start) == "," or self.text.startswith(",", piece.end)
        if self.depth and in_list:
            return syntax_error("The list around this value is not JSON", piece.start, _UNMATCHED)
        return None
