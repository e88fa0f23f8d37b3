"""Brings attributes into the form in which they are read."""

import re
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.nodes import Node, text_of
from barkup.formats.markdown.file import definition_of, label_key
from barkup.formats.markdown.source import spelling
from barkup.formats.markdown.vocabulary import DEFINITION
from barkup.formats.markdown.writing.phrases import has_signs
from barkup.text.jsontext import write_json

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

ABSOLUTE_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\x00-\x20<>]*")
_UNSAID = {("ol", "start", "1"), ("pre", "language", ""), ("th", "align", "")}
_UNSAID |= {(kind, "title", "") for kind in ("a", "img", DEFINITION)}


def plain_attributes(node: Node, old: Node | None = None) -> Node:
    """Strings only, under Markdown's names, with nothing said that goes without saying."""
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
    """The words of `<https://example.com>` are its address, so a change to them changes it."""
    if old is None or spelling(link).open != "<":
        return link
    words = "".join(map(text_of, link.children))
    if ABSOLUTE_ADDRESS.fullmatch(words):
        return link.with_attributes({"href": words})
    if re.fullmatch(r"[^\s@]+@[^\s@]+", words):
        return link.with_attributes({"href": f"mailto:{words}"})
    return link


def follow_definitions(draft: "Draft", document: Document) -> None:
    """A link that takes its address from a definition changes when the definition does."""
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
