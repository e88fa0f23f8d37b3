"""Brings the tags of edited elements up to date, and writes those that can no longer be implied."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from barkup.document.nodes import TEXT, Node, elements
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import ParseContext
from barkup.formats.html.reader import HtmlFile
from barkup.formats.html.syntax import (
    FIRST_NEWLINE,
    STRAY,
    SYNTAX,
    TEXT_ESCAPING,
    escaping_in,
    lower,
)
from barkup.formats.html.tree import ends_in_space
from barkup.formats.tags import store, touched_ids, with_numbers_as_text
from barkup.formats.tags.file import Margins, Tags
from barkup.formats.tags.layout import TagLayout
from barkup.formats.tags.runs import SPACE, is_space, respelled, text_run
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.patch.draft import Draft, Placement, Stretch
from barkup.text.sequences import differing

_BLOCKS = kinds.ENDS_PARAGRAPH | kinds.TABLE_PARTS | {"option", "optgroup"}
_INLINE = HTML_NAMES - _BLOCKS - kinds.IN_HEAD - kinds.WORDLESS - {"body", "source", "track"}
_IMPLIED_BY = {"tbody": {"tr"}, "tr": kinds.CELLS, "colgroup": {"col"}, "html": {"head"}}
_ONLY_IN_A_BODY = re.compile(r"(?i)<!doctype|</(?:p|br|head|body|html)\b|<[a-z]")


def context_of(draft: Draft, node_id: str) -> ParseContext:
    """Work out how the inside of an element is parsed, from its ancestors."""
    context = ParseContext("")
    for node in map(draft.node, reversed(list(draft.lineage(node_id)))):
        context = context.of_child(lower(node.type), node.attributes)
    return context


def settle(draft: Draft) -> None:
    """Tidy a patched page so that its sources, put end to end, are read back as its tree."""
    layout, file = TagLayout(draft, _is_inline), draft.original.note
    for node_id in touched_ids(draft):
        if node_id not in draft.verbatim and context_of(draft, node_id).key == "table":
            _put_rows_in_sections(draft, draft.subtree(node_id))
    for node_id in touched_ids(draft):
        old, context = draft.subtree(node_id), context_of(draft, node_id)
        node = with_numbers_as_text(_in_one_case(old, context, file))
        if node_id not in draft.verbatim:
            node = layout.tidy(node)
        store(draft, old, _respelled(node, context, draft))
    for node_id in _share_out(draft):
        old = draft.subtree(node_id)
        store(draft, old, _respelled(old, context_of(draft, node_id), draft))
    for node_id in touched_ids(draft):
        if node_id not in draft.verbatim:
            _write_needed_tags(draft, draft.subtree(node_id))


def _is_inline(node: Node) -> bool | None:
    name = lower(node.type)
    return False if name in _BLOCKS else name in _INLINE or None


def _put_rows_in_sections(draft: Draft, table: Node) -> None:
    """Move rows that are directly in a table into a `tbody`, open or implied, as a browser does."""
    while first := next((child for child in table.children if lower(child.type) == "tr"), None):
        children = [child for child in table.children if child.id]
        place = children.index(first)
        earlier = children[place - 1] if place else None
        if earlier and earlier.type == "tbody" and earlier.source and not earlier.source.end:
            section = earlier
        else:
            section = Node(draft.mint("tbody"), "tbody", source=Tags("", ""))
            draft.insert(section, Placement("before", first.id))
        for row in takewhile(lambda child: lower(child.type) == "tr", children[place:]):
            draft.move(row.id, Placement("parentId", section.id))
        table = draft.subtree(table.id)


def _in_one_case(node: Node, context: ParseContext, file: HtmlFile) -> Node:
    """Put HTML's names in lower case.

    SVG and Vue keep theirs, but merge attributes that differ only in case.
    """
    as_written = context.foreign or file.components
    names: dict[str, str] = {}
    for key in node.attributes:
        names.setdefault(lower(key), key if as_written else lower(key))
    if list(names.values()) != list(node.attributes):
        node = node.with_attributes({names[lower(k)]: each for k, each in node.attributes.items()})
    return node if as_written else node._replace(type=context.key)


def _respelled(node: Node, context: ParseContext, draft: Draft) -> Node:
    """Give an element with sources that agree with its type, attributes and runs."""
    file, before = draft.original.note, draft.original.find(node.id)
    children = respelled(node, before, escaping_in(context), file, _with_source)
    node, void = node.with_children(children), context.key in kinds.VOID
    if margins := _margins(node, draft):
        return node._replace(source=margins)
    old = Tags("", "") if isinstance(node.source, Margins | None) else node.source
    closable = context.may_close_itself(file.components)
    named = SYNTAX.start.fullmatch(old.start)
    if node.source and not old.start and not node.attributes:
        return node._replace(source=Tags("", old.end and SYNTAX.end_tag(node, old.end)))
    ending = "/>" if context.foreign else ">"
    start = SYNTAX.start_tag(node, old.start, file.void_ending if void else ending, file)
    start = _with_fitting_ending(start, node, context, closable)
    same_name = named is not None and lower(named[1]) == lower(node.type)
    if void or (closable and _closes_itself(start)):
        end = ""
    elif same_name and _still_ends(node, old, closable):
        end = old.end
    else:
        end = SYNTAX.end_tag(node, old.end)
    if children and context.key in kinds.SKIPS_NEWLINE and start.endswith(">"):
        # A browser skips the first line break, so content that starts with one needs another.
        first = children[0]
        if not first.id and FIRST_NEWLINE.match(first.source):
            start += file.newline
    return node._replace(source=Tags(start, end))


def _margins(node: Node, draft: Draft) -> Margins | None:
    """Give the margins of a root that must stay without tags, or else None.

    A root that is given attributes gains tags, unless an edit has changed its margins.
    """
    if draft.parent_id(node.id) or not isinstance(node.source, Margins):
        return None
    file: HtmlFile = draft.original.note
    as_read = file.outside(node) == (file.prolog, file.epilog)
    return None if node.attributes and as_read else node.source


def _still_ends(node: Node, old: Tags, closable: bool) -> bool:
    """Tell whether the old end tag can stay: it is left out, or it is that of any heading."""
    if not old.end:
        return not (closable and _closes_itself(old.start))
    found = SYNTAX.end.fullmatch(old.end)
    return found is not None and {node.type, lower(found[1])} <= kinds.HEADINGS


def _with_fitting_ending(start: str, node: Node, context: ParseContext, closable: bool) -> str:
    """Drop the `/` of a start tag that now has content, and a line break that is not skipped."""
    tag = SYNTAX.start.fullmatch(start)
    if tag is None:
        return start
    name, attributes, ending = tag.groups()
    inside, _, skipped = ending.partition(">")
    if closable and node.children and inside.endswith("/"):
        inside = inside.rstrip(SPACE + "/")
    line_break = skipped if context.key in kinds.SKIPS_NEWLINE else ""
    return f"<{name}{attributes}{inside}>{line_break}"


def _closes_itself(start: str) -> bool:
    tag = SYNTAX.start.fullmatch(start)
    return tag is not None and tag[3].endswith("/>")


def _with_source(child: Node) -> Node:
    """Spell a comment or stray tag that a patch added."""
    if child.source is not None:
        return child
    return child._replace(source=child.text if child.type == STRAY else f"<!--{child.text}-->")


def _write_needed_tags(draft: Draft, node: Node) -> None:
    """Write the omitted tags of an element and its children that a browser would not now imply."""
    before = draft.original.find(node.id)
    olds = before.children if before and before.type == node.type else ()
    start, old_end, end = differing(olds, node.children)
    # An element's follower may be two places on, past white space, so look that far back.
    low = max(start - 2, 0)
    followers = dict(_followers(olds, low, old_end))
    for child_id, follower in _followers(node.children, low, end):
        if child_id not in followers or _identity(followers[child_id]) != _identity(follower):
            _end_if_needed(draft, child_id, node, follower)
    if isinstance(node.source, Margins):
        return
    if not node.source.start and (not _is_implied(node) or _hides_a_gap(draft, node)):
        _write_tags(draft, node.id, f"<{node.type}>")
    elif _is_open(draft, node) and ends_in_space(node):
        _write_tags(draft, node.id)


def _followers(children: Sequence[Node], start: int, end: int) -> Iterator[tuple[str, Node | None]]:
    """Give the id of each child in a range that has no end tag, with the node that follows it."""
    for place, child in enumerate(children[start:end], start):
        if child.id and child.source and not child.source.end:
            after = (each for each in children[place + 1 : place + 3] if not is_space(each))
            yield child.id, next(after, None)


def _identity(node: Node | None) -> object:
    return node and (node.id, node.type, node.text)


def _is_open(draft: Draft, node: Node) -> bool:
    """Tell whether an element lacks an end tag that it could have."""
    if node.source.end:
        return False
    context = context_of(draft, node.id)
    closable = context.may_close_itself(draft.original.note.components)
    return context.key not in kinds.VOID and not (closable and _closes_itself(node.source.start))


def _end_if_needed(draft: Draft, node_id: str, parent: Node, follower: Node | None) -> None:
    """Write an element's end tag, unless what follows it ends it anyway."""
    node = draft.node(node_id)
    if node.type not in kinds.ENDED_BY:
        ended = False
    elif follower is None:
        ended = parent.type in kinds.ENDS_ITS_CONTENT or node.type in ("option", *kinds.RUBY)
    else:
        written = follower.id and (follower.source.start or follower.type == "body")
        ended = bool(written) and follower.type in kinds.ENDED_BY[node.type]
    if not ended and node_id not in draft.verbatim and _is_open(draft, node):
        _write_tags(draft, node_id)


