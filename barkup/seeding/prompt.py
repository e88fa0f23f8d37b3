"""What a model sees of a task when the grammar's rules are withheld."""

import re
from collections.abc import Iterable

from barkup.editing.conversation import Conversation, Settings
from barkup.editing.views import Notation
from barkup.seeding.tasks import Task


def settings_for(task: Task, view: Notation = "markup") -> Settings:
    """Those of the loop under which its case is proved."""
    return Settings(prompt="v1" if task.version == 1 else "v2", view=view, show_rules=False)


class Prompt:
    """The opening messages, with the view both as markup and as JSON."""

    def __init__(self, task: Task) -> None:
        # With the real ids: a short one would hide that its node is in view.
        opened = (
            Conversation(task.document, task.instruction, task.focus, settings, short_ids=False)
            for settings in (settings_for(task), settings_for(task, "json"))
        )
        self._text = "\n".join(message["content"] for each in opened for message in each.messages)

    def shows(self, word: str) -> bool:
        """As a whole word: `n90` shows neither `n9` nor `90`."""
        if word not in self._text:
            return False
        return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self._text))

    def leaks(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if self.shows(word)]
