"""What a model sees of a task when the grammar's rules are withheld."""

import re
from collections.abc import Iterable
from dataclasses import replace

from barkup.editing.conversation import Conversation
from barkup.editing.settings import Settings
from barkup.seeding.tasks import Task


def has_word(text: str, word: str) -> bool:
    """Whether `text` has `word` as a whole word: `n90` has neither `n9` nor `90`."""
    return word in text and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


class OpeningText:
    """The text of a task's opening messages, with the view both as markup and as JSON."""

    def __init__(self, task: Task) -> None:
        anchored = Settings(show_rules=False, edits="anchored")
        # Short ids are off, since a node shown under another name would seem to be out of view.
        opened = (
            Conversation(task.document, task.instruction, task.focus, settings, short_ids=False)
            for settings in (anchored, replace(anchored, view="json"))
        )
        self._text = "\n".join(message["content"] for each in opened for message in each.messages)

    def shows(self, word: str) -> bool:
        return has_word(self._text, word)

    def leaks(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if self.shows(word)]
