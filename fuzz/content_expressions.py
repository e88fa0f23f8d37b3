"""Fuzz content expressions against `re`.

`pip install atheris`, then `python fuzz/content_expressions.py -max_total_time=120`.
"""

import re
import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.grammar.content"]):
    from barkup.grammar.content import BadExpression, Content

MEANINGS = {"a": ["a"], "b": ["b"], "g": ["a", "b"]}
TOKENS = ["a ", "b ", "g ", *"()|*+?", "{2}", "{0}", "{1,}", "{0,3}", "{99}", "\u0663", "\ud800"]
REPEAT = r"[*+?]|\{.*?\}"


def check(data: bytes) -> None:
    expression = spelled(data[2:], TOKENS)
    try:
        content = Content(expression, MEANINGS)
    except BadExpression as error:
        str(error).encode()
        return
    children = f"{sum(data[:2]) % 128:b}"[1:].translate(str.maketrans("01", "ab"))
    fits = not any(content.mismatches(children))
    # `re` reads a doubled repeat otherwise, and backtracks for ever on many or long ones.
    pattern = "".join(expression.split()).replace("g", "[ab]")
    if len(re.findall(REPEAT, pattern)) < 4 and not re.search(rf"({REPEAT}){{2}}|\d\d", pattern):
        assert fits == bool(re.fullmatch(pattern, children)), (expression, children)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
