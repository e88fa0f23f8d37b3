"""A grammar in words for a model."""

from collections.abc import Iterator

from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, listing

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
    counts = [f"at least {kind.min_children}"] * bool(kind.min_children)
    counts += [f"at most {kind.max_children}"] * (kind.max_children is not None)
    bounds = f" ({', '.join(counts)})" if counts and show_rules else ""
    return f"holds {'any type' if anything else ', '.join(kind.children)}{bounds}"


def _attribute(key: str, rule: Attribute, show_rules: bool) -> str:
    facts = [rule.type, *["required"] * rule.required]
    if show_rules:
        facts += ["read-only"] * rule.read_only
        if rule.ref is not None:
            facts.append(f"the id of a {listing(rule.ref) or 'node'}")
        if rule.rule is not None:
            facts.append(clip(write_json(rule.rule.schema), _LONGEST_RULE))
    return f"{key} ({', '.join(facts)})"
