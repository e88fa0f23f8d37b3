"""Takes one request through a whole document, a part at a time. All edits are kept, or none.

A part is shown as the edits before it have left it, so no change is made twice.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text
from barkup.document.syntax import Span
from barkup.editing.context import Part
from barkup.editing.context.room import size
from barkup.editing.conversation import Conversation
from barkup.editing.fanout import as_one, narrowed
from barkup.editing.loop import Edit, Steps, ended, finishing
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.editing.streaming import Previews
from barkup.patch.policy import Policy
from barkup.patch.quoting.splicing import differences
from barkup.patch.quoting.view import Quotable
from barkup.patch.result import Result
from barkup.patch.tracking.view import readable

PartOpener = Callable[[ShortIds, Part, Policy], Conversation]
"""Opens the conversation about one part of the document that the ids belong to."""
_ROOM_FOR_NODES = 0.8
"""The share of the budget that nodes may take, since their sizes are estimates."""
_MOST_PARTS_UNASKED = 50


def is_affordable(document: Document, budget: int) -> bool:
    """Tell whether a model may start a sweep. Only the app may spend more calls than that."""
    most = _MOST_PARTS_UNASKED * budget
    return size(document.root, most) <= most


def sweep(
    ids: ShortIds,
    open_for: PartOpener,
    policy: Policy,
    settings: Settings,
    earlier: list[Conversation],
    previews: Previews | None,
) -> Steps[Edit]:
    """Ask about every part in turn. `earlier` holds the conversation that asked for a sweep."""
    original, conversations = ids.document, list(earlier)
    results: list[Result] = []
    is_quoted = settings.for_document(original).edits == "quoted"
    parts = (_parts_of_text if is_quoted else _parts_of_tree)(lambda: ids.document, settings.budget)
    for part in parts:
        conversation = open_for(ids, part, narrowed(policy, original, ids.document))
        conversations.append(conversation)
        yield from finishing([conversation], previews, results)
        if conversation.status == "applied":
            results.append(conversation.result)
            ids = ids.after(conversation.result)
        elif conversation.status != "answered":
            return ended(original, conversation.result, conversations)
    edit = ended(original, as_one(original, results, policy), conversations)
    if edit.result.changes:
        # A part that needs no change says so, which is of no use beside an edit of the others.
        remarks = [each.message for each in conversations if each.status == "applied"]
        edit = replace(edit, message="\n\n".join(dict.fromkeys(filter(None, remarks))) or None)
    elif edit.message:
        edit = replace(edit, status="answered")
    # The parts adjoin, from the start of the document to its end.
    return replace(edit, coverage=1.0)


def _parts_of_text(present: Callable[[], Document], budget: int) -> Iterator[Part]:
    """Yield adjoining stretches of the text that a model quotes, as it is after each edit."""
    document, start = present(), 0
    view = readable(document)
    while True:
        end = _end_of_part(document, view, start, budget)
        yield Part(text=Span(start, end))
        if end == len(view.text):
            return
        if present() is not document:
            document, old = present(), view.text
            view = readable(document)
            end = _carried(end, old, view.text)
        start = end


def _end_of_part(document: Document, view: Quotable, start: int, budget: int) -> int:
    """End a part before the outermost node that starts in its second half, or after a line."""
    text, low, high = view.text, start + budget // 2, start + budget
    if high >= len(text):
        return len(text)
    level = [document.root]
    while level := [
        child
        for node in level
        for child in elements(node)
        if child.id in view.spans and view.spans[child.id].start <= high
        if view.spans[child.id].end > low and not own_text(node).strip()
    ]:
        if (last := max(view.spans[node.id].start for node in level)) > low:
            return text.rfind("\n", low, last) + 1 or last
    return text.rfind("\n", low, high) + 1 or text.rfind(" ", low, high) + 1 or high


def _carried(place: int, old: str, new: str) -> int:
    """Find a place of an old text in the new. Inside a change, it goes to where that begins."""
    growth = 0
    for change in differences(old, new):
        if change.old.end > place:
            return min(place + growth, change.new.start)
        growth = change.new.end - change.old.end
    return place + growth


def _parts_of_tree(present: Callable[[], Document], budget: int) -> Iterator[Part]:
    """Yield runs of subtrees that fit the budget, leaving out any that an edit has removed."""
    room = int(budget * _ROOM_FOR_NODES)
    runs: list[list[str]] = [[]]
    left = room
    for node, cost in _subtrees(present().root, room):
        if cost > left and runs[-1]:
            runs.append([])
            left = room
        runs[-1].append(node.id)
        left -= cost
    for run in runs:
        if nodes := [each for each in run if each in present()]:
            yield Part(nodes=nodes)


def _subtrees(node: Node, room: int, depth: int = 0) -> Iterator[tuple[Node, int]]:
    """Yield the largest subtrees that fit the room, with their sizes. A passage is never split."""
    cost = size(node, room, depth)
    if cost <= room or own_text(node).strip() or not elements(node):
        yield node, cost
    else:
        for child in elements(node):
            yield from _subtrees(child, room, depth + 1)
