"""Adds a comment on some words, or a reply to a comment."""

import re
from collections.abc import Iterator
from itertools import count

from barkup.document.issues import Refusal
from barkup.document.nodes import HIDDEN, TEXT, Node, text_of, walk
from barkup.document.suggestions import not_trackable
from barkup.formats.word.anchors import PARAGRAPH_ID, thread_id_of
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import tag, with_attribute
from barkup.formats.word.inlines import hidden, marker_id, new_element
from barkup.formats.word.nodes import PARAGRAPHS, Run, Shell, new_shell, opened, shell_of, write
from barkup.formats.word.package import DECLARATION, NO_COMMENTS
from barkup.formats.word.reader import read_part
from barkup.patch.draft import Placement
from barkup.patch.inline.wrapping import wrap_words

DEFAULT_AUTHOR = "barkup"
"""The name on a comment or a revision whose author was not given."""
_W14 = "http://schemas.microsoft.com/office/word/2010/wordml"
_NO_THREADS = f'{DECLARATION}<w15:commentsEx xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml"/>'
_THREAD_RELATIONSHIPS = "http://schemas.microsoft.com/office/2011/relationships"


def add_comment(edit: Edit, node_id: str, find: str | None, text: str) -> None:
    """Comment on the words `find` in a node, or on all its words. In a comment, this is a reply."""
    label = edit.fresh_id()
    if (parent := _comment_around(edit, node_id)) is not None:
        _reply(edit, parent, label, text)
        return
    if find is None:
        _anchor_all_words(edit, node_id, label)
    else:
        wrap_words(edit.draft.subtree(node_id), find, "comment", {"label": label}, edit.draft)
        _anchor_marked_words(edit, node_id, label)
    _add_aside(edit, label, text)


def _anchor_all_words(edit: Edit, node_id: str, label: str) -> None:
    """Put anchors before the first words of a node, and after its last."""
    draft = edit.draft
    lines = [n for n in walk(draft.subtree(node_id)) if n.type in PARAGRAPHS and text_of(n)]
    lines = lines or [draft.subtree(node_id)]
    if not text_of(lines[0]):
        raise Refusal("no-text", "There are no words here to comment on.", node_id=node_id)
    _check_place(edit, lines[0].id)
    _check_place(edit, lines[-1].id)
    start, *end = _anchors(label)
    draft.set_children(lines[0].id, [start, *lines[0].children])
    draft.set_children(lines[-1].id, [*draft.subtree(lines[-1].id).children, *end])


def _comment_around(edit: Edit, node_id: str) -> Node | None:
    lineage = [edit.draft.node(each) for each in edit.draft.lineage(node_id)]
    match lineage:
        case [*_, aside, part, _] if part.type == "comments":
            return aside
    return None


def _check_place(edit: Edit, node_id: str) -> None:
    if edit.nearest(node_id, ("header", "footer", "comments", "shape")):
        message = "Word has no comments in a header, a footer, a text box or another comment."
        raise not_trackable(message, node_id, 'To reply to a comment, give its "id".')


def _anchors(label: str) -> list[Node]:
    """Make the start and the end of a comment's range, and the reference that follows them."""
    start, end, reference = "w:commentRangeStart", "w:commentRangeEnd", "w:commentReference"
    return [
        hidden(start, Shell(tag(start, {"w:id": label}))),
        hidden(end, Shell(tag(end, {"w:id": label}))),
        hidden(reference, Run(content=tag(reference, {"w:id": label}))),
    ]


def _anchor_marked_words(edit: Edit, node_id: str, label: str) -> None:
    """Put anchors around the words that have just been marked with a comment."""

    def is_marked(node: Node) -> bool:
        return any(
            mark.type == "comment" and mark.attribute("label") == label for mark in node.marks
        )

    draft, (start, *end) = edit.draft, _anchors(label)
    for holder in walk(draft.subtree(node_id)):
        if places := [at for at, each in enumerate(holder.children) if is_marked(each)]:
            _check_place(edit, holder.id)
            line, first, last = holder.children, places[0], places[-1] + 1
            draft.set_children(
                holder.id, [*line[:first], start, *line[first:last], *end, *line[last:]]
            )
            return


