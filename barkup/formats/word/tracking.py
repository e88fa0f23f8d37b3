"""How a Word file stores the suggestions and comments that the shared code asks for.

`patch/tracking/` weaves the difference that an edit makes into the document, from the leaves up.
Each node that it marks as inserted or deleted becomes raw XML at once. At the root, each stretch of
blocks that has changed is read again, and its nodes get the ids of the nodes that they stand for.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.nodes import HIDDEN, TEXT, Node, text_of
from barkup.document.suggestions import INSERTION, Decision, Suggestions, not_trackable
from barkup.formats.readback import with_neighbours
from barkup.formats.word.anchors import settle_notes, thread_id_of
from barkup.formats.word.comments import DEFAULT_AUTHOR, add_comment
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import (
    PARAGRAPH_PROPERTIES,
    RUN_PROPERTIES,
    element_at,
    escape,
    without,
)
from barkup.formats.word.formatting import untracked, write_words
from barkup.formats.word.inlines import field_step, hidden, marker_id
from barkup.formats.word.lines import RevisionIds, with_copies
from barkup.formats.word.nodes import (
    INLINE,
    JOINT,
    PARAGRAPHS,
    PARTS,
    SHOWS_PLACEHOLDER,
    Run,
    Shell,
    new_shell,
    opened,
    revision_of,
    shell_of,
    with_xml,
    without_property,
    write,
    write_inline,
    write_without_lead,
)
from barkup.formats.word.reader import PartReader, read_part
from barkup.formats.word.revisions import ANY_REVISION, Reviser, decided, paragraph_parts
from barkup.text.sequences import gaps, matching

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_INSERTED, _REMOVED = "w:ins", "w:del"
"""The types of a block that has become raw XML, which are also the names of its revision."""


class Revisions(Suggestions):
    """Word's revisions. One instance serves one patch."""

    reads_as_accepted = True
    keeps_spelling = True

    def __init__(self) -> None:
        self._inserted: dict[str, Node] = {}
        """The new blocks as the untracked edit has them, by id."""
        self._old_unseen: set[int] | None = None

    def default_author(self, document: Document) -> str | None:
        return DEFAULT_AUTHOR if document.note.asks_for_tracking else None

    def is_unseen(self, node: Node) -> bool:
        return not node.id and node.type != TEXT and node.text != "\n"

    def has_comments(self, document: Document) -> bool:
        return True

    def comment(self, draft: "Draft", node_id: str, find: str | None, text: str) -> None:
        add_comment(Edit(draft), node_id, find, text)

    def marked(self, node: Node, mark: Node, holder: Node, draft: "Draft") -> Sequence[Node]:
        reviser = Reviser(*draft.signature)
        name = _INSERTED if mark.type == INSERTION else _REMOVED
        if "comments" in (node.type, holder.type):
            return [node]  # A comment is no revision, and stays until its words have gone for good.
        is_block = node.type == JOINT or (node.id and node.type not in INLINE)
        if is_block and any(each.type == "comments" for each in draft.original.lineage(holder.id)):
            raise not_trackable("A comment's paragraphs cannot be added or removed with tracking.")
        if node.type == "td":
            raise not_trackable("Adding or removing a column cannot be tracked.", holder.id)
        if node.type == JOINT:
            shell = _as_new(node.source) if name == _INSERTED else node.source
            properties = reviser.with_mark(shell.properties, name)
            return [node._replace(source=shell._replace(properties=properties))]
        content = self._as_new_content(node, draft) if name == _INSERTED else _spelled(node)
        if node.type == TEXT or node.type in INLINE:
            xml = reviser.marked(write_inline([content._replace(marks=())]), name)
            # What someone else has inserted keeps their revision, around the deletion.
            outer = revision_of(content) or Shell("")
            return [hidden(name, Shell(outer.start + xml + outer.end))]
        if name == _INSERTED:
            self._inserted[node.id] = node
        xml = reviser.marked(write_without_lead(content), name)
        return [Node(node.id, name, source=Shell(xml, lead=shell_of(content).lead))]

    def _as_new_content(self, node: Node, draft: "Draft") -> Node:
        """Give a node as new content, without what belongs to the place that it was moved from."""
        if node.type in ("footnote", "endnote") or any(map(field_step, node.children)):
            message = "A move of a note or of part of a field cannot be tracked."
            raise not_trackable(message, node.id)
        inside = [
            self._as_new_content(each, draft)
            for each in node.children
            if self._is_new_or_seen(each, draft)
        ]
        source = _spelled(node).source
        if isinstance(source, Run):
            source = source._replace(properties=untracked(source.properties), continues=False)
        elif node.type == "a":
            # Word is reported to refuse a link inside an insertion, but it takes a field.
            source = _field_shell(_link_code(str(node.attribute("href", ""))))
        elif node.type == "field":
            source = _field_shell(str(node.attribute("code", "")))
        elif node.type in PARAGRAPHS:
            source = _as_new(source)
        elif node.id:
            properties = without(untracked(source.properties), "w:id")
            end = without(source.end, "w:bookmarkStart", "w:bookmarkEnd")
            source = Shell(source.start, properties, end)
        return node._replace(children=tuple(inside), marks=(), source=source)

    def _is_new_or_seen(self, node: Node, draft: "Draft") -> bool:
        """Tell whether a child is words, an element, or the anchor of a comment that is new."""
        if not self.is_unseen(node):
            return True
        if node.type != HIDDEN or not (node.text or "").startswith("w:comment"):
            return False
        comments = (part for part in draft.original.root.children if part.type == "comments")
        return all(
            each.attribute("label") != marker_id(node)
            for part in comments
            for each in part.children
        )

    def reformatted(self, old: Node, new: Node, draft: "Draft") -> Node | None:
        if old.type != TEXT and old.type not in PARAGRAPHS:
            return None
        kind = RUN_PROPERTIES if old.type == TEXT else PARAGRAPH_PROPERTIES
        reviser = Reviser(*draft.signature)
        properties = reviser.changed(kind, old.source.properties, new.source.properties)
        return with_xml(old, properties=properties)

    def paragraph_end(self, block: Node) -> Node | None:
        if not block.id or block.type in INLINE:
            return None
        return Node("", JOINT, text="\n", source=opened(shell_of(block)))

    def paragraphs(
        self, content: Sequence[Node], old: Node, new: Node, draft: "Draft"
    ) -> list[Node]:
        last = self.reformatted(old, new, draft) or old
        inside = tuple(self.folded(content, draft))
        return [last._replace(id=new.id, children=inside, source=opened(last.source))]

    def folded(self, children: Sequence[Node], draft: "Draft") -> Sequence[Node]:
        if children and children[0].type in PARTS:
            return [self._read_again(part, draft) for part in children]
        if children and children[-1].type in (_INSERTED, _REMOVED):
            children = _with_last_mark_kept(children, draft)
        return [
            _tidied(each, draft)
            for each in children
            if self._is_new_or_seen(each, draft)
            or each.text in (_INSERTED, _REMOVED)
            or self._is_old_unseen(each, draft)
        ]

    def _is_old_unseen(self, node: Node, draft: "Draft") -> bool:
        """Tell whether a hidden run is the original's own, and not one that the edit has moved."""
        if self._old_unseen is None:
            runs = (run for holder in draft.original for run in holder.children)
            self._old_unseen = {id(run.source) for run in runs if run.type != TEXT}
        return id(node.source) in self._old_unseen

    def _read_again(self, part: Node, draft: "Draft") -> Node:
        """Read the changed blocks of a woven part, in stretches that include their neighbours."""
        old = draft.original.find(part.id)
        if old is part or old is None:
            return part
        draft.copies.clear()
        edit = Edit(draft)
        reader = PartReader(edit.package, str(part.attribute("part")))
        blocks = _with_thread_ids(part, edit) if part.type == "comments" else part.children
        unchanged = set(map(id, old.children)) & set(map(id, blocks))
        ids = RevisionIds(edit, "".join([write(n) for n in old.children if id(n) not in unchanged]))
        changed = (place for place, each in enumerate(blocks) if id(each) not in unchanged)
        near = set(with_neighbours(changed, len(blocks)))
        children: list[Node] = []
        unseen = ""
        for is_near, places in groupby(range(len(blocks)), near.__contains__):
            stretch = [blocks[place] for place in places]
            if is_near:
                xml = (write(n) if id(n) in unchanged else ids.assigned(write(n)) for n in stretch)
                read, unseen = reader.blocks("".join(xml))
                stretch = _with_ids_of_twins(read, list(self._twins(stretch)), draft)
            children += stretch
        shell = opened(part.source)
        shell = shell._replace(end=unseen + shell.end)
        return part._replace(children=tuple(children), source=shell)

    def _twins(self, blocks: Sequence[Node]) -> Iterator[Node]:
        """Give the nodes whose ids the blocks that are read again should have."""
        for block in blocks:
            if block.id in self._inserted:
                yield self._inserted[block.id]
            elif block.type != _REMOVED:
                yield block.with_children(tuple(self._twins(block.children))) if block.id else block

    def settle(self, draft: "Draft", decision: Decision) -> None:
        edit, root = Edit(draft), draft.original.root
        for kind in ("styles", "numbering"):
            name = edit.package.part(kind)
            if name and ANY_REVISION.search(text := edit.package.text(name)):
                edit.package = edit.package.with_text(name, decided(text, decision))
        for part in root.children:
            text = write(part)
            if (new := decided(text, decision)) != text:
                read = read_part(edit.package, str(part.attribute("part")), part.type, new)
                assert read is not None, "The root element is never removed."
                draft.replace(_with_ids_of_twins([read], [part], draft)[0])
        settle_notes(Edit(draft))
        draft.verbatim |= draft.touched


