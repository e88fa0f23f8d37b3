"""A model as its callers see it: one retry loop above any backend."""

from collections.abc import Sequence
from time import sleep
from typing import Protocol

from barkup.editing.messages import Message, Reply
from barkup.errors import BarkupError
from barkup.models.failures import Failure, next_wait


class Backend(Protocol):
    """One way of reaching a model: over HTTP, or in this process."""

    place: str
    """Where the model runs, in words that follow its name in an error message."""

    def send(self, messages: Sequence[Message]) -> Reply:
        """Make one attempt, from any thread. Raises `Failure`."""

    async def asend(self, messages: Sequence[Message]) -> Reply:
        """Make one attempt, which stops when it is cancelled. Raises `Failure`."""

    def redact(self, text: str) -> str:
        """Remove this backend's secrets from a text."""


class Model:
    """A callable from messages to a `Reply`, safe to share between threads. See `connect`."""

    takes_schema = True
    """Tells the editing loop that this model is sent the schema that a `Prompt` carries."""

    def __init__(self, name: str, backend: Backend, retries: int) -> None:
        self.name = name
        self._backend = backend
        self._retries = retries

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    def __call__(self, messages: Sequence[Message]) -> Reply:
        _check(messages)
        retried = 0
        while isinstance(outcome := self._attempt(messages), Failure):
            sleep(self._wait_or_raise(outcome, retried))
            retried += 1
        return outcome

    async def acall(self, messages: Sequence[Message]) -> Reply:
        import asyncio

        _check(messages)
        retried = 0
        while isinstance(outcome := await self._aattempt(messages), Failure):
            await asyncio.sleep(self._wait_or_raise(outcome, retried))
            retried += 1
        return outcome

    def _attempt(self, messages: Sequence[Message]) -> Reply | Failure:
        # The failure is returned, so that no SDK exception, with its headers, is chained to ours.
        try:
            return self._backend.send(messages)
        except Failure as failure:
            return failure

    async def _aattempt(self, messages: Sequence[Message]) -> Reply | Failure:
        try:
            return await self._backend.asend(messages)
        except Failure as failure:
            return failure

    def _wait_or_raise(self, failure: Failure, retried: int) -> float:
        wait = next_wait(failure, retried, self._retries)
        if wait is None:
            who = f"{self.name} {self._backend.place}"
            raise failure.public(who, retried + 1, self._backend.redact)
        return wait


def _check(messages: object) -> None:
    if not (isinstance(messages, Sequence) and messages and all(map(_is_message, messages))):
        raise BarkupError(
            'A model takes a list of messages, such as [{"role": "user", "content": "Hello"}]. '
            "A role is system, user or assistant."
        )


def _is_message(message: object) -> bool:
    return (
        isinstance(message, dict)
        and message.get("role") in ("system", "user", "assistant")
        and isinstance(message.get("content"), str)
    )
