"""Refuses edits that are unsafe or that no editor would load, whatever the grammar allows."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node, own_text, same_fields, text_of
from barkup.document.reasons import Reason
from barkup.formats import readback, scripts
from barkup.formats.editors.fields import Parts
from barkup.formats.editors.reading import MISREAD
from barkup.formats.editors.rules import broken_rules, cannot_stand, invalid_child
from barkup.formats.editors.schema import InferredSchema
from barkup.patch.policy import Policy
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor

_FIELDS_OF_A_NODE = ("content", "marks", "attrs", "props", "children")
_SYNONYMS = (
    ("b", "bold", "strong"),
    ("i", "italic", "em"),
    ("u", "underline"),
    ("s", "strike", "strikethrough", "strike-through"),
    ("a", "link"),
    ("br", "hardBreak", "linebreak"),
    ("hr", "horizontalRule", "rule", "divider"),
)


def review(editor: "Editor", outcome: Outcome, policy: Policy) -> Iterator[Violation]:
    """Say why an edited document of this editor must not be saved."""
    schema = editor.schema(outcome.before)
    requested = editor.requested_types(outcome, policy)
    versions = [(old, node) for old, node in outcome.versions() if node is not None]
    if unwritable := [fault for _, node in versions for fault in _unwritable(node)]:
        yield from unwritable
        return
    for old, node in versions:
        faults: list[Violation] = []
        if node.id not in outcome.verbatim:
            faults += _misplaced(editor, node, old, schema)
            faults += editor.faults(node, old, outcome.after)
            if schema.guesses and not faults:
                if not outcome.after.grammar.judges_values:  # A JSON Schema says which types exist.
                    faults += _unknown_types(node, old, schema, requested)
                faults = faults or broken_rules(node, old, schema)
        yield from faults or _misreadings(editor, node, old, node is outcome.after.root)
    if not policy.allow_scripts:
        yield from scripts.added(outcome, editor.hazards, "unsafe-content")


def _fault(
    code: str, reason: Reason, node: Node, message: str, hint: str | None = None
) -> Violation:
    return Violation(code, reason, message, node.id, None, hint)


def _misplaced(
    editor: "Editor", node: Node, old: Node | None, schema: InferredSchema
) -> Iterator[Violation]:
    """Refuse types, marks and attributes that are new to a node and do not belong there."""
    name, is_new_type = quote(node.type), old is None or old.type != node.type
    if is_new_type and node.type == "text" and editor.has_marks:
        hint = "Remove it, and put its words in with replace-text or set-text."
        message = 'An element cannot become a "text" node.'
        yield _fault("unknown-type", "not-an-element", node, message, hint)
    if is_new_type and schema.is_mark(node.type):
        message = f"{name} is a mark on words, not a node."
        yield _fault("unknown-type", "not-an-element", node, message, "Use wrap-text.")
    if not schema.guesses:
        return
    if is_new_type and (schema.is_root(node.type) or (old and schema.is_root(old.type))):
        yield invalid_child(node, "The root's type is its own, and stays.")
    if own_text(node) and schema.never_holds_text(node.type):
        hint = f"Put the words in a {quote(next(iter(editor.text_blocks), 'block'))}."
        message = f"{name} cannot hold text directly."
        yield _fault("unexpected-text", "unexpected-text", node, message, hint)
    for kind in sorted(filter(schema.is_node, _new_marks(node, old))):
        hint = "Insert it as a node, or use set-type."
        yield invalid_child(node, f"{quote(kind)} is a node, not a mark on words.", hint)
    earlier = None if is_new_type else old
    yield from _stray_parts(editor, node, earlier)
    yield from _blocks_among_words(editor, node, earlier, schema)
    yield from _wrong_attributes(editor, node, old, schema)


def _unknown_types(
    node: Node, old: Node | None, schema: InferredSchema, requested: Collection[str]
) -> Iterator[Violation]:
    """Refuse a type that neither the editor nor the document has. It would not load."""
    new = _new_marks(node, old)
    if old is None or old.type != node.type:
        new.add(node.type)
    for kind in sorted(new.difference(requested)):
        if kind not in schema.known_types:
            message = f"Neither this editor nor the document has the type {quote(kind)}."
            yield _fault("unknown-type", "unknown-type", node, message, _instead(kind, schema))


def _stray_parts(editor: "Editor", node: Node, old: Node | None) -> Iterator[Violation]:
    """Refuse a part, such as a table's row, outside its whole, and anything else inside one."""
    had = {child.type for child in old.children} if old else set()
    own = editor.parts.get(node.type)
    # A type that is a part of itself, as a nested list is, may stand anywhere.
    elsewhere = {kind for whole, parts in editor.parts.items() for kind in parts if kind != whole}
    kinds = {n.type for n in node.children if n.id and not (own and editor.is_nested(n))}
    new = kinds - had
    strays = new & elsewhere if own is None else new.difference(own)
    for kind in sorted(strays):
        homes = [quote(name) for name, parts in editor.parts.items() if kind in parts]
        hint = f"It holds {listing(map(quote, own))}." if own else f"Put it in {listing(homes)}."
        yield cannot_stand(kind, node, hint)


