"""A request, the document that it is about, and the patch that answers it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.patch.applier import apply_patch
from barkup.patch.diff import diff
from barkup.patch.operations.base import Fields, named_ids
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.patch.operations.table import STRICT
from barkup.patch.result import Result
from barkup.seeding.rows import Row, first_row, read_rows
from barkup.seeding.storage import restored, stored
from barkup.text.values import kind_of
from barkup.text.wording import quote

Patch = list[Fields]

VERSIONS = (1, 2)
"""Of tasks and their cases. Version 1 is applied, proved and graded as the first release did."""
CASE_FIELDS = ("caseVersion", "class", "corrupted", "issues", "hiddenCause")
PINNED_CLASS = "seedAs"
"""The field by which a task asks for one class, in place of its turn in the matrix."""


@dataclass(frozen=True)
class Task:
    id: str
    instruction: str
    focus: tuple[str, ...]
    document: Document
    expected: Document
    patch: Patch
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of its row."""
    version: int = 1

    @property
    def as_file(self) -> bool:
        """Whether its row holds the document's file, and not a tree."""
        return self.document.format.has_text or self.version > 1

    @property
    def edit(self) -> str:
        """Its kind of edit: the name of the first operation."""
        return str(self.patch[0].get("op")) if self.patch else ""

    def apply(self, patch: object) -> Result:
        return _applied(self.document, patch, self.version)

    def rewritten(self, instruction: str, patch: Patch, document: Document | None = None) -> "Task":
        """The same task with another request and answer, and the tree which that answer gives."""
        document = document or self.document
        focus = dict.fromkeys([*self.focus, *focus_for(document, patch[-1:], instruction)])
        return replace(
            self,
            instruction=instruction,
            focus=tuple(focus),
            document=document,
            expected=patched(document, patch, self.version),
            patch=patch,
        )

    def to_dict(self) -> Row:
        own = {
            "id": self.id,
            "instruction": self.instruction,
            "focus": list(self.focus),
            "patch": self.patch,
            "document" if self.as_file else "tree": stored(self.document, as_file=self.as_file),
            "expected": stored(self.expected, as_file=self.as_file),
            **({"taskVersion": self.version} if self.version > 1 else {}),
        }
        return own | {key: value for key, value in self.extra.items() if key not in own}


def version_for(document: Document, patch: Patch) -> int:
    """The earliest in which a patch applies."""
    return 1 if _applied(document, patch, 1).ok or not document.apply(patch).ok else 2


def _applied(document: Document, patch: object, version: int) -> Result:
    return apply_patch(document, patch, dialect=FIRST_RELEASE if version == 1 else STRICT)


def patched(document: Document, patch: object, version: int) -> Document:
    result = _applied(document, patch, version)
    if not result.ok:
        issue = result.issues[0]
        raise BarkupError(f"The correct patch is rejected, at {issue.path}: {issue.message}")
    return result.document


def focus_for(document: Document, patch: Patch, instruction: str | None = None) -> tuple[str, ...]:
    """The nodes that a patch names or refers to; given a request, those which that names too."""
    ids = [node_id for operation in patch for _, node_id in named_ids(operation)]
    for operation in patch:
        ids += _references(document, operation)
    present = [each for each in dict.fromkeys(ids) if each in document]
    return tuple(each for each in present if instruction is None or f'"{each}"' in instruction)


def _references(document: Document, operation: Fields) -> list[str]:
    level = [operation.get("node")]
    if operation.get("id") in document and isinstance(key := operation.get("key"), str):
        kind = document.node(operation["id"]).type
        level = [{"type": kind, "attributes": {key: operation.get("value")}}]
    found: list[str] = []
    while nodes := [node for node in level if isinstance(node, dict)]:
        for node in nodes:
            rules = document.grammar.attributes_of(str(node.get("type")))
            values = _field(node, "attributes", dict)
            found += [values.get(key) for key, rule in rules.items() if rule.ref is not None]
        level = [child for node in nodes for child in _field(node, "children", list)]
    return [each for each in found if isinstance(each, str)]


