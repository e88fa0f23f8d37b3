"""One attempt to call a model over HTTP."""

import json
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from barkup.editing.messages import Message, OnText, Prompt, Reply, ReplySchema
from barkup.editing.schema import without_ids
from barkup.errors import BarkupError, import_extra
from barkup.models import failures
from barkup.models.bodies import Json
from barkup.models.endpoint import LONG_SECRET, Endpoint
from barkup.models.failures import Failure, Feature, asked_wait
from barkup.models.settings import ROOMY_LIMIT, SMALLER_LIMITS, ModelSettings
from barkup.models.streams import ResponseReader, Stream

_log = logging.getLogger("barkup.models")

CONNECT_TIMEOUT = 2.5
LONGEST_TIMEOUT = 1e6  # a socket overflows not far above this
# An SDK that is given no key would look for its own maker's in the environment, and send that.
NO_KEY = "no-key"
# Anthropic and Gemini refuse a blank turn, and a gateway may lead to either. Leaving it out would
# merge the turns on either side.
EMPTY_TURN = "(empty)"


class Call(NamedTuple):
    """What one request asks for, before any protocol has put it into its own form."""

    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None
    schema: ReplySchema | None
    refused: frozenset[Feature] = frozenset()
    """The features that the server has refused, which the request does without."""


def _without_blank_turns(messages: Sequence[Message]) -> list[Message]:
    """Drop blank system messages, and put `EMPTY_TURN` in any other blank message."""
    return [
        message if message["content"].strip() else {**message, "content": EMPTY_TURN}
        for message in messages
        if message["content"].strip() or message["role"] != "system"
    ]


