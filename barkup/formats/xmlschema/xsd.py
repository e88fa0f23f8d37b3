"""W3C XML Schema 1.0 (XSD): reading a schema, and explaining why a document breaks it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from lxml import etree

from barkup.document.issues import Violation
from barkup.errors import BarkupError
from barkup.formats.xmlschema.instance import spelled
from barkup.formats.xmlschema.reporter import Reporter, masking
from barkup.formats.xmlschema.sources import Element, Modules, Sources, compiled
from barkup.formats.xmlschema.vocabulary import (
    CONTENT,
    SchemaVocabulary,
    Values,
    by_name,
    local,
    reach,
)

NAMESPACE = "http://www.w3.org/2001/XMLSchema"
_XS = f"{{{NAMESPACE}}}"
_LINKS = {f"{_XS}{tag}": "schemaLocation" for tag in ("include", "import", "redefine")}
_FIELDS = (f"{_XS}element", f"{_XS}attribute")
_VERSION_1_1 = [
    _XS + tag for tag in ("assert", "assertion", "alternative", "openContent", "override")
]
_TYPE_KEYS = ("type", "base", "itemType", "memberTypes")
_ABOUT = re.compile(r"Element '.*?'(?:, attribute '(.*?)')?: (?:\[facet '\w+'\] )?")
_EXPECTED = re.compile(r"Expected is (?:one of )?\( (.*) \)")
_NAMESPACES = re.compile(r"\{[^{}' ]*\}(?=[\w*])")
_VALUE_ERRORS = re.compile(r"SCHEMAV_CVC_(?!IDC)(?:\w+_VALID|AU$|ATTRIBUTE_4|ELT_5_2)")
_ROUNDS = 25
"""How many times a document is validated, to find the faults that stray children hide."""


class Xsd:
    """An XSD schema as a `Schema`."""

    name = "XSD schema"
    bindings = ""

    def __init__(self, sources: Sources) -> None:
        modules = sources.modules(_LINKS)
        if newer := [part.tag for root in modules.values() for part in root.iter(*_VERSION_1_1)]:
            raise BarkupError(f"It uses xs:{local(newer[0])}, and XSD 1.1 is not supported.")
        self._validator: Any = compiled(modules, etree.XMLSchema)
        self.entities: dict[str, str] = {}
        self.vocabulary = SchemaVocabulary(_XsdDeclarations(modules))

    def check(self, reporter: Reporter) -> Iterator[Violation]:
        """Validate the document in rounds.

        libxml2 skips the rest of a parent after a child that does not belong, so each round removes
        those strays and validates again.
        """
        instance, strays = reporter.instance, _Strays(reporter)
        for rounds_left in reversed(range(_ROUNDS)):
            self._validator.validate(instance.root)
            log = self._validator.error_log.filter_from_errors()
            errors = [(instance.at(error.path), error) for error in log]
            fresh = {element: error for element, error in errors if _is_stray(error)}
            if not fresh or not rounds_left:
                for element, error in errors:
                    if element not in fresh and not strays.explain(element, error):
                        yield _explained(error, element, reporter)
            for element, error in fresh.items():
                strays.take_out(element, _expected(error.message), last=not rounds_left)
            if not fresh:
                break
        yield from strays.found.values()


class _Strays:
    """The children that were removed because they do not belong, with a violation for each."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self.found: dict[Element, Violation] = {}
        self._latest: dict[Element, tuple[Element, Element | None]] = {}
        """For each parent, its latest stray and the element that followed that one."""

    def take_out(self, child: Element, expected: list[str], *, last: bool) -> None:
        """Report a stray and remove it. In the `last` round, its later siblings go unchecked."""
        parent = next(child.iterancestors())
        rest = list(child.itersiblings("*"))
        earlier, successor = self._latest.get(parent, (child, None))
        if child is successor and local(child.tag) in self._reporter.vocabulary.elements:
            # Two in a row: more likely something is missing before them, and all would follow.
            violation, hidden, blamed = self.found[earlier], [child, *rest], earlier
        else:
            violation, blamed = self._reporter.stray(parent, child, expected), child
            hidden = [child, *rest] if last else [child]
        self.found[blamed] = masking(violation, hidden)
        self._latest[parent] = (blamed, rest[0] if rest else None)
        for element in hidden:
            self._reporter.instance.take_out(element)

    def explain(self, parent: Element, error: "etree._LogEntry") -> bool:
        """Tell whether an error may only follow from removing a stray, and if so add it to that."""
        if error.type_name != "SCHEMAV_ELEMENT_CONTENT" or parent not in self._latest:
            return False
        blamed, _ = self._latest[parent]
        self.found[blamed] = masking(self.found[blamed], [error.message])
        return True


