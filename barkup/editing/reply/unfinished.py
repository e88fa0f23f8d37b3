"""Finds the finished edits in a reply that is still being written, for a preview."""

import json
import re
from contextlib import suppress

_BLOCK_END = re.compile(r"(?im)^[ \t]*+>{4,9}+ ?REPLACE\b[^\n]*+\n")
_PATCH_START = re.compile(r'\[\s*+(?=\{\s*+")')
_BETWEEN = re.compile(r"[\s,]*+")


def finished_edits(text: str) -> str:
    """Give a whole reply with the edits that have arrived in full, or "" if there are none yet.

    It keeps the start of the text, so that the reader still skips a draft in a model's reasoning.
    """
    if ends := [found.end() for found in _BLOCK_END.finditer(text)]:
        return text[: ends[-1]]
    if not (opening := _PATCH_START.search(text, text.rfind("</think>") + 1)):
        return ""
    decoder, end = json.JSONDecoder(), opening.end()
    with suppress(ValueError, RecursionError):
        while (gap := _BETWEEN.match(text, end)) and text.startswith("{", gap.end()):
            _, end = decoder.raw_decode(text, gap.end())
    if end == opening.end():
        return ""
    before = text[: opening.start()]
    is_wrapped = before.rstrip().endswith(":") and "{" in before
    return f"{'' if is_wrapped else before}{text[opening.start() : end]}]"
