"""Checks that an edited element is well-formed XML, and finds what a browser would run in it."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.parsers import expat

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import DocumentError, Violation
from barkup.document.nodes import ENTITY, TEXT, Node
from barkup.formats import scripts
from barkup.formats.edits import EditedElement
from barkup.formats.readback import MISREAD
from barkup.formats.tags.file import Margins
from barkup.formats.xml.namespaces import XML_NAMESPACE, declarations, prefix_of, scope
from barkup.formats.xml.reader import XmlFile
from barkup.formats.xml.syntax import (
    ILLEGAL,
    is_name,
    is_sound_aside,
    syntax_error,
    with_ascii_names,
)
from barkup.text.wording import quote

_WEB = re.compile(r"w3\.org/(?:1999/xhtml|2000/svg|1998/Math/MathML)|&|DTD (?:XHTML|SVG)")
_RESERVED = {"xml": XML_NAMESPACE, "xmlns": "http://www.w3.org/2000/xmlns/"}
_NOT_IN_ADDRESSES = re.compile(r"""[^!-~]|["<>\\^`{|}]|%(?![0-9a-fA-F]{2})""")
_CHANGES_ELEMENTS = re.compile(
    r"""<\?xml-stylesheet(?![^>]*\stype=["']text/css)[^>]*|<!ATTLIST(?:[^>"']|"[^"]*"|'[^']*')*+"""
)
_NAME_HINT = 'A name starts with a letter, and holds only letters, digits, "-", "_" and ".".'


def malformations(edit: EditedElement, file: XmlFile, exact: bool) -> Iterator[Violation]:
    """Say why an edited element would not be well-formed.

    An element is `exact` if an inverse put it back. It may then keep the prefixes that it had.
    """
    if isinstance(edit.node.source, Margins) and edit.retyped:
        message = "This file is a fragment, so its root has no tag to hold a name."
        yield edit.violation("invalid-root", MISREAD, message)
    if edit.node is not edit.old:
        found = [*_names(edit, file), *_values(edit), *_runs(edit, file)]
        yield from found or _references(edit, file)
    same = edit.old and not edit.reframed and edit.node.attributes is edit.old.attributes
    if not (same or exact):
        yield from _prefixes(edit, file)


def namespace_faults(edit: EditedElement, file: XmlFile) -> Iterator[Violation]:
    """Say what is wrong with an element that a parser without namespaces has accepted."""
    if edit.node is not edit.old:
        yield from _values(edit)
    if edit.reframed or (edit.old and edit.node.attributes != edit.old.attributes):
        yield from _prefixes(edit, file)


def _names(edit: EditedElement, file: XmlFile) -> Iterator[Violation]:
    def legal(name: str) -> bool:
        return all(map(is_name, name.split(":", 1))) and file.can_hold(name)

    kind = edit.node.type
    if edit.retyped and (not legal(kind) or prefix_of(kind) == "xmlns"):
        message = f"{quote(kind)} cannot be the name of an element in this file."
        yield edit.violation("unknown-type", "bad-name", message, _NAME_HINT)
    for key in edit.new_attributes():
        if not legal(key):
            message = f"{quote(key)} cannot be the name of an attribute in this file."
            yield edit.violation("unknown-attribute", "bad-name", message, _NAME_HINT, key)


def _values(edit: EditedElement) -> Iterator[Violation]:
    code = "invalid-attribute-value"
    for key in edit.new_attributes():
        value = edit.node.attributes[key]
        head, _, declared_prefix = key.partition(":")
        if found := ILLEGAL.search(value):
            yield edit.violation(code, "bad-character", _illegal(found[0]), None, key)
        elif key == "xml:id" and not is_name(value):
            message = f"{quote(value)} cannot be an xml:id."
            yield edit.violation(code, "bad-name", message, _NAME_HINT, key)
        elif head == "xmlns" and not _can_bind(declared_prefix, value):
            message = f"{quote(key)} cannot declare the namespace {quote(value)}."
            yield edit.violation(code, "bad-namespace", message, None, key)


def _can_bind(prefix: str, address: str) -> bool:
    if prefix in _RESERVED or address in _RESERVED.values():
        return (prefix, address) == ("xml", XML_NAMESPACE)
    return bool(address or not prefix) and not _NOT_IN_ADDRESSES.search(address)


def _runs(edit: EditedElement, file: XmlFile) -> Iterator[Violation]:
    for run in edit.new_runs():
        if found := ILLEGAL.search(run.text or ""):
            yield edit.violation("invalid-text", "bad-character", _illegal(found[0]))
        elif run.marks or run.attributes or not (run.type == TEXT or _can_write(run, file)):
            message = f"XML cannot hold {quote(run.text)} as a {quote(run.type)}."
            yield edit.violation("invalid-text", MISREAD, message)