def _link_code(href: str) -> str:
    """Write the code of the field that stands for a link."""
    address, _, anchor = href.replace('"', "%22").partition("#")
    code = f'HYPERLINK "{address}"' if address else "HYPERLINK"
    return f'{code} \\l "{anchor}"' if anchor else code


def _field_shell(code: str) -> Shell:
    """Write the runs that come before the result of a field, and after it."""
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    instruction = f'<w:r><w:instrText xml:space="preserve"> {escape(code)} </w:instrText></w:r>'
    return Shell(begin + instruction + separate, "", end)


def _as_new(shell: Shell) -> Shell:
    """Give a paragraph's XML without the revisions and the section break of its old place."""
    return new_shell("w:p", properties=without(untracked(shell.properties), "w:sectPr"))


def _spelled(node: Node) -> Node:
    """Give a run that has been cut its XML."""
    if node.type != TEXT or node.source.content:
        return node
    return with_xml(node, content=write_words(node.text or ""))


def _tidied(node: Node, draft: "Draft") -> Node:
    """Bring the XML of a run, or of an element whose content was revised, up to date."""
    old = draft.original.find(node.id) if node.id else None
    if old is None or old is node:
        return _spelled(node)
    if node.type == "shape":
        return with_copies(node, old)
    if node.type in ("span", "div") and node.children != old.children:
        return without_property(node, SHOWS_PLACEHOLDER)
    return node._replace(source=opened(node.source)) if node.children else node


