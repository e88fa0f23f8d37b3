"""The steps that bring every spelling up to date after a patch."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.formats.data.members import Members
from barkup.formats.data.values import ALIAS, ARRAY, ITEM, OBJECT, STREAM
from barkup.formats.yaml.excerpt import Excerpt, Reading
from barkup.formats.yaml.layout import Layout
from barkup.formats.yaml.respelling import with_scalar
from barkup.formats.yaml.scalars import double_quoted, is_block
from barkup.formats.yaml.spelling import Habits, Spelling, entries

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


def spell(draft: "Draft", habits: Habits) -> None:
    members = Members(draft, (OBJECT, ARRAY, ITEM, ALIAS), _keys)
    members.settle()
    present = [draft.node(each) for each in draft.touched if each in draft]
    edited = {each.id for each in present if each.id not in draft.verbatim or each.source is None}
    if not edited:
        return
    Layout(draft, habits, members).settle(edited)
    _unwrap_last_document(draft)
    readings = _readings(draft, habits)
    if mended := [(each, new) for each in readings if (new := _mended(each))]:
        _store(draft, mended)
        readings = _readings(draft, habits)
    # A comment may now count as another entry's. If a value is misread, `check` says so.
    if all(each.is_true for each in readings):
        _store(draft, ((each, each.again) for each in readings if each.again))


def _keys(node: Node) -> list[str]:
    return [entry.name or "" for entry in entries(node)]


def _readings(draft: "Draft", habits: Habits) -> list[Reading]:
    return list(Excerpt(draft.original, draft.finish(), draft.touched).readings(habits.newline))


def _mended(reading: Reading) -> Spelling | None:
    """What follows a block scalar can change it: a comment, a blank line, the end of the file."""
    old, again = reading.spelling, reading.again
    if again is None or reading.is_true or not is_block(old.body) or not isinstance(old.value, str):
        return None
    if again.value == f"{old.value}\n" and old.body[1:2] not in "+-" and old.value[-1:] != "\n":
        return old._replace(body=f"{old.body[0]}-{old.body[1:]}")
    return with_scalar(old, double_quoted(old.value))


def _store(draft: "Draft", spellings: Iterable[tuple[Reading, Spelling]]) -> None:
    scalars: dict[str, list[Spelling]] = {}
    for reading, new in spellings:
        if new[3:13] == reading.spelling[3:13]:
            continue
        node = draft.node(reading.node.id)
        if reading.scalar is None:
            source = new._replace(scalars=node.source.scalars, places=node.source.places)
            draft.update(node._replace(source=source))
        else:
            scalars.setdefault(node.id, list(node.source.scalars))[reading.scalar] = new
    for node_id, own in scalars.items():
        node = draft.node(node_id)
        draft.update(node._replace(source=node.source._replace(scalars=tuple(own))))


def _unwrap_last_document(draft: "Draft") -> None:
    """A file with one document has that for its root."""
    root = draft.subtree(draft.original.root.id)
    if root.type != STREAM or len(root.children) > 1:
        return
    if not root.children:
        raise Refusal("not-a-value", "The file must keep one of its documents.", node_id=root.id)
    (last,) = root.children
    source = last.source._replace(tail=last.source.tail + root.source.close)
    draft.replace(last._replace(id=root.id, source=source))
