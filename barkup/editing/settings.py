"""The settings of the correction loop: what a model is shown, and how it is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from barkup.document.arguments import require, several
from barkup.document.document import Document
from barkup.editing.feedback import Feedback, feedback_of
from barkup.editing.messages import SendAs
from barkup.editing.views import Mode, Notation
from barkup.errors import BarkupError
from barkup.patch.operations.table import OPERATIONS, offered
from barkup.text.wording import listing, quote, suggest

Sending = Literal["output", "tool"]
Edits = Literal["quoted", "anchored"]
BUDGET = 24_000
_LEAST = {"rounds": 1, "budget": 200, "parallel": 1}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How the correction loop shows a document, asks for an edit and answers a rejection."""

    view: Notation = "markup"
    mode: Mode = "minimal"
    feedback: str | Feedback = "hinted"
    rounds: int = 3
    strict: bool = False
    """Take only a JSON array, alone or in one fence."""
    show_rules: bool = True
    """Tell the model of value rules, references, read-only attributes and child counts."""
    operations: Sequence[str] | None = None
    """The names of the operations to offer, if not all."""
    budget: int = BUDGET
    """The most characters in one view."""
    structured: bool | Sending = True
    """Send the reply's schema as "output" or as a "tool".

    True means "output", if the server takes it.
    """
    afresh: bool = False
    """After a rejection, ask again from the start instead of sending feedback."""
    parallel: int = 4
    """How many calls of a fan-out run side by side."""
    edits: Edits | None = None
    """Whether the model is asked to quote the text or to name nodes by id.

    With None, barkup chooses what suits the format.
    """

    def __post_init__(self) -> None:
        require(self.feedback, (str, Callable), "`feedback` is a style's name or a function")
        feedback_of(self.feedback)
        for name, least in _LEAST.items():
            require(value := getattr(self, name), int, f"`{name}` is a whole number")
            if value < least:
                raise BarkupError(f"`{name}` is at least {least}, not {value}.")
        for name in ("strict", "show_rules", "afresh"):
            require(getattr(self, name), int, f"`{name}` is True or False")
        for name, choices in (
            ("edits", (None, *get_args(Edits))),
            ("view", get_args(Notation)),
            ("mode", get_args(Mode)),
            ("structured", (True, False, *get_args(Sending))),
        ):
            if (value := getattr(self, name)) not in choices:
                ways = listing(map(quote, choices))
                raise BarkupError(f"`{name}` is {ways}, not {quote(value)}.")
        if self.operations is not None:
            object.__setattr__(self, "operations", self._known(self.operations))

    def _known(self, operations: object) -> tuple[str, ...]:
        names = several(operations, str, "`operations` takes the names of operations")
        known = [name for name, each in OPERATIONS.items() if each.summary]
        if not names:
            raise BarkupError("`operations` must name at least one. None offers all.")
        for name in names:
            if name not in known:
                raise BarkupError(f"There is no operation {quote(name)}. {suggest(name, known)}")
        return names

    def for_document(self, document: Document) -> "Settings":
        """Settle the way of editing, and what follows from it, for one document."""
        format = document.format
        # These settings mean something only for a patch by id, so each of them asks for one.
        asks_for_ids = (
            self.operations is not None
            or self.strict
            or isinstance(self.structured, str)
            or (self.view, self.mode) != ("markup", "minimal")
        )
        by_id = (
            not format.has_text or asks_for_ids if self.edits is None else self.edits == "anchored"
        )
        if format.takes_only_quotes or not by_id:
            return replace(self, edits="quoted", structured=False, strict=False)
        names = [each.name for each in offered(format) if each.name != "replace"]
        return replace(self, edits="anchored", operations=self.operations or names)

    @property
    def send_as(self) -> SendAs | None:
        """How the reply's schema is sent. A strict reading gets none, as it takes only an array."""
        if self.strict or not self.structured:
            return None
        return self.structured if isinstance(self.structured, str) else "auto"
