"""What is known of a Markdown file as a whole: its encoding, its style and its definitions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise

from barkup.document.document import Document
from barkup.document.nodes import Node, own_text
from barkup.formats.markdown.reading.events import parse
from barkup.formats.markdown.signs import definition_text
from barkup.formats.markdown.vocabulary import DEFINITIONS, FOOTNOTE
from barkup.text.encoding import Encoding

USUAL_STYLE = {
    "newline": "\n",
    "ul": "- ",
    "ol": ". ",
    "nesting": "",
    "em": "*",
    "strong": "**",
    "pre": "`",
    "hr": "---",
    "br": "\\",
    "h1": "#",
    "h2": "#",
}
"""The style to write in wherever a file gives no example of its own."""
_LABEL = re.compile(r"(?s)\[((?:[^\[\]\\]|\\.)++)\]")
_IMPORT = re.compile(r"""import [\w\s{},*]+ from ["']""")
_FIRST_BLOCKS = 10
"""How many blocks at the start of a file are searched for an import."""
_WRAP = re.compile(r"[\r\n][\s>]*")


@dataclass(frozen=True)
class MarkdownFile:
    """What a document keeps about its file, in `Document.note`."""

    encoding: Encoding
    text_mark: str
    """The byte order mark of a file that was given as a `str`."""
    style: Mapping[str, str]
    has_imports: bool = False
    """Whether the file imports JavaScript, which shows it to be MDX whatever its name."""
    definers: dict[str, dict[str, None]] = field(default_factory=dict, compare=False)
    """For each label, the ids of the nodes that have defined it in any version of the document.

    All versions share this dict, so `definition_of` checks that an id still defines its label.
    """

    def remember(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.type in DEFINITIONS:
                self.definers.setdefault(label_of(node), {})[node.id] = None


def is_mdx(document: Document) -> bool:
    """Tell whether a document is MDX, in which braces and tags are JavaScript."""
    return document.extension == ".mdx" or document.note.has_imports


def has_imports(root: Node) -> bool:
    opening = (block for block in root.children[:_FIRST_BLOCKS] if block.type == "p")
    return any(_IMPORT.match(own_text(block)) for block in opening)


def style_of(habits: Mapping[tuple[str, str], int], newline: str) -> dict[str, str]:
    """Choose the style that the file uses most for each thing. A tie goes to the first used."""
    ranked = sorted(habits, key=lambda choice: -habits[choice])
    return USUAL_STYLE | dict(reversed(ranked)) | {"newline": newline}


def label_key(label: str) -> str:
    """Normalise a label as CommonMark does, ignoring letter case and white space."""
    return " ".join(_WRAP.sub(" ", label).split()).casefold()


def label_of(definition: Node) -> str:
    label = str(definition.attributes.get("label", ""))
    return label_key(f"^{label}" if definition.type == FOOTNOTE else label)


def definition_of(document: Document, key: str) -> Node | None:
    """Find the definition of a label. If there are several, the first in the file counts."""
    known = map(document.find, list(document.note.definers.get(key, ())))
    found = [node for node in known if node and node.type in DEFINITIONS and label_of(node) == key]
    if len(found) > 1:
        return min(found, key=lambda node: _position(document, node))
    return found[0] if found else None


def _position(document: Document, node: Node) -> list[int]:
    """Give a node's index at each level of the tree, which sorts nodes in document order."""
    steps = pairwise(reversed(list(document.lineage(node.id))))
    return [document.order(parent).ordinals[child.id] for parent, child in steps]


def read_part(text: str, document: Document, *, is_start: bool = False) -> Node:
    """Read some whole blocks of a document, with the definitions that they may use."""
    keys = dict.fromkeys(map(label_key, _LABEL.findall(text))) if document.note.definers else ()
    used = filter(None, (definition_of(document, key) for key in keys))
    context = "".join(f"{_context_line(node)}\n\n" for node in used)
    # An empty heading ends the last footnote, which would otherwise take in the text.
    return parse(text, map(str, count()), f"{context}#\n", is_start=is_start).root


def _context_line(node: Node) -> str:
    if node.type == FOOTNOTE:
        return f"[^{node.attributes.get('label')}]: ."
    return definition_text(node.attributes)
