"""Refuses a patch that replaces text which the model was never shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from barkup.document.effects import TIDYING, Added, Effect, FieldSet, Outcome, Removed, TextChanged
from barkup.document.issues import Issue, op_path
from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.editing.context import Context
from barkup.patch.operations.base import Fields
from barkup.patch.operations.table import Dialect
from barkup.text.wording import quote


def unseen_text(
    context: Context, outcome: Outcome, patch: Sequence[Fields], dialect: Dialect
) -> Iterator[Issue]:
    """It may remove or move such text by id, and change words that it quotes."""
    effects: dict[int, list[Effect]] = defaultdict(list)
    for effect in outcome.effects:
        effects[effect.op_index].append(effect)
    effects.pop(TIDYING, None)
    added = {(n.parent_id, n.node.type) for n in outcome.effects if isinstance(n, Added)}
    for index, own in effects.items():
        operation = dialect.operation_of(patch[index])
        if operation is None or "find" in operation.required:
            continue
        if set(operation.fields.values()) <= {"id"}:
            # Removing a paragraph and inserting another there is a replacement too.
            own = [n for n in own if isinstance(n, Removed) and (n.parent_id, n.node.type) in added]
        blind = next((node_id for each in own for node_id in _blind(context, each)), None)
        if blind is not None:
            message = f"This would replace text in {quote(blind)} that you have not been shown."
            hint = f"Ask to see it first: SHOW: {blind}"
            yield Issue(
                "invalid-patch",
                "unseen-text",
                message,
                op_path(index),
                blind,
                None,
                index,
                hint=hint,
            )


def _blind(context: Context, effect: Effect) -> Iterator[str]:
    """The nodes of the original in which an effect loses words unseen."""
    if effect.node_id not in context.document:
        return
    match effect:
        case TextChanged() if effect.node_id not in context.read:
            if _words(effect.before) - _words(effect.after):
                yield effect.node_id
        case FieldSet(key=str(key)) if _is_lost_prose(effect.before, effect.after):
            if not _has_seen(context, effect.node_id, key):
                yield effect.node_id
        case Removed():
            old = (node for node in walk(effect.node) if node.id in context.document)
            if any(_has_unseen_words(context, node) for node in old):
                yield effect.node_id


def _has_unseen_words(context: Context, node: Node) -> bool:
    if node.id not in context.read and own_text(node).strip():
        return True
    values = ((key, node.attributes.get(key)) for key in context.document.format.text_keys(node))
    return any(_is_lost_prose(v, None) and not _has_seen(context, node.id, k) for k, v in values)


def _has_seen(context: Context, node_id: str, key: str) -> bool:
    return node_id in context.seen and key not in context.seen[node_id].withheld


def _is_lost_prose(before: object, after: object) -> bool:
    """Several words, as against a setting such as a colour or a number."""
    if isinstance(before, dict):
        later = after if isinstance(after, dict) else {}
        return any(_is_lost_prose(value, later.get(key)) for key, value in before.items())
    if isinstance(before, list):
        kept = after if isinstance(after, list) else []
        pairs = zip(before, [*kept, *[None] * len(before)], strict=False)
        return any(old not in kept and _is_lost_prose(old, new) for old, new in pairs)
    if not isinstance(before, str) or before == after:
        return False
    return len(before.split(maxsplit=1)) > 1 or not before.isascii()


def _words(children: Sequence[Node]) -> Counter[str]:
    """Those of the runs alone. An element that goes has an effect of its own."""
    return Counter("".join([" " if each.id else text_of(each) for each in children]).split())
