"""Why a call failed, whether and when to try it again, and what the user can do about it."""

import json
import math
import random
import re
import time
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from barkup.errors import BarkupError
from barkup.text.wording import clip, printable

DETAIL_LENGTH = 300
LONGEST_WAIT = 120.0


class ProviderError(BarkupError):
    """A call to a model gave no reply.

    `halts` means that no call will, until the user acts. `prompt_too_long` means that the prompt
    is more than the model takes.
    """

    def __init__(self, message: str, halts: bool = False, *, prompt_too_long: bool = False) -> None:
        super().__init__(message)
        self.halts = halts
        self.prompt_too_long = prompt_too_long


class Retry(Enum):
    """How a failed attempt is repeated: not at all, after short waits, or after growing ones."""

    NEVER = auto()
    QUICKLY = auto()
    PATIENTLY = auto()


class Feature(Enum):
    """A default that a request can do without, and the words in which a server refuses it."""

    CHAT = r"v1/responses|\bresponses api"
    MAX_TOKENS = "use .?max_completion_tokens"
    STREAM = r"\bstream(ing)?\b"
    STREAM_OPTIONS = "stream_options|include_usage"
    STORE = r"\bstore\b"
    CACHE_CONTROL = r"cache_control|\bsystem\b.{0,60}\bstring\b"


@dataclass(frozen=True)
class Cause:
    """One kind of failure, with the words that tell the user of it."""

    summary: str
    advice: str = ""
    retry: Retry = Retry.NEVER
    halts: bool = False


BUSY = Cause("the server failed", retry=Retry.PATIENTLY)
RATE_LIMITED = Cause("too many requests", "Send fewer at once.", Retry.PATIENTLY)
TIMED_OUT = Cause("no answer in time", retry=Retry.PATIENTLY)
NO_REPLY = Cause("the response holds no reply", retry=Retry.PATIENTLY)
BROKEN = Cause("the reply broke off before its end", retry=Retry.PATIENTLY)
WEB_PAGE = Cause("the response is a web page", "Check the base URL.", Retry.PATIENTLY, halts=True)
_CHECK_SERVER = "Check that it is running, and the base URL."
UNREACHABLE = Cause("cannot reach the server", _CHECK_SERVER, Retry.QUICKLY, halts=True)
SILENT = Cause("cannot reach the server", _CHECK_SERVER, halts=True)
REFUSED = Cause("the request was refused")
NOT_UNICODE = Cause("the prompt holds half of a surrogate pair, which cannot be sent")
UNUSABLE_CLIENT = Cause("cannot set up a client", "Check the proxy and certificate settings.")
TOO_LONG = Cause(
    "the prompt is too long",
    "Show less of the document, or use a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH).",
)
QUOTA = Cause("the quota is used up", "Add credit, or wait until it resets.", halts=True)
LONG_WAIT = Cause("the server asks for a long wait", "Try again later.", halts=True)
DENIED = Cause("access was denied", "Check the API key.", halts=True)
NOT_FOUND = Cause("no such model or path", "Check the model's name and the base URL.", halts=True)
TEMPERATURE = Cause(
    "the temperature was refused",
    'Use --temperature none, or temperature = "none" under [sampling] in study.toml.',
    halts=True,
)
EFFORT = Cause(
    "the reasoning effort was refused",
    "Choose another reasoning_effort (--reasoning-effort), or leave it out.",
    halts=True,
)
UNROUTABLE = Cause(
    "no provider takes these parameters",
    "Leave out the temperature or the reasoning effort.",
    halts=True,
)
LIMIT_TOO_HIGH = Cause(
    "the token limit was refused", "Lower max_tokens (--max-tokens).", halts=True
)
LIMIT_TOO_LOW = Cause(
    "the token limit is too low",
    "Raise max_tokens (--max-tokens): thinking counts against it.",
    halts=True,
)
SCHEMA = Cause("the reply's schema was refused", "Send it the other way, or send none.", halts=True)
ONLY_RESPONSES = Cause("the model needs the Responses API", "Name it as openai:NAME.", halts=True)
TOKEN_LIMIT_NAME = Cause("the token limit's name was refused", halts=True)
PARAMETER = Cause("the model does not take this kind of request", "Choose another.", halts=True)

