"""A grammar with content expressions and marks, which judges a document as its editor would."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.reasons import Reason
from barkup.formats.prosemirror.declarations import declared
from barkup.grammar.automaton import Mismatch
from barkup.grammar.declarations import NodeType
from barkup.grammar.grammar import Grammar, Lookup
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, suggest


class ProseMirrorGrammar(Grammar):
    format_name = "prosemirror"

    def __init__(self, data: dict[str, object]) -> None:
        self.declared = declared(data)
        super().__init__(self.declared.types, self.declared.roots)
        self.content, self.marks = self.declared.content, self.declared.marks
        self._attribute_rules = Grammar(self.types | self.marks)

    def excludes(self, mark: str, other: str) -> bool:
        return other in self.declared.excluded.get(mark, [mark])

    def describe(self, show_rules: bool = True) -> str:
        """A few lines that tell a model what a document may hold."""
        from barkup.formats.prosemirror.description import describe

        return describe(self.declared, show_rules)

    def check_nodes(self, nodes: Iterable[Node], find: Lookup) -> Iterator[Violation]:
        for node in nodes:
            if node.type not in self.types:
                yield self._unknown_type(node)
                continue
            yield from self._check_attributes(node, self.types[node.type])
            yield from self._check_content(node)
            # Once a node, so that splitting a run does not double a fault that it had.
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
        """A default is always valid, and any node may have the id that a patch names it by."""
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
        types = [child.type if child.id else "text" for child in children]
        for count, mismatch in enumerate(self.content[node.type].mismatches(types)):
            if mismatch.place == len(children):
                # After a child that does not fit, what is missing may only be in the wrong form.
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
        kind = child.type if child.id else "text"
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
        by_type: dict[str, list[str]] = {}
        for mark in marks:
            if mark.type in self.marks:
                attributes = self.declared.defaults[mark.type] | mark.attributes
                by_type.setdefault(mark.type, []).append(repr(sorted(attributes.items())))
        for name, alike in by_type.items():
            if len(alike) > (1 if self.excludes(name, name) else len(set(alike))):
                yield name, name
        for left, right in combinations(sorted(by_type), 2):
            if self.excludes(left, right) or self.excludes(right, left):
                yield left, right
