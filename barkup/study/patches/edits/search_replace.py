"""The model quotes the text to change and gives its replacement, as coding assistants do."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from barkup.editing.reply.blocks import read_blocks
from barkup.seeding.replies import in_blocks, line_edits
from barkup.study.patches.edits.text import TextFormat, refusal
from barkup.text.wording import quote

# A baseline must stay put, so it does not share the wording of barkup's own prompt.
_PROMPT = """\
You edit a file. Reply with one block for each change, like these two:

<<<<<<< SEARCH
the text to change, copied from the file
=======
the text to put in its place
>>>>>>> REPLACE

<<<<<<< SEARCH
text to delete
=======
>>>>>>> REPLACE

The SEARCH text must occur exactly once in the file, so include enough around the change. It can \
be part of a line, or several lines. Blocks are applied in order. To insert, search for the text \
beside the place and repeat it in the replacement. To move, delete in one block and insert in \
another."""


def apply(text: str, reply: str) -> str:
    """Splice in each block, with none of barkup's checks and none of a block's options."""
    blocks = list(read_blocks(reply, text.__contains__))
    if not blocks:
        raise refusal("no-block", "The reply holds no block that begins with <<<<<<< SEARCH.")
    for number, block in enumerate(blocks, 1):
        place = f"block {number}"
        if block.fault:
            raise refusal("bad-block", block.fault.issue.message, place, block.fault.issue.hint)
        text = _replaced(text, block.old + "\n", block.new and block.new + "\n", place)
    return text


def _replaced(text: str, search: str, replacement: str, place: str) -> str:
    if not search.strip():
        raise refusal("empty-search", "Its SEARCH text is empty.", place)
    for pattern, new in _readings(search, replacement):
        # A lookahead, so that matches which overlap are counted too.
        found = list(re.finditer(f"(?=({pattern}))", text, re.MULTILINE))
        if len(found) == 1:
            return text[: found[0].start(1)] + new + text[found[0].end(1) :]
        if found:
            message = f"Its SEARCH text occurs {len(found):,} times in the file."
            raise refusal("ambiguous-text", message, place, "Include more of what is around it.")
    lines = [line.strip() for line in text.split("\n")]
    absent = next((ln.strip() for ln in search.split("\n") if ln.strip() not in text), None)
    near = get_close_matches(absent[:500], lines, 1) if absent else []
    raise refusal(
        "text-not-found",
        f"The file has no {quote(absent)}." if absent else "The file has no such run of lines.",
        place,
        f"The nearest line is: {near[0]}" if near else "Copy the text from the file exactly.",
    )


def _readings(search: str, replacement: str) -> Iterator[tuple[str, str]]:
    """Give patterns to try in turn: whole lines, part of a line, then any white space."""
    yield f"^{re.escape(search)}", replacement
    yield re.escape(search.removesuffix("\n")), replacement.removesuffix("\n")
    yield r"\s+".join(map(re.escape, search.split())), replacement.strip()


FORMAT = TextFormat(
    _PROMPT,
    rejected="The edit was invalid.",
    resend="Nothing was applied. Send all the blocks again, corrected, against the original file.",
    apply=apply,
    answer=lambda old, new: in_blocks(line_edits(old, new)),
)
