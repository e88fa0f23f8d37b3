"""Checks that a page which was edited as text is no less sound than it was.

A browser reads any text as some page, so a tag that is left open is no error to the parser. Here
the edited elements may have no fault beyond those that they had.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node
from barkup.formats.edits import EditedElement, beyond, edits_of, undoing
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import STRAY, SYNTAX, lower
from barkup.formats.readback import MISREAD
from barkup.formats.tags.file import Margins, TagFile
from barkup.formats.tags.runs import COMMENT, is_space
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.text.wording import quote

_NEED_NO_END = kinds.VOID | kinds.ENDED_BY.keys() | {"html"}
_ANYWHERE = {"script", "style", "template"}
_CHILDREN = {
    **dict.fromkeys(("ol", "ul"), frozenset({"li"})),
    **dict.fromkeys(kinds.TABLE_FRAME, kinds.TABLE_PARTS),
}
"""What a list and the frame of a table may hold."""
_PARENTS = {
    "li": frozenset({"menu", "ol", "ul"}),
    **dict.fromkeys(kinds.TABLE_PARTS, kinds.TABLE_FRAME),
}
"""Where an item and the parts of a table may stand."""
_OPEN_COMMENT = re.compile(r"(?s)<!--.*(?<!-->)(?<!--!>)")
_END_HINT = "Give every start tag its end tag, and close the inner element first."


def faults(edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
    """Refuse new tags and comments with one end, and new children that their parent cannot hold."""
    before, after = outcome.before, outcome.after
    # A template's code may hold half a tag, so there `templates` counts the tags instead.
    is_template = after.note.has_template_tags
    old, new = (
        [*_of_elements(side, with_ends=not is_template)]
        for side in (edits_of(undoing(outcome)), edits)
    )
    yield from beyond(new, old)
    if _ends_in_a_comment(_epilog(after)) and not _ends_in_a_comment(_epilog(before)):
        yield _open_comment(after.root)


def _epilog(document: Document) -> str:
    file: TagFile = document.note
    return file.outside(document.root)[1]


def _open_comment(node: Node) -> Violation:
    return _fault(node, "comment", "A comment is never closed.", 'End it with "-->".')


def _of_elements(edits: Sequence[EditedElement], *, with_ends: bool) -> Iterator[Violation]:
    for edit in edits:
        if edit.node is not edit.old:
            yield from _misfits(edit)
            yield from _strayed(edit)
            if with_ends:
                yield from _loose_ends(edit)


def _ends_in_a_comment(text: str) -> bool:
    return text.rfind("<!--") > text.rfind("-->")


def _fault(node: Node, subject: str, message: str, hint: str) -> Violation:
    return Violation("invalid-child", MISREAD, message, node.id, None, hint, subject)


def _loose_ends(edit: EditedElement) -> Iterator[Violation]:
    node, name = edit.node, lower(edit.node.type)
    if not isinstance(node.source, Margins):
        start, end = node.source
        if key := _repeated_attribute(start):
            message = f"The attribute {quote(key)} comes twice, and a browser reads only the first."
            yield _fault(node, f"{name} {key}=", message, "Change the one that is there.")
        is_empty = start.endswith("/>") and not node.children
        if start and not (end or is_empty or name in _NEED_NO_END):
            yield _fault(node, f"<{name}", f"This {quote(name)} is never closed.", _END_HINT)
        elif end and not start and name == "p":
            message = '"</p>" closes nothing here. A paragraph ends where a block starts in it.'
            yield _fault(node, "</p>", message, "Put the block beside the paragraph.")
    for run in edit.changed_children():
        if run.type == STRAY:
            message = f"A browser would ignore {quote(run.source)} here."
            yield _fault(node, lower(run.source), message, _END_HINT)
        elif run.type == COMMENT and _OPEN_COMMENT.fullmatch(run.source):
            yield _open_comment(node)


def _repeated_attribute(start: str) -> str | None:
    tag = SYNTAX.start.fullmatch(start)
    keys = Counter(lower(key) for _, key, _, _ in SYNTAX.attribute.findall(tag[2] if tag else ""))
    return next((key for key, uses in keys.items() if uses > 1), None)


def _strayed(edit: EditedElement) -> Iterator[Violation]:
    """Refuse an item or a part of a table where it has no list or table, unless in a fragment."""
    node, parent = edit.node, edit.document.parent(edit.node.id)
    homes = _PARENTS.get(lower(node.type))
    if not (homes and parent and parent.source.start) or isinstance(parent.source, Margins):
        return
    if lower(parent.type) not in homes | _ANYWHERE and not _is_custom(parent):
        message = f"A {quote(parent.type)} cannot hold {quote(node.type)} directly."
        yield _fault(node, f"loose {node.type}", message, "Put it in its list or table.")


def _misfits(edit: EditedElement) -> Iterator[Violation]:
    node = edit.node
    if (allowed := _CHILDREN.get(lower(node.type))) is None:
        return
    # The pieces of a template's code that the parser took for text may be in several runs.
    is_template = edit.document.note.has_template_tags
    for child in edit.changed_children():
        if child.type == TEXT and not (is_space(child) or is_template):
            what = "words"
        elif child.id and lower(child.type) not in allowed | _ANYWHERE and not _is_custom(child):
            what = quote(child.type)
        else:
            continue
        hint = 'Put it in an "li".' if "li" in allowed else "Put it in a cell."
        message = f"A {quote(node.type)} cannot hold {what} directly."
        yield _fault(node, f"{node.type} {what}", message, hint)


def _is_custom(node: Node) -> bool:
    """Tell whether an element is a component, which may stand for an item or a row."""
    return lower(node.type) not in HTML_NAMES or node.attributes.get("type") == "hidden"
