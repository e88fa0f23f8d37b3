"""Why a reply could not be read, and where."""

from barkup.model.issues import Refusal
from barkup.model.reasons import Reason
from barkup.text.wording import printable

_CONTEXT = 30
RESEND = "Send the complete patch as one JSON array of operations."
DOUBLE_THE_BACKSLASH = "To keep a backslash, double it: \\\\."


class ReplyError(Exception):
    """A fault at an offset. Most are met in prose and forgotten, so lines are counted late."""

    def __init__(self, reason: Reason, message: str, offset: int, hint: str | None = None) -> None:
        self.reason, self.message, self.offset, self.hint = reason, message, offset, hint

    def located(self, text: str) -> Refusal:
        line = text.count("\n", 0, self.offset) + 1
        column = self.offset - text.rfind("\n", 0, self.offset)
        nearby = text[max(self.offset - _CONTEXT, 0) : self.offset + _CONTEXT]
        excerpt = printable(" ".join(nearby.split()))
        message = f"{self.message} at line {line}, column {column}, near: {excerpt}"
        return Refusal(self.reason, message, hint=self.hint)


def syntax_error(message: str, offset: int, hint: str | None = None) -> ReplyError:
    return ReplyError("syntax-error", message, offset, hint)


def cut_short(inside: str, offset: int) -> ReplyError:
    return ReplyError("cut-off", f"The reply was cut off inside {inside}", offset, RESEND)


def elided(offset: int) -> ReplyError:
    return syntax_error("Part of the patch is left out", offset, "Write out everything in full.")


def too_deep() -> Refusal:
    return Refusal("too-deep", "The reply is nested too deeply.")
