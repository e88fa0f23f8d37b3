"""The `Grammar` class, and its check of a node's type, attributes and children."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from barkup.document import shorthand
from barkup.document.document import Document
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.reasons import Reason
from barkup.errors import BarkupError
from barkup.grammar.declarations import RESERVED_KEYS, Attribute, NodeType, is_usable_key
from barkup.grammar.validation import Validation
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.values import copy_value, kind_of
from barkup.text.wording import clip, listing, plural, quote, suggest

Lookup = Callable[[str], Node | None]


class Grammar:
    """The rules for a document's nodes. With no declared types, all are allowed."""

    format_name: str | None = None
    """The only format that this grammar can judge, if there is one."""
    judges_values = False
    """Whether the grammar is about a file's JSON or YAML value, as a JSON Schema is."""

    extra_types: Collection[str] = ()
    """The types that an editor has beyond its standard ones, which have no rules here."""

    def __init__(
        self,
        types: Mapping[str, NodeType] | None = None,
        roots: Sequence[str] = (),
        unknown_attributes: str = "error",
    ) -> None:
        self.types = dict(types or {})
        self.roots = tuple(roots or self.types)
        self.unknown_attributes = unknown_attributes
        declared = [rule for kind in self.types.values() for rule in kind.attributes.values()]
        self.has_refs = any(rule.ref is not None for rule in declared)
        self.has_read_only = any(rule.read_only for rule in declared)
        self.data: dict[str, Any] = {}
        """The JSON that the grammar was made from."""

    @classmethod
    def load(cls, source: str | PathLike[str]) -> "Grammar":
        """Load a grammar from a file, or one that ships with barkup by its name.

        The file may hold barkup's own grammar, a JSON Schema, a DTD, an XSD or RELAX NG.
        """
        grammar: Grammar = shorthand.function("barkup.formats.grammars:load_grammar")(source)
        return grammar

    @classmethod
    def from_dict(cls, data: object) -> "Grammar":
        grammar: Grammar = shorthand.function("barkup.formats.grammars:read_grammar")(data)
        return grammar

    def to_dict(self) -> dict[str, Any]:
        return {key: copy_value(value) for key, value in self.data.items()}

    def validate(self, document: Document) -> Validation:
        return Validation.of(document)

    def check_nodes(self, nodes: Iterable[Node], find: Lookup) -> Iterator[Violation]:
        """Check each node's own attributes and children. A patch rechecks only what it touched.

        The loader of tree JSON skips this for nodes that it finds plainly valid, so a new kind of
        rule must be added there too.
        """
        types = self.types
        if not types:
            return
        for node in nodes:
            kind = types.get(node.type)
            if kind is None:
                message = f"The type {quote(node.type)} is not in the grammar."
                hint = suggest(node.type, types)
                yield Violation(
                    "unknown-type", "unknown-type", message, node.id, None, hint, node.type
                )
                continue
            attributes, plain, allowed = node.attributes, kind.plain, kind.allowed
            for key, value in attributes.items():
                if type(value) is not plain.get(key):
                    yield from self._check_attribute(node, kind, key, find)
            for key in kind.required:
                if key not in attributes:
                    yield _missing(node, key, kind.attributes[key])
            for child in node.children:
                if child.type not in allowed and child.type in types:
                    yield self._misplaced(node, kind, child)
            if kind.counted:
                yield from _check_count(node, kind)

    def check_document(self, document: Document) -> Iterator[Violation]:
        """Check the rules that concern more than one node. This runs after every patch."""
        root = document.root
        if root.type in self.types and root.type not in self.roots:
            message = f"The type {quote(root.type)} cannot be the root."
            hint = f"The root must be {listing(map(quote, self.roots))}."
            yield Violation("invalid-root", "invalid-root", message, root.id, None, hint, root.type)

    def references(self, node: Node) -> Iterator[str]:
        """Give the ids that a node's `ref` attributes name."""
        for key, rule in self.attributes_of(node.type).items():
            if rule.ref is not None and isinstance(node.attributes.get(key), str):
                yield node.attributes[key]

    def attributes_of(self, type_name: str) -> Mapping[str, Attribute]:
        kind = self.types.get(type_name)
        return kind.attributes if kind else {}

    def _check_attribute(
        self, node: Node, kind: NodeType, key: str, find: Lookup
    ) -> Iterator[Violation]:
        rule, value = kind.attributes.get(key), node.attributes[key]
        if rule is None and (self.unknown_attributes == "error" or not is_usable_key(key)):
            yield self._undeclared(node, kind, key)
            return
        rule = rule or Attribute("string")
        if not rule.fits(value):
            is_infinite = rule.type == "number" and kind_of(value) == "a number"
            wanted = "finite number" if is_infinite else rule.type
            message = f"must be a {wanted}, not {kind_of(value)} ({quote(value)})."
            yield _bad_value(node, key, "wrong-type", message, _type_hint(value, rule))
        elif breach := rule.breach(value):
            message = f"breaks its rule: {breach.message}."
            yield _bad_value(node, key, "schema-violation", message, breach.hint)
        elif rule.ref is not None:
            yield from _check_ref(node, key, rule.ref, find(value))

    def _undeclared(self, node: Node, kind: NodeType, key: str) -> Violation:
        code: Reason = "unknown-attribute"
        hint = suggest(key, kind.attributes)
        message = f"The attribute {quote(key)} is not declared for {quote(node.type)}."
        if key in RESERVED_KEYS:
            hint = f"A node's {key} is not an attribute."
        if key == "name":
            hint += " Use set-name."
        if self.unknown_attributes == "string":
            code = "reserved-attribute" if key in RESERVED_KEYS else code
            message = f"{quote(key)} cannot be an attribute: keys are camelCase and not reserved."
        return Violation(code, code, message, node.id, key, hint, repr(node.attributes[key]))

    def _misplaced(self, parent: Node, kind: NodeType, child: Node) -> Violation:
        takes = f"only {listing(map(quote, kind.children))}" if kind.children else "no children"
        message = (
            f"{quote(child.type)} (id {quote(child.id)}) cannot be a child of "
            f"{quote(parent.type)}, which takes {takes}."
        )
        homes = [quote(name) for name, other in self.types.items() if child.type in other.allowed]
        hint = f"{quote(child.type)} can go in {listing(homes) or 'no other node'}."
        return Violation("invalid-child", "invalid-child", message, parent.id, None, hint, child.id)


