"""The YAML format, which joins this package's reader, writer and checks to the rest of barkup."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.handles import handles
from barkup.document.issues import DocumentError, Issue, Violation, unreadable
from barkup.document.nodes import Node, walk
from barkup.document.syntax import Span
from barkup.errors import BarkupError
from barkup.formats.data.format import DataFormat
from barkup.formats.data.review import EntryAnnotations
from barkup.formats.data.values import ITEM, STREAM, VALUE
from barkup.formats.yaml import spelling
from barkup.formats.yaml.anchors import Aliases, BadAlias
from barkup.formats.yaml.reader import YamlReader
from barkup.formats.yaml.spans import YamlSpans
from barkup.formats.yaml.spelling import Habits
from barkup.grammar.grammar import Grammar
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding, detect_encoding

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy


class _YamlFile(NamedTuple):
    """What a document keeps about its file as a whole, in `Document.note`."""

    encoding: Encoding = Encoding()
    habits: Habits = Habits()


class Yaml(DataFormat):
    """Any YAML file, with one document or several."""

    name = "yaml"
    guide = f"{DataFormat.guide}\nAn alias node stands for the value that has its anchor."

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        """Accept only a file that holds a collection, since any plain text is a valid scalar."""
        try:
            root = self.read(data, grammar).root
        except DocumentError as error:
            if error.issues[0].reason not in ("syntax-error", "bad-encoding"):
                raise
            return False
        tops = root.children if root.type == STREAM else [root]
        words = any(top.type == ITEM and top.source.body for top in tops)
        return not words and bool(root.children or root.attributes.keys() - {VALUE})

    def read(self, data: bytes, grammar: Grammar) -> Document:
        encoding = detect_encoding(data)
        try:
            reader = YamlReader(encoding.decode(data), handles=handles(data))
        except BarkupError as error:
            raise unreadable("bad-encoding", str(error)) from None
        with collector_paused():
            root = reader.read()
            try:
                if reader.has_aliases:
                    Aliases(root)
            except BadAlias as fault:
                raise unreadable(fault.violation.reason, fault.violation.message) from None
            return Document.from_root(root, data, grammar, self, _YamlFile(encoding, reader.habits))

    def write(self, document: Document) -> str:
        return _as_file(spelling.written(document.root), document)

    def spans(self, document: Document) -> dict[str, Span]:
        spelled = spelling.written(document.root)
        return YamlSpans(spelled, len(_as_file(spelled, document))).spans(document.root)

    def encode(self, document: Document) -> bytes:
        return self.write(document).encode(document.note.encoding.codec)

    def envelope(self, document: Document) -> dict[str, object]:
        return {"encoding": document.note.encoding}

    def pack_source(self, node: Node) -> object:
        return node.source and spelling.packed(node.source)

    def unpack_source(self, node: Node, packed: object) -> object:
        return spelling.unpacked(node, packed)

    def settle(self, draft: "Draft") -> None:
        from barkup.formats.yaml.settling import spell

        spell(draft, draft.original.note.habits)

    def keys_of(self, node: Node) -> list[str]:
        return spelling.keys_of(node)

    def annotations(self, node: Node) -> list[str]:
        return [each for own in (node.source, *node.source.scalars) for each in own.annotations]

    def annotations_of(
        self, parent: Node, entries: Sequence[Node | str]
    ) -> Iterator[EntryAnnotations]:
        scalars = {each.name: each for each in parent.source.scalars} if entries else {}
        # Of a document's comments, those at its top and foot may be about the whole file.
        around = {"lead": "", "gap": "", "tail": ""} if parent.type == STREAM else {"lead": ""}
        for entry in entries:
            source = entry.source if isinstance(entry, Node) else scalars[entry]
            bare = source._replace(**around)
            if isinstance(entry, Node):
                nodes = walk(entry._replace(source=bare))
                own = [each for node in nodes for each in self.annotations(node)]
            else:
                own = bare.annotations
            above = [each.rstrip() for each in re.findall("#.*", source.lead)]
            yield EntryAnnotations(entry, above, own)

    def check(self, outcome: Outcome, policy: "Policy") -> Iterator[Violation | Issue]:
        from barkup.formats.yaml.review import faults

        found = list(faults(outcome, outcome.after.note.habits, policy))
        yield from found or super().check(outcome, policy)

    def warnings(self, outcome: Outcome) -> Iterator[Violation]:
        from barkup.formats.yaml.review import accidental_comments, shared_changes

        yield from super().warnings(outcome)
        if outcome.edits_text and not outcome.verbatim:
            versions = list(outcome.versions())
            olds, news = (old for old, _ in versions if old), (new for _, new in versions if new)
            yield from accidental_comments(olds, news)
        yield from shared_changes(outcome)

    def values(self, document: Document) -> Iterator[tuple[Node, object]]:
        try:
            return iter(Aliases(document.root).values)
        except BadAlias:
            # `check` reports the bad alias.
            return iter(())


def _as_file(spelled: str, document: Document) -> str:
    """Turn the joined spellings into the text of the file, with any byte order mark."""
    text = spelling.file_text(spelled)
    return f"\ufeff{text}" if document.note.encoding.mark else text


YAML = Yaml()
