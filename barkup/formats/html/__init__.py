"""Ordinary HTML pages, and pieces of them.

`reader` cuts a page into tags and text, and `builder` nests them by the standard's rules. After a
patch, `settle` writes the tags that changed, and `review` checks that a browser would read the page
back as the same tree.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node
from barkup.formats import scripts, template_code
from barkup.formats.edits import EditedElement
from barkup.formats.html import charset, recognise, reopening, review, settle, soundness
from barkup.formats.html import elements as kinds
from barkup.formats.html.reader import HtmlFile, read_html
from barkup.formats.html.syntax import FOREIGN_ESCAPING, STRAY, TEXT_ESCAPING, lower
from barkup.formats.scripts import Hazard
from barkup.formats.tags import TagFormat, templates
from barkup.formats.tags.file import Margins, ParsedFile
from barkup.formats.tags.reopening import own_spelling
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import Encoding, opening

if TYPE_CHECKING:
    from barkup.document.suggestions import Suggestions
    from barkup.patch.draft import Draft

_WORDLESS = kinds.VOID | kinds.TABLE_FRAME | {"dl", "head", "html", "ol", "select", "ul"}
"""The elements that a patch must not put words directly into."""
_READ_TWO_WAYS = ("frameset", "math", "noscript", "select", "svg")
"""The elements whose content is parsed otherwise in some browsers, or with scripts turned off."""
_TAG_IN_TEXT = re.compile(r"<[a-zA-Z!/]")
_SVELTE_CODE = re.compile(r"\{(?=[^{}]*?(?:[(`]|@html|[^=!<>]=[^=]))[^{}]*+")
"""Matches an expression of Svelte's or Astro's that calls, assigns or writes HTML."""
_END_OF_TEXT = re.compile(rf"</(?:noscript|{'|'.join(sorted(kinds.ONLY_TEXT))})", re.IGNORECASE)


class Html(TagFormat):
    """The HTML format, which reads a page as a browser does and keeps every byte of it."""

    name = "html"
    example_words = ExampleWords(
        "class", "lead", {"type": "p", "text": "New words."}, "strong", "h2"
    )
    escapings = (TEXT_ESCAPING, FOREIGN_ESCAPING)

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return opening(data).startswith("<") and recognise.is_html(data)

    def encoding_of(self, data: bytes) -> Encoding:
        return charset.encoding_of(data)

    def encoding_of_text(self, text: str) -> Encoding:
        if text.startswith("\ufeff"):
            return Encoding("utf-8", codecs.BOM_UTF8)
        return charset.encoding_of_text(text)

    def guessed_encoding(self, document: Document) -> str | None:
        return charset.FALLBACK.codec if document.note.encoding == charset.FALLBACK else None

    def note_in(self, encoding: str, document: Document) -> object:
        file: HtmlFile = document.note
        could_be_either = file.encoding == Encoding() and encoding == charset.FALLBACK.codec
        if (
            could_be_either
            and (text := self.write(document)).isascii()
            and not charset.declaration(text)
        ):
            return replace(file, encoding=charset.FALLBACK)
        return file

    def parse(self, text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
        return read_html(text, encoding, spare)

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return settle.context_of(draft, node.id).key not in _WORDLESS

    def keeps_space(self, node: Node) -> bool | None:
        return lower(node.type) in kinds.PREFORMATTED or None

    def settle(self, draft: "Draft") -> None:
        settle.settle(draft)
        templates.check_words(draft)

    def suggestions(self) -> "Suggestions | None":
        from barkup.formats.html.suggestions import SUGGESTIONS

        return SUGGESTIONS

    def misreadings(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
        found = list(review.misreadings(edits, outcome))
        yield from found or reopening.misreadings(edits, outcome)

    def unsoundness(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
        found = list(soundness.faults(edits, outcome))
        yield from found
        if edits and not found:
            yield from reopening.misreadings(edits, outcome)

    def hazards(self, edit: EditedElement) -> Iterable[Hazard]:
        return _hazards(edit)

    def code_in(self, document: Document) -> Iterable[template_code.Code]:
        return template_code.in_page(self.write(document), document.extension)


def _hazards(edit: EditedElement) -> Iterator[Hazard]:
    """List what could run code, with any text or comment that some parsers would take for tags."""
    node = edit.node
    yield from scripts.in_element(node)
    if edit.document.extension in (".svelte", ".astro"):
        spelled = _SVELTE_CODE.findall(own_spelling(edit))
        yield from (Hazard("an expression in braces", None, code) for code in spelled)
    around = [each.type for each in (*edit.ancestors, node) if lower(each.type) in _READ_TWO_WAYS]
    tags = () if isinstance(node.source, Margins) else (node.source.start, node.source.end[1:])
    spellings = [(_END_OF_TEXT, tag) for tag in tags]
    for run in edit.changed_children():
        if run.type == STRAY and "=" in run.source:
            yield Hazard("a stray tag with attributes", None, run.source)
        elif not run.id:
            plain = run.type == TEXT and (around or node.type not in ("script", "textarea"))
            # A stray tag is known to be a tag. Only what hides inside it is looked for.
            raw = run.source[1:] if run.type == STRAY else run.source
            spellings.append((_TAG_IN_TEXT if plain else _END_OF_TEXT, raw))
    for pattern, raw in spellings:
        if found := pattern.search(raw):
            yield Hazard(scripts.TAG_LIKE, None, f"{around} {raw[found.start() :]}")


HTML = Html()
