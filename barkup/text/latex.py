r"""Finds JSON escapes that may have been meant as LaTeX commands, as in `\times`."""

import re
from collections.abc import Iterator

# Without its first letter, none of these is a word that could follow a tab or a line break.
_COMMANDS = (
    "times|theta|tilde|tfrac|tbinom|tanh|therefore|triangle[a-z]*|thinspace"
    "|text(?:bf|it|rm|sf|tt|sc|color|style|width|degree|backslash|su(?:per|b)script)"
    "|rho|right(?:[a-z]*arrows?|leftharpoons)?|rangle|rceil|rfloor|r[vV]ert|rbrace|renewcommand"
    "|nabla|neq|notin|nleq|ngeq|nexists|nsubseteq|newline|newpage|newcommand|noindent|nonumber"
)
# Without their first letter, these could be words ("an", "o", "e"). So the caller counts them only
# where the text around them looks like maths.
_SHORT_COMMANDS = "text|tan|tau|top?|tag|tt|ref|rm|neg?|nu|not|ni|nmid"
_ESCAPE = (
    rf"\\(?:\\|(?P<sure>[fb]|(?:{_COMMANDS})(?![A-Za-z]))"
    rf"|(?P<short>{_SHORT_COMMANDS})(?![A-Za-z]))"
)


def lookalikes(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Find such escapes in a stretch of JSON text.

    A match has the group `sure` if it can only be LaTeX, and the group `short` if it may be an
    escape followed by an ordinary word.
    """
    if text.find("\\", start, end) >= 0:
        escapes = re.compile(_ESCAPE).finditer(text, start, end)
        yield from (escape for escape in escapes if escape.lastgroup)
