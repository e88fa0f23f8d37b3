"""Writes link addresses, titles, definitions and HTML tags.

In this package, a "sign" is Markdown's own punctuation, such as `**`, as opposed to an HTML tag.
"""

import re
from collections.abc import Mapping
from html import escape

from barkup.document.nodes import TEXT, Node, text_of
from barkup.formats.markdown.source import spelling
from barkup.formats.markdown.vocabulary import ATTRIBUTES, COMMENT, EMPHASIS, RAW_HTML, RAW_TAG

_ENTITY_OR_ESCAPE = r"&(?=#?\w+;)|\\(?=[!-/:-@\[-`{-~]|\Z)"
_BARE_ADDRESS = re.compile(r"(?!<)(?:[^\x00-\x20\x7f()]|\([^\x00-\x20\x7f()]*\))+")
_ADDRESS = re.compile(r"(\][(:]\s*+)(?:<[^<>]*+>|\S+?)(?=\s|(?<=.)\)\Z|\Z)")
_VOID_TAGS = {"br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


def escaped(text: str, also: str) -> str:
    """Put a backslash before the characters in `also`, and what would be an escape or entity."""
    return re.sub(rf"{_ENTITY_OR_ESCAPE}|[{re.escape(also)}]", r"\\\g<0>", text)


def target_text(address: str, title: str | None) -> str:
    """Write the address and title of a link, as they stand between its round brackets."""
    is_bare = _BARE_ADDRESS.fullmatch(address) and "\\" not in address
    text = escaped(address, "\\") if is_bare else f"<{escaped(address, '<>')}>"
    return text + ' "{}"'.format(escaped(title, '"').replace("\n", "&#10;")) if title else text


def with_address(text: str, address: str) -> str:
    """Change the address in a definition or in the end of a link, and keep all the rest."""
    return _ADDRESS.sub(lambda found: found[1] + target_text(address, None), text, count=1)


def definition_text(attributes: Mapping[str, str]) -> str:
    target = target_text(attributes.get("href", ""), attributes.get("title"))
    return f"[{attributes.get('label', '')}]: {target}"


def needs_tags(node: Node) -> bool:
    """Tell whether an inline element must be written as HTML, since no signs can say it."""
    keys, known = node.attributes.keys(), ATTRIBUTES.get(node.type, ())
    if node.type in ("a", "img"):
        return known[0] not in keys or not keys <= set(known)
    if node.type in EMPHASIS or node.type in ("br", "code"):
        return bool(keys) or (node.type == "code" and any(n.type != TEXT for n in node.children))
    return not known


def has_signs(node: Node) -> bool:
    """Tell whether an element is written with Markdown's own signs, or will be, and not as HTML."""
    return not spelling(node).open.startswith("<") and not needs_tags(node)


def tags(node: Node) -> tuple[str, str]:
    """Write an element's start tag and end tag."""
    pairs = (f' {key}="{_value(value)}"' for key, value in node.attributes.items())
    return f"<{node.type}{''.join(pairs)}>", "" if node.type in _VOID_TAGS else f"</{node.type}>"


def _value(value: object) -> str:
    return escape(str(value), quote=False).replace('"', "&quot;").replace("\n", "&#10;")


def as_html(node: Node) -> str:
    if node.text is not None:
        return f"<!--{node.text}-->" if node.type == COMMENT else escape(node.text, quote=False)
    if node.type in (RAW_HTML, RAW_TAG):
        return str(node.attributes.get("markup", text_of(node)))
    start, end = tags(node)
    is_raw = node.type in ("script", "style")
    return start + (text_of(node) if is_raw else "".join(map(as_html, node.children))) + end