def _write_tags(draft: Draft, node_id: str, start: str = "") -> None:
    """Give an element an end tag, and the start tag `start` if that is not empty."""
    node = draft.subtree(node_id)
    end = "" if node.type in kinds.VOID else node.source.end or f"</{node.type}>"
    draft.update(node._replace(source=Tags(start or node.source.start, end)))
    count = len(node.children)
    for child_id, follower in _followers(node.children, max(count - 2, 0), count):
        if follower is None:
            _end_if_needed(draft, child_id, node, None)


def _hides_a_gap(draft: Draft, node: Node) -> bool:
    """Tell whether something follows an empty, implied body, which a browser would put last."""
    if node.type != "body" or node.children or node.source.end:
        return False
    root = draft.subtree(draft.original.root.id)
    after = root.source.end if isinstance(root.source, Margins) else ""
    unended = not root.source.end and draft.original.note.around(root)[1]
    return bool(after or unended or root.children[-1].id != node.id)


def _is_implied(node: Node) -> bool:
    """Tell whether a browser would supply this element, given what it starts with."""
    first = node.children[0] if node.children else None
    if first is None:
        return node.type in ("head", "body") or (node.type == "p" and bool(node.source.end))
    if node.type == "body":
        words = first.type == TEXT and first.source[0] not in f"{SPACE}\f"
        return words or (bool(first.id and first.source.start) and first.type not in kinds.IN_HEAD)
    return first.type in (kinds.IN_HEAD if node.type == "head" else _IMPLIED_BY.get(node.type, ()))


