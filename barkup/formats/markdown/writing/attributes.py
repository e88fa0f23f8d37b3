"""Gives each edited node the type and attributes that it would have if read from Markdown."""

import re
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.nodes import TEXT, Node, text_of
from barkup.formats.markdown.file import definition_of, label_key
from barkup.formats.markdown.signs import as_html, has_signs
from barkup.formats.markdown.source import ElementSpelling, spelling
from barkup.formats.markdown.vocabulary import BLOCKS, CELLS, DEFINITION, RAW_HTML, SYNONYMS
from barkup.text.jsontext import write_json

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

ABSOLUTE_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\x00-\x20<>]*")
_UNSAID = {("ol", "start", "1"), ("pre", "language", ""), ("th", "align", "")}
_UNSAID |= {(kind, "title", "") for kind in ("a", "img", DEFINITION)}
"""The type, key and value of each attribute that is a default, and so is never written."""


def plain_attributes(node: Node, old: Node | None = None) -> Node:
    """Make a node's attributes strings under Markdown's own names, and drop any defaults."""
    if spelling(node).open.startswith("<") and node.attributes == (old or node).attributes:
        return _with_shown_address(node, old)
    attributes = {
        key: write_json(value) if isinstance(value, int | float) else value
        for key, value in node.attributes.items()
        if value is not None and not (isinstance(value, str) and (node.type, key, value) in _UNSAID)
    }
    if node.type == "pre" and str(attributes.get("class")).startswith("language-"):
        attributes["language"] = attributes.pop("class").removeprefix("language-")
    if node.type == "li" and attributes.get("checked") in ("", "checked"):
        attributes["checked"] = "true"
    if node.type == "td" and old is None:
        attributes.pop("align", None)
    if node.type == "img" and has_signs(node):
        attributes.setdefault("alt", "")
    return node if attributes == node.attributes else node.with_attributes(attributes)


def _with_shown_address(link: Node, old: Node | None) -> Node:
    """Change the address of a link like `<https://example.com>` when its words change."""
    if old is None or spelling(link).open != "<":
        return link
    words = "".join(map(text_of, link.children))
    if ABSOLUTE_ADDRESS.fullmatch(words):
        return link.with_attributes({"href": words})
    if re.fullmatch(r"[^\s@]+@[^\s@]+", words):
        return link.with_attributes({"href": f"mailto:{words}"})
    return link


def follow_definitions(draft: "Draft", document: Document) -> None:
    """Update the links and images that take their address from a definition that has changed."""
    before = draft.original
    versions = [(before.find(node_id), document.find(node_id)) for node_id in draft.touched]
    if not any(
        a and b and b.type == DEFINITION and a.attributes != b.attributes for a, b in versions
    ):
        return
    for node in document:
        key, old = label_key(spelling(node).label), before.find(node.id)
        definition = definition_of(document, key) if key else None
        if definition and definition.id in before and (old or node).attributes == node.attributes:
            attributes = {k: v for k, v in node.attributes.items() if k != "title"}
            address = definition.attributes.get("href", "")
            attributes["src" if node.type == "img" else "href"] = address
            attributes |= {k: v for k, v in definition.attributes.items() if k == "title"}
            if attributes != node.attributes:
                draft.update(draft.node(node.id).with_attributes(attributes))


_HTML_BLOCKS = frozenset(
    {"address", "article", "aside", "audio", "center", "details", "div", "dl", "figure", "footer"}
    | {"form", "header", "iframe", "nav", "picture", "script", "section", "style", "video"}
)


def prepare(draft: "Draft", node_id: str) -> None:
    """Normalise one edited node's type and attributes. An HTML block becomes raw HTML."""
    node, old = draft.subtree(node_id), draft.original.find(node_id)
    if node.type in _HTML_BLOCKS and _is_outermost_html(draft, node_id):
        draft.replace(as_raw(node))
        return
    new = plain_attributes(node, old)
    if old and old.type != node.type and node.source and not {old.type, node.type} <= CELLS:
        new = retyped(new, SYNONYMS.get(node.type, node.type))
    if new is not node:
        draft.update(new)


def _is_outermost_html(draft: "Draft", node_id: str) -> bool:
    above = [draft.node(each).type for each in draft.lineage(draft.parent_id(node_id))]
    return bool(above) and _HTML_BLOCKS.isdisjoint(above)


def as_raw(node: Node) -> Node:
    return Node(node.id, RAW_HTML, children=(Node("", TEXT, text=as_html(node)),))


def retyped(node: Node, kind: str) -> Node:
    """Give a node another type. It keeps the spacing before it, but none of its markup."""
    old = spelling(node)
    source = ElementSpelling(old.lead, prefix=old.prefix) if old.lead and kind in BLOCKS else None
    return node._replace(type=kind, source=source)
