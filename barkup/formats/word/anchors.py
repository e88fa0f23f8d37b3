"""Keeps what no view shows through an edit: bookmarks, deletions, section breaks and anchors."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.document.nodes import HIDDEN, TEXT, Node, text_of, walk
from barkup.document.suggestions import not_trackable
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import (
    ATTRIBUTES,
    PARAGRAPH_PROPERTIES,
    attributes_of,
    child,
    with_attribute,
)
from barkup.formats.word.inlines import field_step, marker_id
from barkup.formats.word.nodes import (
    INLINE,
    PARAGRAPHS,
    WRAPPERS,
    Shell,
    inline_content,
    opened,
    own_xml,
    shell_of,
)

_RANGE_END = re.compile(rf"<w:(\w+Range|bookmark|perm)(Start|End)(?=\s){ATTRIBUTES}(?<=/)>")
_REFERENCE = re.compile(rf"<w:(footnote|endnote|comment)Reference(?=\s){ATTRIBUTES}>")
_COMMENT_ANCHORS = ("w:commentRangeStart", "w:commentRangeEnd", "w:commentReference")
PARAGRAPH_ID = "w14:paraId"
_DISPENSABLE = ("w:proofErr", "w:lastRenderedPageBreak", "w:r", "w:t", "between")
"""The hidden runs that say nothing, and so may go with the words around them."""


def _unseen(paragraph: Node) -> Iterator[Node]:
    return (n for n in inline_content(paragraph.children) if not n.id and n.type != TEXT)


def restore_unseen_runs(edit: Edit) -> None:
    """Put back each hidden run that a paragraph has lost, as it does when all its text is set."""
    pairs = [
        (old, new)
        for old, new in edit.versions()
        if (node := old or new) and node.type in PARAGRAPHS
    ]
    spare = Counter(run.source for _, new in pairs if new for run in _unseen(new))
    for old, new in pairs:
        if old is None or new is None or new.id in edit.draft.verbatim:
            continue
        first: list[Node] = []
        last: list[Node] = []
        has_begun = False
        for run in inline_content(old.children):
            if run.id or run.type == TEXT:
                has_begun = True
                continue
            spare[run.source] -= 1
            if spare[run.source] >= 0 or (run.type == HIDDEN and run.text in _DISPENSABLE):
                continue
            if field_step(run):
                raise half_a_field(new.id)
            is_start = not has_begun or (run.type == HIDDEN and (run.text or "").endswith("Start"))
            (first if is_start else last).append(run)
        if first or last:
            edit.draft.set_children(new.id, [*first, *new.children, *last])


def half_a_field(node_id: str) -> Refusal:
    message = "This would leave half of a field, such as a table of contents or a cross-reference."
    hint = "Remove all of the field's paragraphs, or change only the words beside it."
    return Refusal("foreign-syntax", message, node_id=node_id, hint=hint)


def hand_over_leads(edit: Edit) -> None:
    """Leave in place what stood unseen before a block that has been removed or moved."""
    draft = edit.draft
    for node_id in sorted(edit.moved - draft.verbatim):
        if node_id in draft and (shell := shell_of(draft.node(node_id))).lead:
            edit.set_source(node_id, shell._replace(lead=""))
    for old_holder, holder in list(edit.versions()):
        if old_holder and holder and holder.id not in draft.verbatim:
            for old in reversed(old_holder.children):
                if old.id and (lead := shell_of(old).lead) and not _has_stayed(edit, old.id):
                    _leave(edit, old.id, lead)


def _has_stayed(edit: Edit, node_id: str) -> bool:
    return node_id in edit.draft and node_id not in edit.moved


def _leave(edit: Edit, old_id: str, xml: str) -> None:
    """Put some unseen XML where a block is, or else where it was."""
    draft, original = edit.draft, edit.original
    lineage = list(original.lineage(old_id))
    block, holder = next(
        (block, holder)
        for block, holder in pairwise(lineage)
        if holder.id in draft and holder.type not in PARAGRAPHS | INLINE
    )
    place = original.order(holder).ordinals[block.id]
    heir = next((each.id for each in holder.children[place:] if _has_stayed(edit, each.id)), None)
    present = draft.subtree(holder.id).children
    if heir is None and present and re.search(r"<w:p[\s/>]", xml):
        heir = present[-1].id  # A deleted paragraph cannot be the last.
    if heir is None:
        shell = shell_of(draft.node(holder.id))
        edit.set_source(holder.id, shell._replace(end=xml + shell.end))
    else:
        shell = shell_of(draft.node(heir))
        edit.set_source(heir, shell._replace(lead=xml + shell.lead))


def keep_section_breaks(edit: Edit) -> None:
    """Keep each section break at the end of its section, whatever happens to its paragraph."""
    draft, original = edit.draft, edit.original
    for node_id in sorted(draft.touched | edit.moved):
        old, holder = original.find(node_id), original.index.parents.get(node_id)
        if old is None or old.type not in PARAGRAPHS or holder is None:
            continue
        section = child(shell_of(old).properties, "w:sectPr")
        if section is None or {node_id, holder} & draft.verbatim:
            continue
        if _has_stayed(edit, node_id):
            heir = _second_half(edit, old)
            if heir is None:
                continue
        else:
            heir = _last_before(edit, old, holder)
        if heir is None or "<w:sectPr" in heir.source.properties:
            message = "This paragraph ends a section, whose page layout and headers would be lost."
            raise Refusal("lost-content", message, node_id=node_id, hint="Keep it, even if empty.")
        for each, xml in ((node_id, ""), (heir.id, section.xml)):
            if each in draft:
                shell = shell_of(draft.node(each))
                properties = PARAGRAPH_PROPERTIES.with_children(shell.properties, {"w:sectPr": xml})
                edit.set_source(each, opened(shell)._replace(properties=properties))


def _second_half(edit: Edit, old: Node) -> Node | None:
    """Find the new paragraph that has taken over the last words of an old one."""
    siblings = edit.draft.subtree(edit.draft.parent_id(old.id) or "").children
    place = [each.id for each in siblings].index(old.id)
    news = takewhile(lambda each: each.id not in edit.original, siblings[place + 1 :])
    halves = (n for n in news if n.type in PARAGRAPHS and text_of(n).strip())
    return next((n for n in halves if text_of(old).rstrip().endswith(text_of(n).strip())), None)


def _last_before(edit: Edit, old: Node, holder_id: str) -> Node | None:
    """Find the paragraph that now stands just before the place that an old one has left."""
    if holder_id not in edit.draft:
        return None
    olds = [each.id for each in edit.original.node(holder_id).children]
    later = {each for each in olds[olds.index(old.id) + 1 :] if _has_stayed(edit, each)}
    before = list(takewhile(lambda n: n.id not in later, edit.draft.subtree(holder_id).children))
    last = before[-1] if before else None
    return last if last and last.type in PARAGRAPHS and last.id != old.id else None


class _RangeEnd(NamedTuple):
    """The start or the end of a bookmark, a comment's range or another range."""

    kind: str
    label: str
    """The `w:id` that both ends of the range have."""
    is_start: bool