_INVALID = (400, 422)
_ANY = range(1000)
_LIMIT = "max_?(completion_|output_?)?tokens"
# OpenRouter speaks only of "requested parameters", and Gemini of an "invalid argument".
_SCHEMA_WORDS = (
    r"schema|(\b|_)format\b|output_config|structured.output|grammar"
    r"|\btool(s|.choice| use)\b|requested parameters|invalid argument"
)

# The first row whose statuses and pattern both match wins. Gemini words a per-minute limit just
# as OpenAI words an empty account ("exceeded your current quota"), so that phrase tells nothing.
_RULES: list[tuple[Container[int], str, Cause]] = [
    ((402,), "", QUOTA),
    (_ANY, "insufficient_quota|billing_(error|hard_limit|not_active)|credit balance", QUOTA),
    ((400, 403, 429), r"spend(ing)?[ _](limit|cap)|api usage limit|budget.{0,20}exceeded", QUOTA),
    ((429,), r"per[ _-]?day|\bdaily\b", QUOTA),
    ((429,), "request too large", TOO_LONG),
    ((429,), "", RATE_LIMITED),
    ((403,), "flagged|moderation", REFUSED),
    ((401, 403, 407), "", DENIED),
    (_INVALID, "api[ _]key", DENIED),
    (_INVALID, "invalid_prompt|content_filter|_policy", REFUSED),
    ((413,), "", TOO_LONG),
    (_INVALID, f"{_LIMIT}.? must be less", LIMIT_TOO_HIGH),  # Groq goes on to name its context
    (_INVALID, r"too long|context[ _](length|size|window|limit)|input token count", TOO_LONG),
    ((500,), "exceeds the available context", TOO_LONG),
    ((400, 404), Feature.CHAT.value, ONLY_RESPONSES),
    (_INVALID, "temperature", TEMPERATURE),
    ((404,), "handle the requested parameters", UNROUTABLE),  # OpenRouter's require_parameters
    (_INVALID, Feature.MAX_TOKENS.value, TOKEN_LIMIT_NAME),
    (_INVALID, f"higher {_LIMIT}|{_LIMIT}.*(was reached|below min|must be greater)", LIMIT_TOO_LOW),
    (_INVALID, _LIMIT, LIMIT_TOO_HIGH),
    (_INVALID, r"effort|support thinking|think value|(parameter|argument)\W+reasoning", EFFORT),
    (_INVALID, "unsupported[ _](parameter|value)|unrecognized request argument", PARAMETER),
    (_INVALID, "model_not_found|(invalid|unknown|not a valid|unexpected) model", NOT_FOUND),
    (_INVALID, r"model\b.{0,100}(not found|does not exist)", NOT_FOUND),
    ((*range(300, 400), 404, 405, 410), "", NOT_FOUND),
    ((408, 409, *range(500, 600)), "", BUSY),
]

# An error inside a 200 response has no status of its own, only a code or a type.
_STATUS_OF_CODE = {
    "authentication|invalid_api_key": 401,
    "permission": 403,
    "not_found": 404,
    "request_too_large": 413,
    "rate_limit": 429,
    "server_error|overloaded": 503,
    "^invalid_|^unsupported_|_policy|content_filter|context_length": 400,
}


class Failure(Exception):
    """One failed attempt. It may hold secrets, so it never leaves this package."""

    def __init__(
        self, cause: Cause, detail: str = "", asked_wait: float | None = None, status: int = 0
    ) -> None:
        super().__init__(cause.summary)
        self.cause = cause
        self.detail = detail
        self.asked_wait = asked_wait
        self.status = status

    def blames(self, feature: Feature) -> bool:
        """Tell whether the server refused a feature that the request can do without."""
        refused = self.cause in (REFUSED, PARAMETER, ONLY_RESPONSES, TOKEN_LIMIT_NAME)
        return refused and re.search(feature.value, self.detail, re.IGNORECASE) is not None

    def blames_schema(self) -> bool:
        """Tell whether the server refused the reply's schema.

        Ollama and llama.cpp answer 500 to a schema that they cannot compile.
        """
        refused = self.status in (*_INVALID, 404, 500) and self.cause not in (QUOTA, DENIED, EFFORT)
        return refused and re.search(_SCHEMA_WORDS, self.detail, re.IGNORECASE) is not None

    def blames_limit(self, max_tokens: int) -> bool:
        """Tell whether a lower token limit would do.

        The limit also counts against the context and the account's credit.
        """
        named = re.search(rf"\b{max_tokens}\b|{_LIMIT}", self.detail, re.IGNORECASE) is not None
        return self.cause is LIMIT_TOO_HIGH or (named and self.cause in (TOO_LONG, QUOTA))

    def public(self, who: str, attempts: int, redact: Callable[[str], str]) -> ProviderError:
        """Give the error that the user sees, with its secrets removed by `redact`."""
        # Redact first: a secret that is cut in half can no longer be recognised.
        detail = clip(" ".join(redact(self.detail).split()), DETAIL_LENGTH).rstrip(".")
        line = f"{who}: {self.cause.summary}"
        line += f" after {attempts} attempts" if attempts > 1 else ""
        line += f" ({detail})" if detail else ""
        message = printable(f"{line}. {self.cause.advice}".strip())
        return ProviderError(message, self.cause.halts, prompt_too_long=self.cause is TOO_LONG)


