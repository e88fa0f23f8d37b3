"""Whether an edited page reads back as its tree, found by writing it and reading it again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from barkup.formats import scripts
from barkup.formats.edits import Edit, edits_of, undoing
from barkup.formats.html import elements as kinds
from barkup.formats.html.reader import HtmlFile, parsed
from barkup.formats.html.syntax import STRAY, lower
from barkup.formats.tags.spelling import written
from barkup.model.document import Document
from barkup.model.effects import Outcome
from barkup.model.nodes import TEXT, Node, walk
from barkup.model.violations import Violation
from barkup.text.wording import quote

_TYPE = re.compile(r"[a-zA-Z][\w:.-]*")
_KEY = re.compile(r"""[^\s"'<>/=\x00-\x1f\x7f-\x9f]+""")
_ONLY_TEXT = kinds.RAW_TEXT | kinds.ESCAPABLE_TEXT
_READ_TWO_WAYS = ("frameset", "math", "noscript", "select", "svg")
_TAG_IN_TEXT = re.compile(r"<[a-zA-Z!/]")
_END_OF_TEXT = re.compile(rf"</(?:noscript|{'|'.join(sorted(_ONLY_TEXT))})", re.IGNORECASE)
_MISREAD = "reads-back-otherwise"


def misreadings(edits: Sequence[Edit], outcome: Outcome) -> Iterator[Violation]:
    before, after, exact = outcome.before, outcome.after, bool(outcome.verbatim)
    if found := [each for edit in edits for each in _unwritable(edit, after.note, exact)]:
        yield from found
        return
    root, reread, faults = _reread(after, edits)
    if difference := _difference(root, reread):
        yield difference
    elif faults and not exact:
        earlier = _reread(before, edits_of(undoing(outcome)))[2]
        for message, node_id in faults - earlier:
            hint = "Put it in an element that can hold it."
            yield Violation("invalid-child", _MISREAD, f"{message}.", node_id, None, hint)


def _unwritable(edit: Edit, file: HtmlFile, exact: bool) -> Iterator[Violation]:
    """A page may have odd names of its own, and an inverse may put those back."""
    node = edit.node
    if edit.retyped and not (file.can_hold(node.type) and (exact or _TYPE.fullmatch(node.type))):
        message = f"{quote(node.type)} cannot be the name of an element."
        yield edit.violation("unknown-type", "bad-name", message)
    for key in edit.new_attributes():
        if not (file.can_hold(key) and (exact or _KEY.fullmatch(key))):
            message = f"{quote(key)} cannot be the name of an attribute."
            yield edit.violation("unknown-attribute", "bad-name", message, None, key)
    for run in edit.new_runs():
        if not file.can_hold(run.source):
            message = f"The page is in {file.encoding.codec}, which cannot hold {quote(run.text)}."
            yield edit.violation("invalid-text", "bad-character", message)


def _reread(
    document: Document, edits: Sequence[Edit]
) -> tuple[Node, Node, Counter[tuple[str, str]]]:
    """The tree that was written, the one that was read, and its faults by message and id."""
    file: HtmlFile = document.note
    edited = {node.id for edit in edits for node in document.lineage(edit.node.id)}
    root = document.root if file.misnested else _hollowed(document.root, edited)
    _, reread, _, faults = parsed(f"{file.prolog}{written(root)}{file.epilog}")
    ids = dict(enumerate(node.id for node in walk(root))) if faults else {}
    return root, reread, Counter((each.message, ids.get(each.element, root.id)) for each in faults)


def _hollowed(node: Node, edited: set[str]) -> Node:
    """In a well-nested page, what is between an untouched pair of tags affects nothing else."""
    if node.id not in edited and all(node.source):
        return node.with_children(())
    return node.with_children(tuple(_hollowed(c, edited) if c.id else c for c in node.children))


def _difference(node: Node, reread: Node) -> Violation | None:
    if lower(node.type) != lower(reread.type):
        message = 'The root of a page is always "html".'
        return Violation("invalid-root", _MISREAD, message, node.id)
    lost = {child.type for child in reread.children} - {child.type for child in node.children}
    if node.type == "html" and (needed := lost & {"body", "head"}):
        message = f"A page always has a {quote(min(needed))}: a browser would add one."
        return Violation("invalid-child", _MISREAD, message, node.id, None, "Empty it instead.")
    folded = {lower(key): value for key, value in reread.attributes.items()}
    for key, value in node.attributes.items():
        if folded.get(lower(key)) != value:
            message = f"A browser would not read the attribute {quote(key)} as it was given."
            return Violation("invalid-attribute-value", _MISREAD, message, node.id, key)
    for child, twin in zip_longest(node.children, reread.children):
        if not (child and twin and _alike(child, twin)):
            return _misplaced(node, child, twin)
        if child.id and (difference := _difference(child, twin)):
            return difference
    return None


def _alike(node: Node, twin: Node) -> bool:
    said = (lower(node.type), node.text, len(node.attributes), node.marks)
    return said == (lower(twin.type), twin.text, len(twin.attributes), ())


def _misplaced(parent: Node, child: Node | None, twin: Node | None) -> Violation:
    name, hint = quote(parent.type), "Put it beside that element instead, or choose another type."
    if child is None:
        message = f"A browser would read {_described(twin)} as part of {name}."
    elif parent.type in kinds.VOID:
        message = f"{name} is always empty, so it cannot hold {_described(child)}."
    elif parent.type in _ONLY_TEXT and child.type == TEXT:
        message = f"A browser would not read this text back as the whole of the {name}."
        hint = f'Leave out "</{parent.type}", "<!--" and carriage returns.'
    else:
        message = f"A browser would not keep {_described(child)} here, inside {name}."
    code = "invalid-text" if child and child.type == TEXT else "invalid-child"
    return Violation(code, _MISREAD, message, parent.id, None, hint, child.id if child else "")


def _described(node: Node | None) -> str:
    return f"the text {quote(node.text)}" if node and node.text else quote(node and node.type)


def hazards(edit: Edit) -> Iterator[scripts.Hazard]:
    """Besides the usual ones: text and comments that some parsers would take for tags."""
    node = edit.node
    yield from scripts.in_element(node)
    around = [each.type for each in (*edit.ancestors, node) if lower(each.type) in _READ_TWO_WAYS]
    spellings = [(_END_OF_TEXT, node.source.start), (_END_OF_TEXT, node.source.end[1:])]
    for run in node.children:
        if run.type == STRAY and "=" in run.source:
            yield scripts.Hazard("a stray tag with attributes", None, run.source)
        elif not run.id:
            plain = run.type == TEXT and (around or node.type != "script")
            pattern = _TAG_IN_TEXT if plain else _END_OF_TEXT
            spellings.append((pattern, run.source[run.type == STRAY :]))
    for pattern, raw in spellings:
        if found := pattern.search(raw):
            content = f"{around} {raw[found.start() :]}"
            yield scripts.Hazard(scripts.TAG_LIKE, None, content)
