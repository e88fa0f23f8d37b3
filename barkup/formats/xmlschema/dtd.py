"""Document type definitions (DTDs): reading one, and explaining why a document breaks it.

A DTD and its modules are read with expat, since lxml shows declarations only in part, and silently
skips a module whose address it dislikes. lxml then validates against a flattened copy.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from lxml import etree

from barkup.document.issues import Violation
from barkup.document.nodes import ENTITY, walk
from barkup.errors import BarkupError
from barkup.formats.xml import XML
from barkup.formats.xmlschema.instance import has_words, name_of, spelled
from barkup.formats.xmlschema.reporter import Reporter, masking
from barkup.formats.xmlschema.sources import Element, Sources, sentence
from barkup.formats.xmlschema.vocabulary import SchemaVocabulary, Values, local
from barkup.grammar.automaton import REPEATS, Automaton, Term
from barkup.text.wording import quote, suggest

_CONTENT_ERRORS = ("DTD_CONTENT_MODEL", "DTD_INVALID_CHILD", "DTD_NOT_EMPTY", "DTD_NOT_PCDATA")
_REFERENCE_ERRORS = ("DTD_ID_REDEFINED", "DTD_UNKNOWN_ID")
_UNDECLARED = re.compile(r"No declaration for attribute (\S+)")
_MISSING = re.compile(r"does not carry attribute (\S+)")
_UNPARSED = re.compile(r'references? an unknown entity "(.*)"')
_BAD_VALUE = re.compile(r"for attribute (\S+) of \S+ (?:is|must) ")

Particle = tuple[int, int, str | None, tuple["Particle", ...]]
"""A content model as expat reports it: a kind, a quantifier, a name and the parts."""

_KEYWORDS = {expat.model.XML_CTYPE_EMPTY: "EMPTY", expat.model.XML_CTYPE_ANY: "ANY"}
_QUANTIFIERS = {
    expat.model.XML_CQUANT_OPT: "?",
    expat.model.XML_CQUANT_REP: "*",
    expat.model.XML_CQUANT_PLUS: "+",
}
_HEADROOM = " " * 2**20
"""Padding for expat, which lets entities grow to only 100 times its direct input.

