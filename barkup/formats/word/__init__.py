"""Word's `.docx` files.

`archive` and `package` open the zip and its parts. `reader` and `inlines` make one tree of the
parts that hold words, as it would stand with every revision accepted. Each node keeps its XML as
its source, so `nodes` writes a part back unchanged. After a patch, `settle` gives new nodes their
XML, and `review` objects to what Word would undo or run. `saving` writes only the parts that
differ. `tracking`, `revisions` and `comments` add tracked changes and comments.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.html_names import HtmlName, html_names
from barkup.document.issues import Refusal, Violation, unreadable
from barkup.document.nodes import TEXT, Node
from barkup.document.syntax import bad_source
from barkup.formats import signs
from barkup.formats.marks import MarkedFormat, RunTidier
from barkup.formats.word.archive import SIGNATURE, read_archive
from barkup.formats.word.formatting import untracked
from barkup.formats.word.nodes import (
    FORMATTING,
    HEADINGS,
    INLINE,
    PARAGRAPHS,
    REVISIONS,
    WRAPPERS,
    Borrowed,
    Run,
    Shell,
)
from barkup.formats.word.package import Package
from barkup.formats.word.reader import read_tree
from barkup.formats.word.saving import earlier_file, restored_package, saved_archive
from barkup.text.collector import collector_paused

if TYPE_CHECKING:
    from barkup.document.suggestions import Suggestions
    from barkup.grammar.grammar import Grammar
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_SAME_NAMES = ("p", *HEADINGS, "table", "tr", "a", "img", "strong", "em", "u", "s", "sub", "sup")
_NAMES = (
    *html_names(**{name: name for name in _SAME_NAMES}),
    HtmlName("li", "li", {"list": "bullet"}, {"level": 1}, within="ul"),
    HtmlName("li", "li", {"list": "number"}, {"level": 1}, within="ol"),
    HtmlName("td", "td", has_paragraphs=True),
    HtmlName("th", "td", has_paragraphs=True),
    HtmlName("aside", "aside", has_paragraphs=True),
)


class Word(MarkedFormat):
    """The format of Word files. A model quotes a view of them, in which the types are HTML's."""

    name = "word"
    is_binary = True
    numbers_in_order = True
    has_comments = True

    marks = (*FORMATTING, "comment", *REVISIONS)
    marks_elements = True
    wrappers = ("a",)
    inline_types: Collection[str] = INLINE
    paragraph_types: Collection[str] = PARAGRAPHS
    row_types = ("tr",)
    type_synonyms = {"b": "strong", "i": "em"}  # noqa: RUF012

    html_names = _NAMES
    hidden_marks = REVISIONS
    level_key = "level"
    guide = (
        'In this Word document, "n" is the number that Word prints before a paragraph. It is '
        "recomputed after every edit, so never type it into the words. Lists are flat: an item's "
        '"level" says how deep it is.'
    )

    def sniff(self, data: bytes, grammar: "Grammar") -> bool:
        return signs.is_word(data)

    @collector_paused()
    def read(self, data: bytes, grammar: "Grammar") -> Document:
        if not data.startswith(SIGNATURE) and signs.is_word(data):
            message = "This file is encrypted. Save a copy without a password, and edit that."
            raise unreadable("protected-file", message)
        package = Package(read_archive(data))
        return Document.from_root(read_tree(package), data, grammar, self, package)

    def write(self, document: Document) -> bytes:
        return saved_archive(document.root, document.note).data

    # Undoing.

    def pack_source(self, node: Node) -> object:
        return list(node.source) if node.source else None

    def unpack_source(self, node: Node, packed: object) -> object:
        match packed:
            case [str(start), str(properties), str(end), str(lead)] if node.type != TEXT:
                return Shell(start, properties, end, lead)
            case [str(start), str(properties), str(content), str(end), bool(continues)]:
                if node.text is not None or node.type in INLINE - WRAPPERS:
                    return Run(start, properties, content, end, continues)
        raise bad_source("the node's XML, as barkup wrote it into an inverse")

    def file_before(self, outcome: Outcome) -> dict[str, object]:
        return earlier_file(outcome.before, outcome.after)

    def note_after_undo(self, file: object, present: Document, root: Node) -> Package:
        return restored_package(file, present, root)

    # The questions that operations and views ask.

    def is_noise(self, node: Node, key: str, document: Document) -> bool:
        return key in ("part", "style")

    def hides(self, node: Node, key: str) -> bool:
        return key == "part"

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return node.type in PARAGRAPHS or node.type in WRAPPERS or node.type in self.marks

    def cited(self, request: str, document: Document) -> Sequence[str]:
        from barkup.formats.word.references import cited

        return cited(request, document)

    def keeps_space(self, node: Node) -> bool | None:
        return True if node.type in PARAGRAPHS else None

    def marks_overlap(self, type_name: str, document: Document) -> bool:
        return type_name == "comment"

    def with_mark(self, marks: Sequence[Node], new: Node, document: Document) -> Sequence[Node]:
        rival = {"sub": "sup", "sup": "sub"}.get(new.type)
        return super().with_mark([mark for mark in marks if mark.type != rival], new, document)

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """Make new words that look like their neighbours, but are no part of anyone's revision."""
        if like is None or not isinstance(like.source, Run):
            return Node("", TEXT, text=text, marks=like.marks if like else ())
        marks = tuple([mark for mark in like.marks if mark.type not in REVISIONS])
        source = Borrowed(properties=untracked(like.source.properties))
        return Node("", TEXT, text=text, marks=marks, source=source)

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        text = (run.text or "")[start:end]
        if text == run.text or run.source is None:
            return run._replace(text=text)
        return run._replace(text=text, source=run.source._replace(content="", continues=False))

    # Tidying and checking, after the last operation of a patch.

    def settle(self, draft: "Draft") -> None:
        from barkup.formats.word.settle import settle

        if not draft.touched:
            return
        if cause := draft.original.note.protection:
            message = f"This file {cause}, so it is not edited."
            hint = "Save a copy from Word as a plain .docx without that, and edit the copy."
            raise Refusal("protected-file", message, hint=hint)
        RunTidier(self, draft).place_marks()
        settle(draft)

    def suggestions(self) -> "Suggestions":
        from barkup.formats.word.tracking import Revisions

        return Revisions()

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation]:
        from barkup.formats.word.review import review

        return review(outcome, allow_scripts=policy.allow_scripts)

    def warnings(self, outcome: Outcome) -> Iterable[Violation]:
        from barkup.formats.word.references import stale_references

        return stale_references(outcome)


WORD = Word()
