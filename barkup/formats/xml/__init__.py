"""XML of any vocabulary: DITA, DocBook, JATS, SVG, XHTML."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from barkup.formats.edits import Edit
from barkup.formats.scripts import Hazard, local
from barkup.formats.tags import TagFormat, store, touched_ids, with_numbers_as_text
from barkup.formats.tags.file import SUPERSETS, Reading, codec_named, first_fitting, newline_of
from barkup.formats.tags.layout import Layout
from barkup.formats.tags.runs import CDATA_END, CDATA_START, SPACE, joined, text_run
from barkup.formats.tags.spelling import Tags
from barkup.formats.xml import review
from barkup.formats.xml.namespaces import keep_namespaces
from barkup.formats.xml.reader import XmlFile, read_xml
from barkup.formats.xml.syntax import SYNTAX, TEXT_ESCAPING, spelled_aside
from barkup.grammar.grammar import Grammar
from barkup.model.effects import Outcome
from barkup.model.issues import unreadable
from barkup.model.nodes import TEXT, Node
from barkup.model.violations import Violation
from barkup.text.encoding import Encoding, detect_encoding, opening
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_DECLARED = re.compile(r"""\ufeff?<\?xml\s[^>]*?\bencoding\s*=\s*["']([^"'>]*)""")
_EBCDIC = "<?xm".encode("cp037")
_PREFORMATTED = {"codeblock", "lines", "msgblock", "pre", "screen"}  # DITA and XHTML
_PREFORMATTED |= {"literallayout", "programlisting", "synopsis"}  # DocBook
_PREFORMATTED |= {"preformat"}  # JATS


class Xml(TagFormat):
    name = "xml"
    escapings = (TEXT_ESCAPING,)

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return data.startswith(_EBCDIC) or opening(data).startswith("<")

    def encoding_of(self, data: bytes) -> Encoding:
        evident = detect_encoding(data)
        if evident != Encoding():
            return evident
        codec = _declared(data[:1024].decode("cp037" if data.startswith(_EBCDIC) else "latin-1"))
        # A declaration that could be read a byte at a time is not in UTF-16, whatever it says.
        if codec.startswith(("utf-16", "utf-32")):
            return evident
        return first_fitting(data, [codec, SUPERSETS.get(codec, codec)])

    def encoding_of_text(self, text: str) -> Encoding:
        codec = _declared(text[:1024])
        if codec.startswith(("utf-16", "utf-32")):
            codec = codec if codec.endswith("e") else f"{codec}-le"
            return Encoding(codec, "\ufeff".encode(codec))
        marked = text.startswith("\ufeff")
        return Encoding("utf-8", codecs.BOM_UTF8) if marked else Encoding(codec)

    def parse(self, text: str, encoding: Encoding, spare: Iterator[str]) -> Reading:
        return read_xml(text, encoding, spare)

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """New words go into CDATA if they replace some that were."""
        raw = (like.source or "").strip(SPACE) if like else ""
        if not (raw.startswith(CDATA_START) and raw.endswith(CDATA_END)):
            return text_run(text, None)
        return text_run(text, CDATA_START + text.replace("\n", newline_of(raw)) + CDATA_END)

    def keeps_space(self, node: Node) -> bool | None:
        if "xml:space" in node.attributes:
            return bool(node.attributes["xml:space"] == "preserve")
        return True if local(node.type) in _PREFORMATTED else None

    def settle(self, draft: "Draft") -> None:
        keep_namespaces(draft)
        file, layout = draft.original.note, Layout(draft, self.keeps_space, lambda node: False)
        for node_id in touched_ids(draft):
            node = old = draft.subtree(node_id)
            if node_id not in draft.verbatim:
                node = layout.tidy(node if node_id in draft.original else _with_id_key(node, file))
            store(draft, old, _respelled(with_numbers_as_text(node), file))

    def misreadings(self, edits: Sequence[Edit], outcome: Outcome) -> Iterator[Violation]:
        before, after = outcome.before, outcome.after
        for edit in edits:
            yield from review.malformations(edit, after.note)
        # Any other encoding is settled by the declaration, which no patch can reach.
        if after.note.encoding.codec.startswith("utf-16"):
            yield from self.misdecodings(edits, before, after)

    def hazards(self, edit: Edit) -> Iterable[Hazard]:
        return review.hazards(edit, edit.document.note)


XML = Xml()


def _declared(start: str) -> str:
    found = _DECLARED.match(start)
    codec = codec_named(found[1]) if found else "utf-8"
    if found and codec is None:
        raise unreadable("bad-encoding", f"The declared encoding {quote(found[1])} is unknown.")
    return codec or "utf-8"


def _with_id_key(node: Node, file: XmlFile) -> Node:
    """The id that a patch gave a new element goes where this file keeps its ids."""
    if node.attributes.get("id") != node.id or file.id_key in node.attributes:
        return node
    items = node.attributes.items()
    return node.with_attributes({file.id_key if key == "id" else key: each for key, each in items})


def _respelled(node: Node, file: XmlFile) -> Node:
    children = tuple(
        child if child.id or child.type == TEXT else spelled_aside(child)
        for child in joined(node.children, TEXT_ESCAPING, file)
    )
    old = node.source or Tags("", "")
    start = SYNTAX.start_tag(node, old.start, ">" if children else "/>", file)
    if start.endswith("/>") and children:
        start = start[:-2].rstrip(SPACE) + ">"
    end = "" if start.endswith("/>") else SYNTAX.end_tag(node, old.end)
    return node._replace(children=children, source=Tags(start, end))
