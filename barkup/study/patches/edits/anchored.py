"""An anchored patch, asked for by the very conversation that production holds."""

from collections.abc import Sequence

from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.conversation import Conversation
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.seeding.tasks import Task
from barkup.text.jsontext import write_json


class PatchConversation(Conversation):
    def __init__(self, task: Task, settings: Settings, instructions: str | None, *, focus: bool):
        self._task, self._names = task, ShortIds(task.document)
        nodes = task.focus if focus else None
        super().__init__(
            task.document,
            task.instruction,
            nodes,
            settings,
            None,
            instructions,
            short_ids=self._names,
        )

    @property
    def edited(self) -> Document | None:
        return self.result.document if self.status == "applied" else None

    @property
    def issues(self) -> Sequence[Issue]:
        return self.result.issues

    def answer(self) -> str:
        """The right patch, in the ids that the model was given. It may give out new ones."""
        return write_json(self._names.to_model(self._task.patch))
