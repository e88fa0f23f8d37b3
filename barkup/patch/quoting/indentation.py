"""Decides how deep the new lines of a block stand, if its quote left out a line's indentation.

A model that quotes `port: 1` for `  port: 1` may be quoting part of a line, and then its new lines
are indented as it wants them. Or it may have moved the whole block to the margin. In YAML, Markdown
and code the two readings mean different things, so a block that could be either is refused.
"""

import re

from barkup.document.issues import Refusal
from barkup.text.wording import clip

_KIND = re.compile(
    r"""(?P<tag><|[^<]*+<.*>\s*+$)|(?P<json>["{}\]])|(?P<bullet>[-*+] )|(?P<number>\d++[.)] )"""
)
_NEXT_LINE = re.compile(r"[^\n]*+\s*\n([ \t]*+)\S")
_OPENS_A_BLOCK = re.compile(r"(?:[:(\[{]|[|>][-+]?)\s*+$")
_MOST_SHOWN = 200


def indented(new: str, old: str, indent: str, text: str, end: int) -> str:
    """Indent the later lines of `new` as they are meant.

    `old` stands after `indent` at the start of a line of `text`, and stops at `end`.
    """
    first, *rest = new.split("\n")
    written = [line for line in rest if line.strip()]
    if all(line.startswith(indent) for line in written):
        return new
    at_margin = [line for line in written if not line[0].isspace()]
    kind, following = _kind(old), _NEXT_LINE.match(text, end)
    # As they are written, the new lines would cut the lines below off from the quoted one.
    would_cut = following is not None and following[1].startswith(indent)
    are_alike = kind is not None and all(_kind(line) == kind for line in at_margin)
    if would_cut or (are_alike and (at_margin or kind in ("tag", "json"))):
        return "\n".join([first, *(indent + line if line.strip() else line for line in rest)])
    if not (at_margin or kind or _OPENS_A_BLOCK.search(first)):
        # Indented further, they would be inside a line that can hold nothing.
        return new
    raise Refusal(
        "unclear-indentation",
        "The quote leaves out its line's indentation, so the depth of the new lines is unclear.",
        hint="Indent every line of the block as it should stand in the file. Start SEARCH with:\n"
        + clip(indent + old, _MOST_SHOWN),
    )


def _kind(line: str) -> str | None:
    found = _KIND.match(line)
    return found.lastgroup if found else None
