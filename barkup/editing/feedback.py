"""What a model is told about its rejected patch.

Every style has the same opening and closing sentences, and differs only in what comes between.
"""

import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from barkup.document.issues import Issue
from barkup.errors import BarkupError
from barkup.text.wording import quote, suggest

Feedback = Callable[[Sequence[Issue]], str]

OPENING = "The anchored patch was invalid."
CLOSING = (
    "Nothing was applied. Send the complete patch again, corrected, against the original tree."
)
_QUOTES_OPENING = "The edit was invalid."
_QUOTES_CLOSING = (
    "Nothing was applied. Send all the blocks again, corrected, for the file as shown."
)
_SEND_BLOCKS = "Send each change as a block that begins with <<<<<<< SEARCH."


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _described(issue: Issue) -> str:
    return f"{issue.code} at {issue.path}: {issue.message}"


def _hinted(issue: Issue) -> str:
    return _described(issue) + (f"\n  Hint: {issue.hint}" if issue.hint else "")


_PLACEHOLDERS: dict[str, Feedback] = {
    "issues": lambda issues: _bullets(map(_described, issues)),
    "hinted": lambda issues: _bullets(map(_hinted, issues)),
    "codes": lambda issues: _bullets(issue.code for issue in issues),
    "reasons": lambda issues: _bullets(issue.reason for issue in issues),
    "messages": lambda issues: _bullets(issue.message for issue in issues),
    "hints": lambda issues: _bullets(issue.hint for issue in issues if issue.hint),
    "count": lambda issues: str(len(issues)),
    "opening": lambda issues: OPENING,
    "closing": lambda issues: CLOSING,
}


@dataclass(frozen=True)
class Template:
    """Feedback in anyone's words, with `$issues`, `$codes` and the like filled in."""

    text: str

    def __post_init__(self) -> None:
        template = string.Template(self.text)
        if not self.text.strip():
            raise BarkupError("A feedback template cannot be empty.")
        if not template.is_valid():
            raise BarkupError("A $ in the template begins no placeholder. Write $$ for a dollar.")
        for name in template.get_identifiers():
            if name not in _PLACEHOLDERS:
                choices = suggest(name, _PLACEHOLDERS)
                raise BarkupError(f"There is no placeholder {quote(name)}. {choices}")

    def __call__(self, issues: Sequence[Issue]) -> str:
        values = {name: fill(issues) for name, fill in _PLACEHOLDERS.items()}
        return string.Template(self.text).substitute(values)


STYLES: dict[str, Feedback] = {
    "structured": Template("$opening\n$issues\n$closing"),
    "codes": Template("$opening\n$codes\n$closing"),
    "bare": Template("$opening\n$closing"),
    "reasons": Template("$opening\n$reasons\n$closing"),
    "hinted": Template("$opening\n$hinted\n$closing"),
}


def feedback_on_quotes(style: str | Feedback, issues: Sequence[Issue]) -> str:
    """Give feedback to a model that was asked for blocks, which knows of no patch or tree."""

    def in_blocks(issue: Issue) -> Issue:
        index = issue.caused_by if issue.op_index is None else issue.op_index
        path = "(reply)" if index is None else f"edit {index + 1}"
        hint = _SEND_BLOCKS if issue.reason == "no-patch" else issue.hint
        return replace(issue, path=path, hint=hint)

    said = feedback_of(style)(list(map(in_blocks, issues)))
    return said.replace(OPENING, _QUOTES_OPENING).replace(CLOSING, _QUOTES_CLOSING)


def feedback_of(style: str | Feedback) -> Feedback:
    if not isinstance(style, str):
        return style
    if style not in STYLES:
        raise BarkupError(f"There is no feedback style {quote(style)}. {suggest(style, STYLES)}")
    return STYLES[style]