def _with_last_mark_kept(blocks: Sequence[Node], draft: "Draft") -> Sequence[Node]:
    """Rearrange the revised paragraphs at the end of a holder as Word would have typed them.

    The last paragraph of the old version and that of the new share one mark, which is no revision.
    A heading or an item keeps a mark of its own, since pandoc drops words that would join one.
    """
    reviser, rest = Reviser(*draft.signature), list(blocks)
    added, gone = _last_paragraphs(rest, _INSERTED), _last_paragraphs(rest, _REMOVED)
    if added and gone:
        old, new = _paragraph(gone[-1]), _paragraph(added[-1])
        first = _paragraph(added[0])
        joined = with_xml(first, lead=old.source.lead).with_children(old.children + first.children)
        rearranged = [*rest, *gone[:-1], joined, *map(_paragraph, added[1:])]
        last = rearranged.pop()
    elif (added or gone) and rest and rest[-1].type in PARAGRAPHS:
        kept, last = rest.pop(), _paragraph(blocks[-1])
        old, new = (kept, last) if added else (last, kept)
        if "<w:sectPr" in kept.source.properties or _is_mark_revised(kept.source.properties):
            return blocks
        properties = reviser.with_mark(kept.source.properties, blocks[-1].type)
        kept = kept._replace(source=opened(kept.source)._replace(properties=properties))
        rearranged = [*rest, kept, *(added or gone)[:-1]]
    else:
        return blocks
    role = draft.file_note.styles.role(new.source.properties)
    if role.heading or role.list_id:
        return blocks
    before = without(old.source.properties, _REMOVED)
    properties = reviser.changed(PARAGRAPH_PROPERTIES, before, untracked(new.source.properties))
    return [*rearranged, with_xml(last, properties=properties)]


