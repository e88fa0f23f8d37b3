"""The difference between two texts, as an inverse or as `replace` operations."""

from collections.abc import Iterator, Sequence
from hashlib import blake2s
from typing import Any

from barkup.document.issues import Refusal
from barkup.document.syntax import Span
from barkup.patch.quoting.matching import Replacement
from barkup.patch.quoting.splicing import differences, line_at, spliced

_CONTEXT = 48
"""How many characters on each side of a hunk tell its place in a file that has changed since."""


def changes_between(old: str, new: str) -> list[Replacement]:
    return [
        Replacement(*each.old, new[each.new.start : each.new.end]) for each in differences(old, new)
    ]


def text_digest(text: str) -> str:
    """Hash a file's text. A byte order mark is left out, since only some readers keep it."""
    data = text.removeprefix("\ufeff").encode(errors="surrogatepass")
    return blake2s(data, digest_size=12).hexdigest()


def hunks_between(edited: str, original: str) -> list[dict[str, object]]:
    """Describe the way back from an edited text to the original, for an inverse."""
    edited, original = edited.removeprefix("\ufeff"), original.removeprefix("\ufeff")
    return [
        {
            "at": start,
            "before": edited[max(0, start - _CONTEXT) : start],
            "expect": edited[start:end],
            "after": edited[end : end + _CONTEXT],
            "with": text,
        }
        for start, end, text in changes_between(edited, original)
    ]


def placed_hunks(text: str, hunks: Sequence[Any], digest: str | None) -> list[Replacement]:
    """Find an inverse's hunks in a text: by their place if it is as it was, or else by context."""
    is_unchanged, mark = text_digest(text) == digest, int(text.startswith("\ufeff"))
    edits: list[Replacement] = []
    for hunk in hunks:
        match hunk:
            case {
                "at": int(at),
                "before": str(before),
                "expect": str(now),
                "after": str(after),
                "with": str(earlier),
            }:
                start = at + mark if is_unchanged else _only_place(text, before, now, after)
            case _:
                raise Refusal("malformed-field", "This is not an inverse as barkup wrote it.")
        if start < (edits[-1].end if edits else 0) or not text.startswith(now, start):
            message = "The text is not as the edit left it, so the edit cannot be undone."
            line = line_at(text, at)
            raise Refusal(
                "node-changed",
                message,
                code="stale-patch",
                hint="Undo later edits first.",
                line=line,
            )
        edits.append(Replacement(start, start + len(now), earlier))
    return edits


def _only_place(text: str, before: str, now: str, after: str) -> int:
    """Find a hunk by the rest of its lines and the line on each side, or give -1 if unsure."""
    for lead, trail in ((before, after), (_last_lines(before), _last_lines(after[::-1])[::-1])):
        found = text.find(lead + now + trail)
        if found >= 0 and found == text.rfind(lead + now + trail):
            return found + len(lead)
    return -1


def _last_lines(text: str) -> str:
    return "\n".join(text.split("\n")[-2:])


def quotes_for(text: str, edits: Sequence[Replacement]) -> Iterator[dict[str, Any]]:
    """Write replacements as `replace` operations, which quote whole lines and run in order."""
    growth = 0
    for lines, inside in _by_lines(text, edits):
        start, end = lines.start + growth, lines.end + growth
        old = text[start:end]
        shifted = [Replacement(a - lines.start, b - lines.start, new) for a, b, new in inside]
        new = spliced(old, shifted)
        # A quote must be found just here, so it takes in more lines until no other is like it.
        while text.find(old) != text.rfind(old) and len(old) < len(text):
            wider = _whole_lines(text, Span(max(0, start - 1), min(len(text), end + 1)))
            new = text[wider.start : start] + new + text[end : wider.end]
            start, end = wider
            old = text[start:end]
        yield {"op": "replace", "old": old, "new": new}
        text, growth = text[:start] + new + text[end:], growth + len(new) - len(old)


def _by_lines(text: str, edits: Sequence[Replacement]) -> list[tuple[Span, list[Replacement]]]:
    """Group the replacements whose lines touch, each group with the stretch of those lines."""
    groups: list[tuple[Span, list[Replacement]]] = []
    for edit in edits:
        lines, inside = _whole_lines(text, Span(edit.start, edit.end)), [edit]
        if groups and lines.start <= groups[-1][0].end + 2:
            earlier, inside = groups.pop()
            lines = Span(earlier.start, lines.end)
            inside.append(edit)
        groups.append((lines, inside))
    return groups


def _whole_lines(text: str, span: Span) -> Span:
    start = max(text.rfind("\n", 0, span.start) + 1, int(text.startswith("\ufeff")))
    if span.end > span.start and text[span.end - 1] == "\n":
        return Span(start, span.end)
    end = text.find("\n", span.end)
    return Span(start, len(text) if end < 0 else end + 1)
