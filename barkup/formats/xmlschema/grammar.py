"""The grammar that a schema file stands for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Protocol

from barkup.document.document import Document
from barkup.document.issues import DocumentError, Violation
from barkup.errors import BarkupError
from barkup.formats.xml import XML
from barkup.formats.xmlschema import relaxng, xsd
from barkup.formats.xmlschema.dtd import Dtd
from barkup.formats.xmlschema.instance import Instance, Unreadable, attributes_of
from barkup.formats.xmlschema.reporter import OTHER, Reporter, masking
from barkup.formats.xmlschema.sources import Element, Sources, sentence
from barkup.formats.xmlschema.vocabulary import CONTENT, SchemaVocabulary, local
from barkup.grammar.grammar import Grammar
from barkup.text.wording import quote

_DTD = re.compile(r"(?:\s|<!--.*?-->|<\?.*?\?>)*+(?:<!(?!DOCTYPE)|%|\Z)", re.DOTALL)
_SCHEMATRON = ("http://purl.oclc.org/dsdl/schematron", "http://www.ascc.net/xml/schematron")
_MOST_DESCRIBED = 40


class Schema(Protocol):
    """What the grammar needs of a DTD, an XSD schema or a RELAX NG schema."""

    name: str
    vocabulary: SchemaVocabulary
    entities: dict[str, str]
    bindings: str
    """Declarations in a DTD's syntax, which give prefixes their namespaces."""

    def check(self, reporter: Reporter) -> Iterable[Violation]:
        """Give every fault but those of IDs. This may remove elements from the lxml tree."""


_BY_NAMESPACE: dict[str, Callable[[Sources], Schema]] = {
    xsd.NAMESPACE: xsd.Xsd,
    relaxng.NAMESPACE: relaxng.RelaxNg,
}


class XmlSchemaGrammar(Grammar):
    """A grammar with no types of its own, which validates the whole document after every patch."""

    format_name = "xml"

    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__()
        sources = Sources(path, data)
        try:
            self._schema = _schema(sources)
        except DocumentError as error:
            raise BarkupError(error.issues[0].message) from None
        except RecursionError:
            raise BarkupError("Its files include one another too deeply.") from None
        self._made_from = (sources.main, data)
        self.data = {"xmlSchema": self._schema.name, "sha256": sources.fingerprint()}
        # An lxml validator keeps the errors of its last run in itself.
        self._lock = Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return XmlSchemaGrammar, self._made_from

    def describe(self, show_rules: bool = True) -> str:
        """Describe the schema for a prompt. A large vocabulary is not listed, to save tokens."""
        lines = [f"XML elements. The document must stay valid against its {self._schema.name}."]
        elements = self._schema.vocabulary.elements
        if len(elements) > _MOST_DESCRIBED:
            return lines[0]
        for name, attributes in elements.items():
            keys = [
                f"{key} ({' | '.join(values.choices)})" if values.choices and show_rules else key
                for key, values in attributes.items()
                if key != CONTENT
            ]
            lines.append(f"- {name}: attributes {', '.join(keys)}" if keys else f"- {name}")
        return "\n".join(lines)

    def check_document(self, document: Document) -> Iterator[Violation]:
        if document.format is not XML:
            message = f"The grammar is for xml, and this is {document.format.name}."
            yield Violation("parse-failed", "wrong-format", message, document.root.id)
            return
        try:
            instance = Instance(document, self._schema.entities, self._schema.bindings)
        except Unreadable as error:
            yield from _unreadable(document, str(error))
            return
        reporter = Reporter(instance, self._schema.vocabulary)
        references = list(_reference_violations(reporter))
        with self._lock:
            found = list(self._schema.check(reporter))
        # In XSD, libxml2 calls the second use of an ID a bad value.
        doubled = {each.subject for each in references if each.code == "duplicate-id"}
        ids = self._schema.vocabulary.id_keys
        found = [each for each in found if not (each.attribute in ids and each.subject in doubled)]
        yield from {each.key: each for each in (*found, *references)}.values()


def _unreadable(document: Document, why: str) -> Iterator[Violation]:
    """Report that libxml2 cannot read a document, unless it is not well formed anyway."""
    text = XML.write(document)
    try:
        XML.read_text(text, Grammar())
    except DocumentError:
        # Only a patch makes such a document, and the format's review says better what is wrong.
        return
    message = f"The document cannot be checked against the schema: {sentence(why)}"
    yield masking(Violation(OTHER, "not-checked", message, document.root.id), [text])


def _schema(sources: Sources) -> Schema:
    """Read a schema, telling its language from the content of its main file."""
    data = sources.read(sources.main)
    if _DTD.match(XML.encoding_of(data).decode(data)):
        return Dtd(sources)
    tag = sources.parse(data, sources.main).tag
    namespace = tag[1:].partition("}")[0]
    if namespace in _BY_NAMESPACE:
        return _BY_NAMESPACE[namespace](sources)
    if namespace in _SCHEMATRON:
        raise BarkupError("Schematron is not supported. Use a DTD, XSD or RELAX NG schema.")
    raise BarkupError(
        f"It is an XML document with the root {quote(local(tag))}, and not a DTD, XSD or "
        "RELAX NG schema."
    )


class _IdOwner(NamedTuple):
    """An element that has an ID, and the attribute that holds it."""

    element: Element
    key: str


def _reference_violations(reporter: Reporter) -> Iterator[Violation]:
    """Report IDs that are used twice, and references to IDs that do not exist.

    libxml2 checks neither in XSD, and does not say where they are in RELAX NG. If a schema declares
    one name both as an ID and as something else, its value may be a target but is never at fault.
    """
    vocabulary, node = reporter.vocabulary, reporter.instance.node
    owners: dict[str, list[_IdOwner]] = defaultdict(list)
    targets, references = set(), []
    for element in reporter.instance.root.iter("*"):
        fields = attributes_of(element)
        if CONTENT in vocabulary.attributes(element.tag):
            fields[CONTENT] = element.text or ""
        for key, value in fields.items():
            values = vocabulary.values(element.tag, key)
            if values.is_reference:
                references += [(element, key, target) for target in dict.fromkeys(value.split())]
            elif values.is_id or key == "xml:id":
                owners[value.strip()].append(_IdOwner(element, key))
            elif "ID" in values.types or (not values.types and local(key) in vocabulary.id_keys):
                targets.add(value.strip())
    for value, sharers in owners.items():
        if len(sharers) > 1:
            # The node that had the id before a patch is still called by it.
            _, *others = sorted(sharers, key=lambda owner: node(owner.element).id != value)
            yield from (reporter.duplicate(owner.element, owner.key, value) for owner in others)
    for element, key, target in references:
        if target not in owners and target not in targets:
            yield reporter.dangling(element, key, target)
