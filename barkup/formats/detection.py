"""Which format a file is in.

A grammar that is for one format decides first. Then comes content that can be only one thing,
such as an XML declaration or an editor's JSON, and then the file's extension. With none of these,
a file is read only as what it plainly is, and one that could be two things is refused.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.issues import DocumentError, unreadable
from barkup.errors import BarkupError
from barkup.formats import signs
from barkup.formats.foreign import binary_kind, text_kind
from barkup.formats.json.files import JsonFile, read_json_file
from barkup.formats.json.format import JsonFormat
from barkup.formats.table import (
    FORMATS,
    built_in,
    format_named,
    format_names,
    installed_formats,
)
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import decode, opening
from barkup.text.jsontext import parse_json
from barkup.text.wording import listing

TREE = "json"
ANY_JSON = "json-data"
_FOR_PROSE = ("", ".txt", ".text", ".tmp", ".bak", ".orig")
"""Under any other name, what looks like a heading is more likely a comment in code."""
_BY_EXTENSION = {each: name for name, row in FORMATS.items() for each in row.extensions.split()}
_EDITORS = {name: row.telltale for name, row in FORMATS.items() if row.telltale}


class Unread(NamedTuple):
    data: bytes
    text: str | None
    """The same, if it was given as text and so has no encoding to find."""
    extension: str
    grammar: Grammar

    def read(self) -> Document:
        start, named = opening(self.data), _BY_EXTENSION.get(self.extension)
        if required := self.grammar.format_name:
            if not format_named(required).sniff(self.data, self.grammar):
                message = f"The grammar is for {required}, and this is not that."
                raise unreadable("wrong-format", message)
            return self.read_as(required)
        if re.match(signs.JSON_START, start):
            return self._json(named)
        if start.startswith("<") or self._sniffs("xml"):
            return self._tags(start, named)
        return self._text(start, named)

    def read_as(self, name: str | Format) -> Document:
        format = format_named(name)
        if self.text is None:
            return format.read(self.data, self.grammar)
        return format.read_text(self.text, self.grammar)

    def read_json(self) -> Document:
        """The name `json` is that of tree JSON, and is what anyone would call other JSON too."""
        try:
            if not self.grammar.judges_values:
                return self.read_as(TREE)
        except DocumentError:
            if self.grammar.types or signs.is_broken_tree(self._value()):
                raise
        return self.read_as(ANY_JSON)

    def _tags(self, start: str, named: str | None) -> Document:
        declared = re.match(signs.XML_PROLOG, start)
        # Markdown may open with any tag, and YAML only with the key `<<`.
        is_text = named == "markdown" or (named == "yaml" and start.startswith("<<"))
        if self._sniffs("markup") and (not is_text or "data-type" in start):
            return self.read_as("markup")
        if named and is_text and not declared:
            return self._claimed() or self.read_as(named)
        is_page = re.match(signs.HTML_PAGE, start)
        if named == "xml" and (is_page or re.search(signs.VOID_TAG, start)):
            # XHTML is XML. Without its namespace, only HTML's guard would know a page's scripts.
            if "xmlns=" in start or not is_page:
                with suppress(DocumentError):
                    return self.read_as("xml")
        elif named in ("html", "xml") and not declared:
            return self.read_as(named)
        told = "html" if self._sniffs("html") else "xml"
        if not (declared or is_page) and signs.has_markdown_among_tags(self.data):
            raise _ambiguous("markdown", told)
        return self.read_as(told)

    def _json(self, named: str | None) -> Document:
        is_text = named is not None and FORMATS[named].syntax == "text"
        if named and is_text and self._value() is None:
            return self._claimed() or self.read_as(named)
        if document := self._editors():
            return document
        if document := self._tree() or self._claimed():
            return document
        return self.read_as(named) if named and is_text else self._data()

    def _data(self) -> Document:
        """Only plain data may have comments. A stray comma must not lift an editor's guards."""
        document = self.read_as(ANY_JSON)
        if self.extension == ".jsonc" or not isinstance(document.note, JsonFile):
            return document
        value = document.note.source.value
        editors = (name for name, editor in self._suspects() if editor.recognises(value))
        is_tree = not self.grammar.judges_values and signs.is_tree(value) and "children" in value
        meant = next(editors, "tree JSON" if is_tree else None)
        if meant and self._value() is None:
            message = (
                f"This looks like {meant}, which allows no comments or trailing commas. "
                f"Remove them, or edit it as plain data with --format {ANY_JSON}."
            )
            raise unreadable("syntax-error", message)
        return document

    def _suspects(self) -> Iterator[tuple[str, JsonFormat]]:
        for name, telltale in _EDITORS.items():
            # The zero bytes of UTF-16 would hide the words.
            if b"\0" in self.data[:4] or re.search(telltale, self.data):
                editor = built_in(name)
                yield from [(name, editor)] if isinstance(editor, JsonFormat) else ()

    def _editors(self) -> Document | None:
        """The file is parsed once, however many editors are asked."""
        file = None
        for name, editor in self._suspects():
            try:
                file = file or read_json_file(self.data)
            except DocumentError:
                return None
            if editor.recognises(file.source.value):
                claimed = None if FORMATS[name].is_sure else self._claimed()
                return claimed or editor.from_file(file, self.data, self.grammar)
        return None

    def _tree(self) -> Document | None:
        """The document, if it is meant as tree JSON."""
        if self.grammar.types:
            try:
                document = self.read_as(TREE)
            except DocumentError:
                if claimed := self._claimed():
                    return claimed
                raise
            is_ours = document.root.saved_id is not None or document.root.type in self.grammar.types
            return document if is_ours else self._claimed() or document
        # Most trees show what they are without being parsed twice.
        evident = b'"attributes"' in self.data and b'"props"' not in self.data
        if self.grammar.judges_values and not (evident and self._has_word("children")):
            return None
        if not (evident or (self._has_word("type") and signs.is_tree(self._value()))):
            return None
        try:
            document = self.read_as(TREE)
        except DocumentError:
            if signs.is_broken_tree(self._value()):
                raise
            return None
        root = document.root
        if evident and not (root.attributes or root.children):
            return document if signs.is_tree(self._value()) else None
        return document

    def _text(self, start: str, named: str | None) -> Document:
        if claimed := self._claimed():
            return claimed
        is_text = named is not None and FORMATS[named].syntax == "text"
        if kind := binary_kind(self.data) or (None if is_text else text_kind(start)):
            raise _unknown(kind)
        if named:
            return self.read_as(named)
        if self.grammar.judges_values:
            return self.read_as("yaml")
        is_yaml = self._sniffs("yaml")
        if is_yaml and signs.reads_as_yaml(start):
            return self.read_as("yaml")
        if is_yaml:
            raise _ambiguous("yaml", "markdown")
        if self.extension in _FOR_PROSE and signs.reads_as_markdown(start):
            return self.read_as("markdown")
        raise _unknown("plain text or Markdown")

    def _claimed(self) -> Document | None:
        """As read by an installed format. Those are asked before any that takes all comers."""
        for format in installed_formats():
            if format.sniff(self.data, self.grammar):
                return self.read_as(format)
        return None

    def _sniffs(self, name: str) -> bool:
        return built_in(name).sniff(self.data, self.grammar)

    def _has_word(self, key: str) -> bool:
        return b"\0" in self.data[:4] or f'"{key}"'.encode() in self.data

    def _value(self) -> object:
        try:
            return parse_json(decode(self.data))
        except BarkupError:
            return None


def is_plain_tree(value: object, grammar: Grammar) -> bool:
    """Whether plain data need not be told apart from the other kinds of JSON."""
    if grammar.format_name or grammar.judges_values:
        return False
    if not isinstance(value, dict):
        return bool(grammar.types) or not isinstance(value, list)
    if "content" in value and value.keys().isdisjoint(("children", "attributes")):
        return False
    return bool(grammar.types) or (signs.is_tree(value) and value["type"] != "doc")


def _ambiguous(*names: str) -> DocumentError:
    message = (
        f"This could be {listing(names)}. Say which with the file's extension, "
        f"or name the format, as in --format {names[0]}."
    )
    return unreadable("ambiguous-format", message)


def _unknown(kind: str) -> DocumentError:
    known = listing(format_names(), "and")
    message = f"This is {kind}. The formats that barkup edits, and --format names, are {known}."
    return unreadable("unknown-format", message)
