"""A JSON file rewritten to hold a new value, with the text of every unchanged part kept."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from barkup.text.jsonstyle import JsonStyle
from barkup.text.jsontext import parse_json, write_json

_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_skip_value = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """An item of an array or an entry of an object, and where the file has it."""

    value: Any
    lead: int
    """Where its key starts, if it has one."""
    start: int
    end: int


class _Revision(NamedTuple):
    old: _Member
    new: Any


def rewritten(text: str, value: Any, style: JsonStyle) -> str:
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    root = _Member(parse_json(text), start, start, end)
    parts = [text[:start]]
    # A stack, since the deepest documents nest further than Python recurses.
    pending: list[str | _Revision] = [text[end:], _Revision(root, value)]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            parts.append(part)
        else:
            pending.extend(reversed(list(_revised(text, style, *part))))
    return "".join(parts)


def _revised(text: str, style: JsonStyle, old: _Member, new: Any) -> Iterator[str | _Revision]:
    if _identical(old.value, new):
        yield text[old.start : old.end]
    elif new and old.value and _container(new) is _container(old.value) is not None:
        yield from _revised_members(text, style, old, new)
    else:
        # The space before a member tells whether it starts a line, and how far in.
        lead = old.lead
        while lead and text[lead - 1].isspace():
            lead -= 1
        yield _fresh(new, text[lead : old.lead], style)


def _revised_members(
    text: str, style: JsonStyle, old: _Member, new: dict[str, Any] | list[Any]
) -> Iterator[str | _Revision]:
    members = list(_members(text, old))
    opening = text[old.start + 1 : members[0].lead]
    gaps = [text[left.end : right.lead] for left, right in pairwise(members)]
    usual_gap = min(gaps, key=len, default="," + opening if "\n" in opening else _comma(style))
    if isinstance(new, dict):
        places = {key: place for place, key in enumerate(old.value)}
        partners = [places.get(key) for key in new]
        entries: list[tuple[str | None, Any]] = list(new.items())
    else:
        partners, entries = _partners(old.value, new), [(None, item) for item in new]
    yield text[old.start] + opening
    for count, (place, (key, item)) in enumerate(zip(partners, entries, strict=True)):
        if count:
            yield gaps[place - 1] if place else usual_gap
        if place is None:
            label = "" if key is None else _fresh(key, "", style) + style.separators[1]
            yield label + _fresh(item, usual_gap if count else opening, style)
        else:
            yield text[members[place].lead : members[place].start]
            yield _Revision(members[place], item)
    yield text[members[-1].end : old.end]


def _members(text: str, container: _Member) -> Iterator[_Member]:
    keyed, end = isinstance(container.value, dict), container.start + 1
    for value in container.value.values() if keyed else container.value:
        lead = start = _next_token(text, end)
        if keyed:
            start = _next_token(text, _skip_value(text, lead)[1])
        end = _skip_value(text, start)[1]
        yield _Member(value, lead, start, end)


def _next_token(text: str, place: int) -> int:
    return match.end() if (match := _PUNCTUATION.match(text, place)) else place


def _partners(olds: Sequence[Any], news: Sequence[Any]) -> list[int | None]:
    """For each new item, the place of the old one that it is, or is an edit of."""
    head = tail = 0
    shorter = min(len(olds), len(news))
    while head < shorter and _identical(olds[head], news[head]):
        head += 1
    while head + tail < shorter and _identical(olds[-1 - tail], news[-1 - tail]):
        tail += 1
    partners: list[int | None] = [*range(head), *[None] * (len(news) - head - tail)]
    free = dict.fromkeys(range(head, len(olds) - tail))
    if len(free) == len(partners) - head == 1:
        return list(range(len(news)))
    for likeness in (write_json, _type, _container):
        waiting: dict[Any, deque[int]] = defaultdict(deque)
        for place in free:
            waiting[likeness(olds[place])].append(place)
        for place, partner in enumerate(partners):
            if partner is None and (alike := waiting[likeness(news[place])]):
                partners[place] = found = alike.popleft()
                del free[found]
    return [*partners, *range(len(olds) - tail, len(olds))]


def _container(value: Any) -> type | None:
    """A node's attributes are of a subclass."""
    return next((kind for kind in (dict, list) if isinstance(value, kind)), None)


def _type(item: Any) -> str:
    return write_json(item.get("type") if isinstance(item, dict) else None)


def _identical(old: Any, new: Any) -> bool:
    """Python's `==` is quick, but blind to the order of keys and the spelling of numbers."""
    return bool(old == new) and write_json(old) == write_json(new)


def _comma(style: JsonStyle) -> str:
    """What parts two members on one line."""
    return ", " if style.separators[1].endswith(" ") else ","


def _fresh(value: Any, gap_before: str, style: JsonStyle) -> str:
    _, breaks, margin = gap_before.replace(",", " ").rpartition("\n")
    if not breaks or style.indent is None:
        style = style._replace(indent=None, separators=(_comma(style), style.separators[1]))
    return style._replace(newline=style.newline + margin, ending="").write(value)
