"""The parts of a Word file: how they refer to each other, and whether the file may be edited."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote

from barkup import limits
from barkup.document.issues import unreadable
from barkup.errors import BarkupError
from barkup.formats.word.archive import Archive, broken
from barkup.formats.word.elements import child, children, element_at, is_on, tag
from barkup.formats.word.styles import Styles
from barkup.formats.xml.syntax import syntax_error
from barkup.text.encoding import detect_encoding
from barkup.text.wording import quote

MAIN_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
NO_COMMENTS = f'{DECLARATION}<w:comments xmlns:w="{MAIN_NAMESPACE}"></w:comments>'
CONTENT_TYPES = "[Content_Types].xml"
_STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
_NO_RELATIONSHIPS = (
    f"{DECLARATION}"
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
)
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, such as `header` or `hyperlink`."""
    target: str


class Package:
    """The `Document.note` of a Word file: its archive, and the parts written since it was read.

    The parts that hold words are written from their nodes, and so are never among `written`.
    """

    def __init__(self, archive: Archive, written: Mapping[str, str] | None = None) -> None:
        self.archive, self.written = archive, dict(written or {})
        self._texts: dict[str, str] = {}
        self._relationships: dict[str, dict[str, Relationship]] = {}

    def text(self, name: str | None) -> str:
        """Give a part's XML, or an empty string if there is no such part."""
        if name is None:
            return ""
        if name in self.written:
            return self.written[name]
        if name not in self._texts:
            entry = self.archive.get(name)
            self._texts[name] = _checked(name, entry.content()) if entry else ""
        return self._texts[name]

    def encoded(self, name: str, text: str) -> bytes:
        """Give the bytes of a part's new text, in the encoding that the part had."""
        entry = self.archive.get(name)
        return detect_encoding(entry.content()).encode(text) if entry else text.encode()

    def relationships(self, name: str) -> dict[str, Relationship]:
        """Give a part's relationships by id. Those of the whole file go by the empty name."""
        if name not in self._relationships:
            self._relationships[name] = {
                each.get("Id") or "": Relationship(
                    (each.get("Type") or "").rpartition("/")[2], each.get("Target") or ""
                )
                for each in children(self.text(relationships_of(name)))
            }
        return self._relationships[name]

    def related(self, kind: str, name: str | None = None) -> Iterator[str]:
        """Yield the names of the parts of a kind that a part, or else the main one, refers to."""
        name = self.main if name is None else name
        for each in self.relationships(name).values():
            if each.kind == kind:
                path = posixpath.normpath(posixpath.join("/", posixpath.dirname(name), each.target))
                spellings = (n.lstrip("/") for n in (path, unquote(path)))
                found = [n for n in spellings if n in self.written or self.archive.get(n)]
                yield from found[:1]

    def part(self, kind: str) -> str | None:
        """Name the part of a kind, such as `styles`, that the main part refers to."""
        return next(self.related(kind), None)

    @cached_property
    def main(self) -> str:
        name = next(self.related("officeDocument", ""), None)
        if name is None:
            raise broken("it has no main document")
        return name

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.text(self.part("styles")), self.text(self.part("numbering")))

    @cached_property
    def settings(self) -> str:
        return self.text(self.part("settings"))

    @cached_property
    def protection(self) -> str | None:
        """The reason why the file must not be edited, if there is one."""
        names, types = self.archive.entries, self.text(CONTENT_TYPES)
        if any(name.startswith("_xmlsignatures/") for name in names):
            return "is digitally signed, and any edit would void the signature"
        if "macroEnabled" in types or any(name.endswith("vbaproject.bin") for name in names):
            return "is one that carries macros"
        if _STRICT_NAMESPACE in _root_tag(self.text(self.main)):
            return "is in the Strict Open XML format"
        lock = child(self.settings, "w:documentProtection")
        allowed = lock.get("w:edit") if lock else None
        if lock and lock.get("w:enforcement") in ("1", "true", "on") and allowed != "none":
            return f"has its editing restricted to {quote(allowed or 'readOnly')}"
        password = child(self.settings, "w:writeProtection")
        if password and (password.get("w:hash") or password.get("w:hashValue")):
            return "needs a password to be modified"
        return None

    @property
    def asks_for_tracking(self) -> bool:
        return is_on(child(self.settings, "w:trackRevisions"))

    def with_text(self, name: str, text: str) -> "Package":
        changed = Package(self.archive, self.written | {name: text})
        changed._texts = self._texts
        if name != self.part("numbering") and not name.endswith(".rels"):
            changed.styles = self.styles
        return changed

    def with_child(self, name: str, xml: str, empty: str = "") -> "Package":
        """Add an element at the end of a part's root. `empty` stands in for a missing part."""
        text = self.text(name) or empty
        root = element_at(text)
        if root is None:
            raise broken(f"it lacks {quote(name)}")
        prefix = root.name[: root.name.find(":") + 1]
        if not re.match(r"<\w+:", xml):
            xml = f"<{prefix}{xml[1:]}"
        return self.with_text(name, root.holding(root.inner + xml) + text[len(root.xml) :])

    def with_link(self, name: str, address: str) -> tuple["Package", str]:
        """Give a package in which a part links to an address, and the id of that relationship."""
        for key, each in self.relationships(name).items():
            if each == Relationship("hyperlink", address):
                return self, key
        fields = {"Type": f"{RELATIONSHIPS}/hyperlink", "Target": address, "TargetMode": "External"}
        return self._with_relationship(name, fields)

    def with_part(self, kind: str, text: str, type_base: str = RELATIONSHIPS) -> "Package":
        """Add a part of a kind that the file lacks, such as `numbering`."""
        folder = posixpath.dirname(self.main)
        names = (posixpath.join(folder, f"{kind}{number or ''}.xml") for number in count())
        name = next(each for each in names if not self.archive.get(each))
        fields = {"Type": f"{type_base}/{kind}", "Target": posixpath.basename(name)}
        package, _ = self.with_text(name, text)._with_relationship(self.main, fields)
        if f'"/{name}"' in self.text(CONTENT_TYPES):
            return package
        override = {"PartName": f"/{name}", "ContentType": _CONTENT_TYPE.format(kind)}
        return package.with_child(CONTENT_TYPES, tag("Override", override))

    def _with_relationship(self, name: str, fields: dict[str, str]) -> tuple["Package", str]:
        taken = self.relationships(name)
        key = next(f"rId{number}" for number in count(1) if f"rId{number}" not in taken)
        xml = tag("Relationship", {"Id": key} | fields)
        return self.with_child(relationships_of(name), xml, _NO_RELATIONSHIPS), key


