"""Tells what a file's content says about its format, before any format's code is imported.

It also names the kinds of file that barkup cannot edit, so that a refusal can say what it saw.

The patterns are compiled on first use, since each command imports them all and needs few.
"""

import re
from collections.abc import Iterator
from typing import Any

from barkup.document.trees import FIELDS
from barkup.text.encoding import opening

JSON_START = (
    r"(?s)(?:\s|//[^\n]*|/\*.*?\*/)*+"
    r"""(?:\{(?!\\rtf|[%#]|\{[^"]*\}\})|\[\s*(?:[\[\]{"]|/[/*]|(?:-?\d[\d.eE+-]*|true|false|null)"""
    r"\s*(?:,|\]\s*\Z)))"
)
XML_PROLOG = r"<\?xml\s|(?s:<!--.*?-->\s*)*+<!DOCTYPE\s+(?!(?i:html)\b)"
HTML_PAGE = r"(?is)(?:<!--.*?-->\s*)*+<(?:!doctype\s+)?html[\s>]"
VOID_TAG = r"(?i)<(?:br|hr|img|input)(?:\s[^<>]*+)?(?<!/)>"

_MARKDOWN_BLOCK = rb"\n\r?\n(?:#{1,6} \S|```|~~~|\[!\[|[^\s<].*\r?\n={3,}\r?\n)"
_NESTING = (
    rb"(?is)<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    rb"|<(/?)(?!(?:br|hr|img|input|link|meta|source)[\s/>])[a-z][^<>]*+(?<!/)>"
)
_MARKDOWN = r"(?m)^```|\]\([^\s)]+[ )]|(?<!\S)\*\*\w[^*\n]*\*\*|^\|? *:?-{3,}:? *\|"
_HEADING = r"(?m)^#{1,6} \S.*\n\r?\n|^\w.*\n={3,}\r?$|\A---\s*\n(?s:.*?)\n---\s*\n\s*#"
_CODE = r"(?m)\A#!|^(?:import |def |\[[\w.]+\]\s*$|[\w.-]+ ?= ?\S)|^ +[\w-]+:\s"
_KEY = r"""[\w"'$][^\s:]*:"""
_YAML = rf"(?m)^%YAML|^ *(?:- )?{_KEY} *(?:[&#].*)?\r?\n(?: +| *- ){_KEY}\s"
_KEYED_LINE = rf"(?m)^(?:- )? *{_KEY}(?:\s|\Z)"
_TEMPLATE_TAG = r"(?m)(?:^|[:-] )[ \t]*+(?:\{\{.{0,500}\}\}|\{%|\{#|<%|\{\{-? *(?:/\*|\w))"
_HELM_TAG = r"\{\{[^{}\n]*\.(?:Values|Release|Chart)\b|\{\{-? *include \""
_CONTENT_KEY = (
    r"(?i)props|properties|attrs|data|fields|config|settings|options|style"
    r"|text|content|body|value|label|title|description|caption|html|src|url|href"
)
"""Keys that look like content. A tree would hide such a field, so such JSON is read as data."""
_BOOKKEEPING = r"[$_]|x-|(?:schema)?[vV]ersion$"


def has_markdown_among_tags(data: bytes) -> bool:
    """Whether a Markdown block stands outside every element, as in a README with a logo."""
    depth = position = 0
    for block in re.finditer(_MARKDOWN_BLOCK, data[: 2**16]):
        while (tag := re.compile(_NESTING).search(data, position)) and tag.start() < block.start():
            depth += {None: 0, b"": 1, b"/": -1}[tag[1]]
            position = tag.end()
        if depth <= 0 and position <= block.start():
            return True
    return False


def is_page_template(text: str) -> bool:
    """Whether text opens with a tag of Jinja, Handlebars, PHP or the like, and has HTML in it."""
    return bool(re.match(r"\{[{%#]|<[%?](?!xml)", text) and re.search(r"</[a-zA-Z]\w*>", text))


def is_data_template(text: str) -> bool:
    """Whether YAML or JSON has a tag of Helm, Jinja or ERB where a line or a value starts."""
    return is_helm(text) or bool(re.search(_TEMPLATE_TAG, text))


