"""Drives the correction loop with any callable from messages to text."""

import inspect
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from barkup.editing.conversation import Conversation, Settings, Turn
from barkup.editing.messages import Answer, Message, Reply, as_reply
from barkup.errors import BarkupError
from barkup.model.arguments import Nodes, node_ids, require
from barkup.model.changes import Change
from barkup.model.document import Document, given_document
from barkup.model.issues import Issue
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.wording import quote

Caller = Callable[[list[Message]], Answer]
AsyncCaller = Callable[[list[Message]], Awaitable[Answer]]
_MODEL = "A model is a callable, such as barkup.models.connect gives"


class Usage(NamedTuple):
    """Sums over all calls. A count of tokens is None unless every reply gave one."""

    calls: int
    characters: int
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True)
class Edit:
    status: Literal["applied", "asked", "gave-up"]
    document: Document
    """The edited document, or the original if nothing was applied."""
    result: Result
    question: str | None
    transcript: tuple[Message, ...]
    """Every message. A fan-out's conversations follow one another."""
    turns: tuple[Turn, ...]
    usage: Usage

    @property
    def ok(self) -> bool:
        return self.status == "applied"

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        calls, characters, tokens_in, tokens_out = self.usage
        return {
            "status": self.status,
            "question": self.question,
            "transcript": [dict(message) for message in self.transcript],
            "turns": [
                {"stopReason": reply.stop_reason, "issues": [issue.to_dict() for issue in issues]}
                for reply, issues in self.turns
            ],
            "usage": {
                "calls": calls,
                "characters": characters,
                "inputTokens": tokens_in,
                "outputTokens": tokens_out,
            },
        }


def edit(
    document: Document,
    request: str,
    model: Caller,
    *,
    focus: Nodes | None = None,
    each: Nodes | None = None,
    policy: Policy | None = None,
    settings: Settings | None = None,
) -> Edit:
    """Ask `model` for a patch, and tell it what was wrong until one applies.

    With `each`, the request is one edit for each of those nodes, and all are kept or none.
    """
    require(model, Callable, _MODEL)
    steps = _steps(document, request, focus, each, policy, settings)
    step = next(steps)
    while not isinstance(step, Edit):
        step = steps.send(_received(model(step)))
    return step


async def aedit(
    document: Document,
    request: str,
    model: AsyncCaller | Caller,
    *,
    focus: Nodes | None = None,
    each: Nodes | None = None,
    policy: Policy | None = None,
    settings: Settings | None = None,
) -> Edit:
    """`edit`, for an async callable or a model from `barkup.models`."""
    call = getattr(model, "acall", model)
    require(call, Callable, _MODEL)
    steps = _steps(document, request, focus, each, policy, settings)
    step = next(steps)
    while not isinstance(step, Edit):
        answer = call(step)
        step = steps.send(as_reply(await answer if inspect.isawaitable(answer) else answer))
    return step


def _steps(
    original: Document,
    request: str,
    focus: Nodes | None,
    each: Nodes | None,
    policy: Policy | None,
    settings: Settings | None,
) -> Generator[list[Message] | Edit, Reply, None]:
    """Yields the messages of each call and takes its reply. The last thing yielded is the edit."""
    given_document(original)
    require(request, str, "A request is text")
    require(policy, Policy | None, "`policy` is a Policy")
    require(settings, Settings | None, "`settings` is a Settings")
    shown = [] if focus is None else node_ids(focus, "focus")
    targets: Sequence[str | None] = (
        [None] if each is None else [original.node(one).id for one in node_ids(each, "each")]
    )
    document, conversations = original, []
    for target in targets:
        if target is None:
            conversation = Conversation(document, request, shown, settings, policy)
        elif target in document:
            only = f"{request}\nDo this for the node with id {quote(target)} only."
            seen = [target, *(one for one in shown if one in document or one not in original)]
            narrowed = _narrowed(policy or Policy(), original, document, target)
            conversation = Conversation(document, only, seen, settings, narrowed)
        else:
            continue  # An earlier edit removed it along with an ancestor.
        conversations.append(conversation)
        while conversation.status == "open":
            conversation.receive((yield [message.copy() for message in conversation.messages]))
        if conversation.status != "applied":
            yield _ended(conversation.status, original, conversation.result, conversations)
            return
        document = conversation.result.document
    result = Result.joined(original, [one.result for one in conversations])
    yield _ended("applied", document, result, conversations)


def _narrowed(policy: Policy, original: Document, document: Document, target: str) -> Policy:
    """The policy of one edit in a fan-out: its own node, and what is left of the removals."""
    parent = document.parent(target)

    def stays_near(patched: Document, changes: Sequence[Change]) -> Iterator[Issue]:
        for change in changes:
            place = change.parent_id if change.op == "insert" else change.node_id
            beside = change.op == "insert" and parent is not None and place == parent.id
            if beside or place is None or place not in document:
                continue
            if all(node.id != target for node in document.lineage(place)):
                message = f"This edit is for {quote(target)}, and may not change {quote(place)}."
                yield Issue("policy-violation", "outside-scope", message, node_id=place)

    within = [one for one in policy.within if one in document or one not in original]
    if policy.within and not within:
        raise BarkupError(f"{quote(target)} lies outside the subtrees that the policy allows.")
    cap = policy.max_removals
    return replace(
        policy,
        within=within,
        validators=(stays_near, *policy.validators),
        max_removals=cap and max(0, cap - sum(node.id not in document for node in original)),
    )


def _ended(
    status: Literal["applied", "asked", "gave-up"],
    document: Document,
    result: Result,
    conversations: Sequence[Conversation],
) -> Edit:
    turns = tuple(turn for one in conversations for turn in one.turns)
    characters = sum(
        len(message["content"])
        for one in conversations
        for end in range(3, len(one.messages) + 1, 2)
        for message in one.messages[:end]
    )
    usage = Usage(
        len(turns),
        characters,
        _total([turn.reply.input_tokens for turn in turns]),
        _total([turn.reply.output_tokens for turn in turns]),
    )
    question = conversations[-1].question if conversations else None
    transcript = tuple(message for one in conversations for message in one.messages)
    return Edit(status, document, result, question, transcript, turns, usage)


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _received(answer: Answer) -> Reply:
    if inspect.iscoroutine(answer):
        answer.close()
        raise BarkupError("The model is async, so call aedit instead of edit.")
    return as_reply(answer)
