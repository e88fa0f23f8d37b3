"""Objects to an edit that Word would undo, misread or run."""

import re
from collections import Counter
from collections.abc import Iterator

from barkup.document.effects import Moved, Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, text_of
from barkup.formats import scripts
from barkup.formats.edits import EditedElement
from barkup.formats.readback import misread
from barkup.formats.word.anchors import half_a_field
from barkup.formats.word.elements import ATTRIBUTES, attributes_of
from barkup.formats.word.inlines import text_in
from barkup.formats.word.nodes import own_xml, revision_of, shell_of, write, write_inline
from barkup.formats.xml.syntax import syntax_error
from barkup.patch.losses.writing import words_in
from barkup.text.wording import quote

_ACTIVE_FIELD = re.compile(
    r"(?i)\b(?:DDE(?:AUTO)?|INCLUDE(?:TEXT|PICTURE)?|IMPORT|LINK|MACROBUTTON|DATABASE)\b.*"
)
_ACTIVE_ADDRESS = re.compile(r"(?i)\s*(?:ms-[\w-]+:|search-ms:|mhtml:|file:|\\\\)")
_FIELD_STEP = re.compile(r"""w:fldCharType=["'](begin|end)""")
_INSERTION_TAG = re.compile(r"\s*<w:(?:ins|moveTo)\s[^>]*>")
_CHOICES = re.compile(r"<(?:w:(?:dropDownList|date|picture)|w14:checkbox)[\s/>]")


def review(outcome: Outcome, *, allow_scripts: bool) -> Iterator[Violation]:
    yield from _read_only_words(outcome)
    yield from _broken_fields(outcome)
    if any(each.op in ("revert", "restore", "rewrite") for each in outcome.changes):
        yield from _malformed_parts(outcome)
    if not allow_scripts:
        yield from scripts.added(outcome, _hazards)


def _changed_parts(outcome: Outcome) -> list[Node]:
    return [
        part for part in outcome.after.root.children if outcome.before.find(part.id) is not part
    ]


def _read_only_words(outcome: Outcome) -> Iterator[Violation]:
    before, after = outcome.before, outcome.after
    edited = (each for each in outcome.touched - outcome.verbatim if each in after)
    around = {node.id: node for each in edited for node in after.lineage(each)}
    for node_id, node in sorted(around.items()):
        old = before.find(node_id)
        if old and (cause := _why_read_only(old, node)) and text_of(old) != text_of(node):
            message = f"These words cannot be changed, since {cause}."
            hint = "Leave them, or remove the whole element."
            yield Violation("read-only-attribute", "read-only", message, node_id, None, hint)


def _why_read_only(old: Node, new: Node) -> str | None:
    properties = shell_of(old).properties
    if old.type == "field" and not str(old.attribute("code")).upper().startswith("FORMTEXT"):
        return "they are the result of a field, which Word computes"
    is_contents_entry = re.fullmatch(r"(?i)toc ?\d", str(old.attribute("style")))
    if is_contents_entry or "Table of Contents" in properties:
        return "they are in a table of contents, which Word computes"
    if old.type not in ("span", "div", "a", "field"):
        return None
    if re.search(r"<w(?:15)?:dataBinding\s", properties):
        return "their content control is bound to data, from which Word would restore them"
    if re.search(r"""<w:lock\s+w:val=["'](?:sdtC|c)ontentLocked""", properties):
        return "their content control is locked"
    if _CHOICES.search(properties):
        return "their content control takes a choice, a date or a picture"
    is_inserted = revision_of(old) or _INSERTION_TAG.fullmatch(shell_of(old).start)
    if is_inserted and Counter(words_in(text_of(new))) - Counter(words_in(text_of(old))):
        return "new ones would pass as someone else's tracked insertion"
    return None


def _is_balanced(xml: str) -> bool:
    depth = 0
    for step in _FIELD_STEP.findall(xml):
        depth += 1 if step == "begin" else -1
        if depth < 0:
            return False
    return depth == 0


def _broken_fields(outcome: Outcome) -> Iterator[Violation]:
    """Find a field over several paragraphs that has lost one end, or has them out of order."""
    moved = [
        outcome.before.find(each.node_id) for each in outcome.effects if isinstance(each, Moved)
    ]
    nodes = [*(node for pair in outcome.versions() for node in pair), *moved]
    if all(_is_balanced(own_xml(node)) for node in nodes if node):
        return
    for part in _changed_parts(outcome):
        old = outcome.before.find(part.id)
        if not _is_balanced(write(part)) and (old is None or _is_balanced(write(old))):
            issue = half_a_field(part.id).issue
            yield Violation(issue.code, "foreign-syntax", issue.message, part.id, None, issue.hint)


def _malformed_parts(outcome: Outcome) -> Iterator[Violation]:
    """Check the XML that an inverse or a diff has brought along."""
    package = outcome.after.note
    _body, *others = outcome.after.root.children
    for part in others:
        if part.attribute("part") not in package.related(part.type):
            yield misread(part.id, f"The file has no such part as this {quote(part.type)}.")
    for part in _changed_parts(outcome):
        if syntax_error(write(part)):
            yield misread(part.id, "The stored XML in this patch is not well formed.")


def _hazards(edit: EditedElement) -> Iterator[scripts.Hazard]:
    node = edit.node
    if node.type == "a":
        yield from scripts.in_fields(edit)
        if _ACTIVE_ADDRESS.match(address := str(node.attribute("href"))):
            what = "an address that opens a program or a shared file"
            yield scripts.Hazard(what, "href", address)
    xml = write_inline([node]) if node.type == "field" else own_xml(node)
    simple = (
        attributes_of(each).get("w:instr", "")
        for each in re.findall(rf"<w:fldSimple{ATTRIBUTES}>", xml)
    )
    complex_codes = (text_in(each, "w:instrText") for each in _FIELD_STEP.split(xml))
    for code in (*simple, *complex_codes):
        if found := _ACTIVE_FIELD.match(code.strip(' "')):
            what = "a field that runs a program or reads another file"
            yield scripts.Hazard(what, None, found[0])
