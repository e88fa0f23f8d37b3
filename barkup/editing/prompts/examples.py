"""Complete example operations in a document's own types. Small models copy placeholders."""

from collections import Counter
from collections.abc import Iterable

from barkup.grammar.declarations import Attribute
from barkup.model.document import Document
from barkup.model.nodes import Node, elements, own_text
from barkup.patch.operations.base import Vocabulary

_VALUES = {"string": "Spring sale", "number": 40, "boolean": True, "json": ["a", "b"]}

_EMPHASIS = ("b", "bold", "emphasis")


def vocabulary_of(document: Document, nodes: Iterable[Node]) -> Vocabulary:
    """Where neither the format nor the grammar gives the words, they come from `nodes`."""
    if words := document.format.example_words:
        given = Vocabulary(*words)
        # A node with `text`, even none, is written under its own name, as such a format is shown.
        text = {"text": given.node.get("text", "")} if document.format.has_text else {}
        return given._replace(node=given.node | text)
    return _in_use(nodes) if document.format.has_text else _declared(document)


def _declared(document: Document) -> Vocabulary:
    types = document.grammar.types
    plain = (
        (key, _VALUES[rule.type])
        for kind in types.values()
        for key, rule in kind.attributes.items()
        if _is_plain(rule)
    )
    key, value = next(plain, ("title", _VALUES["string"]))
    insertable = [
        name
        for name, kind in types.items()
        if any(name in parent.allowed for parent in types.values())
        and not kind.min_children
        and all(_is_plain(kind.attributes[each]) for each in kind.required)
    ]
    # One with a required attribute shows where a new node's attributes go.
    name = max(insertable, key=lambda each: bool(types[each].required), default=document.root.type)
    declared = document.grammar.attributes_of(name)
    keys = [each for each, rule in declared.items() if rule.required]
    keys = keys or [each for each, rule in declared.items() if _is_plain(rule)][:1]
    attributes = {each: _VALUES[declared[each].type] for each in keys}
    return Vocabulary(key, value, {"type": name} | ({"attributes": attributes} if keys else {}))


def _is_plain(rule: Attribute) -> bool:
    return rule.rule is None and rule.ref is None and not rule.read_only


def _in_use(nodes: Iterable[Node]) -> Vocabulary:
    holders = [node for node in nodes if own_text(node).strip()]
    inline = Counter(child.type for node in holders for child in elements(node))
    inline.update(mark.type for node in holders for run in node.children for mark in run.marks)
    blocks = Counter(node.type for node in holders if node.type not in inline)
    names = [*(name for name, _ in blocks.most_common(2)), "p", "title"]
    emphasis = next((name for name in _EMPHASIS if name in inline), None)
    node = {"type": names[0], "text": "New words."}
    return Vocabulary("role", "note", node, emphasis or next(iter(inline), "b"), names[1])
