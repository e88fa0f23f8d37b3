"""One document, the people who type in it, and the suggestions that wait for them.

This file has the example's use of barkup. Every change, typed or accepted, joins one list of
ProseMirror steps, which each window follows with `prosemirror-collab`.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

import barkup

Json = dict[str, Any]


class Room:
    def __init__(self, session: barkup.Session) -> None:
        self.session = session
        self.steps: list[Json] = []
        self.waiting: dict[str, tuple[barkup.Proposal, int]] = {}
        """The groups that nobody has accepted or rejected yet, each as its proposal and number."""
        self.preview: barkup.Result | None = None
        self.asking: asyncio.Task[None] | None = None
        self.note = ""
        self._changed = asyncio.Event()

    @property
    def version(self) -> int:
        return len(self.steps)

    def type(self, author: int, steps: list[Json], document: Json) -> None:
        """Take what someone has typed, with the document that it led to."""
        self.session.update(barkup.loads(json.dumps(document), format="prosemirror"))
        self.steps += [{"author": author, "step": step} for step in steps]
        self._announce()

    def ask(self, request: str, start: int, end: int) -> None:
        """Start a request, which is limited to the selection if there is one."""
        if self.asking:
            raise barkup.BarkupError("The model is still at work on another request.")
        selection = None
        if start != end:
            selection = barkup.Selection.from_prosemirror(self.session.document, start, end)
        self.asking = asyncio.create_task(self._propose(request, selection))
        self.asking.add_done_callback(self._finish)
        self.note = f"Working on “{request}”"
        self._announce()

    def stop(self) -> None:
        if self.asking:
            self.asking.cancel()

    def accept(self, key: str) -> None:
        """Merge one suggestion into the document as it is now."""
        if key not in self.waiting:
            return  # Someone in another window was quicker.
        proposal, number = self.waiting[key]
        (suggestion,) = self.session.review(proposal, [number])
        if suggestion.status == "pending":
            steps = suggestion.result.steps()
            self.session.accept(proposal, [number])
            self.steps += [{"author": "barkup", "step": step} for step in steps]
            del self.waiting[key]
        self._announce()

    def reject(self, key: str) -> None:
        self.waiting.pop(key, None)
        self._announce()

    async def follow(self) -> AsyncIterator[Json]:
        """Yield the document for a new window, and then the news after each change."""
        news = {"document": json.loads(barkup.dumps(self.session.document))}
        while True:
            changed, sent = self._changed, self.version
            suggestions = [*map(self._suggestion, self.waiting), *self._arriving()]
            state = {"version": sent, "note": self.note, "busy": self.asking is not None}
            yield news | state | {"suggestions": suggestions}
            await changed.wait()
            news = {"steps": self.steps[sent:]}

    async def _propose(self, request: str, selection: barkup.Selection | None) -> None:
        proposal = await self.session.apropose(request, selection=selection, on_preview=self._show)
        for group in proposal.groups:
            self.waiting[f"{proposal.id}-{group.number}"] = proposal, group.number
        self.note = proposal.question or proposal.message or ""
        if proposal.status == "gave-up":
            reasons = " ".join(issue.message for issue in proposal.edit.result.issues)
            self.note = f"The model found no valid edit. {reasons}"
        elif proposal.status != "applied":
            # This changes no text. It lets the next request follow on from a question or answer.
            self.session.accept(proposal)
        elif not proposal.groups:
            self.note = self.note or "The model suggests no change."

    def _show(self, preview: barkup.Result) -> None:
        self.preview = preview
        self._announce()

    def _finish(self, task: asyncio.Task[None]) -> None:
        if task.cancelled():
            self.note = "Stopped."
        elif error := task.exception():
            self.note = f"The request failed. {error}"
        self.asking = self.preview = None
        self._announce()

    def _suggestion(self, key: str) -> Json:
        proposal, number = self.waiting[key]
        card = {"key": key, "description": proposal.groups[number].description}
        try:
            (suggestion,) = self.session.review(proposal, [number])
        except barkup.BarkupError:  # So much was rewritten that this is another document.
            return card | {"status": "stale", "steps": []}
        steps = suggestion.result.steps() if suggestion.status == "pending" else []
        return card | {"status": suggestion.status, "steps": steps}

    def _arriving(self) -> list[Json]:
        """Merge the preview, which is of the document that the model saw, with what was typed."""
        if self.preview is None or self.preview.versions is None:
            return []
        seen, _ = self.preview.versions
        merged = [self.session.document.apply(g.patch, base=seen) for g in self.preview.groups]
        return [{"status": "arriving", "steps": each.steps()} for each in merged if each.ok]

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
