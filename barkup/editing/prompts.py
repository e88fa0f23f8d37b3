"""The system prompt and the request, made from the grammar and the table of operations."""

from collections.abc import Iterator

from barkup.editing.examples import vocabulary_of
from barkup.grammar.declarations import Attribute, NodeType
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document, given_document
from barkup.patch.operations.first_release import FIRST_RELEASE
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, listing

_OPENING = """\
You edit a document tree. Reply with an anchored patch: a JSON array of operations, in a \
```json fence. Operations name nodes by id, and run in order."""

_CLOSING = """\
"before" and "after" name a sibling. "parentId" makes the node the last child of that parent.
The ids and values above are examples: take the real ones from the document and the request.
Change only what the request asks. Collapsed and omitted nodes are still there.
If the request needs a fact that you cannot see, reply with NEED-INFO: and your question."""

_ON_TEXT = 'Give "find", "with" and "text" as plain words, without tags.'
_LONGEST_RULE = 400


def system_prompt(document: Document, *, show_rules: bool = True) -> str:
    """Without `show_rules`, it leaves out value rules, references, read-only marks and counts."""
    sections = [_OPENING]
    if types := "\n".join(_grammar_lines(given_document(document).grammar, show_rules)):
        sections.append(f"Node types:\n{types}")
    sections.append("Operations:\n" + "\n".join(_operation_lines(document)))
    sections.append(f"{_ON_TEXT}\n{_CLOSING}" if document.format.has_text else _CLOSING)
    return "\n\n".join(sections)


def request_prompt(view: str, request: str) -> str:
    return f"Document:\n{view}\nRequest: {request}"


def _operation_lines(document: Document) -> Iterator[str]:
    words = vocabulary_of(document)
    for operation in FIRST_RELEASE.offered(document.format):
        yield f"{operation.summary}:"
        yield from (write_json([example]) for example in operation.examples(words))


def _grammar_lines(grammar: Grammar, show_rules: bool) -> Iterator[str]:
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