def _range_ends(xml: str) -> Iterator[tuple[_RangeEnd, str]]:
    """Yield each end of a range in some XML, with its tag."""
    for found in _RANGE_END.finditer(xml):
        label = attributes_of(found[0]).get("w:id", "")
        yield _RangeEnd(found[1], label, found[2] == "Start"), found[0]


def _references(xml: str) -> set[tuple[str, str]]:
    """Give the kind and the label of each note or comment that some XML refers to."""
    return {(n[1], attributes_of(n[0]).get("w:id", "")) for n in _REFERENCE.finditer(xml)}


def keep_ranges_whole(edit: Edit) -> None:
    """Put back the lost end of a range whose other end is still there.

    A bookmark that a table of contents leads to is kept whole, since that cannot be edited.
    """
    versions = list(edit.versions())
    present = {key for _, new in versions if new for key, _ in _range_ends(own_xml(new))}
    lost = {
        key: (old.id, xml)
        for old, _ in versions
        if old
        for key, xml in _range_ends(own_xml(old))
        if key not in present
    }
    of_contents = {end for end, (_, xml) in lost.items() if 'w:name="_Toc' in xml}
    for end, (node_id, xml) in reversed(lost.items()):
        is_half = end._replace(is_start=not end.is_start) not in lost
        if is_half or end._replace(is_start=True) in of_contents:
            _leave(edit, node_id, xml)


