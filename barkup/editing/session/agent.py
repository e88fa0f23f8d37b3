"""The session of a model that calls tools, as over MCP."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from barkup.document.document import Document
from barkup.editing.context import Context
from barkup.editing.gate import judge
from barkup.editing.loop import ended
from barkup.editing.seen import Seen
from barkup.editing.session import Proposal, Session
from barkup.editing.short_ids import ShortIds


class AgentSession(Session):
    """A session for a model that calls tools: it asks for views, and sends patches unprompted."""

    def __init__(self, document: Document, hint: str, undo_depth: int) -> None:
        """`hint` tells the agent how to see a node, whose id goes in its braces."""
        super().__init__(document)
        self._state.seen, self._state.undo_depth = Seen(hint=hint), undo_depth

    @property
    def ids(self) -> ShortIds:
        return self._state.current.ids

    def context(self) -> Context:
        """Give a context whose views the session remembers."""
        return Context(self.document, self.ids, seen=self._state.seen)

    def consider(self, reply: str) -> Proposal:
        """Judge the agent's patch, and leave the session as it is."""
        document, ids, state = self.document, self.ids, self._state
        result = judge(document, reply, policy=self.policy, ids=ids, seen=state.seen).result
        edit = ended(document, result, [])
        return Proposal("", (), state.current, edit, ids.after(result) if result.ok else ids)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Forget what is done inside this if it raises, as when the file cannot be saved."""
        earlier = replace(self._state, undo=list(self._state.undo))
        try:
            yield
        except BaseException:
            self._state = earlier
            raise
