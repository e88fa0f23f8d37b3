"""The model quotes the text to change and gives its replacement, as coding assistants do."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches

from barkup.study.patches.edits.text import TextFormat, refusal
from barkup.text.wording import quote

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

_OPENING = re.compile(r"^[ \t]*<{5,9} ?SEARCH[ \t]*\n", re.MULTILINE)
_DIVIDER = re.compile(r"^[ \t]*={5,9}[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^[ \t]*>{5,9} ?REPLACE[ \t]*$", re.MULTILINE)


def apply(text: str, reply: str) -> str:
    bodies = _OPENING.split(reply)[1:]
    if not bodies:
        raise refusal("no-block", "The reply holds no block that begins with <<<<<<< SEARCH.")
    for number, body in enumerate(bodies, 1):
        place = f"block {number}"
        text = _replaced(text, *_halves(body, text, place), place)
    return text


def _halves(body: str, text: str, place: str) -> tuple[str, str]:
    closing = _CLOSING.search(body)
    dividers = list(_DIVIDER.finditer(body, 0, closing.start())) if closing else []
    if not (closing and dividers):
        raise refusal("bad-block", "It needs a line ======= and a line >>>>>>> REPLACE.", place)
    # A file can have such a line of its own, as under a Markdown heading.
    divider = next((d for d in reversed(dividers) if body[: d.start()] in text), dividers[0])
    return body[: divider.start()], body[divider.end() : closing.start()]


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


def answer(old: str, new: str) -> str:
    """Write a block for each change, last first, with the fewest lines that make it unique."""
    lines, wanted = (re.findall(r".*\n", text) for text in (old, new))
    written = []
    for kind, start, end, first, last in reversed(
        SequenceMatcher(None, lines, wanted).get_opcodes()
    ):
        if kind == "equal":
            continue
        low, high, text = start, end, "\n" + "".join(lines)
        while not _occurs_once("".join(lines[low:high]), text):
            low, high = max(0, low - 1), high + 1
        search = "".join(lines[low:high])
        replacement = "".join([*lines[low:start], *wanted[first:last], *lines[end:high]])
        written.append(f"<<<<<<< SEARCH\n{search}=======\n{replacement}>>>>>>> REPLACE")
        lines[start:end] = wanted[first:last]
    return "\n\n".join(written)


def _occurs_once(search: str, text: str) -> bool:
    whole = f"\n{search}" == text
    return whole or (bool(search.strip()) and text.find(f"\n{search}") == text.rfind(f"\n{search}"))


FORMAT = TextFormat(
    _PROMPT,
    rejected="The edit was invalid.",
    resend="Nothing was applied. Send all the blocks again, corrected, against the original file.",
    apply=apply,
    answer=answer,
)
