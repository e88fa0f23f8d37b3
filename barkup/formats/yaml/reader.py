"""Reads YAML into nodes.

PyYAML's events give the structure. The text between them, which is white space, comments and
punctuation, goes into each entry's spelling.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any

import yaml

from barkup import limits
from barkup.document.index import too_large
from barkup.document.issues import unreadable
from barkup.document.nodes import NO_ATTRIBUTES, Node
from barkup.formats.data.values import ALIAS, ARRAY, ITEM, OBJECT, STREAM, TARGET, VALUE, own_id
from barkup.formats.yaml.scalars import PARSER, resolved
from barkup.formats.yaml.spelling import (
    TOP,
    Entry,
    EntryContext,
    EntrySpelling,
    Habits,
    scalars_among,
)
from barkup.text.frozen import FrozenDict
from barkup.text.wording import quote

_SPACE = "(?:[ \t\r\n\x85\u2028\u2029]|#[^\r\n\x85\u2028\u2029]*)*+"
_COMMENT = "[ \t]*#[^\r\n\x85\u2028\u2029]*"
_PROPERTY = r"(?:&[\w-]+|!<[^>]*>|![^\s,\[\]{}]*)"
GAP = re.compile(_SPACE)
"""Any amount of white space and comments."""
_COLON = re.compile(f"{_SPACE}:")
_PROPERTIES = {count: re.compile(f"{_SPACE}{_PROPERTY}" * count) for count in (1, 2)}
_LINE_END = re.compile(rf"{_COMMENT}|[ \t]*(?=[\r\n])|")
_FLOW_TAIL = re.compile(f"(?:{_SPACE},)?(?:{_COMMENT})?")
_OPENING = re.compile(f".(?:{_COMMENT})?")
_DOCUMENT_MARK = re.compile(rf"(?:{_SPACE}%[^\r\n]*)*{_SPACE}(?=---)")
_LATER_COMMENT = re.compile(r"(?:[ \t]*\r?\n)+?( *)#[^\r\n]*")
_NEWLINE = re.compile(r"\r?\n")
_SHORT = 6
"""Scalars shorter than this are mostly the same few words, so one copy of each is shared."""
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


class YamlReader:
    """Follows the parser's events with a cursor, and puts all that it passes into spellings."""

    def __init__(
        self, text: str, newline: str | None = None, handles: Iterator[str] | None = None
    ) -> None:
        self._handles = handles or repeat("")
        first = _NEWLINE.search(text)
        self._newline = (newline or first[0]) if first else "\n"
        self._text, self._at, self._count = self._newline + text, 0, 0
        self._seen: dict[str, Any] = {}
        """The first example that the file gives of each field of `Habits`."""
        self._shared: dict[object, Any] = {}
        """One copy of each value that many entries repeat, to save memory."""
        self.has_aliases = False

    @property
    def habits(self) -> Habits:
        step = self._seen.get("step", 2)
        return Habits(self._newline, step, step)._replace(**self._seen)

    def read(self) -> Node:
        """Give the root. If the file stores an id twice, two nodes have that id."""
        try:
            self._parser: Any = PARSER(self._text)
            return self._stream()
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in (error.problem or ""):
                raise too_large(0) from None
            mark = error.problem_mark
            place = f" at line {mark.line}, column {mark.column + 1}" if mark else ""
            problem = f"{error.problem}{place}"
        except (yaml.YAMLError, UnicodeError) as error:
            problem = str(error).partition("\n")[0]
        raise unreadable("syntax-error", f"The document is not valid YAML: {problem}.")

    def _stream(self) -> Node:
        text, parser = self._text, self._parser
        end = len(text.rstrip())
        documents: list[Node] = []
        parser.get_event()
        while isinstance(start := parser.get_event(), yaml.DocumentStartEvent):
            mark = _DOCUMENT_MARK.match(text, self._at) if start.explicit else None
            lead = self._take(mark.end()) if mark else ""
            dashes = self._take(self._at + 3) if mark else ""
            node = self._as_node(self._value(None, TOP, (lead, "", dashes), 1))
            parser.get_event()
            is_last = parser.check_event(yaml.StreamEndEvent)
            tail = self._take(end if is_last else self._break_before(_start(parser.peek_event())))
            documents.append(_with_tail(node, tail))
        rest = self._take(len(text))
        if len(documents) == 1:
            return _with_tail(documents[0], rest)
        if not documents:
            inner = EntryContext("block", True, 0)
            empty = EntrySpelling(
                OBJECT, None, None, TOP, gap=text[:end], tail=text[end:], inner=inner
            )
            return Node("", OBJECT, source=empty)
        source = EntrySpelling(STREAM, None, None, TOP, close=rest, inner=TOP)
        return Node("", STREAM, children=tuple(documents), source=source)

    def _entry(self, context: EntryContext, depth: int, in_pair: bool) -> Entry:
        """Read one entry of a collection. `in_pair` is true for the `a: b` of `[a: b]`."""
        text = self._text
        lead, key, mark, name = self._through(GAP), "", "", None
        if context.keyed:
            start = self._at
            name = self._key(depth)
            key = self._shared.setdefault(key := text[start : self._at], key)
            name = key if name is None or name == key else name
            colon = _COLON.match(text, self._at)
            if colon and colon.end() <= _start(self._parser.peek_event()):
                mark = self._take(colon.end())
        elif context.style == "block":
            mark = self._take(self._at + 1)
        return self._value(name, context, (lead, key, mark), depth, in_pair)

    def _key(self, depth: int) -> str | None:
        """Move past a key and give its name, or None if the key is not a scalar."""
        levels, name = [], None
        if self._text.startswith("?", self._at) and _start(self._parser.peek_event()) > self._at:
            self._at += 1
        while True:
            event = self._parser.get_event()
            end: int = event.end_mark.index
            self.has_aliases |= isinstance(event, yaml.AliasEvent)
            if isinstance(event, yaml.CollectionStartEvent):
                levels.append(event.flow_style)
                if depth + len(levels) > limits.DEPTH:
                    raise too_large(0)
                self._at = max(self._at, end) if event.flow_style else self._at
            elif isinstance(event, _ENDS):
                if levels.pop() and end > _start(event):
                    self._at = end
            else:
                name = None if levels else getattr(event, "value", None)
                if end > _start(event):
                    self._at = self._end_of(event)
            if not levels:
                return name

    def _value(
        self,
        name: str | None,
        context: EntryContext,
        head: tuple[str, str, str],
        depth: int,
        in_pair: bool = False,
    ) -> Entry:
        """Read the value of an entry whose lead, key and mark have been read into `head`."""
        event = self._parser.get_event()
        is_alias = isinstance(event, yaml.AliasEvent)
        count = 0 if is_alias else (event.anchor is not None) + (event.tag is not None)
        props = self._through(_PROPERTIES[count]) if count else ""
        if isinstance(event, yaml.CollectionStartEvent):
            kind = OBJECT if isinstance(event, yaml.MappingStartEvent) else ARRAY
            spelling = EntrySpelling(kind, name, None, context, *head, props)
            return self._collection(spelling, event, depth, in_pair)
        gap = body = ""
        if is_alias or event.style or event.value:
            gap, body = self._through(GAP), self._take(self._end_of(event))
        if is_alias:
            self.has_aliases, kind, value = True, ALIAS, event.anchor
        else:
            kind, value = ITEM, resolved(event.value, not event.style, event.tag)
            if event.style in ("'", '"'):
                self._seen.setdefault("quote", event.style)
        if len(body) < _SHORT:
            body = self._shared.setdefault(body, body)
        value = body if value == body else value
        tail = self._tail(context, in_pair)
        spelling = EntrySpelling(kind, name, value, context, *head, props, gap, body, "", tail)
        if context.keyed and not is_alias:
            return spelling
        self._count_node(depth)
        return self._as_node(spelling)

    def _collection(self, spelling: EntrySpelling, event: Any, depth: int, in_pair: bool) -> Node:
        self._count_node(depth)
        text, outer, keyed = self._text, spelling.context, spelling.type == OBJECT
        start = match_end(GAP, text, self._at)
        has_bracket = event.end_mark.index == start + 1 and text.startswith(("[", "{"), start)
        is_pair = event.flow_style and not has_bracket
        if event.flow_style:
            inner = EntryContext("flow", keyed, outer.indent)
            gap, body = self._take(start), "" if is_pair else self._through(_OPENING)
        else:
            column = event.end_mark.column - event.end_mark.index + start
            inner = EntryContext("block", keyed, column)
            # Comments at the top belong to the whole document, and not to its first entry.
            gap = (
                self._take(self._break_before(start)) if outer is TOP else self._through(_LINE_END)
            )
            body = ""
            if outer.keyed and "\n" in text[self._at : start]:
                self._seen.setdefault("step" if keyed else "dash_step", inner.indent - outer.indent)
        inner = self._shared.setdefault(inner, inner)
        found: list[Entry] = []
        while not self._parser.check_event(*_ENDS):
            found.append(self._entry(inner, depth + 1, is_pair))
        end = self._parser.get_event().end_mark.index
        if inner.style == "block":
            close, tail = self._take(self._after_comments(inner, outer)), ""
        else:
            close, tail = "" if is_pair else self._take(end), self._tail(outer, in_pair)
        scalars, places = scalars_among(found) if keyed else ((), ())
        places = self._shared.setdefault(places, places)
        spelling = spelling._replace(
            gap=gap, body=body, close=close, tail=tail, inner=inner, scalars=scalars, places=places
        )
        return self._node(spelling, found, start)

    def _node(self, spelling: EntrySpelling, found: list[Entry], start: int) -> Node:
        attributes = NO_ATTRIBUTES
        if spelling.type == OBJECT:
            if len({entry.name for entry in found}) < len(found):
                raise self._repeated(found, start)
            attributes = FrozenDict({each.name or "": each.value for each in spelling.scalars})
        children = tuple([entry for entry in found if isinstance(entry, Node)])
        address = own_id(attributes) or spelling.anchor or next(self._handles)
        return Node(address, spelling.type, spelling.name, attributes, children, source=spelling)

    def _as_node(self, entry: Entry) -> Node:
        if isinstance(entry, Node):
            return entry
        attributes = FrozenDict({TARGET if entry.type == ALIAS else VALUE: entry.value})
        address = entry.anchor or next(self._handles)
        return Node(address, entry.type, entry.name, attributes, source=entry)

    def _repeated(self, found: list[Entry], start: int) -> Exception:
        """Make the error for a mapping that has a key twice."""
        names = sorted(entry.name or "" for entry in found)
        name = next(name for name, other in pairwise(names) if name == other)
        line = self._text.count("\n", 0, start)
        message = f"The key {quote(name)} appears twice in the mapping that starts on line {line}."
        return unreadable("syntax-error", message)

    def _after_comments(self, inner: EntryContext, outer: EntryContext) -> int:
        """Find the end of a block's own closing comments, which are indented like its entries."""
        at = self._at
        while outer is not TOP and (comment := _LATER_COMMENT.match(self._text, at)):
            if len(comment[1]) < max(inner.indent, outer.indent + 1):
                break
            at = comment.end()
        return at

    def _tail(self, context: EntryContext, in_pair: bool) -> str:
        if in_pair:
            return ""
        return self._through(_FLOW_TAIL if context.style == "flow" else _LINE_END)

    def _end_of(self, event: Any) -> int:
        """Find the end of a scalar. The parser's own end includes the line breaks after a block."""
        end: int = event.end_mark.index
        if getattr(event, "style", None) not in ("|", ">"):
            return end
        written = self._text[_start(event) : end]
        if event.value.endswith("\n\n"):
            return self._break_before(end) if written.rstrip(" ").endswith("\n") else end
        last_word_end = _start(event) + len(written.rstrip(" \r\n"))
        return min(end, match_end(_LINE_END, self._text, last_word_end))

    def _break_before(self, position: int) -> int:
        """Find the last line break between the cursor and `position`, or else give the cursor."""
        at = self._text.rfind("\n", self._at, position)
        if at < 0:
            return self._at
        return at - 1 if at > self._at and self._text[at - 1] == "\r" else at

    def _count_node(self, depth: int) -> None:
        self._count += 1
        if depth > limits.DEPTH or self._count > limits.NODES:
            raise too_large(self._count)

    def _through(self, pattern: re.Pattern[str]) -> str:
        """Take the layout that a pattern matches. A file has few kinds, so one copy is shared."""
        taken = self._take(match_end(pattern, self._text, self._at))
        shared: str = self._shared.setdefault(taken, taken)
        return shared

    def _take(self, end: int) -> str:
        """Move the cursor to `end`, and give the text that it passed."""
        start, self._at = self._at, max(end, self._at)
        return self._text[start : self._at]


def match_end(pattern: re.Pattern[str], text: str, at: int = 0) -> int:
    """Give the end of the pattern's match at `at`, or `at` itself if there is none."""
    found = pattern.match(text, at)
    return found.end() if found else at


def _start(event: Any) -> int:
    return int(event.start_mark.index)


def _with_tail(node: Node, more: str) -> Node:
    return node._replace(source=node.source._replace(tail=node.source.tail + more))
