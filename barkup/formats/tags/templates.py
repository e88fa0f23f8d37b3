"""Checks the tags of a template, such as Jinja's or PHP's, in a page or an XML file.

Such tags follow none of HTML's rules: one may hold elements, or stand inside a start tag. So they
are looked for in the file's text, and only in a file that has some or gains some.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node
from barkup.formats import foreign, pairs, scripts
from barkup.formats.edits import EditedElement, edits_of, moved_nodes, undoing
from barkup.formats.foreign import GAP, TEMPLATE_TAG, Wording
from barkup.formats.scripts import Hazard
from barkup.formats.table import TEMPLATE_EXTENSIONS
from barkup.formats.tags.reopening import own_spelling
from barkup.formats.tags.runs import COMMENT, is_space
from barkup.formats.tags.spelling import written
from barkup.formats.template_code import Code

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_SCRIPT = re.compile(r"(?is)<script\b.*?(?:</script|\Z)")
_CODE_START = re.compile(r"<[?%]|\{[{%!]")
_PROSE = {"body", "dd", "div", "li", "main", "article", "section", "td", "p", "para", "paragraph"}
_NOT_PROSE = {"code", "codeblock", "kbd", "samp", "script", "style", "template"}


def check_words(draft: "Draft") -> None:
    """Raise a `Refusal` if a settled draft has respelled a template's tag, or Markdown as words."""
    if draft.verbatim or not (draft.from_model or draft.original.note.has_template_tags):
        return
    outcome = draft.outcome()
    edits = [edit for edit in edits_of(outcome) if edit.node is not edit.old]
    if not edits:
        return
    had = GAP.join(_words(edit.old, edit.old_children()) for edit in edits if edit.old)
    has = GAP.join(_words(edit.node, edit.changed_children()) for edit in edits)
    node_id = edits[-1].node.id
    if draft.original.note.has_template_tags or TEMPLATE_TAG.piece.search(has):
        old, new = Wording(_text(outcome.before), had), Wording(_text(outcome.after), has)
        foreign.check_spelling([TEMPLATE_TAG], old, new, node_id, from_model=draft.from_model)
        for edit in edits:
            if edit.old and _words_around_php(edit.old) != _words_around_php(edit.node):
                raise foreign.refusal("would drop or shift the PHP among its words", edit.node.id)
    if draft.from_model and not draft.copies:
        _check_no_markdown(edits, outcome)


def _words_around_php(node: Node) -> list[bool]:
    """Tell for each stretch before, between and after an element's PHP whether it has words."""
    has_words = [False]
    for child in node.children:
        if child.type == COMMENT and TEMPLATE_TAG.piece.match(child.source):
            has_words.append(False)
        elif child.type == TEXT and not is_space(child):
            has_words[-1] = True
    return has_words if len(has_words) > 1 else []


def _words(node: Node, children: Iterable[Node]) -> str:
    """Join an element's values and some of its runs, as a view shows them."""
    runs = ((child.text or "") if child.type == TEXT else GAP for child in children)
    return GAP.join([*map(str, node.attributes.values()), "".join(runs)])


def _check_no_markdown(edits: Iterable[EditedElement], outcome: Outcome) -> None:
    format = outcome.after.format
    prose = [
        edit
        for edit in edits
        if edit.node.type in _PROSE
        and not any(
            n.type in _NOT_PROSE or format.keeps_space(n) for n in (*edit.ancestors, edit.node)
        )
    ]
    had = "\n".join(_words(edit.old, edit.old_children()) for edit in prose if edit.old)
    has = "\n".join(_words(edit.node, edit.changed_children()) for edit in prose)
    if prose:
        had, has = (each.replace(GAP, "\n") for each in (had, has))
        foreign.check_no_markdown(foreign.MARKDOWN_SIGNS, had, has, prose[-1].node.id)


def _text(document: Document) -> str:
    return document.format.file_text(document)


def is_template(edits: Iterable[EditedElement], outcome: Outcome) -> bool:
    """Tell whether a file has a template's tags, before an edit or after it."""
    if outcome.before.note.has_template_tags or outcome.after.note.has_template_tags:
        return True
    spellings = (own_spelling(edit) for edit in edits if edit.node is not edit.old)
    return any(map(TEMPLATE_TAG.piece.search, spellings))


