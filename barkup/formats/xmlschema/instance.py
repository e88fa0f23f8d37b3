"""A document as an lxml tree, each element of which knows the node that it came from."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from html.entities import html5
from xml.parsers import expat

from lxml import etree

from barkup.document.document import Document
from barkup.document.nodes import Node
from barkup.formats.xml.namespaces import XML_NAMESPACE
from barkup.formats.xml.syntax import ENTITY_REFERENCE
from barkup.formats.xmlschema.sources import Element

_ORDINAL = "barkup-ordinal"
_STEP = re.compile(r"([^/\[]+)(?:\[(\d+)\])?")
_ESCAPES = str.maketrans({each: f"&#{ord(each)};" for each in '&%"\r'})


class Unreadable(Exception):
    """Raised when libxml2 refuses the document, so that no schema can judge it."""


class Doctype:
    """What a document's prolog declares. Nothing that it refers to is opened."""

    def __init__(self, prolog: str) -> None:
        self.root: str | None = None
        self.entities: dict[str, str] = {}
        self.complete = True
        """Whether all its declarations are known. A file that it includes may define any entity."""
        self._parser = expat.ParserCreate()
        self._parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        self._parser.StartDoctypeDeclHandler = self._start
        self._parser.EntityDeclHandler = self._declare
        self._parser.ExternalEntityRefHandler = self._skip
        with suppress(expat.ExpatError):
            self._parser.Parse(f"{prolog}<root/>", True)

    def _start(self, name: str, *_: object) -> None:
        self.root = name

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not is_parameter:
            self.entities.setdefault(name, value or "")
        elif value is None:
            self.complete = False

    def _skip(self, context: str | None, *_: object) -> int:
        # Expat passes over all later declarations unless it is told that the file was read.
        return self._parser.ExternalEntityParserCreate(context).Parse(" ", True)


class Instance:
    """A document as an lxml tree to validate, with the way back from its elements to nodes."""

    def __init__(self, document: Document, entities: Mapping[str, str], bindings: str) -> None:
        """`entities` and `bindings` are a DTD's. The document's own entities override them."""
        self.doctype = Doctype(getattr(document.note, "prolog", ""))
        self.undefined: set[str] = set()
        nodes: list[Node] = []
        body = _numbered(document.root, nodes)
        subset = self._declarations(body, {**entities, **self.doctype.entities})
        self.root = _parsed(bindings + subset, body, expands=bool(subset))
        # An element that an entity brings has no ordinal, and counts as part of its parent.
        self._nodes: dict[Element, Node] = {self.root: document.root}
        for element in self.root.iter("*"):
            ordinal = str(element.attrib.pop(_ORDINAL, ""))
            if ordinal.isdecimal() and int(ordinal) < len(nodes):
                self._nodes[element] = nodes[int(ordinal)]
        self._steps: dict[Element, dict[str, list[Element]]] = {}

    def node(self, element: Element) -> Node:
        """Give the node that an element came from."""
        lineage = (element, *element.iterancestors())
        return next(self._nodes[each] for each in lineage if each in self._nodes)

    def at(self, path: str | None) -> Element:
        """Give the element that one of libxml2's paths names, or else the nearest around it."""
        element = self.root
        for name, place in _STEP.findall(path or "")[1:]:
            if element not in self._steps:
                self._steps[element] = _by_step(element)
            alike, index = self._steps[element][name], int(place or 1) - 1
            if index >= len(alike):
                break
            element = alike[index]
        return element

    def take_out(self, element: Element) -> None:
        """Remove an element but keep the text after it, which lxml would remove too."""
        self._steps.clear()
        parent, previous = element.getparent(), element.getprevious()
        if parent is None:
            return
        if previous is None:
            parent.text = (parent.text or "") + (element.tail or "") or None
        else:
            previous.tail = (previous.tail or "") + (element.tail or "") or None
        parent.remove(element)

    def _declarations(self, body: str, known: Mapping[str, str]) -> str:
        """Declare each entity in use as an internal one, so that libxml2 has no file to open."""
        texts, declared = [body], {}
        for text in texts:
            for reference in dict.fromkeys(ENTITY_REFERENCE.findall(text)):
                name = reference[1:-1]
                if name in declared or not _is_entity_name(name):
                    continue
                if name not in known:
                    self.undefined.add(reference)
                characters = "".join(f"&#{ord(each)};" for each in html5.get(f"{name};", ""))
                declared[name] = known.get(name, characters)
                texts.append(declared[name])
        pairs = declared.items()
        return "".join(f'<!ENTITY {name} "{value.translate(_ESCAPES)}">' for name, value in pairs)


def _is_entity_name(name: str) -> bool:
    """Tell whether a name is legal. Text like a reference in a comment or CDATA may not be."""
    try:
        expat.ParserCreate().Parse(f"<{name}/>", True)
    except (expat.ExpatError, UnicodeError):
        return False
    return True


def _numbered(root: Node, nodes: list[Node]) -> str:
    """Write the root with a number in each start tag, which is that node's place in `nodes`."""
    parts: list[str] = []

    def write(node: Node) -> None:
        start, end = node.source
        cut = len(node.type) + 1
        parts.append(f'{start[:cut]} {_ORDINAL}="{len(nodes)}"{start[cut:]}')
        nodes.append(node)
        for child in node.children:
            if child.text is None:
                write(child)
            else:
                parts.append(child.source)
        parts.append(end)

    write(root)
    return "".join(parts)


def _parsed(subset: str, body: str, *, expands: bool) -> Element:
    # A DTD knows nothing of namespaces, so their errors are left to the schema by `recover`.
    # Lifting libxml2's limits is safe only where there are no entities to expand.
    parser = etree.XMLParser(
        recover=True, resolve_entities=True, collect_ids=False, huge_tree=not expands
    )
    text = f"<!DOCTYPE root [{subset}]>{body}"
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(error.msg) from None
    for entry in parser.error_log.filter_from_errors():
        if entry.level_name == "FATAL" or entry.domain_name not in ("NAMESPACE", "VALID", "DTD"):
            raise Unreadable(entry.message.partition(", see xml")[0])
    return root


def _by_step(parent: Element) -> dict[str, list[Element]]:
    """Group an element's children by the step that names them in libxml2's paths.

    libxml2 writes an element of a default namespace as `*`, and counts it among all.
    """
    steps = defaultdict(list)
    for child in parent.iterchildren("*"):
        steps["*"].append(child)
        if child.prefix or not child.tag.startswith("{"):
            steps[name_of(child)].append(child)
    return steps


def name_of(element: Element) -> str:
    """Give an element's name as the document spells it, with its prefix."""
    name = element.tag.rpartition("}")[2]
    return f"{element.prefix}:{name}" if element.prefix else name


def spelled(name: str, place: Element) -> str:
    """Turn a name in lxml's `{namespace}name` form into the document's spelling at `place`."""
    if not name.startswith("{"):
        return name
    namespace, _, name = name[1:].partition("}")
    bound = {"xml": XML_NAMESPACE, **place.nsmap}
    prefix = next((key for key, value in bound.items() if key and value == namespace), None)
    return f"{prefix}:{name}" if prefix else name


def attributes_of(element: Element) -> dict[str, str]:
    return {spelled(str(key), element): str(value) for key, value in element.items()}


def has_words(element: Element) -> bool:
    """Tell whether an element directly holds any text but white space."""
    texts = (element.text, *(child.tail for child in element))
    return any(text.strip(" \t\r\n") for text in texts if text)
