"""A ProseMirror grammar in a few lines for a model."""

from collections.abc import Iterator

from barkup.formats.prosemirror.declarations import Declarations
from barkup.grammar.declarations import Attribute, NodeType
from barkup.text.jsontext import write_json


def describe(grammar: Declarations, show_rules: bool) -> str:
    """Without `show_rules` it leaves out value rules, read-only flags, order and counts."""
    lines = ["Node types, as type(attributes): content. An attribute with ! is required."]
    for name, kind in grammar.types.items():
        content = grammar.content[name]
        holds = content.expression if show_rules else ", ".join(content.types)
        head = _head(grammar, name, kind, show_rules)
        lines.append(f"- {head}: {holds or 'nothing'}{_mark_limit(grammar, name)}")
    if show_rules:
        lines += _groups(grammar)
    if grammar.marks:
        marks = [
            _head(grammar, name, kind, show_rules) + _exclusion(grammar, name)
            for name, kind in grammar.marks.items()
        ]
        lines.append(f"Marks, for wrap-text: {'; '.join(marks)}.")
    return "\n".join(lines)


def _groups(grammar: Declarations) -> Iterator[str]:
    used = {name for content in grammar.content.values() for name in content.names}
    for name, members in grammar.groups.items():
        if name in used and name not in grammar.types:
            yield f"{name} means: {', '.join(members)}."


def _head(grammar: Declarations, name: str, kind: NodeType, show_rules: bool) -> str:
    attributes = [
        _attribute(key, rule, grammar.defaults[name].get(key), show_rules)
        for key, rule in kind.attributes.items()
    ]
    return f"{name}({', '.join(attributes)})" if attributes else name


def _attribute(key: str, rule: Attribute, default: object, show_rules: bool) -> str:
    words = [f"{key}{'!' * rule.required}: {rule.type}"]
    if default is not None:
        words.append(f"= {write_json(default)}")
    if show_rules and rule.rule:
        words.append(write_json(rule.rule.schema))
    if show_rules and rule.read_only:
        words.append("read-only")
    return " ".join(words)


def _mark_limit(grammar: Declarations, name: str) -> str:
    allowed = grammar.allowed_marks[name]
    if "text" not in grammar.content[name].types or len(allowed) == len(grammar.marks):
        return ""
    return f", with only the marks {', '.join(allowed)}" if allowed else ", without marks"


def _exclusion(grammar: Declarations, name: str) -> str:
    others = [mark for mark in grammar.excluded[name] if mark != name]
    if not others:
        return ""
    every = len(others) == len(grammar.marks) - 1
    return f" (never with {'another mark' if every else ' or '.join(others)})"
