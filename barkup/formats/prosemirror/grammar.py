"""A grammar with content expressions and marks, which judges a document as ProseMirror would."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from barkup.document.document import Document
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.reasons import Reason
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.schema import InferredSchema
from barkup.formats.prosemirror import stored_type
from barkup.formats.prosemirror.declarations import ProseMirrorRules, declared
from barkup.grammar.automaton import Mismatch
from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar, Lookup
from barkup.text.jsontext import write_json
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, suggest


class ProseMirrorGrammar(Grammar):
    """The schema of a ProseMirror editor, as a grammar."""

    format_name = "prosemirror"

    def __init__(self, data: dict[str, object]) -> None:
        self.declared = declared(data)
        super().__init__(self.declared.types, self.declared.roots)
        self.content, self.marks = self.declared.content, self.declared.marks
        self._attribute_rules = Grammar(self.types | self.marks)

    def excludes(self, mark: str, other: str) -> bool:
        """Tell whether `mark` rules out `other`. By default it excludes only its own type."""
        return other in self.declared.excluded.get(mark, [mark])

    def describe(self, show_rules: bool = True) -> str:
        """Tell a model in a few lines what a document may hold."""
        return _describe(self.declared, show_rules)

    def check_nodes(self, nodes: Iterable[Node], find: Lookup) -> Iterator[Violation]:
        for node in nodes:
            if node.type not in self.types:
                yield self._unknown_type(node)
                continue
            yield from self._check_attributes(node, self.types[node.type])
            yield from self._check_content(node)
            # A fault counts once for each node, so that splitting a run does not double it.
            marked = (child for child in node.children if child.marks)
            faults = (fault for child in marked for fault in self._check_marks(node, child))
            yield from {fault.key: fault for fault in faults}.values()

    def _unknown_type(self, node: Node) -> Violation:
        message = f"The type {quote(node.type)} is not in the grammar."
        hint = suggest(node.type, self.types)
        if node.type in self.marks:
            hint = f"{quote(node.type)} is a mark. Put it on words with wrap-text."
        return Violation("unknown-type", "unknown-type", message, node.id, None, hint, node.type)

    def _check_attributes(self, node: Node, kind: NodeType) -> Iterator[Violation]:
        """Check a node's or a mark's attributes, but for defaults and an undeclared "id".

        A default is always valid, and any node may store the id that a patch names it by.
        """
        defaults = self.declared.defaults[node.type]
        attributes = {
            key: value
            for key, value in node.attributes.items()
            if not (key in defaults and same_value(value, defaults[key]))
            and not (key in defaults and value is None and kind.attributes[key].type == "string")
            and not (key == "id" and key not in kind.attributes and node.type in self.types)
        }
        if attributes or kind.required:
            bare = Node(node.id, node.type, attributes=attributes)
            yield from self._attribute_rules.check_nodes([bare], lambda node_id: None)

    def _check_content(self, node: Node) -> Iterator[Violation]:
        if any(child.text == "" for child in node.children):
            message = f"{quote(node.type)} holds an empty text node."
            hint = "An empty block has no content at all."
            yield Violation("unexpected-text", "empty-text", message, node.id, None, hint)
        children = node.children
        types = list(map(stored_type, children))
        for count, mismatch in enumerate(self.content[node.type].mismatches(types)):
            if mismatch.place == len(children):
                # An earlier child that did not fit may be the missing one, so this is not repeated.
                if not count:
                    yield self._incomplete(node, mismatch)
            elif not children[mismatch.place].id or types[mismatch.place] in self.types:
                yield self._unexpected(node, children[mismatch.place], mismatch)

    def _incomplete(self, node: Node, mismatch: Mismatch) -> Violation:
        fault = "ends too soon" if node.children else "cannot be empty"
        message = f"{quote(node.type)} {fault}: {self._expected(node, mismatch)}."
        hint = f"Add what is missing, or remove {quote(node.id)} as well."
        return Violation("invalid-child-count", "too-few-children", message, node.id, None, hint)

    def _unexpected(self, node: Node, child: Node, mismatch: Mismatch) -> Violation:
        kind = stored_type(child)
        what = f"{quote(kind)} (id {quote(child.id)})" if child.id else "Text"
        message = f"{what} does not fit here in {quote(node.type)}: "
        message += f"{self._expected(node, mismatch)}."
        if kind in self.content[node.type].types:
            reason: Reason = "wrong-order" if mismatch.expected else "too-many-children"
            return Violation("invalid-child", reason, message, node.id, subject=child.id)
        homes = [quote(name) for name, content in self.content.items() if kind in content.types]
        hint = f"{quote(kind)} can go in {listing(homes) or 'no other node'}."
        code: Reason = "invalid-child" if child.id else "unexpected-text"
        return Violation(code, code, message, node.id, None, hint, child.id)

    def _expected(self, node: Node, mismatch: Mismatch) -> str:
        expression = self.content[node.type].expression
        if not expression:
            return "it takes no content"
        expected = listing(map(self._explained, mismatch.expected)) or "nothing more"
        return f"expected {expected}, as its content is {quote(expression)}"

    def _explained(self, name: str) -> str:
        if name in self.types or name not in self.declared.groups:
            return quote(name)
        return f"{quote(name)} ({listing(self.declared.groups[name])})"

    def _check_marks(self, parent: Node, child: Node) -> Iterator[Violation]:
        def fault(reason: Reason, message: str, hint: str | None, subject: str) -> Violation:
            return Violation("invalid-mark", reason, message, parent.id, None, hint, subject)

        allowed = self.declared.allowed_marks[parent.type]
        for mark in child.marks:
            name = quote(mark.type)
            if mark.type not in self.marks:
                hint = suggest(mark.type, self.marks)
                yield fault("unknown-mark", f"There is no mark {name}.", hint, mark.type)
                continue
            if mark.type not in allowed:
                takes = f"only {listing(map(quote, allowed))}" if allowed else "no marks"
                message = f"The mark {name} cannot be in {quote(parent.type)}, which takes {takes}."
                yield fault("mark-not-allowed", message, None, mark.type)
            for each in self._check_attributes(mark, self.marks[mark.type]):
                subject = f"{mark.type} {each.attribute} {each.subject}"
                yield fault(each.reason, each.message, each.hint, subject)
        for left, right in self._conflicts(child.marks):
            message = f"The marks {quote(left)} and {quote(right)} cannot be on the same words."
            yield fault("conflicting-marks", message, None, f"{left} {right}")

    def _conflicts(self, marks: Iterable[Node]) -> Iterator[tuple[str, str]]:
        """Give each pair of these marks' types that cannot be on the same words."""
        by_type: dict[str, list[str]] = {}
        for mark in marks:
            if mark.type in self.marks:
                attributes = self.declared.defaults[mark.type] | mark.attributes
                by_type.setdefault(mark.type, []).append(repr(sorted(attributes.items())))
        for name, alike in by_type.items():
            # Marks of one type may overlap only if the grammar allows it and they differ.
            if len(alike) > (1 if self.excludes(name, name) else len(set(alike))):
                yield name, name
        for left, right in combinations(sorted(by_type), 2):
            if self.excludes(left, right) or self.excludes(right, left):
                yield left, right