def _blocks_among_words(
    editor: "Editor", node: Node, old: Node | None, schema: InferredSchema
) -> Iterator[Violation]:
    """Refuse a block among words, and an inline element such as a link among blocks."""
    had = {child.type for child in old.children} if old else set()
    kinds = {child.type for child in node.children}
    wordy = node.type in editor.text_blocks or node.type in editor.wrappers or TEXT in kinds
    # A node that gains its first words puts even its old children among words.
    gained_words = TEXT in kinds and TEXT not in had
    suspects = kinds if gained_words else kinds - had
    for kind in sorted(suspects - {TEXT}):
        nested = editor.nests_blocks and node.type not in editor.wrappers
        if wordy and not nested and schema.is_block(kind):
            message = f"{quote(kind)} is a block, so it cannot stand among words."
            hint = f"Put it before or after the {quote(node.type)}, or use set-type."
            yield invalid_child(node, message, hint)
        elif _is_stray_inline(editor, kind, node, schema):
            message = f"{quote(kind)} cannot stand directly in {quote(node.type)}."
            yield invalid_child(node, message, "Put it among words.")


def _is_stray_inline(editor: "Editor", kind: str, parent: Node, schema: InferredSchema) -> bool:
    if kind == parent.type and kind in editor.wrappers:
        return True
    if not (schema.never_holds_text(parent.type) and schema.is_inline(kind)):
        return False
    return not schema.seen("child", parent.type, kind)


def _wrong_attributes(
    editor: "Editor", node: Node, old: Node | None, schema: InferredSchema
) -> Iterator[Violation]:
    """Refuse a required attribute that is missing, and content that is given as an attribute."""
    had = set(_lacking(editor, old)) if old else set()
    for kind, key in sorted(set(_lacking(editor, node)) - had):
        message = f"{quote(kind)} needs the attribute {quote(key)}."
        yield _fault("missing-attribute", "missing-attribute", node, message)
    if old is not None or not schema.is_customary(node.type):
        return
    for key in _FIELDS_OF_A_NODE:
        nested = isinstance(node.attributes.get(key), list | dict)
        if nested and not schema.seen("attribute", node.type, key):
            message = f"As an attribute, {quote(key)} would be lost in the editor."
            hint = 'Give nodes in "children", words in "text", and marks with wrap-text.'
            yield Violation("unknown-attribute", "unknown-attribute", message, node.id, key, hint)


def _lacking(editor: "Editor", node: Node) -> Iterator[tuple[str, str]]:
    """Give the type and key of each required attribute that a node or its marks lack."""
    for each in (node, *(mark for child in node.children for mark in child.marks)):
        keys = editor.required_of(each)
        yield from ((each.type, key) for key in keys if each.attributes.get(key) is None)


