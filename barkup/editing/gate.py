"""The one gate through which a model's reply reaches a document.

`read` finds the patch in a reply and parses it into operations. `judge_operations` applies them,
and holds the result to the rules that apply to a model and not to a program. `judge` takes both
steps, for `apply_reply`, `barkup apply` and a batch line's `reply`. The correction loop and MCP
take the steps one at a time, and add what they alone know, such as what the model was shown.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from barkup.document.document import Document, given_document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue, Refusal
from barkup.editing.messages import Answer, as_reply
from barkup.editing.reply import read_reply
from barkup.editing.reply.words import Command
from barkup.patch.applier import apply_operations, apply_patch
from barkup.patch.operations.base import Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.policy import Policy
from barkup.patch.result import Check, Result
from barkup.patch.running import at_operation

if TYPE_CHECKING:
    from barkup.editing.seen import Seen
    from barkup.editing.selection import Selected
    from barkup.editing.short_ids import ShortIds

ON_FORMATTING = (
    "To take formatting off words, use unwrap-text. For other changes to a tag, use "
    "set-attribute or replace-node."
)


@dataclass(frozen=True)
class Verdict:
    """What a reply asked for, and what came of it."""

    result: Result
    operations: Sequence[Operation] = ()
    """The reply's patch, in the document's own ids, even if it was rejected."""
    question: str | None = None
    """What the model asks its user, instead of sending a patch."""
    show: str | None = None
    """The ids or words of what the model asks to see, instead of sending a patch."""
    message: str | None = None
    """The model's answer to its user, or its words beside the patch."""
    command: Command | None = None
    """What the model asks a session to do, instead of sending a patch."""


def apply_reply(
    document: Document,
    reply: Answer,
    *,
    cut_off: bool = False,
    strict: bool = False,
    policy: Policy | None = None,
    base: Document | None = None,
) -> Result:
    """Find the patch in a model's reply, and apply it to `document`, whole or not at all.

    With `strict`, the text is a program's own patch: one JSON array, which is taken literally.
    """
    reply = replace(as_reply(reply), cut_off=True) if cut_off else reply
    if not strict:
        return judge(document, reply, policy=policy, base=base).result
    content = read_reply(reply, strict=True)
    if content.operations is None:
        return Result(content.issues)
    result = apply_patch(given_document(document), content.operations, policy, base)
    return replace(result, notes=(*content.notes, *result.notes))


def judge(
    document: Document,
    reply: Answer,
    *,
    policy: Policy | None = None,
    base: Document | None = None,
    ids: "ShortIds | None" = None,
    strict: bool = False,
    selected: "Selected | None" = None,
) -> Verdict:
    """Read a reply and apply it. `read` and `judge_operations` explain the arguments."""
    verdict = read(document, reply, ids=ids, strict=strict, selected=selected)
    if verdict.result.issues:
        return verdict
    result = judge_operations(
        document, verdict.operations, policy=policy, base=base, selected=selected
    )
    return replace(verdict, result=replace(result, notes=(*verdict.result.notes, *result.notes)))


def read(
    document: Document,
    reply: Answer,
    *,
    ids: "ShortIds | None" = None,
    strict: bool = False,
    told: Collection[str] | None = None,
    selected: "Selected | None" = None,
) -> Verdict:
    """Turn a reply into operations without applying them. The result has only issues or notes.

    `ids` are the short ids that the model was given, and `told` names the operations that it was
    told of. With `strict`, the reply must be one JSON array and nothing else. `selected` is the
    user's selection, which the model saw between marks, and which its quotes are taken to mean.
    """
    if selected:
        reply = replace(as_reply(reply), text=selected.unmarked(as_reply(reply).text))
    content = read_reply(reply, given_document(document), strict=strict)
    if content.operations is None:
        return Verdict(
            Result(content.issues),
            question=content.question,
            show=content.show,
            message=content.message,
            command=content.command,
        )
    operations = parse_patch(content.operations, document.format, from_model=True, told=told)
    try:
        operations = ids.to_document(operations) if ids else operations
    except Refusal as refusal:
        return Verdict(Result((refusal.issue,)))
    if selected:
        operations = list(map(selected.placed, operations))
    return Verdict(Result(notes=content.notes), operations, message=content.message)


def judge_operations(
    document: Document,
    operations: Sequence[Operation],
    *,
    policy: Policy | None = None,
    base: Document | None = None,
    seen: "Seen | None" = None,
    check: Check | None = None,
    selected: "Selected | None" = None,
) -> Result:
    """Apply a model's operations, and hold the result to the rules for a model.

    `seen` is what the model was shown of `document`, and `check` one more rule of the caller's.
    Nothing outside what is `selected` may change.
    """
    rules = partial(_objections, seen, selected, check)
    return apply_operations(document, operations, policy, base, rules)


def _objections(
    seen: "Seen | None", selected: "Selected | None", check: Check | None, result: Result
) -> Iterator[Issue]:
    yield from _idle_quotes(result)
    if seen is not None:
        yield from seen.objections(result)
    if selected is not None:
        yield from selected.objections(result)
    if check is not None:
        yield from check(result)


def changes_anything(outcome: Outcome) -> bool:
    """Tell whether a patch changes a node, or text that lies outside every node."""
    return bool(outcome.effects) or (outcome.edits_text and outcome.after is not outcome.before)


def _idle_quotes(result: Result) -> Iterator[Issue]:
    """Refuse quoted edits that change nothing.

    Asked to unbold words, a model may replace them with themselves and call that done.
    """
    if result.outcome is None or changes_anything(result.outcome):
        return
    hint = ON_FORMATTING if result.document.format.has_text else None
    for index, operation in enumerate(result.operations):
        if operation.quote is not None:
            issue = Issue("invalid-patch", "no-change", "This changes nothing.", hint=hint)
            yield at_operation(issue, index)