def _comments_part(edit: Edit) -> str:
    """Give the id of the part that holds the comments, which is made if the file lacks it."""
    for part in edit.root.children:
        if part.type == "comments":
            return part.id
    name = edit.ensure_part("comments", NO_COMMENTS)
    new = read_part(edit.package, name, "comments", NO_COMMENTS)
    assert new is not None, "The text has a root."
    part_id = edit.draft.mint("comments")
    edit.draft.insert(new._replace(id=part_id), Placement("parentId", edit.original.root.id))
    return part_id


def _add_aside(edit: Edit, label: str, text: str, reply_to: object = None) -> str:
    """Add the element that holds a comment's own words, and give its id."""
    draft, part_id = edit.draft, _comments_part(edit)
    author, date = draft.signature.author or DEFAULT_AUTHOR, draft.signature.date
    signed = {"w:id": label, "w:author": author} | ({"w:date": date} if date else {})
    paragraphs = [
        Node(draft.mint("p"), "p", children=(Node("", TEXT, text=line),))
        for line in text.splitlines()
        if line.strip()
    ]
    shell = new_shell("w:comment", signed)
    aside = new_element("aside", shell, paragraphs, label=label, author=author, reply_to=reply_to)
    edit.set_source(part_id, opened(draft.node(part_id).source))
    aside_id = draft.mint("aside")
    draft.insert(aside._replace(id=aside_id), Placement("parentId", part_id))
    return aside_id


def _reply(edit: Edit, comment: Node, label: str, text: str) -> None:
    """Add a reply to a comment's thread. A thread is flat, and is anchored in one place."""
    draft, part_id = edit.draft, _comments_part(edit)
    first = comment.attribute("reply-to", comment.attribute("label"))
    parent = next(n for n in draft.subtree(part_id).children if n.attribute("label") == first)
    reply_id = _add_aside(edit, label, text, first)
    unused = _unused_paragraph_ids(edit)
    parent_key, own_key = (_thread_id(edit, each, unused) for each in (parent.id, reply_id))
    name = edit.ensure_part("commentsExtended", _NO_THREADS, _THREAD_RELATIONSHIPS)
    if f'paraId="{parent_key}"' not in edit.package.text(name):
        entry = {"w15:paraId": parent_key}
        edit.package = edit.package.with_child(name, tag("w15:commentEx", entry))
    entry = {"w15:paraId": own_key, "w15:paraIdParent": parent_key}
    edit.package = edit.package.with_child(name, tag("w15:commentEx", entry))
    # The reader looks threads up in the package.
    edit.package = edit.package.with_text(edit.part_name(part_id), write(draft.subtree(part_id)))
    _anchor_beside(edit, first, label)


def _anchor_beside(edit: Edit, first: object, label: str) -> None:
    """Put each anchor of a reply after the like anchor of the `first` comment in its thread."""
    added = {each.text: each for each in _anchors(label)}
    for holder in list(walk(edit.root)):
        line: list[Node] = []
        for each in holder.children:
            line.append(each)
            if each.type == HIDDEN and each.text in added and marker_id(each) == first:
                line.append(added[each.text])
        if len(line) > len(holder.children):
            edit.draft.set_children(holder.id, line)


def _thread_id(edit: Edit, comment_id: str, unused: Iterator[str]) -> str:
    """Give the id by which a thread knows a comment, having made one if need be."""
    comment = edit.draft.subtree(comment_id)
    if known := thread_id_of(comment):
        return known
    if not comment.children or comment.children[-1].type not in PARAGRAPHS:
        message = "This comment does not end in a paragraph, so it takes no reply."
        raise not_trackable(message, comment_id)
    last, new = comment.children[-1], next(unused)
    shell = shell_of(last) if last.source else new_shell("w:p")
    start = with_attribute(with_attribute(shell.start, "xmlns:w14", _W14), PARAGRAPH_ID, new)
    edit.set_source(last.id, shell._replace(start=start))
    return new


def _unused_paragraph_ids(edit: Edit) -> Iterator[str]:
    xml = "".join(map(write, edit.root.children))
    used = {each.upper() for each in re.findall(r'paraId="(\w+)"', xml)}
    return (name for number in count(1) if (name := f"{number:08X}") not in used)
