"""What is known of a file as a whole: its encoding, its style, and where its definitions are."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise

from barkup.document.document import Document
from barkup.document.nodes import Node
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
"""For each choice that the file has not made."""
_LABEL = re.compile(r"(?s)\[((?:[^\[\]\\]|\\.)++)\]")
_WRAP = re.compile(r"[\r\n][\s>]*")


@dataclass(frozen=True)
class MarkdownFile:
    encoding: Encoding
    text_mark: str
    """The byte order mark of a file that was given as a `str`."""
    style: Mapping[str, str]
    definers: dict[str, dict[str, None]] = field(default_factory=dict, compare=False)
    """By label, the ids that have defined it in any version. All versions share this."""

    def remember(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.type in DEFINITIONS:
                self.definers.setdefault(label_of(node), {})[node.id] = None


def style_of(habits: Mapping[tuple[str, str], int], newline: str) -> dict[str, str]:
    """The commonest of each choice, and of two as common, the first."""
    ranked = sorted(habits, key=lambda choice: -habits[choice])
    return USUAL_STYLE | dict(reversed(ranked)) | {"newline": newline}


def label_key(label: str) -> str:
    return " ".join(_WRAP.sub(" ", label).split()).casefold()


def label_of(definition: Node) -> str:
    label = str(definition.attributes.get("label", ""))
    return label_key("^" * (definition.type == FOOTNOTE) + label)


def definition_of(document: Document, key: str) -> Node | None:
    """Of several with one label, the first counts."""
    known = map(document.find, list(document.note.definers.get(key, ())))
    found = [node for node in known if node and node.type in DEFINITIONS and label_of(node) == key]
    if len(found) > 1:
        return min(found, key=lambda node: _position(document, node))
    return found[0] if found else None


def _position(document: Document, node: Node) -> list[int]:
    steps = pairwise(reversed(list(document.lineage(node.id))))
    return [document.order(parent).ordinals[child.id] for parent, child in steps]


def read_part(text: str, document: Document, *, is_start: bool = False) -> Node:
    """Some whole blocks of a document, read with the definitions that they may use."""
    keys = dict.fromkeys(map(label_key, _LABEL.findall(text))) if document.note.definers else ()
    used = filter(None, (definition_of(document, key) for key in keys))
    context = "".join(f"{_context_line(node)}\n\n" for node in used)
    # The heading ends the last footnote.
    return parse(text, _names(), f"{context}#\n", is_start=is_start).root


def _context_line(node: Node) -> str:
    if node.type == FOOTNOTE:
        return f"[^{node.attributes.get('label')}]: ."
    return definition_text(node.attributes)


def _names() -> Iterator[str]:
    return map(str, count())