def given_grammar(grammar: object) -> Grammar:
    """Check a caller's `grammar` argument. None stands for the grammar that allows everything."""
    if grammar is None:
        return Grammar()
    if not isinstance(grammar, Grammar):
        raise BarkupError(
            f"A grammar comes from Grammar.load or Grammar.from_dict; this is {quote(grammar)}."
        )
    return grammar


def _missing(node: Node, key: str, rule: Attribute) -> Violation:
    message = f"{quote(node.type)} needs the attribute {quote(key)}."
    hint = f"Give it {quote(key)}, a {rule.type} value."
    return Violation("missing-attribute", "missing-attribute", message, node.id, key, hint)


def _bad_value(node: Node, key: str, reason: Reason, fault: str, hint: str | None) -> Violation:
    message = f"The attribute {quote(key)} of {quote(node.type)} {fault}"
    subject = repr(node.attributes[key])
    return Violation("invalid-attribute-value", reason, message, node.id, key, hint, subject)


def _type_hint(value: Any, rule: Attribute) -> str | None:
    """Say what to send instead, if a value is null or only its quotation marks are wrong."""
    if value is None:
        return "To clear an attribute, use remove-attribute."
    if rule.type == "string" and isinstance(value, int | float):
        return f'Send "{quote(value)}", in quotes.'
    try:
        unquoted = isinstance(value, str) and rule.fits(parse_json(value))
    except JsonError:
        return None
    return f"Send {clip(value.strip())}, without quotes." if unquoted else None


def _check_ref(
    node: Node, key: str, types: tuple[str, ...], target: Node | None
) -> Iterator[Violation]:
    value = node.attributes[key]
    found = target if target and target.saved_id == value else None
    if found and (not types or found.type in types):
        return
    what = f"The attribute {quote(key)} of node {quote(node.id)} refers to {quote(value)}"
    if found is None:
        message = f"{what}, which is not in the document."
        removal = f'{{"op":"remove-attribute","id":{quote(node.id)},"key":{quote(key)}}}'
        hint = f"Refer to a node that stays, or add the operation {removal}."
        yield Violation("invalid-reference", "dangling-ref", message, node.id, key, hint, value)
    else:
        message = f"{what}, of type {quote(found.type)}, not {listing(map(quote, types))}."
        yield Violation("invalid-reference", "wrong-ref-type", message, node.id, key, None, value)


def _check_count(node: Node, kind: NodeType) -> Iterator[Violation]:
    count = len(node.children)
    reason: Reason
    if count < kind.min_children:
        reason, bound, limit = "too-few-children", "needs at least", kind.min_children
    elif kind.max_children is not None and count > kind.max_children:
        reason, bound, limit = "too-many-children", "takes at most", kind.max_children
    else:
        return
    message = f"{quote(node.type)} {bound} {plural(limit, 'child', 'children')}, and has {count}."
    yield Violation("invalid-child-count", reason, message, node.id, severity=abs(count - limit))
