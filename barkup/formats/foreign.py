"""Names for the kinds of file that barkup cannot edit, so that a refusal can say what it saw."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from barkup.model.trees import FIELDS
from barkup.text.encoding import opening
from barkup.text.jsontext import JsonError, parse_json

_SIGNATURES = {
    rb"PK\x03\x04.*(?:word/document|word/_rels)": "a Word file (docx)",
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
_TEXTS = {
    r"\Z": "an empty file",
    r"(?s:.*)[\x00-\x08\x0e-\x1a]": "a binary file",
    r"\{[{%#]": "a template (Jinja, Handlebars or the like)",
    r"---\s*\n(?s:.*?)\n---\s*\n\s*(?:#|[^:\n]+$)": "Markdown",
    r"(?:#.*\n\s*)*(?:%YAML|---\s*\n|(?:- )?[\w-]+:(?: .*)?\r?\n\s*(?:- |[\w-]+:\s|\Z))": "YAML",
    r"(?s:.*?)(?:^#{1,6} |^```|^[=-]{3,}\s*$|\]\(|\*\*\w)": "Markdown",
    r"": "plain text or Markdown",
}


def file_kind(data: bytes) -> str:
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    start = opening(data)
    return next(kind for pattern, kind in _TEXTS.items() if re.match(pattern, start, re.MULTILINE))


def _first(value: Any) -> dict[str, Any]:
    first = value[0] if isinstance(value, list) and value else None
    return first if isinstance(first, dict) else {}


def _nodes(root: Any) -> Iterator[dict[str, Any]]:
    waiting = [root]
    for node in islice(waiting, 200):
        if isinstance(node, dict):
            yield node
            waiting += node["children"] if isinstance(node.get("children"), list) else []


def _has(root: Any, *keys: str) -> bool:
    return any(all(key in node for key in keys) for node in _nodes(root))


def _has_leaf(root: Any) -> bool:
    return any("text" in node and "type" not in node for node in _nodes(root))


def _is_unist(root: dict[str, Any]) -> bool:
    valued = any(node.get("type") == "text" and "value" in node for node in _nodes(root))
    return root.get("type") == "root" and (valued or "position" in root)


_DELTA = ("insert", "retain")
_OBJECTS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "Lexical's JSON": lambda top: (
        "editorState" in top or _has(top.get("root", top), "version", "direction", "children")
    ),
    "a Quill Delta": lambda top: not _first(top.get("ops")).keys().isdisjoint(_DELTA),
    "Draft.js content": lambda top: "blocks" in top and "entityMap" in top,
    "Editor.js content": lambda top: "data" in _first(top.get("blocks")),
    "Contentful rich text": lambda top: top.get("nodeType") == "document",
    "Pandoc's JSON": lambda top: "pandoc-api-version" in top,
    "a Jupyter notebook": lambda top: "nbformat" in top,
    "a hast syntax tree": lambda top: top.get("type") == "root" and _has(top, "tagName"),
    "an mdast syntax tree": _is_unist,
    "Slate's JSON": _has_leaf,
    "Lexical's JSON state": lambda top: _has(top.get("root"), "type", "children"),
}
_ARRAYS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "Portable Text": lambda first: "_type" in first,
    "a Quill Delta": lambda first: not first.keys().isdisjoint(_DELTA),
    "a patch": lambda first: "op" in first,
    "Slate's JSON": _has_leaf,
    "a JSON array, where a tree has one root object": lambda first: True,
}


def json_kind(text: str) -> str | None:
    """What a JSON text is instead of a tree of ours. None if it may be one, even a broken one."""
    try:
        value = parse_json(text)
    except JsonError:
        return None
    top, tests = (value, _OBJECTS) if isinstance(value, dict) else (_first(value), _ARRAYS)
    if named := next((kind for kind, test in tests.items() if test(top)), None):
        return named
    ours = top.keys() & {"children", "attributes"} or (top and top.keys() <= set(FIELDS))
    return None if ours or {"type", "id"} <= top.keys() else "JSON that is not a tree of nodes"
