"""One attempt to call a model over HTTP, and the parts of bodies that the protocols share."""

import json
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from barkup.editing.messages import Message, Prompt, Reply, ReplySchema
from barkup.errors import BarkupError, import_extra
from barkup.models import failures
from barkup.models.endpoint import HIDDEN, LONG_SECRET, Endpoint
from barkup.models.failures import Failure, asked_wait
from barkup.models.settings import ROOMY_LIMIT, SMALLER_LIMITS, ModelSettings

Json = dict[str, Any]

# Anthropic and Gemini refuse a blank turn, and a gateway may lead to either. Leaving it out would
# merge the turns on either side.
EMPTY_TURN = "(empty)"


class Call(NamedTuple):
    """What one request asks for, before any protocol has put it into its own form."""

    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None
    schema: ReplySchema | None


def without_blank_turns(messages: Sequence[Message]) -> list[Message]:
    """Drop blank system messages, and put `EMPTY_TURN` in any other blank message."""
    return [
        message if message["content"].strip() else {**message, "content": EMPTY_TURN}
        for message in messages
        if message["content"].strip() or message["role"] != "system"
    ]


def function_tool(schema: ReplySchema) -> Json:
    """The reply's schema as a tool in OpenAI's form.

    It is not forced: thinking models refuse that.
    """
    named = {"name": schema.name, "description": schema.description}
    return named | {"parameters": schema.schema, "strict": True}


def objects(value: object, type: str | None = None) -> list[Json]:
    """The objects in what should be a list of them. With `type`, only the objects of that type."""
    items = value if isinstance(value, list) else []
    return [one for one in items if isinstance(one, dict) and type in (None, one.get("type"))]


def joined(blocks: object, type: str, field: str = "text") -> str:
    """Join the text of all the blocks of one type."""
    return "".join(str(block.get(field) or "") for block in objects(blocks, type))


def arguments_text(arguments: Sequence[object]) -> str:
    """Write the arguments of tool calls as JSON, so that two calls are two patches in one reply."""
    return "\n".join(
        one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in arguments
    )


def function_arguments(message: Json) -> str:
    functions = objects([call.get("function") for call in objects(message.get("tool_calls"))])
    return arguments_text([one.get("arguments") for one in functions])


def token_count(usage: object, name: str) -> int | None:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if type(count) is int and count >= 0 else None


def make_reply(
    content: object, stop: object, input_tokens: int | None, output_tokens: int | None
) -> Reply | None:
    """Make a reply from content that is text, null or a list of blocks.

    Anything else gives None.
    """
    if isinstance(content, list):
        content = joined(content, "text")
    if not isinstance(content, str | None):
        return None
    if input_tokens == 0:  # no prompt is that short: the server does not count
        input_tokens, output_tokens = None, output_tokens or None
    stop_reason = None if stop is None else str(stop)
    return Reply(content or "", stop_reason, False, input_tokens, output_tokens)


_log = logging.getLogger("barkup.models")

CONNECT_TIMEOUT = 2.5
LONGEST_TIMEOUT = 1e6  # a socket overflows not far above this
# An SDK that is given no key would look for its own maker's in the environment, and send that.
NO_KEY = "no-key"


