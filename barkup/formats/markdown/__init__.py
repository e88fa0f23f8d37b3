"""Markdown: CommonMark with GitHub's tables, tasks, strikethrough and footnotes, and front matter.

Every node keeps its own spelling in `source`, and the file is those spellings end to end. After a
patch, `writing` spells what is new, and `review` reads the edited parts back to prove that they say
what the tree says. `extensions`, `mdx` and `soundness` guard what the parser does not model.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.handles import handles
from barkup.document.issues import Violation, unreadable
from barkup.document.nodes import TEXT, Node
from barkup.document.syntax import Span, bad_source
from barkup.errors import BarkupError
from barkup.formats import scripts
from barkup.formats.files import text_in
from barkup.formats.markdown import mdx, review, soundness, vocabulary
from barkup.formats.markdown.extensions import Watch
from barkup.formats.markdown.file import MarkdownFile, has_imports, is_mdx, style_of
from barkup.formats.markdown.misreadings import misreading
from barkup.formats.markdown.reading.events import parse
from barkup.formats.markdown.source import (
    NEWLINE,
    ElementSpelling,
    RawPiece,
    RunSpelling,
    sliced,
    written,
)
from barkup.formats.markdown.spans import MarkdownSpans
from barkup.formats.markdown.writing.attributes import follow_definitions
from barkup.formats.markdown.writing.layout import BlockWriter
from barkup.formats.markdown.writing.shapes import shape
from barkup.grammar.grammar import Grammar
from barkup.text.collector import collector_paused
from barkup.text.encoding import detect_encoding

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy


class Markdown(Format):
    """A Markdown file, read into nodes that have the names of HTML's elements."""

    name = "markdown"
    example_words = ExampleWords(
        "href", "/help", {"type": "p", "text": "New words."}, "strong", "h2"
    )
    has_layout = string_values = True
    inline_types, type_synonyms = vocabulary.INLINE, vocabulary.SYNONYMS

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        """Claim no file. Any text is Markdown, so a file's name or the caller must choose it."""
        return False

    @collector_paused()
    def read(self, data: bytes, grammar: Grammar, text_mark: str = "") -> Document:
        encoding = detect_encoding(data)
        text = text_in(data, encoding)
        if "\0" in text:
            raise unreadable("bad-encoding", "This has a NUL character, so it is not Markdown.")
        root, habits = parse(text, handles(data))
        newline = found[0] if (found := NEWLINE.search(text)) else "\n"
        file = MarkdownFile(encoding, text_mark, style_of(habits, newline), has_imports(root))
        document = Document(root, grammar, self, file)
        if "]:" in text:
            file.remember(document)
        return document

    def read_text(self, text: str, grammar: Grammar) -> Document:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        return self.read(text.encode(errors="surrogatepass"), grammar, mark)

    def write(self, document: Document) -> str:
        if not isinstance(document.note, MarkdownFile):
            raise BarkupError("Only a document that was read as markdown can be saved as it.")
        return document.note.text_mark + written([document.root])

    def encode(self, document: Document) -> bytes:
        text = self.write(document).removeprefix(document.note.text_mark)
        file: MarkdownFile = document.note
        return file.encoding.encode(text)

    def spans(self, document: Document) -> dict[str, Span]:
        return MarkdownSpans(self.write(document), len(document.note.text_mark)).spans(
            document.root
        )

    def after_renaming(self, document: Document, earlier: Document) -> None:
        if document.note.definers:
            document.note.remember(document)

    def envelope(self, document: Document) -> dict[str, object]:
        return {"their byte order marks": document.note.encoding.mark}

    def pack_source(self, node: Node) -> object:
        if isinstance(node.source, RunSpelling):
            return [[list(piece) for piece in node.source.pieces], node.source.prefix]
        return list(node.source) if isinstance(node.source, ElementSpelling) else node.source

    def unpack_source(self, node: Node, packed: object) -> object:
        """Check only the shape. A source that disagrees with its node fails to read back later."""
        match packed:
            case [list(pieces), str(prefix)] if node.type == TEXT:
                return RunSpelling(tuple(_pieces(pieces, len(node.text or ""))), prefix)
            case [str(), str(), str(), str(), str()] if node.type != TEXT:
                return ElementSpelling(*packed)
            case str() if node.type == vocabulary.COMMENT:
                return packed
        raise bad_source("its spelling as barkup wrote it")

    def adopt(self, node: Node, given_id: str | None) -> Node:
        if node.attributes or node.source:
            return node
        return node._replace(type=vocabulary.SYNONYMS.get(node.type, node.type))

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return node.type not in vocabulary.WORDLESS

    def text_keys(self, node: Node) -> tuple[str, ...]:
        return ("alt",) if node.type == "img" else ()

    def keeps_space(self, node: Node) -> bool | None:
        return node.type in vocabulary.LITERAL or node.type == "code" or None

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        return sliced(run, start, end)

    def settle(self, draft: "Draft") -> None:
        if not draft.touched or (draft.verbatim and _read_back(draft)):
            return
        watch = Watch(draft)
        shape(draft)
        outcome = draft.outcome()
        if any(_faults(outcome)):
            return
        _remember(outcome)
        follow_definitions(draft, outcome.after)
        BlockWriter(draft, draft.finish()).run()
        if _read_back(draft) and not draft.verbatim:
            watch.check(draft.outcome())

    def check(self, outcome: Outcome, policy: "Policy") -> list[Violation]:
        # Text that was spliced in has been read as it stands, so it needs no reading back.
        found = [] if outcome.edits_text else _misreadings(outcome)
        if not policy.allow_scripts:
            found = [*scripts.added(outcome, review.hazards), *found]
        if is_mdx(outcome.before) and not found:
            found += mdx.faults(outcome, allow_scripts=policy.allow_scripts)
        return found or list(soundness.faults(outcome))

    def warnings(self, outcome: Outcome) -> Iterator[Violation]:
        return soundness.front_matter_warnings(outcome)


def _pieces(packed: list[object], length: int) -> Iterator[RawPiece]:
    """Unpack the stored pieces of a run, which must be in order and inside its text."""
    done = 0
    for piece in packed:
        match piece:
            case [int(start), int(end), str(raw)] if done <= start < end <= length:
                yield RawPiece(start, end, raw)
                done = end
            case _:
                raise bad_source("its spelling as barkup wrote it")


def _faults(outcome: Outcome) -> Iterator[Violation]:
    """Find what Markdown cannot say in the nodes that a patch touched."""
    for _, node in outcome.versions():
        if node:
            yield from vocabulary.faults(node, outcome.after.parent(node.id))


def _misreadings(outcome: Outcome) -> list[Violation]:
    return list(_faults(outcome)) or [
        fault
        for excerpt in review.excerpts(outcome)
        if (fault := misreading(excerpt.root, excerpt.read_back(outcome.after)))
    ]


def _remember(outcome: Outcome) -> None:
    """Note any definitions that a patch added, so that links can find them."""
    outcome.after.note.remember(node for _, node in outcome.versions() if node)


def _read_back(draft: "Draft") -> bool:
    """Tell whether the draft reads back. If so, give its nodes the sources that were read."""
    outcome = draft.outcome()
    if any(_faults(outcome)):
        return False
    _remember(outcome)
    readings = [(each, each.read_back(outcome.after)) for each in review.excerpts(outcome)]
    if any(misreading(excerpt.root, read) for excerpt, read in readings):
        return False
    for excerpt, read in readings:
        review.adopt_sources(draft, excerpt, read)
    return True


MARKDOWN = Markdown()
