"""Shorthand for editing XML and HTML, and the same files as other people's parsers read them."""

from itertools import groupby
from xml.dom import Node as Dom

import html5lib
from lxml import etree

import barkup

TRUSTING = barkup.Policy(allow_scripts=True)


def patched(source, *operations, policy=None, format=None):
    """The file after a patch that must apply, and whose inverse must give the same bytes back."""
    document = barkup.loads(source, format=format)
    result = document.apply(addressed(document, operations), policy=policy)
    assert result.ok, result.issues
    saved = barkup.dump_bytes(result.document)
    assert undone(result) == barkup.dump_bytes(document)
    again = barkup.loads(saved, format=format)
    assert again.format is document.format
    undo = again.apply(result.inverse, policy=TRUSTING)
    assert undo.ok, undo.issues
    assert barkup.dump_bytes(undo.document) == barkup.dump_bytes(document)
    return saved if isinstance(source, bytes) else barkup.dumps(result.document)


def refusal(source, *operations, format=None):
    document = barkup.loads(source, format=format)
    result = document.apply(addressed(document, operations))
    assert not result.ok, barkup.dumps(result.document)
    return result.issues[0]


def addressed(document, operations):
    """In an operation, "<p>" stands for the handle of the first element of that type."""
    handles = {f"<{node.type}>": node.id for node in reversed(list(document))}
    places = ("id", "before", "after", "parentId", "through")
    return [
        operation
        | {key: handles[operation[key]] for key in places if operation.get(key) in handles}
        for operation in operations
    ]


def undone(result):
    undo = result.document.apply(result.inverse, policy=TRUSTING)
    assert undo.ok, undo.issues
    return barkup.dump_bytes(undo.document)


def op(name, id=None, **fields):
    named = {key.rstrip("_"): value for key, value in fields.items()}
    return {"op": name, **({"id": id} if id else {}), **named}


def xml_tree(node, bound=None):
    """Our tree, with its prefixes resolved as lxml resolves them."""
    if node.text is not None:
        return node.text if node.type == "#text" else (node.type, " ".join(node.text.split()))
    declared = {key: each for key, each in node.attributes.items() if key.startswith("xmlns")}
    bound = (bound or {"xmlns:xml": "http://www.w3.org/XML/1998/namespace"}) | declared

    def resolved(name, default):
        prefix, _, local = name.rpartition(":")
        namespace = bound.get(f"xmlns:{prefix}") if prefix else default
        return f"{{{namespace}}}{local}" if namespace else local

    attributes = {resolved(k, ""): v for k, v in node.attributes.items() if k not in declared}
    children = [xml_tree(child, bound) for child in node.children]
    return resolved(node.type, bound.get("xmlns")), attributes, _joined(children)


def lxml_tree(data):
    def tree(element):
        if element.tag is etree.Entity:
            return "#entity", element.text
        if element.tag is etree.Comment:
            return "#comment", " ".join((element.text or "").split())
        if element.tag is etree.PI:
            return "#pi", " ".join([element.target, *(element.text or "").split()])
        parts = [part for child in element for part in (tree(child), child.tail or "")]
        return element.tag, dict(element.attrib), _joined([element.text or "", *parts])

    parser = etree.XMLParser(resolve_entities=False)
    return tree(etree.fromstring(data, parser))


def html_tree(node):
    if node.text is not None:
        return {"#text": node.text, "#stray": ""}.get(node.type, (node.type, node.text))
    return _html_element(node.type, node.attributes.items(), map(html_tree, node.children))


def html5lib_tree(text):
    def tree(node):
        if node.nodeType == Dom.TEXT_NODE:
            return node.data
        if node.nodeType == Dom.COMMENT_NODE:
            return "#comment", node.data
        return _html_element(node.tagName, node.attributes.items(), map(tree, node.childNodes))

    return tree(html5lib.parse(text, "dom").documentElement)


def _html_element(kind, attributes, children):
    """A browser keeps the space after an omitted end tag inside the element, and we outside.

    So space at the end of an element, and between elements, is not compared.
    """
    content = _joined(children)
    if content and isinstance(content[-1], str):
        content[-1] = content[-1].rstrip(" \t\n")
    content = [each for each in content if not isinstance(each, str) or each.strip(" \t\n")]
    return kind.lower(), {key.lower(): value for key, value in attributes}, content


def _joined(children):
    groups = groupby(filter(None, children), lambda child: isinstance(child, str))
    return [each for is_text, group in groups for each in (["".join(group)] if is_text else group)]
