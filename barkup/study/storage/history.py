"""The state of a run, from replaying its journal and its lock's amendments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from barkup.errors import BarkupError
from barkup.study.budget import Spend
from barkup.study.report.cells import Cell, Status
from barkup.study.storage.events import VERSION, Codec, Exchange, with_grade
from barkup.study.storage.journal import Event, damaged, read_events
from barkup.study.storage.lock import Lock
from barkup.study.storage.terms import Key
from barkup.text.wording import quote


@dataclass(frozen=True, slots=True)
class SetAside:
    """All that was known of a cell when an amendment changed its terms."""

    result: Cell | None
    exchanges: list[Exchange] | None
    started: bool
    amendment: Mapping[str, Any]


@dataclass
class RunState:
    """The state of a run. Adding an event for the second time changes nothing."""

    results: dict[Key, Cell] = field(default_factory=dict)
    exchanges: dict[Key, list[Exchange]] = field(default_factory=dict)
    """The exchanges of each cell so far."""
    started: set[Key] = field(default_factory=set)
    exclusions: list[Event] = field(default_factory=list)
    excluded: dict[Key, str] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    spent: dict[str, Spend] = field(default_factory=dict)
    """What each model has used."""
    locks: set[str] = field(default_factory=set)
    """The digests of the locks under which a subject has answered or started."""
    set_aside: dict[tuple[Key, str], SetAside] = field(default_factory=dict)
    """Superseded results, oldest first, by cell and the hash of the terms that it ran under."""
    versions: dict[str, None] = field(default_factory=dict)
    """The versions of barkup that have run cells."""
    is_chained: bool = False
    """Whether a barkup that links the journal's lines has run cells."""
    codec: Codec = field(default_factory=Codec)
    _amendments: int = 0
    _lock: str = ""

    @classmethod
    def read(cls, folder: Path, lock: Lock | None) -> "RunState":
        history = cls()
        for place, event in read_events(folder):
            try:
                if event.get("version") == VERSION and "link" not in event:
                    raise damaged(place, ", since its links were taken out")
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
            for *cell, grade in amendment.get("regraded", ()):
                self._regrade(Key(*cell), grade)

    def add(self, event: Event) -> None:
        """Take in one event of the journal. Each kind of event has a method `_add_KIND`."""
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

    def _set_aside(self, key: Key, terms: str, amendment: Mapping[str, object]) -> None:
        self.set_aside[key, terms] = SetAside(
            result=self.results.pop(key, None),
            exchanges=self.exchanges.pop(key, None),
            started=key in self.started,
            amendment=amendment,
        )
        self.started.discard(key)

    def _restore(self, key: Key, terms: str) -> None:
        earlier = self.set_aside.pop((key, terms), SetAside(None, None, False, {}))
        if earlier.result:
            self.results[key] = earlier.result
        if earlier.exchanges:
            self.exchanges[key] = earlier.exchanges
        if earlier.started:
            self.started.add(key)

    def _regrade(self, key: Key, grade: Mapping[str, Any] | None) -> None:
        """Give a result its new grade. With none, the cell needs more replies than it has."""
        result = self.results.pop(key, None)
        if result and grade is not None:
            self.results[key] = with_grade(result, grade)

    def _charge(self, model: str, spend: Spend) -> None:
        self.spent[model] = self.spent.get(model, Spend()) + spend

    def _add_open(self, event: Event) -> None:
        if (version := event["version"]) not in (1, VERSION):
            raise BarkupError(
                f"This barkup reads journals of version 1 and 2, not {quote(version)}."
            )
        self.is_chained |= version == VERSION
        self._lock = event["lock"]
        self.versions[event["barkup"]] = None
        self.notes |= dict.fromkeys(event["notes"])

    def _add_text(self, event: Event) -> None:
        self.codec.texts[event["id"]] = event["text"]

    def _add_start(self, event: Event) -> None:
        self.started.add(Key(*event["cell"]))
        self.locks.add(self._lock)

    def _add_exchange(self, event: Event) -> None:
        key = Key(*event["cell"])
        if self.finished(key) or event["round"] <= len(self.exchanges.get(key, ())):
            return
        exchange = self.codec.read_exchange(event)
        self.exchanges.setdefault(key, []).append(exchange)
        self.locks.add(self._lock)
        self._charge(key.model, exchange.spend)

    def _add_result(self, event: Event) -> None:
        key = Key(*event["cell"])
        if self.finished(key):
            return
        cell = self.results[key] = self.codec.read_result(event, self.exchanges.get(key, ()))
        if cell.status == "invalid":
            self.started.discard(key)
            return
        self.locks.add(self._lock)
        if key not in self.exchanges:
            spend = Spend(cell.input_tokens or 0, cell.output_tokens or 0, cell.cost or 0.0)
            self._charge(key.model, spend)

    def _add_exclude(self, event: Event) -> None:
        if event not in self.exclusions:
            self.exclusions.append(event)
            self.excluded |= {Key(*cell): event["reason"] for cell in event["cells"]}
