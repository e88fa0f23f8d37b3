"""Shows the edits of a reply while it is still being written. Nothing here is ever applied."""

import time
from collections.abc import Callable
from typing import Protocol

from barkup.editing.reply.unfinished import finished_edits
from barkup.errors import BarkupError
from barkup.patch.result import Result

OnPreview = Callable[[Result], object]
_FREE_SECONDS, _SHARE_OF_WAITING = 0.03, 0.5


class Cancelled(BarkupError):
    """Raised when a request is cancelled. Nothing has changed."""


class Signal(Protocol):
    """Something that is set to cancel a request, such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Previews:
    """Passes the result so far to an app, as often as a request can afford.

    A preview costs as much as applying the edits so far. After the first, previews may take 30 ms
    and half of the time spent waiting for the model. Edits that come faster share a preview.
    """

    def __init__(self, on_preview: OnPreview) -> None:
        self._on_preview = on_preview
        self._started, self._started_work = time.monotonic(), time.thread_time()
        self._spent: float | None = None
        self._shown: list[object] = []

    def listener(self, judge: Callable[[str], Result]) -> Callable[[str], None]:
        """Make the `on_text` of one call. `judge` applies a reply to a copy of the document."""
        text_read = edits_tried = ""

        def on_text(text: str) -> None:
            nonlocal text_read, edits_tried
            if not self._has_time():
                return
            # A retry starts the text again.
            arrived, text_read = text.removeprefix(text_read), text
            if "\n" not in arrived and "}" not in arrived:
                return
            start = time.thread_time()
            edits, result = finished_edits(text), Result()
            if edits and edits != edits_tried:
                edits_tried, result = edits, judge(edits)
            if self._spent is not None:
                self._spent += time.thread_time() - start
            elif edits:
                self._spent = 0
            self.show(result)

        return on_text

    def show(self, result: Result) -> None:
        """Pass on a result, unless it was rejected or is the one that the app already has."""
        patch: list[object] = [each.json for each in result.operations]
        if result.ok and patch != self._shown:
            self._shown = patch
            self._on_preview(result)

    def _has_time(self) -> bool:
        if self._spent is None or self._spent < _FREE_SECONDS:
            return True
        waited = (time.monotonic() - self._started) - (time.thread_time() - self._started_work)
        return self._spent < _FREE_SECONDS + waited * _SHARE_OF_WAITING
