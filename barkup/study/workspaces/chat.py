"""Chat subjects: the code in a reply, and the words in which an error goes back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

_THOUGHTS = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
_FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<fence>`{3,}|~{3,})[ \t]*(?P<label>[^`]*)")
_LANGUAGES = {
    "py": ("python", "python3"),
    "js": ("javascript", "node"),
    "ts": ("typescript",),
    "rb": ("ruby",),
    "rs": ("rust",),
    "sh": ("bash", "shell"),
}


@dataclass(frozen=True)
class Chat:
    """The `[chat]` table."""

    file: str
    system: str | None = None
    feedback: str = "That failed:\n\n$error\n\nReply with the whole corrected file."
    rounds: int = 3

    def complaint(self, error: str) -> str:
        return self.feedback.replace("$error", error)

    def code(self, reply: str) -> str:
        """The longest block in the file's language, or else of any. With none, the whole reply."""
        text = _THOUGHTS.sub("", reply).replace("\r\n", "\n")
        suffix = PurePosixPath(self.file).suffix[1:].lower()
        blocks = list(_blocks(text))
        for labels in ((suffix, *_LANGUAGES.get(suffix, ())), ("",)):
            if fitting := [code for label, code in blocks if label in labels]:
                return max(fitting, key=len)
        return max((code for _, code in blocks), key=len, default=text)


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code.rstrip()}\n{fence}"


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Markdown's fenced blocks. One that is never closed runs to the end."""
    lines = iter(text.split("\n"))
    for line in lines:
        if opening := _FENCE.fullmatch(line):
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
