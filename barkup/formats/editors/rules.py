"""The rules that an editor has as it comes, and their check, for a document with no grammar.

Apps extend their editors. So whatever the document already does is allowed, and only the faults
that an edit brings are reported.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node
from barkup.document.reasons import Reason
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.formats.editors.schema import InferredSchema


class Value(NamedTuple):
    """What an attribute's value must be, as a test and in words."""

    fits: Callable[[object], bool]
    description: str
    is_string: bool = False


def one_of(*values: object) -> Value:
    def fits(value: object) -> bool:
        return any(type(value) is type(each) and value == each for each in values)

    is_string = all(isinstance(each, str | None) for each in values)
    return Value(fits, listing(map(write_json, values), "or", len(values)), is_string)


def number(least: float = float("-inf"), most: float = float("inf")) -> Value:
    def fits(value: object) -> bool:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return is_number and least <= value <= most  # type: ignore[operator]

    limits = [
        f" from {least}" if least > float("-inf") else "",
        f" to {most}" if most < float("inf") else "",
    ]
    return Value(fits, f"a number{''.join(limits)}")


def matching(pattern: str, description: str) -> Value:
    def fits(value: object) -> bool:
        return isinstance(value, str) and bool(re.fullmatch(pattern, value, re.DOTALL))

    return Value(fits, description, is_string=True)


def list_of(item: Value) -> Value:
    def fits(value: object) -> bool:
        return isinstance(value, list) and all(map(item.fits, value))

    return Value(fits, f"an array, each item {item.description}")


def or_null(value: Value) -> Value:
    return value._replace(fits=lambda each: each is None or value.fits(each))


ANYTHING = Value(lambda value: True, "anything")
STRING = matching(".*", "a string")
WORDS = matching(".+", "a string that is not empty")
FLAG = one_of(True, False)
NUMBER = number()
OBJECT = Value(lambda value: isinstance(value, dict), "an object")
HEADING_LEVEL = one_of(1, 2, 3, 4, 5, 6)


class Rules(NamedTuple):
    """What an editor requires beyond its description. A type that is not listed is free."""

    children: Mapping[str, Collection[str]] = {}
    """For each type, the only types of element that it holds."""
    first_child: Mapping[str, str] = {}
    never_empty: Collection[str] = ()
    """The types that need a child, besides the root and those that have `parts`."""
    unmarked: Collection[str] = ()
    """The types whose words take no marks."""
    sole_marks: Mapping[str, Collection[str]] = {}
    """The marks that exclude all others, each with the few that it still goes with."""
    values: Mapping[str, Mapping[str, Value]] = {}
    """For each type of node or mark, what its attributes must be."""
    is_closed: bool = False
    """Whether a type in `values` has no other attributes."""


def invalid_child(
    node: Node, message: str, hint: str | None = None, subject: str = ""
) -> Violation:
    """Make the violation for a node that holds what the editor does not allow there."""
    return Violation("invalid-child", "invalid-child", message, node.id, None, hint, subject)


def cannot_stand(kind: str, node: Node, hint: str | None = None, subject: str = "") -> Violation:
    """Make the violation for a child of the type `kind`, which `node` cannot hold."""
    return invalid_child(node, f"{quote(kind)} cannot stand in {quote(node.type)}.", hint, subject)


def broken_rules(node: Node, old: Node | None, schema: "InferredSchema") -> list[Violation]:
    """List the rules that a node breaks, but for those that it broke before the edit too."""
    faults = {each.key: each for each in _RuleCheck(node, schema).faults()}
    if faults and old is not None and old.type == node.type:
        for each in _RuleCheck(old, schema).faults():
            faults.pop(each.key, None)
    return list(faults.values())


class _RuleCheck:
    """Holds one node, with its children's marks, to the `Rules` of its editor."""

    def __init__(self, node: Node, schema: "InferredSchema") -> None:
        self._node, self._schema, self._rules = node, schema, schema.editor.rules
        self._name = quote(node.type)

    def faults(self) -> Iterator[Violation]:
        yield from self._content()
        yield from self._attributes(self._node)
        for child in self._node.children:
            if child.marks:
                yield from self._marks(child)

    def _fault(
        self, code: str, reason: Reason, message: str, hint: str | None, subject: str
    ) -> Violation:
        return Violation(code, reason, message, self._node.id, None, hint, subject)

    def _content(self) -> Iterator[Violation]:
        node, editor, seen = self._node, self._schema.editor, self._schema.seen
        if (allowed := self._rules.children.get(node.type)) is not None:
            for kind in sorted({child.type for child in node.children} - {TEXT, *allowed}):
                if not seen("child", node.type, kind):
                    holds = listing(map(quote, allowed), "and", 20) or "no other node"
                    yield cannot_stand(kind, node, f"It holds {holds}.", kind)
        parts, first = editor.parts.get(node.type), self._rules.first_child.get(node.type)
        if not node.children:
            if parts or node.type in self._rules.never_empty:
                yield editor.emptied(node, parts[0] if parts else first or "paragraph")
            return
        kind = node.children[0].type
        if first not in (None, kind) and not seen("first", node.type, kind):
            message = f"{self._name} must begin with a {quote(first)}."
            yield self._fault("invalid-child", "wrong-order", message, None, kind)

    def _marks(self, child: Node) -> Iterator[Violation]:
        node, rules, seen = self._node, self._rules, self._schema.seen
        for mark in child.marks:
            yield from self._attributes(mark)
            if node.type in rules.unmarked and not seen("marked", node.type, mark.type):
                message = (
                    f"The mark {quote(mark.type)} cannot be in {self._name}, which takes none."
                )
                yield self._fault("invalid-mark", "mark-not-allowed", message, None, mark.type)
        for sole, other in permutations([mark.type for mark in child.marks], 2):
            is_excluded = sole in rules.sole_marks and other not in rules.sole_marks[sole]
            if is_excluded and other in self._schema.marks and not seen("marks", sole, other):
                message = f"The marks {quote(sole)} and {quote(other)} cannot be on the same words."
                hint = f"Put {quote(other)} on the words around the {quote(sole)}."
                yield self._fault("invalid-mark", "conflicting-marks", message, hint, other)

    def _attributes(self, owner: Node) -> Iterator[Violation]:
        """Check the attributes of the node itself, or of a mark on one of its children."""
        known, seen = self._rules.values.get(owner.type), self._schema.seen
        if known is None:
            return
        name, node_id = quote(owner.type), self._node.id
        for key, value in owner.attributes.items():
            rule, subject = known.get(key), repr(value)
            if rule and not rule.fits(value) and not seen("value", owner.type, key, subject):
                code, wanted = "invalid-attribute-value", rule.description
                message = f"The {quote(key)} of {name} must be {wanted}, not {quote(value)}."
                yield Violation(code, "wrong-type", message, node_id, key, subject=subject)
            elif not rule and self._rules.is_closed and not seen("attribute", owner.type, key):
                message = f"{name} has no attribute {quote(key)}."
                hint = f"It has {listing(map(quote, known), 'and', 20) or 'none'}."
                yield Violation(
                    "unknown-attribute", "unknown-attribute", message, node_id, key, hint
                )