class Remote(ABC):
    """The base of the HTTP backends. A subclass says what to post, and how to read the answer.

    Bodies go through the `post` of OpenAI's or Anthropic's SDK, because its typed methods change
    between versions (one has lost `temperature`). They are read as plain JSON, because the SDK
    checks nothing in a response with status 200, and takes a stream that ends early for whole.
    """

    sdk_name: ClassVar[str] = "openai"
    client_name: ClassVar[str] = "OpenAI"
    route: ClassVar[str]
    stream: ClassVar[type[Stream]]

    def __init__(self, endpoint: Endpoint, settings: ModelSettings, *, own_account: bool) -> None:
        """Set up a client. `own_account` says that the SDK maker's environment variables apply."""
        self.endpoint = endpoint
        self.settings = settings
        self.own_account = own_account
        self.place = f"at {endpoint.origin}"
        self._has_answered = False
        self._refused: set[Feature] = set()
        self._refused_schemas: set[str] = set()
        self._sdk = import_extra(self.sdk_name, "models")
        withheld = [] if own_account else self._account_headers()
        headers: Json = dict.fromkeys(withheld, self._sdk.Omit())
        if endpoint.login or not own_account:
            bearer = f"Bearer {endpoint.key or NO_KEY}"
            headers["Authorization"] = f"Basic {endpoint.login}" if endpoint.login else bearer
        path = endpoint.path.removesuffix("/chat/completions").removesuffix(self.route)
        timeout = min(settings.timeout, LONGEST_TIMEOUT)
        self._client_options = {
            "api_key": endpoint.key or NO_KEY,
            "base_url": endpoint.origin + self.prefix(path),
            "default_headers": headers,
            "default_query": endpoint.query,
            "timeout": self._sdk.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
            "max_retries": 0,
        }
        try:
            self._client = self._new_client(self.client_name)
            return
        except Failure as failure:
            problem = failure
        raise BarkupError(str(problem.public(endpoint.origin, 1, self.redact)))

    def prefix(self, path: str) -> str:
        """Give the path that comes before `route`, given the one in the base URL."""
        return path or "/v1"

    def optional_features(self) -> Sequence[Feature]:
        """Give the features that a request may do without, if the server refuses them."""
        return [Feature.STREAM]

    def takes_ids(self) -> bool:
        """Tell whether the reply's schema should list the document's ids.

        The list keeps a small model from making ids up. But it changes the schema on every call,
        which defeats a hosted provider's prompt cache, and leaves the ids in its cache of schemas.
        """
        return False

    def protocol_for(self, call: Call) -> "Remote":
        """Give the protocol in which a call is made."""
        return self

    def stream_fields(self, call: Call) -> Json:
        """Give the fields of the body that ask for a stream."""
        return {"stream": True}

    @abstractmethod
    def request(self, call: Call) -> Json:
        """Give the body to post, apart from the model's name and `stream_fields`."""

    @abstractmethod
    def reply(self, body: Json) -> Reply | None:
        """Give the reply in the body of a 200 response, if it has one."""

    def redact(self, text: str) -> str:
        return self.endpoint.redact(text)

    def send(self, messages: Sequence[Message]) -> Reply:
        first = call = self._first_call(messages)
        while True:
            try:
                reply = self.protocol_for(call)._exchange(call, Prompt.of(messages).on_text)
            except Failure as failure:
                call = self._ask_for_less(call, failure)
            else:
                self._remember_refusals(first, call)
                return reply

    async def asend(self, messages: Sequence[Message]) -> Reply:
        first = call = self._first_call(messages)
        while True:
            try:
                reply = await self.protocol_for(call)._aexchange(call, Prompt.of(messages).on_text)
            except Failure as failure:
                call = self._ask_for_less(call, failure)
            else:
                self._remember_refusals(first, call)
                return reply

    def _first_call(self, messages: Sequence[Message]) -> Call:
        schema = Prompt.of(messages).schema
        if schema and not self.takes_ids():
            schema = replace(schema, schema=without_ids(schema.schema))
        if schema and schema.send_as == "auto" and _identity(schema) in self._refused_schemas:
            schema = None
        limit, temperature = self.settings.max_tokens or ROOMY_LIMIT, self.settings.temperature
        refused = frozenset(self._refused)
        return Call(_without_blank_turns(messages), limit, temperature, schema, refused)

    def _ask_for_less(self, call: Call, failure: Failure) -> Call:
        """Drop a default that the server refused. What the user asked for is never dropped."""
        origin = self.endpoint.origin
        for feature in self.optional_features():
            if feature not in call.refused and failure.blames(feature):
                _log.info("%s refuses %s; asking without it.", origin, feature.name.lower())
                if failure.cause in (failures.ONLY_RESPONSES, failures.TOKEN_LIMIT_NAME):
                    self._refused.add(feature)  # the server has said what it wants instead
                return call._replace(refused=call.refused | {feature})
        if failure.blames_limit(call.max_tokens):
            lower = [limit for limit in SMALLER_LIMITS if limit < call.max_tokens]
            if self.settings.max_tokens is None and lower:
                _log.info("%s refuses the token limit; asking for %d.", origin, lower[0])
                return call._replace(max_tokens=lower[0])
        elif call.schema and failure.blames_schema():
            if call.schema.send_as != "auto":
                raise Failure(failures.SCHEMA, failure.detail)
            _log.info("%s refuses the reply's schema; asking without it.", origin)
            return call._replace(schema=None)
        raise failure

    def _remember_refusals(self, first: Call, answered: Call) -> None:
        """Note what had to go for a call to be answered, so that it is not sent again.

        An error's words alone prove little: they may only repeat the request.
        """
        self._refused.update(answered.refused)
        if first.schema and not answered.schema:
            self._refused_schemas.add(_identity(first.schema))

    def _exchange(self, call: Call, on_text: OnText | None) -> Reply:
        """Post one request, and read its reply as it arrives."""
        reader = self._reader(call, on_text)
        with self._posting():
            response = self._client.post(self.route, **self._post_options(call)).response
        with closing(response):
            for chunk in self._chunks(response):
                reader.feed(chunk)
                if reader.has_ended:
                    break
        return reader.finish()

    async def _aexchange(self, call: Call, on_text: OnText | None) -> Reply:
        import asyncio

        reader = self._reader(call, on_text)
        # An async client is tied to one event loop, and a model is not, so each call has its own.
        # Making it loads certificates, which would hold up the loop.
        async with await asyncio.to_thread(self._new_client, f"Async{self.client_name}") as client:
            with self._posting():
                stream = await client.post(self.route, **self._post_options(call))
            async with (
                aclosing(stream.response),
                aclosing(self._achunks(stream.response)) as chunks,
            ):
                async for chunk in chunks:
                    reader.feed(chunk)
                    if reader.has_ended:
                        break
        return reader.finish()

    def _new_client(self, name: str) -> Any:
        try:
            return getattr(self._sdk, name)(**self._client_options)
        except Exception as error:  # a proxy or certificate setting that the SDK cannot use
            raise Failure(failures.UNUSABLE_CLIENT, str(error)) from None

    def _post_options(self, call: Call) -> Json:
        body = {"model": self.settings.model, **self.request(call), "stream": False}
        if Feature.STREAM not in call.refused:
            body |= self.stream_fields(call)
        return {
            "body": body,
            "cast_to": object,
            "stream": True,
            "options": {"follow_redirects": False},
        }

    def _reader(self, call: Call, on_text: OnText | None) -> ResponseReader:
        key = self.endpoint.key or ""
        is_secret = len(key) >= LONG_SECRET and key not in str(call.messages)
        return ResponseReader(self.stream(), self.reply, on_text, key if is_secret else None)

    @contextmanager
    def _posting(self) -> Iterator[None]:
        """Turn the errors of sending a request into failures."""
        try:
            yield
        except self._sdk.APIStatusError as error:
            response = error.response
            wait = asked_wait(response.headers, response.text)
            raise failures.from_status(response.status_code, response.text, wait) from None
        except self._sdk.APIConnectionError as error:
            raise self._lost(error) from None
        except UnicodeEncodeError:
            raise Failure(failures.NOT_UNICODE) from None
        except Exception as error:  # the SDK reads the body of an error with no guard
            if not type(error).__module__.startswith("http"):
                raise
            raise self._broken(error) from None
        self._has_answered = True

    def _chunks(self, response: Any) -> Iterator[bytes]:
        try:
            yield from response.iter_bytes()
        except Exception as error:
            raise self._broken(error) from None

    async def _achunks(self, response: Any) -> AsyncGenerator[bytes, None]:
        try:
            async for chunk in response.aiter_bytes():
                yield chunk
        except Exception as error:
            raise self._broken(error) from None

    # The HTTP library's errors are recognised by name, since the SDKs have used more than one.

    def _broken(self, error: Exception) -> Failure:
        """Give the failure that an error in reading a response's body stands for."""
        if type(error).__name__ == "ReadTimeout":
            return self._timed_out()
        return Failure(failures.BROKEN, str(error))

    def _lost(self, error: Exception) -> Failure:
        """Give the failure that a connection error stands for."""
        if not isinstance(error, self._sdk.APITimeoutError):
            return Failure(failures.UNREACHABLE, str(error.__cause__ or ""))
        if type(error.__cause__).__name__ != "ConnectTimeout":
            return self._timed_out()
        # A connection that times out is slow, so only a server that is known to exist gets another.
        cause = failures.UNREACHABLE if self._has_answered else failures.SILENT
        return Failure(cause, "connecting timed out")

    def _timed_out(self) -> Failure:
        return Failure(failures.TIMED_OUT, f"waited {self.settings.timeout:g} s")

    def _account_headers(self) -> list[str]:
        """Give the headers that an SDK fills in from the environment."""
        custom = os.environ.get(f"{self.sdk_name.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom if ":" in line]
        return ["OpenAI-Organization", "OpenAI-Project", *names]


def _identity(schema: ReplySchema) -> str:
    """Write a schema so that two calls about like documents give the same text."""
    return json.dumps(without_ids(schema.schema))
