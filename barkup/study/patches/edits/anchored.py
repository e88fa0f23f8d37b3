"""An anchored patch, asked for by the very conversation that production holds."""

from collections.abc import Sequence

from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.conversation import Conversation
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.seeding.first_release import first_release_patch
from barkup.seeding.tasks import Patch, Task
from barkup.text.jsontext import write_json


def right_patch(task: Task, settings: Settings) -> Patch:
    """In the operations that an arm has."""
    return (first_release_patch(task) if settings.is_first_release else None) or task.patch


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
        patch = right_patch(self._task, self._settings)
        return write_json(patch if self._settings.is_first_release else self._names.to_model(patch))
