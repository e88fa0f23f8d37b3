"""Document type definitions."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from lxml import etree

from barkup.document.issues import Violation
from barkup.document.nodes import ENTITY, walk
from barkup.errors import BarkupError
from barkup.formats.xmlschema.dtdreader import Declarations, takes_text, term_of
from barkup.formats.xmlschema.instance import has_words, name_of, spelled
from barkup.formats.xmlschema.reporter import Reporter, masking
from barkup.formats.xmlschema.sources import Element, Sources, sentence
from barkup.formats.xmlschema.vocabulary import Vocabulary, local
from barkup.grammar.automaton import Automaton
from barkup.text.wording import quote, suggest

_CONTENT_ERRORS = ("DTD_CONTENT_MODEL", "DTD_INVALID_CHILD", "DTD_NOT_EMPTY", "DTD_NOT_PCDATA")
_REFERENCE_ERRORS = ("DTD_ID_REDEFINED", "DTD_UNKNOWN_ID")
_UNDECLARED = re.compile(r"No declaration for attribute (\S+)")
_MISSING = re.compile(r"does not carry attribute (\S+)")
_UNPARSED = re.compile(r'references? an unknown entity "(.*)"')
_BAD_VALUE = re.compile(r"for attribute (\S+) of \S+ (?:is|must) ")


class Dtd:
    name = "DTD"

    def __init__(self, sources: Sources) -> None:
        declared = Declarations(sources)
        if not declared.models:
            raise BarkupError("It declares no element. Name the main file of the DTD.")
        self.entities, self._models = declared.entities, declared.models
        self._attributes = declared.attributes
        self.vocabulary = Vocabulary(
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
        """A parser that had read the DTD would have trimmed every value that is made of tokens."""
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
        model = self._models[name_of(element)]
        if has_words(element) and not takes_text(model):
            yield reporter.stray_text(element)
        children = list(element.iterchildren("*"))
        names = [name_of(each) for each in children]
        for place, expected, missing in Automaton(term_of(model)).mismatches(names, find_gaps=True):
            if missing:
                yield reporter.lacking(element, expected, next(iter(children[place:]), None))
            elif name_of(children[place]) in self._models:
                yield reporter.stray(element, children[place], expected)
            else:
                yield reporter.unknown_type(children[place])


def _key(name: str, element: Element, reporter: Reporter) -> str:
    """libxml2 leaves the prefix out of some messages."""
    keys = reporter.instance.node(element).attributes
    declared = reporter.vocabulary.attributes(element.tag)
    alike = [key for key in keys if name in (key, local(key))]
    return min(alike, key=lambda key: (key in declared, key != name), default=name)