class Remote(ABC):
    """The base of the HTTP backends. A subclass says what to post, and how to read the answer.

    Bodies go through the `post` of OpenAI's or Anthropic's SDK, because its typed methods change
    between versions (one has lost `temperature`). They are read as plain JSON, because the SDK
    checks nothing in a response with status 200.
    """

    sdk_name: ClassVar[str] = "openai"
    client_name: ClassVar[str] = "OpenAI"
    route: ClassVar[str]

    def __init__(self, endpoint: Endpoint, settings: ModelSettings, *, own_account: bool) -> None:
        """`own_account` says that the SDK maker's environment variables are meant for this call."""
        self.endpoint = endpoint
        self.settings = settings
        self.own_account = own_account
        self.place = f"at {endpoint.origin}"
        self._has_answered = False
        self._sdk = import_extra(self.sdk_name, "models")
        withheld = [] if own_account else self._account_headers()
        headers: Json = dict.fromkeys(withheld, self._sdk.Omit())
        if endpoint.login or not own_account:
            bearer = f"Bearer {endpoint.key or NO_KEY}"
            headers["Authorization"] = f"Basic {endpoint.login}" if endpoint.login else bearer
        path = endpoint.path.removesuffix("/chat/completions").removesuffix(self.route)
        timeout = min(settings.timeout, LONGEST_TIMEOUT)
        try:
            self._client = getattr(self._sdk, self.client_name)(
                api_key=endpoint.key or NO_KEY,
                base_url=endpoint.origin + self.prefix(path),
                default_headers=headers,
                default_query=endpoint.query,
                timeout=self._sdk.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
                max_retries=0,
            )
            return
        except Exception as error:  # a proxy or certificate setting that the SDK cannot use
            problem = Failure(failures.UNUSABLE_CLIENT, str(error))
        raise BarkupError(str(problem.public(endpoint.origin, 1, self.redact)))

    def prefix(self, path: str) -> str:
        """The path that comes before `route`, given the one in the base URL."""
        return path or "/v1"

    @abstractmethod
    def request(self, call: Call) -> Json:
        """The body to post, apart from the model's name."""

    @abstractmethod
    def reply(self, body: Json) -> Reply | None:
        """The reply in a 200 response, if it has one."""

    def redact(self, text: str) -> str:
        return self.endpoint.redact(text)

    def send(self, messages: Sequence[Message]) -> Reply:
        schema = messages.schema if isinstance(messages, Prompt) else None
        limit = self.settings.max_tokens or ROOMY_LIMIT
        call = Call(without_blank_turns(messages), limit, self.settings.temperature, schema)
        while True:
            try:
                return self.exchange(call)
            except Failure as failure:
                call = self._ask_for_less(call, failure)

    def _ask_for_less(self, call: Call, failure: Failure) -> Call:
        """Drop a default that the server refused. What the user asked for is never dropped."""
        if call.schema and failure.blames_schema():
            if call.schema.send_as != "auto":
                raise Failure(failures.SCHEMA, failure.detail)
            _log.info("%s refuses the reply's schema; asking without it.", self.endpoint.origin)
            return call._replace(schema=None)
        lower = [limit for limit in SMALLER_LIMITS if limit < call.max_tokens]
        if self.settings.max_tokens is None and lower and failure.blames_limit(call.max_tokens):
            _log.info("%s refuses the token limit; asking for %d.", self.endpoint.origin, lower[0])
            return call._replace(max_tokens=lower[0])
        raise failure

    def exchange(self, call: Call) -> Reply:
        """Post one request and read its reply."""
        reply = self._read(self._post({"model": self.settings.model, **self.request(call)}))
        key = self.endpoint.key or ""
        if len(key) >= LONG_SECRET and key in reply.text and key not in str(call.messages):
            return replace(reply, text=reply.text.replace(key, HIDDEN))
        return reply

    def _post(self, request: Json) -> str:
        try:
            content: bytes = self._client.post(
                self.route, body=request, cast_to=bytes, options={"follow_redirects": False}
            )
        except self._sdk.APIStatusError as error:
            response = error.response
            wait = asked_wait(response.headers, response.text)
            raise failures.from_status(response.status_code, response.text, wait) from None
        except self._sdk.APIConnectionError as error:
            raise self._lost(error) from None
        except UnicodeEncodeError:
            raise Failure(failures.NOT_UNICODE) from None
        self._has_answered = True
        return content.decode("utf-8-sig", errors="replace")

    def _lost(self, error: Exception) -> Failure:
        """The failure that a connection error stands for."""
        if not isinstance(error, self._sdk.APITimeoutError):
            return Failure(failures.UNREACHABLE, str(error.__cause__ or ""))
        # The error is recognised by its name, since the SDKs have used more than one HTTP library.
        if type(error.__cause__).__name__ != "ConnectTimeout":
            return Failure(failures.TIMED_OUT, f"waited {self.settings.timeout:g} s")
        # A connection that times out is slow, so only a server that is known to exist gets another.
        cause = failures.UNREACHABLE if self._has_answered else failures.SILENT
        return Failure(cause, "connecting timed out")

    def _read(self, text: str) -> Reply:
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            if body.get("error"):
                raise failures.from_success(body["error"])
            if reply := self.reply(body):
                return reply
        raise Failure(failures.WEB_PAGE if text.lstrip()[:1] == "<" else failures.NO_REPLY, text)

    def _account_headers(self) -> list[str]:
        """The headers that an SDK fills in from the environment."""
        custom = os.environ.get(f"{self.sdk_name.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom if ":" in line]
        return ["OpenAI-Organization", "OpenAI-Project", *names]
