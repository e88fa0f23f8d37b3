"""One attempt over HTTP, through either official SDK."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from barkup.core.errors import BarkupError, import_extra
from barkup.editing.messages import Message, Reply
from barkup.models import failures
from barkup.models.endpoint import HIDDEN, LONG_SECRET, Endpoint
from barkup.models.failures import Failure
from barkup.models.retries import asked_wait
from barkup.models.settings import Settings

Json = dict[str, Any]

CONNECT_TIMEOUT = 2.5
LONGEST_TIMEOUT = 1e6  # a socket overflows not far above this
# Without a key of ours, an SDK would look for its own maker's and send that.
NO_KEY = "no-key"
LENGTH_STOPS = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}


class Remote(ABC):
    """A protocol: what to post, and how to read what comes back.

    Bodies go through the SDK's `post`, because its typed methods change between versions (one
    has lost `temperature`), and are read as plain JSON, because the SDK checks nothing in a 200.
    """

    sdk_name: ClassVar[str]
    client_name: ClassVar[str]
    route: ClassVar[str]

    def __init__(self, endpoint: Endpoint, settings: Settings, *, own_account: bool) -> None:
        """`own_account` says that the SDK maker's environment variables are meant for this call."""
        self.endpoint = endpoint
        self.settings = settings
        self.place = f"at {endpoint.origin}"
        self._has_answered = False
        self._sdk = import_extra(self.sdk_name, "models")
        withheld = [] if own_account else self._account_headers()
        headers: Json = dict.fromkeys(withheld, self._sdk.Omit())
        if endpoint.login or not own_account:
            bearer = f"Bearer {endpoint.key or NO_KEY}"
            headers["Authorization"] = f"Basic {endpoint.login}" if endpoint.login else bearer
        timeout = min(settings.timeout, LONGEST_TIMEOUT)
        try:
            self._client = getattr(self._sdk, self.client_name)(
                api_key=endpoint.key or NO_KEY,
                base_url=endpoint.origin + self.prefix(endpoint.path.removesuffix(self.route)),
                default_headers=headers,
                default_query=endpoint.query,
                timeout=self._sdk.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
                max_retries=0,
            )
            return
        except Exception as error:  # a proxy or certificate setting that the SDK cannot use
            problem = Failure(failures.UNUSABLE_CLIENT, str(error))
        raise BarkupError(str(problem.public(endpoint.origin, 1, self.redact)))

    @abstractmethod
    def prefix(self, path: str) -> str:
        """The path that comes before `route`, given the one in the base URL."""

    @abstractmethod
    def request(self, messages: Sequence[Message]) -> Json:
        """The body to post, apart from the model and the temperature."""

    @abstractmethod
    def reply(self, body: Json) -> Reply | None:
        """The reply in a 200 response, if it has one."""

    def redact(self, text: str) -> str:
        return self.endpoint.redact(text)

    def send(self, messages: Sequence[Message]) -> Reply:
        request = {"model": self.settings.model, **self.request(messages)}
        if self.settings.temperature is not None:
            request["temperature"] = self.settings.temperature
        reply = self._read(self._post(request))
        key = self.endpoint.key or ""
        if len(key) >= LONG_SECRET and key in reply.text and key not in str(messages):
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
        if not isinstance(error, self._sdk.APITimeoutError):
            return Failure(failures.UNREACHABLE, str(error.__cause__ or ""))
        # Told by name, since the SDKs have used more than one HTTP library.
        if type(error.__cause__).__name__ != "ConnectTimeout":
            return Failure(failures.TIMED_OUT, f"waited {self.settings.timeout:g} s")
        # Such an attempt is slow, so only a server that is known to exist gets another.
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


def token_count(body: Json, name: str) -> int | None:
    usage = body.get("usage")
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if type(count) is int and count >= 0 else None


def make_reply(
    content: object, stop: object, input_tokens: int | None, output_tokens: int | None
) -> Reply | None:
    """A reply whose content is text, null, or a list of blocks of which some are text."""
    if isinstance(content, list):
        blocks = [block for block in content if isinstance(block, dict)]
        content = "".join(str(b.get("text") or "") for b in blocks if b.get("type") == "text")
    if not isinstance(content, str | None):
        return None
    if input_tokens == 0:  # no prompt is that short: the server does not count
        input_tokens, output_tokens = None, output_tokens or None
    stop_reason = None if stop is None else str(stop)
    cut_off = (stop_reason or "").lower() in LENGTH_STOPS
    return Reply(content or "", stop_reason, cut_off, input_tokens, output_tokens)
