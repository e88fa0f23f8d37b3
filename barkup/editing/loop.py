"""Drives conversations with any callable from messages to text, and sums them up as an `Edit`."""

import asyncio
import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Generator,
    Iterator,
    Mapping,
    Sequence,
)
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.context import share_read
from barkup.editing.conversation import Conversation, Turn
from barkup.editing.messages import Answer, Message, Prompt, Reply, as_reply
from barkup.editing.streaming import Cancelled, Previews, Signal
from barkup.errors import BarkupError
from barkup.patch.result import Result

Caller = Callable[[list[Message]], Answer | Iterator[Answer]]
"""A model. It gives its reply, or yields it in pieces."""
AsyncCaller = Callable[
    [list[Message]], Awaitable[Answer | AsyncIterable[Answer]] | AsyncIterator[Answer]
]
EditStatus = Literal["applied", "asked", "answered", "gave-up"]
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
    """What came of a request, or of accepting a proposal."""

    status: EditStatus
    document: Document
    """The edited document, or the original if nothing was applied."""
    result: Result
    question: str | None
    transcript: tuple[Message, ...]
    """Every message. A fan-out's conversations follow one another."""
    turns: tuple[Turn, ...]
    usage: Usage
    message: str | None = None
    """The model's answer to a question, or its words beside the patch."""
    coverage: float = 1.0
    """The share of the document's text that the model was shown."""
    stale: Mapping[int, tuple[Issue, ...]] = field(default_factory=dict)
    """The groups that `accept` was given and could not merge, each with the reasons."""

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
            "message": self.message,
            "coverage": self.coverage,
            "stale": [
                {"number": number, "issues": [issue.to_dict() for issue in issues]}
                for number, issues in self.stale.items()
            ],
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


def finishing(
    conversations: Sequence[Conversation],
    previews: Previews | None = None,
    earlier: Sequence[Result] = (),
) -> Steps[None]:
    """Go on with conversations until all have ended, or one has asked a question or given up.

    A preview shows the `earlier` results of the same request too.
    """

    def so_far(conversation: Conversation, text: str) -> Result:
        result = conversation.preview(text)
        return _after_others(earlier, result) if result.ok else result

    while waiting := [each for each in conversations if each.status == "open"]:
        prompts = [each.prompt() for each in waiting]
        if previews and len(conversations) == 1:
            prompts[0].on_text = previews.listener(partial(so_far, waiting[0]))
        replies = yield prompts
        for conversation, reply in zip(waiting, replies, strict=True):
            conversation.receive(reply)
        if any(each.status in ("asked", "gave-up") for each in waiting):
            return
    if previews and len(conversations) == 1 and conversations[0].status == "applied":
        previews.show(_after_others(earlier, conversations[0].result))


def _after_others(earlier: Sequence[Result], result: Result) -> Result:
    """Join an accepted result to those that gave its document."""
    first = earlier[0].outcome if earlier else None
    return Result.joined(first.before, [*earlier, result]) if first else result


def ended(original: Document, result: Result, conversations: Sequence[Conversation]) -> Edit:
    turns = tuple(turn for one in conversations for turn in one.turns)
    usage = Usage(
        len(turns),
        sum(one.characters for one in conversations),
        _total([turn.reply.input_tokens for turn in turns]),
        _total([turn.reply.output_tokens for turn in turns]),
    )
    transcript = tuple(message for one in conversations for message in one.transcript)
    message = "\n\n".join(dict.fromkeys(one.message for one in conversations if one.message))
    if len(conversations) == 1:
        coverage = conversations[0].coverage
    else:
        coverage = share_read(original, {each for one in conversations for each in one.read})
    edit = Edit("gave-up", original, result, None, transcript, turns, usage, None, coverage)
    last = next((one for one in conversations if one.result is result), None)
    if last and last.status == "answered":
        return replace(edit, status="answered", result=Result(), message=last.message)
    if result.ok:
        return replace(edit, status="applied", document=result.document, message=message or None)
    return replace(edit, status="asked", question=last.question) if last and last.question else edit


class _Call:
    """One call of a model, which gathers the pieces of its reply and can be cancelled."""

    def __init__(self, prompt: Prompt, cancel: Signal | None) -> None:
        self._on_text, self._cancel = prompt.on_text, cancel
        self._text, self._ending = "", Reply("")
        self._check()
        if cancel is not None:
            prompt.on_text = self._tell

    def add(self, piece: Answer) -> None:
        """Take a piece of text. A `Reply` among the pieces also says how the stream ended."""
        reply = as_reply(piece)
        self._text += reply.text
        if isinstance(piece, Reply):
            self._ending = reply
        self._tell(self._text)

    def gathered(self, answer: Answer | Iterator[Answer]) -> Reply:
        if isinstance(answer, Iterator):
            try:
                for piece in answer:
                    self.add(piece)
            finally:
                getattr(answer, "close", lambda: None)()
            return self.whole()
        self._check()
        return as_reply(answer)

    def whole(self) -> Reply:
        self._check()
        return replace(self._ending, text=self._text)

    def _tell(self, text: str) -> None:
        self._check()
        if self._on_text:
            self._on_text(text)

    def _check(self) -> None:
        if self._cancel is not None and self._cancel.is_set():
            raise Cancelled("The request was cancelled, and nothing has changed.")


def drive(steps: Steps[T], model: Caller | AsyncCaller, cancel: Signal | None = None) -> T:
    def ask(prompt: Prompt) -> Reply:
        call = _Call(prompt, cancel)
        answer = model(prompt)
        if isinstance(answer, Awaitable | AsyncIterable):
            getattr(answer, "close", lambda: None)()
            raise BarkupError("The model is async, so call aedit instead of edit.")
        return call.gathered(answer)

    state = _advance(steps, None)
    while not isinstance(state, _Done):
        if len(state) == 1:
            replies = [ask(state[0])]
        else:
            with ThreadPoolExecutor(len(state)) as pool:
                calls = [pool.submit(copy_context().run, ask, each) for each in state]
            replies = [each.result() for each in calls]
        state = _advance(steps, replies)
    return state.value


async def adrive(steps: Steps[T], model: Caller | AsyncCaller, cancel: Signal | None = None) -> T:
    async def ask(prompt: Prompt) -> Reply:
        call = _Call(prompt, cancel)
        answer = getattr(model, "acall", model)(prompt)
        answer = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(answer, AsyncIterable):
            return call.gathered(answer)
        try:
            async for piece in answer:
                call.add(piece)
        finally:
            if isinstance(answer, AsyncGenerator):
                await answer.aclose()
        return call.whole()

    state = _advance(steps, None)
    while not isinstance(state, _Done):
        calls = [asyncio.ensure_future(ask(each)) for each in state]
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