def _is_mark_revised(properties: str) -> bool:
    return ANY_REVISION.search(without(properties, "w:pPrChange")) is not None


def _last_paragraphs(blocks: list[Node], kind: str) -> list[Node]:
    """Take the inserted or removed paragraphs off the end of a list."""
    taken: list[Node] = []
    while blocks and blocks[-1].type == kind and re.match(r"\s*<w:p[\s>]", blocks[-1].source.start):
        taken.insert(0, blocks.pop())
    return taken


def _paragraph(block: Node) -> Node:
    """Open the raw XML of a paragraph as far as its properties."""
    element = element_at(block.source.start)
    assert element is not None, "The block is a paragraph."
    properties, content = paragraph_parts(element)
    shell = Shell(element.start, properties, element.end, block.source.lead)
    return Node(block.id, "p", children=(hidden(block.type, Shell(content)),), source=shell)


def _with_thread_ids(part: Node, edit: Edit) -> Sequence[Node]:
    """Give old comments the ids that a reply has added to them, which the weaving does not see."""
    name = str(part.attribute("part"))
    written = read_part(edit.package, name, part.type, edit.package.written.get(name, ""))
    latest = {each.attribute("label"): each for each in written.children} if written else {}

    def with_id(comment: Node) -> Node:
        twin = latest.get(comment.attribute("label"))
        if twin is None or thread_id_of(comment) or not thread_id_of(twin):
            return comment
        *others, last = comment.children
        last = with_xml(last, start=twin.children[-1].source.start)
        return comment.with_children((*others, last))

    return list(map(with_id, part.children))


def _with_ids_of_twins(nodes: Sequence[Node], twins: Sequence[Node], draft: "Draft") -> list[Node]:
    """Give elements that were read again the ids of their twins, or new ids if they have none."""
    read, olds = ([each for each in side if each.text is None] for side in (nodes, twins))

    def key(node: Node) -> tuple[str, str]:
        return "p" if node.type in PARAGRAPHS else node.type, text_of(node)

    pairs = matching(list(map(key, read)), list(map(key, olds)))
    partners = {id(read[at]): olds[twin_at] for at, twin_at in pairs}
    for start, end, twin_start, twin_end in gaps(pairs, len(read), len(olds)):
        for node, twin in zip(read[start:end], olds[twin_start:twin_end], strict=False):
            if key(node)[0] == key(twin)[0]:
                partners[id(node)] = twin

    def named(node: Node) -> Node:
        twin = partners.get(id(node))
        if twin and node.type in PARAGRAPHS and "n" in node.attributes and "n" in twin.attributes:
            node = node.with_attributes(node.attributes | {"n": twin.attributes["n"]})
        inside = _with_ids_of_twins(node.children, twin.children if twin else (), draft)
        node_id = twin.id if twin else draft.mint(f"read {node.type}")
        return node._replace(id=node_id, children=tuple(inside))

    return [each if each.text is not None else named(each) for each in nodes]