def grammar_of(document: Document) -> ProseMirrorGrammar | None:
    """Give a document's grammar if it is a ProseMirror grammar."""
    return document.grammar if isinstance(document.grammar, ProseMirrorGrammar) else None


def _describe(grammar: ProseMirrorRules, show_rules: bool) -> str:
    """Describe a grammar. Without `show_rules`, leave out value rules, order and counts."""
    lines = ["Node types, as type(attributes): content. An attribute with ! is required."]
    for name, kind in grammar.types.items():
        content = grammar.content[name]
        holds = content.expression if show_rules else ", ".join(content.types)
        head = _head(grammar, name, kind, show_rules)
        lines.append(f"- {head}: {holds or 'nothing'}{_mark_limit(grammar, name)}")
    if show_rules:
        lines += _describe_groups(grammar)
    if grammar.marks:
        marks = [
            _head(grammar, name, kind, show_rules) + _exclusion(grammar, name)
            for name, kind in grammar.marks.items()
        ]
        lines.append(f"Marks, for wrap-text: {'; '.join(marks)}.")
    return "\n".join(lines)


def _describe_groups(grammar: ProseMirrorRules) -> Iterator[str]:
    """Explain each group of nodes that some content expression uses."""
    used = {name for content in grammar.content.values() for name in content.names}
    for name, members in grammar.groups.items():
        if name in used and name not in grammar.types:
            yield f"{name} means: {', '.join(members)}."


def _head(grammar: ProseMirrorRules, name: str, kind: NodeType, show_rules: bool) -> str:
    """Write a type with its attributes, as in `heading(level: number = 1)`."""
    attributes = [
        _attribute(key, rule, grammar.defaults[name].get(key), show_rules)
        for key, rule in kind.attributes.items()
    ]
    return f"{name}({', '.join(attributes)})" if attributes else name


def _attribute(key: str, rule: Attribute, default: object, show_rules: bool) -> str:
    words = [f"{key}{'!' if rule.required else ''}: {rule.type}"]
    if default is not None:
        words.append(f"= {write_json(default)}")
    if show_rules and rule.rule:
        words.append(write_json(rule.rule.schema))
    if show_rules and rule.read_only:
        words.append("read-only")
    return " ".join(words)


def _mark_limit(grammar: ProseMirrorRules, name: str) -> str:
    allowed = grammar.allowed_marks[name]
    if "text" not in grammar.content[name].types or len(allowed) == len(grammar.marks):
        return ""
    return f", with only the marks {', '.join(allowed)}" if allowed else ", without marks"


def _exclusion(grammar: ProseMirrorRules, name: str) -> str:
    others = [mark for mark in grammar.excluded[name] if mark != name]
    if not others:
        return ""
    every = len(others) == len(grammar.marks) - 1
    return f" (never with {'another mark' if every else ' or '.join(others)})"


class DeclaredSchema(InferredSchema):
    """Answers questions about types from a ProseMirror grammar, instead of inferring them."""

    guesses = False

    def __init__(self, editor: Editor, document: Document) -> None:
        super().__init__(editor, document)
        assert isinstance(document.grammar, ProseMirrorGrammar)
        self._grammar = document.grammar
        self.marks = list(self._grammar.marks)

    def holds_text(self, node: Node) -> bool:
        content = self._grammar.content.get(node.type)
        return "text" in content.types if content else super().holds_text(node)

    def is_mark(self, type_name: str) -> bool:
        return type_name in self.marks

    def types_in_use(self) -> set[str]:
        return {*self._grammar.types, *self.marks}

    def marks_overlap(self, type_name: str) -> bool:
        return not self._grammar.excludes(type_name, type_name)