def _is_stray(error: "etree._LogEntry") -> bool:
    unexpected = "This element is not expected" in error.message
    return unexpected and error.type_name == "SCHEMAV_ELEMENT_CONTENT"


def _expected(message: str) -> list[str]:
    """List the names that one of libxml2's messages says were expected."""
    found = _EXPECTED.search(message)
    return _NAMESPACES.sub("", found[1]).split(", ") if found else []


def _explained(error: "etree._LogEntry", element: Element, reporter: Reporter) -> Violation:
    """Turn one of libxml2's errors into a violation."""
    kind = error.type_name
    about = _ABOUT.match(error.message)
    key = about and about[1] and spelled(about[1], element)
    why = _NAMESPACES.sub("", error.message[about.end() if about else 0 :])
    if kind == "SCHEMAV_CVC_ELT_1" and element is reporter.instance.root:
        return masking(reporter.bad_root(element), [element])
    if _VALUE_ERRORS.match(kind):
        return reporter.bad_value(element, key, why) if key else reporter.bad_text(element, why)
    if key and why.endswith("is not allowed."):
        return reporter.unknown_attribute(element, key)
    if found := re.search(r"The attribute '(.*)' is required but missing", error.message):
        return reporter.missing_attribute(element, spelled(found[1], element))
    if why.startswith("Missing child"):
        return reporter.unfinished(element, _expected(error.message))
    if why.startswith("Character content"):
        return reporter.stray_text(element)
    if why.startswith("Element content is not allowed") and (children := element.findall("*")):
        return masking(reporter.stray(element, children[0]), [element])
    violation = reporter.other(element, why)
    return violation if kind == "SCHEMAV_CVC_IDC" else masking(violation, [element])


class _XsdDeclarations:
    """The elements that a schema declares. Iterating gives each name with its attributes."""

    def __init__(self, modules: Modules) -> None:
        self._roots = list(modules.values())
        self._types = self._named("simpleType", "complexType")
        self._referred = {
            f"{_XS}{tag}": self._named(tag) for tag in ("attribute", "attributeGroup")
        }
        self._values = cache(self._values_of)

    def __iter__(self) -> Iterator[tuple[str, Iterator[tuple[str, Values]]]]:
        for root in self._roots:
            for element in root.iter(f"{_XS}element"):
                if name := element.get("name"):
                    yield name, self._fields(element)

    def _named(self, *tags: str) -> dict[str, list[Element]]:
        tops = [top for root in self._roots for top in (root, *root.findall(f"{_XS}redefine"))]
        return by_name(each for top in tops for tag in tags for each in top.findall(_XS + tag))

    def _fields(self, element: Element) -> Iterator[tuple[str, Values]]:
        for part in reach(element, self._meaning, _FIELDS):
            if part.tag == f"{_XS}attribute":
                yield part.get("name") or part.get("ref", ""), self._values(part)
        if (own := self._values(element)).types - {"anyType"}:
            yield CONTENT, own

    def _values_of(self, declaration: Element) -> Values:
        values = Values()
        # An attribute's `ref` leads to another attribute, but those of an element are not its text.
        stops = _FIELDS if declaration.tag == f"{_XS}element" else ()
        for part in (declaration, *reach(declaration, self._meaning, stops)):
            if part is declaration or part.tag not in stops:
                values.types |= {local(name) for name in _type_names(part) if _built_in(name, part)}
            if part.tag == f"{_XS}enumeration":
                values.choices.append(part.get("value", ""))
        if declaration.tag == f"{_XS}attribute" and not values.types:
            values.types.add("anySimpleType")
        return values

    def _meaning(self, part: Element) -> Iterator[Element]:
        """Give the types and attribute declarations that a part refers to."""
        for name in _type_names(part):
            if not _built_in(name, part):
                yield from self._types[local(name)]
        if part.tag in self._referred and (name := part.get("ref", "")):
            yield from self._referred[part.tag][local(name)]


def _type_names(part: Element) -> list[str]:
    return [name for key in _TYPE_KEYS for name in part.get(key, "").split()]


def _built_in(name: str, part: Element) -> bool:
    return part.nsmap.get(name.rpartition(":")[0] or None) == NAMESPACE
