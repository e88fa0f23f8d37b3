"""What a model sees of a task when the grammar's rules are withheld."""

import re
from collections.abc import Iterable

from barkup.editing.conversation import Conversation, Settings
from barkup.seeding.tasks import Task

_SETTINGS = (
    Settings(prompt="v1", view="markup", show_rules=False),
    Settings(prompt="v1", view="json", show_rules=False),
)


class Prompt:
    """The opening messages, with the view both as markup and as JSON."""

    def __init__(self, task: Task) -> None:
        opened = (Conversation(task.document, task.instruction, task.focus, s) for s in _SETTINGS)
        self._text = "\n".join(message["content"] for each in opened for message in each.messages)

    def shows(self, word: str) -> bool:
        """As a whole word: `n90` shows neither `n9` nor `90`."""
        if word not in self._text:
            return False
        return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self._text))

    def leaks(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if self.shows(word)]
