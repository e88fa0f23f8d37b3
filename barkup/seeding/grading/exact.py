"""Grading node by node, as version 1 tasks are. Its verdicts may never change."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.document.handles import HANDLE
from barkup.document.nodes import TEXT, Node, elements, same_fields
from barkup.document.trees import Carried
from barkup.seeding.tasks import Task
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, shared_start

_ID_KEYS = ("id", "xml:id")
_INDENT = re.compile(r"[ \t]*[\r\n][ \t\r\n]*")


def differences(task: Task, result: Document) -> Iterator[str]:
    return _Comparison(task, result).of(task.expected.root, result.root)


class _Comparison:
    def __init__(self, task: Task, result: Document) -> None:
        self._original, self._result = task.document, result
        pairs = zip(task.expected, result, strict=False) if result.grammar.has_refs else ()
        self._renamed = {
            got.id: wanted.id
            for wanted, got in pairs
            if not self._identity(wanted) and not self._identity(got)
        }
        """A reference to a new node follows whichever id that node was given."""

    def of(self, wanted: Node, got: Node) -> Iterator[str]:
        if wanted is got:
            return
        faults = list(self._faults(wanted, got))
        if faults:
            yield from (f"{self._result.path(got.id)}: {fault}." for fault in faults)
        left, right = elements(wanted), elements(got)
        if self._keys(left) != self._keys(right):
            by_id = {self._identity(child): child for child in right}
            left = [child for child in left if (self._identity(child) or "") in by_id]
            right = [by_id[self._identity(child)] for child in left]
        for pair in zip(left, right, strict=True):
            yield from self.of(*pair)

    def _faults(self, wanted: Node, got: Node) -> Iterator[str]:
        yield from unlike("the id", self._identity(wanted) or ABSENT, self._identity(got) or ABSENT)
        yield from unlike("the type", wanted.type, got.type)
        yield from unlike("the name", *(_name(node) for node in (wanted, got)))
        left, right = self._attributes(wanted), self._attributes(got, renaming=True)
        for key in left | right:
            yield from unlike(quote(key), left.get(key, ABSENT), right.get(key, ABSENT))
        yield from unlike("the other fields", _carried(wanted), _carried(got))
        if not _same_marks(wanted, got):
            yield "the marks differ"
        yield from self._content_faults(wanted, got)

    def _content_faults(self, wanted: Node, got: Node) -> Iterator[str]:
        left, right = self._keys(elements(wanted)), self._keys(elements(got))
        if left == right:
            yield from _text_faults(_content(wanted), _content(got))
            return
        if missing := _without(left, right):
            yield f"lacks {listing(missing, 'and')}"
        if surplus := _without(right, left):
            yield f"should not hold {listing(surplus, 'or')}"
        if not missing and not surplus:
            place = next(
                n for n, pair in enumerate(zip(left, right, strict=True)) if pair[0] != pair[1]
            )
            yield f"child {place + 1} is {right[place]}, expected {left[place]}"

    def _identity(self, node: Node) -> str | None:
        """Its stored id, if the task's document has that too. Handles differ with each file."""
        if not self._original.format.has_text:
            return None if self._is_new_id(node.saved_id) else node.saved_id
        return node.id if node.id in self._original and not HANDLE.fullmatch(node.id) else None

    def _is_new_id(self, value: object) -> bool:
        original = self._original
        return isinstance(value, str) and value not in original and value not in original.ambiguous

    def _keys(self, children: Sequence[Node]) -> list[str]:
        named = ((self._identity(child), child.type) for child in children)
        return [quote(name) if name else f"a {quote(kind)} node" for name, kind in named]

    def _attributes(self, node: Node, *, renaming: bool = False) -> dict[str, object]:
        values = dict(node.attributes)
        if self._original.format.has_text and node.id not in self._original:
            values = {k: v for k, v in values.items() if not (k in _ID_KEYS and self._is_new_id(v))}
        for key, rule in self._original.grammar.attributes_of(node.type).items():
            if renaming and rule.ref is not None and isinstance(values.get(key), str):
                values[key] = self._renamed.get(values[key], values[key])
        return values


def unlike(what: str, wanted: object, got: object) -> Iterator[str]:
    if not same_value(wanted, got):
        left, right = ("absent" if each is ABSENT else quote(each) for each in (wanted, got))
        yield f"{what} is {right}, expected {left}"


def unlike_text(wanted: str, got: str) -> str:
    start = max(0, shared_start(wanted, got) - 20)
    return f"the text reads {quote(got[start:])}, expected {quote(wanted[start:])}"


def _without(keys: Sequence[str], others: Sequence[str]) -> list[str]:
    return list((Counter(keys) - Counter(others)).elements())


def _name(node: Node) -> object:
    return ABSENT if node.name is None else node.name


def _carried(node: Node) -> dict[str, object]:
    return node.source.fields if isinstance(node.source, Carried) else {}


def _same_marks(left: Node, right: Node) -> bool:
    return len(left.marks) == len(right.marks) and all(map(same_fields, left.marks, right.marks))


def _content(node: Node) -> list[Node]:
    """The children, with like runs joined, a blank for each element, and no indentation."""
    content: list[Node] = []
    for child in node.children:
        if child.text is None:
            content.append(Node("", ""))
        elif content and content[-1].type == child.type == TEXT and _same_marks(content[-1], child):
            content[-1] = child._replace(text=f"{content[-1].text}{child.text}")
        else:
            content.append(child)
    return [run for run in content if run.type != TEXT or not _INDENT.fullmatch(run.text or "")]


def _text_faults(wanted: list[Node], got: list[Node]) -> Iterator[str]:
    left, right = ("".join(run.text or "" for run in runs) for runs in (wanted, got))
    if left != right:
        yield unlike_text(left, right)
    elif len(wanted) != len(got) or not all(map(same_fields, wanted, got)):
        yield "the text is the same, but its markup is not"
