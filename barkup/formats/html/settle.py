"""Brings the tags of edited elements up to date, and writes those that can no longer be implied."""

from collections.abc import Iterator
from itertools import takewhile

from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import Context
from barkup.formats.html.reader import HtmlFile
from barkup.formats.html.syntax import FIRST_NEWLINE, STRAY, SYNTAX, escaping_in, lower
from barkup.formats.html.tree import ends_in_space
from barkup.formats.tags import store, touched_ids, with_numbers_as_text
from barkup.formats.tags.layout import Layout
from barkup.formats.tags.runs import SPACE, is_space, joined
from barkup.formats.tags.spelling import Tags
from barkup.model.nodes import TEXT, Node
from barkup.patch.draft import Draft, Placement

_PREFORMATTED = kinds.SKIPS_NEWLINE | kinds.RAW_TEXT | kinds.ESCAPABLE_TEXT
_BLOCKS = kinds.ENDS_PARAGRAPH | kinds.TABLE_PARTS | {"option", "optgroup"}
_IMPLIED_BY = {"tbody": {"tr"}, "tr": kinds.CELLS, "colgroup": {"col"}, "html": {"head"}}


def context_of(draft: Draft, node_id: str) -> Context:
    context = Context("")
    for node in map(draft.node, reversed(list(draft.lineage(node_id)))):
        context = context.of_child(lower(node.type), node.attributes)
    return context


def settle(draft: Draft) -> None:
    layout = Layout(draft, keeps_space, lambda node: lower(node.type) in _BLOCKS)
    for node_id in touched_ids(draft):
        if node_id not in draft.verbatim and context_of(draft, node_id).key == "table":
            _put_rows_in_sections(draft, draft.subtree(node_id))
    touched = touched_ids(draft)
    for node_id in touched:
        old, context = draft.subtree(node_id), context_of(draft, node_id)
        node = with_numbers_as_text(_in_one_case(old, context))
        if node_id not in draft.verbatim:
            node = layout.tidy(node)
        store(draft, old, _respelled(node, context, draft.original.note))
    for node_id in touched:
        if node_id not in draft.verbatim:
            _write_needed_tags(draft, draft.subtree(node_id))


def keeps_space(node: Node) -> bool | None:
    return lower(node.type) in _PREFORMATTED or None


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


def _in_one_case(node: Node, context: Context) -> Node:
    """HTML's names are in lower case. SVG's keep theirs, but two that differ by it are one."""
    names: dict[str, str] = {}
    for key in node.attributes:
        names.setdefault(lower(key), key if context.foreign else lower(key))
    if list(names.values()) != list(node.attributes):
        node = node.with_attributes({names[lower(k)]: each for k, each in node.attributes.items()})
    return node if context.foreign else node._replace(type=context.key)


def _respelled(node: Node, context: Context, file: HtmlFile) -> Node:
    children = tuple(map(_with_source, joined(node.children, escaping_in(context), file)))
    node, void = node.with_children(children), context.key in kinds.VOID
    old = node.source or Tags("", "")
    named = SYNTAX.start.fullmatch(old.start)
    if node.source and not old.start and not node.attributes:
        return node._replace(source=Tags("", old.end and SYNTAX.end_tag(node, old.end)))
    ending = file.void_ending if void else "/>" if context.foreign else ">"
    start = _with_fitting_ending(SYNTAX.start_tag(node, old.start, ending, file), node, context)
    same_name = named is not None and lower(named[1]) == lower(node.type)
    if void or (context.foreign and _closes_itself(start)):
        end = ""
    elif same_name and _still_ends(node, old, context):
        end = old.end
    else:
        end = SYNTAX.end_tag(node, old.end)
    if children and context.key in kinds.SKIPS_NEWLINE and start.endswith(">"):
        start += file.newline * bool(not children[0].id and FIRST_NEWLINE.match(children[0].source))
    return node._replace(source=Tags(start, end))


def _still_ends(node: Node, old: Tags, context: Context) -> bool:
    """An end tag may stay left out, and that of any heading ends a heading."""
    if not old.end:
        return not (context.foreign and _closes_itself(old.start))
    found = SYNTAX.end.fullmatch(old.end)
    return found is not None and {node.type, lower(found[1])} <= kinds.HEADINGS


def _with_fitting_ending(start: str, node: Node, context: Context) -> str:
    tag = SYNTAX.start.fullmatch(start)
    if tag is None:
        return start
    inside, _, skipped = tag[3].partition(">")
    if context.foreign and node.children and inside.endswith("/"):
        inside = inside.rstrip(SPACE + "/")
    return f"<{tag[1]}{tag[2]}{inside}>{skipped * (context.key in kinds.SKIPS_NEWLINE)}"


def _closes_itself(start: str) -> bool:
    tag = SYNTAX.start.fullmatch(start)
    return tag is not None and tag[3].endswith("/>")


def _with_source(child: Node) -> Node:
    if child.id or child.source is not None:
        return child
    return child._replace(source=child.text if child.type == STRAY else f"<!--{child.text}-->")


def _write_needed_tags(draft: Draft, node: Node) -> None:
    before = draft.original.find(node.id)
    followers = dict(_followers(before)) if before and before.type == node.type else {}
    for child_id, follower in _followers(node):
        if child_id not in followers or _identity(followers[child_id]) != _identity(follower):
            _end_if_needed(draft, child_id, node, follower)
    if not node.source.start and not _is_implied(node):
        _write_tags(draft, node.id, f"<{node.type}>")
    elif _is_open(draft, node) and ends_in_space(node):
        _write_tags(draft, node.id)


def _followers(parent: Node) -> Iterator[tuple[str, Node | None]]:
    """The elements without an end tag, and what comes after each."""
    content = [child for child in parent.children if not is_space(child)]
    for child, follower in zip(content, [*content[1:], None], strict=False):
        if child.id and child.source and not child.source.end:
            yield child.id, follower


def _identity(node: Node | None) -> object:
    return node and (node.id, node.type, node.text)


def _is_open(draft: Draft, node: Node) -> bool:
    if node.source.end:
        return False
    context = context_of(draft, node.id)
    empty = _closes_itself(node.source.start) if context.foreign else context.key in kinds.VOID
    return not empty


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
    for child_id, follower in _followers(node):
        if follower is None:
            _end_if_needed(draft, child_id, node, None)


def _is_implied(node: Node) -> bool:
    """Whether a browser would supply this element, given what it starts with."""
    first = node.children[0] if node.children else None
    if first is None:
        return node.type in ("head", "body") or (node.type == "p" and bool(node.source.end))
    if node.type == "body":
        words = first.type == TEXT and first.source[0] not in f"{SPACE}\f"
        return words or (bool(first.id and first.source.start) and first.type not in kinds.IN_HEAD)
    return first.type in (kinds.IN_HEAD if node.type == "head" else _IMPLIED_BY.get(node.type, ()))
