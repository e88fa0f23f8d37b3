"""Tasks, which are requests with right answers or with checks, and how they are read from rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar
from barkup.patch.diff import diff
from barkup.patch.operations.base import PLACEMENTS, Fields
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.result import Result
from barkup.seeding.checks import Checks
from barkup.seeding.comments import comment_faults
from barkup.seeding.rows import Row, first_row, is_bare_tree, read_rows, restored, stored
from barkup.text.values import kind_of
from barkup.text.wording import quote

Patch = list[Fields]

ROW_VERSION = 3
"""The version of the rows that barkup writes. Version 3 added checks and lists of answers."""
CASE_FIELDS = ("caseVersion", "class", "corrupted", "issues", "hiddenCause")
PINNED_CLASS = "seedAs"
"""The field by which a task asks for one class, in place of its turn in the matrix."""


@dataclass(frozen=True)
class Task:
    """A request about a document, with a patch that answers it and the expected result.

    A task with `checks` is graded by those. If no answer to it is known, its patch is empty.
    """

    id: str
    instruction: str
    focus: tuple[str, ...]
    document: Document
    expected: Document
    patch: Patch
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Any other fields of the task's row, such as `cluster`."""
    alternatives: tuple[Document, ...] = ()
    """Other results that are as right as `expected`."""
    checks: Checks | None = None

    @property
    def answers(self) -> tuple[Document, ...]:
        return self.expected, *self.alternatives

    @property
    def is_open(self) -> bool:
        """Whether the task has checks alone, and no known answer."""
        return self.checks is not None and self.expected is self.document and not self.patch

    @property
    def as_file(self) -> bool:
        """Whether the task's row holds the document as a file, and not as a tree."""
        return not is_bare_tree(self.document)

    @property
    def edit(self) -> str:
        """The task's kind of edit, which is the name of its first operation."""
        return str(self.patch[0].get("op")) if self.patch else ""

    def apply(self, patch: object) -> Result:
        return self.document.apply(patch)

    def rewritten(self, instruction: str, patch: Patch, document: Document | None = None) -> "Task":
        """Copy the task with another request and patch, and the result that this patch gives."""
        if self.alternatives or self.checks:
            raise BarkupError("A task with checks or several answers cannot be rewritten.")
        document = document or self.document
        focus = dict.fromkeys([*self.focus, *focus_for(document, patch[-1:], instruction)])
        return replace(
            self,
            instruction=instruction,
            focus=tuple(focus),
            document=document,
            expected=patched(document, patch),
            patch=patch,
        )

    def to_dict(self) -> Row:
        as_file = self.as_file
        answers = [stored(each, as_file=as_file) for each in self.answers]
        own: Row = {
            "id": self.id,
            "instruction": self.instruction,
            "focus": list(self.focus),
            "patch": self.patch,
            "document" if as_file else "tree": stored(self.document, as_file=as_file),
            "expected": answers if self.alternatives else answers[0],
            "taskVersion": ROW_VERSION,
        }
        if self.checks:
            own["checks"] = self.checks.data
        if self.is_open:
            del own["patch"], own["expected"]
        return own | {key: value for key, value in self.extra.items() if key not in own}


def patched(document: Document, patch: object) -> Document:
    """The document after a task's correct patch. Raises if the patch is rejected."""
    result = document.apply(patch)
    if not result.ok:
        issue = result.issues[0]
        raise BarkupError(f"The correct patch is rejected, at {issue.path}: {issue.message}")
    return result.document


def id_fields(operation: Fields) -> list[str]:
    """The fields that name a node, in an operation that may not be well formed."""
    return [key for key in ("id", "through", *PLACEMENTS) if isinstance(operation.get(key), str)]


def focus_for(document: Document, patch: Patch, instruction: str | None = None) -> tuple[str, ...]:
    """List the nodes that a patch names or refers to, or only those that `instruction` quotes."""
    ids = [operation[key] for operation in patch for key in id_fields(operation)]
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
    """Read tasks from JSON Lines. Their patches are checked later, by `seed`."""
    return read_rows(data, name, lambda row: task_of(complete(row), grammar))


