"""A piece of a page has no `html`, `head` or `body` tag, and no edit should give it one.

So what stands at its top level is shared out among those three as a browser would share it.
"""

import re
from collections.abc import Sequence

from barkup.document.nodes import TEXT, Node, elements
from barkup.formats.html import elements as kinds
from barkup.formats.html.syntax import STRAY, TEXT_ESCAPING, lower
from barkup.formats.tags.file import Margins
from barkup.formats.tags.runs import SPACE, is_space, text_run
from barkup.patch.draft import Draft, Stretch

_ONLY_IN_A_BODY = re.compile(r"(?i)<!doctype|</(?:p|br|head|body|html)\b|<[a-z]")


def share_out(draft: Draft) -> Sequence[str]:
    """The ids of the elements whose content has changed."""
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
    before = _take(rest, in_head=False)
    in_head = _take(rest, in_head=True)
    between = _trailing_space(in_head)
    after = _trailing_space(rest)
    # In a whole page, an element means something else in the head than in the body.
    if draft.original.note.doctype and elements(head) != [each for each in in_head if each.id]:
        return ()
    margins = Margins(root.source.start + _spelling(before), _spelling(after))
    draft.update(root._replace(source=margins))
    draft.splice([(Stretch(head.id), in_head), (Stretch(body.id), rest)])
    draft.splice([(Stretch(root.id, head.id, body.id), between)])
    return head.id, body.id


def _is_shared_out(root: Node, head: Node, body: Node) -> bool:
    first, last = list(body.children[:1]), list(body.children[-1:])
    if _take(first, in_head=True) or _trailing_space(last) or (root.source.end and not last):
        return False
    if not head.children:
        return len(root.children) == 2
    fits = all(_fits_the_head(child) for child in head.children)
    return fits and bool(head.children[0].id) and not is_space(head.children[-1])


def _fits_the_head(node: Node) -> bool:
    if node.type == STRAY:
        return not _ONLY_IN_A_BODY.match(node.source)
    return lower(node.type) in kinds.IN_HEAD if node.id else node.type != TEXT or is_space(node)


def _take(nodes: list[Node], *, in_head: bool) -> list[Node]:
    """Take from the start all that comes before a browser opens the head, or else the body."""
    fitting = (_fits_the_head(node) and (in_head or not node.id) for node in nodes)
    count = next((at for at, fits in enumerate(fitting) if not fits), len(nodes))
    taken = nodes[:count]
    del nodes[:count]
    if (
        nodes
        and nodes[0].type == TEXT
        and (words := nodes[0].source.lstrip(SPACE)) != nodes[0].source
    ):
        taken.append(_run(nodes[0].source.removesuffix(words)))
        nodes[0] = _run(words)
    return taken


def _trailing_space(nodes: list[Node]) -> list[Node]:
    """Take the white space from the end."""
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
