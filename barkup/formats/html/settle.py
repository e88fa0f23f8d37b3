"""Brings the tags of edited elements up to date, and writes those that can no longer be implied."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from barkup.document.nodes import TEXT, Node
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import Context
from barkup.formats.html.fragment import share_out
from barkup.formats.html.reader import HtmlFile
from barkup.formats.html.syntax import FIRST_NEWLINE, STRAY, SYNTAX, escaping_in, lower
from barkup.formats.html.tree import ends_in_space
from barkup.formats.tags import store, touched_ids, with_numbers_as_text
from barkup.formats.tags.file import Margins, Tags
from barkup.formats.tags.layout import Layout
from barkup.formats.tags.runs import SPACE, is_space, respelled
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.patch.draft import Draft, Placement
from barkup.text.sequences import differing

_BLOCKS = kinds.ENDS_PARAGRAPH | kinds.TABLE_PARTS | {"option", "optgroup"}
_INLINE = HTML_NAMES - _BLOCKS - kinds.IN_HEAD - kinds.WORDLESS - {"body", "source", "track"}
_IMPLIED_BY = {"tbody": {"tr"}, "tr": kinds.CELLS, "colgroup": {"col"}, "html": {"head"}}


def context_of(draft: Draft, node_id: str) -> Context:
    context = Context("")
    for node in map(draft.node, reversed(list(draft.lineage(node_id)))):
        context = context.of_child(lower(node.type), node.attributes)
    return context


def settle(draft: Draft) -> None:
    layout, file = Layout(draft, _is_inline), draft.original.note
    for node_id in touched_ids(draft):
        if node_id not in draft.verbatim and context_of(draft, node_id).key == "table":
            _put_rows_in_sections(draft, draft.subtree(node_id))
    for node_id in touched_ids(draft):
        old, context = draft.subtree(node_id), context_of(draft, node_id)
        node = with_numbers_as_text(_in_one_case(old, context, file))
        if node_id not in draft.verbatim:
            node = layout.tidy(node)
        store(draft, old, _respelled(node, context, draft))
    for node_id in share_out(draft):
        old = draft.subtree(node_id)
        store(draft, old, _respelled(old, context_of(draft, node_id), draft))
    for node_id in touched_ids(draft):
        if node_id not in draft.verbatim:
            _write_needed_tags(draft, draft.subtree(node_id))


def _is_inline(node: Node) -> bool | None:
    name = lower(node.type)
    return False if name in _BLOCKS else name in _INLINE or None


def _put_rows_in_sections(draft: Draft, table: Node) -> None:
    """A browser puts a table's own rows into the `tbody` that is open, or else implies one."""
    while rows := [child for child in table.children if lower(child.type) == "tr"][:1]:
        children = [child for child in table.children if child.id]
        place = children.index(rows[0])
        earlier = children[place - 1] if place else None
        if earlier and earlier.type == "tbody" and earlier.source and not earlier.source.end:
            section = earlier
        else:
            section = Node(draft.mint("tbody"), "tbody", source=Tags("", ""))
            draft.insert(section, Placement("before", rows[0].id))
        for row in takewhile(lambda child: lower(child.type) == "tr", children[place:]):
            draft.move(row.id, Placement("parentId", section.id))
        table = draft.subtree(table.id)


def _in_one_case(node: Node, context: Context, file: HtmlFile) -> Node:
    """HTML's names are in lower case. SVG's keep theirs, but two that differ by it are one."""
    as_written = context.foreign or file.components
    names: dict[str, str] = {}
    for key in node.attributes:
        names.setdefault(lower(key), key if as_written else lower(key))
    if list(names.values()) != list(node.attributes):
        node = node.with_attributes({names[lower(k)]: each for k, each in node.attributes.items()})
    return node if as_written else node._replace(type=context.key)


def _respelled(node: Node, context: Context, draft: Draft) -> Node:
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
    ending = file.void_ending if void else "/>" if context.foreign else ">"
    start = _with_fitting_ending(
        SYNTAX.start_tag(node, old.start, ending, file), node, context, closable
    )
    same_name = named is not None and lower(named[1]) == lower(node.type)
    if void or (closable and _closes_itself(start)):
        end = ""
    elif same_name and _still_ends(node, old, closable):
        end = old.end
    else:
        end = SYNTAX.end_tag(node, old.end)
    if children and context.key in kinds.SKIPS_NEWLINE and start.endswith(">"):
        start += file.newline * bool(not children[0].id and FIRST_NEWLINE.match(children[0].source))
    return node._replace(source=Tags(start, end))


