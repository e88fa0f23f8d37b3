"""Finding the one place that a text operation means, or saying why there is not one."""

import json
import re
import unicodedata
from collections.abc import Iterator

from barkup.model.issues import Refusal
from barkup.text.wording import listing, quote, shared_start

LOOKALIKES = {
    "curly quotes": ("'‘’‚", '"“”„'),  # noqa: RUF001
    "dashes": ("-‐‑–—−",),  # noqa: RUF001
}
_NO_BREAK = re.compile("[\u00a0\u2007\u202f]")
_LONGEST_GUESS = 2000


def only_match(text: str, find: str, node_id: str) -> int:
    if not find:
        raise Refusal("empty-find", '"find" cannot be empty.', node_id=node_id)
    start = text.find(find)
    if start < 0:
        raise no_match(text, find, node_id)
    if text.find(find, start + 1) >= 0:
        raise several_matches(max(2, text.count(find)), find, node_id)
    return start


def no_match(text: str, find: str, node_id: str) -> Refusal:
    message = f"{quote(find)} has 0 matches in the text of {quote(node_id)}; it needs one."
    return Refusal("no-match", message, node_id=node_id, hint=_near_miss(text, find))


def several_matches(count: int, find: str, node_id: str, hint: str | None = None) -> Refusal:
    return Refusal(
        "several-matches",
        f"{quote(find)} has {count:,} matches in the text of {quote(node_id)}; it needs one.",
        node_id=node_id,
        hint=hint or 'Add the words around the one you mean to "find", or name a smaller node.',
    )


def shared_ends(old: str, new: str) -> tuple[int, int]:
    head = shared_start(old, new)
    return head, shared_start(old[head:][::-1], new[head:][::-1])


def replacement(old: str, new: str) -> tuple[str, str]:
    """The whole words that occur once in `old`, and what replaces them to give `new`."""
    head, tail = shared_ends(old, new)
    context = 0
    while True:
        start = old.rfind(" ", 0, max(0, head - context)) + 1
        end = old.find(" ", len(old) - tail + context)
        end = len(old) if end < 0 else end
        find = old[start:end]
        if find and old.find(find) == old.rfind(find):
            return find, new[start : len(new) - (len(old) - end)]
        context = 2 * context + 1


def _near_miss(text: str, find: str) -> str:
    if len(find) <= _LONGEST_GUESS and find.strip():
        for form in (find, *(unicodedata.normalize(each, find) for each in ("NFC", "NFD"))):
            if found := re.search("".join(_loosely(form.strip())), text, re.IGNORECASE):
                causes = listing(_differences(find, found[0]), "and") or "other characters"
                exact = json.dumps(found[0], ensure_ascii=False)
                exact = _NO_BREAK.sub(lambda space: f"\\u{ord(space[0]):04x}", exact)
                return f"The text differs in {causes}. It reads {exact}."
    if re.search(r"<\w|&#?\w+;", find):
        return 'Give "find" as plain words, without tags or entities.'
    return "Copy the words exactly from the document."


def _loosely(find: str) -> Iterator[str]:
    for part in re.findall(r"\s+|.", find):
        groups = (group for groups in LOOKALIKES.values() for group in groups if part in group)
        yield r"\s+" if part.isspace() else f"[{re.escape(next(groups, part))}]"


def _differences(find: str, actual: str) -> Iterator[str]:
    def differ(pattern: str | re.Pattern[str]) -> bool:
        return re.findall(pattern, find) != re.findall(pattern, actual)

    for name, groups in LOOKALIKES.items():
        if differ(f"[{re.escape(''.join(groups))}]"):
            yield name
    if differ(_NO_BREAK):
        yield "non-breaking spaces"
    if differ(r"\s*\n\s*"):
        yield "line wraps"
    elif differ(r"\s\s+|\t|^\s|\s$"):
        yield "spacing"
    if differ(r"\w") and re.findall(r"\w", find.lower()) == re.findall(r"\w", actual.lower()):
        yield "letter case"
