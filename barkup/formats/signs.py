"""What a file's content says about its format, before any format's code is imported."""

import re
from collections.abc import Iterator
from typing import Any

from barkup.model.trees import FIELDS

JSON_START = re.compile(
    r"(?s)(?:\s|//[^\n]*|/\*.*?\*/)*+"
    r"""(?:\{(?!\\rtf|[%#]|\{[^"]*\}\})|\[\s*(?:[\[\]{"]|/[/*]|(?:-?\d[\d.eE+-]*|true|false|null)"""
    r"\s*(?:,|\]\s*\Z)))"
)
XML_PROLOG = re.compile(r"<\?xml\s|(?s:<!--.*?-->\s*)*+<!DOCTYPE\s+(?!(?i:html)\b)")
HTML_PAGE = re.compile(r"(?is)(?:<!--.*?-->\s*)*+<(?:!doctype\s+)?html[\s>]")
VOID_TAG = re.compile(r"(?i)<(?:br|hr|img|input)(?:\s[^<>]*+)?(?<!/)>")

_MARKDOWN_BLOCK = re.compile(rb"\n\r?\n(?:#{1,6} \S|```|~~~|\[!\[|[^\s<].*\r?\n={3,}\r?\n)")
_NESTING = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    rb"|<(/?)(?!(?:br|hr|img|input|link|meta|source)[\s/>])[a-z][^<>]*+(?<!/)>"
)
_MARKDOWN = re.compile(r"(?m)^```|\]\([^\s)]+[ )]|(?<!\S)\*\*\w[^*\n]*\*\*|^\|? *:?-{3,}:? *\|")
_HEADING = re.compile(r"(?m)^#{1,6} \S.*\n\r?\n|^\w.*\n={3,}\r?$|\A---\s*\n(?s:.*?)\n---\s*\n\s*#")
_CODE = re.compile(r"(?m)\A#!|^(?:import |def |\[[\w.]+\]\s*$|[\w.-]+ ?= ?\S)|^ +[\w-]+:\s")
_KEY = r"""[\w"'$][^\s:]*:"""
_YAML = re.compile(rf"(?m)^%YAML|^ *(?:- )?{_KEY} *(?:[&#].*)?\r?\n(?: +| *- ){_KEY}\s")
_KEYED_LINE = re.compile(rf"(?m)^(?:- )? *{_KEY}(?:\s|\Z)")
_BOOKKEEPING = re.compile(r"[$_]|x-|(?:schema)?[vV]ersion$")


def has_markdown_among_tags(data: bytes) -> bool:
    """Whether a Markdown block stands outside every element, as in a README with a logo."""
    depth = position = 0
    for block in _MARKDOWN_BLOCK.finditer(data, 0, 2**16):
        while (tag := _NESTING.search(data, position)) and tag.start() < block.start():
            depth += {None: 0, b"": 1, b"/": -1}[tag[1]]
            position = tag.end()
        if depth <= 0 and position <= block.start():
            return True
    return False


def reads_as_markdown(text: str) -> bool:
    return bool(_MARKDOWN.search(text) or _HEADING.search(text)) and (
        "```" in text or not _CODE.search(text)
    )


def reads_as_yaml(text: str) -> bool:
    """Of a text that parses as YAML, as a list of words or `Note: this` does: is it no prose?"""
    plain = len(_KEYED_LINE.findall(text)) > 1 and not reads_as_markdown(text)
    return plain or bool(_YAML.search(text))


def is_tree(value: Any) -> bool:
    """Whether JSON is meant as tree JSON, even a broken one, and loses nothing as such.

    A tree carries the fields that it does not know, unseen. That suits an app's notes on the
    root or beside `attributes`, and not a file that keeps its content in them.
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
    return all(isinstance(key, str) and _BOOKKEEPING.match(key) for key in others)


def is_broken_tree(value: Any) -> bool:
    """Of JSON that does not load as a tree: whether it has nothing but a tree's fields."""
    return (
        is_tree(value)
        and isinstance(value.get("id"), str)
        and not value.keys().isdisjoint(("children", "attributes"))
        and all(node.keys() <= set(FIELDS) for node in _nodes(value))
    )


def _nodes(root: dict[str, Any]) -> Iterator[dict[str, Any]]:
    waiting, seen = [root], {id(root)}
    for node in waiting:
        yield node
        children = node.get("children")
        for child in children if isinstance(children, list) else ():
            if isinstance(child, dict) and id(child) not in seen:
                seen.add(id(child))
                waiting.append(child)
