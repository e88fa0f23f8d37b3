"""Short names for the nodes that a model sees. A name lasts, and is never given to another node."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import Issue, Refusal
from barkup.document.nodes import first_difference
from barkup.editing.views import without_notes
from barkup.patch.operations.base import Fields, Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.rebase.identity import Identity
from barkup.patch.result import Result
from barkup.patch.running import at_operation
from barkup.text.wording import quote

# A bare number would be taken for "step 3". No h or p, which look like tags, and no x: the
# prompt's examples use that, so an example that a model copies names nothing.
_LETTERS = "abcdefgjkmnqrstuvwyz"
_SHORT = re.compile(f"[{_LETTERS}][0-9]+")
_RANDOM = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{12}", re.IGNORECASE)
_LONG_NAME = re.compile(r"(?<![\w-])[\w-]{8,}+")
_NO_ID = "\0"


class ShortIds:
    """The names of one version of a document. A stored id that reads well is its own name."""

    def __init__(
        self,
        document: Document,
        names: Mapping[str, str] | None = None,
        issued: set[str] | None = None,
    ) -> None:
        self.document = document
        self.names = dict(names or {})
        """The short name of each node that has one, by the node's own id."""
        self.issued = set() if issued is None else issued
        """Every name ever given. All versions share this set."""
        self._nodes = {name: node_id for node_id, name in self.names.items()}

    def name(self, node_id: str) -> str:
        if node_id in self.names or node_id not in self.document:
            return self.names.get(node_id, node_id)
        if self.is_unwieldy(node_id) or node_id in self.issued:
            name = next(each for each in map(_nth, count(len(self.issued))) if self._is_free(each))
        elif not _SHORT.fullmatch(name := node_id):
            return node_id
        self.issued.add(name)
        self.names[node_id], self._nodes[name] = name, node_id
        return name

    def node_id(self, name: str) -> str:
        return self._nodes.get(name, name)

    def is_gone(self, name: str) -> bool:
        """Tell whether a name was given to a node that the document no longer has."""
        return name in self.issued and name not in self._nodes

    def to_document(self, operations: Sequence[Operation]) -> list[Operation]:
        """Give operations the document's own ids. The name of a node that is gone is refused."""
        translated = []
        for index, operation in enumerate(operations):
            try:
                translated.append(self._to_document(operation))
            except Refusal as refusal:
                refusal.issue = at_operation(refusal.issue, index)
                raise
        return translated

    def to_model(self, patch: Sequence[Fields]) -> list[Fields]:
        """Give a patch, as JSON, the names that the model knows."""
        operations = parse_patch(patch, self.document.format)
        return [each.renamed(lambda node_id, _: self.name(node_id)).json for each in operations]

    def text(self, sentence: str) -> str:
        """Put short names in the place of the ids in one of barkup's sentences."""
        return _LONG_NAME.sub(lambda found: self.name(found[0]), sentence)

    def request(self, words: str) -> str:
        """Put short names into a user's request. A stored id stays too: it may be a value."""

        def named(found: re.Match[str]) -> str:
            name = self.name(word := found[0])
            return name if name == word or HANDLE.fullmatch(word) else f"{word} (shown as {name})"

        return _LONG_NAME.sub(named, words)

    def issue(self, issue: Issue) -> Issue:
        return replace(
            issue,
            message=self.text(issue.message),
            hint=issue.hint and self.text(issue.hint),
            node_id=issue.node_id and self.name(issue.node_id),
        )

    def after(self, result: Result) -> "ShortIds":
        """Give the names that hold in the document of an accepted patch."""
        document = result.document
        kept = {node_id: name for node_id, name in self.names.items() if node_id in document}
        return ShortIds(document, kept, self.issued)

    def follow(self, document: Document, earlier: "ShortIds | None" = None) -> "ShortIds":
        """Give the names in another version. A node that is not surely recognised loses its name.

        After an undo, pass the `earlier` names, and the nodes that come back have them again.
        """
        names = earlier.follow(document).names if earlier else {}
        used = set(names.values())
        pairs = self._counterparts(document)
        later = {new: self.names[old] for old, new in pairs.items() if self.names[old] not in used}
        return ShortIds(document, later | names, self.issued)

    def _counterparts(self, document: Document) -> dict[str, str]:
        if all(node_id in document for node_id in self.names):
            return {node_id: node_id for node_id in self.names}
        if first_difference(self.document.root, document.root) is None:
            pairs = {old.id: new.id for old, new in zip(self.document, document, strict=True)}
            if all(pairs[node_id] == node_id for node_id in self.names if node_id in document):
                return {node_id: pairs[node_id] for node_id in self.names}
        identity = Identity(self.document, document)
        return {old: identity.pairs[old] for old in self.names if identity.is_sure(old)}

    def _to_document(self, operation: Operation) -> Operation:
        def rename(name: str, field: str) -> str:
            if self.is_gone(name):
                message = f"The node {quote(name)} is no longer in the document."
                raise Refusal("unknown-id", message, node_id=name)
            # Models number their new elements on from ours, and that must not reach the file.
            is_new = name not in self._nodes and name not in self.document
            if is_new and operation.fields.get(field) == "markup" and _SHORT.fullmatch(name):
                return _NO_ID
            return self.node_id(name)

        renamed = operation.renamed(rename)
        for key, kind in renamed.fields.items():
            if kind == "markup" and key in renamed.json:
                markup = without_notes(renamed.json[key])
                renamed.json[key] = re.sub(rf'\s++id\s*+=\s*+"{_NO_ID}"', "", markup)
        return renamed

    def is_unwieldy(self, node_id: str) -> bool:
        """Tell whether an id needs a short name. One that a link may have to name does not."""
        format, grammar = self.document.format, self.document.grammar
        is_private = format.has_marks or (
            format.saves_ids and grammar.types and not grammar.has_refs
        )
        return bool(HANDLE.fullmatch(node_id) or (is_private and _RANDOM.search(node_id)))

    def _is_free(self, name: str) -> bool:
        document = self.document
        return name not in self.issued and name not in document and name not in document.ambiguous


def _nth(number: int) -> str:
    """Give the name with this number, counting a0 to z9, then a10 to z99, and so on."""
    low, high = 0, 10
    while number >= (high - low) * len(_LETTERS):
        number -= (high - low) * len(_LETTERS)
        low, high = high, high * 10
    letter, rest = divmod(number, high - low)
    return f"{_LETTERS[letter]}{low + rest}"
