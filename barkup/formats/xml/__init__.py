"""XML of any vocabulary: DITA, DocBook, JATS, SVG, XHTML."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation, unreadable
from barkup.document.nodes import Node
from barkup.formats import signs, template_code
from barkup.formats.edits import EditedElement, edits_of, undoing
from barkup.formats.scripts import Hazard, local
from barkup.formats.table import FORMATS
from barkup.formats.tags import TagFormat, store, templates, touched_ids, with_numbers_as_text
from barkup.formats.tags.charsets import UTF_8, Charset, encoding_in, xml_charset
from barkup.formats.tags.file import Margins, ParsedFile, Tags, newline_of
from barkup.formats.tags.layout import TagLayout, keys
from barkup.formats.tags.reopening import misdecodings, mistaken_format, own_spelling
from barkup.formats.tags.runs import (
    CDATA,
    CDATA_END,
    CDATA_START,
    SPACE,
    Proposed,
    respelled,
    text_run,
)
from barkup.formats.tags.vocabularies import HTML_NAMES, XML_INLINE
from barkup.formats.xml import comments, dita, review
from barkup.formats.xml.namespaces import keep_namespaces
from barkup.formats.xml.reader import XmlFile, read_xml
from barkup.formats.xml.syntax import IN_A_DOCUMENT, IN_A_FRAGMENT, spelled_aside
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import Encoding, detect_encoding, opening
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_DECLARED = re.compile(r"""\ufeff?<\?xml\s[^>]*?\bencoding\s*=\s*["']([^"'>]*)""")
_CDATA_OR_ASIDE = re.compile(rf"{CDATA}|(?s:(?P<aside><!--.*?-->|<\?.*?\?>))")
_EBCDIC = "<?xm".encode("cp037")
_WIDE = ("utf-16", "utf-32")
_PREFORMATTED = {"codeblock", "lines", "msgblock", "pre", "screen"}  # DITA and XHTML
_PREFORMATTED |= {"literallayout", "programlisting", "synopsis"}  # DocBook
_PREFORMATTED |= {"preformat"}  # JATS


class Xml(TagFormat):
    """The XML format, for whole documents and for fragments such as Confluence's pages."""

    name = "xml"
    escapings = (IN_A_DOCUMENT.escaping, IN_A_FRAGMENT.escaping)
    inline_types = XML_INLINE

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return data.startswith(_EBCDIC) or opening(data).startswith("<")

    def encoding_of(self, data: bytes) -> Encoding:
        evident = detect_encoding(data)
        if evident != Encoding():
            return evident
        charset = _declared(data[:1024].decode("cp037" if data.startswith(_EBCDIC) else "latin-1"))
        # A declaration that could be read a byte at a time is not in UTF-16, whatever it says.
        return evident if charset.codecs[0].startswith(_WIDE) else encoding_in(data, charset)

    def encoding_of_text(self, text: str) -> Encoding:
        charset = _declared(text[:1024])
        if (codec := charset.codecs[0]).startswith(_WIDE):
            codec = codec if codec.endswith("e") else f"{codec}-le"
            return Encoding(codec, "\ufeff".encode(codec))
        marked = text.startswith("\ufeff")
        return Encoding("utf-8", codecs.BOM_UTF8) if marked else encoding_in(text, charset)

    def parse(self, text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
        return read_xml(text, encoding, spare)

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """Make a run of new words, in a CDATA section if the run that they go into is one."""
        raw = (like.source or "").strip(SPACE) if like else ""
        if not (raw.startswith(CDATA_START) and raw.endswith(CDATA_END)):
            return text_run(text, None)
        section = CDATA_START + text.replace("\n", newline_of(raw)) + CDATA_END
        return text_run(text, Proposed(section))

    def may_share_id(self, type_name: str, document: Document) -> bool:
        return document.note.is_dita and not dita.is_topic_type(type_name, document)

    def id_scope(self, node: Node, document: Document) -> str:
        return dita.topic_of(node, document) if document.note.is_dita else ""

    def keeps_space(self, node: Node) -> bool | None:
        if "xml:space" in node.attributes:
            return bool(node.attributes["xml:space"] == "preserve")
        return True if local(node.type) in _PREFORMATTED else None

    def settle(self, draft: "Draft") -> None:
        keep_namespaces(draft)
        comments.follow_owners(draft)
        file, layout = draft.original.note, TagLayout(draft, _is_inline)
        for node_id in touched_ids(draft):
            node = old = draft.subtree(node_id)
            if node_id not in draft.verbatim:
                node = layout.tidy(node if node_id in draft.original else _with_id_key(node, file))
            node = _respelled(with_numbers_as_text(node), draft.original.find(node_id), file)
            store(draft, old, node)
        templates.check_words(draft)

    def misreadings(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
        file = outcome.after.note
        found = [
            violation
            for edit in edits
            for violation in review.malformations(edit, file, edit.node.id in outcome.verbatim)
        ]
        # Any other encoding is settled by the declaration, which no patch can reach.
        if not found and file.encoding.codec.startswith(_WIDE) and not file.encoding.mark:
            found += misdecodings(edits, outcome, self.encoding_of)
        if found:
            yield from found
        elif not _reopens_alike(edits, outcome):
            yield from mistaken_format(edits, outcome)

    def unsoundness(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
        for edit in edits:
            yield from review.namespace_faults(edit, outcome.before.note)
        was, now = outcome.before.root, outcome.after.root
        if isinstance(now.source, Margins) and not isinstance(was.source, Margins):
            message = "The file would no longer be a well-formed XML document."
            hint = "Keep one root element, and use only entities and prefixes that are declared."
            yield Violation("invalid-patch", "syntax-error", message, now.id, hint=hint)

    def check(self, outcome: Outcome, policy: "Policy") -> list[Violation]:
        found = super().check(outcome, policy)
        if outcome.edits_text and not (found or policy.allow_scripts):
            found += review.added_by_prolog(outcome)
        return found

    def warnings(self, outcome: Outcome) -> Iterable[Violation]:
        return [*super().warnings(outcome), *comments.passed_on(outcome)]

    def hazards(self, edit: EditedElement) -> Iterable[Hazard]:
        return review.hazards(edit, edit.document.note)

    def code_in(self, document: Document) -> Iterable[template_code.Code]:
        # A CDATA section is how a manual shows code that is not meant to run.
        text = _CDATA_OR_ASIDE.sub(r"\g<aside>", self.write(document))
        if document.note.like_html and not document.note.is_dita:
            return template_code.in_page(text, document.extension)
        return template_code.php_in(text)


XML = Xml()


def _declared(start: str) -> Charset:
    """Give the charset that the XML declaration names, which is UTF-8 if there is none."""
    found = _DECLARED.match(start)
    charset = xml_charset(found[1]) if found else UTF_8
    if found and charset is None:
        raise unreadable("bad-encoding", f"The declared encoding {quote(found[1])} is unknown.")
    return charset or UTF_8


def _is_inline(node: Node) -> bool | None:
    return node.type in XML_INLINE or None


def _reopens_alike(edits: Sequence[EditedElement], outcome: Outcome) -> bool:
    """Tell whether the file is sure to be opened again as XML, and as a fragment if it is one.

    False means only that it must be saved and opened to find out.
    """
    after = outcome.after
    root, prolog = after.root, after.note.prolog
    is_fragment = isinstance(root.source, Margins)
    if not is_fragment and (after.extension is None or re.match(signs.XML_PROLOG, prolog.lstrip())):
        return True
    if root.source != outcome.before.root.source:
        return False
    by_name = after.extension in FORMATS["xml"].extensions
    unlike_html = "xmlns" in root.source.start or root.type.lower() not in HTML_NAMES
    if not is_fragment and (unlike_html or by_name):
        return True
    # Any other file is recognised by the names of its elements, its top level and its entities.
    lost = "".join(map(own_spelling, edits_of(undoing(outcome))))
    has_siblings = not is_fragment or sum(bool(each.id) for each in root.children[:9]) > 1
    inside = all(edit.node.id != root.id for edit in edits)
    if is_fragment and has_siblings and inside and (by_name or after.extension is None):
        return True
    return (has_siblings or "&" not in lost) and all(map(_keeps_its_elements, edits))


def _keeps_its_elements(edit: EditedElement) -> bool:
    """Tell whether an edit below the root changes only text and attributes."""
    if edit.reframed or edit.old is None or edit.node.id == edit.document.root.id:
        return False
    start, old_end, end = edit.span
    old, new = edit.old.children[start:old_end], edit.node.children[start:end]
    return edit.old.source.end == edit.node.source.end and keys(old) == keys(new)


def _with_id_key(node: Node, file: XmlFile) -> Node:
    """Move the id that a patch gave a new element to the attribute where this file keeps ids."""
    if node.attributes.get("id") != node.id or file.id_key in node.attributes:
        return node
    items = node.attributes.items()
    return node.with_attributes({file.id_key if key == "id" else key: each for key, each in items})


def _respelled(node: Node, before: Node | None, file: XmlFile) -> Node:
    """Give an element with sources that agree with its type, attributes and runs."""
    escaping, syntax, _ = file.spelling
    children = respelled(node, before, escaping, file, spelled_aside)
    if before and isinstance(before.source, Margins):
        return node._replace(children=children, source=before.source)
    old = node.source or Tags("", "")
    start = syntax.start_tag(node, old.start, ">" if children else "/>", file)
    if start.endswith("/>") and children:
        start = start[:-2].rstrip(SPACE) + ">"
    end = "" if start.endswith("/>") else syntax.end_tag(node, old.end)
    return node._replace(children=children, source=Tags(start, end))
