"""What a journal's events mean, and how to write each kind.

A long text, such as a system prompt, is written once as a `text` event. Other events name it.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from barkup import __version__
from barkup.analysis.cells import Cell, Status
from barkup.editing.messages import Message, Reply
from barkup.errors import BarkupError
from barkup.study.budget import Spend, estimate_tokens
from barkup.study.hashing import short_digest
from barkup.study.storage.folder import now
from barkup.study.storage.journal import Event, damaged, read_events
from barkup.study.storage.lock import Lock
from barkup.study.storage.terms import Key
from barkup.text.wording import quote

VERSION = 1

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
    "citations": "citations",
    "differences": "differences",
    "seeded": "seeded",
    "diff": "diff",
    "collateral": "collateral",
    "conduct": "conduct",
    "criticalFailures": "critical_failures",
}


@dataclass(frozen=True, slots=True)
class Exchange:
    sent: Sequence[Message]
    reply: Reply
    cost: float | None = None
    seconds: float = 0.0

    @property
    def characters(self) -> int:
        return count_characters(self.sent) + len(self.reply.text)

    @property
    def spend(self) -> Spend:
        """What counts against a budget, which must hold even where usage is not reported."""
        sent, received = self.reply.input_tokens, self.reply.output_tokens
        if sent is None:
            sent = estimate_tokens(count_characters(self.sent))
        if received is None:
            received = estimate_tokens(len(self.reply.text))
        return Spend(sent, received)


def count_characters(messages: Iterable[Message]) -> int:
    return sum(len(message["content"]) for message in messages)


@dataclass(frozen=True, slots=True)
class SetAside:
    """All that was known of a cell when an amendment changed its terms."""

    result: Cell | None
    exchanges: list[Exchange] | None
    started: bool
    amendment: Mapping[str, Any]


@dataclass
class History:
    """The state of a run. Adding an event for the second time changes nothing."""

    results: dict[Key, Cell] = field(default_factory=dict)
    exchanges: dict[Key, list[Exchange]] = field(default_factory=dict)
    """Those of the cells that are not yet finished."""
    started: set[Key] = field(default_factory=set)
    exclusions: list[Event] = field(default_factory=list)
    excluded: dict[Key, str] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    spent: dict[str, Spend] = field(default_factory=dict)
    """By model."""
    locks: set[str] = field(default_factory=set)
    """The digests of the locks under which a subject has answered or started."""
    set_aside: dict[tuple[Key, str], SetAside] = field(default_factory=dict)
    """By cell and the hash of the terms that it ran under, the oldest first."""
    versions: dict[str, None] = field(default_factory=dict)
    """Those of barkup that have run cells."""
    _amendments: int = 0
    _lock: str = ""
    _texts: dict[str, str] = field(default_factory=dict)
    _messages: dict[tuple[Any, str], Message] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path, lock: Lock | None) -> "History":
        history = cls()
        for place, event in read_events(folder):
            try:
                if lock and event["event"] == "open":
                    history.follow(lock, event["lock"])
                history.add(event)
            except (LookupError, TypeError, ValueError, AttributeError):
                raise damaged(place) from None
        if lock:
            history.follow(lock, lock.digest)
        return history

    def follow(self, lock: Lock, digest: str) -> None:
        """Take in the amendments up to the point where the lock had this digest."""
        reached = lock.lineage.index(digest) if digest in lock.lineage else 0
        for amendment in lock.amendments[self._amendments : reached]:
            self._amendments += 1
            for *cell, terms in amendment.get("setAside", ()):
                self._set_aside(Key(*cell), terms, amendment)
            for *cell, terms in amendment.get("restored", ()):
                self._restore(Key(*cell), terms)

    def add(self, event: Event) -> None:
        getattr(self, f"_add_{event['event']}")(event)

    def finished(self, key: Key) -> bool:
        return key in self.results and self.results[key].status != "invalid"

    def closed(self, key: Key) -> bool:
        """Whether the cell must not be run, or run again."""
        return self.finished(key) or key in self.started or key in self.excluded

    def status(self, key: Key) -> Status:
        if key in self.excluded:
            return "excluded"
        if key in self.started and not self.finished(key):
            return "abandoned"
        return self.results[key].status if key in self.results else "missing"

    def seen(self) -> set[Key]:
        return {*filter(self.finished, self.results), *self.started, *self.exchanges}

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
        event: dict[str, Any] = {"event": "result", "cell": key}
        for name, attribute in _RESULT_FIELDS.items():
            if (value := getattr(cell, attribute)) not in (None, (), [], {}):
                event[name] = dict(value) if isinstance(value, Mapping) else value
        if cell.answer is not None:
            event["answer"] = self._name_text(cell.answer, texts)
        event["transcript"] = self._name_messages(cell.transcript, texts)
        return [*texts.values(), event]

    def _name_messages(self, messages: Sequence[Message], new: dict[str, Event]) -> list[list[str]]:
        return [[each["role"], self._name_text(each["content"], new)] for each in messages]

    def _name_text(self, text: str, new: dict[str, Event]) -> str:
        name = short_digest(text)
        if name not in self._texts:
            new[name] = {"event": "text", "id": name, "text": text}
        return name

    def _read_messages(self, named: Sequence[Sequence[Any]]) -> tuple[Message, ...]:
        for role, name in named:
            if (role, name) not in self._messages:
                self._messages[role, name] = {"role": role, "content": self._texts[name]}
        return tuple(self._messages[role, name] for role, name in named)

    def _set_aside(self, key: Key, terms: str, amendment: Mapping[str, Any]) -> None:
        known = self.results.pop(key, None), self.exchanges.pop(key, None), key in self.started
        self.set_aside[key, terms] = SetAside(*known, amendment)
        self.started.discard(key)

    def _restore(self, key: Key, terms: str) -> None:
        earlier = self.set_aside.pop((key, terms), SetAside(None, None, False, {}))
        if earlier.result:
            self.results[key] = earlier.result
        if earlier.exchanges:
            self.exchanges[key] = earlier.exchanges
        if earlier.started:
            self.started.add(key)

    def _charge(self, model: str, spend: Spend) -> None:
        self.spent[model] = self.spent.get(model, Spend()) + spend

    def _add_open(self, event: Event) -> None:
        if event["version"] != VERSION:
            raise BarkupError(
                f"This barkup reads journals of version {VERSION}, not {quote(event['version'])}."
            )
        self._lock = event["lock"]
        self.versions[event["barkup"]] = None
        self.notes |= dict.fromkeys(event["notes"])

    def _add_text(self, event: Event) -> None:
        self._texts[event["id"]] = event["text"]

    def _add_start(self, event: Event) -> None:
        self.started.add(Key(*event["cell"]))
        self.locks.add(self._lock)

    def _add_exchange(self, event: Event) -> None:
        key = Key(*event["cell"])
        if self.finished(key) or event["round"] <= len(self.exchanges.get(key, ())):
            return
        usage = event["inputTokens"], event["outputTokens"]
        reply = Reply(self._texts[event["reply"]], event["stopReason"], event["cutOff"], *usage)
        sent = self._read_messages(event["sent"])
        exchange = Exchange(sent, reply, event["cost"], event["seconds"])
        self.exchanges.setdefault(key, []).append(exchange)
        self.locks.add(self._lock)
        self._charge(key.model, exchange.spend)

    def _add_result(self, event: Event) -> None:
        key = Key(*event["cell"])
        if self.finished(key):
            return
        fields = {_RESULT_FIELDS[name]: event[name] for name in event if name in _RESULT_FIELDS}
        if "answer" in event:
            fields["answer"] = self._texts[event["answer"]]
        if exchanges := self.exchanges.get(key):
            fields["cut_off"] = any(exchange.reply.cut_off for exchange in exchanges)
        cell = Cell(*key, **fields, transcript=self._read_messages(event["transcript"]))
        self.results[key] = cell
        if cell.status == "invalid":
            self.started.discard(key)
            return
        self.locks.add(self._lock)
        if self.exchanges.pop(key, None) is None:
            spend = Spend(cell.input_tokens or 0, cell.output_tokens or 0, cell.cost or 0.0)
            self._charge(key.model, spend)

    def _add_exclude(self, event: Event) -> None:
        if event not in self.exclusions:
            self.exclusions.append(event)
            self.excluded |= {Key(*cell): event["reason"] for cell in event["cells"]}


def open_event(lock_digest: str, notes: Sequence[str]) -> Event:
    header = {"event": "open", "version": VERSION, "barkup": __version__}
    return {**header, "at": now(), "lock": lock_digest, "notes": list(notes)}


def start_event(key: Key) -> Event:
    return {"event": "start", "cell": key, "at": now()}


def exclude_event(keys: Iterable[Key], reason: str) -> Event:
    return {"event": "exclude", "at": now(), "reason": reason, "cells": [list(key) for key in keys]}