A whole DTD counts as an entity.
"""


class _DtdDeclarations:
    """All that a DTD and its modules declare.

    The first declaration of a name is the one to hold.
    """

    def __init__(self, sources: Sources) -> None:
        self.models: dict[str, Particle] = {}
        self.attributes: dict[str, dict[str, Values]] = defaultdict(dict)
        self.entities: dict[str, str] = {}
        self.flat: list[str] = []
        """The declarations as text for lxml, with modules and parameter entities resolved."""
        self.bindings: list[str] = []
        """The declarations that bind a prefix by default."""
        self._sources = sources
        parser = expat.ParserCreate()
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.ElementDeclHandler = self._element
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.NotationDeclHandler = self._notation
        parser.SkippedEntityHandler = self._skipped
        stub = f'<!DOCTYPE root SYSTEM "{sources.main.as_uri()}"><root/>'
        self._read(parser, _HEADROOM + stub, sources.main)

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

    def _element(self, name: str, particle: Particle) -> None:
        if self.models.setdefault(name, particle) is particle:
            self.flat.append(f"<!ELEMENT {name} {_spelled(particle)}>")

    def _attribute(
        self, element: str, key: str, kind: str, default: str | None, required: bool
    ) -> None:
        if key in self.attributes[element]:
            return
        choices = kind.partition("(")[2].rstrip(")").split("|") if "(" in kind else []
        if default is None:
            presence = "#REQUIRED" if required else "#IMPLIED"
        else:
            presence = f"#FIXED {quoteattr(default)}" if required else quoteattr(default)
            choices = [default] if required else choices
        self.attributes[element][key] = Values({kind}, choices)
        self.flat.append(f"<!ATTLIST {element} {key} {kind.replace('(', ' (')} {presence}>")
        if key.startswith("xmlns:") and default:
            self.bindings.append(self.flat[-1])

    def _entity(self, name: str, is_parameter: bool, value: str | None, *rest: str | None) -> None:
        if not is_parameter:
            self.entities.setdefault(name, value or "")
        if notation := rest[-1]:
            self.flat.append(f'<!ENTITY {name} SYSTEM "unread" NDATA {notation}>')

    def _notation(self, name: str, *_: object) -> None:
        self.flat.append(f'<!NOTATION {name} SYSTEM "unread">')

    def _skipped(self, name: str, is_parameter: bool) -> None:
        raise BarkupError(f"It uses %{name};, which it does not define. Is it only a module?")


class Dtd:
    """A DTD as a `Schema`."""

    name = "DTD"

    def __init__(self, sources: Sources) -> None:
        declared = _DtdDeclarations(sources)
        if not declared.models:
            raise BarkupError("It declares no element. Name the main file of the DTD.")
        self.entities, self._models = declared.entities, declared.models
        self._attributes = declared.attributes
        self.vocabulary = SchemaVocabulary(
            (name, self._attributes[name].items()) for name in self._models
        )
        self.bindings = "".join(declared.bindings)
        try:
            self._validator: Any = etree.DTD(BytesIO("".join(declared.flat).encode()))
        except etree.DTDParseError as error:
            raise BarkupError(f"The DTD cannot be used: {sentence(str(error))}") from None

    def check(self, reporter: Reporter) -> Iterator[Violation]:
        instance = reporter.instance
        yield from self._check_prolog(reporter)
        self._normalise(instance.root)
        self._validator.validate(instance.root)
        explained = set()
        for error in self._validator.error_log.filter_from_errors():
            element = instance.at(error.path)
            if error.type_name in _REFERENCE_ERRORS or error.message.startswith("IDREF"):
                continue
            if error.type_name not in _CONTENT_ERRORS:
                yield from self._explain(error.type_name, error.message, element, reporter)
            elif element not in explained:
                explained.add(element)
                found = list(self._explain_content(element, reporter))
                yield from found or [masking(reporter.other(element, error.message), [element])]

    def _check_prolog(self, reporter: Reporter) -> Iterator[Violation]:
        """Check that the root is the one that the doctype names, and that entities are defined."""
        instance = reporter.instance
        if instance.doctype.root not in (None, name_of(instance.root)):
            hint = f"The document's DOCTYPE names {quote(instance.doctype.root)}."
            yield reporter.bad_root(instance.root, hint)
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
        """Trim each value that is made of tokens, as a parser that had read the DTD would have."""
        for element in root.iter("*"):
            for key, value in element.items():
                # lxml cannot set an attribute whose prefix is bound to nothing.
                if " " in value and ":" not in str(key).rpartition("}")[2]:
                    values = self._attributes[name_of(element)].get(spelled(str(key), element))
                    if values and "CDATA" not in values.types:
                        element.set(key, " ".join(filter(None, str(value).split(" "))))

    def _explain(
        self, kind: str, message: str, element: Element, reporter: Reporter
    ) -> Iterator[Violation]:
        """Turn one of libxml2's errors about a name or an attribute into a violation."""
        if kind == "DTD_UNKNOWN_ELEM":
            yield reporter.unknown_type(element)
        elif found := _UNDECLARED.match(message):
            # An unknown element has no known attributes; one fault says that.
            if name_of(element) in self._models:
                yield reporter.unknown_attribute(element, _key(found[1], element, reporter))
        elif found := _MISSING.search(message):
            yield reporter.missing_attribute(element, found[1])
        elif found := _BAD_VALUE.search(message):
            yield reporter.bad_value(element, _key(found[1], element, reporter))
        elif found := _UNPARSED.search(message):
            doctype = reporter.instance.doctype
            if doctype.complete and found[1] not in doctype.entities:
                yield reporter.other(element, message)
        else:
            yield reporter.other(element, message)

    def _explain_content(self, element: Element, reporter: Reporter) -> Iterator[Violation]:
        """Find which children break an element's content model, since libxml2 does not say."""
        model = self._models[name_of(element)]
        if has_words(element) and not _takes_text(model):
            yield reporter.stray_text(element)
        children = list(element.iterchildren("*"))
        names = [name_of(each) for each in children]
        for place, expected, missing in Automaton(_term_of(model)).mismatches(
            names, find_gaps=True
        ):
            if missing:
                yield reporter.lacking(element, expected, next(iter(children[place:]), None))
            elif name_of(children[place]) in self._models:
                yield reporter.stray(element, children[place], expected)
            else:
                yield reporter.unknown_type(children[place])


def _key(name: str, element: Element, reporter: Reporter) -> str:
    """Find the attribute that a message of libxml2's means, since some leave the prefix out."""
    keys = reporter.instance.node(element).attributes
    declared = reporter.vocabulary.attributes(element.tag)
    alike = [key for key in keys if name in (key, local(key))]
    return min(alike, key=lambda key: (key in declared, key != name), default=name)


def _takes_text(particle: Particle) -> bool:
    """Tell whether a content model allows text."""
    kind, *_ = particle
    return kind in (expat.model.XML_CTYPE_MIXED, expat.model.XML_CTYPE_ANY)


def _term_of(particle: Particle) -> Term:
    """Turn a content model into the term from which an `Automaton` is built."""
    kind, quantifier, name, parts = particle
    if name is not None:
        term = Term("name", name=name)
    else:
        is_choice = parts and kind != expat.model.XML_CTYPE_SEQ
        term = Term("choice" if is_choice else "sequence", tuple(map(_term_of, parts)))
    if quantifier not in _QUANTIFIERS:
        return term
    fewest, most = REPEATS[_QUANTIFIERS[quantifier]]
    return Term("repeat", (term,), fewest=fewest, most=most)


def _spelled(particle: Particle) -> str:
    """Write a content model in a DTD's syntax."""
    kind, quantifier, name, parts = particle
    inner = [_spelled(part) for part in parts]
    if kind == expat.model.XML_CTYPE_MIXED:
        inner.insert(0, "#PCDATA")
    group = ("," if kind == expat.model.XML_CTYPE_SEQ else "|").join(inner)
    return _KEYWORDS.get(kind) or (name or f"({group})") + _QUANTIFIERS.get(quantifier, "")
