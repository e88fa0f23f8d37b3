"""One file that an agent works on: a session, kept in step with the disk."""

import re
from collections.abc import Sequence
from pathlib import Path

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import DocumentError, Issue
from barkup.document.nodes import text_of, walk
from barkup.editing.feedback import feedback_of
from barkup.editing.prompts.guide import grammar_lines, operations_guide
from barkup.editing.search import find, match_of, row_of
from barkup.editing.session import Proposal
from barkup.editing.session.agent import AgentSession
from barkup.editing.settings import BUDGET
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.formats.registry import dump_bytes
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.saving import locked, save
from barkup.serving.policies import for_file
from barkup.serving.recent import Recent
from barkup.text.wording import clip, quote

MOST_UNDOS, MOST_UNDO_BYTES = 100, 256 * 2**20
_MATCHES = 10
_PARTIAL = 'This is part of the file. To read more, give ids as "focus", or use find.'
_HOW_TO_SEE = 'View it first, with "{}" as the focus.'
_UNNAMED = re.compile(rf' \(id "{HANDLE.pattern}"\)$', re.MULTILINE)


class OpenFile:
    def __init__(self, path: Path, recent: Recent, policy: Policy) -> None:
        self._path, self._recent, self._policy = path, recent, policy
        self._data = read_bytes(path)
        """The bytes that the session's document has."""
        undos = max(1, min(MOST_UNDOS, MOST_UNDO_BYTES // (len(self._data) or 1)))
        self._session = AgentSession(recent.read(self._data, path), _HOW_TO_SEE, undos)
        self._introduced = False

    def view(self, focus: Sequence[str]) -> str:
        self._catch_up()
        ids = self._session.ids
        for name in focus:
            if ids.is_gone(name) or ids.node_id(name) not in ids.document:
                raise BarkupError(f"No node has the id {quote(name)}. To search words, use find.")
        context = self._session.context()
        notes = [context.view(focus=map(ids.node_id, focus)).rstrip("\n")]
        if not context.is_whole:
            notes.append(_PARTIAL)
        return "\n\n".join([*notes, *self._introduction()])

    def find(self, query: str) -> str:
        self._catch_up()
        document, seen, rows = self._session.document, self._session.context().seen, []
        for node in find(document, query, _MATCHES):
            match = match_of(document, node)
            rows.append(row_of(match | {"id": self._session.ids.name(node.id)}))
            if match["text"] == " ".join(text_of(node).split()):
                seen.read.update(each.id for each in walk(node))
        return "\n".join(rows) or "No node matches."

    def apply(self, reply: str, dry_run: bool) -> str:
        session = self._session
        with locked(self._path):
            # The patch was written for what the agent last saw, and the disk may be further on.
            session.configure(for_file(self._policy, session.document))
            proposal, ids = session.consider(reply), session.ids
            has_moved_on = self._catch_up()
            session.configure(for_file(self._policy, session.document))
            proposal = session.merged(proposal)
            result = proposal.edit.result
            if not result.ok:
                raise _rejection([session.ids.issue(ids.issue(each)) for each in result.issues])
            told = session.ids.text(_told(result))
            if dry_run:
                return f"The patch would apply. Nothing was saved.\n{_UNNAMED.sub('', told)}"
            if dump_bytes(result.document) == self._data:
                return "The patch changes nothing, so nothing was saved."
            self._accept(proposal)
        merged = " Someone else's changes were kept." if has_moved_on else ""
        return f"Applied and saved.{merged}\n{session.ids.text(told)}"

    def undo(self) -> str:
        with locked(self._path):
            self._catch_up()
            if not self._session.can_undo:
                raise BarkupError("There is no edit of this file to undo.")
            try:
                with self._session.transaction():
                    self._save(self._session.undo())
            except DocumentError:
                cause = "someone else has changed that part of the file since"
                raise BarkupError(f"The edit is stale and cannot be undone: {cause}.") from None
        return "Undone and saved."

    def _accept(self, proposal: Proposal) -> None:
        self._save(proposal.edit.document)
        self._session.accept(proposal)

    def _catch_up(self) -> bool:
        """Take in what someone else has saved, and tell whether there was anything."""
        data = read_bytes(self._path)
        if data == self._data:
            return False
        self._session.update(self._recent.read(data, self._path), Policy())
        self._data = data
        return True

    def _save(self, document: Document) -> None:
        # Editors do not ask for our lock, and checking a long patch takes time.
        if read_bytes(self._path) != self._data:
            raise BarkupError("The file changed just now, so nothing was saved. Try again.")
        save(self._path, data := dump_bytes(document))
        self._data = data

    def _introduction(self) -> list[str]:
        """Say, once, what a tool's description cannot know of this file."""
        document, notes = self._session.document, []
        if not self._introduced:
            if not document.format.has_text:
                notes.append(f"Operations for this file:\n{operations_guide(document)}")
            if types := "\n".join(grammar_lines(document.grammar, True)):
                notes.append(f"Node types:\n{types}")
        self._introduced = True
        return notes


def _rejection(issues: Sequence[Issue]) -> BarkupError:
    reasons = ", ".join(dict.fromkeys(each.reason for each in issues))
    return BarkupError(f"Rejected ({reasons}). {feedback_of('hinted')(issues)}")


def _told(result: Result) -> str:
    warnings = (f"Warning: {each.message} {each.hint or ''}".rstrip() for each in result.warnings)
    notes = (f"Note: {each}" for each in result.notes)
    return "\n".join([clip(result.describe(), BUDGET), *warnings, *notes])
