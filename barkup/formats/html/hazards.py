"""What in an HTML element could run code, besides what could in any format."""

import re
from collections.abc import Iterator

from barkup.document.nodes import TEXT
from barkup.formats import scripts
from barkup.formats.edits import Edit
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import STRAY, lower
from barkup.formats.tags.file import Margins

_READ_TWO_WAYS = ("frameset", "math", "noscript", "select", "svg")
_TAG_IN_TEXT = re.compile(r"<[a-zA-Z!/]")
_END_OF_TEXT = re.compile(rf"</(?:noscript|{'|'.join(sorted(kinds.ONLY_TEXT))})", re.IGNORECASE)


def hazards(edit: Edit) -> Iterator[scripts.Hazard]:
    """That includes text and comments that some parsers would take for tags."""
    node = edit.node
    yield from scripts.in_element(node)
    around = [each.type for each in (*edit.ancestors, node) if lower(each.type) in _READ_TWO_WAYS]
    tags = () if isinstance(node.source, Margins) else (node.source.start, node.source.end[1:])
    spellings = [(_END_OF_TEXT, tag) for tag in tags]
    for run in edit.changed_children():
        if run.type == STRAY and "=" in run.source:
            yield scripts.Hazard("a stray tag with attributes", None, run.source)
        elif not run.id:
            plain = run.type == TEXT and (around or node.type != "script")
            spellings.append(
                (_TAG_IN_TEXT if plain else _END_OF_TEXT, run.source[run.type == STRAY :])
            )
    for pattern, raw in spellings:
        if found := pattern.search(raw):
            yield scripts.Hazard(scripts.TAG_LIKE, None, f"{around} {raw[found.start() :]}")
