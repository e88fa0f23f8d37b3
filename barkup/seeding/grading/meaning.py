"""Grading by what a document says, so that no sensible answer is wrong for its spelling."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.seeding.grading.outline import Outline, Part, Words
from barkup.seeding.tasks import Task
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, shared_start

DEFAULTS: Mapping[str, tuple[object, ...]] = {
    **dict.fromkeys(("colspan", "rowspan", "colSpan", "rowSpan", "start"), (1, "1")),
    **dict.fromkeys(("textColor", "backgroundColor"), ("default",)),
    **dict.fromkeys(("textAlign", "textAlignment"), ("left",)),
    "style": ("normal",),
}
"""Values that say no more than no attribute does."""
_LOOKS = {
    **dict.fromkeys(("a", "link", "xref"), ("target", "rel", "class", "scope", "format")),
    **dict.fromkeys(("table", "tr", "th", "td"), ("class", "style", "border", "scope", "align")),
    **dict.fromkeys(("ul", "ol", "li"), ("class",)),
}
"""What a new link, table or list may have unasked, as its neighbours often do."""

_MOST_DIFFERENCES = 20

_outline = lru_cache(maxsize=4)(Outline)
"""A task's document and right answer are compared with one result after another."""


def differences(task: Task, result: Document) -> list[str]:
    """How `result` differs from the task's expected document, whatever ids its new nodes have."""
    comparison = _Comparison(_outline(task.document), _outline(task.expected), _outline(result))
    return list(islice(comparison.faults(), _MOST_DIFFERENCES))


def is_default(key: str, value: object) -> bool:
    return value in DEFAULTS.get(key, ()) and not isinstance(value, bool)