def is_helm(text: str) -> bool:
    return bool(re.search(_HELM_TAG, text))


def reads_as_markdown(text: str) -> bool:
    """Whether text has Markdown's own signs, and is not more likely code with comments."""
    return bool(re.search(_MARKDOWN, text) or re.search(_HEADING, text)) and (
        "```" in text or not re.search(_CODE, text)
    )


def reads_as_yaml(text: str, *, nested_only: bool) -> bool:
    """Whether text that parses as YAML is meant as YAML. Prose such as `Note: this` parses too."""
    plain = len(re.findall(_KEYED_LINE, text)) > 1 and not reads_as_markdown(text)
    return (plain and not nested_only) or bool(re.search(_YAML, text))


def is_tree(value: object) -> bool:
    """Whether JSON is meant as tree JSON, even if broken, and would hide no content as a tree.

    A tree keeps the fields that it does not know, but shows them to nobody. That suits an app's
    notes on the root or beside `attributes`, but not a file that keeps its content in such fields.
    """
    if not isinstance(value, dict) or not isinstance(value.get("type"), str):
        return False
    nodes = list(_nodes(value))
    others = {key for node in nodes for key in node if key not in FIELDS}
    if any(isinstance(node.get("attributes"), dict) for node in nodes):
        return not any(isinstance(node.get("props"), dict) for node in nodes)
    if others and value.keys().isdisjoint(("id", "children")):
        return False
    if len(nodes) > 1 and all(node.keys() <= set(FIELDS) for node in nodes[1:]):
        return "props" not in value
    if "children" in value and all("id" in node and "type" in node for node in nodes):
        return not any(re.search(_CONTENT_KEY, str(key)) for key in others)
    return all(isinstance(key, str) and re.match(_BOOKKEEPING, key) for key in others)


def is_broken_tree(value: Any) -> bool:
    """Whether JSON that failed to load as a tree is surely one, having only a tree's fields."""
    return (
        is_tree(value)
        and isinstance(value.get("id"), str)
        and not value.keys().isdisjoint(("children", "attributes"))
        and all(node.keys() <= set(FIELDS) for node in _nodes(value))
    )


def _nodes(root: dict[str, object]) -> Iterator[dict[str, object]]:
    waiting, seen = [root], {id(root)}
    for node in waiting:
        yield node
        children = node.get("children")
        for child in children if isinstance(children, list) else ():
            if isinstance(child, dict) and id(child) not in seen:
                seen.add(id(child))
                waiting.append(child)


_SIGNATURES = {
    rb"PK\x03\x04.*xl/(?:workbook|_rels)": "an Excel file (xlsx)",
    rb"PK\x03\x04.*ppt/(?:presentation|slides)": "a PowerPoint file (pptx)",
    rb"PK\x03\x04.{26}mimetype.{0,60}opendocument": "an OpenDocument file (odt, ods or odp)",
    rb"PK\x03\x04.{26}mimetype.{0,60}epub": "an EPUB book",
    rb"PK[\x03\x05\x07][\x04\x06\x08]": "a zip archive",
    rb"\xd0\xcf\x11\xe0": "an old Microsoft Office file (doc, xls or ppt)",
    rb"%PDF-": "a PDF file",
    rb"\{\\rtf": "an RTF file",
    rb"\x1f\x8b": "a gzip archive",
    rb"\x89PNG": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"GIF8[79]a": "a GIF image",
    rb"RIFF....WEBP": "a WebP image",
    rb"II\*\x00|MM\x00\*": "a TIFF image",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]")


def is_word(data: bytes, is_named_so: bool = False) -> bool:
    """Tell a Word file by the names in its zip. An encrypted one is no zip, and says so."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return "EncryptedPackage".encode("utf-16-le") in data
    if not data.startswith(b"PK\x03\x04"):
        return False
    return is_named_so or re.search(rb"word[/\\](?:document|_rels)", data) is not None


def binary_kind(data: bytes) -> str | None:
    """Name the kind of a binary file, whatever its extension says. Text gives None."""
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    return "a binary file" if _BINARY.search(opening(data)) else None
