"""Nodes as a search lists them."""

from barkup.editing.context.ranking import best
from barkup.editing.views import preview
from barkup.errors import BarkupError
from barkup.model.document import Document
from barkup.model.nodes import Node
from barkup.text.wording import clip

Match = dict[str, str]


def best_matches(document: Document, query: str, limit: int) -> list[Match]:
    if not query.strip() or limit < 1:
        raise BarkupError("A search needs some words, and a limit of at least 1.")
    return [match_of(document, node) for node in best(document, query, limit)]


def match_of(document: Document, node: Node) -> Match:
    strings = (value for value in node.attributes.values() if isinstance(value, str))
    text = preview(node) or clip(max(strings, key=len, default=""))
    return {"id": node.id, "type": node.type, "path": document.path(node.id), "text": text}


def row_of(match: Match) -> str:
    return "\t".join(" ".join(match[key].split()) for key in ("id", "path", "text")).rstrip()