def _share_out(draft: Draft) -> Sequence[str]:
    """Share out a fragment's top level among its implied elements, as a browser would.

    A piece of a page has no `html`, `head` or `body` tag, and no edit should give it one. So each
    node must be in the element where it will be read back. Return the ids of the elements whose
    content changed.
    """
    if not isinstance(draft.node(draft.original.root.id).source, Margins):
        return ()
    root = draft.subtree(draft.original.root.id)
    parts = elements(root)
    if [(each.type, *each.source) for each in parts] != [("head", "", ""), ("body", "", "")]:
        return ()
    head, body = parts
    ids = {root.id, head.id, body.id}
    if ids.isdisjoint(draft.touched) or ids & draft.verbatim or _is_shared_out(root, head, body):
        return ()
    between = [child for child in root.children if not child.id]
    last = [_run(root.source.end)] if root.source.end else []
    rest = [*head.children, *between, *body.children, *last]
    before = _take_leading(rest, in_head=False)
    in_head = _take_leading(rest, in_head=True)
    between = _take_trailing_space(in_head)
    after = _take_trailing_space(rest)
    # In a whole page, an element means something else in the head than in the body.
    if draft.original.note.doctype and elements(head) != [each for each in in_head if each.id]:
        return ()
    margins = Margins(root.source.start + _spelling(before), _spelling(after))
    draft.update(root._replace(source=margins))
    draft.splice([(Stretch(head.id), in_head), (Stretch(body.id), rest)])
    draft.splice([(Stretch(root.id, head.id, body.id), between)])
    return head.id, body.id


def _is_shared_out(root: Node, head: Node, body: Node) -> bool:
    """Tell whether a fragment's nodes are already where a browser would put them."""
    first, last = list(body.children[:1]), list(body.children[-1:])
    if (
        _take_leading(first, in_head=True)
        or _take_trailing_space(last)
        or (root.source.end and not last)
    ):
        return False
    if not head.children:
        return len(root.children) == 2
    fits = all(_fits_the_head(child) for child in head.children)
    return fits and bool(head.children[0].id) and not is_space(head.children[-1])


def _fits_the_head(node: Node) -> bool:
    """Tell whether a node can come before the body without opening it."""
    if node.type == STRAY:
        return not _ONLY_IN_A_BODY.match(node.source)
    return lower(node.type) in kinds.IN_HEAD if node.id else node.type != TEXT or is_space(node)


def _take_leading(nodes: list[Node], *, in_head: bool) -> list[Node]:
    """Remove and return the leading nodes that come before a browser opens the head.

    With `in_head`, take those that come before it opens the body.
    """
    fitting = (_fits_the_head(node) and (in_head or not node.id) for node in nodes)
    count = next((at for at, fits in enumerate(fitting) if not fits), len(nodes))
    taken = nodes[:count]
    del nodes[:count]
    raw = nodes[0].source if nodes and nodes[0].type == TEXT else ""
    if (words := raw.lstrip(SPACE)) != raw:
        taken.append(_run(raw.removesuffix(words)))
        nodes[0] = _run(words)
    return taken


def _take_trailing_space(nodes: list[Node]) -> list[Node]:
    """Remove and return the white space at the end of the nodes."""
    space = ""
    while nodes and nodes[-1].type == TEXT and (raw := nodes[-1].source)[-1] in SPACE:
        words = raw.rstrip(SPACE)
        space = raw[len(words) :] + space
        nodes[-1:] = [_run(words)] if words else []
    return [_run(space)] if space else []


def _run(raw: str) -> Node:
    return text_run(TEXT_ESCAPING.read(raw), raw)


def _spelling(runs: Sequence[Node]) -> str:
    return "".join([run.source for run in runs])
