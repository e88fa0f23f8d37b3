"""What would make a browser run code. A patch may keep and move such things, but add none."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.formats.tags.edits import Edit
from barkup.model.nodes import Node, text_of
from barkup.model.violations import Violation
from barkup.text.wording import quote

_ADDRESSES = {"action", "background", "base", "cite", "classid", "codebase", "data", "dynsrc"}
_ADDRESSES |= {"formaction", "href", "longdesc", "lowsrc", "manifest", "ping", "poster", "src"}
_ADDRESSES |= {"fileref", "srcset", "url"}
_ANIMATIONS = {"animate", "animatecolor", "animatemotion", "animatetransform", "set"}
_PICTURES = {"feimage", "image", "imagedata", "img", "source", "video"}
_IGNORED = re.compile(r"[\x00-\x20\x7f-\xa0\u200b\ufeff]+")
_CODE = re.compile(r"(?:java|vb|live)script:")
_INERT_DATA = re.compile(
    r"data:(?:(?:image/(?!svg)|audio/|video/|font/)[\w.-]+|text/(?:plain|csv|css|vtt))?[;,]"
)
_CSS_ESCAPE = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|\\([0-9a-fA-F]{1,6})|\\")
_CSS_CODE = re.compile(r"""(?:url\(|@import)["']?(?:java|vb)script:|:expression\(|-moz-binding:""")


class Hazard(NamedTuple):
    what: str
    key: str | None
    content: str


def local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def hazards(node: Node, *, web: bool = True) -> Iterator[Hazard]:
    """Those of one element. Outside `web` vocabularies, only a link is taken to be a link."""
    kind, attributes = local(node.type), node.attributes
    if web and kind in ("script", "handler"):
        inside = [(child.type, text_of(child)) for child in node.children]
        yield Hazard("a script", None, repr((sorted(attributes.items()), inside)))
    if web and kind == "style" and _css_runs_code(text_of(node)):
        yield Hazard("a style that runs code", None, text_of(node))
    for key, value in attributes.items():
        if key.startswith("xmlns"):
            continue
        if local(key) in _ADDRESSES and _runs_code(value, kind):
            yield Hazard("an address that runs code", key, value)
        elif web and (what := _in_attribute(kind, local(key), value)):
            # What a refresh or an animation does is in its other attributes.
            whole = kind == "meta" or kind in _ANIMATIONS
            yield Hazard(what, key, repr(sorted(attributes.items())) if whole else value)


def _in_attribute(kind: str, key: str, value: str) -> str | None:
    if key.startswith("on"):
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
        runs_code = any(_runs_code(f"{part};", kind) for part in value.split(";"))
        return "an address that runs code" if runs_code else None
    return None


def _bare(value: str) -> str:
    """Without the characters that a browser skips, or once did."""
    return _IGNORED.sub("", value).lower()


def _runs_code(address: str, kind: str) -> bool:
    address = _bare(address)
    if address.startswith("data:"):
        picture = kind in _PICTURES and address.startswith("data:image/")
        return not picture and not _INERT_DATA.match(address)
    return _CODE.match(address) is not None


def _css_runs_code(css: str) -> bool:
    plain = _CSS_ESCAPE.sub(lambda found: chr(min(int(found[1] or "0", 16), 0xFFFF)), css)
    return _CSS_CODE.search(_bare(plain)) is not None


def added(
    edits: Sequence[Edit],
    undoing: Callable[[], Sequence[Edit]],
    find: Callable[[Edit], Iterable[Hazard]],
) -> Iterator[Violation]:
    """The hazards in the edited elements that were not in what they replaced."""
    found = [(edit, hazard) for edit in edits for hazard in find(edit)]
    spare = Counter(hazard for edit in undoing() for hazard in find(edit)) if found else Counter()
    # Elements that did not change come first, so that the blame falls on one that did.
    for edit, hazard in sorted(found, key=lambda pair: pair[0].node is not pair[0].old):
        spare[hazard] -= 1
        if spare[hazard] < 0:
            where = f" in {quote(hazard.key)}" if hazard.key else ""
            message = f"The patch would add or change {hazard.what}{where}, which is not allowed."
            hint = "Make the edit without scripts."
            yield edit.violation("policy-violation", "adds-script", message, hint, hazard.key)