def task_of(row: Row, grammar: Grammar | None) -> Task:
    source = "document" if "tree" not in row and "document" in row else "tree"
    row, as_file = _upgraded(row), source == "document"
    _check(row, source)
    if isinstance(row.get("grammar"), dict):
        grammar = Grammar.from_dict(row["grammar"])
    document = _document(row[source], source, grammar, as_file=as_file)
    checks = None if row.get("checks") is None else Checks.from_dict(row["checks"])
    patch, expected, others = row.get("patch") or [], document, []
    if (given := row.get("expected")) is not None:
        expected, *others = (
            _document(each, "expected", grammar, as_file=as_file)
            for each in (given if isinstance(given, list) else [given])
        )
        if as_file and grammar is None and (lacked := _types_lacked(document, expected, patch)):
            return task_of(row | {"grammar": {"extraTypes": lacked}}, None)
        if row.get("patch") is None:
            patch = _derived(document, expected)
        if as_file:
            expected = _in_the_same_handles(expected, document.apply(patch))
    elif patch and (result := document.apply(patch)).ok:
        # A patch that is rejected is this one task's failure, and not the file's.
        expected = result.document
    focus: Sequence[str] = row.get("focus") or focus_for(document, patch) or [document.root.id]
    taken = {"id", "instruction", "focus", "patch", source, "expected", "checks", "taskVersion"}
    taken.update(CASE_FIELDS if "corrupted" in row else ())
    extra = {key: value for key, value in row.items() if key not in taken}
    name, request = str(row["id"]), row["instruction"]
    return Task(
        name, request, tuple(focus), document, expected, patch, extra, tuple(others), checks
    )


def _upgraded(row: Row) -> Row:
    """A row of any version, with its fields as they are named today."""
    kind = "case" if "corrupted" in row else "task"
    version = row.get(f"{kind}Version", ROW_VERSION)
    if version not in (1, 2, ROW_VERSION):
        raise BarkupError(f"The {kind} has version {quote(version)}; barkup reads 1 to 3.")
    # Before barkup came to read these fields, they were the user's own.
    own = {"checks"} if version < ROW_VERSION else set()
    if version == 1 and isinstance(row.get("grammar"), dict):
        own.add("grammar")
    return {f"task.{key}" if key in own else key: value for key, value in row.items()}


def _types_lacked(document: Document, expected: Document, patch: Patch) -> list[str]:
    """List the types that only the answer has, if its patch is refused for an unknown type."""
    had, needed = (
        {each.type for node in version for child in node.children for each in (child, *child.marks)}
        for version in (document, expected)
    )
    if needed <= had:
        return []
    issues = document.apply(patch).issues
    return sorted(needed - had) if any(n.reason == "unknown-type" for n in issues) else []


def _derived(document: Document, expected: Document) -> Patch:
    """Derive a task's patch. It is empty if none exists, which fails the task and not the file."""
    with suppress(BarkupError):
        patch = diff(document, expected)
        result = document.apply(patch)
        if result.ok and not any(comment_faults(document, expected, result.document)):
            return patch
    if document.format.saves_ids or not document.format.is_edited_as_text:
        return []
    # Only a quoted edit can change what is no node, such as a comment in YAML.
    old, new = (each.format.file_text(each) for each in (document, expected))
    return list(quotes_for(old, changes_between(old, new)))


def _in_the_same_handles(expected: Document, result: Result) -> Document:
    """Prefer the patch's result to an identical stored file: its old nodes keep their handles."""
    return (
        result.document if result.ok and stored(result.document) == stored(expected) else expected
    )


def _check(row: Row, source: str) -> None:
    for key in ("id", "instruction", source):
        if row.get(key) in (None, ""):
            raise BarkupError(f"A task needs {quote(key)}.")
    if all(row.get(key) is None for key in ("expected", "patch", "checks")):
        raise BarkupError('A task needs "expected" or "patch", or else "checks".')
    if row.get("expected") == []:
        raise BarkupError('"expected" must list at least one answer.')
    for key, kinds in (("id", (str, int)), ("instruction", (str,))):
        if type(row[key]) not in kinds:
            raise BarkupError(f"{quote(key)} must be a string, not {kind_of(row[key])}.")
    for key, kind, items in (("focus", str, "ids"), ("patch", dict, "operations")):
        value = [] if row.get(key) is None else row[key]
        if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
            raise BarkupError(f"{quote(key)} must be an array of {items}, not {quote(value)}.")


def _document(value: object, key: str, grammar: Grammar | None, *, as_file: bool) -> Document:
    try:
        return restored(value, grammar, as_file=as_file)
    except BarkupError as error:
        raise BarkupError(f"{quote(key)} cannot be read. {error}") from None
