"""Asking in barkup's own way, quoted or anchored, through the `Conversation` of `edit()`."""

from collections.abc import Sequence

from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.conversation import Conversation
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.seeding.replies import in_blocks, right_edits, right_patch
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
        """Write the right reply in blocks if they were asked for, or in the model's short ids."""
        if self._settings.edits == "quoted" and (edits := right_edits(self._task)):
            return in_blocks(edits)
        return write_json(self._names.to_model(right_patch(self._task)))
