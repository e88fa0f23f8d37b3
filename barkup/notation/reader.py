"""Reads the markup in a patch. It repairs nothing, since a repair could move or lose words."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from barkup import limits
from barkup.document.html_names import HtmlName
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node
from barkup.notation.values import ATTRIBUTE_NAME
from barkup.text.references import in_attribute, named, numbered
from barkup.text.wording import clip, quote

_NAME = r"""[^\s\d"'<>/=!?#&.-][^\s"'<>/=]*+"""
_START = re.compile(rf"<({_NAME})")
_END = re.compile(rf"</({_NAME})\s*+>")
_ATTRIBUTE = re.compile(
    rf"""\s++(?:({ATTRIBUTE_NAME})|"([^"]*)")"""
    r"""(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|((?:[^\s"'<>=`/]|/(?!>))++)))?"""
)
_TAG_END = re.compile(r"\s*+(/?)>")
REFERENCE = re.compile(r"(&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,7}|[^\W\d][\w.:-]*+);)")
EMPTY = frozenset(
    {"area", "br", "col", "embed", "hr", "img", "input", "meta", "source", "track", "wbr"}
    | {"hardBreak", "horizontalRule"}
)
"""The elements that have no content when they are written without an end tag."""


ESCAPED = "escaped"
"""The attribute of source code that is written escaped, since it holds its own end tag."""


@dataclass(slots=True, eq=False)
class Tag:
    """An element of a patch's markup, before it becomes a node. `start` is its offset there."""

    name: str
    attributes: dict[str, str]
    start: int
    children: "list[Tag | Node]" = field(default_factory=list)
    """The tags and runs of words inside the element."""
    end: int | None = None
    """The offset after the element, or None once the element differs from the markup there."""
    html_name: HtmlName | None = None
    """The HTML name under which the tag was written, once `name` is the format's own type."""

    @property
    def tags(self) -> "list[Tag]":
        return [child for child in self.children if isinstance(child, Tag)]

    @property
    def within(self) -> str:
        return self.html_name.within if self.html_name else ""


class MarkupReader:
    """Reads markup into tags and runs of words, or raises a `Refusal` at its first fault."""

    def __init__(
        self, markup: str, is_entity: Callable[[str], bool], raw: Collection[str] = ()
    ) -> None:
        """Prepare to read some markup.

        `is_entity` tells whether a reference is one that the document keeps unexpanded. A tag in
        `raw` holds source code with no escapes, up to an end tag that starts a line.
        """
        self._markup, self._is_entity, self._raw = markup, is_entity, raw
        self._ended = set(_END.findall(markup))
        self._open = [Tag("", {}, 0)]

    def read(self) -> list[Tag | Node]:
        markup, at = self._markup, 0
        if markup.count("<") - markup.count("</") > limits.NODES:
            raise Refusal("too-many-nodes", f"Markup may have {limits.NODES:,} elements at most.")
        while (tag_at := markup.find("<", at)) >= 0:
            self._words(at, tag_at)
            at = self._end(tag_at) if markup.startswith("</", tag_at) else self._start(tag_at)
        self._words(at, len(markup))
        self._close_empty("")
        if name := clip(self._open[-1].name):
            hint = f"Add </{name}>, or write an empty element as <{name}/>."
            raise self.failure(f"<{name}> is never closed", self._open[-1].start, hint)
        return self._open[0].children

    def failure(self, fault: str, at: int, hint: str) -> Refusal:
        """Make the refusal for a fault at an offset in the markup."""
        markup = self._markup
        line, column = markup.count("\n", 0, at) + 1, at - markup.rfind("\n", 0, at)
        place = f"line {line}, column {column} ({quote(markup[at : at + 24])})"
        return Refusal("bad-markup", f"In the markup, {fault}, at {place}.", hint=hint)

    def _words(self, start: int, end: int) -> None:
        children = self._open[-1].children
        text: list[str] = []
        for count, part in enumerate(REFERENCE.split(self._markup[start:end])):
            is_reference = count % 2 == 1
            if is_reference and self._is_entity(part):
                children += [Node("", TEXT, text="".join(text)), Node("", ENTITY, text=part)]
                text = []
            else:
                text.append(self._character(part, start) if is_reference else part)
            start += len(part)
        if any(text):
            children.append(Node("", TEXT, text="".join(text)))

    def _character(self, reference: str, at: int) -> str:
        found = numbered(reference) if reference[1] == "#" else named(reference)
        if found is None:
            hint = 'Write the character itself, and "&" as "&amp;".'
            raise self.failure(f"{clip(reference)} stands for no character", at, hint)
        return found

    def _start(self, start: int) -> int:
        markup = self._markup
        if markup.startswith(("<!", "<?"), start):
            hint = "Leave it out. The document's own comments stay where they are."
            raise self.failure("a comment or declaration cannot be written", start, hint)
        if (name := _START.match(markup, start)) is None:
            raise self.failure('"<" begins no tag', start, 'In words, write "<" as "&lt;".')
        tag, at = Tag(name[1], {}, start), name.end()
        while found := _ATTRIBUTE.match(markup, at):
            key, at = found[1] or _decoded(found[2]), found.end()
            if key in tag.attributes:
                raise self.failure(f"{quote(key)} is given twice", start, "Give it once.")
            tag.attributes[key] = _decoded(found[3] or found[4] or found[5] or "")
        if (end := _TAG_END.match(markup, at)) is None:
            hint = 'Write each attribute as key="value", and end the tag with ">".'
            raise self.failure(f"the tag <{clip(tag.name)}> is malformed or cut off", at, hint)
        if len(self._open) > limits.DEPTH:
            raise Refusal("too-deep", f"Markup may be {limits.DEPTH} levels deep at most.")
        self._open[-1].children.append(tag)
        tag.end = end.end()
        if not end[1] and (tag.name not in EMPTY or tag.name in self._ended):
            self._open.append(tag)
            if tag.name in self._raw and tag.attributes.pop(ESCAPED, None) is None:
                return self._source(tag, end.end())
        return end.end()

    def _source(self, tag: Tag, start: int) -> int:
        """Read the source code in a tag, if it is on lines of its own. Give where it ends."""
        if not self._markup.startswith("\n", start) or "id" in tag.attributes:
            return start
        stop = re.compile(rf"\n(</?){re.escape(tag.name)}\b").search(self._markup, start)
        if stop is None and f"</{tag.name}>" in self._markup[start:]:
            return start
        if stop is None or stop[1] == "<":
            hint = f"End it with </{tag.name}> at the start of a line."
            raise self.failure(f"<{tag.name}> is never closed", tag.start, hint)
        tag.children.append(Node("", TEXT, text=self._markup[start : stop.start(1)]))
        return stop.start(1)

    def _end(self, start: int) -> int:
        if (end := _END.match(self._markup, start)) is None:
            raise self.failure("an end tag is malformed", start, "Write it as </name>.")
        self._close_empty(end[1])
        if self._open[-1].name != end[1]:
            name = clip(self._open[-1].name)
            where = f"<{name}> is open" if name else "nothing is open"
            hint = f"Close it first with </{name}>." if name else "Remove it, or add its start tag."
            raise self.failure(f"</{clip(end[1])}> comes where {where}", start, hint)
        self._open.pop().end = end.end()
        return end.end()

    def _close_empty(self, ending: str) -> None:
        """Close the empty elements that were left open, up to one of the type `ending`.

        Views write `<br></br>`, so once markup has a `</br>`, each `<br>` in it is taken to be
        open. If one turns out to have no end tag, what it took in goes back to its parent.
        """
        while self._open[-1].name in EMPTY and self._open[-1].name != ending:
            tag = self._open.pop()
            self._open[-1].children += tag.children
            tag.children = []


def _decoded(value: str) -> str:
    """Read an attribute's references. They need a semicolon, so `?a=1&copy=2` stays as it is."""
    return REFERENCE.sub(
        lambda found: in_attribute(found[0]) if found[0][1] == "#" else named(found[0]) or found[0],
        value,
    )
