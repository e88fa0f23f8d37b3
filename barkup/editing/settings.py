"""How the loop asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from barkup.document.arguments import require, several
from barkup.editing.feedback import Feedback, feedback_of
from barkup.editing.messages import SendAs
from barkup.editing.views import Mode, Notation
from barkup.errors import BarkupError
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.patch.operations.table import Dialect
from barkup.text.wording import listing, quote, suggest

PromptName = Literal["v2", "v1"]
Sending = Literal["output", "tool"]
BUDGET = 24_000
_LEAST = {"rounds": 1, "budget": 200, "parallel": 1}


@dataclass(frozen=True, kw_only=True)
class Settings:
    view: Notation = "markup"
    mode: Mode = "minimal"
    feedback: str | Feedback = "hinted"
    rounds: int = 3
    strict: bool = False
    """Take only a JSON array, alone or in one fence."""
    show_rules: bool = True
    """Tell the model of value rules, references, read-only attributes and child counts."""
    prompt: PromptName = "v2"
    """With "v1", the first release's view, prompt, operations, hints and reading of replies."""
    operations: Sequence[str] | None = None
    """The names of the operations to offer, if not all."""
    budget: int = BUDGET
    """The most characters in one view."""
    structured: bool | Sending = True
    """Send the reply's schema as "output" or as a "tool". True is output, where it is taken."""
    afresh: bool = False
    """After a rejection, ask again from the start instead of sending feedback."""
    parallel: int = 4
    """How many calls of a fan-out run side by side."""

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
            ("view", get_args(Notation)),
            ("mode", get_args(Mode)),
            ("prompt", get_args(PromptName)),
            ("structured", (True, False, *get_args(Sending))),
        ):
            if (value := getattr(self, name)) not in choices:
                ways = listing(map(quote, choices))
                raise BarkupError(f"`{name}` is {ways}, not {quote(value)}.")
        if self.operations is not None:
            object.__setattr__(self, "operations", self._known(self.operations))

    def _known(self, operations: object) -> tuple[str, ...]:
        names = several(operations, str, "`operations` takes the names of operations")
        known = [name for name, each in self.dialect.operations.items() if each.summary]
        if not names:
            raise BarkupError("`operations` must name at least one. None offers all.")
        for name in names:
            if name not in known:
                raise BarkupError(f"There is no operation {quote(name)}. {suggest(name, known)}")
        return names

    @property
    def is_first_release(self) -> bool:
        return self.prompt == "v1"

    @property
    def dialect(self) -> Dialect:
        if self.is_first_release:
            return FIRST_RELEASE._replace(shown=self.operations)
        forgiving = not self.strict
        return Dialect(
            shown=self.operations, from_model=True, forgiving=forgiving, refuses_tags=True
        )

    @property
    def send_as(self) -> SendAs | None:
        """A schema makes the reply an object, which neither of those readings expects."""
        if self.strict or self.is_first_release or not self.structured:
            return None
        return self.structured if isinstance(self.structured, str) else "auto"