def from_status(status: int, body: str, asked_wait: float | None = None) -> Failure:
    """Give the failure that an HTTP error stands for."""
    message, labels = _read_error(body)
    evidence = f"{message} {labels}"
    causes = (
        cause
        for statuses, pattern, cause in _RULES
        if status in statuses and re.search(pattern, evidence, re.IGNORECASE)
    )
    cause, detail = next(causes, REFUSED), f"HTTP {status}: {message}".rstrip(": ")
    if cause.retry is not Retry.NEVER and asked_wait and asked_wait > LONGEST_WAIT:
        return Failure(LONG_WAIT, f"{asked_wait:,.0f} s; {detail}")
    return Failure(cause, detail, asked_wait, status)


def from_success(error: object) -> Failure:
    """Give the failure that an error inside a 200 response stands for."""
    fields = error if isinstance(error, dict) else {}
    code, type = str(fields.get("code")), str(fields.get("type"))
    if re.fullmatch(r"[45]\d\d", code):
        status = int(code)
    else:
        statuses = (
            status
            for label in (code, type)
            for pattern, status in _STATUS_OF_CODE.items()
            if re.search(pattern, label)
        )
        status = next(statuses, 502)
    return from_status(status, json.dumps(error))


def _read_error(body: str) -> tuple[str, str]:
    """Read an error's message and its machine-readable labels. Other fields may echo the prompt."""
    try:
        error: object = json.loads(body)
    except (ValueError, RecursionError):
        return body, ""
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return str(error), ""
    labels = [error.get(name) for name in ("code", "type", "param", "details")]
    message = error.get("message") or error.get("detail") or json.dumps(error, ensure_ascii=False)
    match error:
        case {"metadata": {"raw": raw}} if raw:  # OpenRouter passes on its provider's error here
            inner, inner_labels = _read_error(raw if isinstance(raw, str) else json.dumps(raw))
            return f"{message}: {inner}", f"{labels} {inner_labels}"
    return str(message), str(labels)


FIRST_WAIT = 0.5
QUICK_WAITS = (0.1, 0.1, 0.2, 0.4)  # a dead server is reported in about a second


def next_wait(failure: Failure, retried: int, retries: int) -> float | None:
    """Give the seconds to wait before the next attempt, or None to give up."""
    if retried >= retries or failure.cause.retry is Retry.NEVER:
        return None
    if failure.cause.retry is Retry.QUICKLY:
        return QUICK_WAITS[retried] if retried < len(QUICK_WAITS) else None
    if failure.asked_wait is not None:
        return failure.asked_wait
    # Jitter keeps the threads of a study from coming back all at once.
    return min(FIRST_WAIT * 2.0 ** min(retried, 10), LONGEST_WAIT) * random.uniform(0.75, 1.0)


def asked_wait(headers: Mapping[str, str], body: str) -> float | None:
    """Give the seconds that an error response says to wait. Gemini says it in the body."""
    readers = (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", _seconds_until),
    )
    for name, read in readers:
        try:
            seconds: float = read(headers[name])
        except (KeyError, ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', body)
    return float(delay[1]) if delay else None


def _seconds_until(date: str) -> float:
    from email.utils import mktime_tz, parsedate_tz

    parts = parsedate_tz(date)
    return mktime_tz(parts) - time.time() if parts else math.nan
