"""What a model is told of a session's earlier requests. Old views and replies are not kept."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import (
    ABSENT,
    TIDYING,
    Added,
    Effect,
    FieldSet,
    Moved,
    Outcome,
    Removed,
)
from barkup.document.nodes import Node, own_text
from barkup.document.sections import siblings_from
from barkup.editing.context import Context
from barkup.editing.context.room import size
from barkup.editing.short_ids import ShortIds
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.tracking.view import readable
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, plural, quote

KEPT = 100
"""How many requests a session remembers."""
_REQUESTS, _LONGEST_REQUEST, _ECHO = 6000, 1500, 4000
"""The most characters that a model is told of all requests, of one, and of the last edit."""
_RECENT = 20
"""The most nodes, or changed passages, that are remembered of one edit."""
ENDINGS = {
    "applied": "Done.",
    "asked": "You asked:",
    "answered": "You answered:",
    "gave-up": "Not done.",
    "undone": "Done, and then undone.",
}


class PastRequest(NamedTuple):
    """One earlier request of a session, and what came of it."""

    request: str
    status: str
    """How the request ended, as a key of `ENDINGS`."""
    question: str = ""
    """What the model asked or answered."""
    echo: str = ""
    """How the edit left the document different, so that "undo that" can be answered."""
    nodes: tuple[str, ...] = ()
    """The short ids of the nodes that the request was about."""


class History(NamedTuple):
    """The earlier requests of a session, oldest first."""

    exchanges: tuple[PastRequest, ...] = ()

    def adding(self, exchange: PastRequest) -> "History":
        """Add an exchange. Only the last edit keeps its echo."""
        earlier = self.exchanges[1 - KEPT :]
        if exchange.echo:
            earlier = tuple(each._replace(echo="") for each in earlier)
        return History((*earlier, exchange))

    def extending(self, exchange: PastRequest) -> "History":
        """Add an edit that applies more of the same proposal as the last edit did."""
        places = [at for at, each in enumerate(self.exchanges) if each.status == "applied"]
        if not places:
            return self.adding(exchange)
        exchanges = list(self.exchanges)
        last = exchanges.pop(places[-1])
        echo = clip(f"{last.echo}\n{exchange.echo}".strip(), _ECHO)
        nodes = tuple(dict.fromkeys([*exchange.nodes, *last.nodes]))[:_RECENT]
        return History(tuple(exchanges)).adding(exchange._replace(echo=echo, nodes=nodes))

    def without_echo(self) -> "History":
        return History(tuple(each._replace(echo="") for each in self.exchanges))

    def undoing(self) -> "History":
        """Mark the last request that changed the document as undone."""
        exchanges = list(self.exchanges)
        for place, each in reversed(list(enumerate(exchanges))):
            if each.status == "applied" and each.nodes:
                exchanges[place] = each._replace(status="undone", echo="")
                break
        return History(tuple(exchanges))

    def recent(self) -> list[str]:
        """List the short ids of the nodes that were last talked about."""
        return next((list(each.nodes) for each in reversed(self.exchanges) if each.nodes), [])

    def query(self, request: str) -> str:
        """Add the open requests to the words to search for, since "try again" says little alone."""
        words = [request]
        for each in reversed(self.exchanges[-3:]):
            if each.status == "applied":
                break
            words += [each.request, each.question]
        return "\n".join(words)

    def requests(self) -> list[str]:
        """Write out as many earlier requests as fit, since any may have set a lasting rule."""
        lines, room = [], _REQUESTS
        for each in reversed(self.exchanges):
            request, said = (clip(text, _LONGEST_REQUEST) for text in (each.request, each.question))
            line = f"- {request}\n  {ENDINGS[each.status]} {said}".rstrip()
            if (room := room - len(line)) < 0:
                break
            lines.append(line)
        title = (
            "Earlier requests, oldest first. Their rules still hold, unless a newer one differs:"
        )
        return ["\n".join([title, *reversed(lines)])] if lines else []

    def told(self) -> list[str]:
        """Write the notes for a prompt: the earlier requests, and the echo of the last edit."""
        title = "Your last edit is already in the document above. This is what it changed:"
        # Without this, a small model searches for the words that it replaced.
        rule = "Quote only what it now reads."
        return [
            *self.requests(),
            *(f"{title}\n{each.echo}\n{rule}" for each in self.exchanges if each.echo),
        ]


def applied(request: str, outcome: Outcome, ids: ShortIds, *, quoted: bool) -> PastRequest:
    """Record a request whose edit was applied. `ids` are the short ids of the edited document."""
    subjects: dict[tuple[str, object], tuple[Effect, Node | None]] = {}
    for effect in outcome.effects:
        if effect.op_index != TIDYING:
            passage = _passage(outcome, effect)
            aspect = (effect.field, effect.key) if isinstance(effect, FieldSet) else type(effect)
            key = (passage.id, None) if passage else (effect.node_id, aspect)
            subjects.setdefault(key, (effect, passage))
    lines, room = [], _ECHO
    nodes: list[str] = []
    for count, (effect, passage) in enumerate(subjects.values()):
        if room < 100:
            lines.append(f"- ({plural(len(subjects) - count, 'more change')})")
            break
        for line in _before(effect, passage, outcome, ids, room):
            lines.append(f"- {line}")
            room -= len(line)
        nodes += _places(outcome, passage.id if passage else effect.node_id)
    if outcome.effects and not nodes:
        nodes = [outcome.after.root.id]
    names = tuple(map(ids.name, list(dict.fromkeys(nodes))[:_RECENT]))
    echo = _changed_lines(outcome) if quoted else "\n".join(lines)
    return PastRequest(request, "applied", echo=echo, nodes=names)


def _changed_lines(outcome: Outcome) -> str:
    """Describe an edit by its lines in the text that a model quotes, before and after."""
    old, new = (
        readable(each).text.replace("\r\n", "\n") for each in (outcome.before, outcome.after)
    )
    changes = (
        f"It read:\n{each['old'].strip()}\nIt now reads:\n{each['new'].strip() or '(nothing)'}"
        for each in islice(quotes_for(old, changes_between(old, new)), _RECENT)
    )
    return clip("\n".join(changes), _ECHO)


def _passage(outcome: Outcome, effect: Effect) -> Node | None:
    """Find the old paragraph whose words or formatting an effect changes, if it is still there."""
    start = effect.parent_id if isinstance(effect, Added | Removed | Moved) else effect.node_id
    lineage = list(outcome.before.lineage(start)) if start in outcome.before else []
    for node in lineage[1:] if isinstance(effect, FieldSet) else lineage:
        if node.id in outcome.after and own_text(node).strip():
            return node
    return None


def _before(
    effect: Effect, passage: Node | None, outcome: Outcome, ids: ShortIds, room: int
) -> Iterator[str]:
    """Say how the document was before one effect, in about `room` characters at most."""
    before, node_id = outcome.before, effect.node_id

    def markup(node: Node) -> str:
        fits = size(node, room) <= room / 2
        return Context(before).without_ids(node) if fits else f"a long {quote(node.type)}"

    if passage is not None:
        now = markup(outcome.after.node(passage.id))
        yield f"{quote(ids.name(passage.id))} was {markup(passage)}\n  It now reads {now}"
    elif node_id not in before:
        if isinstance(effect, Added) and node_id in outcome.after and effect.parent_id in before:
            yield f"{quote(ids.name(node_id))} was not there."
    elif isinstance(effect, Removed):
        yield f"{_place(before, node_id, ids)} stood {markup(before.node(node_id))}"
    elif node_id not in outcome.after:
        return
    elif isinstance(effect, Moved):
        yield f"{_place(before, node_id, ids)} stood {quote(ids.name(node_id))}."
    elif isinstance(effect, FieldSet) and effect.field in ("attribute", "type", "name"):
        value = "absent" if effect.before is ABSENT else write_json(effect.before)
        value = value if len(value) <= room else "too long to repeat"
        yield f"The {quote(effect.key or effect.field)} of {quote(ids.name(node_id))} was {value}."


def _place(before: Document, node_id: str, ids: ShortIds) -> str:
    earlier, later = siblings_from(before, before.node(node_id), 50)
    above = list(before.lineage(node_id))[1:]
    for how, nodes in (("After", earlier), ("Before", later), ("Inside", above)):
        for node in nodes:
            if node.id in ids.document:
                return f"{how} {quote(ids.name(node.id))}"
    return "In the document"


def _places(outcome: Outcome, node_id: str) -> Iterable[str]:
    """Give the node's id, or else that of its nearest neighbour which is left."""
    if node_id in outcome.after or node_id not in outcome.before:
        return [node_id] if node_id in outcome.after else []
    earlier, later = siblings_from(outcome.before, outcome.before.node(node_id), 50)
    near = [*earlier, *later, *outcome.before.lineage(node_id)]
    return [node.id for node in near if node.id in outcome.after][:1]