def _margins(node: Node, draft: Draft) -> Margins | None:
    """Those of a root without tags. While they are the file's own, it may gain tags instead."""
    if draft.parent_id(node.id) or not isinstance(node.source, Margins):
        return None
    file: HtmlFile = draft.original.note
    as_read = file.outside(node) == (file.prolog, file.epilog)
    return None if node.attributes and as_read else node.source


def _still_ends(node: Node, old: Tags, closable: bool) -> bool:
    """An end tag may stay left out, and that of any heading ends a heading."""
    if not old.end:
        return not (closable and _closes_itself(old.start))
    found = SYNTAX.end.fullmatch(old.end)
    return found is not None and {node.type, lower(found[1])} <= kinds.HEADINGS


def _with_fitting_ending(start: str, node: Node, context: Context, closable: bool) -> str:
    tag = SYNTAX.start.fullmatch(start)
    if tag is None:
        return start
    inside, _, skipped = tag[3].partition(">")
    if closable and node.children and inside.endswith("/"):
        inside = inside.rstrip(SPACE + "/")
    return f"<{tag[1]}{tag[2]}{inside}>{skipped * (context.key in kinds.SKIPS_NEWLINE)}"


def _closes_itself(start: str) -> bool:
    tag = SYNTAX.start.fullmatch(start)
    return tag is not None and tag[3].endswith("/>")


def _with_source(child: Node) -> Node:
    if child.source is not None:
        return child
    return child._replace(source=child.text if child.type == STRAY else f"<!--{child.text}-->")


def _write_needed_tags(draft: Draft, node: Node) -> None:
    before = draft.original.find(node.id)
    olds = before.children if before and before.type == node.type else ()
    start, old_end, end = differing(olds, node.children)
    # An element is ended by the next that is not white space.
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
    """The elements without an end tag among some children, and what comes after each."""
    for place, child in enumerate(children[start:end], start):
        if child.id and child.source and not child.source.end:
            after = (each for each in children[place + 1 : place + 3] if not is_space(each))
            yield child.id, next(after, None)


def _identity(node: Node | None) -> object:
    return node and (node.id, node.type, node.text)


def _is_open(draft: Draft, node: Node) -> bool:
    if node.source.end:
        return False
    context = context_of(draft, node.id)
    closable = context.may_close_itself(draft.original.note.components)
    return context.key not in kinds.VOID and not (closable and _closes_itself(node.source.start))


def _end_if_needed(draft: Draft, node_id: str, parent: Node, follower: Node | None) -> None:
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
    node = draft.subtree(node_id)
    end = "" if node.type in kinds.VOID else node.source.end or f"</{node.type}>"
    draft.update(node._replace(source=Tags(start or node.source.start, end)))
    for child_id, follower in _followers(
        node.children, max(len(node.children) - 2, 0), len(node.children)
    ):
        if follower is None:
            _end_if_needed(draft, child_id, node, None)


def _hides_a_gap(draft: Draft, node: Node) -> bool:
    """An empty body without tags is read as coming last, after any space that followed it."""
    if node.type != "body" or node.children or node.source.end:
        return False
    root = draft.subtree(draft.original.root.id)
    after = root.source.end if isinstance(root.source, Margins) else ""
    unended = not root.source.end and draft.original.note.around(root)[1]
    return bool(after or unended or root.children[-1].id != node.id)


def _is_implied(node: Node) -> bool:
    """Whether a browser would supply this element, given what it starts with."""
    first = node.children[0] if node.children else None
    if first is None:
        return node.type in ("head", "body") or (node.type == "p" and bool(node.source.end))
    if node.type == "body":
        words = first.type == TEXT and first.source[0] not in f"{SPACE}\f"
        return words or (bool(first.id and first.source.start) and first.type not in kinds.IN_HEAD)
    return first.type in (kinds.IN_HEAD if node.type == "head" else _IMPLIED_BY.get(node.type, ()))
