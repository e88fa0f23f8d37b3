"""One file that an agent reads and edits. Every answer is text for a model."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from barkup.document.handles import HANDLE
from barkup.document.issues import Issue, Refusal, capped
from barkup.editing.context import Context
from barkup.editing.feedback import feedback_of
from barkup.editing.prompts.guide import grammar_lines, operations_guide
from barkup.editing.reply.tidy import tidied
from barkup.editing.search import best_matches, row_of
from barkup.editing.settings import BUDGET, Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.formats.registry import dump_bytes
from barkup.patch.applier import apply_patch
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.saving import locked, save
from barkup.serving.policies import for_file
from barkup.serving.recent import Recent
from barkup.serving.versions import Version
from barkup.text.values import BadValue
from barkup.text.wording import clip, quote

DIALECT = Settings().dialect
MOST_UNDOS, MOST_UNDO_BYTES = 100, 256 * 2**20
_MATCHES = 10
_PARTIAL = 'This is part of the file. To read more, give ids as "focus", or use find.'
_UNNAMED = re.compile(rf' \(id "{HANDLE.pattern}"\)$', re.MULTILINE)
log = logging.getLogger("barkup.serving")


class _Edit(NamedTuple):
    before: Version
    result: Result
    data: bytes


class OpenFile:
    def __init__(self, path: Path, recent: Recent, policy: Policy) -> None:
        self._path, self._recent, self._policy = path, recent, policy
        data = read_bytes(path)
        # What the agent last saw is the base of its next patch. The disk may be further on.
        self._seen = self._latest = Version(data, ShortIds(recent.read(data, path)))
        self._edits: list[_Edit] = []
        self._introduced = False
        document = self._seen.document
        for name in sorted(policy.locked):
            if name not in document and name not in document.ambiguous:
                log.warning("%s has no node %s to lock.", quote(path.name), quote(name))

    def view(self, focus: Sequence[str]) -> str:
        ids = self._refreshed().ids
        for name in focus:
            if ids.is_gone(name) or ids.node_id(name) not in ids.document:
                raise BarkupError(f"No node has the id {quote(name)}. To search words, use find.")
        context = Context(ids.document, ids)
        view = context.view(focus=map(ids.node_id, focus))
        self._seen = self._latest = self._latest.known().shown(context)
        notes = [_PARTIAL] * (not context.is_whole) + self._introduction()
        return "\n\n".join([view.rstrip("\n"), *notes])

    def find(self, query: str) -> str:
        ids = self._refreshed().ids
        matches = best_matches(ids.document, query, _MATCHES)
        self._seen = self._latest = self._latest.known()
        rows = (row_of(match | {"id": ids.name(match["id"])}) for match in matches)
        return "\n".join(rows) or "No node matches."

    def apply(self, operations: list[Any], dry_run: bool) -> str:
        with locked(self._path):
            latest = self._refreshed()
            result = self._applied(operations)
            told = latest.ids.text(_told(result))
            if dry_run:
                return f"The patch would apply. Nothing was saved.\n{_UNNAMED.sub('', told)}"
            if (data := dump_bytes(result.document)) == latest.data:
                return "The patch changes nothing, so nothing was saved."
            merged = "" if latest is self._seen else " Someone else's changes were kept."
            self._save(data, latest.ids.after(result))
        self._remember(_Edit(latest, result, data))
        return f"Applied and saved.{merged}\n{self._latest.ids.text(told)}"

    def undo(self) -> str:
        if not self._edits:
            raise BarkupError("There is no edit of this file to undo.")
        before, result, data = self._edits[-1]
        with locked(self._path):
            latest = self._refreshed()
            if latest.data == data:
                self._write(before.data)
                ids = latest.ids.follow(before.document, before.ids)
                self._seen = self._latest = before.known()._replace(ids=ids)
            else:
                document = self._reverted(result).document
                self._save(dump_bytes(document), latest.ids.follow(document, before.ids))
        self._edits.pop()
        told = _UNNAMED.sub("", before.ids.text(clip(result.describe(), BUDGET)))
        return f"Undone and saved. This edit was taken back:\n{told}"

    def _refreshed(self) -> Version:
        data = read_bytes(self._path)
        if data == self._seen.data:
            self._latest = self._seen
        elif data != self._latest.data:
            self._latest = self._seen.followed_by(data, self._recent.read(data, self._path))
        return self._latest

    def _applied(self, operations: list[object]) -> Result:
        seen, latest = self._seen, self._latest
        policy, base = for_file(self._policy, latest.document), seen.document
        try:
            patch = seen.ids.to_document(tidied(operations, base, DIALECT))
        except Refusal as refusal:
            raise self._rejection([refusal.issue]) from None
        except BadValue as fault:
            raise BarkupError(f"The patch {fault}.") from None
        result = apply_patch(
            latest.document, patch, policy, None if seen is latest else base, DIALECT
        )
        issues = [*latest.overwritten(result.outcome)] if result.outcome else result.issues
        if issues:
            raise self._rejection(capped(issues, len(issues)))
        return result

    def _rejection(self, issues: Sequence[Issue]) -> BarkupError:
        named = [self._latest.ids.issue(self._seen.ids.issue(each)) for each in issues]
        reasons = ", ".join(dict.fromkeys(each.reason for each in issues))
        return BarkupError(f"Rejected ({reasons}). {feedback_of('hinted')(named)}")

    def _reverted(self, result: Result) -> Result:
        """The file has changed since. It gets back only what it had, so scripts may return."""
        document = self._latest.document
        locks = for_file(replace(self._policy, within=()), document).locked
        policy = Policy(locked=locks, allow_scripts=True, tolerate_existing=True)
        undone = document.apply(result.inverse, policy=policy, base=result.document)
        if not undone.ok:
            cause = "someone else has changed that part of the file since"
            raise BarkupError(f"The edit is stale and cannot be undone: {cause}.")
        return undone

    def _save(self, data: bytes, ids: ShortIds) -> None:
        self._write(data)
        self._seen = self._latest = Version(data, ids, self._latest.known().unseen)

    def _write(self, data: bytes) -> None:
        # Editors do not ask for our lock, and checking a long patch takes time.
        if read_bytes(self._path) != self._latest.data:
            raise BarkupError("The file changed just now, so nothing was saved. Try again.")
        save(self._path, data)

    def _remember(self, edit: _Edit) -> None:
        room = max(1, min(MOST_UNDOS, MOST_UNDO_BYTES // (len(edit.data) or 1)))
        self._edits = [*self._edits, edit][-room:]

    def _introduction(self) -> list[str]:
        """Once, what a tool's description cannot know of this file."""
        document, notes = self._latest.document, []
        if not self._introduced:
            if not document.format.has_text:
                notes.append(f"Operations for this file:\n{operations_guide(document, DIALECT)}")
            if types := "\n".join(grammar_lines(document.grammar, True)):
                notes.append(f"Node types:\n{types}")
        self._introduced = True
        return notes


def _told(result: Result) -> str:
    warnings = (f"Warning: {each.message} {each.hint or ''}".rstrip() for each in result.warnings)
    notes = (f"Note: {each}" for each in result.notes)
    return "\n".join([clip(result.describe(), BUDGET), *warnings, *notes])
