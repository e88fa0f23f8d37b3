"""Code fences: putting text in one, and finding those of a model's reply."""

import re
from collections.abc import Iterator

_THOUGHTS = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<fence>`{3,}|~{3,})[ \t]*(?P<label>[^`]*)")


def answer_in(reply: str) -> str:
    """The reply without the reasoning that it opens with, and with plain line ends."""
    return _THOUGHTS.sub("", reply).replace("\r\n", "\n")


def fenced(code: str, label: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{label}\n{code.rstrip()}\n{fence}"


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Find each fenced block's language and code. An unclosed block runs to the end."""
    lines = iter(text.split("\n"))
    for line in lines:
        if opening := FENCE.fullmatch(line):
            body = []
            for inner in lines:
                if _closes(inner, opening):
                    break
                body.append(inner.removeprefix(opening["indent"]) + "\n")
            yield re.split(r"\W", opening["label"].lower())[0], "".join(body)


def _closes(line: str, opening: re.Match[str]) -> bool:
    mark = line.strip()
    indent = len(line) - len(line.lstrip())
    is_fence = mark.startswith(opening["fence"]) and len(set(mark)) == 1
    return is_fence and indent < len(opening["indent"]) + 4