def _new_marks(node: Node, old: Node | None) -> set[str]:
    """Give the types of mark that a node's children have, and did not have before the patch."""

    def marks(holder: Node) -> set[str]:
        return {mark.type for child in holder.children for mark in child.marks}

    return marks(node) - marks(old) if old else marks(node)


def _instead(kind: str, schema: InferredSchema) -> str:
    """Give this editor's name for a type that a patch calls by its name in HTML or elsewhere."""
    known, name = schema.known_types, schema.html_names().meaning(kind)
    group = next((names for names in _SYNONYMS if kind in names), ())
    meant = next((each for each in (name.type if name else "", *group) if each in known), None)
    if meant is None:
        others = listing(map(quote, sorted(known)), "and", 40)
        advice = "If the editor has more, a grammar's extraTypes must list them."
        return f"Use one of {others}. {advice}"
    implied = f" with the attributes {write_json(name.implied)}" if name and name.implied else ""
    return f"Use {quote(meant)}{implied}."


def _unwritable(node: Node) -> Iterator[Violation]:
    """Refuse nodes that no editor's JSON has a place for. Only a `restore` can bring them."""
    runs = [child for child in node.children if not child.id]
    marks = [mark for each in (node, *runs) for mark in each.marks]
    if any(run.type != TEXT for run in runs) or not all(map(_has_a_type, (node, *marks))):
        message = "An editor stores only elements, text and marks, each with a type."
        yield Violation("invalid-child", "malformed-node", message, node.id)
    elif any(mark.text is not None or mark.marks for mark in marks):
        message = "A mark has no text and no marks of its own."
        yield Violation("invalid-mark", "malformed-node", message, node.id)


def _has_a_type(node: Node) -> bool:
    return bool(node.type) and not node.type.startswith("#")


class _Loss(NamedTuple):
    """What the editor cannot store a node with, as the end of a sentence, and what would help."""

    phrase: str
    hint: str | None = None


def _misreadings(
    editor: "Editor", node: Node, old: Node | None, is_root: bool
) -> Iterator[Violation]:
    """Refuse a node that the editor's JSON would not give back as it is."""
    try:
        loss = _loss(editor, node, old, is_root)
    except MISREAD:
        loss = _Loss("as it is")
    if loss:
        message = f"The {editor.name} format cannot store this {quote(node.type)} {loss.phrase}."
        yield readback.misread(node.id, message, loss.hint)


def _loss(editor: "Editor", node: Node, old: Node | None, is_root: bool) -> _Loss | None:
    """Store a node and its new runs, read them again, and say what did not come back."""
    source = editor.as_stored(node, is_root)
    parts = editor.read_run(source.value, None) or editor.read_element(source)
    kind, attributes, marks, inside = parts
    if lost := [key for key in node.attributes if key not in attributes]:
        return _Loss(f"with the attribute {quote(lost[0])}")
    if not same_fields(node, Node("", kind, None, attributes, marks=marks)):
        return _Loss("as it is")
    if isinstance(inside, str):
        is_plain = inside == text_of(node) and not any(n.id or n.marks for n in node.children)
        return None if is_plain else _Loss("with tags in it", "It holds plain text. Use set-text.")
    if [id(each.value) for each in inside] != list(map(id, node.children)):
        return _Loss("with this content")
    for place in readback.new_run_places(node, old):
        run = node.children[place]
        if not _says(run, editor.read_run(editor.stored(run), source.value)):
            known = listing(map(quote, editor.marks), "and", 20)
            hint = f'Its marks are {known}. A colour goes in "value".'
            return _Loss("with this formatting", hint)
    return None


def _says(run: Node, parts: Parts | None) -> bool:
    """Tell whether what was read back has the words, attributes and marks of a run."""
    if parts is None:
        return False
    text, attributes, marks, _ = parts
    return same_fields(run, Node("", TEXT, attributes=attributes, text=text, marks=marks))
