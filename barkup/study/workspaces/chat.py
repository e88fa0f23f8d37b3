"""Chat subjects: the code in a reply, and the words in which an error goes back."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from barkup.study.fences import answer_in, blocks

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
        text = answer_in(reply)
        suffix = PurePosixPath(self.file).suffix[1:].lower()
        found = list(blocks(text))
        for labels in ((suffix, *_LANGUAGES.get(suffix, ())), ("",)):
            if fitting := [code for label, code in found if label in labels]:
                return max(fitting, key=len)
        return max((code for _, code in found), key=len, default=text)
