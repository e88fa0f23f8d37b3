"""RELAX NG schemas in their XML syntax: reading one, and checking a document against it."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache, cached_property
from urllib.parse import unquote

from lxml import etree

from barkup.document.issues import Violation
from barkup.errors import BarkupError
from barkup.formats.xmlschema.probing import STUB, Prober, stand_in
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

NAMESPACE = "http://relaxng.org/ns/structure/1.0"
_RNG = f"{{{NAMESPACE}}}"
_ELEMENT, _ATTRIBUTE = _FIELDS = (f"{_RNG}element", f"{_RNG}attribute")
_LINKS = {f"{_RNG}include": "href", f"{_RNG}externalRef": "href"}
_DATATYPES = "http://www.w3.org/2001/XMLSchema-datatypes"
_WITHOUT_IDS = {"ID": "NCName", "IDREF": "NCName", "IDREFS": "NMTOKENS"}


class RelaxNg:
    """A RELAX NG schema as a `Schema`."""

    name = "RELAX NG schema"
    bindings = ""

    def __init__(self, sources: Sources) -> None:
        self._modules = sources.modules(_LINKS)
        self.entities: dict[str, str] = {}
        self._declarations = _RelaxNgDeclarations(self._modules)
        self.vocabulary = SchemaVocabulary(self._declarations)
        # IDs are checked apart, since a part of a document does not hold all that it refers to.
        for data in _all(self._modules, f"{_RNG}data"):
            if (kind := data.get("type", "").strip()) in _WITHOUT_IDS:
                data.attrib.update({"type": _WITHOUT_IDS[kind], "datatypeLibrary": _DATATYPES})
        self._validator = compiled(self._modules, etree.RelaxNG)

    def check(self, reporter: Reporter) -> Iterator[Violation]:
        root = reporter.instance.root
        if self._validator.validate(root):
            return
        lenient, holds = self._lenient, self._declarations.children
        found = Prober(lenient.validate, holds, reporter).violations() if lenient else []
        why = next((error.message for error in self._validator.error_log), "it does not match")
        yield from found or [masking(reporter.other(root, why), [root])]

    @cached_property
    def _lenient(self) -> etree.RelaxNG | None:
        """A copy of the schema that also accepts `Prober`'s stubs and stand-ins, if it compiles."""
        modules = {name: deepcopy(root) for name, root in self._modules.items()}
        for attribute in _all(modules, _ATTRIBUTE):
            if name := _name(attribute):
                choice = etree.Element(f"{_RNG}choice")
                attribute.addprevious(choice)
                choice.extend([attribute, etree.Element(_ATTRIBUTE, name=stand_in(name))])
        for element in _all(modules, _ELEMENT):
            content = element.findall(f"{_RNG}*")[0 if element.get("name") else 1 :]
            choice = etree.SubElement(element, f"{_RNG}choice")
            etree.SubElement(choice, _ATTRIBUTE, name=STUB)
            etree.SubElement(choice, f"{_RNG}group").extend(content)
        try:
            return compiled(modules, etree.RelaxNG)
        except BarkupError:
            return None


def _all(modules: Modules, tag: str) -> list[Element]:
    return [each for root in modules.values() for each in root.iter(tag)]


def _names(pattern: Element) -> list[str]:
    """List the names that an `element` or `attribute` pattern allows. A wildcard gives none."""
    if name := pattern.get("name"):
        return [name.strip()]
    first = pattern.find(f"{_RNG}*")
    if first is None or first.tag not in (f"{_RNG}name", f"{_RNG}choice"):
        return []
    return [(each.text or "").strip() for each in first.iter(f"{_RNG}name")]


def _name(pattern: Element) -> str | None:
    names = _names(pattern)
    return names[0] if len(names) == 1 else None


class _RelaxNgDeclarations:
    """The elements that a schema declares. Iterating gives each name with its attributes."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._definitions = by_name(_all(modules, f"{_RNG}define"))
        self._values = cache(self._values_of)

    def __iter__(self) -> Iterator[tuple[str, Iterator[tuple[str, Values]]]]:
        for element in _all(self._modules, _ELEMENT):
            yield from ((name, self._fields(element)) for name in _names(element))

    def children(self, element: Element) -> list[str]:
        """List the names of the children that an element of this name may have anywhere."""
        name = local(element.tag)
        patterns = [
            each for each in _all(self._modules, _ELEMENT) if name in map(local, _names(each))
        ]
        parts = (part for each in patterns for part in reach(each, self._meaning, _FIELDS))
        inner = (part for part in parts if part.tag == _ELEMENT)
        return list(dict.fromkeys(local(each) for part in inner for each in _names(part)))

    def _fields(self, element: Element) -> Iterator[tuple[str, Values]]:
        parts = list(reach(element, self._meaning, _FIELDS))
        for part in parts:
            if part.tag == _ATTRIBUTE:
                yield from ((name, self._values(part)) for name in _names(part))
        if any(part.tag in (f"{_RNG}data", f"{_RNG}value") for part in parts):
            yield CONTENT, self._values(element)

    def _values_of(self, pattern: Element) -> Values:
        values = Values()
        for part in reach(pattern, self._meaning, (*_FIELDS, f"{_RNG}data")):
            if part.tag == f"{_RNG}data":
                values.types.add(part.get("type", "").strip())
            elif part.tag == f"{_RNG}value":
                values.choices.append(part.text or "")
            if part.tag in (f"{_RNG}value", f"{_RNG}text"):
                values.types.add("string")
        return values if values.types else Values({"string"})

    def _meaning(self, part: Element) -> list[Element]:
        """Give the definitions that a reference stands for."""
        if part.tag in (f"{_RNG}ref", f"{_RNG}parentRef"):
            return self._definitions[part.get("name", "").strip()]
        if part.tag == f"{_RNG}externalRef":
            return [self._modules[unquote(part.get("href", ""))]]
        return []
