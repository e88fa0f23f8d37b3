"""An anchored patch, asked for by the very conversation that production holds."""

from collections.abc import Sequence

from barkup.editing.conversation import Conversation, Settings
from barkup.editing.messages import Reply
from barkup.model.document import Document
from barkup.model.issues import Issue
from barkup.seeding.cases import Case


class PatchConversation:
    def __init__(self, case: Case, settings: Settings, *, focus: bool, seeded: bool) -> None:
        task = case.task
        self._loop = Conversation(
            task.document, task.instruction, task.focus if focus else None, settings
        )
        if seeded:
            self._loop.seed(case.failed_turn, case.issues)
        self.messages = self._loop.messages
        self.schema = None

    @property
    def is_open(self) -> bool:
        return self._loop.status == "open"

    @property
    def edited(self) -> Document | None:
        return self._loop.result.document if self._loop.status == "applied" else None

    @property
    def issues(self) -> Sequence[Issue]:
        return self._loop.result.issues

    def receive(self, reply: Reply) -> None:
        self._loop.receive(reply)
