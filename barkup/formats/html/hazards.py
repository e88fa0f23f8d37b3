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
"""The elements whose content is parsed otherwise in some browsers, or with scripts turned off."""
_TAG_IN_TEXT = re.compile(r"<[a-zA-Z!/]")
_END_OF_TEXT = re.compile(rf"</(?:noscript|{'|'.join(sorted(kinds.ONLY_TEXT))})", re.IGNORECASE)


def hazards(edit: Edit) -> Iterator[scripts.Hazard]:
    """List what could run code, with any text or comment that some parsers would take for tags."""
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
            # A stray tag is known to be a tag. Only what hides inside it is looked for.
            raw = run.source[1:] if run.type == STRAY else run.source
            spellings.append((_TAG_IN_TEXT if plain else _END_OF_TEXT, raw))
    for pattern, raw in spellings:
        if found := pattern.search(raw):
            yield scripts.Hazard(scripts.TAG_LIKE, None, f"{around} {raw[found.start() :]}")