def faults(
    edits: Sequence[EditedElement], outcome: Outcome, *, allow_scripts: bool
) -> Iterator[Violation]:
    """Refuse to leave one end of a template's block alone, or to hide a script among its tags."""
    before, after = outcome.before, outcome.after
    node_id = edits[-1].node.id if edits else after.root.id
    moved = "".join(map(written, moved_nodes(outcome)))
    is_inverse = bool(outcome.verbatim)
    if not (is_inverse or outcome.edits_text):
        yield from _unpaired("", moved, node_id, with_html=False)
    old, new = _excerpt(edits_of(undoing(outcome)), before), _excerpt(edits, after)
    if not moved and _is_harmless(old, new):
        return
    old, new = _text(before), _text(after)
    if not allow_scripts and (hazard := _new_hazard(old, new)):
        yield scripts.refusal(hazard, node_id)
    elif not is_inverse:
        yield from _unpaired(old, new, node_id, with_html=outcome.edits_text)


def added_code(
    edits: Sequence[EditedElement], outcome: Outcome, code_in: Callable[[Document], Iterable[Code]]
) -> Iterator[Violation]:
    """Refuse code that a file did not have before. `code_in` lists that of a whole document."""
    before, after = outcome.before, outcome.after
    # An edit that shows no sign of code may still lie inside some, since code can hold elements.
    may_have_code = (
        outcome.edits_text
        or before.note.has_template_tags
        or before.extension in TEMPLATE_EXTENSIONS
        or any(_CODE_START.search(own_spelling(edit)) for edit in edits)
    )
    if not (may_have_code and (found := Counter(code_in(after)))):
        return
    if code := next(iter(found - Counter(code_in(before))), None):
        node_id = edits[-1].node.id if edits else after.root.id
        hint = "Make the edit without code. A placeholder that only shows a variable is allowed."
        yield scripts.refusal(Hazard(code.what, None, code.content), node_id, hint)


def _excerpt(edits: Iterable[EditedElement], document: Document) -> str:
    """Write the tags and the changed runs of the edited elements, and what is around the root."""
    changed = (own_spelling(edit) for edit in edits if edit.node is not edit.old)
    return GAP.join([*document.note.outside(document.root), *changed])


def _is_harmless(old: str, new: str) -> bool:
    """Tell from two excerpts that an edit is sound. False means that the files must be compared."""
    return (
        not (TEMPLATE_TAG.loose_edges(old) or TEMPLATE_TAG.loose_edges(new))
        and _signs(old, with_html=True) == _signs(new, with_html=True)
        and _new_hazard(old, new) is None
    )


def _signs(text: str, *, with_html: bool) -> list[pairs.Sign]:
    # A template's code may hold half of an HTML tag, so those are counted without it.
    tags = pairs.tag_signs(TEMPLATE_TAG.piece.sub(" ", text)) if with_html else ()
    return [*pairs.template_signs(text), *tags]


def _unpaired(old: str, new: str, node_id: str, *, with_html: bool) -> Iterator[Violation]:
    had, has = (_signs(text, with_html=with_html) for text in (old, new))
    if sign := pairs.newly_unpaired(had, has):
        yield pairs.unpaired(sign, node_id)


def _new_hazard(old: str, new: str) -> Hazard | None:
    """Find a hazard in a tag that a template may print, but that a parser of HTML would miss."""
    had, has = _printable_tags(old), _printable_tags(new)
    lost, gained = (
        Counter(hazard for tag in side.elements() for hazard in scripts.in_tags(tag))
        for side in (had - has, has - had)
    )
    return next(iter((gained - lost) + (_printed_scripts(new) - _printed_scripts(old))), None)


def _printed_scripts(text: str) -> Counter[Hazard]:
    """Count the scripts that stand inside a template's own tags."""
    tags = TEMPLATE_TAG.piece.findall(text)
    return Counter(Hazard("a script", None, each) for tag in tags for each in _SCRIPT.findall(tag))


def _printable_tags(text: str) -> Counter[str]:
    """Count the tags around a template's own tags, and those inside them."""
    inside = [tag[2:] for tag in TEMPLATE_TAG.piece.findall(text) if "<" in tag[2:]]
    # A value that is printed may be anything, so it is not left out as a statement is.
    around = TEMPLATE_TAG.piece.sub(lambda tag: "x" if tag[0][1] == "{" else "", text)
    return Counter(tag for each in (around, *inside) for tag in scripts.tags_in(each))
