"""A task's right answer, written as a model would send it: in blocks, or as a patch by id."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from barkup.document.document import Document
from barkup.editing.gate import apply_reply
from barkup.editing.reply.blocks import written_block
from barkup.patch.tracking.view import readable
from barkup.seeding.comparison import unlike
from barkup.seeding.tasks import Patch, Task
from barkup.text.jsontext import write_json

_MARGIN = 10


class LineEdit(NamedTuple):
    """What one SEARCH/REPLACE block says. Neither text has its last line end."""

    old: str
    new: str
    options: str = ""


def in_blocks(edits: Iterable[LineEdit]) -> str:
    return "\n\n".join(written_block(*edit) for edit in edits)


def line_edits(old: str, new: str, *, joined: bool = False, margin: int = 0) -> Iterator[LineEdit]:
    """Give an edit for each change, last first, with the fewest lines that make it unique.

    With `joined`, one edit reaches from the first change to the last. Each edit quotes at least
    `margin` lines on either side of its change.
    """
    lines, wanted = (re.findall(r".*\n", text) for text in (old, new))
    opcodes = SequenceMatcher(None, lines, wanted).get_opcodes()
    changes = [places for kind, *places in opcodes if kind != "equal"]
    if joined and changes:
        (start, _, first, _), (_, end, _, last) = changes[0], changes[-1]
        changes = [[start, end, first, last]]
    for start, end, first, last in reversed(changes):
        low, high, text = max(0, start - margin), end + margin, "".join(lines)
        while True:
            search = "".join(lines[low:high])
            replacement = "".join([*lines[low:start], *wanted[first:last], *lines[end:high]])
            # A block cannot tell one blank line from none.
            is_clear = search.strip() and replacement != "\n"
            if search == text or (is_clear and text.find(search) == text.rfind(search)):
                break
            low, high = max(0, low - 1), high + 1
        yield LineEdit(search.removesuffix("\n"), replacement.removesuffix("\n"))
        lines[start:end] = wanted[first:last]


@lru_cache(maxsize=8)
def quoted_text(document: Document) -> str:
    """Give the text that a model quotes, with plain line ends."""
    return with_plain_line_ends(readable(document).text)


def with_plain_line_ends(text: str) -> str:
    """Drop a byte order mark, turn CRLF into LF, and end the text with exactly one line feed."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"


def unquoted_id(task: Task) -> str | None:
    """Find an id that the request names, and that only a view with ids would show."""
    named = (
        each for each in re.findall(r'\bid "([^"]+)"', task.instruction) if each in task.document
    )
    return next((each for each in named if each not in quoted_text(task.document)), None)


def right_edits(task: Task) -> tuple[LineEdit, ...]:
    """Give blocks that barkup accepts as a task's answer, or none if no blocks can say it."""
    return _edits_between(task.document, task.expected)


@lru_cache(maxsize=64)
def _edits_between(document: Document, expected: Document) -> tuple[LineEdit, ...]:
    old, new = quoted_text(document), quoted_text(expected)
    for options in ("", "drops"):
        # A change may move the lines beside it to another node, and then it must quote them.
        for joined, margin in ((False, 0), (True, 0), (True, _MARGIN)):
            found = line_edits(old, new, joined=joined, margin=margin)
            edits = tuple(edit._replace(options=options) for edit in found)
            result = apply_reply(document, in_blocks(edits))
            if result.ok and not any(unlike(document, expected, result.document)):
                return edits
    return ()


def right_patch(task: Task) -> Patch:
    """Give a task's patch, saying that its losses are meant if a reply would have to say so."""
    if not task.document.format.has_text or apply_reply(task.document, write_json(task.patch)).ok:
        return task.patch
    return [operation | {"drops": True} for operation in task.patch]
