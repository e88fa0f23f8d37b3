"""Reads the SEARCH/REPLACE blocks of a reply.

    <<<<<<< SEARCH
    the old text
    =======
    the new text
    >>>>>>> REPLACE

The last line may add the options `all`, `drops` and `occurrence N`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.text.wording import quote

_MARKER = re.compile(
    r"(?im)^(?P<indent>[ \t]*+)(?:(?P<opening><{4,9}+ ?SEARCH:?[ \t]*+)"
    r"|(?P<divider>={4,9}+)[ \t]*+|>{4,9}+ ?REPLACE\b(?P<options>[^\r\n]*+))\r?$"
)
_CUT_OPENING = re.compile(r"(?:\A|\n)[ \t]*+<{2,9}+ ?(?:S(?:E(?:A(?:RC?)?)?)?)?\s*+\Z")
_OPTION = re.compile(r"(?i)occurrence[ =:]*+([1-9][0-9]{0,8})\b|[^\s,`]++")
_DIVIDER = "======="
_SHAPE = (
    "Write <<<<<<< SEARCH, the old text, =======, the new text and >>>>>>> REPLACE, each on lines "
    "of its own."
)


class Block(NamedTuple):
    """One block of a reply. Neither text has the line end that comes before the next marker."""

    start: int
    end: int
    old: str
    new: str
    options: dict[str, object]
    fault: Refusal | None = None
    """What is wrong with the block. That matters only if it is not in the model's reasoning."""

    def operation(self) -> dict[str, object]:
        return {"op": "replace", "old": self.old, "new": self.new, "lines": True} | self.options


def written_block(old: str, new: str, options: str = "") -> str:
    """Write a block. Its texts are given without a last line end."""
    parts = ["<<<<<<< SEARCH", old, _DIVIDER, new, f">>>>>>> REPLACE {options}".rstrip()]
    return "\n".join(filter(None, parts))


def read_blocks(reply: str, is_in_document: Callable[[str], bool]) -> Iterator[Block]:
    """Find every block. A document may have lines of `=` itself, so it is asked which they are."""
    opening: re.Match[str] | None = None
    dividers: list[re.Match[str]] = []
    for marker in _MARKER.finditer(reply):
        if marker["divider"]:
            dividers.append(marker)
            continue
        if opening and marker["opening"]:
            yield _broken(opening, "A block has no last line, >>>>>>> REPLACE.")
        elif opening:
            yield _block(reply, opening, dividers, marker, is_in_document)
        elif not marker["opening"]:
            yield _broken(marker, "A block has no first line, <<<<<<< SEARCH.")
        opening, dividers = marker if marker["opening"] else None, []
    if unfinished := opening or _CUT_OPENING.search(reply, max(0, len(reply) - 200)):
        fault = Refusal("cut-off", "The reply ends inside a block.", hint=_SHAPE)
        yield Block(unfinished.start(), len(reply), "", "", {}, fault)


def _block(
    reply: str,
    opening: re.Match[str],
    dividers: Sequence[re.Match[str]],
    closing: re.Match[str],
    is_in_document: Callable[[str], bool],
) -> Block:
    padding = _padding([opening, *dividers, closing])

    def between(left: re.Match[str], right: re.Match[str]) -> str:
        lines = reply[left.end() + 1 : right.start()].replace("\r\n", "\n").split("\n")[:-1]
        # A block inside a list is indented as a whole.
        lines = [line.removeprefix(opening["indent"]) for line in lines]
        return "\n".join(line.removesuffix(padding) for line in lines)

    dividers = [each for each in dividers if each["divider"] == _DIVIDER] or dividers
    if not dividers:
        return _broken(opening, "A block has no line ======= between the old text and the new.")
    likely = (each for each in dividers[8:0:-1] if is_in_document(between(opening, each)))
    divider = next(likely, dividers[0])
    old, new = between(opening, divider), between(divider, closing)
    if divider is not dividers[-1] and divider is dividers[0]:
        return _broken(opening, "A block has a second line =======, so its new text is in doubt.")
    options: dict[str, object] = {}
    for option in _OPTION.finditer(closing["options"]):
        if option[1]:
            options["occurrence"] = int(option[1])
        elif option[0].lower() in ("all", "drops"):
            options[option[0].lower()] = True
        else:
            return _broken(opening, f"After REPLACE may come all or drops, not {quote(option[0])}.")
    return Block(opening.start(), closing.end(), old, new, options)


def _padding(markers: Sequence[re.Match[str]]) -> str:
    """Give the spaces that end every marker's line, which were added to the block's lines too."""
    lines = [marker[0].removesuffix("\r") for marker in markers]
    first, *others = (line[len(line.rstrip(" \t")) :] for line in lines)
    return first if all(other == first for other in others) else ""


def _broken(marker: re.Match[str], message: str) -> Block:
    return Block(
        marker.start(), marker.end(), "", "", {}, Refusal("bad-block", message, hint=_SHAPE)
    )
