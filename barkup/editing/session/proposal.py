"""An edit that nobody has accepted yet, in memory and as JSON."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args
from uuid import uuid4

from barkup.document.document import Document
from barkup.document.issues import Refusal
from barkup.document.nodes import own_text
from barkup.editing.loop import Edit, EditStatus
from barkup.editing.search import words_of
from barkup.editing.session import versions
from barkup.editing.session.shapes import COUNT, TEXT, VERSIONS, checked, list_of, record_of
from barkup.editing.session.versions import Version
from barkup.errors import BarkupError
from barkup.formats.registry import loads
from barkup.patch.operations.base import Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.quoting.splicing import differences, line_at
from barkup.patch.result import Result
from barkup.patch.review.summary import summary
from barkup.patch.tracking.view import readable

VERSION = 1
_FACTS = ("id", "request", "status", "question", "message", "coverage", "undoes")
_OTHER_DOCUMENT = "The proposal is for another document."
_ENOUGH_WORDS = 10
_WORDS = {"type": ["string", "null"]}
_SCHEMA = record_of(
    id=TEXT,
    request=TEXT,
    status={"enum": list(get_args(EditStatus))},
    question=_WORDS,
    message=_WORDS,
    coverage={"type": "number"},
    format=TEXT,
    versions=VERSIONS,
    undoes=_WORDS,
    patch={"type": "array"},
    groups=list_of(
        record_of(
            description=TEXT,
            operations=list_of(COUNT),
            lines=list_of(COUNT, minItems=2, maxItems=2),
        )
    ),
)


class Group(NamedTuple):
    """A part of a proposal that a person accepts or rejects as one."""

    number: int
    description: str
    """One sentence for an end user. It quotes the document, so show it as plain text."""
    operations: Sequence[int]
    """The places of the group's operations in the whole patch."""
    lines: range
    """The lines that the group changes, in the text that a model would quote."""


class Source(NamedTuple):
    """What a proposal does, and to which document."""

    document: Document
    operations: Sequence[Operation]
    restored: Document | None
    """For an undo, the document that it goes back to. Then there are no operations."""


class Proposal(ABC):
    """An edit that a session has not taken yet. `Session.propose` makes one."""

    id: str
    request: str
    status: EditStatus
    question: str | None
    message: str | None
    coverage: float
    undoes: str | None
    """If the model asked for an undo, the id of the proposal that this one takes back."""

    @property
    @abstractmethod
    def groups(self) -> tuple[Group, ...]:
        """The parts that can be accepted separately. Their numbers never change."""

    @property
    @abstractmethod
    def edit(self) -> Edit:
        """The outcome of the request, with its transcript. A stored proposal has lost that."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Give JSON data with all that `from_dict` needs, the document that was seen included."""

    @staticmethod
    def from_dict(data: object) -> "Proposal":
        """Restore a proposal, for a session to `review` or `accept`."""
        return _StoredProposal(data)

    @abstractmethod
    def source(self, like: Document) -> Source:
        """Give the edit, after checking that it is for some version of a document."""


class FreshProposal(Proposal):
    """A proposal in the process that made it."""

    def __init__(
        self,
        request: str,
        edit: Edit,
        seen: Version,
        nodes: Sequence[str] = (),
        undoes: str | None = None,
    ) -> None:
        """Hold an edit of the version `seen`. `nodes` has the short ids of what the app chose."""
        self.id, self.request, self.undoes = uuid4().hex, request, undoes
        self.status, self.question, self.message = edit.status, edit.question, edit.message
        self.coverage, self._edit = edit.coverage, edit
        self.seen, self.nodes = seen, nodes

    @property
    def edit(self) -> Edit:
        return self._edit

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        result = self._edit.result
        if not self._edit.ok:
            return ()
        text = readable(self.seen.ids.document).text
        if self.undoes is not None:
            return (_group(0, (), result, text),)
        parts = zip(result.group_operations, result.groups, strict=True)
        return tuple(_group(number, *pair, text) for number, pair in enumerate(parts))

    def to_dict(self) -> dict[str, Any]:
        ids, result = self.seen.ids, self._edit.result
        if self.undoes is None:
            patch, kept = ids.to_model(result.patch), [self.seen]
        else:
            patch, kept = [], [self.seen, Version(ids.after(result))]
        return {
            "version": VERSION,
            **{key: getattr(self, key) for key in _FACTS},
            "groups": [
                {
                    "number": group.number,
                    "description": group.description,
                    "operations": list(group.operations),
                    "lines": [group.lines.start, group.lines.stop],
                }
                for group in self.groups
            ],
            "patch": patch,
            "format": ids.document.format.name,
            "versions": list(versions.written(kept)),
        }

    def source(self, like: Document) -> Source:
        document = self.seen.ids.document
        _check_related(document, like)
        if self.undoes is not None:
            return Source(document, (), self._edit.document)
        return Source(document, self._edit.result.operations, None)