class _Comparison:
    def __init__(self, original: Outline, wanted: Outline, got: Outline) -> None:
        self._original, self._wanted, self._got = original, wanted, got
        self._old = {(part.type, part.text) for part in original.parts}
        self._old_ids = {part.stored_id: part for part in original.parts if part.stored_id}
        # A reference to a new node follows whichever id that node was given.
        self._renamed = {
            theirs.stored_id: ours.stored_id
            for ours, theirs in zip(wanted.parts, got.parts, strict=False)
            if not self._old_ids.keys() & {ours.stored_id, theirs.stored_id}
        }

    def faults(self) -> Iterator[str]:
        found = list(self._of(self._wanted.root, self._got.root))
        yield from found or self._id_faults()
        wanted, got = self._wanted, self._got
        yield from (
            f"The comment {quote(each)} is gone." for each in wanted.comments - got.comments
        )
        yield from (f"The comment {quote(each)} is new." for each in got.comments - wanted.comments)
        ours, theirs = (_envelope(each.document) for each in (wanted, got))
        yield from (f"The {key} differs." for key in ours if ours[key] != theirs.get(key))

    def _of(self, wanted: Part, got: Part) -> Iterator[str]:
        if wanted.node is got.node and not wanted.inline:
            return
        left, right = _parts(wanted), _parts(got)
        faults = list(self._own_faults(wanted, got))
        if len(left) == len(right):
            faults += self._content_faults(wanted, got)
        else:
            held, needed = (listing([p.type for p in side], "and") for side in (right, left))
            faults.append(f"holds {held or 'no element'}, expected {needed or 'none'}")
        yield from (f"{self._got.document.path(got.node.id)}: {fault}." for fault in faults)
        for pair in zip(left, right, strict=True) if len(left) == len(right) else ():
            yield from self._of(*pair)

    def _own_faults(self, wanted: Part, got: Part) -> Iterator[str]:
        yield from _unlike("the type", wanted.type, got.type)
        yield from _unlike("the name", wanted.node.name, got.node.name)
        is_new = (wanted.type, wanted.text) not in self._old
        rules = self._original.document.grammar.attributes_of(got.type)
        for key in {**wanted.attributes, **got.attributes}:
            ours, theirs = self._value(wanted, key), self._value(got, key)
            if key in rules and rules[key].ref is not None and isinstance(theirs, str):
                theirs = self._renamed.get(theirs, theirs)
            if not (is_new and ours is ABSENT and key in _LOOKS.get(wanted.type, ())):
                yield from _unlike(quote(key), ours, theirs)

    def _value(self, part: Part, key: str) -> object:
        value = part.attributes.get(key, ABSENT)
        # Editors write out their defaults. In data, a null or a 1 is what the file says.
        of_editor = self._original.document.format.has_marks
        says_nothing = (value is None and of_editor) or (
            is_default(key, value) and (of_editor or part.type in _LOOKS)
        )
        return ABSENT if says_nothing else value

    def _content_faults(self, wanted: Part, got: Part) -> Iterator[str]:
        left, right = _letters(wanted), _letters(got)
        ours, theirs = ("".join([letter for letter, _ in side]) for side in (left, right))
        if ours != theirs:
            yield _unlike_text(ours, theirs)
            return
        if len(left) != len(right):
            yield "the formatting differs"
            return
        seen = set()
        for (_, one), (_, other) in zip(left, right, strict=True):
            if (pair := (id(one), id(other))) not in seen:
                seen.add(pair)
                if fault := next(self._style_faults(one, other), None):
                    yield fault
                    return

    def _style_faults(self, wanted: Words | None, got: Words | None) -> Iterator[str]:
        if wanted is None or got is None:
            return
        for name in {**wanted.styles, **got.styles}:
            if name not in got.styles or name not in wanted.styles:
                verb = "should not be" if name in got.styles else "should be"
                yield f"{quote(got.text)} {verb} in {quote(name)}"
            else:
                for fault in self._own_faults(wanted.styles[name], got.styles[name]):
                    yield f"in the {quote(name)} of {quote(got.text)}, {fault}"

    def _id_faults(self) -> Iterator[str]:
        """Others may link to a stored id, so a node keeps its own unless it is written anew."""
        theirs = {part.stored_id: part for part in self._got.parts}
        for part in self._wanted.parts:
            old = self._old_ids.get(part.stored_id or "")
            if old is None or (old.type, _own_text(old)) != (part.type, _own_text(part)):
                continue
            if part.stored_id not in theirs:
                yield f"The id {quote(part.stored_id)} is gone."
            elif part.stored_id not in self._wanted.document.ambiguous and any(
                self._of(part, theirs[part.stored_id])
            ):
                yield f"The id {quote(part.stored_id)} is on another node."
        for shared in self._got.document.ambiguous.keys() - self._wanted.document.ambiguous.keys():
            yield f"Several nodes have the id {quote(shared)}."


def _unlike(what: str, wanted: object, got: object) -> Iterator[str]:
    if not same_value(wanted, got):
        left, right = ("absent" if each is ABSENT else quote(each) for each in (wanted, got))
        yield f"{what} is {right}, expected {left}"


def _unlike_text(wanted: str, got: str) -> str:
    start = max(0, shared_start(wanted, got) - 20)
    return f"the text reads {quote(got[start:])}, expected {quote(wanted[start:])}"


def _parts(part: Part) -> list[Part]:
    return [each for each in part.content if isinstance(each, Part)]


def _letters(part: Part) -> list[tuple[str, Words | None]]:
    """Each with the words that it is in. An element counts as one letter."""
    letters: list[tuple[str, Words | None]] = []
    for each in part.content:
        if isinstance(each, Part):
            letters.append(("\N{OBJECT REPLACEMENT CHARACTER}", None))
        else:
            letters += [(letter, each) for letter in each.text or [""]]
    return letters if any(words for _, words in letters) else []


def _own_text(part: Part) -> str:
    return "".join([each.text for each in part.content if isinstance(each, Words)])


def _envelope(document: Document) -> dict[str, str]:
    """Such as a doctype. A byte order mark and white space are spelling."""
    parts = document.format.envelope(document).items()
    return {
        key: "".join(text.replace("\ufeff", "").split()).casefold()
        for key, text in parts
        if isinstance(text, str)
    }