def _field(node: dict[str, object], key: str, kind: type) -> Any:
    return node[key] if isinstance(node.get(key), kind) else kind()


def holds_tasks(data: bytes) -> bool:
    """Whether this is a file of tasks or cases, as opposed to a document."""
    keys = first_row(data).keys()
    return "instruction" in keys or (
        "type" not in keys and not keys.isdisjoint(("tree", "expected"))
    )


def read_tasks(
    data: bytes, name: str, grammar: Grammar | None, complete: Callable[[Row], Row] = dict
) -> list[Task]:
    """From JSON Lines. Whether a task's patch is right is for `seed` to prove."""
    return read_rows(data, name, lambda row: task_of(complete(row), grammar))


def task_of(row: Row, grammar: Grammar | None) -> Task:
    source = "document" if "tree" not in row and "document" in row else "tree"
    _check(row, source)
    version, native = _stated_version(row), source == "document"
    if version > 1 and isinstance(row.get("grammar"), dict):
        grammar = Grammar.from_dict(row["grammar"])
    document = _document(row, source, grammar, native=native)
    if row.get("expected") is None:
        # A patch that is rejected is this one task's failure, and not the file's.
        patch, result = row["patch"], document.apply(row["patch"])
        expected = result.document if result.ok else document
    else:
        expected = _document(row, "expected", grammar, native=native)
        patch = _derived(document, expected) if row.get("patch") is None else row["patch"]
        version = version if version > 1 else version_for(document, patch)
        if native:
            expected = _in_the_same_handles(expected, _applied(document, patch, version))
    focus: Sequence[str] = row.get("focus") or focus_for(document, patch) or [document.root.id]
    taken = {"id", "instruction", "focus", "patch", source, "expected", "taskVersion"}
    taken.update(CASE_FIELDS if "corrupted" in row else ())
    extra = {key: value for key, value in row.items() if key not in taken}
    name, request = str(row["id"]), row["instruction"]
    return Task(name, request, tuple(focus), document, expected, patch, extra, version)


def _stated_version(row: Row) -> int:
    """The first release needed `expected`, so a row without it is a later one."""
    kind = "case" if "corrupted" in row else "task"
    version = row.get(f"{kind}Version", 1)
    if version not in VERSIONS:
        raise BarkupError(f"The {kind} has version {quote(version)}; barkup reads 1 and 2.")
    return 2 if row.get("expected") is None else int(version)


def _derived(document: Document, expected: Document) -> Patch:
    """Empty where there is none, which is this one task's failure and not the file's."""
    try:
        return diff(document, expected)
    except BarkupError:
        return []


def _in_the_same_handles(expected: Document, result: Result) -> Document:
    """The same file as an edit of the task's, in which old nodes can be told from new ones."""
    return (
        result.document if result.ok and stored(result.document) == stored(expected) else expected
    )


def _check(row: Row, source: str) -> None:
    for key in ("id", "instruction", source):
        if row.get(key) in (None, ""):
            raise BarkupError(f"A task needs {quote(key)}.")
    if row.get("expected") is None and row.get("patch") is None:
        raise BarkupError('A task needs "expected" or "patch".')
    for key, kinds in (("id", (str, int)), ("instruction", (str,))):
        if type(row[key]) not in kinds:
            raise BarkupError(f"{quote(key)} must be a string, not {kind_of(row[key])}.")
    for key, kind, items in (("focus", str, "ids"), ("patch", dict, "operations")):
        value = [] if row.get(key) is None else row[key]
        if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
            raise BarkupError(f"{quote(key)} must be an array of {items}, not {quote(value)}.")


def _document(row: Row, key: str, grammar: Grammar | None, *, native: bool) -> Document:
    try:
        return restored(row[key], grammar, native=native)
    except BarkupError as error:
        raise BarkupError(f"{quote(key)} cannot be read. {error}") from None