def relationships_of(name: str) -> str:
    """Name the part that lists the relationships of another."""
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def _root_tag(text: str) -> str:
    found = re.search(r"<[^!?][^>]*>", text)
    return found[0] if found else ""


def _checked(name: str, content: bytes) -> str:
    """Decode a part, and refuse one that is too large or is not plain, well-formed XML."""
    if content.count(b"<") > limits.PART_TAGS:
        message = f"{quote(name)} has more than the limit of {limits.PART_TAGS:,} tags."
        raise unreadable("too-large", message)
    try:
        text = detect_encoding(content).decode(content)
    except BarkupError:
        raise broken(f"{quote(name)} is not in the encoding that it should be") from None
    if re.match(r"(?s)(?:\s++|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", text):
        raise broken(f"{quote(name)} has a DOCTYPE, which Word forbids")
    if text and (error := syntax_error(text)):
        raise unreadable("syntax-error", f"In {quote(name)}: {error.issues[0].message}")
    return _with_usual_prefix(text)


def _with_usual_prefix(text: str) -> str:
    """Rename the prefix of Word's namespace to `w`, since some libraries choose another."""
    root = _root_tag(text)
    declared = re.findall(rf"""xmlns(?::([\w.-]+))?\s*=\s*["']{MAIN_NAMESPACE}["']""", root)
    if not declared or root.startswith("<w:"):
        return text
    if "" in declared:
        text = re.sub(r"<(/?)(?=[\w.-]+[\s/>])", r"<\1w:", text)
    if "w" not in declared:
        text = re.sub(r"<[^!?][^\s/>]*", rf'\g<0> xmlns:w="{MAIN_NAMESPACE}"', text, count=1)
    for prefix in set(declared) - {"", "w"}:
        name = re.compile(rf"(?<=[</\s]){re.escape(prefix)}:(?=[\w.-]+(?:\s*=|[\s/>]))")
        pieces = re.split(r"(<[^>]*>)", text)
        text = "".join([name.sub("w:", each) if each[:1] == "<" else each for each in pieces])
    return text