def _can_write(run: Node, file: XmlFile) -> bool:
    return is_sound_aside(run) and file.can_hold(run.source)


def _illegal(character: str) -> str:
    return f"XML cannot hold the character U+{ord(character):04X}."


def _references(edit: EditedElement, file: XmlFile) -> Iterator[Violation]:
    """Refuse references to entities that cannot be used here, which an inverse may bring."""
    entities = [run.source for run in edit.new_runs() if run.type == ENTITY]
    if entities and edit.old:
        had = {run.source for run in edit.old.children if run.type == ENTITY}
        entities = [each for each in entities if each not in had]
    respelled = edit.old is None or edit.old.source != edit.node.source
    in_tag = respelled and file.spelling.has_entities and "&" in edit.node.source.start
    if (entities or in_tag) and not _expanded(edit.node, entities, file):
        message = f"{quote(edit.node.type)} would refer to an entity that cannot be used there."
        yield edit.violation("invalid-text", "bad-entity", message)


def _expanded(node: Node, entities: list[str], file: XmlFile) -> list[Node]:
    """Give the element as a parser sees it, followed by the elements that the entities hold.

    The list is empty if the parser refuses them.
    """
    found: list[Node] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda kind, attributes: found.append(
        Node("", kind, attributes=attributes)
    )
    text = f"{file.prolog}{node.source.start}{''.join(entities)}{node.source.end}"
    try:
        parser.Parse(with_ascii_names(text) if syntax_error(text) else text, True)
    except (expat.ExpatError, DocumentError):
        return []
    return found


def _prefixes(edit: EditedElement, file: XmlFile) -> Iterator[Violation]:
    node = edit.node
    names = [name for name in (node.type, *node.attributes) if prefix_of(name) not in ("", "xmlns")]
    bound = scope((*edit.ancestors, node)) if names else {}
    for name in names:
        prefix, key = prefix_of(name), None if name is node.type else name
        if prefix not in bound and prefix not in file.given_prefixes:
            message = f"The prefix of {quote(name)} is bound to no namespace here."
            hint = f"Set the attribute {quote(f'xmlns:{prefix}')} on this element or one around it."
            code = "unknown-attribute" if key else "unknown-type"
            yield edit.violation(code, "unbound-prefix", message, hint, key)
    meant: dict[tuple[str, str], str] = {}
    prefixed_keys = names[1:] if ":" in node.type else names
    for key in prefixed_keys:
        prefix, _, rest = key.partition(":")
        if (other := meant.setdefault((bound.get(prefix, prefix), rest), key)) != key:
            message = f"{quote(key)} and {quote(other)} are the same attribute."
            yield edit.violation("unknown-attribute", "bad-namespace", message, None, key)


def hazards(edit: EditedElement, file: XmlFile) -> Iterator[scripts.Hazard]:
    """Find what a browser would run in an edited element, or in the entities that it uses."""
    node, web = edit.node, _is_for_browsers(edit, file)
    entities = [run.source for run in edit.changed_children() if run.type == ENTITY]
    if "<!ENTITY" in file.prolog and (entities or "&" in node.source.start):
        seen, *held = _expanded(node, entities, file) or [node]
        node = node.with_attributes(node.attributes | seen.attributes)
        for each in held:
            yield from scripts.in_element(each, web=web or bool(declarations(each)))
    yield from scripts.in_element(node, web=web)


def added_by_prolog(outcome: Outcome) -> Iterator[Violation]:
    """Refuse a new prolog that would bring code into elements which were not edited."""
    before, after = outcome.before, outcome.after
    if before.note.prolog != after.note.prolog:
        for hazard in _prolog_hazards(after) - _prolog_hazards(before):
            yield scripts.refusal(hazard, after.root.id)


def _prolog_hazards(document: Document) -> Counter[scripts.Hazard]:
    file: XmlFile = document.note
    found = Counter(
        scripts.Hazard("a transform or a default value, which can bring scripts", None, each)
        for each in _CHANGES_ELEMENTS.findall(file.prolog)
    )
    if "<!ENTITY" in file.prolog:
        for node in document:
            found.update(hazards(EditedElement.of(node, None, document, reframed=True), file))
    return found


def _is_for_browsers(edit: EditedElement, file: XmlFile) -> bool:
    """Whether the element is HTML, SVG or MathML, or may be for all that we can tell."""
    lineage = (*edit.ancestors, edit.node)
    namespace = scope(lineage).get(prefix_of(edit.node.type))
    if namespace is None or _WEB.search(namespace):
        return True
    # SVG or MathML that is pasted into a page works without a namespace, and a DTD can supply one.
    inside = any(scripts.local(node.type) in ("html", "math", "svg") for node in lineage)
    return inside or (not namespace and (file.like_html or _has_web_dtd(file)))


def _has_web_dtd(file: XmlFile) -> bool:
    return _WEB.search(file.prolog.replace("&", "")) is not None
