"""The events of a journal, written and read."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from barkup import __version__
from barkup.editing.messages import Message, Reply
from barkup.study.budget import Spend, estimate_tokens
from barkup.study.hashing import short_digest
from barkup.study.report.cells import Cell
from barkup.study.storage.folder import now
from barkup.study.storage.journal import Event
from barkup.study.storage.terms import Key

VERSION = 2
"""The version of the journals that barkup writes. Those of version 1 have no links."""
PROMPT_TOO_LONG = "prompt_too_long"
"""The stop reason of the empty reply that stands for a provider's refusal of a long prompt."""

_RESULT_FIELDS = {
    "status": "status",
    "outcome": "outcome",
    "reason": "reason",
    "firstOutcome": "first_outcome",
    "rounds": "rounds",
    "order": "order",
    "characters": "characters",
    "retryCharacters": "retry_characters",
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cost": "cost",
    "seconds": "seconds",
    "checks": "checks",
    "numbers": "numbers",
    "citations": "citations",
    "differences": "differences",
    "seeded": "seeded",
    "diff": "diff",
    "collateral": "collateral",
    "conduct": "conduct",
    "criticalFailures": "critical_failures",
}
_MEASURES = (
    "order",
    "characters",
    "retryCharacters",
    "inputTokens",
    "outputTokens",
    "cost",
    "seconds",
)
_GRADE_FIELDS = {name: field for name, field in _RESULT_FIELDS.items() if name not in _MEASURES}


def grade_of(cell: Cell) -> dict[str, object]:
    """Give, as JSON data, the fields of a result that grading decides."""
    grade = {name: getattr(cell, field) for name, field in _GRADE_FIELDS.items()}
    return dict(json.loads(json.dumps(grade, default=dict)))


def with_grade(cell: Cell, grade: Mapping[str, Any]) -> Cell:
    return replace(cell, **{_GRADE_FIELDS[name]: value for name, value in grade.items()})


@dataclass(frozen=True, slots=True)
class Exchange:
    """One call to a model: the messages sent, and its reply."""

    sent: Sequence[Message]
    reply: Reply
    cost: float | None = None
    seconds: float = 0.0

    @property
    def characters(self) -> int:
        return count_characters(self.sent) + len(self.reply.text)

    @property
    def spend(self) -> Spend:
        """The tokens that count against a budget, estimated where the server reported none."""
        if self.reply.stop_reason == PROMPT_TOO_LONG:
            return Spend()
        sent, received = self.reply.input_tokens, self.reply.output_tokens
        if sent is None:
            sent = estimate_tokens(count_characters(self.sent))
        if received is None:
            received = estimate_tokens(len(self.reply.text))
        return Spend(sent, received)


def count_characters(messages: Iterable[Message]) -> int:
    return sum(len(message["content"]) for message in messages)


class Codec:
    """A translator of exchanges and results into events, and back.

    A text, such as a system prompt, is written once as a `text` event. Other events give its hash.
    """

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._messages: dict[tuple[object, str], Message] = {}

    def exchange_events(self, key: Key, number: int, exchange: Exchange) -> list[Event]:
        texts: dict[str, Event] = {}
        reply = exchange.reply
        event = {
            "event": "exchange",
            "cell": key,
            "round": number,
            "at": now(),
            "sent": self._name_messages(exchange.sent, texts),
            "reply": self._name_text(reply.text, texts),
            "stopReason": reply.stop_reason,
            "cutOff": reply.cut_off,
            "inputTokens": reply.input_tokens,
            "outputTokens": reply.output_tokens,
            "cost": exchange.cost,
            "seconds": exchange.seconds,
        }
        if schema := getattr(exchange.sent, "schema", None):
            event["schema"] = self._name_text(json.dumps(asdict(schema)), texts)
        return [*texts.values(), event]

    def result_events(self, key: Key, cell: Cell) -> list[Event]:
        texts: dict[str, Event] = {}
        event: dict[str, object] = {"event": "result", "cell": key}
        for name, attribute in _RESULT_FIELDS.items():
            if (value := getattr(cell, attribute)) not in (None, (), [], {}):
                event[name] = dict(value) if isinstance(value, Mapping) else value
        if cell.answer is not None:
            event["answer"] = self._name_text(cell.answer, texts)
        event["transcript"] = self._name_messages(cell.transcript, texts)
        return [*texts.values(), event]

    def read_exchange(self, event: Event) -> Exchange:
        usage = event["inputTokens"], event["outputTokens"]
        reply = Reply(self.texts[event["reply"]], event["stopReason"], event["cutOff"], *usage)
        sent = self._read_messages(event["sent"])
        return Exchange(sent, reply, event["cost"], event["seconds"])

    def read_result(self, event: Event, exchanges: Sequence[Exchange]) -> Cell:
        fields = {_RESULT_FIELDS[name]: event[name] for name in event if name in _RESULT_FIELDS}
        if "answer" in event:
            fields["answer"] = self.texts[event["answer"]]
        if exchanges:
            fields["cut_off"] = any(exchange.reply.cut_off for exchange in exchanges)
        fields["transcript"] = self._read_messages(event["transcript"])
        return Cell(*event["cell"], **fields)

    def _name_messages(self, messages: Sequence[Message], new: dict[str, Event]) -> list[list[str]]:
        return [[each["role"], self._name_text(each["content"], new)] for each in messages]

    def _name_text(self, text: str, new: dict[str, Event]) -> str:
        name = short_digest(text)
        if name not in self.texts:
            new[name] = {"event": "text", "id": name, "text": text}
        return name

    def _read_messages(self, named: Sequence[Sequence[Any]]) -> tuple[Message, ...]:
        for role, name in named:
            if (role, name) not in self._messages:
                self._messages[role, name] = {"role": role, "content": self.texts[name]}
        return tuple(self._messages[role, name] for role, name in named)


def open_event(lock_digest: str, notes: Sequence[str]) -> Event:
    header = {"event": "open", "version": VERSION, "barkup": __version__}
    return {**header, "at": now(), "lock": lock_digest, "notes": list(notes)}


def start_event(key: Key) -> Event:
    return {"event": "start", "cell": key, "at": now()}


def exclude_event(keys: Iterable[Key], reason: str) -> Event:
    return {"event": "exclude", "at": now(), "reason": reason, "cells": [list(key) for key in keys]}
