"""Drives conversations with any callable from messages to text, and sums them up as an `Edit`."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from barkup.document.document import Document
from barkup.editing.conversation import Conversation, Turn
from barkup.editing.messages import Answer, Message, Prompt, Reply, as_reply
from barkup.errors import BarkupError
from barkup.patch.result import Result

Caller = Callable[[list[Message]], Answer]
AsyncCaller = Callable[[list[Message]], Awaitable[Answer]]
T = TypeVar("T")
Steps = Generator[list[Prompt], list[Reply], T]
"""A generator that yields the calls that may run side by side, and is sent their replies."""


class Usage(NamedTuple):
    """The cost of all calls. A count of tokens is None unless every reply gave one."""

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


def finishing(conversations: Sequence[Conversation]) -> Steps[None]:
    """Go on with conversations until all have applied their edits, or one has ended otherwise."""
    while waiting := [each for each in conversations if each.status == "open"]:
        replies = yield [each.prompt() for each in waiting]
        for conversation, reply in zip(waiting, replies, strict=True):
            conversation.receive(reply)
        if any(each.status in ("asked", "gave-up") for each in waiting):
            return


def ended(original: Document, result: Result, conversations: Sequence[Conversation]) -> Edit:
    turns = tuple(turn for one in conversations for turn in one.turns)
    usage = Usage(
        len(turns),
        sum(one.characters for one in conversations),
        _total([turn.reply.input_tokens for turn in turns]),
        _total([turn.reply.output_tokens for turn in turns]),
    )
    transcript = tuple(message for one in conversations for message in one.transcript)
    if result.ok:
        return Edit("applied", result.document, result, None, transcript, turns, usage)
    question = next((one.question for one in conversations if one.result is result), None)
    return Edit(
        "asked" if question else "gave-up", original, result, question, transcript, turns, usage
    )


def drive(steps: Steps[T], model: Caller | AsyncCaller) -> T:
    def call(prompt: Prompt) -> Reply:
        answer = model(prompt)
        if inspect.isawaitable(answer):
            getattr(answer, "close", lambda: None)()
            raise BarkupError("The model is async, so call aedit instead of edit.")
        return as_reply(answer)

    state = _advance(steps, None)
    while not isinstance(state, _Done):
        if len(state) == 1:
            replies = [call(state[0])]
        else:
            with ThreadPoolExecutor(len(state)) as pool:
                calls = [pool.submit(copy_context().run, call, each) for each in state]
            replies = [each.result() for each in calls]
        state = _advance(steps, replies)
    return state.value


async def adrive(steps: Steps[T], model: Caller | AsyncCaller) -> T:
    async def call(prompt: Prompt) -> Reply:
        answer = getattr(model, "acall", model)(prompt)
        return as_reply(await answer if inspect.isawaitable(answer) else answer)

    state = _advance(steps, None)
    while not isinstance(state, _Done):
        calls = [asyncio.ensure_future(call(each)) for each in state]
        try:
            replies = await asyncio.gather(*calls)
        finally:
            for each in calls:
                each.cancel()
        state = _advance(steps, replies)
    return state.value


@dataclass(frozen=True)
class _Done(Generic[T]):
    value: T


def _advance(steps: Steps[T], replies: list[Reply] | None) -> list[Prompt] | _Done[T]:
    try:
        return next(steps) if replies is None else steps.send(replies)
    except StopIteration as stop:
        return _Done(stop.value)


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
