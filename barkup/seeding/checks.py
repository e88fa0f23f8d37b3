"""Declared checks, which grade a request that has no one right answer, such as "shorten this"."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from barkup.document.document import Document
from barkup.document.nodes import Node, content_key, text_of
from barkup.errors import BarkupError
from barkup.seeding.comparison import unlike, unlike_outside
from barkup.seeding.scope import Scope, as_read
from barkup.text.wording import plural, quote, suggest

_KEYS = ("within", "shorter", "keeps", "lacks", "function")
_THINGS = ("words", "links", "nodes")
_SPACED_LETTER = r"[^\W\u2e80-\u9fff]"
"""A letter of a script that puts spaces between its words."""


@dataclass(frozen=True)
class Checks:
    """What must be true of an edited document. Every check also requires that something changed."""

    data: Mapping[str, Any]
    """The checks as a task's row holds them."""

    @classmethod
    def from_dict(cls, data: object) -> "Checks":
        checks = _table(data, "checks", _KEYS)
        for key, value in checks.items():
            if key in ("keeps", "lacks"):
                _check_things(_table(value, f"checks.{key}", _THINGS), key)
            elif key == "shorter":
                is_share = isinstance(value, float) and 0 < value < 1
                _require(value is True or is_share, key, "true, or a share such as 0.7", value)
            elif key == "within":
                _require(_is_text(value), key, "the title of a section", value)
            else:
                is_named = _is_text(value) and bool(re.fullmatch(r".+\.py:\w+", value))
                _require(is_named, key, 'named like "checks.py:my_check"', value)
        return cls(checks)

    @property
    def function(self) -> str | None:
        """The user's own check, as `FILE.py:NAME`. A study calls it, and `faults` does not."""
        return self.data.get("function")

    def scope(self, original: Document) -> Scope:
        """Give the part of the document that may change, which the other checks are about."""
        return Scope.named(original, self.data.get("within"))

    def faults(self, original: Document, edited: Document) -> Iterator[str]:
        if not any(unlike(original, original, edited)):
            yield "Nothing has changed."
            return
        before, after = self.scope(original), Scope.named(edited, None)
        if (name := self.data.get("within")) is not None:
            if (section := before.after_edit(edited, name)) is None:
                yield f"The section {quote(name)} is gone."
                return
            after = section
            for fault in unlike_outside(original, before.ids, edited, after.ids):
                yield f"Something outside {quote(name)} has changed. {fault}"
        if shorter := self.data.get("shorter"):
            yield from _length_faults(len(before.text), len(after.text), shorter)
        yield from _lost(self.data.get("keeps", {}), before, after)
        yield from _left(self.data.get("lacks", {}), after)

    def idle(self, original: Document) -> Iterator[str]:
        """Name the checks that cannot fail on this document, since it lacks what they keep."""
        keeps, scope = self.data.get("keeps", {}), self.scope(original)
        if keeps.get("links") is True and not scope.links:
            yield "keeps.links finds no link"
        for name in keeps.get("nodes", ()):
            if not _selected(scope, name):
                yield f"keeps.nodes finds no {quote(name)}"


def _length_faults(before: int, after: int, shorter: float) -> Iterator[str]:
    most = before - 1 if shorter is True else int(before * shorter)
    if not after:
        yield "No words are left."
    elif after > most:
        yield f"It has {plural(after, 'character')}, and may have {most:,} of its {before:,}."


def _lost(keeps: Mapping[str, Any], before: Scope, after: Scope) -> Iterator[str]:
    for words in keeps.get("words", ()):
        if not _says(after, words):
            yield f"The words {quote(words)} are missing."
    for address in _addresses(keeps, before):
        is_hidden = before.links.get(address) and not after.links.get(address)
        if address not in after.links or is_hidden:
            yield f"The link to {quote(address)} is missing."
    for name in keeps.get("nodes", ()):
        old, new = (Counter(_content(n, s) for n in _selected(s, name)) for s in (before, after))
        if old - new:
            yield f"A node {quote(name)} is changed or gone."


def _left(lacks: Mapping[str, Any], after: Scope) -> Iterator[str]:
    for words in lacks.get("words", ()):
        if _says(after, words):
            yield f"The words {quote(words)} are there."
    for address in _addresses(lacks, after):
        if address in after.links:
            yield f"The link to {quote(address)} is there."
    for name in lacks.get("nodes", ()):
        if _selected(after, name):
            yield f"A node {quote(name)} is there."


def _addresses(things: Mapping[str, Any], scope: Scope) -> list[str]:
    links = things.get("links", ())
    return list(scope.links if links is True else links)


def _says(scope: Scope, words: str) -> bool:
    """Look for whole words, in any letter case and with either kind of apostrophe."""
    title = text_of(scope.heading) if scope.heading else ""
    text, words = (
        as_read(each.casefold().replace("\u2019", "'")) for each in (f"{title} {scope.text}", words)
    )
    start = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, words[0]) else ""
    end = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, words[-1]) else ""
    return re.search(start + re.escape(words) + end, text) is not None


def _selected(scope: Scope, name: str) -> list[Node]:
    nodes = [scope.heading, *scope.elements()]
    return [node for node in nodes if node and name in (node.type, node.saved_id, node.name)]


def _content(node: Node, scope: Scope) -> Hashable:
    """Give what a node says: its words and links, or all of it where white space counts."""
    if scope.document.format.keeps_space(node) or not text_of(node).strip():
        return content_key(node)
    alone = Scope(scope.document, [node])
    return node.type, alone.text, tuple(alone.links)


def _table(value: object, place: str, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict) or not value:
        raise BarkupError(f"{place} must hold some of {', '.join(keys)}, not {quote(value)}.")
    for key in value:
        if key not in keys:
            raise BarkupError(f"{place} has no key {quote(key)}. {suggest(key, keys)}")
    return value


def _check_things(things: Mapping[str, object], check: str) -> None:
    for key, value in things.items():
        is_list = isinstance(value, list) and bool(value) and all(map(_is_text, value))
        if key == "links":
            _require(is_list or value is True, f"{check}.links", "true, or a list of texts", value)
        else:
            _require(is_list, f"{check}.{key}", "a list of texts", value)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _require(holds: bool, key: str, wanted: str, value: object) -> None:
    if not holds:
        raise BarkupError(f"checks.{key} must be {wanted}, not {quote(value)}.")
