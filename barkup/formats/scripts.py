"""The script guard. A patch may keep and move what makes a page run code, but add none of it.

A format lists the hazards of one edited element, with the `in_...` functions that fit what it
stores. `added` compares them with those of what the patch replaced. `template_code` knows which
parts of a template are code.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, text_of
from barkup.document.reasons import Reason
from barkup.formats import template_code
from barkup.formats.edits import EditedElement, edits_of, undoing
from barkup.text.references import in_attribute
from barkup.text.wording import quote

_ADDRESSES = {"action", "background", "base", "cite", "classid", "codebase", "data", "dynsrc"}
_ADDRESSES |= {"formaction", "href", "longdesc", "lowsrc", "manifest", "ping", "poster", "src"}
_ADDRESSES |= {"fileref", "srcset", "url"}
_ADDRESS_FIELD = re.compile("href|src|url|uri|link|action|poster", re.IGNORECASE)
_HANDLER = re.compile(r"on(?!(?:ce|e|line|ly|set|tology)?\Z)|@|v-on|x-on|hx-on|v-html|x-html")
_HANDLER_FIELD = re.compile(r"on(?:blur|click|error|focus|key|load|mouse|pointer|submit|toggle)")
_ANIMATIONS = {"animate", "animatecolor", "animatemotion", "animatetransform", "set"}
_PICTURES = {"feimage", "image", "imagedata", "img", "source", "video"}
_INERT = ("noscript", "template")
_SANDBOX_POWERS = {"allow-same-origin", "allow-scripts"}
_IGNORED = re.compile(r"[\x00-\x20\x7f-\xa0\u200b\ufeff\s]+")
_CODE = re.compile(r"(?:java|vb|live)script:")
_JSON = re.compile(r"application/(?:[\w.-]+\+)?json", re.IGNORECASE)
_INERT_DATA = re.compile(
    r"data:(?:(?:image/(?!svg)|audio/|video/|font/)[\w.-]+|text/(?:plain|csv|css|vtt))?[;,]"
)
_CSS_ESCAPE = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|\\([0-9a-fA-F]{1,6})|\\")
_CSS_CODE = re.compile(r"""(?:url\(|@import)["']?(?:java|vb)script:|:expression\(|-moz-binding:""")
_ATTRIBUTE_PATTERN = (
    r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?"""
)
_ATTRIBUTE = re.compile(_ATTRIBUTE_PATTERN, re.ASCII)
_TAG = re.compile(
    rf"</?(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?:{_ATTRIBUTE_PATTERN})*+)[\s/]*+(?P<end>>?)",
    re.ASCII,
)
_ADDRESS = "an address that runs code"
TAG_LIKE = "text that a browser could take for tags"


class Hazard(NamedTuple):
    """Something in a document that could make a browser or a server run code."""

    what: str
    """Its description in a message, such as "an event handler"."""
    key: str | None
    """The attribute that holds it, if one does."""
    content: str
    """The code itself, by which an old hazard is told from a new one."""


def added(
    outcome: Outcome,
    find: Callable[[EditedElement], Iterable[Hazard]],
    reason: Reason = "adds-script",
) -> Iterator[Violation]:
    """Refuse each hazard in the edited elements that was not in what they replaced."""
    edits = edits_of(outcome)
    found = [(edit, hazard) for edit in edits for hazard in _with_freedoms(edit, find)]
    replaced = edits_of(undoing(outcome)) if found else ()
    spare = Counter(hazard for edit in replaced for hazard in _with_freedoms(edit, find))
    found += [(edit, hazard) for edit in edits for hazard in _loosened(edit)]
    reported = set()
    # Elements that did not change come first, so that the blame falls on one that did.
    for edit, hazard in sorted(found, key=_is_in_changed_element):
        spare[hazard] -= 1
        if spare[hazard] < 0 and (edit.node.id, hazard.key) not in reported:
            reported.add((edit.node.id, hazard.key))
            key = hazard.key if hazard.key in edit.node.attributes else None
            yield refusal(hazard, edit.node.id)._replace(reason=reason, attribute=key)


def refusal(
    hazard: Hazard, node_id: str, hint: str = "Make the edit without scripts."
) -> Violation:
    """Make the violation that says that a patch adds a hazard."""
    where = f" in {quote(hazard.key)}" if hazard.key else ""
    message = f"The patch would add or change {hazard.what}{where}, which is not allowed."
    return Violation("policy-violation", "adds-script", message, node_id, None, hint, node_id)


def _is_in_changed_element(found: tuple[EditedElement, Hazard]) -> bool:
    edit, _ = found
    return edit.node is not edit.old


def _with_freedoms(
    edit: EditedElement, find: Callable[[EditedElement], Iterable[Hazard]]
) -> list[Hazard]:
    """List an element's hazards, each once and again for every restraint that it is free of.

    The restraints are a `template` or `noscript` around it, and a frame's `sandbox`. Lifting one
    makes the list longer, so that counts as adding a hazard.
    """
    found = list(find(edit))
    if not found:
        return found
    around = {local(node.type) for node in edit.ancestors}
    freedoms = sorted((set(_INERT) - around) | (_powers(edit.node) & _SANDBOX_POWERS))
    return [h._replace(content=f"{free} {h.content}") for h in found for free in ("", *freedoms)]


def _powers(frame: Node) -> set[str]:
    """Give what a frame's `sandbox` allows. Without a sandbox, all is allowed."""
    sandbox = frame.attributes.get("sandbox")
    if local(frame.type) == "iframe" and isinstance(sandbox, str):
        return set(sandbox.lower().split())
    return _SANDBOX_POWERS


def _loosened(edit: EditedElement) -> Iterator[Hazard]:
    """Report a frame whose `sandbox` now allows more of what scripts need than it did."""
    if edit.old and (_powers(edit.node) - _powers(edit.old)) & _SANDBOX_POWERS:
        yield Hazard("what a frame may run", "sandbox", edit.node.id)


def local(name: str) -> str:
    """Give a name without its namespace prefix, in lower case."""
    return name.rpartition(":")[2].lower()


def in_element(node: Node, *, web: bool = True) -> Iterator[Hazard]:
    """Find the hazards of one element. If it is not for the `web`, only its addresses count."""
    kind, attributes = local(node.type), node.attributes
    if web and kind in ("script", "handler") and not _is_data_block(node):
        inside = [(child.type, text_of(child)) for child in node.children]
        yield Hazard("a script", None, repr((sorted(attributes.items()), inside)))
    if web and kind == "style" and _css_runs_code(text_of(node)):
        yield Hazard("a style that runs code", None, text_of(node))
    for key, value in attributes.items():
        if key.startswith("xmlns") or not isinstance(value, str):
            continue
        if local(key) in _ADDRESSES and _runs_code(value, picture=kind in _PICTURES):
            yield Hazard(_ADDRESS, key, value)
        elif web and (what := _attribute_hazard(kind, key.lower(), value)):
            # What a refresh or an animation does is in its other attributes.
            whole = kind == "meta" or kind in _ANIMATIONS
            yield Hazard(what, key, repr(sorted(attributes.items())) if whole else value)
        elif web and template_code.is_directive(key.lower(), value):
            yield Hazard("a directive", key, template_code.without_prose(value))


def _is_data_block(node: Node) -> bool:
    """Whether a `script` only holds JSON, as JSON-LD does. Libraries may run any other `type`."""
    declared = _JSON.fullmatch(str(node.attributes.get("type")).strip(" \t\n\r"))
    return bool(declared) and "</" + local(node.type) not in text_of(node).lower()


def in_address(address: str, key: str | None = None, *, picture: bool = False) -> Iterator[Hazard]:
    """Find the hazard in the address of a link or picture, whose escapes are already read."""
    if _runs_code(address, picture=picture):
        yield Hazard(_ADDRESS, key, address)


def in_html(raw: str) -> Iterator[Hazard]:
    """Find the hazards in HTML that is stored as a string.

    What surrounds the string is unknown, so every tag counts, even one in a comment.
    """
    scripted = False
    for tag in _TAG.finditer(raw):
        pairs = _attributes_of(tag)
        if not tag["end"] or any(_TAG.search(value) for _, value in pairs):
            yield Hazard(TAG_LIKE, None, tag[0])
        if tag[0].startswith("</"):
            continue
        node = _as_element(tag)
        yield from in_element(node)
        scripted |= local(node.type) == "script" and not _is_data_block(node)
    if scripted or ("<style" in raw.lower() and _css_runs_code(raw)):
        yield Hazard("a script", None, raw)
    yield from (Hazard(what, None, content) for what, content in template_code.php_in(raw))


def tags_in(raw: str) -> list[str]:
    """List the tags in some HTML as they are written, with any that are in a comment."""
    return [tag[0] for tag in _TAG.finditer(raw)]


def in_tags(raw: str) -> Iterator[Hazard]:
    """Find the hazards in the start tags of some HTML, whatever stands between them."""
    for tag in _TAG.finditer(raw):
        if not tag[0].startswith("</"):
            yield from in_element(_as_element(tag))


def _attributes_of(tag: re.Match[str]) -> list[tuple[str, str]]:
    return [(key.lower(), "".join(value)) for key, *value in _ATTRIBUTE.findall(tag["attributes"])]


def _as_element(tag: re.Match[str]) -> Node:
    attributes = {key: in_attribute(value) for key, value in reversed(_attributes_of(tag))}
    return Node("", tag["name"], attributes=attributes)


def in_fields(edit: EditedElement) -> list[Hazard]:
    """Find the hazards in a node of an editor's JSON.

    They may be in its attributes, at any depth, or in the marks on it and on its runs.
    """
    node = edit.node
    marks = [
        mark for child in node.children if child.marks and not child.id for mark in child.marks
    ]
    # A link counts once, however many runs it is cut into.
    holders = (node, *node.marks, *marks)
    return sorted({h for each in holders for h in _in_values(each.type, each.attributes)})


def _in_values(kind: str, fields: Mapping[str, object], outer: str = "") -> Iterator[Hazard]:
    for key, value in fields.items():
        name, items = outer or key, [value]
        for item in items:
            # JavaScript makes a string of an array by joining its items.
            if isinstance(item, list | tuple):
                items += item
            elif isinstance(item, dict):
                yield from _in_values(kind, item, name)
            elif isinstance(item, str):
                found = _in_field(kind.lower(), key.lower(), item)
                yield from (hazard._replace(key=name) for hazard in found)


def _in_field(kind: str, key: str, value: str) -> Iterator[Hazard]:
    if _ADDRESS_FIELD.search(key):
        picture = kind in _PICTURES or "image" in kind or "image" in key
        yield from in_address(value, picture=picture and "href" not in key and "link" not in key)
    if key.endswith("html"):
        yield from in_html(value)
    as_in_html = key in ("srcdoc", "style") or _HANDLER_FIELD.match(key)
    if as_in_html and value and (what := _attribute_hazard(kind, key, value)):
        yield Hazard(what, key, value)


def _attribute_hazard(kind: str, name: str, value: str) -> str | None:
    key = local(name)
    if _HANDLER.match(name) or _HANDLER.match(key):
        return "an event handler"
    if key == "srcdoc":
        return "a page inside a frame, which can hold scripts"
    if key == "style" and _css_runs_code(value):
        return "a style that runs code"
    if (kind, key) == ("base", "href"):
        return "a base address, which decides where scripts come from"
    if (kind, key) == ("meta", "http-equiv") and _bare(value) == "refresh":
        return "a refresh, which can load any address"
    if kind in _ANIMATIONS and key == "attributename" and local(_bare(value)).startswith("on"):
        return "an animation of an event handler"
    if kind in _ANIMATIONS or kind == "param":
        return _ADDRESS if any(_runs_code(f"{part};") for part in value.split(";")) else None
    return None


def _bare(value: str) -> str:
    """Give a value in lower case, without the characters that browsers skip or once skipped."""
    return _IGNORED.sub("", value).lower()


def _runs_code(address: str, *, picture: bool = False) -> bool:
    address = _bare(address)
    if address.startswith("data:"):
        return not ((picture and address.startswith("data:image/")) or _INERT_DATA.match(address))
    return _CODE.match(address) is not None


def _css_runs_code(css: str) -> bool:
    plain = _CSS_ESCAPE.sub(lambda found: chr(min(int(found[1] or "0", 16), 0xFFFF)), css)
    return _CSS_CODE.search(_bare(plain)) is not None
