"""Checks that an edited page reads back as its tree, by writing it and reading it again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import DocumentError, Violation
from barkup.document.nodes import TEXT, Node, elements, own_text, text_of, walk
from barkup.formats.edits import EditedElement, edits_of, undoing
from barkup.formats.html import elements as kinds
from barkup.formats.html.excerpt import changes_only_words, excerpt, reaches_far
from barkup.formats.html.reader import HtmlFile, Parsed, parsed
from barkup.formats.html.recognise import is_component_file
from barkup.formats.html.syntax import lower
from barkup.formats.html.tree import Misnesting
from barkup.formats.readback import misread
from barkup.formats.tags.spelling import written
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.text.wording import quote

_TYPE = re.compile(r"[a-zA-Z][\w:.-]*")
_KEY = re.compile(r"""[^\s"'<>/=\x00-\x1f\x7f-\x9f]+""")


def misreadings(edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
    """Say why a browser would not read the edited page as its tree, trying cheap checks first."""
    # An inverse puts back what the page once held, so the page's own faults may come back too.
    exact = bool(outcome.verbatim)
    found = [each for edit in edits for each in _unwritable(edit, outcome.after.note, exact)]
    if found or all(map(changes_only_words, edits)):
        yield from found
        return
    undone = edits_of(undoing(outcome))
    if not exact and (found := list(_self_closed(undone, outcome.after))):
        yield from found
    elif any(map(reaches_far, (*edits, *undone))) or not _excerpt_reads_back(edits, undone):
        yield from _whole_page(outcome, exact)


def _excerpt_reads_back(edits: Sequence[EditedElement], undone: Sequence[EditedElement]) -> bool:
    root, file = excerpt(edits), edits[0].document.note
    try:
        again, faults = _reread(root, file)
        if _difference(root, again.root) or _tags(root) != _tags(again.root):
            return False
        return not (faults and faults - _reread(excerpt(undone), file)[1])
    except DocumentError:
        return False


def _whole_page(outcome: Outcome, exact: bool) -> Iterator[Violation]:
    root, file = outcome.after.root, outcome.after.note
    try:
        again, faults = _reread(root, file, whole=True)
    except DocumentError as error:
        yield misread(root.id, error.issues[0].message)
        return
    if difference := _difference(root, again.root):
        yield difference
    elif not exact and (
        file.outside(root) != (again.prolog, again.epilog) or _tags(root) != _tags(again.root)
    ):
        message = "A browser would take one of the page's end tags for another element's."
        yield misread(root.id, message)
    elif faults and not exact:
        for message, node_id in faults - _reread(outcome.before.root, file)[1]:
            hint = "Put it in an element that can hold it."
            yield misread(node_id, f"{message}.", hint)


def _self_closed(undone: Sequence[EditedElement], after: Document) -> Iterator[Violation]:
    """Refuse to change an element such as `<side-bar />`, whose content is in doubt.

    A browser ignores the slash and puts all that follows inside the element, but the author of a
    template meant it to be empty.
    """
    for edit in undone:
        node, now = edit.node, edit.old
        is_open = node.source.start.endswith("/>") and not node.source.end and node.children
        changed = now is None or now.source.end or _is_overwritten(node, now)
        if is_open and changed and lower(node.type) not in HTML_NAMES:
            message = (
                f'{quote(node.type)} is closed by "/>", which a browser ignores. So it is unclear '
                "whether what follows it is its content."
            )
            stays = next(each.id for each in edit.document.lineage(node.id) if each.id in after)
            hint = "Give it an end tag in the file, or edit what follows it."
            yield misread(stays, message, hint)


def _is_overwritten(old: Node, new: Node) -> bool:
    return (
        bool(elements(old)) and not elements(new) and own_text(old).split() != own_text(new).split()
    )


def _unwritable(edit: EditedElement, file: HtmlFile, exact: bool) -> Iterator[Violation]:
    """Refuse new names and text that the page cannot hold.

    A page may have odd names of its own, and an inverse (`exact`) may put those back.
    """
    node = edit.node
    if edit.retyped and not (file.can_hold(node.type) and (exact or _TYPE.fullmatch(node.type))):
        message = f"{quote(node.type)} cannot be the name of an element."
        yield edit.violation("unknown-type", "bad-name", message)
    for key in edit.new_attributes():
        if not (file.can_hold(key) and (exact or _KEY.fullmatch(key))):
            message = f"{quote(key)} cannot be the name of an attribute."
            yield edit.violation("unknown-attribute", "bad-name", message, None, key)
    for run in edit.new_runs():
        if not file.can_hold(run.source) or (not exact and _is_doubtful(run, edit, file)):
            message = f"The page is in {file.encoding.codec}, which cannot hold {quote(run.text)}."
            yield edit.violation("invalid-text", "bad-character", message)


def _is_doubtful(run: Node, edit: EditedElement, file: HtmlFile) -> bool:
    """Whether a run in a script or style gains a character that only a reference could spell."""
    if lower(edit.node.type) not in kinds.RAW_TEXT:
        return False
    new = "".join(set(run.source) - set(text_of(edit.old) if edit.old else ""))
    return file.with_references(new) != new


def _reread(
    root: Node, file: HtmlFile, *, whole: bool = False
) -> tuple[Parsed, Counter[Misnesting]]:
    """Write a tree and parse it again. The parsed elements get the tree's ids, in order."""
    text, ids = written(root).join(file.around(root)), (node.id for node in walk(root))
    components = is_component_file(text) if whole else file.components
    page = parsed(text, lambda _: next(ids, root.id), components)
    return page, Counter(page.faults)


def _tags(root: Node) -> list[object]:
    return [node.source for node in walk(root)]


def _difference(node: Node, reread: Node) -> Violation | None:
    """Give the first place where the tree that was read differs from the one that was written."""
    if lower(node.type) != lower(reread.type):
        message = 'The root of a page is always "html".'
        return misread(node.id, message, code="invalid-root")
    lost = {child.type for child in reread.children} - {child.type for child in node.children}
    if node.type == "html" and (needed := lost & {"body", "head"}):
        message = f"A page always has a {quote(min(needed))}: a browser would add one."
        return misread(node.id, message, "Empty it instead.")
    folded = {lower(key): value for key, value in reread.attributes.items()}
    for key, value in node.attributes.items():
        if folded.get(lower(key)) != value:
            message = f"A browser would not read the attribute {quote(key)} as it was given."
            return misread(node.id, message, code="invalid-attribute-value", attribute=key)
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
    elif parent.type in kinds.ONLY_TEXT and child.type == TEXT:
        message = f"A browser would not read this text back as the whole of the {name}."
        hint = f'Leave out "</{parent.type}", "<!--" and carriage returns.'
    else:
        message = f"A browser would not keep {_described(child)} here, inside {name}."
    code = "invalid-text" if child and child.type == TEXT else "invalid-child"
    return misread(parent.id, message, hint, code=code, subject=child.id if child else "")


def _described(node: Node | None) -> str:
    return f"the text {quote(node.text)}" if node and node.text else quote(node and node.type)
