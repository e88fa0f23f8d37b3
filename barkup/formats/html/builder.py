"""The HTML standard's tree construction, as far as it keeps everything in the order written.

Where a browser would move or copy elements, this keeps them in place and records a `Misnesting`.
A library that builds the browser's tree would lose that order, and with it the file's bytes.
"""

from collections.abc import Callable
from itertools import chain

from barkup.document.nodes import NO_ATTRIBUTES, Node
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import SCOPE, SPECIAL, TABLE_SCOPE
from barkup.formats.html.syntax import STRAY, lower
from barkup.formats.html.tree import ElementStack, Nesting, Shortcut, StartTag
from barkup.text.wording import quote

_SPACE = " \t\n\f\r"
_PARAGRAPH_SCOPE = SCOPE | {"button"}
_LIST_SCOPE = SCOPE | {"ol", "ul"}
_ITEM_SCOPE = SPECIAL - {"address", "dialog", "div", "p"}
_OPTIONAL = kinds.RUBY | {"dd", "dt", "li", "optgroup", "option", "p"}
_ONCE = ("body", "form", "frame", "frameset", "head", "html")
_IN_TABLES = ("script", "style", "template")


class PageBuilder(ElementStack):
    """Takes a page's tags and text in order, and decides which elements each opens and closes."""

    def __init__(self, name_for: Callable[[str], str], components: bool) -> None:
        super().__init__(name_for, components)
        self.doctype = ""
        """The text as far as the end of the doctype, if there is one."""
        self.quirks = True
        """Whether browsers use quirks mode, since the doctype is missing or old."""
        self._has_head = self._has_body = self._in_form = False
        self._repeatable = True
        """Whether the start tag in hand would always do the same in this nesting."""

    def text(self, raw: str) -> None:
        """Add text, first opening any element that it implies."""
        if self.top.key in ("", "html", "head", "colgroup"):
            words = raw.lstrip(_SPACE)
            if len(words) < len(raw):
                self.add_text(raw[: len(raw) - len(words)])
            if not (raw := words):
                return
            self._make_room("")
        if self.top.key in kinds.WORDLESS and raw.strip(_SPACE):
            self.fault(f"A browser moves text out of {quote(self.top.key)}")
        self.add_text(raw)

    def stray(self, raw: str) -> None:
        """Keep a tag that opens and closes nothing, as a run, so that it is written back."""
        fields = ("", STRAY, None, NO_ATTRIBUTES, (), None, raw, (), raw)
        self.top.children.append(tuple.__new__(Node, fields))

    def start(self, tag: StartTag) -> bool:
        """Handle a start tag, and tell whether it opened an element.

        If the same tag would always do the same in this nesting, record a shortcut for the reader.
        """
        nesting, depth = self.top.nesting, len(self.stack)
        faults, count = len(self.faults), self.count
        self._repeatable = tag.name not in _ONCE and nesting.key not in ("", "head", "html")
        opened = self._start(tag)
        if opened and self._repeatable and (len(self.faults), self.count) == (faults, count + 1):
            closed = depth + 1 - len(self.stack)
            nesting.shortcuts[tag.rule] = Shortcut(closed, self.top.nesting)
        return opened

    def _start(self, tag: StartTag) -> bool:
        name = tag.name
        if not self.top.context.reads_as_html(name) and _leaves_foreign(name, tag.folded):
            while not self.top.context.takes_html:
                self.close_top()
        if self.top.context.reads_as_html(name):
            self._make_room(name)
            if self._is_ignored(name):
                self.fault(f"A browser ignores {quote(name)} here")
                self.stray(tag.raw)
                return False
            if name in kinds.TABLE_PARTS:
                self._prepare_table(name)
            else:
                self._end_what_it_ends(name)
                self._check_place(name, tag.attributes)
        self.open(tag)
        self._has_head |= self.top.key == "head"
        self._has_body |= self.top.key in ("body", "frameset")
        self._in_form |= self.top.key == "form" and not self.find(["template"], ())
        return True

    def end(self, name: str, raw: str, *, last: bool) -> None:
        """Handle an end tag. `last` is whether only space, comments and `</html>` follow it."""
        if name in ("body", "html") and last:
            self.finish(keep=2 if name == "html" else 3)
            if self.top.key == name:
                return self.close_top(raw)
        elif self._end_foreign(name, raw) or self._end_html(name, raw):
            return None
        return self.stray(raw)

    def finish(self, keep: int = 1) -> None:
        """Add the elements that every page has, then close all but `keep` places of the stack."""
        if not self._has_body:
            self.close_inside(min(len(self.stack) - 1, 1))
            self._make_room("")
        faults = len(self.faults)
        self.close_inside(keep - 1)
        del self.faults[faults:]

    def _make_room(self, name: str) -> None:
        """Open and close the `html`, `head` and `body` that a start tag implies.

        For text, `name` is empty.
        """
        if self.top.key == "" and name != "html":
            self.open(StartTag.implied("html"))
        if self.top.key == "html" and not self._has_head and name not in ("head", "html"):
            self._has_head = True
            self.open(StartTag.implied("head"))
        if self.top.key == "head" and name not in (*kinds.IN_HEAD, "head", "html"):
            self.close(2)
        if self.top.key == "html" and not self._has_body:
            if name in kinds.IN_HEAD - {"noscript"}:
                self.fault(f"A browser moves {quote(name)} into the head")
            elif name not in ("body", "frameset", "head", "html"):
                self._has_body = True
                self.open(StartTag.implied("body"))
        if self.top.key == "colgroup" and name not in ("col", "template"):
            self.close_top()

    def _is_ignored(self, name: str) -> bool:
        """Tell whether a browser drops this start tag here, as it does a second `body`."""
        here = self.top.key
        allowed = {
            "html": here == "",
            "head": here == "html" and not self._has_head,
            "body": here == "html" and not self._has_body,
            "frameset": here == "frameset" or (here == "html" and not self._has_body),
            "frame": here == "frameset",
        }
        if name == "form":
            return self._in_form and not self.find(["template"], ())
        return not allowed.get(name, True)

    def _prepare_table(self, name: str) -> None:
        """Close and imply elements until the innermost one can hold this part of a table."""
        depth = self.find(["table"], TABLE_SCOPE)
        if not depth:
            return self._prepare_loose_part(name)
        parents = kinds.IMPLIED_PARENTS.get(name, ())
        for parent in parents:
            depth += 1
            fitting = kinds.SECTIONS if parent == "tbody" else [parent]
            if depth == len(self.stack) or self.stack[depth].key not in fitting:
                self.close_inside(depth - 1)
                self.open(StartTag.implied(parent))
        return self.close_inside(depth)

    def _prepare_loose_part(self, name: str) -> None:
        """Place a row or cell with no table, which is right only in a template or a fragment."""
        depth = self.find(["template", "body"], ()) or 1
        host, peers = self.stack[depth], _peers(name)
        self._repeatable = False
        self.close_any(peers, TABLE_SCOPE)
        inside = chain(host.children, (Node(each.id, each.key) for each in self.stack[depth + 1 :]))
        first = next((lower(child.type) for child in inside if child.id), name)
        if self.top is host:
            fits = (host.key == "template" or not self.doctype) and first in peers
        else:
            parents = _peers(kinds.IMPLIED_PARENTS.get(name, ("",))[-1])
            fits = first in kinds.TABLE_PARTS and self.top.key in parents
        if not fits:
            self.fault(f"A browser ignores {quote(name)} outside a table")

    def _end_what_it_ends(self, name: str) -> None:
        """Close the open elements that a start tag ends, as `<li>` ends the previous item."""
        if name in ("input", "keygen", "select", "textarea") and self.close_any(["select"], SCOPE):
            self.fault(f'A browser ends "select" at {quote(name)}')
        if name == "table":
            self.close_any(["table"], TABLE_SCOPE | kinds.CELLS | {"caption"})
        elif name in ("li", "dd", "dt"):
            self.close_any(kinds.ENDED_BY[name], _ITEM_SCOPE)
        elif name == "button":
            self.close_any([name], SCOPE)
        elif name in ("a", "nobr") and (depth := self.find([name], SCOPE - {"table"})):
            self.fault(f"A browser does not let one {quote(name)} be inside another")
            self._end_formatting(depth, "")
        if name in kinds.ENDS_PARAGRAPH and (depth := self.find(["p"], _PARAGRAPH_SCOPE)):
            if name == "table" and self.quirks:
                self.fault('A browser ends "p" at "table" in a page with a doctype')
            else:
                self.close(depth)
        while self._is_ended_by(name):
            self.close_top()

    def _is_ended_by(self, name: str) -> bool:
        """Tell whether a start tag ends the innermost open element."""
        here = self.top.key
        if name in kinds.RUBY and here in _OPTIONAL:
            return bool(self.find(["ruby"], SCOPE)) and (here != "rtc" or name in ("rb", "rtc"))
        if (name, here) == ("optgroup", "optgroup"):
            return bool(self.find(["select"], SCOPE))
        if name in kinds.HEADINGS:
            return here in kinds.HEADINGS
        return here == "option" and name in ("optgroup", "option")

    def _check_place(self, name: str, attributes: dict[str, str]) -> None:
        """Record a fault if a browser would not keep this element where it is written."""
        here = self.top.key
        hidden = name == "input" and lower(attributes.get("type", "")) == "hidden"
        if here in kinds.TABLE_FRAME and name not in _IN_TABLES and not hidden:
            self.fault(f"A browser moves {quote(name)} out of {quote(here)}")
        elif here == "frameset" and name not in ("frame", "frameset", "noframes"):
            self.fault(f'A browser ignores {quote(name)} in "frameset"')
        elif name not in kinds.IN_SELECT and self.find(["select"], SCOPE):
            self.fault(f'Many browsers ignore {quote(name)} in "select"')
        elif name == "image":
            self.fault('A browser reads "image" as "img"')

    def _end_foreign(self, name: str, raw: str) -> bool:
        """Close the SVG or MathML element that an end tag names, and tell whether there was one."""
        depth = len(self.stack) - 1
        while " " in self.stack[depth].key:
            if self.stack[depth].tag.name == name:
                self.close(depth, raw)
                return True
            depth -= 1
        return False

    def _end_html(self, name: str, raw: str) -> bool:
        """Close the HTML element that an end tag names, and tell whether there was one."""
        if name in ("body", "html"):
            return False
        if name == "head" and not self._has_head:
            self._make_room("meta")
        if name == "p":
            return self._end_paragraph(raw)
        if name == "form":
            return self._end_form(raw)
        if name == "br":
            self.fault('A browser reads the end tag of "br" as a line break')
        if name in kinds.FORMATTING:
            depth = self.find([name], SCOPE)
            return depth > 0 and self._end_formatting(depth, raw)
        names = kinds.HEADINGS if name in kinds.HEADINGS else [name]
        return self.close_any(names, _scope_of(name), raw)

    def _end_paragraph(self, raw: str) -> bool:
        if self.close_any(["p"], _PARAGRAPH_SCOPE, raw):
            return True
        if self.top.key in ("", "html", "head") or self.find(["select"], SCOPE):
            return False
        if self.top.key in kinds.TABLE_FRAME or self.top.context.foreign:
            self.fault("A browser adds an empty paragraph here")
            return False
        self.open(StartTag.implied("p"))
        self.close_top(raw)
        return True

    def _end_form(self, raw: str) -> bool:
        self._in_form &= bool(self.find(["template"], ()))
        depth = self.find(["form"], SCOPE)
        early = any(each.key not in _OPTIONAL for each in self.stack[depth + 1 :])
        return depth > 0 and self._end_unless(early, depth, raw)

    def _end_formatting(self, depth: int, raw: str) -> bool:
        early = not SPECIAL.isdisjoint([each.key for each in self.stack[depth + 1 :]])
        return self._end_unless(early, depth, raw)

    def _end_unless(self, early: bool, depth: int, raw: str) -> bool:
        """Close an element and return True, unless its end tag is `early`, as in `<b><p></b>`.

        It is then marked, to be closed once the elements inside it are.
        """
        if early:
            self.fault(f"{quote(self.stack[depth].key)} ends before an element inside it does")
            self.stack[depth].ended = True
            # Closing one of these elements may now close more, so their shortcuts no longer hold.
            for each in self.stack[depth:]:
                each.nesting = Nesting(each.context)
        else:
            self.close(depth, raw)
        return not early


def _leaves_foreign(name: str, attributes: dict[str, str]) -> bool:
    """Tell whether a start tag ends the SVG or MathML that it is in."""
    styled = name == "font" and any(key in attributes for key in ("color", "face", "size"))
    return styled or name in kinds.LEAVES_FOREIGN


def _peers(name: str) -> frozenset[str]:
    """Give the parts of a table that can be siblings of this one."""
    groups = (kinds.CELLS, kinds.SECTIONS | {"caption", "colgroup"})
    return next((group for group in groups if name in group), frozenset([name]))


def _scope_of(name: str) -> frozenset[str]:
    """Give the elements that an end tag of this name cannot reach past."""
    if name == "template":
        return frozenset()
    if name == "table" or name in kinds.TABLE_PARTS:
        return TABLE_SCOPE
    if name == "li":
        return _LIST_SCOPE
    return SCOPE if name in kinds.ENDS_ITS_CONTENT else SPECIAL
