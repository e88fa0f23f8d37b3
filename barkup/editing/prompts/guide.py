"""The part of a prompt that explains the operations and the grammar.

The text is made from their declarations. The examples use the document's own types and attributes,
since small models copy placeholders.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text
from barkup.editing.schema import filled_in
from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar
from barkup.patch.operations import table
from barkup.patch.operations.base import PLACEMENTS, Fields, Operation, Vocabulary
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, listing, quote

_SAMPLED_NODES = 1000
_PLACING = (
    'Give a place by one of "before" or "after", with the id of a sibling, or "parentId", which '
    "appends inside that node."
)
_KEEPING = (
    "Markup is written as the document is shown. It needs no ids, and no attributes that stay "
    "as they are. Every other field is plain text, without tags."
)


def operations_guide(
    document: Document, told: Collection[str] | None = None, filled: bool = False
) -> str:
    """Explain each operation. With `filled`, examples have every field, as a schema asks."""
    offered, words = table.offered(document.format, told), _words(document)
    lines = [
        line
        for operation in offered
        for line in _described(operation, words, document if filled else None)
    ]
    if any(each.placed for each in offered):
        lines.append(_PLACING)
    if any("markup" in each.fields.values() for each in offered):
        lines.append(_KEEPING)
    return "\n".join(lines)


def whole_reply(
    document: Document, told: Collection[str] | None = None, filled: bool = False
) -> str:
    """Write an example of two operations in one array, or models would send an array for each."""
    offered, words = table.offered(document.format, told), _words(document)
    # Models copy this example most, so it is of the operations that they need most.
    quoting = [each for each in offered if "find" in each.required]
    writing = [each for each in offered if "markup" in each.fields.values()]
    # In plain data, setting a value does nearly everything.
    quoting = offered if document.format.has_any_key else quoting
    chosen = [*quoting[:1], *sorted(writing, key=lambda each: each.placed), *offered, *offered]
    first, second = (next(_examples(each, words)) for each in chosen[:2])
    patch = [first, chosen[1](second).renamed(lambda name, _: "x3").json]
    if not filled:
        return write_json(patch)
    patch = [filled_in(each, kind, document) for each, kind in zip(patch, chosen, strict=False)]
    return write_json({"operations": patch, "question": ""})


def _described(
    operation: type[Operation], words: Vocabulary, filled: Document | None
) -> Iterator[str]:
    examples = list(_examples(operation, words))
    examples = [filled_in(each, operation, filled) if filled else each for each in examples]
    shown = {key for each in examples for key in each}
    others = [
        key
        for key, kind in operation.fields.items()
        if key not in shown and kind != "node" and quote(key) not in operation.summary
    ]
    also = f" (it also takes {listing(map(quote, others), 'and')})" if others else ""
    yield f"{operation.summary}{also}:"
    yield from map(write_json, examples)


def _examples(operation: type[Operation], words: Vocabulary) -> Iterator[Fields]:
    """Give one example of each shape of an operation, with ids that no node is given."""
    shapes: dict[str, Fields] = {}
    for example in operation.examples(words):
        shape = repr({key: value for key, value in example.items() if key not in PLACEMENTS})
        if shape not in shapes or "after" in example:
            shapes[shape] = example
    return (
        operation(each).renamed(lambda name, _: f"x{name[1:]}").json for each in shapes.values()
    )


_VALUES = {"string": "Spring sale", "number": 40, "boolean": True, "json": ["a", "b"]}

_EMPHASIS = ("b", "bold", "emphasis")


def _words(document: Document) -> Vocabulary:
    """Choose words for the examples: the format's, or the grammar's, or else the document's."""
    if words := document.format.example_words:
        given = Vocabulary(*words)
        # A node with `text`, even none, is written under its own name, as such a format is shown.
        text = {"text": given.node.get("text", "")} if document.format.has_text else {}
        return given._replace(node=given.node | text)
    if document.format.has_text:
        return _in_use(islice(document, _SAMPLED_NODES))
    return _declared(document)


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


_LONGEST_RULE = 400


def grammar_lines(grammar: Grammar, show_rules: bool) -> Iterator[str]:
    if describe := getattr(grammar, "describe", None):
        described = describe(show_rules)
        yield from [described] if isinstance(described, str) else described
        return
    for name, kind in grammar.types.items():
        attributes = [_attribute(key, rule, show_rules) for key, rule in kind.attributes.items()]
        parts = [_children(kind, grammar, show_rules), f"attributes {', '.join(attributes)}"]
        yield f"- {name}: {'; '.join(parts if attributes else parts[:1])}"
    if grammar.types and grammar.unknown_attributes == "string":
        yield "Any node may have other attributes too, if they are strings."


def _children(kind: NodeType, grammar: Grammar, show_rules: bool) -> str:
    if not kind.children:
        return "no children"
    anything = len(kind.children) == len(grammar.types) > 1
    counts = [f"at least {kind.min_children}"] if kind.min_children else []
    if kind.max_children is not None:
        counts.append(f"at most {kind.max_children}")
    bounds = f" ({', '.join(counts)})" if counts and show_rules else ""
    return f"holds {'any type' if anything else ', '.join(kind.children)}{bounds}"


def _attribute(key: str, rule: Attribute, show_rules: bool) -> str:
    facts = [rule.type, "required"] if rule.required else [rule.type]
    if show_rules:
        if rule.read_only:
            facts.append("read-only")
        if rule.ref is not None:
            facts.append(f"the id of a {listing(rule.ref) or 'node'}")
        if rule.rule is not None:
            facts.append(clip(write_json(rule.rule.schema), _LONGEST_RULE))
    return f"{key} ({', '.join(facts)})"
