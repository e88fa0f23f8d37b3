"""Decides which format a file is in.

A grammar that is for one format decides first. Then comes content that can be only one thing,
such as an XML declaration or an editor's JSON, and then the file's extension. With none of these,
a file is read as what it plainly is, or else as plain text. One that has no extension and could be
two things is refused.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.issues import DocumentError, unreadable
from barkup.errors import BarkupError
from barkup.formats import signs
from barkup.formats.files import FilePath
from barkup.formats.json.files import JsonFile, read_json_file
from barkup.formats.json.format import JsonFormat
from barkup.formats.table import (
    FORMATS,
    TEMPLATE_EXTENSIONS,
    built_in,
    format_named,
    format_names,
    installed_formats,
)
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import decode, detect_encoding, opening
from barkup.text.jsontext import parse_json
from barkup.text.wording import listing

_TREE = "json"
_ANY_JSON = "json-data"
_TEXT = "text"
_FOR_PROSE = ("", ".txt", ".text", ".tmp", ".bak", ".orig")
"""The extensions of files that may be Markdown. In others, `#` more likely starts a comment."""
_PLAIN = (".txt", ".text")
_NOT_PAGES = re.compile(r"\.(?:ya?ml|json|toml|ini|cfg|conf|env|properties|service|sh|py|sql|txt)")
"""The extensions that, before that of a template, show that it does not make a page."""
_BY_EXTENSION = {each: name for name, row in FORMATS.items() for each in row.extensions}
_EDITORS = {name: row.telltale for name, row in FORMATS.items() if row.telltale}


class Unread(NamedTuple):
    """A file whose format is not yet known.

    In its methods, `start` is the file's first characters, and `named` is the format that its
    extension stands for, if any.
    """

    data: bytes
    text: str | None
    """The file's text, if it was given as text and so has no encoding to find."""
    extension: str
    grammar: Grammar

    def read(self) -> Document:
        """Find the file's format, and read the file in it."""
        start, named = opening(self.data), _BY_EXTENSION.get(self.extension)
        if required := self.grammar.format_name:
            if not format_named(required).sniff(self.data, self.grammar):
                message = f"The grammar is for {required}, and this is not that."
                raise unreadable("wrong-format", message)
            return self.read_as(required)
        if settled := self._settled_format(start, named):
            return self.read_as(settled)
        try:
            if re.match(signs.JSON_START, start):
                return self._from_json(start, named)
            if start.startswith("<") or self._sniffs("xml"):
                return self._from_tags(start, named)
            return self._from_text(start, named)
        except DocumentError as error:
            is_syntax = error.issues[0].reason in ("syntax-error", "bad-alias", "ambiguous-format")
            if is_syntax and (self.extension in _PLAIN or self._is_broken_by_tags(named)):
                return self.read_as(_TEXT)
            raise

    def read_as(self, name: str | Format) -> Document:
        format = format_named(name)
        if self.text is None:
            return format.read(self.data, self.grammar)
        return format.read_text(self.text, self.grammar)

    def read_json(self) -> Document:
        """Read a file whose format was given as `json`: as tree JSON if it is, else as data."""
        try:
            if not self.grammar.judges_values:
                return self.read_as(_TREE)
        except DocumentError:
            if self.grammar.types or signs.is_broken_tree(self._value()):
                raise
        return self.read_as(_ANY_JSON)

    def _settled_format(self, start: str, named: str | None) -> str | None:
        """Name the format of Word, or of a template or TOML, which may open as any file does."""
        if signs.is_word(self.data, named == "word"):
            return "word"
        if signs.binary_kind(self.data):
            return None
        if self.extension in TEMPLATE_EXTENSIONS:
            return _TEXT if self.extension == ".tpl" and signs.is_helm(self._text()) else "html"
        if self.extension.count(".") > 1:
            return _TEXT
        if named == "html" and start and not start.startswith("<") and self._value() is None:
            return "html"
        if named == "toml":
            return named
        return "html" if not named and signs.is_page_template(start) else None

    def _is_broken_by_tags(self, named: str | None) -> bool:
        """Whether a file that is not valid YAML or JSON is a template for that, as Helm's are."""
        return named in ("yaml", _ANY_JSON) and signs.is_data_template(self._text())

    def _as_yaml(self) -> Document:
        """Read YAML. A template such as `a: {{ b }}` may parse, but means something else."""
        document = self.read_as("yaml")
        if b"{{" in self.data:
            from barkup.formats.yaml.review import is_template_tag

            if any(map(is_template_tag, document)):
                return self.read_as(_TEXT)
        return document

    def _from_tags(self, start: str, named: str | None) -> Document:
        """Read a file that starts with a tag."""
        declared = re.match(signs.XML_PROLOG, start)
        # Markdown may open with any tag, and YAML only with the key `<<`.
        is_text = named == "markdown" or (named == "yaml" and start.startswith("<<"))
        if self._sniffs("markup") and (not is_text or "data-type" in start):
            return self.read_as("markup")
        if named and is_text and not declared:
            return self._as_installed() or self.read_as(named)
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

    def _from_json(self, start: str, named: str | None) -> Document:
        """Read a file that starts as JSON does."""
        is_text = _is_text_format(named)
        if named and is_text and self._value() is None:
            return self._from_text(start, named)
        if document := self._as_editor():
            return document
        if document := self._as_tree() or self._as_installed():
            return document
        return self.read_as(named) if named and is_text else self._as_data()

    def _as_data(self) -> Document:
        """Read the file as plain JSON data, which alone may have comments and trailing commas.

        An editor's file with a stray comma is refused, since as data it would lose the editor's
        guards.
        """
        document = self.read_as(_ANY_JSON)
        if self.extension == ".jsonc" or not isinstance(document.note, JsonFile):
            return document
        value = document.note.source.value
        editors = (name for name, editor in self._possible_editors() if editor.recognises(value))
        is_tree = not self.grammar.judges_values and signs.is_tree(value) and "children" in value
        meant = next(editors, "tree JSON" if is_tree else None)
        if meant and self._value() is None:
            message = (
                f"This looks like {meant}, which allows no comments or trailing commas. "
                f"Remove them, or edit it as plain data with --format {_ANY_JSON}."
            )
            raise unreadable("syntax-error", message)
        return document

    def _possible_editors(self) -> Iterator[tuple[str, JsonFormat]]:
        """Give the editors whose telltale pattern the file has, each with its name."""
        for name, telltale in _EDITORS.items():
            # The zero bytes of UTF-16 would hide the words.
            if b"\0" in self.data[:4] or re.search(telltale, self.data):
                editor = built_in(name)
                if isinstance(editor, JsonFormat):
                    yield name, editor

    def _as_editor(self) -> Document | None:
        """Read the file as an editor's JSON, if one recognises it. It is parsed only once."""
        file = None
        for name, editor in self._possible_editors():
            try:
                file = file or read_json_file(self.data)
            except DocumentError:
                return None
            if editor.recognises(file.source.value):
                claimed = None if FORMATS[name].is_sure else self._as_installed()
                return claimed or editor.from_file(file, self.data, self.grammar)
        return None

    def _as_tree(self) -> Document | None:
        """Read the file as tree JSON, if it is meant as that."""
        if self.grammar.types:
            try:
                document = self.read_as(_TREE)
            except DocumentError:
                if claimed := self._as_installed():
                    return claimed
                raise
            is_ours = document.root.saved_id is not None or document.root.type in self.grammar.types
            return document if is_ours else self._as_installed() or document
        # Most trees show what they are without being parsed twice.
        evident = b'"attributes"' in self.data and b'"props"' not in self.data
        if self.grammar.judges_values and not (evident and self._may_have_key("children")):
            return None
        if not (evident or (self._may_have_key("type") and signs.is_tree(self._value()))):
            return None
        try:
            document = self.read_as(_TREE)
        except DocumentError:
            if signs.is_broken_tree(self._value()):
                raise
            return None
        root = document.root
        if evident and not (root.attributes or root.children):
            return document if signs.is_tree(self._value()) else None
        return document

    def _from_text(self, start: str, named: str | None) -> Document:
        """Read a file that starts neither with a tag nor as JSON."""
        if claimed := self._as_installed():
            return claimed
        if kind := signs.binary_kind(self.data):
            raise _unknown(kind)
        if not (start or _is_text_format(named) or (self.extension and not named)):
            raise _unknown("an empty file")
        if named:
            return self._as_yaml() if named == "yaml" else self.read_as(named)
        if self.grammar.judges_values:
            return self._as_yaml()
        is_yaml = self._sniffs("yaml")
        if is_yaml and signs.reads_as_yaml(start, nested_only=self.extension in _PLAIN):
            return self._as_yaml()
        if is_yaml and not self.extension:
            raise _ambiguous("yaml", "markdown")
        if self.extension in _FOR_PROSE and signs.reads_as_markdown(start):
            return self.read_as("markdown")
        return self.read_as(_TEXT)

    def _as_installed(self) -> Document | None:
        """Read the file in the first installed format that claims it, if any does."""
        for format in installed_formats():
            if format.sniff(self.data, self.grammar):
                return self.read_as(format)
        return None

    def _sniffs(self, name: str) -> bool:
        return built_in(name).sniff(self.data, self.grammar)

    def _may_have_key(self, key: str) -> bool:
        return b"\0" in self.data[:4] or f'"{key}"'.encode() in self.data

    def _text(self) -> str:
        return detect_encoding(self.data).decode(self.data, "replace")

    def _value(self) -> object:
        """Parse the file as strict JSON, or give None if it is not that."""
        try:
            return parse_json(decode(self.data))
        except BarkupError:
            return None


def extension_of(path: FilePath) -> str:
    """Give a file's extension. A template that makes no page has two, as in `.yaml.j2`."""
    name = PurePath(PurePath(path).name.lower())
    inner = PurePath(name.stem).suffix
    if name.suffix not in TEMPLATE_EXTENSIONS:
        return name.suffix
    if _BY_EXTENSION.get(inner) == "markdown":
        return inner
    return inner + name.suffix if _NOT_PAGES.fullmatch(inner) else name.suffix


def is_plain_tree(value: object, grammar: Grammar) -> bool:
    """Whether parsed JSON can be read as a tree at once, without detecting its format."""
    if grammar.format_name or grammar.judges_values:
        return False
    if not isinstance(value, dict):
        return bool(grammar.types) or not isinstance(value, list)
    if "content" in value and value.keys().isdisjoint(("children", "attributes")):
        return False
    return bool(grammar.types) or (signs.is_tree(value) and value["type"] != "doc")


def _is_text_format(name: str | None) -> bool:
    return name is not None and FORMATS[name].syntax == "text"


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
