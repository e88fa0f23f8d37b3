"""Document type definitions. Expat lists their declarations, which lxml shows only in part."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers import expat

from barkup.core.errors import BarkupError
from barkup.core.nodes import ENTITY, walk
from barkup.core.rules import Violation
from barkup.core.wording import quote, suggest
from barkup.formats.xml import XML
from barkup.formats.xmlschema.contentmodel import ContentModel, Particle
from barkup.formats.xmlschema.faults import Faults, masking
from barkup.formats.xmlschema.instance import has_words, name_of, spelled
from barkup.formats.xmlschema.sources import Element, Sources
from barkup.formats.xmlschema.vocabulary import Values, Vocabulary, local

_CONTENT_ERRORS = ("DTD_CONTENT_MODEL", "DTD_INVALID_CHILD", "DTD_NOT_EMPTY", "DTD_NOT_PCDATA")
_REFERENCE_ERRORS = ("DTD_ID_REDEFINED", "DTD_UNKNOWN_ID")
_UNDECLARED = re.compile(r"No declaration for attribute (\S+)")
_MISSING = re.compile(r"does not carry attribute (\S+)")
_UNPARSED = re.compile(r'references an unknown entity "(.*)"')
_BAD_VALUE = re.compile(r"for attribute (\S+) of \S+ (?:is|must) ")
_HEADROOM = " " * 2**20
"""Expat lets entities grow to 100 times its direct input, and a whole DTD counts as an entity."""


class Dtd:
    name = "DTD"

    def __init__(self, sources: Sources) -> None:
        declared = _Declarations(sources)
        if not declared.models:
            raise BarkupError("It declares no element. Name the main file of the DTD.")
        self.entities, self._models = declared.entities, declared.models
        self._attributes = declared.attributes
        self.vocabulary = Vocabulary(
            (name, self._attributes[name].items()) for name in self._models
        )
        stub = sources.parse(declared.stub.encode(), sources.main, load_dtd=True)
        self._validator: Any = stub.getroottree().docinfo.externalDTD

    def check(self, faults: Faults) -> Iterator[Violation]:
        instance = faults.instance
        yield from self._check_prolog(faults)
        self._normalise(instance.root)
        self._validator.validate(instance.root)
        explained = set()
        for error in self._validator.error_log.filter_from_errors():
            element = instance.at(error.path)
            if error.type_name in _REFERENCE_ERRORS or error.message.startswith("IDREF"):
                continue
            if error.type_name not in _CONTENT_ERRORS:
                yield from self._explain(error.type_name, error.message, element, faults)
            elif element not in explained:
                explained.add(element)
                found = list(self._explain_content(element, faults))
                yield from found or [masking(faults.other(element, error.message), [element])]

    def _check_prolog(self, faults: Faults) -> Iterator[Violation]:
        instance = faults.instance
        if instance.doctype.root not in (None, name_of(instance.root)):
            hint = f"The document's DOCTYPE names {quote(instance.doctype.root)}."
            yield faults.bad_root(instance.root, hint)
        if not (instance.undefined and instance.doctype.complete):
            return
        for node in walk(instance.node(instance.root)):
            runs = [run.source for run in node.children if run.type == ENTITY]
            for used in re.findall(r"&[^&;]+;", "".join([node.source.start, *runs])):
                if used in instance.undefined:
                    message = f"The entity {quote(used)} is not defined."
                    hint = suggest(used, (f"&{name};" for name in self.entities))
                    yield Violation(
                        "invalid-text", "bad-entity", message, node.id, None, hint, used
                    )

    def _normalise(self, root: Element) -> None:
        """A parser that had read the DTD would have trimmed every value that is made of tokens."""
        for element in root.iter("*"):
            for key, value in element.items():
                # lxml cannot set an attribute whose prefix only the DTD binds.
                if " " in value and ":" not in str(key).rpartition("}")[2]:
                    values = self._attributes[name_of(element)].get(spelled(str(key), element))
                    if values and "CDATA" not in values.types:
                        element.set(key, " ".join(filter(None, str(value).split(" "))))

    def _explain(
        self, kind: str, message: str, element: Element, faults: Faults
    ) -> Iterator[Violation]:
        if kind == "DTD_UNKNOWN_ELEM":
            yield faults.unknown_type(element)
        elif found := _UNDECLARED.match(message):
            # An unknown element has no known attributes; one fault says that.
            if name_of(element) in self._models:
                yield faults.unknown_attribute(element, _key(found[1], element, faults))
        elif found := _MISSING.search(message):
            yield faults.missing_attribute(element, found[1])
        elif found := _BAD_VALUE.search(message):
            yield faults.bad_value(element, _key(found[1], element, faults))
        elif found := _UNPARSED.search(message):
            doctype = faults.instance.doctype
            if doctype.complete and found[1] not in doctype.entities:
                yield faults.other(element, message)
        else:
            yield faults.other(element, message)

    def _explain_content(self, element: Element, faults: Faults) -> Iterator[Violation]:
        model = ContentModel(self._models[name_of(element)])
        if has_words(element) and not model.mixed:
            yield faults.stray_text(element)
        children = list(element.iterchildren("*"))
        for place, expected, missing in model.mismatches([name_of(each) for each in children]):
            if missing:
                yield faults.lacking(element, expected, next(iter(children[place:]), None))
            elif name_of(children[place]) in self._models:
                yield faults.stray(element, children[place], expected)
            else:
                yield faults.unknown_type(children[place])


def _key(name: str, element: Element, faults: Faults) -> str:
    """libxml2 leaves the prefix out of some messages."""
    keys = faults.instance.node(element).attributes
    declared = faults.vocabulary.attributes(element.tag)
    alike = [key for key in keys if name in (key, local(key))]
    return min(alike, key=lambda key: (key in declared, key != name), default=name)


class _Declarations:
    """The first declaration of a name is the one that holds."""

    def __init__(self, sources: Sources) -> None:
        self.models: dict[str, Particle] = {}
        self.attributes: dict[str, dict[str, Values]] = defaultdict(dict)
        self.entities: dict[str, str] = {}
        self.stub = f'<!DOCTYPE root SYSTEM "{sources.main.as_uri()}"><root/>'
        self._sources = sources
        parser = expat.ParserCreate()
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.ElementDeclHandler = self.models.setdefault
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.SkippedEntityHandler = self._skipped
        self._read(parser, _HEADROOM + self.stub, sources.main)

    def _read(self, parser: expat.XMLParserType, text: str, path: Path) -> None:
        def include(context: str | None, base: Any, address: Any, public_id: str | None) -> int:
            module = self._sources.locate(address, base, public_id)
            data = self._sources.read(module)
            inner = parser.ExternalEntityParserCreate(context)
            self._read(inner, XML.encoding_of(data).decode(data), module)
            return True

        parser.SetBase(path.as_uri())
        parser.ExternalEntityRefHandler = include
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            fault = f"{expat.ErrorString(error.code)}, at line {error.lineno}"
            raise BarkupError(f"{path.name} is not a well-formed DTD: {fault}.") from None

    def _attribute(self, element: str, key: str, kind: str, default: Any, required: bool) -> None:
        choices = kind.partition("(")[2].rstrip(")").split("|") if "(" in kind else []
        fixed = required and default is not None
        self.attributes[element].setdefault(key, Values({kind}, [default] if fixed else choices))

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not is_parameter:
            self.entities.setdefault(name, value or "")

    def _skipped(self, name: str, is_parameter: bool) -> None:
        raise BarkupError(f"It uses %{name};, which it does not define. Is it only a module?")
