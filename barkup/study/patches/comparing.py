"""How an edited file differs from the right one, line by line."""

import re
from collections import Counter
from difflib import unified_diff
from itertools import islice

from barkup.text.wording import clip

# In a file that is one long line, a line also ends between two tags or two objects.
_LINE_END = re.compile(r"\n|(?<=>)(?=<)|(?<=\},)(?=\{)")
_DIFF_LINES = 60
_DIFF_WIDTH = 300


def collateral(original: str, right: str, edited: str, *, correct: bool) -> int:
    """The lines that the edit changed, lost or added beyond those of the right answer.

    A wrong line in place of a wanted one is a wrong answer, and not collateral. The new lines of
    a correct edit are all wanted, however it lays them out.
    """
    # A comma comes and goes with the line after it, and the order of JSON keys is free.
    before, wanted, got = (
        Counter(line.removesuffix(",") for line in _lines(text))
        for text in (original, right, edited)
    )
    lost = (before & wanted) - got
    added = (got - (before | wanted)).total() - (wanted - before - got).total()
    return max(lost.total(), 0 if correct else added)


def difference(right: str, edited: str) -> str:
    lines = unified_diff(_lines(right), _lines(edited), "right", "reply", n=2, lineterm="")
    shown = [clip(line, _DIFF_WIDTH) for line in islice(lines, _DIFF_LINES + 1)]
    return "\n".join(shown[:_DIFF_LINES] + ["…"] * (len(shown) > _DIFF_LINES))


def _lines(text: str) -> list[str]:
    return _LINE_END.split(text.rstrip("\n"))