class _StoredProposal(Proposal):
    """A proposal from JSON. Its document is read late, with the accepting session's grammar."""

    def __init__(self, data: object) -> None:
        stored = checked(data, "proposal", "groups", "Proposal.to_dict", _SCHEMA, [VERSION])
        self._stored = deepcopy(stored)
        for key in _FACTS:
            setattr(self, key, stored[key])
        places = sorted(place for group in self.groups for place in group.operations)
        if places != list(range(len(stored["patch"]))):
            raise BarkupError("The proposal is damaged: its groups are not those of its patch.")
        self._source: Source | None = None

    @property
    def edit(self) -> Edit:
        raise BarkupError("A stored proposal has no `edit`. Use a session's `review` or `accept`.")

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return tuple(_stored_group(*each) for each in enumerate(self._stored["groups"]))

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._stored)

    def source(self, like: Document) -> Source:
        if (format := self._stored["format"]) != like.format.name:
            raise BarkupError(f"{_OTHER_DOCUMENT} That is {format}, and this {like.format.name}.")
        if self._source is None or self._source.document.grammar is not like.grammar:
            self._source = self._read(like)
        _check_related(self._source.document, like)
        return self._source

    def _read(self, like: Document) -> Source:
        stored = self._stored["versions"]
        issued = {name for each in stored for name in each["names"].values()}
        reader = partial(loads, grammar=like.grammar, format=like.format)
        try:
            seen, *restored = [each.ids for each in versions.read(stored, reader, issued)]
            patch = parse_patch(self._stored["patch"], like.format, from_model=True)
            operations = seen.to_document(patch)
        except (BarkupError, Refusal):
            message = "The proposal is damaged: its document is not the one that was stored."
            raise BarkupError(message) from None
        return Source(seen.document, operations, restored[0].document if restored else None)


def _check_related(seen: Document, present: Document) -> None:
    if seen is not present and are_unrelated(seen, present):
        raise BarkupError(_OTHER_DOCUMENT)


def are_unrelated(old: Document, new: Document) -> bool:
    """Tell two documents apart by their format, their roots' ids, or few words in common."""
    roots = {each.root.saved_id for each in (old, new)} - {None}
    if old.format.name != new.format.name or len(roots) > 1:
        return True
    ours, theirs = _vocabulary(old), _vocabulary(new)
    fewest, common = min(len(ours), len(theirs)), len(ours & theirs)
    return 3 * common < fewest if fewest >= _ENOUGH_WORDS else fewest > 2 and not common


def _vocabulary(document: Document) -> set[str]:
    if document.format.has_text and not document.format.has_any_key:
        return set(words_of(" ".join(map(own_text, document))))
    return set(words_of(" ".join(f"{n.saved_id or ''} {n.attributes}" for n in document)))


def _group(number: int, places: Sequence[int], part: Result, text: str) -> Group:
    assert part.outcome is not None, "A group is accepted alone."
    changes = [each.old for each in differences(text, readable(part.document).text)]
    lines = range(0)
    if changes:
        lines = range(line_at(text, changes[0].start), line_at(text, changes[-1].end) + 1)
    return Group(number, summary(part.accepted_edit or part.outcome), tuple(places), lines)


def _stored_group(number: int, stored: dict[str, Any]) -> Group:
    start, stop = map(int, stored["lines"])
    places = tuple(map(int, stored["operations"]))
    return Group(number, stored["description"], places, range(start, stop))
