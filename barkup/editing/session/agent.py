"""What a model that calls tools knows of one document, from one call to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.document.syntax import Span
from barkup.editing.context import Context
from barkup.editing.gate import judge_operations
from barkup.editing.seen import Seen
from barkup.editing.short_ids import ShortIds
from barkup.patch.operations.base import Operation
from barkup.patch.operations.targeted import Targeted
from barkup.patch.policy import Policy
from barkup.patch.quoting.view import Quotable
from barkup.patch.result import Result
from barkup.patch.tracking.view import readable

PlacedNames = Mapping[tuple[int, str], str]
"""Short ids by each node's place in document order and its type, which survive a save."""


class AgentSession:
    """A document's present version, with its short ids and what the agent was shown of it.

    It holds no earlier version, since a parsed document takes many times the size of its file.
    """

    def __init__(self, document: Document, hint: str, issued: set[str]) -> None:
        """`hint` tells the agent how to see a node. `issued` has the short ids ever given out."""
        self.ids, self._seen = ShortIds(document, issued=issued), Seen(hint=hint)
        self._quotable: Quotable | None = None
        self._shown: list[Span] = []
        self._by_format: dict[str, tuple[ShortIds, Seen]] = {}
        """What was known when the file was last of another format, as before it was broken."""

    @property
    def document(self) -> Document:
        return self.ids.document

    @property
    def quotable(self) -> Quotable:
        self._quotable = self._quotable or readable(self.document)
        return self._quotable

    def context(self) -> Context:
        """Give a context for views with ids, which the session remembers."""
        return Context(self.document, self.ids, seen=self._seen)

    def add_shown(self, stretches: Sequence[Span]) -> None:
        """Note that the agent has been shown some stretches of the `quotable` text."""
        joined: list[Span] = []
        for start, end in sorted([*self._shown, *stretches]):
            if joined and start <= joined[-1].end:
                earlier = joined.pop()
                start, end = earlier.start, max(end, earlier.end)
            joined.append(Span(start, end))
        self._shown = joined
        self._seen.add_lines(self.document, self.quotable, joined)

    def consider(self, operations: Sequence[Operation], policy: Policy) -> Result:
        """Judge the agent's patch, and leave the session as it is."""
        return judge_operations(
            self.document, operations, policy=policy, seen=self._seen, check=self._stale_sections
        )

    def accept(self, result: Result, ids: ShortIds) -> None:
        """Go on from the document of an accepted patch, to which `ids` belong."""
        assert result.outcome is not None, "Only an accepted patch has a document."
        self._seen.add_written(result.outcome)
        self._go_on(ids)

    def update(self, newer: Document, *, by_others: bool, earlier: ShortIds | None = None) -> None:
        """Go on from another version. After an undo, nodes get their `earlier` names back."""
        self._by_format[self.document.format.name] = self.ids, self._seen
        blank = ShortIds(newer, issued=self.ids.issued), Seen(hint=self._seen.hint)
        ids, seen = self._by_format.pop(newer.format.name, blank)
        self._seen = seen.carried_over(ids.document, newer, by_others=by_others)
        self._go_on(ids.follow(newer, earlier))

    def placed_names(self) -> PlacedNames:
        names = self.ids.names
        if not names:
            return {}
        nodes = enumerate(self.document)
        return {(place, node.type): names[node.id] for place, node in nodes if node.id in names}

    def named(self, document: Document, names: PlacedNames) -> ShortIds:
        """Give an earlier version, which was read again, the short ids that it had."""
        keys = {node.id: (place, node.type) for place, node in enumerate(document)}
        by_id = {node_id: names[key] for node_id, key in keys.items() if key in names}
        return ShortIds(document, by_id if len(by_id) == len(names) else {}, self.ids.issued)

    def _go_on(self, ids: ShortIds) -> None:
        self.ids, self._quotable, self._shown = ids, None, []

    def _stale_sections(self, result: Result) -> Iterator[Issue]:
        """A section's title vouches for its content, but not for what others have just written."""
        by_id = [n.operation if isinstance(n, Targeted) else n for n in result.operations]
        if by_id != list(result.operations):
            told = list(self._seen.objections(result))
            issues = self._seen.objections(replace(result, operations=by_id))
            yield from (each for each in issues if each.code == "stale-patch" and each not in told)
