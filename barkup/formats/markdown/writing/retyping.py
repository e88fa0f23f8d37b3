"""Gives each edited node the type and attributes with which Markdown would read it."""

from typing import TYPE_CHECKING

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.signs import as_html
from barkup.formats.markdown.source import Spelling, spelling
from barkup.formats.markdown.vocabulary import RAW_HTML
from barkup.formats.markdown.writing.attributes import plain_attributes

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_HTML_BLOCKS = frozenset(
    {"address", "article", "aside", "audio", "center", "details", "div", "dl", "figure", "footer"}
    | {"form", "header", "iframe", "nav", "picture", "script", "section", "style", "video"}
)


def prepare(draft: "Draft", node_id: str) -> None:
    node, old = draft.subtree(node_id), draft.original.find(node_id)
    if node.type in _HTML_BLOCKS and _is_outermost_html(draft, node_id):
        draft.replace(as_raw(node))
        return
    new = plain_attributes(node, old)
    if old and old.type != node.type and node.source and not {old.type, node.type} <= kinds.CELLS:
        new = retyped(new, kinds.SYNONYMS.get(node.type, node.type))
    if new is not node:
        draft.update(new)


def _is_outermost_html(draft: "Draft", node_id: str) -> bool:
    above = [draft.node(each).type for each in draft.lineage(draft.parent_id(node_id))]
    return bool(above) and _HTML_BLOCKS.isdisjoint(above)


def as_raw(node: Node) -> Node:
    return Node(node.id, RAW_HTML, children=(Node("", TEXT, text=as_html(node)),))


def retyped(node: Node, kind: str) -> Node:
    """It keeps its place in the file, and none of its signs."""
    old = spelling(node)
    source = Spelling(old.lead, prefix=old.prefix) if old.lead and kind in kinds.BLOCKS else None
    return node._replace(type=kind, source=source)
