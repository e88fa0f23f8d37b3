"""The model writes the whole file again."""

from barkup.study.fences import FENCE, blocks, fenced
from barkup.study.patches.edits.text import TextFormat, refusal

_PROMPT = """\
You edit a file. Reply with the whole new file, from its first line to its last, in one code \
fence. Never shorten it or stand in for a part with "..." or a comment."""


def apply(text: str, reply: str) -> str:
    lines = reply.strip().split("\n")
    fences = [number for number, line in enumerate(lines) if FENCE.fullmatch(line)]
    has_own_fences = any(map(FENCE.fullmatch, text.split("\n")))
    if fences and not has_own_fences:
        return max((code for _, code in blocks(reply)), key=len)
    if lines[0] and lines[0][0] == text.lstrip()[:1] and 0 not in fences:
        return "\n".join(lines) + "\n"  # It begins as the file does, so it is the bare file.
    if len(fences) > 1:
        return "\n".join(lines[fences[0] + 1 : fences[-1]]) + "\n"
    raise refusal("no-file", "The reply holds no file in a code fence.")


FORMAT = TextFormat(
    _PROMPT,
    rejected="The new file was invalid.",
    resend="Nothing was saved. Send the whole file again, corrected.",
    apply=apply,
    answer=lambda _, new: fenced(new),
)