def settle_notes(edit: Edit) -> None:
    """Remove a note or comment along with its marker, and a comment's markers along with it."""
    draft, original = edit.draft, edit.original
    now = "".join([own_xml(new) for _, new in edit.versions() if new])
    unmarked = _references(edit.old_xml()) - _references(now)
    gone: set[str] = set()
    for part in original.root.children:
        if part.type not in ("footnotes", "endnotes", "comments"):
            continue
        kind = part.type.removesuffix("s")
        for aside in part.children:
            label = str(aside.attribute("label"))
            is_orphan = (kind, label) in unmarked or aside.attribute("reply-to") in gone
            if aside.id in draft and not is_orphan:
                if kind == "comment" and aside.id in draft.touched:
                    _keep_thread(edit, aside)
                continue
            if aside.id in draft:
                draft.remove(aside.id)
            elif kind != "comment" and not is_orphan:
                message = f"The text would still refer to the {kind} {label}."
                hint = f"Remove its marker in the text, and the {kind} goes too."
                raise Refusal("broken-link", message, node_id=aside.id, hint=hint)
            elif draft.signature.author and not is_orphan:
                raise not_trackable("Word does not track the removal of a comment.", aside.id)
            if kind == "comment":
                gone.add(label)
                if not draft.signature.author:
                    _forget_thread(edit, aside)
    if gone:
        _remove_comment_anchors(edit, gone)


def thread_id_of(comment: Node) -> str | None:
    """Give the id of a comment's last paragraph, by which its thread and its replies know it."""
    last = shell_of(comment.children[-1]).start if comment.children else ""
    return attributes_of(last).get(PARAGRAPH_ID)


def _keep_thread(edit: Edit, old: Node) -> None:
    """Move an edited comment's thread id to the paragraph that is now its last."""
    if (thread_id := thread_id_of(old)) is None:
        return
    blocks = edit.draft.subtree(old.id).children
    for block in blocks:
        shell, is_last = shell_of(block), block is blocks[-1]
        if is_last != (attributes_of(shell.start).get(PARAGRAPH_ID) == thread_id):
            start = with_attribute(shell.start, PARAGRAPH_ID, thread_id if is_last else None)
            edit.set_source(block.id, shell._replace(start=start))


def _forget_thread(edit: Edit, comment: Node) -> None:
    """Take a removed comment out of the parts that list threads."""
    entry = re.compile(
        rf'<\w+:comment(?:Ex|Id)\s[^>]*?:paraId="{re.escape(str(thread_id_of(comment)))}"[^>]*/>'
    )
    for kind in ("commentsExtended", "commentsIds"):
        name = edit.package.part(kind)
        if name and entry.search(text := edit.package.text(name)):
            edit.package = edit.package.with_text(name, entry.sub("", text))


def _remove_comment_anchors(edit: Edit, labels: set[str]) -> None:
    def is_anchor(run: Node) -> bool:
        return run.type == HIDDEN and run.text in _COMMENT_ANCHORS and marker_id(run) in labels

    def unanchored(xml: str) -> str:
        for found in (*_RANGE_END.finditer(xml), *_REFERENCE.finditer(xml)):
            is_of_comment = found[1] in ("commentRange", "comment")
            if is_of_comment and attributes_of(found[0]).get("w:id", "") in labels:
                xml = xml.replace(found[0], "")
        return xml

    def cleaned(run: Node) -> Node:
        if run.id:
            return run
        marks = [n for n in run.marks if n.type != "comment" or n.attribute("label") not in labels]
        if isinstance(run.source, Shell):
            run = run._replace(source=Shell(*map(unanchored, run.source)))
        return run._replace(marks=tuple(marks))

    for node in list(walk(edit.root)):
        if node.type in PARAGRAPHS | WRAPPERS:
            kept = tuple([cleaned(each) for each in node.children if not is_anchor(each)])
            if kept != node.children:
                edit.draft.set_children(node.id, kept)
        if isinstance(node.source, Shell):
            edit.set_source(node.id, Shell(*map(unanchored, node.source)))
